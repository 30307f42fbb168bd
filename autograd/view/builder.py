"""Build the picture of the graph behind a result, folded until it can be read."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter

import numpy as np

from autograd.engine.support.expr import Expr
from autograd.engine.support.scope import collector_paused
from autograd.engine.value import Value
from autograd.errors import DataError, GradientError
from autograd.notation import Data, count, first_few
from autograd.notation.variables import ModuleLike, Variables, caller_variables
from autograd.view.cards import CardMaker
from autograd.view.faces import best_fit
from autograd.view.folding import Grouping
from autograd.view.levels import LEVEL_NAMES, MOST_CARDS, Groupings
from autograd.view.network.level import Network, best_network
from autograd.view.network.neurons import NoNetwork
from autograd.view.options import Chosen, check_choice, listed
from autograd.view.parameters import guess_parameters
from autograd.view.picture import Picture
from autograd.view.recording import Recording

LEGIBLE, READABLE, COMFORTABLE = 5, 7, 10  # points, on a slide
FEW_CARDS = 16
MOST_WRITTEN_OUT, MOST_NAMED_CARDS = 400, 48  # Values, and cards: the names and a few unnamed parts
FEW_OPERATIONS, SMALL_FORMULA = 6, 16  # all are shown up to so many, with names between and without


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
    stepwise: bool = False,
    network: bool = True,
    recording: Recording | None = None,
) -> Picture:
    """The cards and edges of `root`'s graph. See `draw` for the options.

    `gradients` stands in for the Values' own, and `variables` for the caller's. `stepwise`
    chooses the default level for a walkthrough, whose steps need not fit one slide. `network`
    lets the default be that level. Pictures that share `root`'s `recording` share its stand-ins.
    """
    check_choice("level", level, (*LEVEL_NAMES, None))
    check_uncompiled("draw", root)
    variables = caller_variables() if variables is None else variables
    with collector_paused():
        return _Builder(
            recording or Recording.of(root), variables, focus, parameters, gradients
        ).at(level, listed(open), stepwise, network)


class _Builder:
    def __init__(
        self,
        recording: Recording,
        variables: Variables,
        focus: Chosen,
        parameters: Chosen,
        gradients: Mapping[Value, Data] | None,
    ) -> None:
        self.whole = self.recording = recording
        self.names = self.whole.names(variables)
        self.gradient = attrgetter("raw_grad") if gradients is None else gradients.get
        self.focus = dict.fromkeys(self._values(focus))
        if self.focus:
            self.recording = self.whole.downstream_of(self.focus)
        self.chosen_parameters = None if parameters is None else set(self._values(parameters))
        learnt = self.chosen_parameters
        if learnt is None:
            learnt = guess_parameters(self.whole.values, self.names)
        self.kind: Callable[[Value], str] = lambda leaf: "parameter" if leaf in learnt else "input"
        self.groupings = Groupings(self.recording, self.names, [], self.focus, self.kind)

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

    def _network(self, network: Network) -> Picture:
        graph = network.picture(self.gradient, self.chosen_parameters)
        return replace(graph, levels=self._levels("network"))

    def _levels(self, *more: str) -> list[str]:
        levels = {*self.groupings.module_levels(), "named", *more}
        return [level for level in LEVEL_NAMES if level in levels]

    def at(
        self, level: str | None, open: Sequence[ModuleLike | str], stepwise: bool, network: bool
    ) -> Picture:
        if level == "network":
            if self.focus or open:
                raise NoNetwork("it shows a whole network, with no focus, wrt or open")
            return self._network(Network(self.whole, self.names))
        may_be_network = network and not (level or self.focus or open)
        if may_be_network and (found := best_network(self.whole, self.names)):
            return self._network(found)
        if opened := [self._module(choice) for choice in open]:
            level = level or "model"
            return self.picture(replace(self.groupings, opened=opened).finest(level), level, opened)
        if level := level or self._level_by_hand(stepwise):
            return self.picture(self.groupings.finest(level), level)
        return self._fitted()

    def _level_by_hand(self, stepwise: bool) -> str | None:
        """The level for a graph that a person could have written out, however large its picture."""
        values, groupings = self.recording.values, self.groupings
        if len(values) > MOST_WRITTEN_OUT or (self.recording.modules and not stepwise):
            return None
        results = [value for value in values if value.op]
        has_stages = any(map(groupings.is_named, results[:-1]))
        if has_stages:  # between arrays, even a few ops are better told as whole formulas
            is_small = len(results) <= FEW_OPERATIONS and not any(x.shape for x in values)
        else:
            is_small = len(results) <= SMALL_FORMULA or (stepwise and len(values) <= MOST_CARDS)
        if is_small:
            return "op"
        is_taught = has_stages or stepwise or len(groupings.chosen) >= FEW_CARDS
        return "named" if is_taught and groupings.named.size <= MOST_NAMED_CARDS else None

    def _fitted(self) -> Picture:
        """The finest picture that can be read on a slide, unless that would hide a name."""
        tried: list[tuple[float, Picture]] = []
        for level, grouping, wanted in self._candidates():
            if grouping.size <= MOST_CARDS and not self.groupings.hides_names(grouping):
                graph = self.picture(grouping, level)
                points = best_fit(graph, "LR").points
                if points >= wanted:
                    return graph
                tried.append((points, graph))
        # Nothing fits, as with a very long label: then fold only if that doubles the size.
        best = max((points for points, _ in tried), default=0)
        good = (graph for points, graph in tried if points >= best / 2)
        if found := next(good, None):
            return found
        if self.groupings.hides_names(grouping):
            around = self.groupings.around_names()
            if around.size <= 2 * MOST_CARDS:
                return self.picture(around, "named")
        return self.picture(grouping, level)

    def _candidates(self) -> Iterator[tuple[str, Grouping, float]]:
        """From fine to coarse: a level, a grouping, and the size of text that it must reach."""
        for level in self.groupings.module_levels():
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

    def picture(self, grouping: Grouping, level: str, opened: Sequence[ModuleLike] = ()) -> Picture:
        maker = CardMaker(grouping, self.names, self.kind, self.gradient)
        note = " ".join(self._notes(maker, level, opened))
        return replace(maker.picture(level, self.whole), note=note, levels=self._levels())

    def _notes(self, maker: CardMaker, level: str, opened: Sequence[ModuleLike]) -> Iterator[str]:
        grouping = maker.grouping
        folded = {group: card for group, card in maker.cards.items() if card.kind == "folded"}
        if folded:
            folds = [grouping.fold(group) for group in folded]
            ways = {
                "module" if opened else level: any(fold.modules for fold in folds),
                "repetition": any(fold.copies > 1 and not fold.modules for fold in folds),
                "expression": any(fold.expression > 1 and not fold.modules for fold in folds),
                "stage": any(fold.is_stage for fold in folds),
            }
            *others, last = (way for way in ways if ways[way])
            operations = count(sum(len(card.values) for card in folded.values()), "operation")
            yield f"{operations} folded by {', '.join(others)}{' and ' if others else ''}{last}."
        elif leaves := sum(len(c.outputs) for c in maker.cards.values() if len(c.outputs) > 1):
            yield f"{leaves:,} leaves folded."
        if opened:
            yield f"Open: {', '.join(map(self.names.module, opened))}."
        sums = (card for card in maker.cards.values() if card.kind == "result")
        if named := [name for c in sums for x in c.values[:-1] if (name := self.names.chosen(x))]:
            yield f"Folded into Σ: {first_few(named, 3)}."
        shown = (card.value for card in maker.cards.values() if not np.ndim(card.data))
        if level != "network" and (
            weights := [x for x in shown if x is not None and x in self.names.weights]
        ):
            yield f"{self.names[weights[0]]} is {self.names.paths[weights[0]]}, and so on in order."
        if hidden := len(self.whole.values) - len(self.recording.values):
            starts = first_few([maker.names[value] for value in self.focus], 3)
            yield f"Only the paths from {starts}: {count(hidden, 'other value')} hidden."
