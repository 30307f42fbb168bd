"""Operations that rearrange elements. Each gradient is the rearrangement undone."""

import itertools
from collections.abc import Iterable, Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from autograd.engine.op import Op, Variadic
from autograd.engine.support.arrays import Array, Numeric, Shape, dtype_of, shape_of
from autograd.errors import DataError, ShapeError, describe
from autograd.ops.arguments import (
    Axis,
    as_array,
    as_shape,
    axes_of,
    axis_of,
    holds_operands,
    is_value,
    no_out,
)
from autograd.ops.habits import axis_order, pytorch_keywords

__all__ = [
    "astype", "broadcast_to", "concatenate", "expand_dims", "hstack", "matrix_transpose",
    "moveaxis", "ravel", "reshape", "squeeze", "stack", "swapaxes", "tile", "transpose", "vstack",
]  # fmt: skip


def _broadcast(x: Numeric, shape: Shape) -> Any:
    # A full array: NumPy's own view is slow to make, and slow in every product that reads it.
    if len(shape_of(x)) > len(shape):
        raise ValueError(f"it has more axes than {shape}")
    full = np.empty(shape, dtype_of(x))
    full[...] = x
    return full


def _rows(parts: Sequence[Any]) -> Any:
    if len(set(map(shape_of, parts))) > 1:
        raise ValueError("they must all have the same shape")
    return np.array(parts)  # far quicker than np.stack on many numbers


reshape_op: Op = Op(
    "reshape",
    lambda x, shape: np.asarray(x).reshape(shape),
    lambda g, out, x, shape: reshape_op(g, shape=shape_of(x)),
    affine=True,
    selects=True,
)
transpose_op: Op = Op(
    "transpose",
    lambda x, axes: np.asarray(x).transpose(axes),
    lambda g, out, x, axes: transpose(g, sorted(range(len(axes)), key=axes.__getitem__)),
    affine=True,
    selects=True,
)
broadcast_op = Op("broadcast_to", _broadcast, lambda g, out, x, shape: g, affine=True, selects=True)
number_op = Op("number", float, lambda g, out, x: g, affine=True, selects=True)
astype_op = Op(
    "astype",
    lambda x, dtype: np.array(x, dtype)[()],
    lambda g, out, x, dtype: g,
    affine=True,
    selects=True,
)
concatenate_op = Variadic(
    "concatenate",
    lambda *parts, axis, edges: np.concatenate(parts, axis),
    lambda i, g, out, parts, axis, edges: g[along(axis, slice(edges[i], edges[i + 1]))],
    affine=True,
    selects=True,
)
stack_op = Variadic(
    "stack",
    lambda *parts, axis: np.stack(parts, axis) if axis else _rows(parts),
    lambda i, g, out, parts, axis: g[along(axis, i)],
    affine=True,
    selects=True,
)


def along(axis: int, index: Any) -> tuple[Any, ...]:
    """The key that applies `index` to one axis."""
    return (slice(None),) * axis + (index,)


def reshape(a: Array, shape: int | Sequence[int], order: str = "C") -> Array:
    lengths = as_shape(shape)
    if order == "F":
        return transpose(reshape(transpose(a), lengths[::-1]))
    if order != "C":
        raise ShapeError(f"reshape of {describe(a)}: order is 'C' or 'F', not {order!r}")
    return reshape_op(as_array(a), shape=lengths)


def ravel(a: Array, order: str = "C") -> Array:
    return reshape(a, -1, order)


def transpose(a: Array, axes: Sequence[int] | None = None, *more: int) -> Array:
    a = as_array(a)
    order = axes_of("transpose", a, axis_order(a, (axes, *more)) if more else axes)
    if len(order) != len(shape_of(a)):
        raise ShapeError(f"transpose of {describe(a)}: {axes} must name each axis once")
    return transpose_op(a, axes=order[::-1] if axes is None else order)


def swapaxes(a: Array, axis1: int, axis2: int) -> Array:
    a = as_array(a)
    order = list(range(len(shape_of(a))))
    first, second = axis_of("swapaxes", a, axis1), axis_of("swapaxes", a, axis2)
    order[first], order[second] = second, first
    return transpose(a, order)


def matrix_transpose(x: Array) -> Array:
    return swapaxes(x, -1, -2)


