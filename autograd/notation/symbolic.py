"""Run an op's own rule on symbols, and simplify what comes out into the textbook's formula.

Nothing here knows a derivative. A rule's numerical guards declare what they stand for.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import dropwhile
from typing import Any, TypeAlias

import numpy as np

from autograd import ops
from autograd.engine.backprop import Record
from autograd.engine.op import Elementwise, Op
from autograd.engine.support.arrays import Shape, shape_of
from autograd.engine.support.expr import Expr
from autograd.engine.value import Value
from autograd.notation.dialects import text
from autograd.notation.live import Live, now
from autograd.notation.numerals import Data, dimensions
from autograd.notation.operations import PRODUCTS, TESTS, operation, product_form
from autograd.notation.tree import Math, call, constant, is_constant, make, numbers, several
from autograd.ops import composites, elementwise, reductions, shapes
from autograd.state import with_branches

Symbolic: TypeAlias = Expr | Data  # what a rule gives on symbols: it may be a plain constant

MOST_OPERATIONS = 40  # in one formula
LONGEST_EXPANSION = 24  # characters
ZERO, ONE = constant(0), constant(1)

LOGARITHMS = {elementwise.LN2: 2, elementwise.LN10: 10}
# Where these keep the shape, they keep the maths.
_CONVERSIONS = (shapes.astype_op, shapes.number_op, shapes.reshape_op, shapes.broadcast_op)
_ALONG_LAST = (composites.softmax_op, composites.log_softmax_op)
_INNER_SETTINGS = {"upstream", "edges", "dtype", "classes", "terms", "result", "keepdims"}
_INNER_SETTINGS |= {"keys", "starts"}


class NamedInput(Expr):
    """An input of a rule: its data, and what it is called."""

    __slots__ = ("data", "math")

    def __init__(self, data: Data, math: Math) -> None:
        super().__init__(now(data))
        self.data, self.math = data, math


class Unwritable(Exception):
    """A rule needs real numbers, or is too long to read."""


class SymbolicOp:
    """One op as it ran, with symbols for its operands and its result."""

    def __init__(self, record: Record[Value], operands: Sequence[Math], out: Math) -> None:
        self.op, self.settings = record.op, record.settings
        self.inputs = tuple(map(NamedInput, record.saved, operands))
        self.out = NamedInput(record.out, out)
        is_scalar = not any(map(shape_of, (record.out, *record.saved)))
        # Whether the chain rule is a plain product here: upstream times local.
        self.has_local = is_scalar or isinstance(self.op, Elementwise)
        self.is_activation = is_scalar and len(self.inputs) == 1 and self.op is not ops.negative

    def forward(self, numeric: bool = False) -> Math:
        """The op as the user wrote it, with nothing simplified."""
        return as_typed(Expr(self.out.example, None, self.op, self.inputs, self.settings), numeric)

    def expansion(self) -> Math | None:
        """What a fused op is made of, if that is short."""
        if not self.op.composite:
            return None
        try:
            formula = written(on_symbols(lambda: self.op.forward(*self.inputs, **self.settings)))
        except Unwritable:
            return None
        return formula if len(text(formula)) <= LONGEST_EXPANSION else None

    def local(self, position: int) -> Symbolic:
        """The derivative of the result with respect to one operand."""
        if isinstance(op := self.op, Elementwise):
            return on_symbols(lambda: op.local(position, self.out, self.inputs, self.settings))
        return self.vjp(position, NamedInput(1.0, ONE))

    def vjp(self, position: int, upstream: NamedInput) -> Symbolic:
        """What the upstream gradient contributes to one operand's."""
        return on_symbols(
            lambda: self.op.vjp(position, upstream, self.out, self.inputs, self.settings)
        )


def on_symbols(rule: Callable[[], Symbolic]) -> Symbolic:
    try:
        with with_branches():  # or a live page would spell out the guards of the path for all data
            return rule()
    except Exception as error:  # a user's rule may do anything that works on numbers
        raise Unwritable from error


def example_of(x: Symbolic) -> Data:
    data: Data = x.example if isinstance(x, Expr) else x
    return data


