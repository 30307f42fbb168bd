"""The base of every layer, loss and model."""

from __future__ import annotations

import reprlib
import textwrap
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from autograd.engine.support.arrays import shape_of
from autograd.engine.support.dtypes import owned
from autograd.engine.support.modes import imposed_modes
from autograd.engine.support.scope import call_inside
from autograd.engine.value import Value
from autograd.errors import DataError, GradientError, ShapeError, describe
from nn.modules.modes import lent, modes_of, put_back
from nn.modules.parameter import Buffer, Parameter
from nn.modules.state import KeyMismatch, match_keys

if TYPE_CHECKING:
    from nn.modules.summary import Summary

Item = TypeVar("Item")


class Listing(list[Item]):
    """A list, as in micrograd, that also answers PyTorch's `next(net.parameters())`."""

    def __next__(self) -> Item:
        if not self:
            raise StopIteration
        return self.pop(0)


class Module:
    """Subclass it, keep parameters and other modules in attributes, and write `forward`.

    Those inside lists, tuples and dicts are found too. One that is used twice is listed once.
    """

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        if cls.__module__.startswith("nn.") and args and getattr(args[0], "requires_grad", False):
            name = cls.__name__
            raise DataError(f"{name} is a class: make one, then call it, as in {name}()(x)")
        module = super().__new__(cls)
        vars(module)["training"] = True  # here, so a subclass need not call super().__init__()
        return module

    def __setattr__(self, name: str, new: Any) -> None:
        """A parameter or a buffer must not silently become something that is neither."""
        old = vars(self).get(name)
        if isinstance(old, Buffer) and not (new is None or isinstance(new, (Buffer, Parameter))):
            new = Buffer(new)
        elif isinstance(old, Parameter) and not (
            new is None or (isinstance(new, Value) and self._owns(new))
        ):
            raise GradientError(
                f"{type(self).__name__}.{name} is a parameter, and {describe(new)} in its place "
                f"would never be trained: set .{name}.data, or assign an nn.Parameter"
            )
        super().__setattr__(name, new)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return call_inside(self, self.forward, args, kwargs)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no forward method: define one")

    @property
    def training(self) -> bool:
        """False in eval mode, which `nn.predict` and `nn.evaluate` impose on their own thread."""
        imposed = imposed_modes.get()
        return self.__dict__["training"] if imposed is None else id(self) in imposed

    @training.setter
    def training(self, mode: bool) -> None:
        imposed = imposed_modes.get()
        if imposed is None:
            vars(self)["training"] = mode
        elif mode != self.training:
            imposed_modes.set(imposed ^ {id(self)})

    # What is inside

    def _members(self, recurse: bool = True, repeats: bool = False) -> list[tuple[str, Any]]:
        """The modules, parameters and buffers below this module, by path, outermost first."""
        found: list[tuple[str, Any]] = []
        seen = {id(self)}
        walk: list[tuple[str, Any, object, Iterator[Any]]] = [("", self, self, _entries(self))]
        while walk:
            prefix, owner, holder, entries = walk[-1]
            for key, item in entries:
                if not isinstance(item, _SEARCHED) or id(item) in seen:
                    continue
                path, is_module = f"{prefix}{key}", isinstance(item, Module)
                if is_module or (isinstance(item, Value) and owner._owns(item)):
                    found.append((path, item))
                if not isinstance(item, Value) and (recurse or not is_module):
                    seen.add(id(item))
                    walk.append((path + ".", item if is_module else owner, item, _entries(item)))
                    break
                if not repeats:
                    seen.add(id(item))
            else:
                walk.pop()
                if repeats:  # then only a cycle is cut short
                    seen.remove(id(holder))
        return found

    def _owns(self, x: Value) -> bool:
        """A tracked leaf counts as a parameter: left out, it would silently never be trained."""
        return isinstance(x, (Parameter, Buffer)) or (x.requires_grad and x.op is None)

    def named_parameters(self, *, recurse: bool = True) -> Listing[tuple[str, Value]]:
        members = self._members(recurse)
        return Listing(pair for pair in members if not isinstance(pair[1], (Module, Buffer)))

    def named_buffers(self, *, recurse: bool = True) -> Listing[tuple[str, Value]]:
        return Listing(pair for pair in self._members(recurse) if isinstance(pair[1], Buffer))

    def named_children(self) -> Listing[tuple[str, Module]]:
        return Listing(pair for pair in self._members(False) if isinstance(pair[1], Module))

    def named_modules(self) -> Listing[tuple[str, Module]]:
        """This module, under the name "", and every module below it."""
        members = [("", self), *self._members()]
        return Listing(pair for pair in members if isinstance(pair[1], Module))

    def parameters(self, recurse: bool = True) -> Listing[Value]:
        return Listing(x for _, x in self.named_parameters(recurse=recurse))

    def buffers(self, recurse: bool = True) -> Listing[Value]:
        return Listing(x for _, x in self.named_buffers(recurse=recurse))

    def children(self) -> Listing[Module]:
        return Listing(x for _, x in self.named_children())

    def modules(self) -> Listing[Module]:
        return Listing(x for _, x in self.named_modules())

    def add_module(self, name: str, module: Module) -> None:
        setattr(self, name, module)

    def register_parameter(self, name: str, parameter: Parameter | None) -> None:
        setattr(self, name, parameter)

    def register_buffer(self, name: str, data: Any) -> None:
        setattr(self, name, None if data is None else Buffer(data))

    # Changing all of it

    def apply(self, function: Callable[[Module], object]) -> Self:
        """Call `function` once on every module, children before their parent."""
        self._apply(function, set())
        return self

    def _apply(self, function: Callable[[Module], object], done: set[int]) -> None:
        done.add(id(self))
        for child in self.children():
            if id(child) not in done:
                child._apply(function, done)
        function(self)

    def train(self, mode: bool = True) -> Self:
        if not isinstance(mode, (bool, np.bool_)):
            raise DataError(
                f"train() switches dropout and batch statistics on or off, but got {mode!r:.40} "
                "for True or False: to train a model, call nn.fit"
            )
        fitted, before_eval = lent.get((None, []))
        if self is fitted and self.training:
            before_eval[:] = [] if mode else modes_of(self)
        modules = self.modules()
        for module in modules:
            module.training = bool(mode)
        for module in reversed(modules[1:]):
            if type(module).train is not Module.train:  # it has a way of its own
                module.train(mode)
        if self is fitted and mode:
            put_back(before_eval)
        return self

    def eval(self) -> Self:
        return self.train(False)

    def zero_grad(self, set_to_none: bool = True) -> None:
        for parameter in self.parameters():
            parameter.grad = None if set_to_none else 0.0

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Freeze every parameter, or thaw it. A frozen one also loses the gradient that it held."""
        for parameter in self.parameters():
            parameter.requires_grad = requires_grad
            if not requires_grad:
                parameter.grad = None
                if type(parameter) is Value:  # or, now untracked, it would not be found again
                    parameter.__class__ = Parameter
        return self

    def to(self, dtype: DTypeLike) -> Self:
        """Convert parameters and buffers, in place, to float32 or float64."""
        if isinstance(dtype, str) and dtype == "cpu":
            return self
        target = float_type(dtype)
        for value in self._state().values():
            if value.dtype != target:
                grad = value.raw_grad
                value.reset(owned(value.raw, target))
                value.grad = grad
        return self

    # Saving and loading

    def _state(self) -> dict[str, Value]:
        members = self._members(repeats=True)  # a shared weight has all its names, as in PyTorch
        return {name: x for name, x in members if isinstance(x, Value)}

    def state_dict(self) -> dict[str, np.ndarray[Any, Any]]:
        """A copy of every parameter and buffer, by name."""
        return {name: np.array(x.raw, order="C") for name, x in self._state().items()}

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True) -> KeyMismatch:
        """Copy arrays into the parameters and buffers of the same names. On an error, none is."""
        own = self._state()
        mismatch = match_keys(type(self).__name__, own, state_dict, strict)
        found: dict[Value, tuple[str, Any]] = {}
        for name in filter(state_dict.__contains__, own):
            array = loaded(name, state_dict[name], own[name])
            first, earlier = found.setdefault(own[name], (name, array))
            if first != name and not np.array_equal(array, earlier, equal_nan=True):
                raise DataError(
                    f"{first!r} and {name!r} are one tied weight in the model, but differ in the "
                    "state_dict: untie them, or delete one of the two entries"
                )
        for value, (_, array) in found.items():
            value.data = array
        return mismatch

    # Showing

    def summary(self, *inputs: Any) -> Summary:
        """A table of layers, shapes and counts. Example inputs add each layer's output shape."""
        from nn.modules.summary import summarize

        return summarize(self, inputs)

    def extra_repr(self) -> str:
        """The settings that `repr` shows between the brackets."""
        return ""

    def _shown(self, *names: str) -> str:
        return ", ".join(f"{name}={getattr(self, name)!r}" for name in names)

    @reprlib.recursive_repr()
    def __repr__(self) -> str:
        children = [(n, x) for n, x in self._members(False, True) if isinstance(x, Module)]
        if not children:
            return f"{type(self).__name__}({self.extra_repr()})"
        lines = [self.extra_repr(), *(f"({name}): {child!r}" for name, child in children)]
        body = textwrap.indent("\n".join(filter(None, lines)), "  ")
        return f"{type(self).__name__}(\n{body}\n)"

    # Last, because the name hides the built-in from the annotations below it.

    def double(self) -> Self:
        return self.to(np.float64)

    def float(self) -> Self:
        return self.to(np.float32)


