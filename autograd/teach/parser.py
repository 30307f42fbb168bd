"""Read a formula as people type or paste it. It is parsed into instructions, and never executed.

Instructions are in postfix order, so running a long formula needs a stack and no recursion.
"""

import re
import unicodedata
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from autograd.errors import GradwalkError

MAX_LENGTH = 10_000
MAX_NESTING = 100

_SPELLINGS = {
    **dict.fromkeys("−–—‐‑", "-"),
    **dict.fromkeys("⋅∙•", "·"),
    **dict.fromkeys("∗⊙∘", "*"),
    **dict.fromkeys("÷∕⁄", "/"),
    **dict.fromkeys("\u200b\u2060\u2061\ufeff", ""),  # invisible, and common in pasted maths
    "\u2062": "*",
    "ˆ": "^",
    "ᵀ": "^ᵀ",
    "⊤": "ᵀ",
    "∥": "‖",
    "\n": ";",
}
_SUPERSCRIPT = re.compile("[⁺⁻⁰¹²³⁴-⁹ⁿ]+")
_FRACTION = re.compile("([0-9]*)([¼-¾⅐-⅞])")
_NAME = r"[^\W\dᵀ](?:[^\Wᵀ]|[\u0300-\u036f])*"
_TOKEN = re.compile(
    rf"(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(?P<name>{_NAME})|(?P<sign>\*\*|\.T\b|\S)"
)
_CLOSERS = {"(": ")", "{": "}", "[": "]", "|": "|", "‖": "‖"}
_FENCES = {"|": "abs", "‖": "norm"}
_QUOTES = "“”‘’`$ "  # they come along with a formula from a slide or from Markdown
_HABITS = {
    r"\b(?:np|numpy|math|torch|autograd)\.(?=[a-z])": "",
    r"_\{(\w+)\}": r"_\1",
    r"(?<![\w)\]|])\|\|([^|]+)\|\|": r"‖\1‖",
    rf"(^|;) *({_NAME}) *\( *{_NAME}(?: *, *{_NAME})* *\) *=": r"\1\2 =",  # f(x) = ...
}


class FormulaError(GradwalkError, ValueError):
    """A typed formula or value cannot be understood. The message is one line."""


class Instruction(NamedTuple):
    action: str  # "number", "load", "store", "operator", "call" or "list"
    what: Any
    operands: int = 0


class Token(NamedTuple):
    kind: str
    text: str


def plain(text: str) -> str:
    """One spelling for each sign and letter: `x² − 𝑦₁` becomes `x^(2) - y1`."""
    if len(text) > MAX_LENGTH:
        raise FormulaError(f"{len(text):,} characters is too long: the limit is {MAX_LENGTH:,}")
    text = _SUPERSCRIPT.sub(r"^(\g<0>)", text)
    text = _FRACTION.sub(lambda m: f"({m[1]}+{m[2]})" if m[1] else f"({m[2]})", text)
    text = "ᵀ".join(unicodedata.normalize("NFKC", part) for part in text.split("ᵀ"))
    text = text.translate(str.maketrans(_SPELLINGS)).strip(_QUOTES)
    for habit, spelling in _HABITS.items():
        text = re.sub(habit, spelling, text)
    return text


def parse(text: str) -> list[Instruction]:
    """The instructions for statements such as `z = w*x + b; (z - t)^2`."""
    parser = _Parser(text)
    parser.statements()
    return parser.instructions


def assignments(text: str) -> list[tuple[str, str]]:
    """`w=-3 x = [1, 2], b=0` as pairs of a name and the formula for its value."""
    stray, *parts = re.split(rf"(?<!\w)({_NAME})\s*=", plain(text))
    if stray.strip():
        raise FormulaError(
            f"expected a value such as x=2, but got {stray.strip()[:40]!r}: "
            "put quotes around a formula that has spaces in it"
        )
    for value in parts[1::2]:
        if "[" in value and (pair := re.search(r"[\d.] +[-+][\d.]", value)):
            raise FormulaError(
                f"{value.strip():.40} is ambiguous: put commas between entries, or spaces on both "
                f"sides of {pair[0][-2]}"
            )
    return [(name, value.strip(" ,;")) for name, value in zip(parts[::2], parts[1::2], strict=True)]


