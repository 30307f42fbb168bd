"""How many blocks a region is cut into. That sets the order of its sums, so only shapes count."""

import math

from autograd.compiler.graph.nodes import Node
from autograd.compiler.native.blocks.regions import Region
from autograd.compiler.native.codegen.maps import SERIES
from autograd.ops.contraction import einsum_op
from autograd.ops.linalg import matmul_op
from autograd.ops.shapes import reshape_op, transpose_op
from autograd.ops.windows import windows_op

LEAST_ROWS = 4
LEAST_ROWS_OF_WINDOWS = 8  # their vectors run along the rows
LEAST_NANOSECONDS = 4_000  # for a block
BLOCK_NANOSECONDS = 20_000  # a longer block may not fit the cache


def block_count(region: Region) -> int:
    """1 if it is better left whole."""
    sums = [node for node, cut in region.cuts.items() if cut.axis is None]
    if not sums and not any(node.op in (matmul_op, einsum_op) for node in region.cuts):
        return 1  # a plain loop can be shared as it is
    work = sum(map(_nanoseconds, region.cuts))
    # Each block starts every kernel, and fills in its own copy of each sum.
    overhead = sum(x.size * x.dtype.itemsize for x in sums) / 40 + 5 * len(region.cuts)
    has_windows = any(node.op is windows_op for node in region.cuts)
    least = LEAST_ROWS_OF_WINDOWS if has_windows else LEAST_ROWS
    most = min(region.rows // least, work / max(LEAST_NANOSECONDS, 8 * overhead))
    if most < 2:
        return 1
    wanted = max(2, min(most / 2, work / BLOCK_NANOSECONDS))
    count = 1 << int(math.log2(wanted))
    # An even count that divides the rows leaves none to repeat.
    count = next((n for n in range(count, 2 * count, 2) if region.rows % n == 0), count)
    return math.ceil(region.rows / math.ceil(region.rows / count))


def _nanoseconds(node: Node) -> float:
    if node.op in (reshape_op, transpose_op, windows_op):
        return 0
    if node.op is matmul_op:
        return node.size * node.dtype.itemsize * (node.sources()[0].shape[-1] + 4) / 400
    if node.op is einsum_op:
        axes = zip(node.settings["terms"], node.operands, strict=True)
        lengths = {
            c: n for term, x in axes if term for c, n in zip(term, x.shape, strict=True) if n > 1
        }
        return math.prod(lengths.values()) * node.dtype.itemsize / 400
    size = max(x.size * x.dtype.itemsize for x in (node, *node.sources()[:1]))
    return size / (30 if node.op in SERIES else 200)
