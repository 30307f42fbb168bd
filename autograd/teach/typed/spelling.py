"""One spelling for each sign and letter, whatever keyboard, page or program it came from."""

import re
import unicodedata
from itertools import accumulate, groupby

from autograd.teach.typed.latex import unlatexed
from autograd.teach.typed.names import ACCENTS, BREAK, WORD
from autograd.teach.typed.syntax import MAX_LENGTH, FormulaError

_SIGNS = {
    **dict.fromkeys("−–—―‐‑‒ー➖", "-"),
    **dict.fromkeys("⋅∙•・", "·"),
    **dict.fromkeys("✕✖⨯", "×"),
    **dict.fromkeys("∘◦", "⊙"),
    **dict.fromkeys("÷∕⁄ᐟ", "/"),
    **dict.fromkeys("≔≡≜←", "="),
    **dict.fromkeys("′’", "'"),
    **dict.fromkeys("⊤⊺", "ᵀ"),
    **dict.fromkeys("\r\u2028\u2029", "\n"),
    **dict.fromkeys("\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\xad\ufe0f\u20d7", ""),  # invisible
    **dict.fromkeys("\u2061\u2062", BREAK),  # MathML's invisible "apply" and "times"
    **dict(zip("∗∥∣∑∆。、【】〔〕〖〗⩽⩾≦≧\t", "*‖|ΣΔ.,[][]()≤≥≤≥ ", strict=True)),
    "⟨": " dot(",
    "⟩": ")",
    "⌊": " floor(",
    "⌋": ")",
    "⌈": " ceil(",
    "⌉": ")",
    "∛": " cbrt ",
}
_HAT = ACCENTS["hat"]
_LETTER = r"[^\W\d_ᵀ]"
_INDEX = r"(?:\d+|[A-Za-z](?:[-+]\d)?)"
_NOT_E = r"(?<!e)"  # whatever stands above e is a power
_NUMBER = r"-?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?"
_OPTION = r"(?:(?:axis|dim) *= *-?\d|keepdims? *= *(?:True|False))"

# Each table is a list of patterns and their replacements, applied in order.
_WRAPPING = {
    r"```\w*\n|[`$“”\"「」『』]": "",
    r"(?m)(?:^|[ \t])#.*$": "",
    r"(?m)^[ \t]*(?:import|from) [\w.]+(?: .*)?$": "",
    r"(?m)^(?:>>>|\.\.\.) ": "",
    r"^\s*\d+[.)] +(?=[^\W\d]|\\)": "",  # the exercise's number
    r"(^|[-+=(·ᵀ] *)\*\*(\w+)\*\*": rf"\1\2{BREAK}",  # a letter in Markdown's bold
    r"(?s)^\s*(?:\*\*(.*)\*\*|‘(.*)’)\s*$": r"\1\2",
    r"\\\r?\n(?<!\\\\\n)(?<!\\\\\r\n)": " ",  # Python's continued line
}
_CODE = {
    r"\b(?:(?:np|numpy|jnp|jax|math|Math|torch|autograd|scipy|special|linalg|tf|nn|F|functional)"
    r"\.)+(?=[a-z]|PI\b)": "",
    rf"\bdef +({WORD} *\([\w, ]*\)) *:\s*return\b": r"\1 =",
    r"= *lambda +([\w, ]+):": r"(\1) =",
    r"\breturn\b": "",
    r"\b(?:array|tensor)(?=\()": "",
    r"\.\*(?!\*)": "⊙",
    r"\.\^": "**",
    r"(?<!\d)\./": "/",
    r"(?i)\bleaky relu\b": "leaky_relu",
    # With a colon, an option is not mistaken for a definition.
    rf"(?<=[(,]) *(?={_OPTION}(?:, *{_OPTION})? *\))(\w+) *=": r" \1:",
    ":=": "=",
    "<=": "≤",
    ">=": "≥",
    "!=": "≠",
}
_NAMES = {
    # A PDF puts the hat beside its letter; some keyboards type the same sign for a power.
    rf"(?<={_LETTER}){_NOT_E}ˆ(?!\d)": _HAT,
    rf"(?<![\w)\]}}])ˆ ?({_LETTER})": rf"\1{_HAT}",
    "ˆ": "^",
    rf"_[ {BREAK}]*(?:∞|\{{[ {BREAK}]*∞[ {BREAK}]*\}})": f"_inf{BREAK}",
    rf"{BREAK}+(?=[_^'\u0300-\u036f])|(?<=[_^Δ]){BREAK}+": "",
    r"(?<![\w.])1_(?=\{)": "1",  # an indicator, with its condition below
    rf"\^ *(?:ᵀ|\{{[ {BREAK}]*ᵀ[ {BREAK}]*\}})": "ᵀ",
    r"\^\{ *- *ᵀ *\}": "^{-1}ᵀ",
    r"\^(?:'|\{'\})": "'",
    r"(?<![ΣΠ∏])(\^(?:\{[^{}]{1,20}\}|\[\w+\]|\w)|ᵀ)(_(?:\{[^{}]{1,20}\}|\w))": r"\2\1",
}
_LAYERS = {
    rf"{BREAK}+(?=[\^'])": "",
    rf"(?<=[\w{_HAT}]){_NOT_E}\^\{{ *(?:\((\d+|[A-Za-z]|[lL][-+]\d)\)|\[({_INDEX})\]) *\}}": (
        r"^[\1\2]"
    ),
}
_PUNCTUATION = {
    rf"(?<=[\w)}}{BREAK}]) {{2,}}(?=[^\W\d]\w* *=[^=])": ";",  # equations side by side
    r"(?m)(?<=[^-+*/·×=^( ,]) {2,}\(\d+(?:\.\d+)?[a-z]?\) *$": "",  # the equation's number
    rf"(?m)(?<!\.)\.[ {BREAK}]*$": "",
}


