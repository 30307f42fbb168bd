"""Turn each group of Values into a card, and the uses between groups into edges."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from autograd.engine.backprop import topological_order
from autograd.engine.value import Value
from autograd.notation import Data
from autograd.notation.live import Live
from autograd.notation.names import Names
from autograd.view import wording
from autograd.view.folding import UNFOLDED, Grouping
from autograd.view.picture import Card, Edge, Picture
from autograd.view.recording import Recording
from autograd.view.uses import Use, derivatives_through

MOST_REORDERED = 60  # cards
MOST_PARALLEL_EDGES = 4
MOST_LABELLED_EDGES = 6  # into one folded card
MOST_OPERATIONS = 5000  # a label on an edge is not worth a longer sweep


@dataclass(eq=False)
class CardMaker:
    grouping: Grouping
    names: Names
    kind: Callable[[Value], str]
    gradient: Callable[[Value], Data | None]
    leaves: Mapping[Value, Data] = field(default_factory=dict)  # in place of their own data

    def picture(self, level: str, whole: Recording) -> Picture:
        cards, edges = tuple(self.cards.values()), tuple(self.edges)
        return Picture(cards, edges, level, "", self.names, recording=whole, remade=self._remade)

    def _remade(
        self, leaves: Mapping[Value, Data], gradient: Callable[[Value], Data | None]
    ) -> tuple[dict[str, Card], dict[str, Edge]]:
        maker = replace(self, leaves=leaves, gradient=gradient)
        return {x.id: x for x in maker.cards.values()}, {x.id: x for x in maker.edges}

    def _order(self) -> Iterable[int]:
        """Forward order. Where a small graph leaves a choice, that in which the user wrote it."""
        grouping, values = self.grouping, self.grouping.recording.values
        if grouping.size > MOST_REORDERED:
            return grouping.depths
        place = self.names.places
        named = sorted(
            (x for x in grouping.depths if id(values[x]) in place),
            key=lambda x: place[id(values[x])],
        )
        inputs = {x: sorted(sources) for x, sources in grouping.sources.items()}
        inputs[-1] = [*named, grouping.group_of[-1]]
        return topological_order(-1, inputs.__getitem__)[:-1]

    @cached_property
    def _members(self) -> dict[int, list[int]]:
        members: dict[int, list[int]] = {group: [] for group in self._order()}
        for i, group in enumerate(self.grouping.group_of):
            members[group].append(i)
        return members

    @cached_property
    def _crossings(self) -> dict[int, list[tuple[int, Use]]]:
        """For each group, the uses that enter it, each after the number of its operand."""
        recording, group_of = self.grouping.recording, self.grouping.group_of
        crossings: dict[int, list[tuple[int, Use]]] = {group: [] for group in self._members}
        for i, operands in enumerate(recording.operands):
            for position, operand in operands.items():
                if group_of[operand] != group_of[i]:
                    crossings[group_of[i]].append((operand, Use(recording.values[i], position)))
        return crossings

    @cached_property
    def _used_outside(self) -> set[int]:
        return {operand for uses in self._crossings.values() for operand, _ in uses}

    @cached_property
    def cards(self) -> dict[int, Card]:
        return {group: self._card(f"c{n}", group) for n, group in enumerate(self._members)}

    def _card(self, id: str, group: int) -> Card:
        recording = self.grouping.recording
        members, fold = self._members[group], self.grouping.fold(group)
        values = tuple([recording.values[i] for i in members])
        outputs = tuple(
            [recording.values[i] for i in members if i == group or i in self._used_outside]
        )
        if self.grouping.is_leaf(group):
            kind = self.kind(values[0])
            words = wording.for_leaves(values, kind, self.names)
        elif fold.is_formula:
            kind, words = "result", wording.for_formula(values, self.names)
        elif fold == UNFOLDED:
            kind, words = "result", wording.for_result(values, self.names)
        else:
            kind, words = "folded", wording.for_fold(fold, values, outputs, self.names)

        data = [self.leaves.get(value, recording.data(value)) for value in outputs]
        grads = [self.gradient(value) for value in outputs]
        grad = None
        if any(g is not None for g in grads):
            grad = _join(
                [np.zeros_like(x) if g is None else g for x, g in zip(data, grads, strict=True)]
            )
        tracked = any(value.requires_grad for value in outputs)
        return Card(id, kind, *words, values, outputs, _join(data), grad, tracked)

    @cached_property
    def edges(self) -> list[Edge]:
        found = (edge for group in self.cards for edge in self._edges_into(group))
        return [Edge(f"e{n}", *edge) for n, edge in enumerate(found)]

    def _edges_into(self, group: int) -> Iterator[tuple[str, str, tuple[Use, ...], float | None]]:
        target, group_of = self.cards[group], self.grouping.group_of
        uses = [(self.cards[group_of[operand]], use) for operand, use in self._crossings[group]]
        bundles: dict[Card, list[Use]] = defaultdict(list)
        for source, use in uses:
            bundles[source].append(use)
        is_formula = self.grouping.fold(group).is_formula
        if is_formula or target.kind == "folded":
            slopes = (
                _slopes(target, bundles)
                if is_formula or len(bundles) <= MOST_LABELLED_EDGES
                else {}
            )
            for source, bundle in bundles.items():
                local = slopes.get(source.outputs[0]) if len(source.outputs) == 1 else None
                if len(target.values) == len(bundle) == len(source.outputs) == 1:
                    local = bundle[0].local_derivative()
                yield source.id, target.id, tuple(bundle), local
            return
        for source, use in uses:
            bundle = bundles[source]
            if len(bundle) <= MOST_PARALLEL_EDGES and len(source.outputs) == 1:
                yield source.id, target.id, (use,), use.local_derivative()
            elif use is bundle[0]:
                yield source.id, target.id, tuple(bundle), None


def _slopes(card: Card, sources: Collection[Card]) -> dict[Value, float]:
    """The labels for the edges into a card of many operations, if it puts out one number."""
    output, *others = card.outputs
    if others or output.shape or len(card.values) > MOST_OPERATIONS:
        return {}
    return derivatives_through(output, {x for source in sources for x in source.outputs})


def _join(parts: Sequence[Data]) -> Data:
    """A copy, so that the picture stays as it is when training goes on."""
    if len(parts) == 1 and isinstance(parts[0], Live):
        return parts[0]
    if len(parts) == 1:
        return np.array(parts[0]) if np.ndim(parts[0]) else float(parts[0])
    if all(type(part) is float for part in parts):
        return np.array(parts)
    return np.concatenate([np.ravel(part) for part in parts])
