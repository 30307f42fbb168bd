"""Which regions are cut, and into how many blocks. That orders their sums, so no clock counts."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from autograd.compiler.graph.nodes import Node
from autograd.compiler.native.blocks.regions import Region
from autograd.compiler.native.codegen.ir import Target
from autograd.compiler.native.codegen.maps import SERIES
from autograd.ops.contraction import einsum_op
from autograd.ops.linalg import matmul_op
from autograd.ops.shapes import reshape_op, transpose_op
from autograd.ops.windows import windows_op

LEAST_ROWS = 2
LEAST_ROWS_OF_WINDOWS = 8  # their vectors run along the rows
# The rest are in nanoseconds, as measured on two cores that share no cache.
HAND_OVER = 1_500
LEAST_GAIN = 2_500
PER_BYTE_SUMMED = 0.35  # a weight goes out to another core, and its gradient comes back
LONGEST_BLOCK = 20_000  # a longer one may not fit the cache
LONG_STEP, MANY_CORES = 2_000_000, 8
NARROWER = 2  # how much longer it all takes with vectors of under 64 bytes
PRODUCTS = matmul_op, einsum_op


def gains(region: Region) -> bool:
    """Whether it is long enough, and more than a plain loop, which can be shared as it is."""
    is_plain = all(cut.axis is not None and x.op not in PRODUCTS for x, cut in region.cuts.items())
    return not is_plain and sum(map(_nanoseconds, region.cuts)) > HAND_OVER


def block_count(regions: Sequence[Region], target: Target) -> int:
    """1 if they are better left whole. All get the same blocks, so that rows stay on their core."""
    cuts = {node: cut for region in regions for node, cut in region.cuts.items()}
    totals = _bytes(x for region in regions for x in region.results if cuts[x].axis is None)
    products = [node for node in cuts if node.op in PRODUCTS]
    factors = (zip(x.operands, cuts[x].operands, strict=True) for x in products)
    weights = [x for pairs in factors for x, axis in pairs if axis is None]
    activations = _bytes(node for node in products if cuts[node].axis is not None)
    if any(_bytes([weight]) > activations for weight in weights):
        return 1  # less has to travel if each product is shared, and each core keeps its weights
    rows, work = regions[0].rows, sum(map(_nanoseconds, cuts))
    most = rows // (LEAST_ROWS_OF_WINDOWS if windows_op in {x.op for x in cuts} else LEAST_ROWS)
    saved = work / 2 * (1 if target.vector_bytes >= 64 else NARROWER)
    if most < 2 or saved < LEAST_GAIN + HAND_OVER * len(regions) + PER_BYTE_SUMMED * totals:
        return 1

    # Each block starts every kernel, and fills in its own copy of each sum.
    overhead = 5 * len(cuts) + _bytes(node for node in cuts if cuts[node].axis is None) / 20
    wanted = min(most, work / max(LONGEST_BLOCK * len(regions), 16 * overhead))
    if work > LONG_STEP and wanted < MANY_CORES:
        return 1  # its products are large enough to be shared one by one, and among more cores
    count = 1 << int(math.log2(max(2, wanted)))
    # An even count that divides the rows leaves none to repeat.
    count = next((n for n in range(count, min(2 * count, most + 1), 2) if rows % n == 0), count)
    return math.ceil(rows / math.ceil(rows / count))


def _bytes(nodes: Iterable[Any]) -> int:
    return sum(x.size * x.dtype.itemsize for x in nodes if isinstance(x, Node))


def _nanoseconds(node: Node) -> float:
    """About how long it takes on one core, with vectors of 64 bytes."""
    if node.op in (reshape_op, transpose_op, windows_op):
        return 0
    if node.op is matmul_op:
        return _bytes([node]) * (node.sources()[0].shape[-1] + 4) / 400
    if node.op is einsum_op:
        axes = zip(node.settings["terms"], node.operands, strict=True)
        lengths = {
            c: n for term, x in axes if term for c, n in zip(term, x.shape, strict=True) if n > 1
        }
        return math.prod(lengths.values()) * node.dtype.itemsize / 400
    touched = max(_bytes([x]) for x in (node, *node.sources()[:1]))
    return touched / (30 if node.op in SERIES else 200)
