"""What each Value is called. Nothing is looked up until a picture or a walkthrough asks."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Container, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TypeGuard

import numpy as np

from autograd import ops
from autograd.engine.backprop import Record
from autograd.engine.support.arrays import shape_of
from autograd.engine.value import Value
from autograd.notation.dialects import brief
from autograd.notation.numerals import Array
from autograd.notation.operations import SIGNED, recorded
from autograd.notation.tree import Math, constant, make
from autograd.notation.variables import (
    ModuleLike,
    Variables,
    has_same_entries,
    is_module,
    values_in,
)
from autograd.notation.words import SUBSCRIPTS
from autograd.ops.indexing import getitem_op

LONGEST_EXPRESSION = 11  # characters; a longer one gives way to a symbol such as v1
MOST_SPELT_OUT = 200  # Values; in a larger graph every made-up name is a symbol
_LETTERS = {"weight": "W", "bias": "b"}
_ARITHMETIC = {"matmul", *(op.name for op in (*SIGNED, ops.multiply, ops.power, getitem_op))}


def name_for_result(taken: Container[object]) -> str:
    """Every gradient is written over the result's name, so it needs a short one."""
    return next((name for name in ("L", "f", "out") if name not in taken), "the result")


def last_step(path: str) -> str:
    """`w.1`, from `layers.0.w.1`."""
    return re.sub(r".*\.(?=\D)", "", path)


def key_of(record: Record[Value], position: int) -> Hashable:
    """What tells one plain operand from another. One float may be both an input and a constant."""
    x = record.operands[position]
    return tuple(map(id, record.operands)) if type(x) in (float, int) else id(x)


