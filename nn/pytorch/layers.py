"""The functions behind PyTorch's layers, where ours are called differently or are a step away."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from autograd import ops
from autograd.engine.value import Value
from autograd.errors import DataError, ShapeError, describe
from autograd.ops.shapes import along
from nn import functional as F
from nn.functional.inputs import as_value
from nn.functional.recurrent import Cell, Namer, State, Weights, unroll
from nn.functional.reduction import reduced
from nn.pytorch.methods import broadcast_tensors, norm

Function = Callable[..., Any]


def softmax(function: Function) -> Function:
    def of(x: Any, dim: int | None = None, _stacklevel: int = 0) -> Any:
        guess = 0 if np.ndim(x) in (0, 1, 3) else 1  # what PyTorch does without `dim`
        return function(x, guess if dim is None else dim)

    return of


def prelu(x: Any, weight: Any) -> Any:
    slopes = weight.reshape(-1, *[1] * (x.ndim - 2)) if x.ndim > 2 else weight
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


def pad(x: Any, pad: Sequence[int], mode: str = "constant", value: float | None = None) -> Any:
    """The widths begin with the last axis, and a negative one crops."""
    pairs = list(zip(pad[::2], pad[1::2], strict=True))[::-1]
    widths = np.array([(0, 0)] * (x.ndim - len(pairs)) + pairs)
    if (crops := np.maximum(-widths, 0)).any():
        x = x[tuple(slice(a, n - b) for (a, b), n in zip(crops.tolist(), x.shape, strict=True))]
    mode = {"replicate": "edge", "circular": "wrap"}.get(mode, mode)
    return ops.pad(x, np.maximum(widths, 0), mode, value or 0)


def kl_div(x: Any, target: Any, reduction: str = "mean", log_target: bool = False) -> Any:
    if log_target:
        losses = np.exp(target) * (target - x)
    else:  # 0 × log 0 is 0
        losses = target * (np.log(np.where(target == 0, 1, target)) - x)
    return losses.sum() / len(x) if reduction == "batchmean" else reduced(losses, reduction)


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
        widths: list[int] = []
        for axis, (step, crop, extra, gap) in enumerate(zip(*settings, strict=True), -axes):
            if step > 1:
                spread = pad(np.expand_dims(x, axis), [0, 0] * (-axis - 1) + [0, step - 1])
                x = spread.reshape(*x.shape[:axis], -1, *x.shape[x.ndim + axis + 1 :])
            margin = gap * (weight.shape[axis] - 1) - crop
            widths[:0] = margin, margin + extra - (step - 1)
        by_group = weight.reshape(groups, -1, *weight.shape[1:]).swapaxes(1, 2)
        kernel = by_group.reshape(-1, *by_group.shape[2:])
        return conv(
            pad(x, widths), np.flip(kernel, tuple(range(2, 2 + axes))), bias, 1, 0, dilation, groups
        )

    return of


# Recurrent layers


def gru_cell(x: Value, state: State, w: Weights, name: Namer) -> State:
    (h,) = state
    r_x, z_x, n_x = np.split(F.linear(x, w.weight_ih, w.bias_ih), 3, -1)
    r_h, z_h, n_h = np.split(F.linear(h, w.weight_hh, w.bias_hh), 3, -1)
    r, z = name("r", ops.sigmoid(r_x + r_h)), name("z", ops.sigmoid(z_x + z_h))
    n = name("n", ops.tanh(n_x + r * n_h))
    return (name("h", (1 - z) * n + z * h),)


def one_step(cell: Cell) -> Function:
    def of(x: Any, hx: Any, *weights: Any) -> Any:
        is_pair = isinstance(hx, (tuple, list))
        state = tuple(map(as_value, hx if is_pair else [hx]))
        state = cell(x, state, Weights(*weights), lambda letter, value: value)
        return state if is_pair else state[0]

    return of


def all_steps(name: str, cell: Cell, gates: int) -> Function:
    def of(x: Any, hx: Any, weights: Any, *settings: Any) -> Any:
        if not isinstance(settings[0], bool):
            raise DataError(f"from_torch cannot run {name} on a PackedSequence: pass it padded")
        has_bias, _, dropout, training, bidirectional, batch_first = settings
        start = hx if isinstance(hx, (tuple, list)) else [hx]
        if start[0].shape != start[-1].shape:
            raise ShapeError(f"from_torch has no proj_size, and {name} got {describe(*start)}")
        each = 4 if has_bias else 2
        cells = [weights[i : i + each] for i in range(0, len(weights), each)]
        output, state = unroll(
            name, cell, gates, x, start, cells, batch_first, dropout * training, bidirectional
        )
        return output, *state

    return of
