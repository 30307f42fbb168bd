"""A call's arguments: which become inputs of the program, and which must stay as they are."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from autograd.compiler.symbols import Symbol
from autograd.compiler.trace import Trace
from autograd.errors import CompileError
from autograd.nests import MAX_DEPTH
from autograd.value import Value

Items = list[tuple[Any, Any]]


def _items(x: Any) -> Items | None:
    """What is in a plain list, tuple or dict. Any other container is watched as an object is."""
    if type(x) is dict:
        return list(x.items())
    return list(enumerate(x)) if type(x) in (list, tuple) or hasattr(type(x), "_make") else None


def _parts(x: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Everything in a nest, containers included, with its name."""
    if path.count("[") > MAX_DEPTH:
        raise CompileError(f"an argument is nested more than {MAX_DEPTH} deep")
    yield path, x
    for key, item in _items(x) or ():
        yield from _parts(item, f"{path}[{key!r}]")


def parts_of(args: Any, kwargs: Any) -> list[tuple[str, Any]]:
    return [*_parts(args, "args"), *_parts(kwargs, "kwargs")]


def objects_in(args: Any, kwargs: Any) -> list[tuple[str, Any]]:
    """The arguments that are not data, such as models. What they hold is watched."""
    found = parts_of(args, kwargs)
    for path, x in found:
        if hasattr(type(x), "to_numpy"):
            raise CompileError(f"{path} is a {type(x).__name__}: pass its .to_numpy()")
    return [
        (p, x) for p, x in found if _items(x) is None and not isinstance(x, (Value, np.ndarray))
    ]


def state_of(args: Any, kwargs: Any) -> list[Any]:
    """Equal before and after a call, unless it wrote into a list, a dict or a Value's flag."""
    found = parts_of(args, kwargs)
    return [(path, id(x), isinstance(x, Value) and x.requires_grad) for path, x in found]


def stand_in(trace: Trace, x: Any, source: str, path: str, as_input: Callable[[str], bool]) -> Any:
    """What the function is given for `x`. `as_input(path)` decides it for an integer."""
    harness, items = trace.harness, _items(x)
    if type(x) in (np.ndarray, np.memmap):
        return Symbol(trace.input(x, source, path), writable=False)
    if isinstance(x, np.ndarray):
        raise CompileError(f"{path} is a {type(x).__name__}: pass a plain NumPy array")
    if source not in ("args", "kwargs"):
        harness.require_type(source, x, path)
    if items is not None:
        harness.require(f"len({source}) == {len(x)}", f"the length of {path} changed")
        if type(x) is dict and len(x) > 1:
            harness.require(f"list({source}) == {harness.name(list(x))}", f"{path} has other keys")
        new = {
            key: stand_in(
                trace, item, f"{source}[{harness.name(key)}]", f"{path}[{key!r}]", as_input
            )
            for key, item in items
        }
        return new if type(x) is dict else getattr(type(x), "_make", type(x))(new.values())
    if isinstance(x, (float, np.number, np.bool_)) or (type(x) is int and as_input(path)):
        return Symbol(trace.input(x, source, path, setting=True))
    if not isinstance(x, Value):
        harness.require_same(source, x, path)
    elif x in trace.sources or id(x) in trace.watch.seen:
        harness.require(f"{source} is {trace.name_of(x)}", f"{path} changed")
    else:
        trace.sources[x] = source
        harness.require_same(f"{source}.requires_grad", x.requires_grad, f"{path}.requires_grad")
        harness.require_same(f"({source}.op is None)", x.op is None, f"whether {path} is a leaf")
    return x