class Names:
    """A label, else a variable, else a parameter's symbol, else a short expression or a symbol.

    `values` are those of one graph, `models` the outermost modules that computed them, and
    `stand_ins` the Values that represent its plain data, by `key_of`. `stem` gives the
    letter of a symbol. No name depends on which Values a picture shows, or in what order.
    """

    def __init__(
        self,
        variables: Variables,
        values: Sequence[Value] = (),
        models: Sequence[ModuleLike] = (),
        stand_ins: Mapping[Hashable, Value] = {},
        stem: Callable[[Value], str] = lambda value: "v",
    ) -> None:
        direct = {id(x): (name, x) for name, x in reversed(list(variables.items()))}
        self._variables = {key: name for key, (name, x) in direct.items() if _is_nameable(x)}
        self._alive = [direct[key] for key in self._variables]  # so that their ids stay theirs
        self._arrays = {name: x for name, x in variables.items() if _is_array(x)}
        self.floats = {name: x for name, x in variables.items() if type(x) is float}
        self._items: dict[Value, str] = {}
        for name, x in variables.items():
            for item, value in values_in(name, x):
                self._items.setdefault(value, item)

        self.paths: dict[Value, str] = {}
        self._modules: dict[int, str] = {}
        self._stand_ins = stand_ins
        for key, stand_in in self._stand_ins.items():
            if isinstance(key, int) and key in self._variables:
                self._variables[id(stand_in)] = self._variables[key]
        self._note_paths(models, [x for x in variables.values() if is_module(x)])
        written = (*map(id, self.paths), *map(id, variables.values()), *map(id, self._items))
        self.places = {key: n for n, key in enumerate(dict.fromkeys(written))}  # by id, as defined
        self._values, self._stem = values, stem
        labels = [str(value.label) for value in values if value.label]
        variables_here = filter(None, map(self._variables.get, map(id, values)))
        taken = (*labels, *variables_here, *self.paths.values())
        self._used = {name.translate(SUBSCRIPTS) for name in taken}  # h2 is set just as h₂ is
        self._counters: dict[str, Iterator[int]] = defaultdict(lambda: itertools.count(1))
        self._symbols: dict[Hashable, str] = {}
        self._numbered = dict(self._namesakes())

    def _namesakes(self) -> Iterator[tuple[Value, str]]:
        """Number them as h, h₂, h₃. In a formula, no edge says which is meant."""
        seen = set()
        for value in self._values:
            if (name := self.chosen(value)) and name in seen:
                yield value, name + self._number(name, least=2).translate(SUBSCRIPTS)
            elif name:
                seen.add(name)

    def _number(self, *stems: str, least: int = 1) -> str:
        """The next number that gives each of the stems a symbol that means nothing else."""
        while True:
            n = next(self._counters[stems[0]])
            symbols = [f"{stem}{n}".translate(SUBSCRIPTS) for stem in stems]
            if n >= least and self._used.isdisjoint(symbols):
                self._used.update(symbols)
                return str(n)

    @cached_property
    def _positions(self) -> dict[Value, int]:
        """Leaves come last, since a large graph seldom shows them one by one."""
        return dict(zip(sorted(self._values, key=lambda x: not x.op), itertools.count(1)))

    def _by_position(self, value: Value) -> str:
        """A symbol that takes no look at the other Values' names, for a large graph."""
        if value not in self._positions:
            return self.symbol("v", value)
        name = _indexed(self._stem(value), str(self._positions[value]))
        while name.translate(SUBSCRIPTS) in self._used:
            name += "′"
        return name

    def symbol(self, stem: str, meaning: Hashable) -> str:
        """θ₁, θ₂ and so on: the same for the same `meaning`, and never for another."""
        if meaning not in self._symbols:
            taken = {*self._symbols.values(), *self._made_up.values()}
            symbols = (stem + self._number(stem).translate(SUBSCRIPTS) for _ in itertools.count())
            self._symbols[meaning] = next(x for x in symbols if x not in taken)
        return self._symbols[meaning]

    def share_symbols(self, other: "Names") -> None:
        """From now on, mean by each `symbol` what `other` does: they are for one page."""
        self._symbols = other._symbols

    @cached_property
    def weights(self) -> dict[Value, str]:
        """W₁ and b₁ for a layer's parameters, and w₁, w₂ and so on for those of single neurons."""
        present = set(self._values) if self.paths else ()
        layers: dict[Hashable, dict[Value, str]] = defaultdict(dict)
        for x, path in self.paths.items():
            if x in present and not self.chosen(x) and ("." in path or path in _LETTERS):
                word = last_step(path).partition(".")[0]
                letter = _LETTERS.get(word, word if word.isidentifier() else "θ")
                letter = "w" if letter == "W" and x.ndim < 2 else letter
                layer = path.rpartition(".")[0] if x.shape else x
                layers[x if letter in layers[layer].values() else layer][x] = letter
        return {
            x: letter + n.translate(SUBSCRIPTS)
            for letters in layers.values()
            for n in [self._number(*letters.values())]
            for x, letter in letters.items()
        }

    @cached_property
    def _made_up(self) -> dict[Value, Math | str]:
        """For each unnamed Value of a small graph, a short expression or the next symbol."""
        made_up: dict[Value, Math | str] = {}
        for value in self._values if len(self._values) <= MOST_SPELT_OUT else ():
            if value not in self.weights and not self.given(value):
                stem = self._stem(value)
                expression = stem in "vs" and self._short_expression(value)
                made_up[value] = expression or _indexed(stem, self._number(stem))
        return made_up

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
            known_as = self.given, self.paths.get, self.weights.get
            return [x for x in values if any(name(x) == choice for name in known_as)]
        return [choice] if isinstance(choice, Value) and choice in values else []

    def array(self, x: object) -> str | None:
        """The variable that is this plain array, else the only one with the same entries.

        The entries count because a layer reshapes and casts a batch into a copy.
        """
        if name := self._variables.get(id(x)):
            return name
        names = [name for name, each in self._arrays.items() if has_same_entries(each, x)]
        return names[0] if len(names) == 1 else None

    def __getitem__(self, value: Value) -> str:
        term = self.term(value)
        return term.parts[0] if term.form == "name" else brief(term)

    def term(self, value: Value) -> Math:
        """A Value, as it is written inside a formula."""
        name = self._numbered.get(value) or self.weights.get(value) or self.given(value)
        term = name or self._made_up.get(value) or self._by_position(value)
        return make("name", term) if isinstance(term, str) else term

    def operand(self, record: Record[Value], position: int, inline: bool = False) -> Math:
        """One operand of an op. `inline` writes a small array's entries even if it has a name."""
        x, data = record.operands[position], record.saved[position]
        if isinstance(x := self._stand_ins.get(key_of(record, position), x), Value):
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
        operands = (
            self._stand_ins.get(key_of(record, i), x) for i, x in enumerate(record.operands)
        )
        if not all(self.given(x) for x in operands if isinstance(x, Value)):
            return None
        text = brief(expression := self.operation(record))
        if len(text) > LONGEST_EXPRESSION or text.translate(SUBSCRIPTS) in self._used:
            return None
        self._used.add(text.translate(SUBSCRIPTS))  # two Values never share a made-up name
        return expression


def _indexed(stem: str, number: str) -> str:
    """With a lowered number for the letters that stand beside W₁ and b₁."""
    return stem + (number.translate(SUBSCRIPTS) if stem in "xza" else number)


def _is_array(x: object) -> TypeGuard[Array | list[object]]:
    return type(x) in (np.ndarray, list)


def _is_nameable(x: object) -> bool:
    return issubclass(type(x), (Value, np.ndarray)) or is_module(x)
