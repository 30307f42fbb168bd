"""What a traced function sees in place of the number of rows, alone and in a shape."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable
from typing import Any, NoReturn, Protocol

from autograd.compiler.capture.lengths.rows import FEWEST_ROWS, arange_op
from autograd.compiler.capture.symbolic.recorder import Traced
from autograd.compiler.capture.symbolic.symbols import Number


class Lengths(Protocol):
    """What a length asks of the recorder that made it."""

    capacity: int

    def length(self, factor: int) -> Length: ...
    def give_up(self) -> NoReturn: ...


def _comparison(compare: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    """An answer that is the same for every length needs no check."""

    def method(self: Length, other: Any) -> Any:
        if type(other) is Length:
            return compare(self._factor, other._factor)
        if type(other) is int:
            if not FEWEST_ROWS * self._factor <= other <= self._owner.capacity * self._factor:
                return compare(self.example, other)
            if other == self.example and compare in (operator.eq, operator.ne):
                self._owner.give_up()  # the check would let no other length through
        return getattr(Number, f"__{compare.__name__}__")(self, other)

    return method


class Length(Number):
    """The number of rows, times a factor. It does all that the symbol of any integer does."""

    __slots__ = ("_factor", "_owner")

    def __new__(cls, node: Traced, factor: int, owner: Lengths) -> Length:
        return object.__new__(cls)

    def __init__(self, node: Traced, factor: int, owner: Lengths) -> None:
        super().__init__(node)
        self._factor, self._owner = factor, owner

    def arange(self, dtype: Any) -> Traced:
        return arange_op(self.frozen(), dtype=dtype)

    def __mul__(self, other: Any) -> Any:
        if type(other) is int and 0 < other < 2**31 // self._factor:
            return self._owner.length(self._factor * other)
        return super().__mul__(other)

    def __rmul__(self, other: Any) -> Any:
        return self * other if type(other) is int else super().__rmul__(other)

    def __rtruediv__(self, other: Any) -> Any:
        # A mean inside an op stays a node, since a symbol is an array that can be written into.
        return other / self.frozen() if type(other) is Traced else super().__rtruediv__(other)

    def __bool__(self) -> bool:
        return True

    __lt__, __le__, __eq__ = map(_comparison, (operator.lt, operator.le, operator.eq))
    __gt__, __ge__, __ne__ = map(_comparison, (operator.gt, operator.ge, operator.ne))

    def __hash__(self) -> int:  # type: ignore[override]
        # The engine only hashes shapes to cache what it works out from them, so it may always miss.
        if sys._getframe(1).f_globals.get("__name__", "").startswith("autograd.engine."):
            return id(self)
        return super().__hash__()


class VaryingShape(tuple[Any, ...]):
    """A plain tuple compares its items before its size, which would ask needlessly for a length."""

    __slots__ = ()
    _make = tuple  # as for a named tuple, this is what rebuilds one that the function returns

    def __eq__(self, other: object) -> bool:
        return isinstance(other, tuple) and len(self) == len(other) and tuple.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__
