"""Switching between train and eval mode for a while."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

from autograd.engine.support.modes import ALL_EVAL, imposed_modes

if TYPE_CHECKING:
    from nn.modules.module import Module

Modes = list[tuple["Module", bool]]
Item = TypeVar("Item")

# The model that `fit` has lent to a callback, and its modes from before the callback's `eval()`.
lent: ContextVar[tuple[Module | None, Modes]] = ContextVar("lent")


def modes_of(model: Module) -> Modes:
    return [(module, module.training) for module in model.modules()]


def put_back(modes: Modes) -> None:
    for module, mode in modes:  # outermost first, and through `train`, which a subclass may extend
        if module.training != mode:
            module.train(mode)


@contextmanager
def _imposing(modes: frozenset[int] | None) -> Iterator[None]:
    token = imposed_modes.set(modes)
    try:
        yield
    finally:
        imposed_modes.reset(token)


def eval_mode() -> AbstractContextManager[None]:
    """Every module is in eval mode for this thread, and as it was for all others."""
    return _imposing(ALL_EVAL)


@contextmanager
def train_mode(model: Module) -> Iterator[None]:
    """If the model is in train mode already, the parts that were set to eval stay so."""
    with _imposing(None):
        before = modes_of(model)
        try:
            if not model.training:
                model.train()
            yield
        finally:
            put_back(before)


def lend(model: Module, callback: Callable[[Item], object], argument: Item) -> object:
    """In the callback, `model.train()` undoes `model.eval()` part by part, as does returning."""
    token = lent.set((model, []))
    try:
        answer = callback(argument)
        if not model.training:
            model.train()
        return answer
    finally:
        lent.reset(token)
