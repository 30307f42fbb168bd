"""Read the calling code's variables, to learn what the user calls things."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from types import FrameType
from typing import Any, Protocol, TypeGuard

import numpy as np

from autograd.engine.value import Value
from autograd.errors import DataError
from autograd.nests import leaves_by_path
from autograd.notation.numerals import Array
from autograd.ops.arguments import real_numbers

Variables = Mapping[str, object]

LARGEST_CONTAINER = 2000  # items; a larger list holds data, not things to call by name


class ModuleLike(Protocol):
    """What is needed of an `nn.Module`, which this package cannot import."""

    def named_parameters(self) -> Iterable[tuple[str, Value]]: ...
    def named_modules(self) -> Iterable[tuple[str, "ModuleLike"]]: ...
    def buffers(self) -> Iterable[object]: ...
    def children(self) -> Iterable["ModuleLike"]: ...


def is_module(x: object) -> TypeGuard[ModuleLike]:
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


def values_in(name: str, nest: object) -> Iterator[tuple[str, Value]]:
    """The Values inside nested lists, tuples and dicts, each under the name that reads it."""
    opened: set[int] = set()

    def opens(x: Any) -> bool:
        if type(x) not in (list, tuple, dict) or id(x) in opened:
            return False
        opened.add(id(x))
        is_data = type(x) is not dict and x and type(x[0]) in (float, int)
        return not is_data and max(len(x), len(opened)) <= LARGEST_CONTAINER

    with suppress(DataError):  # nested too deeply to be worth a name
        for path, x in leaves_by_path(nest, opens).items():
            if issubclass(type(x), Value) and all(type(key) in (int, str) for key in path):
                yield name + "".join(f"[{key}]" for key in path), x


def has_same_entries(variable: Array | list[object], data: object) -> bool:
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
