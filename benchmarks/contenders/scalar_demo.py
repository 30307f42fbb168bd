"""The step of micrograd's demo: a 2-16-16-1 ReLU network, 100 points, hinge loss and L2 penalty."""

import gc
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
from worker import Trial, measured, timed

LAYERS = (2, [16, 16, 1])
STEPS = 10


def loss_function(model: Any, value: Callable[..., Any], points: int = 100) -> Callable[[], Any]:
    """Give `model` its initial weights, and return its loss over two moons."""
    rng = np.random.default_rng(0)
    for p in model.parameters():
        p.data = float(rng.uniform(-0.5, 0.5))
    angles, signs = rng.uniform(0, np.pi, points), np.resize([1.0, -1.0], points)
    moons = signs[:, None] * np.stack([np.cos(angles) - 0.5, np.sin(angles) - 0.25], axis=1)
    xs, ys = rng.normal(moons, 0.1).tolist(), signs.tolist()

    def loss() -> Any:
        scores = [model([value(x) for x in point]) for point in xs]
        hinges = [(1 + -y * score).relu() for y, score in zip(ys, scores, strict=True)]
        return sum(hinges) * (1 / points) + 1e-4 * sum(p * p for p in model.parameters())

    return loss


def training_step(model: Any, value: Callable[..., Any]) -> Callable[[], Any]:
    find_loss = loss_function(model, value)

    def step() -> Any:
        loss = find_loss()
        model.zero_grad()
        loss.backward()
        for p in model.parameters():
            p.data -= 0.1 * p.grad
        return loss

    return step


def losses(step: Callable[[], Any]) -> list[float]:
    return [step().data for _ in range(STEPS)]


def steps(step: Callable[[], Any]) -> Trial:
    """Several steps as one sample, so that it pays for collecting the graphs that it makes."""
    seconds, outcome = timed(lambda: losses(step))
    return measured(seconds / len(outcome), outcome)


def peak_memory(step: Callable[[], Any]) -> Trial:
    gc.collect()
    tracemalloc.start()
    loss = step()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return measured(peak, [loss.data])
