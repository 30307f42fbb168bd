"""Elementwise ops and reductions, fused into one loop, with vectors along the last axis."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.native.codegen import maps, table
from autograd.compiler.native.codegen.ir import Function, Target, Vector, power_of_two
from autograd.compiler.native.codegen.maps import Source, Term, copy_op
from autograd.compiler.native.codegen.module import Module
from autograd.compiler.native.kernel import Homes, Kernel, Lowered
from autograd.compiler.native.kernels.call import Call
from autograd.compiler.native.memory import View, squeezed, whole
from autograd.engine.op import Op
from autograd.engine.support.arrays import DType, Shape
from autograd.ops.reductions import argmax_op, argmin_op, sum_op
from autograd.ops.summation import accumulator

Pointers = Sequence[str]
Totals = Sequence[Vector]
Inner = Callable[[Pointers, int, Totals], Totals | None]


@dataclass(eq=False)
class Loop(Kernel):
    shape: Shape
    terms: list[Term] = field(default_factory=list)
    stores: list[tuple[Term, View]] = field(default_factory=list)
    reductions: list[tuple[Op, Source, View]] = field(default_factory=list)
    axes: Shape = ()  # those that all the reductions reduce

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


class LoopWriter:
    """Axes that are kept go outside, and axes that are reduced go inside."""

    def __init__(self, function: Function, loop: Loop, target: Target) -> None:
        self.function = function
        self.loop = loop
        self.views = loop.reads + loop.writes
        self.argument = {view: i for i, view in reversed(list(enumerate(self.views)))}
        self.lengths, self.strides, self.reduced = _merged_axes(loop, self.views)
        self.last = len(self.lengths) - 1
        self.kept = [axis for axis, reduced in enumerate(self.reduced) if not reduced]
        self.chunk = self._chunk(target)
        terms = math.prod(loop.shape[axis] for axis in loop.axes)
        self.total_dtypes = [
            accumulator(view.dtype, terms) if op is sum_op else view.dtype
            for op, _, view in loop.reductions
        ]
        self.invariant: dict[tuple[Source, DType], Vector] = {}

    def _chunk(self, target: Target) -> int:
        """How many elements one turn handles: a few vectors, to hide each one's latency."""
        terms = self.loop.terms
        dtypes = [term.dtype for term in terms] + [view.dtype for view in self.loop.writes]
        lanes = min(target.lanes(dtype) for dtype in dtypes)
        if any(stride not in (0, 1) for stride in self.strides[-1]):
            return lanes
        is_short = len(terms) < 4 and not any(term.op in maps.SERIES for term in terms)
        return lanes * (4 if is_short and self.loop.reductions else 2)

    def pieces(self, wanted: int) -> int:
        """Only the outermost axis that is kept is shared out, so no sum changes its order."""
        turns = self.lengths[self.kept[0]] // self._step(self.kept[0]) if self.kept else 1
        return math.ceil(turns / math.ceil(turns / wanted))

    def write(self, pointers: Pointers, pieces: int = 1) -> None:
        for term in self.loop.terms:  # what is the same for every element is loaded only once
            for x, dtype in zip(term.operands, maps.operand_dtypes(term), strict=True):
                if isinstance(x, View) and not any(x.strides) and (x, dtype) not in self.invariant:
                    loaded = self.function.load(pointers[self.argument[x]], x.dtype)
                    self.invariant[x, dtype] = loaded.cast(dtype)
        self._walk(self.kept, pointers, self._step(self.last), (), self._reduce, pieces)

    def _step(self, axis: int) -> int:
        return min(self.chunk, self.lengths[axis]) if axis == self.last else 1

    def _walk(
        self,
        axes: list[int],
        pointers: Pointers,
        count: int,
        totals: Totals,
        inner: Inner,
        pieces: int = 1,
    ) -> Totals:
        """Loop over `axes`, and call `inner(pointers, count, totals)` on each chunk of elements."""
        if not axes:
            return inner(pointers, count, totals) or ()
        axis, step = axes[0], self._step(axes[0])
        turns, rest = divmod(self.lengths[axis], step)

        def turn(index: Vector | int, *totals: Vector, count: int = count) -> Totals:
            moved = [
                self.function.advance(pointer, view.dtype, stride * step, index)
                for pointer, view, stride in zip(
                    pointers, self.views, self.strides[axis], strict=True
                )
            ]
            return self._walk(axes[1:], moved, count, totals, inner)

        if pieces == 1:
            totals = self.function.loop(turns, turn, totals)
            return turn(turns, *totals, count=rest) if rest else totals
        each, piece = math.ceil(turns / pieces), self.function.piece
        first = piece * each
        self.function.loop((turns - first).intrinsic("smin", each), lambda i: turn(first + i))
        if rest:
            with self.function.only_if((piece == pieces - 1).ref):
                turn(turns, count=rest)
        return ()

    def _reduce(self, pointers: Pointers, count: int, _outer: Totals) -> None:
        function, reductions = self.function, self.loop.reductions
        totals: Totals = [
            function.constant(maps.neutral(op, dtype), dtype, power_of_two(count))
            for (op, _, _), dtype in zip(reductions, self.total_dtypes, strict=True)
        ]
        axes = [axis for axis, reduced in enumerate(self.reduced) if reduced]
        totals = self._walk(axes, pointers, count, totals, self._elements)
        for (op, _, view), total in zip(reductions, totals, strict=True):
            if self.reduced[-1]:
                total, count = total.across(maps.REDUCTIONS[op]), 1
            self._store(total.cast(view.dtype), view, pointers, count)

    def _elements(self, pointers: Pointers, count: int, totals: Totals) -> Totals:
        function, width = self.function, power_of_two(count)
        known: dict[Term | View, Vector] = {}

        def fetch(x: Source, dtype: DType) -> Vector:
            if not isinstance(x, (Term, View)):
                return function.constant(x, dtype, width)
            if (x, dtype) in self.invariant:
                return self.invariant[x, dtype].splat(width)
            if isinstance(x, View) and x not in known:
                i = self.argument[x]
                known[x] = function.load(pointers[i], x.dtype, count, self.strides[-1][i])
            return known[x].cast(dtype)

        for term in self.loop.terms:
            operands = list(map(fetch, term.operands, maps.operand_dtypes(term)))
            known[term] = maps.emit(term, operands)
        updated = []
        for (op, x, _), total in zip(self.loop.reductions, totals, strict=True):
            part = fetch(x, total.dtype).resized(total.width)
            if self.reduced[-1] and count < total.width:  # lanes past the end must not count
                neutral = total.of(maps.neutral(op, total.dtype))
                lanes = [lane + total.width * (lane >= count) for lane in range(total.width)]
                part = part.shuffle(lanes, neutral)
            updated.append(maps.REDUCTIONS[op](total, part))
        # Stores come last, because one may overwrite what this same turn has to read.
        results = [(fetch(x, view.dtype), view) for x, view in self.loop.stores]
        for vector, view in results:
            self._store(vector, view, pointers, count)
        return updated

    def _store(self, vector: Vector, view: View, pointers: Pointers, count: int) -> None:
        i = self.argument[view]
        self.function.store(vector, pointers[i], count, self.strides[-1][i])


def _merged_axes(loop: Loop, views: list[View]) -> tuple[list[int], list[list[int]], list[bool]]:
    """The length, the strides and whether it is reduced, of each run of axes that acts as one."""
    lengths: list[int] = []
    strides: list[list[int]] = []
    reduced: list[bool] = []
    for axis, length in enumerate(loop.shape):
        steps = [view.strides[axis] for view in views]
        is_alike = lengths and reduced[-1] == (axis in loop.axes)
        if is_alike and strides[-1] == [stride * length for stride in steps]:
            length *= lengths.pop()
            del strides[-1], reduced[-1]
        lengths.append(length)
        strides.append(steps)
        reduced.append(axis in loop.axes)
    return (lengths, strides, reduced) if lengths else ([1], [[0] * len(views)], [False])
