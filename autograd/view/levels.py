"""Which groupings to try for a recording, from the finest to the coarsest."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from autograd.engine.support.scope import InnerLabel
from autograd.engine.value import Value
from autograd.notation.names import Names
from autograd.notation.variables import ModuleLike
from autograd.view.folding import Grouping
from autograd.view.naming import between_names, by_formulas
from autograd.view.recording import Recording, module_of

LEVEL_NAMES = {  # from fine to coarse
    "op": "Every operation",
    "named": "Named quantities",
    "network": "Network",
    "neuron": "Neurons",
    "layer": "Layers",
    "model": "Whole model",
}
LEVELS = tuple(level for level in LEVEL_NAMES if level != "network")  # those that any graph has
MOST_NAMES = 40  # up to so many, none is folded away
MOST_CARDS = 60  # no more fit on a slide
MOST_STAGES = 4
MANY = 5  # from this many on, the closed neurons of a layer share a card


def module_level(module: ModuleLike) -> str:
    """A neuron has only scalar parameters; a layer has no modules inside but neurons."""
    parts = [part for _, part in module.named_modules() if part is not module]
    if parts:
        return "layer" if all(map(is_neuron, parts)) else "model"
    return "neuron" if is_neuron(module) else "layer"


def is_neuron(module: ModuleLike) -> bool:
    shapes = {parameter.shape for _, parameter in module.named_parameters()}
    return shapes == {()} and len(list(module.named_modules())) == 1


@dataclass(eq=False)
class Groupings:
    """The ways to fold one recording, given what the user opened and focused on."""

    recording: Recording
    names: Names
    opened: Collection[ModuleLike]
    focus: Collection[Value]
    kind: Callable[[Value], str]

    @cached_property
    def _module_levels(self) -> dict[int, str]:
        return {key: module_level(module) for key, module in self.recording.modules.items()}

    @cached_property
    def _parents(self) -> dict[int, ModuleLike]:
        return {
            id(inner.module): module_of(outer)
            for calls in self.recording.calls.values()
            for outer, inner in pairwise(calls)
        }

    @cached_property
    def _open(self) -> set[int]:
        """The opened modules, and those around them."""
        chosen = set(map(id, self.opened))
        return {
            key
            for key, module in self.recording.modules.items()
            if chosen and any(id(part) in chosen for _, part in module.named_modules())
        }

    @cached_property
    def _has_repeated_calls(self) -> bool:
        calls = {call for calls in self.recording.calls.values() for call in calls}
        return len(calls) > len(self.recording.modules)

    @cached_property
    def chosen(self) -> list[int]:
        """The numbers of the Values that the user named."""
        values = enumerate(self.recording.values)
        return [i for i, x in values if self.names.chosen(x) and type(x.label) is not InnerLabel]

    def is_named(self, value: Value) -> bool:
        """Whether the named level gives it a card: a module's output counts as a quantity too."""
        return (
            value in self.recording.outputs or value in self.focus or bool(self.names.given(value))
        )

    @cached_property
    def named(self) -> Grouping:
        def is_in_neuron(value: Value) -> bool:
            return self._module_levels.get(id(value.scope.module)) == "neuron"

        return by_formulas(self.recording, self.is_named, is_in_neuron)

    def around_names(self) -> Grouping:
        """A card for each name that the user chose, and as few others as that allows."""
        return self._with_leaves(between_names(self.recording, self._stays))

    def hides_names(self, grouping: Grouping) -> bool:
        """Whether one of a few names is folded away. That of a loop's last repeat may be."""
        if len(self.chosen) > MOST_NAMES:
            return False
        groups = Counter(grouping.group_of[i] for i in self.chosen)
        return any(
            groups[group] > 1 or (i != group and grouping.fold(group).copies == 1)
            for i in self.chosen
            for group in [grouping.group_of[i]]
        )

    def module_levels(self) -> list[str]:
        """Single operations, and the levels at which this recording has modules to close."""
        return [level for level in LEVELS if level in ("op", *self._module_levels.values())]

    def finest(self, level: str) -> Grouping:
        """The picture of a level that the user chose: every call and operation that it shows."""
        if level == "named":
            return self.named
        grouping = self._by_calls(level)
        if self.opened or (
            level != "op" and (self._has_repeated_calls or grouping.size > MOST_CARDS)
        ):
            grouping = self._with_repeats(grouping)
        return grouping if level == "op" else self._with_leaves(grouping)

    def tighter(self, level: str) -> Iterator[Grouping]:
        """Ever smaller pictures of one level. Each keeps the modules that the level shows."""
        if level == "op" and self.recording.modules:
            if len(self.recording.values) - len(self.recording.partial_sums) <= MOST_CARDS:
                yield self.finest(level)
            return
        grouping = self._by_calls(level)
        yield grouping if level == "op" else self._with_leaves(grouping)
        if level == "op":
            yield (grouping := self.without_partial_sums())
            yield grouping.with_expressions(self._stays)
        if level == "op" or self._has_repeated_calls or grouping.size > MOST_CARDS:
            grouping = self._with_repeats(grouping)
            yield self._with_leaves(grouping)
        yield self._with_leaves(grouping := grouping.with_expressions(self._stays))
        if level != "op":
            yield self._with_leaves(grouping.between_modules())

    def staged(self, level: str) -> Iterator[Grouping]:
        """The last resort, which fits whatever the graph is."""
        grouping = self._by_calls(level)
        for stages in range(MOST_STAGES, 0, -1):
            yield self._with_leaves(grouping.with_stages(stages))

    def without_partial_sums(self) -> Grouping:
        """Single operations, with even the sums that have names merged into their totals."""
        return self._by_calls("op").with_sums(self.focus.__contains__)

    def _by_calls(self, level: str) -> Grouping:
        finer = LEVELS[: LEVELS.index(level) + 1]
        closed = {key for key, x in self._module_levels.items() if x in finer} - self._open
        return Grouping.by_calls(self.recording, closed).with_sums(self._stays)

    @cached_property
    def _stays(self) -> Callable[[Value], bool]:
        """Whether the user named a Value, or focused on it."""
        return {*self.focus, *(self.recording.values[i] for i in self.chosen)}.__contains__

    def _with_repeats(self, grouping: Grouping) -> Grouping:
        return grouping.with_repeats(self._family, self.names.paths.__contains__)

    def _with_leaves(self, grouping: Grouping) -> Grouping:
        return grouping.with_leaves(self._sort_of_leaf)

    def _sort_of_leaf(self, leaf: Value) -> str | None:
        stays = self._stays(leaf) if len(self.chosen) <= MOST_NAMES else leaf in self.focus
        return None if stays else self.kind(leaf)

    def _family(self, module: ModuleLike) -> int:
        """A key shared by modules that count as repeats: the many siblings of an opened one."""
        parent = id(self._parents.get(id(module)))
        is_beside = parent in self._open and parent not in map(id, self.opened)
        return parent if is_beside and self._children[parent] >= MANY else id(module)

    @cached_property
    def _children(self) -> Counter[int]:
        return Counter(map(id, self._parents.values()))
