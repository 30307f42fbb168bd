"""Which axis a loop's vectors run along, where the last one is too short to fill them.

A window has short axes, so vectors along them would be nearly empty. Its source is therefore
copied with a long axis, such as the batch, last in memory. Every op that follows then computes in
the order in which its operands lie, and gives a transposed view, so that no copy back is needed.

A narrow matrix is turned likewise when its rows are reduced, or each meets a number of its own.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.native.codegen.ir import Target
from autograd.compiler.native.codegen.maps import MAPS, REDUCTIONS, copy_op
from autograd.compiler.native.kernel import Kernel, Lowered
from autograd.compiler.native.kernels.alias import Alias
from autograd.compiler.native.kernels.join import Join
from autograd.compiler.native.kernels.loop import Loop
from autograd.compiler.native.kernels.rows import Scatter
from autograd.engine.support.arrays import Shape
from autograd.ops.indexing import scatter_op
from autograd.ops.reductions import argmax_op, argmin_op
from autograd.ops.shapes import concatenate_op, reshape_op
from autograd.ops.windows import windows_op

Order = Sequence[int]
SHORTEST_VECTOR = 4  # elements


class Layout(Kernel):
    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        if node.op is windows_op:
            return _windows(node, target)
        if _reduces_narrow_rows(node, target):
            return _down_columns(node)
        if _spreads_a_column(node, target):
            return _computed_in((1, 0), Loop, node, target)
        turned = [x for x in node.operands if type(x) is Lowered and _is_turned(x, target)]
        if not turned or node.op is copy_op:  # a copy is made in order to be row-major
            return None
        x = max(turned, key=lambda x: x.size)
        if node.op is reshape_op:
            return _reshape(node, x)
        if node.op is concatenate_op or node.op is scatter_op:
            return _assembled(node, x, target)
        if node.op in REDUCTIONS:
            return _reduction(node, x, target)
        if node.op in MAPS[node.computed_in.kind] and x.ndim == node.ndim:
            return _elementwise(node, x, target)
        return None


def _fastest(x: Lowered) -> int:
    """The axis whose neighbours are closest in memory."""
    return x.memory_order()[-1]


def is_narrow(shape: Shape, target: Target) -> bool:
    """Whether it is a tall matrix, whose rows would leave a quarter of a vector idle or more."""
    lanes = target.lanes(np.dtype(np.float32))
    return len(shape) == 2 and 1 < shape[1] <= 0.75 * lanes and shape[0] >= 1.5 * lanes


def _reduces_narrow_rows(node: Lowered, target: Target) -> bool:
    if node.op not in (*REDUCTIONS, argmax_op, argmin_op):
        return False
    (x,), is_by_rows = node.operands, node.settings["axis"] in ((1,), 1, -1)
    return is_by_rows and x.dtype.kind == "f" and is_narrow(x.shape, target)


def _spreads_a_column(node: Lowered, target: Target) -> bool:
    if not is_narrow(node.shape, target) or node.op not in MAPS[node.computed_in.kind]:
        return False
    return any(x.shape == (node.shape[0], 1) for x in node.sources())


def _down_columns(node: Lowered) -> Lowered:
    """A reduction of each row, as one of each column of a transposed copy."""
    assert node.op is not None
    settings = {"axis": (0,), "keepdims": True} if node.op in REDUCTIONS else {"axis": 0}
    found: Lowered = node.op(node.operands[0].mT.contiguous(), **{**node.settings, **settings})
    return found.reshape(node.shape)


def _is_turned(x: Lowered, target: Target) -> bool:
    """Whether its vectors would best run along an axis other than the last."""
    if x.layout is None or (sum(n > 1 for n in x.shape) < 3 and not is_narrow(x.shape, target)):
        return False
    axis = _fastest(x)
    is_last = math.prod(x.shape[axis + 1 :]) == 1
    return not is_last and x.strides[axis] == 1 and x.shape[axis] >= SHORTEST_VECTOR


def _computed_in(
    order: Order, kernel: type[Kernel], node: Lowered, target: Target, **settings: Any
) -> Lowered | None:
    """`node`, computed by `kernel` with the axes of its operands in this order, and turned back."""

    def turned(x: Any) -> Any:
        if type(x) is not Lowered or not x.ndim:
            return x
        return ops.transpose(x.reshape((1,) * (len(order) - x.ndim) + x.shape), order)

    example = np.transpose(node.example, order)
    made = node.builder.make(
        example, node.op, list(map(turned, node.operands)), {**node.settings, **settings}
    )
    result = kernel.select(made, target)
    return None if result is None else ops.transpose(result, np.argsort(order).tolist())


def _elementwise(node: Lowered, x: Lowered, target: Target) -> Lowered | None:
    if any(other.size > x.size for other in node.sources()):
        return None
    return _computed_in(x.memory_order(), Loop, node, target)


def _reduction(node: Lowered, x: Lowered, target: Target) -> Lowered | None:
    order, axes = x.memory_order(), node.settings["axis"]
    shape = [1 if axis in axes else n for axis, n in enumerate(x.shape)]
    kept = node.builder.make(np.reshape(node.example, shape), node.op, [x])
    result = _computed_in(
        order, Loop, kept, target, axis=tuple(sorted(map(order.index, axes))), keepdims=True
    )
    return None if result is None else result.reshape(node.shape)


def _assembled(node: Lowered, x: Lowered, target: Target) -> Lowered | None:
    """A concatenation, or a scatter into slices, in the order of its largest part."""
    order = x.memory_order()
    if node.op is concatenate_op:
        return _computed_in(order, Join, node, target, axis=order.index(node.settings["axis"]))
    keys = [(*key, *[slice(None)] * (node.ndim - len(key))) for key in node.settings["keys"]]
    if not all(type(part) is slice for key in keys for part in key):
        return None
    shape = tuple(node.shape[axis] for axis in order)
    keys = [tuple(key[axis] for axis in order) for key in keys]
    return _computed_in(order, Scatter, node, target, keys=keys, shape=shape)


def _reshape(node: Lowered, x: Lowered) -> Lowered | None:
    """A reshape that takes a copy keeps the fastest axis fastest, if it leaves that axis alone."""
    if x.layout_after(lambda array: array.reshape(node.shape)) is not None:
        return None
    old = _fastest(x)
    for new, length in enumerate(node.shape):
        if (math.prod(node.shape[:new]), length) == (math.prod(x.shape[:old]), x.shape[old]):
            shape: Shape = (*node.shape[:new], *node.shape[new + 1 :], length)
            return ops.moveaxis(ops.moveaxis(x, old, -1).reshape(shape), -1, new)
    return None


def _windows(node: Lowered, target: Target) -> Lowered | None:
    (x,), axes = node.operands, node.settings["axes"]
    free = [axis for axis, n in enumerate(x.shape) if axis not in axes and n >= SHORTEST_VECTOR]
    if free and _fastest(x) not in free:
        axis = max(free, key=x.shape.__getitem__)
        before, after = x.shape[:axis], x.shape[axis + 1 :]
        copy = x.reshape(math.prod(before), x.shape[axis], -1).mT.contiguous()
        x = ops.moveaxis(copy.reshape(*before, *after, -1), -1, axis)
    return Alias.select(node.builder.make(node.example, node.op, [x], node.settings), target)
