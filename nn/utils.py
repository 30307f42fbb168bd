"""Gradient clipping. Call it between `backward()` and the optimizer's `step()`."""

import math
from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np

from autograd import ops
from autograd.engine.value import Value, constant
from autograd.errors import GradientError
from autograd.ops.advice import no_such_name
from nn.checks import number

__all__ = ["clip_grad_norm_", "clip_grad_value_"]


def _with_gradients(parameters: Value | Iterable[Value]) -> list[Value]:
    listed = [parameters] if isinstance(parameters, Value) else dict.fromkeys(parameters)
    return [p for p in listed if p.raw_grad is not None]


def clip_grad_norm_(
    parameters: Value | Iterable[Value],
    max_norm: float,
    norm_type: float | str = 2.0,
    error_if_nonfinite: bool = False,
) -> Value:
    """Scale the gradients so that their joint norm is at most `max_norm`. Gives the old norm."""
    limit = max_norm if max_norm == math.inf else number("max_norm", max_norm)
    reached = _with_gradients(parameters)
    if not reached:
        return constant(0.0)
    flat: Any = np.concatenate([p.raw_grad for p in reached], axis=None)
    norm = ops.norm(flat, float(norm_type))
    if error_if_nonfinite and not np.isfinite(norm):
        raise GradientError("the gradients hold an infinity or a NaN, so they cannot be clipped")
    scale = ops.minimum(ops.divide(limit, norm + 1e-6), 1.0)
    for p in reached:
        p.grad = ops.multiply(p.raw_grad, scale)
    return constant(norm)


def clip_grad_value_(parameters: Value | Iterable[Value], clip_value: float) -> None:
    """Keep each element of each gradient within ±`clip_value`."""
    limit = number("clip_value", clip_value)
    for p in _with_gradients(parameters):
        p.grad = ops.clip(p.raw_grad, -limit, limit)


def __getattr__(name: str) -> NoReturn:
    raise no_such_name(__name__, name, {"data": "nn.data"})
