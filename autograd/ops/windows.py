"""Sliding windows, on which convolution and pooling are written, and NumPy's `convolve`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib import stride_tricks

from autograd.engine.op import Op
from autograd.engine.support.arrays import Array, Numeric, Shape, Tensor, shape_of
from autograd.errors import DataError, ShapeError, describe
from autograd.ops.arguments import Axis, as_array, as_shape, axis_of
from autograd.ops.indexing import flip, pad, scatter
from autograd.ops.linalg import matrix_product
from autograd.ops.shapes import along, moveaxis, ravel, reshape

__all__ = ["convolve", "sliding_window_view"]


def _windows(x: Any, lengths: Shape, axes: Shape, steps: Shape) -> Any:
    windows = stride_tricks.sliding_window_view(x, lengths, axes)
    for axis, step in zip(axes, steps, strict=True):
        windows = windows[along(axis, slice(None, None, step))]
    return windows


def _rule(g: Tensor, out: Numeric, x: Tensor, lengths: Shape, axes: Shape, steps: Shape) -> Any:
    """An element gets the sum of its gradients in all the windows that hold it."""
    for axis, step in zip(axes[::-1], steps[::-1], strict=True):
        g = overlap_add(g, axis, x.shape[axis], step)
    return g


def overlap_add(windows: Tensor, axis: int, size: int, step: int, gap: int = 1) -> Any:
    """Add up windows, which lie along the last axis, each in its place on an axis of `size`.

    The windows start `step` apart, and the elements of each are `gap` apart.
    """
    *shape, length = windows.shape
    count = shape[axis]
    if length == step and gap == 1:  # they lie side by side, as in pooling
        shape[axis] *= length
        joined = reshape(moveaxis(windows, -1, axis + 1), shape)
        if shape[axis] == size:
            return joined
        parts = [(joined, slice(shape[axis]))]
    elif length <= count:  # one part for each place in a window
        parts = [(windows[..., i], _every(step, count, start=i * gap)) for i in range(length)]
    else:  # one part for each window
        across = moveaxis(windows, (axis, -1), (0, axis + 1))
        parts = [(across[i], _every(gap, length, start=i * step)) for i in range(count)]
    shape[axis] = size
    return scatter([(part, along(axis, place), []) for part, place in parts], tuple(shape))


def _every(step: int, count: int, start: int) -> slice:
    return slice(start, start + count * step, step)


windows_op = Op("sliding_window_view", _windows, _rule, affine=True, selects=True)


def sliding_window_view(
    x: Array, window_shape: int | Sequence[int], axis: Axis = None, *, step: int | Sequence[int] = 1
) -> Array:
    """Every window of this shape. As in NumPy, a window's own axes come after all those of x.

    The windows start `step` apart along each axis: that is a convolution's stride.

    >>> sliding_window_view(np.arange(5.0), 3, step=2)
    array([[0., 1., 2.],
           [2., 3., 4.]])
    """
    x, name = as_array(x), "sliding_window_view"
    shape, lengths = shape_of(x), as_shape(window_shape)
    axes = tuple(axis_of(name, x, a) for a in as_shape(range(len(shape)) if axis is None else axis))
    steps = as_shape(step) if np.iterable(step) else as_shape(step) * len(axes)
    if not all(isinstance(n, (int, np.integer)) and n > 0 for n in (*lengths, *steps)):
        raise DataError(
            f"{name} of {describe(x)}: a window's lengths and steps are positive integers, "
            f"not {window_shape!r} and {step!r}"
        )
    if not len(lengths) == len(steps) == len(axes) == len(set(axes)):
        raise ShapeError(
            f"{name} of {describe(x)}: give one length and one step for each axis, and each axis "
            f"once; got lengths {lengths}, steps {steps} and axes {axes}"
        )
    if any(length > shape[a] for length, a in zip(lengths, axes, strict=True)):
        raise ShapeError(f"{name} of {describe(x)}: a window of {lengths} does not fit axes {axes}")
    return windows_op(x, lengths=tuple(map(int, lengths)), axes=axes, steps=tuple(map(int, steps)))


def _convolve(a: Any, v: Any, mode: str, upstream: int | None = None) -> Any:
    """Each window of a, times v reversed. `upstream` is as for `matmul_op`."""
    padded = pad(a, len(v) - 1) if mode == "full" else a
    return matrix_product(sliding_window_view(padded, len(v)), flip(v), upstream)


def _signal_rule(g: Tensor, out: Tensor, a: Tensor, v: Tensor, mode: str, **_: Any) -> Any:
    return convolve_op(g, flip(v), mode="valid" if mode == "full" else "full", upstream=0)


def _kernel_rule(g: Tensor, out: Tensor, a: Tensor, v: Tensor, mode: str, **_: Any) -> Any:
    if mode == "full":
        return convolve_op(g, flip(a), mode="valid", upstream=0)
    return convolve_op(flip(a), g, mode="valid", upstream=1)


convolve_op: Op = Op("convolve", _convolve, (_signal_rule, _kernel_rule), composite=True)


def convolve(a: Any, v: Any, mode: str = "full") -> Any:
    """The convolution of two vectors. Its gradients are convolutions too."""
    a, v = (x if shape_of(x) else ravel(x) for x in (as_array(a), as_array(v)))
    if not (a.ndim == v.ndim == 1 and a.size and v.size):
        raise ShapeError(f"convolve of {describe(a, v)}: it takes two vectors that are not empty")
    if mode not in ("full", "same", "valid"):
        raise DataError(f"convolve of {describe(a, v)}: mode is full, same or valid, not {mode!r}")
    signal, kernel = (a, v) if len(a) >= len(v) else (v, a)
    if mode != "same":
        return convolve_op(signal, kernel, mode=mode)
    start = (len(kernel) - 1) // 2
    return convolve_op(signal, kernel, mode="full")[start : start + len(signal)]
