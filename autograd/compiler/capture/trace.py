"""Running a function on symbols. Values keep their real data: what it writes goes to an overlay."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd.compiler.capture import repeats
from autograd.compiler.capture.arguments import Arguments, is_plain_nest, stand_in, state_of
from autograd.compiler.capture.forwards import Forwards
from autograd.compiler.capture.guarding.effects import Effects
from autograd.compiler.capture.guarding.places import Address, Place, is_data
from autograd.compiler.capture.guarding.reader import Reader
from autograd.compiler.capture.guarding.refusals import NeedsNumbers
from autograd.compiler.capture.guarding.trust import is_ours
from autograd.compiler.capture.recorder import Recorder, Traced
from autograd.compiler.capture.symbolic.symbols import Symbol
from autograd.compiler.native.harness import Harness
from autograd.compiler.native.ports import Port, Role
from autograd.engine.op import Op
from autograd.engine.support.arrays import FLOAT64, Settings
from autograd.engine.support.dtypes import as_result
from autograd.engine.support.scope import switched
from autograd.engine.support.stored import DATA, Field, store_grad, stored
from autograd.engine.value import Value
from autograd.errors import CompileError, describe
from autograd.state import Hyperparameter


@dataclass(eq=False, slots=True)
class Slot:
    """The data or the gradient of one Value, as the trace has it."""

    now: Any
    first: Any = None  # what was read from outside
    was_read: bool = False
    assigned: bool = False  # rather than written into
    port: Port | None = None
    lent: Symbol | None = None  # the array that the function was given, and may write into
    as_lent: Traced | None = None
    blank: Traced | None = None  # the zeros lent for a gradient that has not arrived

    def current(self) -> Any:
        x = self.now.frozen() if type(self.now) is Symbol else self.now
        return None if x is self.blank else x


class Trace:
    """`as_input(address, held)` says what to read on each call, rather than build in."""

    def __init__(self, harness: Harness, as_input: Callable[[Address, Any], bool]) -> None:
        self.harness, self.as_input = harness, as_input
        self.reader = Reader(self._replace)
        self.watch, self.effects = self.reader.watch, Effects(self.reader)
        self.forwards = Forwards()
        self.graph = Recorder(self._as_when_run)
        self.ports: list[Port] = []
        self.slots: dict[Field, dict[Value, Slot]] = {"data": {}, "grad": {}}
        self.sources: dict[Value, str] = {}  # of the Values that are arguments
        self.originals: dict[int, tuple[Any, str]] = {}  # each stand-in, with the real one's source
        self.given: dict[str, int] = {}  # the id of each array that has a symbol, by its source
        self.inputs: set[Address] = set()  # places that are read on each call
        self.hyperparameters: set[Traced] = set()
        self.writable: list[tuple[Symbol, Traced, str]] = []  # plain arrays, as they were
        self._ops: set[Op] = set()
        self._may_run_users_rules = False
        self.output: list[tuple[Any, Any]] = []  # calls of `print` and the like, with arguments
        self._nests: list[tuple[str, Any, list[Any]]] = []  # stand-ins, and the state of each

    def run(self, function: Callable[..., Any], arguments: Arguments) -> Any:
        """What the function returns, as symbols. All that it changed has been put back."""
        returned = self._call(function, arguments)
        if self.effects.doubtful:
            with closing(Trace(Harness(), self.as_input)) as second:
                second.effects.is_alone = False  # even if the other thread has ended meanwhile
                second._call(function, arguments)
                self.effects.confirm(second.effects)
        self._check()
        if "dtype" in self.reader.users_names:  # reading a Value's data is what guards its dtype
            for x in self.watch.seen.values():
                if isinstance(x, Value):
                    self.read(x, "data")
        return returned

    def _call(self, function: Callable[..., Any], arguments: Arguments) -> Any:
        def is_input(path: str, x: Any) -> bool:
            return self.as_input((0, path), x)

        def call() -> Any:
            with switched(trace=self):
                return function(*given[0], **given[1])

        try:
            given = [
                stand_in(self, nest, name, name, is_input)
                for nest, name in zip(arguments, ("args", "kwargs"), strict=True)
            ]
            self._nests.append(("its arguments", given, state_of(given)))
            self.watch.follow(function, "the function")
            self.watch.follow(Value, "Value")
            returned = self.reader.run(call)
            self.effects.undo()
        except BaseException:
            self.effects.undo()  # again, if it was the undoing that Ctrl-C cut short
            raise
        return returned

    def _check(self) -> None:
        if self.effects.complaint:
            raise CompileError(self.effects.complaint)
        if self.graph.complaint:
            raise CompileError(self.graph.complaint)
        for path, nest, state in self._nests:
            if state_of(nest) != state:
                raise CompileError(
                    f"the function changes a list, a dict or a flag among {path}, and that would "
                    "not repeat: return the new contents instead"
                )
        if self.reader.callback and (self.effects.assignments or self.output):
            raise CompileError(
                f"{self.reader.callback} is called by a NumPy function, which the program would "
                "repeat before it makes the function's assignments: call it in a loop instead"
            )
        self.forwards.check(self.effects.assignments)
        if self.reader.identity and self.graph.settable - self.hyperparameters:
            raise NeedsNumbers(f"{self.reader.identity} asks which object a changing number is")

    def _replace(self, place: Place) -> bool:
        """Put a stand-in where the function is about to read. True if the place is an input."""
        held = place.held
        if repeater := repeats.stand_in_for(held, place.path, self):
            self.effects.put(place, repeater)
            return True
        can_be_input = is_data(held) or isinstance(held, Value)
        can_be_input |= is_plain_nest(held) and place.key != "__dict__"
        if not (can_be_input and self.as_input(place.address, held)) or id(held) in self.watch.seen:
            return False
        source = self.harness.fetched(self.harness.source_of(place))
        new = stand_in(self, held, source, place.path, lambda path, x: is_data(x))
        if type(new) is Symbol:
            new._writable = True
            self.writable.append((new, new.frozen(), source))
        self.inputs.add(place.address)
        self._nests.append((place.path, new, state_of(new)))
        self.effects.put(place, new)
        return True

    @contextmanager
    def unwatched(self) -> Iterator[None]:
        self.reader.hook.muted += 1
        try:
            yield
        finally:
            self.reader.hook.muted -= 1

    @contextmanager
    def _as_when_run(self, op: Op) -> Iterator[None]:
        """A user's forward function runs anew on each call, on real data, before any is written."""
        slots = self.slots["data"].items()
        written = {id(x) for x, slot in slots if slot.port and slot.current() is not slot.first}
        with (
            self.unwatched(),
            self.effects.lifted(),
            switched(trace=None),
            self.forwards.watching(op, self.reader.hook, written),
        ):
            yield

    # What Values ask for

    def apply(self, op: Op, data: Sequence[Any], settings: Settings, named: Sequence[Any]) -> Any:
        if op not in self._ops:
            self._ops.add(op)
            self._may_run_users_rules |= not is_ours(op.__module__)
        out = self.quickly(self.graph.apply, op, data, settings, named)
        return Symbol(out) if not op.rules and type(out) is Traced else out

    def quickly(self, function: Any, *args: Any) -> Any:
        """Run a part of the engine that calls no code of the user's, but for an op's rules."""
        if self._may_run_users_rules:
            return function(*args)
        return self.reader.hook.suspended(function, args)

    def read(self, value: Value, field: Field) -> Any:
        slot = self.slots[field].get(value)
        if slot is None and value.scope.trace is self:
            return stored(value, field)
        return (slot or self._slot(value, field)).current()

    def write(self, value: Value, field: Field, data: Any) -> None:
        slot = self.slots[field].get(value)
        if slot is None and field == "grad":
            if value.scope.trace is self:
                store_grad(value, data)
                return
            slot = self.slots[field][value] = Slot(None)
        slot = slot or self._slot(value, field)
        if type(slot.now) is not Symbol or data is not slot.now.frozen():
            slot.now, slot.assigned, slot.blank = data, True, None

    def lend(self, value: Value, field: Field) -> Any:
        slot = self._slot(value, field)
        if type(slot.now) is Symbol:
            return slot.now
        data = stored(value, "data")
        if type(getattr(data, "example", data)) is not np.ndarray:
            number = as_result(value.dtype.type(0)) if slot.now is None else slot.now
            return Symbol(number) if isinstance(number, Traced) else number
        if slot.now is None:
            zeros = np.broadcast_to(value.dtype.type(0), value.shape)
            slot.now = slot.blank = self.graph.make(zeros)
        node = self.graph.node(slot.now)
        slot.now = Symbol(self.graph.retyped(node, np.asarray(node.example)))
        if not slot.assigned:
            slot.lent, slot.as_lent = slot.now, slot.now.frozen()
        return slot.now

    @contextmanager
    def paused(self) -> Iterator[None]:
        with self.unwatched():
            before = self.quickly(self.effects.snapshot)
        yield
        with self.unwatched():
            self.quickly(self.effects.accept_since, before)

    # Inputs

    def symbol(self, x: Any, source: str, description: str) -> Symbol:
        symbol = Symbol(self.input(x, source, description, setting=True), writable=False)
        self.originals[id(symbol)] = symbol, source
        if isinstance(x, np.ndarray):
            self.given[source] = id(x)
        return symbol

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
        node = port.input = self.graph.input(port.name, example)
        if setting and not node.shape and type(x) is not np.ndarray:
            self.graph.settable.add(node)
        return self.graph.retyped(node, x) if isinstance(x, np.floating) else node

    def _slot(self, value: Value, field: Field) -> Slot:
        if value not in self.slots[field]:
            if value.scope.trace is self:
                self.slots[field][value] = Slot(self.read(value, field))
            else:
                self.slots[field][value] = self._from_outside(value, field)
        return self.slots[field][value]

    def _from_outside(self, value: Value, field: Field) -> Slot:
        self._may_run_users_rules |= value.op is not None
        x = stored(value, field)
        source = f"{self.name_of(value)}.{DATA if field == 'data' else 'raw_grad'}"
        description = f"the {field} of {self.watch.paths.get(id(value), describe(value))}"
        if type(x) is not np.ndarray:
            self.harness.require_type(source, x, description)
        if x is None:
            return Slot(None, was_read=True)
        is_setting = field == "data" and isinstance(value, Hyperparameter)
        node = self.input(x, source, description, setting=is_setting)
        if is_setting:
            self.hyperparameters.add(node)
        self.ports[-1].is_values = True
        return Slot(node, node, was_read=True, port=self.ports[-1])

    def name_of(self, value: Value) -> str:
        return self.sources.get(value) or self.harness.name(value)

    def close(self) -> None:
        """Let go of everything: Values made on first use keep their scope, and so this trace."""
        self.graph.close()
        self.reader.close()
        self.forwards.close()
        for port in self.ports:
            port.input = port.result = None
        vars(self).clear()
