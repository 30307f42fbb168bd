"""Any text as LaTeX that prints it, and the font set-up that it needs."""

import itertools
import unicodedata

from autograd.notation.words import printable

_GREEK_NAMES = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho "
    "varsigma sigma tau upsilon varphi chi psi omega epsilon phi vartheta "
    "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
GREEK = dict(zip("αβγδεζηθικλμνξπρςστυφχψωϵϕϑΓΔΘΛΞΠΣΥΦΨΩ", _GREEK_NAMES.split(), strict=True))
_MATHS = {
    **{letter: f"\\{name}" for letter, name in GREEK.items()},
    **{raised: f"{{}}^{digit}" for digit, raised in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    **{lowered: f"{{}}_{digit}" for digit, lowered in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    "⁽": "{}^(",
    "⁾": "{}^)",
    "−": "-",
    "·": r"\cdot",
    "×": r"\times",
    "±": r"\pm",
    "∂": r"\partial",
    "∇": r"\nabla",
    "∞": r"\infty",
    "‖": r"\|",
    "→": r"\rightarrow",
    "←": r"\leftarrow",
    "≤": r"\leq",
    "≥": r"\geq",
    "≠": r"\neq",
    "≈": r"\approx",
    "⊙": r"\odot",
    "√": r"\surd",
    "⋮": r"\vdots",
    "⋯": r"\cdots",
    "ᵀ": r"{}^\top",
    "′": "{}'",
}
_REPLACEMENTS = {
    **{special: f"\\{special}" for special in "#$%&_{}"},
    # Braces stop ligatures such as -- and <<, and keep [ from starting an optional argument.
    **{joiner: f"{{{joiner}}}" for joiner in "[]*"},
    **{joiner: f"{joiner}\\kern0pt{{}}" for joiner in "-,"},
    **{symbol: f"\\ensuremath{{{{{code}}}}}" for symbol, code in _MATHS.items()},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",  # the default encoding has a straight quote in no other font
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
    "…": r"\ldots{}",
    "–": r"\textendash{}",
    "—": r"\textemdash{}",
}
# Text that pdfLaTeX has no letters for goes through one of these macros, to a font that has.
_FONTS = {"gradwalkcjk": "Noto Sans CJK SC", "gradwalkunicode": "DejaVu Sans"}


def _macro(character: str) -> str | None:
    base = unicodedata.normalize("NFD", character)[0]
    is_accented_latin = character < "ƀ" and base.isascii()
    if character <= "ÿ" or character in _REPLACEMENTS or is_accented_latin:
        return None
    return "gradwalkcjk" if unicodedata.east_asian_width(character) in "WFH" else "gradwalkunicode"


def escape(text: str) -> str:
    r"""LaTeX for text mode. Inside maths, wrap it in \text{...}."""
    pieces = []
    for macro, run in itertools.groupby(unicodedata.normalize("NFC", printable(text)), _macro):
        piece = "".join(_REPLACEMENTS.get(character, character) for character in run)
        pieces.append(f"\\{macro}{{{piece}}}" if macro else piece)
    return "".join(pieces)


def _fonts_for(body: str) -> dict[str, str]:
    return {macro: font for macro, font in _FONTS.items() if f"\\{macro}{{" in body}


def defaults(body: str) -> list[str]:
    """Lines that let `body` go into a document which chooses its own fonts."""
    return [rf"\providecommand{{\{macro}}}{{}}" for macro in _fonts_for(body)]


def engine(body: str) -> str:
    """The simplest engine that can set `body`. LuaLaTeX can set everything too."""
    return "xelatex" if _fonts_for(body) else "pdflatex"


def preamble(body: str) -> str:
    r"""What `body` needs between \documentclass and \begin{document}, under any engine."""
    needed = _fonts_for(body)
    lines = [r"\usepackage{iftex}", r"\ifPDFTeX", r"  \usepackage[T1]{fontenc}"]
    lines.append(r"  \usepackage{lmodern}")
    if needed:
        lines.append(r"  \PackageError{gradwalk}{These labels need xelatex or lualatex}{}")
    lines += [r"\else", r"  \usepackage{fontspec}"]
    for macro, font in needed.items():
        lines.append(rf"  \newfontfamily\{macro}font{{{font}}}")
        lines.append(rf"  \DeclareTextFontCommand{{\{macro}}}{{\{macro}font}}")
    return "\n".join([*lines, r"\fi"])
