"""Run an op's own rule on symbols, and tidy what comes out into the formula that a student reads.

Nothing here knows a derivative. It knows only how operations are written.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from autograd import ops
from autograd.backprop import Record
from autograd.expr import Expr
from autograd.op import Elementwise, Op, chain, shape_of
from autograd.ops import composites, elementwise, indexing, shapes
from autograd.teach import maths
from autograd.teach.dialects import Text
from autograd.teach.maths import Math, call, make
from autograd.view import notation

CONSTANT_DIGITS = 6
MOST_OPERATIONS = 40  # in one formula
LONGEST_EXPANSION = 24  # characters
ONE, ZERO = maths.number(1), maths.number(0)

_LOGARITHMS = {elementwise.LN2: 2, elementwise.LN10: 10}
_UNSEEN = (shapes.astype_op, shapes.number_op, ops.positive)
_FORMS = {
    ops.add: "add",
    ops.subtract: "subtract",
    elementwise.gap: "subtract",
    ops.divide: "divide",
    ops.negative: "negative",
    ops.square: "square",
    ops.sqrt: "sqrt",
    ops.absolute: "abs",
}
_TESTS = {
    **{op: op.name for op in (ops.less, ops.less_equal, ops.greater, ops.greater_equal)},
    ops.equal: "equals",
    ops.not_equal: "not_equal",
}
_ALONG_LAST = (composites.softmax_op, composites.log_softmax_op)
_INNER_SETTINGS = {"upstream", "edges", "dtype", "classes"}


class Symbol(Expr):
    __slots__ = ("math",)

    def __init__(self, example: Any, math: Math) -> None:
        super().__init__(example)
        self.math = math


class Unwritable(Exception):
    """A rule needs real numbers, or is too long to read."""


class Formulas:
    """The formulas of one op as it ran, given what its operands and its result are called."""

    def __init__(self, record: Record, operands: Sequence[Math], out: Math) -> None:
        self.record = record
        self.inputs = [Symbol(x, name) for x, name in zip(record.saved, operands, strict=True)]
        self.out = Symbol(record.out, out)

    def forward(self, numeric: bool = False) -> Math:
        record = self.record
        applied = Expr(record.out, None, record.op, tuple(self.inputs), record.settings)
        return _Writer(numeric, tidy=False).write(applied)

    def expansion(self) -> Math | None:
        """What a fused op stands for, if that is short."""
        record = self.record
        try:
            if not record.op.composite:
                return None
            formula = written(_run(lambda: record.op.forward(*self.inputs, **record.settings)))
        except Unwritable:
            return None
        return formula if len(Text().formula(formula)) <= LONGEST_EXPANSION else None

    @cached_property
    def has_local(self) -> bool:
        """Whether the chain rule is a plain product here: upstream times local."""
        is_scalar = not any(map(shape_of, (self.record.out, *self.record.saved)))
        return is_scalar or isinstance(self.record.op, Elementwise)

    def local(self, position: int) -> Any:
        op, settings = self.record.op, self.record.settings
        if isinstance(op, Elementwise):
            return _run(lambda: op.local(position, self.out, self.inputs, settings))
        return self.pulled(position, Symbol(1.0, ONE))

    def pulled(self, position: int, upstream: Symbol) -> Any:
        op, settings = self.record.op, self.record.settings
        return _run(lambda: op.pull(position, upstream, self.out, self.inputs, settings))


def _run(rule: Callable[[], Any]) -> Any:
    try:
        return rule()
    except Exception as error:  # a user's rule may do anything that works on numbers
        raise Unwritable from error


def written(expression: Any, numeric: bool = False) -> Math:
    """What a rule gave on symbols, in their names or, if `numeric`, in their numbers."""
    return _Writer(numeric, tidy=True).write(expression)


def constant(x: Any) -> Math:
    if type(x) is float and x in _LOGARITHMS:
        return call("log", maths.number(_LOGARITHMS[x]))
    return maths.numbers(x, CONSTANT_DIGITS)


def product(left: Math, right: Math, form: str) -> Math:
    """Without factors of one, and with any minus sign in front."""
    if ONE in (left, right):
        return right if left == ONE else left
    if right.form == "negative":
        return negated(product(left, right.parts[0], form))
    if left.form == "negative":
        return negated(product(left.parts[0], right, form))
    if right.form == form == "entrywise":
        return make(form, left, *right.parts)
    return make(form, left, right)


def negated(x: Math) -> Math:
    return x.parts[0] if x.form == "negative" else make("negative", x)


class _Writer:
    def __init__(self, numeric: bool, tidy: bool) -> None:
        self.numeric = numeric
        self.tidy = tidy  # the user's own operation is shown as it was written
        self.operations = 0

    def write(self, x: Any) -> Math:
        if isinstance(x, Symbol):
            return maths.numbers(x.example) if self.numeric and not _is_number(x.math) else x.math
        if not isinstance(x, Expr) or x.op is None:
            return constant(np.asarray(x) if isinstance(x, (list, tuple)) else x)
        self.operations += 1
        if self.operations > MOST_OPERATIONS:
            raise Unwritable
        if self.tidy and (simpler := self._simpler(x.op, x)):
            return simpler
        parts = [self.write(operand) for operand in x.operands]
        is_arithmetic = x.op in (ops.add, ops.subtract) or x.op in _TESTS
        if self.tidy and is_arithmetic and all(map(_is_constant, x.operands)):
            return constant(x.example)
        return self._operation(x.op, x, parts)

    def _simpler(self, op: Op, x: Expr) -> Math | None:
        """The textbook's form of what a rule does only to keep its digits or its shapes."""
        if (plain := _unguarded(op, x)) is not None:
            return self.write(plain)
        if op is elementwise.complement:
            return make("subtract", ONE, self.write(x.operands[0]))
        if op is ops.negative:
            return negated(self.write(x.operands[0]))
        if vectors := _outer_product(op, x):
            return make("dot", self.write(vectors[0]), make("transpose", self.write(vectors[1])))
        return None

    def _operation(self, op: Op, x: Expr, parts: list[Math]) -> Math:
        if op in (ops.multiply, chain, ops.bitwise_and, ops.logical_and):
            form = "times" if self.numeric else "dot"
            return self._product("entrywise" if all(map(shape_of, x.operands)) else form, *parts)
        if op.name == "matmul":
            return self._product("dot", *parts)
        if op is ops.power:
            return self._power(*parts)
        if op is ops.divide and self.tidy:
            return _fraction(*parts)
        if op in (ops.add, ops.subtract) and self.tidy and ZERO in parts and not self.numeric:
            left, right = parts
            return left if right == ZERO else right if op is ops.add else negated(right)
        if op in _FORMS:
            return make(_FORMS[op], *parts)
        if op in _TESTS:
            return make("square brackets", make(_TESTS[op], *parts))
        if op in (ops.bitwise_or, ops.logical_or):
            return call("maximum", *parts)
        if op is shapes.transpose_op and x.settings["axes"] == (1, 0):
            return make("transpose", *parts)
        if op is shapes.broadcast_op:
            return call("broadcast", *parts)
        if op is indexing.getitem_op:
            return make("apply", parts[0], _index(x.settings["key"], parts[1:]))
        if op is indexing.scatter_op and len(x.settings["keys"]) == 1:
            return call("scatter", parts[0], _index(x.settings["keys"][0], parts[1:]))
        if op.name == "einsum":
            subscripts = f"{','.join(x.settings['terms'])}→{x.settings['result']}"
            return call("einsum", make("words", subscripts), *parts)
        return call(op.name, *parts, *_settings(x))

    def _product(self, form: str, left: Math, right: Math) -> Math:
        is_tidied = self.tidy and (not self.numeric or ONE in (left, right))
        return product(left, right, form) if is_tidied else make(form, left, right)

    def _power(self, base: Math, exponent: Math) -> Math:
        if self.tidy and exponent in (ZERO, ONE):
            return base if exponent == ONE else ONE
        raised = {maths.number(2): "square", maths.number(3): "cube"}.get(exponent)
        return make(raised, base) if raised else make("power", base, exponent)


