"""The layers of a model: the size of their gradients, and how to draw new weights."""

from typing import Any

import numpy as np

from autograd import Value
from nn import scalar
from nn.modules.module import Module
from nn.tables import Array

MOST_BARE_MATRICES = 10  # that get a bar each, where a model holds them itself
FEWEST_FOR_A_MEAN = 16  # weights; that of fewer says little about how they were drawn


def trained_layers(model: Module, trained: list[Value]) -> dict[str, list[Value]]:
    """The weights that are trained, under a name for the layer that holds them."""
    left = dict.fromkeys(p for p in trained if p.requires_grad)
    layers: dict[str, list[Value]] = {}
    for module in model.modules():
        held = module.parameters(recurse=isinstance(module, scalar.Layer))
        own = [p for p in held if p in left]
        if module is model and 1 < len(own) <= MOST_BARE_MATRICES:
            layers |= {name: [p] for name, p in model.named_parameters() if p in set(own)}
        elif own:
            kind = "" if type(module).__name__ in ("Linear", "Layer") else type(module).__name__
            layers[f"layer {len(layers) + 1}" + (kind and f" ({kind})")] = own
        for p in own:
            del left[p]
    return layers | ({"other weights": [*left]} if left else {})


def gradient_size(weights: list[Value]) -> Any:
    """The Euclidean norm, in float64, where the square of a vanishing gradient is not yet 0."""
    reached = [p.raw_grad for p in weights if p.raw_grad is not None]
    if not reached:
        return 0.0
    return np.sqrt((np.concatenate(reached, axis=None).astype(np.float64) ** 2).sum())


def spreads(layers: dict[str, list[Value]]) -> list[tuple[Value, Array, Array]]:
    """For each weight, the lowest number and the width of a uniform distribution to draw it from.

    It has the mean and the variance that the model's own numbers have, so that whatever scale they
    were given is kept. Zeros stay, as those of a bias, a padding row or a pruned weight should.
    A few numbers are taken to have been drawn around 0, unless they are all equal.
    """
    found = []
    for weights in layers.values():
        whole_layer = np.concatenate([p.raw for p in weights], axis=None)
        for p in weights:
            own = np.asarray(p.raw)
            sample = own if own.size > 1 else whole_layer
            if (sample := sample[sample != 0]).size:
                has_mean = sample.size >= FEWEST_FOR_A_MEAN or (own.size > 1 and not np.ptp(sample))
                mean = sample.mean() if has_mean else 0
                width = np.sqrt(12 * np.mean((sample - mean) ** 2))
                found.append((p, (mean - width / 2) * (own != 0), width * (own != 0)))
    return found
