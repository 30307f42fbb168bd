"""The dtypes in which an op runs on plain data.

An input that has a rule is a real number. So integers and booleans become floats, which cannot wrap
around as bytes do, and a plain array gives the same result as a Value of it. Only an op that
`selects` elements leaves them as they are.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd.engine.support.arrays import FLOAT32, FLOAT64, PYTHON_NUMBERS, Settings, dtype_of
from autograd.engine.support.declarations import Declared
from autograd.errors import explained

BOOL = np.dtype(bool)
_FLOATS = frozenset({FLOAT32, FLOAT64, float, np.float32, np.float64})


def promoted(op: Declared, operands: Sequence[Any], settings: Settings) -> Sequence[Any]:
    """Plain operands, or symbols for them, in dtypes that hold the op's true result."""
    has_float = False
    for x in operands:  # usually floats, and perhaps masks and Python integers, which adapt to them
        kind = x.dtype if type(x) is np.ndarray else type(x)
        if kind in _FLOATS:
            has_float = True
        elif kind is not BOOL and kind is not int:
            return _converted(op, operands, settings)
    return operands if has_float else _converted(op, operands, settings)


def _converted(op: Declared, operands: Sequence[Any], settings: Settings) -> Sequence[Any]:
    if not op.rules or (op.selects and not op.is_elementwise):
        return operands
    data = list(operands)
    inputs = [i for i in range(len(data)) if op.has_rule(i, settings)]
    if inputs and all(type(data[i]) is np.ndarray and data[i].dtype in _FLOATS for i in inputs):
        return operands  # the integers among them are indices
    try:
        for i in inputs:
            data[i] = _with_dtype(data[i])
    except (TypeError, ValueError) as error:
        raise explained(op.name, error, operands) from error
    floats = [data[i] for i in inputs if _kind(data[i]) == "f"]
    if op.selects and not floats:
        # NumPy would force a Python integer into the dtype beside it, as 300 into a byte.
        has_integer = any(type(_example(data[i])) is int for i in inputs)
        return [_widened(x) for x in data] if has_integer else data
    sizes = [x.dtype.itemsize for x in floats if not _is_python_number(x)]
    dtype = FLOAT32 if sizes and max(sizes) <= 4 else FLOAT64
    for i in inputs:
        x, kind = data[i], _kind(data[i])
        # Beside a float, NumPy itself converts a Python integer or a boolean.
        if _is_python_number(x):
            data[i] = x if floats else x * 1.0
        elif kind in "iu" or (kind == "b" and not floats) or x.dtype == np.float16:
            data[i] = x.astype(dtype)
    return data


def _example(x: object) -> object:
    """What a symbol stands for."""
    return getattr(x, "example", x)


def _is_python_number(x: object) -> bool:
    return type(_example(x)) in PYTHON_NUMBERS


def _kind(x: object) -> str:
    """NumPy's letter for booleans, signed or unsigned integers, or floats: b, i, u or f."""
    return np.dtype(type(x)).kind if type(x) in PYTHON_NUMBERS else dtype_of(x).kind


def _with_dtype(x: Any) -> Any:
    """A list or the like as an array. NumPy would keep very large integers as objects."""
    if type(x) in PYTHON_NUMBERS or hasattr(x, "dtype"):
        return x
    array = np.asarray(x)
    is_numbers = array.dtype == object and PYTHON_NUMBERS.issuperset(map(type, array.flat))
    return array.astype(FLOAT64) if is_numbers else array


def _widened(x: Any) -> Any:
    """Integers as int64, or as floats if that cannot hold them."""
    if type(x) is int:
        return x if -(2**63) <= x < 2**63 else float(x)
    if _kind(x := _with_dtype(x)) not in "iu" or x.dtype == np.int64:
        return x
    return x.astype(np.promote_types(x.dtype, np.int64))
