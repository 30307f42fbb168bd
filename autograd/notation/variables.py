"""Read the calling code's variables, to learn what the user calls things."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from types import FrameType
from typing import Any, Protocol, TypeGuard

import numpy as np

from autograd.engine.value import Value
from autograd.notation.numerals import Array
from autograd.ops.arguments import real_numbers

Variables = Mapping[str, object]

LARGEST_CONTAINER = 2000  # items; a larger list holds data, not things to call by name


class Module(Protocol):
    """What is needed of an `nn.Module`, which this package cannot import."""

    def named_parameters(self) -> Iterable[tuple[str, Value]]: ...
    def named_modules(self) -> Iterable[tuple[str, "Module"]]: ...
    def children(self) -> Iterable["Module"]: ...


def is_module(x: object) -> TypeGuard[Module]:
    return hasattr(type(x), "named_parameters") and hasattr(type(x), "named_modules")


def caller_variables() -> dict[str, object]:
    """The variables of the code that called the library, and of its callers, nearest first."""
    variables: dict[str, object] = {}
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in ("autograd", "nn"):
        frame = frame.f_back
    home = frame.f_globals if frame else {}
    arguments: list[str] = []
    while frame and frame.f_globals is home:
        code = frame.f_code
        arguments += (
            name for name in code.co_varnames[: code.co_argcount] if name not in variables
        )
        _add(variables, frame.f_locals)
        frame = frame.f_back
    _add(variables, home)
    # Arguments go last, so that `show(loss)` says loss, whatever `show` itself calls it.
    for name in filter(variables.__contains__, reversed(arguments)):
        variables[name] = variables.pop(name)
    return variables


def _add(variables: dict[str, object], namespace: Variables) -> None:
    for name, x in list(namespace.items()):
        # A notebook keeps its past results in `_`, `_3` and `Out`.
        if name.isidentifier() and not name.startswith("_") and name != "Out":
            variables.setdefault(name, x)


def values_in(name: str, x: Any, depth: int = 3) -> Iterator[tuple[str, Value]]:
    """The Values inside nested lists, tuples and dicts, each under the name that reads it."""
    if issubclass(type(x), Value):
        yield name, x
    elif depth and type(x) in (list, tuple, dict) and len(x) <= LARGEST_CONTAINER:
        for key, item in list(x.items() if type(x) is dict else enumerate(x)):
            if type(item) in (float, int) and type(x) is not dict:
                return  # a row of data
            if type(key) in (int, str):
                yield from values_in(f"{name}[{key}]", item, depth - 1)


def holds(variable: Array | list[object], data: object) -> bool:
    """Whether `data` is an array of the same entries as `variable`, in any shape and dtype."""
    if type(data) is not np.ndarray or data.size < 2:
        return False
    if not (
        len(variable) == len(data) if isinstance(variable, list) else variable.size == data.size
    ):
        return False
    try:
        entries = real_numbers(variable)
    except (TypeError, ValueError):  # a list of something else
        return False
    with np.errstate(all="ignore"):
        return np.array_equal(entries.astype(data.dtype).ravel(), data.ravel())
