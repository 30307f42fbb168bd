"""How sums are added up: short ones quickly, and long float32 ones without losing their digits.

A running float32 total soon dwarfs each new term and rounds much of it away: added one by one,
two million times 0.1 is 1.5% short. So a long sum keeps its total in float64.
"""

import functools
import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograd.engine.support.arrays import FLOAT32, FLOAT64, FLOATS, DType, Shape, dtype_of

LONG_SUM = 4096  # terms
LONG_PRODUCT = 8192  # terms in each element of a matrix product
LONG_ROW, LARGE = 256, 16_384  # elements


def accumulator(dtype: DType, terms: int) -> DType:
    """The dtype in which to add up this many terms."""
    return FLOAT64 if terms > LONG_SUM and dtype == FLOAT32 else dtype


@functools.lru_cache(maxsize=64)
def _filled(shape: int | Shape, number: float, dtype: DType) -> NDArray[Any]:
    return np.full(shape, number, dtype)


def by_product(x: Any, axis: Shape, keepdims: Any, averaged: bool = False) -> Any:
    """The sums or means of short rows or columns, which BLAS finds faster. Otherwise None."""
    is_matrix = type(x) is np.ndarray and x.ndim == 2 and x.dtype in FLOATS
    if not (is_matrix and len(axis) == 1 and 1 < (terms := x.shape[axis[0]]) <= LONG_SUM):
        return None
    weights = _filled((terms, 1) if keepdims else terms, 1 / terms if averaged else 1, x.dtype)
    return x.dot(weights) if axis[0] else weights.T.dot(x)


def add_up(x: Any, axis: Shape, keepdims: Any) -> Any:
    """The forward function of `sum`."""
    if (sums := by_product(x, axis, keepdims)) is not None:
        return sums
    if _has_long_rows(x) and x.ndim - 1 in axis:
        x = np.einsum("...i->...", x)[..., None]  # with vector instructions, which `sum` lacks
    if getattr(x, "size", 1) <= LONG_SUM or _is_added_in_pairs(x, axis):
        return np.add.reduce(x, axis, keepdims=keepdims)
    dtype = accumulator(x.dtype, math.prod([x.shape[a] for a in axis]))
    if dtype == x.dtype:
        return np.add.reduce(x, axis, keepdims=keepdims)
    return np.add.reduce(x, axis, dtype, keepdims=keepdims).astype(x.dtype)


def _has_long_rows(x: Any) -> bool:
    is_large = type(x) is np.ndarray and x.size > LARGE and x.dtype in FLOATS
    return is_large and LONG_ROW <= x.shape[-1] <= LONG_SUM


def _is_added_in_pairs(x: Any, axis: Shape) -> bool:
    """Whether NumPy adds in pairs, which keeps the digits: along a contiguous array's last axes."""
    return bool(x.flags.c_contiguous and min(axis, default=0) == x.ndim - len(axis))


def add_into(fresh: Any, term: Any) -> Any:
    """`fresh + term`, for an array that nothing else holds and that `term` broadcasts to."""
    if type(fresh) is np.ndarray is type(term) and fresh.dtype is term.dtype:
        return np.add(fresh, term, fresh)
    return fresh + term


def running_totals(x: Any, axis: int) -> Any:
    """The forward function of `cumsum`."""
    dtype = accumulator(x.dtype, x.shape[axis])
    if math.prod(x.shape[axis + 1 :]) < LONG_ROW:
        return np.cumsum(x, axis, dtype).astype(x.dtype, copy=False)
    totals = x.astype(dtype, order="C")  # NumPy would go down one column at a time
    for before, row in itertools.pairwise(np.moveaxis(totals, axis, 0)):
        row += before
    return totals.astype(x.dtype, copy=False)


def is_long_product(a: Any, b: Any) -> bool:
    return bool(a.shape[-1] > LONG_PRODUCT and dtype_of(a) == FLOAT32 == dtype_of(b))


def product_in_blocks(a: Any, b: Any) -> Any:
    """`a @ b`. Each block of the inner axis is multiplied in float32, which BLAS does faster."""
    total: Any = np.float64(0)
    for start in range(0, a.shape[-1], LONG_SUM):
        block = slice(start, start + LONG_SUM)
        total = total + a[..., block] @ (b[block] if b.ndim == 1 else b[..., block, :])
    return total.astype(FLOAT32)
