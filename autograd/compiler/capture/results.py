"""What comes out of a trace: changes to the Values outside it, and what the function returned.

Each gets a port for the program to write, and a piece of the harness's Python that delivers it.
"""

import itertools
from collections import OrderedDict
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.capture.guarding.refusals import Refusal
from autograd.compiler.capture.guarding.watch import PLAIN
from autograd.compiler.capture.lengths.padding import with_length
from autograd.compiler.capture.lengths.recorder import RowRecorder
from autograd.compiler.capture.lengths.rows import Rows
from autograd.compiler.capture.overlay import Slot
from autograd.compiler.capture.symbolic.recorder import Traced
from autograd.compiler.capture.symbolic.symbols import Symbol
from autograd.compiler.capture.trace import Trace
from autograd.compiler.native.ports import Port, Role
from autograd.compiler.places import ABSENT, Place
from autograd.engine.op import Op
from autograd.engine.support.arrays import FLOAT64
from autograd.engine.support.scope import Field
from autograd.engine.support.storage import NoGraph
from autograd.engine.support.stored import (
    DATA,
    GRAD,
    exposed_grad,
    maker,
    stored,
    write_grad,
)
from autograd.engine.value import Value
from autograd.errors import CompileError, describe
from autograd.nests import Path, fold


class Results:
    """With `stacked`, what is returned has a first axis with one entry for each turn."""

    def __init__(self, trace: Trace, returned: Any, stacked: bool) -> None:
        self.trace, self.stacked, self.name = trace, stacked, trace.harness.name
        self.repeatable = True  # whether a turn can follow another without going back to Python
        self.statements: list[str] = []
        self.in_place: dict[Port, str] = {}  # arrays that the program overwrites, with their fields
        self.updated: list[Value] = []  # whose arrays it writes into, as `p.data -= step` does
        self._made: dict[int, str] = {}  # the variable for each object that a call makes
        self._lent: dict[int, str] = {}  # the sources of arrays that belong to Values
        for field, slots in trace.overlay.slots.items():
            for value, slot in slots.items():
                if value.scope.trace is not trace:
                    self._store(value, field, slot)
                    if type(slot.now) is Symbol:
                        self._lent[id(slot.now)] = f"{trace.inputs.name_of(value)}.{field}"
        for symbol, first, source in trace.writable:
            if symbol.frozen() is not first:
                self._store_array(symbol, source)
        for place, new in trace.effects.assignments.items():
            self._assign(place, new)
        self.output = [
            f"{self.name(function)}(*{self._rebuilt(args)}, **{self._rebuilt(kwargs)})"
            for function, (args, kwargs) in trace.repeats.output
        ]
        self.repeatable &= not self.output
        self.statements.append(f"result = {self._rebuilt(returned, stacked)}")
        self._guard_copies()

    def _guard_copies(self) -> None:
        """A copy of an argument would not see what the function writes into a weight."""
        inputs = self.trace.inputs
        updated = "".join(f"{port.source}, " for port in inputs.ports if port.role is Role.UPDATE)
        for source in inputs.copied if updated else ():
            condition = f"{self.name(_is_apart)}({source}, {updated})"
            self.trace.harness.require(condition, "an argument is part of a weight")

    def _store_array(self, symbol: Symbol, source: str) -> None:
        """The function wrote into a plain array in a variable, as by `self.total += x`."""
        trace, self.repeatable = self.trace, False
        inputs = [
            port for port in trace.inputs.ports if port.input is not None and port.shape is not None
        ]
        others = [port.source for port in inputs if port.source != source] + trace.inputs.copied
        others += [self.name(x) for x in trace.watch.seen.values() if isinstance(x, np.ndarray)]
        condition = f"{self.name(_is_own_array)}({source}, {', '.join(others)})"
        trace.harness.require(condition, "an array that it writes into is shared or read-only")
        self.statements.append(f"{source}[...] = {self._output(symbol)}")

    def _assign(self, place: Place, new: Any) -> None:
        line = self.trace.reader.assigned.get(place.key, "the function")
        self.repeatable = False
        source = self.name(new) if new is ABSENT else self._rebuilt(new, what=f"{line} assigns")
        self.statements.append(f"{self.name(place)}.set({source})")

    def _store(self, value: Value, field: Field, slot: Slot) -> None:
        """Have the program do to a Value from outside what the function did to the overlay."""
        is_argument = value in self.trace.inputs.sources
        is_known = is_argument or id(value) in self.trace.watch.seen
        if field == "data" and not is_known:
            raise CompileError(
                f"the function reaches {describe(value)} in a way that cannot be watched, such as "
                "through a library's own state: pass it as an argument"
            )
        if field == "grad" and slot.lent is not None and slot.lent.frozen() is not slot.as_lent:
            self._store_lent_grad(value, slot)
            return
        if slot.was_read and slot.current() is slot.first:
            return
        if value.op is not None and (field == "data" or is_argument):
            raise CompileError(
                f"the function changes the {field} of {describe(value)}, the result of {value.op} "
                "outside it: compute that inside, or pass it detached"
            )
        (self._store_data if field == "data" else self._store_grad)(value, slot)

    def _store_data(self, value: Value, slot: Slot) -> None:
        port, name = slot.port, self.trace.inputs.name_of(value)
        assert port is not None
        new = ops.astype(self.trace.graph.node(slot.current()), port.dtype)
        port.result, port.role = new, Role.REPLACE
        if port.shape is None:
            self.statements.append(f"{name}.{DATA} = {self._typed(port, stored(value, 'data'))}")
        elif slot.assigned or not value.data.flags.carray:
            self.in_place[port] = f"{name}.{DATA}"
        else:  # `.data` has just made sure that no graph shares the array, and that holds for good
            port.role = Role.UPDATE
            self.updated.append(value)
            self._check_unshared(value, value.raw)
            port.source = f"{name}.data" if value in self.trace.inputs.sources else port.source

    def _check_unshared(self, value: Value, array: Any) -> None:
        """A program takes its arrays to be apart. For later calls, the plan checks that too."""
        ports = self.trace.inputs.ports
        arrays = [
            port.input.example for port in ports if port.input is not None and not port.is_values
        ]
        arrays += [x for x in self.trace.watch.seen.values() if type(x) is np.ndarray]
        if any(np.may_share_memory(array, x) for x in arrays):
            raise CompileError(
                f"the function updates {describe(value)} in place, and also has its array under "
                "another name: read .data inside the function, or pass a copy"
            )

    def _store_lent_grad(self, value: Value, slot: Slot) -> None:
        """The function wrote into `.grad`, an array that someone outside may hold."""
        name, self.repeatable = self.trace.inputs.name_of(value), False
        if (array := exposed_grad(value)) is not None:
            self._check_unshared(value, array)
        self.statements.append(f"{self.name(write_grad)}({name}, {self._output(slot.lent)})")
        if slot.assigned:
            self.statements.append(f"{name}.{GRAD} = {self._output(slot.current())}")

    def _store_grad(self, value: Value, slot: Slot) -> None:
        field, grad = f"{self.trace.inputs.name_of(value)}.{GRAD}", slot.current()
        self.repeatable &= not slot.was_read
        source = self._output(grad)
        if grad is not None and value.shape and not slot.was_read:
            port = self.trace.inputs.ports[-1]
            port.role, port.source, self.in_place[port] = Role.GRADIENT, field, field
        else:
            self.statements.append(f"{field} = {source}")

    def _output(self, x: Any, stacked: bool = False) -> str:
        """The source of a new number or array that holds what `x` comes to."""
        if x is None:
            return "None"
        node = (graph := self.trace.graph).node(x)
        is_array = stacked or type(node.example) is np.ndarray
        if node.is_constant and not is_array:
            return self.name(node.example)
        if isinstance(graph, RowRecorder) and (rows := graph.rows_in(node)):
            return self._rows_in_use(graph, node, rows)
        shape = node.shape if is_array or node.dtype.char not in "fd" else None
        lengths = f"(turns, *{self.name(shape)})" if stacked else self.name(shape)
        source = f"empty({lengths}, {self.name(node.dtype)})" + "[0, ...]" * stacked
        port = Port(source, "a result", Role.FRESH, shape, node.dtype, result=node, moves=stacked)
        self.trace.inputs.ports.append(port)
        if shape is None:
            return self._typed(port, node.example)
        if is_array:
            return port.name + ".base" * stacked
        return f"{self.name(type(node.example))}({port.name})"

    def _rows_in_use(self, graph: RowRecorder, node: Traced, rows: Rows) -> str:
        """Likewise, for an array that the program fills to its capacity."""
        if graph.count_source is None:
            graph.give_up()
        shape = with_length(node.example.shape, rows, graph.capacity)
        source = f"empty({self.name(shape)}, {self.name(node.dtype)})"
        port = Port(source, "a result", Role.FRESH, shape, node.dtype, result=node)
        self.trace.inputs.ports.append(port)
        return f"{port.name}[{':, ' * rows.axis}: {rows.factor} * {graph.count_source}].copy()"

    def _typed(self, port: Port, example: Any) -> str:
        is_right = type(example) is float or port.dtype != FLOAT64
        return port.name if is_right else f"{self.name(type(example))}({port.name})"

    def _rebuilt(self, nest: Any, stacked: bool = False, what: str = "the function returns") -> str:
        """The source of what `nest` would have been in an eager call."""

        def is_new_container(x: Any) -> bool:
            is_sequence = isinstance(x, (list, tuple)) and not getattr(x, "__dict__", None)
            return (is_sequence or type(x) in (dict, OrderedDict)) and (
                stacked or not self._known(x)
            )

        def leaf(path: Path, x: Any) -> str:
            if not stacked and (known := self._known(x)):
                return known
            if isinstance(x, Value) and not getattr(x, "__dict__", None):
                return self._output(self.trace.read(x, "data"), True) if stacked else self._value(x)
            if isinstance(x, (Traced, np.ndarray, np.generic)) or type(x) in (int, float, bool):
                return self._variable(x, self._output(x, stacked))
            if type(x) in PLAIN or id(x) in self.trace.watch.seen:
                return self.name(x)
            raise Refusal(
                f"{what} a {type(x).__name__}: a compiled function can make Values, arrays and "
                "numbers, alone or in tuples, lists and dicts"
            )

        def container(path: Path, x: Any, items: dict[Any, str]) -> str:
            if isinstance(x, dict):
                source = "{" + ", ".join(f"{self.name(key)}: {items[key]}" for key in items) + "}"
            else:
                source = "(" + "".join(f"{item}, " for item in items.values()) + ")"
            if type(x) not in (dict, tuple):
                source = f"{self.name(getattr(type(x), '_make', type(x)))}({source})"
            return self._variable(x, source)

        return fold(nest, leaf, container, is_new_container)

    def _variable(self, x: object, source: str) -> str:
        """A variable for `x`, so that what is kept in two places is one object."""
        variable = self._made[id(x)] = f"made{len(self.statements)}"
        self.statements.append(f"{variable} = {source}")
        return variable

    def _known(self, x: Any) -> str | None:
        """The source of `x`, if it is there before the call or has been made already."""
        trace = self.trace
        if isinstance(x, Value) and x.scope.trace is not trace:
            return trace.inputs.name_of(x)
        if type(x) in PLAIN or id(x) in trace.watch.seen:
            return self.name(x)
        if id(x) in trace.inputs.originals:
            return trace.inputs.originals[id(x)][1]
        if type(x) is Symbol and x._alias and (base := self._known(x._alias.base)):
            others = (
                self._output(y) if isinstance(y, Traced) else self.name(y) for y in x._alias.others
            )
            return f"{self.name(x._alias.take)}({base}, {', '.join(others)})"  # a view, as eagerly
        return self._made.get(id(x)) or self._lent.get(id(x))

    def _value(self, value: Value) -> str:
        data, grad = self.trace.read(value, "data"), self.trace.read(value, "grad")
        make = self.name(maker(value, _NO_GRAPH))
        return self._variable(value, f"{make}({self._output(data)}, {self._output(grad)})")


def _is_own_array(array: Any, *others: Any) -> bool:
    return array.flags.writeable and _is_apart(array, *others)


def _is_apart(array: Any, *others: Any) -> bool:
    return not any(map(np.may_share_memory, itertools.repeat(array), others))


_NO_GRAPH = NoGraph(
    "it came out of a compiled function, which keeps no graph. Call backward() or draw() on a "
    "result of the function itself, `step.__wrapped__(...)`, or use .detach()",
    Op("compiled function", float),
)
