"""Random generators and plain attributes: state that no `state_dict` has, for checkpoints."""

import copy
import json
import random
import types
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from autograd import Value
from autograd.engine.value import constant
from nn.modules.module import Module

Generator = np.random.Generator | np.random.RandomState | random.Random
MOST_DEPTH = 8
MOST_ITEMS = 1000  # a longer container holds data, and only its start is searched


class Generators:
    """The global `np.random` and `random`, and the generators that `roots` hold or refer to."""

    def __init__(self, roots: dict[str, object]) -> None:
        self.roots = roots
        self._search()
        self.old = set(self.found)
        self.at_first = {path: _fingerprint(_state_of(x)) for path, x in self.found.items()}

    def _search(self) -> None:
        self.found: dict[str, Any] = {"np.random": np.random, "random": random}
        self.holders: dict[str, object] = {}
        self.places: dict[str, tuple[str, object]] = {}  # the path of its holder, and its key there
        waiting = deque((name, root, 0) for name, root in self.roots.items())
        seen = {id(root) for root in self.roots.values()}
        while waiting:
            path, holder, depth = waiting.popleft()
            if isinstance(holder, Generator):
                if not isinstance(holder, random.SystemRandom):  # which has no state
                    self.found[path] = holder
            elif depth < MOST_DEPTH:
                self.holders[path] = holder
                for key, item in _references(holder):
                    if id(item) not in seen:
                        seen.add(id(item))
                        self.places[f"{path}.{key}"] = path, key
                        waiting.append((f"{path}.{key}", item, depth + 1))

    def state_dict(self, everything: bool = False) -> dict[str, Any]:
        """Only those that have been drawn from, so that resuming leaves the others alone."""
        self._search()  # training may have made one, or replaced one
        states = {path: _state_of(generator) for path, generator in self.found.items()}
        return {
            path: x
            for path, x in states.items()
            if everything or _fingerprint(x) != self.at_first.get(path)
        }

    def new_places(self) -> dict[str, tuple[str, object]]:
        """Where the generators are that training has made."""
        new = {path: self.places[path] for path in self.found if path not in self.old}
        return {path: place for path, place in new.items() if type(place[1]) in (str, int)}

    def make(self, places: dict[str, tuple[str, Any]], states: dict[str, Any]) -> None:
        """Put a generator in each of the `new_places` of an earlier run that is empty here."""
        self._search()
        for path, (holder, key) in places.items():
            self.old.discard(path)  # so that it stays in later checkpoints
            if path not in self.found and holder in self.holders:
                _fill(self.holders[holder], key, _generator_like(states[path]))

    def load_state_dict(self, states: dict[str, Any]) -> None:
        self._search()
        for path in states.keys() & self.found.keys():
            generator = self.found[path]
            self.at_first.pop(path, None)  # so that it stays in later checkpoints
            if isinstance(generator, np.random.Generator):
                generator.bit_generator.state = states[path]
            elif hasattr(generator, "set_state"):
                generator.set_state(states[path])
            else:
                generator.setstate(states[path])


def _state_of(generator: Any) -> Any:
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    if hasattr(generator, "get_state"):
        return generator.get_state(legacy=False)
    return generator.getstate()


def _generator_like(state: Any) -> Generator:
    """A new generator of the kind that has such a state."""
    if not isinstance(state, dict):
        return random.Random()
    kinds: Any = {kind.__name__: kind for kind in np.random.BitGenerator.__subclasses__()}
    bits = kinds[state["bit_generator"]]()
    return np.random.RandomState(bits) if "has_gauss" in state else np.random.Generator(bits)


def _fill(holder: Any, key: Any, generator: Generator) -> None:
    """Put `generator` where `_references` would find it, if that place is empty or holds None."""
    if dict(_references(holder)).get(key) is not None:
        return
    if isinstance(holder, types.FunctionType) and key in holder.__code__.co_freevars:
        cell = (holder.__closure__ or ())[holder.__code__.co_freevars.index(key)]
        cell.cell_contents = generator
    elif isinstance(holder, list):
        holder[key : key + 1] = [generator]
    elif isinstance(holder, type):
        setattr(holder, key, generator)
    else:
        names = getattr(holder, "__globals__", getattr(holder, "__dict__", {}))
        (holder if isinstance(holder, dict) else names)[key] = generator


