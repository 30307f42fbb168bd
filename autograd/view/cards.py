"""Turn each group of Values into a card, and the uses between groups into edges."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np

from autograd import ops
from autograd.op import shape_of
from autograd.value import Value
from autograd.view import notation
from autograd.view.derivatives import local_derivative, through
from autograd.view.folding import UNFOLDED, Fold, Grouping
from autograd.view.graph import Card, Edge
from autograd.view.names import Names, last_step
from autograd.view.notation import Term, count

LONGEST_CALL = 14  # characters; past it, the edges say what a function's operands are
MOST_PARALLEL_EDGES = 4
MOST_LABELLED_EDGES = 6  # into one folded card
HOLE = Term("…")


@dataclass(eq=False)
class Dealer:
    grouping: Grouping
    names: Names
    kind: Callable[[Value], str]
    gradient: Callable[[Value], Any]

    @cached_property
    def _members(self) -> dict[int, list[int]]:
        members: dict[int, list[int]] = {group: [] for group in self.grouping.depths}
        for i, group in enumerate(self.grouping.group_of):
            members[group].append(i)
        return members

    @cached_property
    def _crossings(self) -> dict[int, list[tuple[int, int, int]]]:
        """For each group, the uses that enter it: the operand, the result and the position."""
        recording, group_of = self.grouping.recording, self.grouping.group_of
        crossings: dict[int, list[tuple[int, int, int]]] = {group: [] for group in self._members}
        for i, operands in enumerate(recording.operands):
            for n, operand in enumerate(operands):
                if group_of[operand] != group_of[i]:
                    crossings[group_of[i]].append((operand, i, recording.positions[i][n]))
        return crossings

    @cached_property
    def _used_outside(self) -> set[int]:
        return {operand for uses in self._crossings.values() for operand, _, _ in uses}

    @cached_property
    def cards(self) -> dict[int, Card]:
        return {group: self._card(f"c{n}", group) for n, group in enumerate(self._members)}

    def _card(self, id: str, group: int) -> Card:
        recording = self.grouping.recording
        members, fold = self._members[group], self.grouping.fold(group)
        values = tuple([recording.values[i] for i in members])
        outputs = tuple(
            [recording.values[i] for i in members if i == group or i in self._used_outside]
        )
        if self.grouping.is_leaf(group):
            kind, words = self.kind(values[0]), self._leaf_words(values)
        elif fold == UNFOLDED:
            kind, words = "result", (self.names[values[-1]], self._operation(values), "")
        else:
            kind, words = "folded", self._folded_words(fold, values, outputs)

        data = [recording.data(value) for value in outputs]
        grads = [self.gradient(value) for value in outputs]
        grad = None
        if any(g is not None for g in grads):
            grad = _join(
                [np.zeros_like(x) if g is None else g for x, g in zip(data, grads, strict=True)]
            )
        tracked = any(value.requires_grad for value in outputs)
        return Card(id, kind, *words, values, outputs, _join(data), grad, tracked)

    def _leaf_words(self, leaves: Sequence[Value]) -> tuple[str, str, str]:
        if len(leaves) == 1:
            return self.names[leaves[0]], "", ""
        size = count(sum(leaf.size for leaf in leaves), "value")
        given = [self.names.paths.get(x) or self.names.given(x) or "" for x in leaves]
        tails = ", ".join(map(last_step, given))
        if all(given) and len(tails) <= LONGEST_CALL and not any(leaf.shape for leaf in leaves):
            return tails, "", ""  # in the order of the entries
        if all(given) and len(leaves) == 2:
            return (
                ", ".join(given),
                "",
                ", ".join(notation.shape(x.shape) for x in leaves if x.shape),
            )
        # `layers.0.w.3` is one of the w, and so is `w[2][3]`.
        sorts = dict.fromkeys(re.split(r"[.[]", last_step(name))[0] for name in given)
        is_short = all(sorts) and len(sorts) <= 3
        return ", ".join(sorts) if is_short else f"{self.kind(leaves[0])}s", "", size

    def _operation(self, values: Sequence[Value]) -> str:
        if len(values) > 1:
            return _sum(values).text
        record: Any = values[0].record
        text = self.names.operation(record, brief=True).text
        inputs = values[0].inputs
        says_more = len(inputs) > 1 or any(map(self.names.given, inputs))
        if not text.startswith(f"{record.op.name}(") or (says_more and len(text) <= LONGEST_CALL):
            return text
        if not any(np.isscalar(x) for x in record.operands):
            return str(record.op.name)
        terms = [notation.constant(x) if np.isscalar(x) else HOLE for x in record.operands]
        return notation.recorded(record, terms).text

    def _folded_words(
        self, fold: Fold, values: Sequence[Value], outputs: Sequence[Value]
    ) -> tuple[str, str, str]:
        size = count(len(values), "op")
        if len(outputs) == 1:
            name = self.names[outputs[0]]
        else:
            name = _stem([self.names.given(value) or "" for value in outputs])
        if fold.is_stage and len(outputs) <= notation.INLINE_ENTRIES:
            return name or ", ".join(self.names[value] for value in outputs), "", size
        if fold.is_stage:
            what, detail = size, ""
        elif fold.modules:
            what, detail = self._module_words(fold, outputs[-1])
        else:
            what = self._expression(outputs[-1], values, fold.copies > 1).text
            detail = f"{fold.copies:,} times" if fold.copies > 1 else size
        return (name, what, detail) if name else (what, "", detail)

    def _module_words(self, fold: Fold, output: Value) -> tuple[str, str]:
        sort = type(fold.modules[0]).__name__
        calls = fold.copies // len(fold.modules)
        then = f"→ {output.op}" if fold.expression > 1 else ""
        detail = ", ".join(filter(None, (then, f"{calls:,} calls" if calls > 1 else "")))
        if len(fold.modules) > 1:
            return count(len(fold.modules), sort), detail
        path = self.names.module(fold.modules[0])
        if re.search(r"(^|\.)\d+$", path):  # `layers.0.neurons.1` is Neuron 0.1
            path = f"{sort} {re.sub(r'(?<![^.])(layers|neurons)[.]', '', path)}"
        return path, detail

    def _expression(self, output: Value, values: Sequence[Value], is_repeated: bool) -> Term:
        """The formula of a folded card. What differs between its repeats is … or c."""
        inside = set(values)
        constants: dict[Any, set[str]] = defaultdict(set)
        for value in values:
            record: Any = value.record
            for position, x in enumerate(record.operands):
                if not isinstance(x, Value):
                    constants[record.op, position].add(notation.array(record.saved[position]))

        def term(value: Value) -> Term:
            if value not in inside:
                return HOLE if is_repeated else self.names.term(value)
            record: Any = value.record
            if record.op is ops.add and any(x in inside and x.op is ops.add for x in value.inputs):
                return Term("Σ")
            terms = [
                term(x)
                if isinstance(x, Value)
                else Term("c")
                if is_repeated and len(constants[record.op, position]) > 1
                else notation.constant(record.saved[position])
                for position, x in enumerate(record.operands)
            ]
            written = notation.recorded(record, terms)
            if value is output:
                says_little = len(terms) > 3 or set(terms) == {HOLE}
            else:
                says_little = len(written.text) > LONGEST_CALL
            if says_little and record.op is ops.add:
                return Term("Σ")
            return Term(record.op.name) if says_little else written

        return term(output)

    @cached_property
    def edges(self) -> list[Edge]:
        found = (edge for group in self.cards for edge in self._edges_into(group))
        return [Edge(f"e{n}", *edge) for n, edge in enumerate(found)]

    def _edges_into(self, group: int) -> Iterator[tuple[str, str, Any, float | None]]:
        recording, group_of = self.grouping.recording, self.grouping.group_of
        target = self.cards[group]
        uses = [
            (self.cards[group_of[source]], recording.values[i], position)
            for source, i, position in self._crossings[group]
        ]
        bundles: dict[Card, list[tuple[Value, int]]] = defaultdict(list)
        for source, result, position in uses:
            bundles[source].append((result, position))
        if target.kind == "folded":
            slopes = through(target) if len(bundles) <= MOST_LABELLED_EDGES else {}
            for source, bundle in bundles.items():
                local = slopes.get(source.outputs[0]) if len(source.outputs) == 1 else None
                yield source.id, target.id, tuple(bundle), local
            return
        for source, result, position in uses:
            bundle = bundles[source]
            if len(bundle) <= MOST_PARALLEL_EDGES and len(source.outputs) == 1:
                yield (
                    source.id,
                    target.id,
                    ((result, position),),
                    local_derivative(result, position),
                )
            elif bundle[0][0] is result and bundle[0][1] == position:
                yield source.id, target.id, tuple(bundle), None


def _sum(chain: Sequence[Value]) -> Term:
    """Σ, and the constants that were added along the way."""
    records: list[Any] = [value.record for value in chain]
    constants = [
        saved
        for record in records
        for x, saved in zip(record.operands, record.saved, strict=True)
        if not isinstance(x, Value) and np.size(saved) <= notation.INLINE_ENTRIES and np.any(saved)
    ]
    terms = [notation.array(x) for x in constants] if len(constants) <= 3 else ["constants"]
    return Term(" + ".join(["Σ", *terms]).replace("+ −", "− "), notation.SUM)


def _stem(names: Sequence[str]) -> str:
    """What paths such as `layers.0.w` and `layers.0.b`, or `ys[0]` and `ys[1]`, have in common."""
    if len(names) == 1:
        return names[0]
    # A loop leaves its variable on the last of the repeats, which must not spoil their name.
    paths = [re.split(r"(?=[.[])", name) for name in names if not name.isidentifier()]
    shared = takewhile(lambda steps: len(set(steps)) == 1, zip(*paths, strict=False))
    return "".join(steps[0] for steps in shared)


def _join(parts: Sequence[Any]) -> Any:
    """A copy, so that the picture stays as it is when training goes on."""
    if len(parts) == 1:
        return np.array(parts[0]) if shape_of(parts[0]) else float(parts[0])
    if all(type(part) is float for part in parts):
        return np.array(parts)
    return np.concatenate([np.ravel(part) for part in parts])
