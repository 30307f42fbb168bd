"""Power series, cut to the fewest terms that a dtype needs."""

import functools
import math
from collections.abc import Callable

import numpy as np

from autograd.compiler.native.codegen.ir import Vector

Series = Callable[[int], float]  # gives the coefficient of each power
TERMS = 26  # before any is cut: enough for float64 in every use


def evaluate(series: Series, x: Vector, low: float, high: float, weight: float = 1) -> Vector:
    """The series at x, for x between `low` and `high`.

    `weight` is the most that an error in it counts for, relative to the result that it is part of.
    """
    tolerance = float(np.finfo(x.dtype).eps) / 4 / weight
    return horner(_economized(tuple(map(series, range(TERMS))), low, high, tolerance), x)


def horner(coefficients: list[float], x: Vector) -> Vector:
    """The polynomial at x, with the constant term first."""
    *lower, highest = coefficients
    total = x.of(highest)
    for coefficient in reversed(lower):
        total = total.times_plus(x, coefficient)
    return total


@functools.cache
def _economized(
    series: tuple[float, ...], low: float, high: float, tolerance: float
) -> list[float]:
    """Chebyshev economization, which spreads the error over the range and so needs fewer terms.

    The highest power is cancelled by subtracting a multiple of the Chebyshev polynomial of its
    degree, which stays within ±1 over the range, for as long as that multiple is negligible.
    """
    slope, offset = 2 / (high - low), (low + high) / (low - high)  # map the range onto -1 to 1
    chebyshev = [[1.0], [offset, slope]]
    while len(chebyshev) < len(series):
        before, last = chebyshev[-2:]
        columns = zip([0, *last], [*last, 0], [*before, 0, 0], strict=True)
        chebyshev.append([2 * (slope * a + offset * b) - c for a, b, c in columns])
    kept = list(series)
    while math.fabs(multiple := kept[-1] / chebyshev[-1][-1]) < tolerance:
        kept = [a - multiple * b for a, b in zip(kept, chebyshev.pop(), strict=True)][:-1]
    return kept
