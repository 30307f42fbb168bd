"""Buffers, and the arrays within them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

from numpy.typing import ArrayLike

from autograd.engine.support.arrays import DType, Shape

ALIGNMENT = 64  # bytes, which is a line of the cache
ARENA = 0  # the base of all the buffers that a program owns; each array it is handed has its own


@dataclass(eq=False, slots=True)
class Buffer:
    nbytes: int
    base: int = ARENA
    start: int | None = None  # in bytes from the base; the plan's last pass decides it
    initial: ArrayLike | None = None  # a constant's contents


class View(NamedTuple):
    """An array within a buffer. The offset and the strides count elements."""

    buffer: Buffer
    dtype: DType
    shape: Shape
    strides: Shape
    offset: int = 0

    @property
    def start(self) -> int:
        assert self.buffer.start is not None
        return self.buffer.start + self.offset * self.dtype.itemsize

    def spread(self, shape: Shape) -> View:
        """Broadcast to `shape`, then without the axes of length 1, as a loop sees it."""
        own = [0 if n == 1 else s for n, s in zip(self.shape, self.strides, strict=True)]
        strides = [0] * (len(shape) - len(own)) + own
        kept = tuple(stride for stride, n in zip(strides, shape, strict=True) if n != 1)
        return View(self.buffer, self.dtype, squeezed(shape), kept, self.offset)

    def __str__(self) -> str:
        return "×".join(map(str, self.shape)) or "1"


def whole(buffer: Buffer, dtype: DType, shape: Shape) -> View:
    return View(buffer, dtype, shape, row_major(shape))


def aligned(nbytes: int, alignment: int = ALIGNMENT) -> int:
    return -(-nbytes // alignment) * alignment


def row_major(shape: Shape) -> Shape:
    return tuple([math.prod(shape[axis + 1 :]) for axis in range(len(shape))])


def squeezed(shape: Shape) -> Shape:
    return tuple([n for n in shape if n != 1])
