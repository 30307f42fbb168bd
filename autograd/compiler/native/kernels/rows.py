"""Indexing with arrays of integers: taking rows of a table, and adding into them."""

import math
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograd import ops
from autograd.compiler.native.codegen.ir import INDEX, Function, Target, Vector
from autograd.compiler.native.codegen.maps import copy_op
from autograd.compiler.native.kernel import Homes, Kernel, Lowered
from autograd.compiler.native.kernels.loop import Loop
from autograd.compiler.native.memory import row_major, whole
from autograd.engine.support.arrays import Shape
from autograd.ops.indexing import ARRAY, Key, getitem_op, most_terms, scatter_op
from autograd.ops.shapes import cast
from autograd.ops.summation import accumulator


class TakeRows(Kernel):
    """`table[indices]`, to which any indexing comes down. It fails on an index out of range."""

    title, can_fail = "take rows", True

    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        x, *arrays = node.operands
        if node.op is not getitem_op or not arrays:
            return None
        x, key = node.builder.node(x), node.settings["key"]
        are_indices = all(node.builder.node(y).dtype.kind != "b" for y in arrays)
        if key == (ARRAY, ARRAY) and are_indices and x.ndim == 2 and x.is_column_major():
            x, arrays = x.mT, arrays[::-1]  # the same elements, with no copy
        if (rows := _row_numbers(node, x.shape, key, arrays)) is None:
            return None
        return node.run_by(cls, x.contiguous().reshape(-1, node.size // rows.size), rows)

    def write(self, function: Function, pointers: Sequence[str], target: Target) -> None:
        taking = type(self) is TakeRows
        source, indices = self.reads[:2]
        table, dtype = source if taking else self.writes[0], source.dtype
        length, width = table.shape[0], math.prod(table.shape[1:])
        chunk = min(width, 4 * target.lanes(dtype))

        def one_row(position: Vector) -> None:
            given = function.advance(pointers[1], indices.dtype, 1, position)
            index = function.load(given, indices.dtype).cast(INDEX)
            if indices.dtype.kind == "i":
                index = (index < 0).choose(index + length, index)
            function.return_if(function.let(f"icmp uge {index}, {length}"))
            read = function.advance(pointers[0], dtype, width, index if taking else position)
            write = function.advance(pointers[-1], dtype, width, position if taking else index)

            def move(turn: Vector | int, count: int = chunk) -> None:
                part = function.load(function.advance(read, dtype, chunk, turn), dtype, count)
                place = function.advance(write, dtype, chunk, turn)
                new = part if taking else part + function.load(place, dtype, count)
                function.store(new, place, count)

            function.loop(width // chunk, move)
            if width % chunk:
                move(width // chunk, width % chunk)

        function.loop(math.prod(indices.shape), one_row)


class AddRows(TakeRows):
    """`table[indices] += rows`, which is the same code with the rows moving the other way."""

    title = "add rows"


class Scatter(Kernel):
    """The gradient of indexing: zeros, with each piece added into its place."""

    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        if node.op is not scatter_op:
            return None
        keys, given = node.settings["keys"], node.operands
        pieces = [node.builder.node(values) for values in given[: len(keys)]]
        if (wide := accumulator(node.dtype, most_terms(given, keys))) != node.dtype:
            widened = [cast(values, wide) for values in pieces]
            return cast(scatter_op(*widened, *given[len(keys) :], **node.settings), node.dtype)
        operands: list[Lowered | None] = []  # for each piece, its values and any row numbers
        for values, key, start in zip(pieces, keys, node.settings["starts"], strict=False):
            values, arrays = cast(values, node.dtype), given[start : start + key.count(ARRAY)]
            if not arrays:
                operands += [values, None]
            elif (rows := _row_numbers(node, node.shape, key, arrays)) is not None:
                operands += [values.contiguous(), rows]
            else:
                return None
        return node.run_by(cls, *operands)

    @classmethod
    def place(cls, group: list[Lowered], homes: Homes) -> list[Kernel]:
        node, total = group[0], homes.of(group[0])
        uses: list[Kernel] = [Loop.applying(copy_op, [([0], total)])]
        pieces = zip(node.operands[::2], node.operands[1::2], node.settings["keys"], strict=True)
        for values, rows, key in pieces:
            if rows is None:
                layout = node.layout_after(itemgetter(key if ... in key else (*key, ...)))
                assert layout is not None
                part = total._replace(shape=values.shape, offset=layout[0], strides=layout[1])
                uses.append(Loop.applying(ops.add, [([part, homes.of(values)], part)]))
            else:
                width = values.size // rows.size
                table = whole(total.buffer, node.dtype, (node.size // width, width))
                uses.append(AddRows([homes.of(values), homes.of(rows)], [table]))
        return uses


def _row_numbers(node: Lowered, shape: Shape, key: Key, given: Sequence[Any]) -> Lowered | None:
    """The rows that a key picks, where a row is all of the last axes, which it leaves alone.

    A number is out of range if any index is. A mask that changes has none, since even how many
    elements it picks may change.
    """
    arrays = [node.builder.node(x) for x in given]
    has_mask = any(x.dtype.kind == "b" for x in arrays)
    if not has_mask and ... not in key[:-1]:
        while key[-1] in (..., slice(None)):
            key = key[:-1]
        shape = shape[: sum(part is not None for part in key)]
    if key == (ARRAY,) and not has_mask:
        return arrays[0].contiguous()
    if all(x.is_constant for x in arrays):
        return node.builder.node(_places(shape, key, [x.example for x in arrays]))
    if has_mask:
        return None

    parts = [part for part in key if part is not None]
    axes = [i - len(parts) if ... in parts[:i] else i for i, x in enumerate(parts) if x == ARRAY]
    offsets: Any = 0
    valid: Any = True
    for axis, indices in zip(axes, arrays, strict=True):
        index, length = cast(indices, INDEX), shape[axis]
        offsets = offsets + ops.where(index < 0, index + length, index) * row_major(shape)[axis]
        valid = valid & (index >= -length) & (index < length)
    offsets = ops.where(valid, offsets, math.prod(shape))

    # Index with one zero and with two, to see among which axes NumPy puts those of the arrays.
    corner, doubled = (_places(shape, key, [np.zeros(n, int)] * len(arrays)) for n in (1, 2))
    before = int(np.argmax(np.not_equal(corner.shape, doubled.shape)))
    corner = corner.reshape(math.prod(corner.shape[:before]), 1, -1)
    rows: Lowered = offsets.reshape(-1, 1) + corner if corner.any() else offsets
    return rows.contiguous()


def _places(shape: Shape, key: Key, arrays: Sequence[Any]) -> NDArray[np.int64]:
    """Where in a flat array each element lies that the key picks, at the cost of those alone."""
    axes = zip(np.indices(shape, sparse=True), row_major(shape), strict=True)
    grids = [np.broadcast_to(places * stride, shape) for places, stride in axes] or [np.array(0)]
    return np.asarray(sum(getitem_op.forward(grid, *arrays, key=key) for grid in grids))
