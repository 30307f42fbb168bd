"""Recording each op of a traced function as a node, and refusing what no graph could repeat."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.capture.guarding.refusals import users_line
from autograd.compiler.capture.guarding.trust import is_ours
from autograd.compiler.graph.builder import Builder, Graph
from autograd.compiler.graph.identities import IDENTITIES
from autograd.compiler.graph.nodes import Node, Opaque, example_of, hollow, is_large
from autograd.engine.backprop import topological_order
from autograd.engine.op import Op, chain
from autograd.engine.support.arrays import Settings, Shape
from autograd.engine.support.expr import Expr
from autograd.errors import CompileError

MAX_ARRAY_OPS = 100_000
MAX_OPS = 5_000_000
_handle_op = Op("handle", lambda node: node)
_ON_FLOATS: dict[Op, Callable[[float, float], float]] = {
    ops.add: float.__add__,
    ops.subtract: float.__sub__,
    ops.multiply: float.__mul__,
    chain: lambda upstream, local: upstream and upstream * local,
}


class Traced(Node):
    """A node in the hands of the function, which may try to read its numbers."""

    __slots__ = ()
    builder: Recorder

    def apply(self, op: Op, operands: tuple[Any, ...], settings: Settings) -> Any:
        for x in operands:
            if type(x.example if type(x) is Traced else x) is not float:
                return super().apply(op, operands, settings)
        return self.builder.apply(op, operands, settings, operands)  # floats need no promotion

    @property
    def shape(self) -> Shape:
        builder = self.builder
        return builder.shape_of(self) if builder.has_rows else getattr(self.example, "shape", ())

    # fmt: off
    def frozen(self) -> Traced: return self
    def item(self, *index: Any) -> Any: return np.asarray(self.peek()).item(*index)
    def tolist(self) -> Any: return np.asarray(self.peek()).tolist()
    def __index__(self) -> Any: return self.peek().__index__()
    def __format__(self, spec: str) -> str: return format(self.peek(), spec)
    def __str__(self) -> str: return str(self.peek())
    def __repr__(self) -> str: return repr(self.peek())
    # fmt: on


class Recorder(Builder[Traced]):
    has_rows = False  # whether some nodes have an axis whose length varies between calls

    def __init__(
        self, as_when_run: Callable[[Op], AbstractContextManager[None]], quickly: Callable[..., Any]
    ) -> None:
        super().__init__(Traced)
        self.as_when_run = as_when_run  # what a user's forward function is to see
        self.quickly = quickly  # makes a call that needs no watching
        self.settable: set[Traced] = set()  # inputs that are single numbers, not data
        self.complaint: str | None = None
        self.open = True
        self._array_ops = 0

    def apply(self, op: Op, data: Sequence[Any], settings: Settings, named: Sequence[Any]) -> Any:
        if len(self.nodes) > MAX_OPS:
            raise CompileError(f"a compiled function can run at most {MAX_OPS:,} operations")
        if op in _ON_FLOATS and self.open:  # the short way, for graphs of many single numbers
            x, y = data
            first = x.example if type(x) is Traced and x.builder is self else x
            second = y.example if type(y) is Traced and y.builder is self else y
            is_traced = x is not first or y is not second
            if is_traced and type(first) is float is type(second) and not settings:
                return self.make(_ON_FLOATS[op](first, second), op, data)
        if not any(isinstance(x, Expr) for x in data):
            return op.compute(data, settings, named)
        operands = [self.operand(x) for x in data]
        settings = self.settled(settings)
        is_users = not is_ours(op.__module__)
        with self.as_when_run(op) if is_users and not op.composite else nullcontext():
            example = self._checked(op, op.compute([*map(example_of, operands)], settings, named))
        # A composite is expanded now if what it reads must be watched, or if it may branch on
        # numbers that the graph will not keep. One that has an identity is left for that.
        is_urgent = op.composite and (is_users or any(map(_is_handle, operands)))
        if is_urgent and op not in IDENTITIES and self._unlisted(example, op, operands).is_ordinary:
            return self.retyped(op.forward(*operands, **settings), example)
        return self.add(
            example, Opaque(op.name, op.forward) if is_users else op, operands, settings
        )

    def settled(self, settings: Settings) -> Settings:
        return {name: _settled(setting) for name, setting in settings.items()}

    def shape_of(self, x: Traced) -> Shape:
        """Its shape, as the function is to see it."""
        return getattr(x.example, "shape", ())

    def add(self, example: Any, op: Op, operands: Sequence[Any], settings: Settings) -> Traced:
        """A large array stays out of the graph, in a handle that is freed when an eager one is."""
        kept = hollow(example) if is_large(example) else example
        if kept is example and type(example) is np.ndarray and is_large(example.base):
            kept = example.copy()  # a small view would keep all of its base
        node = super().add(kept, op, [in_graph(x) for x in operands], settings)
        return node if kept is example else self._unlisted(example, _handle_op, [node])

    def _unlisted(self, example: Any, op: Op, operands: Sequence[Any]) -> Traced:
        self.make(example, op, operands)
        return self.nodes.pop()

    def finish(self, outputs: Mapping[str, Any]) -> Graph[Traced]:
        return super().finish({name: in_graph(x) for name, x in outputs.items()})

    def operand(self, x: Any) -> Any:
        if isinstance(x, Traced) and not (self.open and x.builder is self):
            raise CompileError(
                "this was computed while a function was being compiled, and holds no data: "
                "return it from that function instead of storing it"
            )
        return super().operand(x)

    def _checked(self, op: Op, example: Any) -> Any:
        if isinstance(example, Expr) or not isinstance(
            example, (np.ndarray, np.generic, float, int)
        ):
            raise CompileError(f"{op} gave a {type(example).__name__}: only arrays can be compiled")
        if type(example) is np.ndarray:
            example = example.view()
            example.flags.writeable = False  # so a NumPy function cannot write into it unseen
            self._array_ops += 1
            if self._array_ops > MAX_ARRAY_OPS:
                raise CompileError(
                    f"a compiled function can run at most {MAX_ARRAY_OPS:,} operations on arrays: "
                    "compile the body of the loop, not the loop"
                )
        return example

    def decide(self, condition: Node) -> bool:
        return super().decide(condition) if self.open else bool(condition.example)

    def peek(self, node: Node) -> Any:
        """The example, for Python code that needs numbers. That is only sound for settings."""
        inputs = [x for x in topological_order(node, Node.sources) if x.name] if self.open else []
        if inputs and self.settable.issuperset(inputs):
            return super().peek(node)
        if inputs and self.complaint is None:
            # Not raised yet: the function may only be wording an error of its own.
            self.complaint = (
                f"{users_line(sys._getframe())} takes plain numbers out of data that changes "
                "between calls, as .item(), float(), print, np.asarray or indexing a NumPy array "
                "do. Return the Value and read it outside; choose with `where`; look up with "
                "`autograd.take`"
            )
        return node.example

    def close(self) -> None:
        self.open, self.settable = False, set()
        self.quickly = operator.call
        del self.as_when_run
        self.reset()


def _is_handle(x: Any) -> bool:
    return type(x) is Traced and x.op is _handle_op


def in_graph(x: Any) -> Any:
    return x.operands[0] if type(x) is Traced and x.op is _handle_op else x


def _settled(setting: Any) -> Any:
    """An op's setting, such as an axis, with plain numbers in place of any nodes."""
    if type(setting) is slice:
        return slice(*_settled((setting.start, setting.stop, setting.step)))
    if type(setting) in (tuple, list):
        return type(setting)(map(_settled, setting))
    return setting.peek() if isinstance(setting, Traced) else setting
