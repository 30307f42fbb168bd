"""When each node is computed, and with which others: the decision to fuse.

Nodes get stages. An elementwise node shares its stage with the elementwise nodes that it feeds,
and all those of one stage and one shape become a single loop. Anything else is a barrier.
"""

from collections.abc import Sequence
from typing import Any

from autograd.compiler.graph.nodes import Kind, Traced
from autograd.compiler.graph.rewrites import is_contiguous
from autograd.compiler.graph.simplify import reachable
from autograd.compiler.native.steps import squeezed
from autograd.engine.support.arrays import Shape

MAP, REDUCE = Kind.MAP, Kind.REDUCE
_FREE = (Kind.INPUT, Kind.CONSTANT, Kind.VIEW)


def space(node: Traced) -> Shape:
    """The shape that an elementwise node or a reduction loops over."""
    shape: Shape = node.operands[0].shape if node.kind is REDUCE else node.shape
    return shape


def reduced_axes(node: Traced) -> Shape:
    long_axes = [axis for axis, length in enumerate(space(node)) if length != 1]
    return tuple(i for i, axis in enumerate(long_axes) if axis in node.settings["axis"])


def can_fuse(x: Traced, user: Traced) -> bool:
    """Whether `user` reads each element of x just where a shared loop would have computed it."""
    root = x.root
    if root.kind is not MAP or user.kind not in (MAP, REDUCE):
        return False
    if x.layout and not (x.size == root.size and is_contiguous(x)):
        return False
    return squeezed(root.shape) == squeezed(x.shape) == squeezed(space(user))


def _edges(node: Traced) -> list[tuple[Traced, int]]:
    """The computed nodes that this one reads, each with how many stages earlier it must be."""
    edges = []
    for x in node.operands:
        if type(x) is Traced and x.root.kind not in _FREE:
            both_floats = x.kind is MAP is node.kind and type(node.example) is float
            # A join is no step, so its parts need not come before it.
            together = both_floats or node.kind is Kind.JOIN or can_fuse(x, node)
            edges.append((x.root, 0 if together else 1))
    return edges


def groups(
    nodes: Sequence[Traced], early: Sequence[Traced], late: Sequence[Traced]
) -> list[list[Traced]]:
    """The nodes that `early` and `late` need, in steps that are in the order to run them."""
    wanted = reachable([*early, *late])
    computed = [node for node in nodes if node in wanted and node.kind not in _FREE]
    if all(node.kind is MAP and not hasattr(node.example, "__len__") for node in computed):
        return [computed] if computed else []  # single numbers, often very many, all fuse
    needs = {node: _edges(node) for node in reversed(computed)}

    soonest: dict[Traced, int] = {}
    for node in reversed(needs):
        stage = 0
        for x, gap in needs[node]:
            stage = max(stage, soonest[x] + gap)
        soonest[node] = stage

    # As late as its users allow, so that a node joins their loop instead of being stored for it.
    last = max(soonest.values(), default=0)
    latest = {x.root: soonest.get(x.root, 0) for x in early}
    axes_of_loop: dict[tuple[int, Shape], Shape] = {}
    steps: dict[tuple[int, int, Any], list[Traced]] = {}
    for node, edges in needs.items():
        stage = latest.get(node, last)
        if node.kind is MAP or node.kind is REDUCE:
            shape = (
                () if type(node.example) is float and node.kind is MAP else squeezed(space(node))
            )
            if node.kind is REDUCE:  # one loop reduces over one set of axes
                axes = reduced_axes(node)
                while axes_of_loop.setdefault((stage, shape), axes) != axes:
                    stage -= 1
            # Within a stage, what can fail goes first, and what overwrites state goes last.
            steps.setdefault((stage, 2 if shape else 3, shape), []).append(node)
        else:
            steps[stage, int(node.kind is not Kind.CHECK), id(node)] = [node]
        for x, gap in edges:
            latest[x] = min(latest.get(x, last), stage - gap)
    in_order_made = list(steps)[::-1]
    return [steps[key][::-1] for key in sorted(in_order_made, key=lambda key: key[:2])]