class _Parser:
    """Recursive descent: each method reads one level of precedence, loosest first."""

    def __init__(self, text: str) -> None:
        found = _TOKEN.finditer(plain(text))
        self.tokens = [*(Token(m.lastgroup or "", m[0]) for m in found), *[Token("end", "")] * 2]
        self.at = 0
        self.depth = 0
        self.instructions: list[Instruction] = []

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def take(self, *signs: str) -> str | None:
        if self.next.text not in signs:
            return None
        self.at += 1
        return self.tokens[self.at - 1].text

    def emit(self, action: str, what: Any, operands: int = 0) -> None:
        self.instructions.append(Instruction(action, what, operands))

    def statements(self) -> None:
        name: str | None = ""
        while self.next.kind != "end":
            if self.take(";"):
                continue
            if name is None:
                raise FormulaError("only the last formula may go without a name, as in z = ...")
            name = None
            if self.next.kind == "name" and self.tokens[self.at + 1].text == "=":
                name = self.next.text
                self.at += 2
            self.sum()
            self.emit("store", name, 1)
            if self.next.text not in (";", ""):
                self.refuse()
        if not self.instructions:
            raise FormulaError("the formula is empty")

    def sum(self) -> None:
        self.chain(self.product, "+", "-")

    def product(self) -> None:
        self.chain(self.signed, "*", "/", "@", "·", "×")

    def chain(self, operand: Callable[[], None], *signs: str) -> None:
        operand()
        while sign := self.take(*signs):
            operand()
            self.emit("operator", sign, 2)

    def signed(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING + 1:
            raise FormulaError(f"the formula is nested too deeply: the limit is {MAX_NESTING}")
        if sign := self.take("-", "+", "√"):
            self.signed()
            if sign != "+":
                self.emit("operator", "negative" if sign == "-" else sign, 1)
        else:
            self.power()
        self.depth -= 1

    def power(self) -> None:
        self.atom()
        while sign := self.take("^", "**", ".T"):
            if sign == ".T" or self.take("ᵀ"):
                self.emit("operator", "ᵀ", 1)
            else:
                self.signed()  # so a power binds to the right, and its exponent may have a sign
                self.emit("operator", "^", 2)

    def atom(self) -> None:
        kind, text = self.next
        if kind == "number":
            self.at += 1
            self.emit("number", float(text))
        elif kind == "name":
            self.at += 1
            if self.take("("):
                self.emit("call", text, self.items("("))
            else:
                self.emit("load", text)
        elif self.take("["):
            self.emit("list", None, self.items("["))
        elif opener := self.take("(", "{", *_FENCES):
            self.sum()
            self.close(opener)
            if opener in _FENCES:
                self.emit("call", _FENCES[opener], 1)
        elif kind == "end" or text in ";,)]}*/@·×^**":
            place = f"before {text!r}" if text else "at the end"
            raise FormulaError(f"a number or a name is missing {place}")
        else:
            self.refuse()

    def items(self, opener: str) -> int:
        count = 1
        self.sum()
        while self.take(",") and self.next.text != _CLOSERS[opener]:
            self.sum()
            count += 1
        self.close(opener)
        return count

    def close(self, opener: str) -> None:
        if self.take(_CLOSERS[opener]):
            return
        if opener == "[" and self.next.text == ";":
            raise FormulaError("a '[' is never closed: add ']'. A matrix is written [[1,2],[3,4]]")
        if self.next.text in ("", ";", ")", "]", "}"):
            raise FormulaError(f"a {opener!r} is never closed: add {_CLOSERS[opener]!r}")
        self.refuse(in_list=opener == "[")

    def refuse(self, in_list: bool = False) -> NoReturn:
        """Say why the next token cannot follow what came before."""
        before, (kind, text), after = (self.tokens[self.at + i] for i in (-1, 0, 1))
        left = before.text[:40]
        if text == "," and before.kind == after.kind == "number":
            raise FormulaError(
                f"{left},{after.text} has a comma in it: write {left}.{after.text} for a decimal, "
                f"or [{left}, {after.text}] for a vector"
            )
        if kind != "sign" or text in "({[√":
            ways = "*" if "sign" in (before.kind, kind) else f"{left}*{text:.40}"
            if in_list:
                ways = f"a comma, or {ways}"
            elif text == "(" and "^" in (token.text for token in self.tokens[: self.at][-4:]):
                ways += ", or sin(x)^2 for the power of a function"
            elif text == "[" and before.kind == "name":
                ways += ", or give each entry a name, since there is no indexing"
            elif before.kind == "name" and len(left) > 1:
                ways += f", or {left}({text:.40}) for a function"
            raise FormulaError(
                f"an operator is missing between {left!r} and {text[:40]!r}: write {ways}"
            )
        reasons = {
            **dict.fromkeys(")]}", "closes a bracket that was never opened"),
            ",": "is out of place: put ';' between formulas, and a vector in [ ]",
            "\\": "starts LaTeX, which is not read: write plain text, as in σ(w*x)/2",
            ".": "has no meaning here: write a method as a function, as in tanh(x)",
            "=": "must follow one name, as in z = w*x + b",
        }
        raise FormulaError(f"{text!r} {reasons.get(text, 'has no meaning in a formula')}")
