"""The layers. Their arguments, weight layouts and starting weights are PyTorch's."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from autograd.engine.support.arrays import Tensor
from autograd.engine.value import Value
from autograd.errors import DataError, ShapeError, describe
from autograd.ops.arguments import as_shape
from autograd.state import initializing
from nn import functional as F
from nn import init
from nn.checks import number, whole
from nn.functional.inputs import as_value, check_range, shaped
from nn.modules.module import Module, float_type
from nn.modules.parameter import Buffer, Parameter, UninitializedParameter


def filled(shape: int | Sequence[int], fill: float, dtype: DTypeLike | None) -> Parameter:
    return Parameter(np.full(shape, fill, float_type(dtype)))


def reset_uniformly(parameters: Iterable[Value | None], fan_in: int) -> None:
    """PyTorch's starting weights and biases: uniform between ±1 / √fan_in."""
    bound = 1 / math.sqrt(fan_in)
    for parameter in parameters:
        if parameter is not None:
            init.uniform_(parameter, -bound, bound)


def _check_switch(layer: Module, name: str, wanted: Any, held: str) -> None:
    """Refuse to change a setting such as `affine`, which only decided whether `held` was made."""
    if held in vars(layer) and bool(wanted) != (getattr(layer, held) is not None):
        raise DataError(
            f"setting {name} = {wanted} would do nothing, since this {type(layer).__name__} has "
            f"{'no' if wanted else 'a'} {held}: make a new layer with {name}={wanted}"
        )


class Identity(Module):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        """Takes any arguments and ignores them, so that it can stand in for any layer."""

    def forward(self, input: Any) -> Value:
        return as_value(input)


class Linear(Module):
    """`input @ weight.T + bias`, with a weight of shape (out_features, in_features)."""

    def __init__(
        self, in_features: int, out_features: int, bias: bool = True, dtype: DTypeLike | None = None
    ) -> None:
        self.in_features = whole("in_features", in_features)
        self.out_features = whole("out_features", out_features)
        self.weight = filled((out_features, in_features), 0, dtype)
        self.bias = filled(out_features, 0, dtype) if bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        reset_uniformly([self.weight, self.bias], fan_in=self.in_features)

    def forward(self, input: Any) -> Value:
        return F.linear(input, self.weight, self.bias)

    def extra_repr(self) -> str:
        return f"{self._shown('in_features', 'out_features')}, bias={self.bias is not None}"


class LazyLinear(Linear):
    """A `Linear` that takes `in_features` from its first input, or from a loaded `state_dict`."""

    def __init__(
        self, out_features: int, bias: bool = True, dtype: DTypeLike | None = None
    ) -> None:
        self.out_features = whole("out_features", out_features)
        self.weight = UninitializedParameter(filled((out_features, 0), 0, dtype))
        self.bias = UninitializedParameter(filled(out_features, 0, dtype)) if bias else None

    @property
    def in_features(self) -> int:  # type: ignore[override]
        """0 until it is known."""
        return self.weight.shape[1]

    def reset_parameters(self) -> None:
        if self.in_features:
            super().reset_parameters()

    def forward(self, input: Any) -> Value:
        if isinstance(self.weight, UninitializedParameter):
            self._materialize(input := shaped(input))
        return super().forward(input)

    def _materialize(self, x: Tensor) -> None:
        if not x.shape or not x.shape[-1]:
            raise ShapeError(
                f"LazyLinear counts the features on the last axis, but got {describe(x)}"
            )
        shapes = (self.out_features, x.shape[-1]), (self.out_features,)
        with initializing():
            for parameter, shape in zip((self.weight, self.bias), shapes, strict=True):
                if isinstance(parameter, UninitializedParameter):
                    parameter.materialize(np.zeros(shape))
                    reset_uniformly([parameter], fan_in=x.shape[-1])


class Flatten(Module):
    """Merge axes: by default, all but that of the batch."""

    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        self.start_dim = start_dim
        self.end_dim = end_dim

    def forward(self, input: Any) -> Value:
        return F.flatten(input, self.start_dim, self.end_dim)

    def extra_repr(self) -> str:
        return self._shown("start_dim", "end_dim")


class Dropout(Module):
    """In training, zero each element with probability p and scale the others by 1 / (1 − p)."""

    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        self.p = number("the dropout probability", p, 0, 1)

    def forward(self, input: Any) -> Value:
        return F.dropout(input, self.p, self.training)

    def extra_repr(self) -> str:
        return self._shown("p")


