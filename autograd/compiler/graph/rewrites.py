"""Ops restated in the few forms that have native code, and cheaper ways to the same numbers.

Each rewrite takes the node as NumPy would compute it, and its operands. It gives a better node,
or None.
"""

import math
from collections.abc import Callable
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from autograd import ops
from autograd.compiler.graph.nodes import Kind, Traced
from autograd.compiler.native import llvm, maps
from autograd.compiler.native.matrices import tile
from autograd.compiler.native.steps import row_major
from autograd.engine.op import Op, chain
from autograd.engine.support.arrays import Shape, shape_of
from autograd.ops.indexing import ARRAY, getitem_op, most_terms, scatter_op
from autograd.ops.linalg import matmul_op
from autograd.ops.reductions import argmax_op, argmin_op, sum_op
from autograd.ops.shapes import (
    astype_op,
    broadcast_op,
    cast,
    concatenate_op,
    reshape_op,
    stack_op,
    transpose_op,
)
from autograd.ops.summation import accumulator, is_long_product

# From this many multiplications, a product goes to BLAS, which blocks for the caches and has
# threads. One with a vector does so sooner, as it is limited by memory.
BLAS_FROM = 2**22
BLAS_WITH_A_VECTOR_FROM = 2**17
CYCLES_TO_TRANSPOSE = 0.4  # one element

transposed_op = Op("transposed", maps.copy_op.forward)
long_matmul_op = Op("matmul in blocks", matmul_op.forward)  # rather than in one call of BLAS


def _is_constant(x: Any) -> bool:
    return type(x) is not Traced or x.kind is Kind.CONSTANT


def _data(x: Any) -> Any:
    return x.example if type(x) is Traced else x


def is_contiguous(x: Traced) -> bool:
    pairs = zip(x.shape, x.steps, row_major(x.shape), strict=True)
    return x.layout is None or all(length == 1 or step == usual for length, step, usual in pairs)


def _is_column_major(x: Traced) -> bool:
    return (
        x.ndim == 2 and min(x.shape) > 1 and x.steps[0] == 1 != x.steps[1] and x.dtype.kind == "f"
    )


def contiguous(x: Traced) -> Traced:
    if is_contiguous(x):
        return x
    return transposed_op(x) if _is_column_major(x) else maps.copy_op(x)


def rows_first(x: Traced) -> Traced:
    """A loop reads a transposed matrix one element at a time, so a large one is copied first."""
    return contiguous(x) if x.layout and x.size >= 64 and _is_column_major(x) else x


def layout_of(rearrange: Callable[[Any], Any], x: Traced) -> tuple[int, Shape] | None:
    """The offset and strides of a rearrangement of x, or None if it takes a copy. NumPy knows."""
    memory = np.empty(x.root.size, np.uint8)
    start = x.layout[1] if x.layout else 0
    view = rearrange(as_strided(memory[start:], x.shape, x.steps))
    if not np.may_share_memory(view, memory):
        return None
    return view.__array_interface__["data"][0] - memory.__array_interface__["data"][0], view.strides


def _view(node: Any, x: Traced) -> Traced:
    settings = node.settings
    if node.op is getitem_op and ... not in settings["key"]:
        settings = {"key": (*settings["key"], ...)}  # so that a single element is a view too
    layout = layout_of(lambda array: node.op.forward(array, **settings), x)
    if layout is None:
        return _view(node, contiguous(x))
    view = x.graph.add(Kind.VIEW, node.example, node.op, [x.root])
    view.layout = (x.root, *layout)
    return view


def _transposed(node: Traced, x: Traced) -> Traced:
    return node.graph.add(Kind.TRANSPOSE, node.example, node.op, [x])


def _leading_arrays(key: tuple[Any, ...], arrays: Any) -> bool:
    """Whether the key is integer arrays for the first axes, and all of every other axis."""
    rest = key[len(arrays) :]
    return all(part in (..., slice(None)) for part in rest) and all(
        type(x) is Traced and x.dtype.kind in "iu" for x in arrays
    )


