"""One call of a PyTorch model: Values go in as tensors, and tensors come out as Values."""

import dataclasses
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from numbers import Real
from types import ModuleType
from typing import Any

import numpy as np
import torch

from autograd.engine.support.arrays import dtype_of
from autograd.engine.support.scope import current_scope
from autograd.nests import leaves, map_nest
from nn.functional.inputs import as_input
from nn.pytorch.dispatch import Carried, Mode
from nn.pytorch.tensors import DATA, Call, StandIn, as_output, current_call, unwrapped, wrapped
from nn.pytorch.twin import Twin

_WATCHED = "nn.pytorch.mirror", "nn.pytorch.twin"
_CONSTANTS = (torch.dtype, torch.device, torch.Size, torch.layout, torch.memory_format, StandIn)


def run(
    twin: Twin, method: Callable[..., Any], args: Any, kwargs: Any
) -> tuple[Any, list[tuple[Twin, str, Any]]]:
    """What the method returns, and the attributes that now hold other tensors than before."""
    weight = unwrapped(next(twin.parameters(), None))

    def given(x: Any) -> Any:
        x = unwrapped(x)
        is_float = isinstance(x, DATA) and dtype_of(x).kind == "f"
        return wrapped(as_input(x, weight.dtype) if is_float and weight is not None else x)

    if args and isinstance(args[0], list) and all(isinstance(x, Real) for x in leaves(args[0])):
        args = (np.array(args[0]), *args[1:])  # as our own modules take it
    token = current_call.set(call := Call())
    try:
        args, kwargs = map_nest(given, (args, kwargs))
        with np.errstate(all="ignore"), torch.enable_grad(), Mode():
            result = method(*args, **kwargs)
        call.write_back()
        now = [(*key, map_nest(unwrapped, x)) for key, x in call.attributes.items()]
        return map_nest(_returned, result), [entry for entry in now if _is_new(*entry)]
    except Carried as carried:
        error = carried.__cause__
        assert error is not None
        raise error.with_traceback(carried.__traceback__) from None
    finally:
        current_call.reset(token)


def _returned(x: Any) -> Any:
    if dataclasses.is_dataclass(x) and not isinstance(x, type):
        return dataclasses.replace(x, **map_nest(_returned, vars(x)))
    return x._mirror if isinstance(x, Twin) else as_output(x)


def _is_new(twin: Twin, name: str, held: Any) -> bool:
    before = getattr(twin._mirror._kept, name, None)
    return list(map(id, leaves(before))) != list(map(id, leaves(held)))


def trusting_pytorch() -> AbstractContextManager[None]:
    """While a step is being compiled, the user's `forward` is watched, but not PyTorch."""
    trace = current_scope().trace
    return trace.trusting(_is_trusted) if trace else nullcontext()


def _is_trusted(x: Any) -> bool:
    """Whether x is PyTorch's code, or ours that answers it.

    All that such code does to tensors reaches `dispatch`, which refuses what cannot be compiled.
    """
    if isinstance(x, _CONSTANTS):
        return True
    is_code = callable(x) or isinstance(x, ModuleType)
    if not is_code or isinstance(x, torch.nn.Module):
        return False
    owner = getattr(x, "__objclass__", x)
    module = str(x.__name__ if isinstance(x, ModuleType) else getattr(owner, "__module__", None))
    return f"{module}.".startswith(("torch.", "nn.pytorch.")) and module not in _WATCHED
