"""NumPy's protocols, through which `np.sum(x)` and `array * x` reach the ops of the same names."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from autograd import ops
from autograd.engine.op import Operand
from autograd.errors import GradientError, describe
from autograd.nests import map_nest

Function = Callable[..., Any]

_NAMES = frozenset(ops.__all__)
_ALIASES = {"amax": "max", "amin": "min", "around": "round", "fabs": "abs"}
_HOMES = {"numpy", "numpy.lib.stride_tricks"}
_LINALG = {"cholesky", "det", "inv", "norm", "slogdet", "solve"}
_LINALG |= {"matmul", "matrix_transpose", "tensordot"}
# These NumPy functions read no element, so they work on anything with a shape.
_OF_SHAPES = {"shape", "size", "zeros_like", "ones_like", "empty_like"}


class NumPyProtocols(Operand):
    __slots__ = ()
    __pandas_priority__ = 5000  # so that `series * value` is ours to answer

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method == "__call__" and not options and (function := _counterpart(ufunc.__name__)):
            return function(*inputs)
        if "out" in options:
            return self._writing_out(getattr(ufunc, method), inputs, options)
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        return self._without_rule(name, getattr(ufunc, method), inputs, options)

    def __array_function__(
        self, function: Function, types: object, args: Sequence[Any], options: Mapping[str, Any]
    ) -> Any:
        name, home = function.__name__, function.__module__
        if (home in _HOMES or name in _LINALG) and (counterpart := _counterpart(name)):
            return counterpart(*args, **options)
        if name in ("ndim", "result_type"):  # which need not even the lengths
            args, options = replaced((args, options), lambda x: np.empty([0] * x.ndim, x.dtype))
            return function(*args, **options)
        if name in _OF_SHAPES:
            args, options = replaced((args, options), lambda x: np.empty(x.shape, x.dtype))
            return function(*args, **options)
        return self._without_rule(f"{home}.{name}".removeprefix("numpy."), function, args, options)

    def _writing_out(
        self, function: Function, args: Sequence[Any], options: Mapping[str, Any]
    ) -> Any:
        """Answer a call that writes into an array, as `array += self` does."""
        raise GradientError(
            f"{describe(self)} cannot be written into a NumPy array: write `a = a + b` for `a += b`"
        )

    def _without_rule(
        self, name: str, function: Function, args: Sequence[Any], options: Mapping[str, Any]
    ) -> Any:
        """Answer a call of a NumPy function that is not among the ops."""
        raise GradientError(f"np.{name} is not among the ops, so a rule cannot use it")


def _counterpart(name: str) -> Any:
    name = _ALIASES.get(name, name)
    # `np.f` can only be meant as NumPy means it, so it skips the checks for PyTorch's habits.
    return inspect.unwrap(getattr(ops, name)) if name in _NAMES else None


def replaced(nest: Any, replace: Callable[[Any], Any]) -> Any:
    """Arguments with `replace(x)` for each Value or symbol x among them."""
    return map_nest(lambda x: replace(x) if isinstance(x, Operand) else x, nest)
