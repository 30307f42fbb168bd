"""Convolution: a linear layer that is applied to every window of its input.

As in all of deep learning, it is really a cross-correlation: the kernels are not flipped.
"""

import math
import re
from typing import Any

from numpy.typing import ArrayLike

from autograd import ops
from autograd.engine.op import Op
from autograd.engine.support.arrays import Shape, Tensor
from autograd.engine.value import Value
from autograd.errors import ShapeError, describe
from autograd.ops.contraction import einsum_op
from autograd.ops.reductions import total
from nn.checks import one_of, whole
from nn.functional.inputs import as_input, as_value
from nn.functional.windows import Size, Window, non_default

# PyTorch's name for each way to pad, and NumPy's.
PADDING_MODES = {"zeros": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}


def _product(subscripts: str, a: Tensor, b: Tensor, groups: int, upstream: int | None) -> Any:
    """An einsum for each group of channels, in the letters of a 2-D convolution.

    c and o: input and output channel, ij: where in a window, hw: which window, n: which sample
    """
    is_1d = a.ndim < subscripts.index(",")
    letters = re.sub("[hi]", "", subscripts) if is_1d else subscripts
    *terms, result = ("g" + term for term in re.split(",|->", letters))
    a, b = (x.reshape((groups, len(x) // groups, *x.shape[1:])) for x in (a, b))
    out = einsum_op(a, b, terms=tuple(terms), result=result, upstream=upstream)
    return out.reshape((groups * out.shape[1], *out.shape[2:]))


def _convolve(
    x: Tensor, w: Tensor, b: Any = None, groups: int = 1, upstream: int | None = None, **how: Any
) -> Any:
    window = Window(w.ndim - 2, w.shape[2:], **how)
    out = _product("cijhwn,ocij->ohwn", window.unfold(x), w, groups, upstream)
    if b is not None:
        out = out + b.reshape((len(w),) + (1,) * (w.ndim - 1))
    return window.batch_first(out, x.shape)


def _transpose(
    g: Tensor, w: Tensor, shape: Shape, groups: int = 1, upstream: int | None = None, **how: Any
) -> Any:
    """The gradient of the input: each output hands its kernel, times g, back to its window."""
    window = Window(w.ndim - 2, w.shape[2:], **how)
    windows = _product("ohwn,ocij->cijhwn", window.batch_last(g), w, groups, upstream)
    return window.fold(windows, shape)


def _correlate(
    x: Tensor, g: Tensor, shape: Shape, groups: int = 1, upstream: int | None = None, **how: Any
) -> Any:
    """The gradient of the kernels: the sum of the windows, each times the g of its output."""
    window = Window(len(shape) - 2, shape[2:], **how)
    return _product("cijhwn,ohwn->ocij", window.unfold(x), window.batch_last(g), groups, upstream)


def _bias_rule(g: Tensor, out: Tensor, x: Tensor, w: Tensor, b: Tensor, **_: Any) -> Any:
    channels = g.ndim - w.ndim + 1
    return total(g, tuple(a for a in range(g.ndim) if a != channels), keepdims=False)


# Each of these three is linear in both its factors, and has the other two as its rules. As in a
# matrix product, `upstream` says which factor is the gradient.
conv_op: Op = Op(
    "conv",
    _convolve,
    (
        lambda g, out, x, w, b=None, upstream=None, **how: conv_transpose_op(
            g, w, shape=x.shape, upstream=0, **how
        ),
        lambda g, out, x, w, b=None, upstream=None, **how: correlate_op(
            x, g, shape=w.shape, upstream=1, **how
        ),
        _bias_rule,
    ),
    composite=True,
    reads=[[1], [0], []],
)
conv_transpose_op: Op = Op(
    "conv_transpose",
    _transpose,
    (
        lambda g, out, y, w, shape, upstream=None, **how: conv_op(g, w, upstream=0, **how),
        lambda g, out, y, w, shape, upstream=None, **how: correlate_op(
            g, y, shape=w.shape, upstream=0, **how
        ),
    ),
    composite=True,
)
correlate_op: Op = Op(
    "correlate",
    _correlate,
    (
        lambda g, out, x, y, shape, upstream=None, **how: conv_transpose_op(
            y, g, shape=x.shape, upstream=1, **how
        ),
        lambda g, out, x, y, shape, upstream=None, **how: conv_op(x, g, upstream=1, **how),
    ),
    composite=True,
)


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
    name, w, groups = f"conv{dims}d", as_value(weight), whole("groups", groups)
    x, biases = as_input(input, w.dtype), () if bias is None else (as_input(bias, w.dtype),)
    _check_weights(name, dims, groups, w, *biases)
    window = Window(dims, w.shape[2:], stride, padding, dilation)
    _check_channels(name, dims, x, w.shape[1] * groups)
    window.check(name, x)
    if one_of("padding_mode", padding_mode, PADDING_MODES) != "zeros":
        x, padding = _padded(name, x, window.padding, padding_mode), 0
    how = non_default(
        stride=(stride, 1), padding=(padding, 0), dilation=(dilation, 1), groups=(groups, 1)
    )
    out: Value = conv_op(x, w, *biases, **how)
    return out


def _padded(name: str, x: Any, margins: list[tuple[int, int]], mode: str) -> Any:
    for size, widest in zip(x.shape[-len(margins) :], map(max, margins), strict=True):
        if widest > {"reflect": size - 1, "circular": size}.get(mode, math.inf):
            raise ShapeError(f"{name} of {describe(x)}: too small for {widest} of {mode} padding")
    return ops.pad(x, [(0, 0)] * (x.ndim - len(margins)) + margins, PADDING_MODES[mode])


def _check_weights(name: str, dims: int, groups: int, w: Value, b: Any = None) -> None:
    if w.ndim != dims + 2 or len(w) % groups:
        raise ShapeError(
            f"{name} got the weight {describe(w)}, but it must be (out_channels, in_channels / "
            f"groups{', k' * dims}), with out_channels a multiple of groups={groups}"
        )
    if b is not None and b.shape != w.shape[:1]:
        raise ShapeError(f"{name} got the bias {describe(b)}, but it must have shape {w.shape[:1]}")


def _check_channels(name: str, dims: int, x: Tensor, wanted: int) -> None:
    axis = x.ndim - dims - 1
    if axis not in (0, 1) or x.shape[axis] == wanted:  # `Window.check` counts the axes
        return
    advice = f"the channels are axis {axis}"
    if x.shape[-1] == wanted:
        advice = f"if they come last, move them with np.moveaxis(x, -1, {axis})"
    elif wanted == 1 and axis == 0:
        advice = "if that is a batch, give it an axis for the channel with x[:, None]"
    raise ShapeError(
        f"{name} has in_channels={wanted}, but got {x.shape[axis]} in {describe(x)}: {advice}"
    )
