"""The cards of one picture, in formulas: what each is called, and what it computes."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby

from autograd.engine.value import Value
from autograd.notation.dialects import text
from autograd.notation.formula import Formula
from autograd.notation.live import record_of
from autograd.notation.numerals import DIGITS, Data
from autograd.notation.symbolic import SymbolicOp
from autograd.notation.tree import DOTS, Line, Math, call, make, numbers, several, subformulas
from autograd.view.picture import Card, Edge, Picture
from autograd.view.uses import Use, uses_in

MOST_MEANINGS, MEANINGS_A_LINE = 16, 4


class Vocabulary:
    """A Value is called what the picture's `Names` call it, unless it shares a card."""

    def __init__(self, graph: Picture) -> None:
        self.graph = graph
        self.root = graph.root
        self.cards = {card.id: card for card in graph.cards}
        self.captions = Counter(card.name for card in graph.cards)
        self.edge_of = {use: edge for edge in graph.edges for use in edge.uses}
        self.edges_into: dict[str, list[Edge]] = defaultdict(list)
        for edge in graph.edges:
            self.edges_into[edge.target].append(edge)
        self._places = {x: i for card in graph.cards for i, x in enumerate(card.outputs)}
        self._formulas: dict[Card, Formula] = {}
        self._symbolic: dict[Value, SymbolicOp] = {}

    def name(self, value: Value) -> Math:
        names, card = self.graph.names, self.graph.card_of.get(value)
        if card and not names.given(value):
            if value not in self._places:  # inside a Σ, where only its rule needs a name
                return DOTS
            if len(card.outputs) > 1:
                place = make("words", f"[{self._places[value]}]")
                return make("apply", self.card_name(card), place)
        return names.term(value)

    def card_name(self, card: Card) -> Math:
        if len(card.outputs) == 1:
            return self.name(card.outputs[0])
        return make("name", self.symbols.get(card, card.name))

    @cached_property
    def symbols(self) -> dict[Card, str]:
        """θ₁, h₁ and so on, for the cards of many Values whose captions are no names."""
        symbols = {}
        for card in dict.fromkeys(self.cards[edge.source] for edge in self.graph.edges):
            is_name = (card.kind != "folded" or card.operation) and " " not in card.name
            if len(card.outputs) > 1 and not (is_name and self.captions[card.name] == 1):
                letter = {"parameter": "θ", "input": "x"}.get(card.kind, "h")
                symbols[card] = self.graph.names.symbol(letter, card.outputs)
        return symbols

    def picture(self) -> Picture:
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

    def symbolic(self, value: Value) -> SymbolicOp:
        if value not in self._symbolic:
            operands = list(map(self.operand, uses_in(value)))
            self._symbolic[value] = SymbolicOp(record_of(value), operands, self.name(value))
        return self._symbolic[value]

    def is_formula(self, card: Card) -> bool:
        """Whether the card is told as one formula, whose derivatives are multiplied out."""
        return card.kind == "result" and self.graph.level in ("named", "network")

    def formula(self, card: Card) -> Formula:
        if card not in self._formulas:
            self._formulas[card] = Formula(card.values, self.card_name(card), self.operand_at)
        return self._formulas[card]

    def meanings(self) -> list[Line]:
        """What the symbols of the parameters stand for, said once."""
        names = self.graph.names
        shown = (card.value for card in self.graph.cards if card.value in names.weights)
        pairs = [(names.term(x), f" is {names.paths[x]}") for x in shown if x is not None]
        lines: list[Line] = []
        for start in range(0, min(len(pairs), MOST_MEANINGS), MEANINGS_A_LINE):
            line = [part for pair in pairs[start:][:MEANINGS_A_LINE] for part in (", ", *pair)]
            lines.append((*line[1:], "."))
        return lines + [("The others follow in the model's order.",)] * (len(pairs) > MOST_MEANINGS)

    def operand(self, use: Use) -> Math:
        if isinstance(x := use.operand, Value):
            return self.name(x)
        if edge := self.edge_of.get(use):  # a plain array with a card of its own
            return self.card_name(self.cards[edge.source])
        return self.graph.names.operand(use.record, use.position)

    def operand_at(self, result: Value, position: int) -> Math:
        return self.operand(Use(result, position))

    def uses(self, card: Card) -> list[Use]:
        """What a card's operations read from outside it, from left to right."""
        inside = set(map(id, card.values))
        terms: dict[int, list[Use]] = {}  # of each Value inside, by its id
        for value in card.values:
            first, *rest = (
                terms.pop(id(use.operand), [] if id(use.operand) in inside else [use])
                for use in uses_in(value)
            )
            for more in rest:
                first += more
            terms[id(value)] = first
        return terms[id(card.values[-1])]

    def definition(self, card: Card, numeric: bool = False) -> Math:
        """What a card computes, in the names of its operands or in their numbers."""
        if card.kind == "folded":
            sources = [self.cards[edge.source] for edge in self.edges_into[card.id]]
            what = card.operation or card.name
            function = what if what.replace(" ", "").replace(".", "").isalnum() else "f"
            return call(function, *map(self.card_name, sources))
        if self.is_formula(card):
            return self.formula(card).forward(numeric)
        if len(card.values) == 1:
            return self.symbolic(card.values[0]).forward(numeric)
        terms = [numbers(use.data) if numeric else self.operand(use) for use in self.uses(card)]
        return several("add", terms)

    def equation(self, card: Card) -> Math:
        name, definition = self.card_name(card), self.definition(card)
        return name if name == definition else make("equals", name, definition)


def appearance(x: Math) -> object:
    """A key that is equal for formulas that read alike. Numbers do if they round alike."""
    is_numbers = x.form in ("number", "constant", "negative", "square brackets", "matrix")
    is_numbers = is_numbers and not any(part.form == "live" for part in subformulas(x))
    return text(x) if is_numbers else (x.form, x.parts)


def equals(*sides: Math) -> tuple[Math, ...]:
    """`a`, `= b`, `= c`, leaving out each side that only repeats the one before."""
    first, *rest = (next(same) for _, same in groupby(sides, appearance))
    if rest and sides[-1].asked:
        rest[-1] = rest[-1].ask()
    return first, *(make("=", side) for side in rest)


def answer(x: Data, digits: int = DIGITS) -> Math:
    """The numbers that a step ends in, which a worksheet leaves blank."""
    return numbers(x, digits).inked("target").ask()


def abridged(equations: Sequence[Math], most: int = 32) -> tuple[Math, ...]:
    more = make("words", f"and {len(equations) - most:,} more")
    return tuple(equations) if len(equations) <= most + 1 else (*equations[:most], more)