def _fraction(top: Math, bottom: Math) -> Math:
    if top.form == "negative":
        return negated(_fraction(top.parts[0], bottom))
    if top.form == "partial" and bottom != ONE:  # not a fraction on top of a fraction
        return make("dot", top, make("divide", ONE, bottom))
    return top if bottom == ONE or top == ZERO else make("divide", top, bottom)


def _op(x: Any) -> Op | None:
    return x.op if isinstance(x, Expr) else None


def _is_number(formula: Math) -> bool:
    if formula.form == "negative":
        formula = formula.parts[0]
    return formula.form in ("digits", "scientific")


def _is_constant(x: Any) -> bool:
    return _is_number(x.math) if isinstance(x, Symbol) else not isinstance(x, Expr)


def _unguarded(op: Op, x: Expr) -> Any:
    """The operand that `x` hands on as it is: past a cast, or a guard that is idle here."""
    first, last = x.operands[0], x.operands[-1]
    is_same_shape = op in (shapes.reshape_op, shapes.broadcast_op) and shape_of(first) == x.shape
    is_divisor = op.name == "off_zero" or (
        op is ops.add and _op(last) is ops.equal and last.operands[0] is first
    )
    if op in _UNSEEN or is_same_shape or (is_divisor and np.all(getattr(first, "example", first))):
        return first
    if op is ops.bitwise_or and _finds_no_nan(last):
        return first
    return last if op is ops.where and _finds_no_nan(first) else None