def _row_numbers(arrays: Any, shape: Shape) -> Traced:
    """One index into the first axes, taken as one. It is out of range if any of `arrays` is."""
    if len(arrays) == 1:
        return contiguous(arrays[0])
    total: Any = 0
    valid: Any = True
    for given, length in zip(arrays, shape, strict=False):
        index = cast(given, np.dtype(np.int64))
        total = total * length + ops.where(index < 0, index + length, index)
        valid = valid & (index >= -length) & (index < length)
    rows: Traced = ops.where(valid, total, math.prod(shape[: len(arrays)]))
    return contiguous(rows)


def _getitem(node: Traced, x: Any, *arrays: Any) -> Traced | None:
    x = node.graph.node(x)
    if not arrays:
        return _view(node, x)
    if not _leading_arrays(node.settings["key"], arrays):
        return None
    table = contiguous(x).reshape(-1, *x.shape[len(arrays) :])
    rows = _row_numbers(arrays, x.shape)
    taken = node.graph.add(Kind.TAKE, node.example, node.op, [table, rows])
    if not _is_constant(rows):
        node.graph.fallible.append(taken)
    return taken


def _scatter(node: Traced, *inputs: Any) -> Traced | None:
    """Operands: for each piece its values, then its row numbers or None."""
    operands: list[Any] = []
    places: list[Any] = []
    settings, count = node.settings, len(node.settings["keys"])
    if (wide := accumulator(node.dtype, most_terms(inputs, settings["keys"]))) != node.dtype:
        widened = [cast(node.graph.node(values), wide) for values in inputs[:count]]
        total: Traced = scatter_op(*widened, *inputs[count:], **settings)
        return cast(total, node.dtype)
    for values, key, start in zip(inputs, settings["keys"], settings["starts"], strict=False):
        arrays = inputs[start : start + key.count(ARRAY)]
        values = cast(node.graph.node(values), node.dtype)
        if not arrays:
            index = key if ... in key else (*key, ...)
            operands += [values, None]
            places.append(layout_of(itemgetter(index), node))
        elif _leading_arrays(key, arrays):
            operands += [contiguous(values), _row_numbers(arrays, node.shape)]
            places.append((math.prod(node.shape[: len(arrays)]), *node.shape[len(arrays) :]))
        else:
            return None
    return node.graph.add(Kind.SCATTER, node.example, node.op, operands, {"places": places})


def _join(node: Traced, *parts: Any) -> Traced:
    """Each part is computed straight into its place in the whole."""
    axis, steps = node.settings["axis"], row_major(node.shape)
    if node.op is stack_op:
        places = [(i * steps[axis], steps[:axis] + steps[axis + 1 :]) for i in range(len(parts))]
    else:
        places = [(edge * steps[axis], steps) for edge in node.settings["edges"][:-1]]
    copies = [node.graph.fresh_copy(cast(node.graph.node(part), node.dtype)) for part in parts]
    return node.graph.add(Kind.JOIN, node.example, node.op, copies, {"places": places})


def _reduce(node: Traced, x: Traced) -> Traced:
    if x.size == node.size:
        only = cast(x, node.dtype).reshape(node.shape)
        return only + 0 if node.op is sum_op else only  # a sum starts from 0, so it is never -0
    return node.graph.add(Kind.REDUCE, node.example, node.op, [rows_first(x)], node.settings)


def _position_of_extreme(node: Traced, x: Traced) -> Any:
    axis = node.settings["axis"]
    x, axis = (x.reshape(-1), 0) if axis is None or not x.ndim else (x, axis % x.ndim)
    best = (ops.max if node.op is argmax_op else ops.min)(x, axis, keepdims=True)
    positions = np.arange(x.shape[axis]).reshape(-1, *[1] * (x.ndim - axis - 1))
    return ops.where((x == best) | (x != x), positions, x.shape[axis]).min(axis).reshape(node.shape)


