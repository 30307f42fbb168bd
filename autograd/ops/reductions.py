"""Operations along axes: sums, extremes, products, norms and sorting.

Inside an op, `axis` is always a tuple counted from the front.
"""

import math
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from autograd.engine.op import Op, chain
from autograd.engine.support.arrays import Array, Numeric, Shape, Tensor, dtype_of, shape_of
from autograd.errors import ShapeError, describe
from autograd.ops.arguments import Axis, as_array, axes_of, no_out
from autograd.ops.elementwise import (
    absolute,
    divide,
    multiply,
    nonzero,
    or_nan,
    power,
    sign,
    sqrt,
    square,
    subtract,
    where,
)
from autograd.ops.habits import check_norm, check_sort, pytorch_keywords, unambiguous
from autograd.ops.indexing import ARRAY, flat_unless, flip, places_along, scatter
from autograd.ops.shapes import (
    astype,
    astype_op,
    broadcast_op,
    concatenate,
    moveaxis,
    reshape,
    stack,
)
from autograd.ops.summation import add_up, by_product, running_totals

__all__ = [
    "all", "any", "argmax", "argmin", "argsort", "cumsum", "max", "mean", "min", "norm", "prod",
    "sort", "std", "sum", "var",
]  # fmt: skip

SHORT_ROW = 32  # elements


def count(x: Numeric, axis: Shape) -> int:
    """How many elements go into each result."""
    return math.prod(map(shape_of(x).__getitem__, axis))


def kept(reduced: Array, x: Numeric, axis: Shape) -> Array:
    """A result of reducing x, shaped so that it broadcasts against x again."""
    shape = tuple(1 if a in axis else n for a, n in enumerate(shape_of(x)))
    return reduced if shape_of(reduced) in (shape, ()) else reshape(reduced, shape)


def spread(g: Array, x: Numeric, axis: Shape) -> Array:
    """The gradient of a sum: each result's gradient, repeated for every element in that sum."""
    return broadcast_op(kept(g, x, axis), shape=shape_of(x))


def by_columns(x: Any, axis: Shape) -> Any:
    """NumPy is slow to start on each row, so lay out short ones for it to run down the columns."""
    is_short = type(x) is np.ndarray and axis == (1,) and x.ndim == 2 and x.shape[1] <= SHORT_ROW
    return np.asfortranarray(x) if is_short else x


def _extreme(pick: Any, zero: float, x: Any, axis: Shape, keepdims: bool) -> Any:
    """The maximum or minimum. A tie of 0 and -0 gives `zero`; in NumPy it could give either."""
    out = pick.reduce(by_columns(x, axis), axis, keepdims=keepdims)
    if out.dtype.kind != "f" or (np.count_nonzero(out) == out.size if out.ndim else out):
        return out
    has_zero = ((x == 0) & (np.signbit(x) == np.signbit(zero))).any(axis, keepdims=keepdims)
    return np.where((out == 0) & has_zero, zero, out)[()]


def _extreme_rule(g: Numeric, out: Numeric, x: Numeric, axis: Shape, keepdims: bool) -> Any:
    winners = or_nan(x == kept(out, x, axis), x)  # a NaN wins, as it does in NumPy
    ties = sum(astype_op(winners, dtype=dtype_of(g)), axis, keepdims=True)
    return where(winners, kept(g, x, axis) / ties, 0.0)


def _prod_rule(g: Numeric, out: Numeric, x: Tensor, axis: Shape, keepdims: bool) -> Any:
    front = range(len(axis))
    moved = moveaxis(x, axis, tuple(front))
    others = _product_of_others(reshape(moved, (count(x, axis), *moved.shape[len(axis) :])))
    return chain(kept(g, x, axis), moveaxis(reshape(others, moved.shape), tuple(front), axis))


def _product_of_others(x: Tensor) -> Any:
    """For each element, the product of all the others along axis 0.

    It is built up from pairs, because dividing the whole product by the element fails at a zero.
    """
    length, one = len(x), np.ones((1, *x.shape[1:]), x.dtype)
    if length <= 1:
        return one[:length]
    if length % 2:
        x = concatenate([x, one])
    even, odd = x[0::2], x[1::2]
    other_pairs = _product_of_others(even * odd)
    return stack([other_pairs * odd, other_pairs * even], axis=1).reshape(x.shape)[:length]


def _sort_rule(g: Numeric, out: Numeric, x: Tensor, axis: int) -> Any:
    origins = places_along(x.shape, argsort(x, axis), axis)
    return scatter([(g, (ARRAY,) * len(origins), origins)], x.shape)


