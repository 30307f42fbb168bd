"""Checking the settings of layers, losses and optimizers."""

import math
from numbers import Integral, Real
from typing import Any, cast

from autograd.engine.support.expr import Expr
from autograd.errors import DataError


def number(name: str, x: Any, low: float = 0.0, high: float = math.inf, ends: str = "[]") -> float:
    """x as a finite float between two bounds. `ends` says which are allowed, as in "[)"."""
    is_real = isinstance(getattr(x, "example", x), (float, Real))
    if not (is_real and abs(x) < math.inf):
        raise DataError(f"{name} must be a finite number, but got {x!r:.40}")
    # An expression stays one, so that a compiled step can vary it.
    value = cast(float, x + 0.0) if isinstance(x, Expr) else float(x)
    excluded = (value == low and ends[0] == "(") or (value == high and ends[1] == ")")
    if excluded or not low <= value <= high:
        wanted = f"be in {ends[0]}{low:g}, {high:g}{ends[1]}"
        if (low, high) == (0, math.inf):
            wanted = "be positive" if ends[0] == "(" else "not be negative"
        raise DataError(f"{name} must {wanted}, but got {x}")
    return value


def whole(name: str, x: Any, least: int = 1) -> int:
    if not isinstance(x, Integral) or int(x) < least:
        raise DataError(f"{name} must be an integer, at least {least}, but got {x!r:.40}")
    return int(x)


def one_of(name: str, x: Any, choices: Any) -> str:
    if not isinstance(x, str) or x not in choices:
        raise DataError(f"{name} must be one of {', '.join(map(repr, choices))}, but got {x!r:.40}")
    return x
