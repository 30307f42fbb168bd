"""What comes out of a trace: changes to the Values outside it, and what the function returned.

Each gets a port for the program to write, and a piece of the harness's Python that delivers it.
"""

from collections import OrderedDict
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.capture.guarding.places import ABSENT, Place, Use
from autograd.compiler.capture.guarding.refusals import Refusal
from autograd.compiler.capture.guarding.watch import PLAIN
from autograd.compiler.capture.symbolic.symbols import Symbol
from autograd.compiler.capture.trace import Slot, Trace
from autograd.compiler.graph.nodes import Kind, Traced
from autograd.compiler.native.ports import Port, Role
from autograd.engine.op import Op
from autograd.engine.support.arrays import FLOAT64
from autograd.engine.support.storage import ExposedGradient, NoGraph
from autograd.engine.value import Value
from autograd.errors import CompileError, describe
from autograd.nests import MAX_DEPTH, leaves


class Results:
    """With `stacked`, what is returned has a first axis with one entry for each turn."""

    def __init__(self, trace: Trace, returned: Any, stacked: bool) -> None:
        self.trace, self.stacked, self.name = trace, stacked, trace.harness.name
        self.repeatable = True  # whether a turn can follow another without going back to Python
        self.statements: list[str] = []
        self._made: dict[int, str] = {}  # so that what is kept in two places is one object
        self._lent: dict[int, str] = {}  # the sources of arrays that belong to Values
        for field, slots in trace.slots.items():
            for value, slot in slots.items():
                if value.scope.trace is not trace:
                    self._store(value, field, slot)
                    if type(slot.now) is Symbol:
                        self._lent[id(slot.now)] = f"{trace.name_of(value)}.{field}"
        for symbol, first, source in trace.writable:
            if symbol.frozen() is not first:
                self._store_array(symbol, source)
        for place, new in trace.effects.assignments.items():
            self._assign(place, new)
        self.output = [
            f"{self.name(function)}(*{self._rebuilt(args)}, **{self._rebuilt(kwargs)})"
            for function, (args, kwargs) in trace.output
        ]
        self.repeatable &= not self.output
        self.statements.append(f"result = {self._rebuilt(returned, stacked)}")

    def _store_array(self, symbol: Symbol, source: str) -> None:
        """The function wrote into a plain array in a variable, as by `self.total += x`."""
        trace, self.repeatable = self.trace, False
        inputs = [port for port in trace.ports if port.input is not None and port.shape is not None]
        others = [port.source for port in inputs if port.source != source]
        others += [self.name(x) for x in trace.watch.seen.values() if isinstance(x, np.ndarray)]
        condition = f"{self.name(_is_own_array)}({source}, {', '.join(others)})"
        trace.harness.require(condition, "an array that it writes into is shared or read-only")
        self.statements.append(f"{source}[...] = {self._output(symbol)}")

    def _assign(self, place: Place, new: Any) -> None:
        line = self.trace.reader.assigned.get(place.key, "the function")
        # If it held a result already, this trace has shown that no gradient goes back into it.
        is_first = _holds_result(new) and not _holds_result(place.held)
        if is_first and place.use is Use.READ:
            raise Refusal(
                f"{line} keeps a result in {place.path} for the next call to read, but compiled, "
                "it would lose its graph: keep its .detach(), or compute it under no_grad"
            )
        self.repeatable = False
        source = self.name(new) if new is ABSENT else self._rebuilt(new, what=f"{line} assigns")
        self.statements.append(f"{self.name(place)}.set({source})")

    def _store(self, value: Value, field: str, slot: Slot) -> None:
        """Have the program do to a Value from outside what the function did to the overlay."""
        is_argument = value in self.trace.sources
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
        port, name = slot.port, self.trace.name_of(value)
        assert port is not None
        new = ops.astype(self.trace.graph.node(slot.current()), port.dtype)
        port.result, port.role = new, Role.REPLACE
        if port.shape is None:
            self.statements.append(f"{name}._data = {self._typed(port, value._data)}")
        elif slot.assigned or not value.data.flags.carray:
            self.statements.append(f"{name}._data = {port.name}")
        else:  # `.data` has just made sure that no graph shares the array, and that holds for good
            port.role = Role.UPDATE
            self._check_unshared(value, value.raw)
            port.source = f"{name}.data" if value in self.trace.sources else port.source

    def _check_unshared(self, value: Value, array: Any) -> None:
        """A program takes its arrays to be apart. For later calls, the plan checks that too."""
        ports = self.trace.ports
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
        name, self.repeatable = self.trace.name_of(value), False
        if type(value._grad) is ExposedGradient:
            self._check_unshared(value, value._grad.array)
        written = self._output(slot.lent)
        write = f"{self.name(_write_lent_gradient)}({name}, {written})"
        if slot.assigned:
            self.statements += [write, f"{name}._grad = {self._output(slot.current())}"]
        else:
            self.statements.append(f"if not {write}: {name}._grad = {written}")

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

    def _rebuilt(
        self, x: Any, stacked: bool = False, what: str = "the function returns", depth: int = 0
    ) -> str:
        """The source of what `x` would have been in an eager call."""
        if depth > MAX_DEPTH // 2:
            raise CompileError(f"what {what} is nested too deeply")
        if not stacked and (known := self._known(x)):
            return known
        if type(x) in (dict, OrderedDict):
            pairs = (f"{self.name(k)}: {self._rebuilt(x[k], stacked, what, depth + 1)}" for k in x)
            source = f"{self.name(type(x))}({{{', '.join(pairs)}}})"
        elif isinstance(x, (list, tuple)) and not getattr(x, "__dict__", None):
            items = (
                "(" + "".join(f"{self._rebuilt(y, stacked, what, depth + 1)}, " for y in x) + ")"
            )
            spread = "*" * hasattr(x, "_fields")
            source = items if type(x) is tuple else f"{self.name(type(x))}({spread}{items})"
        elif isinstance(x, Value) and not getattr(x, "__dict__", None):
            source = self._output(self.trace.read(x, "data"), True) if stacked else self._value(x)
        elif isinstance(x, (Traced, np.ndarray, np.generic)):
            source = self._output(x, stacked)
        elif type(x) in PLAIN or id(x) in self.trace.watch.seen:
            return self._output(x, True) if type(x) in (int, float, bool) else self.name(x)
        else:
            raise Refusal(
                f"{what} a {type(x).__name__}: a compiled function can make Values, arrays and "
                "numbers, alone or in tuples, lists and dicts"
            )
        if stacked:
            return source
        variable = source if source.isidentifier() else f"made{len(self.statements)}"
        if variable != source:
            self.statements.append(f"{variable} = {source}")
        self._made[id(x)] = variable
        return variable

    def _known(self, x: Any) -> str | None:
        """The source of `x`, if it is there before the call or has been made already."""
        trace = self.trace
        if isinstance(x, Value) and x.scope.trace is not trace:
            return trace.name_of(x)
        if type(x) in PLAIN or id(x) in trace.watch.seen:
            return self.name(x)
        if id(x) in trace.originals:
            return trace.originals[id(x)][1]
        if type(x) is Symbol and x._alias and (base := self._known(x._alias.base)):
            others = (
                self._output(y) if isinstance(y, Traced) else self.name(y) for y in x._alias.others
            )
            return f"{self.name(x._alias.take)}({base}, {', '.join(others)})"  # a view, as eagerly
        return self._made.get(id(x)) or self._lent.get(id(x))

    def _value(self, value: Value) -> str:
        variable, record = f"value{len(self.statements)}", value.op and _NO_GRAPH
        data, grad = (self._output(self.trace.read(value, field)) for field in ("data", "grad"))
        blank = f"{self.name(object.__new__)}({self.name(type(value))})"
        self.statements.append(f"{variable} = {blank}._start({data}, {self.name(record)})")
        if grad != "None":
            self.statements.append(f"{variable}._grad = {grad}")
        if value.requires_grad != (record is not None):
            self.statements.append(f"{variable}.requires_grad = {self.name(value.requires_grad)}")
        if value.label is not None:
            self.statements.append(f"{variable}.label = {self.name(value.label)}")
        return variable


def _holds_result(nest: Any) -> bool:
    return any(isinstance(x, Value) and x.op is not None for x in leaves(nest))


def _is_own_array(array: Any, *others: Any) -> bool:
    return array.flags.writeable and not any(np.may_share_memory(array, x) for x in others)


def _write_lent_gradient(value: Value, new: Any) -> bool:
    """Write into the array of `value.grad` if someone has been given it, and say whether so."""
    if type(value._grad) is ExposedGradient:
        value._grad.array[...] = new
    return type(value._grad) is ExposedGradient


_NO_GRAPH = NoGraph(
    "it came out of a compiled function, which keeps no graph. Call backward() or draw() on a "
    "result of the function itself, `step.__wrapped__(...)`, or use .detach()",
    Op("compiled function", float),
)
