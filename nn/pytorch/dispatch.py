"""Answering each call of a PyTorch function, through the `__torch_function__` protocol.

A function in the table runs as ours. Any other is left to PyTorch, unless it has a gradient.
"""

import contextlib
import functools
import inspect
import operator
import traceback
from collections.abc import Callable
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np
import torch

from autograd.engine.support.arrays import FLOAT64, dtype_of, shape_of
from autograd.engine.support.scope import current_scope, no_grad
from autograd.errors import DataError, GradientError
from autograd.nests import leaves, map_nest, refill
from nn.pytorch import table
from nn.pytorch.fallback import Missing, by_pytorch, missing, name_of
from nn.pytorch.metadata import METADATA
from nn.pytorch.tensors import StandIn, numpy_type, stand_in, unwrapped, variable_of
from nn.pytorch.variables import Variable, View, converted

Function = Callable[..., Any]
_ALIASES = {"axis": "dim", "keepdims": "keepdim"}  # PyTorch takes these of NumPy's too


class Carried(Exception):
    """Its cause is a TypeError, as most of our errors are. PyTorch's operators swallow those."""


class Entry(NamedTuple):
    name: str
    function: Function
    is_in_place: bool = False
    is_view: bool = False


def _found(path: str) -> Any:
    """What the protocol will hand over for `torch.<path>`, or None if there is no such thing."""
    try:
        found = operator.attrgetter(path)(torch)
    except AttributeError:
        return None
    return found.__get__ if hasattr(found, "__set__") else found


def _entries() -> dict[Any, Entry]:
    functions = {
        f"{home}{name}": f for name, f in table.TENSORS.items() for home in ("", "Tensor.")
    }
    functions |= {f"nn.functional.{name}": f for name, f in table.FUNCTIONAL.items()} | table.OTHERS
    entries = {}
    for path, function in functions.items():
        name = path.rpartition(".")[2]
        is_operator = name.endswith("__")
        writes = name == "__setitem__" or (name.endswith("_") and not is_operator)
        is_view = table.VIEWS.get(name) is function
        entries[_found(path)] = Entry(name, function, writes, is_view)
        in_place = path.replace(".__", ".__i") if is_operator else f"{path}_"
        entries[_found(in_place)] = Entry(name, function, True, is_view)
    del entries[None]
    return entries


_ENTRIES = _entries()
_METADATA = {_found(path): function for path, function in METADATA.items()}


