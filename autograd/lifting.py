"""Make sure that a user's rule keeps its graph when it runs on Values.

Forward mode and higher derivatives differentiate the rules themselves. A rule that takes the
numbers out of a Value, as `g.tolist()` does, would then seem to be a constant, with a derivative of
zero. But it may only be choosing a branch, so its graph is compared with finite differences.
"""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from autograd.engine.backprop import Record, backpropagate
from autograd.engine.op import Op
from autograd.engine.support.arrays import Numeric, Settings, dtype_of
from autograd.engine.support.rules import run_vjp
from autograd.engine.support.scope import current_scope, numbers_taken
from autograd.engine.value import Value, tape_of
from autograd.errors import GradientError

STEP = 1e-5  # of a finite difference, relative to each entry


def guarded(record: Record[Value]) -> Record[Value]:
    """`record`, but differentiating its rule is an error wherever the answer would be wrong."""
    is_ours = record.op.__module__.startswith(("autograd.", "nn."))
    if is_ours or current_scope().trace:  # the compiler refuses such a rule by itself
        return record
    return dataclasses.replace(record, op=_Guarded(record.op))


class _Guarded(Op):
    def __init__(self, op: Op) -> None:  # a stand-in, and so not in the registry
        self.op, self.name = op, op.name

    def vjp(
        self, position: int, g: Numeric, out: Numeric, inputs: Sequence[Any], settings: Settings
    ) -> Any:
        def rule(g: Numeric, out: Numeric, *inputs: Any) -> Any:
            return run_vjp(self.op, position, g, out, inputs, settings)

        arguments, before = [g, out, *inputs], numbers_taken.count
        part = rule(*arguments)
        if numbers_taken.count == before:
            return part
        for i, x in enumerate(arguments):
            if isinstance(x, Value) and x.requires_grad and _loses(rule, arguments, i):
                part = part + _dead_end(self.op)(x)
        return part


def _dead_end(op: Op) -> Op:
    """Zero, with no derivative. A rule that is run and never differentiated comes to no harm."""

    def refuse(g: Numeric, out: Numeric, x: Numeric) -> Numeric:
        raise GradientError(
            f"the rule of {op} takes the numbers out of a Value, as .item(), .tolist() and .data "
            "do, so it gives no forward mode or higher derivative: write it in operators and ops"
        )

    dead_end = Op("lost_graph", lambda x: np.result_type(x).type(0), refuse)
    Op.registry.discard(dead_end)
    return dead_end


@np.errstate(all="ignore")
def _loses(rule: Callable[..., Any], arguments: Sequence[Any], i: int) -> bool:
    """Whether `rule` moves with argument `i` in a way that its graph does not show."""

    def run(moved: Value) -> Any:
        return rule(*fixed[:i], moved, *fixed[i + 1 :])

    def plain(x: Any) -> Any:
        return np.array(x.raw if isinstance(x, Value) else x, float)

    fixed = [Value(plain(x)) if isinstance(x, Value) else x for x in arguments]
    rng, x = np.random.default_rng(0), fixed[i]
    step = STEP * rng.normal(size=x.shape) * np.where(plain(x) == 0, 1, plain(x))
    part = run(x)
    try:
        below, above = (plain(run(Value(plain(x) + sign * step))) for sign in (-1, 1))
    except (ArithmeticError, ValueError):  # the step left the rule's domain
        return False
    here = plain(part)
    weights, predicted = rng.normal(size=here.shape), 0.0
    if isinstance(part, Value) and part.requires_grad:
        predicted = np.sum(backpropagate(tape_of(part), weights[()]).get(x, 0) * step)
    change = weights * (above - below) / 2
    bend = np.abs(above - 2 * here + below)  # large at a kink, where differences prove nothing
    noise = 10 * np.finfo(np.result_type(dtype_of(part), 1.0)).eps * np.abs(here)
    doubt = np.linalg.norm(weights * (3 * bend + noise)) + 1e-4 * np.linalg.norm(change)
    return bool(abs(np.sum(change) - predicted) > doubt)
