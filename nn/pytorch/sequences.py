"""What PyTorch's recurrent layers call, and its packed sequences.

Those are sorted by length, longest first, and stored step by step without their padding.
`batch_sizes` says how many of them are still running at each step.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from autograd import ops
from autograd.engine.value import Value
from autograd.errors import DataError, describe
from nn import functional as F
from nn.functional.inputs import as_value
from nn.functional.recurrent import Cell, Namer, State, Weights, unroll

Function = Callable[..., Any]


def gru_cell(x: Value, state: State, w: Weights, name: Namer) -> State:
    (h,) = state
    r_x, z_x, n_x = np.split(F.linear(x, w.weight_ih, w.bias_ih), 3, -1)
    r_h, z_h, n_h = np.split(F.linear(h, w.weight_hh, w.bias_hh), 3, -1)
    r, z = name("r", ops.sigmoid(r_x + r_h)), name("z", ops.sigmoid(z_x + z_h))
    n = name("n", ops.tanh(n_x + r * n_h))
    return (name("h", (1 - z) * n + z * h),)


def one_step(cell: Cell) -> Function:
    def of(x: Any, hx: Any, *weights: Any) -> Any:
        is_pair = isinstance(hx, (tuple, list))
        state = tuple(map(as_value, hx if is_pair else [hx]))
        state = cell(x, state, Weights(*weights), lambda letter, value: value)
        return state if is_pair else state[0]

    return of


def all_steps(name: str, cell: Cell, gates: int) -> Function:
    def padded(x: Any, hx: Any, weights: Any, *settings: Any) -> Any:
        has_bias, _, dropout, training, bidirectional, batch_first = settings
        if hx[0].shape != hx[-1].shape:
            raise DataError(f"from_torch has no proj_size, and {name} got {describe(*hx)}")
        each = 4 if has_bias else 2
        cells = [weights[i : i + each] for i in range(0, len(weights), each)]
        output, state = unroll(
            name, cell, gates, x, hx, cells, batch_first, dropout * training, bidirectional
        )
        return output, *state

    def packed(x: Any, batch_sizes: Any, hx: Any, *settings: Any) -> Any:
        """The sequences of each length run as a batch of their own."""
        places, is_running = _packing(batch_sizes)
        lengths = is_running.sum(0)
        outputs, states, rows = [], [], []
        for length in np.unique(lengths)[::-1]:
            batch = np.flatnonzero(lengths == length)
            own = places[:length, batch]
            output, *state = padded(x[own], [h[:, batch] for h in hx], *settings, False)
            outputs.append(output.reshape(own.size, -1))
            states.append(state)
            rows.append(own.ravel())
        last = (np.concatenate(parts, 1) for parts in zip(*states, strict=True))
        return np.concatenate(outputs)[np.argsort(np.concatenate(rows))], *last

    def listed(hx: Any) -> Any:
        return hx if isinstance(hx, (tuple, list)) else [hx]

    def of(x: Any, *rest: Any) -> Any:
        if isinstance(rest[2], bool):
            return padded(x, listed(rest[0]), *rest[1:])
        return packed(x, rest[0], listed(rest[1]), *rest[2:])

    return of


def _packing(batch_sizes: Any) -> tuple[Any, Any]:
    """For each step of each sequence, its row in the packed data, and whether it has one."""
    sizes = np.asarray(batch_sizes)
    is_running = np.arange(sizes[0]) < sizes[:, None]
    return is_running.cumsum().reshape(is_running.shape) - 1, is_running


def pack(x: Any, lengths: Any, batch_first: bool) -> tuple[Any, Any]:
    lengths = np.asarray(lengths)
    if lengths[-1] < 1 or (np.diff(lengths) > 0).any():
        raise DataError(
            f"pack_padded_sequence got the lengths {lengths}: they must be above 0, and in "
            "falling order unless enforce_sorted=False"
        )
    is_running = np.arange(lengths[0])[:, None] < lengths
    steps, sequences = np.nonzero(is_running)
    return x[sequences, steps] if batch_first else x[steps, sequences], is_running.sum(1)


def unpack(x: Any, batch_sizes: Any, batch_first: bool, padding: float, steps: int) -> Any:
    places, is_running = _packing(np.pad(np.asarray(batch_sizes), (0, steps - len(batch_sizes))))
    padded = np.where(is_running.reshape(*places.shape, *[1] * (x.ndim - 1)), x[places], padding)
    return np.swapaxes(padded, 0, 1) if batch_first else padded, is_running.sum(0)
