"""Networks with one Value for each weight, as in micrograd: every product and sum is a node.

>>> net = MLP(2, [3, 1])
>>> net([1.0, -2.0]).backward()
>>> len(net.parameters())
13
"""

from collections.abc import Callable, Sequence
from operator import mul
from typing import Any

import numpy as np

from autograd.engine.support.arrays import shape_of
from autograd.engine.support.scope import WEIGHTS
from autograd.engine.value import Value
from autograd.errors import ShapeError
from autograd.random import generator
from nn.checks import whole
from nn.modules.activations import activation_named
from nn.modules.containers import layer_sizes
from nn.modules.module import Module

__all__ = ["MLP", "Layer", "Module", "Neuron"]

Activation = str | Callable[..., Any]


def _inputs(x: Any, count: int) -> list[Any]:
    """One sample, as a list of numbers and scalar Values."""
    items = x if type(x) is list else list(x if np.iterable(x) else [x])
    if (items and isinstance(items[0], (list, tuple, np.ndarray))) or len(shape_of(x)) > 1:
        raise ShapeError(
            "a scalar network takes one sample at a time: loop over the rows, or use nn.MLP"
        )
    if len(items) != count:
        raise ShapeError(f"this neuron takes {count} features, but got {len(items)}")
    # Python floats take the engine's quick path, and NumPy's do not.
    return x.tolist() if type(x) is np.ndarray and x.shape else items


class Neuron(Module):
    """A weighted sum, then the activation unless `nonlin` is off. Weights start in (−1, 1)."""

    def __init__(self, nin: int, nonlin: bool = True, activation: Activation = "relu") -> None:
        if not isinstance(nonlin, (bool, int, np.bool_)):  # as in Neuron(2, "tanh")
            nonlin, activation = nonlin is not None, nonlin or activation
        # Plain Values: Python runs the operators faster when they meet only one type.
        self.w = [Value(w) for w in generator().uniform(-1, 1, whole("nin", nin)).tolist()]
        self.b = Value(0.0)
        self._mark_weights()
        self.nonlin = nonlin
        unit = activation_named(activation)
        self.kind = getattr(unit, "__name__", getattr(unit, "name", type(unit).__name__))
        # A function, not a module, so that a neuron is the smallest part of a picture.
        self.activation = unit.forward if isinstance(unit, Module) else unit

    def _mark_weights(self) -> None:
        for weight in *self.w, self.b:
            weight.scope = WEIGHTS  # so that `p -= step` raises, as it does on a Parameter

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._mark_weights()

    def _owns(self, x: Value) -> bool:
        return x.op is None  # frozen or not

    def forward(self, x: Any) -> Value:
        if type(x) is not list or len(x) != len(self.w):
            x = _inputs(x, len(self.w))
        total: Value = sum(map(mul, self.w, x), self.b)
        return self.activation(total) if self.nonlin else total

    def __repr__(self) -> str:
        return f"{self.kind if self.nonlin else 'Linear'}Neuron({len(self.w)})"


class Layer(Module):
    """Neurons side by side. It gives a list of Values, or the one Value of a lone neuron."""

    def __init__(
        self, nin: int, nout: int, nonlin: bool = True, activation: Activation = "relu"
    ) -> None:
        self.neurons = [Neuron(nin, nonlin, activation) for _ in range(whole("nout", nout))]

    def forward(self, x: Any) -> Any:
        x = _inputs(x, len(self.neurons[0].w))
        outputs = [neuron(x) for neuron in self.neurons]
        return outputs[0] if len(outputs) == 1 else outputs

    def __repr__(self) -> str:
        return f"Layer of {self.neurons}"


class MLP(Module):
    """Layers of the widths `nouts`. The last has no activation."""

    def __init__(self, nin: int, nouts: Sequence[int], activation: Activation = "relu") -> None:
        sizes = layer_sizes(nin, nouts)
        self.layers = [
            Layer(inputs, outputs, position < len(sizes), activation)
            for position, (inputs, outputs) in enumerate(sizes, 1)
        ]

    def forward(self, x: Any) -> Any:
        for layer in self.layers:
            x = layer(x)
        return x

    def __repr__(self) -> str:
        return f"MLP of {self.layers}"
