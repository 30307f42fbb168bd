"""The training step that `fit` runs."""

from __future__ import annotations

import math
from typing import Any

import autograd
from autograd.nests import map_nest
from nn.modules.module import Module
from nn.optim import Optimizer
from nn.training.evaluation import outputs_of
from nn.training.measures import Accuracy, Criterion, Measures, mean_loss
from nn.utils import clip_grad_norm_


class LossNotFinite(Exception):
    """Carries the loss, with its graph, and the batch out of the step."""


class TrainingStep:
    """`function(*batch)` trains on a batch, and gives its measures."""

    def __init__(
        self,
        model: Module,
        criterion: Criterion,
        optimizer: Optimizer,
        accuracy: Accuracy | bool,
        max_grad_norm: float | None,
    ) -> None:
        measures = Measures(criterion, accuracy)

        def step(*batch: Any) -> tuple[Any, ...]:
            outputs, targets = outputs_of(model, *batch[:-1]), batch[-1]
            loss = mean_loss(criterion, outputs, targets)
            if not abs(loss.raw) < math.inf:
                raise LossNotFinite(loss, batch)
            measured = measures.of_batch(loss.raw, _plain(outputs), targets)
            optimizer.zero_grad()
            loss.backward()
            if max_grad_norm is not None:
                clip_grad_norm_(parameters_of(optimizer), max_grad_norm)
            optimizer.step()
            return measured

        self.model, self.criterion, self.optimizer = model, criterion, optimizer
        self.accuracy, self.function = accuracy, step
        self.key = id(model), id(criterion), accuracy, max_grad_norm
        # The optimizer keeps its latest compiled step, so that `fit` can be called in a loop.
        self._kept = vars(optimizer).setdefault("_kept_by_fit", _Kept())

    @property
    def is_compiled(self) -> bool:
        return bool(self._kept.key == self.key)

    def compiled(self) -> Any:
        if not self.is_compiled:
            self._kept.function, self._kept.key = autograd.compile(self.function), self.key
        return self._kept.function

    def forget_compiled(self) -> None:
        self._kept.function = self._kept.key = None


def _plain(outputs: Any) -> Any:
    if isinstance(outputs, autograd.Value):
        return outputs.raw
    return map_nest(lambda x: x.raw if isinstance(x, autograd.Value) else x, outputs)


class _Kept:
    key: object = None
    function: Any = None

    def __reduce__(self) -> Any:
        return _Kept, ()  # a copy of the optimizer starts afresh


def parameters_of(optimizer: Optimizer) -> list[autograd.Value]:
    return [p for group in optimizer.param_groups for p in group["params"]]
