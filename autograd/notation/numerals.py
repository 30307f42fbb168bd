"""How a number is printed, and what is said of an array that is too large to print."""

import math
from functools import lru_cache
from numbers import Integral
from typing import Any, SupportsFloat, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from autograd.engine.support.arrays import Shape
from autograd.errors import DataError
from autograd.notation.live import Live, as_number, now
from autograd.ops import reductions

Array: TypeAlias = NDArray[Any]
Data: TypeAlias = float | Array  # what a Value or its gradient holds

# All of these count significant digits.
DIGITS = 3  # of a computed number
EXACT_DIGITS = 6  # one that ends within so many is not rounded, and nor is its whole part
GIVEN_DIGITS = 6  # of a given that is too long to have been typed, such as a random weight
MOST_DIGITS = 15  # beyond these, a float64 holds only rounding error
_LONGEST_TYPED = {np.float32: 7, np.float64: 12}


def check_places(digits: object) -> None:
    if digits is not None and not (
        isinstance(digits, Integral) and 1 <= int(digits) <= MOST_DIGITS
    ):
        raise DataError(
            f"digits counts decimal places, from 1 to {MOST_DIGITS}; got {digits!r:.40}"
        )


@lru_cache(4096)
def digits_for(x: float, places: int | None = None) -> int:
    """How many digits a computed number gets. `places` asks for so many after the point."""
    if not x or not math.isfinite(x):
        return DIGITS
    whole = math.floor(math.log10(abs(x))) + 1
    digits = DIGITS if places is None else max(DIGITS, whole + places)
    if whole <= EXACT_DIGITS:
        digits = max(digits, whole)
    if _ends_within(x, EXACT_DIGITS):
        digits = max(
            digits, len(f"{abs(x):.{EXACT_DIGITS - 1}e}".partition("e")[0].rstrip("0")) - 1
        )
    if _ends_within(x, digits + 1) and f"{x:.{digits}e}".partition("e")[0].endswith("5"):
        digits += 1  # a tie, which readers round in different ways
    return min(digits, reliable_digits(x))


@np.errstate(all="ignore")
def digits_of_change(old: Data, new: Data) -> int:
    """Enough digits to show two of the change: 6.88 − 0.005 must not read as 6.88."""
    if not np.size(new):
        return DIGITS
    change, size = np.max(np.abs(np.subtract(new, old))), np.max(np.abs(new))
    needed = np.floor(np.log10(size)) - np.floor(np.log10(change)) + 2
    is_small = (change > 0) & (change < size) & (size < np.inf)
    digits = np.where(is_small, np.clip(needed, DIGITS, 12), DIGITS)
    if isinstance(digits, Live):
        return cast(int, digits)
    return min(int(digits), reliable_digits(float(size)))


def typed_digits(x: Data) -> int:
    """The digits that show a given as it was typed, or 0 if it is too long to have been."""
    if isinstance(x, Live):
        return 0  # the page decides
    entries = np.ravel(x).astype(float)
    entries = entries[np.isfinite(entries)]
    for kind, most in _LONGEST_TYPED.items():
        with np.errstate(over="ignore"):
            stored = entries.astype(kind)
        forms = (np.format_float_scientific(abs(entry)).partition("e")[0] for entry in stored)
        if (stored == entries).all() and (digits := max(map(len, forms), default=2) - 1) <= most:
            return digits
    return 0


def reliable_digits(x: float) -> int:
    """How many digits of `x` mean something: fewer if it can only have come from a float32."""
    is_single = abs(x) < 1e38 and float(np.float32(x)) == x and not _ends_within(x, 12)
    return _LONGEST_TYPED[np.float32] if is_single else MOST_DIGITS


@lru_cache(4096)
def is_exact(x: float, digits: int) -> bool:
    """Whether more digits would add nothing but zeros, or the error of storing it in binary."""
    return _ends_within(x, digits) or 0 < typed_digits(x) <= digits


def _ends_within(x: float, digits: int) -> bool:
    return math.isclose(float(f"{x:.{digits}g}"), x, rel_tol=1e-15)


def literal(x: SupportsFloat, digits: int = DIGITS, zeros: bool = False) -> str:
    """To so many significant digits, in ASCII that `float` reads. Only an exact zero is 0.

    `zeros` keeps those at the end, as in 0.2910.
    """
    mantissa, _, exponent = f"{float(x) + 0.0:{'#' * zeros}.{digits}g}".partition("e")
    return mantissa.rstrip(".") + (exponent and f"e{int(exponent)}")


def number(x: SupportsFloat, digits: int | None = None) -> str:
    """`literal`, with the signs that a book uses. A long number that was rounded keeps its zeros.

    >>> [number(x) for x in (0.7071068, -6.1e-6, -0.0, 12345.678, 12.25)], number(0.29103, 4)
    (['0.707', '−6.1e−6', '0', '12346', '12.25'], '0.2910')
    """
    x = float(x)
    digits = digits or digits_for(x)
    text = literal(x, digits, zeros=digits > DIGITS and not is_exact(x, digits))
    return text.replace("nan", "NaN").replace("inf", "∞").replace("-", "−")


def on_card(x: SupportsFloat, places: int | None = None, typed: int = 0) -> str:
    """A number in a picture. `typed` is the `typed_digits` of the given that it is part of."""
    if isinstance(x, Live):
        return x.sheet.placeholder(x, typed, places, on_card(now(x), places, typed))
    return number(x, max(typed, digits_for(float(x), places)))


def dimensions(shape: Shape) -> str:
    return "×".join(map(str, shape)) if len(shape) > 1 else str(shape)


def integer_range(x: Array) -> list[str]:
    """The least and the greatest entry of an array of integers, such as class labels."""
    if x.dtype.kind not in "iu" or not x.size:
        return []
    return [str(end).replace("-", "−") for end in (x.min(), x.max())]


def norm(x: Data) -> float:
    if isinstance(x, Live):
        return as_number(reductions.norm(x.astype(float)))
    return abs(x) if type(x) is float else float(reductions.norm(np.asarray(x, float)))
