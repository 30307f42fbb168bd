"""Epochs that finish, stop after a whole step, or leave no trace."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import autograd
from autograd.engine.support.expr import Expr
from nn.errors import DivergenceError
from nn.tables import Array, is_finite
from nn.training.evaluation import evaluate, outputs_of, parts_of
from nn.training.interrupts import Interrupts
from nn.training.measures import averages, mean_loss
from nn.training.run import Run
from nn.training.step import LossNotFinite, TrainingStep

# One call of native code does about this many uses of a weight, which take some hundredths of a
# second: several tiny epochs, so that Python's share stays small, or a part of a large one.
MOST_EPOCHS = 1000
MOST_WORK = 2**28


class Epochs:
    """Runs them compiled if it can, checks their results, and undoes one that fails."""

    def __init__(
        self,
        run: Run,
        step: TrainingStep,
        validation: Any,
        compile: bool | None,
        interrupts: Interrupts,
    ) -> None:
        self.run, self.step, self.validation, self.must_compile = run, step, validation, compile
        self.interrupts, self.arrays = interrupts, run.loader._plain_arrays()
        self.is_paused = False  # between two steps, for Ctrl-C
        run.history.compiled = compile is None or bool(compile)
        # The 500 stands for what an example costs, in time and memory, however small the model.
        self.examples_at_once = MOST_WORK // (sum(x.size for x in run.values.values()) + 500)
        self.at_once = 1
        if run.history.compiled and self.arrays and validation is None:
            self.at_once = max(1, min(self.examples_at_once // len(self.arrays[0]), MOST_EPOCHS))

    def advance(self, at_most: int) -> None:
        """Train for an epoch or more, and add them to the history."""
        run, history = self.run, self.run.history
        # A step that has yet to be compiled may be refused, and many eager epochs would be slow.
        undo, count = run.undoer(), min(self.at_once, at_most) if self.step.is_compiled else 1
        try:
            measures = self.interrupts.forcibly(self._measured, count)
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
        return measures | {"lr": [step.optimizer.lr] * count}

    def _train(self, count: int) -> Array:
        """A row for each number that the step gives, with its sum over each epoch."""
        if self.run.history.compiled and self.arrays:
            return self._natively(count, parts_of(self.arrays))
        measures, loader = [], self.run.loader
        for batch in loader:
            measures.append(self._one_step(parts_of(batch)))
            if self.interrupts.pending and len(measures) != len(loader):
                self._pause()
        return np.array(measures, float).sum(0)[:, None]  # type: ignore[no-any-return]

    def _fall_back(self, refusal: autograd.CompileError) -> None:
        """Go on eagerly. No step is done twice: it may have changed more than the model."""
        self.step.forget_compiled()
        if self.must_compile:
            raise refusal
        self.run.history.compiled = False

    def _one_step(self, batch: tuple[Any, ...]) -> Any:
        if self.run.history.compiled:
            try:
                return self.step.compiled()(*batch)
            except autograd.CompileError as refusal:
                self._fall_back(refusal)
        return self.step.function(*batch)

    def _some_steps(self, rows: Array, arrays: tuple[Array, ...]) -> Any:
        """Train on the first batch of `rows` or more, and give a column of measures for each."""
        if self.run.history.compiled:
            try:
                return self.step.compiled().over_batches(rows, *arrays)
            except autograd.CompileError as refusal:
                self._fall_back(refusal)
                if finished := getattr(refusal, "finished", None):  # the batches before it
                    return np.concatenate(finished, axis=1)
        return [[x] for x in self.step.function(*(array[rows[0]] for array in arrays))]

    def _natively(self, epochs: int, arrays: tuple[Array, ...]) -> Array:
        order = self.run.loader.order(epochs)
        size = min(self.run.loader.batch_size, order.shape[1])
        if rest := order.shape[1] % size:  # each short last batch needs a call of its own
            runs = [x for row in order for x in (row[:-rest].reshape(-1, size), row[None, -rest:])]
        else:
            runs = [order.reshape(-1, size)]
        measures: list[Any] = []
        most = max(1, self.examples_at_once // size)
        for rows in runs:
            while len(rows):
                if measures and epochs == 1:  # several are finished, being shuffled already
                    self._pause()
                measures.append(self._some_steps(rows[:most], arrays))
                rows = rows[len(measures[-1][0]) :]
        joined = np.concatenate(measures, axis=1, dtype=float)
        sums: Array = joined.reshape(len(joined), epochs, -1).sum(2)
        return sums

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
