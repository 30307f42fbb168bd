"""When each node is computed, and with which others: the decision to fuse.

Nodes get stages. An elementwise node shares its stage with the elementwise nodes that it feeds,
and all those of one stage and one shape become a single loop. Anything else is a barrier.
"""

from collections.abc import Hashable, Sequence

from autograd.compiler.native.codegen.maps import REDUCTIONS
from autograd.compiler.native.kernel import Lowered
from autograd.compiler.native.kernels.check import Check
from autograd.compiler.native.kernels.join import Join
from autograd.compiler.native.kernels.loop import Loop, reduced_axes, space
from autograd.compiler.native.memory import squeezed
from autograd.engine.support.arrays import Shape

# In ops. LLVM's time grows with the square of a loop's length. Many numbers divide 60.
LONGEST_LOOP, CUT_INTO = 200, 60


def can_fuse(x: Lowered, user: Lowered) -> bool:
    """Whether `user` reads each element of x just where a shared loop would have computed it."""
    root = x.root
    if root.kernel is not Loop or root.op in REDUCTIONS or user.kernel is not Loop:
        return False
    if x.layout and not (x.size == root.size and x.is_contiguous()):
        return False
    return squeezed(root.shape) == squeezed(x.shape) == squeezed(space(user))


def _edges(node: Lowered) -> list[tuple[Lowered, int]]:
    """The computed nodes that this one reads, each with how many stages earlier it must be."""
    edges = []
    for x in node.operands:
        if type(x) is Lowered and x.root.kernel:
            both_floats = _is_number(x) and _is_number(node)
            # A join has no code, so its parts need not come before it.
            together = both_floats or node.kernel is Join or can_fuse(x, node)
            edges.append((x.root, 0 if together else 1))
    return edges


def _is_number(node: Lowered) -> bool:
    """Whether it is an elementwise op that gives a single number, and not an array."""
    is_elementwise = node.kernel is Loop and node.op not in REDUCTIONS
    return is_elementwise and not hasattr(node.example, "__len__")


def groups(
    nodes: Sequence[Lowered], early: Sequence[Lowered], late: Sequence[Lowered]
) -> list[list[Lowered]]:
    """The nodes of each kernel, in the order to run them.

    Those in `early` are not put off. Those in `late` wait for the checks, if nothing prevents it.
    """
    computed = [node for node in nodes if node.kernel]
    if all(map(_is_number, computed)):
        return [computed] if computed else []  # single numbers, often very many, all fuse
    needs = {node: _edges(node) for node in reversed(computed)}

    soonest: dict[Lowered, int] = {}
    for node in reversed(needs):
        stage = 0
        for x, gap in needs[node]:
            stage = max(stage, soonest[x] + gap)
        soonest[node] = stage

    # As late as its users allow, so that a node joins their loop instead of being stored for it.
    last = max([*soonest.values(), _room_after_checks(needs, soonest, late)])
    latest = {x.root: soonest.get(x.root, 0) for x in early}
    axes_of_loop: dict[tuple[int, Shape], Shape] = {}
    found: dict[tuple[int, int, Hashable], list[Lowered]] = {}
    for node, edges in needs.items():
        stage = latest.get(node, last)
        if node.kernel is Loop:
            shape = () if _is_number(node) else squeezed(space(node))
            if node.op in REDUCTIONS:  # one loop reduces over one set of axes
                axes = reduced_axes(node)
                while axes_of_loop.setdefault((stage, shape), axes) != axes:
                    stage -= 1
            # Within a stage, what can fail goes first, and what overwrites state goes last.
            found.setdefault((stage, 2 if shape else 3, shape), []).append(node)
        else:
            found[stage, int(node.kernel is not Check), id(node)] = [node]
        for x, gap in edges:
            latest[x] = min(latest.get(x, last), stage - gap)
    in_order_made = list(found)[::-1]
    in_order = sorted(in_order_made, key=lambda key: key[:2])
    return [part for key in in_order for part in _cut(found[key][::-1])]


def _room_after_checks(
    needs: dict[Lowered, list[tuple[Lowered, int]]],
    soonest: dict[Lowered, int],
    late: Sequence[Lowered],
) -> int:
    """The last stage that leaves room, after every check, for `late` and all that follows it."""
    checks = [stage for node, stage in soonest.items() if node.kernel is Check]
    if not checks or not late:
        return 0
    following: dict[Lowered, int] = {}  # the stages that must come after each node
    for node, edges in needs.items():
        for x, gap in edges:
            following[x] = max(following.get(x, 0), following.get(node, 0) + gap)
    return max(checks) + max(following.get(x, 0) for x in late)


def _cut(group: list[Lowered]) -> list[list[Lowered]]:
    """A long loop as several. Those of an unrolled loop are mostly equal, and share their code."""
    if len(group) <= LONGEST_LOOP or _is_number(group[0]):
        return [group]
    return [group[start : start + CUT_INTO] for start in range(0, len(group), CUT_INTO)]
