"""Pooling: the largest element of each window, or its mean. Each channel is pooled alone."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from autograd import ops
from autograd.engine.op import Op
from autograd.engine.support.arrays import Shape, Tensor
from autograd.engine.value import Value
from autograd.errors import DataError
from autograd.ops.elementwise import or_nan
from autograd.ops.reductions import largest, total
from nn.checks import whole
from nn.functional.inputs import as_value
from nn.functional.windows import Size, Window, non_default

KERNEL = (1, 2)  # the axes of an unfolded window


def pooling_window(kernel_size: Size, stride: Size | None = None, **how: Any) -> Window:
    """Without a stride, the windows lie side by side."""
    window = Window(2, kernel_size, kernel_size if stride is None else stride, **how)
    padding = how.get("padding")
    halves = zip(window.padding, window.kernel, strict=True)
    if isinstance(padding, str) or any(2 * before > k for (before, _), k in halves):
        raise DataError(f"pooling may pad by at most half its kernel_size, but got {padding!r}")
    return window


def _max_pool(x: Tensor, **how: Any) -> Any:
    window = pooling_window(**how)
    maxima = largest(window.unfold(x, -math.inf), KERNEL) + 0.0  # so a tie of 0 and −0 gives 0
    return window.batch_first(maxima[:, 0, 0], x.shape)


def _winners(window: Window, x: Tensor) -> Any:
    """Where each unfolded window has its maximum. Of equal elements, the first wins."""
    elements = window.unfold(x, -math.inf)
    # Number the elements from the first down to 1, so the first maximum has the highest number.
    countdown = np.arange(math.prod(window.kernel), 0, -1, dtype=x.dtype)
    countdown = countdown.reshape((*window.kernel, 1, 1, 1))
    if window.padded(x.shape) != x.shape[-2:]:  # the padding must not win, even against −∞
        countdown = countdown * window.unfold(np.ones((1, *x.shape[-2:]), x.dtype))
    is_largest = or_nan(elements == largest(elements, KERNEL), elements)
    return countdown == largest(is_largest * countdown, KERNEL)


def _max_unpool(g: Tensor, x: Tensor, **how: Any) -> Any:
    window = pooling_window(**how)
    shares = ops.where(_winners(window, x), window.batch_last(g)[:, None, None], 0.0)
    return window.fold(shares, x.shape)


def _max_unpool_rule(g: Tensor, out: Tensor, y: Tensor, x: Tensor, **how: Any) -> Any:
    window = pooling_window(**how)
    picked = ops.where(_winners(window, x), window.unfold(g), 0.0)
    return window.batch_first(total(picked, KERNEL, keepdims=False), x.shape)


max_pool_op = Op(
    "max_pool", _max_pool, lambda g, out, x, **how: max_unpool_op(g, x, **how), composite=True
)
max_unpool_op: Op = Op("max_unpool", _max_unpool, (_max_unpool_rule, None), composite=True)


def _averaging(
    shape: Shape, count_include_pad: bool = True, divisor_override: int | None = None, **how: Any
) -> tuple[Window, Any]:
    """The window, and what the sum at each of its places is divided by."""
    window = pooling_window(**how)
    if divisor_override is not None:
        return window, whole("divisor_override", divisor_override)
    counted = np.pad(np.ones(shape[-2:]), window.padding, constant_values=count_include_pad)
    unpadded = Window(2, window.kernel, window.stride)
    overhangs = [(0, n - m) for n, m in zip(window.padded(shape), counted.shape, strict=True)]
    counts = unpadded.unfold(np.pad(counted, overhangs)[None]).sum(KERNEL, np.float32)
    return window, float(counts.max()) if counts.min() == counts.max() else counts


def _avg_pool(x: Tensor, **how: Any) -> Any:
    window, divisor = _averaging(x.shape, **how)
    return window.batch_first(total(window.unfold(x), KERNEL, keepdims=False) / divisor, x.shape)


def _avg_unpool(g: Tensor, shape: Shape, **how: Any) -> Any:
    window, divisor = _averaging(shape, **how)
    share = (window.batch_last(g) / divisor)[:, None, None]
    shares = ops.broadcast_to(share, (len(share), *window.kernel, *share.shape[3:]))
    return window.fold(shares, shape)


avg_pool_op: Op = Op(
    "avg_pool",
    _avg_pool,
    lambda g, out, x, **how: avg_unpool_op(g, shape=x.shape, **how),
    composite=True,
    affine=True,
)
avg_unpool_op: Op = Op(
    "avg_unpool",
    _avg_unpool,
    lambda g, out, y, shape, **how: avg_pool_op(g, **how),
    composite=True,
    affine=True,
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
    x, how = _checked("max_pool2d", input, kernel_size, stride, padding, dilation, ceil_mode)
    return max_pool_op(x, **how)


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
    x, how = _checked("avg_pool2d", input, kernel_size, stride, padding, 1, ceil_mode)
    how |= non_default(
        count_include_pad=(count_include_pad, True), divisor_override=(divisor_override, None)
    )
    return avg_pool_op(x, **how)


def _checked(
    name: str,
    input: ArrayLike,
    kernel_size: Size,
    stride: Size | None,
    padding: Size,
    dilation: Size,
    ceil_mode: bool,
) -> tuple[Value, dict[str, Any]]:
    """The input as a Value, and the settings for a pooling op."""
    x = as_value(input)
    window = pooling_window(
        kernel_size, stride, padding=padding, dilation=dilation, ceil_mode=ceil_mode
    )
    window.check(name, x)
    return x, non_default(
        kernel_size=(kernel_size, None),
        stride=(None if window.stride == window.kernel else stride, None),
        padding=(padding, 0),
        dilation=(dilation, 1),
        ceil_mode=(ceil_mode, False),
    )