def _norm(x: Any, axis: Shape, keepdims: bool) -> Any:
    if count(x, axis) == 0:
        return sum(x, axis, keepdims=keepdims)
    # Scaled first, because the squares overflow and underflow long before the norm does.
    top = largest(np.abs(x), axis)
    scale = np.where((top > 0) & np.isfinite(top), top, 1)
    root = np.sqrt(sum(np.square(x / scale), axis, keepdims=keepdims))
    return root * scale.reshape(root.shape)


def total(x: Numeric, axis: Shape, keepdims: bool = True) -> Any:
    """The sum of floats, for use inside an op, where a plain array needs none of `Op`'s checks."""
    if type(x) is np.ndarray:
        return add_up(x, axis, keepdims)
    return sum_op(x, axis=axis, keepdims=keepdims)


def largest(x: Numeric, axis: Shape) -> Any:
    """The maximum, with its axes kept. Like `total`, it is for use inside an op."""
    if type(x) is np.ndarray:
        return np.maximum.reduce(by_columns(x, axis), axis, keepdims=True)
    return max_op(x, axis=axis, keepdims=True)


def within(x: Any, low: float, high: float) -> bool:
    """Whether every element is between the bounds. A NaN is not."""
    if type(x) is np.ndarray and x.size:  # `argmin` starts several times sooner than `min` or `all`
        return bool(low <= x.flat[x.argmin()] and x.flat[x.argmax()] <= high)
    return bool(np.logical_and(low <= x, x <= high).all())


def average(x: Numeric, axis: Shape) -> Any:
    """The mean, for use inside an op. It may differ from `mean` in the last digit."""
    means = by_product(x, axis, keepdims=True, averaged=True)
    return mean_op.forward(x, axis, True) if means is None else means


@cache
def _first_along(axis: Shape, ndim: int) -> tuple[slice, ...]:
    return tuple(slice(1 if a in axis else None) for a in range(ndim))


def _center(x: Tensor, axis: Shape) -> Any:
    # Shifted first, so that equal elements give exact zeros although their mean is rounded.
    shifted = x - x[_first_along(axis, x.ndim)]
    shifted -= average(shifted, axis)
    return shifted


sum_op = Op("sum", add_up, lambda g, out, x, axis, keepdims: spread(g, x, axis), affine=True)
mean_op: Op = Op(
    "mean",
    lambda x, axis, keepdims: total(x, axis, keepdims) / count(x, axis),
    lambda g, out, x, axis, keepdims: spread(g / count(x, axis), x, axis),
    composite=True,
    affine=True,
)
max_op = Op("max", partial(_extreme, np.maximum, 0.0), _extreme_rule, selects=True)
min_op = Op("min", partial(_extreme, np.minimum, -0.0), _extreme_rule, selects=True)
prod_op = Op("prod", np.multiply.reduce, _prod_rule)
norm_op = Op(
    "norm",
    _norm,
    lambda g, out, x, axis, keepdims: chain(kept(g, x, axis), x / nonzero(kept(out, x, axis))),
    composite=True,
)
center_op: Op = Op(
    "center",
    _center,
    lambda g, out, x, axis: g - average(g, axis),
    composite=True,
    affine=True,
)
cumsum_op: Op = Op(
    "cumsum",
    running_totals,
    lambda g, out, x, axis: flip(cumsum(flip(g, axis), axis), axis),
    affine=True,
)
sort_op = Op("sort", np.sort, _sort_rule, selects=True)
argsort_op = Op("argsort", lambda x, axis: np.argsort(x, axis, stable=True))
argmax_op = Op("argmax", np.argmax)
argmin_op = Op("argmin", np.argmin)
any_op = Op("any", np.logical_or.reduce)
all_op = Op("all", np.logical_and.reduce)


def reduce(
    op: Op, x: Array, axis: Axis, keepdims: bool, dtype: DTypeLike | None = None, out: None = None
) -> Array:
    x = _operand(op.name, x, dtype, out)
    return op(x, axis=axes_of(op.name, x, axis), keepdims=keepdims)


def _operand(name: str, x: Array, dtype: DTypeLike | None, out: None) -> Array:
    no_out(name, x, out)
    return as_array(x) if dtype is None else astype(x, dtype, copy=False)


@pytorch_keywords
def sum(
    a: Array,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: None = None,
    keepdims: bool = False,
) -> Array:
    return reduce(sum_op, a, axis, keepdims, dtype, out)


@pytorch_keywords
def mean(
    a: Array,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: None = None,
    keepdims: bool = False,
) -> Array:
    return reduce(mean_op, a, axis, keepdims, dtype, out)


@pytorch_keywords
def max(a: Array, axis: Axis = None, out: None = None, keepdims: bool = False) -> Array:
    """The largest element. Ties share the gradient equally."""
    return reduce(max_op, a, axis, keepdims, out=out)


