"""Running a model without training it."""

import copy
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from autograd import DataError, Value, no_grad, ops
from autograd.engine.value import constant
from autograd.errors import refuse_foreign
from autograd.nests import leaves, map_nest, refill
from nn import scalar
from nn.data import DataLoader
from nn.data.columns import Columns, column_names, in_order
from nn.data.sets import arrays_of, with_columns, with_targets
from nn.modules.module import Module
from nn.tables import Array, as_rows
from nn.training.measures import Accuracy, Criterion, Measures, averages, mean_loss
from nn.training.modes import eval_mode

ROWS_AT_ONCE = 2048


def outputs_of(model: Any, *inputs: Any) -> Any:
    """A scalar network is given a whole column of the batch in place of each number."""
    if not isinstance(model, (scalar.Neuron, scalar.Layer, scalar.MLP)):
        return model(*inputs)
    rows = constant(inputs[0].reshape(len(inputs[0]), -1), np.float64)
    outputs = model([rows[:, i] for i in range(rows.shape[1])])
    return ops.stack(outputs if isinstance(outputs, list) else [outputs], axis=1)


def scores_of(outputs: Any) -> Any:
    """A model's outputs as plain data, nested as they are."""
    if isinstance(outputs, Value):
        return outputs.raw
    return map_nest(lambda x: x.raw if isinstance(x, Value) else x, outputs)


def parts_of(batch: Any) -> tuple[Array, ...]:
    if not isinstance(batch, (tuple, list)) or len(batch) < 2:
        raise DataError("the data has no targets: pass (inputs, targets)")
    return tuple(batch)


def fitted_columns(model: Any) -> tuple[Columns, ...]:
    """The column names of each frame that `fit` last trained the model on."""
    return getattr(model, "_fitted_columns", ())


def as_fitted(model: Any, inputs: Array, names: Columns) -> Array:
    """The inputs, with their columns in the order that the model was trained on."""
    return in_order(inputs, names, next(iter(fitted_columns(model)), None))


def _overrides_modes(module: Module) -> bool:
    names = "train", "eval", "training"
    return any(getattr(type(module), name) is not getattr(Module, name) for name in names)


@contextmanager
def evaluating(model: Any) -> Iterator[Any]:
    """The model to call, in eval mode and with no graph."""
    refuse_foreign("nn.predict or nn.evaluate", model)
    modules = model.modules() if isinstance(model, Module) else []
    with no_grad(), eval_mode():
        if any(map(_overrides_modes, modules)):  # its own `eval` may change anything
            model = copy.deepcopy(model)
            model.eval()
        yield model


def _slices(arrays: Iterable[Array]) -> Iterator[tuple[Array, ...]]:
    pieces = ([a[i : i + ROWS_AT_ONCE] for i in range(0, len(a), ROWS_AT_ONCE)] for a in arrays)
    return zip(*pieces, strict=True)


def _joined(outputs: list[Any]) -> Any:
    """The outputs of all the batches as one array, or a nest of them if the model gives several."""
    if isinstance(outputs[0], list) and not any(isinstance(x, Value) for x in outputs[0]):
        outputs = [constant(rows) for rows in outputs]  # a plain list has an item for each row
    parts = zip(*map(leaves, outputs), strict=True)
    joined = (np.concatenate([constant(x).raw for x in part]) for part in parts)
    return refill(outputs[0], joined)


def predict(model: Any, inputs: Any) -> Any:
    """The outputs for each row of `inputs`, as a plain array, in `eval` mode and with no graph."""
    batches = _slices([as_fitted(model, as_rows(inputs, "inputs"), column_names(inputs))])
    with evaluating(model) as model:
        return _joined([outputs_of(model, *batch) for batch in batches])


def every_batch(data: Any, columns: tuple[Columns, ...]) -> Iterable[Any]:
    """All the examples, in order, so that no random number is drawn."""
    is_loader = isinstance(data, DataLoader)
    dataset = with_columns(data.dataset if is_loader else with_targets(data), columns)
    if is_loader and type(data).__iter__ is not DataLoader.__iter__:  # it makes its own batches
        loader: DataLoader = copy.copy(data)
        loader.dataset, loader.shuffle, loader.drop_last = dataset, False, False
        return loader
    arrays = arrays_of(dataset)
    return _slices(arrays) if arrays else DataLoader(dataset, ROWS_AT_ONCE)


def rehearse(model: Module, data: DataLoader) -> None:
    """Call the model on one batch, which changes nothing but to give lazy layers their sizes."""
    with no_grad(), eval_mode():
        outputs_of(model, *parts_of(next(iter(every_batch(data, ()))))[:-1])


def evaluate(
    model: Module, criterion: Criterion, data: Any, *, accuracy: Accuracy | bool = True
) -> dict[str, float]:
    """The "loss" over all of `data` in `eval` mode, and for a classifier the "accuracy"."""
    outputs, targets = [], []
    with evaluating(model) as model:
        for batch in every_batch(data, fitted_columns(model)):
            outputs.append(outputs_of(model, *parts_of(batch)[:-1]))
            targets.append(batch[-1])
        # One call of the loss on everything, so that class weights count as they should.
        scores, truth = _joined(outputs), np.concatenate(targets)
        loss = mean_loss(criterion, map_nest(constant, scores), truth).item()
    sums = Measures(criterion, accuracy).of_batch(loss, scores, truth)
    return averages(np.array(sums, float))
