"""The code of matrix products, transposes, and reading or adding rows by index."""

import itertools
import math
from collections.abc import Callable, Sequence

from autograd.compiler.native.ir import INDEX, Function, Target, Vector, power_of_two
from autograd.compiler.native.steps import AddRows, DType, Product, TakeRows, Transpose

FMA_LATENCY = 4  # cycles; two can start in each


def tile(rows: int, columns: int, dtype: DType, target: Target) -> tuple[float, int, int]:
    """The cycles that a product takes per inner index, and the rows and vectors of its best tile.

    A tile's sums stay in registers throughout, beside one row of the right factor and one element
    of the left.
    """
    vectors = math.ceil(columns / target.lanes(dtype))
    options = []
    for across, down in itertools.product(
        range(1, min(vectors, 4) + 1), range(1, min(rows, 12) + 1)
    ):
        if down * across + across + 1 <= target.registers:
            tiles = math.ceil(rows / down) * math.ceil(vectors / across)
            cycles = max(down * across / 2, (down + across) / 2, FMA_LATENCY) + 0.5
            options.append((tiles * cycles, down, across))
    return min(options)


def _blocks(
    function: Function,
    length: int,
    size: int,
    body: Callable[..., Sequence[Vector] | None],
    carried: Sequence[Vector] = (),
) -> Sequence[Vector]:
    """Loop over the starts of blocks. The last overlaps its neighbour, so there is no tail."""

    def turn(index: Vector, *carried: Vector) -> Sequence[Vector] | None:
        start = index * size if length > size else index
        return body(start.intrinsic("smin", length - size) if length % size else start, *carried)

    return function.loop(math.ceil(length / size), turn, carried)


def product(function: Function, step: Product, pointers: Sequence[str], target: Target) -> str:
    """Returns whether the result holds a NaN, if the step asks."""
    (left, right), dtype = step.reads, step.writes[0].dtype
    (rows, inner), columns = left.shape, right.shape[1]
    _, down, across = tile(rows, columns, dtype, target)
    count = min(columns, target.lanes(dtype))
    panel, width = min(columns, across * count), power_of_two(count)
    starts = [min(vector * count, panel - count) for vector in range(across)]

    def at(pointer: str, stride: int, index: Vector | int = 1) -> str:
        return function.advance(pointer, dtype, stride, index)

    def one_tile(row: Vector, column: Vector, spoiled: Vector) -> list[Vector]:
        a, b = at(pointers[0], left.strides[0], row), at(pointers[1], 1, column)

        def accumulate(k: Vector, *sums: Vector) -> list[Vector]:
            a_column, b_row = at(a, left.strides[1], k), at(b, right.strides[0], k)
            b_parts = [function.load(at(b_row, start), dtype, count) for start in starts]
            updated: list[Vector] = []
            for i in range(down):
                element = function.load(at(a_column, left.strides[0] * i), dtype).splat(width)
                updated += [
                    element.times_plus(part, sums[i * across + j]) for j, part in enumerate(b_parts)
                ]
            return updated

        zeros = [function.constant(0, dtype, width)] * (down * across)
        sums = function.loop(inner, accumulate, zeros)
        corner = at(at(pointers[2], columns, row), 1, column)
        for (i, start), total in zip(itertools.product(range(down), starts), sums, strict=True):
            function.store(total, at(corner, i * columns + start), count)
            if step.mend:
                spoiled = spoiled + total  # NaN if any is; a false alarm only costs time
        return [spoiled]

    def one_panel(column: Vector, spoiled: Vector) -> Sequence[Vector]:
        return _blocks(function, rows, down, lambda row, s: one_tile(row, column, s), [spoiled])

    (spoiled,) = _blocks(function, columns, panel, one_panel, [function.constant(0, dtype, width)])
    if not step.mend:
        return "false"
    total = spoiled.across(Vector.__add__)
    return (total != total).ref


def transpose(function: Function, step: Transpose, pointers: Sequence[str], target: Target) -> None:
    source = step.reads[0]
    (rows, columns), dtype = source.shape, source.dtype
    size = power_of_two(min(rows, columns, target.lanes(dtype), 8) + 1) // 2

    def block(row: Vector, column: Vector) -> None:
        read = function.advance(pointers[0], dtype, source.strides[1], column)
        read = function.advance(read, dtype, 1, row)
        lines = [
            function.load(function.advance(read, dtype, source.strides[1] * i), dtype, size)
            for i in range(size)
        ]
        # Swap the off-diagonal quarters of every square of side 2, then 4, then 8.
        for half in (1 << level for level in range(size.bit_length() - 1)):
            upper = [size + lane - half if lane & half else lane for lane in range(size)]
            lower = [lane + half for lane in upper]
            for i in (i for i in range(size) if not i & half):
                top, bottom = lines[i], lines[i + half]
                lines[i], lines[i + half] = top.shuffle(upper, bottom), top.shuffle(lower, bottom)
        write = function.advance(
            function.advance(pointers[1], dtype, columns, row), dtype, 1, column
        )
        for i, line in enumerate(lines):
            function.store(line, function.advance(write, dtype, columns * i), size)

    _blocks(function, rows, size, lambda r: _blocks(function, columns, size, lambda c: block(r, c)))


def indexed_rows(
    function: Function, step: TakeRows | AddRows, pointers: Sequence[str], target: Target
) -> None:
    """Returns from the function, with true, at an index that is out of range."""
    taking = isinstance(step, TakeRows)
    source, indices = step.reads[:2]
    table, dtype = source if taking else step.writes[0], source.dtype
    length, width = table.shape[0], math.prod(table.shape[1:])
    chunk = min(width, 4 * target.lanes(dtype))

    def one_row(position: Vector) -> None:
        given = function.load(
            function.advance(pointers[1], indices.dtype, 1, position), indices.dtype
        )
        index = given.cast(INDEX)
        if indices.dtype.kind == "i":
            index = (index < 0).choose(index + length, index)
        function.return_if(function.let(f"icmp uge {index}, {length}"))
        read = function.advance(pointers[0], dtype, width, index if taking else position)
        write = function.advance(pointers[-1], dtype, width, position if taking else index)

        def move(turn: Vector | int, count: int = chunk) -> None:
            part = function.load(function.advance(read, dtype, chunk, turn), dtype, count)
            place = function.advance(write, dtype, chunk, turn)
            function.store(
                part if taking else part + function.load(place, dtype, count), place, count
            )

        function.loop(width // chunk, move)
        if width % chunk:
            move(width // chunk, width % chunk)

    function.loop(math.prod(indices.shape), one_row)
