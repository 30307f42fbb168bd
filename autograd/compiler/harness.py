"""The Python around a program, generated so that a call does nothing it need not do.

`gather(args, kwargs, turns)` tests the guards, and gives the tuple that the program is called
with, or the number of the guard that failed. `finish(args, kwargs, bound)` puts the results where
they belong. The source names objects only as o0, o1, ..., so no user's text is ever run.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from autograd.compiler.places import ABSENT, Contents, Place, is_same
from autograd.compiler.ports import Ports
from autograd.scope import current_scope


class Harness:
    def __init__(self) -> None:
        self.objects: dict[str, Any] = {"same": is_same, "empty": np.empty, "scope": current_scope}
        self._names: dict[int, str] = {}
        self.guards: dict[str, str] = {}  # each condition, and what it means when it fails
        self.afterwards: list[str] = []

    def name(self, x: Any) -> str:
        if x is None or type(x) is bool or (type(x) is int and 0 <= x < 2**31):
            return repr(x)
        name = self._names.setdefault(id(x), f"o{len(self._names)}")
        self.objects[name] = x
        return name

    def require(self, condition: str, otherwise: str) -> None:
        self.guards.setdefault(condition, otherwise)

    def require_type(self, source: str, x: Any, description: str) -> None:
        self.require(f"type({source}) is {self.name(type(x))}", f"{description} changed its type")

    def require_same(self, source: str, x: Any, description: str) -> None:
        if type(x) in (int, float, str):
            name = f"k{len(self.objects)}"
            self.objects[name] = x
            condition = f"({source} is {name} or same({source}, {name}))"
        else:
            condition = f"{source} is {self.name(x)}"
        self.require(condition, f"{description} changed")

    def source_of(self, place: Place) -> str:
        holder, key = self.name(place.holder), self.name(place.key)
        if isinstance(place.holder, type):
            return f"{self.name(vars(place.holder))}[{key}]"
        if place.is_item:
            return f"{holder}[{key}]"
        is_known = place.key in ("cell_contents", "requires_grad", "__code__")
        return f"{holder}.{place.key}" if is_known else f"getattr({holder}, {key})"

    def watch_place(self, place: Place) -> None:
        if place.held is ABSENT:
            self.require_same(f"{self.name(place)}.get()", ABSENT, place.path)
        else:
            self.require_same(self.source_of(place), place.held, place.path)

    def watch_contents(self, part: Contents) -> None:
        summary, holder, held = map(self.name, (part.summary, part.holder, part.held))
        self.require(f"{summary}({holder}) == {held}", f"{part.path} changed")

    def functions(self, ports: Ports, result: str, floats: Any) -> tuple[Callable[..., Any], ...]:
        tests = [f"  if not {guard}: return {i}" for i, guard in enumerate(self.guards)]
        bound = "".join(f"{port.source}, " for port in ports.floats_in + ports.arrays)
        lines = [
            "def gather(args, kwargs, turns):",
            " try:",
            *tests,
            f"  return ({bound})",
            " except (LookupError, AttributeError, ValueError): return -1",
            "def finish(args, kwargs, bound):",
            f" floats = {self.name(floats)}.tolist()",
            *(f" {port.name} = {place}" for port, place in ports.results()),
            *(f" {line}" for line in self.afterwards),
            f" return {result}",
        ]
        exec(compile("\n".join(lines), "<compiled function>", "exec"), self.objects)
        return self.objects.pop("gather"), self.objects.pop("finish")
