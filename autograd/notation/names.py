"""What each Value is called. Nothing is looked up until a picture or a walkthrough asks."""

import copy
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from typing import Self, TypeGuard

import numpy as np

from autograd import ops
from autograd.engine.backprop import Record
from autograd.engine.support.arrays import shape_of
from autograd.engine.value import Value
from autograd.notation.dialects import brief
from autograd.notation.numerals import Array
from autograd.notation.operations import SIGNED, recorded
from autograd.notation.tree import Math, constant, make
from autograd.notation.variables import ModuleLike, Variables, holds, is_module, values_in
from autograd.notation.words import SUBSCRIPTS
from autograd.ops.indexing import getitem_op

LONGEST_EXPRESSION = 11  # characters; a longer one gives way to a symbol such as v1
_ARITHMETIC = {"matmul", *(op.name for op in (*SIGNED, ops.multiply, ops.power, getitem_op))}


def name_for_result(taken: Container[object]) -> str:
    """Every gradient is written over the result's name, so it needs a short one."""
    return next((name for name in ("L", "f", "out") if name not in taken), "the result")


def last_step(path: str) -> str:
    """`w.1`, from `layers.0.w.1`."""
    return re.sub(r".*\.(?=\D)", "", path)


class Names:
    """A label, else a variable, else a parameter's path, else a short expression or a symbol.

    `values` are those of one graph, `models` the outermost modules that computed them, and
    `stand_ins` the Values that represent its large plain arrays, by each array's id.
    """

    def __init__(
        self,
        variables: Variables,
        values: Iterable[Value] = (),
        models: Sequence[ModuleLike] = (),
        stand_ins: Mapping[int, Value] = {},
    ) -> None:
        direct = {id(x): (name, x) for name, x in reversed(list(variables.items()))}
        self._variables = {key: name for key, (name, x) in direct.items() if _is_nameable(x)}
        self._alive = [direct[key] for key in self._variables]  # so that their ids stay theirs
        self._arrays = {name: x for name, x in variables.items() if _is_array(x)}
        self._items: dict[Value, str] = {}
        for name, x in variables.items():
            for item, value in values_in(name, x):
                self._items.setdefault(value, item)

        self.paths: dict[Value, str] = {}
        self._modules: dict[int, str] = {}
        self._stand_ins = stand_ins
        for key, stand_in in self._stand_ins.items():
            if key in self._variables:
                self._variables[id(stand_in)] = self._variables[key]
        self._note_paths(models, [x for x in variables.values() if is_module(x)])
        labels = [str(value.label) for value in values if value.label]
        self._taken = {*labels, *self._variables.values()}
        self._numbered: dict[Value, str] = {}
        self._reset()

    def tell_apart(self, values: Iterable[Value]) -> None:
        """Number namesakes as h, h₂, h₃. In a formula, no edge says which is meant."""
        last: Counter[str] = Counter()
        taken = {name.translate(SUBSCRIPTS) for name in self._taken}  # h2 is set just as h₂ is
        for value in values:
            if name := self.chosen(value):
                last[name] += 1
                if last[name] > 1:
                    while f"{name}{last[name]}".translate(SUBSCRIPTS) in taken:
                        last[name] += 1
                    self._numbered[value] = name + str(last[name]).translate(SUBSCRIPTS)

    def afresh(self) -> Self:
        """A copy with no made-up names yet, so that each picture starts at v1."""
        names = copy.copy(self)
        names._reset()
        return names

    def _reset(self) -> None:
        self._made_up: dict[Value, Math] = {}
        self._used = {*self._taken, *self._numbered.values(), *self.paths.values()}
        self._counters: dict[str, Iterator[int]] = defaultdict(lambda: itertools.count(1))

    def symbol(self, stem: str, subscript: bool = False) -> str:
        """The next of v1, v2 and so on that means nothing else. v1 is typeset just as v₁ is."""
        while True:
            n = str(next(self._counters[stem]))
            plain, lowered = stem + n, stem + n.translate(SUBSCRIPTS)
            if self._used.isdisjoint((plain, lowered)):
                return lowered if subscript else plain

    def _note_paths(self, called: Sequence[ModuleLike], in_sight: Sequence[ModuleLike]) -> None:
        models = {id(model): model for model in [*called, *in_sight]}
        parts = {key: list(model.named_modules()) for key, model in models.items()}
        parameters = {key: list(model.named_parameters()) for key, model in models.items()}
        owners: dict[Value, ModuleLike] = {}
        # Largest first, so that a submodule gets its path in the whole model.
        for key in sorted(models, key=lambda key: -len(parts[key])):
            for path, module in parts[key]:
                self._modules.setdefault(id(module), path)
            for path, parameter in parameters[key]:
                owners.setdefault(parameter, models[key])
                self.paths.setdefault(parameter, path)
        used = {p for model in called for _, p in parameters[id(model)]}
        clashes = Counter(self.paths[p] for p in used)
        for parameter in used:
            if clashes[self.paths[parameter]] > 1:
                self.paths[parameter] = f"{self.module(owners[parameter])}.{self.paths[parameter]}"

    def module(self, module: ModuleLike) -> str:
        """A module's path in its model, else its variable, else its class."""
        key = id(module)
        return self._modules.get(key) or self._variables.get(key) or type(module).__name__

    def chosen(self, value: Value) -> str | None:
        """The name that the user chose for this very Value, if any."""
        if value.label not in (None, ""):
            return str(value.label)
        return self._variables.get(id(value))

    def given(self, value: Value) -> str | None:
        """Any name that the user would recognise."""
        name = self.chosen(value) or self.paths.get(value) or self._items.get(value)
        return name or (None if value.requires_grad else self.array(value.raw))

    def find(self, choice: object, values: Collection[Value]) -> list[Value]:
        """Those of `values` that the user means by a Value or by its name."""
        if isinstance(choice, str):
            return [x for x in values if choice in (self.given(x), self.paths.get(x))]
        return [choice] if isinstance(choice, Value) and choice in values else []

    def array(self, x: object) -> str | None:
        """The variable that is this plain array, else the only one with the same entries.

        The entries count because a layer reshapes and casts a batch into a copy.
        """
        if name := self._variables.get(id(x)):
            return name
        names = [name for name, variable in self._arrays.items() if holds(variable, x)]
        return names[0] if len(names) == 1 else None

    def __getitem__(self, value: Value) -> str:
        return self._numbered.get(value) or self.given(value) or brief(self.term(value))

    def term(self, value: Value) -> Math:
        """A Value, as it is written inside a formula."""
        if name := self._numbered.get(value) or self.given(value):
            return make("name", name)
        if value not in self._made_up:
            stem = "v" if value.requires_grad or not value.shape else "data"
            self._made_up[value] = self._short_expression(value) or make("name", self.symbol(stem))
        return self._made_up[value]

    def operand(self, record: Record[Value], position: int, inline: bool = False) -> Math:
        """One operand of an op. `inline` writes a small array's entries even if it has a name."""
        x, data = record.operands[position], record.saved[position]
        if isinstance(x := self._stand_ins.get(id(x), x), Value):
            return self.term(x)
        name = self.array(x) if shape_of(data) and not inline else None
        return make("name", name) if name else constant(data)

    def operation(self, record: Record[Value], inline: bool = False) -> Math:
        """An op on the names of its operands."""
        parts = [self.operand(record, i, inline) for i in range(len(record.operands))]
        return recorded(record, parts)

    def _short_expression(self, value: Value) -> Math | None:
        record = value.record
        if record is None or record.op.name not in _ARITHMETIC:
            return None
        operands = (self._stand_ins.get(id(x), x) for x in record.operands)
        if not all(self.given(x) for x in operands if isinstance(x, Value)):
            return None
        text = brief(expression := self.operation(record))
        if len(text) > LONGEST_EXPRESSION or text in self._used:
            return None
        self._used.add(text)  # two Values never share a made-up name
        return expression


def _is_array(x: object) -> TypeGuard[Array | list[object]]:
    return type(x) in (np.ndarray, list)


def _is_nameable(x: object) -> bool:
    return issubclass(type(x), (Value, np.ndarray)) or is_module(x)
