"""The base of every layer, loss and model."""

from __future__ import annotations

import copy
import reprlib
import textwrap
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from autograd.engine.backprop import topological_order
from autograd.engine.support.arrays import FLOAT32, FLOAT64, DType
from autograd.engine.support.dtypes import owned
from autograd.engine.support.scope import call_inside
from autograd.engine.value import Value
from autograd.errors import DataError, GradientError, describe
from autograd.nests import Path, fold, is_container
from autograd.ops.spellings import check_device
from nn.modules.parameter import Buffer, Parameter
from nn.modules.state import KeyMismatch, load_values
from nn.modules.summary import Row, Summary, output_shapes
from nn.tables import Array

Item = TypeVar("Item")
Member = tuple[Path, Any]  # a module or a Value, after the attributes and keys that lead to it
Modes = list[tuple["Module", bool]]

# `predict` puts every module in eval mode for its own thread, but for those whose ids are here.
# With None, each module's own flag counts.
training_only: ContextVar[frozenset[int] | None] = ContextVar("training_only", default=None)
# During a callback of `fit`: the model, and its modes from before the callback called `eval()`.
in_callback: ContextVar[tuple[Module | None, Modes]] = ContextVar("in_callback")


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
        only = training_only.get()
        return self.__dict__["training"] if only is None else id(self) in only

    @training.setter
    def training(self, mode: bool) -> None:
        only = training_only.get()
        if only is None:
            vars(self)["training"] = mode
        elif mode != self.training:
            training_only.set(only ^ {id(self)})

    # What is inside

    def _members(self, recurse: bool = True, repeats: bool = False) -> list[Member]:
        """The modules, parameters and buffers below this module, outermost first.

        With `repeats`, one that is used twice is listed under both paths. A cycle is cut short.
        """
        found = []
        seen: dict[int, Path] = {id(self): ()}
        waiting = self._parts(())[::-1]
        while waiting:
            path, x = member = waiting.pop()
            earlier = seen.get(id(x))
            if earlier is None or (repeats and path[: len(earlier)] != earlier):
                seen[id(x)] = path
                found.append(member)
                if recurse and isinstance(x, Module):
                    waiting += x._parts(path)[::-1]
        return found

    def _parts(self, start: Path) -> list[Member]:
        """What the attributes hold. Those that are modules come last, as in PyTorch."""
        parts: list[Member] = []
        children: list[Member] = []
        entered: list[int] = []  # so that a list may contain itself

        def opens(x: object) -> bool:
            if is_new := is_container(x) and id(x) not in entered:
                entered.append(id(x))
            return is_new

        def collect(path: Path, x: object) -> None:
            if self._owns(x) if isinstance(x, Value) else isinstance(x, Module):
                parts.append((start + path, x))

        for name, x in vars(self).items():
            if isinstance(x, Module):
                children.append(((*start, name), x))
            elif isinstance(x, Value):
                collect((name,), x)
            elif is_container(x):
                fold(x, collect, lambda *_: entered.pop(), opens, (name,))
        return parts + children

    def _owns(self, x: Value) -> bool:
        """A tracked leaf counts as a parameter: left out, it would silently never be trained."""
        return isinstance(x, (Parameter, Buffer)) or (x.requires_grad and x.op is None)

    def named_parameters(self, *, recurse: bool = True) -> Listing[tuple[str, Value]]:
        return _named(self._members(recurse), _is_parameter)

    def named_buffers(self, *, recurse: bool = True) -> Listing[tuple[str, Value]]:
        return _named(self._members(recurse), lambda x: isinstance(x, Buffer))

    def named_children(self) -> Listing[tuple[str, Module]]:
        return _named(self._members(recurse=False), _is_module)

    def named_modules(self) -> Listing[tuple[str, Module]]:
        """This module, under the name "", and every module below it."""
        return _named([((), self), *self._members()], _is_module)

    def parameters(self, recurse: bool = True) -> Listing[Value]:
        return Listing(x for _, x in self._members(recurse) if _is_parameter(x))

    def buffers(self, recurse: bool = True) -> Listing[Value]:
        return Listing(x for _, x in self.named_buffers(recurse=recurse))

    def children(self) -> Listing[Module]:
        return Listing(x for _, x in self.named_children())

    def modules(self) -> Listing[Module]:
        return Listing([self, *(x for _, x in self._members() if _is_module(x))])

    def add_module(self, name: str, module: Module) -> None:
        setattr(self, name, module)

    def register_parameter(self, name: str, parameter: Parameter | None) -> None:
        setattr(self, name, parameter)

    def register_buffer(self, name: str, data: Any) -> None:
        setattr(self, name, None if data is None else Buffer(data))

    # Changing all of it

    def apply(self, function: Callable[[Module], object]) -> Self:
        """Call `function` once on every module, children before their parent."""
        root: Module = self
        for module in topological_order(root, Module.children):
            function(module)
        return self

    def train(self, mode: bool = True) -> Self:
        if not isinstance(mode, (bool, np.bool_)):
            raise DataError(
                f"train() switches dropout and batch statistics on or off, but got {mode!r:.40} "
                "for True or False: to train a model, call nn.fit"
            )
        modules = self.modules()
        fitted, before_eval = in_callback.get((None, []))
        if self is fitted and self.training:
            before_eval[:] = [] if mode else modes_of(modules)
        for module in modules:
            module.training = bool(mode)
        for module in reversed(modules[1:]):
            if type(module).train is not Module.train:  # its class extends this method
                module.train(mode)
        if self is fitted and mode:
            restore_modes(before_eval)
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

    def cpu(self) -> Self:
        return self

    def to(self, dtype: DTypeLike = "cpu", *, device: str = "cpu") -> Self:
        """Convert parameters and buffers, in place, to float32 or float64."""
        check_device(device)
        if isinstance(dtype, str) and dtype == "cpu":
            return self
        target = float_type(dtype)
        for value in self._state().values():
            if value.dtype != target:
                grad = value.raw_grad
                value.reset(owned(value.raw, target), exposed=False)
                value.grad = grad
        return self

    # Saving and loading

    def _contents(self) -> tuple[list[Module], dict[str, Value]]:
        """The modules, and the Values by name. A shared weight has all its names, as in PyTorch."""
        members = self._members(repeats=True)
        modules = [self, *(x for _, x in members if _is_module(x))]
        return modules, dict(_named(members, lambda x: isinstance(x, Value)))

    def _state(self) -> dict[str, Value]:
        return self._contents()[1]

    def state_dict(self) -> dict[str, Array]:
        """A copy of every parameter and buffer, by name."""
        return {name: np.array(x.raw, order="C") for name, x in self._state().items()}

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True) -> KeyMismatch:
        """Copy arrays into the parameters and buffers of the same names. On an error, none is."""
        return load_values(type(self).__name__, self._state(), state_dict, strict)

    # Showing

    def summary(self, *inputs: Any) -> Summary:
        """A table of layers, shapes and counts. Example inputs add each layer's output shape."""
        model = copy.deepcopy(self) if inputs else self  # a call may change it
        outputs = output_shapes(model.modules(), inputs) if inputs else {}
        rows = []
        for name, module in model.named_modules():
            shapes = {key: p.shape for key, p in module.named_parameters(recurse=False)}
            if shapes or not module.children():
                rows.append(Row(name, type(module).__name__, shapes, outputs.get(id(module))))
        total = sum(p.size for p in model.parameters())
        return Summary(rows, total, sum(p.size for p in model.parameters() if p.requires_grad))

    def extra_repr(self) -> str:
        """The settings that `repr` shows between the brackets."""
        return ""

    def _shown(self, *names: str) -> str:
        return ", ".join(f"{name}={getattr(self, name)!r}" for name in names)

    def _shown_unless(self, **defaults: object) -> str:
        """The settings that differ from these defaults, each after a comma."""
        changed = [name for name, usual in defaults.items() if getattr(self, name) != usual]
        return "".join(f", {self._shown(name)}" for name in changed)

    @reprlib.recursive_repr()
    def __repr__(self) -> str:
        children = _named(self._members(recurse=False, repeats=True), _is_module)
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


def _named(members: list[Member], is_wanted: Callable[[object], bool]) -> Listing[tuple[str, Any]]:
    return Listing((".".join(map(str, path)), x) for path, x in members if is_wanted(x))


def _is_module(x: object) -> bool:
    return isinstance(x, Module)


def _is_parameter(x: object) -> bool:
    return not isinstance(x, (Module, Buffer))


def modes_of(modules: list[Module]) -> Modes:
    return [(module, module.training) for module in modules]


def restore_modes(modes: Modes) -> None:
    for module, mode in modes:  # outermost first, and through `train`, which a subclass may extend
        if module.training != mode:
            module.train(mode)


def float_type(dtype: DTypeLike | None) -> DType:
    """The dtype that a layer holds: float32 unless it is told float64."""
    for candidate in FLOAT32, FLOAT64:
        if dtype is None or candidate == dtype:
            return candidate
    raise DataError(f"a module holds float32 or float64, on the CPU, but got {dtype!r}")
