"""The network behind an estimator, and the loss that it is trained on.

scikit-learn keeps a layer's weights as (inputs, outputs), which is `Linear`'s weight transposed.
"""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import special

from autograd import Value
from autograd.state import Hyperparameter
from nn import functional as F
from nn.functional.losses import penalized_op
from nn.modules.activations import ReLU, Sigmoid, Tanh
from nn.modules.containers import Sequential
from nn.modules.layers import Identity, Linear
from nn.modules.module import Module
from nn.modules.parameter import Parameter
from nn.tables import Array

Weights = tuple[list[Array], list[Array]]  # `coefs_` and `intercepts_`

LAYERS = {"identity": Identity, "logistic": Sigmoid, "tanh": Tanh, "relu": ReLU}
FUNCTIONS: dict[str, Any] = {
    "identity": lambda z: z,
    "logistic": special.expit,
    "tanh": np.tanh,
    "relu": lambda z: np.maximum(z, 0, out=z),
    "softmax": lambda z: special.softmax(z, axis=1),
    "exp": np.exp,
}


def starting_weights(
    widths: list[int], activation: str, dtype: np.dtype[Any], random: np.random.RandomState
) -> Weights:
    """Glorot's uniform weights, drawn in scikit-learn's order so that a seed gives the same."""
    coefs, intercepts = [], []
    for inputs, outputs in pairwise(widths):
        bound = math.sqrt((2 if activation == "logistic" else 6) / (inputs + outputs))
        drawn = random.uniform(-bound, bound, (inputs + 1, outputs)).astype(dtype)
        coefs.append(drawn[:-1])
        intercepts.append(drawn[-1])
    return coefs, intercepts


def raw_scores(x: Any, weights: Weights, activation: str) -> Array:
    """What the network gives, from plain weights. Unlike a Module, it keeps a sparse x sparse."""
    for position, (coef, intercept) in enumerate(zip(*weights, strict=True)):
        x = (FUNCTIONS[activation](x) if position else x) @ coef
        x += intercept
    return x  # type: ignore[no-any-return]


def network_of(weights: Weights, activation: str) -> Sequential:
    layers: list[Module] = []
    for coef, intercept in zip(*weights, strict=True):
        layer = Linear.__new__(Linear)  # `__init__` would draw from the global generator
        layer.in_features, layer.out_features = coef.shape
        layer.weight = Parameter(coef.T.copy())
        layer.bias = Parameter(intercept.copy())
        layers += [layer, LAYERS[activation]()]
    return Sequential(*layers[:-1])


def _half_poisson_deviance(z: Value, y: Array, reduction: str) -> Any:
    each = z.exp() - y * z + (y * np.log(np.where(y > 0, y, 1)) - y)
    return each.sum() if reduction == "sum" else each


# Each output activation has one loss, which takes the raw scores.
LOSSES: dict[str, Any] = {
    "softmax": F.cross_entropy,
    "logistic": F.binary_cross_entropy_with_logits,
    "identity": F.squared_error,
    "exp": _half_poisson_deviance,
}


class Objective(Module):
    """Gives a batch's loss: (Σ weight × loss + ½ alpha Σ coef²) / Σ weight."""

    def __init__(self, network: Sequential, out_activation: str) -> None:
        self.network, self.out_activation = network, out_activation
        self.alpha = Hyperparameter()  # so that one program serves every alpha

    def forward(self, x: Array, y: Array, sample_weight: Array | None = None) -> Value:
        z, loss = self.network(x), LOSSES[self.out_activation]
        if sample_weight is None:
            misfit, total = loss(z, y, reduction="sum"), len(x)
        else:
            each = loss(z, y, reduction="none")
            misfit = ((each.sum(1) if each.ndim == 2 else each) * sample_weight).sum()
            total = sample_weight.sum()
            total = total + (total == 0)  # a batch may hold only samples of weight 0
        if self.out_activation == "identity" and z.shape[1] > 1:
            # scikit-learn descends the sum over the outputs, but reports their mean.
            misfit = misfit - misfit.detach() * (1 - 1 / z.shape[1])
        for layer in self._linear_layers():
            misfit = penalized_op(misfit, layer.weight, self.alpha.raw)
        return misfit / total  # type: ignore[no-any-return]

    def _linear_layers(self) -> list[Any]:
        return list(self.network)[::2]

    def weights(self) -> Weights:
        """A copy of them, in scikit-learn's layout."""
        layers = self._linear_layers()
        return [x.weight.raw.T.copy() for x in layers], [x.bias.raw.copy() for x in layers]

    def load(self, weights: Weights) -> None:
        for layer, coef, intercept in zip(self._linear_layers(), *weights, strict=True):
            layer.weight.data[...] = coef.T
            layer.bias.data[...] = intercept


def as_it_is(loss: Value, targets: Array) -> Value:
    """The criterion for an `Objective`, whose output is the loss already."""
    return loss
