"""Rewrite a graph of small arrays as one of single numbers, so that each entry has a Value."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from autograd import ops
from autograd.engine.op import Op
from autograd.engine.support.arrays import Settings, Shape
from autograd.engine.support.scope import enable_grad
from autograd.engine.value import Value, constant
from autograd.notation import Data
from autograd.notation.numerals import Array, typed_digits
from autograd.view.recording import Recording
from autograd.view.uses import Use, uses_in

Origin = tuple[Value, Shape]  # a Value, and the index of one of its entries


def unrolled(
    recording: Recording, inputs: Mapping[Use, Value] = {}
) -> tuple[Value, dict[Value, Origin]]:
    """The result computed again entry by entry, and what each new Value stands for.

    `inputs` take the place of plain numbers. A Value that needs no change is used as it is.
    """
    entries: dict[Value, Array] = {}  # arrays of objects, each a Value of one number
    origins: dict[Value, Origin] = {}
    kept: set[Value] = set()
    stand_ins = set(recording.stand_ins.values())  # Values for plain data: their users are redone
    with enable_grad():
        for value, reads in zip(recording.values, recording.operands, strict=True):
            sources = {at: recording.values[i] for at, i in reads.items()}
            data = recording.data(value)
            if value.op is None:
                is_kept = not value.shape and data == value.raw  # unless it has been trained since
            else:
                is_kept = kept.issuperset(sources.values()) and not value.shape
                is_kept &= not any(use in inputs for use in uses_in(value))
                is_kept &= stand_ins.isdisjoint(sources.values())
            if is_kept:
                kept.add(value)
                entries[value] = _boxed(value)
                continue
            if (record := value.record) is None:
                entries[value] = _leaves(data, value.requires_grad)
            else:
                operands = [
                    entries[sources[at]] if at in sources else _boxed(data)
                    for at, data in enumerate(record.saved)
                ]
                for use in filter(inputs.__contains__, uses_in(value)):
                    operands[use.position] = _boxed(inputs[use])
                constants = {
                    at: x
                    for at, x in sources.items()
                    if not x.requires_grad and x.shape and np.array_equal(x.raw, record.saved[at])
                }
                result = _applied(record.op, operands, record.settings, constants)
                entries[value] = _boxed(result).reshape(value.shape)
            for index, entry in np.ndenumerate(entries[value]):
                if isinstance(entry, Value) and entry not in kept:
                    origins.setdefault(entry, (value, index))
        last = entries[recording.values[-1]]
        return constant(last.item() if last.size == 1 else _packed(last)), origins


def _boxed(x: object) -> Array:
    """`x` in an array of objects. `np.array` would take a Value for a number."""
    if isinstance(x, np.ndarray):
        return x
    box = np.empty((), object)
    box.fill(x)
    return box


def _each(function: Callable[..., object], *arrays: object) -> Array:
    return _boxed(np.frompyfunc(function, len(arrays), 1)(*map(_boxed, arrays)))


def _leaves(data: Data, requires_grad: bool) -> Array:
    """A Value for each float, which prints the digits that its array would. Integers stay."""
    array = np.asarray(data)
    if array.dtype.kind != "f":
        return array
    if typed_digits(array):
        array = array.astype(str)  # so that a float32 0.15 is still 0.15
    elif array.dtype == np.float32:  # by itself, a short random one would pass for a typed number
        array = np.nextafter(array.astype(float), 0)
    return _each(lambda x: Value(float(x), requires_grad=requires_grad), array)


def _packed(entries: Array) -> object:
    if not any(isinstance(x, Value) for x in entries.flat):
        return np.array(entries.tolist())
    return ops.stack(list(entries.flat)).reshape(entries.shape)


def _total(x: Array, axis: Shape, keepdims: bool = True) -> Array:
    return _boxed(np.sum(x, axis, keepdims=keepdims))


def _softmax(x: Array, axis: Shape) -> Array:
    powers = _each(ops.exp, x)
    return _each(ops.divide, powers, _total(powers, axis))


def _log_softmax(x: Array, axis: Shape) -> Array:
    return _each(ops.subtract, x, _each(ops.log, _total(_each(ops.exp, x), axis)))


def _cross_entropy(z: Array, target: Array) -> Array:
    """The target is a label, or else a probability for each class."""
    surprise = -_log_softmax(z, (-1,))
    if target.shape == z.shape:
        return _total(target * surprise, (-1,))
    return np.take_along_axis(surprise, target.astype(int)[..., None], -1)


def _mean(x: Array, axis: Shape, keepdims: bool) -> Array:
    total = _total(x, axis, keepdims)
    return total if total.size == x.size else _each(ops.divide, total, x.size // total.size)


def _linear(x: Array, weight: Array, bias: Array | None = None) -> Array:
    product = (weight @ x[..., None])[..., 0]
    return product if bias is None else _each(ops.add, product, bias)


BY_ENTRIES: dict[str, Callable[..., object]] = {
    "matmul": lambda a, b, **_: np.matmul(a, b),
    "linear": _linear,
    "sum": _total,
    "mean": _mean,
    "softmax": _softmax,
    "log_softmax": _log_softmax,
    "stack": lambda *parts, axis: np.stack(parts, axis),
    "astype": lambda x, **_: x,
    "number": lambda x: x,
}
LOSSES: dict[str, Callable[..., Array]] = {  # before their reduction
    "mse_loss": lambda z, t: _each(lambda z, t: (z - t) ** 2, z, t),
    "squared_error": lambda z, t: _each(lambda z, t: 0.5 * (z - t) ** 2, z, t),
    "cross_entropy": _cross_entropy,
}
MOVES = ("reshape", "transpose", "broadcast_to", "getitem", "concatenate")


def _applied(
    op: Op, operands: list[Array], settings: Settings, constants: Mapping[int, Value]
) -> object:
    """An op on arrays of Values. One with no formula here runs on whole arrays, as it did.

    It then reads `constants` themselves, since no graph would record a packing of their entries.
    """
    if op.is_elementwise:
        return _each(lambda *xs: op(*xs, **settings), *operands)
    if op.name in BY_ENTRIES:
        return BY_ENTRIES[op.name](*operands, **settings)
    if op.name in MOVES:
        return op.forward(*operands, **settings)
    if op.name in LOSSES and len(operands) == 2 and settings["reduction"] in ("sum", "mean"):
        each = LOSSES[op.name](*operands).ravel()
        return (_mean if settings["reduction"] == "mean" else _total)(each, (0,), False)
    whole: Any = op(*(constants.get(at, _packed(x)) for at, x in enumerate(operands)), **settings)
    if not whole.shape:
        return whole
    return np.fromiter((whole[index] for index in np.ndindex(whole.shape)), object)
