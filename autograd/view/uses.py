"""One use of a Value as an operand, and the derivatives along it, from backprop's own rules."""

from collections import defaultdict
from collections.abc import Container, Iterable
from typing import Any, NamedTuple

import numpy as np

from autograd.engine.backprop import Record, backpropagate, contribution
from autograd.engine.op import Elementwise
from autograd.engine.support.rules import run_vjp
from autograd.engine.value import Value
from autograd.notation import Data
from autograd.notation.live import Live, as_number, record_of
from autograd.transforms import tape_back_to
from autograd.view.recording import reread


class Use(NamedTuple):
    result: Value
    position: int  # among the operands of the op that made `result`

    @property
    def record(self) -> Record[Value]:
        return record_of(self.result)

    @property
    def operand(self) -> Any:
        """A Value, or whatever constant the user wrote."""
        return self.record.operands[self.position]

    @property
    def data(self) -> Any:
        """The operand's data as the op read it."""
        return self.record.saved[self.position]

    def _vjp(self, record: Record[Value], upstream: Data) -> Any:
        return run_vjp(
            record.op, self.position, upstream, record.out, record.saved, record.settings
        )

    def contribution(self, upstream: Data) -> Any:
        """What the result's gradient adds to the operand's."""
        return contribution(self.record, self.position, upstream)

    @np.errstate(all="ignore")
    def local_derivative(self) -> float | None:
        """The derivative of the result by the operand, if one number holds for every entry."""
        record = self.record
        out, data = record.out, record.saved[self.position]
        if self.position not in record.tracked:
            return None
        if type(out) is float is type(data):  # the usual case, and quicker
            return float(self._vjp(record, 1.0))
        if not isinstance(record.op, Elementwise) and (np.size(out), np.size(data)) != (1, 1):
            return None
        if isinstance(out, Live):  # its entries may be equal now, and yet not stay so
            slope = self._vjp(record, 1.0 if record.op.is_elementwise else np.ones_like(out))
            return as_number(slope) if np.size(slope) == 1 else None
        local = np.ravel(self._vjp(record, np.ones_like(out) if np.ndim(out) else 1.0))
        return float(local[0]) if local.size and (local[1:] == local[0]).all() else None


def uses_in(result: Value) -> list[Use]:
    return [Use(result, position) for position in range(len(record_of(result).operands))]


def users_of(values: Iterable[Value]) -> defaultdict[Value, list[Value]]:
    """Those of `values` that read each Value, once for each time that they do."""
    users = defaultdict(list)
    for value in values:
        for x in value.inputs:
            users[x].append(value)
    return users


def tracked_uses(values: Iterable[Value]) -> dict[Use, Value]:
    """The uses by `values` that pass a gradient back, each with the Value that gets it."""
    return {
        Use(value, position): operand
        for value in values
        if (record := value.record)
        for position, operand in record.tracked.items()
    }


@np.errstate(all="ignore")
def derivatives_through(output: Value, inputs: Container[Value]) -> dict[Value, float]:
    """The derivative of one number by each number behind it, back as far as `inputs`."""
    slopes = backpropagate(reread(tape_back_to(inputs, output)), output.dtype.type(1))
    return {value: as_number(slope) for value, slope in slopes.items() if not value.shape}
