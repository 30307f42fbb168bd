"""HIPS autograd, the best-known eager engine on NumPy. Here, `autograd` is that package."""

import itertools
from types import SimpleNamespace
from typing import Any

import autograd.numpy as np
import numpy
from autograd.tracer import getval
from worker import Trial, repeated
from workloads import CHECKED_STEPS, Workload

import autograd
from contenders.functional import Model


def _log_softmax(x: Any) -> Any:
    x = x - getval(x).max(axis=1, keepdims=True)
    return x - np.log(np.sum(np.exp(x), axis=1, keepdims=True))


ACTIVATIONS = SimpleNamespace(
    elu=lambda x: np.where(x > 0, x, np.expm1(x)),
    leaky_relu=lambda x: np.where(x > 0, x, 0.01 * x),
    log_softmax=_log_softmax,
    relu=lambda x: x * (x > 0),
    sigmoid=lambda x: 1 / (1 + np.exp(-x)),
    silu=lambda x: x / (1 + np.exp(-x)),
    softplus=lambda x: np.logaddexp(0, x),
    tanh=np.tanh,
)


def steps(workload: Workload) -> Trial:
    model, rng = Model(workload, np, ACTIVATIONS, np.dot), numpy.random.default_rng(0)
    parameters, moments = model.start()
    loss_and_gradients, counter = autograd.value_and_grad(model.loss), itertools.count(1)
    batches = list(zip(*workload.data(), strict=True))

    def step(x: Any, y: Any) -> Any:
        nonlocal parameters, moments
        loss, gradients = loss_and_gradients(parameters, x, y, lambda _, shape: rng.random(shape))
        # It widens some float32 gradients, which would slow every later step.
        gradients = {key: g.astype(workload.dtype, copy=False) for key, g in gradients.items()}
        parameters, moments = model.update(parameters, moments, gradients, next(counter))
        return loss

    def run() -> list[Any]:
        return [step(x, y) for x, y in batches]

    return repeated(run, run(), CHECKED_STEPS)