_SEARCHED = (Value, Module, list, tuple, dict)


def _entries(holder: Any) -> Iterator[tuple[Any, Any]]:
    """The keys and items of a container. A module's own Values come first, as in PyTorch."""
    if isinstance(holder, Module):
        found = [pair for pair in vars(holder).items() if isinstance(pair[1], _SEARCHED)]
        found.sort(key=lambda pair: isinstance(pair[1], Module))
        return iter(found)
    return iter(holder.items()) if isinstance(holder, dict) else enumerate(holder)


def float_type(dtype: DTypeLike | None) -> np.dtype[Any]:
    """The dtype that a layer holds: float32 unless it is told float64."""
    for candidate in np.dtype(np.float32), np.dtype(np.float64):
        if dtype is None or candidate == dtype:
            return candidate
    raise DataError(f"a module holds float32 or float64, on the CPU, but got {dtype!r}")


def loaded(name: str, data: Any, like: Value) -> Any:
    """An entry of a state_dict as `like` would hold it, or an error that names the entry."""
    try:
        array = owned(data.raw if isinstance(data, Value) else data, like.dtype)
    except DataError as error:
        raise DataError(f"{name!r} in the state_dict: {error}") from error
    if shape_of(array) != like.shape:
        raise ShapeError(
            f"{name!r} has shape {shape_of(array)} in the state_dict, but {like.shape} in the model"
        )
    return array
