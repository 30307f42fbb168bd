"""A function that is not in the table is run by PyTorch, which also says if it has a gradient."""

import functools
from typing import Any

import numpy as np
import torch

from autograd.engine.support.expr import Expr
from autograd.engine.support.scope import current_scope
from autograd.engine.value import Value
from autograd.errors import CompileError, GradientError
from autograd.nests import leaves, map_nest, refill
from nn.functional.inputs import is_tracked
from nn.pytorch.tensors import array_of, stand_in, unwrapped, variable_of
from nn.pytorch.variables import Variable, View, numbers


def name_of(func: Any) -> str:
    return str(torch.overrides.resolve_name(func) or func.__name__).removesuffix(".__get__")


class Missing(GradientError, NotImplementedError):
    """A gradient would have to flow through a function that is not in the table."""


def missing(func: Any) -> Missing:
    return Missing(
        f"from_torch has no {name_of(func)}, so no gradient could flow through it: write it in "
        "simpler tensor functions, or if it needs no gradient, pass it x.detach()"
    )


class Copy:
    """A real tensor with the numbers of one that a function was given."""

    def __init__(self, func: Any, given: torch.Tensor) -> None:
        held = unwrapped(given)
        if isinstance(data := numbers(held), Expr):
            raise CompileError(f"{name_of(func)} is run by PyTorch, so it cannot be compiled")
        self.given, self.before = given, np.asarray(data)
        self.real = torch.from_numpy(self.before.copy())
        if is_tracked(held) and current_scope().recording:
            self.real = self.real.requires_grad_().clone()  # a leaf could not be written into
        self.grad_fn = self.real.grad_fn

    def write_back(self, func: Any) -> None:
        """Pass on what an in-place function did."""
        if self.real.grad_fn is not self.grad_fn:
            raise missing(func)
        if not np.array_equal(now := array_of(self.real), self.before, equal_nan=True):
            variable_of(self.given).assign(now, unrecorded=not torch.is_grad_enabled())


def by_pytorch(func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    copies = {id(x): Copy(func, x) for x in leaves((args, kwargs)) if isinstance(x, torch.Tensor)}
    real = map_nest(lambda x: copies[id(x)].real if id(x) in copies else x, (args, kwargs))
    result = _call(func, *real)
    for copy in copies.values():
        copy.write_back(func)
    originals = {id(copy.real): copy.given for copy in copies.values()}
    first = copies.get(id(args[0])) if args else None

    def ours(position: int, x: Any) -> Any:
        if not isinstance(x, torch.Tensor) or id(x) in originals:
            return originals.get(id(x), x)
        if x.grad_fn:
            raise missing(func)
        array = array_of(x)
        if first and x.untyped_storage().data_ptr() == first.real.data_ptr():
            take = functools.partial(_taken, func, args[1:], kwargs, position)
            return stand_in(View(array, variable_of(args[0]), take))
        return stand_in(Variable(Value(array) if x.requires_grad else array), x.detach())

    return refill(result, (ours(*part) for part in enumerate(leaves(result))))


def _call(func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    if not current_scope().trace:
        return func(*args, **kwargs)
    generator = kwargs.get("generator") or torch.default_generator
    before = generator.get_state()
    result = func(*args, **kwargs)
    if not torch.equal(before, generator.get_state()):
        raise CompileError(f"compiled, {name_of(func)} would give the same random numbers for ever")
    return result


def _taken(func: Any, rest: Any, kwargs: Any, position: int, base: Any) -> Any:
    """One of the views that `func` gives, of another base."""
    return unwrapped(leaves(by_pytorch(func, (stand_in(Variable(base)), *rest), kwargs))[position])
