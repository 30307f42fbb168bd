"""What the things in one picture are called in formulas."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import Any

from autograd.op import shape_of
from autograd.teach import maths
from autograd.teach.formulas import Formulas, constant
from autograd.teach.maths import Math, make
from autograd.value import Value
from autograd.view import Card, Edge, Graph, notation

Use = tuple[Value, int]  # a result, and the position of one of its operands


class Vocabulary:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.root = graph.cards[-1].values[-1]
        self.cards = {card.id: card for card in graph.cards}
        self.captions = Counter(card.name for card in graph.cards)
        self.edge_of = {use: edge for edge in graph.edges for use in edge.uses}
        self.edges_into: dict[str, list[Edge]] = defaultdict(list)
        for edge in graph.edges:
            self.edges_into[edge.target].append(edge)
        self._places = {x: i for card in graph.cards for i, x in enumerate(card.outputs)}
        self._formulas: dict[Value, Formulas] = {}

    def name(self, value: Value) -> Math:
        names, card = self.graph.names, self.graph.card_of.get(value)
        if names.given(value):
            return make("name", names[value])
        if card and value not in self._places:  # inside a Σ, where only its rule needs a name
            return maths.DOTS
        if card and len(card.outputs) > 1:
            return make("apply", self.card_name(card), make("words", f"[{self._places[value]}]"))
        made_up = names[value]
        if made_up.isascii() and made_up.isalnum():  # a symbol, not an expression such as w·x
            return make("name", made_up)
        return self._formulas_with(value, maths.DOTS).forward()

    def card_name(self, card: Card) -> Math:
        if len(card.outputs) == 1:
            return self.name(card.outputs[0])
        return make("name", self.symbols.get(card, card.name))

    @cached_property
    def symbols(self) -> dict[Card, str]:
        """θ₁, h₁ and so on, for the cards of many Values whose captions are no names."""
        captions = self.captions
        numbers: dict[str, Iterator[int]] = defaultdict(lambda: count(1))
        symbols = {}
        sources = [self.cards[edge.source] for edge in self.graph.edges]
        for card in dict.fromkeys(sources):
            is_name = card.kind != "folded" or card.operation
            if len(card.outputs) == 1 or (
                is_name and " " not in card.name and captions[card.name] == 1
            ):
                continue
            letter = {"parameter": "θ", "input": "x"}.get(card.kind, "h")
            fresh = (letter + notation.lowered(str(n)) for n in numbers[letter])
            symbols[card] = next(symbol for symbol in fresh if symbol not in captions)
        return symbols

    def picture(self) -> Graph:
        """The graph, with each symbol written on its card."""
        cards = [
            replace(card, name=self.symbols[card], operation=card.operation or card.name)
            if card in self.symbols
            else card
            for card in self.graph.cards
        ]
        return replace(self.graph, cards=tuple(cards))

    def gradient(self, name: Math) -> Math:
        return make("partial", self.name(self.root), name)

    def formulas(self, value: Value) -> Formulas:
        if value not in self._formulas:
            self._formulas[value] = self._formulas_with(value, self.name(value))
        return self._formulas[value]

    def _formulas_with(self, value: Any, out: Math) -> Formulas:
        return Formulas(value.record, [self.operand(*use) for use in _uses_of(value)], out)

    def operand(self, value: Value, position: int) -> Math:
        record: Any = value.record
        x, data = record.operands[position], record.saved[position]
        if isinstance(x, Value):
            return self.name(x)
        if edge := self.edge_of.get((value, position)):  # a plain array with a card of its own
            return self.card_name(self.cards[edge.source])
        text = self.graph.names.term(x).text if shape_of(data) else ""
        return make("name", text) if text.isidentifier() else constant(data)

    def uses(self, card: Card) -> list[Use]:
        """The operands of an operation, or the terms of a Σ, from left to right."""
        found = []
        stack = _uses_of(card.values[-1])[::-1]
        while stack:
            use = stack.pop()
            x = source_of(use)
            if isinstance(x, Value) and self.graph.card_of.get(x) is card:
                stack += _uses_of(x)[::-1]
            else:
                found.append(use)
        return found

    def definition(self, card: Card, numeric: bool = False) -> Math:
        """What a card computes, in the names of its operands or in their numbers."""
        if card.kind == "folded":
            sources = [self.cards[edge.source] for edge in self.edges_into[card.id]]
            what = card.operation or card.name
            function = what if what.replace(" ", "").replace(".", "").isalnum() else "f"
            return maths.call(function, *map(self.card_name, sources))
        if len(card.values) == 1:
            return self.formulas(card.values[0]).forward(numeric)
        terms = [
            maths.numbers(data_of(use)) if numeric else self.operand(*use)
            for use in self.uses(card)
        ]
        return maths.several("add", terms)

    def equation(self, card: Card) -> Math:
        name, definition = self.card_name(card), self.definition(card)
        return name if name == definition else make("equals", name, definition)


def _uses_of(value: Any) -> list[Use]:
    return [(value, position) for position in range(len(value.record.operands))]


def users_in(values: Iterable[Value]) -> dict[Value, list[Use]]:
    """For each Value, its uses by `values` that pass a gradient back."""
    users = defaultdict(list)
    for value in values:
        record = value.record
        for position, source in record.tracked if record else ():
            users[source].append((value, position))
    return users


def source_of(use: tuple[Any, int]) -> Any:
    return use[0].record.operands[use[1]]


def data_of(use: tuple[Any, int]) -> Any:
    """An operand's data as the op read it."""
    return use[0].record.saved[use[1]]


def equals(*sides: Math) -> list[Math]:
    """`a`, `= b`, `= c`, leaving out each side that only repeats the one before."""
    kept = [x for x, before in zip(sides[1:], sides, strict=False) if x[:2] != before[:2]]
    if kept and sides[-1].asked:
        kept[-1] = kept[-1].ask()
    return [sides[0], *(make("=", side) for side in kept)]


def listed(equations: Sequence[Math], most: int = 32) -> tuple[Math, ...]:
    more = make("words", f"and {len(equations) - most:,} more")
    return tuple(equations) if len(equations) <= most + 1 else (*equations[:most], more)
