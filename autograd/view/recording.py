"""Everything that a result was computed from, numbered in forward order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import cast

import numpy as np

from autograd.engine.backprop import Record, Tape, topological_order
from autograd.engine.support.scope import Scope
from autograd.engine.value import Value
from autograd.notation import Data
from autograd.notation.live import record_of
from autograd.notation.names import Names, key_of
from autograd.notation.numerals import Array
from autograd.notation.variables import ModuleLike, Variables
from autograd.ops import add, multiply
from autograd.ops.indexing import getitem_op

INLINE_ENTRIES = 4  # an index up to this size is written inside its operation


def module_of(call: Scope) -> ModuleLike:
    return cast(ModuleLike, call.module)


def reread(tape: Tape[Value]) -> Tape[Value]:
    """`tape`, with the records that pictures and steps are reading."""
    return {node: record and record_of(node) for node, record in tape.items()}


def _is_short_index(record: Record[Value], operand: Array) -> bool:
    return record.op is getitem_op and operand.size <= INLINE_ENTRIES


@dataclass(eq=False)
class Recording:
    """A graph with its Values numbered, so that it can be grouped without touching them."""

    values: list[Value]  # each after its operands, so the result is last
    operands: list[dict[int, int]]  # for each Value, the numbers of those it reads, by position
    as_read: dict[Value, Data]  # each leaf's data when the forward pass read it
    stand_ins: dict[Hashable, Value]  # for each plain array, and each plain input of a neuron

    @classmethod
    def of(cls, root: Value) -> Recording:
        recording = cls([], [], {}, {})
        reads: dict[Value, dict[int, Value]] = {}
        order = topological_order(root, lambda x: reads.setdefault(x, recording._read(x)).values())
        numbers = {value: i for i, value in enumerate(order)}
        operands = [{at: numbers[x] for at, x in reads.pop(value).items()} for value in order]
        return replace(recording, values=order, operands=operands)

    def names(self, variables: Variables) -> Names:
        return Names(variables, self.values, self.models, self.stand_ins, self._stem)

    def _stem(self, value: Value) -> str:
        """The letter that books use for a Value of this sort, if the user gave it no name."""
        if value.op is None and not value.requires_grad:
            return "data" if value.shape else "x" if self.models else "v"
        if value in self.outputs:
            return "z" if str(value.op) in ("linear", "conv", "add") else "a"
        return "s" if value in self._partial_sums else "v"

    @cached_property
    def _partial_sums(self) -> set[Value]:
        return {self.values[i] for i, _ in self.partial_sums}

    @cached_property
    def outputs(self) -> set[Value]:
        """The last Value that each call of a module computed itself."""
        last = {value.scope: value for value in self.values if value.op}
        return {value for scope, value in last.items() if scope.module is not None}

    def _read(self, value: Value) -> dict[int, Value]:
        """The operands that get a card, by position."""
        record = value.record
        if record is None:
            return {}
        operands = {}
        for position, x in enumerate(record.operands):
            saved = record.saved[position]
            if isinstance(x, Value):
                operands[position] = x
                if x.op is None:
                    self.as_read.setdefault(x, saved)
            elif type(saved) is np.ndarray and saved.ndim and not _is_short_index(record, saved):
                if id(x) not in self.stand_ins:
                    self.stand_ins[id(x)] = Value(saved, requires_grad=False)
                    if saved.dtype.kind in "iu":  # a Value would turn labels into floats
                        self.as_read[self.stand_ins[id(x)]] = saved
                operands[position] = self.stand_ins[id(x)]
            elif record.op is multiply and (key := self._input_of(value, position)):
                if key not in self.stand_ins:
                    self.stand_ins[key] = Value(saved, requires_grad=False)
                operands[position] = self.stand_ins[key_of(record, position)] = self.stand_ins[key]
        return operands

    def _input_of(self, product: Value, position: int) -> Hashable:
        """If a neuron multiplied a weight by a plain number, a key that the whole layer shares."""
        if type(weights := getattr(product.scope.module, "w", None)) is not list:
            return None
        operands = record_of(product).operands
        places = (i for i, weight in enumerate(weights) if weight is operands[1 - position])
        return next((("input", i, float(operands[position])) for i in places), None)

    def data(self, value: Value) -> Data:
        """What the forward pass saw, which is what the gradients belong to."""
        data: Data = record_of(value).out if value.record else self.as_read.get(value, value.raw)
        return data

    @cached_property
    def partial_sums(self) -> list[tuple[int, int]]:
        """Each sum that only feeds another of the same shape, with that other, from the last."""
        uses = Counter(chain.from_iterable(map(dict.values, self.operands)))
        values = self.values
        return [
            (i, user)
            for user in reversed(range(len(values)))
            if (total := values[user]).op is add
            for i in self.operands[user].values()
            if (part := values[i]).op is add and uses[i] == 1
            if part.scope is total.scope and part.shape == total.shape
        ]

    @cached_property
    def calls(self) -> dict[Scope, list[Scope]]:
        """The module calls around each scope that holds an operation, outermost first."""
        scopes = dict.fromkeys([value.scope for value in self.values if value.op])
        return {scope: scope.calls() for scope in scopes}

    @cached_property
    def modules(self) -> dict[int, ModuleLike]:
        """Every module that was called, by its id."""
        return {id(call.module): module_of(call) for calls in self.calls.values() for call in calls}

    @cached_property
    def models(self) -> list[ModuleLike]:
        """The modules that no other module called."""
        outermost = (module_of(calls[0]) for calls in self.calls.values() if calls)
        return list({id(module): module for module in outermost}.values())

    def downstream_of(self, starts: Collection[Value]) -> Recording:
        """Only the Values on a path from one of `starts` to the result."""
        kept = replace(self, values=[], operands=[])
        numbers: dict[int, int] = {}
        for old, value in enumerate(self.values):
            operands = {at: numbers[i] for at, i in self.operands[old].items() if i in numbers}
            if operands or value in starts:
                numbers[old] = len(numbers)
                kept.values.append(value)
                kept.operands.append(operands)
        return kept
