"""When an op of the engine may not stand in for a call of NumPy's or Python's own.

The call is then repeated as it is. Where the answer depends on the data, testing a node adds a
check, so a later call that would answer differently gets a program of its own.

A page has neither NumPy nor a second program, so there the op does stand in where all that can
differ is the sign of a zero, or an overflow that the op avoids.
"""

import math
import operator
from typing import Any

import numpy as np

from autograd.compiler.capture.symbolic.recorder import Traced
from autograd.compiler.graph.nodes import example_of
from autograd.engine.support.arrays import PYTHON_NUMBERS, dtype_of, shape_of
from autograd.state import may_branch

MAY_RAISE = (operator.truediv, operator.floordiv, operator.mod, operator.pow)  # on Python numbers
_MAY_GROW_OR_RAISE = (*MAY_RAISE, operator.mul, operator.lshift, operator.rshift)  # on integers
_EXACT = 2**53  # Python's integers up to this size fit a float, and their sums fit an int64


def needs_original(name: str, real: Any, args: Any, options: Any, expected: Any) -> bool:
    """Whether the op could differ from `real(*args, **options)`, which gave `expected`."""
    if type(expected) in PYTHON_NUMBERS:
        return _needs_python(real, args, expected)
    if name == "clip" and dtype_of(expected).kind == "f":  # the sign of a zero on a bound
        bounds = [*args[1:], *options.values()]
        return may_branch() and any(np.ndim(x) == 0 and x is not None and x == 0 for x in bounds)
    if name == "dot":  # with a number, NumPy's turns -0 into 0
        return not all(map(shape_of, args))
    return name == "argsort"  # NumPy's does not keep equal elements in order


def _needs_python(real: Any, args: Any, expected: Any) -> bool:
    """Whether native code could wrap around or go on, where Python would widen or raise."""
    if type(expected) is int and real in _MAY_GROW_OR_RAISE:
        return True
    if real in MAY_RAISE and not math.isfinite(expected):
        return True
    integers = [x for x in args if type(getattr(x, "example", x)) is int]
    return not all((x >= -_EXACT) & (x <= _EXACT) for x in integers)


def is_borderline(name: str, result: Traced) -> bool:
    """Whether the op's result is one at which NumPy's function of this name could differ."""
    if result.dtype.kind != "f" or not may_branch():
        return False
    if name in ("max", "min", "amax", "amin"):  # only NumPy can say whether it picks 0 or -0
        return bool((result == 0).any())
    if name in ("norm", "std"):  # NumPy's squares overflow and underflow, and the op's do not
        limit = float(np.finfo(result.dtype).max) ** (1 / 3)
        return bool(((result > limit) | ((result > 0) & (result < 1 / limit))).any())
    return False


def is_like(ours: Any, real: Any) -> bool:
    """Whether two results have the same shape and dtype, or else the same type."""
    if isinstance(ours, (Traced, np.ndarray)):
        return (np.shape(example_of(ours)), ours.dtype) == (np.shape(real), np.result_type(real))
    return type(ours) is type(real)
