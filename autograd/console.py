"""Spell out the maths that `print` cannot encode, as in a pipe or a file on Windows."""

import codecs
import io
import re
import sys
import unicodedata

_SPELLINGS = {
    "∂": "d", "∇": "grad ", "Σ": "sum", "√": "sqrt ", "∞": "inf", "′": "'", "‖": "||",
    "−": "-", "×": "*", "·": "*", "⋅": "*", "⊙": ".*", "½": "(1/2)", "±": "+-",
    "≈": "~=", "≠": "!=", "≤": "<=", "≥": ">=", "←": "<-", "→": "->", "λ": "lambda",
    "…": "...", "⋯": "...", "⋮": ":", "─": "-", "│": "|", "█": "#",
    "⎡": "[", "⎢": "[", "⎣": "[", "⎤": "]", "⎥": "]", "⎦": "]",
    "˙": "_dot", "\N{COMBINING DOT ABOVE}": "_dot", "ẋ": "x_dot", "ẏ": "y_dot", "ŷ": "y_hat",
}  # fmt: skip
# Once the ² of x²⁴ has been written, it is too late for a ^.
_RAISED = re.compile("(?<![¹²³])[⁰¹²³⁴-ⁿᵀᵈˢᵗᵘˣʸ]+")
_LOWERED = re.compile("[₀-₎ᵢⱼₖ]+")
_GREEK = re.compile(r"GREEK (SMALL|CAPITAL) LETTER (\w+)")


def spell_out_on_stdout() -> None:
    """Only text that would have raised UnicodeEncodeError comes out any differently."""
    stream = sys.stdout
    if (
        isinstance(stream, io.TextIOWrapper)
        and stream.errors in ("strict", "surrogateescape")
        and not stream.closed
        and not codecs.lookup(stream.encoding).name.startswith("utf")
    ):
        codecs.register_error("gradwalk", _replacement)
        stream.reconfigure(errors="gradwalk")


def _replacement(error: UnicodeError) -> tuple[str, int]:
    """ASCII for the first character that could not be encoded, and where to go on."""
    assert isinstance(error, UnicodeEncodeError)
    for mark, script in ("^", _RAISED), ("_", _LOWERED):
        if run := script.match(error.object, error.start):
            return mark + "".join(map(_spelled, unicodedata.normalize("NFKC", run[0]))), run.end()
    return _spelled(error.object[error.start]), error.start + 1


def _spelled(character: str) -> str:
    if character in _SPELLINGS:
        return _SPELLINGS[character]
    if letter := _GREEK.fullmatch(unicodedata.name(character, "")):
        return letter[2].lower() if letter[1] == "SMALL" else letter[2].title()
    return character.encode("ascii", "backslashreplace").decode()
