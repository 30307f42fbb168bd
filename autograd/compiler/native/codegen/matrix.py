"""Addresses in a stack of matrices, as the code that is being written computes them."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from autograd.compiler.native.codegen.ir import Function, Vector
from autograd.compiler.native.memory import View
from autograd.engine.support.arrays import DType, Shape


class Matrix(NamedTuple):
    function: Function
    pointer: str
    dtype: DType
    strides: Shape

    def at(self, row: Vector | int, column: Vector | int = 0) -> Matrix:
        """The part that begins at this element."""
        pointer = self.function.advance(self.pointer, self.dtype, self.strides[0], row)
        pointer = self.function.advance(pointer, self.dtype, self.strides[1], column)
        return self._replace(pointer=pointer)

    @property
    def T(self) -> Matrix:
        return self._replace(strides=self.strides[::-1])

    def load(self, count: int = 1) -> Vector:
        """The start of the first row, which is contiguous if `count` is more than one."""
        return self.function.load(self.pointer, self.dtype, count)

    def store(self, vector: Vector, count: int = 1) -> None:
        self.function.store(vector, self.pointer, count)


def matrix_in(function: Function, pointer: str, view: View, number: Vector) -> Matrix:
    """The matrix of a stack that has this number, counting in row-major order."""
    for length, stride in zip(view.shape[-3::-1], view.strides[-3::-1], strict=True):
        number, index = divided(number, length)
        pointer = function.advance(pointer, view.dtype, stride, index)
    return Matrix(function, pointer, view.dtype, view.strides[-2:])


def share_out(function: Function, count: int, pieces: int, body: Callable[[Vector], None]) -> None:
    """Loop over this piece's part of `range(count)`."""
    if pieces == 1:
        function.loop(count, body)
        return
    first, after = (divided(x * count, pieces)[0] for x in (function.piece, function.piece + 1))
    function.loop(after - first, lambda index: body(first + index))


def divided(index: Vector, divisor: int) -> tuple[Vector, Vector]:
    """`divmod` of an index."""
    if divisor == 1:
        return index, index.of(0)
    quotient = index.like(index.function.let(f"udiv {index}, {divisor}"))
    return quotient, index - quotient * divisor
