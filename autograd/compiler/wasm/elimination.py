"""Determinants, inverses and solutions without LAPACK: Gauss-Jordan elimination, as a graph."""

from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.graph.nodes import check_op
from autograd.compiler.native.codegen.ir import Target
from autograd.compiler.native.kernel import Kernel, Lowered
from autograd.errors import CompileError
from autograd.ops.elementwise import nonzero
from autograd.ops.linalg import cofactor, det_sign, logabsdet, solve_op
from autograd.ops.shapes import cast
from autograd.ops.triangles import cholesky_op

MAX_ROWS = 16  # each has code of its own, and the minors hold n⁴ numbers


class Elimination(Kernel):
    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        if node.op not in (ops.det, det_sign, logabsdet, cofactor, cholesky_op, ops.inv, solve_op):
            return None
        a, *rest = (cast(x, node.dtype) for x in node.operands)
        if len(identity := np.eye(a.shape[-1], dtype=node.dtype)) > MAX_ROWS:
            raise CompileError(f"in a page, {node.op} takes a matrix of at most {MAX_ROWS} rows")
        if node.op is ops.det:
            result: Lowered = _determinant(a)
        elif node.op is det_sign:
            result = ops.prod(ops.sign(_pivots(a)), 0)
        elif node.op is logabsdet:
            result = ops.sum(ops.log(abs(_pivots(a))), 0)
        elif node.op is cholesky_op:
            result = _cholesky(a)
            is_definite = ops.all(ops.diagonal(result, 0, -2, -1) > 0)
            node.builder.add(True, check_op, [is_definite], {"expected": True})  # or NumPy raises
        elif node.op is cofactor:
            result = _cofactors(a)
        else:
            pivots, result = _eliminated(a, rest[0] if rest else identity)
            is_regular = ops.all(ops.stack(pivots) != 0)
            node.builder.add(True, check_op, [is_regular], {"expected": True})  # or NumPy raises
        return result


def _determinant(a: Any) -> Any:
    return ops.prod(_pivots(a), 0)


def _pivots(a: Any) -> Any:
    pivots, _ = _eliminated(a, a[..., :1])
    return ops.stack(pivots).reshape((len(pivots), *a.shape[:-2]))


def _cholesky(a: Any) -> Any:
    """Column by column. What each accounts for is taken from the rest of the matrix."""
    rows, columns = np.arange(a.shape[-1])[:, None], []
    for k in range(len(rows)):
        column = a[..., k : k + 1] / ops.sqrt(a[..., k : k + 1, k : k + 1])
        columns.append(column := ops.where(rows >= k, column, 0))
        a = a - column * column.mT
    return ops.concatenate(columns, -1)


def _cofactors(a: Any) -> Any:
    """Each is the determinant of its minor, so a singular matrix has them too."""
    if (n := a.shape[-1]) == 1:
        return np.ones(a.shape, a.dtype)
    others = np.array([np.delete(np.arange(n), i) for i in range(n)])
    minors = a[..., others[:, None, :, None], others[None, :, None, :]]
    signs = (-1) ** np.add.outer(np.arange(n), np.arange(n))
    is_finite = ops.all(ops.isfinite(a), (-2, -1), keepdims=True)
    return ops.where(is_finite, _determinant(minors) * signs.astype(a.dtype), np.nan)


def _eliminated(a: Any, b: Any) -> tuple[list[Any], Any]:
    """The pivots, each negated if it took a swap of rows, and the x for which a @ x is b."""
    rows, pivots = np.arange(a.shape[-1])[:, None], []
    for k in range(len(rows)):
        best = ops.argmax(ops.where(rows >= k, abs(a[..., k : k + 1]), -1), -2, keepdims=True)
        a, b = (_swapped(x, rows, k, best) for x in (a, b))
        column, pivot = a[..., k : k + 1], a[..., k : k + 1, k : k + 1]
        pivots.append(ops.where(best == k, pivot, -pivot))
        a, b = (
            ops.where(
                rows == k, x / nonzero(pivot), x - column / nonzero(pivot) * x[..., k : k + 1, :]
            )
            for x in (a, b)
        )
    return pivots, b


def _swapped(x: Any, rows: Any, k: int, other: Any) -> Any:
    other_row = ops.where(rows == other, x, 0).sum(-2, keepdims=True)
    return ops.where(rows == k, other_row, ops.where(rows == other, x[..., k : k + 1, :], x))
