"""A workload as pure functions, for JAX, HIPS autograd and one whole graph of `torch.compile`.

BatchNorm keeps no running statistics here, which spares these peers a little work.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from workloads import BCE, MSE, Workload

Arrays = dict[str, Any]


@dataclass
class Model:
    workload: Workload
    np: Any  # the library's NumPy
    nn: Any  # its activations, under the names in `jax.nn`, and what programs.py calls
    dot: Callable[[Any, Any], Any] = operator.matmul

    def start(self) -> tuple[Arrays, dict[str, list[Any]]]:
        """The parameters, laid out for `x @ weight`, and the optimizer's moments for each."""
        parameters = self.workload.weights()
        for i, (kind, *_) in enumerate(self.workload.layers):
            if kind == "Linear":
                parameters[f"{i}.weight"] = parameters[f"{i}.weight"].T.copy()
        name, settings = self.workload.optimizer
        count = {"SGD": int("momentum" in settings), "RMSprop": 1, "Adam": 2, "AdamW": 2}[name]
        return parameters, {key: [0 * p for _ in range(count)] for key, p in parameters.items()}

    def loss(self, parameters: Arrays, x: Any, y: Any, uniform: Callable[..., Any]) -> Any:
        """`uniform(layer, shape)` gives the random numbers for dropout."""
        np, nn = self.np, self.nn
        if program := self.workload.program:
            x = program(nn, parameters, x)
        for i, (kind, *args) in enumerate(self.workload.layers):
            weight, bias = parameters.get(f"{i}.weight"), parameters.get(f"{i}.bias")
            if kind == "Linear":
                x = self.dot(x, weight) + bias
            elif kind == "Embedding":
                x = parameters[f"{i}.weight"][x]
            elif kind == "Flatten":
                x = x.reshape(len(x), -1)
            elif kind == "Dropout":
                x = x * (uniform(i, x.shape) >= args[0]) / (1 - args[0]) if args[0] else x
            elif kind in ("LayerNorm", "BatchNorm1d"):
                axis = 1 if kind == "LayerNorm" else 0
                x = x - np.mean(x, axis=axis, keepdims=True)
                x = x / np.sqrt(np.mean(x * x, axis=axis, keepdims=True) + 1e-5) * weight + bias
            else:
                x = getattr(nn, kind.lower().replace("leaky", "leaky_"))(x)
        if self.workload.loss == MSE:
            return np.mean((x - y) ** 2)
        if self.workload.loss == BCE:
            return np.mean(nn.softplus(x) - x * y)
        return -np.sum(nn.log_softmax(x) * (y[:, None] == np.arange(x.shape[1]))) / len(x)

    def update(self, parameters: Arrays, moments: Arrays, gradients: Arrays, t: Any) -> Any:
        """The parameters and moments after step number `t`."""
        new = {
            key: self._update(p, moments[key], gradients[key], t) for key, p in parameters.items()
        }
        return {key: new[key][0] for key in new}, {key: new[key][1] for key in new}

    def _update(self, p: Any, moments: list[Any], g: Any, t: Any) -> tuple[Any, list[Any]]:
        name, settings = self.workload.optimizer
        lr = settings["lr"]
        if name == "SGD":
            if not moments:
                return p - lr * g, []
            velocity = settings["momentum"] * moments[0] + g
            return p - lr * velocity, [velocity]
        if name == "RMSprop":
            square = 0.99 * moments[0] + 0.01 * g * g
            return p - lr * g / (self.np.sqrt(square) + 1e-8), [square]
        if name == "AdamW":
            p = p * (1 - lr * settings["weight_decay"])
        mean, square = 0.9 * moments[0] + 0.1 * g, 0.999 * moments[1] + 0.001 * g * g
        scale = self.np.sqrt(square / (1 - 0.999**t)) + 1e-8
        return p - lr / (1 - 0.9**t) * mean / scale, [mean, square]
