"""Booleans in a Value."""

from typing import Any

from autograd.engine.op import Op
from autograd.engine.support.arrays import Settings
from autograd.engine.value import Value
from autograd.ops.indexing import getitem_op
from autograd.ops.shapes import broadcast_op, reshape_op, transpose_op

_REARRANGING = (getitem_op, reshape_op, transpose_op, broadcast_op)


class Mask(Value):
    """Zeros and ones that were given as booleans, which a Value cannot hold.

    Attention needs to know, because it adds a mask of floats to its scores.
    """

    __slots__ = ()

    def apply(self, op: Op, operands: tuple[Any, ...], settings: Settings) -> Any:
        """A part of a mask, or the same mask in another shape, is still a mask."""
        result = super().apply(op, operands, settings)
        if op in _REARRANGING and not result.requires_grad:
            result.__class__ = Mask
        return result

    def __invert__(self) -> Any:
        return self == 0
