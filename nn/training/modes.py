"""Switching between train and eval mode for a while."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeVar

from nn.modules.module import Module, in_callback, modes_of, restore_modes, training_only

Item = TypeVar("Item")


@contextmanager
def _setting(variable: ContextVar[Item], value: Item) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def eval_mode() -> AbstractContextManager[None]:
    """Every module is in eval mode for this thread, and as it was for all others."""
    return _setting(training_only, frozenset())


@contextmanager
def train_mode(modules: list[Module]) -> Iterator[None]:
    """`modules` are a model's. If it is in train mode already, parts in eval mode stay so."""
    with _setting(training_only, None):
        model, before = modules[0], modes_of(modules)
        try:
            if not model.training:
                model.train()
            yield
        finally:
            restore_modes(before)


def call_back(model: Module, callback: Callable[[Item], object], argument: Item) -> object:
    """If it calls `model.eval()`, then `model.train()`, or returning, restores each part's mode."""
    with _setting(in_callback, (model, [])):
        answer = callback(argument)
        if not model.training:
            model.train()
        return answer
