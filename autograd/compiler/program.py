"""One compiled form of a function, with the guards that say which calls it is good for."""

from __future__ import annotations

import abc
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from autograd.compiler.capture.guarding.refusals import Refusal
from autograd.compiler.capture.inputs import Arguments, integers_in
from autograd.compiler.capture.results import Results
from autograd.compiler.capture.trace import Trace
from autograd.compiler.graph.simplify import simplify
from autograd.compiler.native.guards import Guards
from autograd.compiler.native.harness import Harness
from autograd.compiler.native.plan import Plan
from autograd.compiler.native.pool import threaded_host
from autograd.compiler.native.ports import Ports
from autograd.compiler.native.run import Executable
from autograd.compiler.places import ABSENT, Address, Contents, Place, Use, is_data, is_same
from autograd.engine.support.scope import current_scope
from autograd.engine.value import Value
from autograd.nests import leaves

NANOSECONDS_IN_ONE_GO = 20_000_000  # then Python gets to see a Ctrl-C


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
        cautious: bool,
    ) -> None:
        harness = Harness()
        harness.require(
            f"scope().recording is {bool(current_scope().recording)}", "no_grad changed"
        )
        self.integers = integers_in(*arguments)
        trace = Trace(harness, as_input)
        try:
            returned = trace.run(function, arguments)
            if cautious:
                _refuse_carried_graphs(trace)
            if stacked:
                trace.inputs.ports[0].moves = True
            trace.inputs.guard_identities()
            guards = self._guards(trace)
            results = Results(trace, returned, stacked)
            ports = Ports.sorted(trace.inputs.ports)
            graph = simplify(trace.graph.finish(ports.outputs()))
            plan = Plan(graph, ports, threaded_host())
            self.executable = Executable(plan, ports, guards)
            self.call = harness.function(
                self.executable, results.in_place, results.statements, results.output
            )
            self.text = str(plan)
            # An interrupt can land in a call back into Python, and must not split a run of turns.
            alone = not results.repeatable or plan.numpy_calls > 0
            self.most_turns = 1 if alone else max(1, NANOSECONDS_IN_ONE_GO // plan.nanoseconds)
        finally:
            trace.close()

    def _guards(self, trace: Trace) -> Guards:
        """Most guards are native. The others become conditions of the harness."""
        harness, assigned = trace.harness, trace.effects.assignments
        self.assigned = {place.address for place in assigned if place.use is Use.READ}
        self.places: list[Place] = []
        for address, place in trace.watch.at.items():
            if not place.use or address in trace.input_places:
                continue
            is_overwritten = place in assigned and place.use is not Use.READ
            is_ignored = place.use is Use.GLANCED and trace.as_input(address, None)
            if not (is_overwritten or is_ignored):
                self.places.append(place)
            elif place in trace.reader.glanced:
                harness.require(f"{harness.name(place)}.holds_no_part()", f"{place.path} changed")
        if trace.reader.tests_abstract_class:
            token = f"{harness.name(abc.get_cache_token)}() == {abc.get_cache_token()}"
            harness.require(token, "a class was registered with an abstract one")
        parts = list(trace.watch.contents.values())
        self.arrays = [part for part in parts if isinstance(part.holder, np.ndarray)]
        guarded: list[Place | Contents] = [*self.places, *parts]
        for x in itertools.filterfalse(Guards.can_check, guarded):
            if isinstance(x, Place):
                harness.require_same(f"{harness.name(x)}.get()", ABSENT, x.path)
            else:
                harness.require(f"{harness.name(x)}.is_intact()", f"{x.path} changed")
        return Guards([*filter(Guards.can_check, parts)], [*filter(Guards.can_check, self.places)])

    def changed(self, arguments: Arguments) -> set[Address]:
        """The addresses of what is built in and is different now, and so had better be an input."""
        edited = {id(x.holder) for x in self.arrays if not x.is_intact()}
        integers = integers_in(*arguments).items()
        found = {(0, path) for path, x in integers if x != self.integers.get(path, x)}
        for place in self.places:
            is_different = id(place.held) in edited or not is_same(place.get(), place.held)
            if is_different and (is_data(place.held) or place.use is Use.GLANCED):
                found.add(place.address)
        return found | self.assigned


def _refuse_carried_graphs(trace: Trace) -> None:
    """A result that is kept loses its graph, so no later call may send a gradient into it."""
    assigned = trace.effects.assignments
    read = [place for place in assigned if place.use is Use.READ]
    # What is overwritten unread on this call may be read on the next, if a count or a flag says so.
    is_counting = any(isinstance(place.held, int) for place in read)
    for place in assigned if is_counting else read:
        if any(isinstance(x, Value) and x.op for x in leaves(assigned[place])):
            raise Refusal(
                f"{trace.reader.assigned.get(place.key, 'the function')} keeps a result in "
                f"{place.path} that a later call may read, and it would have no graph"
            )
