"""Long float32 sums that keep their digits.

A running float32 total soon dwarfs each new term and rounds much of it away: added one by one,
two million times 0.1 is 1.5% short. So a long sum keeps its total in float64.
"""

import math
from typing import Any

import numpy as np

from autograd.engine.support.arrays import FLOAT32, FLOAT64, Shape, dtype_of

LONG_SUM = 4096  # terms
LONG_PRODUCT = 8192  # terms in each element of a matrix product


def accumulator(dtype: np.dtype[Any], terms: int) -> np.dtype[Any]:
    """The dtype in which to add up this many terms."""
    return FLOAT64 if terms > LONG_SUM and dtype == FLOAT32 else dtype


def add_up(x: Any, axis: Shape, keepdims: Any) -> Any:
    if getattr(x, "size", 1) <= LONG_SUM or _is_added_in_pairs(x, axis):
        return np.add.reduce(x, axis, keepdims=keepdims)
    dtype = accumulator(x.dtype, math.prod([x.shape[a] for a in axis]))
    if dtype == x.dtype:
        return np.add.reduce(x, axis, keepdims=keepdims)
    return np.add.reduce(x, axis, dtype, keepdims=keepdims).astype(x.dtype)


def _is_added_in_pairs(x: Any, axis: Shape) -> bool:
    """NumPy does so along the last axes of a contiguous array, and that is as good as float64."""
    return bool(x.flags.c_contiguous and min(axis, default=0) == x.ndim - len(axis))


def running_totals(x: Any, axis: int) -> Any:
    return np.cumsum(x, axis, accumulator(x.dtype, x.shape[axis])).astype(x.dtype, copy=False)


def is_long_product(a: Any, b: Any) -> bool:
    return bool(a.shape[-1] > LONG_PRODUCT and dtype_of(a) == FLOAT32 == dtype_of(b))


def product_in_blocks(a: Any, b: Any) -> Any:
    """`a @ b`. Each block of the inner axis is multiplied in float32, which BLAS does faster."""
    total: Any = np.float64(0)
    for start in range(0, a.shape[-1], LONG_SUM):
        block = slice(start, start + LONG_SUM)
        total = total + a[..., block] @ (b[block] if b.ndim == 1 else b[..., block, :])
    return total.astype(FLOAT32)
