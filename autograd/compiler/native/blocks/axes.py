"""The axes along which each op can be cut into independent parts.

As in `einsum`, each axis of the result and of the operands gets a label. Axes with the same label
are cut together, a label that the result lacks is reduced over, and None cannot be cut.
"""

import math
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from autograd.compiler.graph.nodes import Node
from autograd.compiler.native.codegen.maps import MAPS, REDUCTIONS
from autograd.engine.support.arrays import Shape
from autograd.ops.contraction import einsum_op
from autograd.ops.indexing import ARRAY, Key, getitem_op, scatter_op
from autograd.ops.linalg import matmul_op
from autograd.ops.reductions import argmax_op, argmin_op, cumsum_op
from autograd.ops.scans import cumprod_op
from autograd.ops.shapes import concatenate_op, reshape_op, stack_op, transpose_op
from autograd.ops.windows import windows_op

Labels = Sequence[Hashable]
ROW_NUMBERS = -1  # in place of an axis: the index `arange(len(x))`, which each block has its own of
PARTIAL = -2  # in place of an axis: one block's share of a reduction over the rows
_COUNTING = [0]  # the labels of row numbers


class Cut(NamedTuple):
    """The axis of rows in a node and in each operand. An operand with None is needed whole."""

    axis: int | None  # None if the node is a reduction over the rows
    operands: tuple[int | None, ...]

    @property
    def given(self) -> int:
        """The form in which other nodes of the same block get the node."""
        return PARTIAL if self.axis is None else self.axis


def cuts(node: Node, rows: int) -> list[Cut]:
    """Each way to compute the node in parts, along axes whose lengths are multiples of `rows`."""
    if not node.is_ordinary or (labelled := labels_of(node)) is None:
        return []
    result, operands = labelled
    found = []
    for label in dict.fromkeys(label for labels in (result, *operands) for label in labels):
        pairs = [(result, node), *zip(operands, node.operands, strict=True)]
        lengths = {x.shape[labels.index(label)] for labels, x in pairs if label in labels} - {1}
        if label is not None and lengths and not any(length % rows for length in lengths):
            axis, *axes = (_axis(label, labels, x) for labels, x in pairs)
            found.append(Cut(axis, tuple(axes)))
    return found


def _axis(label: Hashable, labels: Labels, x: Any) -> int | None:
    if label not in labels or x.shape[labels.index(label)] == 1:  # which is broadcast
        return None
    return ROW_NUMBERS if labels is _COUNTING else labels.index(label)


def labels_of(node: Node) -> tuple[Labels, list[Labels]] | None:
    """Those of the result and of each operand, or None for an op that cannot be cut."""
    op, settings, shapes = node.op, node.settings, [_shape(x) for x in node.operands]
    own = _aligned(node.shape)
    if op and (op.is_elementwise or any(op in maps for maps in MAPS.values())):
        return own, [_aligned(shape) for shape in shapes]
    if op is matmul_op:
        return _product(shapes[0], shapes[1], node.shape)
    if op is einsum_op:
        return [*settings["result"]], [[*term] for term in settings["terms"]]
    if op is windows_op:
        kept = [None if a in settings["axes"] else a for a in range(len(shapes[0]))]
        return kept + [None] * len(settings["axes"]), [kept]
    if op is transpose_op:
        return settings["axes"], [range(node.ndim)]
    if op is reshape_op:
        return _reshaped(node.shape, shapes[0]), [_reshaped(shapes[0], node.shape)]
    if op in REDUCTIONS:
        every = range(len(shapes[0]))
        return _reduced(every, settings["axis"], node), [every]
    if op in (argmax_op, argmin_op) and settings["axis"] is not None and shapes[0]:
        every, axis = range(len(shapes[0])), settings["axis"] % len(shapes[0])
        return _reduced(every, [axis], node), [[None if a == axis else a for a in every]]
    if op in (concatenate_op, stack_op, cumsum_op, cumprod_op):
        joined = [None if a == settings["axis"] else a for a in range(node.ndim)]
        part = [a for a in joined if a is not None] if op is stack_op else joined
        return joined, [part] * len(shapes)
    if op is getitem_op and (read := indexed(shapes[0], settings["key"], node.operands[1:])):
        return read.values, [read.table, *read.arrays]
    return _scattered(node) if op is scatter_op else None


