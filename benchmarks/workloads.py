"""The training workloads, as data in PyTorch's names. Every contender builds from these."""

from __future__ import annotations

import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from programs import PROGRAMS, Program

Array = NDArray[Any]
Layer = tuple[Any, ...]  # a class in `nn`, then its arguments

CHECKED_STEPS = 20  # contenders must agree on this many losses
EPOCH_STEPS = 200

MSE, BCE, CROSS_ENTROPY = "MSELoss", "BCEWithLogitsLoss", "CrossEntropyLoss"
ACTIVATIONS = ["ELU", "LeakyReLU", "ReLU", "Sigmoid", "SiLU", "Tanh"]
SGD = ("SGD", {"lr": 0.03})
MOMENTUM = ("SGD", {"lr": 0.01, "momentum": 0.9})
ADAM = ("Adam", {"lr": 0.001})
ADAMW = ("AdamW", {"lr": 0.001, "weight_decay": 0.01})
RMSPROP = ("RMSprop", {"lr": 0.0003})


@dataclass(frozen=True)
class Workload:
    name: str
    layers: list[Layer]
    batch: int
    loss: str
    optimizer: tuple[str, dict[str, float]]
    dtype: str = "float32"
    recipe: Layer = ()  # in place of layers: a class in programs.py, then its arguments

    def __str__(self) -> str:
        kinds = dict.fromkeys(kind for kind, *_ in self.layers if kind != "Linear")
        return f"{self.name}: {', '.join([*kinds, self.loss, self.optimizer[0], self.dtype])}"

    @property
    def program(self) -> Program | None:
        return PROGRAMS[self.recipe[0]](*self.recipe[1:]) if self.recipe else None

    @property
    def flops(self) -> int:
        """In a step's matrix products: one forward, and two backward for all but the input's."""
        if self.program:
            return 6 * self.batch * self.program.multiplications()
        sizes = [args[0] * args[1] for kind, *args in self.layers if kind == "Linear"]
        return self.batch * (6 * sum(sizes) - 2 * sizes[0] * (self.layers[0][0] == "Linear"))

    @property
    def has_dropout(self) -> bool:
        return any(kind == "Dropout" and args[0] > 0 for kind, *args in self.layers)

    def without_dropout(self) -> Workload:
        layers = [("Dropout", 0.0) if layer[0] == "Dropout" else layer for layer in self.layers]
        return replace(self, layers=layers)

    def weights(self) -> dict[str, Array]:
        """The initial parameters, under their `state_dict` keys."""
        rng = np.random.default_rng(0)
        weights: dict[str, Any] = {}
        for key, shape in self.program.shapes()[2].items() if self.program else ():
            weights[key] = rng.normal(0, shape[0] ** -0.5 if shape[1:] else 0.1, shape)
        for i, (kind, *args) in enumerate(self.layers):
            if kind == "Linear":
                weights[f"{i}.weight"] = rng.normal(0, args[0] ** -0.5, args[::-1])
                weights[f"{i}.bias"] = rng.normal(0, 0.1, args[1])
            elif kind == "Embedding":
                weights[f"{i}.weight"] = rng.normal(0, 1, args)
            elif kind in ("LayerNorm", "BatchNorm1d"):
                weights[f"{i}.weight"], weights[f"{i}.bias"] = np.ones(args), np.zeros(args)
        return {key: weight.astype(self.dtype) for key, weight in weights.items()}

    def data(self, steps: int = CHECKED_STEPS) -> tuple[Array, Array]:
        """Inputs and targets, stacked by step. Noise in the targets keeps gradients alive."""
        rng = np.random.default_rng(1)
        if self.program:
            x, y = (rng.normal(size=(steps, self.batch, *s)) for s in self.program.shapes()[:2])
            return x.astype(self.dtype), y.astype(self.dtype)
        linears = [args for kind, *args in self.layers if kind == "Linear"]
        width, outputs = linears[0][0], linears[-1][1]
        x: Array
        if self.layers[0][0] == "Embedding":
            _, vocabulary, size = self.layers[0]
            x = rng.integers(vocabulary, size=(steps, self.batch, width // size))
            features = rng.normal(size=(vocabulary, size))[x].reshape(steps, self.batch, width)
        else:
            x = features = rng.normal(size=(steps, self.batch, width)).astype(self.dtype)
        scores = features @ rng.normal(0, width**-0.5, (width, outputs))
        scores += rng.normal(0, 0.5, scores.shape)
        if self.loss == CROSS_ENTROPY:
            return x, scores.argmax(-1)
        return x, (scores if self.loss == MSE else scores > 0).astype(self.dtype)


@dataclass(frozen=True)
class Table:
    """Rows to classify: a cloud of points for each class."""

    rows: int
    columns: int
    classes: int

    def __str__(self) -> str:
        return f"{self.rows}×{self.columns} table"

    @property
    def batch(self) -> int:
        return min(200, self.rows)  # as in scikit-learn

    def data(self) -> tuple[Array, Array]:
        rng = np.random.default_rng(0)
        labels = rng.integers(self.classes, size=self.rows)
        centres = rng.normal(0, 3 * self.columns**-0.5, (self.classes, self.columns))
        return rng.normal(centres[labels]).astype(np.float32), labels


def mlp(widths: list[int], *between: str | Layer) -> list[Layer]:
    """Linear layers of these widths, with the layers `between` after each but the last."""
    layers: list[Layer] = [("Linear", widths[0], widths[1])]
    for width, following in pairwise(widths[1:]):
        for layer in between:
            if isinstance(layer, str):
                layer = (layer, width) if "Norm" in layer else (layer,)
            layers.append(layer)
        layers.append(("Linear", width, following))
    return layers


def embedded(vocabulary: int, size: int) -> list[Layer]:
    return [("Embedding", vocabulary, size), ("Flatten",)]


LINREG = Workload("linreg", mlp([2, 1]), 10, MSE, SGD)
XOR = Workload("xor", mlp([2, 4, 1], "Tanh"), 4, BCE, SGD)
PLAYGROUND = Workload("2-16-16-1", mlp([2, 16, 16, 1], "Tanh"), 100, BCE, ADAM)
LARGE = Workload("784-256-10", mlp([784, 256, 10], "ReLU"), 256, CROSS_ENTROPY, SGD)


def of_width(width: int) -> Workload:
    return Workload(f"width {width}", mlp([width] * 3, "Tanh"), 32, MSE, SGD)


def small(count: int, seed: int) -> list[Workload]:
    """Networks 3 to 64 wide, in batches of 8 to 100."""
    rng = random.Random(seed)
    return [_drawn(rng, lambda: rng.randint(3, 64), rng.randint(8, 100)) for _ in range(count)]


def of_any_size(count: int, seed: int) -> list[Workload]:
    """Networks 4 to 1,000 wide, in batches of 1 to 1,000. Each power of ten is equally likely."""
    rng = random.Random(seed)

    def size(least: int) -> int:
        return round(least * (1000 / least) ** rng.random())

    return [_drawn(rng, lambda: size(4), size(1)) for _ in range(count)]


def tables(seed: int) -> list[Table]:
    """From the size of the iris data to that of the digits."""
    n = random.Random(seed).randint
    return [
        Table(n(100, 200), n(4, 12), 3),
        Table(n(400, 800), n(10, 30), n(2, 5)),
        Table(n(1500, 2000), n(40, 80), 10),
    ]


def _program(name: str, batch: int, *recipe: Any) -> Workload:
    name = f"{name} {'×'.join(map(str, recipe[1:]))}, batch {batch}"
    return Workload(name, [], batch, MSE, ("SGD", {"lr": 0.003}), recipe=recipe)


def other_kinds(seed: int) -> list[Workload]:
    """One step outside small networks, in each direction. All are float32, with SGD."""
    n = random.Random(seed).randint

    def network(name: str, widths: list[int], activation: str, batch: int, loss: str) -> Workload:
        name = f"{name} {'-'.join(map(str, widths))}, batch {batch}"
        return Workload(name, mlp(widths, activation), batch, loss, ("SGD", {"lr": 0.01}))

    wide = [n(100, 400), n(100, 400), n(100, 400), 10]
    return [
        network("full", [n(2, 16), n(24, 64), n(24, 64), 1], "Tanh", n(2000, 6000), MSE),
        network("wide", wide, "ReLU", n(100, 200), CROSS_ENTROPY),
        network("images", [784, n(64, 200), 10], "ReLU", n(16, 63), CROSS_ENTROPY),
        _program("physics", n(200, 1000), "Physics", n(20, 50)),
        _program("attention", n(4, 16), "Attention", n(12, 32), n(2, 4), 4 * n(2, 4)),
        _program("sine", n(128, 512), "Sine", n(32, 64)),
        _program("rnn", n(8, 32), "Recurrent", 60, n(2, 12), n(16, 48)),
    ]


def flow(seed: int) -> Workload:
    n = random.Random(seed).randint
    return _program("rk4", n(8, 32), "RungeKutta", 100, n(2, 4), n(16, 48))


def lenet(seed: int) -> Workload:
    n = random.Random(seed).randint
    return _program("lenet", n(32, 128), "LeNet", n(6, 10), n(12, 20))


def _drawn(rng: random.Random, width: Callable[[], int], batch: int) -> Workload:
    """Two to four linear layers, with up to ten outputs."""
    loss = rng.choice([MSE, BCE, CROSS_ENTROPY])
    widths = [width() for _ in range(rng.randint(2, 4))]
    widths.append(rng.randint(2 if loss == CROSS_ENTROPY else 1, 10))
    first = []
    if rng.random() < 0.2:
        size = rng.randint(2, 16)
        first, widths[0] = embedded(rng.randint(5, 100), size), size * rng.randint(1, 4)
    between: list[str | Layer] = [rng.choice(ACTIVATIONS)]
    if rng.random() < 0.3:  # the statistics of a tiny batch would magnify rounding errors
        between.insert(0, rng.choice(["LayerNorm", "BatchNorm1d"]) if batch >= 8 else "LayerNorm")
    if rng.random() < 0.2:
        between.append(("Dropout", 0.1))
    optimizer, settings = rng.choice([SGD, MOMENTUM, ADAM, ADAMW, RMSPROP])
    # A wide network needs a lower rate, or it diverges and the losses cannot be compared.
    settings = settings | {"lr": settings["lr"] * min(1, 16 / max(widths))}
    dtype = "float64" if rng.random() < 0.2 else "float32"
    name = f"{'-'.join(map(str, widths))}, batch {batch}"
    return Workload(name, first + mlp(widths, *between), batch, loss, (optimizer, settings), dtype)
