"""Formulas as trees, and how each shape of tree is written as text, LaTeX and MathML."""

from __future__ import annotations

from typing import Any, NamedTuple

from autograd.op import shape_of
from autograd.view import notation

LIST, SUM, PRODUCT, FACTOR, POWER, ATOM = range(6)  # how tightly a formula binds
MOST_TERMS = 8
MOST_ENTRIES, LONGEST_AXIS = 16, 6


class Math(NamedTuple):
    """A form applied to parts. A "name", "function", "words" or "digits" holds one string."""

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
    """In a template, `#` stands for the parts. What lies between two `#`s joins any number."""

    binds: int
    first: int  # how tightly the first part must bind, to go without brackets
    rest: int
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
    "negative": Form(PRODUCT, PRODUCT, PRODUCT, "−#", "-#", '<mo form="prefix">−</mo>#'),
    "divide": Form(PRODUCT, PRODUCT, FACTOR, "#/#", r"\frac{#}{#}", "<mfrac>##</mfrac>"),
    "partial": Form(
        *(FACTOR, ATOM, ATOM, "∂#/∂#", r"\frac{\partial #}{\partial #}"),
        "<mfrac><mrow><mi>∂</mi>#</mrow><mrow><mi>∂</mi>#</mrow></mfrac>",
    ),
    "power": Form(POWER, ATOM, ATOM, "#^#", "#^{#}", "<msup>##</msup>"),
    "square": Form(POWER, ATOM, ATOM, "#²", "#^2", "<msup>#<mn>2</mn></msup>"),
    "cube": Form(POWER, ATOM, ATOM, "#³", "#^3", "<msup>#<mn>3</mn></msup>"),
    "transpose": Form(POWER, ATOM, ATOM, "#ᵀ", r"#^\top", "<msup>#<mtext>T</mtext></msup>"),
    "scientific": Form(
        *(POWER, LIST, LIST, "#e#", r"#{\times}10^{#}"),
        '#<mo lspace="0" rspace="0">×</mo><msup><mn>10</mn>#</msup>',
    ),
    "apply": Form(ATOM, ATOM, ATOM, "##", "##", "##"),
    "sqrt": _enclosed("sqrt(#)", r"\sqrt{#}", "<msqrt>#</msqrt>"),
    "brackets": _fenced("(", ")", r"\mathopen{}\left(#\right)"),
    "square brackets": _fenced("[", "]", r"\mathopen{}\left[#\right]"),
    "abs": _fenced("|", "|", r"\left\vert #\right\vert "),
    "norm": _fenced("‖", "‖", r"\left\Vert #\right\Vert "),
    "matrix": _enclosed(
        *("[#, #]", r"\begin{bmatrix}# \cr #\end{bmatrix}"),
        "<mo>[</mo><mtable>##</mtable><mo>]</mo>",
    ),
    "row": _enclosed("[#, #]", "# & #", "<mtr><mtd>#</mtd><mtd>#</mtd></mtr>"),
    "dots": _enclosed("…#", r"\cdots #", "<mi>⋯</mi>#"),
}
DOTS = Math("dots")


def make(form: str, *parts: Any) -> Math:
    return Math(form, parts)


def several(form: str, parts: list[Math]) -> Math:
    """Parts joined by one sign, with the middle left out if they are many."""
    if len(parts) > MOST_TERMS:
        parts = [*parts[:3], DOTS, parts[-1]]
    return parts[0] if len(parts) == 1 else make(form, *parts)


def call(function: str, *arguments: Math) -> Math:
    inside = make("brackets", several("commas", list(arguments)))
    return make("apply", make("function", function), inside)


def number(x: Any, digits: int = 3) -> Math:
    return _spelt(notation.number(x, digits))


def _spelt(text: str) -> Math:
    if text.startswith("−"):
        return make("negative", _spelt(text[1:]))
    if "e" in text:
        return make("scientific", *map(_spelt, text.split("e")))
    return make("digits", text)


def is_small(x: Any) -> bool:
    """Whether every entry can be shown."""
    shape = shape_of(x)
    return not shape or (
        len(shape) < 3 and 0 < x.size <= MOST_ENTRIES and max(shape) <= LONGEST_AXIS
    )


def numbers(x: Any, digits: int = 3) -> Math:
    """A number, a small vector or matrix in full, or a summary of a larger array."""
    if not shape_of(x):
        return number(x, digits)
    if not is_small(x):
        size = f"{notation.shape(x.shape)} array" if x.ndim > 1 else f"{x.size} values"
        if ends := notation.integer_range(x):
            return make("words", f"{size} from {' to '.join(ends)}")
        return make("words", f"{size} of norm {notation.number(notation.norm(x))}")
    if x.ndim == 1:
        return make("square brackets", make("commas", *(number(entry, digits) for entry in x)))
    return make("matrix", *(make("row", *(number(entry, digits) for entry in row)) for row in x))


def starts_with_minus(formula: Math) -> bool:
    while formula.form in ("dot", "chain", "times", "entrywise", "divide"):
        formula = formula.parts[0]
    return formula.form == "negative"
