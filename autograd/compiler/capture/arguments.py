"""A call's arguments: which become inputs of the program, and which must stay as they are.

A variable or an attribute that has been seen to change is treated as one more argument.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from autograd.engine.value import Value
from autograd.errors import CompileError
from autograd.nests import MAX_DEPTH

if TYPE_CHECKING:
    from autograd.compiler.capture.trace import Trace

Items = list[tuple[Any, Any]]


def _items(x: Any) -> Items | None:
    """What is in a plain list, tuple or dict. Any other container is watched as an object is."""
    if type(x) is dict:
        return list(x.items())
    return list(enumerate(x)) if type(x) in (list, tuple) or _is_named_tuple(x) else None


def _is_named_tuple(x: Any) -> bool:
    return isinstance(x, tuple) and hasattr(x, "_make") and not hasattr(x, "__dict__")


def _parts(x: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Everything in a nest, containers included, with its name."""
    if path.count("[") > MAX_DEPTH:
        raise CompileError(f"an argument is nested more than {MAX_DEPTH} deep")
    yield path, x
    for key, item in _items(x) or ():
        yield from _parts(item, f"{path}[{key!r}]")


def parts_of(args: Any, kwargs: Any) -> list[tuple[str, Any]]:
    return [*_parts(args, "args"), *_parts(kwargs, "kwargs")]


def state_of(nest: Any) -> list[Any]:
    """Equal before and after a call, unless it wrote into a list, a dict or a Value's flags."""
    return [
        (path, id(x), isinstance(x, Value) and (x.requires_grad, x.label))
        for path, x in _parts(nest, "")
    ]


def stand_in(trace: Trace, x: Any, source: str, path: str, as_input: Callable[..., bool]) -> Any:
    """What the function is given for `x`. `as_input(path, x)` decides it for a Python number."""
    harness, items = trace.harness, _items(x)
    if path.count("[") > MAX_DEPTH:
        raise CompileError(f"{path:.40}... is nested more than {MAX_DEPTH} deep")
    if type(x) in (np.ndarray, np.memmap):
        return trace.symbol(x, source, path)
    if isinstance(x, np.ndarray):
        raise CompileError(f"{path} is a {type(x).__name__}: pass a plain NumPy array")
    if hasattr(type(x), "to_numpy"):
        raise CompileError(f"{path} is a {type(x).__name__}: pass its .to_numpy()")
    if source not in ("args", "kwargs"):
        harness.require_type(source, x, path)
    if items is not None:
        has_length = f"len({source}) == {len(x)}" if x else f"not {source}"
        harness.require(has_length, f"the length of {path} changed")
        if type(x) is dict and len(x) > 1:
            harness.require(f"list({source}) == {harness.name(list(x))}", f"{path} has other keys")
        new = {
            key: stand_in(
                trace, item, f"{source}[{harness.name(key)}]", f"{path}[{key!r}]", as_input
            )
            for key, item in items
        }
        if type(x) not in (dict, list, tuple):
            trace.watch.follow(type(x), path)
        for key in x if type(x) is dict else ():
            trace.watch.follow(key, f"a key of {path}")
        nest = new if type(x) is dict else getattr(type(x), "_make", type(x))(new.values())
        trace.originals[id(nest)] = nest, source
        return nest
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
