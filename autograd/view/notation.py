"""How numbers, shapes and operations are written for a reader."""

import math
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from autograd.backprop import Record
from autograd.op import Op, Shape, shape_of
from autograd.ops.indexing import ARRAY
from autograd.ops.reductions import norm as euclidean_norm

SUM, PRODUCT, SIGN, POWER, ATOM = range(5)
INFIX = {
    "add": (" + ", SUM),
    "subtract": (" − ", SUM),
    "multiply": ("·", PRODUCT),
    "divide": (" / ", PRODUCT),
    "matmul": ("·", PRODUCT),
    "floor_divide": (" // ", PRODUCT),
    "remainder": (" % ", PRODUCT),
    "power": ("^", POWER),
}
SUPERSCRIPTS = {"2": "²", "3": "³"}
INLINE_ENTRIES = 4
LONGEST_TEXT = 200

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_UNPRINTABLE = ("Cc", "Cs", "Cn", "Zl", "Zp")  # Unicode categories
# These set the direction of all that follows, and so would turn the numbers after a name around.
_DIRECTION_CONTROLS = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


class Term(NamedTuple):
    """A piece of a formula, and how tightly it binds."""

    text: str
    precedence: int = ATOM

    def within(self, precedence: int) -> str:
        return self.text if self.precedence >= precedence else f"({self.text})"


def number(x: Any, digits: int = 3) -> str:
    """To so many significant digits. Only an exact zero is written as 0.

    >>> [number(x) for x in (0.70711, -6.1e-6, -0.0, 12345.0)]
    ['0.707', '−6.1e−6', '0', '1.23e4']
    """
    x = float(x)
    if math.isnan(x):
        return "NaN"
    text = f"{x:.{digits - 1}e}" if 0 < abs(x) < 1e-3 else f"{x + 0.0:.{digits}g}"
    mantissa, _, exponent = text.partition("e")
    if exponent:
        text = f"{float(mantissa):.{digits}g}e{int(exponent)}"
    return text.replace("inf", "∞").replace("-", "−")


def shape(lengths: Shape) -> str:
    return "×".join(map(str, lengths)) if len(lengths) > 1 else str(lengths)


def array(x: Any) -> str:
    """On one line: a number, a few entries, or else the shape in brackets."""
    if not shape_of(x):
        return number(x)
    if x.size > INLINE_ENTRIES:
        return f"[{shape(x.shape)}]" if x.ndim > 1 else f"[{count(x.size, 'value')}]"
    return f"[{', '.join(map(array, x))}]"


def statistics(x: Any) -> list[str]:
    """The mean and the standard deviation, a range, or how many entries are not finite."""
    if ends := integer_range(x):
        return [" … ".join(ends)]
    if unusual := np.size(x) - np.count_nonzero(np.isfinite(x)):
        return [f"{unusual:,} {'NaN' if np.isnan(x).any() else '∞'}"]
    with np.errstate(all="ignore"):
        return [f"μ {number(np.mean(x, dtype=float))}", f"σ {number(np.std(x, dtype=float))}"]


def integer_range(x: Any) -> list[str]:
    """The least and the greatest entry of an array of integers, such as class labels."""
    if x.dtype.kind not in "iu" or not x.size:
        return []
    return [str(end).replace("-", "−") for end in (x.min(), x.max())]


def norm(x: Any) -> float:
    return float(euclidean_norm(np.asarray(x, float)))


def constant(x: Any) -> Term:
    text = array(x)
    return Term(text, SUM if text.startswith("−") else ATOM)


def write(
    op: Op, operands: Sequence[Term], settings: Mapping[str, Any], on_arrays: bool = False
) -> Term:
    """One operation on its operands, in their order, with only the brackets that it needs."""
    first, last = operands[0], operands[-1]
    if op.name == "square" or (op.name == "power" and last.text in SUPERSCRIPTS):
        exponent = "2" if op.name == "square" else last.text
        return Term(first.within(ATOM) + SUPERSCRIPTS[exponent], POWER)
    if op.name in INFIX and len(operands) == 2:
        symbol, precedence = INFIX[op.name]
        if op.name == "multiply" and on_arrays:
            symbol = " ⊙ "  # between arrays, a dot is the matrix product
        left = first.within(ATOM if precedence == POWER else precedence)
        return Term(left + symbol + last.within(precedence + 1), precedence)
    if op.name == "negative":
        return Term("−" + first.within(POWER), SIGN)
    if op.name == "transpose" and settings.get("axes") == (1, 0):
        return Term(first.within(ATOM) + "ᵀ", POWER)
    if op.name == "getitem" and "key" in settings:
        return Term(f"{first.within(ATOM)}[{_index(settings['key'], operands[1:])}]")
    return Term(f"{op.name}({', '.join(term.text for term in operands)})")


def recorded(record: Record, operands: Sequence[Term]) -> Term:
    """An operation as it ran, with these terms for its operands."""
    return write(record.op, operands, record.settings, all(map(shape_of, record.saved)))


def _index(key: Sequence[Any], arrays: Sequence[Term]) -> str:
    texts = (term.text for term in arrays)

    def one(part: Any) -> str:
        if isinstance(part, slice):
            bounds = (part.start, part.stop, part.step)[: 2 if part.step is None else 3]
            return ":".join("" if bound is None else str(bound) for bound in bounds)
        return "…" if part is Ellipsis else next(texts) if part == ARRAY else str(part)

    return ", ".join(map(one, key))


def printable(text: str) -> str:
    """`text`, with control characters spelt out as Python would: no format can hold them."""
    if text.isprintable():
        return text
    return "".join(
        ascii(c)[1:-1] if unicodedata.category(c) in _UNPRINTABLE or c in _DIRECTION_CONTROLS else c
        for c in text
    )


def clipped(text: str) -> str:
    """`printable`, for places where a line cannot break."""
    text = printable(text)
    return text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + "…"


def lowered(text: str) -> str:
    """With its digits as subscripts."""
    return text.translate(_SUBSCRIPTS)


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
