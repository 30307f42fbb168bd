"""The nodes of a trace. Rules and rewrites compute with them as with any other expression."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from autograd.compiler.steps import row_major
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

    def apply(self, op: Op, operands: tuple[Any, ...], settings: Settings) -> Any:
        return self.graph.apply(op, operands, settings, operands)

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
