"""The reverse sweep: visit each result before its inputs, and apply the chain rule.

The sweep does not care what a gradient is made of. With arrays it is backprop, with Values it
records a graph that can be differentiated again, and with expressions it writes a trace.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd.errors import GradientError
from autograd.op import Op, Settings, Shape, describe, dtype_of, shape_of
from autograd.ops.indexing import Piece, getitem_op, scatter
from autograd.ops.reductions import sum_op
from autograd.ops.shapes import broadcast_op, cast, reshape_op


@dataclass(slots=True, eq=False)
class Record:
    """One op as it ran. Nothing here changes afterwards, whatever becomes of the operands."""

    op: Op
    operands: Sequence[Any]  # Values and constants, in order
    saved: Sequence[Any]  # the data of each operand
    settings: Settings
    out: Any
    tracked: Sequence[tuple[int, Any]]  # the position of each Value that needs a gradient, with it


def backward_order(root: Any, stop: Container[Any] = ()) -> dict[Any, Record | None]:
    """Every node that a gradient from `root` reaches, each after all the results that use it."""
    records: dict[Any, Record | None] = {}
    uses = {root: 0}
    found = [root]
    for node in found:
        record = records[node] = None if node in stop else node.record
        for _, source in record.tracked if record else ():
            if source in uses:
                uses[source] += 1
            else:
                uses[source] = 1
                found.append(source)

    order = {}
    ready = [root]
    while ready:
        node = ready.pop()
        record = order[node] = records[node]
        for _, source in record.tracked if record else ():
            uses[source] -= 1
            if not uses[source]:
                ready.append(source)
    return order


def sweep(
    order: dict[Any, Record | None],
    seed: Any,
    arguments: Callable[[Any, Record], tuple[Any, Sequence[Any]]] | None = None,
) -> dict[Any, Any]:
    """The gradient of each node in `order`, given that of the first.

    Rules get the saved data, unless `arguments(node, record)` gives another output and inputs.
    """
    gradients = {next(iter(order)): seed}
    # Reads of single elements wait here and are added in one go: n reads must not cost n arrays.
    pieces: dict[Any, list[Piece]] = {}
    for node, record in order.items():
        if node in pieces:
            part = cast(scatter(pieces.pop(node), node.shape), node.dtype)
            gradients[node] = gradients[node] + part if node in gradients else part
        if record is None:
            continue
        g = gradients[node]
        out, inputs = arguments(node, record) if arguments else (record.out, record.saved)
        for position, source in record.tracked:
            if source not in order:
                continue
            if record.op is getitem_op:
                pieces.setdefault(source, []).append((g, record.settings["key"], inputs[1:]))
                continue
            part = pull(record.op, position, g, out, inputs, record.settings)
            like = record.saved[position]
            fits = type(part) is np.ndarray is type(like) and part.dtype is like.dtype
            if not fits or part.shape != like.shape:
                part = fitted(part, record, position)
            gradients[source] = gradients[source] + part if source in gradients else part
    return gradients


def pull(op: Op, position: int, g: Any, out: Any, inputs: Sequence[Any], settings: Settings) -> Any:
    """`op.pull`, with NumPy's arithmetic where Python's floats would raise or turn complex."""
    try:
        part = op.pull(position, g, out, inputs, settings)
        if part is None:
            raise GradientError(f"the rule of {op} for input {position} returned None")
        if type(part) is not complex:
            return part
    except (ArithmeticError, AttributeError, TypeError):
        if float not in map(type, (g, out, *inputs)):
            raise
    g, out, *inputs = (np.float64(x) if type(x) is float else x for x in (g, out, *inputs))
    return op.pull(position, g, out, inputs, settings)


def broadcast_axes(wide: Shape, narrow: Shape) -> Shape:
    """The axes along which an operand of shape `narrow` was repeated to make `wide`."""
    extra = len(wide) - len(narrow)
    return tuple([a for a, n in enumerate(wide) if a < extra or narrow[a - extra] == 1 != n])


def fitted(part: Any, record: Record, position: int) -> Any:
    """Undo broadcasting and promotion: an operand that was repeated gets the sum of the copies."""
    like = record.saved[position]
    if type(getattr(part, "example", part)) is float is type(getattr(like, "example", like)):
        return part
    wide, shape, dtype = shape_of(part), shape_of(like), dtype_of(like)
    if wide != shape:
        axes = broadcast_axes(wide, shape) if len(wide) >= len(shape) else ()
        left = [n for a, n in enumerate(wide) if a not in axes and n != 1]
        if not wide:  # a rule may give one number for all the elements
            part = broadcast_op(part, shape=shape)
        elif left != [n for n in shape if n != 1] or not axes:
            raise GradientError(
                f"the rule of {record.op} for input {position} gave a gradient of shape {wide} "
                f"for {describe(record.operands[position])}"
            )
        else:
            part = sum_op(part, axis=axes, keepdims=len(wide) == len(shape))
            if shape_of(part) != shape:
                part = reshape_op(part, shape=shape)
    return cast(part, dtype)