def _shape(x: Any) -> Shape:
    return x.shape if isinstance(x, Node) else ()


def _aligned(shape: Shape) -> list[Hashable]:
    """Labels that count from the last axis, as broadcasting does."""
    return [*range(-len(shape), 0)]


def _reduced(labels: Labels, axes: Sequence[int], node: Node) -> Labels:
    kept = [None if axis in axes else label for axis, label in enumerate(labels)]
    return kept if node.ndim == len(kept) else [label for label in kept if label is not None]


def _product(a: Shape, b: Shape, result: Shape) -> tuple[Labels, list[Labels]]:
    rows, columns = ["rows"] * (len(a) > 1), ["columns"] * (len(b) > 1)
    batch = _aligned(result[: len(result) - len(rows + columns)])
    left, right = [*_aligned(a[:-2]), *rows, "inner"], [*_aligned(b[:-2]), "inner", *columns]
    return [*batch, *rows, *columns], [left, right]


def _reshaped(shape: Shape, other: Shape) -> Labels:
    """Two axes have the same rows if as many elements come before each."""

    def starts(shape: Shape) -> list[int | None]:
        return [math.prod(shape[:axis]) if n > 1 else None for axis, n in enumerate(shape)]

    return [start if start in starts(other) else None for start in starts(shape)]


class Indexing(NamedTuple):
    """The labels in `values = table[key]`, and those of the key's arrays."""

    table: list[Hashable]
    values: list[Hashable]
    arrays: list[Labels]


def indexed(shape: Shape, key: Key, arrays: Sequence[Any]) -> Indexing | None:
    """For a key whose arrays, if it has any, hold integers and come first."""
    count = len(arrays)
    are_integers = all(isinstance(x, Node) and x.dtype.kind in "iu" for x in arrays)
    if not are_integers or key[:count] != (ARRAY,) * count:
        return None
    if count and any(type(part) is int for part in key):  # NumPy takes that for another array
        return None
    picked = np.broadcast_shapes(*[x.shape for x in arrays])
    table: list[Hashable] = [None] * count
    values: list[Hashable] = [(axis, length) for axis, length in enumerate(picked)]
    labels: list[Labels] = [values[len(picked) - x.ndim :] for x in arrays]
    if count and picked == shape[:1] and _counts_rows(arrays[0], shape[0]):
        table[0] = values[0] = 0
        labels = [_COUNTING, *[[0] * x.ndim for x in arrays[1:]]]

    unnamed = [slice(None)] * (len(shape) - sum(part not in (None, ...) for part in key))
    at = key.index(...) if ... in key else len(key)
    for part in [*key[:at], *unnamed, *key[at + 1 :]][count:]:
        label = len(table) if part == slice(None) else None
        table += [label] * (part is not None)
        values += [label] * (type(part) is not int)
    return Indexing(table, values, labels)


def _counts_rows(x: Node, rows: int) -> bool:
    return x.is_constant and x.shape == (rows,) and np.array_equal(x.example, np.arange(rows))


def _scattered(node: Node) -> tuple[Labels, list[Labels]] | None:
    """A scatter is indexing backwards. It can be cut where each of its pieces can."""
    keys, starts = node.settings["keys"], node.settings["starts"]
    pieces = []
    for values, key, start in zip(node.operands, keys, starts, strict=False):
        piece = indexed(node.shape, key, node.operands[start : start + key.count(ARRAY)])
        if piece is None or len(piece.values) != len(_shape(values)):
            return None
        pieces.append(piece)
    common = set.intersection(*[set(piece.values) for piece in pieces])

    def shared(labels: Labels) -> Labels:
        kept = [label if label in common else None for label in labels]
        return labels if kept == labels else kept

    operands = [piece.values for piece in pieces] + [x for piece in pieces for x in piece.arrays]
    return shared(pieces[0].table), [*map(shared, operands)]
