"""What stands in for the calls back into NumPy: the same ops, restated for the native kernels."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.graph.nodes import Opaque, example_of
from autograd.compiler.native import kernels as native
from autograd.compiler.native.codegen.ir import Target
from autograd.compiler.native.kernel import Kernel, Lowered
from autograd.compiler.native.kernels.call import Call
from autograd.compiler.native.memory import row_major
from autograd.compiler.wasm.elimination import Elimination
from autograd.compiler.wasm.library import FUNCTIONS
from autograd.compiler.wasm.sorting import Sorting
from autograd.engine.support.arrays import Shape
from autograd.ops.indexing import ARRAY, Key, Piece, getitem_op, scatter, scatter_op
from autograd.ops.linalg import matmul_op
from autograd.ops.reductions import cumsum_op
from autograd.ops.shapes import along, cast, concatenate_op


class Library(Kernel):
    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        if node.op not in FUNCTIONS or node.dtype.kind != "f":
            return None
        operands = [cast(node.builder.node(x), node.dtype) for x in node.operands]
        result: Lowered = FUNCTIONS[node.op](*operands)
        return result


class IntegerProduct(Kernel):
    """A matmul of integers or booleans, as a sum of elementwise products."""

    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        if node.op is not matmul_op:
            return None
        a, b = node.operands
        right = b[:, None] if b.ndim == 1 else b[..., None, :, :]
        total: Lowered = (a[..., None] * right).sum(-2).reshape(node.shape)
        return total


class FlatIndex(Kernel):
    """Any indexing with arrays, and its gradient, as one array of positions in the flat array."""

    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        given, settings = node.operands, node.settings
        if node.op is getitem_op and _has_positions(given[1:]):
            positions = _positions(node, given[0].shape, settings["key"], given[1:])
            taken: Lowered = getitem_op(given[0].reshape(-1), positions, key=(ARRAY,))
            return taken
        if node.op is not scatter_op or not all(_has_positions(x) for *_, x in _pieces(node)):
            return None
        pieces = [
            (values, (ARRAY,), [_positions(node, node.shape, key, arrays)])
            for values, key, arrays in _pieces(node)
        ]
        total: Lowered = scatter(pieces, (node.size,)).reshape(node.shape)
        return total


def _pieces(node: Lowered) -> list[Piece]:
    """What a scatter was made from."""
    given, keys, starts = node.operands, node.settings["keys"], node.settings["starts"]
    return [
        (values, key, given[start : start + key.count(ARRAY)])
        for values, key, start in zip(given, keys, starts, strict=False)
    ]


def _are_constant(arrays: Sequence[Any]) -> bool:
    return all(type(x) is not Lowered or x.is_constant for x in arrays)


def _has_positions(arrays: Sequence[Any]) -> bool:
    """A mask that changes has none, since even the number of elements that it picks may change."""
    return _are_constant(arrays) or all(x.dtype.kind in "iu" for x in arrays)


def _positions(node: Lowered, shape: Shape, key: Key, arrays: Sequence[Any]) -> Lowered:
    """Where each element that the key picks from an array of `shape` lies in the flat array."""
    make, grid = node.builder.node, np.arange(math.prod(shape), dtype=np.int32).reshape(shape)
    if _are_constant(arrays):
        return make(
            np.asarray(getitem_op.forward(grid, *(make(x).example for x in arrays), key=key))
        )

    # Index with one zero and with two, to see among which axes NumPy puts those of the arrays.
    corner, doubled = (
        getitem_op.forward(grid, *[np.zeros(n, int)] * len(arrays), key=key) for n in (1, 2)
    )
    place = int(np.argmax(np.not_equal(corner.shape, doubled.shape)))
    before, after = corner.shape[:place], corner.shape[place + 1 :]

    parts = [part for part in key if part is not None]
    axes = [i - len(parts) if ... in parts[:i] else i for i, x in enumerate(parts) if x == ARRAY]
    offsets: Any = 0
    for axis, indices in zip(axes, arrays, strict=True):
        steps = np.arange(shape[axis], dtype=np.int32) * row_major(shape)[axis]
        offsets = offsets + getitem_op(make(steps), indices, key=(ARRAY,))  # which checks the range
    corner = corner.reshape(before + (1,) * offsets.ndim + after)
    return make(offsets.reshape(offsets.shape + (1,) * len(after)) + corner)


class RunningTotals(Kernel):
    """`cumsum`: each element adds the one before it, then the total two before, then four."""

    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        if node.op is not cumsum_op:
            return None
        x, axis = cast(node.operands[0], node.dtype), node.settings["axis"]
        for reach in (2**level for level in range((x.shape[axis] - 1).bit_length())):
            done, rest, earlier = (
                x[along(axis, part)] for part in (slice(reach), slice(reach, None), slice(-reach))
            )
            x = ops.concatenate([done, rest + earlier], axis)
        totals: Lowered = x
        return totals


class Rest(Call):
    """Arrays without elements need no code. Anything else would need NumPy, and is refused."""

    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        if not node.size or all(x.is_constant or not x.size for x in node.sources()):
            return (
                node.run_by(cls) if isinstance(node.op, Opaque) else node.builder.node(node.example)
            )
        if node.op is concatenate_op and not all(map(np.size, map(example_of, node.operands))):
            parts = [x for x in node.sources() if x.size]
            joined: Lowered = ops.concatenate(parts, node.settings["axis"])
            return joined
        if node.op is scatter_op and not all(x.size for x in node.sources()):
            total: Lowered = scatter(
                [x for x in _pieces(node) if np.size(example_of(x[0]))], node.shape
            )
            return total
        return node.run_by(cls)


KERNELS = [kernel for kernel in native.KERNELS if kernel is not Call]
KERNELS = [Library, *KERNELS, IntegerProduct, FlatIndex, RunningTotals, Elimination, Sorting, Rest]
