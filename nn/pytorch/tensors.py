"""The tensors that PyTorch's code is given in place of Values, and the ways between the two."""

from __future__ import annotations

import copy
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, ClassVar

import numpy as np
import torch

from autograd.engine.support.arrays import DType
from autograd.engine.support.expr import Expr
from autograd.engine.value import Value, constant
from autograd.errors import DataError, GradientError
from nn.pytorch.variables import Variable, numbers

_NAMES = "float32", "float64", "int64", "int32", "int16", "int8", "uint8", "bool"
TORCH_TYPES = {np.dtype(name): getattr(torch, name) for name in _NAMES}
_NUMPY_TYPES = {theirs: ours for ours, theirs in TORCH_TYPES.items()}
_NUMPY_TYPES |= {float: np.dtype(float), int: np.dtype(np.int64), bool: np.dtype(bool)}
DATA = (Value, np.ndarray, np.generic, Expr)

# It has no numbers, so code that gets round the protocol fails, and does not compute nonsense.
# PyTorch takes such a tensor for an argument of any type, even a size.
_HOLLOW = torch.empty((), dtype=torch.int64, device="meta")


class StandIn(torch.Tensor):  # type: ignore[misc]
    """A true Tensor, for `isinstance`, whose every method and property goes to `dispatch`."""

    variable: Variable
    dispatch: ClassVar[Callable[..., Any]]

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return cls.dispatch(func, types, args, kwargs or {})

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        """PyTorch's takes no `copy`, for which NumPy would warn."""
        return np.array(self.numpy(), dtype, copy=copy)

    def __deepcopy__(self, memo: dict[int, Any]) -> StandIn:
        return stand_in(copy.deepcopy(self.variable, memo))

    def __reduce_ex__(self, protocol: object) -> Any:
        return stand_in, (self.variable,)


class Call:
    """What lasts for one call of a model."""

    def __init__(self) -> None:
        # Real tensors that it has met, by their place in memory. Each is kept, and so its place.
        self.real: dict[object, tuple[torch.Tensor, Variable]] = {}
        # The plain tensors and the buffers that modules have handed out, by module and name.
        self.attributes: dict[tuple[Any, str], Any] = {}
        self.buffers: dict[tuple[Any, str], StandIn] = {}

    def write_back(self) -> None:
        """A real tensor that was written into may outlast the call, as one in a list does."""
        for real, variable in self.real.values():
            if variable.version and not isinstance(data := numbers(variable.read()), Expr):
                real.numpy(force=True)[...] = data


current_call: ContextVar[Call | None] = ContextVar("current_call", default=None)


def stand_in(variable: Variable, real: torch.Tensor | None = None) -> StandIn:
    """With `real` inside it, it is known again after the old `torch.autograd.Variable(x)`."""
    tensor: StandIn = (_HOLLOW if real is None else real).as_subclass(StandIn)
    tensor.variable = variable
    if real is not None and (call := current_call.get()):
        call.real[_place(real)] = real, variable
    return tensor


def _place(real: torch.Tensor) -> object:
    return real.data_ptr(), real.shape, real.stride(), real.dtype


def variable_of(tensor: torch.Tensor) -> Variable:
    if isinstance(tensor, StandIn):
        return tensor.variable
    if tensor.is_meta:
        raise GradientError(
            "forward passed a tensor through code that PyTorch does not let gradwalk follow, such "
            "as Variable(x), torch.Tensor(x) or a torch.autograd.Function: use the tensor as it is"
        )
    if tensor.requires_grad and torch.is_grad_enabled():
        raise GradientError(
            f"a tensor of shape {tuple(tensor.shape)} needs a gradient, but is not a parameter of "
            "the module, so none could reach it: make it an nn.Parameter, keep layers in an "
            "nn.ModuleList and not a list, or use its .detach()"
        )
    known = (current_call.get() or Call()).real
    if (place := _place(tensor)) not in known:
        known[place] = tensor, Variable(array_of(tensor))
    return known[place][1]


def numpy_type(dtype: torch.dtype) -> DType:
    if dtype not in _NUMPY_TYPES:
        raise DataError(f"gradwalk has no {dtype}: use float32, as by module.float(), or float64")
    return _NUMPY_TYPES[dtype]


def array_of(real: torch.Tensor) -> Any:
    """A copy of a real tensor's numbers."""
    if real.layout != torch.strided:
        raise DataError(f"gradwalk has no {real.layout} tensors: convert it with .to_dense()")
    numpy_type(real.dtype)
    return np.array(real.numpy(force=True), order="C")


def unwrapped(x: Any) -> Any:
    """What a tensor holds. Anything else stays as it is."""
    return variable_of(x).read() if isinstance(x, torch.Tensor) else x


def wrapped(x: Any) -> Any:
    """A tensor for a Value or an array. Anything else stays as it is."""
    return stand_in(Variable(x)) if isinstance(x, DATA) else x


def as_output(x: Any) -> Any:
    """A tensor as one of our modules would return it: a Value, or an array if it is not floats."""
    if not isinstance(x, torch.Tensor):
        return x
    held = unwrapped(x)
    return constant(held) if np.result_type(held).kind == "f" else held
