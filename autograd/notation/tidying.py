"""Tidy what the rules give on symbols, as a person would: collect factors, and cancel.

An expression is read as a sum of terms, each a number times powers of factors, and is then built
again. Whatever is not arithmetic, such as tanh(x) or a matrix product, is one factor.

This needs no SymPy, and knows arrays: sums along axes, transposes and one-hot vectors. Only closed
formulas go through `algebra` first, to be factored.
"""

from __future__ import annotations

import copy
import functools
import math
import operator
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from autograd import ops
from autograd.engine.support.arrays import Shape, shape_of
from autograd.engine.support.expr import Expr
from autograd.notation.operations import PRODUCTS
from autograd.notation.symbolic import (
    LOGARITHMS,
    ONE,
    NamedInput,
    Symbolic,
    Unwritable,
    example_of,
    outer_product,
    textbook_form,
    widened,
    written,
)
from autograd.notation.terms import MINUS, Factor, Sum, Term, common_factor
from autograd.notation.tree import call, constant, is_constant, subformulas
from autograd.ops import indexing, reductions, shapes

MOST_TERMS = 24  # once products are multiplied out


class OneHot(NamedInput):
    """Zeros, but for a 1 at the place that `key` reads."""

    __slots__ = ("key",)

    def __init__(self, shape: Shape, key: tuple[int, ...]) -> None:
        super().__init__(np.zeros(shape), call("onehot", *map(constant, key)))
        self.example[key], self.key = 1, key

    def picks(self, x: Expr) -> bool:
        """Whether `x` is the entry of an array at that place."""
        is_entry = x.op is indexing.getitem_op
        return is_entry and (x.settings["key"], x.operands[0].shape) == (self.key, self.shape)


def length(x: Symbolic) -> int:
    """How much there is to read."""
    return sum(1 for _ in subformulas(written(x)))


def tidied(x: Symbolic, definitions: Mapping[Expr, NamedInput] = {}) -> Symbolic:
    """The shortest form found. A product or a sum in `definitions` may give way to its name."""
    forms = []
    for expands in (False, True):
        with suppress(Unwritable, ArithmeticError):
            form = Tidier(expands, definitions).tidied(x)
            # To cancel a factor that is 0 or ∞ here would give another number than backprop's.
            if np.allclose(example_of(form), example_of(x), rtol=1e-3, equal_nan=True):
                cost = length(form) + expands  # multiplying out must gain more than a sign
                forms.append((cost, expands, form))
    return min(forms)[-1] if forms else x


