"""Finite differences that find their own step, and know how far they can be trusted.

The slopes to the left and to the right are measured apart, at ever smaller steps. Where they
differ there is a kink, and where one does not exist the domain ends.
"""

import math
from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

import numpy as np

from autograd.notation.numerals import Array

# Each step is this much smaller than the last. A whole number would let rounding errors repeat.
RATIO = math.e**2
STEPS = 11
SAFETY = 10  # an estimate is trusted to within this many times its error


class Verdict(Enum):
    AGREES = "agrees"
    WRONG = "wrong"
    KINK = "a kink"
    STEEP = "a kink with a jump or an infinite slope"
    EDGE = "the edge of the domain"
    TOO_FAST = "a slope that changes too fast to measure"
    UNCLEAR = "too much rounding to measure the slope"


class Side(NamedTuple):
    slope: float  # infinite at a jump, NaN outside the domain
    error: float


class Measurement(NamedTuple):
    verdict: Verdict
    left: float
    right: float
    moved: Array  # 1 for each result that changed at all, else 0

    @property
    def slope(self) -> float:
        sides = [side for side in (self.left, self.right) if not math.isnan(side)]
        return sum(sides) / len(sides) if sides else math.nan


def tolerance(eps: float) -> float:
    """The relative difference that still counts as agreement: 5e-7 in float64."""
    return float(eps**0.4)


def first_step(eps: float) -> float:
    return float(eps**0.25)


def measure(
    function: Callable[[float], Array],
    out: Array,
    weights: Array,
    claimed: float,
    eps: float,
    rounding: float,
) -> Measurement:
    """Judge `claimed` as the slope of `sum(weights * function(t))` at t = 0, where it is `out`.

    `rounding` is the error of that sum beyond what the size of the results would suggest.
    """
    counted = weights != 0
    moved = np.zeros(out.shape, bool)
    sizes = np.where(counted, np.abs(weights * out), 0)
    quotients: list[Array] = []
    estimates: list[Array] = []
    noises: list[float] = []
    step = first_step(eps)
    for _ in range(STEPS):
        # Subtracting before summing keeps a large result from drowning a small one.
        changes = [np.where(counted, function(t) - out, 0) for t in (-step, step)]
        moved |= (changes[0] != 0) | (changes[1] != 0)
        quotients.append(np.array([np.vdot(weights, c) for c in changes]) / (-step, step))
        if len(quotients) > 1:
            estimates.append((RATIO * quotients[-1] - quotients[-2]) / (RATIO - 1))
            # Where the result is nearly 0, it is the changes whose rounding counts.
            change = float(np.vdot(np.abs(weights), np.fmax(*np.abs(changes))))
            size = float(np.vdot(sizes, moved)) + RATIO * np.nan_to_num(change, posinf=0)
            noises.append(noise := 2 * (eps * size + rounding) / step)
            allowed = tolerance(eps) * abs(claimed) + min(noise, 1e-4 * abs(claimed))
            if np.all(np.abs(estimates[-1] - claimed) <= allowed) and math.isfinite(claimed):
                return Measurement(Verdict.AGREES, estimates[-1][0], estimates[-1][1], 1.0 * moved)
            if len(estimates) > 2 and noise > np.abs([*estimates[-1], claimed]).max() / 100:
                break
        step /= RATIO
    left, right = (_best(side, noises) for side in np.transpose(estimates))
    verdict = _judge(left, right, claimed, tolerance(eps), alone=moved.sum() <= 1)
    return Measurement(verdict, left.slope, right.slope, 1.0 * moved)


def _best(estimates: Array, noises: list[float]) -> Side:
    """The estimate that differs least from those at the neighbouring steps."""
    candidates: list[Side] = []
    for k in range(1, len(estimates) - 1):
        window = estimates[k - 1 : k + 2]
        if candidates and not window.any():  # results that stop changing may only be rounded
            break
        if math.isfinite(error := float(np.ptp(window) + noises[k])):
            candidates.append(Side(float(estimates[k]), error))
    if not candidates:
        return Side(math.nan, math.inf)
    settled = [side for side in candidates if side.error <= abs(side.slope) / 100]
    sizes = np.abs(estimates[np.isfinite(estimates)])
    if not settled and np.all(np.diff(sizes[-4:]) > 0) and sizes[-1] > SAFETY * noises[-1]:
        return Side(math.copysign(math.inf, candidates[-1].slope), math.inf)
    return min(settled or candidates, key=lambda side: side.error)


def _judge(left: Side, right: Side, claimed: float, tolerance: float, alone: bool) -> Verdict:
    """Compare a claim with the slopes on its two sides. `alone` says that one result moved."""
    sides = [side for side in (left, right) if not math.isnan(side.slope)]
    if not sides:
        return Verdict.EDGE
    if any(math.isinf(side.slope) for side in sides):
        return Verdict.STEEP
    reach = sum(SAFETY * side.error + tolerance * abs(side.slope) for side in sides)
    low, high = min(side.slope for side in sides), max(side.slope for side in sides)
    is_between = low - reach <= claimed <= high + reach
    if high - low > reach:
        # Where several results bend at once, their sum need not lie between the two slopes.
        return (
            Verdict.KINK if is_between or (math.isfinite(claimed) and not alone) else Verdict.WRONG
        )
    if not is_between:
        return Verdict.WRONG
    if len(sides) == 1:
        return Verdict.EDGE
    return Verdict.UNCLEAR if claimed and reach > abs(claimed) / 1000 else Verdict.AGREES
