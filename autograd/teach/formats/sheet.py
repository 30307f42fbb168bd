"""A worksheet or its key as one HTML file to print. The maths is MathML, so it needs no TeX."""

import math
from collections.abc import Iterator
from html import escape
from pathlib import Path

import numpy as np

from autograd.notation.dialects import MathML, Text, text
from autograd.notation.tree import LIST, Math
from autograd.teach.formats import pictures
from autograd.teach.formats.documents import ASKED, COLUMNS, SUBTITLES, cautions, outline
from autograd.teach.steps.step import Step, Story
from autograd.view.formats.figure import Figure
from autograd.view.picture import Picture

PAGE = 505, 620  # points that a picture can take
SMALLEST_SCALE = 0.5  # at which its text has 7 pt
LONGEST_PIECE = 70  # characters that fit across the page


class _Ruled(MathML):
    """Leaves a ruled space for each answer: short for a number, long for a rule."""

    widest = 30  # ems

    def formula(self, formula: Math, needs: int = LIST) -> str:
        if not (formula.asked and self.asked == "blank"):
            return super().formula(formula, needs)
        rows = len(formula.parts) if formula.form == "matrix" else 1
        length = len(text(formula)) / rows  # rounded coarsely below, so as to give no hint
        width = 4.5 if formula.form == "number" else min(self.widest, 10 * math.ceil(length / 20))
        reach = 0.9 * rows
        size = f'width="{width}em" height="{reach + 0.6:g}em" depth="{reach - 0.2:g}em"'
        return f'<mspace class="blank" {size}></mspace>'


def html(story: Story, kind: str) -> str:
    dialect = _Ruled(ASKED[kind])
    style = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
    lines = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(Text().line(story.title))}{SUBTITLES[kind]}</title>",
        f"<style>\n{style}</style>",
        f"<header><h1>{dialect.line(story.title)}{SUBTITLES[kind]}</h1>",
        '<p class="student">Name:</p></header>' if kind == "worksheet" else "</header>",
        *(f'<p class="caution">{dialect.prose(x)}</p>' for x in cautions(story, kind)),
        f"<figure>{_picture(pictures.for_document(story, kind))}</figure>",
        *_steps(story, kind, dialect),
    ]
    return "\n".join(lines) + "\n</html>\n"


def _picture(graph: Picture) -> str:
    """A long picture runs down the page, if that makes its text much larger."""

    def scale(figure: Figure) -> float:
        return float(np.min(np.divide(PAGE, pictures.extent(figure))))

    across, down = Figure(graph), Figure(graph, direction="TB")
    is_long = scale(across) < SMALLEST_SCALE and scale(down) > 1.25 * scale(across)
    return (down if is_long else across).svg()


def _steps(story: Story, kind: str, dialect: _Ruled) -> Iterator[str]:
    """Each step shares a block with its headings, so that no page ends between them."""
    for entry in outline(story, kind):
        yield "<section>"
        if entry.section:
            yield f"<h2>{entry.section}</h2>"
        if entry.section and entry.is_row:
            yield f'<div class="step"><b></b>{"".join(f"<h3>{x}</h3>" for x in COLUMNS)}</div>'
        if entry.heading:
            yield f"<h3>{dialect.line(entry.heading)}</h3>"
        dialect.widest = _Ruled.widest // len(entry.steps)
        cells = "".join(_formula(step, dialect, len(entry.steps)) for step in entry.steps)
        yield f'<div class="step{" row" * entry.is_row}"><b>{entry.number}.</b>{cells}</div>'
        yield from (f'<p class="note">{dialect.line(note)}</p>' for note in entry.notes)
        yield "</section>"


def _formula(step: Step, dialect: MathML, columns: int) -> str:
    """Lines break between the pieces. A browser cannot break inside one, so a long one shrinks."""
    pieces = []
    for piece in step.formula:
        written = dialect.formula(piece)
        length = len(text(piece)) / max(1, written.count("<mtr>")) * columns
        is_long = length > LONGEST_PIECE and "blank" not in written
        size = f' style="font-size:{LONGEST_PIECE / length:.0%}"' * is_long
        pieces.append(f'<math displaystyle="true"{size}>{written}</math>')
    return f'<div class="formula{" list" * step.is_list}">{"".join(pieces)}</div>'
