r"""LaTeX as plain text: `\frac{1}{1+e^{-x}}` becomes `((1)/(1+e^{-x}))`."""

import re

from autograd.teach.typed.functions import built_in
from autograd.teach.typed.names import ACCENTS, BREAK, greek
from autograd.teach.typed.syntax import FormulaError, check_nesting

_PIECE = re.compile(r"\\(?:begin|end)\s*\{[\w*]+\}|\\[A-Za-z]+\*?[ \t]*|\\\\(?:\[\w+\])?|\\?[\s\S]")
_LAYOUT = """displaystyle textstyle scriptstyle limits nolimits nonumber notag left right middle big
    Big bigg Bigg bigl bigr Bigl Bigr biggl biggr Biggl Biggr rm bf it cal ( ) [ ] !"""
_SIGNS = {
    **dict.fromkeys(_LAYOUT.split(), ""),
    **dict.fromkeys([",", ";", ":", " ", "\n", "enspace", "thinspace"], " "),
    **dict.fromkeys(["quad", "qquad"], "  "),
    **dict.fromkeys(["vert", "lvert", "rvert", "mid"], "|"),
    **dict.fromkeys(["|", "Vert", "lVert", "rVert"], "‖"),
    **dict.fromkeys(["top", "intercal"], "⊤"),
    **dict.fromkeys(["coloneqq", "equiv", "triangleq", "leftarrow", "gets"], "="),
    **dict.fromkeys(["le", "leq", "leqslant"], "≤"),
    **dict.fromkeys(["ge", "geq", "geqslant"], "≥"),
    **dict.fromkeys(["ne", "neq"], "≠"),
    **dict.fromkeys(["odot", "circ"], "⊙"),
    "cdot": "·",
    "times": "×",
    "ast": "*",
    "div": "/",
    "lt": "<",
    "gt": ">",
    "prime": "'",
    "partial": "∂",
    "nabla": "∇",
    "sum": "Σ",
    "prod": "∏",
    "infty": "∞",
    "Delta": "Δ",
    "{": "{",
    "}": "}",
    "lbrace": "{",
    "rbrace": "}",
    "lbrack": "[",
    "rbrack": "]",
    "_": "_",
    "langle": " dot(",
    "rangle": ")",
    "lfloor": " floor(",
    "rfloor": ")",
    "lceil": " ceil(",
    "rceil": ")",
    "ell": "l",
}
_FONTS = """mathrm mathbf mathit mathsf mathtt mathcal mathbb mathbbm mathscr boldsymbol bm pmb vec
    text textrm textbf textit operatorname mathop mbox boxed"""
# What becomes of a command's arguments.
_TEMPLATES = {
    **dict.fromkeys(_FONTS.split(), f"{BREAK}#{BREAK}"),
    **dict.fromkeys(["frac", "dfrac", "tfrac", "cfrac"], "((#)/(#))"),
    **dict.fromkeys(["pdv", "dv"], "∂#/∂#"),
    **{name: f"{BREAK}#{mark}{BREAK}" for name, mark in ACCENTS.items()},
    **{f"wide{name}": f"{BREAK}#{mark}{BREAK}" for name, mark in ACCENTS.items()},
    "overline": f"{BREAK}#{ACCENTS['bar']}{BREAK}",
    "sqrt": f"{BREAK}sqrt(#)",
    "abs": f"{BREAK}abs(#)",
    "norm": "‖#‖",
}
_UNSEEN = ("label", "tag", "color", "textcolor", "hspace", "phantom")  # nor is their argument


def unlatexed(text: str) -> str:
    if "\\" not in text:
        return text
    if not re.search(r"(?<!\\)\\(?!\\)", text):  # doubled, as in a string from a program
        text = re.sub(r"\\\\(?=[A-Za-z]{2}|[][()])", r"\\", text)
    # Wikipedia's clipboard holds a formula twice: flattened, and then as its source.
    text = re.sub(r"(?:^|(?<=;))[^;{\\]*[\w)\]|‖.,′]\s*(?=\{\\(?:display|text)style)", "", text)
    if source := re.fullmatch(r"\s*\{\\(?:display|text)style(.*)\}[\s.,]*", text, re.DOTALL):
        text = source[1]
    text = re.sub(r"\\(?:left|right)\.", "", text)
    if "\\\\" in text:  # then only \\ ends a line
        text = text.replace("\n", " ")
    return _Reader(text).until("", 0)


