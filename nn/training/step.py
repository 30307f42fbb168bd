"""The training step that `fit` runs: compiled if it can be, and otherwise eagerly."""

import math
from typing import Any

import numpy as np

from autograd import CompileError
from nn.modules.module import Module
from nn.optim import Optimizer
from nn.tables import Array
from nn.training.effort import Kept
from nn.training.evaluation import outputs_of, scores_of
from nn.training.measures import Accuracy, Criterion, Measures, mean_loss
from nn.utils import clip_grad_norm_


class LossNotFinite(Exception):
    """Carries the loss, with its graph, and the batch out of the step."""


class TrainingStep:
    """Call it on a batch to train on that, and get its measures."""

    def __init__(
        self,
        model: Module,
        criterion: Criterion,
        optimizer: Optimizer,
        accuracy: Accuracy | bool,
        max_grad_norm: float | None,
        compile: bool | None,
    ) -> None:
        measures = Measures(criterion, accuracy)

        def step(*batch: Array) -> tuple[Any, ...]:
            outputs, targets = outputs_of(model, *batch[:-1]), batch[-1]
            loss = mean_loss(criterion, outputs, targets)
            if not abs(loss.raw) < math.inf:
                raise LossNotFinite(loss, batch)
            measured = measures.of_batch(loss.raw, scores_of(outputs), targets)
            optimizer.zero_grad()
            loss.backward()
            if max_grad_norm is not None:
                clip_grad_norm_(optimizer._params(), max_grad_norm)
            optimizer.step()
            return measured

        self.model, self.criterion, self.accuracy = model, criterion, accuracy
        self.eagerly, self.must_compile = step, bool(compile)
        self.compiled: Any = None
        self.has_run_natively = False
        # An optimizer makes its state in its first step. Only then can it be compared with others.
        self.is_first = False
        if compile is None or compile:
            from autograd.compiler import Compiled  # which takes longer than a short job

            self._kept = kept = Kept.on(optimizer)
            key = id(model), id(criterion), accuracy, max_grad_norm, self.must_compile
            self.has_run_natively = kept.key == key
            if not self.has_run_natively:
                kept.key, kept.step = key, Compiled(step, cautious=not compile, shared=True)
            self.compiled, self.is_first = kept.step, compile is None and not kept.effort

    def __call__(self, *batch: Array) -> Any:
        if self.compiled and not self.is_first:
            try:
                return self.compiled(*batch)
            except CompileError as refusal:
                self._fall_back(refusal)
        self.is_first = False
        return self.eagerly(*batch)

    def over_batches(self, rows: Array, arrays: tuple[Array, ...], lengths: Array | None) -> Any:
        """Train on the first batch of `rows` or more, and give a column of measures for each."""
        if self.compiled and not self.is_first:
            try:
                measures = self.compiled.over_batches(rows, *arrays, lengths=lengths)
                self.has_run_natively = True
                return measures
            except CompileError as refusal:
                self._fall_back(refusal)
                if finished := getattr(refusal, "finished", None):  # the batches before it
                    return np.concatenate(finished, axis=1)
        first = rows[0] if lengths is None else rows[0, : lengths[0]]
        return [[x] for x in self(*(array[first] for array in arrays))]

    def _fall_back(self, refusal: CompileError) -> None:
        """Go on eagerly. No step is done twice: it may have changed more than the model."""
        self._kept.key = self._kept.step = None
        if self.must_compile:
            raise refusal
        self.compiled, self.has_run_natively = None, False
