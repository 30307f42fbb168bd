"""The activations as modules. `inplace` is accepted and changes nothing."""

from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from autograd.engine.value import Value
from nn import functional as F
from nn.checks import one_of
from nn.modules.module import Module


class Activation(Module):
    def extra_repr(self) -> str:
        return self._shown(*(name for name in vars(self) if name != "training"))


class Sigmoid(Activation):
    def forward(self, input: ArrayLike) -> Value:
        return F.sigmoid(input)


class Tanh(Activation):
    def forward(self, input: ArrayLike) -> Value:
        return F.tanh(input)


class ReLU(Activation):
    def __init__(self, inplace: bool = False) -> None:
        pass

    def forward(self, input: ArrayLike) -> Value:
        return F.relu(input)


class LeakyReLU(Activation):
    def __init__(self, negative_slope: float = 0.01, inplace: bool = False) -> None:
        self.negative_slope = negative_slope

    def forward(self, input: ArrayLike) -> Value:
        return F.leaky_relu(input, self.negative_slope)


class ELU(Activation):
    def __init__(self, alpha: float = 1.0, inplace: bool = False) -> None:
        self.alpha = alpha

    def forward(self, input: ArrayLike) -> Value:
        return F.elu(input, self.alpha)


class GELU(Activation):
    def __init__(self, approximate: str = "none") -> None:
        self.approximate = one_of("approximate", approximate, ("none", "tanh"))

    def forward(self, input: ArrayLike) -> Value:
        return F.gelu(input, self.approximate)


class SiLU(Activation):
    def __init__(self, inplace: bool = False) -> None:
        pass

    def forward(self, input: ArrayLike) -> Value:
        return F.silu(input)


class Softplus(Activation):
    def __init__(self, beta: float = 1.0, threshold: float = 20.0) -> None:
        self.beta = beta
        self.threshold = threshold

    def forward(self, input: ArrayLike) -> Value:
        return F.softplus(input, self.beta, self.threshold)


class Softmax(Activation):
    def __init__(self, dim: int | None = -1) -> None:
        self.dim = dim

    def forward(self, input: ArrayLike) -> Value:
        return F.softmax(input, self.dim)


class LogSoftmax(Activation):
    def __init__(self, dim: int | None = -1) -> None:
        self.dim = dim

    def forward(self, input: ArrayLike) -> Value:
        return F.log_softmax(input, self.dim)


class Sign(Activation):
    """The perceptron's output: 1 from 0 upwards, and −1 below."""

    def forward(self, input: ArrayLike) -> Value:
        return F.sign(input)


class Threshold(Activation):
    """1 from `threshold` upwards, and 0 below. Given `value`, it is PyTorch's `Threshold`."""

    def __init__(
        self, threshold: float = 0.0, value: float | None = None, inplace: bool = False
    ) -> None:
        self.threshold = threshold
        self.value = value

    def forward(self, input: ArrayLike) -> Value:
        return F.threshold(input, self.threshold, self.value)


_BY_NAME = {
    "relu": ReLU,
    "tanh": Tanh,
    "sigmoid": Sigmoid,
    "leaky_relu": LeakyReLU,
    "elu": ELU,
    "gelu": GELU,
    "silu": SiLU,
    "softplus": Softplus,
    "sign": Sign,
    "threshold": Threshold,
}


def activation_named(activation: str | Callable[..., Any]) -> Callable[..., Any]:
    """What an MLP's `activation` stands for: a name, a module or its class, or a function."""
    if not callable(activation):
        activation = _BY_NAME[one_of("activation", str(activation).lower(), _BY_NAME)]
    return activation() if isinstance(activation, type) else activation
