"""What comes out of a trace: changes to the Values outside it, and what the function returned.

Each gets a port for the program to write, and a piece of the harness's Python that delivers it.
"""

from collections import OrderedDict
from typing import Any

import numpy as np

from autograd import ops, random
from autograd.backprop import Record
from autograd.compiler.nodes import Kind, Traced
from autograd.compiler.ports import Port, Role
from autograd.compiler.trace import Slot, Trace
from autograd.compiler.watch import PLAIN
from autograd.errors import CompileError, GradientError
from autograd.nests import MAX_DEPTH
from autograd.op import FLOAT64, Op, describe
from autograd.value import UNKNOWN, Value


class Results:
    """With `stacked`, what is returned has a first axis with one entry for each turn."""

    def __init__(self, trace: Trace, returned: Any, stacked: bool) -> None:
        self.trace, self.stacked, self.name = trace, stacked, trace.harness.name
        self.repeatable = True  # whether a turn can follow another without going back to Python
        self.statements: list[str] = []
        for field, slots in trace.slots.items():
            for value, slot in slots.items():
                if value.scope.trace is not trace:
                    self._store(value, field, slot)
        for place, number in trace.assignments:
            self.repeatable = False
            source = self._output(number) if isinstance(number, Traced) else self.name(number)
            self.statements.append(f"{self.name(place)}.set({source})")
        self.statements.append(f"return {self._returned(returned)}")

    def _store(self, value: Value, field: str, slot: Slot) -> None:
        """Have the program do to a Value from outside what the function did to the overlay."""
        is_argument = value in self.trace.sources
        is_known = is_argument or id(value) in self.trace.watch.seen or value is random._draws
        if field == "data" and not is_known:
            raise CompileError(
                f"the function reaches {describe(value)} in a way that cannot be watched, such as "
                "through a library's own state: pass it as an argument"
            )
        if slot.was_read and slot.current() is slot.first:
            return
        if value.op is not None and (field == "data" or is_argument):
            raise CompileError(
                f"the function changes the {field} of {describe(value)}, the result of {value.op} "
                "outside it: compute that inside, or pass it detached"
            )
        (self._store_data if field == "data" else self._store_grad)(value, slot)

    def _store_data(self, value: Value, slot: Slot) -> None:
        port, name = slot.port, self.trace.name_of(value)
        assert port is not None
        new = ops.astype(self.trace.graph.node(slot.current()), port.dtype)
        port.is_average = bool(value.shape) and not value.requires_grad
        port.result, port.role = new, Role.REPLACE
        if port.shape is None:
            self.statements.append(f"{name}._data = {self._typed(port, value._data)}")
        elif slot.assigned or not value.data.flags.carray:
            self.statements.append(f"{name}._data = {port.name}")
        else:  # `.data` has just made sure that no graph shares the array, and that holds for good
            port.role = Role.UPDATE
            self._check_unshared(value)
            port.source = f"{name}.data" if value in self.trace.sources else port.source

    def _check_unshared(self, value: Value) -> None:
        """A program takes its arrays to be apart. For later calls, the plan checks that too."""
        ports = self.trace.ports
        arrays = [
            port.input.example for port in ports if port.input is not None and not port.is_values
        ]
        arrays += [x for x in self.trace.watch.seen.values() if type(x) is np.ndarray]
        if any(np.may_share_memory(value.raw, x) for x in arrays):
            raise CompileError(
                f"the function updates {describe(value)} in place, and also has its array under "
                "another name: read .data inside the function, or pass a copy"
            )

    def _store_grad(self, value: Value, slot: Slot) -> None:
        name, grad = self.trace.name_of(value), slot.current()
        self.repeatable &= not slot.was_read
        self.statements.append(f"{name}._grad = {self._output(grad)}")
        if grad is not None and value.shape and not slot.was_read:
            port = self.trace.ports[-1]
            port.role, port.source = Role.GRADIENT, f"{name}._grad"

    def _output(self, x: Any, stacked: bool = False) -> str:
        """The source of a new number or array that holds what `x` comes to."""
        if x is None:
            return "None"
        node = self.trace.graph.node(x)
        is_array = stacked or type(node.example) is np.ndarray
        if node.kind is Kind.CONSTANT and not is_array:
            return self.name(node.example)
        shape = node.shape if is_array or node.dtype.char not in "fd" else None
        lengths = f"(turns, *{self.name(shape)})" if stacked else self.name(shape)
        source = f"empty({lengths}, {self.name(node.dtype)})" + "[0, ...]" * stacked
        port = Port(source, "a result", Role.FRESH, shape, node.dtype, result=node, moves=stacked)
        self.trace.ports.append(port)
        if shape is None:
            return self._typed(port, node.example)
        if is_array:
            return port.name + ".base" * stacked
        return f"{self.name(type(node.example))}({port.name})"

    def _typed(self, port: Port, example: Any) -> str:
        is_right = type(example) is float or port.dtype != FLOAT64
        return port.name if is_right else f"{self.name(type(example))}({port.name})"

    def _returned(self, x: Any, depth: int = 0) -> str:
        if depth > MAX_DEPTH // 2:
            raise CompileError("what the function returns is nested too deeply")
        if type(x) in (dict, OrderedDict):
            pairs = (f"{self.name(key)}: {self._returned(x[key], depth + 1)}" for key in x)
            return f"{self.name(type(x))}({{{', '.join(pairs)}}})"
        if isinstance(x, (list, tuple)):
            items = "(" + "".join(f"{self._returned(item, depth + 1)}, " for item in x) + ")"
            spread = "*" * hasattr(x, "_fields")
            return items if type(x) is tuple else f"{self.name(type(x))}({spread}{items})"
        if isinstance(x, Value):
            return (
                self._output(self.trace.read(x, "data"), True) if self.stacked else self._value(x)
            )
        is_number = self.stacked and type(x) in (int, float, bool)
        if is_number or isinstance(x, (Traced, np.ndarray, np.generic)):
            return self._output(x, self.stacked)
        if type(x) in PLAIN or id(x) in self.trace.watch.seen:
            return self.name(x)
        raise CompileError(
            f"the function returns a {type(x).__name__}: a compiled one can return Values, arrays "
            "and numbers, alone or in tuples, lists and dicts"
        )

    def _value(self, value: Value) -> str:
        if value.scope.trace is not self.trace:
            return self.trace.name_of(value)
        variable, record = f"value{len(self.statements)}", value.op and _NO_GRAPH
        data, grad = (self._output(self.trace.read(value, field)) for field in ("data", "grad"))
        blank = f"{self.name(object.__new__)}({self.name(Value)})"
        self.statements += [
            f"{variable} = {blank}._start({data}, {self.name(record)})",
            f"{variable}._grad = {grad}",
            f"{variable}.requires_grad = {self.name(value.requires_grad)}",
            f"{variable}.label = {self.name(value.label)}",
        ]
        return variable


def _no_way_back(g: Any, out: Any, x: Any) -> Any:
    raise GradientError(
        "this came out of a compiled function, which keeps no graph: call backward() or draw() "
        "on a result of the function itself, `step.__wrapped__(...)`, or use .detach()"
    )


# What a tracked result records, so that a gradient which needs to pass through it is an error.
compiled_op = Op("compiled function", float, _no_way_back)
_NO_GRAPH = Record(compiled_op, (0.0,), (0.0,), {}, 0.0, [(0, UNKNOWN)])
