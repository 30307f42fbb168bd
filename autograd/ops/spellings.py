"""PyTorch's spellings that can mean only one thing, each written in the functions of `ops`.

This class is the whole table. Its methods are those of every Value. Called unbound they also take
plain arrays, and that is how `autograd.unsqueeze(x, 0)` is answered. `advice.py` has the spellings
that get an error.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from autograd import ops
from autograd.engine.support.arrays import FLOAT32, FLOAT64, Array, dtype_of, shape_of
from autograd.errors import DataError, GradientError, ShapeError, describe
from autograd.ops.advice import Advice, refuse_call_of_size
from autograd.ops.arguments import Axis, as_array, as_shape, axis_of, is_value, listed
from autograd.ops.indexing import places_along
from autograd.ops.shapes import along, cast, reshape_op
from autograd.ops.updates import At


class Spellings(Advice):
    __slots__ = ()

    # fmt: off
    # Arithmetic
    def add(self: Array, other: object) -> Array: return ops.add(self, other)
    def sub(self: Array, other: object) -> Array: return ops.subtract(self, other)
    def mul(self: Array, other: object) -> Array: return ops.multiply(self, other)
    def div(self: Array, other: object) -> Array: return ops.divide(self, other)
    def neg(self: Array) -> Array: return ops.negative(self)
    def pow(self: Array, exponent: object) -> Array: return ops.power(self, exponent)
    def reciprocal(self: Array) -> Array: return ops.reciprocal(self)
    def rsqrt(self: Array) -> Array: return ops.power(self, -0.5)
    def log2(self: Array) -> Array: return ops.log2(self)
    def log10(self: Array) -> Array: return ops.log10(self)
    def sinh(self: Array) -> Array: return ops.sinh(self)
    def cosh(self: Array) -> Array: return ops.cosh(self)
    def asin(self: Array) -> Array: return ops.arcsin(self)
    def acos(self: Array) -> Array: return ops.arccos(self)
    def atan(self: Array) -> Array: return ops.arctan(self)
    def atanh(self: Array) -> Array: return ops.arctanh(self)
    def atan2(self: Array, other: object) -> Array: return ops.arctan2(self, other)
    def floor(self: Array) -> Array: return ops.floor(self)
    def ceil(self: Array) -> Array: return ops.ceil(self)
    def round(self: Array, decimals: int = 0) -> Array: return ops.round(self, decimals)
    def matmul(self, other: object) -> Any: return ops.matmul(self, other)
    mm = bmm = mv = matmul

    # Selections
    def eq(self, other: Any) -> Any: return ops.equal(self, other)
    def isnan(self) -> Any: return ops.isnan(self)
    def clamp(self: Array, min: Any = None, max: Any = None) -> Array:
        return ops.clip(self, min, max)
    def clamp_min(self: Array, min: Any) -> Array: return ops.clip(self, min, None)
    def clamp_max(self: Array, max: Any) -> Array: return ops.clip(self, None, max)
    def masked_fill(self: Array, mask: Any, value: Any) -> Array:
        return ops.where(mask, value, self)  # type: ignore[no-any-return]
    def tril(self: Array, diagonal: int = 0) -> Array: return ops.tril(self, diagonal)
    def triu(self: Array, diagonal: int = 0) -> Array: return ops.triu(self, diagonal)
    def diag(self: Array, diagonal: int = 0) -> Array: return ops.diag(self, diagonal)
    def index_select(self: Array, dim: int, index: Any) -> Array:
        return ops.take(self, ops.ravel(index), dim)
    def amax(self: Array, dim: Axis = None, keepdim: bool = False) -> Array:
        return ops.max(self, _all_if_empty(dim), keepdims=keepdim)
    def amin(self: Array, dim: Axis = None, keepdim: bool = False) -> Array:
        return ops.min(self, _all_if_empty(dim), keepdims=keepdim)
    def cumprod(self: Array, axis: int | None = None, **how: Any) -> Array:
        return ops.cumprod(self, axis, **how)

    # Shapes
    def dim(self) -> int: return len(shape_of(self))
    def numel(self) -> int: return math.prod(shape_of(self))
    def view(self: Array, *shape: Any) -> Array: return ops.reshape(self, listed(shape))
    def view_as(self: Array, other: Any) -> Array: return ops.reshape(self, np.shape(other))
    def expand_as(self: Array, other: Any) -> Array: return ops.broadcast_to(self, np.shape(other))
    def unsqueeze(self: Array, dim: int) -> Array: return ops.expand_dims(self, dim)
    def permute(self: Array, *order: Any, dims: Any = None) -> Array:
        return ops.transpose(self, listed(order) if dims is None else dims)
    def movedim(self: Array, source: Any, destination: Any) -> Array:
        return ops.moveaxis(self, source, destination)
    def flip(self: Array, *axes: Any, dims: Any = None) -> Array:
        return ops.flip(self, listed(axes) or dims)
    def tile(self: Array, *dims: Any) -> Array: return ops.tile(self, listed(dims))
    def repeat_interleave(self: Array, repeats: Any, dim: int | None = None) -> Array:
        return ops.repeat(self, repeats, dim)
    nelement, reshape_as = numel, view_as

    # Storage. There is one device, no layout to choose, and every node keeps its gradient.
    device = "cpu"
    def float(self: Array) -> Array: return cast(self, FLOAT32)
    def double(self: Array) -> Array: return cast(self, FLOAT64)
    def type_as(self: Array, other: Any) -> Array:
        return ops.astype(self, dtype_of(other), copy=False)
    def numpy(self: Any) -> Any: return self.data
    def contiguous(self: Array) -> Array: return self
    def cpu(self: Array) -> Array: return self
    def retain_grad(self) -> None: pass
    # fmt: on

    @property
    def at(self: Array) -> At[Array]:
        """`x.at[index].set(values)` and `.add(values)` give a new Value, with that part changed."""
        return At(self)

    @property
    def size(self: Any) -> int:
        """The number of elements, as in NumPy."""
        refuse_call_of_size(self, sys._getframe(1))
        return math.prod(self.shape)

    def clone(self: Array) -> Array:
        return ops.positive(self) if is_value(self) else ops.astype(self, dtype_of(self))

    def t(self: Array) -> Array:
        if len(shape_of(self)) > 2:
            raise ShapeError(f"t() of {describe(self)} needs a matrix: x.mT swaps the last axes")
        return ops.transpose(self)

    def flatten(self: Array, start_dim: int = 0, end_dim: int = -1) -> Array:
        """Merge the axes from `start_dim` to `end_dim` into one."""
        if (start_dim, end_dim) == (0, -1):
            return ops.ravel(self)
        shape = shape_of(self := as_array(self))
        first, last = axis_of("flatten", self, start_dim), axis_of("flatten", self, end_dim)
        if first > last:
            raise ShapeError(f"flatten of {describe(self)}: start_dim comes after end_dim")
        merged = (*shape[:first], math.prod(shape[first : last + 1]), *shape[last + 1 :])
        return self if merged == shape else reshape_op(self, shape=merged)

    def unflatten(self: Array, dim: int, sizes: Iterable[int]) -> Array:
        shape, axis = shape_of(self), axis_of("unflatten", self, dim)
        return ops.reshape(self, (*shape[:axis], *sizes, *shape[axis + 1 :]))

    def expand(self: Array, *sizes: Any) -> Array:
        """`broadcast_to`, where a length of -1 stays as it is."""
        lengths = dict(enumerate(reversed(shape_of(self))))
        wanted = [lengths.get(i, n) if n == -1 else n for i, n in enumerate(listed(sizes)[::-1])]
        return ops.broadcast_to(self, wanted[::-1])

    def gather(self: Array, dim: int, index: Any) -> Array:
        """`take_along_axis`, but the result has the shape of `index`, which is never broadcast."""
        axis, index = axis_of("gather", self, dim), as_array(index)
        if len(shape_of(index)) != len(shape_of(self)) or dtype_of(index).kind not in "iu":
            raise ShapeError(
                f"gather of {describe(self, index)}: the index must be integers, "
                "with as many axes as the array"
            )
        return ops.getitem(self, places_along(index.shape, index, axis))

    def unbind(self: Array, dim: int = 0) -> tuple[Array, ...]:
        axis = axis_of("unbind", self, dim)
        return tuple(ops.getitem(self, along(axis, i)) for i in range(shape_of(self)[axis]))

    def chunk(self: Array, chunks: int, dim: int = 0) -> tuple[Array, ...]:
        """At most this many parts, all of one length but for the last."""
        if chunks < 1:
            raise ShapeError(f"chunk of {describe(self)}: there cannot be {chunks} parts")
        length = shape_of(self)[axis_of("chunk", self, dim)]
        step = math.ceil(length / chunks) or 1
        return tuple(ops.split(self, indices_or_sections=range(step, length, step), axis=dim))

    def to(self: Array, target: Any = "cpu", dtype: Any = None, *, device: Any = "cpu") -> Array:
        """Convert to a dtype. The only device is "cpu"."""
        if isinstance(target, str):
            device = device if target == "cpu" else target
        else:
            dtype = dtype_of(target) if is_value(target) else target
        check_device(device)
        return self if dtype is None else ops.astype(self, dtype, copy=False)

    def requires_grad_(self: Array, requires_grad: bool = True) -> Array:
        if self.op is not None and not requires_grad:
            raise GradientError(f"{describe(self)} is a result, not a leaf: use .detach()")
        self.requires_grad = requires_grad
        return self


def _all_if_empty(dim: Axis) -> Axis:
    """PyTorch reduces over every axis for `dim=()`, and NumPy over none."""
    return dim if as_shape(dim) else None


def check_device(device: object) -> None:
    if device not in ("cpu", None):
        raise DataError(f"the only device is 'cpu', not {device!r}; a dtype is such as np.float32")


# These only make sense on a Value, or name something else: `autograd.view` is a package.
_METHODS_ONLY = {"at", "cpu", "device", "numpy", "requires_grad_", "retain_grad", "to"}
_METHODS_ONLY |= {"double", "float", "size", "view"}
FUNCTIONS: dict[str, Any] = dict.fromkeys(("cat", "concat"), ops.concatenate) | {
    name: method
    for name, method in vars(Spellings).items()
    if not name.startswith("_") and name not in _METHODS_ONLY
}
CONSTANTS: dict[str, Any] = {
    **dict.fromkeys(("float", "float32"), np.float32),
    **dict.fromkeys(("double", "float64"), np.float64),
    **dict.fromkeys(("long", "int64"), np.int64),
    "bool": np.bool_,
    "pi": math.pi,
    "inf": math.inf,
}
