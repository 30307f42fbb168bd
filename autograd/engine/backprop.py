"""Backprop: visit each result before its inputs, and apply the chain rule along every edge.

Nothing here cares what a gradient is made of. With arrays this computes gradients. With Values it
also records them, so that they can be differentiated again. With symbols it writes a program.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Reversible, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from autograd.engine.op import Op
from autograd.engine.support.arrays import Numeric, Settings, Shape, are_alike, dtype_of, shape_of
from autograd.engine.support.rules import check_shape, run_vjp
from autograd.ops.indexing import Piece, getitem_op, scatter
from autograd.ops.reductions import total
from autograd.ops.shapes import broadcast_op, cast, reshape_op

Node = TypeVar("Node", bound=Hashable)  # in backprop, a Value


@dataclass(slots=True, eq=False)
class Record(Generic[Node]):
    """One op as it ran: all that its rules need, whatever becomes of the operands afterwards."""

    op: Op
    operands: Sequence[Any]  # the Values and constants that it was given
    saved: Sequence[Any]  # the data that each of them held
    settings: Settings
    out: Any  # the data of the result
    tracked: dict[int, Node]  # the operands that need a gradient, by their position


# Each node of a graph, mapped to its record (None for a leaf), in topological order.
Tape = dict[Node, Record[Node] | None]


def topological_order(root: Node, inputs_of: Callable[[Node], Reversible[Node]]) -> list[Node]:
    """`root` and all that it was computed from, each node once and after all of its inputs.

    This is a depth-first search, with a stack of its own because a graph can be far deeper than
    Python's recursion allows.
    """
    stack, seen = [root], set()
    order: dict[Node, None] = {}  # a set that keeps its order
    while stack:
        if (node := stack[-1]) not in seen:
            seen.add(node)
            stack += reversed(inputs_of(node))  # these go first; then the node is on top again
        else:
            order[stack.pop()] = None  # if it is there already, this changes nothing
    return list(order)


def backpropagate(tape: Tape[Node], seed: Numeric) -> dict[Node, Any]:
    """The gradient of every node on the tape, given `seed`, which is that of the last.

    Going backward, all the results that use a node come before the node itself. So by the time it
    is reached, its gradient is complete: the sum of what each of those uses contributed.
    """
    gradients = {next(reversed(tape)): seed}  # the last node is the root
    # On a first reading skip `pieces`, which only speeds up indexing. The gradient of x[i] is zeros
    # but for one place, so the places are collected, and make a single array when x is reached.
    pieces: dict[Node, list[Piece]] = {}
    for node, record in reversed(tape.items()):
        if node in pieces:
            part = cast(scatter(pieces.pop(node), shape_of(node)), dtype_of(node))
            gradients[node] = gradients[node] + part if node in gradients else part
        if record and record.op is getitem_op:
            piece = gradients[node], record.settings["key"], record.saved[1:]
            pieces.setdefault(record.tracked[0], []).append(piece)
        elif record:  # this is backprop
            for position, source in record.tracked.items():
                part = contribution(record, position, gradients[node])
                gradients[source] = gradients[source] + part if source in gradients else part
    return gradients


def contribution(record: Record[Node], position: int, g: Numeric) -> Any:
    """The chain rule along one edge: what a result's gradient `g` adds to that of one input.

    `run_vjp` calls the op's `vjp`, and explains a rule that fails.
    """
    part = run_vjp(record.op, position, g, record.out, record.saved, record.settings)
    if are_alike(part, data := record.saved[position]):  # the usual case
        return part
    if (wide := shape_of(part)) != (shape := shape_of(data)):
        check_shape(wide, shape, record.op, position, record.operands[position])
        part = unbroadcast(part, shape)
    return cast(part, dtype_of(data))


def unbroadcast(gradient: Numeric, shape: Shape) -> Any:
    """Bring a gradient back to the `shape` of an input that NumPy broadcast.

    In `matrix + bias`, the bias is repeated for every row. Each copy is a use of it, and the
    gradients of all uses add up. So sum over the axes along which it was repeated.
    """
    if not (wide := shape_of(gradient)):  # the reverse case: a rule gave one number for all
        return broadcast_op(gradient, shape=shape)
    summed = total(gradient, broadcast_axes(wide, shape), keepdims=False)
    return summed if summed.shape == shape else reshape_op(summed, shape=shape)


@functools.lru_cache
def broadcast_axes(wide: Shape, narrow: Shape) -> Shape:
    """The axes along which an array of shape `narrow` is repeated to make one of shape `wide`."""
    added = len(wide) - len(narrow)
    return tuple(a for a, n in enumerate(wide) if a < added or narrow[a - added] != n)
