"""Running a function once on symbols, and checking that a program could do all that it did."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from autograd.compiler.capture.forwards import Forwards
from autograd.compiler.capture.guarding.effects import Effects
from autograd.compiler.capture.guarding.reader import Reader
from autograd.compiler.capture.guarding.refusals import NeedsNumbers
from autograd.compiler.capture.guarding.trust import is_ours
from autograd.compiler.capture.inputs import Arguments, Inputs, is_plain_nest
from autograd.compiler.capture.overlay import Overlay
from autograd.compiler.capture.repeats import Repeats
from autograd.compiler.capture.symbolic.recorder import Recorder, Traced
from autograd.compiler.capture.symbolic.symbols import Symbol
from autograd.compiler.native.harness import Harness
from autograd.compiler.places import Address, Place, is_data
from autograd.engine.op import Op
from autograd.engine.support.arrays import Settings
from autograd.engine.support.scope import switched
from autograd.engine.value import Value
from autograd.errors import CompileError


class Trace:
    """`as_input(address, held)` says what to read on each call, rather than build in."""

    recorder_type: type[Recorder] = Recorder
    inputs_type: type[Inputs] = Inputs

    def __init__(self, harness: Harness, as_input: Callable[[Address, Any], bool]) -> None:
        self.harness, self.as_input = harness, as_input
        self.reader = Reader(self._replace)
        self.watch, self.effects = self.reader.watch, Effects(self.reader)
        self.forwards = Forwards()
        self.graph = self.recorder_type(self._as_when_run, self.quickly)
        self.inputs = self.inputs_type(harness, self.graph, self.reader)
        self.overlay = overlay = Overlay(self, self.inputs)
        self.read, self.write, self.lend = overlay.read, overlay.write, overlay.lend
        self.repeats = Repeats(self, harness, self.effects)
        self.input_places: set[Address] = set()
        self.writable: list[tuple[Symbol, Traced, str]] = []  # plain arrays, as they were
        self.has_users_ops = False

    def run(self, function: Callable[..., Any], arguments: Arguments) -> Any:
        """What the function returns, as symbols. All that it changed has been put back."""
        returned = self._call(function, arguments)
        if self.effects.doubtful:
            with closing(self.another()) as second:
                second.effects.is_alone = False  # even if the other thread has ended meanwhile
                second._call(function, arguments)
                self.effects.confirm(second.effects)
        self._check()
        shaped = list(self.inputs.sources)  # reading a Value's data guards its shape and dtype
        if "dtype" in self.reader.users_names:
            shaped += [x for x in self.watch.seen.values() if isinstance(x, Value)]
        for value in shaped:
            self.read(value, "data")
        return returned

    def another(self) -> Trace:
        return Trace(Harness(), self.as_input)

    def first_rows(self, x: Any, count: Any) -> Any:
        """`x[:count]`, with a check that the count stays the same."""
        self.graph.decide((count == count.example).frozen())
        return x[: int(count.example)]

    def _call(self, function: Callable[..., Any], arguments: Arguments) -> Any:
        def is_input(path: str, x: Any) -> bool:
            return self.as_input((0, path), x)

        def call() -> Any:
            with switched(trace=self):
                return function(*given[0], **given[1])

        try:
            given = [
                self.inputs.stand_in(nest, name, name, is_input)
                for nest, name in zip(arguments, ("args", "kwargs"), strict=True)
            ]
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
        self.inputs.check_unchanged()
        if self.reader.callback and (self.effects.assignments or self.repeats.output):
            raise CompileError(
                f"{self.reader.callback} is called by a NumPy function, which the program would "
                "repeat before it makes the function's assignments: call it in a loop instead"
            )
        self.forwards.check(self.effects.assignments)
        if self.reader.identity and self.graph.settable - self.overlay.hyperparameters:
            raise NeedsNumbers(f"{self.reader.identity} asks which object a changing number is")

    def _replace(self, place: Place) -> bool:
        """Put a stand-in where the function is about to read. True if the place is an input."""
        held = place.held
        if repeater := self.repeats.stand_in_for(held, place.path):
            self.effects.put(place, repeater)
            return True
        can_be_input = is_data(held) or isinstance(held, Value)
        can_be_input |= is_plain_nest(held) and place.key != "__dict__"
        if not (can_be_input and self.as_input(place.address, held)) or id(held) in self.watch.seen:
            return False
        source = self.harness.fetched(self.harness.source_of(place))
        new = self.inputs.stand_in(held, source, place.path, lambda path, x: is_data(x))
        if type(new) is Symbol:
            new._writable = True
            self.writable.append((new, new.frozen(), source))
        self.input_places.add(place.address)
        self.effects.put(place, new)
        return True

    @contextmanager
    def _as_when_run(self, op: Op) -> Iterator[None]:
        """A user's forward function runs anew on each call, on real data, before any is written."""
        slots = self.overlay.slots["data"].items()
        written = {id(x) for x, slot in slots if slot.port and slot.current() is not slot.first}
        with (
            self.reader.hook.muting(),
            self.effects.lifted(),
            switched(trace=None),
            self.forwards.watching(op, self.reader.hook, written),
        ):
            yield

    # What Values ask for

    def apply(self, op: Op, data: Sequence[Any], settings: Settings, named: Sequence[Any]) -> Any:
        self.has_users_ops = self.has_users_ops or not is_ours(op.__module__)
        out = self.quickly(self.graph.apply, op, data, settings, named)
        return Symbol(out) if not op.rules and type(out) is Traced else out

    def number(self, x: float) -> Any:
        return x

    def quickly(self, function: Callable[..., Any], *args: Any) -> Any:
        """Run a part of the engine that calls no code of the user's, but for an op's rules."""
        if self.has_users_ops or self.overlay.reads_results:
            return function(*args)
        return self.reader.hook.suspended(function, args)

    @contextmanager
    def paused(self) -> Iterator[None]:
        with self.reader.hook.muting():
            before = self.quickly(self.effects.snapshot)
        yield
        with self.reader.hook.muting():
            self.quickly(self.effects.accept_since, before)

    @contextmanager
    def trusting(self, is_trusted: Callable[[Any], bool]) -> Iterator[None]:
        """For a while, neither watch nor refuse these modules and objects: the caller answers."""
        before, self.watch.is_excused = self.watch.is_excused, is_trusted
        try:
            yield
        finally:
            self.watch.is_excused = before

    def close(self) -> None:
        """Let go of everything: Values made on first use keep their scope, and so this trace."""
        self.graph.close()
        self.reader.close()
        self.forwards.close()
        for port in self.inputs.ports:
            port.input = port.result = None
        vars(self).clear()
