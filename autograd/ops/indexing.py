"""Reading elements by index, its inverse `scatter`, and the functions that are one or the other."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from autograd.engine.op import Op, Operand, Variadic
from autograd.engine.support.arrays import (
    Array,
    Numeric,
    Settings,
    Shape,
    dtype_of,
    shape_of,
)
from autograd.errors import IndexingError, ShapeError, describe
from autograd.ops.arguments import Axis, as_array, axes_of, axis_of, no_out
from autograd.ops.elementwise import where
from autograd.ops.habits import check_split, pytorch_keywords, unambiguous
from autograd.ops.shapes import along, concatenate, moveaxis, ravel, reshape
from autograd.ops.summation import accumulator

__all__ = [
    "diag", "diagonal", "flip", "getitem", "pad", "repeat", "roll", "split", "take",
    "take_along_axis",
]  # fmt: skip

# Index arrays are operands, because they are data. In a key, this stands where each belongs.
ARRAY = "array"
FLATTEN_FROM = 256  # np.add.at is only quick in one dimension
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

    def vjp(
        self, position: int, g: Any, out: Any, inputs: Sequence[Any], settings: Settings
    ) -> Any:
        key, first = settings["keys"][position], settings["starts"][position]
        return getitem_op(g, *inputs[first : first + key.count(ARRAY)], key=key)


def _getitem(x: Any, *arrays: Any, key: Key) -> Any:
    if key == (ARRAY,) and shape_of(x) and dtype_of(arrays[0]) == np.intp:
        return x.take(arrays[0], 0)  # several times quicker at whole rows
    return np.asarray(x)[fill(key, iter(arrays)) if arrays else key]


def _scatter(*inputs: Any, keys: Sequence[Key], starts: Shape, shape: Shape) -> Any:
    dtype = np.result_type(*{np.result_type(x) for x in inputs[: len(keys)]})
    total = np.zeros(shape, accumulator(dtype, most_terms(inputs, keys)))
    arrays = iter(inputs[len(keys) :])
    for values, key in zip(inputs, keys, strict=False):
        place = fill(key, arrays)
        kinds = {np.asarray(part).dtype.kind for part in place} if ARRAY in key else set()
        if kinds <= {"b"}:  # slices and masks reach no element twice
            total[place] += values
        elif kinds == {"i"} and np.size(values) > FLATTEN_FROM:
            width = math.prod(shape[len(key) :])
            flat = np.ravel_multi_index(place, shape[: len(key)], mode="wrap").reshape(-1, 1)
            flat = flat * width + np.arange(width) if width > 1 else flat
            np.add.at(
                total.reshape(-1),
                flat.reshape(-1),
                values.astype(total.dtype, copy=False).reshape(-1),
            )
        else:
            np.add.at(total, place, values)  # unlike +=, this counts a repeated index each time
    return total.astype(dtype, copy=False)


def most_terms(inputs: Sequence[Any], keys: Sequence[Key]) -> int:
    """How many numbers a scatter could add into one element, were its indices all the same."""
    arrays, terms = iter(inputs[len(keys) :]), 0
    for key in keys:
        indices = [next(arrays) for _ in range(key.count(ARRAY))]
        shapes = {shape_of(x) for x in indices if dtype_of(x).kind != "b"}
        terms += math.prod(
            np.broadcast_shapes(*shapes) if len(shapes) > 1 else next(iter(shapes), ())
        )
    return terms


getitem_op: Op = _Index(
    "getitem",
    _getitem,
    lambda _, g, out, inputs, key: scatter([(g, key, inputs[1:])], shape_of(inputs[0])),
    affine=True,
    selects=True,
)
scatter_op = _Scatter("scatter", _scatter, getitem_op, affine=True)


def arange(length: Any, dtype: Any = None) -> Any:
    """`np.arange`, also for the symbol that the compiler gives for a length that varies."""
    return length.arange(dtype) if hasattr(length, "arange") else np.arange(length, dtype=dtype)


def grid(shape: Shape) -> list[Any]:
    """For each axis, an index array of every place along it, as from a sparse `np.indices`."""
    ones = (1,) * len(shape)
    return [arange(n).reshape((*ones[:a], n, *ones[a + 1 :])) for a, n in enumerate(shape)]


def scatter(pieces: Sequence[Piece], shape: Shape) -> Any:
    """Zeros of this shape, with each piece added at its place."""
    values, keys, arrays = zip(*pieces, strict=True)
    starts = tuple(itertools.accumulate(map(len, arrays), initial=len(values)))
    return scatter_op(*values, *itertools.chain(*arrays), keys=keys, starts=starts, shape=shape)


def getitem(x: Array, index: Any) -> Array:
    """`x[index]`, for every kind of index that NumPy takes."""
    key, arrays = key_of(x, index)
    return getitem_op(x, *arrays, key=key)


def key_of(x: Numeric, index: Any) -> tuple[Key, list[object]]:
    """An index as a key, and the index arrays that belong in it."""
    key: list[Any] = []
    arrays: list[object] = []
    for part in index if type(index) is tuple else (index,):
        if type(part) in (int, slice) or part is None or part is Ellipsis:
            key.append(part)
        elif issubclass(type(part), np.integer):
            key.append(int(part))
        else:
            key.append(ARRAY)
            arrays.append(_index_array(x, part))
    return tuple(key), arrays


def _index_array(x: Numeric, part: Any) -> Any:
    array: Any = part if isinstance(part, Operand) else np.asarray(part)
    if array.size == 0 and isinstance(part, (list, tuple)):
        return array.astype(np.intp)
    if array.dtype.kind not in "biu":
        raise IndexingError(
            f"getitem of {describe(x)}: an index holds integers or booleans, not {array.dtype}"
        )
    return array


def take(a: Array, indices: Any, axis: int | None = None, out: None = None) -> Array:
    a, axis = flat_unless("take", a, axis)
    no_out("take", a, out)
    if dtype_of(indices := _index_array(a, indices)).kind == "b":  # 0 and 1 here, not a mask
        indices = indices.astype(np.intp)
    return getitem(a, along(axis, indices))


def flat_unless(name: str, x: Array, axis: int | None) -> tuple[Array, int]:
    """x and the axis to work along. With no axis, NumPy works along the flattened array."""
    x = as_array(x)
    return (ravel(x), 0) if axis is None else (x, axis_of(name, x, axis))


def take_along_axis(arr: Array, indices: Any, axis: int | None = -1) -> Array:
    (arr, axis), indices = flat_unless("take_along_axis", arr, axis), as_array(indices)
    if len(shape_of(indices)) != len(shape_of(arr)) or dtype_of(indices).kind not in "iu":
        raise ShapeError(
            f"take_along_axis of {describe(arr, indices)}: the indices must be integers, "
            "with as many axes as the array"
        )
    return getitem(arr, places_along(shape_of(arr), indices, axis))


def places_along(shape: Shape, indices: Any, axis: int) -> Key:
    """One index array for each axis: `indices` for this one, and every place along the others."""
    places = grid(shape)
    return (*places[:axis], indices, *places[axis + 1 :])


@pytorch_keywords
def flip(m: Array, axis: Axis = None) -> Array:
    m = as_array(m)
    axes = axes_of("flip", m, axis)
    steps = (-1 if a in axes else None for a in range(len(shape_of(m))))
    return getitem(m, tuple(slice(None, None, step) for step in steps))


@pytorch_keywords
@unambiguous(check_split)
def split(ary: Array, indices_or_sections: int | Sequence[int], axis: int = 0) -> list[Array]:
    ary = as_array(ary)
    axis = axis_of("split", ary, axis)
    length, cuts = shape_of(ary)[axis], indices_or_sections
    if isinstance(cuts, (int, np.integer)):
        if cuts < 1 or length % cuts:
            raise ShapeError(f"split of {describe(ary)}: {length} is not {cuts} equal parts")
        cuts = [length // cuts * part for part in range(1, cuts)]
    edges = itertools.pairwise([0, *cuts, length])
    return [getitem(ary, along(axis, slice(start, stop))) for start, stop in edges]


def pad(array: Array, pad_width: Any, mode: str = "constant", constant_values: Any = 0) -> Array:
    array = as_array(array)
    shape = shape_of(array)
    if mode not in ("constant", "edge", "reflect", "symmetric", "wrap"):
        raise ShapeError(
            f"pad of {describe(array)}: mode {mode!r} has no gradient; "
            "use constant, edge, reflect, symmetric or wrap"
        )
    try:
        widths = np.broadcast_to(pad_width, (len(shape), 2))
        inside = np.pad(np.ones(shape, bool), widths)
    except (ValueError, TypeError) as error:
        raise ShapeError(
            f"pad of {describe(array)}: bad pad_width {pad_width!r}: {error}"
        ) from error
    if mode != "constant" and shape:
        style: Any = mode
        sources = [np.pad(np.arange(n), w, style) for n, w in zip(shape, widths, strict=True)]
        return getitem(array, np.ix_(*sources))
    padded = array
    for axis, ends in enumerate(widths):
        lengths = shape_of(padded)
        before, after = (np.zeros((*lengths[:axis], n, *lengths[axis + 1 :]), bool) for n in ends)
        if ends.any() or not widths.any():  # an axis without padding needs no copy
            parts = [before] * bool(ends[0]) + [padded] + [after] * bool(ends[1])
            padded = concatenate(parts, axis)
    if isinstance(constant_values, (int, float)) and constant_values == 0:
        return padded
    border = constant_values
    if np.ndim(constant_values):
        dtype = dtype_of(array)
        if dtype.kind != "f":
            dtype = np.promote_types(dtype, np.asarray(constant_values).dtype)
        border = np.pad(np.zeros(shape, dtype), widths, constant_values=constant_values)
    padded = where(inside, padded, border)
    return padded


def diagonal(a: Array, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    a = moveaxis(a, axes_of("diagonal", as_array(a), (axis1, axis2)), (-2, -1))
    return getitem(a, (..., *_diagonal_places(shape_of(a)[-2:], offset)))


@pytorch_keywords
def diag(v: Array, k: int = 0) -> Array:
    """A matrix's diagonal, or the matrix that has this vector as its diagonal."""
    v = as_array(v)
    if len(shape_of(v)) == 2:
        return diagonal(v, k)
    if len(shape_of(v)) != 1:
        raise ShapeError(f"diag of {describe(v)}: it takes a vector or a matrix")
    columns = pad(v, (max(k, 0), max(-k, 0)))
    matrix: Array = where(np.eye(len(columns), k=k, dtype=bool), columns, v.dtype.type(0))
    return matrix


def _diagonal_places(shape: Shape, offset: int) -> tuple[Any, Any]:
    rows = np.arange(max(-offset, 0), min(shape[0], shape[1] - offset))
    return rows, rows + offset


def repeat(a: Array, repeats: Any, axis: int | None = None) -> Array:
    x, axis = flat_unless("repeat", a, axis)
    try:
        sources = np.repeat(np.arange(shape_of(x)[axis]), repeats)
    except (ValueError, TypeError) as error:
        raise ShapeError(f"repeat of {describe(a)}: bad repeats {repeats!r}: {error}") from error
    return getitem(x, along(axis, sources))


@pytorch_keywords
def roll(a: Array, shift: int | Sequence[int], axis: Axis = None) -> Array:
    a = as_array(a)
    if axis is None:
        return reshape(roll(ravel(a), shift, 0), shape_of(a))
    for steps, given in np.broadcast(shift, axis):
        number = axis_of("roll", a, given)
        cut = -int(steps) % max(shape_of(a)[number], 1)
        a = concatenate(split(a, indices_or_sections=[cut], axis=number)[::-1], number)
    return a
