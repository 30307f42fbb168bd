"""Copying matrices whose columns are contiguous into ones whose rows are, a square at a time."""

import math
from collections.abc import Sequence

from autograd.compiler.native.codegen.ir import Function, Target, Vector, power_of_two
from autograd.compiler.native.codegen.maps import copy_op
from autograd.compiler.native.codegen.matrix import Matrix, matrix_in
from autograd.compiler.native.kernel import Kernel, Lowered

CYCLES_TO_TRANSPOSE = 0.3  # one element
WHOLE_VECTORS_FROM = 8192  # elements; a square of 16 takes longer to compile than one of 8


class Transpose(Kernel):
    title = "transpose"

    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        applies = node.op is copy_op and node.operands[0].is_column_major()
        return node.run_by(cls) if applies else None

    def nanoseconds(self) -> int:
        return super().nanoseconds() // 10

    def write(self, function: Function, pointers: Sequence[str], target: Target) -> None:
        *stack, rows, columns = self.reads[0].shape

        def one_matrix(number: Vector) -> None:
            source = matrix_in(function, pointers[0], self.reads[0], number)
            copy = matrix_in(function, pointers[1], self.writes[0], number)
            transpose(source, copy, rows, columns, target)

        function.loop(math.prod(stack), one_matrix)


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