def _fingerprint(state: Any) -> str:
    return json.dumps(state, default=np.ndarray.tolist)


def _references(holder: object) -> Iterable[tuple[object, object]]:
    if isinstance(holder, types.FunctionType):
        return _variables(holder)
    if isinstance(holder, (types.MethodType, types.BuiltinMethodType)):
        return [("self", holder.__self__), ("function", getattr(holder, "__func__", None))]
    if isinstance(holder, partial):
        return [("function", holder.func), *enumerate(holder.args), *holder.keywords.items()]
    if isinstance(holder, dict):
        return islice(holder.items(), MOST_ITEMS)
    if isinstance(holder, (list, tuple)):
        return enumerate(holder[:MOST_ITEMS])
    if isinstance(holder, type):
        if holder.__module__.partition(".")[0] in ("nn", "autograd", "numpy", "builtins"):
            return ()
        return [*vars(holder).items(), *enumerate(holder.__bases__)]
    if isinstance(holder, types.ModuleType) or not hasattr(holder, "__dict__"):
        return ()
    public = [(name, x) for name, x in vars(holder).items() if name != "_kept_by_fit"]
    return [*public, ("class", type(holder))]


def _variables(function: types.FunctionType) -> Iterator[tuple[object, object]]:
    """What a function names outside itself: defaults, enclosing variables and globals."""
    yield from enumerate(function.__defaults__ or ())
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not assigned yet
            yield name, cell.cell_contents
    codes = [function.__code__]
    for code in codes:
        codes += (inner for inner in code.co_consts if isinstance(inner, types.CodeType))
        for name in code.co_names:
            item = function.__globals__.get(name)
            yield name, item
            if isinstance(item, types.ModuleType):  # as in `helpers.rng`
                yield from ((f"{name}.{n}", vars(item).get(n)) for n in code.co_names)


class Attributes:
    """What training has changed: plain attributes, what is frozen, and the buffers of the loss."""

    def __init__(self, model: Module, loss: Module) -> None:
        self.owners: dict[str, Module | Value] = dict(model.named_modules())
        self.owners |= model.named_parameters()
        self.owners |= {f"(loss).{path}": x for path, x in loss.named_modules()}
        self.buffers = {f"(loss).{path}": x for path, x in loss.named_buffers()}
        self.at_first = {place: np.array(data) for place, data, _ in self._plain()}

    def _plain(self) -> Iterator[tuple[tuple[str, str], Any, bool]]:
        for path, buffer in self.buffers.items():
            yield (path, "data"), buffer.raw, False
        for path, owner in self.owners.items():
            if isinstance(owner, Value):
                yield (path, "requires_grad"), owner.requires_grad, False
                continue
            for name, x in vars(owner).items():
                if isinstance(x, Value) and not (x.requires_grad or owner._owns(x)):
                    yield (path, name), x.raw, True
                elif isinstance(x, (int, float)) or (
                    isinstance(x, (np.ndarray, np.generic)) and x.dtype.kind in "biuf"
                ):
                    yield (path, name), x, False

    def state_dict(self, everything: bool = False) -> dict[tuple[str, str], Any]:
        return {
            place: {"data": copy.copy(data), "is_value": is_value}
            for place, data, is_value in self._plain()
            if everything
            or place not in self.at_first
            or not np.array_equal(data, self.at_first[place])
        }

    def load_state_dict(self, state: dict[tuple[str, str], Any]) -> None:
        for (path, name), saved in state.items():
            self.at_first.pop((path, name), None)  # so that it stays in later checkpoints
            if path in self.buffers:
                self.buffers[path].data = saved["data"]
            elif path in self.owners:
                data = constant(saved["data"]) if saved["is_value"] else copy.copy(saved["data"])
                object.__setattr__(self.owners[path], name, data)
