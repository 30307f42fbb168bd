"""The training workloads, as data in PyTorch's names. Every contender builds from these."""

from __future__ import annotations

import random
from collections.abc import Callable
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

    def __str__(self) -> str:
        kinds = dict.fromkeys(kind for kind, *_ in self.layers if kind != "Linear")
        return f"{self.name}: {', '.join([*kinds, self.loss, self.optimizer[0], self.dtype])}"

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
