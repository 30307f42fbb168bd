"""Einstein summation. The gradient of one factor is the same sum with that factor and g swapped."""

import math
import re
import string
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from autograd.engine.op import Variadic
from autograd.engine.support.arrays import Numeric, shape_of
from autograd.errors import ShapeError, describe
from autograd.ops.arguments import as_array
from autograd.ops.indexing import diagonal
from autograd.ops.linalg import sparing_zeros
from autograd.ops.shapes import broadcast_to, reshape
from autograd.ops.summation import accumulator

__all__ = ["einsum"]

# Below this product of sizes, planning the order of the products costs more than it saves.
PLAN_FROM = 2**18
LETTERS = string.ascii_uppercase + string.ascii_lowercase
TERM = r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*"


def _einsum(*factors: Any, terms: Sequence[str], result: str, upstream: int | None = None) -> Any:
    plan = len(factors) > 1 and math.prod(map(np.size, factors)) > PLAN_FROM
    subscripts = f"{','.join(terms)}->{result}"
    dtype = np.result_type(*factors)
    axes = zip("".join(terms), [n for x in factors for n in shape_of(x)], strict=True)
    lengths = {letter: n for letter, n in axes if n != 1}
    wide = accumulator(dtype, math.prod([n for c, n in lengths.items() if c not in result]))
    if wide != dtype:
        widened = [np.asarray(x, wide) for x in factors]
        return _einsum(*widened, terms=terms, result=result, upstream=upstream).astype(dtype)
    if plan and dtype.kind == "f" and _is_matmul(factors, terms, result):
        return sparing_zeros(partial(_by_matmul, terms, result), factors, upstream)
    return sparing_zeros(lambda *xs: np.einsum(subscripts, *xs, optimize=plan), factors, upstream)


def _is_matmul(factors: Sequence[Any], terms: Sequence[str], result: str) -> bool:
    """Whether two factors share all that is summed over, and neither is broadcast."""
    if len(factors) != 2:
        return False
    a, b = (dict(zip(t, shape_of(x), strict=True)) for t, x in zip(terms, factors, strict=True))
    shared = a.keys() & b.keys()
    sums_are_shared = set() != (a.keys() | b.keys()) - set(result) <= shared
    return sums_are_shared and all(a[letter] == b[letter] for letter in shared)


def _by_matmul(terms: Sequence[str], result: str, a: Any, b: Any) -> Any:
    """Unlike NumPy's plan, this leaves each factor's last axis last, so that a copy is quick."""
    left, right = terms
    lengths = dict(zip(left + right, a.shape + b.shape, strict=True))
    stack = [c for c in left if c in right and c in result]
    inner = [c for c in (left if a.size > b.size else right) if c not in result]
    rows, columns = [c for c in left if c not in right], [c for c in right if c not in left]

    def matrices(x: Any, term: str, down: list[str], across: list[str]) -> Any:
        if term[-1] in down:
            return matrices(x, term, across, down).mT
        shape = [math.prod(lengths[c] for c in group) for group in (stack, down, across)]
        return x.transpose([term.index(c) for c in stack + down + across]).reshape(shape)

    if columns and rows and result[-1] in rows:  # so that the result's last axis is last in memory
        return _by_matmul(terms[::-1], result, b, a)
    product = matrices(a, left, rows, inner) @ matrices(b, right, inner, columns)
    letters = stack + rows + columns
    return product.reshape([lengths[c] for c in letters]).transpose([*map(letters.index, result)])


def _rule(
    position: int,
    g: Numeric,
    out: Numeric,
    factors: Sequence[Any],
    terms: Sequence[str],
    result: str,
    upstream: int | None = None,
) -> Any:
    term, others = terms[position], [i for i in range(len(terms)) if i != position]
    sources = (result, *(terms[i] for i in others))
    shared = "".join(letter for letter in term if letter in "".join(sources))
    gradient = einsum_op(g, *(factors[i] for i in others), terms=sources, result=shared, upstream=0)
    if shape_of(gradient) == shape_of(factors[position]):
        return gradient
    # An axis that this factor alone sums over has the same gradient all along it.
    lengths = dict(zip(shared, shape_of(gradient), strict=True))
    shape = [lengths.get(letter, 1) for letter in term]
    return broadcast_to(
        reshape(gradient, shape), np.broadcast_shapes(shape, shape_of(factors[position]))
    )


einsum_op: Variadic = Variadic("einsum", _einsum, _rule)


def einsum(subscripts: Any, *operands: Any, optimize: object = None) -> Any:
    """As `np.einsum`. The order of the products is always chosen for you."""
    if not isinstance(subscripts, str):
        subscripts, operands = _from_sublists(subscripts, *operands)
    factors = [as_array(x) for x in operands]
    terms, result = _parse(subscripts, factors)
    for i in range(len(factors)):
        # A letter twice in one term reads a diagonal, which the rule above need not know about.
        while letter := next((c for c in terms[i] if terms[i].count(c) > 1), None):
            first, last = terms[i].index(letter), terms[i].rindex(letter)
            if factors[i].shape[first] != factors[i].shape[last]:
                raise ShapeError(f"einsum of {describe(*operands)}: {letter!r} has two lengths")
            factors[i] = diagonal(factors[i], 0, first, last)
            terms[i] = "".join(c for a, c in enumerate(terms[i]) if a not in (first, last)) + letter
    return einsum_op(*factors, terms=tuple(terms), result=result)


def _from_sublists(*arguments: Any) -> tuple[str, tuple[Any, ...]]:
    """NumPy's other form: each operand, then a list that numbers its axes; last, the result's."""

    def term(axes: Any) -> str:
        return "".join("..." if axis is ... else LETTERS[axis] for axis in axes)

    result = f"->{term(arguments[-1])}" if len(arguments) % 2 else ""
    return ",".join(map(term, arguments[1::2])) + result, arguments[:-1:2]


def _parse(subscripts: str, factors: Sequence[Any]) -> tuple[list[str], str]:
    """The terms and the result, with the result made explicit and letters in place of `...`."""
    inputs, arrow, result = str(subscripts).replace(" ", "").partition("->")
    terms = inputs.split(",")
    extras = [
        len(shape_of(x)) - len(t.replace("...", "")) for t, x in zip(terms, factors, strict=False)
    ]
    if (
        len(terms) != len(factors)
        or not all(re.fullmatch(TERM, term) for term in [*terms, result])
        or any(n < 0 or (n and "..." not in t) for n, t in zip(extras, terms, strict=True))
        or (arrow and any(extras) and "..." not in result)
    ):
        raise ShapeError(
            f"einsum of {describe(*factors)}: {subscripts!r} must have one term for each operand, "
            "and one letter for each axis"
        )
    batch = "".join(c for c in LETTERS if c not in subscripts)[: max(extras)]
    if not arrow:
        result = "..." + "".join(sorted(c for c in inputs if c.isalpha() and inputs.count(c) == 1))
    named = [t.replace("...", batch[len(batch) - n :]) for t, n in zip(terms, extras, strict=True)]
    return named, result.replace("...", batch)
