"""The expressions that stand for arrays and numbers while a function is traced."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from autograd import ops
from autograd.compiler.steps import row_major
from autograd.errors import CompileError
from autograd.expr import Expr
from autograd.nests import leaves, refill
from autograd.op import Op, Settings, Shape

if TYPE_CHECKING:
    from autograd.compiler.simplify import Graph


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


class Traced(Expr):
    """A node of a trace. To the traced function it behaves as its example would."""

    __slots__ = ("graph", "kind", "layout")

    graph: Graph
    kind: Kind
    layout: tuple[Traced, int, Shape] | None  # of a view: whose elements, the offset, the strides

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # so `isinstance(x, np.ndarray)` takes the branch it would eagerly
        return type(self.example)

    @property
    def root(self) -> Traced:
        return self.layout[0] if self.layout else self

    @property
    def steps(self) -> Shape:
        """The strides, in elements."""
        return self.layout[2] if self.layout else row_major(self.shape)

    def apply(self, op: Op, operands: tuple[Any, ...], settings: Settings) -> Any:
        return self.graph.apply(op, operands, settings, operands)

    def peek(self) -> Any:
        return self.graph.peek(self.copy())

    def __bool__(self) -> bool:
        return self.graph.decide(self.copy())

    def astype(self, dtype: Any, copy: bool = True) -> Self:
        return ops.astype(self, dtype)

    # fmt: off
    def item(self) -> Any: return np.asarray(self.peek()).item()
    def tolist(self) -> Any: return np.asarray(self.peek()).tolist()
    def __index__(self) -> Any: return self.peek().__index__()
    def __format__(self, spec: str) -> str: return format(self.peek(), spec)
    def __repr__(self) -> str: return repr(self.peek())

    def __iadd__(self, other: Any) -> Any: return self._update(ops.add, other)
    def __isub__(self, other: Any) -> Any: return self._update(ops.subtract, other)
    def __imul__(self, other: Any) -> Any: return self._update(ops.multiply, other)
    def __itruediv__(self, other: Any) -> Any: return self._update(ops.divide, other)
    # fmt: on

    def _update(self, op: Op, other: Any) -> Any:
        if type(self.example) is np.ndarray:
            self._write_through()
        return op(self, other)

    def _write_through(self, *_: Any) -> Any:
        raise CompileError(
            "a compiled function can only write into a Value's whole .data or .grad: for any "
            "other array write `a = a + b` instead of `a += b`, and use `where` for `a[i] = b`"
        )

    __setitem__ = _write_through

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in Traced.__slots__ or not hasattr(self.example, name):
            raise AttributeError(f"{type(self.example).__name__} has no attribute {name!r}")
        if not callable(getattr(self.example, name)):
            return getattr(self.example if name in ("itemsize", "nbytes") else self.peek(), name)
        method = getattr(type(self.example), name)
        return lambda *args, **options: self._without_rule(name, method, (self, *args), options)

    def _without_rule(self, name: str, function: Any, args: Any, options: Any) -> Any:
        """Any other NumPy function of plain arrays becomes an op that NumPy runs."""
        arguments = leaves((args, options))
        places = [i for i, x in enumerate(arguments) if isinstance(x, (Expr, np.ndarray))]
        others = [None if i in places else x for i, x in enumerate(arguments)]
        op = Op(name, _calling(function, refill((args, options), others), places))
        return self.apply(op, tuple(arguments[i] for i in places), {})


def _calling(function: Any, template: Any, places: list[int]) -> Callable[..., Any]:
    def forward(*arrays: Any) -> Any:
        given = dict(zip(places, arrays, strict=True))
        args, options = refill(template, (given.get(i, x) for i, x in enumerate(leaves(template))))
        return function(*args, **options)

    return forward


class Borrowed(Traced):
    """A Value's own array, from `.data` or `.grad`. Writing into it updates the Value."""

    __slots__ = ("current",)

    def __init__(self, current: Traced) -> None:
        super().__init__(current.example)
        self.current = current
        self.graph = current.graph

    def copy(self) -> Traced:
        return self.current

    def _update(self, op: Op, other: Any) -> Self:
        self[...] = op(self, other)
        return self

    def __setitem__(self, index: Any, new: Any) -> None:  # type: ignore[override]
        if index is not ... and (type(index) is not slice or index != slice(None)):
            self._write_through()
        filled = ops.broadcast_to(ops.astype(new, self.dtype), self.shape)
        self.current = self.graph.node(filled)
        self.example = self.current.example
