"""Copying a matrix whose columns are contiguous into one whose rows are, a square at a time."""

from collections.abc import Sequence

from autograd.compiler.native.codegen.ir import Function, Target, Vector, power_of_two
from autograd.compiler.native.codegen.maps import copy_op
from autograd.compiler.native.kernel import Kernel, Lowered

CYCLES_TO_TRANSPOSE = 0.4  # one element


class Transpose(Kernel):
    title = "transpose"

    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        applies = node.op is copy_op and node.operands[0].is_column_major()
        return node.run_by(cls) if applies else None

    def write(self, function: Function, pointers: Sequence[str], target: Target) -> None:
        source = self.reads[0]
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
                    a, b = lines[i], lines[i + half]
                    lines[i], lines[i + half] = a.shuffle(upper, b), a.shuffle(lower, b)
            write = function.advance(pointers[1], dtype, columns, row)
            write = function.advance(write, dtype, 1, column)
            for i, line in enumerate(lines):
                function.store(line, function.advance(write, dtype, columns * i), size)

        function.blocks(rows, size, lambda r: function.blocks(columns, size, lambda c: block(r, c)))
