"""Matrix products, inverses and determinants."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, overload

import numpy as np

from autograd.engine.op import Op, Recorder, chain
from autograd.engine.support.arrays import Array, Numeric, Tensor, may_hold_nan, shape_of
from autograd.errors import ShapeError, describe
from autograd.ops.arguments import Axis, as_array, axes_of
from autograd.ops.elementwise import multiply, nan_to_zero, where
from autograd.ops.habits import check_solve, unambiguous
from autograd.ops.indexing import diagonal
from autograd.ops.reductions import all, sum
from autograd.ops.shapes import expand_dims, matrix_transpose, moveaxis, reshape, squeeze
from autograd.ops.summation import LARGE, LONG_PRODUCT, is_long_product, product_in_blocks

__all__ = ["det", "dot", "inv", "matmul", "outer", "slogdet", "solve", "tensordot", "trace"]

FEW_ROWS = 64


def _matmul(a: Any, b: Any, upstream: int | None = None) -> Any:
    """`a @ b`. In a rule, `upstream` says which of the two factors is the gradient."""
    try:
        if a.size > LONG_PRODUCT and is_long_product(a, b) and b.shape[-2:][:1] == a.shape[-1:]:
            result = product_in_blocks(a, b)
        elif not a.ndim == 2 == b.ndim:
            result = np.matmul(a, b)
        elif b.size >= LARGE and b.flags.f_contiguous and 1 < len(a) <= min(FEW_ROWS, len(b)):
            result = (b.T @ a.T.copy()).T.copy()  # BLAS is slow with a transpose on the right
        else:  # `dot` starts sooner than `@`, but first fills its result with zeros
            result = a @ b if len(a) * b.shape[1] >= LARGE and len(b) > 1 else a.dot(b)
    except (AttributeError, ValueError):
        left, right = np.shape(a), np.shape(b)
        if not left or not right:
            raise ValueError("a scalar has no matrix product; use *") from None
        if left[-1] != (rows := right[-2:][0]):
            raise ValueError(f"the left has {left[-1]} columns, the right {rows} rows") from None
        result = np.matmul(a, b)
    if upstream is None or not may_be_spoiled(result, upstream):
        return result
    return sparing_zeros(_matmul, (a, b), upstream)


def sparing_zeros(product: Callable[..., Any], factors: Sequence[Any], upstream: int | None) -> Any:
    """`product(*factors)`, but a zero in `factors[upstream]` times an infinity or a NaN is zero.

    That factor is a gradient, so this is what `chain` does, for a sum of products.
    """
    result = product(*factors)
    if upstream is None or not may_hold_nan(result):
        return result
    # Count each sum's terms that matter, then the finite ones among them. Where the counts agree,
    # every infinity and NaN met a zero, and may as well be a zero itself.
    matter = [1.0 * ((x != 0) | (i != upstream)) for i, x in enumerate(factors)]
    finite = [mask * np.isfinite(x) for mask, x in zip(matter, factors, strict=True)]
    cleaned = [np.where(np.isfinite(x), x, 0) for x in factors]
    terms = product(*matter)
    return np.where(terms == product(*finite), chain(terms != 0, product(*cleaned)), result)


def may_be_spoiled(result: Any, upstream: int) -> bool:
    """Whether a matrix product may hold a NaN that came of a zero in the factor `upstream`.

    That takes an infinity or a NaN in the other factor, which would show in every row, or every
    column, of the result. So one of them is enough to look at.
    """
    if result.size < 1024 or result.ndim != 2:
        line = result.ravel("K")
    else:
        line = result[:, 0] if upstream else result[0]
    return not math.isfinite(line.dot(line))


def _T(x: Tensor) -> Any:
    return x.T if len(x.shape) == 2 else matrix_transpose(x)


def _left_rule(g: Numeric, out: Numeric, a: Tensor, b: Tensor, upstream: int | None = None) -> Any:
    if b.ndim == 1:
        return chain(expand_dims(g, -1) if shape_of(g) else g, b)
    if a.ndim == 1 and b.ndim > 2:
        return squeeze(matmul_op(expand_dims(g, -2), _T(b), upstream=0), -2)
    return matmul_op(g, _T(b), upstream=0)


def _right_rule(g: Numeric, out: Numeric, a: Tensor, b: Tensor, upstream: int | None = None) -> Any:
    if a.ndim == 1:
        return chain(g, a) if b.ndim == 1 else chain(expand_dims(g, -2), expand_dims(a, -1))
    if a.ndim > 2 >= b.ndim:  # one product over all the rows, instead of a sum of many
        rows = math.prod(a.shape[:-1])
        a, g = reshape(a, (rows, a.shape[-1])), reshape(g, (rows, *b.shape[1:]))
    return matmul_op(_T(a), g, upstream=1)


matmul_op: Op = Op("matmul", _matmul, (_left_rule, _right_rule), reads=[[1], [0]])


def matrix_product(a: Tensor, b: Tensor, upstream: int | None = None) -> Any:
    """`matmul_op`, for use inside an op whose plain arrays are known to be floats that fit."""
    if type(a) is type(b) is np.ndarray:
        return _matmul(a, b, upstream)
    return matmul_op(a, b) if upstream is None else matmul_op(a, b, upstream=upstream)


@overload
def matmul(a: Recorder, b: Any) -> Recorder: ...
@overload
def matmul(a: object, b: Recorder) -> Recorder: ...
@overload
def matmul(a: Any, b: Any) -> Any: ...
def matmul(a: Any, b: Any) -> Any:
    return matmul_op(as_array(a), as_array(b))


def dot(a: Any, b: Any) -> Any:
    a, b = as_array(a), as_array(b)
    if not shape_of(a) or not shape_of(b):
        return multiply(a, b)
    return matmul(a, b) if b.ndim <= 2 else tensordot(a, b, (-1, -2))


def tensordot(a: Any, b: Any, axes: int | Sequence[Any] = 2) -> Any:
    a, b = as_array(a), as_array(b)
    if isinstance(axes, (int, np.integer)):
        axes = list(range(-axes, 0)), list(range(axes))
    left, right = axes_of("tensordot", a, axes[0]), axes_of("tensordot", b, axes[1])
    shared = [shape_of(a)[axis] for axis in left]
    if shared != [shape_of(b)[axis] for axis in right]:
        raise ShapeError(f"tensordot of {describe(a, b)}: axes {left} and {right} differ in length")
    a = moveaxis(a, left, list(range(-len(left), 0)))
    b = moveaxis(b, right, list(range(len(right))))
    rows, columns = a.shape[: a.ndim - len(left)], b.shape[len(right) :]
    a = reshape(a, (math.prod(rows), math.prod(shared)))
    b = reshape(b, (math.prod(shared), math.prod(columns)))
    return reshape(matmul(a, b), rows + columns)


def outer(a: Any, b: Any) -> Any:
    return multiply(reshape(a, (-1, 1)), reshape(b, (1, -1)))


def trace(a: Array, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    return sum(diagonal(a, offset, axis1, axis2), -1)


def _cofactor(a: Any) -> Any:
    is_finite = np.isfinite(a).all((-2, -1), keepdims=True)
    if not is_finite.all():  # the other matrices of a stack keep their gradients
        return np.where(is_finite, _cofactor(np.where(is_finite, a, 0)), np.nan)
    determinant = np.linalg.det(a)
    if np.all(np.isfinite(determinant) & (abs(determinant) >= np.finfo(a.dtype).tiny)):
        return determinant[..., None, None] * np.linalg.inv(a).mT
    # A singular matrix has no inverse, but its determinant still has a gradient.
    u, values, vh = np.linalg.svd(a)
    others = np.where(np.eye(a.shape[-1], dtype=bool), 1, values[..., None, :]).prod(-1)
    return np.linalg.det(u @ vh)[..., None, None] * (u * others[..., None, :]) @ vh


def _cofactor_rule(g: Tensor, out: Tensor, a: Tensor) -> Any:
    # A determinant is linear in each row: put g's row k in place of a's, and sum over k.
    row_k = np.eye(a.shape[-1], dtype=bool)[:, :, None]
    replaced = where(row_k, expand_dims(g, -3), expand_dims(a, -3))
    return _spared(sum(where(row_k, 0.0, cofactor(replaced)), -3), g, (-2, -1))


def _solved_back(g: Tensor, out: Tensor, a: Tensor, b: Tensor) -> Any:
    return _spared(solve_op(_T(a), g), g, -2)


def _spared(gradient: Numeric, g: Numeric, axis: Axis) -> Any:
    """Where g is zero all along `axis`, so is the gradient, whatever is in the matrix."""
    return nan_to_zero(gradient, all(g == 0, axis, keepdims=True))


def _solve_rule(g: Tensor, out: Tensor, a: Tensor, b: Tensor) -> Any:
    return -matmul_op(_solved_back(g, out, a, b), _T(out), upstream=0)


def _inv_rule(g: Tensor, out: Tensor, a: Tensor) -> Any:
    return -matmul_op(matmul_op(_T(out), g, upstream=1), _T(out), upstream=0)


cofactor: Op = Op("cofactor", _cofactor, _cofactor_rule)
det = Op("det", np.linalg.det, lambda g, out, a: chain(_per_matrix(g), cofactor(a)))
inv = Op("inv", np.linalg.inv, _inv_rule)
solve_op: Op = Op("solve", np.linalg.solve, (_solve_rule, _solved_back))
det_sign = Op("det_sign", lambda a: np.linalg.slogdet(a).sign)
logabsdet = Op(
    "logabsdet",
    lambda a: np.linalg.slogdet(a).logabsdet,
    lambda g, out, a: chain(_per_matrix(g), _T(inv(a))),
)


def _per_matrix(g: Array) -> Array:
    return expand_dims(g, (-2, -1)) if shape_of(g) else g


@unambiguous(check_solve)
def solve(a: Any, b: Any) -> Any:
    """The x for which `a @ x` is b."""
    a, b = as_array(a), as_array(b)
    return squeeze(solve_op(a, expand_dims(b, -1)), -1) if len(shape_of(b)) == 1 else solve_op(a, b)


class SignedLog(NamedTuple):
    sign: Any
    logabsdet: Any


def slogdet(a: Any) -> SignedLog:
    """The determinant's plain sign, and the logarithm of its size, which cannot overflow."""
    a = as_array(a)
    size = logabsdet(a)  # first, so that an error names it
    return SignedLog(det_sign(a), size)