@pytorch_keywords
def min(a: Array, axis: Axis = None, out: None = None, keepdims: bool = False) -> Array:
    """The smallest element. Ties share the gradient equally."""
    return reduce(min_op, a, axis, keepdims, out=out)


@pytorch_keywords
def prod(
    a: Array,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: None = None,
    keepdims: bool = False,
) -> Array:
    return reduce(prod_op, a, axis, keepdims, dtype, out)


@pytorch_keywords
def any(a: Any, axis: Axis = None, out: None = None, keepdims: bool = False) -> Any:
    return reduce(any_op, a, axis, keepdims, out=out)


@pytorch_keywords
def all(a: Any, axis: Axis = None, out: None = None, keepdims: bool = False) -> Any:
    return reduce(all_op, a, axis, keepdims, out=out)


@pytorch_keywords
def var(
    a: Array,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    correction: float = 0,
) -> Array:
    """The variance: squared distances from the mean, over n - ddof."""
    a = _operand("var", a, dtype, out)
    deviations, axes, freedom = _deviations("var", a, axis, ddof or correction)
    return divide(sum(square(deviations), axes, keepdims=keepdims), freedom)


@pytorch_keywords
def std(
    a: Array,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    correction: float = 0,
) -> Array:
    """The standard deviation. Where it is 0, so is its gradient."""
    a = _operand("std", a, dtype, out)
    deviations, axes, freedom = _deviations("std", a, axis, ddof or correction)
    return divide(norm_op(deviations, axis=axes, keepdims=keepdims), sqrt(freedom))


def _deviations(name: str, x: Array, axis: Axis, ddof: float) -> tuple[Array, Shape, float]:
    axes = axes_of(name, x, axis)
    freedom = count(x, axes) - ddof
    deviations = center_op(x, axis=axes) if shape_of(x) else subtract(x, x)
    return deviations, axes, freedom if freedom > 0 else 0.0


@pytorch_keywords
@unambiguous(check_norm)
def norm(
    x: Array, ord: float | str | None = None, axis: Axis = None, keepdims: bool = False
) -> Array:
    """As `np.linalg.norm`, but for the matrix norms that need singular values."""
    x = as_array(x)
    axes = axes_of("norm", x, axis)
    if ord is None or (ord, len(axes)) in ((2, 1), ("fro", 2)):
        return norm_op(x, axis=axes, keepdims=keepdims)
    if len(axes) == 2 and ord in (1, -1, math.inf, -math.inf):
        sums = sum(absolute(x), axes[0] if ord in (1, -1) else axes[1], keepdims=True)
        return reduce(max_op if ord in (1, math.inf) else min_op, sums, axes, keepdims)
    if len(axes) != 1 or isinstance(ord, str):
        raise ShapeError(f"norm of {describe(x)}: ord={ord!r} over {len(axes)} axes has no rule")
    if ord in (0, 1):
        return sum(absolute(x if ord else sign(x)), axes, keepdims=keepdims)
    extreme = reduce(max_op if ord > 0 else min_op, absolute(x), axes, keepdims)
    if math.isinf(ord):
        return extreme
    ratios = divide(absolute(x), nonzero(kept(extreme, x, axes)))
    summed: object = sum(ratios**ord, axes, keepdims=keepdims)
    return multiply(extreme, power(nonzero(summed), 1 / ord))


@pytorch_keywords
def cumsum(
    a: Array, axis: int | None = None, dtype: DTypeLike | None = None, out: None = None
) -> Array:
    a, axis = flat_unless("cumsum", _operand("cumsum", a, dtype, out), axis)
    return cumsum_op(a, axis=axis)


@pytorch_keywords
@unambiguous(check_sort)
def sort(a: Array, axis: int | None = -1, kind: object = None, *, stable: object = None) -> Array:
    """Whatever the `kind`, equal elements keep their order, and each keeps its own gradient."""
    a, axis = flat_unless("sort", a, axis)
    return sort_op(a, axis=axis)


@pytorch_keywords
@unambiguous(check_sort)
def argsort(a: Any, axis: int | None = -1, kind: object = None, *, stable: object = None) -> Any:
    a, axis = flat_unless("argsort", a, axis)
    return argsort_op(a, axis=axis)


@pytorch_keywords
def argmax(a: Any, axis: int | None = None, out: None = None, *, keepdims: bool = False) -> Any:
    return argmax_op(_operand("argmax", a, None, out), axis=axis, keepdims=keepdims)


@pytorch_keywords
def argmin(a: Any, axis: int | None = None, out: None = None, *, keepdims: bool = False) -> Any:
    return argmin_op(_operand("argmin", a, None, out), axis=axis, keepdims=keepdims)
