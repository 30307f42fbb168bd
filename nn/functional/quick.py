"""A few of the engine's ops, with a shortcut for plain arrays. Anything else gets the op itself.

On the small arrays of a training step, calling an op costs more than its arithmetic does.
"""

import functools
import math
from typing import Any

import numpy as np

from autograd.engine.op import chain
from autograd.engine.support.arrays import Shape, dtype_of
from autograd.ops.elementwise import where
from autograd.ops.linalg import matmul_op, may_be_spoiled
from autograd.ops.reductions import sum_op
from autograd.ops.shapes import cast

# Beyond this length, NumPy's pairwise sum is more accurate than a product with ones.
LONGEST_DOT = 4096
LONGEST_PRODUCT = 8192  # `matmul_op` adds up longer ones in blocks, to keep their digits
LARGE = 16_384


def product(a: Any, b: Any, upstream: int | None = None) -> Any:
    """`matmul_op`."""
    if type(a) is type(b) is np.ndarray and a.ndim <= 2 and len(b) <= LONGEST_PRODUCT:
        result = a.dot(b) if a.size < LARGE else a @ b  # `dot` starts sooner, but clears its result
        if upstream is None or not may_be_spoiled(result, upstream):
            return result
    return matmul_op(a, b) if upstream is None else matmul_op(a, b, upstream=upstream)


@functools.lru_cache(maxsize=64)
def _ones(shape: int | Shape, dtype: np.dtype[Any], over: int = 1) -> Any:
    return np.ones(shape, dtype) / over


def total(x: Any, axis: Shape, keepdims: bool = False) -> Any:
    """`sum_op`, for floats. BLAS adds up short rows and columns several times faster."""
    if type(x) is np.ndarray:
        if len(axis) == x.ndim and x.size <= LONGEST_DOT and not keepdims:
            return x.ravel().dot(_ones(x.size, x.dtype))
        if x.ndim == 2 and len(axis) == 1 and (length := x.shape[axis[0]]) <= LONGEST_DOT:
            ones = _ones(length, x.dtype)
            if axis[0]:
                return x.dot(ones)[:, None] if keepdims else x.dot(ones)
            return ones.dot(x)[None] if keepdims else ones.dot(x)
    return sum_op(x, axis=axis, keepdims=keepdims)


def average(x: Any, axis: Shape) -> Any:
    """`mean_op`, keeping the axes."""
    if type(x) is np.ndarray and x.ndim == 2 and len(axis) == 1:
        length = x.shape[axis[0]]
        if length <= LONGEST_DOT and axis[0]:
            return x.dot(_ones((length, 1), x.dtype, length))
        if length <= LONGEST_DOT:
            return _ones((1, length), x.dtype, length).dot(x)
    sums = total(x, axis, keepdims=True)
    return sums / (x.size // (sums.size or 1))


def over_batch(g: Any, like: Any) -> Any:
    """g, which the sweep would then sum over the batch that `like` was repeated for."""
    return total(g, (0,)) if type(g) is np.ndarray and g.ndim == 2 == like.ndim + 1 else g


def times(g: Any, local: Any) -> Any:
    """`chain`, for use inside an op. One number that is not zero needs none of its care."""
    if type(local) is np.ndarray:
        if type(g) is np.ndarray:
            return chain.forward(g, local)
        if type(g) in (float, np.float32) and g and math.isfinite(g):
            return g * local
    return chain(g, local)


def either(test: Any, yes: float, no: float, like: Any) -> Any:
    """`where` between two numbers, in the dtype of `like`. A look-up does not branch."""
    if type(test) is np.ndarray:
        return np.array((no, yes), like.dtype).take(test)
    return cast(where(test, yes, no), dtype_of(like))
