"""Choose the digits of an equation, so that working what is printed gives what is printed.

The rule is a calculator's: each side, worked from its printed numbers and rounded to the digits of
the next side, gives the next side. Operands get more digits until it does, with no tie to break.
"""

import math
import random
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from autograd.notation.evaluation import evaluate
from autograd.notation.numerals import (
    DIGITS,
    MOST_DIGITS,
    Data,
    is_exact,
    literal,
    reliable_digits,
)
from autograd.notation.tree import (
    Math,
    as_printed,
    make,
    numbers_in,
    subformulas,
    with_digits,
    with_numbers,
)

DOUBLE, SINGLE = 1e-15, 1e-5  # a generous relative error for arithmetic in each float type
_MAGNIFYING = {"log", "log2", "log10", "sin", "cos", "tan"}  # near 1, or at a large angle
_NOT_ARITHMETIC = {"name", "dots", "summary"}
_LITERAL = {"=", "+=", "←", "number", "constant", "live", "negative"}
_LITERAL |= {"square brackets", "commas", "matrix", "row"}


class Mismatch(NamedTuple):
    """What an equation's numbers give, where no digits make that its result."""

    worked: Data | None  # None if floats are too coarse to tell
    is_rounding: bool  # if not, an op depends on more than its operands


@np.errstate(all="ignore")
def balanced(sides: Sequence[Math]) -> tuple[list[Math], Mismatch | None]:
    """`sides`, with digits enough that each gives the next, or else with how they fail to."""
    *workings, result = sides
    sums = [i for i, side in enumerate(workings) if is_arithmetic(side)]
    if not sums or not is_literal(result):
        return list(sides), None
    first = sums[0]
    # One more digit settles a tie. Fewer are for a result that its operands cannot bear out.
    usual = min(max(DIGITS, *(n for _, n in numbers_in(result)), 0), MOST_DIGITS - 1)
    for most in (usual, usual + 1, *range(usual - 1, DIGITS - 1, -1)):
        found = [_lengthened(result, most) if most > usual else _shortened(result, most)]
        for i in reversed(range(len(workings))):
            is_cut = most < usual and i > first
            side: Math | None = _shortened(sides[i], most) if is_cut else sides[i]
            if side and i in sums:
                side = _enough_digits(side, found[0], found[-1])
            if side is None:
                break
            found.insert(0, side)
        else:
            return found, None
    if len(sums) > 1:  # a side in between may be what cannot be made true
        return balanced([*sides[: first + 1], result])
    workings[first] = longest = _lengthened(sides[first], MOST_DIGITS)
    return [*workings, result], _mismatch(longest, result)


def is_literal(side: Math) -> bool:
    return all(x.form in _LITERAL for x in subformulas(side))


def is_arithmetic(side: Math) -> bool:
    if any(x.form in _NOT_ARITHMETIC for x in subformulas(side)):
        return False
    return all(math.isfinite(x) for x, _ in numbers_in(side))


def _enough_digits(side: Math, following: Math, result: Math) -> Math | None:
    """`side` with the fewest digits that give both the side after it and the last one."""
    if evaluate(side) is None:  # with all of its digits, it is true in any case
        return _lengthened(side, MOST_DIGITS)
    goals = [(0, result), *(() if following is result else _stages(side, following))]
    pieces = pieces_of(side)
    doubts = [_doubt(pieces[i]) for i, _ in goals]
    for least in range(1, MOST_DIGITS + 1):
        longer = _lengthened(side, least) if least > 1 else side
        if least > 1 and longer == side:
            continue
        side, pieces = longer, pieces_of(as_printed(longer))
        checks = zip(goals, doubts, strict=True)
        if all(_rounds_to(evaluate(pieces[i]), doubt, goal) for (i, goal), doubt in checks):
            return side
    return None


