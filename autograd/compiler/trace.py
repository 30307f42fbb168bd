"""Running a function on symbols. Values keep their real data: what it writes goes to an overlay."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd.compiler.effects import Effects
from autograd.compiler.harness import Harness
from autograd.compiler.nodes import Kind, Traced
from autograd.compiler.outside import CallsOutside
from autograd.compiler.places import Place
from autograd.compiler.ports import Port, Role
from autograd.compiler.simplify import Graph
from autograd.compiler.symbols import Symbol
from autograd.compiler.watch import Watch
from autograd.data import as_result
from autograd.errors import CompileError
from autograd.op import FLOAT64, Op, Settings, describe
from autograd.scope import switched
from autograd.value import Value


@dataclass(eq=False, slots=True)
class Slot:
    """The data or the gradient of one Value, as the trace has it."""

    now: Any
    first: Any = None  # what was read from outside
    was_read: bool = False
    assigned: bool = False  # rather than written into
    port: Port | None = None
    blank: Traced | None = None  # the zeros lent for a gradient that has not arrived

    def current(self) -> Any:
        x = self.now.frozen() if type(self.now) is Symbol else self.now
        return None if x is self.blank else x


class ReadsLiveSetting(CompileError):
    """The user's code may read a setting that `live` has made an input: trace again, with both."""


