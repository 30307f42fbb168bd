"""Setting weights. Each function fills a Value or an array in place, and returns it."""

import math
from typing import Any, TypeVar

import numpy as np

from autograd.engine.support.arrays import Shape
from autograd.engine.support.storage import overwrite
from autograd.engine.value import Value
from autograd.errors import DataError, ShapeError, describe
from autograd.random import generator
from nn.checks import number, one_of
from nn.modules.parameter import UninitializedParameter

Weights = TypeVar("Weights", Value, np.ndarray[Any, Any])
_GAINS = {"linear": 1.0, "sigmoid": 1.0, "tanh": 5 / 3, "relu": math.sqrt(2), "selu": 0.75}


def _shape(tensor: object) -> Shape:
    """The shape to fill, or an error if `tensor` cannot be filled."""
    if not isinstance(tensor, (Value, np.ndarray)) or tensor.dtype.kind != "f":
        raise DataError(f"nn.init fills a parameter, such as layer.weight, not {describe(tensor)}")
    if isinstance(tensor, Value) and tensor.op is not None:
        raise DataError(
            f"nn.init got the result of {tensor.op}, which is a copy: "
            "to fill part of a weight, pass weight.data[...]"
        )
    if isinstance(tensor, UninitializedParameter):
        raise ShapeError(
            "nn.init got a parameter of a lazy layer that has no size yet: first call the model "
            "on one batch"
        )
    return tensor.shape


def _fill(tensor: Weights, data: Any) -> Weights:
    if not isinstance(tensor, Value):
        tensor[...] = data
    elif tensor.shape:
        overwrite(tensor, data)
    else:
        tensor.data = data
    return tensor


def constant_(tensor: Weights, val: float) -> Weights:
    return _fill(tensor, np.full(_shape(tensor), number("val", val, -math.inf)))


def zeros_(tensor: Weights) -> Weights:
    return constant_(tensor, 0.0)


def ones_(tensor: Weights) -> Weights:
    return constant_(tensor, 1.0)


def normal_(tensor: Weights, mean: float = 0.0, std: float = 1.0) -> Weights:
    mean, std = number("mean", mean, -math.inf), number("std", std)
    return _fill(tensor, generator().normal(mean, std, _shape(tensor)))


def uniform_(tensor: Weights, a: float = 0.0, b: float = 1.0) -> Weights:
    a = number("a", a, -math.inf)
    return _fill(tensor, generator().uniform(a, number("b", b, a), _shape(tensor)))


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The factor that makes up for what an activation takes from the spread of its input."""
    if one_of("nonlinearity", nonlinearity, [*_GAINS, "leaky_relu"]) in _GAINS:
        return _GAINS[nonlinearity]
    return math.sqrt(2 / (1 + (0.01 if param is None else param) ** 2))


def _fans(tensor: object) -> dict[str, int]:
    shape = _shape(tensor)
    if len(shape) < 2 or 0 in shape:
        raise ShapeError(f"Xavier and Kaiming need a weight matrix, but got {describe(tensor)}")
    return {"fan_in": math.prod(shape[1:]), "fan_out": shape[0] * math.prod(shape[2:])}


def _xavier_std(tensor: object, gain: float) -> float:
    return number("gain", gain) * math.sqrt(2 / sum(_fans(tensor).values()))


def _kaiming_std(tensor: object, a: float, mode: str, nonlinearity: str) -> float:
    fans = _fans(tensor)
    return calculate_gain(nonlinearity, a) / math.sqrt(fans[one_of("mode", mode, fans)])


def _uniform_with_std(tensor: Weights, std: float) -> Weights:
    return uniform_(tensor, -math.sqrt(3) * std, math.sqrt(3) * std)


def xavier_normal_(tensor: Weights, gain: float = 1.0) -> Weights:
    return normal_(tensor, std=_xavier_std(tensor, gain))


def xavier_uniform_(tensor: Weights, gain: float = 1.0) -> Weights:
    return _uniform_with_std(tensor, _xavier_std(tensor, gain))


def kaiming_normal_(
    tensor: Weights, a: float = 0.0, mode: str = "fan_in", nonlinearity: str = "leaky_relu"
) -> Weights:
    return normal_(tensor, std=_kaiming_std(tensor, a, mode, nonlinearity))


def kaiming_uniform_(
    tensor: Weights, a: float = 0.0, mode: str = "fan_in", nonlinearity: str = "leaky_relu"
) -> Weights:
    return _uniform_with_std(tensor, _kaiming_std(tensor, a, mode, nonlinearity))
