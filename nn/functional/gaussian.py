"""The normal distribution, in primitives, because NumPy has no erf.

Its upper tail is exp(−x²/2) t P(2t − 1), with t = 1 / (1 + x/5). P is so smooth that a short
polynomial matches it to the last digit, and that is fitted to Python's `math.erfc` on first use.
"""

import functools
import math
from typing import Any

import numpy as np

from autograd.engine.op import Elementwise
from autograd.engine.support.arrays import dtype_of

_DEGREES = {np.dtype(np.float32): 9, np.dtype(np.float64): 22}


@functools.cache
def _coefficients(degree: int) -> tuple[float, ...]:
    """Those of P, from the highest power down."""
    chebyshev = np.polynomial.chebyshev
    # The points are z = x/√2, short enough that z² is exact. Past 26, erfc underflows.
    t = np.interp(chebyshev.chebpts2(200), (-1, 1), (1 / (1 + 26 * math.sqrt(2) / 5), 1))
    z = ((5 / t - 5) / math.sqrt(2)).astype(np.float32).astype(np.float64)
    t = 1 / (1 + z * math.sqrt(2) / 5)
    p = np.array([math.erfc(point) / 2 for point in z]) * np.exp(z * z) / t
    return tuple(chebyshev.cheb2poly(chebyshev.chebfit(2 * t - 1, p, degree))[::-1].tolist())


def _cdf(x: Any) -> Any:
    t = 5 / (5 + np.abs(x))
    u = 2 * t - 1
    p, *others = _coefficients(_DEGREES[dtype_of(x)])
    for coefficient in others:
        p = p * u + coefficient
    tail = np.exp(-0.5 * x * x) * t * p
    return np.abs((x > 0) - tail)


normal_pdf = Elementwise(
    "normal_pdf",
    lambda x: np.exp(-0.5 * x * x) / math.sqrt(2 * math.pi),
    lambda out, x: -x * out,
    composite=True,
)
normal_cdf = Elementwise("normal_cdf", _cdf, lambda out, x: normal_pdf(x), composite=True)
