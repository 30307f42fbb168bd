"""One compiled form of a function, with the guards that say which calls it is good for."""

from __future__ import annotations

import abc
import itertools
from dataclasses import dataclass
from types import CodeType
from typing import Any

import numpy as np

from autograd.compiler.capacity import Capacity
from autograd.compiler.capture.carried import refuse_carried_graphs
from autograd.compiler.capture.inputs import Arguments, integers_in, shapes_in
from autograd.compiler.capture.results import Results
from autograd.compiler.capture.trace import Trace
from autograd.compiler.graph.builder import Graph
from autograd.compiler.graph.simplify import pruned, simplify
from autograd.compiler.native.blocks import in_blocks
from autograd.compiler.native.guards import Guards
from autograd.compiler.native.harness import Harness, function_of
from autograd.compiler.native.plan import Plan
from autograd.compiler.native.pool import threaded_host
from autograd.compiler.native.ports import Ports
from autograd.compiler.native.run import Executable
from autograd.compiler.places import ABSENT, Address, Contents, Place, Use, is_data, is_same
from autograd.engine.support.arrays import Shape
from autograd.engine.support.scope import current_scope
from autograd.engine.value import Value

NANOSECONDS_IN_ONE_GO = 20_000_000  # then Python gets to see a Ctrl-C


@dataclass(eq=False)
class Recipe:
    """What a program does. It refers to none of the objects that the program does it to."""

    plan: Plan
    ports: Ports
    harness: CodeType
    text: str
    most_turns: int
    integers: dict[str, int]  # among the arguments, by name
    shapes: dict[str, Shape]  # of the arrays among them


@dataclass(eq=False)
class Bindings:
    """The objects that a program works on, and those that must stay as they are."""

    variables: dict[str, Any]  # of the harness
    places: list[Place]
    parts: list[Contents]
    assigned: list[Place]  # read, and then written
    updated: list[Value]  # whose arrays are written in place


class Program:
    capacity: Capacity | None = None  # if it takes arguments of many lengths

    def __init__(self, recipe: Recipe, bindings: Bindings) -> None:
        self.shapes, self.nanoseconds = recipe.shapes, recipe.plan.nanoseconds
        self.bindings, self.integers = bindings, recipe.integers
        self.text, self.most_turns = recipe.text, recipe.most_turns
        parts, places = (
            [*filter(Guards.can_check, guarded)] for guarded in (bindings.parts, bindings.places)
        )
        self.executable = Executable(recipe.plan, recipe.ports, Guards(parts, places))
        self.call = function_of(recipe.harness, bindings.variables, self.executable)

    def changed(self, arguments: Arguments) -> set[Address]:
        """The addresses of what is built in and is different now, and so had better be an input."""
        arrays = [part for part in self.bindings.parts if isinstance(part.holder, np.ndarray)]
        edited = {id(x.holder) for x in arrays if not x.is_intact()}
        integers = integers_in(arguments).items()
        found = {(0, path) for path, x in integers if x != self.integers.get(path, x)}
        for place in self.bindings.places:
            is_different = id(place.held) in edited or not is_same(place.get(), place.held)
            if is_different and (is_data(place.held) or place.use is Use.GLANCED):
                found.add(place.address)
        return found | {place.address for place in self.bindings.assigned}


def translate(
    trace: Trace, function: Any, arguments: Arguments, stacked: bool, cautious: bool
) -> tuple[Recipe, Bindings]:
    """Trace a call of `function`, and take its graph through the passes.

    With `stacked`, the first argument is one row of a larger array, and a call can go on through
    the following rows, stacking the results.
    """
    harness, integers = trace.harness, integers_in(arguments)
    harness.require(f"scope().recording is {bool(current_scope().recording)}", "no_grad changed")
    returned = trace.run(function, arguments)
    if cautious:
        refuse_carried_graphs(trace)
    if stacked:
        trace.inputs.ports[0].moves = True
    trace.inputs.guard_identities()
    places, parts = _guarded_places(trace), list(trace.watch.contents.values())
    _guard_in_python(harness, [*places, *parts])
    results = Results(trace, returned, stacked)
    ports = Ports.sorted(trace.inputs.ports)
    plan = _planned(trace.graph.finish(ports.outputs()), ports)
    code = harness.code(ports, results.in_place, results.statements, results.output)
    # An interrupt can land in a call back into Python, and must not split a run of turns.
    alone = not results.repeatable or plan.numpy_calls > 0
    most_turns = 1 if alone else max(1, NANOSECONDS_IN_ONE_GO // plan.nanoseconds)
    assigned = [place for place in trace.effects.assignments if place.use is Use.READ]
    return (
        Recipe(plan, ports, code, str(plan), most_turns, integers, shapes_in(arguments)),
        Bindings(harness.objects, places, parts, assigned, results.updated),
    )


def _planned(graph: Graph[Any], ports: Ports) -> Plan:
    target = threaded_host()
    if any(type(node.example) is np.ndarray for node in graph.nodes):
        return Plan(in_blocks(simplify(graph), target), ports, target)
    # Single numbers may be very many. They have no rows to cut, and lowering simplifies too.
    return Plan(pruned(graph), ports, target)


def _guarded_places(trace: Trace) -> list[Place]:
    """The places that must go on holding what they hold. Weaker guards go into the harness."""
    harness, assigned, places = trace.harness, trace.effects.assignments, []
    for address, place in trace.watch.at.items():
        if not place.use or address in trace.input_places:
            continue
        is_overwritten = place in assigned and place.use is not Use.READ
        is_ignored = place.use is Use.GLANCED and trace.as_input(address, None)
        if not (is_overwritten or is_ignored):
            places.append(place)
        elif place in trace.reader.glanced:
            harness.require(f"{harness.name(place)}.holds_no_part()", f"{place.path} changed")
    if trace.reader.tests_abstract_class:
        token = f"{harness.name(abc.get_cache_token)}() == {abc.get_cache_token()}"
        harness.require(token, "a class was registered with an abstract one")
    return places


def _guard_in_python(harness: Harness, guarded: list[Place | Contents]) -> None:
    """Most guards are native. The others become conditions of the harness."""
    for x in itertools.filterfalse(Guards.can_check, guarded):
        if isinstance(x, Place):
            harness.require_same(f"{harness.name(x)}.get()", ABSENT, x.path)
        else:
            harness.require(f"{harness.name(x)}.is_intact()", f"{x.path} changed")
