"""Work a formula out, as a reader with a calculator would."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import reduce
from typing import Any

import numpy as np

from autograd.engine.op import Op
from autograd.engine.support.arrays import Settings
from autograd.notation.live import Live, as_number, now
from autograd.notation.numerals import MOST_DIGITS, Data
from autograd.notation.tree import Math, bare


def evaluate(formula: Math, known: Mapping[Math, Data] = {}) -> Data | None:
    """The value of `formula`, or None if some part of it has none, such as a name.

    `known` gives values to parts, by their `bare` form. To work from the digits that are printed,
    and not from full precision, pass `as_printed(formula)`.
    """
    try:
        with np.errstate(all="ignore"):
            if isinstance(result := _value(formula, known), Live):
                return as_number(1.0 * result)
            result = np.asarray(result, float)
    except (LookupError, TypeError, ValueError, ArithmeticError):
        return None
    return result if result.ndim else float(result)


def _value(x: Math, known: Mapping[Math, Data]) -> Any:
    if known and (key := bare(x)) in known:
        return known[key]
    if x.form in ("number", "constant"):
        return np.float64(x.parts[0])
    if x.form == "apply":
        return _call(x.parts[0], x.parts[1], known)
    return _ARITHMETIC[x.form](*(_value(part, known) for part in x.parts))


def _call(function: Math, brackets: Math, known: Mapping[Math, Data]) -> Any:
    """An op, which may be a user's own, by the name that it is printed under."""
    if function.form != "function":
        raise LookupError(function)
    (inside,) = brackets.parts
    parts = inside.parts if inside.form == "commas" else (inside,)
    arguments = [_value(x, known) for x in parts if x.form != "words"]
    keywords = (x.parts[0].split("=") for x in parts if x.form == "words")
    settings = {name: x if x.isalpha() else float(x) for name, x in keywords}
    if function.parts[0] == "Σ" and not settings:
        return _add(*np.ravel(*arguments))
    namesakes = (op for op in Op.registry if op.name == function.parts[0] and isinstance(op, Op))
    results = [x for op in namesakes for x in _run(op, arguments, settings)]
    if not all(np.allclose(now(x), now(results[0]), atol=0, equal_nan=True) for x in results[1:]):
        raise LookupError(function)
    return results[0]


def _run(op: Op, arguments: list[Any], settings: Settings) -> list[Any]:
    """The result of `op`, unless these are not its arguments."""
    for unwritten in ({}, {"reduction": "mean"}):  # a loss is printed without its usual reduction
        with suppress(Exception):  # a user's op may raise anything
            return [op(*arguments, **settings, **unwritten)]
    return []


def _add(*terms: float) -> float:
    """The sum as it comes out on paper, where 0.1 + 0.2 − 0.3 is 0."""
    if not all(map(math.isfinite, terms)):
        return sum(terms)
    total = float(sum(Decimal(str(x)) for x in terms))
    return total if abs(total) >= max(map(abs, terms), default=0) * 10.0**-MOST_DIGITS else 0.0


def _add_entrywise(*terms: Any) -> Any:
    if not any(isinstance(x, Live) for x in terms):
        return np.vectorize(_add, otypes=[float])(*terms)
    total, largest = sum(terms), reduce(np.maximum, map(abs, terms))
    return np.where(abs(total) < largest * 10.0**-MOST_DIGITS, 0.0, total)  # a page has no decimals


def _dot(a: Any, b: Any) -> Any:
    return a @ b if np.ndim(a) and np.ndim(b) else a * b


def _from_the_left(combine: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda *parts: reduce(combine, parts)


_ARITHMETIC: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(["=", "+=", "←", "≈", "brackets", "test"], lambda x: 1.0 * x),
    **dict.fromkeys(["commas", "row", "matrix"], lambda *parts: np.array(parts)),
    **dict.fromkeys(["dot", "chain"], _from_the_left(_dot)),
    **dict.fromkeys(["times", "entrywise"], _from_the_left(np.multiply)),
    **{
        form: _from_the_left(getattr(np, form))
        for form in ["less", "less_equal", "greater", "greater_equal", "not_equal"]
    },
    **{
        form: getattr(np, form)
        for form in ["negative", "square", "sqrt", "abs", "transpose", "divide", "power"]
    },
    "add": _add_entrywise,
    "subtract": lambda first, *rest: _add_entrywise(first, *(-x for x in rest)),
    "floor_divide": np.floor_divide,
    "remainder": np.remainder,
    "equals": _from_the_left(np.equal),
    "cube": lambda x: x**3,
    "norm": np.linalg.norm,
    "square brackets": np.atleast_1d,
}
