"""Naming the likely mistake behind a wrong gradient."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import attrgetter

import numpy as np

from autograd.engine.backprop import Record, Tape, contribution
from autograd.engine.op import Elementwise, Variadic
from autograd.engine.support.arrays import Numeric, shape_of
from autograd.engine.support.declarations import Rule
from autograd.engine.value import Value
from autograd.errors import GradwalkError
from autograd.notation import literal
from autograd.notation.numerals import Array
from autograd.ops.linalg import matmul_op
from autograd.testing.report import Mistake
from autograd.testing.running.subject import ForwardPass

SIGN, FACTOR, TRANSPOSE = "wrong sign", "constant factor", "transpose"
PATH, UPSTREAM, LOCAL = "missed path", "upstream gradient left out", "local derivative left out"
NOT_FINITE = "not finite"
IGNORES_UPSTREAM = Mistake(
    UPSTREAM, "the gradient is the same whatever g, the gradient of the result"
)
MISSED_KINK = Mistake(
    "missed kink",
    "the claim holds around the inputs, but the function has another piece here: "
    "add that case, or limit the domain",
)
MAX_NODES = 200  # trying each slip at each edge is quadratic


def close(got: Array, expected: Array, slack: float = 1e-4) -> bool:
    if got.shape != expected.shape:
        return False
    floor = 1e-3 * slack * np.abs(expected).max(initial=0)
    return bool(np.allclose(got, expected, rtol=slack, atol=floor))


def ignores_upstream(gradient: Array, for_twice_the_upstream: Array) -> bool:
    """Whether doubling g changed nothing. Zeros and infinities never change, so prove nothing."""
    is_telling = np.isfinite(gradient) & (gradient != 0)
    return bool(is_telling.any() and np.all(gradient == for_twice_the_upstream))


def from_numbers(pairs: Sequence[tuple[Array, Array]]) -> Mistake | None:
    """Look for a transpose, a sign or a factor that relates every pair of (got, expected)."""
    got, expected = pairs[0]
    if got.ndim > 1 and all(close(a.mT, b) and not close(a, b) for a, b in pairs):
        return Mistake(TRANSPOSE, "the gradient is the transpose of the right one")
    if got.shape != expected.shape:
        return None
    if not np.isfinite(got).all():
        return Mistake(NOT_FINITE, "look for 0/0, 0 × inf or an overflow in the formula")
    if not any(a.any() for a, _ in pairs):
        return Mistake(PATH, "no gradient reaches this input at all")
    ratios = np.concatenate([(a / b)[b != 0] for a, b in pairs])
    factor = float(literal(np.median(ratios), 6)) if ratios.size else 0.0
    if factor in (0, 1) or not all(close(a, factor * b) for a, b in pairs):
        return None
    if factor == -1:
        return Mistake(SIGN, "the two differ only by a factor of -1", factor=-1.0)
    inverse = f" (1/{literal(1 / factor, 5)})" if 0 < factor < 1 and _is_whole(1 / factor) else ""
    return Mistake(
        FACTOR,
        f"the two differ by a factor of {literal(factor, 6)}: "
        f"the gradient given is {literal(factor, 6)}{inverse} "
        "times the right one",
        factor=factor,
    )


def _is_whole(x: float) -> bool:
    return math.isclose(x, round(x), rel_tol=1e-5)


def from_graph(name: str, trials: Sequence[tuple[ForwardPass, Array, Array]]) -> Mistake | None:
    """Find one wrong step in the backward pass that gives `got` in each (run, weights, got)."""
    for attempts in zip(*(slips(run.tape) for run, _, _ in trials), strict=False):
        try:
            if all(
                close(got, run.gradients(weights, order)[name], 1e-6)
                for (run, weights, got), (_, order) in zip(trials, attempts, strict=True)
            ):
                mistake: Mistake = attempts[0][0]
                return mistake
        except GradwalkError:  # with this slip, the shapes would not even fit
            continue
    return None


def slips(
    tape: Tape[Value], name_of: Callable[[Value], str | None] = attrgetter("label")
) -> Iterator[tuple[Mistake, Tape[Value]]]:
    """Each way to get one step of the backward pass wrong, with the graph that does so."""
    if len(tape) > MAX_NODES:
        return
    edges = [
        (node, record, position)
        for node, record in reversed(tape.items())
        if record
        for position in record.tracked
    ]
    for kind, explanation in _EXPLANATIONS.items():
        for node, record, position in edges:
            if rule := _slipped(kind, record, position):
                op = record.op.name + (f" ({name!r})" if (name := name_of(node)) else "")
                mistake = Mistake(kind, explanation.format(op), record.op.name)
                yield mistake, {**tape, node: _with_rules(record, {position: rule})}


_EXPLANATIONS = {
    PATH: "a value is used more than once, and what comes back through {} is missing from its sum",
    LOCAL: "the gradient is passed through {} without being multiplied by its derivative",
    UPSTREAM: "the derivative of {} is not multiplied by the gradient of its result",
    SIGN: "what comes back through {} has its sign flipped",
    TRANSPOSE: "going back through {}, the other matrix must be transposed",
}


def with_upstream(record: Record[Value], g: Numeric) -> Record[Value]:
    """A record whose rules start from `g`, whatever gradient reaches them."""
    return _with_rules(
        record, {i: lambda _, i=i: contribution(record, i, g) for i in record.tracked}
    )


def _slipped(kind: str, record: Record[Value], position: int) -> Rule | None:
    """The rule for one input of this op, with that kind of slip. None if it cannot have it."""
    if kind == LOCAL:
        return (lambda g: g) if isinstance(record.op, Elementwise) else None
    if kind == TRANSPOSE:
        if record.op is not matmul_op or len(shape_of(record.saved[1 - position])) != 2:
            return None
        saved = [x if i == position else x.T for i, x in enumerate(record.saved)]
        return lambda g: contribution(dataclasses.replace(record, saved=saved), position, g)
    return {
        PATH: lambda g: 0.0,
        UPSTREAM: lambda g: contribution(record, position, g * 0 + 1),
        SIGN: lambda g: -contribution(record, position, g),
    }[kind]


def _with_rules(record: Record[Value], rules: Mapping[int, Rule]) -> Record[Value]:
    return dataclasses.replace(record, op=_Altered(record, rules))


class _Altered(Variadic):
    """A record's op with some rules replaced, by position. It stays out of the registry."""

    def __init__(self, record: Record[Value], rules: Mapping[int, Rule]) -> None:
        self.name, self.record, self.replaced = record.op.name, record, rules

    def vjp(self, position: int, g: Numeric, *_: object) -> object:
        rule = self.replaced.get(position)
        return rule(g) if rule else contribution(self.record, position, g)
