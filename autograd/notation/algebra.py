"""Factor whole gradients with SymPy: 1/(x − y) − (x + y)/(x − y)² is −2y/(x − y)².

That takes more algebra than `tidying` has. How the result is written, with its signs and its
fraction bar, is left to `tidying`, as it is for every other formula.

SymPy sees only arithmetic, which is the same on numbers and on each entry of an array. Any other
op is one symbol to it, so σ stays σ and a matrix product keeps its order.
"""

from __future__ import annotations

import math
import operator
import time
from collections.abc import Callable, Hashable, Mapping
from fractions import Fraction
from functools import partial, reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from autograd import extras, ops
from autograd.engine.backprop import topological_order
from autograd.engine.op import Op, chain
from autograd.engine.support.arrays import Settings, Shape, shape_of
from autograd.engine.support.expr import Expr
from autograd.notation.numerals import Data
from autograd.notation.symbolic import NamedInput, Unwritable, outer_product, textbook_form, widened
from autograd.notation.tidying import tidied
from autograd.notation.tree import constant, is_constant
from autograd.ops.shapes import broadcast_op

SymPyTerm: TypeAlias = Any  # a SymPy expression

# Factoring takes exponential time, and repeated squaring makes numbers of any length.
SECONDS = 3  # after which nothing more is factored
MOST_TERMS = 64  # of an expression to be factored, were it multiplied out
LONGEST = 60  # names and numbers; a longer expression is left as it is, and becomes one symbol
LARGEST_EXPONENT, LARGEST_INTEGER = 12, 10**9

_ARITHMETIC: dict[Op, Callable[..., SymPyTerm]] = {
    ops.add: operator.add,
    ops.subtract: operator.sub,
    ops.multiply: operator.mul,
    chain: operator.mul,
    ops.divide: operator.truediv,
    ops.negative: operator.neg,
    ops.reciprocal: lambda x: 1 / x,
    ops.square: lambda x: x**2,
    broadcast_op: lambda x: x,  # arithmetic broadcasts by itself
}


class OpaqueOp(NamedTuple):
    """An op that SymPy sees as a symbol."""

    op: Op
    operands: tuple[SymPyTerm, ...]
    shapes: tuple[Shape, ...]
    settings: Settings


