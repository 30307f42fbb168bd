"""PyTorch's ways to make a tensor, for code that is ported from there.

Floats come as a Value: float32, as in `nn`, and with no gradient unless `requires_grad` is set.
Integers and booleans, which a Value cannot hold, come as a NumPy array.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from autograd import random
from autograd.engine.support.arrays import Shape, dtype_of
from autograd.engine.support.scope import current_scope
from autograd.engine.support.storage import untracked_data
from autograd.engine.value import Value
from autograd.errors import CompileError, DataError, GradientError, describe
from autograd.ops.arguments import as_array, listed
from autograd.ops.shapes import astype
from autograd.ops.spellings import check_device

__all__ = [
    "arange", "eye", "from_numpy", "full", "linspace", "multinomial", "ones", "ones_like", "rand",
    "rand_like", "randint", "randn", "randn_like", "randperm", "tensor", "zeros", "zeros_like",
]  # fmt: skip


def tensor(
    data: Any, *, dtype: DTypeLike | None = None, device: str = "cpu", requires_grad: bool = False
) -> Any:
    """A copy of `data`. An array or a Value keeps its dtype, and Python's floats become float32."""
    check_device(device)
    array = as_array(untracked_data(data))
    if dtype is None:
        dtype = np.result_type(array)
        dtype = np.float32 if dtype.kind == "f" and not hasattr(data, "dtype") else dtype
    if np.dtype(dtype).kind == "f":
        return Value(array, dtype=dtype, requires_grad=requires_grad)
    if requires_grad:
        raise GradientError(f"only floats have gradients, not {np.dtype(dtype)}: write 1.0 for 1")
    return astype(array, dtype)


def _floats(array: Any, dtype: DTypeLike | None = None, **how: Any) -> Any:
    """`tensor`, with float32 as the default dtype."""
    return tensor(array, dtype=np.float32 if dtype is None else dtype, **how)


def _floats_if_any(array: Any, **how: Any) -> Any:
    return (_floats if array.dtype.kind == "f" else tensor)(array, **how)


def _like(x: Any, how: dict[str, Any]) -> dict[str, Any]:
    return {"size": np.shape(x), "dtype": dtype_of(x), **how}


def _shape(lengths: tuple[Any, ...], size: Any) -> Shape:
    return listed(lengths if size is None else (size,))


# fmt: off
def from_numpy(array: Any) -> Any: return tensor(array)
def full(size: Any, fill_value: float, **how: Any) -> Any:
    return _floats_if_any(np.full(size, fill_value), **how)
def zeros(*lengths: Any, size: Any = None, **how: Any) -> Any:
    return _floats(np.zeros(_shape(lengths, size)), **how)
def ones(*lengths: Any, size: Any = None, **how: Any) -> Any:
    return _floats(np.ones(_shape(lengths, size)), **how)
def eye(n: int, m: int | None = None, **how: Any) -> Any: return _floats(np.eye(n, m), **how)
def linspace(start: float, end: float, steps: int, **how: Any) -> Any:
    return _floats(np.linspace(start, end, steps), **how)
def arange(start: float = 0, end: float | None = None, step: float = 1, **how: Any) -> Any:
    return _floats_if_any(np.arange(start, end, step), **how)

def zeros_like(input: Any, **how: Any) -> Any: return zeros(**_like(input, how))
def ones_like(input: Any, **how: Any) -> Any: return ones(**_like(input, how))
def rand_like(input: Any, **how: Any) -> Any: return rand(**_like(input, how))
def randn_like(input: Any, **how: Any) -> Any: return randn(**_like(input, how))
# fmt: on


def _drawn(name: str, numbers: Any, dtype: DTypeLike | None = None, **how: Any) -> Any:
    if dtype is not None and np.dtype(dtype).kind != "f":
        raise DataError(f"{name} draws floats, not {np.dtype(dtype)}: for integers, use randint")
    return _floats(numbers, dtype, **how)


def rand(*lengths: Any, size: Any = None, **how: Any) -> Any:
    """Uniform on [0, 1). A compiled function draws these, and those of `randn`, on every call."""
    return _drawn("rand", random.uniform(_shape(lengths, size)), **how)


def randn(*lengths: Any, size: Any = None, **how: Any) -> Any:
    """Standard normal, by the Box-Muller transform."""
    radius, turn = random.uniform((2, *_shape(lengths, size)))
    return _drawn("randn", np.sqrt(-2 * np.log(1 - radius)) * np.cos(2 * math.pi * turn), **how)


def _generator(name: str) -> np.random.Generator:
    if current_scope().trace:
        raise CompileError(
            f"compiled, {name} would give the same numbers for ever: pass them in as an argument"
        )
    return random.generator()


def randint(*bounds: Any, size: Any = None, **how: Any) -> Any:
    """`randint(high, size)` or `randint(low, high, size)`. `high` itself is never drawn."""
    *limits, size = bounds if size is None else (*bounds, size)
    if not limits or not np.iterable(size):
        raise DataError("randint takes its shape last, as a tuple: write randint(low, high, (n,))")
    return tensor(_generator("randint").integers(*limits, size=size), **how)  # type: ignore[call-overload]


def randperm(n: int, **how: Any) -> Any:
    return tensor(_generator("randperm").permutation(n), **how)


def multinomial(input: Any, num_samples: int, replacement: bool = False) -> Any:
    """For each row of weights, indices that are drawn in proportion to them."""
    rng = _generator("multinomial")
    weights = np.array(input.data if isinstance(input, Value) else input, np.float64)
    are_weights = (np.isfinite(weights) & (weights >= 0)).all()
    if weights.ndim not in (1, 2) or not (are_weights and weights.any(-1).all()):
        raise DataError(
            f"multinomial of {describe(input)}: it takes a vector or a matrix of weights that are "
            "finite, not negative, and not all zero. For scores, take their softmax first"
        )
    if not replacement and num_samples > np.count_nonzero(weights, -1).min():
        raise DataError(
            f"multinomial of {describe(input)}: too few weights are above zero to draw "
            f"{num_samples} different indices; pass replacement=True"
        )

    def draw(row: Any) -> Any:
        return rng.choice(len(row), num_samples, replacement, row / row.sum())

    return np.apply_along_axis(draw, -1, weights)