def data_of(x: Symbolic, as_written: bool = False) -> Data:
    """What `x` comes to. Unlike its example, this is live if its inputs are."""
    if isinstance(x, NamedInput):
        return x.data
    if not isinstance(x, Expr) or x.op is None:
        return example_of(x)
    if as_written and x.op.stands_for and (plain := textbook_form(x.op, x)) is not None:
        return data_of(plain, as_written)
    operands = [data_of(operand, as_written) for operand in x.operands]
    is_live = any(isinstance(operand, Live) for operand in operands)
    return x.op(*operands, **x.settings) if is_live else example_of(x)


def holds(formula: Symbolic, result: Data) -> Any:
    """Whether `formula` gives `result` at a live page's current numbers. Elsewhere, True.

    It may not, since it leaves out guards and has cancelled factors that could be 0.
    """
    if not isinstance(result, Live) or not result.size:
        return True
    found = data_of(formula, as_written=True)
    largest = np.max(np.where(abs(result) < np.inf, abs(result), 0))
    is_near = abs(found - result) <= 1e-3 * largest + 1e-5
    return np.all(is_near | (found == result) | ((found != found) & (result != result)))


def widened(x: Symbolic, shape: Shape) -> Symbolic:
    """`x`, in the shape that it had before simplifying dropped its broadcasts."""
    if shape_of(x) == shape:
        return x
    symbol = x if isinstance(x, Expr) else NamedInput(x, written(x))
    is_whole = symbol.size == math.prod(shape)
    fitted: Expr = (shapes.reshape_op if is_whole else shapes.broadcast_op)(symbol, shape=shape)
    return fitted


def as_typed(x: Expr, numeric: bool = False) -> Math:
    """Recorded ops on their inputs' names or numbers, with nothing simplified."""
    if isinstance(x, NamedInput):
        return _symbol(x, numeric)
    assert x.op is not None
    if x.op is not ops.add:
        return _applied(x.op, x, [as_typed(operand, numeric) for operand in x.operands], numeric)
    terms, stack = [], [x]
    while stack:
        if (term := stack.pop()).op is ops.add:
            stack += reversed(term.operands)
        else:
            terms.append(as_typed(term, numeric))
    if len(terms) > 2 and ZERO in terms:
        terms.remove(ZERO)  # which `sum` starts from
    return several("add", terms)


def written(expression: Symbolic, numeric: bool = False) -> Math:
    """What a rule gave on symbols, in their names or, if `numeric`, in their numbers."""
    budget = iter(range(MOST_OPERATIONS))

    def write(x: Symbolic) -> Math:
        if isinstance(x, NamedInput):
            return _symbol(x, numeric)
        if not isinstance(x, Expr):
            is_logarithm = type(x) is float and x in LOGARITHMS
            return call("log", constant(LOGARITHMS[float(x)])) if is_logarithm else constant(x)
        if x.op is None or next(budget, None) is None:
            raise Unwritable
        if (plain := textbook_form(x.op, x)) is not None:
            return write(plain)
        if x.op is ops.log and write(x.operands[0]) == constant(math.e):
            return ONE
        if vectors := outer_product(x.op, x):
            return make("dot", write(vectors[0]), make("transpose", write(vectors[1])))
        if x.op in (ops.add, ops.subtract, *TESTS) and all(map(_is_constant, x.operands)):
            return constant(x.example)
        applied = _applied(x.op, x, list(map(write, x.operands)), numeric)
        return simplified(applied, product_form(x.operands))

    return write(expression)


def _symbol(x: NamedInput, numeric: bool) -> Math:
    return numbers(x.data) if numeric and not is_constant(x.math) else x.math


def _is_constant(x: object) -> bool:
    return is_constant(x.math) if isinstance(x, NamedInput) else not isinstance(x, Expr)


def _applied(op: Op, x: Expr, parts: list[Math], numeric: bool) -> Math:
    if op.name == "einsum":
        parts = [make("words", f"{','.join(x.settings['terms'])}→{x.settings['result']}"), *parts]
    if op in (reductions.sum_op, reductions.mean_op):
        axes, ndim = x.settings["axis"], len(shape_of(x.operands[0]))
        if len(axes) == ndim:
            return call("Σ" if op is reductions.sum_op else op.name, *parts)
        if ndim == 2 and axes:
            return call(("col", "row")[axes[0]] + op.name, *parts)
    product = product_form(x.operands, "times" if numeric else "dot")
    return operation(op, parts, x.settings, product, list(_keywords(x)))


