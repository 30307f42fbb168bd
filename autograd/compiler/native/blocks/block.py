"""One block of a region: its own graph and plan, and how its results are put together."""

import functools
import math
import operator
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.graph.builder import Builder
from autograd.compiler.graph.nodes import Node, blank
from autograd.compiler.native.blocks.axes import PARTIAL, ROW_NUMBERS, Cut
from autograd.compiler.native.blocks.regions import Region, reduction_of
from autograd.compiler.native.codegen.ir import Target
from autograd.compiler.native.codegen.maps import neutral
from autograd.compiler.native.kernels.blocks import Body, Move, blocks_op, result_op
from autograd.compiler.native.kernels.call import Call
from autograd.compiler.native.plan import Plan
from autograd.compiler.native.ports import Port, Ports, Role
from autograd.engine.op import Op
from autograd.engine.support.arrays import Shape
from autograd.ops.linalg import matmul_op
from autograd.ops.reductions import sum_op
from autograd.ops.shapes import transpose_op

FUSED_SUM = 4  # so few shares are added by whatever loop reads their sum


class NeedsNumPy(Exception):
    """A block would call back into Python for the ops in `args`, which a worker cannot do."""


class Block:
    """The graph of one block of a region. All are alike, so the last may repeat some rows."""

    def __init__(
        self,
        region: Region,
        count: int,
        outer: Builder[Node],
        outside: dict[Node, Node],
        stacked: dict[tuple[Node, int], Node],
    ) -> None:
        self.region, self.count, self.outer, self.outside = region, count, outer, outside
        self.stacked = stacked  # results of earlier regions, block by block, by node and axis
        self.rows = math.ceil(region.rows / count)
        self.repeated = count * self.rows - region.rows
        self.builder = Builder(Node)
        self.ports: list[Port] = []
        self.operands: list[Node] = []  # of the outer graph, for each port that is read
        self.moves: list[Move] = []  # for each port but the first
        self.parts: dict[tuple[Node, int | None], Node] = {}
        self.is_new: dict[Shape, Node] = {}  # for each row, whether no earlier block has it
        self.repeats_here = self._input(np.zeros((), np.int32))
        for node, cut in region.cuts.items():
            self.parts[node, cut.given] = self._copy(node, cut)

    def results(self, target: Target) -> dict[Node, Node]:
        """Add the blocks to the outer graph, and give what each result has become there."""
        shares = []
        for node in self.region.results:
            axis = self.region.cuts[node].axis
            x = self.parts[node, PARTIAL] if axis is None else _first(self.parts[node, axis], axis)
            # As a gradient, it is written in place, and as late as suits the schedule.
            self.ports.append(Port("", "", Role.GRADIENT, x.shape, x.dtype, result=x))
            self.moves.append(Move(per_block=x.size * x.dtype.itemsize))
            shares.append(x)
        ports = Ports([], self.ports, [])
        plan = Plan(self.builder.finish(ports.outputs()), ports, target)
        if calls := {kernel.op for kernel in plan.kernels if isinstance(kernel, Call)}:
            raise NeedsNumPy(*calls)
        body = Body(
            plan.kernels, plan.arena_bytes, plan.constants, self.region.rows, self.count, self.moves
        )
        blocks = self.outer.add(np.zeros(1), blocks_op, self.operands, {"body": body})
        combined = {}
        for i, (node, x) in enumerate(zip(self.region.results, shares, strict=True)):
            axis = self.region.cuts[node].axis
            shape = (self.count, *x.shape) if axis is None else (self.count * len(x), *x.shape[1:])
            every = self.outer.add(blank(shape, x.dtype), result_op, [blocks], {"number": i})
            combined[node] = self._combined(node, axis, every)
        return combined

    def _combined(self, node: Node, axis: int | None, every: Node) -> Any:
        if axis is None and reduction_of(node) is sum_op and self.count <= FUSED_SUM:
            total = functools.reduce(operator.add, [every[i] for i in range(self.count)])
            return self.outer.retyped(total, node.example)
        if axis is None:
            settings = {"axis": (0,), "keepdims": False}
            return self.outer.add(node.example, reduction_of(node), [every], settings)
        self.stacked[node, axis] = every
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
            example = blank(self._shape(node, cut.axis), node.dtype)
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
        shape = (x.shape[axis], *[1] * (x.ndim - axis - 1))
        if shape not in self.is_new:
            row = np.arange(self.rows, dtype=np.int32).repeat(shape[0] // self.rows)
            self.is_new[shape] = self.repeats_here <= row.reshape(shape)
        operands = [self.is_new[shape], x, x.dtype.type(neutral(reduction, x.dtype))]
        return self.builder.make(x.example, ops.where, operands)

    def _part(self, x: Node, axis: int | None) -> Node:
        """This block's part of an operand. One from outside the region becomes an input."""
        if axis == ROW_NUMBERS:
            return self.builder.node(np.arange(self._shape(x, 0)[0]))
        if (x, axis) not in self.parts:
            if axis is None and x.is_constant:
                self.parts[x, axis] = self.builder.make(x.example)
            elif axis is None and x.op is transpose_op and x.operands[0] in self.outside:
                # Otherwise a weight would travel to each core twice, once in each layout.
                self.parts[x, axis] = self._part(x.operands[0], None).transpose(x.settings["axes"])
            elif axis is None:
                self.parts[x, axis] = self._input(x.example)
                self.operands.append(self.outside[x])
                self.moves.append(Move())
            else:
                whole = _first(self.outside[x], axis)
                part = self._input(blank(self._shape(whole, 0), x.dtype))
                self.parts[x, axis] = ops.moveaxis(part, 0, axis) if axis else part
                self.operands.append(self.stacked.get((x, axis), whole))
                row = x.size // self.region.rows * x.dtype.itemsize
                self.moves.append(
                    Move(0, row * self.rows) if (x, axis) in self.stacked else Move(row)
                )
        return self.parts[x, axis]

    def _input(self, example: Any) -> Node:
        self.ports.append(Port("", "", Role.READ, np.shape(example), np.result_type(example)))
        return self.builder.input(self.ports[-1].name, example)

    def _shape(self, x: Node, axis: int) -> Shape:
        length = x.shape[axis] // self.region.rows * self.rows
        return (*x.shape[:axis], length, *x.shape[axis + 1 :])


def _first(x: Node, axis: int) -> Any:
    return ops.moveaxis(x, axis, 0) if axis else x
