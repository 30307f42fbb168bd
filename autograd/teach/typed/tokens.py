"""Cut plain text into statements, and a statement into numbers, names and signs."""

import re
from collections.abc import Set
from typing import NamedTuple

from autograd.teach.typed.functions import built_in
from autograd.teach.typed.names import BREAK, NAME, SYMBOL, WORD, key
from autograd.teach.typed.syntax import FormulaError

BRACKETS = {"(": ")", "{": "}", "[": "]"}
LONGEST_RUN = 24  # of names written without spaces
_TOKEN = re.compile(
    r"(?P<number>(?:\d+(?:\.(?![A-Za-z]{2}|T)\d*)?|\.\d+)(?:[eE][-+]?\d+)?)"
    r"|(?P<sum>[Σ∏](?:_(?:\{[^{}]*\}|\w)(?:\^(?:\{[^{}]*\}|\d+|\w))?)?)"
    r"|(?P<option>\b(?:axis|dim):(?= *-?\d *[,)])|\bkeepdims?:(?= *(?:True|False)))"
    r"|(?P<keyword>\b(?:if|else)\b)"
    rf"|(?P<name>e(?=\^)|{NAME})"
    rf"|(?P<sign>\*\*|==|\.T\b|[^\s{BREAK}])"
)
_HEAD = re.compile(rf"\s*({NAME})\s*(?:\(\s*({NAME}(?:\s*[,;]\s*{NAME})*)\s*\))?\s*=(?!=)")
_MULTIPLE_ANGLE = re.compile(r"(sinh?|cosh?|tanh?|sec|csc|cot)(\d+)(?=[^\W\d_])")  # cos2x
_OPERATORS = tuple("+-*/·×⊙@^=")


class Token(NamedTuple):
    kind: str
    text: str
    spaced: bool = False  # whether a space comes before it


def head(statement: str) -> tuple[str, list[str], str]:
    """The name, the parameters and the right side of `f(x, y) = ...`."""
    left, equals, right = statement.partition("=")
    found = _HEAD.match(left.replace(BREAK, "") + equals + right)
    if not found:
        return "", [], statement
    return found[1], re.findall(NAME, found[2] or ""), right


def statements(text: str) -> list[str]:
    """The statements in the order that they run: those after "where" come first."""
    main, *clauses = re.split(r"\b(?:where|with)\b(?!\()", text)
    if not clauses:
        return _lines(text)
    *before, last = _lines(main) or [""]
    pending = _lines(re.sub(r"\band\b", ";", ";".join(clauses)))
    ordered: list[str] = []
    for line in pending:  # each goes before the first that mentions it
        users = (i for i, other in enumerate(ordered) if head(line)[0] in head(other)[2])
        ordered.insert(next(users, len(ordered)), line)
    return [*before, *ordered, last]


def _lines(text: str) -> list[str]:
    found = [""]
    for separator, line in outside_brackets(text):
        if separator == "\n" and _continues(found[-1], line):
            found[-1] += f" {line}"
        elif separator == "," and "=" not in line and line.strip(f" {BREAK}"):
            found[-1] += f",{line}"  # for the parser to explain
        elif line.strip(f" \n{BREAK}") or separator == ";":
            found.append(line)
    return [part for line in found if line.strip(f" \n{BREAK}") for part in _unchained(line)]


def _unchained(line: str) -> list[str]:
    """`y = f(x) = x^2` as the definition of f, and then of y."""
    name, _, right = head(line)
    return [right, "=".join(line.split("=")[:2])] if name and head(right)[0] else [line]


def outside_brackets(text: str) -> list[tuple[str, str]]:
    """The parts between commas, semicolons and line ends, each with the sign before it."""
    parts, separator, start, depth = [], ";", 0, 0
    for at, sign in enumerate(text):
        depth += (sign in BRACKETS) - (sign in BRACKETS.values())
        if sign in ",;\n" and depth <= 0:
            parts.append((separator, text[start:at]))
            separator, start = sign, at + 1
    return [*parts, (separator, text[start:])]


def _continues(above: str, line: str) -> bool:
    above, line = above.rstrip(f" {BREAK}"), line.lstrip(f" {BREAK}")
    if above.endswith(_OPERATORS):
        return True
    if line.startswith("-"):  # -log(p) is a formula of its own if the line above defines p
        return key(head(above)[0]) not in map(key, re.findall(NAME, line))
    return line.startswith(_OPERATORS)