class Trace:
    def __init__(self, harness: Harness, watch: Watch) -> None:
        self.graph = Graph(self._as_when_run)
        self.harness = harness
        self.watch = watch
        self.effects: Effects | None = None
        self.ports: list[Port] = []
        self.slots: dict[str, dict[Value, Slot]] = {"data": {}, "grad": {}}
        self.sources: dict[Value, str] = {}  # of the Values that are arguments
        self.live: dict[tuple[int, Any], Traced] = {}  # places that are read on each call
        self.made_state = False
        self.assignments: list[tuple[Place, Any]] = []  # numbers and flags that the function set
        self._patches: list[tuple[Place, Symbol]] = []
        self._outside = CallsOutside(watch.has_libraries)

    def run(self, call: Callable[[], Any], patched: list[Place]) -> Any:
        """Call the function, with an input standing in each patched place while it runs."""
        for place in patched:
            source = self.harness.source_of(place)
            self.harness.require_type(source, place.held, place.path)
            self.live[place.address] = self.input(place.held, source, place.path, setting=True)
            self._patches.append((place, Symbol(self.live[place.address], writable=False)))
        with _swapped(self._patches):
            contents = self.watch.contents + self.watch.array_contents(patched)
            self.effects = Effects(self.watch, contents)
            try:
                with switched(trace=self):
                    returned = self._outside.during(call)
            finally:
                try:
                    self.effects.check()
                finally:
                    self.assignments = self.effects.undo()
        if self._outside.first:
            raise CompileError(
                f"the function calls {self._outside.first}, but compiled, its Python runs only "
                "once: use clocks, files and fresh generators outside, and pass the numbers in"
            )
        if self.graph.complaint:
            raise CompileError(self.graph.complaint)
        settings = self.live.keys() - {place.address for place in patched}
        if shared := {address for address in settings if address[1] in self.watch.users_names}:
            raise ReadsLiveSetting(shared)
        return returned

    @contextmanager
    def _as_when_run(self, op: Op) -> Iterator[None]:
        """A user's forward function runs anew on each call, on real data, before any is written."""
        slots = self.slots["data"].items()
        written = {id(x) for x, slot in slots if slot.port and slot.current() is not slot.first}
        if written and not written.isdisjoint(Watch(op.forward, ()).seen):
            raise CompileError(f"{op} reads a Value that the function has changed: pass it in")
        with (
            _swapped([(place, place.held) for place, _ in self._patches]),
            self._outside.excusing(),
        ):
            yield

    # What Values ask for

    def apply(self, op: Op, data: Sequence[Any], settings: Settings, named: Sequence[Any]) -> Any:
        out = self.graph.apply(op, data, settings, named)
        return Symbol(out) if not op.rules and type(out) is Traced else out

    def read(self, value: Value, field: str) -> Any:
        slot = self.slots[field].get(value)
        if slot is None and value.scope.trace is self:
            return value._data if field == "data" else value._grad
        return (slot or self._slot(value, field)).current()

    def write(self, value: Value, field: str, data: Any) -> None:
        slot = self.slots[field].get(value)
        if slot is None and field == "grad":
            if value.scope.trace is self:
                value._grad = data
                return
            slot = self.slots[field][value] = Slot(None)
        slot = slot or self._slot(value, field)
        if type(slot.now) is not Symbol or data is not slot.now.frozen():
            slot.now, slot.assigned, slot.blank = data, True, None

    def lend(self, value: Value, field: str) -> Any:
        slot = self._slot(value, field)
        if type(slot.now) is Symbol:
            return slot.now
        if type(getattr(value._data, "example", value._data)) is not np.ndarray:
            number = as_result(value.dtype.type(0)) if slot.now is None else slot.now
            return Symbol(number) if isinstance(number, Traced) else number
        if slot.now is None:
            zeros = np.broadcast_to(value.dtype.type(0), value.shape)
            slot.now = slot.blank = self.graph.add(Kind.CONSTANT, zeros)
        node = self.graph.node(slot.now)
        slot.now = Symbol(self.graph.retyped(node, np.asarray(node.example)))
        return slot.now

    def number(self, holder: Mapping[str, Any], key: str) -> Any:
        now, address = holder[key], (id(holder), key)
        if isinstance(now, Traced):
            return now.frozen()
        place = self.watch.at.get(address)
        if place and (place.held is not now or place in dict(self._patches)):
            return now  # the function has just set it
        if address not in self.live:
            source = self.harness.source_of(Place(holder, key, True, key))
            self.live[address] = self.input(float(now), source, key, setting=True)
        return self.live[address]

    @contextmanager
    def paused(self) -> Iterator[None]:
        assert self.effects is not None
        self.effects.check()
        yield
        self.effects.accept()
        self.made_state = True

    # Inputs

    def input(self, x: Any, source: str, description: str, setting: bool = False) -> Traced:
        """A node for the number or array `x`, which `source` fetches on each call."""
        if type(x) is int:
            source = f"{self.harness.name(np.int64)}({source})"
            return self.graph.retyped(self.input(np.int64(x), source, description, setting), x)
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
        node = port.input = self.graph.add(Kind.INPUT, example)
        if setting and not node.shape:
            self.graph.settable.add(node)
        return self.graph.retyped(node, x) if isinstance(x, np.floating) else node

    def _slot(self, value: Value, field: str) -> Slot:
        if value not in self.slots[field]:
            if value.scope.trace is self:
                self.slots[field][value] = Slot(self.read(value, field))
            else:
                self.slots[field][value] = self._from_outside(value, field)
        return self.slots[field][value]

    def _from_outside(self, value: Value, field: str) -> Slot:
        with switched(trace=None):
            x = value.raw if field == "data" else value.raw_grad
        source = f"{self.name_of(value)}.{'_data' if field == 'data' else 'raw_grad'}"
        description = f"the {field} of {self.watch.paths.get(id(value), describe(value))}"
        if type(x) is not np.ndarray:
            self.harness.require_type(source, x, description)
        if x is None:
            return Slot(None, was_read=True)
        node = self.input(x, source, description)
        self.ports[-1].is_values = True
        return Slot(node, node, was_read=True, port=self.ports[-1])

    def name_of(self, value: Value) -> str:
        return self.sources.get(value) or self.harness.name(value)

    def close(self) -> None:
        """Let go of everything: Values made on first use keep their scope, and so this trace."""
        self.graph.close()
        for port in self.ports:
            port.input = port.result = None
        vars(self).clear()


@contextmanager
def _swapped(changes: Sequence[tuple[Place, Any]]) -> Iterator[None]:
    before = [place.get() for place, _ in changes]
    try:
        for place, new in changes:
            place.set(new)
        yield
    finally:
        for (place, _), old in zip(changes, before, strict=True):
            place.set(old)
