"""What each Value is called. Nothing is looked up until a picture or a walkthrough asks."""

import copy
import itertools
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

import numpy as np

from autograd.backprop import Record
from autograd.ops.arguments import real_numbers
from autograd.value import Value
from autograd.view import notation
from autograd.view.notation import Term
from autograd.view.recording import Recording

Variables = Mapping[str, Any]

LONGEST_EXPRESSION = 11  # characters; a longer one gives way to a symbol such as v1
LARGEST_CONTAINER = 2000  # items; a larger list holds data, not things to call by name


def is_module(x: object) -> bool:
    return hasattr(type(x), "named_parameters") and hasattr(type(x), "named_modules")


def last_step(path: str) -> str:
    """`w.1`, from `layers.0.w.1`."""
    return re.sub(r".*\.(?=\D)", "", path)


def caller_variables() -> dict[str, Any]:
    """The variables of the code that called the library, and of its callers, nearest first."""
    variables: dict[str, Any] = {}
    frame: Any = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in ("autograd", "nn"):
        frame = frame.f_back
    home = frame.f_globals if frame else {}
    arguments: list[str] = []
    while frame and frame.f_globals is home:
        code = frame.f_code
        arguments += (
            name for name in code.co_varnames[: code.co_argcount] if name not in variables
        )
        _add(variables, frame.f_locals)
        frame = frame.f_back
    _add(variables, home)
    # Arguments go last, so that `show(loss)` says loss, whatever `show` itself calls it.
    for name in filter(variables.__contains__, reversed(arguments)):
        variables[name] = variables.pop(name)
    return variables


def _add(variables: dict[str, Any], namespace: Variables) -> None:
    for name, x in list(namespace.items()):
        # A notebook keeps its past results in `_`, `_3` and `Out`.
        if name.isidentifier() and not name.startswith("_") and name != "Out":
            variables.setdefault(name, x)


def _items(name: str, x: Any, depth: int = 3) -> Iterator[tuple[str, Value]]:
    """The Values inside nested lists, tuples and dicts, each under the name that reads it."""
    if issubclass(type(x), Value):
        yield name, x
    elif depth and type(x) in (list, tuple, dict) and len(x) <= LARGEST_CONTAINER:
        for key, item in list(x.items() if type(x) is dict else enumerate(x)):
            if type(item) in (float, int) and type(x) is not dict:
                return  # a row of data
            if type(key) in (int, str):
                yield from _items(f"{name}[{key}]", item, depth - 1)


