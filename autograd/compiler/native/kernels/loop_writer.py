"""The IR of a fused loop, with vectors along the last axis."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from autograd.compiler.native.codegen import maps
from autograd.compiler.native.codegen.ir import Function, Target, Vector, power_of_two
from autograd.compiler.native.codegen.maps import Source, Term
from autograd.compiler.native.memory import View
from autograd.engine.support.arrays import DType
from autograd.ops.reductions import sum_op
from autograd.ops.summation import accumulator

if TYPE_CHECKING:
    from autograd.compiler.native.kernels.loop import Loop

Pointers = Sequence[str]
Totals = Sequence[Vector]
Inner = Callable[[Pointers, int, Totals], Totals | None]


@dataclass
class Part:
    """One vector's worth of elements, and what has been loaded or computed for them."""

    pointers: Pointers
    count: int
    known: dict[Term | View, Vector] = field(default_factory=dict)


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
        dtypes = [term.dtype for term in loop.terms] + [view.dtype for view in loop.writes]
        self.lanes = min(map(target.lanes, dtypes))
        self.chunk = self._chunk()
        terms = math.prod(loop.shape[axis] for axis in loop.axes)
        self.total_dtypes = [
            accumulator(view.dtype, terms) if op is sum_op else view.dtype
            for op, _, view in loop.reductions
        ]
        self.invariant: dict[tuple[Source, DType], Vector] = {}

    def _chunk(self) -> int:
        """How many elements one turn handles: a few vectors, to hide each one's latency."""
        terms = self.loop.terms
        if any(stride not in (0, 1) for stride in self.strides[-1]):
            return self.lanes
        series = sum(term.op in maps.SERIES for term in terms)
        is_long_and_flat = self.reduced == [False] and self.lengths[0] >= 32 * self.lanes
        if is_long_and_flat and series == 1 and len(terms) <= 12:
            return self.lanes * 4  # little else could run while that one series waits
        is_short = len(terms) < 4 and not series
        is_narrow = self.lengths[-1] < 4 * self.lanes  # then a row is one turn, with no tail
        return self.lanes * (4 if is_narrow or (is_short and self.loop.reductions) else 2)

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
            moved = self._moved(pointers, axis, step, index)
            return self._walk(axes[1:], moved, count, totals, inner)

        if pieces == 1 and self._may_overlap(axis, step):

            def at(start: Vector) -> None:
                self._walk(axes[1:], self._moved(pointers, axis, 1, start), count, (), inner)

            return self.function.blocks(self.lengths[axis], step, at)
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

    def _may_overlap(self, axis: int, step: int) -> bool:
        """Whether the last turn may repeat a few elements, which spares LLVM a tail to compile."""
        repeated = -self.lengths[axis] % step
        is_harmless = self.loop.is_repeatable and not self.reduced[axis]
        return is_harmless and 0 < repeated <= self.lengths[axis] // 4

    def _parts(self, pointers: Pointers, count: int) -> list[Part]:
        """A chunk as vectors that each fit one register. LLVM splits wider ones badly."""
        return [
            Part(self._moved(pointers, self.last, start), min(self.lanes, count - start))
            for start in range(0, count, self.lanes)
        ]

    def _moved(self, pointers: Pointers, axis: int, step: int, index: Vector | int = 1) -> Pointers:
        moves = zip(pointers, self.views, self.strides[axis], strict=True)
        return [self.function.advance(p, x.dtype, stride * step, index) for p, x, stride in moves]

    def _reduce(self, pointers: Pointers, count: int, _outer: Totals) -> None:
        """The totals are those of each reduction for the first part, then for the second..."""
        reductions, width = self.loop.reductions, power_of_two(min(count, self.lanes))
        nothing = [
            self.function.constant(maps.neutral(op, dtype), dtype, width)
            for (op, _, _), dtype in zip(reductions, self.total_dtypes, strict=True)
        ]
        axes = [axis for axis, reduced in enumerate(self.reduced) if reduced]
        start = nothing * math.ceil(count / self.lanes)
        totals = self._walk(axes, pointers, count, start, self._elements)
        for i, (op, _, view) in enumerate(reductions):
            own, combine = totals[i :: len(reductions)], maps.REDUCTIONS[op]
            if self.reduced[-1]:
                total = functools.reduce(combine, own).across(combine)
                self._store(total.cast(view.dtype), view, Part(pointers, 1))
            else:
                for total, part in zip(own, self._parts(pointers, count), strict=True):
                    self._store(total.cast(view.dtype), view, part)

    def _elements(self, pointers: Pointers, count: int, totals: Totals) -> Totals:
        parts, updated = self._parts(pointers, count), list(totals)
        for term, part in itertools.product(self.loop.terms, parts):
            operands = zip(term.operands, maps.operand_dtypes(term), strict=True)
            part.known[term] = maps.emit(term, [self._fetch(*x, part) for x in operands])
        for i, (part, (op, x, _)) in enumerate(itertools.product(parts, self.loop.reductions)):
            total = totals[i]
            new = self._fetch(x, total.dtype, part).resized(total.width)
            if self.reduced[-1] and part.count < total.width:  # lanes past the end must not count
                lanes = [lane + total.width * (lane >= part.count) for lane in range(total.width)]
                new = new.shuffle(lanes, total.of(maps.neutral(op, total.dtype)))
            updated[i] = maps.REDUCTIONS[op](total, new)
        # Stores come last, because one may overwrite what this same turn has to read.
        stores = itertools.product(self.loop.stores, parts)
        for store in [(self._fetch(x, view.dtype, part), view, part) for (x, view), part in stores]:
            self._store(*store)
        return updated

    def _fetch(self, x: Source, dtype: DType, part: Part) -> Vector:
        width = power_of_two(part.count)
        if not isinstance(x, (Term, View)):
            return self.function.constant(x, dtype, width)
        if (x, dtype) in self.invariant:
            return self.invariant[x, dtype].splat(width)
        if isinstance(x, View) and x not in part.known:
            i = self.argument[x]
            part.known[x] = self.function.load(
                part.pointers[i], x.dtype, part.count, self.strides[-1][i]
            )
        return part.known[x].cast(dtype)

    def _store(self, vector: Vector, view: View, part: Part) -> None:
        i = self.argument[view]
        self.function.store(vector, part.pointers[i], part.count, self.strides[-1][i])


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
