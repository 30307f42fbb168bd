"""Models that are not a stack of layers, written once for every library.

`f` holds the library's functions: NumPy's names, PyTorch's for layers, `grad`, and
`fold(step, state, items)`, which is a loop in Python or JAX's `lax.scan`.
"""

from __future__ import annotations

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, Protocol

Shape = tuple[int, ...]
Weights = dict[str, Any]
NAMES = ["conv2d", "max_pool2d", "grad", "sin", "softmax", "swapaxes", "tanh"]
NAMES += ["elu", "leaky_relu", "log_softmax", "relu", "sigmoid", "silu", "softplus"]  # for layers


def functions(*modules: Any, **own: Any) -> Any:
    """An `f` with the functions `own`, and then those of the first of `modules` to have each."""
    found = {name: getattr(m, name) for m in modules[::-1] for name in NAMES if hasattr(m, name)}
    return SimpleNamespace(**found | {"fold": _fold} | own)


def _fold(step: Any, state: Any, items: Any) -> Any:
    for item in items:
        state = step(state, item)
    return state


class Program(Protocol):
    def shapes(self) -> tuple[Shape, Shape, dict[str, Shape]]:
        """Of one input, of one output, and of the weights."""

    def multiplications(self) -> int:
        """In the matrix products of one input's forward pass."""

    def __call__(self, f: Any, w: Weights, x: Any) -> Any: ...


def _dense(**layers: tuple[int, int]) -> dict[str, Shape]:
    return layers | {f"{name} bias": shape[1:] for name, shape in layers.items()}


def _linear(w: Weights, name: str, x: Any) -> Any:
    return x @ w[name] + w[f"{name} bias"]


@dataclass
class Sine:
    """An image as a function of position, with three layers of sines."""

    width: int

    def shapes(self) -> tuple[Shape, Shape, dict[str, Shape]]:
        n = self.width
        return (2,), (3,), _dense(a=(2, n), b=(n, n), c=(n, n), out=(n, 3))

    def multiplications(self) -> int:
        return self.width * (2 * self.width + 5)

    def __call__(self, f: Any, w: Weights, x: Any) -> Any:
        x = f.sin(5 * _linear(w, "a", x))
        return _linear(w, "out", f.sin(_linear(w, "c", f.sin(_linear(w, "b", x)))))


@dataclass
class Physics:
    """u″ + u, where u is a network: the residual of a forced oscillator."""

    width: int

    def shapes(self) -> tuple[Shape, Shape, dict[str, Shape]]:
        n = self.width
        return (1,), (1,), _dense(a=(1, n), b=(n, n), c=(n, n), out=(n, 1))

    def multiplications(self) -> int:
        return 4 * self.width * (2 * self.width + 2)  # each derivative doubles them

    def __call__(self, f: Any, w: Weights, x: Any) -> Any:
        def u(x: Any) -> Any:
            for name in "abc":
                x = f.tanh(_linear(w, name, x))
            return _linear(w, "out", x)

        slope = f.grad(lambda x: u(x).sum())
        return f.grad(lambda x: slope(x).sum())(x) + u(x)


@dataclass
class Attention:
    """Self-attention with several heads, then a feed-forward layer, each with its residual."""

    tokens: int
    heads: int
    size: int  # of a head

    def shapes(self) -> tuple[Shape, Shape, dict[str, Shape]]:
        n = self.heads * self.size
        layers = _dense(**dict.fromkeys("qkvo", (n, n)), up=(n, 2 * n), down=(2 * n, n))
        return (self.tokens, n), (self.tokens, n), layers

    def multiplications(self) -> int:
        n = self.heads * self.size
        return self.tokens * n * (8 * n + 2 * self.tokens)

    def __call__(self, f: Any, w: Weights, x: Any) -> Any:
        split = (-1, self.tokens, self.heads, self.size)
        q, k, v = (f.swapaxes(_linear(w, name, x).reshape(split), 1, 2) for name in "qkv")
        mixed = f.softmax(q @ f.swapaxes(k, 2, 3) / self.size**0.5, -1) @ v
        x = x + _linear(w, "o", f.swapaxes(mixed, 1, 2).reshape(x.shape))
        return x + _linear(w, "down", f.relu(_linear(w, "up", x)))


@dataclass
class Recurrent:
    """A plain RNN that reads a sequence and answers at its end."""

    steps: int
    inputs: int
    width: int

    def shapes(self) -> tuple[Shape, Shape, dict[str, Shape]]:
        n = self.width
        return (
            (self.steps, self.inputs),
            (1,),
            _dense(h=(n, n), out=(n, 1)) | {"x": (self.inputs, n)},
        )

    def multiplications(self) -> int:
        return self.steps * self.width * (self.inputs + self.width)

    def __call__(self, f: Any, w: Weights, x: Any) -> Any:
        def step(h: Any, item: Any) -> Any:
            return f.tanh(item @ w["x"] + _linear(w, "h", h))

        items = f.swapaxes(x, 0, 1)
        return _linear(w, "out", f.fold(step, f.tanh(items[0] @ w["x"]), items[1:]))


@dataclass
class RungeKutta:
    """Where a state has flowed to at time 1, by RK4, when its velocity is a network."""

    steps: int
    size: int  # of the state
    width: int

    def shapes(self) -> tuple[Shape, Shape, dict[str, Shape]]:
        layers = _dense(a=(self.size, self.width), out=(self.width, self.size))
        return (self.size,), (self.size,), layers

    def multiplications(self) -> int:
        return 8 * self.steps * self.size * self.width

    def __call__(self, f: Any, w: Weights, x: Any) -> Any:
        h = 1 / self.steps

        def velocity(x: Any) -> Any:
            return _linear(w, "out", f.tanh(_linear(w, "a", x)))

        def step(x: Any, _: Any) -> Any:
            k1 = velocity(x)
            k2 = velocity(x + h / 2 * k1)
            k3 = velocity(x + h / 2 * k2)
            k4 = velocity(x + h * k3)
            return x + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)

        return f.fold(step, x, range(self.steps))


@dataclass
class LeNet:
    """Two convolutions of 5×5, each with ReLU and max pooling, then three dense layers."""

    first: int  # channels
    second: int

    def shapes(self) -> tuple[Shape, Shape, dict[str, Shape]]:
        a, b = self.first, self.second
        layers = _dense(a=(25, a), b=(25 * a, b), c=(25 * b, 120), d=(120, 84), out=(84, 10))
        return (1, 28, 28), (10,), layers

    def multiplications(self) -> int:
        a, b = self.first, self.second
        return 25 * (28 * 28 * a + 10 * 10 * a * b + 120 * b) + 84 * 130

    def __call__(self, f: Any, w: Weights, x: Any) -> Any:
        for name, padding in ("a", 2), ("b", 0):
            kernels = w[name].T.reshape(-1, x.shape[1], 5, 5)
            x = f.max_pool2d(f.relu(f.conv2d(x, kernels, w[f"{name} bias"], padding=padding)), 2)
        x = f.relu(_linear(w, "c", x.reshape(len(x), -1)))
        return _linear(w, "out", f.relu(_linear(w, "d", x)))


PROGRAMS = {
    kind.__name__: kind for kind in (Sine, Physics, Attention, Recurrent, RungeKutta, LeNet)
}
