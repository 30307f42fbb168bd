"""Finding the regions of a graph: runs of nodes that can be computed for some rows at a time."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from autograd import ops
from autograd.compiler.graph.builder import Graph
from autograd.compiler.graph.nodes import Node
from autograd.compiler.native.blocks.axes import PARTIAL, Cut, cuts
from autograd.compiler.native.codegen.maps import REDUCTIONS
from autograd.engine.op import Op
from autograd.ops.reductions import sum_op
from autograd.ops.shapes import reshape_op, transpose_op


@dataclass(eq=False)
class Region:
    rows: int  # an axis of rows may also be a multiple of this long, after a reshape
    cuts: dict[Node, Cut]  # each node after its operands
    results: list[Node]  # those that are needed outside it


def reduction_of(node: Node) -> Op:
    """The op that combines the blocks' shares of a node that has no axis of rows."""
    return node.op if node.op is not None and node.op in REDUCTIONS else sum_op


def stages(graph: Graph[Node], batch: Node, excluded: Collection[Op]) -> list[Node | Region]:
    """The graph in order, with regions over the rows of `batch`, which hold no `excluded` op.

    Whatever needs a whole sum over the rows, as batch norm does, has to be in a later region.
    """
    found = _downstream(graph, batch, excluded)
    times = _latest_times(graph, found, len(batch), excluded)
    for node in graph.nodes:  # shares can only be added up within their own region
        is_sum = node in found and PARTIAL in found[node].operands
        if is_sum and any(x not in found or times[x] != times[node] for x in node.sources()):
            del found[node]
            times[node] += 1

    needed = set(graph.outputs.values())
    nodes_at: dict[int, list[Node]] = defaultdict(list)
    for node in graph.nodes:
        nodes_at[times[node]].append(node)
        needed.update(x for x in node.sources() if times[x] != times[node])
    ordered: list[Node | Region] = []
    for time, nodes in sorted(nodes_at.items()):
        if time % 2:
            results = [x for x in nodes if x in needed]
            ordered.append(Region(len(batch), {x: found[x] for x in nodes}, results))
        else:
            ordered += nodes
    return ordered


def _latest_times(
    graph: Graph[Node], found: dict[Node, Cut], rows: int, excluded: Collection[Op]
) -> dict[Node, int]:
    """Each node goes as late as its users allow, up to 0. Regions have the odd times."""
    times = {}
    uses: dict[Node, list[tuple[int, int | None]]] = defaultdict(list)  # when, and how it is cut
    for node in graph.outputs.values():
        uses[node].append((0, None))
    for node in reversed(graph.nodes):
        # What is only used in parts, such as a dropout mask, can be made in parts too.
        axes = {axis for _, axis in uses[node]}
        if node not in found and node.op not in excluded and len(axes) == 1 and None not in axes:
            found.update((node, cut) for cut in cuts(node, rows) if cut.axis in axes)
        if cut := found.get(node):
            limits = [time if axis == cut.given else time - 1 for time, axis in uses[node]]
            times[node] = (min(limits, default=0) - 1) | 1
        else:
            times[node] = min((time for time, _ in uses[node]), default=0) & ~1
        for i, x in enumerate(node.operands):
            if isinstance(x, Node):
                uses[x].append((times[node], cut.operands[i] if cut else None))
    return times


def _downstream(graph: Graph[Node], batch: Node, excluded: Collection[Op]) -> dict[Node, Cut]:
    """Follow the rows of the batch through the graph."""
    found = {batch: Cut(0, ())}
    for node in graph.nodes:
        given = [(i, x) for i, x in enumerate(node.operands) if isinstance(x, Node) and x in found]
        if not given or node.op in excluded:
            continue
        axes = [(i, found[x].axis) for i, x in given if found[x].axis is not None]
        if axes:
            i, axis = axes[0]
            found.update((node, cut) for cut in cuts(node, len(batch)) if cut.operands[i] == axis)
        elif len(given) == len(node.operands) and _is_sum_of_sums(node):
            found[node] = Cut(None, (PARTIAL,) * len(given))
    del found[batch]
    return found


def _is_sum_of_sums(node: Node) -> bool:
    """Whether each block can do it to its own shares, as for a weight that is used many times."""
    is_linear = node.op in (ops.add, transpose_op, reshape_op) and node.size > 1
    return is_linear and all(
        reduction_of(x) is sum_op and (x.size, x.dtype) == (node.size, node.dtype)
        for x in node.operands
    )
