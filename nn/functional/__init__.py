"""Layers, activations and losses as functions, under PyTorch's names."""

from typing import TYPE_CHECKING, NoReturn

from autograd.ops.advice import no_such_name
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
from nn.functional.attention import scaled_dot_product_attention
from nn.functional.binary import binary_cross_entropy, binary_cross_entropy_with_logits
from nn.functional.classes import cross_entropy, nll_loss, one_hot
from nn.functional.convolution import conv1d, conv2d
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
from nn.functional.pooling import avg_pool2d, max_pool2d
from nn.functional.recurrent import lstm, rnn

__all__ = [
    "avg_pool2d",
    "batch_norm",
    "binary_cross_entropy",
    "binary_cross_entropy_with_logits",
    "conv1d",
    "conv2d",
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
    "lstm",
    "max_pool2d",
    "mse_loss",
    "nll_loss",
    "one_hot",
    "perceptron_loss",
    "relu",
    "rnn",
    "scaled_dot_product_attention",
    "sigmoid",
    "sign",
    "silu",
    "softmax",
    "softplus",
    "squared_error",
    "tanh",
    "threshold",
]

_INSTEAD = {
    "cosine_similarity": "(a * b).sum(dim) / (a.norm(dim=dim) * b.norm(dim=dim))",
    "logsigmoid": "-softplus(-x)",
    "normalize": "x / x.norm(dim=1, keepdim=True).clamp(min=1e-12)",
    "pad": "np.pad(x, widths), with a pair of widths for each axis, the first axis first",
    "smooth_l1_loss": "huber_loss, which is the same at delta=1",
}

if not TYPE_CHECKING:  # so that type checkers still catch a misspelt name

    def __getattr__(name: str) -> NoReturn:
        raise no_such_name("nn.functional", name, _INSTEAD)
