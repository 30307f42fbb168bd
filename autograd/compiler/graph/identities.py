"""Cheaper ways to the same numbers. Each takes a node and its operands, and may give None."""

from collections.abc import Callable
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.graph.nodes import Node, example_of
from autograd.engine.op import Op, chain
from autograd.engine.support.arrays import shape_of
from autograd.ops.elementwise import complement
from autograd.ops.reductions import all_op, any_op, max_op, min_op, prod_op, sum_op
from autograd.ops.shapes import astype_op, broadcast_op, cast

_POWERS: dict[float, Callable[[Any], Any]] = {
    -3: lambda x: 1 / x / (x * x),
    -2.5: lambda x: 1 / abs(x) / (abs(x) * _root(x)),
    -2: lambda x: 1 / x / x,
    -1.5: lambda x: 1 / abs(x) / _root(x),
    -1: lambda x: 1 / x,
    -0.5: lambda x: 1 / _root(x),
    0: lambda x: np.ones_like(x.example)[()],
    1: lambda x: x,
    1.5: lambda x: abs(x) * _root(x),
    2: lambda x: x * x,
    2.5: lambda x: x * _root(x) * x,
    3: lambda x: x * x * x,
    4: lambda x: (x * x) * (x * x),
    5: lambda x: (x * x) * (x * x) * x,
}


def _root(x: Any) -> Any:
    """The square root, as it is in a power: -0 and -∞ count as positive."""
    return ops.sqrt(ops.where(x == -np.inf, np.inf, x + 0))


def _power(node: Node, x: Any, exponent: Any) -> Any:
    if isinstance(exponent, Node) or node.dtype.kind != "f":
        return None
    if exponent == 0.5 and node.shape:  # as NumPy does, which shows at -0 and -inf
        return ops.sqrt(cast(x, node.dtype))
    return _POWERS[exponent](cast(x, node.dtype)) if exponent in _POWERS else None


def _unchanged(node: Node, x: Any) -> Any:
    return x if (shape_of(x), x.dtype) == (node.shape, node.dtype) else None


def _multiply(node: Node, x: Any, y: Any) -> Any:
    for factor, other in (x, y), (y, x):
        if _is_constant(factor) and np.all(example_of(factor) == 1):
            return _unchanged(node, other)
    return None


def _chain(node: Node, upstream: Any, local: Any) -> Any:
    if isinstance(upstream, Node) and upstream.dtype == bool:
        return ops.where(upstream, local, chain(0.0, local)) if node.shape else None
    if _is_plain_factor(upstream):
        return ops.multiply(upstream, local)
    if node.shape and _is_scaled_mask(upstream) and upstream.dtype == node.dtype:
        mask, scale = upstream.operands  # the booleans take less memory than their multiple
        local = cast(local, node.dtype)
        return ops.where(mask, ops.multiply(scale, local), chain(0.0, local))
    if node.settings.get("either"):
        product = ops.multiply(upstream, local)
        return ops.where(((upstream == 0) | (local == 0)) & ops.isnan(product), 0.0, product)
    never_zero = _is_constant(upstream) and np.all(example_of(upstream))
    if never_zero or (_is_constant(local) and np.isfinite(example_of(local)).all()):
        return ops.multiply(upstream, local)
    return None


def _complement(node: Node, out: Any, x: Any) -> Any:
    """1 - σ(x) is e⁻ˣ σ(x), and σ has already computed that exponential."""
    are_alike = all(isinstance(y, Node) and _unchanged(node, y) is y for y in (out, x))
    if not node.shape or not are_alike:
        return None
    return ops.where(out < 0.5, 1 - out, np.exp(np.negative(x)) * out)


def _astype(node: Node, x: Node) -> Node | None:
    return x if (type(x.example), x.dtype) == (type(node.example), node.dtype) else None


def _reduction_of_one(node: Node, x: Node) -> Node | None:
    if x.size != node.size:
        return None
    only = cast(x, node.dtype).reshape(node.shape)
    return only + 0 if node.op is sum_op else only  # a sum starts from 0, so it is never -0


def _is_plain_factor(x: Any) -> bool:
    """Whether it is surely positive and finite, even in float32, so that 0 × ∞ cannot arise."""
    if isinstance(x, Node) and x.op is ops.where:
        return all(_is_constant(y) and _is_plain_factor(y) for y in x.operands[1:])
    if not _is_constant(x):
        return False
    return bool(np.all((example_of(x) > 1e-30) & (example_of(x) < 1e30)))


def _is_scaled_mask(x: Any) -> bool:
    if not isinstance(x, Node) or x.op is not ops.multiply:
        return False
    mask, scale = x.operands
    return isinstance(mask, Node) and mask.dtype == bool and _is_plain_factor(scale)


def _is_constant(x: object) -> bool:
    return not isinstance(x, Node) or x.is_constant


IDENTITIES: dict[Op, Callable[..., Any]] = {
    ops.power: _power,
    ops.multiply: _multiply,
    chain: _chain,
    complement: _complement,
    astype_op: _astype,
    **dict.fromkeys([broadcast_op, ops.positive], _unchanged),
    **dict.fromkeys([sum_op, prod_op, max_op, min_op, any_op, all_op], _reduction_of_one),
}
