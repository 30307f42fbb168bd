"""How a number is printed, and what is said of an array that is too large to print."""

from typing import Any, SupportsFloat, TypeAlias

import numpy as np
from numpy.typing import NDArray

from autograd.engine.support.arrays import Shape
from autograd.ops import reductions

Array: TypeAlias = NDArray[Any]
Data: TypeAlias = float | Array  # what a Value or its gradient holds

DIGITS = 3  # of a computed number
CONSTANT_DIGITS = 6  # of a number that the user wrote


def literal(x: SupportsFloat, digits: int = DIGITS) -> str:
    """To so many significant digits, in ASCII that `float` reads. Only an exact zero is 0."""
    x = float(x)
    text = f"{x:.{digits - 1}e}" if 0 < abs(x) < 1e-3 else f"{x + 0.0:.{digits}g}"
    mantissa, _, exponent = text.partition("e")
    if exponent:
        text = f"{float(mantissa):.{digits}g}e{int(exponent)}"
    return text


def number(x: SupportsFloat, digits: int = DIGITS) -> str:
    """`literal`, with the signs that a book uses.

    >>> [number(x) for x in (0.70711, -6.1e-6, -0.0, 12345.0)]
    ['0.707', '−6.1e−6', '0', '1.23e4']
    """
    return literal(x, digits).replace("nan", "NaN").replace("inf", "∞").replace("-", "−")


def dimensions(shape: Shape) -> str:
    return "×".join(map(str, shape)) if len(shape) > 1 else str(shape)


def integer_range(x: Array) -> list[str]:
    """The least and the greatest entry of an array of integers, such as class labels."""
    if x.dtype.kind not in "iu" or not x.size:
        return []
    return [str(end).replace("-", "−") for end in (x.min(), x.max())]


def norm(x: Data) -> float:
    return abs(x) if type(x) is float else float(reductions.norm(np.asarray(x, float)))