class Tidier:
    """If it `expands`, a product of sums is multiplied out, so that more can cancel."""

    def __init__(self, expands: bool, definitions: Mapping[Expr, NamedInput]) -> None:
        self.expands = expands
        self.factors: dict[Factor, Symbolic] = {}
        self.ones: list[Term] = []  # p = e/s makes e/(s·p) a way to write 1
        self.sums: dict[Factor, Sum] = {}  # the factors that are sums in brackets
        self.solved: dict[Factor, Sum] = {}  # f = 1/(1 + eᵘ) makes eᵘ the same as 1/f − 1
        for definition, name in definitions.items():
            is_used = definition.op in (*PRODUCTS, ops.divide) or is_constant(name.math)
            if is_used and len(terms := self.read(definition)) == 1:
                self.ones.append(terms[0].times(self._power(name, -1)[0]))
        if expands:
            self.solved = dict(filter(None, map(self._solve, self.ones)))

    def _solve(self, one: Term) -> tuple[Factor, Sum] | None:
        """Solve `one` = 1 for a function's value under the bar: 1/(f·(1 + eᵘ)) gives 1/f − 1."""
        for factor, n in one.powers.items():
            parts = sorted(self.sums.get(factor, ()), key=lambda part: len(part.powers))
            if n == -1 and [list(part.powers.values()) for part in parts] == [[], [1]]:
                number, (unknown,) = parts[0], parts[1].powers
                whole, scale = one.times(Term(1, {factor: 1})), parts[1]._replace(powers={})
                if unknown[0].form in ("apply", "power"):
                    return unknown, [
                        x.times(scale.to_the(-1)) for x in (whole, MINUS.times(number))
                    ]
        return None

    def tidied(self, x: Symbolic) -> Symbolic:
        return widened(self._built(self.read(x)), shape_of(x))

    def read(self, x: Symbolic) -> Sum:
        """`x` as a sum of terms, which may be smaller in shape and broadcast to that of `x`."""
        if not isinstance(x, Expr) or x.op is None:
            return self._symbol(x)
        op, operands = x.op, x.operands
        if (plain := textbook_form(op, x)) is not None:
            return self.read(plain)
        if op is shapes.broadcast_op:
            return self.read(operands[0])
        if vectors := outer_product(op, x):
            column, row = map(self.tidied, vectors)
            return [
                self._factor(ops.matmul(ops.reshape(column, (-1, 1)), ops.reshape(row, (1, -1))))
            ]
        if op in (ops.add, ops.subtract):
            left, right = map(self.read, operands)
            return self._collected([*left, *(right if op is ops.add else map(MINUS.times, right))])
        if op is ops.negative:
            return [MINUS.times(term) for term in self.read(operands[0])]
        if op in PRODUCTS:
            return self._product(*map(self.read, operands))
        if op is ops.divide:
            return self._product(self.read(operands[0]), self._power(operands[1], -1))
        if op is ops.square:
            return self._power(operands[0], 2)
        if op is ops.power and (exponent := self._number(operands[1])) is not None:
            return self._power(operands[0], exponent)
        if op is reductions.sum_op:
            return self._summed(x)
        if op is indexing.scatter_op and all(_is_one_place(key, x) for key in x.settings["keys"]):
            places = ([self._factor(OneHot(x.shape, key))] for key in x.settings["keys"])
            pieces = map(self._product, map(self.read, operands), places)
            return self._collected([term for piece in pieces for term in piece])
        return self._call(x)

    def _symbol(self, x: Symbolic) -> Sum:
        is_number = is_constant(x.math) if isinstance(x, NamedInput) else not shape_of(x)
        if not is_number or (number := float(example_of(x))) in (*LOGARITHMS, math.e, math.pi):
            return [self._factor(x if isinstance(x, Expr) else NamedInput(x, written(x)))]
        return [Term(number)] if number else []

    def _number(self, x: Symbolic) -> float | None:
        terms = self.read(x)
        return None if any(t.powers for t in terms) else sum(t.top / t.bottom for t in terms)

    def _factor(self, x: Symbolic) -> Term:
        if isinstance(x, Expr) and x.dtype.kind != "f":  # a test counts as 1 or 0
            x = copy.copy(x)
            x.example = 1.0 * x.example
        self.factors.setdefault(key := (written(x), shape_of(x)), x)
        return Term(1, {key: 1})

    def _as_term(self, terms: Sum) -> Term:
        """A sum as one term: what its terms have in common, times the rest in brackets."""
        if len(terms) == 1:
            return terms[0]
        common, rest = common_factor(terms)
        bracket = self._factor(self._added(rest))
        self.sums[next(iter(bracket.powers))] = rest
        return common.times(bracket)

    def _product(self, left: Sum, right: Sum) -> Sum:
        if not left or not right:
            return []
        whole = self._as_term(left).times(self._as_term(right))
        return self._collected(self._opened(whole))

    def _opened(self, term: Term) -> Sum:
        """Without the brackets that are not needed or, when expanding, with none at all."""
        is_bare = len(term.powers) == 1 and abs(term.top) == term.bottom
        for factor, exponent in term.powers.items():
            if exponent == 1 and factor in self.sums and (self.expands or is_bare):
                rest = term.times(Term(1, {factor: -1}))
                return [x for part in self.sums[factor] for x in self._opened(rest.times(part))]
        return [term]

    def _power(self, base: Symbolic, exponent: float) -> Sum:
        if (terms := self.read(base)) and float(exponent).is_integer():
            return self._opened(self._as_term(terms).to_the(exponent)) if exponent else [Term(1)]
        return [self._factor(self.tidied(base)).to_the(exponent)]  # the root of x² is not x

    def _collected(self, terms: Sum) -> Sum:
        """Like terms, added up."""
        if len(terms) > MOST_TERMS:
            raise Unwritable
        alike: dict[object, Term] = {}
        for term in map(self._turned, map(self._shortened, terms)):
            if known := alike.get(key := frozenset(term.powers.items())):
                top = known.top * term.bottom + term.top * known.bottom
                term = Term(top, known.powers, known.bottom).times(Term(1, {}, term.bottom))
            alike[key] = term
        return [term for term in alike.values() if term.top]

    def _shortened(self, term: Term) -> Term:
        """With p for e/s, if p is defined so, and with y/p for y/p[2], if y is one-hot at 2."""
        for one in self.ones:
            forms = term, term.times(one), term.times(one.to_the(-1))
            term = min(forms, key=lambda form: sum(map(abs, form.powers.values())))
        for hot in [x for f in term.powers if isinstance(x := self.factors[f], OneHot)]:
            for factor, n in term.powers.items():
                entry = self.factors[factor]
                if isinstance(entry, Expr) and hot.picks(entry):
                    whole = self._as_term(self.read(entry.operands[0])).to_the(n)
                    term = term.times(Term(1, {factor: -n})).times(whole)
        return term

    def _turned(self, term: Term) -> Term:
        """With h − y for −(y − h). Only 1 − h reads better as it is."""
        for factor, n in term.powers.items():
            parts = self.sums.get(factor, [])
            is_difference = any(x.top < 0 for x in parts) and Term(1) not in parts
            if term.top < 0 and n == 1 and is_difference:
                opposite = self._as_term([MINUS.times(part) for part in parts])
                return term.times(Term(-1, {factor: -1})).times(opposite)
        return term

    def _summed(self, x: Expr) -> Sum:
        """A sum along axes. What is the same all along them goes in front."""
        (inner,) = x.operands
        terms = self.read(inner)
        found = []
        for term in terms if self.expands or not terms else [self._as_term(terms)]:
            front = {f: n for f, n in term.powers.items() if _is_outside(f[1], x)}
            inside = Term(1, {f: n for f, n in term.powers.items() if f not in front})
            summand = widened(self._built([inside]), inner.shape)
            total = reductions.sum_op(summand, **x.settings)
            is_count = not inside.powers or (
                isinstance(summand, OneHot) and np.size(example_of(total)) == 1
            )
            factor = Term(float(np.max(example_of(total)))) if is_count else self._factor(total)
            found.append(term._replace(powers=front).times(factor))
        return self._collected(found)

    def _call(self, x: Expr) -> Sum:
        """Any other op, on tidied operands. Numbers pass through one that is linear in each."""
        assert x.op is not None
        if x.op is ops.log and written(x) == ONE:
            return [Term(1)]
        front, operands = Term(1), []
        for operand in x.operands:
            if not isinstance(operand, Expr) or operand.op is None or operand.dtype.kind != "f":
                operands.append(operand)  # a mask or an index must stay one
            elif x.op.name in ("matmul", "transpose") and len(terms := self.read(operand)) == 1:
                front = front.times(terms[0]._replace(powers={}))
                operands.append(widened(self._built([Term(1, terms[0].powers)]), operand.shape))
            else:
                operands.append(self.tidied(operand))
        is_flip = x.op is shapes.transpose_op and x.settings["axes"] == (1, 0)
        result = _flipped(*operands) if is_flip else x.apply(x.op, tuple(operands), x.settings)
        term = self._factor(result)
        return [front.times(x) for x in self.solved.get(next(iter(term.powers)), [term])]

    def _built(self, terms: Sum) -> Symbolic:
        if not terms:
            return 0.0
        return self._multiplied(self._as_term(terms))

    def _added(self, terms: Sum) -> Symbolic:
        first, *rest = sorted(terms, key=lambda term: term.top < 0)  # b − a, not −a + b
        total: Any = self._multiplied(first)
        for term in rest:
            size = self._multiplied(term._replace(top=abs(term.top)))
            total = total - size if term.top < 0 else total + size
        result: Symbolic = total
        return result

    def _multiplied(self, term: Term) -> Symbolic:
        def product(number: float, sign: int) -> Any:
            raised: list[Any] = [
                _raised(self.factors[factor], abs(n))
                for factor, n in sorted(
                    term.powers.items(), key=lambda x: x[0][0].form != "partial"
                )
                if n * sign > 0
            ]
            arrays = [x for x in raised if shape_of(x)]
            parts = [number] * (number != 1) + [x for x in raised if not shape_of(x)]
            parts += [functools.reduce(operator.mul, arrays)] if arrays else []
            return functools.reduce(operator.mul, parts) if parts else 1.0

        top, bottom = product(abs(term.top), 1), product(term.bottom, -1)
        if isinstance(bottom, Expr) or bottom != 1:
            top = (top if isinstance(top, Expr) else NamedInput(top, written(top))) / bottom
        size: Symbolic = -top if term.top < 0 else top
        return size


def _raised(x: Symbolic, exponent: float) -> Symbolic:
    if isinstance(x, Expr) and x.op is ops.sqrt and exponent % 2 == 0:
        return _raised(x.operands[0], exponent / 2)
    power: Symbolic = x if exponent == 1 else x**exponent
    return power


def _is_one_place(key: tuple[object, ...], array: Expr) -> bool:
    return len(key) == array.ndim and all(type(index) is int for index in key)


def _is_outside(shape: Shape, total: Expr) -> bool:
    """Whether a factor of this shape can go in front of the sum `total`."""
    axes, padded = total.settings["axis"], (1,) * (total.operands[0].ndim - len(shape)) + shape
    lines_up = total.settings["keepdims"] or max(axes, default=0) < len(padded) - len(shape)
    return lines_up and all(padded[axis] == 1 for axis in axes)


def _flipped(x: Any) -> Any:
    """The transpose of a matrix, with Bᵀ·A for (Aᵀ·B)ᵀ."""
    if isinstance(x, Expr) and x.op is shapes.transpose_op:
        return x.operands[0]
    if isinstance(x, Expr) and str(x.op) == "matmul":
        left, right = x.operands
        return min(x.T, _flipped(right) @ _flipped(left), key=length)
    return x.T
