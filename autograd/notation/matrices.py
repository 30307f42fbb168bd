"""Set the matrices in a line of plain text over several lines, as a book would."""

import re
import unicodedata

_ENTRY = r"(?:−?(?:[\d.]+(?:e−?\d+)?|[∞eπ])|NaN)"
_ROW = rf"\[{_ENTRY}(?:, {_ENTRY})*\]"
_MATRIX = re.compile(rf"\[({_ROW}(?:, {_ROW})+)\]")
_COLOUR = re.compile(r"\x1b\[\d+m")


def columns_taken(text: str) -> int:
    """The width of `text` in a terminal, where colours and the dot of ẋ take none."""
    letters = (c for c in _COLOUR.sub("", text) if not unicodedata.combining(c))
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in letters)


def set_matrices(line: str) -> str:
    """`line`, with the other rows of each matrix under its first.

    >>> print(set_matrices("W = [[1, −2.5], [30, 4]]"))
    W = ⎡ 1  −2.5⎤
        ⎣30     4⎦
    """
    first, *pieces = _MATRIX.split(line)
    lines = [first]
    for matrix, after in zip(pieces[::2], pieces[1::2], strict=True):
        indent, colour = columns_taken(lines[0]), "".join(_COLOUR.findall(lines[0])[-1:])
        top, *rows = _rows(matrix)
        lines[0] += top + after
        lines += [""] * (1 + len(rows) - len(lines))
        for i, row in enumerate(rows, 1):
            gap = " " * (indent - columns_taken(lines[i]))
            lines[i] += gap + (f"{colour}{row}\x1b[39m" if colour else row)
    return "\n".join(lines)


def _rows(matrix: str) -> list[str]:
    rows = [row.split(", ") for row in matrix[1:-1].split("], [")]
    widths = [max(map(len, column)) for column in zip(*rows, strict=False)]
    brackets = [("⎡", "⎤"), *[("⎢", "⎥")] * (len(rows) - 2), ("⎣", "⎦")]
    return [
        left + "  ".join(map(str.rjust, row, widths)) + right
        for row, (left, right) in zip(rows, brackets, strict=True)
    ]
