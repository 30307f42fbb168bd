"""One compiled form of a function, with the guards that say which calls it is good for."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from autograd.compiler import listing
from autograd.compiler.arguments import leaves_of, stand_in
from autograd.compiler.effects import Effects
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
from autograd.nests import refill
from autograd.scope import current_scope, switched
from autograd.value import Value

NANOSECONDS_IN_ONE_GO = 20_000_000  # then Python gets to see a Ctrl-C


class ReadsLiveSetting(Exception):
    """The user's code may read a setting that `live` has made an input: trace again, with both."""


class Program:
    """`as_input(place)` says which floats and arrays to read on each call rather than build in.

    With `stacked`, the first argument is one row of a larger array, and a call can go on through
    the following rows, stacking the results.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        arguments: tuple[tuple[Any, ...], dict[str, Any]],
        as_input: Callable[[Place], bool],
        stacked: bool,
    ) -> None:
        harness = Harness()
        harness.require_same("scope().recording", current_scope().recording, "no_grad")
        given = list(leaves_of(harness, arguments[0], "args", "args"))
        given += leaves_of(harness, arguments[1], "kwargs", "kwargs")
        objects = [(path, x) for x, _, path in given if not isinstance(x, (Value, np.ndarray))]
        trace = Trace(harness, Watch(function, objects))
        try:
            args, kwargs = refill(arguments, [stand_in(trace, *leaf) for leaf in given])
            if stacked:
                trace.ports[0].moves = True
            patched = [
                place for place in trace.watch.places if place.can_be_input and as_input(place)
            ]
            result = _run_traced(trace, lambda: function(*args, **kwargs), patched)
            if trace.made_state:
                trace.watch = Watch(function, objects)
            guards = self._guards(trace, patched)
            results = Results(trace, result, stacked)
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
            if place.held is ABSENT:  # a getter would raise
                harness.require_same(f"{harness.name(place)}.get()", ABSENT, place.path)
            else:
                native.append(place)
        return Guards([part for part in watch.contents if part.summary is len], native)

    def changed_numbers(self) -> set[Address]:
        """The places of the floats and arrays that are built in, and have changed since."""
        edited = {id(x.holder) for x in self.arrays if x.summary(x.holder) != x.held}
        return {
            place.address
            for place in self.places
            if place.can_be_input
            and (id(place.held) in edited or not is_same(place.get(), place.held))
        }


def _run_traced(trace: Trace, call: Callable[[], Any], patched: list[Place]) -> Any:
    """Call the function, with an input standing in each patched place for as long as it runs."""
    watch, harness = trace.watch, trace.harness
    try:
        for place in patched:
            source = harness.source_of(place)
            harness.require_type(source, place.held, place.path)
            trace.live[place.address] = trace.input(place.held, source, place.path, setting=True)
            place.set(trace.live[place.address])
        trace.effects = Effects(watch, watch.contents + watch.array_contents(patched))
        try:
            with switched(trace=trace):
                result = call()
        finally:
            trace.effects.check()
    finally:
        for place in patched:
            place.set(place.held)
    if trace.graph.complaint:
        raise CompileError(trace.graph.complaint)
    settings = trace.live.keys() - {place.address for place in patched}
    if shared := {address for address in settings if address[1] in watch.users_names}:
        raise ReadsLiveSetting(shared)
    return result
