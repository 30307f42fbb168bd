"""What can be shown of a model's predictions, which depends on its data."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from autograd import Value
from nn.modules.module import Module
from nn.tables import Array
from nn.training.evaluation import outputs_of
from nn.training.measures import Measures

Arrays = tuple[Array, ...]  # the inputs, and last the targets
FINEST, COARSE = 112, 28  # cells along the side of the plane, and of a unit's square
MOST_WORK = 2**24  # cells times weights, so that a large model is still redrawn within a frame
CURVE_POINTS = 120
MOST_CELLS = 100  # examples in a unit's square
MOST_CLASSES = 30  # in a confusion matrix
MOST_POINTS = 1000  # more would hide the predictions, and slow each redraw
POINT = "x", "y", "colour", "strength", "example"


@dataclass
class Task:
    """A model with all its examples, of which the first `trained` are for training."""

    model: Module
    measures: Measures
    arrays: Arrays
    trained: int
    features: tuple[str, ...]  # their names, if they came in a frame
    output: Value | None  # for the examples, if it is a single Value
    takes_fractions: bool = True  # whether the model accepts inputs between those of the examples

    @cached_property
    def targets(self) -> Array:
        """As the outputs are read: a number, or the number of a class."""
        targets = self.arrays[-1]
        if self.measures.has_labels:
            is_one_hot = self.output is not None and targets.shape == self.output.shape
            return targets.argmax(1) if is_one_hot else targets.astype(int)
        return targets if self.measures.threshold is None else (targets > 0.5).astype(int)

    @cached_property
    def classes(self) -> int:
        """How many there are, or 0 if the targets are numbers."""
        if self.measures.has_labels and self.output is not None:
            return self.output.shape[1]
        return 0 if self.measures.threshold is None else 2

    @cached_property
    def span(self) -> tuple[float, float]:
        low, high = float(self.targets.min()), float(self.targets.max())
        return (low, high) if low < high else (low - 1, high + 1)

    @cached_property
    def drawn(self) -> Array:
        """The examples that appear as points. One with several targets has a point for each."""
        count = min(len(self.targets), MOST_POINTS // self.targets[0].size)
        return np.linspace(0, len(self.targets) - 1, count).round().astype(int)

    def scores(self, *inputs: Array) -> Any:
        return outputs_of(self.model, *inputs).raw

    def tones(self, scores: Any) -> tuple[Any, Any]:
        """The class that each score stands for, and from 0 to 1 how clearly it does."""
        if self.measures.has_labels:
            winners = scores.argmax(1)
            lead = scores - scores.max(1, keepdims=True)
            is_winner = winners[:, None] == _along_classes(self.classes, scores.ndim)
            return winners, np.tanh(-np.where(is_winner, -np.inf, lead).max(1) / 2)
        if self.measures.threshold == 0:
            signed = np.tanh(scores / 2)  # twice the sigmoid, less 1
        else:
            low, high = (0, 1) if self.classes else self.span
            signed = (2 * scores - (low + high)) / (high - low)
        return signed >= 0, abs(signed)


class Scene:
    """Shows no predictions, as for a model with several outputs. Its subclasses do."""

    kind, title = "none", ""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.inputs: Arrays = ()  # what to make predictions for
        count = min(len(task.targets), MOST_CELLS)
        by_target = np.argsort(task.targets.reshape(len(task.targets), -1)[:, 0], kind="stable")
        rows = by_target[np.linspace(0, len(by_target) - 1, count).astype(int)]
        self.probes = tuple(x[rows] for x in task.arrays[:-1])  # what to show the units on
        self.axes, self.ranges = ("", ""), [(0.0, 1.0), (0.0, 1.0)]
        self.classes: list[str] = []
        self.points: dict[str, Array] = dict.fromkeys(POINT, np.ones(0))

    def predictions(self, *inputs: Array) -> dict[str, Any]:
        return {}

    def description(self) -> dict[str, object]:
        """A `Scene` of scripts/types.d.ts."""
        points = {
            name: [float(f"{x:.7g}") for x in column.ravel().tolist()]
            for name, column in self.points.items()
        }
        described = {x: getattr(self, x) for x in ("kind", "title", "axes", "ranges", "classes")}
        return described | {
            "points": points,
            "isThinned": len(self.task.drawn) < len(self.task.targets),
        }

    def _place(self, xs: Array, ys: Array, colours: Any, strengths: Any = 1.0) -> None:
        """Each argument has a row for each example, or is the same for all."""
        examples = np.arange(len(ys)).reshape(-1, *[1] * (ys.ndim - 1))
        columns = np.broadcast_arrays(xs, ys, colours, strengths, examples)
        self.points = {name: x[self.task.drawn] for name, x in zip(POINT, columns, strict=True)}


class Plane(Scene):
    kind = "plane"

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        (xs, ys), targets = task.arrays[0].T, task.targets.ravel()
        first, second = task.features or ("x₁", "x₂")
        self.axes, self.ranges = (first, second), [_around(xs), _around(ys)]
        weights = sum(p.size for p in task.model.parameters())
        side = min(FINEST, math.isqrt(MOST_WORK // weights))
        self.inputs, self.probes = (self._grid(side),), (self._grid(COARSE),)
        if task.classes:
            self.title = "Decision boundary"
            self.classes = [f"class {k}" for k in range(task.classes)]
            if task.measures.threshold is not None and task.arrays[-1].min() < 0:
                self.classes[0] = "class −1"
            self._place(xs, ys, targets % task.classes, targets >= 0)
        else:
            self.title = "Predictions over the plane"
            self.classes = [f"target {x:.3g}".replace("-", "−") for x in task.span]
            colours, strengths = task.tones(targets)
            self._place(xs, ys, colours, 0.15 + 0.85 * strengths)

    def _grid(self, side: int) -> Array:
        """The middle of each cell, row by row from the top."""
        xs, ys = (np.linspace(*ends, 2 * side + 1)[1::2] for ends in self.ranges)
        grid = np.stack(np.meshgrid(xs, ys[::-1]), -1).reshape(-1, 2)
        return grid.astype(np.result_type(self.task.arrays[0], np.float32))

    def predictions(self, *inputs: Array) -> dict[str, Any]:
        colours, strengths = self.task.tones(self.task.scores(*inputs))
        return {"colours": colours.astype(np.float32), "strengths": strengths}


class Curve(Scene):
    kind, title = "curve", "Fitted curve"

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        given = task.arrays[0]
        xs, targets = given.reshape(-1, 1), task.targets.reshape(len(given), -1)
        self.axes = (task.features or ("x",))[0], "class" if task.classes else "y"
        self.ranges = [_around(xs), _around(targets)]
        line = np.linspace(*self.ranges[0], CURVE_POINTS).reshape(-1, *given.shape[1:])
        self.inputs = self.probes = (line.astype(np.result_type(given, np.float32)),)
        colours = np.arange(targets.shape[1]) if targets.shape[1] > 1 else 1
        self._place(xs, targets, np.maximum(targets, 0) if task.classes else colours)

    def predictions(self, *inputs: Array) -> dict[str, Any]:
        ys = self.task.scores(*inputs)
        if self.task.measures.has_labels:
            ys = ys.argmax(1).astype(np.float32)
        elif self.task.measures.threshold == 0:
            ys = (1 + np.tanh(ys / 2)) / 2
        return {"xs": inputs[0], "ys": ys}


class Confusion(Scene):
    kind = "confusion"

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        first = task.trained % len(task.targets)  # of the validation examples, if there are any
        self.title = f"Confusion matrix, on the {'validation' if first else 'training'} data"
        self.axes = "predicted class", "true class"
        self.ranges = [(-0.5, task.classes - 0.5), (task.classes - 0.5, -0.5)]
        self.classes = [str(k) for k in range(task.classes)]
        self.inputs = tuple(x[first:] for x in (*task.arrays[:-1], task.targets))

    def predictions(self, *inputs: Array) -> dict[str, Any]:
        guesses, _ = self.task.tones(self.task.scores(*inputs[:-1]))
        is_true, is_guessed = (
            (x.reshape(-1, 1) == np.arange(self.task.classes)).astype(np.float32)
            for x in (inputs[-1], guesses)
        )
        counts = is_true.T @ is_guessed
        return {"counts": counts, "shares": counts / np.maximum(counts.sum(1, keepdims=True), 1)}


class Scatter(Scene):
    kind, title = "scatter", "Predictions against targets"

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.axes, self.ranges = ("target", "prediction"), [_around(task.targets)] * 2
        self.inputs = tuple(x[task.drawn] for x in task.arrays[:-1])
        self._place(task.targets, task.targets, 1)

    def predictions(self, *inputs: Array) -> dict[str, Any]:
        scores = self.task.scores(*inputs)
        return {
            "ys": self.task.tones(scores)[0].astype(np.float32) if self.task.classes else scores
        }


def scene_for(task: Task) -> Scene:
    inputs, targets = task.arrays[0], task.targets
    per_target = task.classes if task.measures.has_labels else 1
    if task.output is None or task.output.size != targets.size * per_target:
        return Scene(task)
    if task.takes_fractions and len(task.arrays) == 2:
        if inputs.shape[1:] == (2,) and targets.size == len(targets):
            return Plane(task)
        if inputs.size == len(inputs) and task.drawn.size:
            return Curve(task)
    if 0 < task.classes <= MOST_CLASSES:
        return Confusion(task)
    return Scatter(task) if task.drawn.size else Scene(task)


def _around(numbers: Array) -> tuple[float, float]:
    low, high = float(numbers.min()), float(numbers.max())
    margin = 0.12 * (high - low) or 1.0
    return low - margin, high + margin


def _along_classes(classes: int, ndim: int) -> Array:
    return np.arange(classes).reshape(-1, *[1] * (ndim - 2))
