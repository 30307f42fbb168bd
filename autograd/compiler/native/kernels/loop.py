"""Elementwise ops and reductions, fused into one loop, with vectors along the last axis."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.native.codegen import maps, table
from autograd.compiler.native.codegen.ir import Function, Target
from autograd.compiler.native.codegen.maps import Source, Term, copy_op
from autograd.compiler.native.codegen.module import Module
from autograd.compiler.native.kernel import Homes, Kernel, Lowered
from autograd.compiler.native.kernels.call import Call
from autograd.compiler.native.kernels.loop_writer import LoopWriter, Pointers
from autograd.compiler.native.memory import ARENA, View, squeezed, whole
from autograd.engine.op import Op
from autograd.engine.support.arrays import Shape
from autograd.ops.reductions import argmax_op, argmin_op


@dataclass(eq=False)
class Loop(Kernel):
    shape: Shape
    terms: list[Term] = field(default_factory=list)
    stores: list[tuple[Term, View]] = field(default_factory=list)
    reductions: list[tuple[Op, Source, View]] = field(default_factory=list)
    axes: Shape = ()  # those that all the reductions reduce
    is_repeatable: bool = False  # it surely overwrites nothing that it reads

    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        if node.op in (argmax_op, argmin_op):
            return _position_of_extreme(node, *node.operands)
        if node.op in maps.REDUCTIONS or _has_instructions(node):
            return node.run_by(cls, *map(_rows_first, node.operands))
        return None

    @classmethod
    def place(cls, group: list[Lowered], homes: Homes) -> list[Loop]:
        loop = cls([], [], squeezed(space(group[0])))
        terms: dict[Lowered, Term] = {}

        def load(x: Lowered, user: Lowered) -> Source:
            if x.is_constant and x.size == 1:
                number: float = np.asarray(x.example).item()
                return number
            view = homes.of(x)
            loop.reads.append(view.spread(space(user)) if loop.shape or view.shape else view)
            return loop.reads[-1]

        def store(node: Lowered, view: View) -> None:
            loop.store(terms[node], view.spread(node.shape))

        for node in group:
            assert node.op is not None
            operands = [
                terms.get(x) or terms.get(x.root) or load(x, node) if type(x) is Lowered else x
                for x in node.operands
            ]
            if node.op in maps.REDUCTIONS:
                shape = space(node)
                kept = tuple(1 if a in node.settings["axis"] else n for a, n in enumerate(shape))
                loop.writes.append(whole(homes.of(node).buffer, node.dtype, kept).spread(shape))
                loop.reductions.append((node.op, operands[0], loop.writes[-1]))
                loop.axes = reduced_axes(node)
            else:
                terms[node] = Term(node.op, operands, node.dtype, node.computed_in)
        loop.terms, loop.reads = list(terms.values()), list(dict.fromkeys(loop.reads))
        homes.unstored.update(dict.fromkeys(terms, store))
        for node in filter(homes.views.__contains__, terms):  # the parts of a join
            store(node, homes.views[node])
        return [loop]

    @classmethod
    def applying(cls, op: Op, jobs: Sequence[tuple[Sequence[Source], View]]) -> Loop:
        """For each job, `op` of its views and numbers, stored in its view. All have one shape."""
        loop = cls([], [], squeezed(jobs[0][1].shape))
        for sources, out in jobs:
            operands = [x.spread(out.shape) if isinstance(x, View) else x for x in sources]
            loop.reads += [x for x in operands if isinstance(x, View)]
            loop.terms.append(Term(op, operands, out.dtype, out.dtype))
            loop.store(loop.terms[-1], out.spread(out.shape))
        return loop

    def store(self, term: Term, view: View) -> None:
        self.stores.append((term, view))
        self.writes.append(view)

    def emit(self, module: Module) -> None:
        if not self.shape and len(self.terms) + len(self.stores) >= table.TABLE_FROM:
            table.interpret(module, self.terms, self.stores, self.reads)
        else:
            # Only now does each buffer have its place. Arrays from outside might be one another.
            read = {(view.buffer.base, view.buffer.start) for view in self.reads}
            written = {(view.buffer.base, view.buffer.start) for view in self.writes}
            self.is_repeatable = all(base == ARENA for base, _ in written) and not read & written
            super().emit(module)

    def write(self, function: Function, pointers: Pointers, target: Target) -> None:
        LoopWriter(function, self, target).write(pointers, self.pieces(target))

    def pieces(self, target: Target) -> int:
        wanted = self.pieces_worth(target)
        return LoopWriter(Function(set()), self, target).pieces(wanted) if wanted > 1 else 1

    def nanoseconds(self) -> int:
        if not self.shape:
            return len(self.terms) + 1
        costs = (12 if x.op in maps.SERIES else 1 for x in self.terms)
        per_vector = sum(costs) + 2 * len(self.reads + self.writes)
        itemsize = max(view.dtype.itemsize for view in self.reads + self.writes)
        return math.prod(self.shape) * itemsize * per_vector // 400

    def __str__(self) -> str:
        names = Counter(term.op.name for term in self.terms if term.op is not copy_op)
        names.update(op.name for op, _, _ in self.reductions)
        fused = ", ".join(f"{n} × {name}" if n > 1 else name for name, n in names.items())
        return f"loop over {self.writes[0]}: {fused or 'copy'}"


def space(node: Lowered) -> Shape:
    """The shape that an elementwise node or a reduction loops over."""
    shape: Shape = node.operands[0].shape if node.op in maps.REDUCTIONS else node.shape
    return shape


def reduced_axes(node: Lowered) -> Shape:
    long_axes = [axis for axis, length in enumerate(space(node)) if length != 1]
    return tuple(i for i, axis in enumerate(long_axes) if axis in node.settings["axis"])


def own_copy(x: Lowered) -> Lowered:
    """A copy that shares its buffer with nothing, so that the plan can put it anywhere."""
    copy = x.builder.make(x.example, copy_op, [x])
    return copy.run_by(Loop, _rows_first(x)) if copy.is_ordinary else copy.run_by(Call)


def _rows_first(x: Any) -> Any:
    """A loop reads a transposed matrix one element at a time, so a large one is copied first."""
    is_slow = type(x) is Lowered and x.layout and x.size >= 64 and x.is_column_major()
    return x.contiguous() if is_slow else x


def _has_instructions(node: Lowered) -> bool:
    """Whether it is an elementwise op whose native code gives just what NumPy would."""
    dtype, nodes = node.computed_in, node.sources()
    if node.op not in maps.MAPS[dtype.kind]:
        return isinstance(node.op, maps.Intrinsic)
    if node.op is ops.right_shift:
        return type(bits := node.operands[1]) is int and 0 <= bits < 8 * dtype.itemsize
    if dtype.kind not in "iu":  # NumPy compares int64 with uint64 exactly, not as floats
        return node.op not in maps.COMPARISONS or {x.dtype.kind for x in nodes} != {"i", "u"}
    if dtype != np.int64 and any(type(x.example) is int for x in nodes):
        return False  # the next call's integer may not fit
    numbers = [x for x in node.operands if type(x) is int]
    return all(np.iinfo(dtype).min <= x <= np.iinfo(dtype).max for x in numbers)


def _position_of_extreme(node: Lowered, x: Lowered) -> Lowered:
    """argmax or argmin, as the least position that holds the extreme or a NaN."""
    axis = node.settings["axis"]
    x, axis = (x.reshape(-1), 0) if axis is None or not x.ndim else (x, axis % x.ndim)
    best = (ops.max if node.op is argmax_op else ops.min)(x, axis, keepdims=True)
    positions = np.arange(x.shape[axis]).reshape(-1, *[1] * (x.ndim - axis - 1))
    found: Lowered = ops.where((x == best) | (x != x), positions, x.shape[axis])
    return found.min(axis).reshape(node.shape)
