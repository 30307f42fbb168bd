"""Rewriting a graph so that each region that gains by it is one node, with a plan for a block."""

import dataclasses
import math
from collections import Counter
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.graph.builder import Builder, Graph
from autograd.compiler.graph.nodes import Node
from autograd.compiler.native.blocks.axes import PARTIAL, ROW_NUMBERS, Cut
from autograd.compiler.native.blocks.regions import Region, reduction_of, stages
from autograd.compiler.native.blocks.sizes import block_count
from autograd.compiler.native.codegen.ir import Target
from autograd.compiler.native.codegen.maps import neutral
from autograd.compiler.native.kernels.blocks import Body, blocks_op, result_op
from autograd.compiler.native.kernels.call import Call
from autograd.compiler.native.plan import Plan
from autograd.compiler.native.ports import Port, Ports, Role
from autograd.engine.op import Op
from autograd.engine.support.arrays import DType, Shape
from autograd.ops.linalg import matmul_op
from autograd.ops.shapes import transpose_op

BATCHES_TRIED = 2
LEAST_ELEMENTS = 10_000  # a graph that computes fewer is not worth a search


class NeedsNumPy(Exception):
    """A block would call back into Python for the ops in `args`, which a worker cannot do."""


def in_blocks(graph: Graph[Node], target: Target) -> Graph[Node]:
    """The same graph, with its large regions in blocks. The threads have no say in how."""
    for batch in _batches(graph):
        excluded: set[Op] = set()
        while True:
            ordered = stages(graph, batch, excluded)
            if not any(isinstance(x, Region) and block_count(x) > 1 for x in ordered):
                break
            try:
                return _rebuilt(graph, ordered, dataclasses.replace(target, threads=1))
            except NeedsNumPy as error:
                if excluded.issuperset(error.args):
                    break
                excluded.update(error.args)
    return graph


def _batches(graph: Graph[Node]) -> list[Node]:
    """The arrays most likely to be the batch: those as long as most of what is computed."""
    elements: Counter[int] = Counter()
    given = []
    for node in graph.nodes:
        if node.shape and node.op:
            elements[len(node)] += node.size
        elif node.shape and len(node) > 1 and node.name not in graph.outputs:  # so no weight
            given.append(node)
    if elements.total() < LEAST_ELEMENTS:
        return []
    return sorted(given, key=lambda x: (-elements[len(x)], x.is_constant))[:BATCHES_TRIED]


def _rebuilt(graph: Graph[Node], ordered: list[Node | Region], target: Target) -> Graph[Node]:
    builder, new = Builder(Node), dict[Node, Node]()
    for stage in ordered:
        if isinstance(stage, Region) and (count := block_count(stage)) > 1:
            new |= _Block(stage, count, builder, new).results(target)
            continue
        for node in stage.cuts if isinstance(stage, Region) else [stage]:
            operands = [new[x] if isinstance(x, Node) else x for x in node.operands]
            if node.name:
                new[node] = builder.input(node.name, node.example)
            else:
                copy = builder.make(node.example, node.op, operands, node.settings)
                new[node] = builder.keep(copy)
    return builder.finish({name: new[x] for name, x in graph.outputs.items()})


