"""What a Value holds, and what a constant becomes beside one: dtypes, and who owns which array."""

from typing import Any

import numpy as np

from autograd.errors import DataError, GradientError
from autograd.expr import Expr
from autograd.op import (
    FLOAT64,
    PYTHON_NUMBERS,
    Op,
    Operand,
    Settings,
    describe,
    dtype_of,
    shape_of,
)
from autograd.ops.arguments import is_value, real_numbers
from autograd.ops.shapes import cast, number_op

FLOAT32 = np.dtype(np.float32)
FLOATS = frozenset({FLOAT32, FLOAT64})

# Freeing a graph frees many arrays at once. glibc would hand that memory back to the system, and
# the next step would fault it in again, page by page, unless it has once seen a larger block freed.
np.empty(30 * 2**20, np.uint8)


def float_dtype(dtype: np.dtype[Any], otherwise: np.dtype[Any] = FLOAT64) -> np.dtype[Any]:
    """The nearest dtype that a Value can hold; `otherwise` for integers and booleans."""
    if dtype.kind != "f":
        return otherwise
    return FLOAT32 if dtype.itemsize <= 4 else FLOAT64


def owned(data: Any, dtype: Any = None) -> Any:
    """A leaf's own copy of `data`: a float, a float32 number, or a float array."""
    if dtype is not None and np.dtype(dtype) not in FLOATS:
        raise DataError(f"a Value holds float32 or float64, not {np.dtype(dtype)}")
    if is_value(data) and not data.requires_grad:
        data = data.raw
    if isinstance(data, Expr):
        node = cast(data.frozen(), np.dtype(dtype or float_dtype(data.dtype)))
        return node if type(node.example) is np.ndarray else as_result(node)
    array = real_numbers(data)
    copy = np.array(array, dtype or float_dtype(array.dtype), order="C")
    return copy if isinstance(data, np.ndarray) else as_result(copy)


def as_result(out: Any) -> Any:
    """What an op gave, as a Value holds it. A lone float64 is a Python float."""
    if type(out) is float or type(out) is np.float32:
        return out
    if isinstance(out, Expr):
        if type(out.example) is float:
            return out
        out = cast(out, float_dtype(out.dtype))
        return number_op(out) if not out.shape and out.dtype == FLOAT64 else out
    array = real_numbers(out)
    array = array.astype(float_dtype(array.dtype), copy=False)
    if array.ndim:
        return array
    return float(array) if array.dtype == FLOAT64 else array[()]


def as_constant(op: Op, operands: Any, position: int, settings: Settings, beside: Any) -> Any:
    """A plain operand as `op` gets it. Numbers and integer arrays never widen a float32."""
    x = operands[position]
    if type(x) is float:
        return x
    if isinstance(x, Expr):
        x = x.frozen()
    elif type(x) not in PYTHON_NUMBERS:
        try:
            x = real_numbers(x)
        except DataError as error:
            raise DataError(f"{op} of {describe(*operands)}: {error}") from None
    if not (op.rules and op.has_rule(position, settings)):
        return x
    is_float_array = type(getattr(x, "example", None)) is np.ndarray and x.dtype in FLOATS
    if not shape_of(x) and dtype_of(x) != FLOAT32 and not is_float_array:
        return as_result(x) if isinstance(x, Expr) else float(x)
    return cast(x, float_dtype(x.dtype, dtype_of(beside)))


def as_setting(op: Op, name: str, setting: Any) -> Any:
    """A setting that cannot change before the backward pass reads it."""
    if isinstance(setting, Operand) and not isinstance(setting, Expr):
        raise GradientError(f"{op} got a Value as the setting {name}: pass inputs by position")
    return setting.copy() if isinstance(setting, (np.ndarray, list)) else setting


class Lent:
    """A gradient that a user has asked for, and so may have written into."""

    __slots__ = ("array", "arrived")

    def __init__(self, array: Any, arrived: bool) -> None:
        self.array = array
        self.arrived = arrived

    def current(self) -> Any:
        return self.array if self.arrived or self.array.any() else None
