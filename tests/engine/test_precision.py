"""Derivatives far from 1, where the textbook formula overflows or loses its digits."""

import math
from decimal import Decimal, localcontext

import numpy as np
import pytest
from numpy.testing import assert_allclose

import autograd as ag
from autograd import Value

inf, LN2 = math.inf, math.log(2)
each_dtype = pytest.mark.parametrize("dtype", [np.float32, np.float64])

# The derivatives as a textbook gives them, to be worked out with 60 digits.
TEXTBOOK = {
    "reciprocal": lambda x: -1 / x**2,
    "square": lambda x: 2 * x,
    "sqrt": lambda x: 1 / (2 * x.sqrt()),
    "cbrt": lambda x: abs(x) ** (Decimal(-2) / 3) / 3,
    "exp": lambda x: x.exp(),
    "exp2": lambda x: 2**x * Decimal(2).ln(),
    "expm1": lambda x: x.exp(),
    "log": lambda x: 1 / x,
    "log2": lambda x: 1 / (x * Decimal(2).ln()),
    "log10": lambda x: 1 / (x * Decimal(10).ln()),
    "log1p": lambda x: 1 / (1 + x),
    "arcsin": lambda x: 1 / (1 - x**2).sqrt(),
    "arccos": lambda x: -1 / (1 - x**2).sqrt(),
    "arctan": lambda x: 1 / (1 + x**2),
    "cosh": lambda x: (x.exp() - (-x).exp()) / 2,
    "sinh": lambda x: (x.exp() + (-x).exp()) / 2,
    "arcsinh": lambda x: 1 / (x**2 + 1).sqrt(),
    "arccosh": lambda x: 1 / (x**2 - 1).sqrt(),
    "arctanh": lambda x: 1 / (1 - x**2),
    "sigmoid": lambda x: (-abs(x)).exp() / (1 + (-abs(x)).exp()) ** 2,
    "softplus": lambda x: (min(x, 0 * x)).exp() / (1 + (-abs(x)).exp()),
}
SIZES = [1e-30, 1e-15, 1e-5, 0.5, 1 - 2**-22, 1 + 2**-22, 15, 40, 80, 700, 1e15, 1e30, 1e200]


def both(function, x):
    x = Value(x)
    out = function(x)
    out.sum().backward()
    return out.data, x.grad


@each_dtype
@pytest.mark.parametrize("name", TEXTBOOK)
def test_a_derivative_keeps_its_digits_wherever_it_fits(name, dtype):
    info, compared = np.finfo(dtype), 0
    for x in [dtype(sign * size) for size in SIZES for sign in (1, -1) if size < float(info.max)]:
        out, gradient = both(getattr(ag, name), x)
        if np.isfinite(out):
            with localcontext(prec=60):
                exact = float(TEXTBOOK[name](Decimal(float(x))))
            if float(info.tiny) < abs(exact) < float(info.max):
                assert gradient == pytest.approx(exact, rel=8 * float(info.eps), abs=0), x
                compared += 1
    assert compared >= 5


@each_dtype
@pytest.mark.parametrize(
    ("function", "x", "out", "gradient"),
    [
        (ag.sigmoid, [-1000, 1000, -inf, inf], [0, 1, 0, 1], 0),
        (ag.tanh, [-1000, 1000, -inf, inf], [-1, 1, -1, 1], 0),
        (ag.sigmoid, [-40, 40], [4.248354e-18, 1], 4.248354e-18),
        (ag.softplus, [-1000, 0, 1000, inf], [0, LN2, 1000, inf], [0, 0.5, 1, 1]),
        (lambda x: ag.log_softmax(x)[0], [0, -inf, 0], -LN2, [0.5, 0, -0.5]),
        (lambda x: ag.log_softmax(x)[0], [-1000, 1000], -2000, [1, -1]),
        (lambda x: ag.softmax(x)[0], [1e30, -inf, 1e30], 0.5, [0.25, 0, -0.25]),
        (ag.logsumexp, [1e30, 1e30], 1e30, 0.5),
        (ag.logsumexp, [-1000, -1000], LN2 - 1000, 0.5),
        (ag.logsumexp, [-inf, -inf], -inf, 0.5),
        (ag.logsumexp, [inf, 1], inf, [1, 0]),
        (lambda x: np.logaddexp(x[0], x[1]), [-inf, -inf], -inf, 0.5),
        (lambda x: np.logaddexp(x[0], x[1]), [1e30, 1e30], 1e30, 0.5),
        (ag.norm, [3e20, 4e20], 5e20, [0.6, 0.8]),
        (ag.norm, [3e-30, 4e-30], 5e-30, [0.6, 0.8]),
        (lambda x: ag.norm(x, 4), [1e20, 0], 1e20, [1, 0]),
        (lambda x: np.hypot(x[0], x[1]), [3e30, 4e30], 5e30, [0.6, 0.8]),
        (lambda x: np.arctan2(x[0], x[1]), [1e30, 1e30], math.pi / 4, [5e-31, -5e-31]),
        (lambda x: x[0] / x[1], [1e30, 1e30], 1, [1e-30, -1e-30]),
        (lambda x: x[0] / x[1], [1e-30, 1e-30], 1, [1e30, -1e30]),
        (np.std, [1e20, 3e20], 1e20, [-0.5, 0.5]),
        (np.var, [1e7, 1e7 + 2], 1, [-1, 1]),
        (np.prod, [1e-30, 1e-30, 1e20], 1e-40, [1e-10, 1e-10, 1e-60]),
        (ag.det, [[1e-30, 0], [0, 1e-30]], 1e-60, [[1e-30, 0], [0, 1e-30]]),
    ],
)
def test_extremes(dtype, function, x, out, gradient):
    found = both(function, np.array(x, dtype))
    if function is not np.prod:  # whose own value underflows on the way, as NumPy's does
        assert_allclose(found[0], np.array(out, dtype), rtol=1e-5)
    assert_allclose(found[1], np.array(gradient, dtype), rtol=1e-5)


def test_the_second_derivative_of_a_saturated_sigmoid():
    second = ag.grad(ag.grad(ag.sigmoid))
    assert second(40.0) == pytest.approx(-math.exp(-40), rel=1e-12, abs=0)
    assert second(-40.0) == pytest.approx(math.exp(-40), rel=1e-12, abs=0)
