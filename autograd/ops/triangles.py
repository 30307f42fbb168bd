"""Triangular matrices: the two halves of a matrix, and the Cholesky factor."""

from typing import Any

import numpy as np

from autograd.engine.op import Op
from autograd.engine.support.arrays import Array, Tensor, dtype_of, shape_of
from autograd.errors import ShapeError, describe
from autograd.ops.arguments import as_array
from autograd.ops.elementwise import where
from autograd.ops.habits import pytorch_keywords
from autograd.ops.linalg import inv, matmul_op
from autograd.ops.shapes import matrix_transpose

__all__ = ["cholesky", "tril", "triu"]


@pytorch_keywords
def tril(m: Array, k: int = 0) -> Array:
    """m with zeros above its k-th diagonal."""
    m = as_array(m)
    return _only(_up_to_diagonal("tril", m, k), m)


@pytorch_keywords
def triu(m: Array, k: int = 0) -> Array:
    """m with zeros below its k-th diagonal."""
    m = as_array(m)
    return _only(~_up_to_diagonal("triu", m, k - 1), m)


def _up_to_diagonal(name: str, m: Tensor, k: int) -> Any:
    if not (shape := shape_of(m)):
        raise ShapeError(f"{name} of {describe(m)}: a single number has no triangle")
    return np.tri(shape[-2:][0], shape[-1], k, dtype=bool)


def _only(mask: Any, m: Array) -> Array:
    kept: Array = where(mask, m, dtype_of(m).type(0))
    return kept


def _cholesky_rule(g: Tensor, out: Tensor, a: Tensor) -> Any:
    # From A = L Lᵀ follows dL = L Φ(L⁻¹ dA L⁻ᵀ), where Φ keeps the lower triangle and halves the
    # diagonal. An element below A's diagonal also stands for its mirror image, which is not read.
    n, inverse = a.shape[-1], inv(out)
    phi = (np.tri(n) - np.eye(n) / 2).astype(a.dtype)
    inner = phi * matmul_op(matrix_transpose(out), g, upstream=1)
    whole = matmul_op(matmul_op(matrix_transpose(inverse), inner, upstream=1), inverse, upstream=0)
    return phi * (whole + matrix_transpose(whole))


cholesky_op = Op("cholesky", np.linalg.cholesky, _cholesky_rule)


def cholesky(a: Array, *, upper: bool = False) -> Array:
    """The lower triangular L for which `L @ L.T` is a, or with `upper`, its transpose.

    As in NumPy, only that triangle of a is read. So the other one has no gradient.
    """
    a = as_array(a)
    return matrix_transpose(cholesky_op(matrix_transpose(a))) if upper else cholesky_op(a)
