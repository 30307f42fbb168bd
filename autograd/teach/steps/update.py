"""One step of gradient descent: which Values move, where to, and what becomes of the loss."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from autograd.engine.value import Value
from autograd.notation import Data
from autograd.notation.live import Live, as_number
from autograd.notation.numerals import digits_of_change
from autograd.notation.tree import Line, Math, either, given, make, numbers
from autograd.teach.passes import Pass
from autograd.teach.steps.step import Step
from autograd.teach.steps.vocabulary import Vocabulary, abridged, answer, equals
from autograd.view.parameters import is_target
from autograd.view.picture import Card, Picture

MOST_WORKED = 4  # with more weights than this, one gets a step and the rest share the next
ETA = make("name", "η")


def update_steps(words: Vocabulary, backward: Pass, rate: float) -> Iterator[Step]:
    leaves = [card for card in words.graph.cards if card.is_leaf]
    if not (weights := _weights(leaves)):
        return
    is_long = len(weights) > MOST_WORKED
    # Numbers get as many digits as the one that changes least, so that they can be compared.
    digits = reduce(np.maximum, (_digits(x, rate) for x in weights if not np.ndim(x.data)), 0)
    first, *rest = (_moved(words, card, rate, digits) for card in weights[: 1 if is_long else None])
    weights = _by_number(weights)
    yield replace(first, notes=(_roles(words, weights, _by_number(leaves)),))
    yield from rest
    if len(weights) > 1:
        new = [_new_weight(words, card, rate, digits, is_long) for card in weights]
        ids = tuple(card.id for card in weights)
        yield Step("update", "weights", ("The new weights",), abridged(new), cards=ids)
    moved = moved_weights(words.graph, backward, rate)
    last, wiring = _new_loss(words, _replayed(backward, moved)), words.graph.wiring
    if wiring and not isinstance(rate, Live):
        moved = wiring.gathered(moved)
    yield replace(last, weights=moved)


def moved_weights(graph: Picture, backward: Pass, rate: float) -> dict[Value, Data]:
    """The data of each weight after the step."""
    weights = _by_number(_weights([card for card in graph.cards if card.is_leaf]))
    return {
        x: data - rate * backward.gradients.get(x, 0.0)
        for card in weights
        for x, data in _as_read(card)
    }


def _as_read(card: Card) -> Iterator[tuple[Value, Data]]:
    """Each Value of a card, with the data that the forward pass read."""
    ends = np.cumsum([x.size for x in card.outputs])
    for x, end in zip(card.outputs, ends, strict=True):
        part = np.ravel(card.data)[end - x.size : end] if len(ends) > 1 else card.data
        is_float = type(x.raw) is float
        yield x, as_number(part) if is_float else np.reshape(part, x.shape).astype(x.dtype)


def _weights(leaves: Sequence[Card]) -> list[Card]:
    """The parameters or, in a function such as x² + y² that has none, its variables."""
    tracked = [card for card in leaves if card.grad is not None]
    parameters = [card for card in tracked if card.kind == "parameter"]
    return parameters or [card for card in tracked if not is_target(card.name)] or tracked


def _by_number(cards: Sequence[Card]) -> list[Card]:
    """w1, w2, w10, b1: in the order of first use, except among names that differ only by number."""
    stems = {card: re.sub(r"[0-9₀-₉]+", "", card.name) for card in cards}
    ranks = {stem: rank for rank, stem in enumerate(dict.fromkeys(stems.values()))}
    return sorted(cards, key=lambda card: (ranks[stems[card]], len(card.name), card.name))


def _roles(words: Vocabulary, weights: Sequence[Card], leaves: Sequence[Card]) -> Line:
    def names(cards: Sequence[Card]) -> Math:
        return make("commas", *abridged([words.card_name(card) for card in cards]))

    moving = set(weights)
    held = [card for card in leaves if card not in moving]
    return (
        "Treated as weights: ",
        names(weights),
        *((". Held fixed: ", names(held)) if held else ()),
        ".",
    )


def _digits(card: Card, rate: float) -> int:
    return digits_of_change(card.data, card.data - rate * card.grad)


def _arithmetic(card: Card, rate: float, digits: int) -> list[Math]:
    """The update in numbers, and its result."""
    new = card.data - rate * card.grad
    digits = _digits(card, rate) if np.ndim(new) else digits
    move = make("times", given(rate), numbers(card.grad).inked("upstream"))
    worked = [] if np.ndim(new) else [make("subtract", numbers(card.data, digits), move).ask()]
    return [*worked, answer(new, digits)]


def _moved(words: Vocabulary, card: Card, rate: float, digits: int) -> Step:
    name = words.card_name(card)
    move = make("dot", ETA, words.gradient(name).inked("upstream"))
    first, *rest = equals(make("subtract", name, move), *_arithmetic(card, rate, digits))
    return Step(
        "update",
        "update",
        ("Step against the gradient, with ", make("equals", ETA, given(rate))),
        (name.inked("target"), make("←", first), *rest),
        result=card.data - rate * card.grad,
        target=card.value,
        cards=(card.id,),
    )


def _new_weight(words: Vocabulary, card: Card, rate: float, digits: int, is_worked: bool) -> Math:
    *worked, new = _arithmetic(card, rate, digits)
    return make("equals", _after(words.card_name(card)), *worked * is_worked, new)


def _after(name: Math) -> Math:
    return make("summary", make("words", "new"), name)


def _new_loss(words: Vocabulary, new: float) -> Step:
    card = words.graph.cards[-1]
    name, old = words.name(words.root), as_number(card.data)
    digits = digits_of_change(old, new)
    before, after = numbers(old, digits), numbers(new, digits)
    ends: Line = (before, " to ", after, ".")
    rises = (" rises from ", *ends, " The step overshot: try a smaller ", ETA, ".")
    neither = either(new == old, (" stays as it was.",), (" has no value at the new weights.",))
    change = either(new < old, (" falls from ", *ends), either(new > old, rises, neither))
    return Step(
        "update",
        "loss",
        ("The same forward pass, with the new weights",),
        equals(_after(name).inked("target"), answer(new, digits)),
        ((name, *change),),
        new,
        words.root,
        cards=(card.id,),
    )


def _replayed(backward: Pass, moved: Mapping[Value, Data]) -> float:
    """The result of the recorded ops, with new data for some leaves. No Value changes."""
    new = dict(moved)
    for value, record in backward.tape.items():
        if record:
            data = list(record.saved)
            for position, x in record.tracked.items():
                data[position] = new.get(x, data[position])
            try:
                new[value] = record.op(*data, **record.settings)
            except ValueError:  # the step left the op's domain
                return np.nan
    return as_number(new[backward.result])
