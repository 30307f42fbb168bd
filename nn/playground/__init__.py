"""A page on which a model trains in the browser."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nn.modules.module import Module
    from nn.optim import Optimizer
    from nn.playground.page import Playground
    from nn.training.measures import Accuracy, Criterion


def playground(
    model: Module,
    criterion: Criterion,
    optimizer: Optimizer,
    data: Any,
    *,
    batch_size: int | None = None,
    shuffle: bool | None = None,
    validation: Any = None,
    accuracy: Accuracy | bool = True,
    max_grad_norm: float | None = None,
) -> Playground:
    """A page that trains `model` in the browser, starting from the weights that it has now.

    The arguments are those of `nn.fit`, and none of them is changed.
    """
    from nn.playground.page import build  # slow to import, with the compiler

    options = batch_size, shuffle, validation, accuracy, max_grad_norm
    return build(model, criterion, optimizer, data, *options)
