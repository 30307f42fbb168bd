"""The Module that `from_torch` returns. It has a part of the same name for each of PyTorch's."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from types import MethodType
from typing import Any, Self

import torch

from autograd.engine.support.scope import call_inside, current_scope
from autograd.engine.value import Value
from autograd.errors import DataError, describe
from autograd.nests import leaves, map_nest
from nn.modules.module import Module
from nn.modules.parameter import Buffer, Parameter
from nn.pytorch.running import run, trusting_pytorch
from nn.pytorch.tensors import StandIn, array_of, as_output, current_call, stand_in, unwrapped
from nn.pytorch.twin import Twin, blank_twin, holds_tensors
from nn.pytorch.variables import Weight


class Kept:
    """The plain tensors in a module's attributes, as Values and arrays."""


class TorchModule(Module):
    """It holds the weights and the mode. Settings and methods are those of the PyTorch module."""

    _twin: Twin
    _kept: Kept
    _edits: int  # of settings. PyTorch's code is not watched, so a compiled step checks this

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        with trusting_pytorch():
            _ = self._edits, self._twin.forward  # so that a compiled step guards both
            return self._run(self._twin._run, args, kwargs)

    def _run(self, method: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        if current_call.get():  # the caller is PyTorch code, with tensors
            return method(*args, **kwargs)
        if current_scope().trace:
            self._members()  # so that it guards every weight
        with trusting_pytorch():
            result, attributes = run(self._twin, method, args, kwargs)
            for twin, name, new in attributes:
                setattr(twin._mirror._kept, name, new)
        return result

    def __getattr__(self, name: str) -> Any:
        """A setting, a tensor that `forward` stored, or a method, which then runs on Values too."""
        with trusting_pytorch():
            if name.startswith("_") or not hasattr(self._twin, name):
                raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
            found = getattr(self._twin, name)
            if not isinstance(found, MethodType):
                return _outside(found)
            if hasattr(torch.nn.Module, name):
                raise AttributeError(f"call .{name} on the PyTorch module, before from_torch")
        return lambda *args, **kwargs: call_inside(self, self._run, (found, args, kwargs), {})

    def __setattr__(self, name: str, new: Any) -> None:
        if name in ("training", "forward") or name.startswith("_"):
            super().__setattr__(name, new)
            return
        twin = self._twin
        if isinstance(new, (Module, torch.nn.Module, torch.nn.Parameter)) or name in twin._modules:
            raise DataError(
                f"{type(self).__name__}.{name} cannot be set to {describe(new)}: change the "
                "PyTorch module, and call from_torch again"
            )
        weights = twin._parameters if name in twin._parameters else twin._buffers
        if name in weights:
            super().__setattr__(name, new)
            dtype = None if weights[name] is None else weights[name].variable.dtype
            weights[name] = None if new is None else stand_in(Weight(vars(self)[name], dtype))
        elif holds_tensors(new, (torch.Tensor, Value)):
            twin.__dict__.pop(name, None)
            setattr(self._kept, name, map_nest(unwrapped, new))
        else:
            vars(self._kept).pop(name, None)
            setattr(twin, name, new)
        self._edits += 1

    def to_torch(self, module: torch.nn.Module) -> torch.nn.Module:
        """Copy the parameters and buffers into `module`, such as the original, and return it."""
        state = {name: torch.from_numpy(array) for name, array in self.state_dict().items()}
        theirs = {name: x.shape for name, x in module.state_dict().items()}
        ours = {name: x.shape for name, x in state.items()}
        if differing := sorted({name for name, _ in ours.items() ^ theirs.items()}):
            raise DataError(f"this {type(module).__name__} differs from ours in {differing!s:.300}")
        module.load_state_dict(state)
        return module

    def extra_repr(self) -> str:
        return str(self._twin.extra_repr())

    def __reduce_ex__(self, protocol: object) -> Any:
        return _blank, (type(self._twin).__bases__[1],), vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)


