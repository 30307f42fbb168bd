"""Running a function on symbols. Values keep their real data: what it writes goes to an overlay."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd import ops, random
from autograd.backprop import Record
from autograd.compiler.effects import Effects
from autograd.compiler.harness import Harness
from autograd.compiler.places import Place
from autograd.compiler.ports import Port, Role
from autograd.compiler.simplify import Graph
from autograd.compiler.symbols import Borrowed, Kind, Traced
from autograd.compiler.watch import PLAIN, Watch
from autograd.data import as_result
from autograd.errors import CompileError, GradientError
from autograd.op import FLOAT64, Op, describe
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
        self.repeatable = True  # whether a call can follow another without going back to Python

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
            port, example = Port(source, description, Role.READ, None, FLOAT64), float(x)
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

    # Outputs

    def store_state(self) -> None:
        """Have the program do to each Value from outside what the function did to the overlay."""
        for field, slots in self.slots.items():
            for value, slot in slots.items():
                if value.scope.trace is self:
                    continue
                is_known = (
                    value in self.sources or id(value) in self.watch.seen or value is random._draws
                )
                if field == "data" and not is_known:
                    raise CompileError(
                        f"the function reaches {describe(value)} in a way that cannot be watched, "
                        "such as through a library's own state: pass it as an argument"
                    )
                if slot.current() is not slot.first or not slot.was_read:
                    if value.op is not None and (field == "data" or value in self.sources):
                        raise CompileError(
                            f"the function changes the {field} of {describe(value)}, the result of "
                            f"{value.op} outside it: compute that inside, or pass it detached"
                        )
                    (self._store_data if field == "data" else self._store_grad)(value, slot)

    def _store_data(self, value: Value, slot: Slot) -> None:
        port, name = slot.port, self.name_of(value)
        assert port is not None
        port.result = ops.astype(self.graph.node(slot.current()), port.dtype)
        port.role = Role.REPLACE
        if port.shape is None:
            self.harness.afterwards.append(f"{name}._data = {self._typed(port, value._data)}")
        elif slot.assigned or not value.data.flags.carray:
            self.harness.afterwards.append(f"{name}._data = {port.name}")
        else:  # `.data` has just made sure that no graph shares the array, and that holds for good
            port.role = Role.UPDATE
            port.source = f"{name}.data" if value in self.sources else port.source

    def _store_grad(self, value: Value, slot: Slot) -> None:
        name, grad = self.name_of(value), slot.current()
        self.repeatable &= not slot.was_read
        stored = "None" if grad is None else self.output(grad)
        if grad is not None and value.shape and not slot.was_read:
            self.ports[-1].role, self.ports[-1].source = Role.GRADIENT, f"{name}._grad"
        self.harness.afterwards.append(f"{name}._grad = {stored}")

    def output(self, x: Any, stacked: bool = False) -> str:
        """The source of a new number or array that holds what `x` comes to."""
        node = self.graph.node(x)
        is_array = stacked or type(node.example) is np.ndarray
        if node.kind is Kind.CONSTANT and not is_array:
            return self.harness.name(node.example)
        if not is_array and node.dtype.char in "fd":
            port = Port("", "a result", Role.FRESH, None, FLOAT64, result=ops.astype(node, FLOAT64))
            self.ports.append(port)
            return self._typed(port, node.example)
        shape, dtype = self.harness.name(node.shape), self.harness.name(node.dtype)
        source = (
            f"empty((turns, *{shape}), {dtype})[0, ...]" if stacked else f"empty({shape}, {dtype})"
        )
        port = Port(source, "a result", Role.FRESH, node.shape, node.dtype, None, node, stacked)
        self.ports.append(port)
        return port.name + (".base" if stacked else "" if is_array else "[()]")

    def _typed(self, port: Port, example: Any) -> str:
        return (
            port.name
            if type(example) is float
            else f"{self.harness.name(type(example))}({port.name})"
        )

    def returned(self, x: Any, stacked: bool, depth: int = 0) -> str:
        """The source of what the function returned."""
        name = self.harness.name
        if isinstance(x, (list, tuple, dict)) and depth < 100:
            items = [
                self.returned(item, stacked, depth + 1)
                for item in (x.values() if isinstance(x, dict) else x)
            ]
            if isinstance(x, dict):
                pairs = ", ".join(
                    f"{name(key)}: {item}" for key, item in zip(x, items, strict=True)
                )
                return f"{{{pairs}}}"
            listed = f"({''.join(f'{item}, ' for item in items)})"
            return (
                listed
                if type(x) is tuple
                else f"{name(type(x))}({'*' * hasattr(x, '_fields')}{listed})"
            )
        if isinstance(x, Value):
            return self.output(self.read(x, "data"), stacked) if stacked else self._value(x)
        if isinstance(x, (Traced, np.ndarray, np.generic)) or (
            stacked and type(x) in (int, float, bool)
        ):
            return self.output(x, stacked)
        if type(x) in PLAIN or id(x) in self.watch.seen:
            return name(x)
        raise CompileError(
            f"the function returns a {type(x).__name__}: a compiled one can return Values, arrays "
            "and numbers, alone or in tuples, lists and dicts"
        )

    def _value(self, value: Value) -> str:
        if value.scope.trace is not self:
            return self.name_of(value)
        name, grad = self.harness.name, self.read(value, "grad")
        parts = [
            self.output(self.read(value, "data")),
            "None" if grad is None else self.output(grad),
        ]
        parts += map(name, (value.op and _NO_GRAPH, value.requires_grad, value.label))
        return f"{name(_result)}({', '.join(parts)})"

    def close(self) -> None:
        """Let go of everything: Values made on first use keep their scope, and so this trace."""
        self.graph.close()
        for port in self.ports:
            port.input = port.result = None
        vars(self).clear()


def _result(data: Any, grad: Any, record: Record | None, requires_grad: bool, label: Any) -> Value:
    value = object.__new__(Value)._start(data, record)
    value._grad = grad
    value.requires_grad = requires_grad
    value.label = label
    return value


def _no_way_back(g: Any, out: Any, x: Any) -> Any:
    raise GradientError(
        "this came out of a compiled function, which keeps no graph: call backward() or draw() "
        "on a result of the function itself, `step.__wrapped__(...)`, or use .detach()"
    )


# What a tracked result records, so that a gradient which needs to pass through it is an error.
compiled_op = Op("compiled function", float, _no_way_back)
_NO_GRAPH = Record(compiled_op, (0.0,), (0.0,), {}, 0.0, [(0, Value(0.0))])
