"""Ways to group a recording's Values, so that each group becomes one card.

Each way takes a grouping and gives a coarser one. None of them can create a cycle.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from autograd.engine.backprop import topological_order
from autograd.engine.op import Elementwise
from autograd.engine.support.scope import Scope
from autograd.engine.value import Value
from autograd.notation.live import record_of
from autograd.notation.variables import ModuleLike
from autograd.view.recording import Recording, module_of

DEEPEST_EXPRESSION = 3  # product, sum, activation: a neuron written by hand
FEWEST_LEAVES = 3


def has_parameters(module: ModuleLike) -> bool:
    return any(module.named_parameters())


@dataclass(frozen=True)
class Fold:
    """Why some operations share a card."""

    modules: tuple[ModuleLike, ...] = ()  # the module called, or several that stand side by side
    copies: int = 1
    expression: int = 1  # how deep it is
    is_stage: bool = False
    is_formula: bool = False  # all that it takes to compute one named Value from others


UNFOLDED = Fold()


@dataclass(frozen=True, eq=False)
class Grouping:
    """Which group each Value is in. A group's number is that of its last Value."""

    recording: Recording
    group_of: list[int]
    folds: Mapping[int, Fold] = field(default_factory=dict)
    finer: Grouping | None = None  # what this was joined from: it has fewer links to read

    @classmethod
    def by_calls(cls, recording: Recording, modules: Container[int]) -> Grouping:
        """One group for each outermost call of one of these modules, given by their ids."""
        closed = {
            scope: next((call for call in calls if id(call.module) in modules), None)
            for scope, calls in recording.calls.items()
        }
        last: dict[Scope, int] = {}
        group_of = list(range(len(recording.values)))
        for i in reversed(range(len(group_of))):
            value = recording.values[i]
            if value.op and (call := closed[value.scope]):
                group_of[i] = last.setdefault(call, i)
        sizes = Counter(group_of)
        folds = {
            group: Fold((module_of(call),))
            for call, group in last.items()
            if sizes[group] > 1 or has_parameters(module_of(call))  # a ReLU has nothing to fold
        }
        return cls(recording, group_of, folds)

    @cached_property
    def size(self) -> int:
        return len(self.sources if self.finer else set(self.group_of))

    @cached_property
    def sources(self) -> dict[int, set[int]]:
        """The groups that each group reads."""
        sources: dict[int, set[int]] = defaultdict(set)
        group_of = self.group_of
        links = enumerate(map(dict.values, self.recording.operands))
        for part, operands in self.finer.sources.items() if self.finer else links:
            found = sources[group_of[part]]
            for operand in operands:
                found.add(group_of[operand])
        for group, found in sources.items():
            found.discard(group)
        return dict(sources)

    @cached_property
    def users(self) -> dict[int, list[int]]:
        users: dict[int, list[int]] = {group: [] for group in self.sources}
        for group, sources in self.sources.items():
            for source in sources:
                users[source].append(group)
        return users

    @cached_property
    def depths(self) -> dict[int, int]:
        """The longest path from a leaf to each group, in forward order."""
        depths: dict[int, int] = {}
        for group in topological_order(self.group_of[-1], lambda x: sorted(self.sources[x])):
            deepest = max([depths[source] for source in self.sources[group]], default=0)
            depths[group] = 0 if self.is_leaf(group) else deepest + 1
        return depths

    def is_leaf(self, group: int) -> bool:
        return self.recording.values[group].op is None

    def fold(self, group: int) -> Fold:
        return self.folds.get(group, UNFOLDED)

    def _joined(self, keys: Mapping[int, Hashable], why: Callable[[list[int]], Fold]) -> Grouping:
        """Groups with the same key become one. `why` gets its parts, in the order of `keys`."""
        parts: dict[Hashable, list[int]] = defaultdict(list)
        for group, key in keys.items():
            parts[key].append(group)
        folds, moves = dict(self.folds), {}
        for groups in parts.values():
            if len(groups) > 1:
                moves.update(dict.fromkeys(groups, last := max(groups)))
                folds[last] = why(groups)
        if not moves:
            return self
        return Grouping(self.recording, [moves.get(g, g) for g in self.group_of], folds, self)

    def with_sums(self, stays: Callable[[Value], bool]) -> Grouping:
        """A sum that only feeds another sum of the same shape joins it."""
        values, group_of = self.recording.values, list(self.group_of)
        for i, user in self.recording.partial_sums:
            if group_of[i] == i and i not in self.folds and not stays(values[i]):
                group_of[i] = group_of[user]
        return replace(self, group_of=group_of)

    def with_repeats(
        self, family: Callable[[ModuleLike], Hashable], is_weight: Callable[[Value], bool]
    ) -> Grouping:
        """The same step, taken side by side on different data, becomes one group."""
        values = self.recording.values
        kinds: dict[Hashable, int] = {}
        keys: dict[int, int] = {}
        for group, depth in self.depths.items():
            if not depth:
                continue
            if modules := self.fold(group).modules:
                kind: Hashable = (depth, family(modules[0]))
            else:
                value = values[group]
                calls = self.recording.calls[value.scope]
                # Inside a module, each weight keeps its own step. Outside, any leaf will do.
                sources = frozenset(
                    keys.get(source, -source - 1 if calls and is_weight(values[source]) else None)
                    for source in self.sources[group]
                )
                kind = (depth, value.op, id(calls[-1].module) if calls else None, sources)
            keys[group] = kinds.setdefault(kind, len(kinds))

        def why(groups: list[int]) -> Fold:
            modules = {id(m): m for group in groups for m in self.fold(group).modules}
            return Fold(tuple(modules.values()), copies=len(groups))

        return self._joined(keys, why)

    def with_expressions(self, stays: Callable[[Value], bool]) -> Grouping:
        """An operation that is used once joins its user, and a layer joins its activation."""
        keys = {group: group for group, depth in self.depths.items() if depth}
        heights = dict.fromkeys(keys, 1)
        joins = {}
        for group in keys:
            if len(self.users[group]) == 1 and self._joins(group, user := self.users[group][0]):
                is_named = self.fold(group).copies == 1 and stays(self.recording.values[group])
                if heights[group] < DEEPEST_EXPRESSION and not is_named:
                    joins[group] = user
                    heights[user] = max(heights[user], heights[group] + 1)
        for group in reversed(joins):
            keys[group] = keys[joins[group]]

        def why(groups: list[int]) -> Fold:
            modules = tuple(m for group in groups for m in self.fold(group).modules)
            return Fold(modules, self.fold(groups[-1]).copies, heights[groups[-1]])

        return self._joined(keys, why)

    def _joins(self, group: int, user: int) -> bool:
        first, second = self.fold(group), self.fold(user)
        if first.modules or second.modules:
            return self._is_activation(user)
        # A total stays apart from the many terms that it adds up, unless it is repeated too.
        return not self._is_activation(group) and (first.copies == 1 or second.copies > 1)

    def _is_activation(self, group: int) -> bool:
        """Whether this is an elementwise function of a module's output."""
        record = record_of(self.recording.values[group])
        is_unary = isinstance(record.op, Elementwise) and len(record.operands) == 1
        follows = any(self.fold(source).modules for source in self.sources[group])
        return is_unary and follows and not self.fold(group).modules

    def between_modules(self) -> Grouping:
        """One group for the operations between each module and the next. The result stays apart."""
        passed: dict[int, int] = {}
        for group in self.depths:
            before = max([passed[source] for source in self.sources[group]], default=0)
            passed[group] = before + bool(self.fold(group).modules)
        keys = {
            group: passed[group]
            for group, depth in self.depths.items()
            if depth and self.users[group] and not self.fold(group).modules
        }
        return self._joined(keys, lambda groups: Fold(is_stage=True))

    def with_stages(self, stages: int) -> Grouping:
        """All but the leaves and the result, cut by depth into a few groups."""
        deepest = max(self.depths.values())
        keys = {
            group: (depth - 1) * stages // (deepest - 1)
            for group, depth in self.depths.items()
            if 0 < depth < deepest
        }
        return self._joined(keys, lambda groups: Fold(is_stage=True))

    def with_leaves(self, kind: Callable[[Value], str | None]) -> Grouping:
        """Leaves of one kind that feed the same folded groups become one group.

        A module's parameters always do, others only from a few on. A leaf of no kind stays apart.
        """
        keys: dict[int, Hashable] = {}
        of_modules = set()
        for group, users in self.users.items():
            if self.is_leaf(group) and (sort := kind(self.recording.values[group])):
                folds = [self.fold(user) for user in users]
                is_staged = all(fold.is_stage for fold in folds)
                keys[group] = (sort, None if is_staged else frozenset(users))
                if sort == "parameter" and any(fold.modules for fold in folds):
                    of_modules.add(keys[group])
        counts = Counter(keys.values())
        keys = {
            g: key for g, key in keys.items() if key in of_modules or counts[key] >= FEWEST_LEAVES
        }
        return self._joined(keys, lambda groups: Fold(copies=len(groups)))
