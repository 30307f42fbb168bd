"""For code that keeps numbers from one training step to the next, as optimizers and layers do.

With these, such code is written once, and need not know whether it is being compiled.
"""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

import numpy as np

from autograd.engine.support.expr import Expr
from autograd.engine.support.scope import current_scope, switched
from autograd.engine.value import Value
from autograd.errors import CompileError

_may_branch = ContextVar("may_branch", default=True)
_may_flush = ContextVar("may_flush", default=True)


class Hyperparameter(Value):
    """A number that is adjusted between steps instead of being trained, such as a learning rate.

    Giving it new `data` never makes a function that computes with it compile again.
    """

    __slots__ = ()

    def __init__(self, number: float = 0.0) -> None:
        super().__init__(number, requires_grad=False)


@contextmanager
def initializing(sources: Iterable[Value] = ()) -> Iterator[None]:
    """Make state on its first use. The block is set-up, and no part of the step that it is in.

    So it records no graph, and a compiled step does not repeat it. `sources` are the Values whose
    numbers it copies, if any.
    """
    trace = current_scope().trace
    is_stale = any(isinstance(x.raw, Expr) and x.raw.op for x in sources)
    with trace.paused() if trace else nullcontext(), switched(recording=False, trace=None):
        yield
    if is_stale:  # it copied the numbers from before this call: right for the compiler's next try
        raise CompileError("the function changed some state and then rebuilt it: call it again")


def may_branch() -> bool:
    """Whether to test the data for a quicker path. If not, take the one that suits all data.

    A function that is exported for a page cannot be compiled again when its data takes a turn.
    """
    return _may_branch.get()


def without_branches() -> AbstractContextManager[None]:
    return _set(_may_branch, False)


def with_branches() -> AbstractContextManager[None]:
    return _set(_may_branch, True)


def may_compile() -> bool:
    """Whether code could gain by compiling a part of itself. It cannot, in a compiled function."""
    return not current_scope().trace


def may_flush_to_zero(value: Value) -> None:
    """Say that subnormal numbers in `value` are as good as zero. Arithmetic on them is slow.

    They become zero where that is free, as it is in a fused loop. NumPy would need three more
    passes over the array, and so leaves them.
    """
    if current_scope().trace and value.shape and _may_flush.get():
        data = value.data
        data[...] = np.where(abs(data) < np.finfo(value.dtype).tiny, 0, data)


def keeping_subnormals() -> AbstractContextManager[None]:
    """Overrule `may_flush_to_zero`, for compiled code that must give NumPy's very bits."""
    return _set(_may_flush, False)


@contextmanager
def _set(flag: ContextVar[bool], is_on: bool) -> Iterator[None]:
    token = flag.set(is_on)
    try:
        yield
    finally:
        flag.reset(token)
