"""A small computation held as data, so that it can be drawn at random, printed and shrunk."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd import ops
from autograd.engine.support.arrays import Numeric
from autograd.notation import Data

# Each step is defined everywhere, and its result broadcasts with whatever its operands did.
# It is written for any module `m` that has NumPy's names, so another library can run the graph.
UNARY: dict[str, Callable[..., Numeric]] = {
    "-{}": lambda m, x: -x,
    "{}**2": lambda m, x: x**2,
    "abs({})": lambda m, x: m.abs(x),
    "relu({})": lambda m, x: m.relu(x),
    "tanh({})": lambda m, x: m.tanh(x),
    "sigmoid({})": lambda m, x: m.sigmoid(x),
    "sin({})": lambda m, x: m.sin(x),
    "arctan({})": lambda m, x: m.arctan(x),
    "exp(cos({}))": lambda m, x: m.exp(m.cos(x)),
    "log1p({}**2)": lambda m, x: m.log1p(x**2),
    "sqrt(1 + {}**2)": lambda m, x: m.sqrt(1 + x**2),
    "sum({})": lambda m, x: m.sum(x),
    "max({})": lambda m, x: m.max(x),
    "prod(tanh({}))": lambda m, x: m.prod(m.tanh(x)),
}
BINARY: dict[str, Callable[..., Numeric]] = {
    "{} + {}": lambda m, x, y: x + y,
    "{} - {}": lambda m, x, y: x - y,
    "{} * {}": lambda m, x, y: x * y,
    "{} / (1 + {}**2)": lambda m, x, y: x / (1 + y**2),
    "(2 + sin({}))**tanh({})": lambda m, x, y: (2 + m.sin(x)) ** m.tanh(y),
    "maximum({}, {})": lambda m, x, y: m.maximum(x, y),
    "logaddexp({}, {})": lambda m, x, y: m.logaddexp(x, y),
    "where({0} > 0, {1}, {0})": lambda m, x, y: m.where(x > 0, y, x),
}
ON_ARRAYS: dict[
    str, Callable[..., Numeric]
] = {  # these need an axis, and pass a lone number through
    "mean({}, -1)[..., None]": lambda m, x: m.mean(x, -1)[..., None],
    "logsumexp({}, -1)[..., None]": lambda m, x: m.logsumexp(x, -1)[..., None],
    "softmax({}, -1)": lambda m, x: m.softmax(x, -1),
    "log_softmax({}, 0)": lambda m, x: m.log_softmax(x, 0),
    "cumsum({}, 0)": lambda m, x: m.cumsum(x, 0),
    "flip({}, [-1])": lambda m, x: m.flip(x, [-1]),
    "{}[-1]": lambda m, x: x[-1],
    "{0}[[0] * len({0})]": lambda m, x: x[[0] * len(x)],
    "({0}[..., None, :] @ {0}[..., None])[..., 0]": lambda m, x: (x[..., None, :] @ x[..., None])[
        ..., 0
    ],
}
STEPS = {**BINARY, **UNARY, **ON_ARRAYS}


@dataclass(repr=False)
class RandomGraph:
    """A function of `inputs`. Each step is a formula and the numbers of the nodes that it reads."""

    inputs: list[Data]
    steps: list[tuple[str, tuple[int, ...]]]

    def __call__(self, *inputs: Any, module: object = ops) -> Any:
        """The sum of the nodes that no step reads, so that every node counts."""
        nodes = list(inputs)
        for formula, reads in self.steps:
            operands = [nodes[i] for i in reads]
            has_no_axis = formula in ON_ARRAYS and not np.ndim(operands[0])
            nodes.append(operands[0] if has_no_axis else STEPS[formula](module, *operands))
        return sum(nodes[i] for i in self._ends())

    def _ends(self) -> list[int]:
        read = {i for _, reads in self.steps for i in reads}
        return [i for i in range(len(self.inputs) + len(self.steps)) if i not in read]

    def __repr__(self) -> str:
        lines = [str(np.asarray(x).tolist()) for x in self.inputs]
        lines += [formula.format(*(f"v{i}" for i in reads)) for formula, reads in self.steps]
        total = " + ".join(f"v{i}" for i in self._ends())
        return "; ".join([*(f"v{i} = {line}" for i, line in enumerate(lines)), total])
