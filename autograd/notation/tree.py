"""Formulas as trees, and how each shape of tree is written as text, LaTeX and MathML."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from autograd.notation.live import Live, now
from autograd.notation.numerals import (
    GIVEN_DIGITS,
    MOST_DIGITS,
    Array,
    Data,
    digits_for,
    dimensions,
    integer_range,
    literal,
    norm,
    typed_digits,
)

LIST, SUM, PRODUCT, FACTOR, POWER, ATOM = range(6)  # how tightly a formula binds
MOST_TERMS = 8
_LETTERS = {np.e: "e", np.pi: "π"}
MOST_ENTRIES, LONGEST_AXIS = 16, 6


class Math(NamedTuple):
    """A formula: one of `FORMS` applied to smaller formulas, or a leaf.

    The leaves "name", "function" and "words" hold a string. "number" and "constant" hold a float
    at full precision, and how many significant digits to print. A number is data, on which the
    shape of the tree never depends, so another can be printed in its place. A constant is part of
    the formula itself, like the 2 in 2·x, and may be simplified away.

    A live page has more leaves: "live" holds the slots of a number and its digits, and "either"
    the slot of a condition and two lines to choose between. `teach.pages.live.checks` then adds
    "numeral", "verdict" and "remark".
    """

    form: str
    parts: tuple[Any, ...] = ()
    ink: str = ""  # upstream, local or target: the colour that it shares with the picture
    asked: bool = False  # a worksheet leaves it blank

    def inked(self, ink: str) -> Math:
        return self._replace(ink=ink)

    def ask(self) -> Math:
        return self._replace(asked=True)


Line = tuple[str | Math, ...]  # a sentence with maths in it


class Form(NamedTuple):
    """One shape of formula: its precedence, and a template for each markup.

    In a template, `#` stands for a part. The text between two `#`s goes between any two parts.
    """

    binds: int
    first: int  # how tightly the first part must bind, to go without brackets
    rest: int  # and the other parts
    text: str
    latex: str
    mathml: str


def _infix(binds: int, rest: int, text: str, latex: str) -> Form:
    sign = text.strip().replace("<", "&lt;").replace(">", "&gt;").replace("·", "⋅")
    return Form(binds, binds, rest, f"#{text}#", f"# {latex} #", f"#<mo>{sign}</mo>#")


def _relation(text: str, latex: str) -> Form:
    sign = f'<mo form="infix" lspace="0.28em" rspace="0.28em">{text}</mo>'
    return Form(LIST, LIST, LIST, f"{text} #", f"{latex} #", f"{sign}#")


def _enclosed(text: str, latex: str, mathml: str) -> Form:
    return Form(ATOM, LIST, LIST, text, latex, mathml)


def _fenced(left: str, right: str, latex: str) -> Form:
    return _enclosed(f"{left}#{right}", latex, f"<mo>{left}</mo>#<mo>{right}</mo>")


FORMS = {
    "=": _relation("=", "="),
    "+=": _relation("+=", r"\mathrel{{+}{=}}"),
    "←": _relation("←", r"\leftarrow"),
    "≈": _relation("≈", r"\approx"),
    "roughly": _infix(LIST, LIST, " ≈ ", r"\approx"),
    "equals": _infix(LIST, LIST, " = ", "="),
    "commas": _infix(LIST, LIST, ", ", ","),
    "arrows": _infix(LIST, LIST, " → ", r"\to"),
    "less": _infix(LIST, SUM, " < ", "<"),
    "less_equal": _infix(LIST, SUM, " ≤ ", r"\le"),
    "greater": _infix(LIST, SUM, " > ", ">"),
    "greater_equal": _infix(LIST, SUM, " ≥ ", r"\ge"),
    "not_equal": _infix(LIST, SUM, " ≠ ", r"\ne"),
    "add": _infix(SUM, PRODUCT, " + ", "+"),
    "subtract": _infix(SUM, PRODUCT, " − ", "-"),
    "dot": _infix(PRODUCT, FACTOR, "·", r"\cdot"),
    "chain": _infix(PRODUCT, PRODUCT, " · ", r"\cdot"),
    "times": _infix(PRODUCT, FACTOR, " × ", r"\times"),
    "entrywise": _infix(PRODUCT, FACTOR, " ⊙ ", r"\odot"),
    # Readers disagree on how tightly these two bind, so they get brackets both inside and out.
    "floor_divide": _infix(SUM, POWER, " // ", r"\mathbin{//}")._replace(first=POWER),
    "remainder": _infix(SUM, POWER, " % ", r"\bmod")._replace(first=POWER),
    "negative": Form(PRODUCT, PRODUCT, PRODUCT, "−#", "-#", '<mo form="prefix">−</mo>#'),
    "divide": Form(PRODUCT, PRODUCT, FACTOR, "#/#", r"\frac{#}{#}", "<mfrac>##</mfrac>"),
    "partial": Form(
        *(FACTOR, ATOM, ATOM, "∂#/∂#", r"\frac{\partial #}{\partial #}"),
        "<mfrac><mrow><mi>∂</mi>#</mrow><mrow><mi>∂</mi>#</mrow></mfrac>",
    ),
    "power": Form(POWER, ATOM, ATOM, "#^#", "#^{#}", "<msup>##</msup>"),
    "square": Form(POWER, ATOM, ATOM, "#²", "#^2", "<msup>#<mn>2</mn></msup>"),
    "cube": Form(POWER, ATOM, ATOM, "#³", "#^3", "<msup>#<mn>3</mn></msup>"),
    "dotted": Form(POWER, ATOM, ATOM, "#˙", r"#^{\bullet}", "<msup>#<mo>•</mo></msup>"),
    "transpose": Form(POWER, ATOM, ATOM, "#ᵀ", r"#^\top", "<msup>#<mtext>T</mtext></msup>"),
    "scientific": Form(
        *(POWER, LIST, LIST, "#e#", r"#{\times}10^{#}"),
        '#<mo lspace="0" rspace="0">×</mo><msup><mn>10</mn>#</msup>',
    ),
    "apply": Form(ATOM, ATOM, ATOM, "##", "##", "##"),
    "sqrt": _enclosed("sqrt(#)", r"\sqrt{#}", "<msqrt>#</msqrt>"),
    "brackets": _fenced("(", ")", r"\mathopen{}\left(#\right)"),
    "square brackets": _fenced("[", "]", r"\mathopen{}\left[#\right]"),
    "test": _fenced("[", "]", r"\mathopen{}\left[#\right]"),  # 1 where it holds, and otherwise 0
    "abs": _fenced("|", "|", r"\left\vert #\right\vert "),
    "norm": _fenced("‖", "‖", r"\left\Vert #\right\Vert "),
    "matrix": _enclosed(
        *("[#, #]", r"\begin{bmatrix}# \cr #\end{bmatrix}"),
        "<mo>[</mo><mtable>##</mtable><mo>]</mo>",
    ),
    "row": _enclosed("[#, #]", "# & #", "<mtr><mtd>#</mtd><mtd>#</mtd></mtr>"),
    "summary": _enclosed("# #", r"#\ #", '#<mspace width="0.3em"></mspace>#'),
    "dots": _enclosed("…#", r"\cdots #", "<mi>⋯</mi>#"),
}
DOTS = Math("dots")


def make(form: str, *parts: Math | str) -> Math:
    return Math(form, parts)


def several(form: str, parts: Sequence[Math]) -> Math:
    """Parts joined by one sign, with the middle left out if they are many."""
    if len(parts) > MOST_TERMS:
        parts = [*parts[:3], DOTS, parts[-1]]
    return parts[0] if len(parts) == 1 else make(form, *parts)


def call(function: str, *arguments: Math) -> Math:
    inside = make("brackets", several("commas", arguments))
    return make("apply", make("function", function), inside)


def numbers(x: Data, digits: int = 0) -> Math:
    """A number, a small vector or matrix in full, or a summary of a larger array.

    `digits` asks for more than a number would get by itself.
    """
    if isinstance(x, Live) and not x.shape:
        return Math("live", (x.sheet.slot(x), x.sheet.slot(digits)))
    if isinstance(x, float) or not np.ndim(x):
        return Math("number", (float(x), max(int(now(digits)), digits_for(float(x)))))
    x = _as_array(x)
    is_stack = any(n > 1 for n in x.shape[:-2])
    if is_stack or not 0 < x.size <= MOST_ENTRIES or max(x.shape) > LONGEST_AXIS:
        size = f"{dimensions(x.shape)} array" if x.ndim > 1 else f"{x.size} values"
        if ends := integer_range(x):
            return make("words", f"{size} from {' to '.join(ends)}")
        return make("summary", make("words", f"{size} of norm"), numbers(norm(x)))
    return entries(x, digits)


def _as_array(x: Any) -> Any:
    return x if isinstance(x, Live) else np.asarray(x)


def entries(x: Array, digits: int = 0) -> Math:
    """An array in full. One with more than two axes is a list of matrices."""
    if x.ndim == 2:
        return make("matrix", *(make("row", *(numbers(y, digits) for y in row)) for row in x))
    part = numbers if x.ndim == 1 else entries
    return make("square brackets", make("commas", *(part(y, digits) for y in x)))


def given(x: Data, most: int = 0) -> Math:
    """Numbers that the user supplied, as they were typed. Up to `most` are never summarized."""
    if np.size(x) > max(most, MOST_ENTRIES):
        return numbers(x)
    digits = typed_digits(x) or GIVEN_DIGITS
    is_listed = np.ndim(x) and 0 < np.size(x) <= most
    return entries(_as_array(x), digits) if is_listed else numbers(x, digits)


def either(condition: Any, then: Line, otherwise: Line = ()) -> Line:
    """Words that depend on the numbers. If those are live, the page makes the choice."""
    if isinstance(condition, Live):
        return (Math("either", (condition.sheet.slot(condition), then, otherwise)),)
    return then if condition else otherwise


def constant(x: Data) -> Math:
    """A number that is written into a formula, with its sign apart so that it can be moved."""
    if not isinstance(x, float) and np.ndim(x):
        return given(x)
    magnitude = abs(float(x))
    parts = (magnitude, MOST_DIGITS) if closed_form(magnitude) else given(magnitude).parts
    size = Math("constant", parts)
    return make("negative", size) if x < 0 else size


def closed_form(x: float) -> Math | None:
    """e, π or √2, for a constant that is exactly that."""
    if x in _LETTERS:
        return make("name", _LETTERS[x])
    if 1 < x < 100 and x % 1 and np.sqrt(square := round(x * x)) == x:
        return make("sqrt", make("digits", str(square)))
    return None


def is_constant(x: Math) -> bool:
    return (x.parts[0] if x.form == "negative" else x).form == "constant"


def subformulas(x: Math) -> Iterator[Math]:
    yield x
    for part in x.parts if x.form in FORMS else ():
        yield from subformulas(part)


def numbers_in(x: Math) -> list[tuple[float, int]]:
    """Each number in `x`, with its digits."""
    return [part.parts for part in subformulas(x) if part.form in ("number", "constant")]


def bare(x: Math) -> Math:
    """`x` without its colours and blanks, for comparing."""
    return Math(x.form, tuple(map(bare, x.parts)) if x.form in FORMS else x.parts)


def replaced(x: Math, old: Math, new: Math) -> Math:
    if x == old:
        return new
    if x.form not in FORMS:
        return x
    return x._replace(parts=tuple(replaced(part, old, new) for part in x.parts))


def with_numbers(x: Math, change: Callable[[float, int], tuple[float, int]]) -> Math:
    """`x`, with `change(number, digits)` in place of each number and its digits."""
    if x.form in ("number", "constant"):
        return x._replace(parts=change(*x.parts))
    if x.form not in FORMS:
        return x
    return x._replace(parts=tuple(with_numbers(part, change) for part in x.parts))


def with_digits(x: Math, choose: Callable[[float, int], int]) -> Math:
    return with_numbers(x, lambda number, digits: (number, choose(number, digits)))


def as_printed(x: Math) -> Math:
    """`x`, with each number rounded to the digits that a reader sees."""
    return with_numbers(x, lambda number, digits: (float(literal(number, digits)), digits))
