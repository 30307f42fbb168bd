"""Where a Value keeps its data, its gradient and its record.

`data` and `grad` behave as plain attributes. They are properties for two reasons.

Ownership. The engine shares arrays between nodes, and a user may write into any array that they are
given. So the first time that one is asked for, the Value makes a copy, and counts that as exposed.
`raw` and `raw_grad` give the arrays without a copy, to code that will only read them.

Tracing. While a function is being compiled it runs on symbols, and must leave the real numbers as
they are. So every read and write goes to the trace instead.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, NoReturn, Self

import numpy as np
from numpy import ndarray
from numpy.typing import NDArray

from autograd import ops
from autograd.engine.backprop import Record
from autograd.engine.op import Op
from autograd.engine.operators import Operators
from autograd.engine.support.arrays import FLOAT64, DType, Shape, are_alike, dtype_of, shape_of
from autograd.engine.support.dtypes import as_result, owned
from autograd.engine.support.expr import Expr
from autograd.engine.support.scope import Scope, current_scope, numbers_taken
from autograd.errors import GradientError, ShapeError, describe

blank = object.__new__  # a Value with nothing in it yet, for `_start` to fill in


class ExposedGradient(NamedTuple):
    """A gradient that a user has asked for, and so may have written into."""

    array: NDArray[Any]
    arrived: bool  # if not, it began as zeros, and counts only once something is written

    def current(self) -> NDArray[Any] | None:
        return self.array if self.arrived or self.array.any() else None


@dataclass(frozen=True)
class NoGraph:
    """Stands for the record of a result whose graph is gone."""

    reason: str
    op: Op | None = None  # to show as the op of a Value that never had a graph
    has_graph = False

    def __call__(self, value: object) -> NoReturn:
        raise GradientError(f"{describe(value)} has no graph: {self.reason}")


class Storage(Operators):
    __slots__ = (
        *("op", "scope", "label", "requires_grad"),
        *("_data", "_grad", "_record", "_exposed", "_steered"),
        *("_left", "_right", "_x", "_y", "_once", "_depth"),  # see floats.py
    )
    priority = 2

    op: Op | None
    scope: Scope
    label: str | None
    requires_grad: bool
    _data: Any
    _grad: Any
    _record: Record[Any] | Callable[[Any], Any] | None  # or a function that makes it
    _unset: ClassVar[Callable[[Any], Any] | None] = None  # that function, if `_record` is not set
    _exposed: bool | None  # whether a user may hold the array in `_data`; not set for every float
    _steered: bool  # set only where it is true
    _once: bool | None
    _depth: int | None

    def _start(self, data: Any, record: Record[Any] | NoGraph | None) -> Self:
        """Fill in a new Value: a result if it has a record, and otherwise a leaf."""
        self._data, self._record = data, record
        self.op, self.requires_grad = (record.op, True) if record else (None, False)
        self.scope = current_scope()
        self._grad = self.label = self._exposed = self._depth = None
        return self

    def _start_constant(self, data: Any, operands: Iterable[object]) -> Self:
        """Fill in a result that needs no gradient."""
        self._start(data, None)
        if not self.scope.recording and any(map(would_be_tracked, operands)):
            self._record = _unrecorded
        return self

    @property
    def shape(self) -> Shape:
        return getattr(self._data, "shape", ())

    @property
    def dtype(self) -> DType:
        return getattr(self._data, "dtype", FLOAT64)

    # The record

    @property
    def record(self) -> Record[Self] | None:
        """The op that made this Value, as it ran. None for a leaf."""
        return held(self) if callable(held := getattr(self, "_record", Storage._unset)) else held

    @property
    def has_graph(self) -> bool:
        """Whether this is a result that still knows what it was computed from."""
        record = getattr(self, "_record", None)
        return self.op is not None and getattr(record, "has_graph", True)

    @property
    def steered(self) -> bool:
        """Whether Python took something from this Value that no record follows.

        That is a comparison, an argmax or the like, a truth value, or a detached copy.
        """
        return getattr(self, "_steered", False)

    # The data

    @property
    def raw(self) -> Any:
        """The data without a copy. Do not write into it."""
        return trace.read(self, "data") if (trace := current_scope().trace) else self._data

    @property
    def data(self) -> Any:
        """A float, or this Value's own array. Changing it never changes a pass that has run."""
        if trace := current_scope().trace:
            return trace.lend(self, "data")
        numbers_taken.count += 1
        if type(self._data) is ndarray and not self._exposed:
            self._data, self._exposed = self._data.copy(), True
        return self._data

    @data.setter
    def data(self, new: Any) -> None:
        if trace := current_scope().trace:
            trace.write(self, "data", self._in_own_shape(".data", new))
        elif type(new) is float is type(self._data) and self.op is None:
            self._data = new
        elif new is not self._data:  # `p.data -= step` hands back the same array
            self.reset(self._in_own_shape(".data", new), exposed=False)

    def reset(self, data: Any, exposed: bool = True) -> None:
        """Hold `data`, uncopied, whatever its shape and dtype. `exposed`: users may hold it."""
        if self._depth:  # the float path reads `_data`, so this node must leave it
            self._record, self._once, self._depth = self.record, False, 0
        if self._grad is not None and (shape_of(data), dtype_of(data)) != (self.shape, self.dtype):
            self._grad = None
        # Once exposed, always so: a compiled step goes on writing into whichever array is here.
        self._data, self._exposed = data, exposed or getattr(self, "_exposed", False)

    # The gradient

    @property
    def raw_grad(self) -> Any:
        """The gradient without a copy, or None before `backward`. Do not write into it."""
        if trace := current_scope().trace:
            return trace.read(self, "grad")
        return self._grad.current() if type(self._grad) is ExposedGradient else self._grad

    @raw_grad.setter
    def raw_grad(self, g: Any) -> None:
        g = g if g is None or (type(g) is ndarray and g.ndim) else as_result(g)
        if trace := current_scope().trace:
            trace.write(self, "grad", g)
        else:
            self._grad = g

    @property
    def grad(self) -> Any:
        """The gradient, with the shape and dtype of `data`. Zero until one arrives."""
        if trace := current_scope().trace:
            return trace.lend(self, "grad")
        if type(self._data) is not ndarray:
            return type(self._data)(0) if self._grad is None else self._grad
        if type(g := self._grad) is not ExposedGradient:
            array = np.zeros_like(self._data) if g is None else np.array(g, order="C")
            self._grad = ExposedGradient(array, arrived=g is not None)
        return self._grad.array

    @grad.setter
    def grad(self, new: Any) -> None:
        if trace := current_scope().trace:
            trace.write(self, "grad", None if new is None else self._in_own_shape(".grad", new))
        elif type(self._grad) is not ExposedGradient or new is not self._grad.array:
            self._grad = None if new is None else self._in_own_shape(".grad", new)

    def _in_own_shape(self, purpose: str, new: Any) -> Any:
        """A copy of `new` with this Value's shape and dtype. A number is repeated to fill it."""
        if are_alike(new, self._data):
            return new.copy()
        if type(new) in (float, int) and type(self._data) in (float, np.float32):
            return type(self._data)(new)
        if type(new) is float and (trace := current_scope().trace):
            new = trace.number(new)
        new = owned(untracked_data(new), self.dtype)
        if shape_of(new) not in ((), self.shape):
            raise ShapeError(f"{purpose} of {describe(self)} cannot take shape {shape_of(new)}")
        if shape_of(new) != self.shape:
            return ops.broadcast_to(new, self.shape)
        if isinstance(new, Expr) or self.shape:
            return new
        return np.asarray(new) if type(self._data) is ndarray else as_result(new)


