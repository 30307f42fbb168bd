"""The steps of forward mode: each value, then its tangent, and at the end what the mode costs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from autograd.engine.op import Elementwise
from autograd.notation import Data
from autograd.notation.operations import product_form, recorded
from autograd.notation.symbolic import ONE, ZERO, NamedInput, Unwritable, simplified, written
from autograd.notation.tree import Line, Math, make, numbers, several
from autograd.teach.steps.forward import forward_steps
from autograd.teach.steps.step import Step, Story
from autograd.teach.steps.vocabulary import Vocabulary, answer, equals, listed
from autograd.view.picture import Card, Edge, Picture
from autograd.view.tangents import Tangents, probe_like, pushed
from autograd.view.uses import Use, tracked_uses

DOT = "\u0307"
_ONE_LETTER = re.compile(r"([^\W\d_])([0-9₀-₉]*|_\w+|\[\d+\])")  # x, w1, h_t or x[0]

Term = tuple[Math, Math | None]  # in names, and in numbers unless it has arrays


@np.errstate(all="ignore")
def forward_mode(tangents: Tangents, graph: Picture) -> Story:
    words = Vocabulary(graph)
    table = _Table(words, tangents)
    title = "Forward mode for ", make("partial", words.name(words.root), table.variable)
    return Story(title, words.picture(), tuple(table.steps()))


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
            listed(seeds),
            (("The tangent of any ", any_value, " is ", meaning, ".", *why),),
            cards=tuple(card.id for card in cards),
        )

    def _tangent(self, card: Card) -> Step:
        words = self.words
        edges = [x for x in words.edges_into[card.id] if words.cards[x.source].grad is not None]
        if card.kind == "result":
            terms = self._of_operation(card, {use for edge in edges for use in edge.uses})
        else:
            terms = [self._through_fold(card, edge) for edge in edges]
        sides = [_sum([rule for rule, _ in terms]).inked("local").ask()] if terms else []
        worked = [term for _, term in terms if term]
        if terms and len(worked) == len(terms):
            sides.append(_sum(worked).ask())
        name = words.card_name(card)
        return Step(
            "tangent",
            "tangent",
            ("Forward through ", words.equation(card)),
            equals(self.dotted(name).inked("target"), *sides, answer(card.grad)),
            () if terms else (("The pass starts at ", name, "."),),
            card.grad,
            card.value,
            total=card.grad,
            received=1,
            expected=1,
            cards=(card.id,),
            edges=tuple(edge.id for edge in edges),
        )

    def _of_operation(self, card: Card, shown: set[Use]) -> list[Term]:
        tracked = tracked_uses(card.values)
        uses = [use for use in self.words.uses(card) if use in shown and use in tracked]
        if len(uses) > 1 and len(card.values) == 1 and (whole := self._linear(uses)):
            return [(whole, None)]
        return list(map(self._term, uses))

    def _operand(self, use: Use) -> NamedInput:
        """The tangent of an operand."""
        name = self.dotted(self.words.name(use.operand))
        return NamedInput(self.tangents.values[use.operand], name.inked("upstream"))

    def _term(self, use: Use) -> Term:
        """What one operand adds: the local derivative times its tangent."""
        words, tangent = self.words, self._operand(use)
        symbolic = words.symbolic(use.result)
        jacobian = make("partial", words.name(use.result), words.name(use.operand))
        try:
            if symbolic.has_local:
                local = symbolic.local(use.position)
                rule = _times(product_form([local, tangent]), written(local), tangent.math)
                worked = _times("times", written(local, numeric=True), _numbers(tangent.example))
                return rule, None if use.result.shape else worked
            if linear := self._linear([use]):
                return linear, None
            if not use.result.shape and len(tangent.shape) == 1:
                gradient = written(symbolic.vjp(use.position, NamedInput(1.0, ONE)))
                return make("dot", make("transpose", gradient), tangent.math), None
            if use.result.shape == tangent.shape and _is_symmetric(use):  # as a softmax's is
                return written(symbolic.vjp(use.position, tangent)), None
        except Unwritable:
            pass
        slope = None if use.result.shape or tangent.shape else use.local_derivative()
        return _by_jacobian(jacobian, slope, tangent)

    def _linear(self, uses: Sequence[Use]) -> Math | None:
        """The op itself on the tangents, if it is linear in these operands, as W·x is in x."""
        record = uses[0].record
        if isinstance(record.op, Elementwise):
            return None
        for sign in (1, -1):  # a maximum may pass for linear in one direction
            probes = {use.position: sign * probe_like(use.operand, use.position) for use in uses}
            operands = [probes.get(i, x) for i, x in enumerate(record.saved)]
            try:
                out = record.op.forward(*operands, **record.settings)
            except Exception:  # the probe is outside the op's domain
                return None
            if not _agree(out, sum(pushed(use, probes[use.position]) for use in uses)):
                return None
        symbolic = self.words.symbolic(uses[0].result)
        inputs = list(symbolic.inputs)
        for use in uses:
            inputs[use.position] = self._operand(use)
        try:
            return written(inputs[0].apply(record.op, tuple(inputs), record.settings))
        except Unwritable:
            return recorded(record, [x.math for x in inputs])

    def _through_fold(self, card: Card, edge: Edge) -> Term:
        source = self.words.cards[edge.source]
        name = self.words.card_name(source)
        tangent = NamedInput(source.grad, self.dotted(name).inked("upstream"))
        return _by_jacobian(make("partial", self.words.card_name(card), name), edge.local, tangent)

    def _cost(self) -> Step:
        result, name = self.words.graph.cards[-1], self.words.name(self.words.root)
        inputs, outputs = sum(x.size for x in self.tangents.inputs), self.tangents.result.size
        found = make("partial", name, self.variable).inked("target")
        notes = (
            (f"Forward mode takes one pass for each input number: {_passes(inputs)} here.",),
            (f"Reverse mode takes one for each output number: {_passes(outputs)} here.",),
        )
        return Step(
            "cost",
            "cost",
            ("What this pass found, and how many give every derivative",),
            equals(found, answer(result.grad)),
            notes,
            cards=(result.id,),
        )


def _passes(n: int) -> str:
    return f"{n:,} pass{'' if n == 1 else 'es'}"


def _numbers(tangent: Data) -> Math:
    return numbers(tangent).inked("upstream")


def _times(form: str, local: Math, tangent: Math) -> Math:
    return ZERO if local == ZERO else simplified(make(form, local, tangent))


def _by_jacobian(jacobian: Math, slope: float | None, tangent: NamedInput) -> Term:
    rule = make("chain", jacobian, tangent.math)
    if slope is None:
        return rule, None
    return rule, make("times", numbers(slope), _numbers(tangent.example))


def _sum(terms: Sequence[Math]) -> Math:
    def plus(total: Math, term: Math) -> Math:
        if term.form == "negative":
            return make("subtract", total, *term.parts)
        return make("add", total, term)

    whole = several("add", terms)
    return reduce(plus, whole.parts) if terms[1:] else whole


def _is_symmetric(use: Use) -> bool:
    """Whether the VJP is also the JVP."""
    probe = probe_like(use.operand)
    return _agree(use.contribution(probe), pushed(use, probe))


def _agree(a: Data, b: Data) -> bool:
    return bool(np.max(np.abs(np.subtract(a, b)), initial=0) < 1e-4 * np.max(np.abs(b), initial=0))
