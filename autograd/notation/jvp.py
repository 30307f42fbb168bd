"""A formula's rule for tangents. It is the transpose of its VJP, which backprop finds."""

import operator
from collections.abc import Mapping
from functools import reduce
from typing import Any

from autograd.engine.backprop import Record, Tape, backpropagate, topological_order
from autograd.engine.support.arrays import shape_of
from autograd.engine.support.expr import Expr
from autograd.engine.value import Value
from autograd.notation.formula import Formula
from autograd.notation.operations import PRODUCTS
from autograd.notation.symbolic import Symbolic, on_symbols
from autograd.ops.reductions import sum_op
from autograd.ops.shapes import reshape_op


def jvp(formula: Formula, tangents: Mapping[Value, Expr]) -> Symbolic:
    """The tangent of the result, given those of the Values that the formula reads."""
    parts = [_pushed(formula, source, tangent) for source, tangent in tangents.items()]
    return on_symbols(lambda: formula.simplest(reduce(operator.add, parts)))


def _pushed(formula: Formula, source: Value, tangent: Expr) -> Any:
    if not (formula.out.shape or tangent.shape):
        return formula.local(source) * tangent
    g = Expr(formula.out.example)
    vjp = formula.vjp(source, g)
    return on_symbols(lambda: _plain(transposed(vjp, g, tangent)))


def transposed(vjp: Any, g: Expr, tangent: Any) -> Any:
    """The transpose of `vjp`, an expression that is linear in `g`, applied to `tangent`."""
    tape: Tape[Any] = {g: None}
    for x in topological_order(vjp, lambda x: list(_symbols_in(x).values())):
        reached = {i: y for i, y in _symbols_in(x).items() if y in tape and x.op.rules}
        if tracked := {i: y for i, y in reached.items() if x.op.has_rule(i, x.settings)}:
            tape[x] = Record(x.op, x.operands, x.operands, x.settings, x, tracked)
    return backpropagate(tape, tangent)[g]


def _symbols_in(x: Symbolic) -> dict[int, Expr]:
    operands = x.operands if isinstance(x, Expr) else ()
    return {i: y for i, y in enumerate(operands) if isinstance(y, Expr)}


def _plain(x: Any) -> Any:
    """Without the detours that transposing takes: W·x, not the sum along each row of W ⊙ x."""
    if not isinstance(x, Expr) or x.op is None:
        return x
    first, *rest = map(_plain, x.operands)
    if x.op is reshape_op:
        first = _unshaped(first)
        if getattr(first, "op", None) is sum_op and shape_of(first) != x.shape:
            kept = sum_op(*first.operands, axis=first.settings["axis"], keepdims=True)
            first = kept if kept.shape == x.shape else first
        if shape_of(first) == x.shape:
            return first
    if x.op is sum_op and x.ndim == 1 and getattr(first, "op", None) in PRODUCTS:
        for matrix, other in (first.operands, first.operands[::-1]):
            if len(shape_of(matrix)) == 2 and len(shape_of(vector := _unshaped(other))) == 1:
                rows, columns = matrix.shape
                if x.settings["axis"] == (1,) and other.shape in ((columns,), (1, columns)):
                    return matrix @ vector
                if x.settings["axis"] == (0,) and other.shape == (rows, 1):
                    return vector @ matrix
    return Expr(x.example, None, x.op, (first, *rest), x.settings)


def _unshaped(x: Any) -> Any:
    return _unshaped(x.operands[0]) if getattr(x, "op", None) is reshape_op else x
