"""The activations. Each is one node, declared by its local derivative."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from autograd import ops
from autograd.engine.op import Elementwise, times
from autograd.engine.support.arrays import Numeric, dtype_of
from autograd.engine.value import Value
from autograd.ops.elementwise import where, zeros_along
from nn.checks import number, one_of
from nn.functional.gaussian import normal_cdf, normal_pdf
from nn.functional.inputs import as_value


def _slope(x: Numeric, negative_slope: float) -> Any:
    """1 where x is positive, and `negative_slope` elsewhere."""
    return where.forward(x > 0, 1.0, dtype_of(x).type(negative_slope))


leaky_relu_op = Elementwise(
    "leaky_relu",
    lambda x, slope: (np.maximum if slope <= 1 else np.minimum)(x, slope * x if slope else 0.0),
    lambda out, x, slope: _slope(x, slope),
    composite=True,
    gate=True,
)


def _elu(x: Any, alpha: float) -> Any:
    # eˣ − 1 is 2t / (1 − t). That is as exact as expm1, which few processors have vectorized.
    t = np.tanh(0.5 * np.minimum(x, zero := zeros_along(x)))
    return np.maximum(x, zero) + 2 * alpha * t / (1 - t)


def _elu_derivative(out: Numeric, x: Any, alpha: float) -> Any:
    curve = np.exp(np.minimum(x, zeros_along(x)))
    return curve if alpha == 1 else _slope(x, alpha) * curve


elu_op = Elementwise("elu", _elu, _elu_derivative, composite=True)
# In these three, `times`, which is `chain`, keeps 0 × ∞ from making a NaN at x = ±∞.
silu_op = Elementwise(
    "silu",
    lambda x: times(ops.sigmoid.forward(x), x),
    lambda out, x: (s := ops.sigmoid(x)) + times(1 - s, out),
    composite=True,
)
gelu_op = Elementwise(
    "gelu",
    lambda x: times(normal_cdf(x), x),
    lambda out, x: normal_cdf(x) + times(normal_pdf(x), x),
    composite=True,
)
# ½(1 + tanh u) is σ(2u), which keeps its digits in the left tail.
_SCALE, _CUBIC = 2 * math.sqrt(2 / math.pi), 0.044715


def _gelu_gate(x: Numeric) -> Any:
    return ops.sigmoid(x * (_SCALE + _SCALE * _CUBIC * x * x))


gelu_tanh_op = Elementwise(
    "gelu_tanh",
    lambda x: times(_gelu_gate(x), x),
    lambda out, x: (
        (s := _gelu_gate(x)) + times(s * (1 - s), x * (_SCALE + 3 * _SCALE * _CUBIC * x * x))
    ),
    composite=True,
)
softplus_op = Elementwise(
    "softplus",
    lambda x, beta, threshold: np.where(beta * x > threshold, x, ops.softplus(beta * x) / beta),
    lambda out, x, beta, threshold: where(beta * x > threshold, 1.0, ops.sigmoid(beta * x)),
    composite=True,
)
# The perceptron's units. Both fire at exactly 0, and both pass a NaN on.
step_op = Elementwise(
    "threshold",
    lambda x, threshold: np.sign(np.sign(x - threshold) + 1),
    lambda out, x, threshold: 0,
    composite=True,
    gate=True,
)
sign_op = Elementwise(
    "sign", lambda x: np.sign(np.sign(x) + 0.5), lambda out, x: 0, composite=True, gate=True
)
threshold_op = Elementwise(
    "threshold",
    lambda x, threshold, value: np.where(x <= threshold, value, x),
    lambda out, x, threshold, value: x > threshold,
    composite=True,
    gate=True,
)


def sigmoid(input: ArrayLike) -> Value:
    return as_value(input).sigmoid()


def tanh(input: ArrayLike) -> Value:
    return as_value(input).tanh()


def relu(input: ArrayLike, inplace: bool = False) -> Value:
    """`inplace` is accepted, here and below, and changes nothing: no op writes in place."""
    return as_value(input).relu()


def leaky_relu(input: ArrayLike, negative_slope: float = 0.01, inplace: bool = False) -> Value:
    return leaky_relu_op(as_value(input), slope=number("negative_slope", negative_slope, -math.inf))


def elu(input: ArrayLike, alpha: float = 1.0, inplace: bool = False) -> Value:
    return elu_op(as_value(input), alpha=number("alpha", alpha, -math.inf))


def gelu(input: ArrayLike, approximate: str = "none") -> Value:
    """x Φ(x), where Φ is the normal distribution function."""
    exact = one_of("approximate", approximate, ("none", "tanh")) == "none"
    return (gelu_op if exact else gelu_tanh_op)(as_value(input))


def silu(input: ArrayLike, inplace: bool = False) -> Value:
    return silu_op(as_value(input))


def softplus(input: ArrayLike, beta: float = 1.0, threshold: float = 20.0) -> Value:
    """log(1 + exp(βx)) / β, or x itself where βx is above `threshold`."""
    beta = number("beta", beta, ends="()")
    return softplus_op(as_value(input), beta=beta, threshold=float(threshold))


def softmax(input: ArrayLike, dim: int | None = -1) -> Value:
    return ops.softmax(as_value(input), -1 if dim is None else dim)


def log_softmax(input: ArrayLike, dim: int | None = -1) -> Value:
    return ops.log_softmax(as_value(input), -1 if dim is None else dim)


def sign(input: ArrayLike) -> Value:
    """The perceptron's output: 1 from 0 upwards, and −1 below."""
    return sign_op(as_value(input))


def threshold(
    input: ArrayLike, threshold: float = 0.0, value: float | None = None, inplace: bool = False
) -> Value:
    """A threshold unit: 1 from `threshold` upwards, and 0 below.

    Given `value`, it is PyTorch's function instead: x above `threshold`, and `value` elsewhere.
    """
    x, threshold = as_value(input), number("threshold", threshold, -math.inf)
    if value is None:
        return step_op(x, threshold=threshold)
    return threshold_op(x, threshold=threshold, value=float(value))
