"""Write formulas and sentences in each markup, so that whatever a user named stays text."""

import html
import re
import unicodedata

from autograd.notation import latex
from autograd.notation.numerals import DIGITS, is_exact, number
from autograd.notation.tree import (
    ATOM,
    FACTOR,
    FORMS,
    LIST,
    POWER,
    PRODUCT,
    SUM,
    Line,
    Math,
    closed_form,
    make,
)
from autograd.notation.words import SUBSCRIPTS, clipped, printable

# Any other name, such as the label x+y, needs brackets. W^[1] is how courses number layers.
_SIMPLE_NAME = re.compile(r"[\w.\[\]{}'′⁽⁾\u0300-\u036f]+(\^\[\w+\])?")
_SHORT_PATH = re.compile(r"[A-Za-z]\w*\.\w+")
_ONE_ELEMENT = re.compile(r"<[^<]+<[^<>]+>")  # of MathML, with nothing before or after it
_ACCENTS = {
    "\u0302": ("hat", "^"),
    "\u0303": ("tilde", "~"),
    "\u0304": ("bar", "¯"),
    "\u0307": ("dot", "˙"),
}
_ACCENTED = re.compile(f"([A-Za-zα-ω])([{''.join(_ACCENTS)}])")
_LETTER = "[A-Za-zΑ-Ωα-ω]"
_SUBSCRIPTED = re.compile(  # w1, net₂ and E_total are set as a book would set them
    f"({_LETTER}[{''.join(_ACCENTS)}]?(?=[0-9])|{_LETTER}+[{''.join(_ACCENTS)}]?(?![0-9]))"
    "([0-9]+|[₀-₉]+|_[A-Za-zα-ω0-9]+)"
)
_LAYERED = re.compile(r"(.+)(⁽[⁰¹²³⁴-⁹]+⁾)([₀-₉]*)")
_SPELT_OUT = {name: letter for letter, name in latex.GREEK.items()}  # theta is set as θ
_PLAIN_DIGITS = {lowered: digit for digit, lowered in SUBSCRIPTS.items()}


def _subscripted(name: str) -> tuple[str, str] | None:
    parts = _SUBSCRIPTED.fullmatch(unicodedata.normalize("NFD", name))
    return (parts[1], parts[2].lstrip("_").translate(_PLAIN_DIGITS)) if parts else None


def _layered(name: str) -> tuple[str, str, str] | None:
    """W, (1) and 21, from W⁽¹⁾₂₁."""
    if not (parts := _LAYERED.fullmatch(name)):
        return None
    return parts[1], unicodedata.normalize("NFKC", parts[2]), parts[3].translate(_PLAIN_DIGITS)


def _accented(name: str) -> tuple[str, str, str] | None:
    """The letter of a name such as ŷ, and its accent in LaTeX and in MathML."""
    parts = _ACCENTED.fullmatch(unicodedata.normalize("NFD", name))
    return (parts[1], *_ACCENTS[parts[2]]) if parts else None


class Dialect:
    """Prints formulas in one markup.

    `asked` says what becomes of the parts that a worksheet asks for: plain, blank or marked.
    `most_digits` shortens the numbers that are rounded anyway, where there is little room.
    """

    templates = "text"  # which of a Form's templates to fill
    stacks = True  # whether fractions and exponents are set above the line, needing no brackets

    def __init__(self, asked: str = "plain", most_digits: int = 17) -> None:
        self.asked = asked
        self.most_digits = most_digits

    def line(self, line: Line) -> str:
        return "".join(self.prose(x) if isinstance(x, str) else self.inline(x) for x in line)

    def formula(self, formula: Math, needs: int = LIST) -> str:
        """`formula`, in brackets if it binds less tightly than `needs`."""
        if formula.asked and self.asked == "blank":
            return self.blank()
        if formula.form in ("number", "constant"):
            spelt = self._numeral(formula)
            formula = Math(spelt.form, spelt.parts, formula.ink, formula.asked)
        if needs > LIST and self._binding(formula) < needs:
            written = self._filled(make("brackets", Math(formula.form, formula.parts)))
        elif formula.form in FORMS:
            written = self._filled(formula)
        else:
            written = self.atom(formula.form, self.shown(formula.parts[0]))
        return self.styled(written, formula)

    def _numeral(self, formula: Math) -> Math:
        x, digits = formula.parts
        if formula.form == "constant" and (closed := closed_form(x)):
            return closed
        is_too_long = digits > self.most_digits and not is_exact(x, digits)
        return _spelt(number(x, self.most_digits if is_too_long else digits))

    def _binding(self, formula: Math) -> int:
        if formula.form == "name" and not _SIMPLE_NAME.fullmatch(formula.parts[0]):
            return SUM
        if self.stacks and formula.form in ("divide", "partial"):
            return POWER
        return FORMS[formula.form].binds if formula.form in FORMS else ATOM

    def _template(self, form: str) -> str:
        return str(getattr(FORMS[form], self.templates))

    def _filled(self, formula: Math) -> str:
        opening, *between, closing = self._template(formula.form).split("#")
        parts = [self._part(formula, i) for i in range(len(formula.parts))]
        return f"{opening}{''.join(between).join(parts)}{closing}"

    def _part(self, formula: Math, position: int) -> str:
        return self.formula(formula.parts[position], self._needs(formula, position))

    def _needs(self, formula: Math, position: int) -> int:
        form, part = FORMS[formula.form], formula.parts[position]
        if self.stacks and (formula.form == "divide" or (formula.form == "power" and position)):
            return LIST
        needs = form.rest if position else form.first
        follows_a_sign = needs >= PRODUCT and (position or formula.form == "negative")
        if follows_a_sign and _starts_with_minus(part):
            return ATOM
        if form.binds in (PRODUCT, POWER) and part.form == "name" and "." in part.parts[0]:
            # Bare, δ·2.weight and w.1·3 would read as products of numbers. w.1·x is clear.
            beside_names = all(x.form == "name" for x in formula.parts) and form.binds == PRODUCT
            if not (beside_names and _SHORT_PATH.fullmatch(part.parts[0])):
                return ATOM + 1
        forms = {formula.form, part.form}
        is_mixed = forms in ({"dot", "entrywise"}, {"chain", "entrywise"}) or part.form == "divide"
        if is_mixed and form.binds == PRODUCT and formula.form != "negative":
            return FACTOR
        return needs

    def shown(self, text: str) -> str:
        return printable(text)

    def atom(self, form: str, text: str) -> str:
        return text

    def styled(self, written: str, formula: Math) -> str:
        return written

    def blank(self) -> str:
        return "______"

    def prose(self, text: str) -> str:
        return self.shown(text)

    def inline(self, formula: Math) -> str:
        return self.formula(formula)


