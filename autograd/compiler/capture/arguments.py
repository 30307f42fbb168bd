"""A call's arguments: which become inputs of the program, and which must stay as they are.

A variable or an attribute that has been seen to change is treated as one more argument.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from autograd.engine.value import Value
from autograd.errors import CompileError
from autograd.nests import Path, fold, leaves_by_path, rebuilt

if TYPE_CHECKING:
    from autograd.compiler.capture.trace import Trace

Arguments = tuple[tuple[Any, ...], dict[str, Any]]
IsInput = Callable[[str, Any], bool]  # asked of each Python number, with its name


def is_plain_nest(x: object) -> bool:
    """Any other container is watched as an object is."""
    is_named_tuple = isinstance(x, tuple) and hasattr(x, "_make") and not hasattr(x, "__dict__")
    return is_named_tuple or type(x) in (list, tuple, dict)


def _subscripts(path: Path, spell: Callable[[Any], str] = repr) -> str:
    return "".join(f"[{spell(key)}]" for key in path)


def integers_in(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, int]:
    return {
        name + _subscripts(path): x
        for name, nest in (("args", args), ("kwargs", kwargs))
        for path, x in leaves_by_path(nest, is_plain_nest).items()
        if type(x) is int
    }


def state_of(nest: Any) -> object:
    """Equal before and after a call, unless it wrote into a list, a dict or a Value's flags."""

    def of_leaf(path: Path, x: Any) -> object:
        return id(x), isinstance(x, Value) and (x.requires_grad, x.label)

    return fold(nest, of_leaf, lambda _, x, items: (id(x), [*items.items()]), is_plain_nest)


def stand_in(trace: Trace, nest: Any, source: str, name: str, as_input: IsInput) -> Any:
    """What the function is given for `nest`, which `source` fetches on each call."""
    harness = trace.harness

    def located(path: Path) -> tuple[str, str]:
        return source + _subscripts(path, harness.name), name + _subscripts(path)

    def leaf(path: Path, x: Any) -> Any:
        return _leaf(trace, x, *located(path), as_input)

    def container(path: Path, x: Any, items: dict[Any, Any]) -> Any:
        new = rebuilt(path, x, items)
        trace.originals[id(new)] = new, located(path)[0]
        return new

    # Each container's guards must run before those that fetch an item from it.
    def outermost_first(path: Path, x: Any, inner: dict[Any, Any]) -> list[tuple[Path, Any]]:
        return [(path, x), *itertools.chain(*inner.values())]

    for path, x in fold(nest, lambda *_: [], outermost_first, is_plain_nest):
        _guard_container(trace, x, *located(path))
    return fold(nest, leaf, container, is_plain_nest)


def _guard_container(trace: Trace, x: Any, source: str, path: str) -> None:
    harness = trace.harness
    if source not in ("args", "kwargs"):
        harness.require_type(source, x, path)
    has_length = f"len({source}) == {len(x)}" if x else f"not {source}"
    harness.require(has_length, f"the length of {path} changed")
    trace.watch.follow(type(x), path)
    if type(x) is dict and len(x) > 1:
        harness.require(f"list({source}) == {harness.name(list(x))}", f"{path} has other keys")
    for key in x if type(x) is dict else ():
        trace.watch.follow(key, f"a key of {path}")


def _leaf(trace: Trace, x: Any, source: str, path: str, as_input: IsInput) -> Any:
    harness = trace.harness
    if type(x) in (np.ndarray, np.memmap):
        return trace.symbol(x, source, path)
    if isinstance(x, np.ndarray):
        raise CompileError(f"{path} is a {type(x).__name__}: pass a plain NumPy array")
    if hasattr(type(x), "to_numpy"):
        raise CompileError(f"{path} is a {type(x).__name__}: pass its .to_numpy()")
    harness.require_type(source, x, path)
    is_number = isinstance(x, (float, np.number, np.bool_)) or type(x) is int
    if is_number and as_input(path, x):
        return trace.symbol(x, source, path)
    if isinstance(x, np.generic):
        harness.require(f"{source}.tobytes() == {harness.name(x.tobytes())}", f"{path} changed")
    elif not isinstance(x, Value):
        harness.require_same(source, x, path)
        trace.watch.follow(x, path)
    elif x in trace.sources or id(x) in trace.watch.seen or hasattr(x, "__dict__"):
        harness.require(f"{source} is {trace.name_of(x)}", f"{path} changed")
        if x not in trace.sources:
            trace.watch.follow(x, path)
    else:
        trace.sources[x] = source
        trace.watch.follow(type(x), path)
        harness.require_same(f"{source}.requires_grad", x.requires_grad, f"{path}.requires_grad")
        harness.require_same(f"({source}.op is None)", x.op is None, f"whether {path} is a leaf")
        trace.read(x, "data")  # so that its shape is checked, even if that is all that is used
    return x
