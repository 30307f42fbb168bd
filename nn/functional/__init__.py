"""Layers, activations and losses as functions, under PyTorch's names."""

from nn.functional.activations import (
    elu,
    gelu,
    leaky_relu,
    log_softmax,
    relu,
    sigmoid,
    sign,
    silu,
    softmax,
    softplus,
    tanh,
    threshold,
)
from nn.functional.binary import binary_cross_entropy, binary_cross_entropy_with_logits
from nn.functional.classes import cross_entropy, nll_loss, one_hot
from nn.functional.layers import dropout, embedding, flatten, linear
from nn.functional.losses import (
    hinge_loss,
    huber_loss,
    l1_loss,
    mse_loss,
    perceptron_loss,
    squared_error,
)
from nn.functional.normalization import batch_norm, layer_norm

__all__ = [
    "batch_norm",
    "binary_cross_entropy",
    "binary_cross_entropy_with_logits",
    "cross_entropy",
    "dropout",
    "elu",
    "embedding",
    "flatten",
    "gelu",
    "hinge_loss",
    "huber_loss",
    "l1_loss",
    "layer_norm",
    "leaky_relu",
    "linear",
    "log_softmax",
    "mse_loss",
    "nll_loss",
    "one_hot",
    "perceptron_loss",
    "relu",
    "sigmoid",
    "sign",
    "silu",
    "softmax",
    "softplus",
    "squared_error",
    "tanh",
    "threshold",
]
