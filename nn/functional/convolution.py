"""Convolution and pooling. Each slides a window over its input, and makes one number of each."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from autograd import ops
from autograd.engine.op import Op
from autograd.engine.support.arrays import Numeric, Shape, Tensor
from autograd.engine.value import Value
from autograd.errors import DataError, ShapeError, describe
from autograd.ops.arguments import as_shape
from autograd.ops.elementwise import or_nan
from autograd.ops.reductions import count, kept, largest, max_op
from nn.checks import one_of, whole
from nn.functional.inputs import as_input, as_value

Size = int | Sequence[int]  # one number for all the axes that a window slides along, or one each
Margins = list[tuple[int, int]]  # the padding before and after each of those axes
# PyTorch's name for each way to pad, and NumPy's.
PADDING_MODES = {"zeros": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}


def conv1d(
    input: ArrayLike,
    weight: ArrayLike,
    bias: ArrayLike | None = None,
    stride: Size = 1,
    padding: Size | str = 0,
    dilation: Size = 1,
    groups: int = 1,
    *,
    padding_mode: str = "zeros",
) -> Value:
    """Slide kernels (out_channels, in_channels / groups, k) along (batch, in_channels, length)."""
    return convolution(1, input, weight, bias, stride, padding, dilation, groups, padding_mode)


def conv2d(
    input: ArrayLike,
    weight: ArrayLike,
    bias: ArrayLike | None = None,
    stride: Size = 1,
    padding: Size | str = 0,
    dilation: Size = 1,
    groups: int = 1,
    *,
    padding_mode: str = "zeros",
) -> Value:
    """Slide kernels (out_channels, in_channels / groups, k, k) over (batch, in_channels, h, w)."""
    return convolution(2, input, weight, bias, stride, padding, dilation, groups, padding_mode)


def convolution(
    dims: int,
    input: ArrayLike,
    weight: ArrayLike,
    bias: ArrayLike | None,
    stride: Size,
    padding: Size | str,
    dilation: Size,
    groups: int,
    padding_mode: str,
) -> Value:
    """As in all of deep learning, this is a cross-correlation: the kernels are not flipped."""
    name, w, groups = f"conv{dims}d", as_value(weight), whole("groups", groups)
    x, b = as_input(input, w.dtype), None if bias is None else as_input(bias, w.dtype)
    _check_kernels(name, dims, x, w, b, groups)
    kernel = w.shape[2:]
    stride, dilation = per_axis("stride", stride, dims), per_axis("dilation", dilation, dims)
    margins = margins_for(padding, kernel, stride, dilation)
    windows = _windows(name, _padded(name, x, margins, padding_mode), kernel, stride, dilation)

    # n: sample, c: input channel, o: output channel, hw: which window, ij: where in that window
    n, hw, ij = "n" * (x.ndim - dims - 1), "hw"[-dims:], "ij"[-dims:]
    if groups == 1:
        out: Value = ops.einsum(f"{n}c{hw}{ij},oc{ij}->{n}o{hw}", windows, w)
    else:  # g: group. Each has its own share of the channels, both in and out
        batch, places = x.shape[: len(n)], windows.shape[len(n) + 1 : -dims]
        windows = windows.reshape((*batch, groups, w.shape[1], *places, *kernel))
        grouped = w.reshape((groups, len(w) // groups, *w.shape[1:]))
        out = ops.einsum(f"{n}gc{hw}{ij},goc{ij}->{n}go{hw}", windows, grouped)
        out = out.reshape((*batch, len(w), *places))
    return out if b is None else out + b.reshape((len(w),) + (1,) * dims)


def _first_max_rule(g: Numeric, out: Numeric, x: Tensor, axis: Shape, keepdims: bool) -> Any:
    shape = [n if a in axis else 1 for a, n in enumerate(x.shape)]
    countdown = np.arange(count(x, axis), 0, -1, dtype=x.dtype).reshape(shape)
    ranks = ops.where(or_nan(x == kept(out, x, axis), x), countdown, 0.0)
    return ops.where(countdown == largest(ranks, axis), kept(g, x, axis), 0.0)


# `max` shares the gradient among ties. In pooling, PyTorch gives it all to the first of them.
first_max_op = Op(
    "max",
    lambda x, axis, keepdims: max_op(x, axis=axis, keepdims=keepdims),
    _first_max_rule,
    composite=True,
    selects=True,
)


def max_pool2d(
    input: ArrayLike,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    dilation: Size = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Value:
    """The largest element of each window. Of equal ones, the first gets the gradient."""
    if return_indices:
        raise DataError("max_pool2d does not support return_indices=True: it gives only the maxima")
    name, x = "max_pool2d", as_value(input)
    kernel, stride, padding = pooling_sizes(kernel_size, stride, padding)
    dilation = per_axis("dilation", dilation, 2)
    margins = _pooling_margins(name, x, _spans(kernel, dilation), stride, padding, ceil_mode)
    windows = _windows(name, _padded(name, x, margins, fill=-math.inf), kernel, stride, dilation)
    maxima: Value = first_max_op(windows, axis=(x.ndim, x.ndim + 1), keepdims=False)
    return maxima


def avg_pool2d(
    input: ArrayLike,
    kernel_size: Size,
    stride: Size | None = None,
    padding: Size = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Value:
    """The mean of each window. What `ceil_mode` lets overhang the padding is never counted."""
    name, x = "avg_pool2d", as_value(input)
    kernel, stride, padding = pooling_sizes(kernel_size, stride, padding)
    margins = _pooling_margins(name, x, kernel, stride, padding, ceil_mode)
    windows: Value = _windows(name, _padded(name, x, margins), kernel, stride)
    if divisor_override is not None:
        return windows.sum((-2, -1)) / whole("divisor_override", divisor_override)
    counted = np.pad(np.ones(x.shape[-2:], x.dtype), margins, constant_values=count_include_pad)
    counted[x.shape[-2] + 2 * padding[0] :] = counted[:, x.shape[-1] + 2 * padding[1] :] = 0
    if counted.all():
        return windows.mean((-2, -1))
    means: Value = windows.sum((-2, -1)) / _windows(name, counted, kernel, stride).sum((-2, -1))
    return means


# Windows and padding


def _spans(kernel: Shape, dilation: Shape) -> Shape:
    """How far a kernel reaches, once `dilation` has spread its elements apart."""
    return tuple(d * (k - 1) + 1 for k, d in zip(kernel, dilation, strict=True))


def _windows(name: str, x: Any, kernel: Shape, stride: Shape, dilation: Shape = (1, 1)) -> Any:
    """The windows over the last axes of x. Their own axes come after those."""
    spans, sizes = _spans(kernel, dilation), x.shape[-len(kernel) :]
    if any(span > size for span, size in zip(spans, sizes, strict=True)):
        raise ShapeError(
            f"{name}: a window that spans {spans} does not fit an input of {sizes}, padding "
            "included: use a smaller kernel, more padding, or fewer layers that shrink the input"
        )
    windows = ops.sliding_window_view(x, spans, range(-len(kernel), 0), step=stride)
    if spans == kernel:
        return windows
    return windows[(..., *(slice(None, None, d) for d in dilation))]


def _padded(name: str, x: Any, margins: Margins, mode: str = "zeros", fill: float = 0.0) -> Any:
    style = PADDING_MODES[one_of("padding_mode", mode, PADDING_MODES)]
    for size, widest in zip(x.shape[-len(margins) :], map(max, margins), strict=True):
        if widest > {"reflect": size - 1, "circular": size}.get(mode, math.inf):
            raise ShapeError(
                f"{name} of {describe(x)}: it is too small for {widest} of {mode} padding"
            )
    if not any(map(any, margins)):
        return x
    return ops.pad(x, [(0, 0)] * (x.ndim - len(margins)) + margins, style, fill)


def margins_for(padding: Size | str, kernel: Shape, stride: Shape, dilation: Shape) -> Margins:
    """A convolution's `padding` in numbers. "same" keeps the input's size, and "valid" is none."""
    if not isinstance(padding, str):
        return [(p, p) for p in per_axis("padding", padding, len(kernel), least=0)]
    if one_of("padding", padding, ("same", "valid")) == "valid":
        return [(0, 0)] * len(kernel)
    if max(stride) > 1:
        raise DataError(f"padding='same' needs a stride of 1, not {stride}: give it as a number")
    return [((span - 1) // 2, span // 2) for span in _spans(kernel, dilation)]


def _pooling_margins(
    name: str, x: Tensor, spans: Shape, stride: Shape, padding: Shape, ceil_mode: bool
) -> Margins:
    """With `ceil_mode`, a last window may overhang the padding, if it starts before that."""
    _check_axes(name, 2, x)
    margins = []
    for size, span, step, pad in zip(x.shape[-2:], spans, stride, padding, strict=True):
        overhang = (span - size - 2 * pad) % step
        last_start = size + pad + overhang - span
        margins.append(
            (pad, pad + overhang if ceil_mode and 0 <= last_start + pad < size + pad else pad)
        )
    return margins


# Checking arguments


def per_axis(name: str, size: Size, dims: int, least: int = 1) -> Shape:
    sizes = tuple(whole(name, n, least) for n in as_shape(size))
    if len(sizes) not in (1, dims):
        raise DataError(f"{name} must be one integer, or one for each of {dims} axes, not {size}")
    return sizes * (dims // len(sizes))


def pooling_sizes(kernel_size: Size, stride: Size | None, padding: Size) -> tuple[Shape, ...]:
    """The three as pairs. Without a stride, the windows lie side by side."""
    kernel, pads = per_axis("kernel_size", kernel_size, 2), per_axis("padding", padding, 2, least=0)
    if any(2 * pad > k for pad, k in zip(pads, kernel, strict=True)):
        raise DataError(f"padding must be at most half of kernel_size {kernel}, but got {padding}")
    return kernel, kernel if stride is None else per_axis("stride", stride, 2), pads


def _check_axes(name: str, dims: int, x: Tensor) -> None:
    if x.ndim - dims not in (1, 2):
        axes = "channels, length" if dims == 1 else "channels, height, width"
        raise ShapeError(f"{name} takes (batch, {axes}) or ({axes}), but got {describe(x)}")


def _check_kernels(name: str, dims: int, x: Tensor, w: Value, b: Any, groups: int) -> None:
    if w.ndim != dims + 2 or len(w) % groups:
        raise ShapeError(
            f"{name} of {describe(x, w)}: the weight must be (out_channels, in_channels / groups"
            f"{', k' * dims}), with out_channels a multiple of groups={groups}"
        )
    if b is not None and b.shape != w.shape[:1]:
        raise ShapeError(f"{name} of {describe(x, w, b)}: the bias must have shape {w.shape[:1]}")
    _check_axes(name, dims, x)
    wanted, found = w.shape[1] * groups, x.shape[-dims - 1]
    if found != wanted:
        advice = f"the channels are axis {x.ndim - dims - 1}"
        if x.shape[-1] == wanted:
            advice = f"if they come last, move them with np.moveaxis(x, -1, {x.ndim - dims - 1})"
        elif wanted == 1 and x.ndim == dims + 1:
            advice = "if that is a batch, give it an axis for the channel with x[:, None]"
        raise ShapeError(
            f"{name} has in_channels={wanted}, but got {found} channels in {describe(x)}: {advice}"
        )
