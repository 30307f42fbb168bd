"""The text on cards and edges, and an estimate of how large it will be on a slide."""

import math
import re
import textwrap
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from autograd.notation import dimensions, norm, number, printable
from autograd.notation.live import Live, now
from autograd.notation.numerals import Array, integer_range, on_card, typed_digits
from autograd.notation.words import clipped
from autograd.view.picture import Card, Edge, Picture
from autograd.view.recording import INLINE_ENTRIES
from autograd.view.style import CARD_GAP, FONT_SIZE, RANK_GAP

SLIDE = 398, 215  # points: the body of a 16:9 Beamer slide
LONGEST_HEADING = 12  # characters; past it, the operation goes under the name
LONGEST_LINE = 15  # past it, a list of names or a sum is broken
LONGEST_FORMULA = 28  # and a formula of many terms
MOST_ENTRIES, MOST_ROWS, MOST_COLUMNS = 16, 8, 6
NOT_COMPUTED = "?"
LINE_HEIGHT = 1.25 * FONT_SIZE
COLUMN_GAP = 8
WIDTHS = {  # in ems, of the characters that differ much from a digit
    **dict.fromkeys(" .,:/|fijl·", 0.32),
    **dict.fromkeys("()[]rt²‖", 0.41),
    **dict.fromkeys("=+−×→wMN", 0.84),
    **dict.fromkeys("mW@…", 1.0),
}
PADDING = 13, 8  # points that a card adds to the width and the height of its text


class Span(NamedTuple):
    role: str  # name, value, grad, local or note
    text: str


Block = list[list[Span]]  # one line of text, or several rows whose columns line up


def face(card: Card, flat: bool = False) -> list[Block]:
    """What a card says. `flat` uses fewer and longer lines, for pictures that run tall."""
    name, operation = clipped(card.name), clipped(card.operation)
    if card.kind in ("neuron", "caption"):
        lines = (Span("name", name), Span("note", card.detail))
        return [[[span]] for span in lines if span.text and card.kind == "caption"]
    heading = [[Span("name", text)] for text in _heading(card, name, operation, flat)]
    heading += [[Span("note", clipped(part))] for part in card.detail.split(", ") if part]

    if np.ndim(card.data):
        is_listed_vector = card.data.ndim == 1 and 0 < card.data.size <= MOST_ROWS
        if len(card.outputs) == 1 and not is_listed_vector:
            heading.append([Span("note", dimensions(card.data.shape))])
        return [[row] for row in heading] + _tensor(card)
    value = _value(card, card.data)
    grad = [_gradient(card, card.grad)] if card.tracked else []
    if card.kind in ("result", "folded"):
        return [[row] for row in (*heading, [value], grad) if row]
    title, equals = heading[0], [Span("value", f"= {value.text}")]
    if flat:
        return [[title + equals + grad]]
    rows = [title, equals + grad] if len(name) > LONGEST_LINE else [title + equals, grad]
    return [[row] for row in rows if row]


def _heading(card: Card, name: str, operation: str, flat: bool) -> list[str]:
    if _squashed(operation) in ("", _squashed(name)):
        is_list = len(card.outputs) > 1 and len(name) > LONGEST_LINE
        return name.split(", ") if is_list else [name]
    if len(f"{name} = {operation}") <= LONGEST_HEADING * (2 if flat else 1):
        return [f"{name} = {operation}"]
    # A long operation breaks before a sign, and only where no name could be cut in two.
    if len(operation) > LONGEST_FORMULA and len(lines := _by_terms(f"= {operation}")) > 1:
        return [name, *lines]
    terms = f"= {operation}".split(" ")
    if (
        len(operation) > LONGEST_LINE
        and len(terms) == 4
        and len(terms[2]) == 1
        and "(" not in terms[1]
    ):
        return [name, " ".join(terms[:2]), " ".join(terms[2:])]
    is_word = re.fullmatch(r"[\w. ]+", operation) and not re.search("[²³ᵀ]", operation)
    return [name, operation if is_word else f"= {operation}"]


def _by_terms(formula: str) -> list[str]:
    lines: list[str] = []
    for term in re.split(r" (?=[+−] )", formula):
        start = " ".join(lines)
        # Inside brackets, a line breaks only if it would be twice as long as the others.
        room = LONGEST_FORMULA * (2 if start.count("(") > start.count(")") else 1)
        if lines and len(f"{lines[-1]} {term}") <= room:
            lines[-1] += f" {term}"
        else:
            lines.append(term)
    return lines


def _gradient(card: Card, grad: float | None) -> Span:
    return Span("grad", f"{card.mark} {known(grad, card.digits)}")


def _value(card: Card, x: float | None) -> Span:
    is_given = x is not None and card.is_leaf
    return Span("value", known(x, card.digits, typed_digits(now(card.data)) if is_given else 0))


def known(x: float | None, digits: int | None, typed: int = 0) -> str:
    return NOT_COMPUTED if x is None else on_card(x, digits, typed)


