"""What a program is given on each call, and the stand-ins that the traced function gets for it.

That is the call's arguments, and any variable or attribute that has been seen to change.
"""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from autograd.compiler.capture.guarding.reader import Reader
from autograd.compiler.capture.guarding.refusals import Refusal
from autograd.compiler.capture.symbolic.recorder import Recorder, Traced
from autograd.compiler.capture.symbolic.symbols import Symbol
from autograd.compiler.native.harness import Harness
from autograd.compiler.native.ports import Port, Role
from autograd.engine.support.arrays import FLOAT64, Shape
from autograd.engine.value import Value
from autograd.errors import CompileError
from autograd.nests import Path, fold, leaves_by_path, rebuilt

Arguments = tuple[tuple[Any, ...], dict[str, Any]]
IsInput = Callable[[str, Any], bool]  # asked of each Python number, with its name


class Inputs:
    """A `source` is the Python expression that fetches something on each call."""

    def __init__(self, harness: Harness, graph: Recorder, reader: Reader) -> None:
        self.harness, self.graph, self.reader, self.watch = harness, graph, reader, reader.watch
        self.ports: list[Port] = []
        self.sources: dict[Value, str] = {}  # of the Values among them
        self.originals: dict[int, tuple[object, str]] = {}  # each stand-in, with its source
        self.copied: list[str] = []  # the sources of arrays of which the program gets a copy
        self._arrays: dict[str, int] = {}  # the id of each array that has a symbol, by its source
        self._states: list[tuple[str, object, object]] = []  # each nest's name, stand-in and state

    def stand_in(self, nest: Any, source: str, name: str, as_input: IsInput) -> Any:
        """What the function is given for `nest`, which `source` fetches on each call."""

        def located(path: Path) -> tuple[str, str]:
            return source + _subscripts(path, self.harness.name), name + _subscripts(path)

        def leaf(path: Path, x: Any) -> Any:
            return self._leaf(x, *located(path), as_input)

        def container(path: Path, x: Any, items: dict[Any, Any]) -> Any:
            new = rebuilt(path, x, items)
            self.originals[id(new)] = new, located(path)[0]
            return new

        # Each container's guards must run before those that fetch an item from it.
        def outermost_first(path: Path, x: Any, inner: dict[Any, Any]) -> list[tuple[Path, Any]]:
            return [(path, x), *itertools.chain(*inner.values())]

        for path, x in fold(nest, lambda *_: [], outermost_first, is_plain_nest):
            self._guard_container(x, *located(path))
        new = fold(nest, leaf, container, is_plain_nest)
        self._states.append((name, new, _state_of(new)))
        return new

    def _guard_container(self, x: Any, source: str, path: str) -> None:
        harness = self.harness
        if source not in ("args", "kwargs"):
            harness.require_type(source, x, path)
        has_length = f"len({source}) == {len(x)}" if x else f"not {source}"
        harness.require(has_length, f"the length of {path} changed")
        self.watch.follow(type(x), path)
        if type(x) is dict and len(x) > 1:
            harness.require(f"list({source}) == {harness.name(list(x))}", f"{path} has other keys")
        for key in x if type(x) is dict else ():
            self.watch.follow(key, f"a key of {path}")

    def _leaf(self, x: Any, source: str, path: str, as_input: IsInput) -> Any:
        harness = self.harness
        if type(x) in (np.ndarray, np.memmap):
            return self._symbol(x, source, path)
        if isinstance(x, np.ndarray):
            raise CompileError(f"{path} is a {type(x).__name__}: pass a plain NumPy array")
        if hasattr(type(x), "to_numpy"):
            raise CompileError(f"{path} is a {type(x).__name__}: pass its .to_numpy()")
        harness.require_type(source, x, path)
        is_number = isinstance(x, (float, np.number, np.bool_)) or type(x) is int
        if is_number and as_input(path, x):
            return self._symbol(x, source, path)
        if isinstance(x, np.generic):
            harness.require(f"{source}.tobytes() == {harness.name(x.tobytes())}", f"{path} changed")
        elif not isinstance(x, Value):
            harness.require_same(source, x, path)
            self.watch.follow(x, path)
        elif x in self.sources or id(x) in self.watch.seen or hasattr(x, "__dict__"):
            harness.require(f"{source} is {self.name_of(x)}", f"{path} changed")
            if x not in self.sources:
                self.watch.follow(x, path)
        else:
            self.sources[x] = source
            self.watch.follow(type(x), path)
            harness.require_same(
                f"{source}.requires_grad", x.requires_grad, f"{path}.requires_grad"
            )
            harness.require_same(
                f"({source}.op is None)", x.op is None, f"whether {path} is a leaf"
            )
        return x

    def _symbol(self, x: Any, source: str, description: str) -> Symbol:
        symbol = Symbol(self.node(x, source, description, setting=True), writable=False)
        self.originals[id(symbol)] = symbol, source
        if isinstance(x, np.ndarray):
            self._arrays[source] = id(x)
        return symbol

    def node(self, x: Any, source: str, description: str, setting: bool = False) -> Traced:
        """A node for the number or array `x`, which `source` fetches on each call."""
        if type(x) is int:
            source = f"{self.harness.name(np.int64)}({source})"
            return self.graph.retyped(self.node(np.int64(x), source, description, setting), x)
        if isinstance(x, (float, np.float32)):
            example: Any = float(x)
            port = Port(source, description, Role.READ, None, FLOAT64)
        else:
            if x.dtype.kind not in "biuf":
                raise CompileError(f"{description} holds {x.dtype}: pass arrays of real numbers")
            example = np.asarray(x, x.dtype.newbyteorder("=")).view()
            example.flags.writeable = False
            if isinstance(x, np.generic):
                source, example = f"{self.harness.name(np.asarray)}({source})", x
            port = Port(source, description, Role.READ, x.shape, example.dtype)
        self.ports.append(port)
        node = port.input = self.graph.input(port.name, example)
        if setting and not node.shape and type(x) is not np.ndarray:
            self.graph.settable.add(node)
        return self.graph.retyped(node, x) if isinstance(x, np.floating) else node

    def name_of(self, value: Value) -> str:
        return self.sources.get(value) or self.harness.name(value)

    def check_unchanged(self) -> None:
        for name, nest, state in self._states:
            if _state_of(nest) != state:
                raise CompileError(
                    f"the function changes a list, a dict or a flag among {name}, and that would "
                    "not repeat: return the new contents instead"
                )

    def guard_identities(self) -> None:
        """A program takes each Value or array that it is given to be an object of its own."""
        harness, seen, reader = self.harness, self.watch.seen, self.reader
        free = []
        for value, source in self.sources.items():
            if id(value) in seen or reader.identity:
                harness.require(f"{source} is {harness.name(value)}", "a Value argument changed")
            else:
                free.append(source)
            if "label" in reader.users_names:
                harness.require_same(f"{source}.label", value.label, "the label of an argument")
        if free:
            fixed = harness.name({x for x in seen.values() if isinstance(x, Value)})
            condition = f"len({{{', '.join(free)}}} - {fixed}) == {len(free)}"
            harness.require(condition, "two arguments are now the same Value")
        if reader.identity and self._arrays:
            arrays = {key for key, x in seen.items() if isinstance(x, np.ndarray)}
            if len(set(self._arrays.values()) - arrays) < len(self._arrays):
                raise Refusal(
                    f"{reader.identity} asks whether two arrays are one: pass a flag instead"
                )
            ids = ", ".join(f"id({source})" for source in self._arrays)
            condition = f"len({{{ids}}} - {harness.name(arrays)}) == {len(self._arrays)}"
            harness.require(condition, "two arguments are now the same array")


