"""The primitives that ONNX has no node for, in terms of those that it has."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.graph.nodes import Node
from autograd.compiler.graph.simplify import Simplifier
from autograd.compiler.onnx.writer import Form
from autograd.engine.op import Op, chain
from autograd.ops.elementwise import LN2, LN10, gap, nonzero
from autograd.ops.scans import cumprod_op, doublings, shifted
from autograd.ops.shapes import cast


def _log1p(x: Any) -> Any:
    # Kahan's way: x / (u - 1) makes up for what was rounded off in u.
    u = 1 + x
    return ops.where((u == 1) | (u == math.inf), x, ops.log(u) * (x / (u - 1)))


def _expm1(x: Any) -> Any:
    u = ops.exp(x)
    return ops.where(abs(x) > 1, u - 1, ops.where(u == 1, x, (u - 1) * (x / ops.log(u))))


def _hypot(x: Any, y: Any) -> Any:
    large, small = ops.maximum(abs(x), abs(y)), ops.minimum(abs(x), abs(y))
    return large * ops.sqrt(1 + ops.where(small == large, 1, small / nonzero(large)) ** 2)


def _logaddexp(x: Any, y: Any) -> Any:
    return ops.maximum(x, y) + ops.log1p(ops.exp(-abs(gap(x, y))))


def _arctan2(y: Any, x: Any) -> Any:
    angle = ops.arctan(ops.where(y == 0, y, y / x))
    is_left, is_below = (1 / x < 0) | (x < 0), (1 / y < 0) | (y < 0)  # -0 counts as negative
    return ops.where(is_left, ops.where(is_below, angle - math.pi, angle + math.pi), angle)


def _chain(upstream: Any, local: Any) -> Any:
    return ops.where(upstream == 0, 0, upstream * local)


def _cumprod(x: Any, axis: int) -> Any:
    for reach in doublings(x.shape[axis]):  # each round doubles the factors in every element
        x = _chain(shifted(x, reach, axis, 1), x)
    return x


RESTATED: dict[Op, Callable[..., Any]] = {
    ops.square: lambda x: x * x,
    ops.cbrt: lambda x: ops.sign(x) * abs(x) ** (1 / 3),
    ops.hypot: _hypot,
    ops.exp2: lambda x: 2**x,
    ops.expm1: _expm1,
    ops.log2: lambda x: ops.log(x) / LN2,
    ops.log10: lambda x: ops.log(x) / LN10,
    ops.log1p: _log1p,
    ops.logaddexp: _logaddexp,
    ops.logaddexp2: lambda x, y: _logaddexp(x * LN2, y * LN2) / LN2,
    ops.arctan2: _arctan2,
    ops.trunc: lambda x: ops.sign(x) * ops.floor(abs(x)),
    ops.not_equal: lambda x, y: ~(x == y),
    ops.isfinite: lambda x: ~(ops.isnan(x) | ops.isinf(x)),
    chain: _chain,
    cumprod_op: _cumprod,
}


class Restating(Simplifier[Node]):
    """It keeps each composite that one of `forms` can write whole, such as a convolution."""

    def __init__(self, forms: Mapping[Op, Form]) -> None:
        super().__init__(Node)
        self.forms = forms

    def rewrite(self, node: Node) -> Any:
        op = node.op
        if op and op.composite and op in self.forms and self.forms[op].suits(node):
            return None
        if (better := super().rewrite(node)) is not None:
            return better
        if op in RESTATED and node.is_ordinary:
            dtype = node.computed_in
            operands = [cast(self.node(x), dtype) for x in node.operands]
            return RESTATED[op](*operands, **({} if op.is_elementwise else node.settings))
        if op is ops.power and node.dtype.kind in "iu" and type(node.operands[1]) is int:
            x, exponent = node.operands  # ONNX Runtime would go through floats
            if 0 < exponent < np.iinfo(np.int64).bits:
                return math.prod([cast(x, node.dtype)] * exponent)
        return None
