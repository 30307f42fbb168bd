"""Checking the settings of layers, losses and optimizers."""

import math
from collections.abc import Collection
from contextlib import suppress
from numbers import Integral

from autograd.engine.support.arrays import FLOAT64, shape_of
from autograd.engine.support.dtypes import as_result, owned
from autograd.engine.value import Value
from autograd.errors import DataError


def number(
    name: str, x: object, low: float = 0.0, high: float = math.inf, ends: str = "[]"
) -> float:
    """x as a finite float between two bounds. `ends` says which are allowed, as in "[)"."""
    value = x if type(x) is float else _as_float(x)
    if not abs(value) < math.inf:
        raise DataError(f"{name} must be a finite number, but got {x!r:.40}")
    excluded = (value == low and ends[0] == "(") or (value == high and ends[1] == ")")
    if excluded or not low <= value <= high:
        wanted = f"be in {ends[0]}{low:g}, {high:g}{ends[1]}"
        if (low, high) == (0, math.inf):
            wanted = "be positive" if ends[0] == "(" else "not be negative"
        raise DataError(f"{name} must {wanted}, but got {x}")
    return value


def _as_float(x: object) -> float:
    """NaN for anything but one plain number."""
    with suppress(DataError):
        if not isinstance(x, Value) and not shape_of(value := as_result(owned(x, FLOAT64))):
            return value  # type: ignore[no-any-return]
    return math.nan


def whole(name: str, x: object, least: int = 1) -> int:
    if not isinstance(x, Integral) or int(x) < least:
        raise DataError(f"{name} must be an integer, at least {least}, but got {x!r:.40}")
    return int(x)


def one_of(name: str, x: object, choices: Collection[str]) -> str:
    if not isinstance(x, str) or x not in choices:
        raise DataError(f"{name} must be one of {', '.join(map(repr, choices))}, but got {x!r:.40}")
    return x
