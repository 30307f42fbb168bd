"""Recurrent networks, as functions of given weights: a cell, and the loops that run it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from autograd import ops
from autograd.engine.support.arrays import Shape, Tensor
from autograd.engine.support.scope import InnerLabel
from autograd.engine.value import Value
from autograd.errors import DataError, ShapeError, describe
from autograd.ops.shapes import along
from nn.checks import one_of
from nn.functional import layers
from nn.functional.inputs import Unrolled, as_input, as_value

NONLINEARITIES = {"tanh": ops.tanh, "relu": ops.relu}


class Weights(NamedTuple):
    """Those of one layer in one direction, in PyTorch's order: from the input, and from h."""

    weight_ih: Any
    weight_hh: Any
    bias_ih: Any = None
    bias_hh: Any = None


State = tuple[Value, ...]  # what one step hands to the next. Its first part, h, is also the output
Namer = Callable[[str, Value], Value]  # labels a Value with a letter, and the number of its step
Cell = Callable[[Value, State, Weights, Namer], State]


def _weighted_sum(x: Value, h: Value, w: Weights) -> Value:
    return layers.linear(x, w.weight_ih, w.bias_ih) + layers.linear(h, w.weight_hh, w.bias_hh)


def rnn_cell(
    activation: Callable[[Value], Value], x: Value, state: State, w: Weights, name: Namer
) -> State:
    return (name("h", activation(_weighted_sum(x, state[0], w))),)


def lstm_cell(x: Value, state: State, w: Weights, name: Namer) -> State:
    """The gates i, f and o say how much of the candidate g to add, of c to keep, and to show."""
    h, c = state
    i, f, g, o = ops.split(name("z", _weighted_sum(x, h, w)), indices_or_sections=4, axis=-1)
    i, f, g, o = map(name, "ifgo", (i.sigmoid(), f.sigmoid(), g.tanh(), o.sigmoid()))
    c = name("c", f * c + i * g)
    return name("h", o * c.tanh()), c


def rnn(
    input: ArrayLike,
    hx: ArrayLike | None,
    weights: Sequence[Sequence[Any]],
    *,
    nonlinearity: str = "tanh",
    batch_first: bool = False,
    dropout: float = 0.0,
    bidirectional: bool = False,
) -> Unrolled:
    """`nn.RNN` as a function. `weights` is its `all_weights`, and None for `hx` means zeros."""
    cell = partial(rnn_cell, NONLINEARITIES[one_of("nonlinearity", nonlinearity, NONLINEARITIES)])
    output, (h,) = unroll("RNN", cell, 1, input, [hx], weights, batch_first, dropout, bidirectional)
    return Unrolled(output, h)


def lstm(
    input: ArrayLike,
    hx: Sequence[ArrayLike] | None,
    weights: Sequence[Sequence[Any]],
    *,
    batch_first: bool = False,
    dropout: float = 0.0,
    bidirectional: bool = False,
) -> Unrolled:
    """`nn.LSTM` as a function. `weights` is its `all_weights`, and None for `hx` means zeros."""
    if hx is not None and not (isinstance(hx, (tuple, list)) and len(hx) == 2):
        raise DataError(f"the state of an LSTM is a pair (h, c), but got {describe(hx)}")
    start = hx or [None, None]
    output, (h, c) = unroll(
        "LSTM", lstm_cell, 4, input, start, weights, batch_first, dropout, bidirectional
    )
    return Unrolled(output, (h, c))


