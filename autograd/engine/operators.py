"""Python's operators and NumPy's methods. Each is one line that calls an op.

So `a * b` is `ops.multiply(a, b)`, and `2 * a` reaches `__rmul__`. The op finds a Value among its
operands, and hands over to `Value.apply`. Some names in `ops`, such as `sum`, are thin
functions that check their arguments and then call the op, with the axis as a setting.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import DTypeLike

from autograd import ops
from autograd.engine.op import Operand
from autograd.engine.support.arrays import Shape
from autograd.engine.support.protocols import NumPyProtocols
from autograd.errors import DataError, GradientError, describe
from autograd.ops.arguments import Axis, listed
from autograd.ops.habits import axis_order

_NUMERIC = (float, int, Operand, np.ndarray, np.number, np.bool_, list, tuple)


class Operators(NumPyProtocols):
    """A base class of Value, and of the symbols on which rules write themselves down."""

    __slots__ = ()

    @property
    def shape(self) -> Shape:
        raise NotImplementedError

    @property
    def dtype(self) -> np.dtype[Any]:
        raise NotImplementedError

    def peek(self) -> Any:
        """The plain data, for a question whose answer has no gradient."""
        raise NotImplementedError

    # fmt: off
    def __add__(self, other: Any) -> Self: return ops.add(self, other)
    def __radd__(self, other: object) -> Self: return ops.add(other, self)
    def __sub__(self, other: Any) -> Self: return ops.subtract(self, other)
    def __rsub__(self, other: object) -> Self: return ops.subtract(other, self)
    def __mul__(self, other: Any) -> Self: return ops.multiply(self, other)
    def __rmul__(self, other: object) -> Self: return ops.multiply(other, self)
    def __truediv__(self, other: Any) -> Self: return ops.divide(self, other)
    def __rtruediv__(self, other: object) -> Self: return ops.divide(other, self)
    def __floordiv__(self, other: Any) -> Self: return ops.floor_divide(self, other)
    def __rfloordiv__(self, other: object) -> Self: return ops.floor_divide(other, self)
    def __mod__(self, other: Any) -> Self: return ops.remainder(self, other)
    def __rmod__(self, other: object) -> Self: return ops.remainder(other, self)
    def __pow__(self, other: Any) -> Self: return ops.power(self, other)
    def __rpow__(self, other: object) -> Self: return ops.power(other, self)
    def __matmul__(self, other: Any) -> Self: return ops.matmul(self, other)
    def __rmatmul__(self, other: object) -> Self: return ops.matmul(other, self)
    def __neg__(self) -> Self: return ops.negative(self)
    def __pos__(self) -> Self: return ops.positive(self)
    def __abs__(self) -> Self: return ops.absolute(self)
    def __round__(self, decimals: int = 0) -> Self: return ops.round(self, decimals)
    def __getitem__(self, index: Any) -> Self: return ops.getitem(self, index)

    def __lt__(self, other: Any) -> Any: return ops.less(self, other)
    def __le__(self, other: Any) -> Any: return ops.less_equal(self, other)
    def __gt__(self, other: Any) -> Any: return ops.greater(self, other)
    def __ge__(self, other: Any) -> Any: return ops.greater_equal(self, other)

    def abs(self) -> Self: return ops.absolute(self)
    def sign(self) -> Self: return ops.sign(self)
    def square(self) -> Self: return ops.square(self)
    def sqrt(self) -> Self: return ops.sqrt(self)
    def exp(self) -> Self: return ops.exp(self)
    def expm1(self) -> Self: return ops.expm1(self)
    def log(self) -> Self: return ops.log(self)
    def log1p(self) -> Self: return ops.log1p(self)
    def sin(self) -> Self: return ops.sin(self)
    def cos(self) -> Self: return ops.cos(self)
    def tan(self) -> Self: return ops.tan(self)
    def tanh(self) -> Self: return ops.tanh(self)
    def sigmoid(self) -> Self: return ops.sigmoid(self)
    def relu(self) -> Self: return ops.relu(self)
    def softplus(self) -> Self: return ops.softplus(self)
    def pow(self, exponent: Any) -> Self: return ops.power(self, exponent)
    def clip(self, min: Any = None, max: Any = None) -> Self: return ops.clip(self, min, max)

    def sum(self, axis: Axis = None, **how: Any) -> Self: return ops.sum(self, axis, **how)
    def mean(self, axis: Axis = None, **how: Any) -> Self: return ops.mean(self, axis, **how)
    def prod(self, axis: Axis = None, **how: Any) -> Self: return ops.prod(self, axis, **how)
    def var(self, axis: Axis = None, **how: Any) -> Self: return ops.var(self, axis, **how)
    def std(self, axis: Axis = None, **how: Any) -> Self: return ops.std(self, axis, **how)
    def max(self, axis: Axis = None, **how: Any) -> Self: return ops.max(self, axis, **how)
    def min(self, axis: Axis = None, **how: Any) -> Self: return ops.min(self, axis, **how)
    def norm(self, *args: Any, **how: Any) -> Self: return ops.norm(self, *args, **how)
    def cumsum(self, axis: Any = None, **how: Any) -> Self: return ops.cumsum(self, axis, **how)
    def softmax(self, axis: Axis = -1, **how: Any) -> Self: return ops.softmax(self, axis, **how)
    def log_softmax(self, axis: Axis = -1, **how: Any) -> Self:
        return ops.log_softmax(self, axis, **how)
    def logsumexp(self, axis: Axis = None, **how: Any) -> Self:
        return ops.logsumexp(self, axis, **how)
    def any(self, axis: Axis = None, **how: Any) -> Any: return ops.any(self, axis, **how)
    def all(self, axis: Axis = None, **how: Any) -> Any: return ops.all(self, axis, **how)
    def argmax(self, axis: Any = None, **how: Any) -> Any: return ops.argmax(self, axis, **how)
    def argmin(self, axis: Any = None, **how: Any) -> Any: return ops.argmin(self, axis, **how)
    def argsort(self, axis: Any = -1, **how: Any) -> Any: return ops.argsort(self, axis, **how)

    def reshape(self, *shape: Any, **how: Any) -> Self:
        return ops.reshape(self, listed(shape), **how)
    def transpose(self, *axes: Any) -> Self: return ops.transpose(self, axis_order(self, axes))
    def swapaxes(self, axis1: int, axis2: int) -> Self: return ops.swapaxes(self, axis1, axis2)
    def squeeze(self, axis: Axis = None, **how: Any) -> Self: return ops.squeeze(self, axis, **how)
    def ravel(self) -> Self: return ops.ravel(self)
    def flatten(self) -> Self: return ops.ravel(self)
    def astype(self, dtype: DTypeLike) -> Self: return ops.astype(self, dtype)
    def dot(self, other: Any) -> Any: return ops.dot(self, other)
    def trace(self, offset: int = 0) -> Self: return ops.trace(self, offset)

    @property
    def T(self) -> Self: return ops.transpose(self)
    @property
    def mT(self) -> Self: return ops.matrix_transpose(self)
    @property
    def ndim(self) -> int: return len(self.shape)
    @property
    def size(self) -> int: return math.prod(self.shape)
    # fmt: on

    def __eq__(self, other: object) -> Any:
        return ops.equal(self, other) if isinstance(other, _NUMERIC) else NotImplemented

    def __ne__(self, other: object) -> Any:
        return ops.not_equal(self, other) if isinstance(other, _NUMERIC) else NotImplemented

    __hash__ = object.__hash__

    def __len__(self) -> int:
        if not self.shape:
            raise DataError(f"{describe(self)} is a single number: it has no length and no items")
        return self.shape[0]

    def __iter__(self) -> Iterator[Self]:
        return map(self.__getitem__, range(len(self)))

    def __setitem__(self, index: Any, new: Any) -> NoReturn:
        raise GradientError(
            f"cannot write into {describe(self)}: write `x = x.at[i].set(v)` for `x[i] = v`, and "
            "`x = x.at[i].add(v)` for `x[i] += v`. To set a weight, write `w.data[i] = v`"
        )