def _tensor(card: Card) -> list[Block]:
    data, grad = card.data, card.grad
    pending = [[[_gradient(card, None)]]] if card.tracked and grad is None else []
    if not data.size:
        return []
    columns = data.shape[-1] if data.ndim > 1 else 1
    most = MOST_ENTRIES if len(card.outputs) == 1 else INLINE_ENTRIES
    if data.size > most or columns > MOST_COLUMNS or data.size // columns > MOST_ROWS:
        lines = [Span("value", text) for text in _statistics(data)]
        if grad is not None:
            lines.append(Span("grad", f"‖{card.mark.removesuffix(' =')}‖ {on_card(norm(grad))}"))
        return [[[span]] for span in lines] + pending
    rows = [[_value(card, x) for x in row] for row in data.reshape(-1, columns)]
    if grad is None:
        return [rows, *pending]
    if columns == 1:
        return [[[*row, _gradient(card, g)] for row, g in zip(rows, grad.ravel(), strict=True)]]
    grads = [
        [Span("grad", known(x, card.digits)) for x in row] for row in grad.reshape(-1, columns)
    ]
    marks = [Span("grad", card.mark if i == len(rows) else "") for i in range(2 * len(rows))]
    return [[[mark, *row] for mark, row in zip(marks, rows + grads, strict=True)]]


def _statistics(x: Array) -> list[str]:
    """The mean and the standard deviation, a range, or how many entries are not finite."""
    if ends := integer_range(x):
        return [" … ".join(ends)]
    if isinstance(x, Live):
        return [f"μ {on_card(x.astype(float).mean())}", f"σ {on_card(x.astype(float).std())}"]
    if unusual := np.size(x) - np.count_nonzero(np.isfinite(x)):
        return [f"{unusual:,} {'NaN' if np.isnan(x).any() else '∞'}"]
    with np.errstate(all="ignore"):
        return [f"μ {number(np.mean(x, dtype=float))}", f"σ {number(np.std(x, dtype=float))}"]


def is_marked(span: Span) -> bool:
    """Whether the text starts with ∂. Such a gradient gets more space, and is aligned left."""
    return span.text.startswith("∂")


def line(row: list[Span], write: Callable[[Span], str], space: str) -> str:
    """One row of text, in the markup of some format."""
    first, *rest = (span for span in row if span.text)
    return write(first) + "".join(space * (1 + is_marked(span)) + write(span) for span in rest)


def edge_label(edge: Edge) -> str:
    """× 2 or × (−1): without its brackets, the second would read as x − 1."""
    if edge.local is None:
        return ""
    factor = on_card(edge.local, edge.digits)
    return f"× ({factor})" if factor.startswith("−") else f"× {factor}"


def is_dashed(edge: Edge) -> bool:
    return now(edge.local) == 0 or edge.weight == 0


def note_lines(graph: Picture, width: float) -> list[str]:
    characters = max(int(width / (0.54 * FONT_SIZE)), 50)
    note = printable(graph.note)
    sentences = [note] if len(note) <= characters else re.split(r"(?<=\.) ", note)
    wrapper = textwrap.TextWrapper(characters, break_long_words=False, break_on_hyphens=False)
    return [row for sentence in sentences for row in wrapper.wrap(sentence)]


def _squashed(text: str) -> str:
    """So that the label `x*w` is not followed by `= x·w`."""
    return text.replace(" ", "").replace("*", "·").replace("-", "−")


@lru_cache(4096)  # each text is measured for several layouts
def text_width(span: Span) -> float:
    """In DejaVu Sans, the widest font that a picture may fall back on."""
    ems = sum(
        1 if unicodedata.east_asian_width(c) == "W" else WIDTHS.get(c, 0.64) for c in span.text
    )
    return ems * FONT_SIZE * (1.1 if span.role == "name" else 1)


def size(blocks: list[Block]) -> tuple[float, float]:
    """The width and the height of a card with this text."""
    widths = [
        sum(max(map(text_width, column)) for column in zip(*block, strict=True))
        + COLUMN_GAP * (len(block[0]) - 1)
        for block in blocks
    ]
    return max(widths) + PADDING[0], sum(map(len, blocks)) * LINE_HEIGHT + PADDING[1]


class Fit(NamedTuple):
    points: float  # the size of the text, once the picture is scaled to fill a slide
    flat: bool
    width: float


def best_fit(graph: Picture, direction: str) -> Fit:
    """A guess at the layout, quick enough to choose a level by."""
    if graph.is_diagram:
        extent = [card.position[direction == "TB"] for card in graph.cards if card.position]
        return Fit(math.inf, False, max(extent) - min(extent))
    stacked, flat = _fit(graph, direction, False), _fit(graph, direction, True)
    return flat if flat.points > stacked.points else stacked


def _fit(graph: Picture, direction: str, flat: bool) -> Fit:
    along, across = (0, 1) if direction == "LR" else (1, 0)
    rank = graph.ranks

    # Labels lie in ranks of their own, between those of the cards.
    lengths: dict[float, float] = defaultdict(float)
    breadths: dict[float, float] = defaultdict(float)

    def place(at: float, extent: tuple[float, float]) -> None:
        lengths[at] = max(lengths[at], extent[along])
        breadths[at] += extent[across] + CARD_GAP

    for card in graph.cards:
        place(rank[card.id], size(face(card, flat)))
    for edge in graph.edges:
        if label := edge_label(edge):
            place(rank[edge.target] + 0.5, (text_width(Span("local", label)), LINE_HEIGHT))
        if rank[edge.source] - rank[edge.target] > 1:
            place(rank[edge.target] + 1, (0, 0))

    length = sum(lengths.values()) + RANK_GAP * max(rank.values())
    breadth = 1.1 * max(breadths.values())  # a layout seldom packs a rank perfectly
    width, height = (length, breadth) if direction == "LR" else (breadth, length)
    height += LINE_HEIGHT * len(note_lines(graph, width))
    return Fit(FONT_SIZE * min(SLIDE[0] / (width + 12), SLIDE[1] / (height + 12)), flat, width)
