"""Functions and methods of tensors, as PyTorch reads them, for Values and plain arrays.

NumPy's functions reach the ops when they are given a Value, and leave integers as they are.
"""

import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from autograd import ops, random
from autograd.engine.support.arrays import dtype_of, shape_of
from autograd.errors import DataError, ShapeError, describe
from autograd.ops.arguments import as_shape
from autograd.ops.indexing import places_along
from autograd.ops.shapes import along
from autograd.ops.spellings import Spellings
from autograd.ops.updates import At
from nn.pytorch.variables import converted, numbers

Function = Callable[..., Any]


class Picked(NamedTuple):
    values: Any
    indices: Any


def _axes(dim: Any) -> Any:
    return tuple(dim) or None if isinstance(dim, (tuple, list)) else dim


# Arithmetic


def with_alpha(combine: Function) -> Function:
    return lambda x, other, *, alpha=1: combine(x, other if alpha == 1 else other * alpha)


def divide(x: Any, other: Any, *, rounding_mode: str | None = None) -> Any:
    if rounding_mode == "floor":
        return x // other
    quotient = x / other
    if rounding_mode is None:
        return quotient
    return converted(np.trunc(quotient), np.result_type(x, other))


def add_product(x: Any, a: Any, b: Any, *, beta: float = 1, alpha: float = 1) -> Any:
    """With a `beta` of 0, x may hold anything, as `torch.empty` does."""
    product = a @ b if alpha == 1 else alpha * (a @ b)
    return product if beta == 0 else (x if beta == 1 else beta * x) + product


def xlogy(x: Any, y: Any) -> Any:
    """x log y, in which 0 log 0 is 0."""
    return x * np.log(np.where((x == 0) & (y <= 0), 1, y))


def on_numbers(function: Function) -> Function:
    """For a function whose result has no gradient, such as a logical one."""
    return lambda *operands: function(*map(numbers, operands))


# Reductions


def reduction(function: Function) -> Function:
    def of(x: Any, dim: Any = None, keepdim: bool = False) -> Any:
        return function(x, _axes(dim) if shape_of(x) else None, keepdims=keepdim)

    return of


def spread(function: Function) -> Function:
    """`var` or `std`, which divide by n − 1 unless they are told otherwise."""

    def of(
        x: Any,
        dim: Any = None,
        unbiased: bool = True,
        keepdim: bool = False,
        correction: Any = None,
    ) -> Any:
        if isinstance(dim, bool):  # as in x.var(False)
            dim, unbiased = None, dim
        ddof = int(unbiased) if correction is None else correction
        return function(x, _axes(dim), ddof=ddof, keepdims=keepdim)

    return of


def with_mean(function: Function) -> Function:
    """`var_mean` or `std_mean`."""

    def of(
        x: Any, dim: Any = None, unbiased: bool = True, keepdim: bool = False, **how: Any
    ) -> Any:
        mean = ops.mean(x, None if isinstance(dim, bool) else _axes(dim), keepdims=keepdim)
        return spread(function)(x, dim, unbiased, keepdim, **how), mean

    return of


def extreme(of_all: Function, of_two: Function, place_of: Function) -> Function:
    """`max` or `min`. Along an axis, one element of a tie gets all the gradient."""

    def of(x: Any, dim: Any = None, keepdim: bool = False, *, other: Any = None) -> Any:
        if other is not None or not (dim is None or isinstance(dim, int | np.integer)):
            return of_two(x, dim if other is None else other)
        if dim is None:
            return of_all(x)
        places = place_of(x, dim, keepdims=True)
        pair = ops.take_along_axis(x, places, int(dim)), places
        return Picked(*(pair if keepdim else (np.squeeze(part, dim) for part in pair)))

    return of


def argsort(x: Any, dim: int = -1, descending: bool = False, *, stable: bool = False) -> Any:
    """It is always stable."""
    return ops.argsort(-1.0 * numbers(x) if descending else x, dim)


def sort(x: Any, dim: int = -1, descending: bool = False, *, stable: bool = False) -> Picked:
    places = argsort(x, dim, descending)
    return Picked(ops.take_along_axis(x, places, dim), places)


