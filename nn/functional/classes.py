"""Losses over several classes. The classes lie along axis 1, or axis 0 of a single sample."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from autograd.engine.op import Op, times
from autograd.engine.support.arrays import Numeric, Tensor, shape_of
from autograd.engine.value import Value
from autograd.errors import DataError, ShapeError, describe
from autograd.ops.composites import log_softmax_op, softmax_op
from autograd.ops.elementwise import nonzero
from autograd.ops.indexing import arange, grid
from autograd.ops.reductions import total, within
from autograd.ops.shapes import cast, moveaxis
from autograd.state import may_branch
from nn.checks import number, whole
from nn.functional.inputs import (
    as_indices,
    as_input,
    as_value,
    check_range,
    data_of,
    first_outside,
    is_tracked,
    plain,
    shaped,
)
from nn.functional.reduction import check_reduction, reduced, share, warn_if_squashed

# In these ops the classes lie along the last axis.

onehot = Op("onehot", lambda y, classes: y[..., None] == np.arange(classes), composite=True)


def _last(x: Tensor) -> tuple[int]:
    return (x.ndim - 1,)


def _nll(log_p: Tensor, t: Tensor, reduction: str) -> Any:
    # A class that the target rules out adds nothing, even where its logarithm is −∞.
    return 0.0 - reduced(total(times(t, log_p), _last(t), keepdims=False), reduction)


def _per_row(g: Any, z: Tensor, reduction: str) -> Any:
    """The gradient of each sample's loss, shaped to broadcast along the classes."""
    return g[..., None] if shape_of(g) else share(g, math.prod(z.shape[:-1]), reduction)


def _cross_entropy(z: Tensor, y: Tensor, reduction: str) -> Any:
    log_p = log_softmax_op.forward(z, _last(z))
    samples = [arange(y.shape[0])] if y.ndim == 1 else grid(y.shape)
    return 0.0 - reduced(log_p[(*samples, y)], reduction)


def _labels_rule(g: Numeric, out: Numeric, z: Tensor, y: Tensor, reduction: str) -> Any:
    error = softmax_op(z, axis=_last(z)) - onehot(y, classes=z.shape[-1])
    return times(_per_row(g, z, reduction), error)


def _scores_rule(g: Numeric, out: Numeric, z: Tensor, t: Tensor, reduction: str) -> Any:
    error = times(total(t, _last(t)), softmax_op(z, axis=_last(z))) - t
    return times(_per_row(g, z, reduction), error)


def _targets_rule(g: Numeric, out: Numeric, z: Tensor, t: Tensor, reduction: str) -> Any:
    return times(_per_row(g, z, reduction), -log_softmax_op(z, axis=_last(z)))


cross_entropy_op = Op("cross_entropy", _cross_entropy, (_labels_rule, None), composite=True)
# Against any weights t on the classes: probabilities, or labels smoothed, weighted or ignored.
soft_cross_entropy_op = Op(
    "cross_entropy",
    lambda z, t, reduction: _nll(log_softmax_op(z, axis=_last(z)), t, reduction),
    (_scores_rule, _targets_rule),
    composite=True,
)
nll_op = Op(
    "nll_loss",
    _nll,
    (lambda g, out, log_p, t, reduction: times(_per_row(g, log_p, reduction), -t), None),
    composite=True,
)


def one_hot(input: ArrayLike, num_classes: int = -1) -> Any:
    """A plain array of zeros and ones, with a new last axis for the classes."""
    labels = as_indices("class labels", input)
    classes = int(labels.max()) + 1 if num_classes == -1 else whole("num_classes", num_classes)
    check_range("class label", labels, classes, "classes")
    return cast(onehot(labels, classes=classes), np.dtype(np.int64))


