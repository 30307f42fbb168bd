"""The functions behind PyTorch's layers, where ours are called differently or are a step away."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from autograd import ops
from autograd.errors import DataError
from autograd.ops.indexing import scatter
from autograd.ops.shapes import along
from nn import functional as F
from nn.pytorch.methods import broadcast_tensors, norm

Function = Callable[..., Any]


def softmax(function: Function) -> Function:
    def of(x: Any, dim: int | None = None, _stacklevel: int = 0) -> Any:
        guess = 0 if np.ndim(x) in (0, 1, 3) else 1  # what PyTorch does without `dim`
        return function(x, guess if dim is None else dim)

    return of


def prelu(x: Any, weight: Any) -> Any:
    slopes = weight.reshape(-1, *[1] * (x.ndim - 2)) if x.ndim else weight[0]
    return np.where(x > 0, x, slopes * x)


def hardtanh(x: Any, min_val: float = -1.0, max_val: float = 1.0) -> Any:
    """Unlike `clip`, it has no gradient on a bound."""
    return np.where(x <= min_val, min_val, np.where(x >= max_val, max_val, x))


def glu(x: Any, dim: int = -1) -> Any:
    signal, gate = np.split(x, 2, dim)
    return signal * ops.sigmoid(gate)


def channel_dropout(x: Any, p: float = 0.5, training: bool = True) -> Any:
    if not training:
        return x
    return x * F.dropout(np.ones(x.shape[:2] + (1,) * (x.ndim - 2), x.dtype), p)


def dropout1d(x: Any, p: float = 0.5, training: bool = True) -> Any:
    """A matrix is one example, with a channel in each row."""
    is_batched = x.ndim == 3 or not training
    return channel_dropout(x, p, training) if is_batched else channel_dropout(x[None], p)[0]


def pad(x: Any, pad: Sequence[int], mode: str = "constant", value: float | None = None) -> Any:
    """The widths begin with the last axis, and a negative one crops."""
    pairs = list(zip(pad[::2], pad[1::2], strict=True))[::-1]
    widths = np.array([(0, 0)] * (x.ndim - len(pairs)) + pairs)
    if (crops := np.maximum(-widths, 0)).any():
        x = x[tuple(slice(a, n - b) for (a, b), n in zip(crops.tolist(), x.shape, strict=True))]
    mode = {"replicate": "edge", "circular": "wrap"}.get(mode, mode)
    return ops.pad(x, np.maximum(widths, 0), mode, value or 0)


def embedding_bag(
    indices: Any, weight: Any, offsets: Any = None, mode: str = "mean", sparse: bool = False
) -> Any:
    """Gradients are always dense, so `sparse` makes no difference to their numbers."""
    rows = F.embedding(indices, weight)
    if offsets is None:
        return rows.max(1) if mode == "max" else rows.mean(1) if mode == "mean" else rows.sum(1)
    if mode == "max":
        raise DataError('from_torch has no embedding_bag with mode="max" and offsets')
    bags = (offsets[:, None] <= np.arange(len(rows))).sum(0) - 1
    members = (bags == np.arange(len(offsets))[:, None]).astype(rows.dtype)
    sums = members @ rows
    return sums / np.maximum(members.sum(1, keepdims=True), 1) if mode == "mean" else sums


def local_response_norm(
    x: Any, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0
) -> Any:
    squares = pad(np.square(x), [0, 0] * (x.ndim - 2) + [size // 2, (size - 1) // 2])
    return x / (k + alpha * ops.sliding_window_view(squares, size, 1).mean(-1)) ** beta


def pairwise_distance(
    x1: Any, x2: Any, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False
) -> Any:
    return norm(x1 - x2 + eps, p, -1, keepdim)


# Normalization


def _per_channel(x: Any, weight: Any, bias: Any) -> Any:
    shape = (-1, *[1] * (x.ndim - 2))
    x = x if weight is None else x * weight.reshape(shape)
    return x if bias is None else x + bias.reshape(shape)


def group_norm(
    x: Any, num_groups: int, weight: Any = None, bias: Any = None, eps: float = 1e-5
) -> Any:
    groups = x.reshape(len(x), num_groups, -1)
    normalized = F.layer_norm(groups, groups.shape[-1], eps=eps)
    return _per_channel(normalized.reshape(x.shape), weight, bias)


def instance_norm(
    x: Any,
    weight: Any = None,
    bias: Any = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Any:
    """It takes no running statistics, so `use_input_stats` and `momentum` have no effect."""
    return group_norm(x, x.shape[1], weight, bias, eps)


def rms_norm(
    x: Any, normalized_shape: Sequence[int], weight: Any = None, eps: float | None = None
) -> Any:
    squares = np.mean(np.square(x), tuple(range(-len(normalized_shape), 0)), keepdims=True)
    x = x / np.sqrt(squares + (float(np.finfo(x.dtype).eps) if eps is None else eps))
    return x if weight is None else x * weight


def normalize(x: Any, p: float = 2.0, dim: Any = 1, eps: float = 1e-12) -> Any:
    return x / np.maximum(norm(x, p, dim, keepdim=True), eps)


def weight_norm(v: Any, g: Any, dim: int = 0) -> Any:
    others = [axis for axis in range(v.ndim) if axis != dim]
    return v * (g / (norm(v, 2, others, keepdim=True) if others else abs(v)))


def cosine_similarity(x1: Any, x2: Any, dim: int = 1, eps: float = 1e-8) -> Any:
    a, b = broadcast_tensors(x1, x2)
    return np.sum(normalize(a, 2, dim, eps) * normalize(b, 2, dim, eps), dim)


# Windows


def _each(size: Any, axes: int) -> tuple[Any, ...]:
    sizes = tuple(size) if isinstance(size, (tuple, list)) else (size,)
    return sizes * axes if len(sizes) == 1 else sizes


def pool1d(pool2d: Function) -> Function:
    """A sequence is an image of one row."""

    def of(
        x: Any, kernel_size: Any, stride: Any = None, padding: Any = 0, *rest: Any, **how: Any
    ) -> Any:
        kernel, stride = (1, *_each(kernel_size, 1)), (1, *_each(stride or kernel_size, 1))
        rows = pool2d(x[..., None, :], kernel, stride, (0, *_each(padding, 1)), *rest, **how)
        return rows[..., 0, :]

    return of


def adaptive_pool(axes: int, pool: Function) -> Function:
    """`pool(x, axis)` reduces one axis of a window."""

    def of(x: Any, output_size: Any, return_indices: bool = False) -> Any:
        if return_indices:
            raise DataError("from_torch has no return_indices=True for adaptive pooling")
        for axis, count in list(enumerate(_each(output_size, axes), x.ndim - axes))[::-1]:
            n = x.shape[axis]
            if count in (None, n):
                continue
            if n % count == 0:
                x = pool(x.reshape(*x.shape[:axis], count, -1, *x.shape[axis + 1 :]), axis + 1)
            else:
                spans = [
                    slice(i * n // count, math.ceil((i + 1) * n / count)) for i in range(count)
                ]
                x = np.stack([pool(x[along(axis, span)], axis) for span in spans], axis)
        return x

    return of


def conv_transpose(axes: int, conv: Function) -> Function:
    """It is a convolution by the flipped kernel, of the input with zeros between its elements."""

    def of(
        x: Any,
        weight: Any,
        bias: Any = None,
        stride: Any = 1,
        padding: Any = 0,
        output_padding: Any = 0,
        groups: int = 1,
        dilation: Any = 1,
    ) -> Any:
        settings = (_each(size, axes) for size in (stride, padding, output_padding, dilation))
        shape, places, crops = list(x.shape), [], []
        for axis, (step, crop, extra, gap) in enumerate(zip(*settings, strict=True), -axes):
            margin, span = gap * (weight.shape[axis] - 1), step * (x.shape[axis] - 1) + 1
            shape[axis] = span + 2 * margin + extra
            places.append(slice(margin, margin + span, step))
            crops.append(slice(crop, shape[axis] - crop))
        spread = scatter([(x, (..., *places), ())], tuple(shape))[..., *crops]
        by_group = weight.reshape(groups, -1, *weight.shape[1:]).swapaxes(1, 2)
        kernel = by_group.reshape(-1, *by_group.shape[2:])
        return conv(
            spread, np.flip(kernel, tuple(range(2, 2 + axes))), bias, 1, 0, dilation, groups
        )

    return of
