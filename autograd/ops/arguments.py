"""Checking what the array functions are given."""

import operator
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd.engine.op import Operand
from autograd.engine.support.arrays import PYTHON_NUMBERS, Array, Shape, shape_of
from autograd.errors import AxisError, DataError, describe
from autograd.nests import fold

Axis = int | Sequence[int] | None
_NOT_REAL = {"c": "complex numbers", "U": "text", "S": "text", "M": "dates", "m": "durations"}


def as_array(x: Array) -> Array:
    """Lists and the like as arrays. What already has a shape, or is a number, stays as it is."""
    if isinstance(x, (np.ndarray, Operand, np.generic)):
        return x
    if type(x) in PYTHON_NUMBERS:
        return x if abs(x) < 2**63 else x * 1.0  # type: ignore[no-any-return]
    array: Any = real_numbers(x)
    return array  # type: ignore[no-any-return]


def real_numbers(data: Any) -> np.ndarray[Any, Any]:
    """`data` as an array of booleans, integers or floats, or an error that says what it is."""
    if "numpy.ma" in sys.modules and isinstance(data, np.ma.MaskedArray):  # it is slow to import
        raise DataError("a masked array would lose its mask: use .filled(...) or `where`")
    try:
        array = np.asarray(data)
    except ValueError as error:
        if type(error) is not ValueError:
            raise
        raise DataError("the rows of this list differ in length, so it is no array") from error
    if array.dtype.kind == "O" and all(map(_is_real, array.flat)):
        return array.astype(np.float64)
    if array.dtype.kind not in "biuf":
        culprit = next((x for x in array.flat if not _is_real(x)), None)
        kind = "U" if isinstance(culprit, str) else array.dtype.kind
        found = _NOT_REAL.get(kind, type(culprit).__name__)
        raise DataError(f"expected real numbers, but got {found}: {culprit!s:.40}")
    return array


def _is_real(x: object) -> bool:
    impostors = str, bytes, complex, np.complexfloating, np.datetime64, np.timedelta64
    return hasattr(x, "__float__") and not isinstance(x, impostors)


def as_shape(shape: Any) -> Shape:
    """Both `3` and `[3]` stand for `(3,)`."""
    return tuple(shape) if np.iterable(shape) else (shape,)


def listed(arguments: tuple[Any, ...]) -> Shape:
    """The numbers in both `f(2, 3)` and `f((2, 3))`."""
    return as_shape(arguments[0]) if len(arguments) == 1 else arguments


def axes_of(name: str, x: Any, axis: Any, added: int = 0) -> tuple[int, ...]:
    """`axis` counted from the front. `added` is how many axes the result has beyond those of x."""
    ndim = len(shape_of(x)) + added
    if axis is None:
        return tuple(range(ndim))
    if type(axis) is int and -ndim <= axis < ndim:
        return (axis % ndim,)
    axes: list[int] = []
    for given in axis if isinstance(axis, (tuple, list, range)) or shape_of(axis) else (axis,):
        if not hasattr(given, "__index__") or isinstance(given, bool):
            raise DataError(f"{name} of {describe(x)}: an axis is an integer, not {given!r}")
        number = operator.index(given)
        if not -ndim <= number < ndim:
            raise AxisError(f"{name} of {describe(x)}: there is no axis {number} among {ndim}")
        if number % ndim in axes:
            raise AxisError(f"{name} of {describe(x)}: axis {number} is given twice")
        axes.append(number % ndim)
    return tuple(axes)


def axis_of(name: str, x: Any, axis: int, added: int = 0) -> int:
    return axes_of(name, x, (axis,), added)[0]


def no_out(name: str, x: Any, out: object) -> None:
    """NumPy's `out` has its place among the arguments, but a result is always a new array."""
    if out is not None:
        raise DataError(f"{name} of {describe(x)}: it cannot write into `out`; use its result")


def holds_operands(x: Any) -> bool:
    """Whether x is a list, nested or not, with a Value or an expression in it."""
    return isinstance(x, (list, tuple)) and fold(
        x, lambda _, item: isinstance(item, Operand), lambda _, __, found: any(found.values())
    )


def is_value(x: Any) -> bool:
    # Ops cannot import the class, which is built on them. Of the Operands, only it has a gradient.
    return isinstance(x, Operand) and hasattr(type(x), "grad")
