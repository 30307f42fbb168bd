"""Operations that rearrange elements. Each gradient is the rearrangement undone."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from autograd.errors import DataError, ShapeError
from autograd.op import Array, Op, Operand, Shape, Variadic, describe, dtype_of, shape_of
from autograd.ops.arguments import Axis, as_array, axes_of, axis_of


def _broadcast(x: Any, shape: Shape) -> Any:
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
    lambda g, out, x, shape: reshape(g, shape_of(x)),
    affine=True,
)
transpose_op: Op = Op(
    "transpose",
    lambda x, axes: np.asarray(x).transpose(axes),
    lambda g, out, x, axes: transpose(g, sorted(range(len(axes)), key=axes.__getitem__)),
    affine=True,
)
broadcast_op = Op("broadcast_to", _broadcast, lambda g, out, x, shape: g, affine=True)
number_op = Op("number", float, lambda g, out, x: g, affine=True)
astype_op = Op(
    "astype", lambda x, dtype: np.array(x, dtype)[()], lambda g, out, x, dtype: g, affine=True
)
concatenate_op = Variadic(
    "concatenate",
    lambda *parts, axis, edges: np.concatenate(parts, axis),
    lambda i, g, out, parts, axis, edges: g[along(axis, slice(edges[i], edges[i + 1]))],
    affine=True,
)
stack_op = Variadic(
    "stack",
    lambda *parts, axis: np.stack(parts, axis) if axis else _rows(parts),
    lambda i, g, out, parts, axis: g[along(axis, i)],
    affine=True,
)


def along(axis: int, index: Any) -> tuple[Any, ...]:
    """The key that applies `index` to one axis."""
    return (slice(None),) * axis + (index,)


def reshape(x: Array, shape: int | Sequence[int]) -> Array:
    return reshape_op(as_array(x), shape=tuple(shape) if isinstance(shape, Iterable) else (shape,))


def ravel(x: Array) -> Array:
    return reshape(x, -1)


def transpose(x: Array, axes: Sequence[int] | None = None) -> Array:
    x = as_array(x)
    order = axes_of("transpose", x, axes)
    return transpose_op(x, axes=order[::-1] if axes is None else order)


def swapaxes(x: Array, axis1: int, axis2: int) -> Array:
    x = as_array(x)
    order = list(range(len(shape_of(x))))
    first, second = axis_of("swapaxes", x, axis1), axis_of("swapaxes", x, axis2)
    order[first], order[second] = second, first
    return transpose(x, order)


def matrix_transpose(x: Array) -> Array:
    return swapaxes(x, -1, -2)


def moveaxis(x: Array, source: int | Sequence[int], destination: int | Sequence[int]) -> Array:
    x = as_array(x)
    sources, places = axes_of("moveaxis", x, source), axes_of("moveaxis", x, destination)
    if len(sources) != len(places):
        raise ShapeError(f"moveaxis of {describe(x)}: give one destination for each source")
    order = [axis for axis in range(len(shape_of(x))) if axis not in sources]
    for place, axis in sorted(zip(places, sources, strict=True)):
        order.insert(place, axis)
    return transpose(x, order)


def squeeze(x: Array, axis: Axis = None) -> Array:
    x = as_array(x)
    shape, axes = shape_of(x), axes_of("squeeze", x, axis)
    if axis is not None and any(shape[a] != 1 for a in axes):
        raise ShapeError(f"squeeze of {describe(x)}: axis {axis} does not have length 1")
    return reshape(x, [n for a, n in enumerate(shape) if n != 1 or a not in axes])


def expand_dims(x: Array, axis: int | Sequence[int]) -> Array:
    x = as_array(x)
    shape = list(shape_of(x))
    added = len(axis) if isinstance(axis, Sequence) else 1
    for position in sorted(axes_of("expand_dims", x, axis, added)):
        shape.insert(position, 1)
    return reshape(x, shape)


def broadcast_to(x: Array, shape: int | Sequence[int]) -> Array:
    target = tuple(shape) if isinstance(shape, Iterable) else (shape,)
    return broadcast_op(as_array(x), shape=target)


def astype(x: Array, dtype: DTypeLike) -> Array:
    x, target = as_array(x), np.dtype(dtype)
    if hasattr(type(x), "grad") and target not in (np.float32, np.float64):
        raise DataError(
            f"astype of {describe(x)}: a Value holds float32 or float64, not {target}; "
            "convert its .data, which has no gradient"
        )
    return astype_op(x, dtype=target)


def cast(x: Array, dtype: np.dtype[Any]) -> Array:
    """`astype`, but only where the dtype differs."""
    return x if dtype_of(x) == dtype else astype_op(x, dtype=dtype)


def concatenate(arrays: Iterable[Any], axis: int | None = 0) -> Any:
    parts = _parts("concatenate", arrays)
    if axis is None:
        parts, axis = [ravel(part) for part in parts], 0
    axis = axis_of("concatenate", parts[0], axis)
    lengths = (sum(shape_of(part)[axis : axis + 1]) for part in parts)
    edges: Shape = tuple(itertools.accumulate(lengths, initial=0))
    return concatenate_op(*parts, axis=axis, edges=edges)


def stack(arrays: Iterable[Any], axis: int = 0) -> Any:
    """Join along a new axis. This is how a list of scalar Values, nested or not, becomes one."""
    parts = _parts("stack", arrays)
    return stack_op(*parts, axis=axis_of("stack", parts[0], axis, added=1))


def hstack(arrays: Iterable[Any]) -> Any:
    parts = [part if shape_of(part) else ravel(part) for part in _parts("hstack", arrays)]
    return concatenate(parts, 0 if parts[0].ndim == 1 else 1)


def vstack(arrays: Iterable[Any]) -> Any:
    parts = _parts("vstack", arrays)
    return concatenate(p if len(shape_of(p)) > 1 else reshape(p, (1, -1)) for p in parts)


def _parts(name: str, arrays: Iterable[Any]) -> list[Any]:
    parts = [stack(part) if _holds_operands(part) else as_array(part) for part in arrays]
    if not parts:
        raise ShapeError(f"{name} needs at least one array, and got none")
    return parts


def _holds_operands(x: Any) -> bool:
    return isinstance(x, (list, tuple)) and any(
        isinstance(item, Operand) or _holds_operands(item) for item in x
    )