def _matmul(node: Traced, a: Traced, b: Traced) -> Any:
    inner, upstream = a.shape[-1], node.settings.get("upstream")
    rows, columns = a.size // inner, b.size // inner
    limit = BLAS_WITH_A_VECTOR_FROM if 1 in (rows, columns) else BLAS_FROM
    if is_long_product(a, b) and (1 not in (rows, columns) or node.size * inner >= limit):
        return long_matmul_op(a, b, upstream=upstream)
    if b.ndim > 2 or node.dtype.kind != "f" or (inner > 1 and node.size * inner >= limit):
        return None
    a, b = cast(a, node.dtype).reshape(rows, inner), cast(b, node.dtype).reshape(inner, columns)
    flipped = upstream if upstream is None else 1 - upstream

    def times(x: Any, y: Any, upstream: int | None) -> Any:
        return x * y if upstream is None else chain(y, x) if upstream else chain(x, y)

    def with_vector(matrix: Traced, column: Traced, upstream: int | None) -> Any:
        if matrix.steps[1] == 1:
            return times(matrix, column.T, upstream).sum(1)
        return times(matrix.T, column, upstream).sum(0)

    if inner == 1:
        result = times(a, b, upstream) + 0  # as in any sum, -0 becomes 0
    elif 1 in (rows, columns):
        result = with_vector(a, b, upstream) if columns == 1 else with_vector(b.T, a.T, flipped)
    elif _cycles(a, b) <= _cycles(b.T, a.T) + node.size * CYCLES_TO_TRANSPOSE:
        result = _in_registers(a, b, upstream, np.reshape(node.example, (rows, columns)))
    else:
        example = np.reshape(node.example, (rows, columns)).T
        result = contiguous(_in_registers(b.T, a.T, flipped, example).T)
    return result.reshape(node.shape)


def _cycles(a: Traced, b: Traced) -> float:
    packing = 0 if b.steps[1] == 1 else b.size * CYCLES_TO_TRANSPOSE
    return tile(len(a), b.shape[1], a.dtype, llvm.host())[0] * len(b) + packing


def _in_registers(a: Traced, b: Traced, upstream: int | None, example: Any) -> Traced:
    operands = [a, b if b.steps[1] == 1 else contiguous(b)]
    return a.graph.add(Kind.PRODUCT, example, matmul_op, operands, {"upstream": upstream})


_POWERS: dict[float, Callable[[Any], Any]] = {
    -1: lambda x: 1 / x,
    0: lambda x: np.ones_like(x.example)[()],
    1: lambda x: x,
    2: lambda x: x * x,
    3: lambda x: x * x * x,
    4: lambda x: (x * x) * (x * x),
}


def _power(node: Traced, x: Any, exponent: Any) -> Any:
    if type(exponent) is Traced or node.dtype.kind != "f":
        return None
    if exponent == 0.5 and node.shape:  # as NumPy does, which shows at -0 and -inf
        return ops.sqrt(cast(x, node.dtype))
    return _POWERS[exponent](cast(x, node.dtype)) if exponent in _POWERS else None


def _unchanged(node: Traced, x: Any) -> Any:
    return x if (shape_of(x), x.dtype) == (node.shape, node.dtype) else None


def _multiply(node: Traced, x: Any, y: Any) -> Any:
    for factor, other in (x, y), (y, x):
        if _is_constant(factor) and np.all(_data(factor) == 1):
            return _unchanged(node, other)
    return None


def _chain(node: Traced, upstream: Any, local: Any) -> Any:
    if type(upstream) is Traced and upstream.dtype == bool:
        return ops.where(upstream, local, chain(0.0, local)) if node.shape else None
    if node.settings.get("either"):
        product = ops.multiply(upstream, local)
        return ops.where(((upstream == 0) | (local == 0)) & ops.isnan(product), 0.0, product)
    never_zero = _is_constant(upstream) and np.all(_data(upstream))
    if never_zero or (_is_constant(local) and np.isfinite(_data(local)).all()):
        return ops.multiply(upstream, local)
    return None


REWRITES: dict[Op, Callable[..., Any]] = {
    reshape_op: _view,
    transpose_op: _view,
    transposed_op: _transposed,
    getitem_op: _getitem,
    scatter_op: _scatter,
    concatenate_op: _join,
    stack_op: _join,
    **dict.fromkeys(maps.REDUCTIONS, _reduce),
    argmax_op: _position_of_extreme,
    argmin_op: _position_of_extreme,
    matmul_op: _matmul,
    ops.power: _power,
    ops.multiply: _multiply,
    chain: _chain,
    **dict.fromkeys([astype_op, broadcast_op, ops.positive], _unchanged),
}
