"""Running a hand-written derivative and the engine at the same point."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from autograd import ops
from autograd.engine.value import Value
from autograd.errors import DataError
from autograd.nests import leaves, leaves_like
from autograd.notation.numerals import Array
from autograd.notation.variables import is_module
from autograd.ops.arguments import real_numbers
from autograd.testing.running.inputs import GivenInputs
from autograd.testing.running.plain import agrees_on_arrays, plain
from autograd.testing.running.subject import (
    OUTSIDE_DOMAIN,
    ForwardPass,
    Function,
    NotRecordable,
    Point,
    Subject,
    signed,
)
from autograd.transforms import leading_to

Positions = int | Sequence[int] | None


class Trial(NamedTuple):
    point: Point
    run: ForwardPass
    weights: Array  # the upstream gradient
    got: Point
    expected: Point
    overflowed: bool  # a right formula such as exp(x) / (1 + exp(x)) does, far out


class Claim:
    """`backward(g, *arguments)`, which claims to give the gradients of the arguments at `wrt`."""

    def __init__(
        self,
        function: Function,
        backward: Function,
        subject: Subject,
        inputs: GivenInputs,
        wrt: Positions,
        has_upstream: bool,
    ) -> None:
        self.backward, self.subject, self.inputs = backward, subject, inputs
        self.has_upstream = has_upstream
        self.names = subject.names
        self.targets = self._arguments(wrt)
        self.on_arrays = Subject(lambda: function(*plain(inputs.arguments)), {})
        self.runs_on_arrays = agrees_on_arrays(subject, self.on_arrays)

    def names_at(self, positions: Positions) -> list[str]:
        """The variables in the arguments at `positions`, or in all of them."""
        return list(dict.fromkeys(self._names_in(self._arguments(positions))))

    def _arguments(self, positions: Positions) -> list[object]:
        """The arguments at `positions`. A module stands for the dict of its parameters."""
        nests = [dict(x.named_parameters()) if is_module(x) else x for x in self.inputs.arguments]
        varying = [i for i, nest in enumerate(nests) if self._names_in(nest)]
        chosen = varying if positions is None else np.atleast_1d(positions).tolist()
        if not chosen or not set(chosen) <= set(varying):
            raise DataError(
                f"wrt and vary take positions among {varying}, the inputs that hold floats, "
                f"not {positions!r}"
            )
        return [nests[i] for i in chosen]

    def _names_in(self, nest: object) -> list[str]:
        return [self.names[x] for x in leaves(nest) if isinstance(x, Value) and x in self.names]

    def trial(
        self, point: Point, rng: np.random.Generator, weights: Array | None = None
    ) -> Trial | None:
        """Both answers at `point`, or None if it lies outside the function's domain."""
        with self.subject.at(point):
            try:
                run = ForwardPass(self.subject)
            except NotRecordable:
                raise
            except OUTSIDE_DOMAIN:
                return None
            shape = run.out.shape
            if weights is None or weights.shape != shape:
                weights = signed(rng, shape) if self.has_upstream else np.ones(shape)
            expected = run.gradients(weights)
            wanted = [expected[name] for name in self._names_in(self.targets)]
            if not all(np.isfinite(x).all() for x in [run.out, *wanted]):
                return None
            if self._has_no_slope(run):
                return None
            flags: set[str] = set()
            with np.errstate(over="call", under="call", call=lambda flag, _: flags.add(flag)):
                try:
                    got = self.gradients(weights)
                except OverflowError:
                    return None
            is_finite = all(np.isfinite(g).all() for g in got.values())
            overflowed = "overflow" in flags or ("underflow" in flags and not is_finite)
            return Trial(self.subject.point, run, weights, got, expected, overflowed)

    def _has_no_slope(self, run: ForwardPass) -> bool:
        """A negative number has only whole powers, so no derivative by its exponent."""
        targets = {self.subject.variables[name] for name in self._names_in(self.targets)}
        records = filter(None, leading_to(targets, run.tape).values())
        return any(x.op is ops.power and 1 in x.tracked and np.any(x.saved[0] < 0) for x in records)

    def gradients(self, weights: Array) -> Point:
        """What the claim gives at the subject's present point."""
        try:
            answer = self.answer(weights, plain(self.inputs.arguments))
        except (AttributeError, TypeError, ValueError):
            if not self.runs_on_arrays:
                raise
            # It may read what the forward pass saved, and expect that to be arrays.
            self.on_arrays.result()
            answer = self.answer(weights, plain(self.inputs.arguments))
        return {name: real_numbers(plain(g)).astype(np.float64) for name, g in answer.items()}

    def answer(self, weights: Array, arguments: Sequence[object]) -> dict[str, object]:
        """Call the claim, and sort what it returns by variable."""
        answer = self.backward(weights.copy()[()], *arguments)
        if answer is None:
            raise DataError("the claim returned None instead of a gradient: is a return missing?")
        if len(self.targets) == 1 and not _is_wrapped(answer, self.targets[0]):
            answer = [answer]
        if not isinstance(answer, (tuple, list)) or len(answer) != len(self.targets):
            raise DataError(
                f"the claim must return {len(self.targets)} gradients, one for each input; "
                "to check fewer, pass their positions as wrt"
            )
        pairs = zip(leaves(self.targets), leaves_like(self.targets, answer), strict=True)
        return {self.names[x]: gradient for x, gradient in pairs if self._names_in(x)}


def _is_wrapped(answer: object, target: object) -> bool:
    """Whether one gradient came in a tuple of one."""
    return isinstance(target, Value) and isinstance(answer, tuple) and len(answer) == 1
