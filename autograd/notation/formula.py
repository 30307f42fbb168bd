"""Several ops as one formula, and its derivatives, from backprop itself run on symbols."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from autograd import ops
from autograd.engine.backprop import Record, backpropagate
from autograd.engine.support.expr import Expr
from autograd.engine.value import Value
from autograd.notation.live import now, record_of
from autograd.notation.symbolic import ONE, NamedInput, Symbolic, as_typed, on_symbols
from autograd.notation.tidying import tidied
from autograd.notation.tree import Math
from autograd.transforms import leading_to

Operand = Callable[[Value, int], Math]  # the symbol for what a result reads at a position


def replayed(value: Value, known: Mapping[Value, Expr], operand: Operand) -> Record[Value]:
    """The record of a result, with expressions for its data, so that backprop writes formulas."""
    record = record_of(value)
    inputs = tuple(
        known[x] if isinstance(x, Value) and x in known else NamedInput(data, operand(value, i))
        for i, (x, data) in enumerate(zip(record.operands, record.saved, strict=True))
    )
    out = Expr(now(record.out), None, record.op, inputs, record.settings)
    return replace(record, saved=inputs, out=out)


class Formula:
    """`values`, in forward order, of which only the last has a `name`."""

    def __init__(self, values: Sequence[Value], name: Math, operand: Operand) -> None:
        spelt: dict[Value, Expr] = {}
        self._tape: dict[Value, Record[Value]] = {}
        for value in values:
            record = replayed(value, spelt, operand)
            self.definition: Expr = record.out
            if record.op.name == "linear":  # books spell a layer out
                self.definition = record.op.forward(*record.saved)
            spelt[value] = self.definition
            self.out = NamedInput(record_of(value).out, name)
            # The slope of 1/x is known as −1/x², and not by the name of the result.
            is_reciprocal = record.op is ops.divide and len(values) == len(value.inputs) == 1
            is_reciprocal &= 1 in record.tracked
            out = self.out if value is values[-1] and not is_reciprocal else self.definition
            self._tape[value] = replace(record, out=out)

    def forward(self, numeric: bool = False) -> Math:
        """As the user wrote it, in names or in numbers."""
        return as_typed(self.definition, numeric)

    def vjp(self, source: Value, upstream: Symbolic) -> Symbolic:
        """What the result's gradient adds to that of `source`, along every way between them."""
        tape = leading_to({source}, {source: None, **self._tape})
        gradient: Symbolic = on_symbols(lambda: backpropagate(tape, upstream)[source])
        return gradient

    def local(self, source: Value) -> Symbolic:
        """The derivative of the result, which is one number, by `source`, simplified."""
        return self.simplest(self.vjp(source, NamedInput(1.0, ONE)))

    def simplest(self, gradient: Symbolic) -> Symbolic:
        return tidied(gradient, {self.definition: self.out})
