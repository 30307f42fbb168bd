"""The picture as it stands at each step: what is known, what is lit, and where to look."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from autograd.errors import DataError
from autograd.notation import Data
from autograd.notation.numerals import Array
from autograd.teach.steps.step import INKS, Step, Story
from autograd.view.formats.figure import Figure
from autograd.view.picture import Picture
from autograd.view.style import Look

FORMATS = {".png": Figure.png, ".pdf": Figure.pdf}
MOST_SLIDES = 500
WINDOW = 820, 275  # points of a picture that fit on a slide with its text at 7 pt


class Moment(NamedTuple):
    """One step, and the graph with only the numbers that are known by then."""

    step: Step
    known: Picture
    looks: dict[str, Look]  # of cards and edges, by their ids


def moments(story: Story) -> Iterator[Moment]:
    if len(story.steps) > MOST_SLIDES:
        raise DataError(
            f"{len(story.steps):,} steps are past the limit of {MOST_SLIDES} slides: "
            "fold the graph with level=..., or narrow it with wrt=..."
        )
    computed: set[str] = set()
    gradients: dict[str, Data] = {}
    crossed: set[str] = set()
    for step, shown in zip(story.steps, story.gradients_shown(), strict=True):
        computed.update(step.cards)
        gradients.update(shown)
        crossed.update(step.edges if step.phase == "backward" or step.kind == "tangent" else ())
        known = _known(story.graph, computed, gradients, crossed)
        yield Moment(step, known, _looks(story.graph, step))


def for_document(story: Story, kind: str) -> Picture:
    """The picture for a kind of document. A worksheet's has only the givens."""
    return _known(story.graph, set(), {}, set()) if kind == "worksheet" else story.graph


def _known(
    graph: Picture, computed: set[str], gradients: dict[str, Data], edges: set[str]
) -> Picture:
    cards = tuple(
        replace(
            card,
            data=card.data if card.id in computed or card.is_leaf else None,
            grad=gradients.get(card.id),
        )
        for card in graph.cards
    )
    crossed = tuple(x if x.id in edges else replace(x, local=None) for x in graph.edges)
    return replace(graph, cards=cards, edges=crossed)


def _looks(graph: Picture, step: Step) -> dict[str, Look]:
    """The step's cards and edges are lit, their neighbours are plain, and the rest is dim."""
    if step.is_list or not step.cards:
        return {}
    looks = {part.id: Look(is_dim=True) for parts in (graph.cards, graph.edges) for part in parts}
    ink = INKS["target" if step.phase == "forward" else "local"]
    crossed = Look(ink, is_reversed=step.phase == "backward")
    for edge in graph.edges:
        if edge.id in step.edges:
            looks |= {edge.source: Look(), edge.target: Look(), edge.id: crossed}
    looks |= {edge.source: Look() for edge in graph.edges if edge.target == step.via}
    looks |= dict.fromkeys(step.cards, Look(INKS["target"]))
    return looks | ({step.via: Look(INKS["upstream"])} if step.via else {})


def extent(figure: Figure) -> tuple[float, float]:
    """The width and the height of the layout, in points."""
    layout = figure.positions
    tops = (layout.centres[card][1] + height / 2 for card, (_, height) in layout.sizes.items())
    return layout.width, max(tops)


def window(figure: Figure, step: Step, room: tuple[int, int] = WINDOW) -> tuple[Array, ...]:
    """The corners of the part to show for a step, in points. Empty if the whole picture fits."""
    layout, whole = figure.positions, extent(figure)
    corners = [
        np.add(layout.centres[card], np.multiply(layout.sizes[card], side))
        for card in (*step.cards, step.via)
        if card and card in layout.sizes
        for side in (-0.55, 0.55)
    ]
    if step.is_list or not corners or np.all(np.divide(whole, room) <= 1.3):
        return ()
    low, high = np.min(corners, axis=0), np.max(corners, axis=0)
    size = np.minimum(np.multiply(room, max(1, *(high - low) / room)), np.add(whole, 8))
    low = np.clip((low + high - size) / 2, -4, np.add(whole, 4) - size)
    return low, low + size


def rendered(story: Story, write: Callable[[Figure], bytes]) -> list[bytes]:
    """The picture of each step. Only colours change, so nothing moves."""
    figures = [_lit(story.graph, moment) for moment in moments(story)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:  # each waits for a Graphviz of its own
        return list(pool.map(write, figures))


def _lit(graph: Picture, moment: Moment) -> Figure:
    """The whole graph, with the numbers that are not known yet in invisible ink."""
    hidden = {edge.id: ("local",) * (edge.local is None) for edge in moment.known.edges}
    for card, now in zip(graph.cards, moment.known.cards, strict=True):
        hidden[card.id] = ("value",) * (now.data is None) + ("grad",) * (now.grad is not card.grad)
    figure = Figure(graph)
    figure.looks = {id: moment.looks.get(id, Look())._replace(hidden=hidden[id]) for id in hidden}
    return figure
