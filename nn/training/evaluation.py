"""Running a model without training it."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from autograd import DataError, Value, no_grad, ops
from autograd.value import constant
from nn import functional as F
from nn import losses, scalar
from nn.data import DataLoader
from nn.data.sets import arrays_of, as_dataset
from nn.modes import eval_mode
from nn.module import Module
from nn.tables import Array, as_rows

Criterion = Callable[[Any, Any], Value]
Accuracy = Callable[[Any, Any], Any]
ROWS_AT_ONCE = 2048


def _largest_wins(scores: Any, targets: Any, ignored: int) -> Any:
    winners = scores.argmax(1)
    if targets.shape == scores.shape:  # probabilities
        return winners == targets.argmax(1)
    labels = targets.reshape(winners.shape)
    counted = labels != ignored
    return ((winners == labels) & counted).sum() / ops.maximum(counted.sum(), 1)


def _same_side(scores: Any, targets: Any, threshold: float) -> Any:
    return (scores >= threshold) == (targets.reshape(scores.shape) > 0.5)


def accuracy_for(criterion: Criterion, accuracy: Accuracy | bool) -> Accuracy | None:
    """A loss that is meant for classes also says how to read a class from the outputs."""

    def is_one_of(*kinds: Any) -> bool:
        return any(kind is criterion or kind in type(criterion).__mro__ for kind in kinds)

    if callable(accuracy) or not accuracy:
        return accuracy or None
    if is_one_of(losses.CrossEntropyLoss, losses.NLLLoss, F.cross_entropy, F.nll_loss):
        return partial(_largest_wins, ignored=getattr(criterion, "ignore_index", -100))
    if is_one_of(losses.BCELoss, F.binary_cross_entropy):
        return partial(_same_side, threshold=0.5)
    if is_one_of(
        *(losses.BCEWithLogitsLoss, losses.HingeLoss, losses.PerceptronLoss),
        *(F.binary_cross_entropy_with_logits, F.hinge_loss, F.perceptron_loss),
    ):
        return partial(_same_side, threshold=0.0)
    return None


def outputs_of(model: Any, *inputs: Any) -> Any:
    """A scalar network is given a whole column of the batch in place of each number."""
    if not isinstance(model, (scalar.Neuron, scalar.Layer, scalar.MLP)):
        return model(*inputs)
    rows = constant(inputs[0].reshape(len(inputs[0]), -1), np.float64)
    outputs = model([rows[:, i] for i in range(rows.shape[1])])
    return ops.stack(outputs if isinstance(outputs, list) else [outputs], axis=1)


def mean_loss(criterion: Criterion, outputs: Any, targets: Any) -> Value:
    loss = criterion(outputs, targets)
    if not isinstance(loss, Value):
        raise DataError(
            f"the criterion must give a Value, but gave {type(loss).__name__}: pass a loss that "
            "has been made, such as nn.MSELoss(), or a function of outputs and targets"
        )
    return loss.mean() if loss.shape else loss


def is_summed(criterion: Criterion) -> bool:
    """Such a loss is reported per example, so that sets of different sizes can be compared."""
    default = "sum" if criterion in (F.squared_error, F.perceptron_loss) else None
    return getattr(criterion, "reduction", default) == "sum"


def parts_of(batch: Any) -> tuple[Array, ...]:
    if not isinstance(batch, tuple) or len(batch) < 2:
        raise DataError("the data has no targets: pass (inputs, targets)")
    return batch


@contextmanager
def _evaluating(model: Any) -> Iterator[Any]:
    """The model to call, in eval mode and with no graph."""
    modules = model.modules() if isinstance(model, Module) else []
    with no_grad(), eval_mode():
        # A `train` or `eval` of the user's own may change anything, so it is given a copy.
        if any((type(m).train, type(m).eval) != (Module.train, Module.eval) for m in modules):
            model = copy.deepcopy(model)
            model.eval()
        yield model


def _slices(arrays: Iterable[Array]) -> Iterator[tuple[Array, ...]]:
    pieces = ([a[i : i + ROWS_AT_ONCE] for i in range(0, len(a), ROWS_AT_ONCE)] for a in arrays)
    return zip(*pieces, strict=True)


def predict(model: Any, inputs: Any) -> Array:
    """The outputs for each row of `inputs`, as a plain array, in `eval` mode and with no graph."""
    with _evaluating(model) as model:
        batches = _slices([as_rows(inputs, "inputs")])
        return np.concatenate([constant(outputs_of(model, *batch)).raw for batch in batches])


def evaluate(
    model: Module, criterion: Criterion, data: Any, *, accuracy: Accuracy | bool = True
) -> dict[str, float]:
    """The "loss" over all of `data` in `eval` mode, and for a classifier the "accuracy"."""
    dataset = data.dataset if isinstance(data, DataLoader) else as_dataset(data)
    arrays = arrays_of(dataset)
    outputs, targets = [], []
    with _evaluating(model) as model:
        for batch in _slices(arrays) if arrays else DataLoader(dataset, ROWS_AT_ONCE):
            outputs.append(constant(outputs_of(model, *parts_of(batch)[:-1])).raw)
            targets.append(batch[-1])
        # One call of the loss on everything, so that class weights count as they should.
        scores, truth = np.concatenate(outputs), np.concatenate(targets)
        loss = mean_loss(criterion, constant(scores), truth).item()
    measures = {"loss": loss / len(truth) if is_summed(criterion) else loss}
    if is_right := accuracy_for(criterion, accuracy):
        measures["accuracy"] = float(np.mean(is_right(scores, truth)))
    return measures
