"""The steps of the forward pass, and of the update that follows the backward one."""

from collections.abc import Iterator, Sequence

import numpy as np

from autograd.engine.support.arrays import shape_of
from autograd.engine.value import Value
from autograd.notation import Data, count
from autograd.notation.numerals import DIGITS
from autograd.notation.tree import Line, Math, given, make, numbers
from autograd.teach.steps.step import Step
from autograd.teach.steps.vocabulary import Vocabulary, answer, equals, listed
from autograd.view.picture import Card

MOST_GIVEN = 64  # inputs, and entries of each: a worksheet is solved from these alone


def forward_steps(words: Vocabulary) -> Iterator[Step]:
    leaves = [card for card in words.graph.cards if card.is_leaf]
    known = [
        *((words.card_name(card), card.data) for card in leaves),
        *_hidden_operands(words).items(),
    ]
    if known:
        facts = [make("equals", name, given(data, MOST_GIVEN)) for name, data in known]
        ids = tuple(card.id for card in leaves)
        meanings = tuple(_meaning(words, x) for x in words.symbols if x.is_leaf)
        yield Step(
            "forward",
            "given",
            ("Start from the inputs",),
            listed(facts, MOST_GIVEN),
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
    if len(card.values) == 1 and (expansion := words.symbolic(card.values[0]).expansion()):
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


def update_steps(words: Vocabulary, cards: Sequence[Card], rate: float) -> Iterator[Step]:
    eta, step_size = make("name", "η"), given(rate)
    title = "Step against the gradient, with ", make("equals", eta, step_size)
    for card in cards:
        name = words.card_name(card)
        new = card.data - rate * card.grad
        move = make("dot", eta, words.gradient(name).inked("upstream"))
        sides, digits = [make("subtract", name, move)], _digits_that_change(card.data, new)
        if not np.ndim(new):
            gradient = numbers(card.grad).inked("upstream")
            move = make("times", step_size, gradient)
            sides.append(make("subtract", numbers(card.data, digits), move).ask())
        first, *rest = equals(*sides, answer(new, digits))
        yield Step(
            "update",
            "update",
            title,
            (name.inked("target"), make("←", first), *rest),
            result=new,
            target=card.value,
            cards=(card.id,),
        )


def _digits_that_change(old: Data, new: Data) -> int:
    """Enough digits to show two of the change: 6.88 − 0.005 must not read as 6.88."""
    change, size = np.max(np.abs(np.subtract(new, old)), initial=0), np.max(np.abs(new), initial=0)
    if not 0 < change < size < np.inf:
        return DIGITS
    return int(np.clip(np.floor(np.log10(size)) - np.floor(np.log10(change)) + 2, DIGITS, 7))