class _Container(TorchModule):
    """For Sequential, ModuleList and the like."""

    def __len__(self) -> int:
        return len(self._twin)

    def __iter__(self) -> Iterator[Any]:
        return map(_outside, self._twin)

    def __getitem__(self, key: int | str) -> Any:
        if isinstance(key, slice):
            raise DataError("slice the PyTorch module, before from_torch")
        return _outside(self._twin[key])


class _OwnModes(TorchModule):
    """For a module whose class extends `train`, as to keep a part frozen."""

    def train(self, mode: bool = True) -> Self:
        self._twin.train(mode)
        return self


def _outside(x: Any) -> Any:
    """What a user sees of something inside a twin."""
    if isinstance(x, Twin):
        return x._mirror
    return map_nest(as_output, x) if holds_tensors(x) else x


@functools.cache
def _mirror_class(kind: Any) -> type[TorchModule]:
    """Pictures and messages call a module by the name of its class."""
    bases = [_Container] * hasattr(kind, "__len__")
    bases += [_OwnModes] * (kind.train is not torch.nn.Module.train)  # type: ignore[list-item]
    return type(kind.__name__, (*bases, TorchModule), {"__module__": __name__})


def _blank(kind: Any) -> TorchModule:
    return Module.__new__(_mirror_class(kind))


def _check(name: str, module: torch.nn.Module) -> None:
    where = f"{name or 'the module'} ({type(module).__name__})"
    if isinstance(module, torch.jit.ScriptModule) or hasattr(module, "_orig_mod"):
        raise DataError(f"{where} is scripted or compiled: pass the plain Python module")
    if any(map(torch.nn.parameter.is_lazy, module.parameters(recurse=False))):
        raise DataError(f"{where} has no weights yet: call it once in PyTorch")
    if module._backward_hooks or module._backward_pre_hooks:
        raise DataError(f"{where} has a backward hook, which gradwalk would not call: remove it")


def mirrored(root: Any) -> TorchModule:
    memo: dict[int, Any] = {}  # what each module and weight becomes in the copy
    modules = dict(root.named_modules())
    for name, module in modules.items():
        _check(name, module)
        memo[id(module)] = twin = blank_twin(type(module))
        object.__setattr__(twin, "_mirror", mirror := _blank(type(module)))
        vars(mirror).update(training=module.training, _twin=twin, _kept=Kept(), _edits=0)
    for x in root.parameters():
        memo[id(x)] = _weight(Parameter, x, requires_grad=x.requires_grad)
    for x in root.buffers():
        memo[id(x)] = _weight(Buffer, x)
    for module in modules.values():
        _copy_into(memo[id(module)], module, memo)
    return memo[id(root)]._mirror  # type: ignore[no-any-return]


def _weight(kind: type[Value], x: torch.Tensor, **options: Any) -> StandIn:
    data = array_of(x)
    return stand_in(Weight(kind(data, **options), None if x.is_floating_point() else data.dtype))


def _copy_into(twin: Twin, module: torch.nn.Module, memo: dict[int, Any]) -> None:
    attributes = {**vars(module), "_compiled_call_impl": None}
    unsaved = {name: module._buffers.get(name) for name in module._non_persistent_buffers_set}
    attributes["_buffers"] = {k: x for k, x in module._buffers.items() if k not in unsaved}
    attributes |= unsaved
    mirror = twin._mirror
    for name, x in list(attributes.items()):
        tensors = [part for part in leaves(x) if isinstance(part, torch.Tensor)]
        is_plain = not any(part.requires_grad or id(part) in memo for part in tensors)
        if holds_tensors(x) and (is_plain or name in unsaved) and not hasattr(type(twin), name):
            setattr(mirror._kept, name, map_nest(array_of, attributes.pop(name)))
        for part in tensors:
            if part.requires_grad:  # it cannot be copied, and using it is an error
                memo.setdefault(id(part), part)
    twin.fill(attributes, memo)
    if isinstance(twin, torch.nn.RNNBase):
        twin.__setstate__({})  # so that it notes which tensors its weights now are
    for name, x in (twin._parameters | twin._buffers).items():
        vars(mirror)[name] = None if x is None else x.variable.held
    for name, child in twin._modules.items():
        vars(mirror)[name] = None if child is None else child._mirror
