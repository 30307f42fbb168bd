"""A pass that gives every axis of rows its full capacity, and masks the spare rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.capture.lengths.rows import Rows, arange_op, first_rows_op, pieces_of
from autograd.compiler.graph.builder import Builder, Graph
from autograd.compiler.graph.nodes import Node, blank
from autograd.compiler.native.codegen.maps import REDUCTIONS, neutral
from autograd.engine.support.arrays import Shape
from autograd.ops.indexing import getitem_op, scatter_op
from autograd.ops.linalg import matmul_op
from autograd.ops.shapes import transpose_op


def with_length(shape: Shape, rows: Rows, length: Any) -> Shape:
    return (*shape[: rows.axis], rows.factor * length, *shape[rows.axis + 1 :])


class Padding(Builder[Node]):
    """A spare row may hold anything. It is masked wherever it could reach another row, or fail."""

    def __init__(self, rows: Mapping[Any, Rows], count: Node, capacity: int) -> None:
        super().__init__(Node)
        self.rows, self.count, self.capacity = rows, count, capacity
        self.new: dict[Node, Node] = {}

    def run(self, graph: Graph[Any]) -> Graph[Node]:
        for node in graph.nodes:
            self.new[node] = self.input(node.name, node.example) if node.name else self._copy(node)
        return self.finish({name: self.new[x] for name, x in graph.outputs.items()})

    def _copy(self, node: Node) -> Node:
        if node.op is first_rows_op:
            return self.new[node.operands[0]]
        example, settings = node.example, node.settings
        if rows := self.rows.get(node):
            example = blank(with_length(example.shape, rows, self.capacity), node.dtype)
            settings = {**settings, "shape": example.shape} if "shape" in settings else settings
        if node.op is arange_op and rows:
            return self.node(np.arange(len(example), dtype=node.dtype))
        operands = [self.new[x] if isinstance(x, Node) else x for x in node.operands]
        for i, filler in self._fillers(node).items():
            if isinstance(x := node.operands[i], Node) and x in self.rows:
                operands[i] = self._masked(operands[i], self.rows[x], filler)
        return self.keep(self.make(example, node.op, operands, settings))

    def _fillers(self, node: Node) -> dict[int, Any]:
        """What the spare rows of each operand must hold, by its position, where that matters."""
        op, every = node.op, range(len(node.operands))
        if op is getitem_op:
            return _safe_indices(self.rows.get(node.operands[0]), every[1:])
        if op is scatter_op:
            table, fillers = self.rows.get(node), dict[int, Any]()
            for i, _, places in pieces_of(node):
                fillers |= _safe_indices(table, places) | ({} if table else {i: 0})
            return fillers
        if node in self.rows or op is None:
            return {}
        if op in REDUCTIONS:
            return {0: neutral(op, node.operands[0].dtype)} if node.sources() else {}
        # A zero in a gradient beats even an infinity, so the other factor can stay as it is.
        upstream = node.settings.get("upstream") if op is matmul_op else None
        return dict.fromkeys(every if upstream is None else [upstream], 0)

    def _masked(self, x: Node, rows: Rows, filler: Any) -> Any:
        if x.op is transpose_op:  # so that it is still only a view
            inner = rows._replace(axis=x.settings["axes"][rows.axis])
            operands = [self._masked(x.operands[0], inner, filler)]
            return self.make(x.example, transpose_op, operands, x.settings)
        row = np.arange(self.capacity, dtype=np.int32).repeat(rows.factor)
        row = row.reshape(-1, *[1] * (x.ndim - rows.axis - 1))
        count = self.new[self.count].astype(np.int64)  # only NumPy would narrow a Python integer
        is_used = count.astype(np.int32) > row
        return self.make(x.example, ops.where, [is_used, x, x.dtype.type(filler)])


def _safe_indices(table: Rows | None, places: range) -> dict[int, Any]:
    """Index 0 is in range. So are the row numbers with which each row of `table` picks itself."""
    return {i: 0 for axis, i in enumerate(places) if not (table and table.axis == axis)}
