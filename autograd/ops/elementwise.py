"""Operations on each element alone, each with its local derivative."""

import math
import operator
from typing import Any

import numpy as np

from autograd.engine.op import Elementwise, chain
from autograd.engine.support.arrays import FLOATS, Array, Numeric, Tensor, may_hold_nan
from autograd.ops.arguments import is_value, no_out

__all__ = [
    "abs",
    "absolute",
    "add",
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctan2",
    "arctanh",
    "bitwise_and",
    "bitwise_or",
    "bitwise_xor",
    "cbrt",
    "ceil",
    "clip",
    "cos",
    "cosh",
    "divide",
    "equal",
    "exp",
    "exp2",
    "expm1",
    "floor",
    "floor_divide",
    "greater",
    "greater_equal",
    "hypot",
    "invert",
    "isfinite",
    "isinf",
    "isnan",
    "less",
    "less_equal",
    "log",
    "log1p",
    "log2",
    "log10",
    "logaddexp",
    "logaddexp2",
    "logical_and",
    "logical_not",
    "logical_or",
    "maximum",
    "minimum",
    "multiply",
    "negative",
    "not_equal",
    "positive",
    "power",
    "reciprocal",
    "relu",
    "remainder",
    "right_shift",
    "rint",
    "round",
    "sigmoid",
    "sign",
    "sin",
    "sinh",
    "softplus",
    "sqrt",
    "square",
    "subtract",
    "tan",
    "tanh",
    "trunc",
    "where",
]  # fmt: skip

LARGE_MASK = 2048  # elements
_PLAIN = frozenset({np.ndarray, float, np.float32, np.float64})

# Comparisons and tests have no derivative, and give plain NumPy results.
less = Elementwise("less", np.less)
less_equal = Elementwise("less_equal", np.less_equal)
greater = Elementwise("greater", np.greater)
greater_equal = Elementwise("greater_equal", np.greater_equal)
equal = Elementwise("equal", np.equal)
not_equal = Elementwise("not_equal", np.not_equal)
isnan = Elementwise("isnan", np.isnan)
isinf = Elementwise("isinf", np.isinf)
isfinite = Elementwise("isfinite", np.isfinite)
logical_and = Elementwise("logical_and", np.logical_and)
logical_or = Elementwise("logical_or", np.logical_or)
logical_not = Elementwise("logical_not", np.logical_not)
bitwise_and = Elementwise("bitwise_and", np.bitwise_and)
bitwise_or = Elementwise("bitwise_or", np.bitwise_or)
bitwise_xor = Elementwise("bitwise_xor", np.bitwise_xor)
invert = Elementwise("invert", np.invert)
right_shift = Elementwise("right_shift", np.right_shift)

