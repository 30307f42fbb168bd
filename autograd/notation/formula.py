"""Several ops as one formula, and its derivatives, from backprop itself run on symbols."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from autograd import ops
from autograd.engine.backprop import Record, Tape, backpropagate
from autograd.engine.support.expr import Expr
from autograd.engine.value import Value
from autograd.notation.symbolic import ONE, NamedInput, Symbolic, as_typed, on_symbols
from autograd.notation.tidying import tidied
from autograd.notation.tree import Math


class Formula:
    """`values`, in forward order, of which only the last has a `name`.

    `operand` gives the symbol for whatever they read from outside, by result and position.
    """

    def __init__(
        self, values: Sequence[Value], name: Math, operand: Callable[[Value, int], Math]
    ) -> None:
        spelt: dict[Value, Expr] = {}
        self._tape: dict[Value, Record[Value]] = {}
        for value in values:
            record = value.record
            assert record is not None
            inputs = tuple(
                spelt[x]
                if isinstance(x, Value) and x in spelt
                else NamedInput(data, operand(value, i))
                for i, (x, data) in enumerate(zip(record.operands, record.saved, strict=True))
            )
            self.definition = Expr(record.out, None, record.op, inputs, record.settings)
            if record.op.name == "linear":  # books spell a layer out
                self.definition = record.op.forward(*inputs)
            spelt[value] = self.definition
            self.out = NamedInput(record.out, name)
            # The slope of 1/x is known as −1/x², and not by the name of the result.
            is_reciprocal = record.op is ops.divide and len(values) == len(value.inputs) == 1
            is_reciprocal &= 1 in record.tracked
            out = self.out if value is values[-1] and not is_reciprocal else self.definition
            self._tape[value] = replace(record, saved=inputs, out=out)

    def forward(self, numeric: bool = False) -> Math:
        """As the user wrote it, in names or in numbers."""
        return as_typed(self.definition, numeric)

    def vjp(self, source: Value, upstream: Symbolic) -> Symbolic:
        """What the result's gradient adds to that of `source`, along every way between them."""
        tape: Tape[Value] = {source: None}
        for value, record in self._tape.items():
            if tracked := {i: x for i, x in record.tracked.items() if x in tape}:
                tape[value] = replace(record, tracked=tracked)
        gradient: Symbolic = on_symbols(lambda: backpropagate(tape, upstream)[source])
        return gradient

    def local(self, source: Value) -> Symbolic:
        """The derivative of the result, which is one number, by `source`, simplified."""
        return self.simplest(self.vjp(source, NamedInput(1.0, ONE)))

    def simplest(self, gradient: Symbolic) -> Symbolic:
        return tidied(gradient, {self.definition: self.out})