def _finds_no_nan(test: Any) -> bool:
    if _op(test) is ops.bitwise_and:
        return _finds_no_nan(test.operands[0])
    is_self_test = _op(test) is ops.not_equal and test.operands[0] is test.operands[1]
    return (is_self_test or _op(test) is ops.isnan) and not np.any(test.example)


def _outer_product(op: Op, x: Expr) -> tuple[Any, Any] | None:
    """The vectors a and b, if `x` is a·bᵀ spelt with reshapes."""
    if len(x.shape) != 2 or not (op in (ops.multiply, chain) or op.name == "matmul"):
        return None
    for column, row in (x.operands, x.operands[::-1])[: 1 if op.name == "matmul" else 2]:
        a, b = _vector_in(column), _vector_in(row)
        is_outer = shape_of(column) == (x.shape[0], 1) and shape_of(row)[-1:] == x.shape[1:]
        if is_outer and a is not None and b is not None:
            return a, b
    return None


def _vector_in(x: Any) -> Any:
    while _op(x) in (shapes.reshape_op, shapes.transpose_op) and max(x.shape, default=0) == x.size:
        x = x.operands[0]
    return x if len(shape_of(x)) == 1 else None


def _index(key: Any, arrays: list[Math]) -> Math:
    terms = [notation.Term(text) for text in ("", *map(Text().formula, arrays))]
    return make("words", notation.write(indexing.getitem_op, terms, {"key": key}).text)


def _settings(x: Expr) -> list[Math]:
    """The settings that a reader could not guess."""
    shown, ndim = [], len(shape_of(x.operands[0]))
    for name, setting in x.settings.items():
        if name == "axis" and isinstance(setting, tuple):
            is_usual = setting == (ndim - 1,) if x.op in _ALONG_LAST else not x.shape
            if is_usual:
                continue
            setting = setting[0] if len(setting) == 1 else setting
        if name == "shape":
            shown.append(make("words", notation.shape(x.shape)))
        elif name not in _INNER_SETTINGS and str(setting) not in ("None", "mean", "False"):
            text = notation.array(setting) if isinstance(setting, np.ndarray) else str(setting)
            shown.append(make("words", f"{name}={text:.30}"))
    return shown
