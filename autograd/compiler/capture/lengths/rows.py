"""Which axis of each node holds the rows of the batch, and how each op passes them on."""

import math
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from autograd import ops
from autograd.compiler.graph.nodes import Node
from autograd.compiler.native.blocks.axes import Labels, indexed, labels_of
from autograd.engine.op import Op
from autograd.engine.support.arrays import Shape, shape_of
from autograd.errors import CompileError
from autograd.ops.contraction import einsum_op
from autograd.ops.indexing import ARRAY, Key, getitem_op, scatter_op
from autograd.ops.shapes import broadcast_op, reshape_op

FEWEST_ROWS = 2  # an axis of length 1 broadcasts, so it could not be told from one that is absent
_FIRST_ROW = 0, slice(1), slice(0, 1)
arange_op = Op("arange", np.arange)
first_rows_op = Op("first rows", lambda x, count: x[:count])


class NeedsLength(CompileError):
    """The function does something that holds for one length only."""


class Multiple(int):
    """A length in an op's `shape` that grows in proportion to the batch."""


class Rows(NamedTuple):
    """The axis is `factor` times as long as the batch. That is 1 but after a reshape."""

    axis: int
    factor: int
    counts_to: int | None = None  # if the node holds `arange(factor * length)`, that factor


def rows_of(node: Node, given: Sequence[Rows | None], length: int) -> Rows | None:
    """Those of `node`, from those of its operands. None if its shape is the same for any batch."""
    op = node.op
    if not node.is_ordinary or (op is ops.power and node.dtype.kind != "f"):  # which may raise
        raise NeedsLength
    if op in (arange_op, first_rows_op):
        factor = len(node) // length
        counts = op is arange_op and node.dtype.itemsize >= 4  # a narrower one may wrap around
        return Rows(0, factor, factor if counts else None)
    if op is getitem_op:
        axis = _picked(node.operands[0].shape, node.settings["key"], node.operands[1:], given)
    elif op is scatter_op:
        axis = _scattered(node, given, length)
    elif op is reshape_op:
        axis = _reshaped(node, given)
    elif op is broadcast_op:
        axis = _broadcast(node, given)
    else:
        axis = _labelled(node, given)
    if axis is None:
        return None
    factor, rest = divmod(node.shape[axis], length)
    if rest:
        raise NeedsLength
    adds_axes = op is getitem_op and all(x in (None, slice(None)) for x in node.settings["key"])
    keeps_order = adds_axes or op is reshape_op
    return Rows(axis, factor, given[0].counts_to if given[0] and keeps_order else None)


def _labelled(node: Node, given: Sequence[Rows | None]) -> int | None:
    """For an op that treats each row alone, and then may reduce over them."""
    if (labelled := labels_of(node)) is None:
        raise NeedsLength
    result, operands = labelled
    label = _only(_row_labels(operands, node.operands, given))
    if label in result:
        return result.index(label)
    if node.op is einsum_op and not all(given):  # a spare row's zero could meet an infinity
        raise NeedsLength
    return None


def _row_labels(
    labelled: Sequence[Labels], operands: Sequence[Any], given: Sequence[Rows | None]
) -> set[Hashable]:
    """The labels of the operands' rows. No axis that merely happens to be as long may have one."""
    found = {labels[rows.axis] for labels, rows in zip(labelled, given, strict=True) if rows}
    for labels, x, rows in zip(labelled, operands, given, strict=True):
        for axis, (label, n) in enumerate(zip(labels, shape_of(x), strict=True)):
            if label in found and n != 1 and not (rows and rows.axis == axis):
                raise NeedsLength
    return found


def _only(found: set[Any]) -> Any:
    if len(found) != 1 or None in found:
        raise NeedsLength
    return next(iter(found))


def _growing(shape: Shape) -> set[int]:
    return {axis for axis, n in enumerate(shape) if type(n) is Multiple}


def _reshaped(node: Node, given: Sequence[Rows | None]) -> int:
    """Rows stay rows if as many elements come before them."""
    wanted, (rows,) = node.settings["shape"], given
    axis: int = _only(_growing(wanted) or {axis for axis, n in enumerate(wanted) if n < 0})
    if not rows or math.prod(node.operands[0].shape[: rows.axis]) != math.prod(node.shape[:axis]):
        raise NeedsLength
    return axis


def _broadcast(node: Node, given: Sequence[Rows | None]) -> int:
    axis: int = _only(_growing(node.settings["shape"]))
    shape, (rows,) = shape_of(node.operands[0]), given
    own = axis - (node.ndim - len(shape))
    is_aligned = rows.axis == own if rows else own < 0 or shape[own] == 1
    if not is_aligned:
        raise NeedsLength
    return axis


def _picked(
    shape: Shape, key: Key, arrays: Sequence[Any], given: Sequence[Rows | None]
) -> int | None:
    """The axis of rows in `table[key]`. `given` has the rows of the table, then of the `arrays`."""
    if (read := indexed(shape, key, arrays)) is None:
        raise NeedsLength
    table, *indices = given
    found = _row_labels(read.arrays, arrays, indices)
    if table and read.table[table.axis] is not None:
        found.add(read.table[table.axis])
    elif table and table.axis < len(arrays):  # each row must pick itself, as in x[arange(n), y]
        if not (index := indices[table.axis]) or index.counts_to != table.factor:
            raise NeedsLength
    elif table and (None in key or ... in key or key[table.axis] not in _FIRST_ROW):
        raise NeedsLength
    return read.values.index(_only(found)) if found else None


def pieces_of(node: Node) -> list[tuple[int, Key, range]]:
    """For each piece of a scatter: the position of its values, its key, and those of its arrays."""
    pieces = enumerate(zip(node.settings["keys"], node.settings["starts"], strict=False))
    return [(i, key, range(start, start + key.count(ARRAY))) for i, (key, start) in pieces]


def _scattered(node: Node, given: Sequence[Rows | None], length: int) -> int | None:
    """A scatter is indexing backwards, so its values must have the rows that indexing gives."""
    growing = _growing(node.settings["shape"])
    axis: int | None = _only(growing) if growing else None
    table = None if axis is None else Rows(axis, node.shape[axis] // length)
    for i, key, places in pieces_of(node):
        arrays = [node.operands[j] for j in places]
        wanted = _picked(node.shape, key, arrays, [table, *(given[j] for j in places)])
        read, rows = indexed(node.shape, key, arrays), given[i]
        is_broadcast = rows and read and len(read.values) != node.operands[i].ndim
        if is_broadcast or wanted != (rows and rows.axis):
            raise NeedsLength
    return axis