def simplified(x: Math, product: str = "dot") -> Math:
    """Drop a 0 or a 1 that does nothing at the top of `x`, and bring a minus sign to the front.

    `product` is the form for a quotient that is better written as a product.
    """
    if x.form == "negative":
        return _negated(*x.parts)
    if x.form in ("dot", "times", "entrywise"):
        return _product(x.form, *x.parts)
    if x.form == "divide":
        return _fraction(product, *x.parts)
    if x.form not in ("add", "subtract", "power"):
        return x
    sides: tuple[Math, ...] = x.parts
    left, right = sides
    if x.form == "power":
        return {ZERO: ONE, ONE: left}.get(right, x)
    if left == ZERO != right:
        return right if x.form == "add" else _negated(right)
    return left if right == ZERO else x


def _negated(x: Math) -> Math:
    return x.parts[0] if x.form == "negative" else make("negative", x)


def _product(form: str, left: Math, right: Math) -> Math:
    if ONE in (left, right):
        return right if left == ONE else left
    if right.form == "negative":
        return _negated(_product(form, left, *right.parts))
    if left.form == "negative":
        return _negated(_product(form, left.parts[0], right))
    return make(form, left, *(right.parts if right.form == form == "entrywise" else [right]))


def _fraction(product: str, top: Math, bottom: Math) -> Math:
    if bottom == ONE or top == ZERO:
        return top
    if top.form == "negative":
        return _negated(_fraction(product, top.parts[0], bottom))
    if top.form == "partial":  # not a fraction on top of a fraction
        return make(product, top, make("divide", ONE, bottom))
    return make("divide", top, bottom)


def textbook_form(op: Op, x: Expr) -> Symbolic | None:
    """What `x` is in plain maths, if it is a conversion or a numerical guard."""
    first: Symbolic = x.operands[0]
    if op in (*_CONVERSIONS, ops.positive) and _as_row(shape_of(first)) == _as_row(x.shape):
        return first
    if op.stands_for is None:
        return None
    plain: Symbolic = op.stands_for(*x.operands, **x.settings)
    if plain is not first or np.allclose(example_of(plain), x.example, atol=0, equal_nan=True):
        return plain
    # A guard that mostly hands on its operand has changed it here, so show what it did.
    return on_symbols(lambda: op.forward(*x.operands, **x.settings)) if op.composite else None


def _as_row(shape: Shape) -> Shape:
    """Without the leading axes of length 1, which broadcasting would add anyway."""
    return tuple(dropwhile(lambda length: length == 1, shape))


def outer_product(op: Op, x: Expr) -> tuple[Symbolic, Symbolic] | None:
    """The vectors a and b, if `x` is a·bᵀ spelt with reshapes."""
    if len(x.shape) != 2 or not (op in PRODUCTS or op.name == "matmul"):
        return None
    for column, row in (x.operands, x.operands[::-1])[: 1 if op.name == "matmul" else 2]:
        a, b = _before_reshaping(column), _before_reshaping(row)
        is_outer = shape_of(column) == (x.shape[0], 1) and shape_of(row)[-1:] == x.shape[1:]
        if is_outer and len(shape_of(a)) == len(shape_of(b)) == 1:
            return a, b
    return None


def _before_reshaping(x: Symbolic) -> Symbolic:
    """The vector that a row or a column was made from."""
    moves = (shapes.reshape_op, shapes.transpose_op)
    while isinstance(x, Expr) and x.op in moves and max(x.shape, default=0) == x.size:
        x = x.operands[0]
    return x


def _keywords(x: Expr) -> Iterator[Math]:
    """The settings that a reader could not guess."""
    last_axis = len(shape_of(x.operands[0])) - 1
    for name, setting in x.settings.items():
        if name == "axis" and isinstance(setting, tuple):
            is_usual = setting == (last_axis,) if x.op in _ALONG_LAST else len(setting) > last_axis
            setting = None if is_usual else setting[0] if len(setting) == 1 else setting
        if name == "shape":
            yield make("words", dimensions(x.shape))
        elif isinstance(setting, np.ndarray) and name not in _INNER_SETTINGS:
            yield make("apply", make("words", f"{name}="), numbers(setting))
        elif name not in _INNER_SETTINGS and str(setting) not in ("None", "mean", "False"):
            yield make("words", f"{name}={setting!s:.30}")
