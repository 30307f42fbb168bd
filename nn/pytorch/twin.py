"""A private copy of a PyTorch module, which runs with the weights and the mode of its mirror."""

from __future__ import annotations

import copy
import functools
from types import CellType, FunctionType
from typing import TYPE_CHECKING, Any

import torch

from autograd.nests import leaves, map_nest
from nn.pytorch.tensors import StandIn, current_call, stand_in, unwrapped, variable_of, wrapped
from nn.pytorch.variables import Variable, Weight, detached

if TYPE_CHECKING:
    from nn.pytorch.mirror import TorchModule


class Twin(torch.nn.Module):  # type: ignore[misc]
    """It goes before the module's own class among the bases of the copy's class.

    Attributes that hold plain tensors are kept by the mirror, as Values and arrays, between calls.
    So a compiled step can read and assign them.
    """

    _mirror: TorchModule

    @property
    def training(self) -> bool:
        return self._mirror.training

    @training.setter
    def training(self, mode: bool) -> None:
        self._mirror.training = mode

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._mirror(*args, **kwargs)  # which marks the call, for pictures

    def _run(self, *args: Any, **kwargs: Any) -> Any:
        """The call as PyTorch makes it, with its hooks."""
        return super().__call__(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        call = current_call.get()
        if call and (self, name) in call.attributes:
            return call.attributes[self, name]
        if call and isinstance(buffer := self._buffers.get(name), StandIn):
            return call.buffers.setdefault((self, name), stand_in(buffer.variable))
        if name == "_mirror" or not hasattr(kept := self._mirror._kept, name):
            return super().__getattr__(name)
        tensors = map_nest(wrapped, getattr(kept, name))
        if call:
            call.attributes[self, name] = tensors
        return tensors

    def __setattr__(self, name: str, new: Any) -> None:
        call, buffer = current_call.get(), self._buffers.get(name)
        if isinstance(buffer, StandIn) and isinstance(new, torch.Tensor):
            if variable_of(new) is not buffer.variable:
                handed_out = call.buffers.pop((self, name), None) if call else None
                _replace(buffer.variable, new, handed_out)
        elif call and self._can_keep(name, new):
            if name in self.__dict__:
                object.__delattr__(self, name)
            call.attributes[self, name] = new
        else:
            if call and call.attributes.pop((self, name), None) is not None:
                vars(self._mirror._kept).pop(name, None)
            super().__setattr__(name, new)

    def _can_keep(self, name: str, x: Any) -> bool:
        is_free = not hasattr(type(self), name) and name not in self._parameters
        return is_free and holds_tensors(x)

    def __deepcopy__(self, memo: dict[int, Any]) -> Twin:
        memo[id(self)] = twin = object.__new__(type(self))
        twin.fill(dict(vars(self)), memo)
        return twin

    def __reduce_ex__(self, protocol: object) -> Any:
        """Its class has no name to be found by, so that of the original is pickled."""
        return blank_twin, (type(self).__bases__[1],), self.__getstate__()

    def fill(self, attributes: dict[str, Any], memo: dict[int, Any]) -> None:
        """Take on copies of these attributes. `memo` is that of `copy.deepcopy`."""
        for x in leaves(attributes):
            if isinstance(x, FunctionType) and x.__closure__ and id(x) not in memo:
                memo[id(x)] = _with_copied_modules(x, memo)
        self.__dict__.update(copy.deepcopy(attributes, memo))


def blank_twin(kind: Any) -> Twin:
    return object.__new__(_twin_class(kind))


@functools.cache
def _twin_class(kind: type) -> type[Twin]:
    return type(kind.__name__, (Twin, kind), {"__module__": __name__})


def holds_tensors(x: Any, kinds: Any = torch.Tensor) -> bool:
    """Whether it is a tensor, or a tuple of them, as the state of an LSTM is."""
    parts = x if type(x) is tuple else (x,)
    return bool(parts) and all(isinstance(part, kinds) for part in parts)


def _replace(buffer: Any, new: torch.Tensor, handed_out: StandIn | None) -> None:
    """Assigning a buffer, unlike writing into it, leaves its old tensor and views as they were."""
    if handed_out is not None:
        handed_out.variable = Variable(detached(buffer.read()))
    Weight(buffer.held, buffer.dtype).write(unwrapped(new))


def _with_copied_modules(function: FunctionType, memo: dict[int, Any]) -> FunctionType:
    """`deepcopy` leaves functions alone, so a lambda made in `__init__` would use the original."""

    def copied(cell: CellType) -> CellType:
        parts = leaves(held := cell.cell_contents)
        is_part = any(isinstance(x, (torch.nn.Module, torch.nn.Parameter, StandIn)) for x in parts)
        return CellType(copy.deepcopy(held, memo)) if is_part else cell

    cells = tuple(map(copied, function.__closure__ or ()))
    new = FunctionType(function.__code__, function.__globals__, None, function.__defaults__, cells)
    new.__kwdefaults__ = function.__kwdefaults__
    return functools.update_wrapper(new, function, updated=())  # type: ignore[return-value]