def _spelt(printed: str) -> Math:
    """A printed number in its pieces, since each markup has its own minus sign and exponent."""
    if printed.startswith("−"):
        return make("negative", _spelt(printed[1:]))
    if "e" in printed:
        return make("scientific", *map(_spelt, printed.split("e")))
    return make("digits", printed)


def first_factor(formula: Math) -> Math:
    while formula.form in ("dot", "chain", "times", "entrywise", "divide"):
        formula = formula.parts[0]
    return formula


def _starts_with_minus(formula: Math) -> bool:
    first = first_factor(formula)
    return first.form == "negative" or (first.form == "number" and first.parts[0] < 0)


class Text(Dialect):
    stacks = False

    def _filled(self, formula: Math) -> str:
        if formula.form == "dot" and any(x.form == "partial" for x in formula.parts[:-1]):
            formula = formula._replace(form="chain")  # ∂L/∂Y·V would read as ∂L/∂(Y·V)
        return super()._filled(formula)


text = Text().formula
brief = Text(most_digits=DIGITS).formula  # for a card in a picture, or a message


class Terminal(Text):
    """Text in the picture's colours, as near as a terminal's own palette has them."""

    def styled(self, written: str, formula: Math) -> str:
        colour = {"upstream": 33, "local": 35, "target": 36}.get(formula.ink)
        return f"\x1b[{colour}m{written}\x1b[39m" if colour else written


class Latex(Dialect):
    templates = "latex"
    upright = "operatorname"  # the macro for the name of a function

    def shown(self, text: str) -> str:
        return clipped(text)  # TeX cannot measure a line of any length

    def atom(self, form: str, text: str) -> str:
        if form == "digits" and text[0].isdigit():
            return text
        if form == "name" and (layered := _layered(text)):
            stem, layer, index = layered
            stem = self.atom(form, stem) if len(stem) == 1 else f"{{{self.atom(form, stem)}}}"
            return f"{{{self.subscript(stem, index) if index else stem}^{{{layer}}}}}"
        if form == "name" and (parts := _subscripted(text)):
            stem, index = parts
            is_word = len(index) > 1 and not index.isdigit()
            lowered = index if index.isdigit() else self.atom("words" if is_word else "name", index)
            return self.subscript(self.atom(form, stem), lowered)
        if form == "name" and text in _SPELT_OUT:
            return self.atom(form, _SPELT_OUT[text])
        if form == "name" and (accented := _accented(text)):
            return rf"\{accented[1]}{{{self.atom(form, accented[0])}}}"
        if form == "function" and text.isascii() and text.isalnum():
            return rf"\{self.upright}{{{text}}}"
        if form == "name" and text.isascii() and text.isalnum():
            return text if len(text) == 1 else rf"\mathit{{{text}}}"
        return self.verbatim(text)

    def _filled(self, formula: Math) -> str:
        written = super()._filled(formula)
        if r"\frac" in written or r"\begin" in written:
            return written
        return re.sub(r"\\mathopen\{\}\\left|\\right(?=[])])", "", written)

    def subscript(self, stem: str, index: str) -> str:
        return f"{{{stem}}}_{{{index}}}"

    def verbatim(self, text: str) -> str:
        return rf"\textrm{{{latex.escape(text)}}}"

    def styled(self, written: str, formula: Math) -> str:
        if formula.asked and self.asked == "marked":
            written = rf"\boxed{{{written}}}"
        return rf"{{\color{{{formula.ink}}}{written}}}" if formula.ink else written

    def blank(self) -> str:
        return r"\underline{\vphantom{\Big(}\hspace{4.5em}}"

    def prose(self, text: str) -> str:
        return latex.escape(self.shown(text))

    def inline(self, formula: Math) -> str:
        return f"${self.formula(formula)}$"


