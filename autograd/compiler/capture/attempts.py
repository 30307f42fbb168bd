"""Tracing for an export, which cannot learn from later calls which arrays should be inputs."""

import contextvars
from collections.abc import Callable
from typing import TypeVar

from autograd.compiler.capture.guarding.refusals import Refusal
from autograd.errors import CompileError

Result = TypeVar("Result")


def either_way(attempt: Callable[[bool], Result]) -> Result:
    """`attempt(every_array)`, with plain arrays built in or, if that fails, with each an input.

    An array must be an input to be indexed by data or written into, and must not be one for
    np.asarray. Each try has a context of its own, so Ctrl-C cannot leave this one in mid-trace.
    """
    try:
        return contextvars.copy_context().run(attempt, False)
    except Refusal:
        raise
    except CompileError:
        return contextvars.copy_context().run(attempt, True)