class Algebra:
    """Takes expressions to SymPy's terms, and back."""

    def __init__(self) -> None:
        self.sympy = extras.require("sympy", "formulas")
        self.deadline = time.process_time() + SECONDS
        self.terms: dict[Expr, SymPyTerm] = {}
        self.symbols: dict[Hashable, SymPyTerm] = {}
        self.meanings: dict[SymPyTerm, OpaqueOp | Expr] = {}
        self.shortest: dict[SymPyTerm, SymPyTerm] = {}

    def term(self, x: Expr | Data) -> SymPyTerm:
        """`x`, simplified from the inside out."""
        if not isinstance(x, Expr):
            return self._constant(x)
        for part in topological_order(x, self._unread):
            if part not in self.terms:
                self.terms[part] = self._read(part)
        return self.terms[x]

    def _unread(self, x: Expr) -> list[Expr]:
        return [] if x in self.terms else [part for part in x.operands if isinstance(part, Expr)]

    def _symbol(self, key: Hashable, meaning: OpaqueOp | Expr) -> SymPyTerm:
        if key not in self.symbols:
            self.symbols[key] = self.sympy.Symbol(f"s{len(self.symbols):06}")
            self.meanings[self.symbols[key]] = meaning
        return self.symbols[key]

    def _constant(self, x: Data) -> SymPyTerm:
        """An exact fraction if it is a short one, since 0.1 × 10 must cancel. Else a symbol."""
        entries = np.asarray(x)
        is_number = entries.dtype.kind == "f" or not entries.shape  # an index stays as it is
        is_uniform = is_number and entries.size and (entries == entries.flat[0]).all()
        if is_uniform and abs(number := float(entries.flat[0])) < LARGEST_INTEGER:
            fraction = Fraction(number).limit_denominator(10**6)
            if float(fraction) == number:
                return self.sympy.Rational(fraction.numerator, fraction.denominator)
        return self._symbol((entries.shape, entries.tobytes()), NamedInput(x, constant(x)))

    def _read(self, x: Expr) -> SymPyTerm:
        if x.op is None:
            is_number = isinstance(x, NamedInput) and is_constant(x.math)
            return self._constant(x.example) if is_number else self._symbol(id(x), x)
        if (plain := textbook_form(x.op, x)) is not None:
            return self.term(plain)
        operands = tuple(map(self.term, x.operands))
        if x.op in (ops.power, ops.log) and operands[0] == self._constant(math.e):
            return self.term(ops.exp(x.operands[1]) if x.op is ops.power else 1.0)
        term = None if outer_product(x.op, x) else self._arithmetic(x.op, operands)
        if term is not None and _is_small(term):
            return self.simplest(term)
        return self._call(OpaqueOp(x.op, operands, tuple(map(shape_of, x.operands)), x.settings))

    def _call(self, call: OpaqueOp) -> SymPyTerm:
        return self._symbol((call.op, call.operands, call.shapes, repr(call.settings)), call)

    def _arithmetic(self, op: Op, operands: tuple[SymPyTerm, ...]) -> SymPyTerm | None:
        if op is ops.power:
            base, exponent = operands
            is_small = exponent.is_Integer and abs(exponent) <= LARGEST_EXPONENT
            return base**exponent if is_small else None
        return _ARITHMETIC[op](*operands) if op in _ARITHMETIC else None

    def simplest(self, term: SymPyTerm) -> SymPyTerm:
        """The shortest of `term` and its factored forms."""
        if term not in self.shortest:
            forms = [plain := self._as_sigmoid(term)]
            if plain.has(self.sympy.Add) and time.process_time() < self.deadline:
                forms.append(self.sympy.factor_terms(plain))
                forms += [self.sympy.factor(plain)] if sum(_terms(plain)) <= MOST_TERMS else []
            self.shortest[term] = min(forms, key=_length)
        return self.shortest[term]

    def _as_sigmoid(self, term: SymPyTerm) -> SymPyTerm:
        """`term` with σ in place of eᵘ, wherever it has 1/(1 + eᵘ) or that same σ."""
        for x in sorted(term.free_symbols, key=lambda x: x.name):
            if not (isinstance(call := self.meanings[x], OpaqueOp) and call.op is ops.exp):
                continue
            (u,) = call.operands
            sign = -1 if u.could_extract_minus_sign() else 1
            sigmoid = self._call(OpaqueOp(ops.sigmoid, (sign * u,), call.shapes, {}))
            powers = term.atoms(self.sympy.Pow)
            if term.has(sigmoid) or any(p.base == 1 + x and p.exp < 0 for p in powers):
                term = term.xreplace({1 + x: 1 / (sigmoid if sign < 0 else 1 - sigmoid)})
                term = term.xreplace({x: (sigmoid / (1 - sigmoid)) ** sign})
        return term

    def shortened(self, term: SymPyTerm, names: Mapping[SymPyTerm, Expr]) -> SymPyTerm:
        """`term` with a name for each sum or product in it that has one, if that is shorter."""
        for named, name in reversed(list(names.items())):
            if named.args and named.free_symbols <= term.free_symbols:
                term = min(term, term.subs(named, self.term(name)), key=_length)
        return term

    def expression(self, term: SymPyTerm, names: Mapping[SymPyTerm, Expr]) -> Expr | Data:
        """`term` in the engine's own ops, which also compute its value. It uses these `names`."""
        built: dict[SymPyTerm, Expr | Data] = dict(names)

        def parts(x: SymPyTerm) -> list[SymPyTerm]:
            call = self.meanings.get(x)
            return (
                [] if x in built else [*(call.operands if isinstance(call, OpaqueOp) else x.args)]
            )

        def build(x: SymPyTerm) -> Any:
            if x not in built:
                built[x] = self._built(x, build)
            return built[x]

        if len(topological_order(term, parts)) > 2 * LONGEST:
            raise Unwritable
        return tidied(build(term))

    def _built(self, x: SymPyTerm, build: Callable[[SymPyTerm], Any]) -> Any:
        if x.is_Symbol:
            if not isinstance(call := self.meanings[x], OpaqueOp):
                return call
            operands = map(widened, map(build, call.operands), call.shapes)
            return call.op(*operands, **call.settings)
        if x.is_Rational and _is_decimal(x):
            return NamedInput(float(x), constant(float(x)))
        top, bottom = self.sympy.fraction(x)
        if bottom != 1 and not (bottom.is_Integer and _is_decimal(1 / bottom)):
            return build(top) / build(bottom)
        if x.is_Pow:
            return build(x.base) ** float(x.exp)
        parts = map(build, sorted(x.args, key=partial(self._place, latest_first=x.is_Mul)))
        return reduce(operator.add if x.is_Add else operator.mul, parts)

    def _place(self, x: SymPyTerm, latest_first: bool = False) -> tuple[object, ...]:
        """Results come before inputs, and numbers last. The chain rule has the latest first."""
        order = [(isinstance(self.meanings[s], OpaqueOp), s.name) for s in x.free_symbols]
        is_call, name = max(order, default=(False, ""))
        number = int(name[1:] or 10**6)
        is_bracket = x.is_Add and not x.as_coeff_Add()[0]
        number *= -1 if is_call and latest_first else 1
        return not is_bracket, not is_call, number, _length(x)


def _is_decimal(number: SymPyTerm) -> bool:
    return bool(10**6 % number.q == 0)


def _length(term: SymPyTerm) -> int:
    """How many names and numbers it takes to write."""
    return sum(_length(x) for x in term.args if x != -1 or term.is_Add) if term.args else 1


def _is_small(term: SymPyTerm) -> bool:
    def is_plain(x: SymPyTerm) -> bool:
        if x.is_Pow:
            return bool(abs(x.exp) <= LARGEST_EXPONENT) and is_plain(x.base)
        if x.args or x.is_Symbol:
            return all(map(is_plain, x.args))
        return bool(x.is_Rational and max(abs(x.p), x.q) < LARGEST_INTEGER)  # not 1/0

    return _length(term) <= LONGEST and is_plain(term)


def _terms(x: SymPyTerm) -> tuple[int, int]:
    """At most how many terms lie above and below the line, once `x` is one fraction."""
    if x.is_Pow:
        n = abs(int(x.exp))
        above, below = (math.comb(terms + n - 1, n) for terms in _terms(x.base))
        return (above, below) if x.exp > 0 else (below, above)
    above, below = int(not x.is_Add), 1
    for top, bottom in map(_terms, x.args):
        above, below = above * bottom + top * below if x.is_Add else above * top, below * bottom
    return min(above, MOST_TERMS), min(below, MOST_TERMS)
