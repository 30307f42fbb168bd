"""Any matmul of floats, restated as the products and loops that compute it soonest."""

import math
from typing import Any

import numpy as np

from autograd.compiler.native.codegen.ir import Target
from autograd.compiler.native.kernel import Kernel, Lowered
from autograd.compiler.native.kernels.layout import is_narrow
from autograd.compiler.native.kernels.products.product import Method, Product
from autograd.compiler.native.kernels.products.tiles import (
    L1_BYTES,
    L2_BYTES,
    Dots,
    Tile,
    best_tile,
)
from autograd.compiler.native.kernels.transpose import CYCLES_TO_TRANSPOSE
from autograd.engine.op import chain
from autograd.engine.support.arrays import FLOAT32
from autograd.ops.linalg import matmul_op
from autograd.ops.shapes import cast
from autograd.ops.summation import LONG_SUM, accumulator

# From how many rows for each thread and lane it pays to copy a panel whose rows are contiguous.
PACKING_PAYS_FROM, SOONER_IF_IT_EVICTS_ITSELF = 10, 3
# From how many tiles in a row it pays to copy a left factor that evicts itself from each cache.
COPYING_PAYS_FROM = {L1_BYTES: 24, L2_BYTES: 4}
SMALL_RESULT, SHORT_BLOCK = 2**14, 512  # elements, and terms
SHARES = 4  # of a weight that is much larger than the batch
CYCLES_TO_START = 50  # any kernel


class Matmul(Kernel):
    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        if node.op is not matmul_op or node.dtype.kind != "f":
            return None
        a, b = (cast(x, node.dtype) for x in node.operands)
        a, b = a[None] if a.ndim == 1 else a, b[:, None] if b.ndim == 1 else b
        elements = _of_stacks(a, b, node.settings.get("upstream"), node.example, target)
        product: Lowered = elements.reshape(node.shape)
        return product


def times(x: Lowered, y: Lowered, upstream: int | None) -> Lowered:
    """`upstream` says which of the two is a gradient, if either is."""
    return x * y if upstream is None else chain(y, x) if upstream else chain(x, y)


def _of_stacks(
    a: Lowered, b: Lowered, upstream: int | None, example: Any, target: Target
) -> Lowered:
    """The elements of `a @ b`, in their order, but in any shape."""
    inner, columns = b.shape[-2:]
    if b.size == inner * columns:  # one right factor serves every row of every left one
        a, b = a.reshape(-1, inner), b.reshape(inner, columns)
    stack, rows = np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), a.shape[-2]
    example = np.reshape(example, (*stack, rows, columns))
    flipped = upstream if upstream is None else 1 - upstream

    if inner == 1:
        outer: Lowered = times(a, b, upstream) + 0  # as in any sum, -0 becomes 0
        return outer
    if example.size * inner == a.size:
        return _by_vector(a, b, upstream)
    if example.size * inner == b.size:
        return _by_vector(b.mT, a.mT, flipped)
    if inner > LONG_SUM:
        most = SHORT_BLOCK if rows * columns <= SMALL_RESULT else LONG_SUM
        least = math.ceil(inner / most)
        count = next((n for n in range(least, 2 * least) if inner % n == 0), least)
        return _in_blocks(a, b, upstream, count)
    if not stack and _is_large_weight(b) and inner >= 3 * rows:
        # Each thread then reads only the rows of the weight that it also updates.
        return _in_blocks(a, b, upstream, SHARES)
    upright, turned = _method(a, b, stack, target), _method(b.mT, a.mT, stack, target)
    if upright.cycles <= turned.cycles + _cycles_to_copy(example):
        return _tiled(a, b, upstream, example, upright)
    result: Lowered = _tiled(b.mT, a.mT, flipped, example.mT, turned).mT
    # Loops are quicker down the columns of a narrow matrix, but a gradient is stored by rows.
    return result if upstream is None and is_narrow(result.shape, target) else result.contiguous()


def _by_vector(matrix: Lowered, column: Lowered, upstream: int | None) -> Lowered:
    """A product with a vector, as a sum that can fuse with its neighbours."""
    x, y, axis = (matrix, column.mT, -1) if matrix.strides[-1] == 1 else (matrix.mT, column, -2)
    total: Lowered = times(x, y, upstream).sum(axis)
    return total


