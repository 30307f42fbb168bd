"""Checking the settings of layers, losses and optimizers."""

import math
from numbers import Integral, Real
from typing import Any

from autograd.errors import DataError


def number(name: str, x: Any, low: float = 0.0, high: float = math.inf, ends: str = "[]") -> float:
    """x as a finite float between two bounds. `ends` says which are allowed, as in "[)"."""
    if not isinstance(x, (float, Real)) or not math.isfinite(x):
        raise DataError(f"{name} must be a finite number, and got {x!r:.40}")
    value = float(x)
    excluded = (value == low and ends[0] == "(") or (value == high and ends[1] == ")")
    if excluded or not low <= value <= high:
        wanted = f"be in {ends[0]}{low:g}, {high:g}{ends[1]}"
        if (low, high) == (0, math.inf):
            wanted = "be positive" if ends[0] == "(" else "not be negative"
        raise DataError(f"{name} must {wanted}, and got {x}")
    return value


def whole(name: str, x: Any, least: int = 1) -> int:
    if not isinstance(x, Integral) or int(x) < least:
        raise DataError(f"{name} must be an integer, at least {least}, and got {x!r:.40}")
    return int(x)


def one_of(name: str, x: Any, choices: Any) -> str:
    if not isinstance(x, str) or x not in choices:
        raise DataError(f"{name} must be one of {', '.join(map(repr, choices))}, and got {x!r:.40}")
    return x