def unroll(
    name: str,
    cell: Cell,
    gates: int,
    input: ArrayLike,
    start: Sequence[ArrayLike | None],
    weights: Sequence[Sequence[Any]],
    batch_first: bool,
    dropout: float,
    bidirectional: bool,
) -> tuple[Value, State]:
    """Run `cell` in every layer and direction. Give the top layer's outputs, and each last state.

    `weights`, and each part of a state, have one entry for each direction of each layer in turn.
    A weight has `gates` rows for each hidden unit.
    """
    directions = 2 if bidirectional else 1
    cells = _checked_weights(name, weights, gates, directions)
    dtype, features = cells[0].weight_ih.dtype, cells[0].weight_ih.shape[1]
    x = as_value(as_input(input, dtype))
    time = _time_axis(name, x, features, batch_first)
    batch = x.shape[1 - time : 2 - time] if x.ndim == 3 else ()
    shape = (len(cells), *batch, cells[0].weight_hh.shape[1])
    start = [_checked_state(name, part, shape, x) for part in start]

    steps = [_named(str(t + 1), "x", x[along(time, t)]) for t in range(x.shape[time])]
    finals = []
    for layer in range(len(cells) // directions):
        inputs = [layers.dropout(step, dropout) for step in steps] if layer else steps
        passes = []
        for is_reverse in range(directions):
            index = layer * directions + is_reverse
            first = tuple(as_value(part[index]) for part in start)
            states = _through_time(cell, cells[index], inputs, first, layer, bool(is_reverse))
            passes.append([state[0] for state in states])
            finals.append(states[0 if is_reverse else -1])
        steps = [
            ops.concatenate(h, -1) if bidirectional else h[0] for h in zip(*passes, strict=True)
        ]
    return ops.stack(steps, time), tuple(map(ops.stack, zip(*finals, strict=True)))


def _through_time(
    cell: Cell, weights: Weights, inputs: list[Value], state: State, layer: int, is_reverse: bool
) -> list[State]:
    """The state after each input, in the order of the inputs."""
    suffix = f"_l{layer}" * bool(layer) + "_reverse" * is_reverse
    order, t = (-1, len(inputs) + 1) if is_reverse else (1, 0)
    states = [tuple(map(partial(_named, f"{t}{suffix}"), "hc", state))]
    for t, x in list(enumerate(inputs, 1))[::order]:
        states.append(cell(x, states[-1], weights, partial(_named, f"{t}{suffix}")))
    return states[1:][::order]


def _named(step: str, letter: str, x: Value) -> Value:
    """With names such as x1 and h1, a walkthrough or a picture goes one time step at a time."""
    x.label = InnerLabel(letter + step)
    return x


def _checked_weights(
    name: str, weights: Sequence[Sequence[Any]], gates: int, directions: int
) -> list[Weights]:
    is_listed = all(isinstance(w, (list, tuple)) and len(w) in (2, 4) for w in weights)
    if not is_listed or not weights or len(weights) % directions:
        raise DataError(
            f"{name} takes a list with (weight_ih, weight_hh) or (weight_ih, weight_hh, bias_ih, "
            "bias_hh) for each direction of each layer"
        )
    cells = [Weights(as_value(w[0]), as_value(w[1]), *w[2:]) for w in weights]
    for ih, hh, *_ in cells:
        if not (ih.ndim == hh.ndim == 2 and len(ih) == len(hh) == gates * hh.shape[1]):
            raise ShapeError(
                f"{name} got the weights {describe(ih, hh)}, but they must be ({gates} × "
                f"hidden_size, input_size) and ({gates} × hidden_size, hidden_size)"
            )
    return cells


def _time_axis(name: str, x: Tensor, features: int, batch_first: bool) -> int:
    if x.ndim not in (2, 3) or x.shape[-1] != features:
        axes = "batch, steps" if batch_first else "steps, batch"
        advice = ": add an axis for the one feature with x[..., None]" if features == 1 else ""
        raise ShapeError(
            f"{name} with input_size={features} takes ({axes}, {features}) or (steps, {features}), "
            f"but got {describe(x)}{advice if x.ndim < 3 else ''}"
        )
    time = 1 if batch_first and x.ndim == 3 else 0
    if not x.shape[time]:
        raise ShapeError(f"{name} of {describe(x)}: a sequence needs at least one step")
    return time


def _checked_state(name: str, part: ArrayLike | None, shape: Shape, x: Tensor) -> Any:
    """The h or c to start from: zeros, unless it is given."""
    state = np.zeros(shape, x.dtype) if part is None else as_input(part, x.dtype)
    if state.shape != shape:
        axes = "batch, hidden_size), even with batch_first" if x.ndim == 3 else "hidden_size)"
        raise ShapeError(
            f"{name} of {describe(x)} needs a state of shape {shape}, but got {describe(state)}: "
            f"that is (layers × directions, {axes}"
        )
    return state
