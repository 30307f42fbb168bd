"""The nodes of a graph. Arithmetic on them, as in a rule or a rewrite, makes further nodes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from autograd import ops
from autograd.engine.op import Op, Operand
from autograd.engine.support.arrays import FLOAT64, DType, Settings, Shape
from autograd.engine.support.expr import Expr
from autograd.engine.support.promotion import promoted
from autograd.nests import leaves, refill
from autograd.ops.arguments import Axis, axes_of
from autograd.ops.reductions import sum_op

# A branch that Python took. The graph is only valid for inputs on which this gives true.
check_op = Op("check", lambda test, expected: bool(test) == expected)
_PREDICATES = {ops.less, ops.less_equal, ops.greater, ops.greater_equal, ops.equal, ops.not_equal}
_PREDICATES |= {ops.isnan, ops.isinf, ops.isfinite}
_ZERO = np.zeros(16, np.uint8)
_ZERO.flags.writeable = False


class Opaque(Op):
    """A user's function, or any of NumPy's. It can be called, but nothing is known about it."""


class Owner(Protocol):
    """What a node asks of the builder that made it."""

    @property
    def node_type(self) -> type[Node]: ...
    def apply(
        self, op: Op, data: Sequence[Any], settings: Settings, named: Sequence[Any]
    ) -> Any: ...
    def decide(self, condition: Node) -> bool: ...
    def peek(self, node: Node) -> Any: ...


def _as_numpy(op: Op, reflected: bool = False) -> Callable[..., Any]:
    """An operator of a plain array. Unlike a call of the op, it leaves integers as integers."""

    def method(self: Node, *others: Any) -> Any:
        return self._unpromoted(op, (*others, self) if reflected else (self, *others), {})

    return method


class Node(Expr):
    """An input, which has a `name`; a constant, which is its `example`; or an `op` of `operands`.

    An operand is a node or a plain number. Every node has the shape and dtype of its example.
    But for constants and inputs, a large example may be `hollow`.
    """

    __slots__ = ("builder",)
    builder: Owner

    @property
    def is_constant(self) -> bool:
        return self.op is None and self.name is None

    @property
    def computed_in(self) -> DType:
        """The dtype that an elementwise op converts its operands to."""
        if type(self.example) is float:
            return FLOAT64
        if self.op in _PREDICATES:
            return np.result_type(*map(example_of, self.operands))
        return self.dtype

    @property
    def is_ordinary(self) -> bool:
        """Whether it and its operands hold something, as bools, integers, float32 or float64."""
        return all(
            x.dtype.isnative and (x.dtype.kind in "biu" or x.dtype.char in "fd") and x.size
            for x in (self, *self.sources())
        )

    def sources(self) -> list[Node]:
        """The operands that are nodes."""
        return [x for x in self.operands if isinstance(x, Node)]

    def frozen(self) -> Node:
        return self

    def _recorded(self, op: Op, operands: tuple[Any, ...], settings: Settings) -> Any:
        nodes = [x.frozen() if isinstance(x, Node) else x for x in operands]
        return self.builder.apply(op, promoted(op, nodes, settings), settings, operands)

    def _unpromoted(self, op: Op, operands: tuple[Any, ...], settings: Settings) -> Any:
        for x in operands:
            if type(x) is not self.builder.node_type and isinstance(x, Operand):
                return NotImplemented  # a Value or a symbol will answer
        return self.builder.apply(op, operands, settings, operands)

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
        return self.builder.peek(self.frozen())

    def __bool__(self) -> bool:
        return self.builder.decide(self.frozen())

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
            Opaque(name, lambda *arrays, i=i: leaves(forward(*arrays))[i])(*operands)
            for i in range(len(leaves(example)))
        )
        return refill(example, parts)


def is_large(example: Any) -> bool:
    """Whether it is an array of floats whose numbers a long graph could not afford to keep."""
    return type(example) is np.ndarray and example.nbytes >= 2**14 and example.dtype.kind == "f"


def hollow(example: Any) -> Any:
    """An example with the shape and dtype of this array, that takes no memory."""
    return blank(example.shape, example.dtype)


def blank(shape: Shape, dtype: DType) -> Any:
    """A hollow example of this shape and dtype."""
    return np.ndarray(shape, dtype, _ZERO, 0, (0,) * len(shape))


def is_hollow(example: Any) -> bool:
    return type(example) is np.ndarray and example.base is _ZERO


def example_of(operand: Any) -> Any:
    return operand.example if isinstance(operand, Node) else operand


def _calling(function: Callable[..., Any], template: Any, places: list[int]) -> Callable[..., Any]:
    def forward(*arrays: Any) -> Any:
        given = dict(zip(places, arrays, strict=True))
        args, options = refill(template, (given.get(i, x) for i, x in enumerate(leaves(template))))
        return function(*args, **options)

    return forward