class _Block:
    """The graph of one block of a region. All are alike, so the last may repeat some rows."""

    def __init__(
        self, region: Region, count: int, outer: Builder[Node], outside: dict[Node, Node]
    ) -> None:
        self.region, self.count, self.outer, self.outside = region, count, outer, outside
        self.rows = math.ceil(region.rows / count)
        self.repeated = count * self.rows - region.rows
        self.builder = Builder(Node)
        self.ports: list[Port] = []
        self.operands: list[Node] = []  # of the outer graph, for each port that is read
        self.row_bytes: list[int] = []  # likewise: 0 if it is read whole
        self.parts: dict[tuple[Node, int | None], Node] = {}
        self.repeats_here = self._input(np.zeros((), np.int32))
        for node, cut in region.cuts.items():
            self.parts[node, cut.given] = self._copy(node, cut)

    def results(self, target: Target) -> dict[Node, Node]:
        """Add the blocks to the outer graph, and give what each result has become there."""
        shares = []
        for node in self.region.results:
            axis = self.region.cuts[node].axis
            x = self.parts[node, PARTIAL] if axis is None else _first(self.parts[node, axis], axis)
            self.ports.append(Port("", "", Role.FRESH, x.shape, x.dtype, result=x))
            shares.append(x)
        ports = Ports([], self.ports, [])
        plan = Plan(self.builder.finish(ports.outputs()), ports, target)
        if calls := {kernel.op for kernel in plan.kernels if isinstance(kernel, Call)}:
            raise NeedsNumPy(*calls)
        result_bytes = [x.size * x.dtype.itemsize for x in shares]
        body = Body(
            plan.kernels, plan.arena_bytes, plan.constants, self.region.rows, self.count,
            self.row_bytes, result_bytes,
        )  # fmt: skip
        blocks = self.outer.add(np.zeros(1), blocks_op, self.operands, {"body": body})
        combined = {}
        for i, (node, x) in enumerate(zip(self.region.results, shares, strict=True)):
            axis = self.region.cuts[node].axis
            shape = (self.count, *x.shape) if axis is None else (self.count * len(x), *x.shape[1:])
            every = self.outer.add(_blank(shape, x.dtype), result_op, [blocks], {"number": i})
            combined[node] = self._combined(node, axis, every)
        return combined

    def _combined(self, node: Node, axis: int | None, every: Node) -> Any:
        if axis is None:
            settings = {"axis": (0,), "keepdims": False}
            return self.outer.add(node.example, reduction_of(node), [every], settings)
        if self.repeated:
            last, extra = len(every) - len(every) // self.count, len(every) - node.shape[axis]
            every = ops.concatenate([every[:last], every[last + extra :]])
        return ops.moveaxis(every, 0, axis) if axis else every

    def _copy(self, node: Node, cut: Cut) -> Node:
        operands = [
            self._part(x, axis) if isinstance(x, Node) else x
            for x, axis in zip(node.operands, cut.operands, strict=True)
        ]
        example, settings = node.example, node.settings
        if cut.axis is not None:
            example = _blank(self._shape(node, cut.axis), node.dtype)
            settings = {**settings, "shape": example.shape} if "shape" in settings else settings
        elif self.repeated:
            # A zero in a gradient beats even an infinity, so the other factor can stay as it is.
            upstream = settings.get("upstream") if node.op is matmul_op else None
            for i in range(len(settings.get("keys", operands))) if upstream is None else [upstream]:
                if (axis := cut.operands[i]) is not None and axis >= 0:
                    operands[i] = self._without_repeats(operands[i], axis, reduction_of(node))
        return self.builder.keep(self.builder.make(example, node.op, operands, settings))

    def _without_repeats(self, x: Node, axis: int, reduction: Op) -> Any:
        """`x`, with what the reduction ignores in the rows that another block has counted."""
        if x.op is transpose_op:  # so that it is still only a view
            axes = x.settings["axes"]
            return ops.transpose(self._without_repeats(x.operands[0], axes[axis], reduction), axes)
        row = np.arange(self.rows, dtype=np.int32).repeat(x.shape[axis] // self.rows)
        is_new = self.repeats_here <= row.reshape(-1, *[1] * (x.ndim - axis - 1))
        operands = [is_new, x, x.dtype.type(neutral(reduction, x.dtype))]
        return self.builder.make(x.example, ops.where, operands)

    def _part(self, x: Node, axis: int | None) -> Node:
        """This block's part of an operand. One from outside the region becomes an input."""
        if axis == ROW_NUMBERS:
            return self.builder.node(np.arange(self._shape(x, 0)[0]))
        if (x, axis) not in self.parts:
            if axis is None and x.is_constant:
                self.parts[x, axis] = self.builder.make(x.example)
            elif axis is None:
                self.parts[x, axis] = self._input(x.example)
                self.operands.append(self.outside[x])
                self.row_bytes.append(0)
            else:
                whole = _first(self.outside[x], axis)
                part = self._input(_blank(self._shape(whole, 0), x.dtype))
                self.parts[x, axis] = ops.moveaxis(part, 0, axis) if axis else part
                self.operands.append(whole)
                self.row_bytes.append(x.size // self.region.rows * x.dtype.itemsize)
        return self.parts[x, axis]

    def _input(self, example: Any) -> Node:
        self.ports.append(Port("", "", Role.READ, np.shape(example), np.result_type(example)))
        return self.builder.input(self.ports[-1].name, example)

    def _shape(self, x: Node, axis: int) -> Shape:
        length = x.shape[axis] // self.region.rows * self.rows
        return (*x.shape[:axis], length, *x.shape[axis + 1 :])


def _first(x: Node, axis: int) -> Any:
    return ops.moveaxis(x, axis, 0) if axis else x


def _blank(shape: Shape, dtype: DType) -> Any:
    """An example that takes no memory."""
    return np.broadcast_to(np.zeros((), dtype), shape)
