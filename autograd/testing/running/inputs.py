"""Turning a check's inputs into float64 variables, and leaving the caller's own as they were."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

import numpy as np

from autograd import random
from autograd.engine.op import Op
from autograd.engine.support.arrays import FLOAT64
from autograd.engine.support.dtypes import owned
from autograd.engine.support.scope import enable_grad
from autograd.engine.value import Value
from autograd.errors import DataError
from autograd.nests import Path, fold, is_container, leaves, rebuilt
from autograd.notation import printable
from autograd.notation.variables import is_module
from autograd.testing.running.plain import call_on_values
from autograd.testing.running.subject import Function, Subject, unused


class GivenInputs:
    """The arguments as the function gets them, and the variables among them, by name."""

    def __init__(self, cleanup: ExitStack, integers_vary: bool) -> None:
        self.cleanup = cleanup
        self.integers_vary = integers_vary
        self.arguments: list[object] = []
        self.variables: dict[str, Value] = {}
        self.notes: list[str] = []
        self.borrowed: set[Value] = set()

    def adopt(self, name: str, nest: object) -> object:
        """`nest` as the function will get it, with a variable for each of its arrays of floats."""

        def leaf(path: Path, x: object) -> object:
            return self._adopt_one(name + "".join(f"[{key!r}]" for key in path), x)

        return fold(nest, leaf, rebuilt, opens=lambda x: is_container(x) and not _is_array_like(x))

    def _adopt_one(self, name: str, x: object) -> object:
        if is_module(x):
            for key, parameter in x.named_parameters():
                self._borrow(key, parameter)
            for buffer in x.buffers():
                if isinstance(buffer, Value):
                    self._borrow(name, buffer)
        elif isinstance(x, Value):
            name = printable(str(x.label or name))
            return self._borrow(name, x if x.op is None else Value(x.raw, label=x.label))
        elif _holds_integers(x) and not self.integers_vary:
            self.notes.append(f"{name} holds integers, so it was held fixed")
        elif _is_array_like(x):
            return self._borrow(name, Value(x, label=name, dtype=FLOAT64))
        return x

    def _borrow(self, name: str, x: Value) -> Value:
        """Use the Value itself, since the function may reach it by a closure, not an argument."""
        if x not in self.borrowed:
            self.borrowed.add(x)
            self.cleanup.callback(_put_back, x, x.data, x.raw_grad)
            x.reset(owned(x.raw, FLOAT64))
            if x.requires_grad:
                self.variables[unused(name, self.variables)] = x
        return x


def _put_back(x: Value, data: object, grad: object) -> None:
    x.reset(data)
    if x.raw_grad is not grad:
        x.grad = grad


def _is_array_like(x: object) -> bool:
    """An array, a number, or lists of nothing but numbers."""
    if isinstance(x, dict):
        return False
    is_number = (isinstance(n, (int, float, np.number)) and type(n) is not bool for n in leaves(x))
    return hasattr(x, "__array__") or all(is_number)


def _holds_integers(x: object) -> bool:
    return isinstance(x, np.ndarray) and x.dtype.kind in "biu"


def _names(function: Function, count: int) -> list[str]:
    names = ["x"] if count == 1 else [f"input{i}" for i in range(count)]
    if isinstance(function, Op) and inspect.isfunction(function.forward):
        function = function.forward
    with suppress(ValueError):  # a function written in C may not describe itself
        for i, parameter in enumerate(inspect.signature(function).parameters.values()):
            if i < count and parameter.kind <= parameter.POSITIONAL_OR_KEYWORD:
                names[i] = parameter.name
    return names


def _takes_nothing(function: Function) -> bool:
    return inspect.isfunction(function) and not inspect.signature(function).parameters


@contextmanager
def prepared(
    function: Function, given: Sequence[object], parameters: object = ()
) -> Iterator[tuple[Subject, GivenInputs]]:
    """The function and its inputs, ready to check. On exit, all that was borrowed is put back."""
    if not callable(function):
        raise DataError(f"a check takes a function and then its inputs, not {function!r:.60}")
    if isinstance(parameters, Iterator):
        parameters = list(parameters)
    has_floats = is_module(function) or not all(map(_holds_integers, leaves([given, parameters])))
    with ExitStack() as cleanup, enable_grad(), np.errstate(all="ignore"):
        cleanup.callback(random.set_state, random.get_state())
        inputs = GivenInputs(cleanup, integers_vary=not has_floats)
        inputs.arguments = list(map(inputs.adopt, _names(function, len(given)), given))
        if is_module(function):
            inputs.adopt("module", function)
        if leaves(parameters):
            inputs.adopt("parameters", parameters)
        if not inputs.variables:
            raise DataError(
                "there is nothing to differentiate by: after the function, pass numbers, arrays, "
                "tracked Values or a module"
            )
        arguments = [] if _takes_nothing(function) else inputs.arguments
        yield Subject(lambda: call_on_values(function, arguments), inputs.variables), inputs
