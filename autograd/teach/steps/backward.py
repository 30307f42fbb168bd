"""The steps of the backward pass: one for each edge, in the order that the gradient flows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from autograd.engine.backprop import broadcast_axes
from autograd.engine.support.arrays import shape_of
from autograd.engine.value import Value
from autograd.notation import Data, dimensions
from autograd.notation.numerals import Array
from autograd.notation.tree import Line, Math, call, make, numbers
from autograd.teach.steps.named import Cancellations, named_rule
from autograd.teach.steps.rules import GLOSSARY, Rule, array_rule, folded_rule, scalar_rule
from autograd.teach.steps.step import Step
from autograd.teach.steps.vocabulary import Vocabulary, abridged, answer, equals
from autograd.view.picture import Card, Edge
from autograd.view.uses import Use, tracked_uses


class Flow(NamedTuple):
    """The gradient that goes back along one edge, out of `card`."""

    card: Card
    edge: Edge
    uses: tuple[Use, ...]
    sources: list[Value]


class Backward:
    """Makes the steps, and keeps each Value's running sum as contributions arrive."""

    def __init__(self, words: Vocabulary, gradients: Mapping[Value, Data]) -> None:
        self.words = words
        self.gradients = gradients
        cards = [card for card in reversed(words.graph.cards) if not card.is_leaf]
        if any(map(words.is_formula, cards)):  # layer by layer, and o₁ before o₂
            cards.reverse()
            cards.sort(key=lambda card: words.graph.ranks[card.id])
        self.titles = {card: ("Back through ", words.equation(card)) for card in cards}
        self.flows = [flow for card in cards for flow in self._flows(card)]
        self.repeats = Counter((flow.card, flow.sources[0]) for flow in self.flows)
        self.expected = Counter(x for flow in self.flows for x in flow.sources)
        self.received: Counter[Value] = Counter()
        self.totals: dict[Value, Data] = {}
        self.cancellations = Cancellations(words)

    def _flows(self, card: Card) -> Iterator[Flow]:
        edge_of = self.words.edge_of
        tracked = tracked_uses(value for value in card.values if value in self.gradients)
        if card.kind == "folded" or self.words.is_formula(card):
            bundles = [edge.uses for edge in self.words.edges_into[card.id]]
        else:
            bundles = [(use,) for use in self.words.uses(card) if use in edge_of]
        for bundle in bundles:
            if uses := tuple(use for use in bundle if use in tracked):
                sources = list(dict.fromkeys(tracked[use] for use in uses))
                yield Flow(card, edge_of[uses[0]], uses, sources)

    def steps(self) -> Iterator[Step]:
        yield self._seed()
        explained: set[Line] = set()
        for flow in self.flows:
            for step in self._along(flow):
                yield replace(step, notes=tuple(x for x in step.notes if x not in explained))
                explained.update((text,) for text in GLOSSARY.values() if (text,) in step.notes)
        if self.flows:
            yield self._summary()

    def _seed(self) -> Step:
        words, card = self.words, self.words.graph.cards[-1]
        gradient = words.gradient(words.name(words.root)).inked("target")
        return Step(
            "backward",
            "seed",
            ("Start at the result",),
            equals(gradient, answer(card.grad)),
            (("From here, each step is the chain rule: upstream gradient × local derivative.",),),
            card.grad,
            words.root,
            total=card.grad,
            received=1,
            expected=1,
            cards=(card.id,),
        )

    def _summary(self) -> Step:
        words = self.words
        cards = [x for x in words.graph.cards if not words.edges_into[x.id] and x.grad is not None]
        found = [
            make("equals", words.gradient(words.card_name(card)), numbers(card.grad).ask())
            for card in cards
        ]
        ids = tuple(card.id for card in cards)
        return Step("backward", "gradients", ("The gradients",), abridged(found), cards=ids)

    def _along(self, flow: Flow) -> Iterator[Step]:
        words, source = self.words, self.words.cards[flow.edge.source]
        parts: dict[Value, Data] = {}
        for use in flow.uses:
            x, part = use.operand, use.contribution(self.gradients[use.result])
            parts[x] = parts[x] + part if x in parts else part
        name = words.name(flow.sources[0]) if len(parts) == 1 else words.card_name(source)
        result = _joined(parts, source)

        kind, rule = "fold" if flow.card.kind == "folded" else "rule", self._rule(flow, name)
        if rule.unreduced is not None and np.size(rule.unreduced) > np.size(result):
            copies = words.gradient(call("copies", name))
            yield self._step(flow, kind, copies, "=", rule, rule.unreduced)
            kind, rule = "broadcast", _sum_over_copies(name, copies, rule.unreduced, result)
        # Books write a whole rule with =, which is right if nothing else adds to it.
        is_formula = words.is_formula(flow.card)
        is_whole = (is_formula or np.ndim(result)) and all(self.expected[x] == 1 for x in parts)
        step = self._step(flow, kind, words.gradient(name), "=" if is_whole else "+=", rule, result)
        step = self._accumulated(step, name, parts)
        if is_formula and step.target is not None:
            notes = self.cancellations.notes(flow.card, step.target, step.expected)
            step = replace(step, notes=(*step.notes, *notes))
        yield step

    def _rule(self, flow: Flow, name: Math) -> Rule:
        card, use = flow.card, flow.uses[0]
        if self.words.is_formula(card) and len(flow.sources) == 1:
            return named_rule(self.words, card, flow.sources[0], flow.edge.local)
        if card.kind == "folded" or self.words.is_formula(card):
            return folded_rule(self.words, card, name, flow.edge.local)
        if use.result.shape or not self.words.symbolic(use.result).has_local:
            return array_rule(self.words, card, use)
        return scalar_rule(self.words, card, use, self.repeats[card, flow.sources[0]] > 1)

    def _step(self, flow: Flow, kind: str, left: Math, sign: str, rule: Rule, result: Data) -> Step:
        card = flow.card
        first, *rest = equals(*rule.sides, answer(result))
        return Step(
            "backward",
            kind,
            self.titles[card],
            (left.inked("target"), make(sign, first), *rest),
            tuple(rule.notes),
            result,
            target=flow.sources[0] if len(flow.sources) == 1 else None,
            through=card.value,
            upstream=card.grad,
            local=rule.local,
            holds=rule.holds,
            cards=(flow.edge.source,),
            via=card.id,
            edges=(flow.edge.id,),
        )

    def _accumulated(self, step: Step, name: Math, parts: Mapping[Value, Data]) -> Step:
        """`step`, with the running sum that it adds to."""
        before = self.totals.get(next(iter(parts)))
        for x, part in parts.items():
            self.totals[x] = self.totals[x] + part if x in self.totals else part
            self.received[x] += 1
        last = max(parts, key=lambda x: (self.expected[x] - self.received[x], self.expected[x]))
        received, expected = self.received[last], self.expected[last]
        total = _joined({x: self.totals[x] for x in parts}, self.words.cards[step.cards[0]])
        notes = step.notes
        if expected > 1:
            sides = [self.words.gradient(name), numbers(total)]
            if before is not None and not np.ndim(total):
                sides.insert(1, make("add", numbers(before), numbers(step.result)))
            running = make("equals", *sides).inked("target")
            note: Line = (f"{received} of {expected} received: ", running)
            if received < expected:
                note += (" so far. ", name, " waits for the rest.") if last.op else (" so far.",)
            notes += (note,)
        return replace(step, notes=notes, total=total, received=received, expected=expected)


def _joined(parts: Mapping[Value, Data], card: Card) -> Data:
    """One Value's gradient as it is; several as one vector, in the order of their card."""
    if len(parts) == 1:
        return next(iter(parts.values()))
    return np.concatenate([np.ravel(parts.get(x, np.zeros(x.shape))) for x in card.outputs])


def _sum_over_copies(name: Math, copies: Math, wide: Array, result: Data) -> Rule:
    arguments = [copies.inked("upstream")]
    if shape := shape_of(result):
        axes = broadcast_axes(wide.shape, shape)
        kept = ", keepdims=True" * (wide.ndim == len(shape))
        arguments.append(make("words", f"axis={axes[0] if len(axes) == 1 else axes}{kept}"))
    why = f" was broadcast to {dimensions(wide.shape)}: its gradient is the sum over the copies."
    return Rule([call("sum", *arguments).ask()], [(name, why)])
