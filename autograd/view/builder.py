"""Build the picture of the graph behind a result, folded until it can be read."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from operator import attrgetter

from autograd.engine.support.expr import Expr
from autograd.engine.support.scope import collector_paused
from autograd.engine.value import Value
from autograd.errors import DataError, GradientError
from autograd.notation import Data, count, first_few
from autograd.notation.variables import ModuleLike, Variables, caller_variables
from autograd.view.cards import CardMaker
from autograd.view.faces import best_fit
from autograd.view.folding import Grouping
from autograd.view.levels import LEVELS, MOST_CARDS, Groupings
from autograd.view.options import Chosen, check_choice, listed
from autograd.view.picture import Picture
from autograd.view.recording import Recording

LEGIBLE, READABLE, COMFORTABLE = 5, 7, 10  # points, on a slide
FEW_CARDS = 16
INPUT_NAME = re.compile(r"([xXyYt]|input|target|label)s?([\d_\[₀-₉].*)?")


def check_uncompiled(function: str, result: Value) -> None:
    """Inside a compiled function there are no numbers to show."""
    if isinstance(result.raw, Expr):
        raise GradientError(
            f"a compiled function keeps no graph to {function}: run it uncompiled, as in "
            "step.__wrapped__(...)"
        )


def picture_of(
    root: Value,
    *,
    level: str | None = None,
    open: Chosen = None,
    focus: Chosen = None,
    parameters: Chosen = None,
    gradients: Mapping[Value, Data] | None = None,
    variables: Variables | None = None,
    distinct: bool = False,
) -> Picture:
    """The cards and edges of `root`'s graph. See `draw` for the options.

    `gradients` stands in for the Values' own, and `variables` for the caller's. `distinct`
    numbers the Values that share a name.
    """
    check_choice("level", level, (*LEVELS, None))
    check_uncompiled("draw", root)
    variables = caller_variables() if variables is None else variables
    with collector_paused():
        builder = _Builder(root, variables, gradients)
        if distinct:
            builder.names.tell_apart(builder.whole.values)
        builder.choose(open, focus, parameters)
        return builder.at(level)


class _Builder:
    def __init__(self, root: Value, variables: Variables, gradients: Mapping[Value, Data] | None):
        self.whole = self.recording = Recording.of(root)
        self.names = self.whole.names(variables)
        self.gradient = attrgetter("raw_grad") if gradients is None else gradients.get

    def choose(self, open: Chosen, focus: Chosen, parameters: Chosen) -> None:
        self.focus = dict.fromkeys(self._values(focus))
        if self.focus:
            self.recording = self.whole.downstream_of(self.focus)
        self.parameters = self._parameters(parameters)
        self.opened = [self._module(choice) for choice in listed(open)]
        self.groupings = Groupings(self.recording, self.names, self.opened, self.focus, self.kind)

    def _values(self, chosen: Chosen) -> Iterator[Value]:
        present = dict.fromkeys(self.whole.values if (choices := listed(chosen)) else ())
        for choice in choices:
            if not isinstance(choice, (str, Value)):
                raise DataError(f"the option takes Values or their names, not {choice!r:.40}")
            found = self.names.find(choice, present)
            if not found:
                name = choice if isinstance(choice, str) else self.names.given(choice)
                what = repr(name) if name else "this Value"
                raise DataError(f"the result was not computed from {what}")
            yield from found

    def _module(self, choice: ModuleLike | str) -> ModuleLike:
        called = self.recording.modules.values()
        for module in called:
            if module is choice or (
                isinstance(choice, str) and self.names.module(module) == choice
            ):
                return module
        known = ", ".join(repr(self.names.module(module)) for module in list(called)[:8])
        what = repr(choice if isinstance(choice, str) else self.names.module(choice))
        raise DataError(f"open: {what} is not among the modules in this graph ({known or 'none'})")

    def _parameters(self, chosen: Chosen) -> set[Value]:
        if chosen is not None:
            return set(self._values(chosen))
        leaves = [value for value in self.whole.values if value.op is None]
        declared = {x for x in leaves if x in self.names.paths or type(x).__name__ == "Parameter"}
        return declared or {
            leaf
            for leaf in leaves
            if leaf.requires_grad and not INPUT_NAME.fullmatch(self.names.given(leaf) or "")
        }

    def kind(self, leaf: Value) -> str:
        return "parameter" if leaf in self.parameters else "input"

    def at(self, chosen: str | None) -> Picture:
        if chosen or self.opened:
            level = chosen or "model"
            return self.picture(self.groupings.finest(level), level)
        tried: list[tuple[float, Picture]] = []
        for level, grouping, wanted in self._candidates():
            if grouping.size <= MOST_CARDS:
                graph = self.picture(grouping, level)
                points = best_fit(graph, "LR").points
                if points >= wanted:
                    return graph
                tried.append((points, graph))
        # Nothing fits, as with a very long label: then fold only if that doubles the size.
        best = max((points for points, _ in tried), default=0)
        good = (graph for points, graph in tried if points >= best / 2)
        return next(good, None) or self.picture(grouping, level)

    def _candidates(self) -> Iterator[tuple[str, Grouping, float]]:
        """From fine to coarse: a level, a grouping, and the size of text that it must reach."""
        for level in self.groupings.levels():
            for n, grouping in enumerate(self.groupings.tighter(level)):
                yield level, grouping, self._wanted(n, grouping.size)
        for grouping in self.groupings.staged(level):
            yield level, grouping, READABLE

    def _wanted(self, attempt: int, cards: int) -> float:
        """The size of text below which the next, more folded, grouping is tried."""
        if self.recording.modules:
            return LEGIBLE if self.focus and cards <= FEW_CARDS else READABLE
        if attempt == 0:  # a named partial sum keeps its own card only where that costs nothing
            return COMFORTABLE
        # With no structure to fold by, a few steps in small print say more than none.
        return LEGIBLE if attempt == 1 and cards <= FEW_CARDS else READABLE

    def picture(self, grouping: Grouping, level: str) -> Picture:
        names = self.names.afresh()
        maker = CardMaker(grouping, names, self.kind, self.gradient)
        cards = tuple(maker.cards.values())
        note = " ".join(self._notes(maker, level))
        return Picture(cards, tuple(maker.edges), level, note, names, self.groupings.levels())

    def _notes(self, maker: CardMaker, level: str) -> Iterator[str]:
        grouping = maker.grouping
        folded = {group: card for group, card in maker.cards.items() if card.kind == "folded"}
        if folded:
            folds = [grouping.fold(group) for group in folded]
            ways = {
                "module" if self.opened else level: any(fold.modules for fold in folds),
                "repetition": any(fold.copies > 1 and not fold.modules for fold in folds),
                "expression": any(fold.expression > 1 and not fold.modules for fold in folds),
                "stage": any(fold.is_stage for fold in folds),
            }
            *others, last = (way for way in ways if ways[way])
            operations = count(sum(len(card.values) for card in folded.values()), "operation")
            yield f"{operations} folded by {', '.join(others)}{' and ' if others else ''}{last}."
        elif leaves := sum(len(c.outputs) for c in maker.cards.values() if len(c.outputs) > 1):
            yield f"{leaves:,} leaves folded."
        if self.opened:
            yield f"Open: {', '.join(map(self.names.module, self.opened))}."
        sums = (card for card in maker.cards.values() if card.kind == "result")
        if named := [name for c in sums for x in c.values[:-1] if (name := self.names.chosen(x))]:
            yield f"Folded into Σ: {first_few(named, 3)}."
        if hidden := len(self.whole.values) - len(self.recording.values):
            starts = first_few([maker.names[value] for value in self.focus], 3)
            yield f"Only the paths from {starts}: {count(hidden, 'other value')} hidden."
