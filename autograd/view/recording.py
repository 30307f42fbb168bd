"""Everything that a result was computed from, numbered in forward order."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from autograd.scope import Scope
from autograd.value import Value
from autograd.view.notation import INLINE_ENTRIES

Link = tuple[int, int]  # an operand's position, and the number of the Value there


@dataclass(eq=False)
class Recording:
    values: list[Value]  # each after its operands, so the result is last
    links: list[tuple[Link, ...]]
    as_read: dict[Value, Any]  # each leaf's data when the forward pass read it
    stand_ins: dict[int, Value]  # for each plain array that is too large to write inline, by its id

    @classmethod
    def of(cls, root: Value) -> Recording:
        recording = cls([], [], {}, {})
        numbers: dict[Value, int] = {}
        stack: list[tuple[Value, list[tuple[int, Value]] | None]] = [(root, None)]
        while stack:
            value, operands = stack.pop()
            if operands is not None:
                numbers[value] = len(recording.values)
                recording.values.append(value)
                recording.links.append(tuple([(at, numbers[x]) for at, x in operands]))
            elif value not in numbers:
                operands = recording._operands(value)
                stack.append((value, operands))
                stack.extend([(x, None) for _, x in reversed(operands) if x not in numbers])
        return recording

    def _operands(self, value: Value) -> list[tuple[int, Value]]:
        record = value.record
        if record is None:
            return []
        operands = []
        for position, x in enumerate(record.operands):
            saved = record.saved[position]
            if isinstance(x, Value):
                operands.append((position, x))
                if x.op is None:
                    self.as_read.setdefault(x, saved)
            elif type(saved) is np.ndarray and saved.size > INLINE_ENTRIES:
                if id(x) not in self.stand_ins:
                    self.stand_ins[id(x)] = Value(saved, requires_grad=False)
                operands.append((position, self.stand_ins[id(x)]))
        return operands

    def data(self, value: Value) -> Any:
        """What the forward pass saw, which is what the gradients belong to."""
        record = value.record
        return record.out if record else self.as_read.get(value, value.raw)

    @cached_property
    def users(self) -> list[list[int]]:
        """For each Value, the results that use it, once for each use."""
        users: list[list[int]] = [[] for _ in self.values]
        for user, links in enumerate(self.links):
            for _, source in links:
                users[source].append(user)
        return users

    @cached_property
    def calls(self) -> dict[Scope, list[Scope]]:
        """The module calls around each scope that holds an operation, outermost first."""
        scopes = dict.fromkeys([value.scope for value in self.values if value.op])
        return {scope: scope.calls() for scope in scopes}

    @cached_property
    def modules(self) -> dict[int, Any]:
        """Every module that was called, by its id."""
        return {id(call.module): call.module for calls in self.calls.values() for call in calls}

    def downstream_of(self, starts: Collection[Value]) -> Recording:
        """Only the Values on a path from one of `starts` to the result."""
        kept = Recording([], [], self.as_read, self.stand_ins)
        numbers: dict[int, int] = {}
        for old, (value, links) in enumerate(zip(self.values, self.links, strict=True)):
            links = tuple([(at, numbers[source]) for at, source in links if source in numbers])
            if links or value in starts:
                numbers[old] = len(kept.values)
                kept.values.append(value)
                kept.links.append(links)
        return kept
