"""What the graph can tell a gradient about a probability that has rounded to 0 or 1.

The gradient of −log(1 − p) divides by 1 − p, and a sigmoid's slope then multiplies by nearly the
same number. The two cancel only while p has the digits to say how far it is from 1.

A loss's own value never uses any of this, since under `no_grad` there is no graph to ask.
"""

import functools
from typing import Any

import numpy as np

from autograd.engine.value import Value
from autograd.ops.composites import softmax_op
from autograd.ops.elementwise import absolute, add, maximum, sigmoid, subtract, where
from autograd.ops.indexing import getitem_op
from autograd.ops.shapes import astype_op, cast, concatenate_op, reshape_op, stack_op, transpose_op
from autograd.transforms import tape_back_to

_REARRANGING = (reshape_op, transpose_op, getitem_op, astype_op, stack_op, concatenate_op)
_SQUASHING = (sigmoid, softmax_op)


@functools.cache
def epsilon(dtype: np.dtype[Any]) -> float:
    """The gap between 1 and the next float."""
    return float(np.finfo(dtype).eps)


@functools.cache
def smallest_divisor(dtype: np.dtype[Any]) -> float:
    """A tiny number whose reciprocal is still well short of overflowing."""
    return float(np.finfo(dtype).tiny) / epsilon(dtype)


def logits_of(p: Any, depth: int = 8) -> Any:
    """The z for which p is σ(z), if the graph shows one, even through a reshape or an index."""
    record = p.record if isinstance(p, Value) and p.has_graph and depth else None
    if record is None or record.op not in (sigmoid, *_REARRANGING):
        return None
    if record.op is sigmoid:
        return record.operands[0]
    count = len(record.operands) if record.op in (stack_op, concatenate_op) else 1
    sources = [logits_of(x, depth - 1) for x in record.operands[:count]]
    if any(source is None for source in sources):
        return None
    return record.op(*sources, *record.saved[count:], **record.settings)


class _Ingredients:
    """The nodes at which the walk back from p stops: sigmoids, softmaxes, layers, users' ops."""

    def __contains__(self, x: Any) -> bool:
        return (
            not x.has_graph or x.op in _SQUASHING or not x.op.__module__.startswith("autograd.ops")
        )


def rounding_error(p: Value) -> Any:
    """How far off p may be, or None if no sigmoid or softmax went into it.

    p is computed again, with each of those and each sum or difference moved by its last digit.
    So a tiny σ(−30) is found to be precise, and a tiny 1 − σ(30) is not.
    """
    moved: dict[Value, Any] = {}
    for x, record in tape_back_to(_Ingredients(), p).items():
        if x.op in _SQUASHING:
            moved[x] = x.raw * (1 - epsilon(x.dtype))
        elif record and (changed := {i: moved[y] for i, y in record.tracked.items() if y in moved}):
            inputs = [changed.get(i, data) for i, data in enumerate(record.saved)]
            again = record.op(*inputs, **record.settings)
            moved[x] = again * (1 - epsilon(x.dtype)) if record.op in (add, subtract) else again
    if not moved:
        return None
    error = maximum(absolute(moved[p] - p.raw), epsilon(p.dtype) * p.raw)
    # On its way back, the gradient has to fit the narrowest dtype.
    narrowest = max((x.dtype for x in moved), key=epsilon)
    least = where(p.raw <= 0, epsilon(narrowest), smallest_divisor(narrowest))
    return cast(maximum(error, least), p.dtype)