class Markdown(Latex):
    r"""Maths that GitHub, Jupyter and editors all render.

    GitHub refuses some macros, such as \operatorname and \phantom, and reads Markdown inside maths
    first: it drops a backslash before punctuation, and takes * and _ for emphasis. KaTeX and
    MathJax disagree on escapes inside \text, so signs are written outside it.
    """

    upright = "mathrm"
    SIGNS = {  # noqa: RUF012
        # TeX has these only as a backslash and the sign, so their full-width forms stand in.
        **{sign: rf"\text{{{wide}}}" for sign, wide in zip("#$%&_", "＃＄％＆＿", strict=True)},
        "{": r"\lbrace",
        "}": r"\rbrace",
        "[": r"\lbrack",
        "]": r"\rbrack",
        "|": r"\vert",
        "<": r"\lt",
        ">": r"\gt",
        "\\": r"\backslash",
        "*": r"\ast",
        "~": r"\sim",
        "^": r"\hat{}",
        "`": r"\grave{}",
        "∞": r"\infty",
    }

    def shown(self, text: str) -> str:
        return printable(text)

    def _filled(self, formula: Math) -> str:
        return super()._filled(formula).replace(" < ", r" \lt ").replace(" > ", r" \gt ")

    def subscript(self, stem: str, index: str) -> str:
        mark = "_" if stem[-1].isalnum() else " _ "  # after a brace, a bare _ would open emphasis
        return stem + mark + (index if len(index) == 1 else f"{{{index}}}")

    def blank(self) -> str:
        return r"\underline{\hspace{4.5em}}"

    def verbatim(self, text: str) -> str:
        if text in latex.GREEK:
            return f"\\{latex.GREEK[text]}"
        pieces = re.split(f"([{re.escape(''.join(self.SIGNS))}])", text)
        written = (self.SIGNS.get(x) or rf"\text{{{x}}}" for x in pieces if x)
        return "{" + "".join(f"{{{x}}}" if not x.startswith(r"\text") else x for x in written) + "}"

    def styled(self, written: str, formula: Math) -> str:
        return super().styled(written, formula.inked(""))

    def prose(self, text: str) -> str:
        escaped = re.sub(r"[\\`*_{}\[\]|$~#!]", r"\\\g<0>", printable(text))
        return html.escape(escaped, quote=False)


class MathML(Dialect):
    templates = "mathml"

    def atom(self, form: str, text: str) -> str:
        if form == "name" and (layered := _layered(text)):
            stem, layer, index = layered
            scripts = f"<mn>{index}</mn><mn>{layer}</mn>"
            return f"<msubsup>{self.atom(form, stem)}{scripts}</msubsup>"
        if form == "name" and (parts := _subscripted(text)):
            tag = "mn" if parts[1].isdigit() else "mi"
            return f"<msub>{self.atom(form, parts[0])}<{tag}>{parts[1]}</{tag}></msub>"
        if form == "name" and (accented := _accented(text)):
            return f"<mover><mi>{accented[0]}</mi><mo>{accented[2]}</mo></mover>"
        text = _SPELT_OUT.get(text, text) if form == "name" else text
        tag = "mn" if form == "digits" else "mi"
        kind = f' class="{form}"' if form in ("name", "words") and len(text) > 1 else ""
        return f"<{tag}{kind}>{html.escape(text)}</{tag}>"

    def _filled(self, formula: Math) -> str:
        written = super()._filled(formula)
        if "<mfrac>" in written or "<mtable>" in written:
            return written
        # Browsers pad a bracket that may stretch, so only those round something tall do.
        return re.sub(r"<mo>(?=[][()|‖])", '<mo stretchy="false">', written)

    def styled(self, written: str, formula: Math) -> str:
        if classes := f"{formula.ink} {'asked' if formula.asked else ''}".strip():
            return f'<mrow class="{classes}"><mrow>{written}</mrow></mrow>'
        is_one_element = formula.form == "row" or _ONE_ELEMENT.fullmatch(written)
        return written if is_one_element else f"<mrow>{written}</mrow>"

    def prose(self, text: str) -> str:
        return html.escape(printable(text))

    def inline(self, formula: Math) -> str:
        return f"<math>{self.formula(formula)}</math>"
