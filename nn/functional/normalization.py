"""Batch and layer normalization."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from autograd.engine.op import Op, times
from autograd.engine.support.arrays import Shape, Tensor
from autograd.engine.value import Value
from autograd.errors import DataError, ShapeError, describe
from autograd.ops.arguments import as_shape
from autograd.ops.elementwise import sqrt
from autograd.ops.reductions import average, center_op, total, within
from autograd.ops.summation import add_into
from autograd.state import may_branch
from nn.functional.inputs import as_input, as_value, data_of, shaped

LARGEST = float(np.finfo(np.float32).max)


def _rms(x: Any, axis: Shape, eps: float) -> Any:
    """√(mean(x²) + eps). Of deviations from a mean, this is the standard deviation."""
    squares = average(np.square(x), axis)
    if may_branch() and within(squares, 0, LARGEST):
        return np.sqrt(squares + eps)
    scale = 1 + average(abs(x), axis)  # the squares overflow long before their root does
    return scale * np.sqrt(average(np.square(x / scale), axis) + eps / scale / scale)


def _normalize_rule(g: Tensor, out: Tensor, x: Tensor, axis: Shape, eps: float) -> Any:
    along_out = times(average(times(g, out), axis), out)
    return times(g - along_out, 1 / _rms(x, axis, eps))


normalize_op = Op(
    "normalize", lambda x, axis, eps: x / _rms(x, axis, eps), _normalize_rule, composite=True
)
rescale_op = Op(
    "rescale",
    lambda x, w, b: add_into(x * w, b),
    (
        lambda g, out, x, w, b: times(g, w),
        lambda g, out, x, w, b: times(g, x),
        lambda g, out, x, w, b: g,
    ),
    composite=True,
)


def _input(input: ArrayLike, *own: Any) -> Value:
    """The input, in the dtype of the layer: that of the first of `own` that is not None."""
    for like in own:
        if like is not None:
            return as_value(as_input(input, as_value(like).dtype))
    return as_value(input)


def _in_shape(x: object, shape: Shape) -> Any:
    x = shaped(x)
    return x if x.shape == shape else x.reshape(shape)


def _scaled(x: Value, weight: Any, bias: Any, shape: Shape) -> Value:
    if weight is None:
        return x if bias is None else x + _in_shape(bias, shape)
    w = _in_shape(weight, shape)
    return x * w if bias is None else rescale_op(x, w, _in_shape(bias, shape))


def layer_norm(
    input: ArrayLike,
    normalized_shape: int | Sequence[int],
    weight: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    eps: float = 1e-5,
) -> Value:
    """Give each sample mean 0 and variance 1 over its last axes, then scale and shift it."""
    x, shape = _input(input, weight), as_shape(normalized_shape)
    first = (ndim := len(full := x.shape)) - len(shape)
    if full[first:] != shape:
        raise ShapeError(f"LayerNorm takes features of shape {shape}, but got {describe(x)}")
    axis = tuple(range(first, ndim))
    return _scaled(normalize_op(center_op(x, axis=axis), axis=axis, eps=eps), weight, bias, shape)


def batch_norm(
    input: ArrayLike,
    running_mean: Any,
    running_var: Any,
    weight: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    training: bool = False,
    momentum: Any = 0.1,
    eps: float = 1e-5,
) -> Value:
    """Give each feature, along axis 1, mean 0 and variance 1, then scale and shift it.

    In training these are the batch's own, and the running ones, untracked Values, move towards
    them. Otherwise the running ones are used.
    """
    x = _input(input, weight, running_mean)
    if len(full := x.shape) < 2:
        raise ShapeError(f"batch_norm takes a batch of rows of features, but got {describe(x)}")
    for own in weight, bias, running_mean, running_var:
        if own is not None and shaped(own).shape != full[1:2]:
            raise ShapeError(f"batch_norm takes {len(shaped(own))} features, but got {describe(x)}")
    shape = (full[1], *[1] * (len(full) - 2))
    if not training:
        if running_mean is None or running_var is None:
            raise DataError("outside training, batch_norm needs a running mean and variance")
        if not np.isfinite(data_of(running_var)).all():
            raise DataError(
                "the running variance of batch_norm is not finite: train it again, on inputs "
                "that are finite and scaled down"
            )
        spread = sqrt(_in_shape(running_var, shape) + eps)
        return _scaled((x - _in_shape(running_mean, shape)) / spread, weight, bias, shape)

    axis, samples = (0, *range(2, len(full))), full[0] * math.prod(full[2:])
    if samples < 2:
        raise ShapeError(
            f"batch_norm needs more than one sample to train on, but got {describe(x)}: call "
            "net.eval() to predict, or drop a last batch of one with drop_last=True"
        )
    deviations = center_op(x, axis=axis)
    if running_mean is not None:
        if not (isinstance(running_mean, Value) and isinstance(running_var, Value)):
            raise DataError("batch_norm updates its running statistics, so pass them as nn.Buffer")
        with np.errstate(all="ignore"):
            mean = total(x.raw, axis, keepdims=False) / samples
            unbiased = total(np.square(deviations.raw), axis, keepdims=False) / (samples - 1)
            running_mean.data += momentum * (mean - running_mean.raw)
            running_var.data += momentum * (unbiased - running_var.raw)
    return _scaled(normalize_op(deviations, axis=axis, eps=eps), weight, bias, shape)
