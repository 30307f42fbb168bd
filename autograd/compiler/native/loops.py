"""The code of a fused loop: vectors along the last axis, and reductions kept in registers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from autograd.compiler.native import maps
from autograd.compiler.native.ir import Function, Target, Vector, power_of_two
from autograd.compiler.native.steps import DType, Loop, Term, View
from autograd.ops.reductions import sum_op
from autograd.ops.summation import accumulator

Pointers = Sequence[str]
Totals = Sequence[Vector]


class LoopWriter:
    """Axes that are kept go outside, and axes that are reduced go inside."""

    def __init__(self, function: Function, loop: Loop, target: Target) -> None:
        self.function = function
        self.loop = loop
        self.views = loop.reads + loop.writes
        self.argument: dict[Any, int] = {
            view: i for i, view in reversed(list(enumerate(self.views)))
        }
        self.lengths, self.strides, self.reduced = _merged_axes(loop, self.views)
        self.last = len(self.lengths) - 1
        self.chunk = self._chunk(target)
        terms = math.prod(loop.shape[axis] for axis in loop.axes)
        self.total_dtypes = [
            accumulator(view.dtype, terms) if op is sum_op else view.dtype
            for op, _, view in loop.reductions
        ]
        self.invariant: dict[tuple[Any, DType], Vector] = {}

    def _chunk(self, target: Target) -> int:
        """How many elements one turn handles: a few vectors, to hide each one's latency."""
        terms = self.loop.terms
        if any(term.op in maps.LIBRARY for term in terms):
            return 1
        dtypes = [term.dtype for term in terms] + [view.dtype for view in self.loop.writes]
        lanes = min(target.lanes(dtype) for dtype in dtypes)
        if any(stride not in (0, 1) for stride in self.strides[-1]):
            return lanes
        is_short = len(terms) < 4 and not any(term.op in maps.SERIES for term in terms)
        return lanes * (4 if is_short and self.loop.reductions else 2)

    def write(self, pointers: Pointers) -> None:
        for term in self.loop.terms:  # what is the same for every element is loaded only once
            for x, dtype in zip(term.operands, maps.operand_dtypes(term), strict=True):
                if isinstance(x, View) and not any(x.strides) and (x, dtype) not in self.invariant:
                    loaded = self.function.load(pointers[self.argument[x]], x.dtype)
                    self.invariant[x, dtype] = loaded.cast(dtype)
        kept = [axis for axis, reduced in enumerate(self.reduced) if not reduced]
        self._walk(kept, pointers, min(self.chunk, self.lengths[-1]), (), self._reduce)

    def _walk(
        self, axes: list[int], pointers: Pointers, count: int, totals: Totals, inner: Any
    ) -> Totals:
        """Loop over `axes`, and call `inner(pointers, count, totals)` on each chunk of elements."""
        if not axes:
            return inner(pointers, count, totals) or ()
        axis, length = axes[0], self.lengths[axes[0]]
        step = min(self.chunk, length) if axis == self.last else 1

        def turn(index: Vector | int, *totals: Vector, count: int = count) -> Totals:
            moved = [
                self.function.advance(pointer, view.dtype, stride * step, index)
                for pointer, view, stride in zip(
                    pointers, self.views, self.strides[axis], strict=True
                )
            ]
            return self._walk(axes[1:], moved, count, totals, inner)

        totals = self.function.loop(length // step, turn, totals)
        return turn(length // step, *totals, count=length % step) if length % step else totals

    def _reduce(self, pointers: Pointers, count: int, _: Totals) -> None:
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
        known: dict[Any, Vector] = {}

        def fetch(x: Any, dtype: DType) -> Vector:
            if not isinstance(x, (Term, View)):
                return function.constant(x, dtype, width)
            if (x, dtype) in self.invariant:
                return self.invariant[x, dtype].splat(width)
            if x not in known:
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
        if lengths and (reduced[-1], strides[-1]) == (
            axis in loop.axes,
            [s * length for s in steps],
        ):
            length *= lengths.pop()
            del strides[-1], reduced[-1]
        lengths.append(length)
        strides.append(steps)
        reduced.append(axis in loop.axes)
    return (lengths, strides, reduced) if lengths else ([1], [[0] * len(views)], [False])
