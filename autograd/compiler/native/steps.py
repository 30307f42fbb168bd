"""What a plan is made of: buffers, views of them, and the steps that fill them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from autograd.engine.op import Op
from autograd.engine.support.arrays import Settings, Shape

DType = np.dtype[Any]
ARENA = 0  # the base of all the buffers that a program owns; each array it is handed has its own


@dataclass(eq=False, slots=True)
class Buffer:
    nbytes: int
    base: int = ARENA
    start: int | None = None  # in bytes from the base; the plan's last pass decides it
    initial: Any = None  # a constant's contents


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


def whole(buffer: Buffer, dtype: DType, shape: Shape) -> View:
    return View(buffer, dtype, shape, row_major(shape))


def row_major(shape: Shape) -> Shape:
    return tuple([math.prod(shape[axis + 1 :]) for axis in range(len(shape))])


def squeezed(shape: Shape) -> Shape:
    return tuple([n for n in shape if n != 1])


@dataclass(eq=False, slots=True)
class Term:
    """One elementwise op inside a loop. Its operands are earlier terms, views and numbers."""

    op: Op
    operands: Sequence[Any]
    dtype: DType
    computed_in: DType  # differs from `dtype` for a comparison


@dataclass(eq=False)
class Step:
    reads: list[View]
    writes: list[View]


@dataclass(eq=False)
class Loop(Step):
    """Elementwise terms and reductions over one shape, in a single pass."""

    shape: Shape
    terms: list[Term]
    stores: list[tuple[Any, View]]
    reductions: list[tuple[Op, Any, View]] = field(default_factory=list)
    axes: Shape = ()  # those that all the reductions reduce


@dataclass(eq=False)
class Call(Step):
    """An op run by NumPy. An operand is a constant, or a view and the type to hand it over as."""

    op: Op
    operands: Sequence[Any]
    settings: Settings


@dataclass(eq=False)
class Product(Step):
    """A matrix product in registers. `mend` redoes it if it gives a NaN that a zero should beat."""

    mend: Call | None


class Transpose(Step):
    """A copy of a matrix whose columns are contiguous into one whose rows are."""


class TakeRows(Step):
    """`rows[indices]`. It fails on an index out of range."""


class AddRows(Step):
    """`total[indices] += rows`. It fails on an index out of range."""


@dataclass(eq=False)
class Check(Step):
    """Fails unless a condition is as it was when traced."""

    expected: bool


class Apart(Step):
    """Fails if any array that it reads overlaps any that the program will write. It comes first."""


FALLIBLE = (Call, Product, TakeRows, AddRows, Check)