def pieces_of(side: Math) -> list[Math]:
    """What a reader may work out on the way: the whole, each part, and some of its factors."""
    parts = list(subformulas(side))
    for factors in [_factors(x) for x in parts if x.form == "times"]:
        runs = [
            factors[start:stop] for stop in range(len(factors) + 1) for start in range(stop - 1)
        ]
        but_one = [factors[:i] + factors[i + 1 :] for i in range(1, len(factors) - 1)]
        parts += (make("times", *chosen) for chosen in (*runs, *but_one))
    return parts


def _factors(x: Math) -> list[Math]:
    return [y for part in x.parts for y in _factors(part)] if x.form == "times" else [x]


def _stages(side: Math, following: Math) -> Iterator[tuple[int, Math]]:
    """Each number of the `following` side, and the piece of `side` that has its value."""
    values = {i: x for i, x in enumerate(map(evaluate, pieces_of(side))) if isinstance(x, float)}
    for number in (x for x in subformulas(following) if x.form == "number"):
        errors = {i: abs(x - number.parts[0]) for i, x in values.items() if math.isfinite(x)}
        nearest = min(errors, key=errors.__getitem__, default=None)
        if nearest is not None and errors[nearest] <= 0.1 * abs(number.parts[0]):
            yield nearest, number


def _spread(side: Math, error: float) -> Data:
    """How far the value of `side` moves when each of its numbers is off by about `error`."""

    def nudge(draws: random.Random, size: float, x: float, digits: int) -> tuple[float, int]:
        return x * (1 + size * draws.uniform(-1, 1)), digits

    nudges = (partial(nudge, random.Random(n), size) for n, size in enumerate([error, -error] * 2))
    value, *others = (
        np.asarray(evaluate(x), float) for x in (side, *(with_numbers(side, f) for f in nudges))
    )
    spread: Data = np.fmax.reduce([error * abs(value), *(abs(x - value) for x in others)])
    return spread


def _doubt(side: Math) -> Data:
    """How far our own working of `side`, in floats, may be from a calculator's.

    A sum that cancels and a jump move far when they are nudged, and yet are worked exactly.
    """
    spread, size = _spread(side, DOUBLE), np.abs(np.asarray(evaluate(side), float))
    is_magnified = bool(_MAGNIFYING & _functions(side)) & (size > 0) & np.isfinite(spread)
    return np.where((spread < 1e-4 * size) | is_magnified, spread, 0)


def _functions(side: Math) -> set[str]:
    return {x.parts[0] for x in subformulas(side) if x.form == "function"}


def _rounds_to(worked: Data | None, doubt: Data, goal: Math) -> bool:
    if worked is None:
        return False
    exact, digits = evaluate(goal), evaluate(with_numbers(goal, lambda x, n: (n, n)))
    assert exact is not None and digits is not None
    return all(
        literal(x + sign * margin, int(abs(n))) == literal(y, int(abs(n)))
        for x, margin, y, n in np.broadcast(worked, doubt, exact, digits)
        for sign in (-1, 1)
    )


def _mismatch(side: Math, result: Math) -> Mismatch | None:
    worked, again, computed = (evaluate(x) for x in (as_printed(side), as_printed(side), result))
    if worked is None or again is None or computed is None:
        return None
    if not np.array_equal(worked, again, equal_nan=True):
        return Mismatch(worked, is_rounding=False)
    if np.any(_doubt(side) > 1e-4 * np.abs(worked)):
        return Mismatch(None, is_rounding=True)
    if _rounds_to(worked, 0, result):
        return None
    # Rounding explains a small error, any error of a touchy formula, an overflow and an underflow.
    is_far = _spread(side, SINGLE) < np.minimum(np.abs(worked - computed), np.abs(worked) / 100)
    is_in_range = np.isfinite(computed) & (np.abs(computed) > np.finfo(np.float32).tiny)
    return Mismatch(worked, is_rounding=not (_functions(side) and np.any(is_far & is_in_range)))


def _shortened(side: Math, most: int) -> Math:
    return with_digits(side, lambda x, digits: min(digits, most))


def _lengthened(side: Math, least: int) -> Math:
    def lengthen(x: float, digits: int) -> int:
        return digits if is_exact(x, digits) else max(digits, min(least, reliable_digits(x)))

    return with_digits(side, lengthen)
