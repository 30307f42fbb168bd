"""Copying matrices whose columns are contiguous into ones whose rows are, a square at a time."""

import math
from collections.abc import Sequence

from autograd.compiler.native.codegen.ir import Function, Target, Vector, power_of_two
from autograd.compiler.native.codegen.maps import copy_op
from autograd.compiler.native.codegen.matrix import Matrix, divided, matrix_in, share_out
from autograd.compiler.native.kernel import Kernel, Lowered

CYCLES_TO_TRANSPOSE = 0.3  # one element
WHOLE_VECTORS_FROM = 8192  # elements; a square of 16 takes longer to compile than one of 8
BLOCK = 128  # rows and columns of the blocks that are copied one after another


class Transpose(Kernel):
    title = "transpose"

    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        applies = node.op is copy_op and node.operands[0].is_column_major()
        return node.run_by(cls) if applies else None

    def nanoseconds(self) -> int:
        return super().nanoseconds() // 10

    def blocks(self) -> list[int]:
        """How many matrices there are, and how many blocks down and across each."""
        *stack, rows, columns = self.reads[0].shape
        return [math.prod(stack), math.ceil(rows / BLOCK), math.ceil(columns / BLOCK)]

    def pieces(self, target: Target) -> int:
        return min(math.prod(self.blocks()), self.pieces_worth(target))

    def write(self, function: Function, pointers: Sequence[str], target: Target) -> None:
        """Blocks are equal, so the last overlaps its neighbour. Both write the same numbers."""
        (rows, columns), (_, down, across) = self.reads[0].shape[-2:], self.blocks()
        lanes = target.lanes(self.reads[0].dtype)
        height, width = (
            min(length, math.ceil(length / count / lanes) * lanes)
            for length, count in ((rows, down), (columns, across))
        )

        def one_block(index: Vector) -> None:
            index, i = divided(index, down)
            number, j = divided(index, across)
            row = (i * height).intrinsic("smin", rows - height) if down > 1 else 0
            column = (j * width).intrinsic("smin", columns - width) if across > 1 else 0
            source, copy = (
                matrix_in(function, pointer, view, number).at(row, column)
                for pointer, view in zip(pointers, self.reads + self.writes, strict=True)
            )
            transpose(source, copy, height, width, target)

        share_out(function, math.prod(self.blocks()), self.pieces(target), one_block)


def transpose(source: Matrix, copy: Matrix, rows: int, columns: int, target: Target) -> None:
    """Write the code that copies one matrix."""
    function, lanes = source.function, target.lanes(source.dtype)
    most = lanes if rows * columns >= WHOLE_VECTORS_FROM else min(lanes, 8)
    size = power_of_two(min(rows, columns, most) + 1) // 2

    def square(row: Vector, column: Vector) -> None:
        read, written = source.at(row, column).T, copy.at(row, column)
        lines = [read.at(i).load(size) for i in range(size)]
        for half in (1 << level for level in range(size.bit_length() - 1)):
            upper, lower = swapped_quarters(size, half)
            for i in (i for i in range(size) if not i & half):
                a, b = lines[i], lines[i + half]
                lines[i], lines[i + half] = a.shuffle(upper, b), a.shuffle(lower, b)
        for i, line in enumerate(lines):
            written.at(i).store(line, size)

    function.blocks(columns, size, lambda c: function.blocks(rows, size, lambda r: square(r, c)))


def swapped_quarters(size: int, half: int) -> tuple[list[int], list[int]]:
    """Shuffles of two rows that swap the off-diagonal quarters of each square of side 2 × `half`.

    Doing so for squares of side 2, then 4, and so on up to `size`, transposes a matrix.
    """
    upper = [size + lane - half if lane & half else lane for lane in range(size)]
    return upper, [lane + half for lane in upper]
