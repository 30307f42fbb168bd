"""The Python functions that a playground runs, as WebAssembly. Its JavaScript only calls them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from autograd import Value, no_grad
from nn.modules.module import modes_of, restore_modes
from nn.playground import layers, units
from nn.playground.scenes import Arrays, Scene
from nn.tables import Array
from nn.training.evaluation import outputs_of, scores_of
from nn.training.measures import mean_loss
from nn.training.run import Run
from nn.training.step import TrainingStep

Results = dict[str, Any]
Example = tuple[Callable[..., Results], *tuple[Any, ...]]  # a function, and arguments for it


@contextmanager
def evaluating(run: Run) -> Iterator[None]:
    """Eval mode for the model itself, since a copy of it would not follow the training."""
    modes = modes_of(run.modules)
    try:
        run.model.eval()
        with no_grad():
            yield
    finally:
        restore_modes(modes)


def functions(
    run: Run, step: TrainingStep, scene: Scene, trained: dict[str, list[Value]]
) -> dict[str, Example]:
    """Each function by the name that scripts/trainer.js knows it by."""
    task, weights, spreads = scene.task, run.weights, layers.spreads(trained)

    def train(*batch: Array) -> Results:
        for p in weights:  # also those that the optimizer leaves alone
            p.grad = None
        step.eagerly(*batch)
        return {f"{i}": layers.gradient_size(x) for i, x in enumerate(trained.values())}

    def measure(*arrays: Array) -> Results:
        with evaluating(run):
            outputs = outputs_of(run.model, *arrays[:-1])
            loss = mean_loss(step.criterion, outputs, arrays[-1]).raw
        sums = task.measures.of_batch(loss, scores_of(outputs), arrays[-1])
        fractions = zip(("loss", "accuracy"), sums[::2], sums[1::2], strict=False)
        return {name: total / (count + (count == 0)) for name, total, count in fractions}

    def predict(*inputs: Array) -> Results:
        with evaluating(run):
            return scene.predictions(*inputs)

    def show_units(*inputs: Array) -> Results:
        with evaluating(run):
            return units.drawn(run.model, inputs)

    def renew(*uniform: Array) -> Results:
        for (p, low, width), numbers in zip(spreads, uniform, strict=True):
            p.data = low + width * numbers
        return {}

    training: Arrays = tuple(x[: task.trained] for x in task.arrays)
    examples: dict[str, Example] = {
        f"train {size}": (train, *(x[:size] for x in training)) for size in batch_sizes(run)
    }
    examples["training"] = (measure, *training)
    if task.trained < len(task.targets):
        examples["validation"] = (measure, *(x[task.trained :] for x in task.arrays))
    if scene.inputs:
        examples["predictions"] = (predict, *scene.inputs)
    examples["units"] = (show_units, *scene.probes)
    examples["renew"] = (renew, *(np.zeros(p.shape) for p, _, _ in spreads))
    return examples


def batch_sizes(run: Run) -> list[int]:
    """That of a full batch, and that of a short last one if there is any."""
    loader = run.loader
    full, rest = divmod(len(loader.dataset), loader.batch_size)
    return [loader.batch_size] * bool(full) + [rest] * (len(loader) > full)