# Arithmetic
positive = Elementwise("positive", np.positive, lambda out, x: 1, affine=True)
negative = Elementwise(
    "negative", np.negative, lambda out, x: -1, affine=True, on_floats=operator.neg
)
add = Elementwise(
    "add", np.add, (lambda out, x, y: 1, lambda out, x, y: 1), affine=True, on_floats=operator.add
)
subtract = Elementwise(
    "subtract",
    np.subtract,
    (lambda out, x, y: 1, lambda out, x, y: -1),
    affine=True,
    on_floats=operator.sub,
)
multiply = Elementwise(
    "multiply", np.multiply, (lambda out, x, y: y, lambda out, x, y: x), on_floats=operator.mul
)
divide = Elementwise(
    "divide",
    np.divide,
    (lambda out, x, y: 1 / y, lambda out, x, y: -out / y),
    on_floats=operator.truediv,
)
reciprocal = Elementwise("reciprocal", np.reciprocal, lambda out, x: -(out**2))
remainder = Elementwise(
    "remainder", np.remainder, (lambda out, x, y: 1, lambda out, x, y: -(x // y))
)

# Powers. At x = 0, `chain` keeps x**0 flat in x, and 0**y flat in y.
power: Elementwise = Elementwise(
    "power",
    np.power,
    (lambda out, x, y: chain(y, power(x, y - 1)), lambda out, x, y: _by_exponent(out, x, y)),
)
square = Elementwise("square", np.square, lambda out, x: 2 * x)
sqrt = Elementwise("sqrt", np.sqrt, lambda out, x: 1 / (2 * out))
cbrt = Elementwise("cbrt", np.cbrt, lambda out, x: 1 / (3 * out**2))
hypot = Elementwise(
    "hypot", np.hypot, (lambda out, x, y: x / nonzero(out), lambda out, x, y: y / nonzero(out))
)

# Exponentials and logarithms
LN2, LN10 = math.log(2), math.log(10)
exp = Elementwise("exp", np.exp, lambda out, x: out)
exp2 = Elementwise("exp2", np.exp2, lambda out, x: out * LN2)
expm1 = Elementwise("expm1", np.expm1, lambda out, x: exp(x))
log: Elementwise = Elementwise("log", np.log, lambda out, x: 1 / x)
log2 = Elementwise("log2", np.log2, lambda out, x: 1 / (x * LN2))
log10 = Elementwise("log10", np.log10, lambda out, x: 1 / (x * LN10))
log1p = Elementwise("log1p", np.log1p, lambda out, x: 1 / (1 + x))
logaddexp = Elementwise(
    "logaddexp",
    np.logaddexp,
    (lambda out, x, y: sigmoid(gap(x, y)), lambda out, x, y: sigmoid(gap(y, x))),
)
logaddexp2 = Elementwise(
    "logaddexp2",
    np.logaddexp2,
    (lambda out, x, y: sigmoid(gap(x, y) * LN2), lambda out, x, y: sigmoid(gap(y, x) * LN2)),
)

# Trigonometry. (1 - x)(1 + x) keeps the digits near ±1 that 1 - x² loses; hypot cannot overflow.
sin: Elementwise = Elementwise("sin", np.sin, lambda out, x: cos(x))
cos: Elementwise = Elementwise("cos", np.cos, lambda out, x: -sin(x))
tan = Elementwise("tan", np.tan, lambda out, x: 1 + out**2)
arcsin = Elementwise("arcsin", np.arcsin, lambda out, x: 1 / sqrt((1 - x) * (1 + x)))
arccos = Elementwise("arccos", np.arccos, lambda out, x: -1 / sqrt((1 - x) * (1 + x)))
arctan = Elementwise("arctan", np.arctan, lambda out, x: 1 / (1 + x**2))
arctan2 = Elementwise(
    "arctan2",
    np.arctan2,
    (
        lambda out, y, x: _over_square(x, hypot(x, y)),
        lambda out, y, x: _over_square(-y, hypot(x, y)),
    ),
)
sinh: Elementwise = Elementwise("sinh", np.sinh, lambda out, x: cosh(x))
cosh: Elementwise = Elementwise("cosh", np.cosh, lambda out, x: sinh(x))
tanh = Elementwise("tanh", np.tanh, derivative=lambda out, x: 1 - out**2)
arcsinh = Elementwise("arcsinh", np.arcsinh, lambda out, x: 1 / hypot(x, 1))
arccosh = Elementwise("arccosh", np.arccosh, lambda out, x: 1 / (sqrt(x - 1) * sqrt(x + 1)))
arctanh = Elementwise("arctanh", np.arctanh, lambda out, x: 1 / ((1 - x) * (1 + x)))

# Steps are flat wherever they have a derivative.
sign = Elementwise("sign", np.sign, lambda out, x: 0, gate=True)
floor = Elementwise("floor", np.floor, lambda out, x: 0, gate=True)
ceil = Elementwise("ceil", np.ceil, lambda out, x: 0, gate=True)
rint = Elementwise("rint", np.rint, lambda out, x: 0, gate=True)
trunc = Elementwise("trunc", np.trunc, lambda out, x: 0, gate=True)
floor_divide = Elementwise(
    "floor_divide", np.floor_divide, (lambda out, x, y: 0, lambda out, x, y: 0), gate=True
)

# Selections
abs = absolute = Elementwise("abs", np.absolute, lambda out, x: sign(x), gate=True)
maximum = Elementwise(
    "maximum",
    np.maximum,
    (lambda out, x, y: step(x, y), lambda out, x, y: step(y, x)),
    gate=True,
    selects=True,
)
minimum = Elementwise(
    "minimum",
    np.minimum,
    (lambda out, x, y: step(y, x), lambda out, x, y: step(x, y)),
    gate=True,
    selects=True,
)
where: Elementwise = Elementwise(
    "where",
    lambda test, x, y: _where(test, x, y),
    (None, lambda out, test, x, y: test != 0, lambda out, test, x, y: test == 0),
    gate=True,
    selects=True,
)
clamp = Elementwise(
    "clip",
    lambda x, low, high: np.minimum(np.maximum(x, low), high),
    (
        lambda out, x, low, high: (low <= x) & (x <= high) & (low < high),
        lambda out, x, low, high: (x < low) & (low < high),
        lambda out, x, low, high: (x > high) | (low >= high),
    ),
    composite=True,
    gate=True,
    selects=True,
)

# Activations
relu = Elementwise(
    "relu",
    lambda x: np.maximum(x, zeros_along(x)),
    lambda out, x: x > 0,
    composite=True,
    gate=True,
    on_floats=lambda x: 0.0 if x <= 0 else x,
)
sigmoid: Elementwise = Elementwise(
    "sigmoid",
    lambda x: 1 / (1 + np.exp(np.negative(x))),
    lambda out, x: out * complement(out, x),
    composite=True,
)
softplus = Elementwise(
    "softplus",
    lambda x: np.maximum(x, 0.0) + np.log1p(np.exp(-np.abs(x))),
    lambda out, x: sigmoid(x),
    composite=True,
)

# Pieces of the rules above.
# 1 - out, where out = sigmoid(x): taken from x, because out rounds to 1 long before this is 0.
complement: Elementwise = Elementwise(
    "complement",
    lambda out, x: 1 / (1 + np.exp(x)),
    (lambda _, out, x: -1, None),
    composite=True,
    stands_for=lambda out, x: 1 - out,
)
# x - y, except that equal infinities are no distance apart.
gap: Elementwise = Elementwise(
    "gap",
    lambda x, y: _gap(x, y),
    subtract.rules,
    composite=True,
    stands_for=subtract,
)
# xʸ ln x. The product rule would make 0 × ∞ of its derivative at x = 0.
power_log: Elementwise = Elementwise(
    "power_log",
    lambda x, y: chain(power(x, y), log(x)),
    (
        lambda out, x, y: chain(power(x, y - 1), 1 + chain(y, log(x))),
        lambda out, x, y: chain(out, log(x)),
    ),
    composite=True,
)
# 1 where x > y, 0 where x < y, and a half at a tie.
step: Elementwise = Elementwise("step", lambda x, y: (np.sign(gap(x, y)) + 1) / 2, composite=True)
# x with its zeros made ones: dividing by it turns 0 / 0 into 0.
nonzero: Elementwise = Elementwise(
    "nonzero", lambda x: add(x, x == 0), positive.rules, composite=True, stands_for=lambda x: x
)
# True where `test` is, and also where x is a NaN.
or_nan = Elementwise(
    "or_nan", lambda test, x: test | (x != x), composite=True, stands_for=lambda test, x: test
)
# x, with 0 for each NaN where the test holds.
nan_to_zero = Elementwise(
    "nan_to_zero",
    lambda x, test: where(isnan(x) & test, 0.0, x),
    (lambda out, x, test: (isnan(x) & test) == 0, None),
    composite=True,
    gate=True,
    stands_for=lambda x, test: x,
)


def zeros_along(x: Tensor) -> Any:
    """0, as an array or a long row of them if x is plain: `np.maximum` is then twice as quick."""
    if type(x) is not np.ndarray:
        return 0.0
    return np.zeros(x.shape[-1:] if x.size > 16_384 and x.shape[-1] >= 32 else x.shape, x.dtype)


def _where(test: Any, x: Any, y: Any) -> Any:
    """`np.where`. That branches on each element, and the processor guesses many of them wrong."""
    is_mask = type(test) is np.ndarray and test.dtype.kind == "b" and test.size >= LARGE_MASK
    is_plain = is_mask and type(x) in _PLAIN and type(y) in _PLAIN
    if not is_plain or (dtype := np.result_type(x, y)) not in FLOATS:
        return np.where(test, x, y)
    x_bits, y_bits = (np.asarray(side, dtype).view(f"u{dtype.itemsize}") for side in (x, y))
    chosen = (x_bits ^ y_bits) * test  # the bits to flip, to turn y into x
    chosen ^= y_bits
    return chosen.view(dtype)


def _gap(x: Any, y: Any) -> Any:
    difference = x - y
    if type(difference) is np.ndarray and not may_hold_nan(difference):
        return difference
    return np.where((x == y) & (difference != difference), 0, difference)


def _by_exponent(out: Numeric, x: Numeric, y: Numeric) -> Any:
    """The derivative of xʸ by y. Values get it as one op, which can be differentiated again."""
    return power_log(x, y) if is_value(out) else chain(out, log(x))


def _over_square(x: Numeric, length: Numeric) -> Any:
    return x / nonzero(length) / nonzero(length)


def clip(
    a: Array,
    a_min: Any = None,
    a_max: Any = None,
    out: None = None,
    *,
    min: Any = None,
    max: Any = None,
) -> Array:
    """Keep `a` between two bounds, under either of NumPy's spellings. On a bound, `a` is kept."""
    no_out("clip", a, out)
    low: object = min if a_min is None else a_min
    high: object = max if a_max is None else a_max
    return clamp(a, -math.inf if low is None else low, math.inf if high is None else high)


def round(a: Array, decimals: int = 0) -> Array:
    return divide(rint(multiply(a, 10.0**decimals)), 10.0**decimals) if decimals else rint(a)