def moveaxis(a: Array, source: int | Sequence[int], destination: int | Sequence[int]) -> Array:
    a = as_array(a)
    sources, places = axes_of("moveaxis", a, source), axes_of("moveaxis", a, destination)
    if len(sources) != len(places):
        raise ShapeError(f"moveaxis of {describe(a)}: give one destination for each source")
    order = [axis for axis in range(len(shape_of(a))) if axis not in sources]
    for place, axis in sorted(zip(places, sources, strict=True)):
        order.insert(place, axis)
    return transpose(a, order)


@pytorch_keywords
def squeeze(a: Array, axis: Axis = None) -> Array:
    a = as_array(a)
    shape, axes = shape_of(a), axes_of("squeeze", a, axis)
    if axis is not None and any(shape[i] != 1 for i in axes):
        raise ShapeError(f"squeeze of {describe(a)}: axis {axis} does not have length 1")
    return reshape(a, [n for i, n in enumerate(shape) if n != 1 or i not in axes])


def expand_dims(a: Array, axis: int | Sequence[int]) -> Array:
    a = as_array(a)
    shape = list(shape_of(a))
    added = len(axis) if isinstance(axis, Sized) else 1
    for position in sorted(axes_of("expand_dims", a, axis, added)):
        shape.insert(position, 1)
    return reshape(a, shape)


def broadcast_to(array: Array, shape: int | Sequence[int]) -> Array:
    return broadcast_op(as_array(array), shape=as_shape(shape))


def tile(A: Array, reps: int | Sequence[int]) -> Array:
    """Copies of A side by side: each axis gets a new one before it, to be broadcast along."""
    A, counts = as_array(A), as_shape(reps)
    pairs = list(itertools.zip_longest(counts[::-1], shape_of(A)[::-1], fillvalue=1))[::-1]
    spaced = reshape(A, [n for _, length in pairs for n in (1, length)])
    copies = broadcast_to(spaced, [n for pair in pairs for n in pair])
    return reshape(copies, [count * length for count, length in pairs])


def astype(x: Array, dtype: DTypeLike, *, copy: bool = True) -> Array:
    x, target = as_array(x), np.dtype(dtype)
    if is_value(x) and target not in (np.float32, np.float64):
        raise DataError(
            f"astype of {describe(x)}: a Value holds float32 or float64, not {target}; "
            "convert its .data, which has no gradient"
        )
    return astype_op(x, dtype=target) if copy else cast(x, target)


def cast(x: Array, dtype: np.dtype[Any]) -> Array:
    """`astype`, but only where the dtype differs."""
    return x if dtype_of(x) == dtype else astype_op(x, dtype=dtype)


@pytorch_keywords
def concatenate(
    arrays: Iterable[Any], axis: int | None = 0, out: None = None, *, dtype: DTypeLike | None = None
) -> Any:
    parts = _parts("concatenate", arrays, dtype, out)
    if axis is None:
        parts, axis = [ravel(part) for part in parts], 0
    axis = axis_of("concatenate", parts[0], axis)
    lengths = (sum(shape_of(part)[axis : axis + 1]) for part in parts)
    edges: Shape = tuple(itertools.accumulate(lengths, initial=0))
    return concatenate_op(*parts, axis=axis, edges=edges)


@pytorch_keywords
def stack(
    arrays: Iterable[Any], axis: int = 0, out: None = None, *, dtype: DTypeLike | None = None
) -> Any:
    """Join along a new axis. This is how a list of scalar Values, nested or not, becomes one."""
    parts = _parts("stack", arrays, dtype, out)
    return stack_op(*parts, axis=axis_of("stack", parts[0], axis, added=1))


def hstack(tup: Iterable[Any]) -> Any:
    parts = [part if shape_of(part) else ravel(part) for part in _parts("hstack", tup)]
    return concatenate(parts, 0 if parts[0].ndim == 1 else 1)


def vstack(tup: Iterable[Any]) -> Any:
    parts = _parts("vstack", tup)
    return concatenate(p if len(shape_of(p)) > 1 else reshape(p, (1, -1)) for p in parts)


def _parts(name: str, arrays: Iterable[Any], dtype: Any = None, out: None = None) -> list[Any]:
    parts = [stack(part) if holds_operands(part) else as_array(part) for part in arrays]
    if not parts:
        raise ShapeError(f"{name} needs at least one array, and got none")
    no_out(name, parts[0], out)
    return parts if dtype is None else [astype(part, dtype, copy=False) for part in parts]
