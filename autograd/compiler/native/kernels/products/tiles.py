"""A tile is the part of a matrix product whose sums stay in registers along the whole inner axis.

Each kind of tile says what it costs, and writes its own code. Costs are in cycles, on a core that
can start two multiplications and two loads in each.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple, Self

from autograd.compiler.native.codegen.ir import Target, Vector, power_of_two
from autograd.compiler.native.codegen.matrix import Matrix
from autograd.compiler.native.kernels.transpose import swapped_quarters
from autograd.engine.support.arrays import DType

FMA_LATENCY = 4  # cycles
L1_BYTES, L2_BYTES = 2**15, 2**19  # the caches that one core can count on
L2_BYTES_PER_CYCLE = 24
MOST_DOWN, MOST_ACROSS = 12, 7


class Tile(NamedTuple):
    """`down` × `across` vectors of sums. Each lane is one element of the result.

    Each step multiplies a row of the right factor, which must be contiguous, by one element from
    each row of the left.
    """

    down: int
    across: int
    lanes: int

    @property
    def columns(self) -> int:
        return self.across * self.lanes

    def fitted(self, width: int) -> Self:
        """The narrowest tile of which as few span this width. The last overlaps its neighbour."""
        count, unit = math.ceil(width / self.columns), self.columns // self.across
        return self._replace(across=math.ceil(width / unit / count))

    def cycles(self, inner: int, dtype: DType) -> float:
        sums, row_bytes = self.down * self.across, self.columns * dtype.itemsize
        step = max(sums / 2, (self.down + self.across) / 2, FMA_LATENCY) + 0.5
        if inner * row_bytes > L1_BYTES:
            step = max(step, row_bytes / L2_BYTES_PER_CYCLE)
        return inner * step + sums + 10

    def write(
        self, a: Matrix, b: Matrix, bias: Matrix | None, out: Matrix, inner: int, columns: int
    ) -> list[Vector]:
        """Store `a @ b + bias`, and return vectors that hold its first row and first column."""
        assert b.strides[1] == 1 or columns == 1
        function, count = a.function, min(columns, self.lanes)
        starts = [min(start, columns - count) for start in range(0, columns, count)]
        zero = function.constant(0, a.dtype, power_of_two(count))
        places = list(itertools.product(range(self.down), starts))

        def step(k: Vector, *sums: Vector) -> list[Vector]:
            column, row = a.at(0, k), b.at(k)
            rights = [row.at(0, start).load(count) for start in starts]
            updated: list[Vector] = []
            for i in range(self.down):
                left = column.at(i).load().splat(zero.width)
                for right in rights:
                    updated.append(left.times_plus(right, sums[len(updated)]))
            return updated

        sums = function.loop(inner, step, [zero] * len(places))
        added = {start: bias.at(0, start).load(count) for start in starts} if bias else None
        for (i, start), total in zip(places, sums, strict=True):
            out.at(i, start).store(total + added[start] if added else total, count)
        return [total for place, total in zip(places, sums, strict=True) if 0 in place]


class Dots(Tile):
    """`down` × `across` dot products. Each has a vector of sums, whose lanes are added at the end.

    It takes the rows of the left factor and the columns of the right as they lie, so both must be
    contiguous. No lane is wasted on a result of few columns.
    """

    @property
    def columns(self) -> int:
        return self.across

    def cycles(self, inner: int, dtype: DType) -> float:
        sums = self.down * self.across
        loads = self.down + self.across  # one that is not aligned counts twice
        step = max(sums / 2, loads, FMA_LATENCY) + 1
        return math.ceil(inner / self.lanes) * step + 2 * sums + 30

    def write(
        self, a: Matrix, b: Matrix, bias: Matrix | None, out: Matrix, inner: int, columns: int
    ) -> list[Vector]:
        assert a.strides[1] == 1 == b.strides[0]
        function, lanes = a.function, self.lanes
        zero = function.constant(0, a.dtype, lanes)

        def step(k: Vector | int, *sums: Vector, is_last: bool = False) -> list[Vector]:
            def load(lines: Matrix, line: int) -> Vector:
                vector = lines.at(line).load(lanes)
                if not is_last:
                    return vector
                is_new = range(lanes - inner % lanes, lanes)  # it overlaps the step before
                return vector.shuffle([i if i in is_new else lanes + i for i in range(lanes)])

            start = inner - lanes if is_last else k * lanes
            rows, lines = a.at(0, start), b.T.at(0, start)
            rights = [load(lines, j) for j in range(columns)]
            updated: list[Vector] = []
            for i in range(self.down):
                left = load(rows, i)
                for right in rights:
                    updated.append(left.times_plus(right, sums[len(updated)]))
            return updated

        sums = function.loop(inner // lanes, step, [zero] * (self.down * columns))
        if inner % lanes:
            sums = step(0, *sums, is_last=True)
        totals = [_totals(sums[i : i + lanes]) for i in range(0, len(sums), lanes)]
        added = bias.load(columns).resized(lanes) if bias else None
        for i in range(self.down):
            first, lane = divmod(i * columns, lanes)
            following = totals[min(first + 1, len(totals) - 1)]
            row = totals[first].shuffle(range(lane, lane + lanes), following)
            out.at(i).store(row if added is None else row + added, columns)
        return totals


def _totals(vectors: Sequence[Vector]) -> Vector:
    """One vector, whose lane i is the total of all the lanes of `vectors[i]`."""
    lanes = vectors[0].width
    for half in (1 << level for level in range(lanes.bit_length() - 1)):
        upper, lower = swapped_quarters(lanes, half)
        pairs = itertools.zip_longest(vectors[::2], vectors[1::2])
        vectors = [x.shuffle(upper, y) + x.shuffle(lower, y) for x, y in pairs]
    return vectors[0]


@functools.lru_cache(maxsize=256)
def best_tile(
    kind: type[Tile], rows: int, inner: int, columns: int, dtype: DType, target: Target
) -> tuple[float, Tile]:
    """The cycles that a product takes at best, and the tile of this kind that it takes them with.

    Beside the sums, the registers hold `across` vectors of the right factor and one of the left.
    """
    lanes, options = target.lanes(dtype), []
    most_across = min(MOST_ACROSS, lanes if kind is Dots else math.ceil(columns / lanes), columns)
    for down, across in itertools.product(range(min(rows, MOST_DOWN)), range(most_across)):
        tile = kind(down + 1, across + 1, lanes)
        if (tile.down + 1) * tile.across + 1 <= target.registers:
            strips = math.ceil(rows / tile.down)
            options.append((strips * _strip_cycles(tile, inner, columns, dtype), tile))
    return min(options)


def panel_columns(tile: Tile, inner: int, columns: int, dtype: DType) -> int:
    """The width of a panel: as many tiles as keep that part of the right factor in the cache."""
    fitting = L1_BYTES // (inner * dtype.itemsize)
    if columns <= fitting:
        return columns
    if isinstance(tile, Dots):  # it keeps the rows of the left factor there instead
        fitting = max(fitting, 4 * tile.lanes)
    return min(columns, max(fitting // tile.columns, 1) * tile.columns)


def _strip_cycles(tile: Tile, inner: int, columns: int, dtype: DType) -> float:
    """The cycles for `tile.down` whole rows, which cross every panel."""

    def across(width: int) -> float:
        return width and math.ceil(width / tile.columns) * tile.fitted(width).cycles(inner, dtype)

    panel = panel_columns(tile, inner, columns, dtype)
    return columns // panel * across(panel) + across(columns % panel)