def cross_entropy(
    input: ArrayLike,
    target: ArrayLike,
    weight: ArrayLike | None = None,
    *,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Value:
    """−log softmax(input) at the target: class labels, or probabilities of the input's shape."""
    x, y = as_value(input), shaped(target)
    warn_if_squashed("cross_entropy", x, softmax_op)
    z = _classes_last("cross_entropy", x, reduction)
    classes = z.shape[-1]
    smoothing = label_smoothing and number("label_smoothing", label_smoothing, 0, 1)
    if y.shape == x.shape and classes > 1:
        t = _smoothed(_probabilities(y, z), smoothing)
        t = t if weight is None else t * _class_weights(weight, z)
        return soft_cross_entropy_op(z, t, reduction=reduction)
    labels = _labels("cross_entropy", y, z)
    is_plain = weight is None and not smoothing and not 0 <= ignore_index < classes
    if is_plain and may_branch() and within(labels, 0, classes - 1):
        return cross_entropy_op(z, labels, reduction=reduction)
    t, reduction = _label_weights(labels, z, weight, ignore_index, smoothing, reduction)
    return soft_cross_entropy_op(z, t, reduction=reduction)


def nll_loss(
    input: ArrayLike,
    target: ArrayLike,
    weight: ArrayLike | None = None,
    *,
    ignore_index: int = -100,
    reduction: str = "mean",
) -> Value:
    """−input at each class label, where input holds log-probabilities."""
    log_p = _classes_last("nll_loss", as_value(input), reduction)
    labels = _labels("nll_loss", target, log_p)
    t, reduction = _label_weights(labels, log_p, weight, ignore_index, 0.0, reduction)
    return nll_op(log_p, t, reduction=reduction)


def _classes_last(name: str, x: Value, reduction: str) -> Value:
    check_reduction(name, x, reduction)
    if not (shape := x.shape):
        raise ShapeError(f"{name} of {describe(x)}: it needs a score for each class")
    return x if len(shape) <= 2 else moveaxis(x, 1, -1)


def _labels(name: str, target: ArrayLike, z: Value) -> Any:
    y, rows = shaped(target), z.shape[:-1]
    if y.shape not in (rows, (*rows, 1)) and (*y.shape, 1) != rows:
        raise ShapeError(
            f"{name} got scores for {z.shape[-1]} classes and a target of shape {y.shape}: "
            f"it needs one label for each sample, in shape {rows}"
        )
    labels = as_indices("class labels", y)
    return labels if labels.shape == rows else labels.reshape(rows)


def _probabilities(target: Tensor, z: Value) -> Any:
    t = as_input(target, z.dtype)
    if not is_tracked(t) and not within(data := data_of(t), 0, 1):
        raise DataError(
            "a target with the shape of the scores holds probabilities, from 0 to 1, but got "
            f"{first_outside(data, 0, 1)}: class labels have no axis for the classes"
        )
    t = t if t.ndim <= 2 else moveaxis(t, 1, -1)
    if target.dtype.kind != "f" and not within(data_of(t).sum(-1), 0, 1):
        raise DataError(
            "integer targets with the shape of the scores are one-hot, but a sample has several "
            "ones: for one score for each yes-or-no label, use BCEWithLogitsLoss"
        )
    return t


def _smoothed(t: Tensor, smoothing: float) -> Any:
    return t * (1 - smoothing) + smoothing / t.shape[-1] if smoothing else t


def _class_weights(weight: Any, z: Value) -> Any:
    w = cast(plain("class weights", weight), z.dtype)
    if w.shape != z.shape[-1:]:
        raise ShapeError(f"{z.shape[-1]} classes need as many weights, not shape {w.shape}")
    return w


def _label_weights(
    labels: Any, z: Value, weight: Any, ignore_index: int, smoothing: float, reduction: str
) -> tuple[Any, str]:
    """How much each class of each sample counts, and the reduction that is left to do."""
    counted = labels != ignore_index
    advice = ". For one score and two classes, use BCEWithLogitsLoss" if z.shape[-1] == 1 else ""
    check_range("class label", labels * counted, z.shape[-1], "classes", advice)
    scale = cast(counted[..., None], z.dtype)
    if weight is not None:
        scale = scale * _class_weights(weight, z)
    hits = cast(onehot(labels, classes=z.shape[-1]), z.dtype)
    t = _smoothed(hits, smoothing) * scale
    if reduction != "mean":
        return t, reduction
    # The mean is over the weights of the samples that count.
    return t / nonzero((scale if weight is None else hits * scale).sum()), "sum"
