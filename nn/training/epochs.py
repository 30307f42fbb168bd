"""Epochs that finish whole or leave no trace."""

from __future__ import annotations

import math
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

import autograd
from autograd.expr import Expr
from nn.data import DataLoader
from nn.data.sets import arrays_of
from nn.errors import DivergenceError
from nn.tables import Array, is_finite
from nn.training.evaluation import evaluate, is_summed, mean_loss, outputs_of, parts_of
from nn.training.run import Run
from nn.training.step import LossNotFinite, Step

# Tiny epochs run natively several at a time, so that Python's share stays small: at most this
# many, and about this many uses of a weight, which take some hundredths of a second.
MOST_EPOCHS = 1000
MOST_WORK = 2**28


class Epochs:
    """Runs them compiled if it can, checks their results, and undoes one that fails."""

    def __init__(self, run: Run, step: Step, validation: Any, compile: bool | None) -> None:
        self.run, self.step, self.validation, self.must_compile = run, step, validation, compile
        is_plain = type(run.loader).__iter__ is DataLoader.__iter__
        self.arrays = arrays_of(run.loader.dataset) if is_plain else None
        run.history.compiled = compile is None or bool(compile)
        self.at_once = 1
        if run.history.compiled and self.arrays and validation is None:
            # The 500 stands for what an example costs, in time and memory, however small the model.
            work = len(self.arrays[0]) * (sum(x.size for x in run.values.values()) + 500)
            self.at_once = max(1, min(MOST_WORK // work, MOST_EPOCHS))

    def advance(self, at_most: int) -> None:
        """Train for an epoch or more, and add them to the history."""
        run, history = self.run, self.run.history
        before, count = run.snapshot(), min(self.at_once, at_most)
        try:
            measures = self._measured(count)
        except KeyboardInterrupt:
            if run.not_finite():
                run.restore(before)
            raise
        except Exception as error:
            run.restore(before)
            can_fall_back = history.compiled and not self.must_compile
            if isinstance(error, autograd.CompileError) and can_fall_back:
                history.compiled = False
            elif count == 1:
                raise
            self.at_once = 1  # again, eagerly, or singly so as to keep the epochs that were good
            return self.advance(1)
        for name, values in measures.items():
            history.setdefault(name, []).extend(values)

    def _measured(self, count: int) -> dict[str, list[float]]:
        step = self.step
        try:
            averages = self._train(count).tolist()
        except LossNotFinite as error:
            raise self._diverged(self._broken_weight() or self._broken_loss(*error.args)) from None
        if cause := self._broken_weight():
            raise self._diverged(cause)
        measures = dict(zip(("loss", "accuracy"), averages, strict=False))
        if self.validation is not None:
            scores = evaluate(step.model, step.criterion, self.validation, accuracy=step.accuracy)
            if not math.isfinite(scores["loss"]):
                raise self._diverged(f"the validation loss is {scores['loss']}.")
            measures |= {f"val_{name}": [score] for name, score in scores.items()}
        return measures | {"lr": [step.optimizer.lr] * count}

    def _train(self, count: int) -> Array:
        """A row for each of the step's measures, with its average over each epoch."""
        loader, compiled = self.run.loader, self.run.history.compiled
        step = self.step.compiled() if compiled else self.step.function
        if compiled and self.arrays:
            measures = _natively(step, loader, count, parts_of(self.arrays))
        else:
            measures = np.transpose(_one_by_one(step, loader))[:, None]
        sizes = np.full(len(loader), float(loader.batch_size))
        total = min(len(loader) * loader.batch_size, len(loader.dataset))
        sizes[-1] = total - (len(loader) - 1) * loader.batch_size
        sums: Array = measures @ sizes
        if is_summed(self.step.criterion):
            sums[0] = measures[0].sum(1, np.float64)
        return sums / total

    def _broken_weight(self) -> str | None:
        for name, value in self.run.not_finite().items():
            if value.raw_grad is not None and not is_finite(value.raw_grad):
                return f"the gradient of {name} is NaN or infinite, though the loss was finite."
            return f"an update made {name} NaN or infinite."
        return None

    def _broken_loss(self, loss: autograd.Value, batch: tuple[Any, ...]) -> str:
        if isinstance(batch[0], Expr):  # met while tracing, where the graph holds no numbers
            *inputs, targets = (part.example for part in batch)
            loss = mean_loss(self.step.criterion, outputs_of(self.step.model, *inputs), targets)
        first = [finding.message for finding in autograd.diagnose(loss).findings[:1]]
        return " ".join([f"the loss is not finite ({loss.item()}).", *first])

    def _diverged(self, cause: str) -> DivergenceError:
        history = self.run.history
        error = DivergenceError(
            f"training stopped in epoch {history.epochs + 1}: {cause}\nThe weights are back as "
            f"they were before that epoch. If they were growing, lower the learning rate (now "
            f"{self.step.optimizer.lr:g}), scale the data, or set max_grad_norm."
        )
        error.history = history
        return error


def _natively(step: Any, loader: DataLoader, epochs: int, arrays: tuple[Array, ...]) -> Array:
    order = loader.order(epochs)
    size = min(loader.batch_size, order.shape[1])
    if rest := order.shape[1] % size:  # each short last batch needs a call of its own
        calls = [x for rows in order for x in (rows[:-rest].reshape(-1, size), rows[None, -rest:])]
    else:
        calls = [order.reshape(-1, size)]
    measures = np.concatenate([step.over_batches(rows, *arrays) for rows in calls], axis=1)
    return measures.reshape(len(measures), epochs, -1)


def _one_by_one(step: Any, loader: DataLoader) -> list[tuple[Any, ...]]:
    measures = []
    with _held_interrupts() as interrupts:
        for batch in loader:
            if interrupts:
                break
            measures.append(step(*parts_of(batch)))
    return measures


@contextmanager
def _held_interrupts() -> Iterator[list[int]]:
    """Make Ctrl-C wait for the end of the block, so that it cannot cut an update in two."""
    held: list[int] = []

    def hold(number: int, frame: object) -> None:
        if held:  # pressed twice
            raise KeyboardInterrupt
        held.append(number)

    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield held
        return
    signal.signal(signal.SIGINT, hold)
    try:
        yield held
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if held:
        raise KeyboardInterrupt
