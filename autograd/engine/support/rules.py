"""Running a derivative rule, which may be a user's, and checking what it gives."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd.engine.op import Op
from autograd.engine.support.arrays import Numeric, Settings, Shape, broadcasts_to
from autograd.errors import GradientError, describe


def run_vjp(
    op: Op, position: int, g: Numeric, out: Numeric, inputs: Sequence[Any], settings: Settings
) -> Any:
    """Call `op.vjp`, and if it fails on Python floats, call it again on np.float64.

    Python's floats raise at 1 / 0 and turn complex at (-1) ** 0.5, where NumPy's give ∞ and NaN.
    """
    try:
        if type(part := op.vjp(position, g, out, inputs, settings)) not in _NOT_GRADIENTS:
            return part
    except (ArithmeticError, AttributeError, TypeError):
        if float not in map(type, (g, out, *inputs)):
            raise
    g, out, *inputs = (np.float64(x) if type(x) is float else x for x in (g, out, *inputs))
    if (part := op.vjp(position, g, out, inputs, settings)) is None:
        raise GradientError(f"the rule of {op} for input {position} returned None")
    return part


_NOT_GRADIENTS = (complex, type(None))


def check_shape(wide: Shape, shape: Shape, op: Op, position: int, operand: object) -> None:
    """A rule gives a gradient in its input's shape, or in one that the input broadcasts to."""
    if wide and not _broadcasts(shape, wide):
        raise GradientError(
            f"the rule of {op} for input {position} gave a gradient of shape {wide} "
            f"for {describe(operand)}"
        )


_broadcasts = functools.lru_cache(broadcasts_to)
