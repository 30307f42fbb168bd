"""Running products, and differences of neighbours."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from autograd.engine.op import Op, chain
from autograd.engine.support.arrays import Array, Tensor, shape_of
from autograd.errors import DataError, describe
from autograd.ops.arguments import as_array, axis_of, no_out
from autograd.ops.elementwise import subtract
from autograd.ops.habits import pytorch_keywords
from autograd.ops.indexing import flat_unless, flip, getitem
from autograd.ops.shapes import along, astype, broadcast_to, concatenate

__all__ = ["cumprod", "diff"]


def shifted(x: Tensor, steps: int, axis: int, fill: float) -> Any:
    """x moved along an axis, to later places if `steps` is positive. `fill` takes those it left."""
    length = min(abs(steps), x.shape[axis])
    filler = np.full((*x.shape[:axis], length, *x.shape[axis + 1 :]), fill, x.dtype)
    if steps > 0:
        return concatenate([filler, x[along(axis, slice(-steps))]], axis)
    return concatenate([x[along(axis, slice(-steps, None))], filler], axis)


def doublings(length: int) -> list[int]:
    """1, 2, 4 and so on, below `length`."""
    return [2**i for i in range(max(length - 1, 0).bit_length())]


def _horner(g: Any, x: Tensor, axis: int) -> Any:
    """For each i, g[i] + x[i+1] (g[i+1] + x[i+2] (g[i+2] + ...)). Each round doubles the terms."""
    between = shifted(x, -1, axis, 0)
    for reach in doublings(x.shape[axis]):
        g = g + chain(shifted(g, -reach, axis, 0), between)
        between = between * shifted(between, -reach, axis, 0)
    return g


def _by_terms(c: Any, out: Tensor, g: Tensor, x: Tensor, axis: int) -> Any:
    """The gradient of g is the same recurrence, run the other way."""
    return flip(horner(flip(c, axis), shifted(flip(x, axis), 1, axis, 0), axis=axis), axis)


def _by_factors(c: Any, out: Tensor, g: Tensor, x: Tensor, axis: int) -> Any:
    return chain(shifted(_by_terms(c, out, g, x, axis), 1, axis, 0), out)


# Dividing a product by one of its factors would fail at a zero. So the gradient of x[i] is the
# product before it, times a sum over the products after it. A zero wins even if that sum overflows.
cumprod_op = Op(
    "cumprod",
    np.cumprod,
    lambda g, out, x, axis: chain(horner(g, x, axis=axis), shifted(out, 1, axis, 1), either=True),
)
horner: Op = Op("horner", _horner, (_by_terms, _by_factors), composite=True)


@pytorch_keywords
def cumprod(
    a: Array, axis: int | None = None, dtype: DTypeLike | None = None, out: None = None
) -> Array:
    no_out("cumprod", a, out)
    a, axis = flat_unless("cumprod", a if dtype is None else astype(a, dtype, copy=False), axis)
    return cumprod_op(a, axis=axis)


@pytorch_keywords
def diff(a: Array, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Array:
    """Each element less the one before it, n times over."""
    a = as_array(a)
    axis = axis_of("diff", a, axis)
    if n < 0:
        raise DataError(f"diff of {describe(a)}: n cannot be negative, and is {n}")
    if n and (prepend is not None or append is not None):
        edge = (*a.shape[:axis], 1, *a.shape[axis + 1 :])
        parts = [as_array(part) for part in (prepend, a, append) if part is not None]
        a = concatenate([p if shape_of(p) else broadcast_to(p, edge) for p in parts], axis)
    for _ in range(n):
        a = subtract(getitem(a, along(axis, slice(1, None))), getitem(a, along(axis, slice(-1))))
    return a
