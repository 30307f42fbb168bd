"""Where each part of a network goes: neurons in columns, and each weight on its wire."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from autograd.notation.live import as_number
from autograd.notation.numerals import DIGITS
from autograd.notation.words import SUBSCRIPTS
from autograd.view import faces
from autograd.view.faces import LINE_HEIGHT, Block, Span
from autograd.view.picture import Card, Edge, Picture, Unit, Wiring

SMALLEST_CIRCLE, LARGEST_CIRCLE = 84, 130  # points across; past that, a box holds the text
ARROW, GAP = 15, 6  # points: from a circle to the card beside it, and between any two things
SHORTEST_WIRE = 120


class Spot(NamedTuple):
    """A shape with text. A card may have several, as a shared bias does."""

    id: str  # of the card
    kind: str  # that of the card, or "caption" for bare text
    text: list[Block]
    size: complex = 0j  # points and sizes are complex numbers: x + yj, with y downward
    centre: complex = 0j
    is_round: bool = False

    def rim(self, toward: complex) -> complex:
        """Where a line from the centre leaves the shape."""
        way = toward - self.centre
        x, y = 2 * way.real / self.size.real, 2 * way.imag / self.size.imag
        return self.centre + way / (math.hypot(x, y) if self.is_round else max(abs(x), abs(y)))


class Arrow(NamedTuple):
    edge: Edge
    start: complex
    end: complex
    label: str
    is_implied: bool  # it goes without saying, and shows only during its own step


def arranged(graph: Picture, direction: str) -> tuple[dict[str, Spot], list[Arrow]]:
    """The spots, each under a name of its own, and an arrow for each edge."""
    assert graph.wiring is not None
    # The places follow the whole picture, so that they stay put when numbers are hidden.
    places = list(_Arranger(graph.wiring, graph.wiring.cards, direction).spots())
    texts = _Arranger(graph.wiring, {card.id: card for card in graph.cards}, direction).spots()
    spots = [spot._replace(text=now.text) for spot, now in zip(places, texts, strict=True)]
    named: dict[str, Spot] = {}
    for spot in spots:
        named[f"{spot.id}_{len(named)}" if spot.id in named else spot.id] = spot
    return named, list(_arrows(graph, graph.wiring, spots))


def beside(start: complex, end: complex, label: str) -> complex:
    """The centre of a label that is just clear of the middle of a line."""
    way = end - start
    normal = way / abs(way) * 1j
    normal *= 1 if way.real * way.imag < 0 else -1  # so that lines which meet have theirs outside
    width, height = faces.size([[[Span("local", label)]]])
    return (start + end) / 2 + normal * (abs(normal.real) * width + abs(normal.imag) * height) / 2


def _captions(unit: Unit, card: Card) -> list[Span]:
    """What is written beside a neuron: the activation of its sum, and numbers with no card."""
    # A digit more than the neuron's value has, or the one would not lead to the other.
    places = card.digits and card.digits + 1
    total = faces.known(None if card.data is None else unit.total, places, DIGITS + 1)
    activation = Span("value", f"{unit.activation}({total})" if unit.activation else "")
    return [span for span in (activation, Span("note", unit.note)) if span.text]


class _Arranger:
    def __init__(self, wiring: Wiring, cards: Mapping[str, Card], direction: str) -> None:
        self.wiring, self.is_upright = wiring, direction == "TB"
        self.cards = {id: _plain(card) for id, card in cards.items()}
        sizes = [_diameter(_circle_text(self.cards[unit.id])) for unit in wiring.units.values()]
        self.diameter = max([SMALLEST_CIRCLE, *(x for x in sizes if x <= LARGEST_CIRCLE)])

    def _turned(self, point: complex) -> complex:
        """From x and y to along the layers and across them, or back."""
        return complex(point.imag, point.real) if self.is_upright else point

    def _box(self, id: str, flat: bool) -> Spot:
        card = self.cards[id]
        text = faces.face(replace(card, kind="input"), flat)  # as "name = value"
        return Spot(id, card.kind, text, complex(*faces.size(text)) + GAP)

    def _cluster(self, unit: Unit) -> list[Spot]:
        """A circle at 0, with its bias on one side, and its sum or its targets on the other."""
        card = self.cards[unit.id]
        if card.outputs[0].size != 1 or _diameter(text := _circle_text(card)) > LARGEST_CIRCLE:
            circle = self._box(unit.id, flat=False)
        else:
            circle = Spot(unit.id, card.kind, text, self.diameter * (1 + 1j), is_round=True)
        before = [self._box(id, not self.is_upright) for id in unit.before]
        after = [self._box(id, not self.is_upright) for id in unit.after]
        if text := [[[span]] for span in _captions(unit, card)]:
            after.append(Spot(unit.id, "caption", text, complex(*faces.size(text)) - 6j))
        spots = [circle]
        for sign, side in (-1, before), (1, after):
            reach = self._turned(circle.size).imag / 2
            for spot in side:
                gap = 2 if spot.kind == "caption" else ARROW if spot is side[0] else GAP
                breadth = self._turned(spot.size).imag
                across = sign * (reach + gap + breadth / 2)
                spots.append(spot._replace(centre=self._turned(across * 1j)))
                reach += gap + breadth
        return spots

    def spots(self) -> Iterator[Spot]:
        columns = self.wiring.columns
        clusters = {id: self._cluster(unit) for id, unit in self.wiring.units.items()}
        labels = {id: self._box(id, flat=False) for id in self.wiring.weights.values()}
        label = self._largest(list(labels.values())) + complex(GAP, 1.5 * GAP)

        # A weight stands 1/(n + 1) of the way along its wire, from the end where n wires meet.
        # There the wires of a full layer are evenly spaced, and none has crossed another yet.
        fans = [min(len(a), len(b)) for a, b in pairwise(columns)]
        wired = [any(unit.wires for unit in column) for column in columns[1:]]
        most = max(n for n, is_wired in zip(fans, wired, strict=True) if is_wired)
        pitch = max(self._breadth(list(clusters.values())) + 3 * GAP, (most + 1) * label.imag)

        centres: dict[str, complex] = {}
        along = 0.0
        for n, column in enumerate(columns):
            if n:
                pair = [spot for unit in (*columns[n - 1], *column) for spot in clusters[unit.id]]
                room = self._largest(pair).real
                wire = (fans[n - 1] + 1) * ((room + label.real) / 2 + ARROW)
                steepest = pitch * (len(columns[n - 1]) + len(column) - 2) / 2
                along += max(wire * wired[n - 1], room + SHORTEST_WIRE, steepest)
            for row, unit in enumerate(column):
                place = complex(along, (row - (len(column) - 1) / 2) * pitch)
                centres[unit.id] = centre = self._turned(place)
                yield from (x._replace(centre=x.centre + centre) for x in clusters[unit.id])
                for source, weight in unit.wires:
                    share = 1 / (fans[n - 1] + 1)
                    share = share if len(column) == fans[n - 1] else 1 - share
                    middle = centres[source] + share * (centre - centres[source])
                    yield labels[weight]._replace(centre=middle)

    def _largest(self, spots: list[Spot]) -> complex:
        sizes = [self._turned(spot.size) for spot in spots]
        return complex(max(size.real for size in sizes), max(size.imag for size in sizes))

    def _breadth(self, clusters: list[list[Spot]]) -> float:
        ends = [
            self._turned(spot.centre + sign * spot.size / 2).imag
            for cluster in clusters
            for spot in cluster
            for sign in (-1, 1)
        ]
        return max(ends) - min(ends)


def _plain(card: Card) -> Card:
    """Without its formula, and with an array of one entry as that number, like the others."""
    card = replace(card, name=_lowered(card.name), operation="", detail="")
    if card.outputs[0].size != 1:
        return card
    data, grad = (None if x is None else as_number(x) for x in (card.data, card.grad))
    return replace(card, data=data, grad=grad)


def _lowered(name: str) -> str:
    """w₅ for w5, as in the formulas."""
    return name.translate(SUBSCRIPTS) if re.fullmatch(r"[^\W\d_]\d+", name) else name


def _circle_text(card: Card) -> list[Block]:
    return faces.face(replace(card, kind="result"))


def _diameter(text: list[Block]) -> float:
    """Of the smallest circle around some lines of text."""
    heights = (abs(2 * row + 1 - len(text)) + 0.7 for row in range(len(text)))
    return max(
        math.hypot(faces.size([line])[0], height * LINE_HEIGHT)
        for line, height in zip(text, heights, strict=True)
    )


def _arrows(graph: Picture, wiring: Wiring, spots: list[Spot]) -> Iterator[Arrow]:
    shapes: dict[str, list[Spot]] = defaultdict(list)
    for spot in spots:
        if spot.kind != "caption":
            shapes[spot.id].append(spot)
    fans = Counter(edge.source for edge in graph.edges)
    for edge in graph.edges:
        target = shapes[wiring.unit_of.get(edge.target, edge.target)][0]
        source = min(shapes[edge.source], key=lambda spot: abs(spot.centre - target.centre))
        start, end = source.rim(target.centre), target.rim(source.centre)
        # Wires carry weights, and where lines fan out their labels would collide.
        is_clear = fans[edge.source] == 1 and not wiring.units[target.id].wires
        label = faces.edge_label(edge) if is_clear and edge.source in wiring.units else ""
        is_implied = wiring.is_implied(edge)
        yield Arrow(edge, start, end, "" if is_implied else label, is_implied)
