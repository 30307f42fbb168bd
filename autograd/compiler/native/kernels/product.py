"""Matrix products that are small enough to beat BLAS, a tile of registers at a time."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from autograd.compiler.native.codegen.ir import Function, Target, Vector, power_of_two
from autograd.compiler.native.codegen.module import Module
from autograd.compiler.native.kernel import Homes, Kernel, Lowered
from autograd.compiler.native.kernels.call import Call
from autograd.compiler.native.kernels.transpose import CYCLES_TO_TRANSPOSE
from autograd.engine.op import chain
from autograd.engine.support.arrays import DType
from autograd.ops.linalg import matmul_op
from autograd.ops.shapes import cast
from autograd.ops.summation import is_long_product

# From this many multiplications, a product goes to BLAS, which blocks for the caches and has
# threads. One with a vector does so sooner, as it is limited by memory.
BLAS_FROM = 2**22
BLAS_WITH_A_VECTOR_FROM = 2**17
FMA_LATENCY = 4  # cycles; two can start in each


@dataclass(eq=False)
class Product(Kernel):
    """In a gradient, 0 × ∞ must be 0. So if such a product holds a NaN, NumPy does it again."""

    redo: Kernel | None
    title, can_fail = "matmul in registers", True

    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        if node.op is not matmul_op or node.dtype.kind != "f":
            return None
        a, b = node.operands
        inner = a.shape[-1]
        has_vector = inner in (a.size, b.size)
        is_large = node.size * inner >= (BLAS_WITH_A_VECTOR_FROM if has_vector else BLAS_FROM)
        if b.ndim > 2 or (inner > 1 and is_large) or (is_long_product(a, b) and not has_vector):
            return None
        return cls.in_registers(node, target)

    @classmethod
    def in_registers(cls, node: Lowered, target: Target) -> Lowered:
        """The product of floats with a matrix or a vector on the right, whatever its size."""
        (a, b), upstream = node.operands, node.settings.get("upstream")
        inner = a.shape[-1]
        rows, columns = a.size // inner, b.size // inner
        a, b = cast(a, node.dtype).reshape(rows, inner), cast(b, node.dtype).reshape(inner, columns)
        flipped = upstream if upstream is None else 1 - upstream
        example = np.reshape(node.example, (rows, columns))

        def cycles(a: Lowered, b: Lowered) -> float:
            packing = 0 if b.strides[1] == 1 else b.size * CYCLES_TO_TRANSPOSE
            return tile(len(a), b.shape[1], a.dtype, target)[0] * len(b) + packing

        def tiled(a: Lowered, b: Lowered, upstream: int | None, example: object) -> Lowered:
            b = b if b.strides[1] == 1 else b.contiguous()
            return node.builder.make(example, matmul_op, [a, b], {"upstream": upstream}).run_by(cls)

        if inner == 1:
            result: Lowered = times(a, b, upstream) + 0  # as in any sum, -0 becomes 0
        elif 1 in (rows, columns):
            result = _by_vector(a, b, upstream) if columns == 1 else _by_vector(b.T, a.T, flipped)
        elif cycles(a, b) <= cycles(b.T, a.T) + node.size * CYCLES_TO_TRANSPOSE:
            result = tiled(a, b, upstream, example)
        else:
            result = tiled(b.T, a.T, flipped, example.T).T.contiguous()
        return result.reshape(node.shape)

    @classmethod
    def place(cls, group: list[Lowered], homes: Homes) -> list[Kernel]:
        (call,) = Call.place(group, homes)
        return [cls(call.reads, call.writes, None if call.settings["upstream"] is None else call)]

    def nanoseconds(self) -> int:
        return super().nanoseconds() * self.reads[0].shape[-1] // 32

    def emit(self, module: Module) -> None:
        has_nan = module.call(self.write, self.reads + self.writes)
        if self.redo:
            with module.main.only_if(has_nan):
                self.redo.emit(module)

    def write(self, function: Function, pointers: Sequence[str], target: Target) -> str | None:
        """Returns whether the result holds a NaN, if there is a `redo`."""
        (left, right), dtype = self.reads, self.writes[0].dtype
        (rows, inner), columns = left.shape, right.shape[1]
        _, down, across = tile(rows, columns, dtype, target)
        count = min(columns, target.lanes(dtype))
        panel, width = min(columns, across * count), power_of_two(count)
        starts = [min(vector * count, panel - count) for vector in range(across)]
        zero = function.constant(0, dtype, width)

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
                    for part in b_parts:
                        updated.append(element.times_plus(part, sums[len(updated)]))
                return updated

            sums = function.loop(inner, accumulate, [zero] * (down * across))
            corner = at(at(pointers[2], columns, row), 1, column)
            for (i, start), total in zip(itertools.product(range(down), starts), sums, strict=True):
                function.store(total, at(corner, i * columns + start), count)
                if self.redo:
                    spoiled = spoiled + total  # NaN if any is; a false alarm only costs time
            return [spoiled]

        def one_panel(column: Vector, spoiled: Vector) -> Sequence[Vector]:
            return function.blocks(rows, down, lambda row, s: one_tile(row, column, s), [spoiled])

        (spoiled,) = function.blocks(columns, panel, one_panel, [zero])
        if not self.redo:
            return None
        total = spoiled.across(Vector.__add__)
        return (total != total).ref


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


def times(x: Lowered, y: Lowered, upstream: int | None) -> Lowered:
    """`upstream` says which of the two is a gradient, if either is."""
    return x * y if upstream is None else chain(y, x) if upstream else chain(x, y)


def _by_vector(matrix: Lowered, column: Lowered, upstream: int | None) -> Lowered:
    """A product with a vector, as a sum that can fuse with its neighbours."""
    x, y, axis = (matrix, column.T, 1) if matrix.strides[1] == 1 else (matrix.T, column, 0)
    total: Lowered = times(x, y, upstream).sum(axis)
    return total