def _in_blocks(a: Lowered, b: Lowered, upstream: int | None, count: int) -> Lowered:
    """The inner axis in `count` blocks: a stack of shorter products, whose results are added.

    Each fits the cache and can go to another thread, and a long float32 total keeps its digits.
    """
    inner = a.shape[-1]
    end, wide = inner - inner % count, accumulator(a.dtype, inner)

    def blocks(x: Lowered) -> Lowered:
        rows: Lowered = x[..., :end, :].reshape(*x.shape[:-2], count, -1, x.shape[-1])
        return rows

    total: Lowered = cast(matmul_op(blocks(a.mT).mT, blocks(b), upstream=upstream), wide).sum(-3)
    if end < inner:
        total = total + matmul_op(a[..., end:], b[..., end:, :], upstream=upstream)
    return cast(total, a.dtype)


def _method(a: Lowered, b: Lowered, stack: tuple[int, ...], target: Target) -> Method:
    """The quickest way to multiply the factors in this order."""
    rows, (inner, columns), matrices = a.shape[-2], b.shape[-2:], math.prod(stack)
    cycles, tile = best_tile(Tile, rows, inner, columns, a.dtype, target)
    packs = b.strides[-1] != 1
    if packs:
        cycles += inner * columns * CYCLES_TO_TRANSPOSE * (1 if b.strides[-2] == 1 else 3)
    elif columns > tile.columns and not _fits(b, L2_BYTES // 2):
        least = SOONER_IF_IT_EVICTS_ITSELF if _evicts_itself(b, L2_BYTES) else PACKING_PAYS_FROM
        packs = rows >= least * target.threads * target.lanes(FLOAT32)
    method = Method(matrices * cycles, tile, packs, target.threads)
    # Dots read b down its columns, but a constant is always stored by rows.
    if a.strides[-1] != 1 or inner < tile.lanes or b.is_constant:
        return method
    cycles, dots = best_tile(Dots, rows, inner, columns, a.dtype, target)
    cycles = matrices * cycles + (0 if b.strides[-2] == 1 else _cycles_to_copy(b))
    return min(method, Method(cycles, dots, False, target.threads))


def _tiled(a: Lowered, b: Lowered, upstream: int | None, example: Any, method: Method) -> Lowered:
    """The product, after any copies that put its factors as the method wants them."""
    tiles = b.shape[-1] // method.tile.columns
    if isinstance(method.tile, Dots):
        b = b if b.strides[-2] == 1 else b.mT.contiguous().mT
    elif method.packs and b.ndim == 2 and _fits(b, L1_BYTES):  # one copy can serve many products
        b, method = b.contiguous(), method._replace(packs=False)
    elif any(tiles >= n and _evicts_itself(a.mT, cache) for cache, n in COPYING_PAYS_FROM.items()):
        a = a.contiguous()
    settings = {"upstream": upstream, "method": method}
    return a.builder.make(example, matmul_op, [a, b], settings).run_by(Product)


def _fits(x: Any, nbytes: int) -> bool:
    """Whether one matrix of the stack does."""
    return bool(math.prod(x.shape[-2:]) * x.dtype.itemsize <= nbytes)


def _is_large_weight(b: Lowered) -> bool:
    """Whether it is large, with contiguous rows, and not so flat as a batch on its side."""
    return b.strides[-1] == 1 and not _fits(b, L2_BYTES // 2) and b.shape[-1] <= 8 * b.shape[-2]


def _evicts_itself(x: Lowered, cache_bytes: int) -> bool:
    """Whether a column has so many elements so far apart that they compete for a few cache sets."""
    period = math.gcd(x.strides[-2] * x.dtype.itemsize, 4096)
    return period >= cache_bytes // 256 and x.shape[-2] * period > cache_bytes


def _cycles_to_copy(x: Any) -> float:
    """For a transposed copy, which is slower beyond the cache."""
    return float(CYCLES_TO_START + x.size * CYCLES_TO_TRANSPOSE * (1 if _fits(x, L1_BYTES) else 2))