def topk(x: Any, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Picked:
    if not 0 <= k <= shape_of(x)[dim]:
        raise ShapeError(f"topk of {describe(x)}: axis {dim} does not have {k} elements")
    places = argsort(x, dim, largest)[along(dim % np.ndim(x), slice(k))]
    return Picked(ops.take_along_axis(x, places, dim), places)


def norm(x: Any, p: Any = "fro", dim: Any = None, keepdim: bool = False) -> Any:
    """That of a vector, however many axes it is taken over."""
    if p == "nuc":
        raise DataError("from_torch has no nuclear norm")
    p = 2 if p in ("fro", None) else p
    if isinstance(dim, int | np.integer):
        return np.linalg.norm(x, p, dim, keepdim)
    ndim = np.ndim(x)
    axes = [axis % ndim for axis in dim or range(ndim)]
    kept = [n for axis, n in enumerate(x.shape) if axis not in axes]
    rows = np.reshape(np.moveaxis(x, axes, range(-len(axes), 0)), (*kept, -1))
    norms = np.linalg.norm(rows, p, -1)
    return np.expand_dims(norms, tuple(axes)) if keepdim else norms


# Shapes and indices


def reshape(x: Any, *sizes: Any, shape: Any = None) -> Any:
    return Spellings.view(x, *(sizes if shape is None else [shape]))


def squeeze(x: Any, dim: Any = None) -> Any:
    """An axis that is longer than 1 is left as it is."""
    shape = shape_of(x)
    axes = range(len(shape)) if dim is None else as_shape(dim)
    ones = tuple(axis for axis in axes if shape and shape[axis] == 1)
    return np.squeeze(x, ones) if ones else x


def contiguous(x: Any) -> Any:
    """Only plain arrays have a layout, from which a view tells whether it is a copy."""
    return np.asarray(x, order="C") if type(x) is np.ndarray else x


def cat(tensors: Any, dim: int = 0) -> Any:
    """An empty vector may stand among any others, as where a loop starts from one."""
    return np.concatenate([x for x in tensors if x.shape != (0,)] or tensors, dim)


def broadcast_tensors(*tensors: Any) -> list[Any]:
    shape = np.broadcast_shapes(*map(shape_of, tensors))
    return [x if shape_of(x) == shape else np.broadcast_to(x, shape) for x in tensors]


def narrow(x: Any, dim: int, start: int, length: int) -> Any:
    start %= x.shape[dim]
    return ops.getitem(x, along(dim % x.ndim, slice(start, start + length)))


def split(x: Any, split_size_or_sections: Any, dim: int = 0) -> tuple[Any, ...]:
    sizes, length = split_size_or_sections, x.shape[dim]
    if isinstance(sizes, int):
        return tuple(np.split(x, list(range(sizes, length, sizes)), dim))
    if sum(sizes) != length:
        raise ShapeError(f"split of {describe(x)}: {sizes} does not add up to {length}")
    return tuple(np.split(x, list(itertools.accumulate(sizes))[:-1], dim))


def unfold(x: Any, dimension: int, size: int, step: int) -> Any:
    return ops.sliding_window_view(x, size, dimension, step=step)


def _index(index: Any) -> Any:
    return tuple(map(numbers, index)) if isinstance(index, tuple) else numbers(index)


def getitem(x: Any, index: Any) -> Any:
    return ops.getitem(x, _index(index))


def setitem(x: Any, index: Any, new: Any) -> Any:
    return At(x)[_index(index)].set(converted(new, dtype_of(x)))


def scatter(how: str) -> Function:
    """`scatter` or `scatter_add`, by the name of the update."""

    def of(x: Any, dim: int, index: Any, src: Any = None, *, value: Any = None) -> Any:
        places = places_along(index.shape, index, dim % x.ndim)
        if shape_of(src) not in ((), index.shape):
            src = src[tuple(map(slice, index.shape))]
        return getattr(At(x)[places], how)(value if src is None else src)

    return of


def index_add(x: Any, dim: int, index: Any, source: Any, *, alpha: float = 1) -> Any:
    return At(x)[along(dim % x.ndim, index)].add(source if alpha == 1 else source * alpha)


def fill_diagonal(x: Any, fill_value: float) -> Any:
    return At(x)[(np.arange(min(x.shape)),) * x.ndim].set(fill_value)


def solve(a: Any, b: Any) -> Any:
    """PyTorch reads b as a stack of vectors if it can."""
    if b.shape == a.shape[:-1]:
        return np.linalg.solve(a, b[..., None])[..., 0]
    return np.linalg.solve(a, b)


def solve_triangular(a: Any, b: Any, *, upper: bool) -> Any:
    return ops.solve(np.triu(a) if upper else np.tril(a), b)


def einsum(equation: str, *operands: Any) -> Any:
    is_one_list = len(operands) == 1 and isinstance(operands[0], (tuple, list))
    return ops.einsum(equation, *(operands[0] if is_one_list else operands))


# Random numbers in the shape of x. They come from our generator, so that a compiled step draws too.


def uniform(x: Any, low: float = 0, high: float = 1) -> Any:
    return converted(low + (high - low) * random.uniform(shape_of(x)), dtype_of(x))


def normal(x: Any, mean: Any = 0, std: Any = 1) -> Any:
    """The Box–Muller transform."""
    radius = np.sqrt(-2 * np.log1p(-random.uniform(shape_of(x))))
    drawn = radius * np.cos(2 * math.pi * random.uniform(shape_of(x)))
    return converted(mean + std * drawn, dtype_of(x))


def exponential(x: Any, lambd: float = 1) -> Any:
    """It is never 0, so that its logarithm, which is Gumbel noise, is finite."""
    return converted(-np.log(uniform(x, 2.0**-25, 1 - 2.0**-24)) / lambd, dtype_of(x))


def bernoulli(x: Any, p: Any = None) -> Any:
    return converted(random.uniform(shape_of(x)) < numbers(x if p is None else p), dtype_of(x))
