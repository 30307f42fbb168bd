"""`cumsum`, added in NumPy's order, with vectors across the axes that come after its own."""

import math
from collections.abc import Sequence

import numpy as np

from autograd import ops
from autograd.compiler.native.codegen.ir import Function, Target, Vector, power_of_two
from autograd.compiler.native.codegen.maps import MAPS
from autograd.compiler.native.kernel import Kernel, Lowered
from autograd.ops.reductions import cumsum_op
from autograd.ops.shapes import cast
from autograd.ops.summation import accumulator


class Scan(Kernel):
    title = "cumsum"

    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        if node.op is not cumsum_op:
            return None
        x, axis = cast(node.operands[0], node.dtype), node.settings["axis"]
        x = x.reshape(math.prod(x.shape[:axis]), x.shape[axis], -1)
        return node.run_by(cls, x if x.strides[2] == 1 or x.shape[2] == 1 else x.contiguous())

    def write(self, function: Function, pointers: Sequence[str], target: Target) -> None:
        (source,), dtype = self.reads, self.writes[0].dtype
        (outer, length, inner), wide = source.shape, accumulator(dtype, source.shape[1])
        count, add = min(inner, 2 * target.lanes(wide)), MAPS[dtype.kind][ops.add]

        def at(pointer: str, strides: Sequence[int], *indices: Vector) -> str:
            for stride, index in zip(strides, indices, strict=True):
                pointer = function.advance(pointer, dtype, stride, index)
            return pointer

        def one_run(i: Vector, k: Vector) -> None:
            def accumulate(j: Vector, total: Vector) -> list[Vector]:
                term = function.load(at(pointers[0], source.strides, i, j, k), dtype, count)
                total = add(total, term.cast(wide))
                place = at(pointers[1], (length * inner, inner, 1), i, j, k)
                function.store(total.cast(dtype), place, count)
                return [total]

            nothing = np.array(-0.0).astype(wide)  # -0 + x is x, even for x = -0
            function.loop(
                length, accumulate, [function.constant(nothing, wide, power_of_two(count))]
            )

        function.loop(outer, lambda i: function.blocks(inner, count, lambda k: one_run(i, k)))
