"""`cumsum` and `cumprod` in NumPy's order, with vectors across the axes that follow their own."""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from autograd import ops
from autograd.compiler.native.codegen.ir import Function, Target, Vector, power_of_two
from autograd.compiler.native.codegen.maps import MAPS
from autograd.compiler.native.kernel import Kernel, Lowered
from autograd.engine.op import Op
from autograd.engine.support.arrays import DType
from autograd.ops.reductions import cumsum_op
from autograd.ops.scans import cumprod_op
from autograd.ops.shapes import cast
from autograd.ops.summation import accumulator


class Scan(Kernel):
    title = "cumsum"
    op: ClassVar[Op] = cumsum_op
    step: ClassVar[Op] = ops.add
    start: ClassVar[float] = -0.0  # -0 + x is x, even for x = -0

    @staticmethod
    def running_dtype(dtype: DType, length: int) -> DType:
        return accumulator(dtype, length)

    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        if node.op is not cls.op:
            return None
        x, axis = cast(node.operands[0], node.dtype), node.settings["axis"]
        x = x.reshape(math.prod(x.shape[:axis]), x.shape[axis], -1)
        return node.run_by(cls, x if x.strides[2] == 1 or x.shape[2] == 1 else x.contiguous())

    def write(self, function: Function, pointers: Sequence[str], target: Target) -> None:
        (source,), dtype = self.reads, self.writes[0].dtype
        (outer, length, inner), wide = source.shape, self.running_dtype(dtype, source.shape[1])
        count, step = min(inner, 2 * target.lanes(wide)), MAPS[dtype.kind][self.step]

        def at(pointer: str, strides: Sequence[int], *indices: Vector) -> str:
            for stride, index in zip(strides, indices, strict=True):
                pointer = function.advance(pointer, dtype, stride, index)
            return pointer

        def one_run(i: Vector, k: Vector) -> None:
            def accumulate(j: Vector, total: Vector) -> list[Vector]:
                term = function.load(at(pointers[0], source.strides, i, j, k), dtype, count)
                total = step(total, term.cast(wide))
                place = at(pointers[1], (length * inner, inner, 1), i, j, k)
                function.store(total.cast(dtype), place, count)
                return [total]

            start = np.array(self.start).astype(wide)
            function.loop(length, accumulate, [function.constant(start, wide, power_of_two(count))])

        function.loop(outer, lambda i: function.blocks(inner, count, lambda k: one_run(i, k)))


class ProductScan(Scan):
    title, op, step, start = "cumprod", cumprod_op, ops.multiply, 1.0

    @staticmethod
    def running_dtype(dtype: DType, length: int) -> DType:
        return dtype
