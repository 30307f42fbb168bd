"""Softmax and its logarithms: one node each, and safe from overflow."""

from typing import Any

import numpy as np

from autograd.engine.op import Op, times
from autograd.engine.support.arrays import Array, Numeric, Shape
from autograd.ops.arguments import Axis, as_array, axes_of
from autograd.ops.elementwise import exp, gap
from autograd.ops.habits import pytorch_keywords
from autograd.ops.reductions import by_columns, kept, largest, max_op, reduce, total

__all__ = ["log_softmax", "logsumexp", "softmax"]


def _less_largest(x: Any, axis: Shape) -> Any:
    """x less its largest element, so that no exponential of it overflows."""
    x = by_columns(x, axis)
    return x - largest(x, axis)


def _softmax(x: Numeric, axis: Shape) -> Any:
    weights = np.exp(_less_largest(x, axis))
    weights /= total(weights, axis)
    return weights


def _log_softmax(x: Numeric, axis: Shape) -> Any:
    shifted = _less_largest(x, axis)
    shifted -= np.log(total(np.exp(shifted), axis))
    return shifted


def _logsumexp(x: Any, axis: Shape, keepdims: bool) -> Any:
    top = max_op(x, axis=axis, keepdims=keepdims)
    weights = np.exp(gap(x, kept(top, x, axis)))
    return top + np.log(total(weights, axis, keepdims))


def _softmax_rule(g: Numeric, out: Numeric, x: Numeric, axis: Shape) -> Any:
    weighted = times(g, out)
    return weighted - times(total(weighted, axis), out)


def _logsumexp_rule(g: Numeric, out: Numeric, x: Numeric, axis: Shape, keepdims: bool) -> Any:
    # A softmax ignores the shift, which is there so that equal infinities share the gradient.
    return times(kept(g, x, axis), softmax_op(gap(x, kept(out, x, axis)), axis=axis))


softmax_op = Op("softmax", _softmax, _softmax_rule, composite=True)
log_softmax_op = Op(
    "log_softmax",
    _log_softmax,
    lambda g, out, x, axis: g - times(total(g, axis), exp(out)),
    composite=True,
)
logsumexp_op = Op("logsumexp", _logsumexp, _logsumexp_rule, composite=True)


@pytorch_keywords
def softmax(x: Array, axis: Axis = -1) -> Array:
    x = as_array(x)
    return softmax_op(x, axis=axes_of("softmax", x, axis))


@pytorch_keywords
def log_softmax(x: Array, axis: Axis = -1) -> Array:
    x = as_array(x)
    return log_softmax_op(x, axis=axes_of("log_softmax", x, axis))


@pytorch_keywords
def logsumexp(a: Array, axis: Axis = None, *, keepdims: bool = False) -> Array:
    return reduce(logsumexp_op, a, axis, keepdims)
