"""JAX, with donated buffers, batches already on the device, and no persistent cache."""

import os
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree
from programs import functions
from worker import Trial, measured, repeated, timed
from workloads import CHECKED_STEPS, EPOCH_STEPS, Workload

from contenders.functional import Model

jax.config.update("jax_enable_compilation_cache", False)
jax.config.update("jax_cpu_enable_async_dispatch", os.environ.get("ASYNC_DISPATCH") != "0")

EPOCHS_PER_CALL = 5


def _conv2d(x: Any, kernels: Any, bias: Any, padding: int) -> Any:
    return jax.lax.conv(x, kernels, (1, 1), [(padding, padding)] * 2) + bias[:, None, None]


def _max_pool2d(x: Any, size: int) -> Any:
    window = (1, 1, size, size)
    return jax.lax.reduce_window(x, -np.inf, jax.lax.max, window, window, "VALID")


def _set_up(workload: Workload, unroll: int = 1) -> tuple[Callable[..., Any], Any]:
    jax.config.update("jax_enable_x64", workload.dtype == "float64")

    def fold(step: Any, state: Any, items: Any) -> Any:
        return jax.lax.scan(lambda *a: (step(*a), None), state, jnp.array(items), unroll=unroll)[0]

    own = {"grad": jax.grad, "fold": fold, "conv2d": _conv2d, "max_pool2d": _max_pool2d}
    model = Model(workload, jnp, functions(jax.nn, jnp, **own))

    def step(state: Any, batch: Any) -> Any:
        parameters, moments, t = state

        def uniform(layer: int, shape: tuple[int, ...]) -> Any:
            key = jax.random.fold_in(jax.random.key(layer), t.astype("uint32"))
            return jax.random.uniform(key, shape, "float32")

        loss, gradients = jax.value_and_grad(model.loss)(parameters, *batch, uniform)
        return (*model.update(parameters, moments, gradients, t + 1), t + 1), loss

    return step, jax.device_put((*model.start(), np.zeros((), workload.dtype)))


def _flattened(step: Callable[..., Any], state: Any) -> tuple[Callable[..., Any], Any]:
    """The same step on one vector, since a call pays for each buffer that it passes."""
    vector, unravel = ravel_pytree(state)

    def flat_step(vector: Any, batch: Any) -> Any:
        state, loss = step(unravel(vector), batch)
        return ravel_pytree(state)[0], loss

    return flat_step, vector


def _driven(step: Callable[..., Any], state: Any, batches: Any) -> Callable[[], list[Any]]:
    batches = jax.device_put(batches)

    def run() -> list[Any]:
        nonlocal state
        losses = []
        for batch in batches:
            state, loss = step(state, batch)
            losses.append(loss)
        loss.block_until_ready()
        return losses

    return run


def steps(workload: Workload, flat_state: bool = False, unroll: int = 1) -> Trial:
    step, state = _set_up(workload, unroll)
    if flat_state:
        step, state = _flattened(step, state)
    step = jax.jit(step, donate_argnums=0)
    run = _driven(step, state, list(zip(*workload.data(), strict=True)))
    return repeated(run, run(), CHECKED_STEPS)


def epochs(workload: Workload, unroll: int) -> Trial:
    step, state = _set_up(workload)

    def train(state: Any, batches: Any) -> Any:
        def epoch(state: Any, _: None) -> Any:
            return jax.lax.scan(step, state, batches, unroll=unroll)

        return jax.lax.scan(epoch, state, length=EPOCHS_PER_CALL)

    run = _driven(jax.jit(train, donate_argnums=0), state, [workload.data(EPOCH_STEPS)])
    (losses,) = run()
    return repeated(run, [losses[0].mean()], EPOCHS_PER_CALL * EPOCH_STEPS)


def first_call(workload: Workload) -> Trial:
    step, state = _set_up(workload)
    jax.jit(lambda x: x + 1)(np.ones(3)).block_until_ready()  # loads the compiler
    x, y = workload.data()
    return measured(*timed(_driven(jax.jit(step, donate_argnums=0), state, [(x[0], y[0])])))
