"""Choose the digits of an equation, so that working what is printed gives what is printed."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from autograd.notation.evaluation import evaluate
from autograd.notation.numerals import (
    DIGITS,
    MOST_DIGITS,
    Data,
    is_exact,
    last_place,
    reliable_digits,
)
from autograd.notation.tree import (
    Math,
    as_printed,
    numbers_in,
    subformulas,
    with_digits,
    with_numbers,
)

_PERIODIC = {"sin", "cos", "tan"}
_NOT_ARITHMETIC = {"name", "dots", "summary"}
_LITERAL = {"=", "+=", "←", "number", "constant", "negative"}
_LITERAL |= {"square brackets", "commas", "matrix", "row"}


def balanced(sides: Sequence[Math]) -> tuple[list[Math], Data | None]:
    """`sides`, with digits enough that each gives the last to within its last digit.

    No digits will do where the computer's own rounding shows. Then the second result is what the
    printed numbers do give; otherwise it is None.
    """
    *workings, result = sides
    if not all(x.form in _LITERAL for x in subformulas(result)):
        return list(sides), None
    # A long result may be more than its operands can bear out, as in float32.
    for most in range(np.clip(_longest(result), DIGITS, MOST_DIGITS - 1), DIGITS - 1, -1):
        shown = with_digits(result, lambda x, digits: min(digits, most))  # noqa: B023
        found = [_enough_digits(side, shown) for side in workings]
        if all(found):
            return [*filter(None, found), shown], None
    closest = [x or _lengthened(side, MOST_DIGITS) for x, side in zip(found, workings, strict=True)]
    return [*closest, result], evaluate(as_printed(closest[found.index(None)]))


def _enough_digits(side: Math, result: Math) -> Math | None:
    """`side` with the fewest digits that give `result`. One with names stays as it is."""
    forms = {x.form for x in subformulas(side)}
    if forms & _NOT_ARITHMETIC or not all(math.isfinite(x) for x, _ in numbers_in(side)):
        return side
    expected, unit = evaluate(as_printed(result)), evaluate(_last_places(result))
    assert expected is not None and unit is not None
    for least in range(1, MOST_DIGITS + 1):
        longer = _lengthened(side, least) if least > 1 else side
        if least > 1 and longer == side:
            continue
        side, worked = longer, [evaluate(x) for x in _readings(longer)]
        if all(x is not None and _agree(x, expected, 0.95 * np.abs(unit)) for x in worked):
            return side
    # What cannot be worked here keeps all of its digits, and so is true in any case.
    return side if worked[0] is None else None


def _readings(side: Math) -> Iterator[Math]:
    """`side` as printed. Where a large angle makes a float's last bit matter, also with it off."""
    yield (printed := as_printed(side))
    if any(x.form == "function" and x.parts[0] in _PERIODIC for x in subformulas(side)):
        yield with_numbers(printed, lambda x, n: (x * (1 + 4e-16) if abs(x) > 1000 else x, n))


@np.errstate(all="ignore")
def _agree(a: Data, b: Data, tolerance: Data) -> bool:
    return bool(np.all((np.abs(a - b) <= tolerance) | (a == b) | ((a != a) & (b != b))))


def _lengthened(side: Math, least: int) -> Math:
    def lengthen(x: float, digits: int) -> int:
        return digits if is_exact(x, digits) else max(digits, min(least, reliable_digits(x)))

    return with_digits(side, lengthen)


def _longest(formula: Math) -> int:
    return max((digits for _, digits in numbers_in(formula)), default=0)


def _last_places(result: Math) -> Math:
    return with_numbers(result, lambda x, digits: (last_place(x, digits), digits))
