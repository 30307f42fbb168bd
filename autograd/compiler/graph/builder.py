"""The graph that every back end reads, and the builder that capture and each pass make it with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from autograd import ops
from autograd.compiler.graph.nodes import (
    Node,
    Opaque,
    check_op,
    example_of,
    hollow,
    is_hollow,
    is_large,
)
from autograd.engine.op import Op
from autograd.engine.support.arrays import PYTHON_NUMBERS, Settings
from autograd.ops.indexing import getitem_op
from autograd.ops.linalg import solve_op
from autograd.ops.shapes import astype_op

N = TypeVar("N", bound=Node)
_NO_SETTINGS: Settings = {}


@dataclass(eq=False)
class Graph(Generic[N]):
    """A function from named inputs to named outputs. `nodes` has each node after its operands.

    Two kinds of node count even if no output uses them. `checks` say whether the graph is valid
    for its inputs: each `check` must be true, and any other must have the shape of its example.
    `fallible` ones would raise on some inputs, such as an index out of range.
    """

    nodes: list[N]
    inputs: dict[str, N]
    outputs: dict[str, N]
    checks: list[N]
    fallible: list[N]


class Builder(Generic[N]):
    """Makes a node of `node_type` for each op that is applied to its nodes."""

    def __init__(self, node_type: type[N]) -> None:
        self.node_type = node_type
        self.reset()

    def reset(self) -> None:
        self.nodes: list[N] = []
        self.inputs: dict[str, N] = {}
        self.checks: list[N] = []
        self.fallible: list[N] = []
        self.known: dict[object, N] = {}

    def make(
        self,
        example: Any,
        op: Op | None = None,
        operands: Sequence[Any] = (),
        settings: Settings = _NO_SETTINGS,
    ) -> N:
        """A bare node. Without an op, it is a constant."""
        node = object.__new__(self.node_type)
        node.example = example
        node.op = op
        node.operands = tuple(operands)
        node.settings = settings
        node.name = None
        node.builder = self
        self.nodes.append(node)
        return node

    def input(self, name: str, example: Any) -> N:
        node = self.inputs[name] = self.make(example)
        node.name = name
        return node

    def node(self, x: Any) -> N:
        """`x` as a node. An array is copied into a constant, which small equal ones share."""
        if isinstance(x, Node):
            return x.frozen()  # type: ignore[return-value]
        if type(x) in PYTHON_NUMBERS or isinstance(x, np.generic):
            return self.make(x)
        array = np.array(x, order="C")
        array.flags.writeable = False
        key = (array.dtype, array.shape, array.tobytes()) if array.size <= 1024 else id(array)
        if key not in self.known:
            self.known[key] = self.make(array)
        return self.known[key]

    def operand(self, x: Any) -> Any:
        """`x` as an operand: a plain number if it is a constant one, and otherwise a node."""
        if not isinstance(x, Node) and isinstance(x, (int, float, complex, np.generic)):
            return x
        node = self.node(x)
        return node.example if node.is_constant and type(node.example) is not np.ndarray else node

    def apply(self, op: Op, data: Sequence[Any], settings: Settings, named: Sequence[Any]) -> Any:
        """`op` of `data`. An error names `named`, which that data came from."""
        operands = [self.operand(x) for x in data]
        examples = [example_of(x) for x in operands]
        example = op.compute(examples, settings, named)
        if is_large(example) and any(map(is_hollow, examples)):
            example = hollow(example)  # its numbers mean nothing
        return self.add(example, op, operands, settings)

    def add(self, example: Any, op: Op, operands: Sequence[Any], settings: Settings) -> N:
        """The node for an op whose example is known. A pass overrides this to give a better one."""
        return self.keep(self.make(example, op, operands, settings))

    def keep(self, node: N) -> N:
        """Note whether `node` has to run even if nothing uses it."""
        op = node.op
        kinds = [x.dtype.kind for x in node.sources() if not x.is_constant]
        if op is check_op or isinstance(op, Opaque) or (op is getitem_op and "b" in kinds):
            self.checks.append(node)
        elif op in (ops.inv, solve_op) or "i" in kinds or "u" in kinds or (op and op.composite):
            self.fallible.append(node)  # a singular matrix, an index, an integer out of range
        return node

    def retyped(self, given: Any, example: Any) -> N:
        """A node of the very type of `example`: a Python float mixes differently from NumPy's."""
        x, dtype = self.node(given), np.result_type(example)
        if (type(x.example), x.dtype) == (type(example), dtype):
            return x
        if type(example) is np.ndarray and not is_hollow(example):
            example = np.broadcast_to(example, example.shape)  # which is read-only
        return self.add(example, astype_op, [x], {"dtype": dtype})

    def decide(self, condition: Node) -> bool:
        """The branch that the example takes, with a check that later inputs take it too."""
        outcome = bool(condition.example)
        test = condition if condition.dtype == bool else condition != 0
        self.add(True, check_op, [test], {"expected": outcome})
        return outcome

    def peek(self, node: Node) -> Any:
        """The example, for Python code that needs numbers, with a check that they stay the same."""
        same = (node == node.example) & (1 / node == np.divide(1, node.example))  # -0 is not 0
        self.decide(ops.all(same))
        return node.example

    def finish(self, outputs: Mapping[str, Any]) -> Graph[N]:
        graph = Graph(self.nodes, self.inputs, dict(outputs), self.checks, self.fallible)
        self.reset()  # nodes refer back to their builder, and a cycle would keep their arrays alive
        return graph
