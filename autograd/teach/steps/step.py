"""One step of a walkthrough, as data. Every output is written from these."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from autograd.engine.value import Value
from autograd.notation import Data
from autograd.notation.dialects import Dialect, Text
from autograd.notation.tree import Line, Math
from autograd.view.picture import Picture
from autograd.view.tangents import Tangents

PHASES = {
    "forward": "Forward pass",
    "backward": "Backward pass",
    "paths": "Path by path",
    "update": "Update",
    "tangent": "Forward mode",
    "cost": "Forward against reverse",
    "formulas": "Closed formulas",
}
# The colours of a formula, by the role that each has in a picture's theme.
INKS = {"upstream": "grad", "local": "local", "target": "positive", "note": "note"}


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Step:
    phase: str  # a key of PHASES
    kind: str  # such as given, operation, rule or update; docs/explaining.md lists them
    title: Line
    formula: tuple[Math, ...]  # in pieces; a line may break between two
    notes: tuple[Line, ...] = ()
    result: Any = None  # the number or array that the formula ends in

    target: Value | None = None  # whose value or gradient this is, if it is one Value's
    through: Value | None = None  # the result that a gradient comes back through
    upstream: Any = None  # the gradient of `through`
    local: float | None = None  # the local derivative, where the rule is upstream times local
    total: Any = None  # the target's gradient so far
    received: int = 0  # how many contributions `total` holds...
    expected: int = 0  # ...out of how many
    weights: Mapping[Value, Data] | None = None  # the new data of all that an update moves
    holds: Any = True  # on a live page, a symbol for whether the formula suits the numbers

    # Where the step is in the picture, by id.
    cards: tuple[str, ...] = ()  # those that it is about
    via: str | None = None  # the card of `through`
    edges: tuple[str, ...] = ()

    @property
    def is_list(self) -> bool:
        """Whether the pieces are separate equations."""
        are_seeds = self.kind == "tangent" and self.result is None
        return are_seeds or self.kind in ("given", "gradients", "weights")

    @property
    def text(self) -> str:
        """The formula, on one line."""
        return self.written(Text())

    def written(self, dialect: Dialect, comma: str = ", ") -> str:
        """The formula in some markup, with `comma` between separate equations."""
        return (comma if self.is_list else " ").join(map(dialect.formula, self.formula))

    def __repr__(self) -> str:
        return "\n".join([self.text, *(f"  {Text().line(note)}" for note in self.notes)])


@dataclass(frozen=True, eq=False)
class Story:
    """The steps that go with one picture."""

    title: Line
    graph: Picture
    steps: tuple[Step, ...]
    tangents: Tangents | None = None  # in forward mode

    def gradients_shown(self) -> Iterator[dict[str, Data]]:
        """The gradient that each step writes on a card: the sum so far, or finally `card.grad`."""
        cards = {card.id: card for card in self.graph.cards}
        last = {step.cards[0]: step for step in self.steps if step.received}
        for step in self.steps:
            card = cards[step.cards[0]] if step.received else None
            if step.kind == "tangent":
                yield {id: cards[id].grad for id in step.cards}
            elif card and last[card.id] is step:
                yield {card.id: card.grad}
            else:
                yield {card.id: step.total} if card and len(card.outputs) == 1 else {}
