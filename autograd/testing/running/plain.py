"""Functions that were written for NumPy arrays, and mean something else or nothing on Values."""

import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from autograd.engine.value import Value
from autograd.errors import GradwalkError
from autograd.nests import map_nest
from autograd.notation.numerals import Array
from autograd.testing.running.subject import ForwardPass, Function, NotRecordable, Subject

ADVICE = (
    "The engine cannot follow writes into an array: build each new array with np.stack, np.where "
    "or `a = a + b`. Or leave the function as it is, declare it with its backward pass as "
    "autograd.Op(name, forward, rule), and give that to check_gradients"
)


def plain(nest: object) -> Any:
    """Copies as NumPy arrays, which the receiver is free to write into."""
    return map_nest(lambda x: np.array(x.raw)[()] if isinstance(x, Value) else copied(x), nest)


def copied(x: object) -> object:
    return x.copy() if isinstance(x, np.ndarray) else x


def call_on_values(function: Function, arguments: Sequence[object]) -> object:
    """Call the function. If it fails only because its arguments are Values, say so."""
    try:
        return function(*arguments)
    except Exception as error:
        try:
            function(*plain(arguments))
        except Exception:
            raise error from error.__cause__
        cause = error.__cause__ if isinstance(error.__cause__, GradwalkError) else error
        raise NotRecordable(
            f"the function runs on NumPy arrays but not on Values{_line(error)}: {cause}. {ADVICE}"
        ) from error


def _line(error: Exception) -> str:
    """The last line of the user's own code that ran."""
    libraries = Path(__file__).parents[2], Path(np.__file__).parent
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if not any(map(Path(frame.filename).is_relative_to, libraries)):
            return f", at line {frame.lineno}" + (f" (`{frame.line}`)" if frame.line else "")
    return ""


def agrees_on_arrays(subject: Subject, on_arrays: Subject) -> bool:
    """Whether the function also runs on arrays. If it then gives another result, raise.

    On an array `b += 1` also changes every other name for b. On a Value it does not.
    """
    run = ForwardPass(subject)

    def is_same(out: Array) -> bool:
        slack = 100 * run.rounding(np.ones(run.out.shape))
        return out.shape == run.out.shape and np.allclose(out, run.out, 1e-5, slack, equal_nan=True)

    try:
        out = ForwardPass(on_arrays).out
    except Exception:  # it uses what only a Value has, such as .relu()
        return False
    if is_same(out):
        return True
    if not is_same(ForwardPass(subject).out):  # it draws random numbers of its own
        return False
    raise NotRecordable(
        "the function gives one result on NumPy arrays and another on Values, as when `+=` "
        f"changes a slice or an array that has two names. {ADVICE}"
    )
