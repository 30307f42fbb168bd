"""Running a function on symbols. Values keep their real data: what it writes goes to an overlay."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd.compiler.effects import Effects
from autograd.compiler.harness import Harness
from autograd.compiler.places import Place
from autograd.compiler.ports import Port, Role
from autograd.compiler.simplify import Graph
from autograd.compiler.symbols import Borrowed, Kind, Traced
from autograd.compiler.watch import Watch
from autograd.data import as_result
from autograd.errors import CompileError
from autograd.op import FLOAT64, describe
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
        x = self.now.current if type(self.now) is Borrowed else self.now
        return None if x is self.blank else x


class Trace:
    def __init__(self, harness: Harness, watch: Watch) -> None:
        self.graph = Graph()
        self.apply = self.graph.apply
        self.harness = harness
        self.watch = watch
        self.effects: Effects | None = None
        self.ports: list[Port] = []
        self.slots: dict[str, dict[Value, Slot]] = {"data": {}, "grad": {}}
        self.sources: dict[Value, str] = {}  # of the Values that are arguments
        self.live: dict[tuple[int, Any], Traced] = {}  # places that are read on each call
        self.made_state = False

    # What Values ask for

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
        if type(slot.now) is not Borrowed or data is not slot.now.current:
            slot.now, slot.assigned, slot.blank = data, True, None

    def lend(self, value: Value, field: str) -> Any:
        slot = self._slot(value, field)
        if type(slot.now) is Borrowed:
            return slot.now
        if not isinstance(value._data, np.ndarray):
            return as_result(value.dtype.type(0)) if slot.now is None else slot.now
        if slot.now is None:
            slot.now = slot.blank = self.graph.add(
                Kind.CONSTANT, np.zeros(value.shape, value.dtype)
            )
        node = self.graph.node(slot.now)
        slot.now = Borrowed(self.graph.retyped(node, np.asarray(node.example)))
        return slot.now

    def number(self, holder: Mapping[str, Any], key: str) -> Any:
        if (id(holder), key) not in self.live:
            place = Place(holder, key, True, key, holder[key])
            source = self.harness.source_of(place)
            self.live[place.address] = self.input(float(place.held), source, key, setting=True)
        return self.live[id(holder), key]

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
        return Slot(node, node, was_read=True, port=self.ports[-1])

    def name_of(self, value: Value) -> str:
        return self.sources.get(value) or self.harness.name(value)

    def close(self) -> None:
        """Let go of everything: Values made on first use keep their scope, and so this trace."""
        self.graph.close()
        for port in self.ports:
            port.input = port.result = None
        vars(self).clear()
