"""Small problems made on the spot. Each function gives `(inputs, targets)`."""

from __future__ import annotations

from typing import Any

import numpy as np

from autograd import DataError, ShapeError
from nn.checks import number, whole
from nn.data.seeds import Seed, generator_for
from nn.tables import Array, as_rows

GATES = {
    "and": (0, 0, 0, 1),
    "or": (0, 1, 1, 1),
    "nand": (1, 1, 1, 0),
    "nor": (1, 0, 0, 0),
    "xor": (0, 1, 1, 0),
    "xnor": (1, 0, 0, 1),
}


def logic_gate(name: str) -> tuple[Array, Array]:
    """The truth table of AND, OR, NAND, NOR, XOR or XNOR.

    >>> logic_gate("XOR")[1]
    array([0, 1, 1, 0])
    """
    outputs = GATES.get(str(name).strip().lower())
    if outputs is None:
        raise DataError(f"there is no gate {name!r}: choose from {', '.join(GATES)}")
    return np.array([[0, 0], [0, 1], [1, 0], [1, 1]], np.float32), np.array(outputs)


def moons(n: int = 100, noise: float = 0.1, seed: Seed = None) -> tuple[Array, Array]:
    """Two half circles that hook into each other, with labels 0 and 1."""
    labels, along = _along_curves(n, classes=2)
    upper = _on_circle(np.pi * along)
    return _blurred(np.where(labels[:, None], [1, 0.5] - upper, upper), noise, seed), labels


def spirals(
    n: int = 300, classes: int = 3, noise: float = 0.03, turns: float = 1.0, seed: Seed = None
) -> tuple[Array, Array]:
    """One arm for each class, winding `turns` times on its way out to the unit circle."""
    labels, along = _along_curves(n, classes)
    directions = _on_circle(2 * np.pi * (turns * along + labels / classes))
    return _blurred((0.1 + 0.9 * along[:, None]) * directions, noise, seed), labels


def linear(
    weights: Any, bias: float = 0.0, n: int = 1000, noise: float = 0.01, seed: Seed = None
) -> tuple[Array, Array]:
    """Standard-normal inputs, and a column of targets `inputs @ weights + bias`, plus noise."""
    weights, generator = as_rows(np.atleast_1d(weights), "weights"), generator_for(seed)
    if weights.size != len(weights):
        raise ShapeError(f"weights holds one number for each feature, not shape {weights.shape}")
    inputs = generator.standard_normal((whole("n", n), len(weights)), np.float32)
    return inputs, _blurred(inputs @ weights.reshape(-1, 1) + bias, noise, generator)


def _along_curves(n: int, classes: int) -> tuple[Array, Array]:
    """Labels in turn, and how far from 0 to 1 along its class's curve each point lies."""
    classes = whole("classes", classes)
    place, labels = np.divmod(np.arange(whole("n", n, least=classes)), classes)
    return labels, place / max(place[-1], 1)


def _on_circle(angles: Array) -> Array:
    return np.stack([np.cos(angles), np.sin(angles)], axis=1)


def _blurred(points: Array, noise: float, seed: Seed) -> Array:
    return generator_for(seed).normal(points, number("noise", noise)).astype(np.float32)