def plain(text: str) -> str:
    """`text` in the few signs that the parser knows.

    >>> plain("3𝑥² − ½。")
    '3x^{2} - (1/2)'
    """
    if len(text) > MAX_LENGTH:
        raise FormulaError(f"{len(text):,} characters is too long: the limit is {MAX_LENGTH:,}")
    text = _scripts(_replaced(text, _WRAPPING))
    text = re.sub("(?<![0-9])([0-9]*)([¼-¾⅐-⅞])", _fraction, text)
    text = "ᵀ".join(unicodedata.normalize("NFKC", part) for part in text.split("ᵀ"))
    text = unlatexed(text).translate(str.maketrans(_SIGNS))
    _check_extremes(text)
    text = _replaced(text, _CODE, _NAMES)
    text = re.sub(r"_\{([^{}=]*)\}", _subscript, text)
    text = _replaced(text, _LAYERS, _PUNCTUATION)
    text = re.sub(rf"(?<=[\[;])\s*({_NUMBER}(?:\s+{_NUMBER})+)\s*(?=[];])", _printed_row, text)
    text = re.sub(r"(?<=[\d.]\])\s+(?=\[\s*[-\d.][-\d.e+, ]*\]\s*[][])", ",", text)
    return unicodedata.normalize("NFC", text).strip()


def _check_extremes(text: str) -> None:
    """In NumPy, the 0 of max(W, 0) is an axis. Whoever types it may as well mean a number."""
    for call in re.finditer(r"\b(np|numpy|jnp|torch)\.(max|min)\(", text):
        rest, (library, name) = text[call.end() :], call.groups()
        depths = accumulate((sign in "([{") - (sign in ")]}") for sign in rest)
        ends = (i for i, depth in enumerate(depths) if depth < 0 or (not depth and rest[i] == ","))
        axis = r", *-?\d+ *[,)]" if library == "torch" else r",(?! *(?:\w+ *=|\)))"
        if re.match(axis, rest[next(ends, len(rest)) :]):
            raise FormulaError(
                f"{call[0]}a, b) is ambiguous, since {library} takes b for an axis: write "
                f"{name}(a, axis=0) for that, or {name}imum(a, b) to compare entry by entry"
            )


def _replaced(text: str, *tables: dict[str, str]) -> str:
    for table in tables:
        for pattern, spelling in table.items():
            text = re.sub(pattern, spelling, text)
    return text


def _scripts(text: str) -> str:
    """With raised and lowered letters as LaTeX writes them."""
    written: list[str] = []
    for position, letters in groupby(text, _position):
        run = "".join(letters)
        if position == "<super>":
            run = re.sub("[^ᵀ](?:.*[^ᵀ])?", _superscript, run).replace("^{⁻}ᵀ", "⁻ᵀ")
            run = run.replace("⁻ᵀ", "^{-1}ᵀ")
        elif position == "<sub>":
            is_number = run.isdigit() and written and written[-1][-1] not in "|‖∥}"
            run = f"{run}{BREAK}" if is_number else f"_{{{run}}}"
        written.append(run)
    return "".join(written)


def _fraction(mixed: re.Match[str]) -> str:
    return f"({mixed[1]}+{mixed[2]})" if mixed[1] else f"({mixed[2]})"


def _position(letter: str) -> str:
    return "<super>" if letter == "ᐟ" else unicodedata.decomposition(letter).split(" ")[0]


def _superscript(run: re.Match[str]) -> str:
    return "^{" + re.sub("(?<=[ˣʸᶻᵗ])(?=[²³])", "^", run[0]) + "}"


def _subscript(braces: re.Match[str]) -> str:
    """`_{i,j}` as part of a name. The signs in `h_{t-1}` are spelt out, since names have none."""
    inside = re.sub(f"[ {BREAK}]", "", braces[1])
    inside = re.sub(r"(?<=\d),(?=\d)", "_", inside).replace(",", "")
    return "_" + inside.replace("-", "_minus_").replace("+", "_plus_") + BREAK


def _printed_row(row: re.Match[str]) -> str:
    """`[1 2 3]`, as NumPy prints it."""
    entries = row[1].split()
    if len(entries) == 2 and entries[1].startswith("-"):
        raise FormulaError(
            f"[{' '.join(entries):.40}] is ambiguous: put commas between entries, or spaces on "
            "both sides of -"
        )
    return ",".join(entries)
