"""The ways from a Value to plain numbers and text. None of them drops a gradient unasked."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from autograd.engine.support.expr import Expr
from autograd.engine.support.protocols import replaced
from autograd.engine.support.scope import numbers_taken
from autograd.engine.support.storage import Storage, check_untracked, mark_steered, untracked_data
from autograd.errors import ShapeError, describe

# No gradient flows through the answers of these NumPy functions, so none can be lost.
_QUESTIONS = {"allclose", "isclose", "array_equal", "count_nonzero", "nonzero", "argwhere"}


class Conversions(Storage):
    __slots__ = ()

    def peek(self) -> Any:
        numbers_taken.count += 1
        data = self.raw
        return data.peek() if isinstance(data, Expr) else data

    def item(self) -> float:
        """The one number that this holds."""
        if self.shape and self.size != 1:
            raise ShapeError(f"item() of {describe(self)}: it is not a single number; use .data")
        data = self.peek()
        return float(data.item() if type(data) is np.ndarray else data)

    def tolist(self) -> Any:
        return np.asarray(self.peek()).tolist()

    def __bool__(self) -> bool:
        mark_steered(self)
        return bool(self.raw)

    def __float__(self) -> float:
        check_untracked(
            self,
            "float() or a `math` function",
            "use .item() for the number, or a differentiable function such as autograd.exp",
        )
        return self.item()

    def __int__(self) -> int:
        return int(float(self))

    def __array__(self, dtype: DTypeLike | None = None, copy: object = None) -> NDArray[Any]:
        check_untracked(
            self,
            "making a NumPy array",
            "use .data or .detach() for the numbers, or autograd.stack to join a list of Values",
        )
        return np.array(self.peek(), dtype)

    def _without_rule(
        self,
        name: str,
        function: Callable[..., Any],
        args: Sequence[Any],
        options: Mapping[str, Any],
    ) -> Any:
        def plain(x: object) -> object:
            if not isinstance(x, Storage):
                return x
            if name not in _QUESTIONS:
                advice = "pass .data, or declare it as an autograd.Op"
                check_untracked(x, f"np.{name}, which has no derivative rule,", advice)
            return x.data

        return function(*replaced(args, plain), **replaced(options, plain))

    def _writing_out(
        self, function: Callable[..., Any], args: Sequence[Any], options: Mapping[str, Any]
    ) -> Any:
        if any(isinstance(out, Storage) for out in options["out"]):
            self[...] = args  # raises, with advice
        advice = "write `a = a + b` for `a += b`, or use `b.data`"
        args = replaced(args, lambda x: untracked_data(x, "writing into a NumPy array", advice))
        return function(*args, **options)

    def __format__(self, spec: str) -> str:
        if not spec:
            return repr(self)
        if self.size == 1:
            return format(self.item(), spec)
        return np.array2string(self.peek(), formatter={"float_kind": lambda x: format(x, spec)})

    def __repr__(self) -> str:
        parts = [f"data={self.raw!r}" if self.shape else f"data={self.raw}"]
        if self.requires_grad and not self.shape:
            parts.append(f"grad={self.grad}")
        if self.label is not None:
            parts.append(f"label={self.label!r}")
        if not self.requires_grad:
            parts.append("requires_grad=False")
        return f"{type(self).__name__}({', '.join(parts)})"
