"""A tensor can be written into, and so can its views. A Value never changes.

So a tensor is a variable that holds a Value, and a write makes it hold a new one.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from autograd.engine.support.arrays import DType, Shape, dtype_of, shape_of
from autograd.engine.support.scope import current_scope, switched
from autograd.engine.support.storage import mark_steered
from autograd.engine.value import Value
from autograd.errors import GradientError, describe
from autograd.ops.shapes import cast
from autograd.ops.updates import At
from nn.functional.inputs import is_tracked
from nn.modules.parameter import Buffer, Parameter


def numbers(x: Any) -> Any:
    """The data of x, for a use through which no gradient flows."""
    mark_steered(x)
    return x.raw if isinstance(x, Value) else x


def converted(x: Any, dtype: DType) -> Any:
    """A Value holds only floats, so integers and booleans are plain arrays."""
    return cast(x if dtype.kind == "f" else numbers(x), dtype)


class Variable:
    """It holds a Value or a plain array. `version` counts the writes, for its views to notice."""

    def __init__(self, held: Any) -> None:
        self.held, self.version = held, 0

    def read(self) -> Any:
        return self.held

    def write(self, new: Any, unrecorded: bool = False) -> None:
        """`unrecorded` is for a write that backprop is not to know of."""
        if unrecorded and is_tracked(self.held):
            raise GradientError(
                f"forward writes into {describe(self.held)} under no_grad, or through .data or "
                ".detach(), so its gradient would not be that of its numbers: for a straight-"
                "through gradient, write x + (new - x).detach()"
            )
        self.held, self.version = new, self.version + 1

    def assign(self, new: Any, unrecorded: bool = False) -> None:
        """`tensor[...] = new`."""
        old = self.read()
        if isinstance(new, (Parameter, Buffer)):  # whose numbers may yet change
            new = +new
        if shape_of(new) != shape_of(old):
            new = np.broadcast_to(new, shape_of(old))
        self.write(converted(new, dtype_of(old)), unrecorded)

    def layout(self) -> Any:
        """An empty array that lies in memory as PyTorch's tensor would."""
        return np.empty(shape_of(self.read()), bool)


class Weight(Variable):
    """A parameter or a buffer, which outlasts the call. A write changes its data.

    `dtype` is given for integers and booleans, which the Value holds as floats.
    """

    def __init__(self, held: Value, dtype: DType | None = None) -> None:
        super().__init__(held)
        self.dtype = dtype

    def read(self) -> Any:
        return self.held if self.dtype is None else cast(self.held.raw, self.dtype)

    def write(self, new: Any, unrecorded: bool = False) -> None:
        if not unrecorded and is_tracked(new) and current_scope().recording:
            raise GradientError(
                f"forward writes {describe(new)} into a parameter or a buffer, which would drop "
                "its gradient: do that under torch.no_grad(), or write its .detach()"
            )
        self.held.data = numbers(new)
        self.version += 1


class View(Variable):
    """`take(base)`, where `take` only picks or rearranges elements. A write shows in both.

    With `may_copy`, as for a reshape, it is a view only if the layout of the base allows.
    """

    def __init__(
        self, held: Any, base: Variable, take: Callable[[Any], Any], may_copy: bool = False
    ) -> None:
        super().__init__(held)
        self.base, self.take, self.may_copy = base, take, may_copy
        self.seen, self.recording = base.version, current_scope().recording

    def is_copy(self) -> bool:
        if not self.may_copy:
            return False
        return not np.may_share_memory(layout := self.base.layout(), self.take(layout))

    def read(self) -> Any:
        base = self.base.read()
        if self.seen != self.base.version and not self.is_copy():
            with switched(recording=self.recording):  # wherever it is that it is next read
                self.held, self.version = self.take(base), self.version + 1
        self.seen = self.base.version
        return self.held

    def write(self, new: Any, unrecorded: bool = False) -> None:
        if self.is_copy():
            super().write(new, unrecorded)
            return
        base = self.base.read()
        places = self.take(_places(shape := shape_of(base)))
        self.base.write(np.reshape(At(np.ravel(base))[places].set(new), shape), unrecorded)
        if not unrecorded:  # or it is read from the base again, with the gradient that that has
            self.held, self.version, self.seen = new, self.version + 1, self.base.version

    def layout(self) -> Any:
        return np.asarray(self.take(self.base.layout()))


class Detached(View):
    """`base.detach()` or `base.data`: the same numbers, with no gradient."""

    def __init__(self, base: Variable) -> None:
        super().__init__(detached(base.read()), base, detached)

    def write(self, new: Any, unrecorded: bool = False) -> None:
        if is_tracked(new):  # which PyTorch records for this tensor alone
            self.held, self.version = new, self.version + 1
        self.base.write(numbers(new), unrecorded=True)
        self.seen = self.base.version if is_tracked(new) else self.seen


def detached(x: Any) -> Any:
    return x.detach() if isinstance(x, Value) else x


def _places(shape: Shape) -> Any:
    return np.arange(math.prod(shape)).reshape(shape)
