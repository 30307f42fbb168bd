"""Running epochs. One that fails is undone, and Ctrl-C stops one between two steps."""

import math
from typing import Any

import numpy as np

import autograd
from nn.errors import DivergenceError
from nn.tables import Array, is_finite
from nn.training.evaluation import evaluate, outputs_of, parts_of
from nn.training.interrupts import Interrupts
from nn.training.measures import averages, mean_loss
from nn.training.run import Run
from nn.training.step import LossNotFinite, TrainingStep

# Limits on one call of native code, which keep it to some hundredths of a second. That may be
# several tiny epochs, or a part of a large one. Work is counted as examples times weights.
MOST_EPOCHS = 1000
MOST_WORK = 2**28
# Up to this much work in a step, a short last batch is padded. Beyond it, the spare rows would
# cost more than a second program does. A batch of one row, which broadcasts, always needs its own.
MOST_PADDED_WORK = 2**22


class Epochs:
    def __init__(
        self, run: Run, step: TrainingStep, validation: object, interrupts: Interrupts
    ) -> None:
        self.run, self.step, self.validation, self.interrupts = run, step, validation, interrupts
        self.arrays = run.loader._plain_arrays()
        self.is_paused = False  # between two steps, for Ctrl-C
        # The 500 stands for what an example costs, in time and memory, however small the model.
        self.examples_at_once = MOST_WORK // (run.size + 500)
        self.at_once = 1
        if self.arrays and validation is None:
            self.at_once = max(1, min(self.examples_at_once // len(self.arrays[0]), MOST_EPOCHS))

    def advance(self, at_most: int) -> None:
        """Train for an epoch or more, and add them to the history."""
        run, history = self.run, self.run.history
        # A step that has yet to be compiled may be refused, and many eager epochs would be slow.
        undo, count = run.undoer(), min(self.at_once, at_most) if self.step.has_run_natively else 1
        try:
            measures = self.interrupts.interruptibly(self._measured, count)
            for name, values in measures.items():
                history.setdefault(name, []).extend(values)
        except BaseException as error:
            if self.is_paused and not run.not_finite():
                raise
            undo()
            if count == 1 or not isinstance(error, Exception):
                raise
            self.at_once = 1  # again, singly, so as to keep the epochs that were good
            self.advance(1)
        finally:
            history.compiled = self.step.compiled is not None

    def _pause(self) -> None:
        """Between two steps of an epoch: let a waiting Ctrl-C stop the run here."""
        if self.interrupts.pending:
            self.is_paused = True
            self.interrupts.deliver()
            self.is_paused = False

    def _measured(self, count: int) -> dict[str, list[float]]:
        step = self.step
        try:
            measures = averages(self._train(count))
        except LossNotFinite as error:
            raise self._diverged(self._broken_weight() or self._broken_loss(*error.args)) from None
        if cause := self._broken_weight():
            raise self._diverged(cause)
        if self.validation is not None:
            scores = evaluate(step.model, step.criterion, self.validation, accuracy=step.accuracy)
            if not math.isfinite(scores["loss"]):
                raise self._diverged(f"the validation loss is {scores['loss']}.")
            measures |= {f"val_{name}": [score] for name, score in scores.items()}
        return measures | {"lr": [self.run.optimizer.lr] * count}

    def _train(self, count: int) -> Array:
        """A row for each number that the step gives, with its sum over each epoch."""
        if self.step.compiled and self.arrays:
            return self._natively(count, parts_of(self.arrays))
        measures, loader = [], self.run.loader
        for batch in loader:
            measures.append(self.step(*parts_of(batch)))
            if self.interrupts.pending and len(measures) != len(loader):
                self._pause()
        return np.array(measures, float).sum(0)[:, None]  # type: ignore[no-any-return]

    def _natively(self, epochs: int, arrays: tuple[Array, ...]) -> Array:
        order = self.run.loader.order(epochs)
        size = min(self.run.loader.batch_size, order.shape[1])
        measures: list[Any] = []
        most = max(1, self.examples_at_once // size)
        for rows, lengths in self._batches(order, size):
            done = 0
            while done < len(rows):
                if measures and epochs == 1:  # several have drawn their orders, so must finish
                    self._pause()
                some = slice(done, done + most)
                counts = None if lengths is None else lengths[some]
                measures.append(self.step.over_batches(rows[some], arrays, counts))
                done += len(measures[-1][0])
        joined = np.concatenate(measures, axis=1, dtype=float)
        sums: Array = joined.reshape(len(joined), epochs, -1).sum(2)
        return sums

    def _batches(self, order: Array, size: int) -> list[tuple[Array, Array | None]]:
        """Runs of batches that one program can take: their row numbers, and any lengths."""
        epochs, examples = order.shape
        if not (rest := examples % size):
            return [(order.reshape(-1, size), None)]
        if rest == 1 or size * self.run.size > MOST_PADDED_WORK:
            runs = [x for row in order for x in (row[:-rest].reshape(-1, size), row[None, -rest:])]
            return [(rows, None) for rows in runs]
        rows = np.concatenate([order, order[:, : size - rest]], axis=1).reshape(-1, size)
        lengths = np.full((epochs, len(rows) // epochs), size)
        lengths[:, -1] = rest
        return [(rows, lengths.ravel())]

    def _broken_weight(self) -> str | None:
        for name, value in self.run.not_finite().items():
            if value.raw_grad is not None and not is_finite(value.raw_grad):
                return f"the gradient of {name} is NaN or infinite, though the loss was finite."
            return f"an update made {name} NaN or infinite."
        return None

    def _broken_loss(self, loss: autograd.Value, batch: tuple[Any, ...]) -> str:
        if self.step.compiled:  # which keeps no graph to diagnose
            *inputs, targets = map(np.array, batch)
            loss = mean_loss(self.step.criterion, outputs_of(self.step.model, *inputs), targets)
        first = [finding.message for finding in autograd.diagnose(loss).findings[:1]]
        return " ".join([f"the loss is not finite ({loss.item()}).", *first])

    def _diverged(self, cause: str) -> DivergenceError:
        history = self.run.history
        error = DivergenceError(
            f"training stopped in epoch {history.epochs + 1}: {cause}\nThe weights are back as "
            f"they were before that epoch. If they were growing, lower the learning rate (now "
            f"{self.run.optimizer.lr:g}), scale the data, or set max_grad_norm."
        )
        error.history = history
        return error
