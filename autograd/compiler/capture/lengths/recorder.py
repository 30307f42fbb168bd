"""A recorder that follows the rows of a batch through the graph."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

from autograd import ops
from autograd.compiler.capture.lengths.length import Length, VaryingShape
from autograd.compiler.capture.lengths.padding import Padding, with_length
from autograd.compiler.capture.lengths.rows import (
    FEWEST_ROWS,
    Multiple,
    NeedsLength,
    Rows,
    arange_op,
    first_rows_op,
    rows_of,
)
from autograd.compiler.capture.symbolic.recorder import Recorder, Traced, in_graph
from autograd.compiler.graph.builder import Builder, Graph
from autograd.compiler.graph.nodes import Node, example_of
from autograd.compiler.graph.simplify import pruned
from autograd.engine.backprop import topological_order
from autograd.engine.op import Op
from autograd.engine.support.arrays import Settings, Shape


class RowRecorder(Recorder):
    """Until `first_rows` is called, it records as any other does."""

    capacity: int
    count: Traced  # of the rows in use
    count_source: str | None = None  # in the harness, unless only the program knows it

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.rows: dict[Traced, Rows] = {}
        self.has_given_up = False
        self._lengths: dict[int, Length] = {}  # by their factors
        self._factors: dict[Traced, int] = {}  # of their nodes

    def first_rows(self, padded: Traced, count: Traced) -> Traced:
        """`padded[:count]`, as a node whose length may differ from call to call."""
        self.count, self.capacity = count, len(padded.example)
        if count.example < FEWEST_ROWS:
            self.give_up()
        self.has_rows = True
        return self.add(padded.example[: count.example], first_rows_op, [padded, count], {})

    def give_up(self) -> NoReturn:
        self.has_given_up = True  # in case the function catches the error
        raise NeedsLength("the function needs the length of its batch")

    def length(self, factor: int) -> Length:
        if factor not in self._lengths:
            node = self.count
            if factor != 1:
                node = self.make(node.example * factor, ops.multiply, [node, factor])
            self._lengths[factor], self._factors[node] = Length(node, factor, self), factor
        return self._lengths[factor]

    def rows_in(self, x: Any) -> Rows | None:
        return self.rows.get(in_graph(x.frozen())) if isinstance(x, Traced) else None

    def shape_of(self, x: Traced) -> Shape:
        shape = super().shape_of(x)
        if rows := shape and self.rows_in(x):
            return VaryingShape(with_length(shape, rows, self.length(1)))
        return shape

    def _factor(self, x: Any) -> int | None:
        return self._factors.get(x.frozen()) if isinstance(x, Traced) else None

    def apply(self, op: Op, data: Sequence[Any], settings: Settings, named: Sequence[Any]) -> Any:
        shape = settings.get("shape")
        grows = isinstance(shape, tuple) and any(map(self._factor, shape))
        if not (self.has_rows and (grows or any(map(self.rows_in, data)))):
            return super().apply(op, data, settings, named)
        plain = settings
        if grows:
            lengths = (Multiple(n.example) if self._factor(n) else n for n in settings["shape"])
            plain = {**settings, "shape": tuple(lengths)}
        try:
            if not op.composite:
                # As nodes, so that a broadcast of a constant is recorded too.
                return super().apply(op, [*map(self.node, data)] if grows else data, plain, named)
            operands = [self.operand(x) for x in data]
            example = op.compute([*map(example_of, operands)], self.settled(plain), named)
            return self.retyped(op.forward(*operands, **settings), self._checked(op, example))
        except Exception:
            self.give_up()  # another length might not have raised it

    def add(self, example: Any, op: Op, operands: Sequence[Any], settings: Settings) -> Traced:
        given = [self.rows_in(x) for x in operands] if self.has_rows else []
        grows = Multiple in map(type, settings.get("shape") or ())
        starts = op is first_rows_op or (op is arange_op and self._factor(operands[0]))
        if not (grows or starts or any(given)):
            return super().add(example, op, operands, settings)
        plain = Builder(Node)  # whose nodes have plain shapes
        inputs = [plain.input("x", x.example) if isinstance(x, Node) else x for x in operands]
        try:
            rows = rows_of(plain.make(example, op, inputs, settings), given, self.count.example)
        except NeedsLength:
            self.give_up()
        finally:
            plain.reset()
        node = super().add(example, op, operands, settings)
        if rows:
            self.rows[in_graph(node)] = rows
        return node

    def peek(self, node: Node) -> Any:
        if self.has_rows:
            sources = topological_order(node, Node.sources)
            if any(x is self.count or x in self.rows for x in sources):
                self.give_up()
        return super().peek(node)

    def finish(self, outputs: Mapping[str, Any]) -> Graph[Any]:
        if self.has_given_up or not self.has_rows:
            self.give_up()
        self.has_rows = False
        graph = super().finish(outputs)
        graph.fallible.append(self.count)  # so that it is not pruned
        return Padding(self.rows, self.count, self.capacity).run(pruned(graph))

    def close(self) -> None:
        super().close()
        self.has_rows = False
        for table in self.rows, self._lengths, self._factors:
            table.clear()