def symbols(text: str) -> set[str]:
    """The one-letter names that stand alone in `text`, and so are variables wherever they occur."""
    text = re.sub(rf"\^[-({{ {BREAK}]*T", "", text)  # most likely a transpose
    text = _MULTIPLE_ANGLE.sub(r"\1 \2", text)
    found: set[str] = set()
    for word in (m[0] for m in _TOKEN.finditer(text) if m.lastgroup == "name"):
        parts = re.findall(SYMBOL, word)
        is_numbered = all(part[-1].isdigit() for part in parts)  # as in w1x1
        if "".join(parts) == word and (len(parts) == 1 or is_numbered or "π" in parts):
            found.update(map(key, parts))
        elif word[-1] in "xθ" and (built_in(word[:-1]) or built_in(word[1:-1])):
            found.add(word[-1])  # as in sinx or xlnx. Not any letter: cost is no cos t
    return found - {"e", "σ"}


def tokens(text: str, known: Set[str]) -> list[Token]:
    """`known` has the keys of the variables, which decide what `wx`, `w^T` and `w^(1)` mean."""
    if "T" not in known:
        text = re.sub(r"\^\{ *- *T *\}", "^{-1}ᵀ", text)
        transposes = rf"\^ *(?:[({{][ {BREAK}]*T[ {BREAK}]*[)}}]|(T)({WORD})?)"
        text = re.sub(
            transposes,
            lambda m: m[0] if m[2] and key(m[1] + m[2]) in known else "ᵀ" + (m[2] or ""),
            text,
        )

    def layer(power: re.Match[str]) -> str:
        name = f"{power[1]}^[{power[2]}]"
        return name if key(name) in known else power[0]

    text = re.sub(rf"(?<!\w)({WORD})\^\{{?\(([\w+-]+)\)(?:(?<=\))\}})?", layer, text)
    found = []
    for match in _TOKEN.finditer(text):
        kind, word = match.lastgroup or "", match[0]
        spaced = text[: match.start()].rstrip(BREAK)[-1:].isspace()
        is_raised = text.startswith("^", match.end())
        if kind == "sum" and word in known:
            kind = "name"
        if (glued := re.fullmatch(r"(ln|sqrt)(\d+)", word)) and word not in known:
            found += tokens(f"{' ' * spaced}{glued[1]}({glued[2]})", known)
            continue
        if kind == "name" and key(word) not in known and _MULTIPLE_ANGLE.search(word):
            found += tokens(" " * spaced + _MULTIPLE_ANGLE.sub(r"\1 \2", word), known)
            continue
        first, *rest = _factors(word, known, is_raised) if kind == "name" else [word]
        found += [Token(kind, first, spaced), *(Token(kind, part) for part in rest)]
    return found


def _factors(word: str, known: Set[str], is_raised: bool) -> list[str]:
    """`wx` as w and x, or `xlnx` as x, ln and x, unless the word is itself a name."""
    if key(word) in known or built_in(word) or len(key(word)) == 1 or len(word) > LONGEST_RUN:
        return [word]

    def is_part(start: int, end: int) -> bool:
        part = word[start:end]
        if part == "e" and is_raised and end == len(word):
            return True
        return key(part) in known or key(part) == "π" or (part.islower() and bool(built_in(part)))

    # The two shortest ways to cut each beginning of the word.
    cuts: list[list[list[str]]] = [[[]]]
    for end in range(1, len(word) + 1):
        starts = [start for start in range(end) if cuts[start] and is_part(start, end)]
        ways = [[*cut, word[start:end]] for start in starts for cut in cuts[start]]
        cuts.append(sorted(ways, key=len)[:2])
    best, *others = cuts[-1] or [[word]]
    if others and len(others[0]) == len(best):
        raise FormulaError(f"{word} is ambiguous: write {' '.join(best)} or {' '.join(others[0])}")
    return best


class Cursor:
    """A place in a list of tokens."""

    def __init__(self, found: list[Token]) -> None:
        self.tokens, self.at = found, 0

    def peek(self, ahead: int = 0) -> Token:
        at = self.at + ahead
        return self.tokens[at] if 0 <= at < len(self.tokens) else Token("end", "")

    def ahead(self, count: int) -> str:
        """The next tokens as text, with a space after each."""
        return "".join(f"{self.peek(i).text} " for i in range(count))

    def take(self, *signs: str) -> str | None:
        return self.advance().text if self.peek().text in signs else None

    def advance(self) -> Token:
        self.at += 1
        return self.peek(-1)

    def since(self, start: int, end: int | None = None) -> str:
        """What was typed from `start` on, to quote in a message."""
        typed = "".join(" " * x.spaced + x.text for x in self.tokens[start : end or self.at])
        return typed.strip() if len(typed) < 60 else "..."
