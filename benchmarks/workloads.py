"""The training workloads, as data in PyTorch's names. Every contender builds from these."""

from __future__ import annotations

import random
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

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


SMALL = [
    Workload("linreg", mlp([2, 1]), 10, MSE, SGD),
    Workload("xor", mlp([2, 4, 1], "Tanh"), 4, BCE, SGD),
    Workload("moons", mlp([2, 16, 16, 1], "Tanh"), 100, BCE, ADAM),
    Workload("digits", mlp([64, 64, 10], "ReLU"), 32, CROSS_ENTROPY, ADAM),
    Workload("odd", mlp([13, 37, 19, 3], "ELU"), 27, CROSS_ENTROPY, MOMENTUM),
    Workload("deep", mlp([5, *[8] * 8, 2], "SiLU"), 16, MSE, RMSPROP),
    Workload("dropout", mlp([20, 48, 48, 1], "LeakyReLU", ("Dropout", 0.2)), 50, BCE, ADAMW),
    Workload("norm", mlp([11, 24, 24, 5], "LayerNorm", "ReLU"), 40, CROSS_ENTROPY, ADAM),
    Workload("embedding", embedded(27, 10) + mlp([30, 50, 27], "Tanh"), 32, CROSS_ENTROPY, SGD),
    Workload("float64", mlp([7, 30, 12, 1], "Sigmoid"), 25, MSE, ADAM, "float64"),
]
LARGE = Workload("fashion", mlp([784, 256, 10], "ReLU"), 256, CROSS_ENTROPY, ("SGD", {"lr": 0.1}))


def of_width(width: int) -> Workload:
    return Workload(f"width {width}", mlp([width] * 3, "Tanh"), 32, MSE, SGD)


def generated(count: int, seed: int) -> list[Workload]:
    """Small workloads that nobody has tuned to."""
    rng, workloads = random.Random(seed), []
    for i in range(count):
        loss = rng.choice([MSE, BCE, CROSS_ENTROPY])
        widths = [rng.randint(3, 64) for _ in range(rng.randint(2, 5))]
        widths.append(rng.randint(2 if loss == CROSS_ENTROPY else 1, 10))
        first = []
        if rng.random() < 0.2:
            size = rng.randint(2, 16)
            first, widths[0] = embedded(rng.randint(5, 100), size), size * rng.randint(1, 4)
        between: list[str | Layer] = [rng.choice(ACTIVATIONS)]
        if rng.random() < 0.3:
            between.insert(0, rng.choice(["LayerNorm", "BatchNorm1d"]))
        if rng.random() < 0.2:
            between.append(("Dropout", 0.1))
        optimizer = rng.choice([SGD, MOMENTUM, ADAM, ADAMW, RMSPROP])
        dtype = "float64" if rng.random() < 0.2 else "float32"
        layers, batch = first + mlp(widths, *between), rng.randint(8, 100)
        workloads.append(Workload(f"random {seed}.{i}", layers, batch, loss, optimizer, dtype))
    return workloads