def _unrecorded(value: object) -> None:
    """Stands for the record that a Value would have had, but for `no_grad`."""


def mark_steered(*operands: object) -> None:
    for x in operands:
        if isinstance(x, Storage):
            x._steered = True


def subtract_from(value: Storage, step: Any) -> None:
    """`value.data -= step`, without exposing the array, which every op would then have to copy."""
    if not are_alike(value._data, step) or value._exposed or current_scope().trace:
        value.data -= step
    else:
        value._data = value._data - step  # a new array, as records may share the old one


def overwrite(value: Storage, new: Any) -> None:
    """`value.data[...] = new`, without exposing the array."""
    if value._exposed or current_scope().trace:
        value.data[...] = new
    else:
        value._data = np.full_like(value._data, new)


def replace_data(value: Storage, new: NDArray[Any]) -> None:
    """`overwrite` outside a trace, with no copy: `new` is like the old array, and is given away."""
    if value._exposed:
        value._data[...] = new
    else:
        value._data = new


def check_untracked(value: Storage, what: str, instead: str) -> None:
    if value.requires_grad:
        raise GradientError(f"{what} would drop the gradient of {describe(value)}: {instead}")


def untracked_data(x: Any, what: str = "copying", instead: str = "use .data or .detach()") -> Any:
    """The data of a Value, where taking it loses no gradient. Anything else stays as it is."""
    if not isinstance(x, Storage):
        return x
    if current_scope().recording:
        check_untracked(x, what, instead)
    return x.raw


def would_be_tracked(x: object) -> bool:
    """Whether x is a Value that needs a gradient, or would need one outside `no_grad`."""
    return isinstance(x, Storage) and (x.requires_grad or (not x.op and x._record is _unrecorded))
