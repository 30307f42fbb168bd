"""Reading elements by index, its inverse `scatter`, and the functions that are one or the other."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from autograd.errors import IndexingError, ShapeError
from autograd.op import Array, Op, Operand, Settings, Shape, Variadic, describe, dtype_of, shape_of
from autograd.ops.arguments import Axis, as_array, axes_of, axis_of
from autograd.ops.elementwise import where
from autograd.ops.shapes import along, moveaxis, ravel, reshape

# Index arrays are operands, because they are data. In a key, this stands where each belongs.
ARRAY = "array"
Key = tuple[Any, ...]
Piece = tuple[Any, Key, Sequence[Any]]  # values, the key of their place, and its index arrays


def fill(key: Key, arrays: Iterator[Any]) -> Key:
    return tuple(next(arrays) if part == ARRAY else part for part in key)


class _Index(Variadic):
    def has_rule(self, position: int, settings: Settings) -> bool:
        return position == 0


class _Scatter(Variadic):
    """Takes the values of each piece, then all the index arrays. Only values have gradients."""

    def has_rule(self, position: int, settings: Settings) -> bool:
        return position < len(settings["keys"])

    def pull(
        self, position: int, g: Any, out: Any, inputs: Sequence[Any], settings: Settings
    ) -> Any:
        key, first = settings["keys"][position], settings["starts"][position]
        return getitem_op(g, *inputs[first : first + key.count(ARRAY)], key=key)


def _getitem(x: Any, *arrays: Any, key: Key) -> Any:
    return np.asarray(x)[fill(key, iter(arrays)) if arrays else key]


def _scatter(*inputs: Any, keys: Sequence[Key], starts: Shape, shape: Shape) -> Any:
    total = np.zeros(shape, np.result_type(*{np.result_type(x) for x in inputs[: len(keys)]}))
    arrays = iter(inputs[len(keys) :])
    for values, key in zip(inputs, keys, strict=False):
        place = fill(key, arrays)
        if ARRAY not in key:
            total[place] += values
        elif key == (ARRAY,) and len(shape) > 1 and place[0].dtype.kind == "i":
            # Whole rows, as in an embedding: np.add.at is only quick in one dimension.
            width = math.prod(shape[1:])
            flat = place[0].reshape(-1, 1).astype(np.intp) * width + np.arange(width)
            np.add.at(total.reshape(-1), flat.reshape(-1), values.reshape(-1))
        else:
            np.add.at(total, place, values)  # unlike +=, this counts a repeated index each time
    return total


getitem_op: Op = _Index(
    "getitem",
    _getitem,
    lambda _, g, out, inputs, key: scatter([(g, key, inputs[1:])], shape_of(inputs[0])),
    affine=True,
)
scatter_op = _Scatter("scatter", _scatter, getitem_op, affine=True)


def scatter(pieces: Sequence[Piece], shape: Shape) -> Any:
    """Zeros of this shape, with each piece added at its place."""
    values, keys, arrays = zip(*pieces, strict=True)
    starts = tuple(itertools.accumulate(map(len, arrays), initial=len(values)))
    return scatter_op(*values, *itertools.chain(*arrays), keys=keys, starts=starts, shape=shape)


def getitem(x: Array, index: Any) -> Array:
    """`x[index]`, for every kind of index that NumPy takes."""
    key: list[Any] = []
    arrays: list[object] = []
    for part in index if type(index) is tuple else (index,):
        if type(part) in (int, slice) or part is None or part is Ellipsis:
            key.append(part)
        elif isinstance(part, np.integer):
            key.append(int(part))
        else:
            key.append(ARRAY)
            arrays.append(_index_array(x, part))
    return getitem_op(x, *arrays, key=tuple(key))


def _index_array(x: Any, part: Any) -> Any:
    array: Any = part if isinstance(part, Operand) else np.asarray(part)
    if array.size == 0 and isinstance(part, (list, tuple)):
        return array.astype(np.intp)
    if array.dtype.kind not in "biu":
        raise IndexingError(
            f"getitem of {describe(x)}: an index holds integers or booleans, not {array.dtype}"
        )
    return array


def take(x: Array, indices: Any, axis: int | None = None) -> Array:
    x = as_array(x)
    if axis is None:
        x, axis = ravel(x), 0
    return getitem(x, along(axis_of("take", x, axis), indices))


def take_along_axis(x: Array, indices: Any, axis: int | None = -1) -> Array:
    x, indices = as_array(x), as_array(indices)
    if axis is None:
        x, axis = ravel(x), 0
    if len(shape_of(indices)) != len(shape_of(x)):
        raise ShapeError(f"take_along_axis of {describe(x, indices)}: they need equally many axes")
    key: list[Any] = list(np.indices(shape_of(x), sparse=True))
    key[axis_of("take_along_axis", x, axis)] = indices
    return getitem(x, tuple(key))


def flip(x: Array, axis: Axis = None) -> Array:
    x = as_array(x)
    axes = axes_of("flip", x, axis)
    steps = (-1 if a in axes else None for a in range(len(shape_of(x))))
    return getitem(x, tuple(slice(None, None, step) for step in steps))


def split(x: Array, indices_or_sections: int | Sequence[int], axis: int = 0) -> list[Array]:
    x = as_array(x)
    axis = axis_of("split", x, axis)
    length, cuts = shape_of(x)[axis], indices_or_sections
    if isinstance(cuts, (int, np.integer)):
        if cuts < 1 or length % cuts:
            raise ShapeError(f"split of {describe(x)}: {length} is not {cuts} equal parts")
        cuts = [length // cuts * part for part in range(1, cuts)]
    edges = itertools.pairwise([0, *cuts, length])
    return [getitem(x, along(axis, slice(start, stop))) for start, stop in edges]


def pad(x: Array, pad_width: Any, mode: str = "constant", constant_values: Any = 0) -> Array:
    x = as_array(x)
    shape = shape_of(x)
    if mode not in ("constant", "edge", "reflect", "symmetric", "wrap"):
        raise ShapeError(
            f"pad of {describe(x)}: mode {mode!r} has no gradient; "
            "use constant, edge, reflect, symmetric or wrap"
        )
    try:
        widths = np.broadcast_to(pad_width, (len(shape), 2))
        inside = np.pad(np.ones(shape, bool), widths)
    except (ValueError, TypeError) as error:
        raise ShapeError(f"pad of {describe(x)}: bad pad_width {pad_width!r}: {error}") from error
    if mode != "constant":
        style: Any = mode
        sources = [np.pad(np.arange(n), w, style) for n, w in zip(shape, widths, strict=True)]
        return getitem(x, np.ix_(*sources))
    key = tuple(slice(int(w[0]), int(w[0]) + n) for n, w in zip(shape, widths, strict=True))
    padded: Array = scatter([(x, key, ())], inside.shape)
    if not np.any(constant_values):
        return padded
    border = np.pad(np.zeros(shape, dtype_of(x)), widths, constant_values=constant_values)
    padded = where(inside, padded, border)
    return padded


def diagonal(x: Array, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    x = moveaxis(x, axes_of("diagonal", as_array(x), (axis1, axis2)), (-2, -1))
    return getitem(x, (..., *_diagonal_places(shape_of(x)[-2:], offset)))


def diag(x: Array, k: int = 0) -> Array:
    """A matrix's diagonal, or the matrix that has this vector as its diagonal."""
    x = as_array(x)
    if len(shape_of(x)) == 2:
        return diagonal(x, k)
    if len(shape_of(x)) != 1:
        raise ShapeError(f"diag of {describe(x)}: it takes a vector or a matrix")
    shape = (len(x) + abs(k),) * 2
    matrix: Array = scatter([(x, (ARRAY, ARRAY), _diagonal_places(shape, k))], shape)
    return matrix


def _diagonal_places(shape: Shape, offset: int) -> tuple[Any, Any]:
    rows = np.arange(max(-offset, 0), min(shape[0], shape[1] - offset))
    return rows, rows + offset


def repeat(x: Array, repeats: Any, axis: int | None = None) -> Array:
    x = as_array(x)
    if axis is None:
        x, axis = ravel(x), 0
    return take(x, np.repeat(np.arange(shape_of(x)[axis_of("repeat", x, axis)]), repeats), axis)


def roll(x: Array, shift: int, axis: int | None = None) -> Array:
    x = as_array(x)
    if axis is None:
        return reshape(roll(ravel(x), shift, 0), shape_of(x))
    return take(x, np.roll(np.arange(shape_of(x)[axis_of("roll", x, axis)]), shift), axis)