class _Reader:
    def __init__(self, text: str) -> None:
        self.pieces: list[str] = _PIECE.findall(text)[::-1]

    def until(self, closer: str, depth: int) -> str:
        check_nesting(depth)
        written, above = [], ""
        while self.pieces and not (closer and self.pieces[-1].startswith(closer)):
            if (piece := self.pieces.pop()).strip() != r"\over":
                written.append(self.translated(piece, depth))
            elif above or closer != "}":
                raise FormulaError(r"put each \over in braces of its own, as in {a \over b}")
            else:
                written, above = [], f"({''.join(written)})"
        if closer and not self.pieces:
            raise FormulaError(f"a LaTeX group is never closed: add {closer}")
        del self.pieces[-1:]
        return f"({above}/({''.join(written)}))" if above else "".join(written)

    def argument(self, depth: int) -> str:
        check_nesting(depth)
        while self.pieces and self.pieces[-1].isspace():
            self.pieces.pop()
        if not self.pieces:
            raise FormulaError("a LaTeX command at the end has no argument: add one, in { }")
        piece = self.pieces.pop()
        return self.until("}", depth) if piece == "{" else self.translated(piece, depth)

    def translated(self, piece: str, depth: int) -> str:
        if piece == "{":
            inside = self.until("}", depth + 1)
            is_one_name = inside.startswith(BREAK) and not re.search(r"[-+*/·^(, ]", inside)
            return inside if is_one_name and self.pieces[-1:] == ["_"] else f"{{{inside}}}"
        if piece == "~":
            return " "
        if piece.startswith("\\\\"):
            return "\n"
        if not piece.startswith("\\"):
            return piece
        if environment := re.fullmatch(r"\\begin\s*\{(\w+)\*?\}", piece):
            if environment[1] in ("array", "alignat"):
                self.argument(depth + 1)
            return _environment(environment[1], self.until("\\end", depth + 1))
        return self.command(piece[1:].rstrip(" \t*") or " ", depth + 1)

    def command(self, name: str, depth: int) -> str:
        if name == "sqrt" and self.pieces[-1:] == ["["]:
            self.pieces.pop()
            degree, inside = self.until("]", depth), self.argument(depth)
            return f"{BREAK}cbrt({inside})" if degree == "3" else f"(({inside})^(1/({degree})))"
        if name in _TEMPLATES:
            first, *rest = _TEMPLATES[name].split("#")
            return first + "".join([self.argument(depth).strip(BREAK) + text for text in rest])
        if name in _UNSEEN:
            self.argument(depth)
            return " "
        if name in _SIGNS:
            return _SIGNS[name]
        letter = greek(name.removeprefix("var"))
        if len(letter) == 1 and not letter.isascii():
            return f"{BREAK}{letter}{BREAK}"
        if built_in(name):
            return f"{BREAK}{name}{BREAK}"
        raise FormulaError(f"the LaTeX command \\{name:.40} is not known: write it as plain text")


def _environment(name: str, body: str) -> str:
    rows = [line.split("&") for line in body.split("\n") if line.strip()]
    if name.endswith("cases"):
        return _cases(rows)
    if not name.endswith("matrix") and name != "array":
        return body.replace("&", "")
    if len(rows) == 1 or all(len(row) == 1 for row in rows):
        matrix = f"[{','.join(entry for row in rows for entry in row)},]"
    else:
        matrix = f"[{','.join('[' + ','.join(row) + ']' for row in rows)}]"
    return f" det({matrix})" if name == "vmatrix" else matrix


def _cases(rows: list[list[str]]) -> str:
    written = "NaN"  # where no case holds
    for value, *rest in reversed(rows):
        condition = re.sub(r"\b(?:if|for|when)\b", "", "".join(rest)).strip(f" ,.;{BREAK}")
        value = value.strip(" ,")
        is_default = re.search("otherwise|else", condition)
        written = f"({value})" if is_default else f" where({condition}, {value}, {written})"
    return written
