"""The model of a picture: its cards and edges. Every format reads this, and no Value."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from autograd.engine.support.arrays import Shape
from autograd.engine.value import Value
from autograd.notation.names import Names
from autograd.view.recording import Recording
from autograd.view.uses import Use


@dataclass(frozen=True, slots=True, eq=False)
class Card:
    """One Value, a chain of additions, or everything that was folded together."""

    id: str
    kind: str  # parameter, input, result or folded; in a diagram, neuron or caption
    name: str
    operation: str = ""
    detail: str = ""  # how much a folded card holds
    values: tuple[Value, ...] = ()  # in forward order
    outputs: tuple[Value, ...] = ()  # those of `values` that other cards use
    data: Any = None  # of the outputs, joined into one vector if there are several
    grad: Any = None  # likewise; None until it is computed
    tracked: bool = False  # whether it can have a gradient at all
    position: tuple[float, float] | None = None  # in a diagram: along the layers, and across
    mark: str = "∂"  # what stands before `grad`. Forward mode puts a tangent there, marked ∂/∂x
    digits: int | None = None  # decimal places, if the user chose them

    @property
    def value(self) -> Value | None:
        """The Value that the card shows, if it shows only one."""
        return self.outputs[0] if len(self.outputs) == 1 else None

    @property
    def is_leaf(self) -> bool:
        return self.values[0].op is None


@dataclass(frozen=True, slots=True, eq=False)
class Edge:
    id: str
    source: str
    target: str
    uses: tuple[Use, ...] = ()
    local: float | None = None  # the derivative of target by source, where one number gives it
    weight: float | None = None  # in a diagram: the number that colours this connection
    digits: int | None = None  # as on a card


class Unit(NamedTuple):
    """A circle of a network, and the cards around it, by their ids."""

    id: str
    wires: tuple[tuple[str, str], ...] = ()  # for each input of a neuron: its unit, and its weight
    before: tuple[str, ...] = ()  # a neuron's bias
    after: tuple[str, ...] = ()  # a neuron's weighted sum if it has a name, or a loss's targets
    activation: str = ""
    total: float = 0.0  # the weighted sum...
    summed: Value | None = None  # ...and the Value that holds it
    note: str = ""  # a bias or targets that are plain numbers


@dataclass(frozen=True, eq=False)
class Wiring:
    """How the cards of a picture make a network."""

    columns: tuple[tuple[Unit, ...], ...]  # the inputs, the layers, then the loss
    cards: Mapping[str, Card]  # with all their numbers, even in a picture that hides some
    origins: Mapping[Value, tuple[Value, Shape]]  # for a copy of an entry: its Value and index

    @cached_property
    def units(self) -> dict[str, Unit]:
        return {unit.id: unit for column in self.columns for unit in column}

    @cached_property
    def unit_of(self) -> dict[str, str]:
        """The unit in which an edge into each card ends."""
        return {id: unit.id for unit in self.units.values() for id in (unit.id, *unit.after)}

    @cached_property
    def weights(self) -> dict[tuple[str, str], str]:
        """The weight between two units."""
        return {(x, unit.id): weight for unit in self.units.values() for x, weight in unit.wires}

    def gathered(self, entries: Mapping[Value, Any]) -> dict[Value, Any]:
        """Numbers for the picture's Values, put back into the arrays that those are entries of."""
        wholes: dict[Value, Any] = {}
        for value, number in entries.items():
            whole, index = self.origins.get(value, (value, ()))
            if index:
                wholes.setdefault(whole, np.array(whole.raw))[index] = number
            else:
                wholes[whole] = number
        return wholes

    def is_implied(self, edge: Edge) -> bool:
        """Whether an edge needs no line: a weight's lies on its wire, and a far one would cross."""
        unit = self.units[self.unit_of[edge.target]]
        if edge.source in self.units:
            return not unit.wires and self.cards[edge.source].is_leaf
        return edge.source not in (*unit.before, *unit.after[:1])


@dataclass(frozen=True, eq=False)
class Picture:
    cards: tuple[Card, ...]  # in forward order
    edges: tuple[Edge, ...]
    level: str
    note: str  # what was folded or left out
    names: Names
    levels: Sequence[str] = ()  # those at which this graph looks different
    wiring: Wiring | None = None  # at the network level
    # For a live page: all that is behind the picture, and its parts with other data and gradients.
    recording: Recording | None = None
    remade: Callable[..., tuple[dict[str, Card], dict[str, Edge]]] | None = None

    @property
    def is_diagram(self) -> bool:
        """Whether this is a model's diagram, whose cards come with their positions."""
        return self.cards[0].position is not None

    @property
    def root(self) -> Value:
        """The result. In a network, it may be a copy that was worked out entry by entry."""
        return self.cards[-1].values[-1]

    def origin(self, value: Value) -> tuple[Value, Shape]:
        """The user's own Value behind one of the picture's, and which entry of it that is."""
        return self.wiring.origins.get(value, (value, ())) if self.wiring else (value, ())

    @cached_property
    def card_of(self) -> dict[Value, Card]:
        return {value: card for card in self.cards for value in card.values}

    @cached_property
    def ranks(self) -> dict[str, int]:
        """How many steps before the result each card stands."""
        ranks = dict.fromkeys((card.id for card in self.cards), 0)
        for edge in reversed(self.edges):
            ranks[edge.source] = max(ranks[edge.source], ranks[edge.target] + 1)
        return ranks

    @cached_property
    def largest_weight(self) -> float:
        weights = [abs(edge.weight) for edge in self.edges if edge.weight is not None]
        return max(filter(math.isfinite, weights), default=0.0)

    def with_digits(self, digits: int | None) -> Picture:
        """The same picture, with its numbers to so many decimal places."""
        cards = tuple(replace(card, digits=digits) for card in self.cards)
        edges = tuple(replace(edge, digits=digits) for edge in self.edges)
        wiring = self.wiring and replace(self.wiring, cards={card.id: card for card in cards})
        return replace(self, cards=cards, edges=edges, wiring=wiring)

    def strength(self, edge: Edge) -> float:
        """A connection's weight on a scale from −1 to 1."""
        if edge.weight is None or math.isnan(edge.weight):
            return 0.0
        return max(-1.0, min(1.0, edge.weight / (self.largest_weight or 1)))
