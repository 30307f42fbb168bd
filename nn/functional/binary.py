"""Binary cross-entropy, on logits and on probabilities."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from autograd.engine.op import Elementwise, times
from autograd.engine.support.arrays import Numeric, broadcasts_to, dtype_of
from autograd.engine.value import Value
from autograd.errors import DataError, ShapeError, describe
from autograd.ops.elementwise import complement, sigmoid, softplus, where
from autograd.ops.reductions import within
from autograd.ops.shapes import cast
from autograd.state import may_branch
from nn.functional.inputs import data_of, first_outside, is_tracked, plain
from nn.functional.reduction import Pointwise, paired, warn_if_squashed
from nn.functional.saturation import epsilon, logits_of, rounding_error, smallest_divisor

# A probability of exactly 0 would make the loss and its gradient infinite. These stand in for its
# logarithm and for itself as a divisor. They are PyTorch's numbers.
LOG_OF_ZERO, NEARLY_ZERO = -100.0, 1e-12
# Past this logit, 1 / σ² overflows a float32, so the gradient goes around the sigmoid.
SATURATED = 40.0
# A mixture of probabilities can round to this far outside 0 to 1.
OVERSHOOT = 1e-6


def _off_zero(p: Any) -> Any:
    """p, made safe to divide by. An exact 0 counts as epsilon, the most that could round to it."""
    dtype = dtype_of(p)
    stand_in = max(NEARLY_ZERO, epsilon(dtype))
    return p + smallest_divisor(dtype) + stand_in * cast(np.equal(p, 0), dtype)


off_zero = Elementwise(
    "off_zero", _off_zero, lambda out, p: 1, composite=True, stands_for=lambda p: p
)


def _logs(p: Any) -> tuple[Any, Any]:
    """log p and log(1 − p), but finite."""
    return np.where(p <= 0, LOG_OF_ZERO, np.log(p)), np.where(p >= 1, LOG_OF_ZERO, np.log1p(-p))


def _bce(p: Numeric, y: Numeric, *_: Numeric) -> Any:
    log_p, log_q = _logs(p)
    return (y - 1) * log_q - y * log_p


def _by_target(p: Numeric, *_: Numeric) -> Any:
    log_p, log_q = _logs(p)
    return log_q - log_p


# These three have the same value. They differ in how the gradient copes with a p near 0 or 1.
bce_op = Pointwise(
    "binary_cross_entropy",
    _bce,
    lambda p, y: (1 - y) / off_zero(1 - p) - y / off_zero(p),
    _by_target,
)
# For p = σ(z). The gradient goes through p wherever a float can hold it, and else straight to z.
bce_of_sigmoid_op = Pointwise(
    "binary_cross_entropy",
    _bce,
    lambda p, y, z: where(abs(z) > SATURATED, 0.0, (1 - y) / complement(p, z) - y / p),
    _by_target,
    lambda p, y, z: where(abs(z) > SATURATED, sigmoid(z) - y, 0.0),
)
# For a p that may be off by `error`. Dividing by the most that p and 1 − p could be keeps the
# gradient from exceeding the true one.
bce_of_rounded_op = Pointwise(
    "binary_cross_entropy",
    _bce,
    lambda p, y, error: (1 - y) / (abs(1 - p) + error) - y / (abs(p) + error),
    _by_target,
    None,
)
bce_with_logits_op = Pointwise(
    "bce_with_logits",
    # The first term is max(z, 0) − y z, in a form that neither cancels nor fails at ±∞.
    lambda z, y: times((z > 0) - y, z) + np.log1p(np.exp(-np.abs(z))),
    lambda z, y: sigmoid(z) - y,
    lambda z, y: -z,
)
# With the positives weighted by k.
bce_with_pos_weight_op = Pointwise(
    "bce_with_logits",
    lambda z, y, k: times(k * y, softplus(-z)) + times(1 - y, softplus(z)),
    lambda z, y, k: (1 - y) * sigmoid(z) - k * y * sigmoid(-z),
    lambda z, y, k: k * softplus(-z) - softplus(z),
    None,
)


def binary_cross_entropy_with_logits(
    input: ArrayLike,
    target: ArrayLike,
    weight: ArrayLike | None = None,
    *,
    reduction: str = "mean",
    pos_weight: ArrayLike | None = None,
) -> Value:
    """The binary cross-entropy of σ(input)."""
    z, y = _checked("binary_cross_entropy_with_logits", input, target, reduction)
    warn_if_squashed("binary_cross_entropy_with_logits", z, sigmoid)
    weights = _weights("weight", weight, z)
    if pos_weight is None:
        return bce_with_logits_op(z, y, *weights, reduction=reduction)
    weights = _weights("pos_weight", pos_weight, z) + weights
    return bce_with_pos_weight_op(z, y, *weights, reduction=reduction)


def binary_cross_entropy(
    input: ArrayLike, target: ArrayLike, weight: ArrayLike | None = None, *, reduction: str = "mean"
) -> Value:
    """−y log p − (1 − y) log(1 − p). A sigmoid that has rounded to 0 or 1 still learns from it."""
    p, y = _checked("binary_cross_entropy", input, target, reduction)
    weights = _weights("weight", weight, p)
    # Between these bounds, p and 1 − p have nearly all their digits.
    highest = 0.95 if p.dtype == np.float32 else 0.9999
    if may_branch() and within(p.raw, 1e-4, highest):
        return bce_op(p, y, *weights, reduction=reduction)
    if (z := logits_of(p)) is not None:
        return bce_of_sigmoid_op(p, y, z, *weights, reduction=reduction)
    if not within(where(p.raw == p.raw, p.raw, 0.0), -OVERSHOOT, 1 + OVERSHOOT):
        raise DataError(
            f"binary_cross_entropy takes probabilities from 0 to 1, but got "
            f"{first_outside(p.raw, -OVERSHOOT, 1 + OVERSHOOT)}: for raw scores, use "
            "BCEWithLogitsLoss"
        )
    if (error := rounding_error(p)) is not None:
        return bce_of_rounded_op(p, y, error, *weights, reduction=reduction)
    return bce_op(p, y, *weights, reduction=reduction)


def _checked(name: str, input: ArrayLike, target: ArrayLike, reduction: str) -> tuple[Value, Any]:
    x, y = paired(name, input, target, reduction)
    if not is_tracked(y) and not within(data := data_of(y), 0, 1):
        raise DataError(
            f"the targets of {name} must be from 0 to 1, but got {first_outside(data, 0, 1)}"
        )
    return x, y


def _weights(name: str, weight: Any, x: Value) -> tuple[Any, ...]:
    """The weights, shaped to broadcast against x, in a tuple that is empty if there are none."""
    if weight is None:
        return ()
    w = cast(plain(name, weight), x.dtype)
    if x.ndim == 2 and x.shape == (*w.shape, 1):  # one weight for each row
        return (w.reshape(x.shape),)
    if w.size > 1 and not broadcasts_to(w.shape, x.shape):
        raise ShapeError(f"{name} of shape {w.shape} does not fit the prediction, {describe(x)}")
    return (w if w.size > 1 else w.reshape(()),)
