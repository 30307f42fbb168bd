"""Batch and layer normalization."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd.engine.op import Op
from autograd.engine.support.arrays import Shape, may_hold_nan
from autograd.engine.support.storage import would_be_tracked
from autograd.engine.value import Value
from autograd.errors import DataError, ShapeError, describe
from autograd.ops.arguments import as_shape
from autograd.ops.elementwise import sqrt
from autograd.ops.reductions import center_op
from nn.functional.inputs import as_input, as_value, data_of, shaped, within
from nn.functional.quick import average, over_batch, times

_LARGEST = float(np.finfo(np.float32).max)


def _moments(x: Any, axis: Shape) -> tuple[Any, Any, Any]:
    """The mean, the deviations from it, and the variance."""
    mean = average(x, axis)
    deviations = x - mean
    return mean, deviations, average(deviations * deviations, axis)


def _centred(x: Any, axis: Shape, eps: float) -> tuple[Any, Any]:
    """The deviations from the mean, and √(variance + eps)."""
    if type(x) is np.ndarray:
        mean, deviations, variance = _moments(x, axis)
        if within(variance, 1e-6 * float(np.vdot(mean, mean)) - eps, _LARGEST):
            return deviations, np.sqrt(variance + eps)
    # With care: the mean's rounding can exceed the spread, and squares overflow before it does.
    deviations = center_op(x, axis=axis)
    scale = 1 + average(abs(deviations), axis)
    scaled = deviations / scale
    return deviations, scale * np.sqrt(average(scaled * scaled, axis) + eps / scale / scale)


def _standardize(x: Any, axis: Shape, eps: float) -> Any:
    deviations, spread = _centred(x, axis, eps)
    return deviations / spread


def _standardize_rule(g: Any, out: Any, x: Any, axis: Shape, eps: float) -> Any:
    def using(multiply: Any) -> Any:
        along_out = multiply(average(multiply(g, out), axis), out)
        return multiply(g - average(g, axis) - along_out, 1 / _centred(x, axis, eps)[1])

    # Only a NaN can come of a zero that should have won, so one look at the result is enough.
    if type(g) is type(x) is np.ndarray and not may_hold_nan(gradient := using(np.multiply)):
        return gradient
    return using(times)


standardize_op = Op("standardize", _standardize, _standardize_rule, composite=True)
rescale_op = Op(
    "rescale",
    lambda x, w, b: x * w + b,
    (
        lambda g, out, x, w, b: times(g, w),
        lambda g, out, x, w, b: over_batch(times(g, x), w),
        lambda g, out, x, w, b: over_batch(g, b),
    ),
    composite=True,
)


def _input(input: Any, *own: Any) -> Value:
    """The input, in the dtype of the first of the layer's own arrays that it has."""
    if would_be_tracked(input):
        return as_value(input)
    for x in own:
        if x is not None:
            return as_value(as_input(input, as_value(x).dtype))
    return as_value(input)


def _in_shape(x: Any, shape: Shape) -> Any:
    x = shaped(x)
    return x if x.shape == shape else x.reshape(shape)


def _scaled(x: Value, weight: Any, bias: Any, shape: Shape) -> Value:
    if weight is None:
        return x if bias is None else x + _in_shape(bias, shape)
    w = _in_shape(weight, shape)
    return x * w if bias is None else rescale_op(x, w, _in_shape(bias, shape))


def layer_norm(
    input: Any,
    normalized_shape: int | Sequence[int],
    weight: Any = None,
    bias: Any = None,
    eps: float = 1e-5,
) -> Value:
    """Give each sample mean 0 and variance 1 over its last axes, then scale and shift it."""
    x, shape = _input(input, weight), as_shape(normalized_shape)
    first = (ndim := x.ndim) - len(shape)
    if x.shape[first:] != shape:
        raise ShapeError(f"LayerNorm takes features of shape {shape}, but got {describe(x)}")
    return _scaled(standardize_op(x, axis=tuple(range(first, ndim)), eps=eps), weight, bias, shape)


def batch_norm(
    input: Any,
    running_mean: Any,
    running_var: Any,
    weight: Any = None,
    bias: Any = None,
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
            raise ShapeError(f"batch_norm takes {len(own)} features, but got {describe(x)}")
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
    if running_mean is not None:
        if not (isinstance(running_mean, Value) and isinstance(running_var, Value)):
            raise DataError("batch_norm updates its running statistics, so pass them as nn.Buffer")
        with np.errstate(all="ignore"):
            mean, _, variance = _moments(x.raw, axis)
            unbiased = variance.ravel() * (samples / (samples - 1))
            running_mean.data += momentum * (mean.ravel() - running_mean.raw)
            running_var.data += momentum * (unbiased - running_var.raw)
    return _scaled(standardize_op(x, axis=axis, eps=eps), weight, bias, shape)
