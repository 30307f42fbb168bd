"""An op is a forward function, with a derivative rule for each of its inputs.

Backprop never needs an op's whole Jacobian. It has `g`, the gradient of the final result with
respect to the op's output, and wants the gradient with respect to an input. That is the
vector-Jacobian product, or VJP: one step of the chain rule.

The ops are declared in `autograd/ops/`. In essence, the two in `(a * b).sum()` are these:

>>> multiply = Elementwise("multiply", np.multiply, (lambda out, x, y: y, lambda out, x, y: x))
>>> total = Op("sum", np.sum, lambda g, out, x: g * np.ones(x.shape))

A rule is written once, in operators and other ops, so it runs on whatever it is handed: on arrays
for backprop, on Values for higher derivatives, and on symbols, which are placeholders that write
the arithmetic down instead of doing it, for formulas and the compiler.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeVar, overload

import numpy as np

from autograd.engine.support.arrays import (
    WEAK,
    Array,
    Numeric,
    Settings,
    may_hold_nan,
    quiet_context,
)
from autograd.engine.support.declarations import Declared, Rule
from autograd.engine.support.promotion import promoted
from autograd.errors import GradientError, explained

Recorder = TypeVar("Recorder", bound="Operand")


class Operand:
    """Something that records the ops applied to it: a Value, or a symbol."""

    __slots__ = ()
    priority: ClassVar[int]  # among mixed operands the highest records: a Value beats a symbol

    def apply(self, op: Op, operands: tuple[Any, ...], settings: Settings) -> Any:
        raise NotImplementedError


class Op(Declared):
    """An operation, declared with one VJP for each input: `rule(g, out, *inputs, **settings)`.

    Inputs are data, and are passed by position. Settings, such as an axis, are passed by keyword.
    An input that has no gradient, such as an index, has the rule `None`. An op with no rules at
    all, such as a comparison, gives plain NumPy results. `Declared` lists the optional `hints`.
    """

    def __init__(
        self,
        name: str,
        forward: Callable[..., Any],
        rules: Rule | Sequence[Rule | None] = (),
        **hints: Any,
    ) -> None:
        super().__init__(name, **hints)
        self.forward = forward
        self.rules = (rules,) if callable(rules) else tuple(rules)

    # For the type checker: the result is a Value if one of the first two operands is.
    @overload
    def __call__(self, x: Recorder, /, *rest: Any, **settings: Any) -> Recorder: ...
    @overload
    def __call__(self, x: object, y: Recorder, /, *rest: Any, **settings: Any) -> Recorder: ...
    @overload
    def __call__(self, x: Array, /, *rest: Any, **settings: Any) -> Array: ...
    def __call__(self, *operands: Any, **settings: Any) -> Any:
        """With a Value among the operands, record the op. On plain data, just compute it.

        `promoted` turns plain integers into floats, as a Value would.
        """
        for x in operands:
            if isinstance(x, Operand):
                return x.apply(self, operands, settings)
        return self.compute(promoted(self, operands, settings), settings, operands)

    def compute(self, data: Sequence[Any], settings: Settings, operands: Sequence[Any]) -> Any:
        """`forward(*data, **settings)`. An error names `operands`, which that data came from."""
        try:
            out = quiet_context().run(self.forward, *data, **settings)  # without NumPy's warnings
        except (IndexError, TypeError, ValueError) as error:
            raise explained(self.name, error, operands) from error
        # If every input was a Python number, give one: np.float64 would widen a float32 later on.
        return float(out) if type(out) is np.float64 and WEAK.issuperset(map(type, data)) else out

    def has_rule(self, position: int, settings: Settings) -> bool:
        """Whether a gradient can flow to the input at `position`."""
        if position >= len(self.rules):
            raise GradientError(
                f"{self.name} declares {len(self.rules)} rule(s) but got more inputs than that: "
                "declare one rule per input, and pass settings by keyword"
            )
        return self.rules[position] is not None

    def vjp(
        self, position: int, g: Numeric, out: Numeric, inputs: Sequence[Any], settings: Settings
    ) -> Any:
        """The gradient of the input at `position`, given the gradient `g` of the output."""
        rule: Any = self.rules[position]
        return rule(g, out, *inputs, **settings)


class Elementwise(Op):
    """An op on each element alone, declared by its local derivatives: `derivative(out, *inputs)`.

    `gate` marks an op that selects, such as relu. Where its derivative is zero, the input played no
    part in the result, so not even an infinite gradient gets through.
    """

    is_elementwise = True

    def __init__(
        self,
        name: str,
        forward: Callable[..., Any],
        derivative: Rule | Sequence[Rule | None] = (),
        *,
        gate: bool = False,
        **hints: Any,
    ) -> None:
        super().__init__(name, forward, derivative, **hints)
        self.gate = gate

    def vjp(
        self, position: int, g: Numeric, out: Numeric, inputs: Sequence[Any], settings: Settings
    ) -> Any:
        """The chain rule: the upstream gradient times the local derivative, `g * local`.

        Everything else here either saves time, or keeps 0 × ∞ from making a NaN: see `chain`.
        """
        local = self.local(position, out, inputs, settings)
        if type(local) is int and local:  # a constant, such as the 1 of x + y
            return g if local == 1 else g * local
        return times(local, g, either=True) if self.gate else times(g, local)

    def local(self, position: int, out: Numeric, inputs: Sequence[Any], settings: Settings) -> Any:
        """The derivative of the output with respect to the input at `position`."""
        return self.rules[position](out, *inputs, **settings)  # type: ignore[misc]


class Variadic(Op):
    """An op on any number of inputs, with one rule for all: `rule(position, g, out, inputs)`."""

    def has_rule(self, position: int, settings: Settings) -> bool:
        return True

    def vjp(
        self, position: int, g: Numeric, out: Numeric, inputs: Sequence[Any], settings: Settings
    ) -> Any:
        rule: Any = self.rules[0]
        return rule(position, g, out, inputs, **settings)


def _chain(a: Numeric, b: Numeric, either: bool = False) -> Any:
    """`a * b`, but a zero in `a` gives 0 even against ∞ or NaN. With `either`, one in `b` too."""
    if not may_hold_nan(product := a * b):
        return product
    has_zero = (a == 0) | (either & (b == 0))
    return np.where(has_zero & (product != product), 0, product)[()]


# The product in the chain rule. In floats, 0 × ∞ is NaN, so the branch that `where` did not take
# could spoil a gradient. With `chain(g, local)`, a zero `g` always gives zero.
chain: Elementwise = Elementwise(
    "chain", _chain, (lambda out, a, b, **_: b, lambda out, a, b, **_: a), gate=True
)


def times(a: Numeric, b: Numeric, either: bool = False) -> Any:
    """`chain`, for use inside an op, where a plain array needs none of `Op`'s checks."""
    if type(b) is np.ndarray and not isinstance(a, Operand):
        return _chain(a, b, either)
    return chain(a, b, either=True) if either else chain(a, b)