def is_plain_nest(x: object) -> bool:
    """Any other container is watched as an object is."""
    is_named_tuple = isinstance(x, tuple) and hasattr(x, "_make") and not hasattr(x, "__dict__")
    return is_named_tuple or type(x) in (list, tuple, dict)


def _subscripts(path: Path, spell: Callable[[Any], str] = repr) -> str:
    return "".join(f"[{spell(key)}]" for key in path)


def integers_in(arguments: Arguments) -> dict[str, int]:
    return _by_name(int, *arguments)


def shapes_in(arguments: Arguments) -> dict[str, Shape]:
    return {name: x.shape for name, x in _by_name(np.ndarray, *arguments).items()}


def _by_name(kind: type, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    return {
        name + _subscripts(path): x
        for name, nest in (("args", args), ("kwargs", kwargs))
        for path, x in leaves_by_path(nest, is_plain_nest).items()
        if type(x) is kind
    }


def _state_of(nest: Any) -> object:
    """Equal before and after a call, unless it wrote into a list, a dict or a Value's flags."""

    def of_leaf(path: Path, x: Any) -> object:
        return id(x), isinstance(x, Value) and (x.requires_grad, x.label)

    def of_container(path: Path, x: Any, items: dict[Any, object]) -> object:
        return id(x), list(items.items())

    return fold(nest, of_leaf, of_container, is_plain_nest)
