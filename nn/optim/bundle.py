"""Parameters that an optimizer treats as one array, with the state that it keeps for them.

A NumPy call on a small array costs the same whatever its size. So small parameters are laid end
to end, and one update serves them all.
"""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from autograd.engine.support.arrays import dtype_of
from autograd.engine.support.storage import replace_data, subtract_from
from autograd.engine.value import Value, constant
from autograd.state import initializing
from nn.tables import Array

Numbers = Array | float  # a gradient, weights or a step: a float for a lone scalar
State = dict[str, Any]  # of one parameter: "step", and arrays of its shape
MIXED = object()  # in place of a gradient: these parameters can no longer be updated as one


class Bundle:
    """A lone parameter keeps its shape. Several make one flat vector, and share a step count."""

    def __init__(self, params: Sequence[Value], states: Sequence[Mapping[str, Any]]) -> None:
        self.params = tuple(params)
        self.dtype = params[0].dtype
        ends = itertools.accumulate(p.size for p in params)
        self.places = tuple(
            (p, slice(end - p.size, end), p.shape) for p, end in zip(params, ends, strict=True)
        )
        self.state = {
            name: constant(float(first))
            if name == "step"
            else constant(self.joined([state[name] for state in states]), self.dtype)
            for name, first in states[0].items()
        }

    def joined(self, parts: Sequence[Numbers]) -> Numbers:
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=None)

    def gradient(self) -> Any:
        """None if no gradient has arrived, and MIXED if only some have, or a dtype has changed."""
        if len(self.params) == 1:
            g = self.params[0].raw_grad
        else:
            arrived = [g for p in self.params if (g := p.raw_grad) is not None]
            if len(arrived) < len(self.params):
                return MIXED if arrived else None
            g = self.joined(arrived)
        return g if g is None or dtype_of(g) == self.dtype else MIXED

    def weights(self) -> Numbers:
        return self.joined([p.raw for p in self.params])

    def moment(self, name: str, start: float = 0.0) -> Value:
        """A number for each weight, kept from step to step."""
        if name not in self.state:
            with initializing():
                self.state[name] = constant(np.full_like(self.weights(), start))
        return self.state[name]

    def count(self, start: float = 0.0) -> float:
        """Count a step, and give its number. `start` steps came before the first one counted."""
        if "step" not in self.state:
            with initializing():
                self.state["step"] = constant(start)
        steps = self.state["step"]
        number: float = steps.raw + 1.0
        steps.data = number
        return number

    def descend(self, step: Any) -> None:
        """Subtract `step` from the weights."""
        if len(self.params) == 1:
            subtract_from(self.params[0], step)
            return
        for p, place, shape in self.places:
            if shape:
                subtract_from(p, step[place].reshape(shape))
            else:
                p.data -= step.item(place.start) if type(step) is np.ndarray else step[place.start]

    def assign(self, weights: Array) -> None:
        """Make this array the weights. Nothing else may hold it."""
        if len(self.params) == 1:
            replace_data(self.params[0], weights)
            return
        for p, place, shape in self.places:  # copies, as BLAS's rounding can depend on alignment
            replace_data(p, weights[place].reshape(shape).copy())

    def states(self) -> dict[Value, State]:
        """A copy of the state, parameter by parameter."""
        if len(self.params) == 1:  # a lazy layer's may have got its shape since `places` was made
            copies = {name: np.array(x.raw) if x.shape else x.raw for name, x in self.state.items()}
            return {self.params[0]: copies}
        flat = {
            name: x.raw if name == "step" else np.array(x.raw).ravel()
            for name, x in self.state.items()
        }
        return {
            p: {name: x if name == "step" else x[place].reshape(shape) for name, x in flat.items()}
            for p, place, shape in self.places
        }