class Mode(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """While it is on, this thread's calls come here even if they have no tensor, as `zeros` has."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        try:
            return dispatch(func, types, args, kwargs or {})
        except TypeError as error:
            raise Carried from error


def dispatch(func: Any, types: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if not args and "input" in kwargs:
        args = (kwargs.pop("input"),)
    is_paused = not torch.is_grad_enabled() and current_scope().recording
    if is_paused:
        _refuse_custom_gradient()
    with no_grad() if is_paused else contextlib.nullcontext():
        if func in _METADATA:
            return _METADATA[func](*args, **kwargs)
        if func in _ENTRIES and not (func is torch.where and len(args) + len(kwargs) == 1):
            return _by_table(func, args, kwargs)
        if isinstance(func, FunctionType) and StandIn in types and _is_composite(func):
            return _as_written(func, types, args, kwargs)
        return by_pytorch(func, args, kwargs)


StandIn.dispatch = staticmethod(dispatch)


def _refuse_custom_gradient() -> None:
    """PyTorch runs the `forward` of a Function under no_grad, and hides its `backward`."""
    for frame, _ in traceback.walk_stack(None):
        if frame.f_code is torch.autograd.Function.apply.__code__:
            raise GradientError(
                f"{frame.f_locals['cls'].__name__} is a torch.autograd.Function, whose backward "
                "gradwalk cannot call: write it in plain tensor functions. For a straight-through "
                "gradient, that is x + (new - x).detach()"
            )


# Functions in the table


def _by_table(func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    entry, how = _ENTRIES[func], _given(func, kwargs)
    is_in_place = how.pop("inplace", False) or entry.is_in_place
    dtype, out = how.pop("dtype", None), how.pop("out", None)
    operands: list[Any] = []

    def operand(x: Any) -> Any:
        if isinstance(x, torch.Tensor):
            operands.append(x := variable_of(x).read())
        return x

    data = [map_nest(operand, x) for x in args]
    how = map_nest(operand, how) if how else how
    if dtype is not None:
        data[0] = converted(data[0], numpy_type(dtype))
        operands.append(data[0])
    try:
        result = entry.function(*data, **how)
    except TypeError:
        _check_arguments(func, entry.function, data, how)
        raise

    if out is not None:
        variable_of(out).assign(result, unrecorded=not torch.is_grad_enabled())
        return out
    if is_in_place:
        if entry.is_view:  # such as `unsqueeze_`, after which the tensor has another shape
            args[0].variable = _view(entry, result, args[0], data[1:], how).variable
        else:
            variable_of(args[0]).assign(result, unrecorded=not torch.is_grad_enabled())
        return args[0]
    if entry.is_view and not (entry.name == "__getitem__" and _has_arrays(args[1])):
        return _view(entry, result, args[0], data[1:], how)
    if entry.name in table.MAY_PASS and result is data[0]:
        return args[0]
    is_wide = any(dtype_of(x) == FLOAT64 for x in operands)
    return map_nest(functools.partial(_result, is_wide), result)


def _given(func: Any, kwargs: dict[str, Any]) -> dict[str, Any]:
    """The keywords that matter. PyTorch's Python functions pass on all, even those not given."""
    if not kwargs:
        return {}
    lacking = _lacking(func)
    return {
        _ALIASES.get(name, name): x
        for name, x in kwargs.items()
        if not (name in lacking and _is_default(x, lacking[name]))
    }


def _is_default(x: Any, default: Any) -> bool:
    """A layer may pass 2.0 where its function says 2. A tensor must not be compared."""
    return type(x) in (type(default), int, float) and x == default


@functools.cache
def _lacking(func: Any) -> dict[str, Any]:
    """The keywords that our function lacks, each with the default at which it does nothing."""
    lacking = {"generator": None, "memory_format": torch.contiguous_format}
    if isinstance(func, FunctionType):
        lacking |= {name: x.default for name, x in inspect.signature(func).parameters.items()}
    with contextlib.suppress(ValueError):  # a ufunc has no signature
        ours = inspect.signature(_ENTRIES[func].function).parameters
        return {name: x for name, x in lacking.items() if name not in ours}
    return lacking


def _check_arguments(func: Any, function: Function, args: list[Any], how: dict[str, Any]) -> None:
    try:
        inspect.signature(function).bind(*args, **how)
    except TypeError as error:
        raise DataError(f"from_torch cannot run {name_of(func)} this way: it {error}") from None
    except ValueError:  # it has no signature
        return


def _result(is_wide: bool, x: Any) -> Any:
    """Where NumPy makes float64 out of integers or Python's numbers, PyTorch makes float32."""
    if x is None:
        return None
    if not is_wide and dtype_of(x) == FLOAT64:
        x = converted(x, numpy_type(torch.get_default_dtype()))
    return stand_in(Variable(np.asarray(x) if type(x) in (bool, int, float) else x))


def _has_arrays(index: Any) -> bool:
    """Indexing by arrays makes a copy. One by a single number, even in a tensor, makes a view."""
    parts = index if isinstance(index, tuple) else (index,)
    return any(isinstance(x, (list, tuple, range)) or shape_of(unwrapped(x)) for x in parts)


def _view(entry: Entry, result: Any, of: Any, rest: list[Any], how: dict[str, Any]) -> Any:
    def take(position: int, base: Any) -> Any:
        return leaves(entry.function(base, *rest, **how))[position]

    base, may_copy = variable_of(of), entry.name in table.MAY_COPY
    views = (
        stand_in(View(part, base, functools.partial(take, position), may_copy))
        for position, part in enumerate(leaves(result))
    )
    return refill(result, views)


# Functions that PyTorch has written in Python


def _is_composite(func: FunctionType) -> bool:
    has_protocol = hasattr(torch.overrides, "redispatch_function")
    return has_protocol and func.__module__ in ("torch.nn.functional", "torch.functional")


def _as_written(func: Any, types: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Run PyTorch's own Python, as for multi-head attention, and answer the calls that it makes."""
    try:
        with Mode():
            return torch.overrides.redispatch_function(func, types, args, kwargs)
    except Carried as carried:
        if isinstance(carried.__cause__, Missing):
            raise missing(func) from None
        raise
