"""The layers as functions."""

import math
from typing import Any

from numpy.typing import ArrayLike

from autograd import random
from autograd.engine.op import Elementwise, Op, times
from autograd.engine.support.arrays import Tensor
from autograd.engine.value import Value
from autograd.errors import ShapeError, describe
from autograd.ops.elementwise import where
from autograd.ops.indexing import ARRAY, getitem_op
from autograd.ops.linalg import matrix_product
from autograd.ops.spellings import Spellings
from autograd.ops.summation import add_into
from nn.checks import number
from nn.functional.inputs import as_indices, as_input, as_value, check_range, shaped


def _rows(x: Tensor) -> Any:
    """x as a matrix with one row for each sample."""
    return x if x.ndim == 2 else x.reshape((math.prod(x.shape[:-1]), x.shape[-1]))


def _linear(x: Tensor, w: Tensor, b: Any = None) -> Any:
    out = matrix_product(x, w.T)
    return out if b is None else add_into(out, b)


linear_op = Op(
    "linear",
    _linear,
    (
        lambda g, out, x, w, b=None: matrix_product(g, w, upstream=0),
        lambda g, out, x, w, b=None: matrix_product(_rows(g).T, _rows(x), upstream=0),
        lambda g, out, x, w, b: g,
    ),
    composite=True,
    reads=[[1], [0], []],
)


def linear(input: ArrayLike, weight: Any, bias: ArrayLike | None = None) -> Value:
    """`input @ weight.T + bias`, as one node."""
    w = as_value(weight)
    shape, dtype = w.shape, w.dtype
    x = as_input(input, dtype)
    if len(shape) != 2 or x.shape[-1:] != shape[1:]:
        raise ShapeError(_wrong_features(x, w))
    operands = (x, w) if bias is None else (x, w, b := as_input(bias, dtype))
    if bias is not None and b.shape != shape[:1]:
        raise ShapeError(f"linear of {describe(*operands)}: the bias must have shape {shape[:1]}")
    out: Value = w.apply(linear_op, operands, {})
    return out


def _wrong_features(x: Tensor, w: Value) -> str:
    if w.ndim != 2:
        return f"linear of {describe(x, w)}: the weight must be (out_features, in_features)"
    outputs, inputs = w.shape
    advice = "the last axis holds the features"
    if x.ndim > 2 and math.prod(x.shape[1:]) == inputs:
        advice = "put nn.Flatten() before it"
    elif inputs == 1 and x.ndim < 2:
        advice = "make it a column with .reshape(-1, 1)"
    return (
        f"Linear({inputs}, {outputs}) takes {inputs} features, but got "
        f"{x.shape[-1] if x.shape else 'a lone number'} in {describe(x)}: {advice}"
    )


def flatten(input: ArrayLike, start_dim: int = 0, end_dim: int = -1) -> Value:
    """Merge the axes from `start_dim` to `end_dim` into one."""
    return as_value(Spellings.flatten(shaped(input), start_dim, end_dim))


dropout_op = Elementwise(
    "dropout",
    lambda x, mask: times(mask, x),
    (lambda out, x, mask: mask, None),
    composite=True,
    gate=True,
)


def dropout(
    input: ArrayLike, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Value:
    """Zero each element with probability p, and scale the others up to keep the mean."""
    x, p = as_value(input), number("the dropout probability", p, 0, 1)
    if not training or p == 0:
        return x
    scale = x.dtype.type(1 / (1 - p) if p < 1 else 0)
    return dropout_op(x, (random.uniform(x.shape) >= p) * scale)


def embedding(input: ArrayLike, weight: Any, padding_idx: int | None = None) -> Value:
    """The rows of `weight` that `input` names. The row `padding_idx` gets no gradient."""
    table, indices = as_value(weight), as_indices("the indices of an embedding", input)
    check_range("index", indices, len(table), "embeddings")
    rows = getitem_op(table, indices, key=(ARRAY,))
    if padding_idx is None:
        return rows
    is_padding: object = (indices == padding_idx % len(table))[..., None]
    return where(is_padding, rows.detach(), rows)
