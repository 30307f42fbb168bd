"""The steps of forward mode: each value, then its tangent, and at the end what the mode costs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from autograd.notation import count
from autograd.notation.jvp import jvp
from autograd.notation.live import now
from autograd.notation.symbolic import (
    NamedInput,
    Unwritable,
    example_of,
    holds,
    written,
)
from autograd.notation.tree import Line, Math, make, numbers, several
from autograd.teach.steps.forward import forward_steps
from autograd.teach.steps.rules import Rule
from autograd.teach.steps.step import Step, Story
from autograd.teach.steps.vocabulary import Vocabulary, abridged, answer, equals
from autograd.view.picture import Card, Edge, Picture
from autograd.view.tangents import Tangents

DOT = "\u0307"
# x, w1, h_t, x[0] or W⁽¹⁾₂₁
_ONE_LETTER = re.compile(r"([^\W\d_])((?:⁽\w+⁾)?[0-9₀-₉]*|_\w+|\^?\[\d+\])")


@np.errstate(all="ignore")
def forward_mode(tangents: Tangents, graph: Picture) -> Story:
    words = Vocabulary(graph)
    table = _Table(words, tangents)
    title = "Forward mode for ", make("partial", words.name(words.root), table.variable)
    return Story(title, words.picture(), tuple(table.steps()), tangents)


class _Table:
    """Makes the steps. Each tangent follows its value, so that the two are one row of a table."""

    def __init__(self, words: Vocabulary, tangents: Tangents) -> None:
        self.words, self.tangents = words, tangents
        self.variable = make("name", tangents.variable(words.graph))

    def steps(self) -> Iterator[Step]:
        for step in forward_steps(self.words):
            yield replace(step, phase="tangent")
            cards = [self.words.cards[id] for id in step.cards]
            if tracked := [card for card in cards if card.grad is not None]:
                yield self._seeds(tracked) if step.is_list else self._tangent(*tracked)
        yield self._cost()

    def dotted(self, name: Math) -> Math:
        """ẋ for x, and (W·x)˙ for W·x. A word has no place for a dot, so it gets ∂net/∂x."""
        if name.form != "name":
            return make("dotted", name)
        if parts := _ONE_LETTER.fullmatch(name.parts[0]):
            return make("name", parts[1] + DOT + parts[2])
        return make("partial", name, self.variable)

    def _seeds(self, cards: Sequence[Card]) -> Step:
        seeds = [
            make("equals", self.dotted(self.words.card_name(card)), numbers(card.grad))
            for card in cards
        ]
        any_value = make("name", "v")
        meaning = make("equals", self.dotted(any_value), make("partial", any_value, self.variable))
        why: Line = (" Only ", self.variable, " moves.")
        if self.tangents.entry is None:
            why = (" Each input moves by ", self.variable, " times its seed.")
        return Step(
            "tangent",
            "tangent",
            ("Seed the tangents",),
            abridged(seeds),
            (("The tangent of any ", any_value, " is ", meaning, ".", *why),),
            cards=tuple(card.id for card in cards),
        )

    def _tangent(self, card: Card) -> Step:
        words = self.words
        edges = [x for x in words.edges_into[card.id] if words.cards[x.source].grad is not None]
        rule = self._rule(card, edges) if edges else Rule([], [])
        sides = [side.ask() for side in rule.sides]
        name = words.card_name(card)
        return Step(
            "tangent",
            "tangent",
            ("Forward through ", words.equation(card)),
            equals(self.dotted(name).inked("target"), *sides, answer(card.grad)),
            () if edges else (("The pass starts at ", name, "."),),
            card.grad,
            card.value,
            total=card.grad,
            received=1,
            expected=1,
            holds=rule.holds,
            cards=(card.id,),
            edges=tuple(edge.id for edge in edges),
        )

    def _rule(self, card: Card, edges: Sequence[Edge]) -> Rule:
        """The chain rule into one card: in names and, between numbers, in numbers too."""
        sources = {self.words.cards[edge.source]: edge for edge in edges}
        tangents = {
            x: NamedInput(x.grad, self.dotted(self.words.card_name(x)).inked("upstream"))
            for x in sources
        }
        is_scalar = not any(np.ndim(x.data) for x in (card, *sources))
        if card.kind == "result" and all(x.value is not None for x in sources):
            with suppress(Unwritable):
                rule = jvp(self.words.formula(card), {x.outputs[0]: tangents[x] for x in sources})
                # A formula can disagree with the engine, as it does at 0 × ∞.
                if np.allclose(example_of(rule), now(card.grad), rtol=1e-3):
                    sides = [written(rule), written(rule, numeric=True)][: 1 + is_scalar]
                    return Rule(sides, [], holds=holds(rule, card.grad))
        out, names, worked = self.words.card_name(card), [], []
        for x, edge in sources.items():
            names.append(
                make("chain", make("partial", out, self.words.card_name(x)), tangents[x].math)
            )
            if is_scalar and edge.local is not None and len(sources) == len(edges):
                worked.append(make("times", numbers(edge.local), numbers(x.grad).inked("upstream")))
        return Rule([several("add", x) for x in (names, worked) if len(x) == len(sources)], [])

    def _cost(self) -> Step:
        result, name = self.words.graph.cards[-1], self.words.name(self.words.root)
        inputs, outputs = sum(x.size for x in self.tangents.inputs), self.tangents.result.size
        found = make("partial", name, self.variable).inked("target")
        notes = (
            (f"Forward mode takes one pass for each input number: {count(inputs, 'pass')} here.",),
            (f"Reverse mode takes one for each output number: {count(outputs, 'pass')} here.",),
        )
        return Step(
            "cost",
            "cost",
            ("The result, and the cost of the whole gradient",),
            equals(found, answer(result.grad)),
            notes,
            cards=(result.id,),
        )
