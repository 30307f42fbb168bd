"""Integers and booleans as the real numbers that they stand for, so that they cannot wrap around.

Everything here takes plain data, or an expression that stands for some.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np


def promote(operands: Sequence[Any], inputs: Sequence[int], keep_integers: bool) -> list[Any]:
    """The operands, with floats at the positions `inputs`. Integers never widen a float32.

    With `keep_integers`, inputs that have no float among them stay whole numbers.
    """
    data = [_with_dtype(x) if i in inputs else x for i, x in enumerate(operands)]
    floats = [data[i] for i in inputs if _kind(data[i]) == "f"]
    if keep_integers and not floats:
        # NumPy would force a Python integer into the dtype beside it, as 300 into a byte.
        has_python_integer = any(_type(data[i]) is int for i in inputs)
        return [_widened(x) for x in data] if has_python_integer else data

    sizes = [x.dtype.itemsize for x in floats if not _is_python_number(x)]
    dtype = np.float32 if sizes and max(sizes) <= 4 else np.float64
    for i in inputs:
        x, kind = data[i], _kind(data[i])
        # Beside a float, NumPy itself converts a Python integer or a boolean.
        if _is_python_number(x):
            data[i] = x if floats else x * 1.0
        elif kind in "iu" or (kind == "b" and not floats) or x.dtype == np.float16:
            data[i] = x.astype(dtype)
    return data


def _type(x: Any) -> type:
    return type(getattr(x, "example", x))


def _is_python_number(x: Any) -> bool:
    return _type(x) in (float, int, bool)


def _kind(x: Any) -> str:
    """NumPy's letter for booleans, signed or unsigned integers, or floats: b, i, u or f."""
    return np.dtype(_type(x)).kind if _is_python_number(x) else str(_with_dtype(x).dtype.kind)


def _with_dtype(x: Any) -> Any:
    """A list or the like as an array. NumPy would keep very large integers as objects."""
    if _is_python_number(x) or hasattr(x, "dtype"):
        return x
    array = np.asarray(x)
    is_numbers = array.dtype == object and all(map(_is_python_number, array.flat))
    return array.astype(np.float64) if is_numbers else array


def _widened(x: Any) -> Any:
    """Integers as int64, or as floats if that cannot hold them."""
    if type(x) is int:
        return x if -(2**63) <= x < 2**63 else float(x)
    x = _with_dtype(x)
    if _kind(x) not in "iu" or x.dtype == np.int64:
        return x
    return x.astype(np.promote_types(x.dtype, np.int64))
