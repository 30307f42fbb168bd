"""Attention: each query takes an average of the values, weighted by how well it fits their keys."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from autograd import ops
from autograd.engine.support.arrays import Shape, Tensor, broadcasts_to
from autograd.engine.support.storage import would_be_tracked
from autograd.engine.value import Value
from autograd.errors import DataError, ShapeError, describe
from autograd.state import may_branch
from nn.checks import number
from nn.functional.inputs import as_input, as_value, data_of, shaped
from nn.functional.layers import dropout
from nn.functional.masks import Mask


def scaled_dot_product_attention(
    query: ArrayLike,
    key: ArrayLike,
    value: ArrayLike,
    attn_mask: ArrayLike | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Value:
    """softmax(Q Kᵀ / √d) V, for matrices with one row for each token, or stacks of them.

    A mask of booleans is True where a query may look at a key. One of floats is added to the
    scores. A query that may look at no key gives zeros.
    """
    given = [shaped(x) for x in (query, key, value)]
    dtype = next((x for x in given if isinstance(x, Value)), as_value(query)).dtype
    q, k, v = (as_input(x, dtype) for x in given)
    if enable_gqa:
        k, v = _shared_among_heads(k, q), _shared_among_heads(v, q)
    _check_shapes(q, k, v)
    scores = as_value(q @ k.mT)
    if scale is None:
        scores = scores / math.sqrt(q.shape[-1])
    else:
        scores = scores * number("scale", scale, -math.inf)
    if is_causal:
        scores = ops.where(np.tri(*scores.shape[-2:], dtype=np.bool_), scores, -math.inf)
    weights = ops.softmax(scores) if attn_mask is None else _masked_softmax(scores, attn_mask)
    averages: Value = dropout(weights, dropout_p) @ v
    return averages


def _masked_softmax(scores: Value, attn_mask: ArrayLike) -> Value:
    mask = _checked_mask(attn_mask, scores.shape)
    if mask.dtype.kind == "b":
        scores = ops.where(mask, scores, -math.inf)
    else:
        scores = scores + as_input(mask, scores.dtype)
    # With every score at −∞, a row's softmax is 0 / 0.
    is_blind = ops.all(data_of(scores) == -math.inf, -1, keepdims=True)
    if may_branch() and not is_blind.any():
        weights: Value = ops.softmax(scores)
    else:
        weights = ops.where(is_blind, 0.0, ops.softmax(ops.where(is_blind, 0.0, scores)))
    return weights


def _shared_among_heads(x: Any, q: Tensor) -> Any:
    """Grouped-query attention: each head of keys or values serves several heads of queries."""
    if min(x.ndim, q.ndim) < 3 or q.shape[-3] % x.shape[-3]:
        raise ShapeError(
            f"enable_gqa got {describe(q, x)}: axis -3 holds the heads, and the query must have a "
            "multiple of those of the key and the value"
        )
    return ops.repeat(x, q.shape[-3] // x.shape[-3], -3)


def _fit_together(*shapes: Shape) -> bool:
    try:
        np.broadcast_shapes(*shapes)
    except ValueError:
        return False
    return True


def _check_shapes(q: Tensor, k: Tensor, v: Tensor) -> None:
    if min(q.ndim, k.ndim, v.ndim) < 2:
        fault = "each needs the axes (..., tokens, features)"
    elif q.shape[-1] != k.shape[-1]:
        fault = f"a query has {q.shape[-1]} features, but a key has {k.shape[-1]}"
    elif k.shape[-2] != v.shape[-2]:
        fault = f"there are {k.shape[-2]} keys, but {v.shape[-2]} values"
    elif not _fit_together(q.shape[:-2], k.shape[:-2], v.shape[:-2]):
        fault = "their axes of batch and heads differ"
    else:
        return
    raise ShapeError(f"scaled_dot_product_attention of {describe(q, k, v)}: {fault}")


def _checked_mask(attn_mask: ArrayLike, scores: Shape) -> Any:
    mask = shaped(attn_mask != 0 if isinstance(attn_mask, Mask) else attn_mask)
    if not broadcasts_to(mask.shape, scores):
        raise ShapeError(
            f"attn_mask of shape {mask.shape} does not fit the scores, (..., queries, keys), of "
            f"shape {scores}"
        )
    if mask.dtype.kind not in "bf" or _may_mean_booleans(mask):
        raise DataError(
            "attn_mask holds booleans, or floats to add to the scores, but got integers or a Value "
            "of zeros and ones: if 1 marks the keys to look at, pass attn_mask == 1"
        )
    return mask


def _may_mean_booleans(mask: Tensor) -> bool:
    """Whether it is a constant Value of zeros and ones. Added to the scores, it hides no key."""
    if not isinstance(mask, Value) or would_be_tracked(mask) or not may_branch():
        return False
    data = data_of(mask)
    return bool(((data == 0) | (data == 1)).all() & (data == 1).any())
