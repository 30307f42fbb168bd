"""The nodes of a trace. Rules and rewrites compute with them as with any other expression."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from autograd import ops
from autograd.compiler.native.steps import row_major
from autograd.engine.op import Op, Operand
from autograd.engine.support.arrays import Settings, Shape
from autograd.engine.support.expr import Expr
from autograd.engine.support.promotion import promoted
from autograd.nests import leaves, refill
from autograd.ops.arguments import Axis, axes_of
from autograd.ops.reductions import sum_op

if TYPE_CHECKING:
    from autograd.compiler.graph.simplify import Graph


class Kind(enum.Enum):
    """How a node will be computed."""

    INPUT = enum.auto()
    CONSTANT = enum.auto()
    VIEW = enum.auto()  # not at all: it is another node's elements in another order
    MAP = enum.auto()
    REDUCE = enum.auto()
    PRODUCT = enum.auto()
    TRANSPOSE = enum.auto()
    TAKE = enum.auto()
    JOIN = enum.auto()
    SCATTER = enum.auto()
    CHECK = enum.auto()
    CALL = enum.auto()  # by NumPy


def _as_numpy(op: Op, reflected: bool = False) -> Callable[..., Any]:
    """An operator of a plain array. Unlike a call of the op, it leaves integers as integers."""

    def method(self: Traced, *others: Any) -> Any:
        return self._unpromoted(op, (*others, self) if reflected else (self, *others), {})

    return method


class Traced(Expr):
    __slots__ = ("graph", "kind", "layout")

    graph: Graph
    kind: Kind
    layout: tuple[Traced, int, Shape] | None  # of a view: whose elements, the offset, the strides

    @property
    def root(self) -> Traced:
        return self.layout[0] if self.layout else self

    @property
    def steps(self) -> Shape:
        """The strides, in elements."""
        return self.layout[2] if self.layout else row_major(self.shape)

    def _recorded(self, op: Op, operands: tuple[Any, ...], settings: Settings) -> Any:
        nodes = [x.frozen() if isinstance(x, Traced) else x for x in operands]
        return self.graph.apply(op, promoted(op, nodes, settings), settings, operands)

    def _unpromoted(self, op: Op, operands: tuple[Any, ...], settings: Settings) -> Any:
        for x in operands:
            if type(x) is not Traced and isinstance(x, Operand):
                return NotImplemented  # a Value or a symbol will answer
        return self.graph.apply(op, operands, settings, operands)

    __add__, __radd__ = _as_numpy(ops.add), _as_numpy(ops.add, reflected=True)
    __sub__, __rsub__ = _as_numpy(ops.subtract), _as_numpy(ops.subtract, reflected=True)
    __mul__, __rmul__ = _as_numpy(ops.multiply), _as_numpy(ops.multiply, reflected=True)
    __truediv__, __rtruediv__ = _as_numpy(ops.divide), _as_numpy(ops.divide, reflected=True)
    __mod__, __rmod__ = _as_numpy(ops.remainder), _as_numpy(ops.remainder, reflected=True)
    __pow__, __rpow__ = _as_numpy(ops.power), _as_numpy(ops.power, reflected=True)
    __floordiv__ = _as_numpy(ops.floor_divide)
    __rfloordiv__ = _as_numpy(ops.floor_divide, reflected=True)
    __neg__, __pos__, __abs__ = map(_as_numpy, (ops.negative, ops.positive, ops.absolute))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        op: Any = getattr(ops, ufunc.__name__, None)
        if method == "__call__" and not options and getattr(op, "forward", None) is ufunc:
            return self._unpromoted(op, inputs, {})
        return super().__array_ufunc__(ufunc, method, *inputs, **options)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        if function is np.sum and len(args) in (1, 2) and args[0] is self:
            return self.sum(*args[1:], **options)
        return super().__array_function__(function, types, args, options)

    def sum(self, axis: Axis = None, **how: Any) -> Any:
        if how.keys() - {"keepdims"}:
            return super().sum(axis, **how)
        settings = {"axis": axes_of("sum", self, axis), "keepdims": False, **how}
        return self._unpromoted(sum_op, (self,), settings)

    def peek(self) -> Any:
        return self.graph.peek(self.frozen())

    # fmt: off
    def __bool__(self) -> bool: return self.graph.decide(self.frozen())
    def item(self, *index: Any) -> Any: return np.asarray(self.peek()).item(*index)
    def tolist(self) -> Any: return np.asarray(self.peek()).tolist()
    def __index__(self) -> Any: return self.peek().__index__()
    def __format__(self, spec: str) -> str: return format(self.peek(), spec)
    def __str__(self) -> str: return str(self.peek())
    def __repr__(self) -> str: return repr(self.peek())
    # fmt: on

    def _without_rule(self, name: str, function: Any, args: Any, options: Any) -> Any:
        """Any other function of plain arrays becomes an op that NumPy runs: one for each result."""
        given = leaves((args, options))
        places = [i for i, x in enumerate(given) if isinstance(x, (Expr, np.ndarray))]
        template = refill(
            (args, options), (None if i in places else x for i, x in enumerate(given))
        )
        forward, operands = _calling(function, template, places), [given[i] for i in places]
        example = forward(*(x.example if isinstance(x, Expr) else x for x in operands))
        parts = (
            Op(name, lambda *arrays, i=i: leaves(forward(*arrays))[i])(*operands)
            for i in range(len(leaves(example)))
        )
        return refill(example, parts)


def _calling(function: Any, template: Any, places: list[int]) -> Callable[..., Any]:
    def forward(*arrays: Any) -> Any:
        given = dict(zip(places, arrays, strict=True))
        args, options = refill(template, (given.get(i, x) for i, x in enumerate(leaves(template))))
        return function(*args, **options)

    return forward
