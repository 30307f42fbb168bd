"""A term of a sum: a number, times powers of factors."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

from autograd.engine.support.arrays import Shape
from autograd.notation.tree import Math

Factor = tuple[Math, Shape]  # those that read alike are the same


class Term(NamedTuple):
    top: float
    powers: Mapping[Factor, float] = {}
    bottom: float = 1  # apart from `top`, so that x/3 does not turn into 0.333·x

    def times(self, other: Term) -> Term:
        powers = dict(self.powers)
        for factor, exponent in other.powers.items():
            powers[factor] = powers.get(factor, 0) + exponent
        top, bottom = self.top * other.top, self.bottom * other.bottom
        if (top / bottom).is_integer():
            top, bottom = top / bottom, 1
        elif bottom != 1 and (bottom / top).is_integer():
            top, bottom = math.copysign(1, top), abs(bottom / top)
        return Term(top, {factor: n for factor, n in powers.items() if n}, bottom)

    def to_the(self, n: float) -> Term:
        top, bottom = (self.top, self.bottom) if n > 0 else (self.bottom, self.top)
        powers = {factor: exponent * n for factor, exponent in self.powers.items()}
        size = abs(top) ** abs(n) * math.copysign(1, self.top) ** n
        return Term(size, powers, abs(bottom) ** abs(n))


Sum = list[Term]
MINUS = Term(-1)


def common_factor(terms: Sum) -> tuple[Term, Sum]:
    """What all the terms share, and what is then left of each."""
    first = terms[0]
    powers = {
        factor: min((term.powers[factor] for term in terms), key=abs)
        for factor, n in first.powers.items()
        if all(term.powers.get(factor, 0) * n > 0 for term in terms)
    }
    is_shared = len({(abs(term.top), term.bottom) for term in terms}) == 1
    common = Term(abs(first.top), powers, first.bottom) if is_shared else Term(1, powers)
    return common, [term.times(common.to_the(-1)) for term in terms]
