"""The function under test, with the variables that a check moves and then puts back."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from autograd import ops, random
from autograd.engine.backprop import Tape, backpropagate
from autograd.engine.op import Op
from autograd.engine.support.arrays import FLOAT32, FLOAT64, Shape
from autograd.engine.support.dtypes import as_result
from autograd.engine.value import Value, constant
from autograd.errors import DataError, GradientError
from autograd.nests import leaves
from autograd.notation.numerals import Array, Data
from autograd.transforms import leading_to, on_values, tape_back_to

Function = Callable[..., object]  # one that a user wrote
Point = dict[str, Array]  # one array for each variable
# A function may refuse an input, instead of giving NaN.
OUTSIDE_DOMAIN = (ArithmeticError, AssertionError, ValueError)


class NotRecordable(GradientError):
    """The function works on NumPy arrays, but the engine cannot follow it."""


@dataclass
class Subject:
    """A function of no arguments that reads `variables`, which are float64 leaves."""

    function: Callable[[], object]
    variables: dict[str, Value]

    def __post_init__(self) -> None:
        self.random_state = random.get_state()

    @property
    def point(self) -> Point:
        return {name: np.array(x.raw) for name, x in self.variables.items()}

    @functools.cached_property
    def names(self) -> dict[object, str]:
        return {x: name for name, x in self.variables.items()}

    def result(self) -> Value:
        """What the function returns. Several results are joined into one vector."""
        random.set_state(self.random_state)  # every call gets the same dropout masks
        results = leaves(self.function())
        if not results or any(y is None for y in results):
            raise DataError("the function returned nothing to differentiate: is a return missing?")
        return constant(results[0] if len(results) == 1 else ops.concatenate(results, axis=None))

    def numbers(self) -> Array:
        """The result as an array, or NaN if the function refuses the present point."""
        try:
            return np.array(self.result().raw, FLOAT64)
        except OUTSIDE_DOMAIN:
            return np.array(np.nan)

    @contextmanager
    def at(self, point: Point) -> Iterator[None]:
        """Give these variables other values, within a `with` block."""
        before = {name: self.variables[name].raw for name in point}
        try:
            for name, data in point.items():
                self.variables[name].reset(as_result(data))
            yield
        finally:
            for name, data in before.items():
                self.variables[name].reset(data)

    def derivative(self, order: int) -> Subject:
        """The function whose gradient holds this one's derivatives of that order."""
        if order == 1:
            return self
        upstream = Value(signed(np.random.default_rng(order), self.result().shape))

        variables = {**self.variables, unused("upstream", self.variables): upstream}
        return Subject(lambda: ForwardPass(self).graphs(upstream), variables).derivative(order - 1)


class ForwardPass:
    """One forward pass of a subject."""

    def __init__(self, subject: Subject) -> None:
        self.variables = subject.variables
        self.result = subject.result()
        self.out: Array = np.array(self.result.raw, FLOAT64)
        sources = set(self.variables.values())
        self.tape: Tape[Value] = leading_to(sources, tape_back_to(sources, self.result))

    @functools.cached_property
    def eps(self) -> float:
        """Machine epsilon: float32's if any op worked in float32, and else float64's."""
        is_coarse = any(node.dtype == FLOAT32 for node in [self.result, *self.tape])
        return float(np.finfo(FLOAT32 if is_coarse else FLOAT64).eps)

    def gradients(self, weights: Array, tape: Tape[Value] | None = None) -> Point:
        """The gradients of `sum(weights * result)`. Pass a `tape` to try altered rules."""
        found = self._sweep(weights, tape or self.tape)
        return {
            name: np.array(found[x], FLOAT64) if x in found else np.zeros(x.shape)
            for name, x in self.variables.items()
        }

    def graphs(self, weights: Array | Value) -> dict[str, Value | Array]:
        """The same gradients as Values, whose graphs hold the arithmetic of the backward pass."""
        found = backpropagate(on_values(self.tape), constant(weights)) if self.tape else {}
        return {name: found.get(x, np.zeros(x.shape)) for name, x in self.variables.items()}

    def rounding(self, weights: Array) -> float:
        """The rounding error of `sum(weights * result)`: eps × Σ |node × its gradient|."""
        terms = (np.abs(g * node.raw) for node, g in self._sweep(weights, self.tape).items())
        return self.eps * float(sum(np.sum(term, where=np.isfinite(term)) for term in terms))

    def only(self, place: int) -> Array:
        """Weights that pick out one result, by its flat index."""
        weights = np.zeros(self.out.shape)
        weights.flat[place] = 1
        return weights

    def _sweep(self, weights: Array, tape: Tape[Value]) -> dict[Value, Data]:
        return backpropagate(tape, as_result(np.array(weights, self.result.dtype))) if tape else {}


def is_users(op: Op) -> bool:
    return not op.__module__.startswith(("autograd.", "nn."))


def unused(name: str, taken: dict[str, Value]) -> str:
    """`name`, with as many primes as make it new."""
    while name in taken:
        name += "'"
    return name


def signed(rng: np.random.Generator, shape: Shape) -> Array:
    """Random numbers near ±1. The first is negative, which exposes a rule that drops g's sign."""
    numbers = rng.uniform(-1, 1, shape or 1)
    numbers += np.copysign(0.5, numbers)
    numbers.flat[:1] = -np.abs(numbers.flat[:1])
    return numbers.reshape(shape)
