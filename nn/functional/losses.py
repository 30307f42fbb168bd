"""Losses that compare a prediction with a target element by element."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from autograd import ops
from autograd.engine.op import Op, times
from autograd.engine.support.arrays import Numeric
from autograd.engine.value import Value
from autograd.errors import DataError
from autograd.ops.reductions import within
from nn.checks import number
from nn.functional.inputs import data_of
from nn.functional.reduction import Pointwise, paired


def _huber(z: Numeric, t: Numeric, delta: float) -> Any:
    error = np.abs(z - t)
    inner = np.minimum(error, delta)
    return inner * (error - 0.5 * inner)


mse_op = Pointwise(
    "mse_loss", lambda z, t: np.square(z - t), lambda z, t: 2 * (z - t), lambda z, t: 2 * (t - z)
)
squared_error_op = Pointwise(
    "squared_error", lambda z, t: 0.5 * np.square(z - t), lambda z, t: z - t, lambda z, t: t - z
)
l1_op = Pointwise(
    "l1_loss",
    lambda z, t: np.abs(z - t),
    lambda z, t: ops.sign(z - t),
    lambda z, t: ops.sign(t - z),
)
huber_op = Pointwise(
    "huber_loss",
    _huber,
    lambda z, t, delta: ops.clip(z - t, -delta, delta),
    lambda z, t, delta: ops.clip(t - z, -delta, delta),
)
hinge_op = Pointwise(
    "hinge_loss",
    lambda s, y, margin: np.maximum(margin - y * s, 0.0),
    lambda s, y, margin: -y * (y * s < margin),
    lambda s, y, margin: -s * (y * s < margin),
)
# A point on the boundary counts as misclassified, so that learning can start from zero weights.
perceptron_op = Pointwise(
    "perceptron_loss",
    lambda s, y: np.maximum(-y * s, 0.0),
    lambda s, y: -y * (y * s <= 0),
    lambda s, y: -s * (y * s <= 0),
)
# loss + ½ k Σ w². It is one op, since several would slow a small eager step by a fifth.
penalized_op = Op(
    "penalized",
    lambda loss, w, k: loss + 0.5 * k * np.sum(w * w),
    (lambda g, out, loss, w, k: g, lambda g, out, loss, w, k: times(g * k, w), None),
    composite=True,
)


def _loss(op: Op, input: ArrayLike, target: ArrayLike, reduction: str, **settings: Any) -> Value:
    x, y = paired(op.name, input, target, reduction)
    return op(x, y, reduction=reduction, **settings)


def mse_loss(input: ArrayLike, target: ArrayLike, *, reduction: str = "mean") -> Value:
    """(z − t)²."""
    return _loss(mse_op, input, target, reduction)


def squared_error(input: ArrayLike, target: ArrayLike, *, reduction: str = "sum") -> Value:
    """½ (z − t)², summed as in the textbooks, so that its gradient is z − t."""
    return _loss(squared_error_op, input, target, reduction)


def l1_loss(input: ArrayLike, target: ArrayLike, *, reduction: str = "mean") -> Value:
    """|z − t|."""
    return _loss(l1_op, input, target, reduction)


def huber_loss(
    input: ArrayLike, target: ArrayLike, reduction: str = "mean", delta: float = 1.0
) -> Value:
    """½ (z − t)² up to an error of `delta`, and a straight line from there."""
    return _loss(huber_op, input, target, reduction, delta=number("delta", delta, ends="()"))


def _signed(op: Op, input: ArrayLike, target: ArrayLike, reduction: str, **settings: Any) -> Value:
    x, y = paired(op.name, input, target, reduction)
    if not within(abs(data_of(y)), 1, 1):
        raise DataError(f"the labels of {op} are −1 and 1: turn 0 and 1 into them with 2 * y - 1")
    return op(x, y, reduction=reduction, **settings)


def hinge_loss(
    input: ArrayLike, target: ArrayLike, margin: float = 1.0, reduction: str = "mean"
) -> Value:
    """max(0, margin − y s), for scores s and labels y of ±1."""
    return _signed(hinge_op, input, target, reduction, margin=number("margin", margin))


def perceptron_loss(input: ArrayLike, target: ArrayLike, reduction: str = "sum") -> Value:
    """−y s over the misclassified points, for scores s and labels y of ±1."""
    return _signed(perceptron_op, input, target, reduction)
