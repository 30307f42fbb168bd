"""What a Value holds for each kind of data: a Python float, a float32 number or a float array."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from autograd.engine.op import Op
from autograd.engine.support.arrays import (
    FLOAT32,
    FLOAT64,
    FLOATS,
    PYTHON_NUMBERS,
    DType,
    Settings,
    dtype_of,
    shape_of,
)
from autograd.engine.support.expr import Expr
from autograd.errors import DataError, describe
from autograd.ops.arguments import is_value, real_numbers
from autograd.ops.shapes import cast, number_op


def float_dtype(dtype: DType, otherwise: DType = FLOAT64) -> DType:
    """The nearest dtype that a Value can hold; `otherwise` for integers and booleans."""
    if dtype.kind != "f":
        return otherwise
    return FLOAT32 if dtype.itemsize <= 4 else FLOAT64


def owned(data: Any, dtype: DTypeLike | None = None) -> Any:
    """A leaf's own copy of `data`."""
    if dtype is None and type(data) is float:
        return data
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


def as_constant(op: Op, operands: Sequence[Any], position: int, settings: Settings) -> Any:
    """A plain operand beside a Value. Numbers and integer arrays never widen a float32."""
    x = operands[position]
    if type(x) is float or (type(x) is np.ndarray and x.dtype in FLOATS):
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
    return cast(x, float_dtype(x.dtype, next(filter(is_value, operands)).dtype))
