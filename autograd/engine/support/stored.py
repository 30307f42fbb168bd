"""All that the compiler does to what a Value stores. Unlike `.data` and `.grad`, it copies nothing.

A compiled function runs generated Python, which no type checker reads. So that code only calls
these functions, or loads and stores the two fields whose names it gets from here.
"""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from autograd.engine.support.arrays import Numeric
from autograd.engine.support.scope import Field
from autograd.engine.support.storage import ExposedGradient, NoGraph, Storage, blank

# A function call for each parameter would add a fifth to the time of a small step.
DATA: str = Storage._data.__name__
GRAD: str = Storage._grad.__name__


def stored(value: Storage, field: Field) -> Any:
    """The number, array or symbol in a field. None for a gradient that has not arrived."""
    if field == "data":
        return value._data
    return value._grad.current() if type(value._grad) is ExposedGradient else value._grad


def store_grad(value: Storage, grad: Numeric | None) -> None:
    value._grad = grad


def exposed_grad(value: Storage) -> NDArray[Any] | None:
    """The array that `value.grad` has given out, if any, which its holder must see change."""
    return value._grad.array if type(value._grad) is ExposedGradient else None


def write_grad(value: Storage, grad: NDArray[Any]) -> None:
    """Do as `value.grad[...] = grad` would."""
    if (array := exposed_grad(value)) is None:
        value._grad = grad
    else:
        array[...] = grad


def maker(like: Storage, why: NoGraph) -> Callable[[Numeric, Numeric | None], Storage]:
    """A function that makes Values like this one from their data and gradient, with no graph."""
    kind, label, requires_grad = type(like), like.label, like.requires_grad
    record = why if like.op else None

    def make(data: Numeric, grad: Numeric | None) -> Storage:
        value = blank(kind)._start(data, record)
        value._grad, value.label, value.requires_grad = grad, label, requires_grad
        return value

    return make
