"""A walkthrough as PowerPoint slides, one for each step. The text stays text, to be edited."""

import io
import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd.extras import require
from autograd.notation.dialects import Text
from autograd.notation.matrices import columns_taken, set_matrices
from autograd.notation.tree import Math
from autograd.teach.formats import pictures
from autograd.teach.steps.step import INKS, PHASES, Step, Story
from autograd.view.formats.figure import Figure
from autograd.view.style import THEMES

POINT = 12700  # in the file's own units
WIDTH, HEIGHT = 960, 540  # points, as are all lengths here
Box = tuple[float, float, float, float]  # left, top, width and height
HEADING, PLACE = (30, 12, 660, 46), (690, 12, 240, 46)
PICTURE, FORMULA, NOTES = (30, 62, 900, 310), (30, 376, 900, 96), (30, 472, 900, 58)
WINDOW = 1000, 345  # of a large picture, which then has text of 10 pt or more
LARGEST_SCALE = 1.8
PAD = 5  # what Graphviz leaves around a layout
TITLE_ONLY = 5  # among the layouts of python-pptx's template
MARK, END = re.compile(r"\x1b\[(\d+)m"), "39"
SMALLEST_MATRIX = 14  # points of text; if it needs less, a matrix is written row after row
UNBROKEN = "\u00a0"  # a space at which no line breaks


class _Inked(Text):
    """Marks colours with a terminal's escape codes, which no user's name can contain."""

    def styled(self, written: str, formula: Math) -> str:
        return (
            f"\x1b[{list(INKS).index(formula.ink)}m{written}\x1b[{END}m" if formula.ink else written
        )


def pptx(story: Story) -> bytes:
    deck = require("pptx", "slides").Presentation()
    deck.slide_width, deck.slide_height = WIDTH * POINT, HEIGHT * POINT
    about = deck.core_properties
    title = Text().line(story.title)
    about.title, about.last_modified_by, about.comments = title[:255], "", ""
    images, figure, dialect = pictures.rendered(story, Figure.png), Figure(story.graph), _Inked()
    for number, (step, image) in enumerate(zip(story.steps, images, strict=True), 1):
        shapes = deck.slides.add_slide(deck.slide_layouts[TITLE_ONLY]).shapes
        place = f"{PHASES[step.phase]}, step {number} of {len(images)}"
        _write(shapes.title, HEADING, [dialect.line(step.title)], 24, align="LEFT")
        _add_picture(shapes, image, figure, step)
        for box, paragraphs, size, ink, align in [
            (PLACE, [title, place], 13, "note", "RIGHT"),
            (FORMULA, _formula(step, dialect), 28, "", "CENTER"),
            (NOTES, list(map(dialect.line, step.notes)), 17, "note", "CENTER"),
        ]:
            if paragraphs:
                _write(shapes.add_textbox(0, 0, 0, 0), box, paragraphs, size, ink, align)
    deck.save(file := io.BytesIO())
    return file.getvalue()


def _formula(step: Step, dialect: Text) -> list[str]:
    """Lines break between the pieces, and inside only those that are long."""
    pieces, joint = list(map(dialect.formula, step.formula)), ",   " if step.is_list else " "
    rows = set_matrices(joint.join(pieces)).split("\n")
    width = max(map(columns_taken, rows))
    rows = [(row + " " * (width - columns_taken(row))).replace(" ", UNBROKEN) for row in rows]
    if len(rows) > 1 and _fitting(rows, FORMULA, SMALLEST_MATRIX) == SMALLEST_MATRIX:
        return rows
    kept = (x.replace(" ", UNBROKEN) if columns_taken(x) < 60 else x for x in pieces)
    return [joint.join(kept)]


def _add_picture(shapes: Any, image: bytes, figure: Figure, step: Step) -> None:
    picture = shapes.add_picture(io.BytesIO(image), 0, 0)
    pixels = np.array(picture.image.size)
    size = whole = pixels * (figure.positions.width + 2 * PAD) / pixels[0]
    if corners := pictures.window(figure, step, WINDOW):
        low, high = np.clip((np.array(corners) + PAD) / whole, 0, 1)
        picture.crop_left, picture.crop_bottom = low
        picture.crop_right, picture.crop_top = 1 - high
        size = whole * (high - low)
    size = size * min(LARGEST_SCALE, *(PICTURE[2:] / size))
    _move(picture, (*(PICTURE[:2] + (PICTURE[2:] - size) / 2), *size))
    picture.element.nvPicPr.cNvPr.set("descr", f"The graph at the step {step.text}")


def _move(shape: Any, box: Sequence[float]) -> None:
    shape.left, shape.top, shape.width, shape.height = (round(x * POINT) for x in box)


def _write(
    shape: Any, box: Box, paragraphs: list[str], size: int, ink: str = "", align: str = "CENTER"
) -> None:
    from pptx.dml.color import RGBColor
    from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN

    _move(shape, box)
    frame, theme = shape.text_frame, THEMES["light"]
    frame.word_wrap, frame.auto_size = True, MSO_AUTO_SIZE.NONE
    frame.vertical_anchor = MSO_ANCHOR.MIDDLE
    size = _fitting(paragraphs, box, size)
    for n, marked in enumerate(paragraphs):
        paragraph = frame.add_paragraph() if n else frame.paragraphs[0]
        paragraph.alignment, inks = getattr(PP_ALIGN, align), [ink]
        for i, part in enumerate(MARK.split(marked)):
            if i % 2:
                inks = (inks[:-1] or inks) if part == END else [*inks, list(INKS)[int(part)]]
            elif part:
                run = paragraph.add_run()
                run.text, run.font.size = part, size * POINT
                run.font.name = "Courier New" if _has_matrix(paragraphs) else None
                colour = getattr(theme, INKS.get(inks[-1], "name"))
                run.font.color.rgb = RGBColor.from_string(colour[1:])  # type: ignore[no-untyped-call]


def _has_matrix(paragraphs: list[str]) -> bool:
    return "⎡" in paragraphs[0]


def _fitting(paragraphs: list[str], box: Box, largest: int) -> int:
    """The largest size at which the text should fit. A viewer shrinks text only as it is edited."""
    lengths = list(map(columns_taken, paragraphs))

    def fits(size: int) -> bool:
        lines = sum(math.ceil(0.62 * size * length / box[2]) for length in lengths)
        is_broken = _has_matrix(paragraphs) and lines > len(paragraphs)
        return 1.2 * size * lines <= box[3] and not is_broken

    return next(filter(fits, range(largest, 6, -1)), 6)