class Embedding(Module):
    """A table with a trained row for each index. The row `padding_idx` stays at zero."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        *,
        dtype: DTypeLike | None = None,
    ) -> None:
        self.num_embeddings = whole("num_embeddings", num_embeddings)
        self.embedding_dim = whole("embedding_dim", embedding_dim)
        if padding_idx is not None:
            padding_idx += num_embeddings if padding_idx < 0 else 0
            check_range("padding_idx", padding_idx, num_embeddings, "embeddings")
        self.padding_idx = padding_idx
        self.weight = filled((num_embeddings, embedding_dim), 0, dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        init.normal_(self.weight)
        if self.padding_idx is not None:
            self.weight.data[self.padding_idx] = 0

    def forward(self, input: Any) -> Value:
        return F.embedding(input, self.weight, self.padding_idx)

    def extra_repr(self) -> str:
        padding = "" if self.padding_idx is None else f", {self._shown('padding_idx')}"
        return f"{self.num_embeddings}, {self.embedding_dim}{padding}"


class LayerNorm(Module):
    """Standardize each sample over its last axes, then scale and shift it."""

    def __init__(
        self,
        normalized_shape: int | Sequence[int],
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        dtype: DTypeLike | None = None,
    ) -> None:
        shape = tuple(whole("normalized_shape", n) for n in as_shape(normalized_shape))
        self.normalized_shape = shape
        self.eps = eps
        self.elementwise_affine = elementwise_affine
        self.weight = filled(shape, 1, dtype) if elementwise_affine else None
        self.bias = filled(shape, 0, dtype) if elementwise_affine and bias else None

    def __setattr__(self, name: str, new: Any) -> None:
        if name == "elementwise_affine":
            _check_switch(self, name, new, "weight")
        super().__setattr__(name, number(name, new) if name == "eps" else new)

    def forward(self, input: Any) -> Value:
        return F.layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        return f"{self.normalized_shape}, {self._shown('eps', 'elementwise_affine')}"


class BatchNorm1d(Module):
    """Standardize each feature over the batch, or in eval mode by its running statistics.

    With `momentum=None`, those are plain averages over all the batches so far.
    """

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        dtype: DTypeLike | None = None,
    ) -> None:
        self.num_features = whole("num_features", num_features)
        self.eps = eps
        self.momentum = momentum
        self.affine = affine
        self.track_running_stats = tracks = track_running_stats
        self.weight = filled(num_features, 1, dtype) if affine else None
        self.bias = filled(num_features, 0, dtype) if affine else None
        self.running_mean = Buffer(filled(num_features, 0, dtype)) if tracks else None
        self.running_var = Buffer(filled(num_features, 1, dtype)) if tracks else None
        self.num_batches_tracked = Buffer(0.0) if tracks else None

    def __setattr__(self, name: str, new: Any) -> None:
        if name == "eps":
            new = number(name, new)
        elif name == "momentum" and new is not None:
            new = number(name, new, 0, 1)
        elif name == "affine":
            _check_switch(self, name, new, "weight")
        elif name == "track_running_stats" and new:
            _check_switch(self, name, new, "running_mean")
        super().__setattr__(name, new)

    def forward(self, input: Any) -> Value:
        x = as_value(input)
        if x.ndim not in (2, 3) or x.shape[1] != self.num_features:
            raise ShapeError(
                f"BatchNorm1d takes {self.num_features} features, as (batch, features) or "
                f"(batch, features, length), but got {describe(x)}"
            )
        running, training = (self.running_mean, self.running_var), self.training
        batches, momentum = self.num_batches_tracked, self.momentum
        if self.running_mean is None or (training and not self.track_running_stats):
            return F.batch_norm(x, None, None, self.weight, self.bias, True, eps=self.eps)
        if momentum is None and batches is not None:
            momentum = 1 / (batches.raw + 1)
        out = F.batch_norm(x, *running, self.weight, self.bias, training, momentum, self.eps)
        if training and batches is not None:
            batches.data += 1.0
        return out

    def extra_repr(self) -> str:
        settings = self._shown("eps", "momentum", "affine", "track_running_stats")
        return f"{self.num_features}, {settings}"
