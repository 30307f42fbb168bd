"""The steps of the forward pass."""

from collections.abc import Iterator

import numpy as np

from autograd.engine.support.arrays import shape_of
from autograd.engine.value import Value
from autograd.notation import Data, count
from autograd.notation.tree import Line, Math, given, make
from autograd.teach.steps.step import Step
from autograd.teach.steps.vocabulary import Vocabulary, abridged, answer, equals
from autograd.view.picture import Card

MOST_GIVEN = 64  # inputs, and entries of each: a worksheet is solved from these alone


def forward_steps(words: Vocabulary) -> Iterator[Step]:
    leaves = [card for card in words.graph.cards if card.is_leaf]
    known = [
        *((words.card_name(card), card.data) for card in leaves),
        *_hidden_operands(words).items(),
    ]
    if known:
        is_by_hand = sum(np.size(data) for _, data in known) <= MOST_GIVEN**2
        most = MOST_GIVEN if is_by_hand else 0  # a real model's biases would only fill the page
        facts = [make("equals", name, given(data, most)) for name, data in known]
        ids = tuple(card.id for card in leaves)
        meanings = tuple(_meaning(words, x) for x in words.symbols if x.is_leaf)
        meanings += tuple(words.meanings())
        yield Step(
            "forward",
            "given",
            ("Start from the inputs",),
            abridged(facts, MOST_GIVEN),
            meanings,
            cards=ids,
        )
    for card in words.graph.cards:
        if not card.is_leaf:
            yield _computed(words, card)


def _hidden_operands(words: Vocabulary) -> dict[Math, Data]:
    """The operands with a name and no card: small plain arrays, and what `wrt` leaves out."""
    uses = (use for card in words.graph.cards if card.kind == "result" for use in words.uses(card))
    hidden = ((words.operand(use), use) for use in uses if use not in words.edge_of)
    return {
        name: use.data
        for name, use in hidden
        if isinstance(use.operand, Value) or name.form == "name"
    }


def _meaning(words: Vocabulary, card: Card) -> Line:
    """What a symbol such as θ₁ stands for."""
    edges = (edge for edge in words.graph.edges if edge.source == card.id)
    user = words.cards[max(edges, key=lambda edge: len(edge.uses)).target]
    return words.card_name(card), f" holds the {card.kind}s of {user.operation or user.name}."


def _computed(words: Vocabulary, card: Card) -> Step:
    name = words.card_name(card)
    sides = [name.inked("target"), words.definition(card)]
    notes: list[Line] = []
    if card.kind == "folded":
        notes.append(folded_note(card))
    elif not any(shape_of(use.data) for use in words.uses(card)):
        sides.append(words.definition(card, numeric=True).ask())
        if words.is_formula(card) and (last := words.symbolic(card.values[-1])).is_activation:
            sides.append(last.forward(numeric=True).ask())  # with its argument worked out
    expansion = words.symbolic(card.values[0]).expansion() if len(card.values) == 1 else None
    if expansion and expansion != sides[1]:
        notes.append((make("equals", words.symbolic(card.values[0]).forward(), expansion),))
    return Step(
        "forward",
        "fold" if card.kind == "folded" else "operation",
        ("Compute ", name),
        equals(*sides, answer(card.data)),
        tuple(notes),
        card.data,
        card.value,
        cards=(card.id,),
        edges=tuple(edge.id for edge in words.edges_into[card.id]),
    )


def folded_note(card: Card) -> Line:
    operations = count(len(card.values), "operation")
    return (f"{operations} folded into one step: {card.operation or card.name}",)
