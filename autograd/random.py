"""The seeded random numbers behind initialization, shuffling and dropout."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from autograd.engine.op import Op
from autograd.engine.support.arrays import Shape
from autograd.engine.value import Value
from autograd.errors import DataError
from autograd.ops.indexing import arange

# How many draws `uniform` has made, counted from a start that the seed picks. It is a Value so
# that a compiled function finds it and advances it, as it does any other state.
_draws = Value(0.0, requires_grad=False)


@functools.cache
def generator() -> np.random.Generator:
    """The generator for what happens outside a training step. `manual_seed` resets it in place."""
    rng = np.random.default_rng()
    _draws.reset(float(rng.integers(2**52)))
    return rng


def manual_seed(seed: int) -> None:
    """Make initialization, shuffling and dropout repeat from run to run."""
    if not isinstance(seed, (int, np.integer)) or seed < 0:
        raise DataError(f"manual_seed takes an integer that is not negative, and got {seed!r}")
    rng = generator()
    rng.bit_generator.state = np.random.PCG64(seed).state
    _draws.data = float(rng.integers(2**52))


def get_state() -> dict[str, Any]:
    """Everything that `set_state` needs to carry on from here. It can be written as JSON."""
    return {"generator": generator().bit_generator.state, "draws": _draws.item()}


def set_state(state: dict[str, Any]) -> None:
    draws = float(state["draws"])
    generator().bit_generator.state = state["generator"]
    _draws.data = draws


def uniform(shape: Shape) -> Any:
    """Plain float32 numbers in [0, 1). A compiled function draws the same ones as an eager one."""
    generator()
    ticket = _draws.data
    _draws.data = ticket + 1
    return uniform_op(ticket, shape=tuple(shape))


def _scrambled(bits: Any, wrapped: Callable[[Any], Any] = lambda bits: bits & 0xFFFFFFFF) -> Any:
    """As in MurmurHash3: each of 32 bits flips about half of the upper bits of the result."""
    bits = wrapped((bits ^ (bits >> 16)) * 0x85EBCA6B)
    return wrapped((bits ^ (bits >> 13)) * 0xC2B2AE35)


def _uniform(ticket: Any, shape: Shape) -> Any:
    # Each number is a hash of the draw and of its own place, so all can be computed at once.
    as_uint32: Any = np.uint32 if type(ticket) is float else lambda x: x.astype(np.uint32)
    ticket = int(ticket) if type(ticket) is float else ticket.astype(np.int64)
    start = _scrambled((ticket & 0xFFFFFFFF) ^ _scrambled(ticket >> 32))
    stride = _scrambled(start ^ 0x9E3779B9) | 1
    places = arange(math.prod(shape), np.uint32).reshape(shape)
    bits = _scrambled(places * as_uint32(stride) + as_uint32(start), lambda bits: bits)
    return (bits >> 8).astype(np.float32) * 2.0**-24


uniform_op = Op("uniform", _uniform, composite=True)
