"""Indexing with arrays of integers: taking rows of a table, and adding into them."""

import math
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.native.codegen.ir import INDEX, Function, Target, Vector
from autograd.compiler.native.codegen.maps import copy_op
from autograd.compiler.native.kernel import Homes, Kernel, Lowered
from autograd.compiler.native.kernels.loop import Loop
from autograd.compiler.native.memory import whole
from autograd.engine.support.arrays import Shape
from autograd.ops.indexing import ARRAY, getitem_op, most_terms, scatter_op
from autograd.ops.shapes import cast
from autograd.ops.summation import accumulator


class TakeRows(Kernel):
    """`table[indices]`. It fails on an index out of range."""

    title, can_fail = "take rows", True

    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        x, *arrays = node.operands
        if node.op is not getitem_op or not _picks_rows(node.settings["key"], arrays):
            return None
        table = x.contiguous().reshape(-1, *x.shape[len(arrays) :])
        return node.run_by(cls, table, _row_numbers(arrays, x.shape))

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
            elif _picks_rows(key, arrays):
                operands += [values.contiguous(), _row_numbers(arrays, node.shape)]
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
                axes = key.count(ARRAY)
                shape = (math.prod(node.shape[:axes]), *node.shape[axes:])
                table = whole(total.buffer, node.dtype, shape)
                uses.append(AddRows([homes.of(values), homes.of(rows)], [table]))
        return uses


def _picks_rows(key: tuple[Any, ...], arrays: Sequence[Any]) -> bool:
    """Whether the key is integer arrays for the first axes, and all of every other axis."""
    are_integers = all(type(x) is Lowered and x.dtype.kind in "iu" for x in arrays)
    return are_integers and all(part in (..., slice(None)) for part in key[len(arrays) :])


def _row_numbers(arrays: Sequence[Lowered], shape: Shape) -> Lowered:
    """One index into the first axes, taken as one. It is out of range if any of `arrays` is."""
    if len(arrays) == 1:
        return arrays[0].contiguous()
    total: Any = 0
    valid: Any = True
    for given, length in zip(arrays, shape, strict=False):
        index = cast(given, np.dtype(np.int64))
        total = total * length + ops.where(index < 0, index + length, index)
        valid = valid & (index >= -length) & (index < length)
    rows: Lowered = ops.where(valid, total, math.prod(shape[: len(arrays)]))
    return rows.contiguous()
