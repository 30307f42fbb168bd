"""The symbol. Run a rule on symbols and it writes itself down, as a formula or as a trace."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from autograd import ops
from autograd.engine.op import Op, Operand
from autograd.engine.operators import Operators
from autograd.engine.support.arrays import Settings, Shape, dtype_of
from autograd.errors import GradientError

_PYTHON_DTYPES = {kind: np.dtype(kind) for kind in (bool, int, float)}


class Expr(Operators):
    """A named symbol, or an op on other expressions and constants.

    It stands for a plain number or array, and carries an example of it, from which every
    expression built on it gets its shape and dtype.
    """

    __slots__ = ("example", "name", "op", "operands", "settings")
    priority = 0

    def __init__(
        self,
        example: Any,
        name: str | None = None,
        op: Op | None = None,
        operands: tuple[Any, ...] = (),
        settings: Settings | None = None,
    ) -> None:
        self.example = example
        self.name = name
        self.op = op
        self.operands = operands
        self.settings = settings or {}

    def apply(self, op: Op, operands: tuple[Any, ...], settings: Settings) -> Any:
        """Among mixed operands, a Value does the recording, or else the most specific symbol."""
        recorder: Operand = self
        for x in operands:
            if isinstance(x, Operand) and x.priority > recorder.priority:
                recorder = x
        record = recorder._recorded if isinstance(recorder, Expr) else recorder.apply
        return record(op, operands, settings)

    def _recorded(self, op: Op, operands: tuple[Any, ...], settings: Settings) -> Any:
        examples = [x.example if isinstance(x, Expr) else x for x in operands]
        return Expr(op.compute(examples, settings, operands), None, op, operands, settings)

    @property
    def shape(self) -> Shape:
        return getattr(self.example, "shape", ())

    @property
    def dtype(self) -> np.dtype[Any]:
        return _PYTHON_DTYPES.get(type(self.example)) or dtype_of(self.example)

    def peek(self) -> Any:
        raise GradientError(
            f"{self!r} stands for any data, so a rule cannot branch on it or convert it: "
            "write the rule in operators and ops, and choose with `where`"
        )

    def frozen(self) -> Expr:
        """What it stands for now, whatever is written into it later."""
        return self

    def copy(self) -> Self:
        return self

    # fmt: off
    def __and__(self, other: Any) -> Self: return ops.bitwise_and(self, other)
    def __rand__(self, other: object) -> Self: return ops.bitwise_and(other, self)
    def __or__(self, other: Any) -> Self: return ops.bitwise_or(self, other)
    def __ror__(self, other: object) -> Self: return ops.bitwise_or(other, self)
    def __xor__(self, other: Any) -> Self: return ops.bitwise_xor(self, other)
    def __rxor__(self, other: object) -> Self: return ops.bitwise_xor(other, self)
    def __rshift__(self, other: Any) -> Self: return ops.right_shift(self, other)
    def __invert__(self) -> Self: return ops.invert(self)

    def __bool__(self) -> bool: return bool(self.peek())
    def __float__(self) -> float: return float(self.peek())
    def __int__(self) -> int: return int(self.peek())
    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return np.array(self.peek(), dtype)
    # fmt: on

    def __repr__(self) -> str:
        return self.name or (f"{self.op}(...)" if self.op else "a symbol")
