"""What stands in for the calls back into NumPy: the same ops, restated for the native kernels."""

import numpy as np

from autograd import ops
from autograd.compiler.graph.nodes import Opaque, example_of
from autograd.compiler.native import kernels as native
from autograd.compiler.native.codegen.ir import Target
from autograd.compiler.native.kernel import Kernel, Lowered
from autograd.compiler.native.kernels.call import Call
from autograd.compiler.wasm.elimination import Elimination
from autograd.compiler.wasm.sorting import Sorting
from autograd.ops.indexing import ARRAY, Piece, scatter, scatter_op
from autograd.ops.linalg import matmul_op
from autograd.ops.shapes import concatenate_op


class IntegerProduct(Kernel):
    """A matmul of integers or booleans, as a sum of elementwise products."""

    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        if node.op is not matmul_op:
            return None
        a, b = node.operands
        right = b[:, None] if b.ndim == 1 else b[..., None, :, :]
        total: Lowered = (a[..., None] * right).sum(-2).reshape(node.shape)
        return total


def _pieces(node: Lowered) -> list[Piece]:
    """What a scatter was made from."""
    given, keys, starts = node.operands, node.settings["keys"], node.settings["starts"]
    return [
        (values, key, given[start : start + key.count(ARRAY)])
        for values, key, start in zip(given, keys, starts, strict=False)
    ]


class Rest(Call):
    """Arrays without elements need no code. Anything else would need NumPy, and is refused."""

    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        if not node.size or all(x.is_constant or not x.size for x in node.sources()):
            return (
                node.run_by(cls) if isinstance(node.op, Opaque) else node.builder.node(node.example)
            )
        if node.op is concatenate_op and not all(map(np.size, map(example_of, node.operands))):
            parts = [x for x in node.sources() if x.size]
            joined: Lowered = ops.concatenate(parts, node.settings["axis"])
            return joined
        if node.op is scatter_op and not all(x.size for x in node.sources()):
            total: Lowered = scatter(
                [x for x in _pieces(node) if np.size(example_of(x[0]))], node.shape
            )
            return total
        return node.run_by(cls)


KERNELS = [kernel for kernel in native.KERNELS if kernel is not Call]
KERNELS += [IntegerProduct, Elimination, Sorting, Rest]