class Names:
    """A label, else a variable, else a parameter's path, else a short expression or a symbol."""

    def __init__(self, variables: Variables, recording: Recording):
        direct = {id(x): (name, x) for name, x in reversed(list(variables.items()))}
        self._variables = {key: name for key, (name, x) in direct.items() if _is_nameable(x)}
        self._alive = [direct[key] for key in self._variables]  # so that no id is used again
        self._arrays = {name: x for name, x in variables.items() if type(x) in (np.ndarray, list)}
        self._items: dict[Value, str] = {}
        for name, x in variables.items():
            for item, value in _items(name, x):
                self._items.setdefault(value, item)

        self.paths: dict[Value, str] = {}
        self._modules: dict[int, str] = {}
        self._stand_ins = recording.stand_ins
        for key, stand_in in self._stand_ins.items():
            if key in self._variables:
                self._variables[id(stand_in)] = self._variables[key]
        self._note_paths(recording.models, [x for x in variables.values() if is_module(x)])
        labels = [str(value.label) for value in recording.values if value.label]
        self._taken = {*labels, *self._variables.values()}
        self._numbered: dict[Value, str] = {}
        self._forget()

    def tell_apart(self, values: Iterable[Value]) -> None:
        """Write Values that share a name as h, h₂, h₃. A formula has no edges to say which."""
        last: Counter[str] = Counter()
        taken = {notation.lowered(name) for name in self._taken}  # h2 is set just as h₂ is
        for value in values:
            if name := self.chosen(value):
                last[name] += 1
                if last[name] > 1:
                    while notation.lowered(f"{name}{last[name]}") in taken:
                        last[name] += 1
                    self._numbered[value] = name + notation.lowered(str(last[name]))

    def afresh(self) -> Self:
        """A copy with no made-up names yet, so that each picture starts at v1."""
        names = copy.copy(self)
        names._forget()
        return names

    def _forget(self) -> None:
        self._made_up: dict[Value, Term] = {}
        self._expressions = set(self._taken)
        self._symbols, self._data_symbols = self._unused("v"), self._unused("data")

    def _unused(self, stem: str) -> Iterator[str]:
        return (f"{stem}{n}" for n in itertools.count(1) if f"{stem}{n}" not in self._taken)

    def _note_paths(self, called: list[Any], in_sight: list[Any]) -> None:
        # Largest first, so that a part is known by its path in the whole.
        models = sorted(called + in_sight, key=lambda model: -len(list(model.named_modules())))
        owners: dict[Value, Any] = {}
        for model in models:
            for path, module in model.named_modules():
                self._modules.setdefault(id(module), path)
            for path, parameter in model.named_parameters():
                owners.setdefault(parameter, model)
                self.paths.setdefault(parameter, path)
        used = {p for model in called for _, p in model.named_parameters()}
        clashes = Counter(self.paths[p] for p in used)
        for parameter in used:
            if clashes[self.paths[parameter]] > 1:
                self.paths[parameter] = f"{self.module(owners[parameter])}.{self.paths[parameter]}"

    def module(self, module: Any) -> str:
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
        return name or (None if value.requires_grad else self._holder(value.raw))

    def _holder(self, data: Any) -> str | None:
        """The one variable with these entries: a layer reshapes and casts a batch into a copy."""
        names = [name for name, x in self._arrays.items() if _holds(x, data)]
        return names[0] if len(names) == 1 else None

    def __getitem__(self, value: Value) -> str:
        return self.term(value).text

    def term(self, x: Any) -> Term:
        """A Value or a constant, as it is written inside a formula."""
        x = self._stand_ins.get(id(x), x)
        if not isinstance(x, Value):
            name = self._variables.get(id(x)) or self._holder(x)
            return Term(name) if name else notation.constant(x)
        if name := self._numbered.get(x) or self.given(x):
            return Term(name, notation.SUM if " " in name else notation.ATOM)
        if x not in self._made_up:
            symbols = self._symbols if x.requires_grad or not x.shape else self._data_symbols
            self._made_up[x] = self._short_expression(x) or Term(next(symbols))
        return self._made_up[x]

    def operation(self, record: Record, brief: bool = False) -> Term:
        """An op on the names of its operands. `brief` cuts long paths to their last step."""
        operands = []
        for x, saved in zip(record.operands, record.saved, strict=True):
            value = x if isinstance(x, Value) else self._stand_ins.get(id(x))
            term = notation.constant(saved) if value is None else self.term(value)
            is_long_path = value in self.paths and len(term.text) > LONGEST_EXPRESSION
            operands.append(Term(last_step(term.text)) if brief and is_long_path else term)
        return notation.recorded(record, operands)

    def _short_expression(self, value: Value) -> Term | None:
        record = value.record
        if record is None or record.op.name not in (*notation.INFIX, "negative", "getitem"):
            return None
        operands = (self._stand_ins.get(id(x), x) for x in record.operands)
        if not all(self.given(x) for x in operands if isinstance(x, Value)):
            return None
        term = self.operation(record)
        if len(term.text) > LONGEST_EXPRESSION or term.text in self._expressions:
            return None
        self._expressions.add(term.text)  # two Values never share a made-up name
        return term


def _is_nameable(x: object) -> bool:
    return issubclass(type(x), (Value, np.ndarray)) or is_module(x)


def _holds(variable: Any, data: Any) -> bool:
    if type(data) is not np.ndarray or data.size < 2:
        return False
    if not (len(variable) == len(data) if type(variable) is list else variable.size == data.size):
        return False
    try:
        entries = real_numbers(variable)
    except (TypeError, ValueError):  # a list of something else
        return False
    with np.errstate(all="ignore"):
        return np.array_equal(entries.astype(data.dtype).ravel(), data.ravel())
