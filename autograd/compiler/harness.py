"""The Python around a program, generated so that a call does nothing it need not do.

`call(args, kwargs, turns)` tests the arguments, gathers the tuple that the program takes, runs it,
and puts the results where they belong. Its source names objects only as o0, o1 and so on, so no
user's text is ever run.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from autograd.compiler.places import Contents, Place, is_same
from autograd.compiler.run import Executable
from autograd.scope import current_scope


class Harness:
    def __init__(self) -> None:
        self.objects: dict[str, Any] = {"same": is_same, "empty": np.empty, "scope": current_scope}
        self._names: dict[int, str] = {}
        self.conditions: dict[str, str] = {}  # with what it means when each fails

    def name(self, x: Any) -> str:
        if x is None or type(x) is bool or (type(x) is int and 0 <= x < 2**31):
            return repr(x)
        return self._variable(x)

    def _variable(self, x: Any) -> str:
        name = self._names.setdefault(id(x), f"o{len(self._names)}")
        self.objects[name] = x
        return name

    def require(self, condition: str, otherwise: str) -> None:
        self.conditions.setdefault(condition, otherwise)

    def require_type(self, source: str, x: Any, description: str) -> None:
        self.require(f"type({source}) is {self.name(type(x))}", f"{description} changed its type")

    def require_same(self, source: str, x: Any, description: str) -> None:
        name = self._variable(x)
        self.require(f"({source} is {name} or same({source}, {name}))", f"{description} changed")

    def require_unchanged(self, part: Contents) -> None:
        summary, holder, held = map(self.name, (part.summary, part.holder, part.held))
        self.require(f"{summary}({holder}) == {held}", f"{part.path} changed")

    def source_of(self, place: Place) -> str:
        if place.is_item:
            return f"{self.name(place.holder)}[{self.name(place.key)}]"
        if place.key == "cell_contents":
            return f"{self.name(place.holder)}.cell_contents"
        return f"{self.name(place)}.get()"

    def function(self, executable: Executable, statements: list[str]) -> Callable[..., Any]:
        ports, miss = executable.ports, self.name(executable.miss)
        recover, name = self.name(executable.recover), self.name
        inputs = "".join(f"{port.source}, " for port in ports.floats_in + ports.arrays)
        lines = [
            "def call(args, kwargs, turns):",
            " try:",
            *(f"  if not {x}: return {miss}({name(why)})" for x, why in self.conditions.items()),
            f"  bound = ({inputs})",
            " except (LookupError, AttributeError, ValueError, OverflowError):",
            f"  return {miss}('something that it reads is gone')",
            f" if run(bound) is not None and (bound := {recover}(bound)) is None:",
            f"  return {miss}()",
            *(f" {port.name} = {place}" for port, place in ports.results()),
            *(f" {statement}" for statement in statements),
        ]
        doubles, singles = executable.floats.data, executable.floats.view(np.float32)
        self.objects.update(run=executable.run, doubles=doubles, singles=singles)
        exec(compile("\n".join(lines), "<compiled function>", "exec"), self.objects)
        function: Callable[..., Any] = self.objects.pop("call")
        return function
