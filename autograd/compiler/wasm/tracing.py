"""Tracing functions for a page, where no Python runs between two calls.

So whatever one call leaves for the next has to be a number or an array in the page's memory: the
data of a Value, or a variable or attribute that a function assigns to.
"""

from collections.abc import Callable, Hashable, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.capture.attempts import either_way
from autograd.compiler.capture.trace import Trace
from autograd.compiler.graph.builder import Graph
from autograd.compiler.graph.nodes import Node
from autograd.compiler.graph.simplify import simplify
from autograd.compiler.native.harness import Harness
from autograd.compiler.native.ports import Port, Ports, Role
from autograd.compiler.places import Address, Place, Use, is_data
from autograd.engine.value import Value
from autograd.errors import CompileError
from autograd.nests import leaves

Example = tuple[Any, ...]  # a function, and then its arguments


@dataclass(eq=False)
class Captured:
    """A function as a graph. Ports with the same owner, in any function, are the same memory."""

    graph: Graph[Node]
    ports: dict[Port, tuple[Hashable, Any]]  # each with its owner, and what it holds at first
    args: list[Port | None]  # one for each leaf, with None for what is no number or array
    results: list[Port | None]
    reads: set[Address]  # the variables and attributes that it depends on
    writes: set[Address]  # and those that it changes
    lost: list[Place]  # those among them whose new contents no port can hold


def capture(functions: Mapping[str, Example]) -> dict[str, Captured]:
    """Trace them all, and again until whatever one changes is an input of each that reads it."""
    changing: set[Address] = set()
    while True:
        captured = {name: _capture(example, changing) for name, example in functions.items()}
        reads = {address for x in captured.values() for address in x.reads}
        carried = {address for x in captured.values() for address in x.writes & reads}
        if carried <= changing:
            break
        changing |= carried
    for name, function in captured.items():
        for place in function.lost:
            if place.address in carried:
                raise CompileError(
                    f"{name} changes {place.path} for a later call to read, and a page can only "
                    "keep numbers and arrays of a fixed shape and dtype: if its first call "
                    "sets that up, call it once beforehand"
                )
    return captured


def _capture(example: Example, changing: set[Address]) -> Captured:
    def attempt(every_array: bool) -> Captured:
        def as_input(address: Address, held: Any) -> bool:
            return (
                address[0] == 0 or address in changing or (every_array and type(held) is np.ndarray)
            )

        with closing(_Export(as_input)) as trace:
            trace.watch.shared = changing
            return trace.captured(example[0], example[1:])

    return either_way(attempt)


class _Export(Trace):
    def __init__(self, as_input: Callable[[Address, Any], bool]) -> None:
        super().__init__(Harness(), as_input)
        self.ports_at: dict[Place, list[Port]] = {}

    def _replace(self, place: Place) -> bool:
        start = len(self.inputs.ports)
        if is_input := super()._replace(place):
            self.ports_at[place] = self.inputs.ports[start:]
        return is_input

    def captured(self, function: Callable[..., Any], args: tuple[Any, ...]) -> Captured:
        if any(isinstance(x, Value) for x in leaves(args)):
            raise CompileError(
                "an exported function takes numbers and arrays: pass a Value's .data"
            )
        returned = self.run(function, (args, {}))
        given = iter(self.inputs.ports)  # those of the arguments come first
        arguments = [next(given) if is_data(x) else None for x in leaves(args)]
        results = [self._result(x) for x in leaves(returned)]
        assignments = self.effects.assignments
        lost = [place for place, new in assignments.items() if not self._store(place, new)]
        changed = [*assignments, *self._store_arrays()]
        owners = self._store_values()
        for place, ports in self.ports_at.items():
            owners |= {port: (place.address, i) for i, port in enumerate(ports)}

        held = {port: (owners.get(port, port), _contents(port)) for port in self.inputs.ports}
        graph = simplify(self.graph.finish(Ports.sorted(self.inputs.ports).outputs()))
        self._refuse_kept_gradients(graph)
        reads = {address for address, place in self.watch.at.items() if place.use is Use.READ}
        writes = {place.address for place in changed}
        return Captured(graph, held, arguments, results, reads, writes, lost)

    def _node(self, x: Any) -> Node | None:
        x = self.read(x, "data") if isinstance(x, Value) else x
        return (
            self.graph.node(x)
            if isinstance(x, (Node, np.ndarray, np.generic, int, float))
            else None
        )

    def _result(self, x: Any) -> Port | None:
        if (node := self._node(x)) is None:
            return None
        self.inputs.ports.append(
            Port("", "a result", Role.FRESH, node.shape, node.dtype, result=node)
        )
        return self.inputs.ports[-1]

    def _store_values(self) -> dict[Port, Hashable]:
        """Have the program update each Value that the function did. Returns whose each port is."""
        owners: dict[Port, Hashable] = {}
        for value, slot in self.overlay.slots["data"].items():
            if slot.port:
                owners[slot.port] = value
                if slot.current() is not slot.first:
                    _update(slot.port, self.graph.node(slot.current()))
        return owners

    def _store(self, place: Place, new: Any) -> bool:
        """Have the program make an assignment, if what is new fits the ports of what was there."""
        ports, nodes = self.ports_at.get(place, []), [self._node(x) for x in leaves(new)]
        if not len(ports) == len(nodes) == len(leaves(place.held)) > 0:
            return False
        for port, node in zip(ports, nodes, strict=True):
            if (
                node is None
                or node.shape != (port.shape or ())
                or not np.can_cast(node.dtype, port.dtype)
            ):
                return False
            _update(port, node)
        return not any(isinstance(x, Value) for x in leaves(new))

    def _store_arrays(self) -> list[Place]:
        """Likewise for the plain arrays that it wrote into. Returns where those are."""
        edited = {
            source: x.frozen() for x, first, source in self.writable if x.frozen() is not first
        }
        places = []
        for place, ports in self.ports_at.items():
            if ports and ports[0].source in edited:
                others = [other.held for other in self.ports_at if other is not place]
                if any(np.may_share_memory(place.held, x) for x in others if is_data(x)):
                    raise CompileError(
                        f"the function writes into {place.path}, which is shared: copy it"
                    )
                if ports[0].result is None:
                    _update(ports[0], edited[ports[0].source])
                places.append(place)
        return places

    def _refuse_kept_gradients(self, graph: Graph[Node]) -> None:
        used = {x.name for node in graph.nodes for x in node.sources()}
        used |= {x.name for x in graph.outputs.values()}
        for slot in self.overlay.slots["grad"].values():
            begins_a_sum = slot.was_read and slot.first is None and slot.current() is not None
            if begins_a_sum or (slot.port and slot.port.name in used):
                raise CompileError(
                    "a page keeps no gradient from one call to the next: begin with zero_grad()"
                )


def _update(port: Port, new: Node) -> None:
    port.result, port.role = ops.astype(new, port.dtype), Role.REPLACE


def _contents(port: Port) -> Any:
    return np.zeros(port.shape or (), port.dtype) if port.input is None else port.input.example
