"""`x.at[index].set(values)` and `.add(values)`: item assignment that gives a new array."""

import math
from dataclasses import dataclass
from typing import Any, Generic

import numpy as np

from autograd.engine.support.arrays import Array, Shape, broadcasts_to, dtype_of, shape_of
from autograd.errors import ShapeError, describe
from autograd.ops.arguments import as_array, holds_operands
from autograd.ops.elementwise import add, where
from autograd.ops.indexing import getitem, key_of, scatter
from autograd.ops.reductions import argsort
from autograd.ops.shapes import astype, broadcast_to, cast, concatenate, ravel, reshape, stack


@dataclass(frozen=True)
class At(Generic[Array]):
    """The part `x[index]` of an array, to be changed in a copy."""

    x: Array
    index: Any = ...
    __iter__ = None  # or Python would call `__getitem__` for ever

    def __getitem__(self, index: Any) -> "At[Array]":
        if self.index is not ...:
            raise ShapeError("x.at takes one index: write x.at[i, j] for x.at[i][j]")
        return At(self.x, index)

    def set(self, values: Any) -> Array:
        """x with `values` in this part. Where an index is repeated, the last value stays."""
        if shape_of(values := self._like_x(values)):
            places = self._places()
            values = self._broadcast(values, shape_of(places))
            if any(dtype_of(array).kind != "b" for array in key_of(self.x, self.index)[1]):
                values = where(_is_last(places), values, 0.0)
            values = self._scattered(values)
        changed: Array = where(self._mask(), values, self.x)
        return astype(changed, dtype_of(self.x), copy=False)

    def add(self, values: Any) -> Array:
        """x with `values` added to this part. Where an index is repeated, each value counts."""
        values = self._like_x(values)
        if self._is_mask() and not shape_of(values):
            step = where(self.index, values, 0.0)
        else:
            step = self._scattered(self._broadcast(values, shape_of(self._places())))
        changed: Array = add(self.x, step)
        return changed

    def _like_x(self, values: Any) -> Any:
        values = stack(values) if holds_operands(values) else as_array(values)
        return cast(values, dtype) if (dtype := dtype_of(self.x)).kind == "f" else values

    def _places(self) -> Any:
        """Where in the flattened x each element of the part is."""
        shape = shape_of(self.x)
        return getitem(np.arange(math.prod(shape)).reshape(shape), self.index)

    def _broadcast(self, values: Any, shape: Shape) -> Any:
        """`values`, repeated to fill a part of this shape."""
        given = shape_of(values)
        if len(given) > len(shape) and math.prod(given[: len(given) - len(shape)]) == 1:
            values = reshape(values, given := given[len(given) - len(shape) :])  # as NumPy allows
        if not broadcasts_to(given, shape):
            raise ShapeError(
                f"at[...] of {describe(self.x)}: that part has shape {shape}, "
                f"which values of shape {given} do not fit"
            )
        return values if given == shape else broadcast_to(values, shape)

    def _scattered(self, values: Any) -> Any:
        """Zeros in the shape of x, with `values` added to this part."""
        return scatter([(values, *key_of(self.x, self.index))], shape_of(self.x))

    def _is_mask(self) -> bool:
        """Whether the index is one boolean for each element. The part's size is then not needed."""
        return dtype_of(self.index).kind == "b" and shape_of(self.index) == shape_of(self.x)

    def _mask(self) -> Any:
        if self._is_mask():
            return self.index
        return self._scattered(np.ones(shape_of(self._places()))) != 0


def _is_last(places: Any) -> Any:
    """For each of these integers, whether no later one is equal to it."""
    order = argsort(ravel(places))  # equal ones become neighbours, and keep their order
    ranked = getitem(ravel(places), order)
    ends_a_run = ranked != concatenate([ranked, [-1]])[1:]
    return reshape(getitem(ends_a_run, argsort(order)), shape_of(places))
