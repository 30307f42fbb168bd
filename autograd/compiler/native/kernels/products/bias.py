"""Adding a row to every row of a product, while its sums are still in registers.

A loop that adds the row has to go a row at a time, and leaves lanes idle at the end of each.
Without it, the loop that follows can treat the whole matrix as one long vector.
"""

from collections import Counter
from typing import Any

from autograd import ops
from autograd.compiler.graph.builder import Graph
from autograd.compiler.graph.simplify import pruned
from autograd.compiler.native.kernel import Lowered
from autograd.compiler.native.kernels.loop import Loop
from autograd.compiler.native.kernels.products.product import Product


def with_biases(graph: Graph[Lowered]) -> Graph[Lowered]:
    """The graph, with each `a @ b + row` as one node, unless something else reads `a @ b`."""
    if not any(node.kernel is Product for node in graph.nodes):
        return graph
    read = [x for node in graph.nodes if not node.layout for x in node.operands]
    readers = Counter(x.root for x in [*read, *graph.outputs.values()] if type(x) is Lowered)
    for node in graph.nodes:
        if node.op is ops.add and node.kernel is Loop:
            for x, row in node.operands, node.operands[::-1]:
                if _is_product(x, node) and readers[x.root] == 1 and _is_row(row, node):
                    node.op, node.kernel, node.settings = x.root.op, Product, x.root.settings
                    node.operands = (*x.root.operands, row)
                    break
    return pruned(graph)


def _is_product(x: Any, total: Lowered) -> bool:
    """Whether x is the whole of a plain product, as it lies, and has the form of `total`."""
    if type(x) is not Lowered or x.root.kernel is not Product or x.root.operands[2:]:
        return False
    is_whole = x.shape == x.root.shape == total.shape and x.is_contiguous()
    # The sums of a gradient may be computed again by `spare_zeros`, which adds no row.
    return is_whole and x.dtype == total.dtype and x.root.settings["upstream"] is None


def _is_row(x: Any, total: Lowered) -> bool:
    if type(x) is not Lowered or x.dtype != total.dtype:
        return False
    return x.shape[-1:] == (x.size,) == total.shape[-1:] and x.is_contiguous()
