"""The data and gradients of Values, as a traced function sees them. The real ones never change."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd.compiler.capture.inputs import Inputs
from autograd.compiler.capture.symbolic.recorder import Traced
from autograd.compiler.capture.symbolic.symbols import Symbol
from autograd.compiler.native.ports import Port
from autograd.engine.support.dtypes import as_result
from autograd.engine.support.scope import Field, Tracer
from autograd.engine.support.stored import DATA, store_grad, stored
from autograd.engine.value import Value
from autograd.errors import describe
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


class Overlay:
    """A Value from outside `trace` becomes an input of the program when it is first read."""

    def __init__(self, trace: Tracer, inputs: Inputs) -> None:
        self.trace, self.inputs, self.graph = trace, inputs, inputs.graph
        self.slots: dict[Field, dict[Value, Slot]] = {"data": {}, "grad": {}}
        self.hyperparameters: set[Traced] = set()
        self.reads_results = False  # from outside, whose graphs may have any op in them

    def read(self, value: Value, field: Field) -> Any:
        slot = self.slots[field].get(value)
        if slot is None and value.scope.trace is self.trace:
            return stored(value, field)
        return (slot or self._slot(value, field)).current()

    def write(self, value: Value, field: Field, data: Any) -> None:
        data = data.frozen() if type(data) is Symbol else data  # or two Values could share it
        slot = self.slots[field].get(value)
        if slot is None and field == "grad":
            if value.scope.trace is self.trace:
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

    def _slot(self, value: Value, field: Field) -> Slot:
        if value not in self.slots[field]:
            if value.scope.trace is self.trace:
                self.slots[field][value] = Slot(self.read(value, field))
            else:
                self.slots[field][value] = self._from_outside(value, field)
        return self.slots[field][value]

    def _from_outside(self, value: Value, field: Field) -> Slot:
        self.reads_results |= value.op is not None
        x = stored(value, field)
        source = f"{self.inputs.name_of(value)}.{DATA if field == 'data' else 'raw_grad'}"
        description = f"the {field} of {self.inputs.watch.paths.get(id(value), describe(value))}"
        if type(x) is not np.ndarray:
            self.inputs.harness.require_type(source, x, description)
        if x is None:
            return Slot(None, was_read=True)
        is_setting = field == "data" and isinstance(value, Hyperparameter)
        node = self.inputs.node(x, source, description, setting=is_setting)
        if is_setting:
            self.hyperparameters.add(node)
        self.inputs.ports[-1].is_values = True
        return Slot(node, node, was_read=True, port=self.inputs.ports[-1])
