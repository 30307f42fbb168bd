"""Sorting as a graph: an element's place is the number of elements that come before it."""

from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.native.codegen.ir import Target
from autograd.compiler.native.kernel import Kernel, Lowered
from autograd.errors import CompileError
from autograd.ops.reductions import argsort_op, sort_op

MAX_LENGTH = 5000  # every pair is compared


class Sorting(Kernel):
    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        if node.op not in (sort_op, argsort_op) or not node.size:
            return None
        x, axis = node.operands[0], node.settings["axis"]
        if x.shape[axis] > MAX_LENGTH:
            raise CompileError(f"in a page, {node.op} takes at most {MAX_LENGTH:,} numbers at once")
        order = ops.moveaxis(_order(ops.moveaxis(x, axis, -1)), -1, axis)
        result: Lowered = order if node.op is argsort_op else ops.take_along_axis(x, order, axis)
        return result


def _order(x: Any) -> Any:
    """`argsort` of the last axis. As in NumPy, ties keep their order, and NaNs come last."""
    positions = x.builder.node(np.arange(x.shape[-1]))
    own, other = x[..., :, None], x[..., None, :]
    is_less = (other < own) | ((own != own) & (other == other))
    is_tied = (other == own) | ((own != own) & (other != other))
    places = (is_less | (is_tied & (positions < positions[:, None]))).sum(-1)
    return ops.where(places[..., None, :] == positions[:, None], positions, 0).sum(-1)
