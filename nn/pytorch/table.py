"""The one table: each PyTorch function, by name, and what does the same for Values.

Each takes the arguments of PyTorch's that it obeys, and no others.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from autograd import ops
from autograd.ops import spellings
from autograd.ops.spellings import Spellings
from nn import functional as F
from nn.functional import recurrent
from nn.functional.gaussian import normal_cdf
from nn.pytorch import layers, losses, methods, sequences
from nn.pytorch.methods import extreme, on_numbers, reduction
from nn.pytorch.resampling import interpolate, rearranging

Table = dict[str, Callable[..., Any]]


def _of(module: object, names: str) -> Table:
    """Those that have the same name and arguments there."""
    return {name: getattr(module, name) for name in names.split()}


def _binary(name: str, function: Callable[[Any, Any], Any]) -> Table:
    """A function with its operator, as in `add` and `__add__`."""
    return dict.fromkeys((name, f"__{name}__"), lambda x, other: function(x, other))


def _reflected(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda x, other: function(other, x)


def _limits(x: Any) -> tuple[float, float]:
    return float(np.finfo(x.dtype).min), float(np.finfo(x.dtype).max)


_max = extreme(np.max, np.maximum, ops.argmax)
_min = extreme(np.min, np.minimum, ops.argmin)
_tanh_cell = partial(recurrent.rnn_cell, ops.tanh)
_relu_cell = partial(recurrent.rnn_cell, ops.relu)

# Their results share memory with their first argument, so a write into one shows in the other.
VIEWS: Table = {
    **_of(Spellings, "unsqueeze permute movedim t unflatten expand expand_as chunk unbind"),
    **_of(Spellings, "view view_as reshape_as flatten"),
    **_of(methods, "reshape contiguous squeeze narrow split unfold"),
    "ravel": np.ravel,
    "transpose": lambda x, dim0, dim1: np.swapaxes(x, dim0, dim1),
    "swapaxes": np.swapaxes,
    "moveaxis": np.moveaxis,
    **dict.fromkeys(("T", "H"), np.transpose),
    "mT": np.matrix_transpose,
    "broadcast_to": lambda x, size: np.broadcast_to(x, size),
    "diagonal": lambda x, offset=0, dim1=0, dim2=1: ops.diagonal(x, offset, dim1, dim2),
    "select": lambda x, dim, index: np.take(x, index, dim),
    "__getitem__": methods.getitem,
}
MAY_COPY = {"reshape", "reshape_as", "flatten", "ravel", "contiguous"}

# These return their very argument when they have nothing to do.
MAY_PASS = {"dropout", "dropout1d", "dropout2d", "positive"}

# `torch.name` and `Tensor.name`. The in-place `name_` and `__iname__` follow from them.
TENSORS: Table = {
    **spellings.FUNCTIONS,  # those that every Value has. Below, arithmetic also keeps integers
    **VIEWS,
    **_of(ops, "exp exp2 expm1 log log1p sqrt sigmoid relu tanh logaddexp"),
    **_of(ops, "sin cos tan arcsin arccos arctan arctan2 hypot isinf isfinite"),
    **_of(ops, "dot outer trace det hstack vstack"),
    **_of(np, "abs sign square trunc maximum minimum"),
    **_binary("lt", operator.lt),
    **_binary("le", operator.le),
    **_binary("gt", operator.gt),
    **_binary("ge", operator.ge),
    **_binary("eq", operator.eq),
    **_binary("ne", operator.ne),
    **_binary("mul", operator.mul),
    **_binary("matmul", operator.matmul),
    **dict.fromkeys(("add", "__add__", "__radd__"), methods.with_alpha(operator.add)),
    **dict.fromkeys(("sub", "subtract", "__sub__"), methods.with_alpha(operator.sub)),
    **dict.fromkeys(("multiply", "__rmul__"), operator.mul),
    **dict.fromkeys(("div", "divide", "true_divide", "__truediv__"), methods.divide),
    **dict.fromkeys(("floor_divide", "__floordiv__"), operator.floordiv),
    **dict.fromkeys(("remainder", "__mod__"), operator.mod),
    **dict.fromkeys(("pow", "__pow__"), lambda x, exponent: x**exponent),
    **dict.fromkeys(("neg", "negative", "__neg__"), operator.neg),
    **dict.fromkeys(("bitwise_and", "__and__"), operator.and_),
    **dict.fromkeys(("bitwise_or", "__or__"), operator.or_),
    **dict.fromkeys(("bitwise_xor", "__xor__"), operator.xor),
    **dict.fromkeys(("bitwise_not", "__invert__"), operator.invert),
    "positive": operator.pos,
    "__rsub__": _reflected(operator.sub),
    "__rtruediv__": _reflected(operator.truediv),
    "__rpow__": _reflected(operator.pow),
    "logical_and": on_numbers(np.logical_and),
    "logical_or": on_numbers(np.logical_or),
    "logical_not": on_numbers(np.logical_not),
    **dict.fromkeys(("clamp", "clip"), lambda x, min=None, max=None: np.clip(x, min, max)),
    "erf": lambda x: 2 * normal_cdf(x * math.sqrt(2)) - 1,
    "lerp": lambda x, end, weight: x + weight * (end - x),
    "addcmul": lambda x, a, b, *, value=1: x + value * a * b,
    "addcdiv": lambda x, a, b, *, value=1: x + value * a / b,
    **dict.fromkeys(("addmm", "addmv", "baddbmm"), methods.add_product),
    "xlogy": methods.xlogy,
    "vdot": ops.dot,
    "logdet": lambda x: np.log(ops.slogdet(x).sign) + ops.slogdet(x).logabsdet,
    "einsum": methods.einsum,
    "tensordot": lambda a, b, dims=2: ops.tensordot(a, b, dims),
    "nan_to_num": lambda x, nan=0.0: np.where(np.isnan(x), nan, np.clip(x, *_limits(x))),
    "inverse": ops.inv,
    # Reductions
    **{name: reduction(getattr(np, name)) for name in ("sum", "prod", "any", "all")},
    **{name: reduction(getattr(ops, name)) for name in ("mean", "logsumexp", "argmax", "argmin")},
    **_of(methods, "sort argsort topk norm index_add"),
    "var": methods.spread(ops.var),
    "std": methods.spread(ops.std),
    "var_mean": methods.with_mean(ops.var),
    "std_mean": methods.with_mean(ops.std),
    "cdist": lambda a, b, p=2.0: methods.norm(a[..., None, :] - b[..., None, :, :], p, -1),
    "max": _max,
    "min": _min,
    "cumsum": lambda x, dim: np.cumsum(x, dim),
    "diff": lambda x, n=1, dim=-1: np.diff(x, n, dim),
    "softmax": lambda x, dim: ops.softmax(x, dim),
    "log_softmax": lambda x, dim: ops.log_softmax(x, dim),
    # Joining, repeating and writing
    **dict.fromkeys(("cat", "concat", "concatenate"), methods.cat),
    "repeat": Spellings.tile,
    "stack": lambda tensors, dim=0: np.stack(tensors, dim),
    "roll": lambda x, shifts, dims=None: np.roll(x, shifts, dims),
    "take_along_dim": lambda x, indices, dim: ops.take_along_axis(x, indices, dim),
    "masked_select": lambda x, mask: ops.getitem(x, np.broadcast_to(mask, x.shape)),
    **{name: rearranging(getattr(torch, name)) for name in ("rot90", "diag_embed")},
    "broadcast_tensors": methods.broadcast_tensors,
    "scatter": methods.scatter("set"),
    "scatter_add": methods.scatter("add"),
    "__setitem__": methods.setitem,
    "copy_": lambda x, src, non_blocking=False: src,
    "fill_": lambda x, value: value,
    "zero_": lambda x: 0,
    "fill_diagonal_": methods.fill_diagonal,
    "uniform_": methods.uniform,
    "normal_": methods.normal,
    "exponential_": methods.exponential,
    "bernoulli": methods.bernoulli,
    # What the recurrent layers call
    "_pack_padded_sequence": sequences.pack,
    "_pad_packed_sequence": sequences.unpack,
    "lstm": sequences.all_steps("LSTM", recurrent.lstm_cell, 4),
    "gru": sequences.all_steps("GRU", sequences.gru_cell, 3),
    "rnn_tanh": sequences.all_steps("RNN", _tanh_cell, 1),
    "rnn_relu": sequences.all_steps("RNN", _relu_cell, 1),
    "lstm_cell": sequences.one_step(recurrent.lstm_cell),
    "gru_cell": sequences.one_step(sequences.gru_cell),
    "rnn_tanh_cell": sequences.one_step(_tanh_cell),
    "rnn_relu_cell": sequences.one_step(_relu_cell),
}

# `torch.nn.functional.name`. One that is not here, but is written in Python, runs as it is written.
FUNCTIONAL: Table = {
    **_of(F, "linear conv1d conv2d max_pool2d avg_pool2d dropout embedding one_hot"),
    **_of(F, "batch_norm layer_norm scaled_dot_product_attention"),
    **_of(F, "relu leaky_relu elu gelu silu softplus threshold"),
    **_of(F, "mse_loss l1_loss huber_loss cross_entropy nll_loss"),
    **_of(F, "binary_cross_entropy binary_cross_entropy_with_logits"),
    **_of(layers, "prelu hardtanh glu pad normalize cosine_similarity"),
    **_of(layers, "group_norm instance_norm rms_norm local_response_norm embedding_bag"),
    "softmax": layers.softmax(F.softmax),
    "log_softmax": layers.softmax(F.log_softmax),
    "relu6": lambda x: layers.hardtanh(x, 0.0, 6.0),
    "hardsigmoid": lambda x: layers.hardtanh(x + 3, 0.0, 6.0) / 6,
    "hardswish": lambda x: x * layers.hardtanh(x + 3, 0.0, 6.0) / 6,
    "logsigmoid": lambda x: -ops.softplus(-x),
    "celu": lambda x, alpha=1.0: alpha * F.elu(x / alpha),
    "mish": lambda x: x * ops.tanh(ops.softplus(x)),
    "selu": lambda x: 1.0507009873554805 * F.elu(x, 1.6732632423543772),
    "interpolate": interpolate,
    **{
        name: rearranging(getattr(torch.nn.functional, name))
        for name in ("unfold", "pixel_shuffle", "pixel_unshuffle")
    },
    "pairwise_distance": layers.pairwise_distance,
    **_of(losses, "kl_div smooth_l1_loss gaussian_nll_loss"),
    **_of(losses, "triplet_margin_loss margin_ranking_loss cosine_embedding_loss"),
    "dropout1d": layers.dropout1d,
    "dropout2d": layers.channel_dropout,
    "bilinear": lambda a, b, weight, bias=None: (
        ops.einsum("...i,oij,...j->...o", a, weight, b) + (0 if bias is None else bias)
    ),
    "max_pool1d": layers.pool1d(F.max_pool2d),
    "avg_pool1d": layers.pool1d(F.avg_pool2d),
    "adaptive_avg_pool1d": layers.adaptive_pool(1, np.mean),
    "adaptive_avg_pool2d": layers.adaptive_pool(2, np.mean),
    "adaptive_max_pool1d": layers.adaptive_pool(1, lambda x, axis: _max(x, axis).values),
    "adaptive_max_pool2d": layers.adaptive_pool(2, lambda x, axis: _max(x, axis).values),
    "conv_transpose1d": layers.conv_transpose(1, F.conv1d),
    "conv_transpose2d": layers.conv_transpose(2, F.conv2d),
}

# Those whose arguments differ from a namesake's, by their path from `torch`.
OTHERS: Table = {
    "where": lambda condition, input, other: np.where(condition, input, other),
    "Tensor.where": lambda x, condition, other: np.where(condition, x, other),
    "linalg.vector_norm": lambda x, ord=2, dim=None, keepdim=False: methods.norm(
        x, ord, dim, keepdim
    ),
    "linalg.norm": lambda x, ord=None, dim=None, keepdim=False: np.linalg.norm(
        x, ord, dim, keepdim
    ),
    "_is_all_true": np.all,  # with which distributions check their arguments
    "_weight_norm": layers.weight_norm,
    "linalg.inv": ops.inv,
    "linalg.cholesky": lambda x: ops.cholesky((x + x.mT) / 2),  # so its gradient is symmetric
    "linalg.solve_triangular": methods.solve_triangular,
    "linalg.det": ops.det,
    "linalg.solve": methods.solve,
}
