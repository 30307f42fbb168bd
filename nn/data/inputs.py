"""Turn what people pass as data or as a setting into what training needs, or say why not."""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import numpy as np

from autograd import DataError, ShapeError, Value, random
from autograd.data import float_dtype
from autograd.ops.arguments import real_numbers

Array = np.ndarray[Any, Any]
Seed: TypeAlias = "int | np.random.Generator | None"


def as_rows(data: Any, name: str) -> Array:
    """`data` as a contiguous array of finite numbers, with one example in each row."""
    if isinstance(data, Value):
        data = data.data
    try:
        array = real_numbers(data)
    except DataError as error:
        raise DataError(f"{name}: {_column_fault(data) or error}") from None
    if not array.ndim:
        raise ShapeError(f"{name} must have one row for each example, but got the number {array}")
    if not array.size:
        raise ShapeError(f"the data set is empty: {name} has shape {array.shape}")
    array = np.ascontiguousarray(array, float_dtype(array.dtype, array.dtype.newbyteorder("=")))
    if not is_finite(array):
        raise DataError(f"{name}: {_gaps(array, data)}")
    return array


def is_finite(array: Array) -> bool:
    if array.dtype.kind != "f" or not array.size:
        return True
    # One quick pass settles nearly every case: a NaN or an infinity carries into this sum.
    return math.isfinite(np.vdot(array, array)) or bool(np.isfinite(array).all())


def _gaps(array: Array, data: Any) -> str:
    bad = ~np.isfinite(array)
    first = np.unravel_index(bad.argmax(), array.shape)
    place = f"row {first[0]}"
    if array.ndim == 2:
        place += f", column {list(getattr(data, 'columns', range(array.shape[1])))[first[1]]!r}"
    return (
        f"{'NaN' if np.isnan(array[first]) else array[first]} in {place} ({bad.sum()} of "
        f"{bad.size} numbers are missing or infinite); drop those rows or fill them in"
    )


def _column_fault(data: Any) -> str | None:
    """What is wrong with a pandas frame or series, by the name of its column."""
    if not hasattr(data, "isna"):
        return None
    for label, column in data.items() if data.ndim == 2 else [(data.name, data)]:
        try:
            real_numbers(column.dropna())
        except DataError as error:
            return (
                f"column {label!r} is not numeric: {error}. Drop it, or encode text with "
                "pandas.get_dummies or pandas.factorize"
            )
        if column.isna().any():
            row = column.isna().argmax()
            return f"a missing value (NaN) in row {row}, column {label!r}; drop it or fill it in"
    return None


def whole_number(name: str, number: Any, least: int = 1) -> int:
    is_whole = isinstance(number, (int, np.integer, float)) and number % 1 == 0
    if isinstance(number, bool) or not is_whole or number < least:
        raise DataError(f"{name} must be a whole number of at least {least}, but got {number!r}")
    return int(number)


def generator_for(seed: Seed) -> np.random.Generator:
    """With no seed, the generator that `autograd.manual_seed` resets."""
    if seed is None:
        return random.generator()
    if isinstance(seed, np.random.Generator):
        return seed
    return np.random.default_rng(whole_number("seed", seed, least=0))
