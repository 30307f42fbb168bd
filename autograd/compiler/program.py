"""One compiled form of a function, with the guards that say which calls it is good for."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from autograd.compiler import listing
from autograd.compiler.arguments import objects_in, parts_of, stand_in, state_of
from autograd.compiler.guards import Guards
from autograd.compiler.harness import Harness
from autograd.compiler.places import ABSENT, Address, Place, is_same
from autograd.compiler.plan import Plan
from autograd.compiler.ports import Ports
from autograd.compiler.results import Results
from autograd.compiler.run import Executable
from autograd.compiler.steps import Call
from autograd.compiler.trace import Trace
from autograd.compiler.watch import Watch
from autograd.errors import CompileError
from autograd.scope import current_scope
from autograd.value import Value

NANOSECONDS_IN_ONE_GO = 20_000_000  # then Python gets to see a Ctrl-C
Arguments = tuple[tuple[Any, ...], dict[str, Any]]


class Program:
    """`as_input(address, held)` says which numbers and arrays to read on each call, not build in.

    With `stacked`, the first argument is one row of a larger array, and a call can go on through
    the following rows, stacking the results.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        arguments: Arguments,
        as_input: Callable[[Address, Any], bool],
        stacked: bool,
    ) -> None:
        harness, objects = Harness(), objects_in(*arguments)
        harness.require_same("scope().recording", current_scope().recording, "no_grad")
        self.integers = _integers_in(arguments)
        trace = Trace(harness, Watch(function, objects))
        try:
            args, kwargs = (
                stand_in(trace, nest, name, name, lambda path: as_input((0, path), None))
                for nest, name in zip(arguments, ("args", "kwargs"), strict=True)
            )
            if stacked:
                trace.ports[0].moves = True
            before = state_of(args, kwargs)
            patched = [
                p for p in trace.watch.places if p.can_be_input and as_input(p.address, p.held)
            ]
            returned = trace.run(lambda: function(*args, **kwargs), patched)
            if state_of(args, kwargs) != before:
                raise CompileError(
                    "the function changes a list, a dict or a flag among its arguments, and that "
                    "would not repeat: return the new contents instead"
                )
            if trace.made_state:
                trace.watch = Watch(function, objects)
            guards = self._guards(trace, patched)
            results = Results(trace, returned, stacked)
            ports = Ports.sorted(trace.ports)
            plan = Plan(trace.graph, ports)
            self.executable = Executable(plan, ports, guards)
            self.call = harness.function(self.executable, results.statements)
            self.text = listing.describe(plan)
            # An interrupt can land in a call back into Python, and must not split a run of turns.
            alone = not results.repeatable or any(isinstance(step, Call) for step in plan.steps)
            self.most_turns = 1 if alone else max(1, NANOSECONDS_IN_ONE_GO // listing.work(plan))
        finally:
            trace.close()

    def _guards(self, trace: Trace, patched: list[Place]) -> Guards:
        harness, watch = trace.harness, trace.watch
        self.places = [place for place in watch.places if place.address not in trace.live]
        self.arrays = watch.array_contents(patched)
        for part in watch.contents + self.arrays:
            if part.summary is not len:
                harness.require_unchanged(part)
        if trace.sources:  # the program treats each as a Value of its own
            names = ", ".join(trace.sources.values())
            fixed = harness.name({x for x in watch.seen.values() if isinstance(x, Value)})
            condition = f"len({{{names}}} - {fixed}) == {len(trace.sources)}"
            harness.require(condition, "two arguments are now the same Value")
        native = []
        for place in self.places:
            if place.held is ABSENT and not place.is_item:  # its getter would raise
                harness.require_same(f"{harness.name(place)}.get()", ABSENT, place.path)
            else:
                native.append(place)
        return Guards([part for part in watch.contents if part.summary is len], native)

    def changed_numbers(self, arguments: Arguments) -> set[Address]:
        """The addresses of the numbers and arrays that are built in, and are different now."""
        edited = {id(x.holder) for x in self.arrays if x.summary(x.holder) != x.held}
        integers = _integers_in(arguments).items()
        return {(0, path) for path, x in integers if x != self.integers.get(path, x)} | {
            place.address
            for place in self.places
            if place.can_be_input
            and (id(place.held) in edited or not is_same(place.get(), place.held))
        }


def _integers_in(arguments: Arguments) -> dict[str, int]:
    return {path: x for path, x in parts_of(*arguments) if type(x) is int}
