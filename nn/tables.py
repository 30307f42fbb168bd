"""Numbers out of arrays, lists and pandas tables, or an error that points to the row or column."""

import math
from typing import Any

import numpy as np

from autograd.engine.support.dtypes import float_dtype
from autograd.engine.value import Value
from autograd.errors import DataError, ShapeError
from autograd.ops.arguments import real_numbers

Array = np.ndarray[Any, Any]


def as_numbers(data: Any) -> Array:
    try:
        return real_numbers(data)
    except DataError as error:
        raise DataError(_column_fault(data) or f"{error}{_advice(data, error)}") from None


def as_rows(data: Any, name: str) -> Array:
    """`data` as a contiguous array of finite numbers, with one example in each row."""
    if isinstance(data, (list, tuple)) and data and isinstance(data[0], Value):
        data = [row.raw if isinstance(row, Value) else row for row in data]
    try:
        array = as_numbers(data.data if isinstance(data, Value) else data)
    except DataError as error:
        raise DataError(f"{name}: {error}") from None
    if not array.ndim:
        raise ShapeError(f"{name} must have one row for each example, but got the number {array}")
    if not array.size:
        raise ShapeError(f"the data set is empty: {name} has shape {array.shape}")
    array = np.ascontiguousarray(array, float_dtype(array.dtype, array.dtype.newbyteorder("=")))
    if array.dtype.kind == "f" and not is_finite(array):
        raise DataError(f"{name}: {_gaps(array, data)}")
    return array


def _advice(data: Any, error: DataError) -> str:
    if hasattr(data, "toarray"):
        return ". Make a sparse matrix dense with .toarray()"
    if "got text" in str(error):
        return ". Number the classes with np.unique(labels, return_inverse=True)"
    return ""


def is_finite(array: Any) -> bool:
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
