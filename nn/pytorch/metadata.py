"""What PyTorch's code asks of a tensor besides its numbers: shape, dtype, device and gradient.

Unlike those in `table`, these functions are given the tensors themselves.
"""

import math
from collections.abc import Callable
from typing import Any

import torch

from autograd.compiler.capture.lengths.length import VaryingShape
from autograd.engine.support.arrays import dtype_of, shape_of
from autograd.engine.value import Value
from autograd.errors import DataError, GradientError
from nn.functional.inputs import is_tracked
from nn.pytorch import methods
from nn.pytorch.tensors import TORCH_TYPES, StandIn, numpy_type, stand_in, unwrapped, variable_of
from nn.pytorch.variables import Detached, Variable, Weight, converted, detached

Function = Callable[..., Any]
CPU = torch.device("cpu")


class _VaryingSize(VaryingShape):
    """It passes for a Size, which cannot hold the compiler's symbol for the length of a batch."""

    __class__ = torch.Size


def _size(x: Any, dim: int | None = None) -> Any:
    shape = shape_of(unwrapped(x)) if isinstance(x, StandIn) else x.shape
    shape = _VaryingSize(shape) if type(shape) is VaryingShape else torch.Size(shape)
    return shape if dim is None else shape[dim]


def _dtype(x: Any) -> torch.dtype:
    if not isinstance(x, StandIn):
        return x.dtype
    return TORCH_TYPES[dtype_of(unwrapped(x))]


def _as_type(x: Any, dtype: torch.dtype) -> Any:
    if dtype == _dtype(x):
        return x
    return stand_in(Variable(converted(unwrapped(x), numpy_type(dtype))))


def _to(x: Any, *targets: Any, copy: bool = False, **how: Any) -> Any:
    """There is one device and one layout, so only a dtype makes a difference."""
    for target in *targets, how.get("dtype"):
        if isinstance(target, (torch.Tensor, torch.dtype)):
            x = _as_type(x, _dtype(target) if isinstance(target, torch.Tensor) else target)
    return stand_in(Variable(unwrapped(x))).clone() if copy else x


def _type(x: Any, dtype: Any = None, non_blocking: bool = False) -> Any:
    example = torch.empty(0, dtype=_dtype(x))
    return example.type() if dtype is None else _as_type(x, example.type(dtype).dtype)


def _like(func: Function) -> Function:
    """For a function that reads only the shape and dtype of its first argument."""

    def of(x: Any, *args: Any, **how: Any) -> Any:
        real = func(torch.empty(_size(x), dtype=_dtype(x)), *args, **how)
        return real.detach() if real.requires_grad else real  # no one can ask for its gradient

    return of


def _drawn(blank: Function, draw: Function) -> Function:
    def of(*args: Any, generator: object = None, **how: Any) -> Any:
        if generator is not None:
            raise DataError("from_torch takes no generator=: seed it with autograd.manual_seed")
        real = blank(*args, **how).detach()
        return stand_in(Variable(draw(real.numpy())), real)

    return of


def _made(func: Function) -> Function:
    def of(*args: Any, **how: Any) -> Any:
        real = func(*args, **how)
        return stand_in(Variable(real.numpy().copy()), real)

    return of


def _set_requires_grad(x: Any, requires_grad: bool = True) -> Any:
    variable = variable_of(x)
    if isinstance(variable, Weight):
        variable.held.requires_grad = requires_grad
    elif requires_grad != is_tracked(held := variable.read()):
        x.variable = Variable(Value(held) if requires_grad else detached(held))
    return x


def _set_data(x: Any, new: Any) -> None:
    variable_of(x).assign(detached(unwrapped(new)), unrecorded=True)


def _detach_in_place(x: Any) -> Any:
    x.variable = Detached(variable_of(x))
    return x


def _refused(name: str, advice: str) -> Function:
    def of(*args: Any, **kwargs: Any) -> None:
        raise GradientError(f"from_torch cannot run {name} inside forward: {advice}")

    return of


def _converter(dtype: torch.dtype) -> Function:
    return lambda x: _as_type(x, dtype)


_OF_TENSORS: dict[str, Function] = {
    **dict.fromkeys(("shape", "size"), _size),
    **dict.fromkeys(("ndim", "dim"), lambda x: len(_size(x))),
    **dict.fromkeys(("is_cuda", "is_nested", "is_sparse", "is_meta"), lambda x: False),
    **dict.fromkeys(("cpu", "retain_grad"), lambda x: x),
    **dict.fromkeys(("detach", "data"), lambda x: stand_in(Detached(variable_of(x)))),
    **{
        name: _converter(getattr(torch, name))
        for name in ("float", "double", "long", "int", "bool")
    },
    **{
        name: _made(_like(getattr(torch.Tensor, name)))
        for name in ("new", "new_zeros", "new_ones", "new_full", "new_empty")
    },
    "__len__": lambda x: _size(x, 0),
    "__bool__": lambda x: bool(unwrapped(x)),
    "__hash__": id,
    "numel": lambda x: math.prod(_size(x)),
    "dtype": _dtype,
    "is_floating_point": lambda x: _dtype(x).is_floating_point,
    "is_complex": lambda x: False,
    "is_contiguous": lambda x: variable_of(x).layout().flags.c_contiguous,
    "device": lambda x: CPU,
    "layout": lambda x: torch.strided,
    "to": _to,
    "type": _type,
    "type_as": _to,
    "byte": _converter(torch.uint8),
    "detach_": _detach_in_place,
    "requires_grad": lambda x: (
        is_tracked(unwrapped(x)) if isinstance(x, StandIn) else x.requires_grad
    ),
    "requires_grad_": _set_requires_grad,
    "requires_grad.__set__": _set_requires_grad,
    "data.__set__": _set_data,
    "grad": _refused(".grad", "read it from the parameters of what from_torch returned"),
    "backward": _refused("backward()", "return the loss, and call it on that"),
    "register_hook": _refused("register_hook", "return the tensor, and read its .grad"),
}

# By their path from `torch`.
METADATA: dict[str, Function] = {
    **{f"Tensor.{name}": function for name, function in _OF_TENSORS.items()},
    **{name: _OF_TENSORS[name] for name in ("detach", "numel", "is_floating_point", "is_complex")},
    **{
        name: _made(_like(getattr(torch, name)))
        for name in ("zeros_like", "ones_like", "full_like", "empty_like")
    },
    # A Transformer in `eval` asks this to choose a shortcut, which takes only nested tensors.
    "_nested_tensor_from_mask_left_aligned": lambda x, mask: False,
    "rand": _drawn(torch.empty, methods.uniform),
    "randn": _drawn(torch.empty, methods.normal),
    "rand_like": _drawn(_like(torch.empty_like), methods.uniform),
    "randn_like": _drawn(_like(torch.empty_like), methods.normal),
    "autograd.grad": _refused("torch.autograd.grad", "use autograd.grad on the whole model"),
}
