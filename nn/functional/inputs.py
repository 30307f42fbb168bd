"""What layers and losses make of their inputs."""

from typing import Any, NamedTuple

import numpy as np

from autograd.engine.op import Operand
from autograd.engine.support.storage import would_be_tracked
from autograd.engine.value import Value, constant
from autograd.errors import DataError, GradientError, describe
from autograd.ops.arguments import holds_operands
from autograd.ops.elementwise import subtract
from autograd.ops.reductions import within
from autograd.ops.shapes import cast, stack
from nn.errors import LabelError
from nn.tables import as_numbers


class Unrolled(NamedTuple):
    """What a recurrent layer gives. It has a type so that the next layer does not stack the two."""

    output: Value  # the top layer's h at every step
    state: Any  # each layer's last h, or for an LSTM the pair (h, c)


def shaped(x: Any) -> Any:
    """x as something with a shape: a Value or an array of numbers."""
    if isinstance(x, Operand) or (type(x) is np.ndarray and x.dtype.kind in "fiub"):
        return x
    if type(x) is Unrolled:
        raise DataError(
            "a recurrent layer gives the pair (output, state): unpack it, as in "
            "output, state = rnn(x), and pass on one of the two"
        )
    return stack(x) if holds_operands(x) else as_numbers(x)


def as_value(x: Any) -> Value:
    return x if isinstance(x, Value) else constant(x if type(x) is float else shaped(x))


def as_input(x: Any, dtype: np.dtype[Any]) -> Any:
    """x in a layer's dtype, unless it needs a gradient, or would need one outside `no_grad`."""
    if would_be_tracked(x) or (type(x) is np.ndarray and x.dtype is dtype):
        return x
    x = shaped(x)
    return x if would_be_tracked(x) else cast(x, dtype)


def data_of(x: Any) -> Any:
    x = shaped(x)
    return shaped(x.raw) if isinstance(x, Value) else x


def plain(name: str, x: Any) -> Any:
    """The data of something that the op gives no gradient, such as class weights."""
    if is_tracked(x := shaped(x)):
        raise GradientError(f"{name} can have no gradient, but got {describe(x)}: pass .detach()")
    return data_of(x)


def is_tracked(x: Any) -> bool:
    return isinstance(x, Value) and x.requires_grad


def first_outside(x: Any, low: float, high: float) -> str:
    """The first element that is not between the bounds, written for an error message."""
    data = np.asarray(x)
    return f"{data[~((low <= data) & (data <= high))].flat[0]:g}"


def as_indices(name: str, x: Any) -> Any:
    """Integers, from any array of whole numbers."""
    x = data_of(x)
    if x.dtype.kind == "i":
        return x
    if x.dtype.kind == "f" and not within(subtract(x, np.floor(x)), 0, 0):
        raise DataError(f"{name} must be whole numbers, but got a fraction, an infinity or a NaN")
    return cast(x, np.dtype(np.int64))


def check_range(name: str, indices: Any, count: int, counted: str, advice: str = "") -> None:
    if not within(indices, 0, count - 1):
        raise LabelError(
            f"{name} {first_outside(indices, 0, count - 1)} is out of range: "
            f"there are {count} {counted}, numbered 0 to {count - 1}{advice}"
        )
