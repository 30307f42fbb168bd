"""Where an op runs: with gradients on or off, inside which module calls, under which trace."""

from __future__ import annotations

import gc
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any, Literal, Protocol

from autograd.engine.op import Op

Field = Literal["data", "grad"]


class Tracer(Protocol):
    """What a Value asks of the compiler.

    `read` and `write` stand for a Value's `raw` and `raw_grad`, and `lend` for `data` and `grad`,
    whose arrays may be written into. `quickly` runs engine code without watching what it reads.
    `number` gives what stands for a float that is to fill a gradient.
    """

    def apply(self, op: Any, data: Any, settings: Any, named: Any) -> Any: ...
    def quickly(self, function: Any, *args: Any) -> Any: ...
    def paused(self) -> AbstractContextManager[None]: ...
    def trusting(self, is_trusted: Callable[[Any], bool]) -> AbstractContextManager[None]: ...
    def read(self, value: Any, field: Field) -> Any: ...
    def write(self, value: Any, field: Field, data: Any) -> None: ...
    def lend(self, value: Any, field: Field) -> Any: ...
    def number(self, x: float) -> Any:
        return x


class Scope:
    """Each result keeps the scope it was made in, so that pictures can group nodes by module."""

    __slots__ = ("compute", "eager", "module", "parent", "quickly", "recording", "trace")

    def __init__(
        self, parent: Scope | None, module: object, recording: bool, trace: Tracer | None
    ) -> None:
        self.parent = parent
        self.module = module
        self.recording = recording
        self.trace = trace
        self.eager = recording and trace is None  # one test for the float path
        self.compute: Callable[..., Any] = trace.apply if trace else Op.compute
        self.quickly: Callable[..., Any] = trace.quickly if trace else operator.call

    def calls(self) -> list[Scope]:
        """The module calls around this scope, outermost first. Each call has a Scope of its own."""
        calls: list[Scope] = []
        scope: Scope | None = self
        while scope is not None:
            if scope.module is not None:
                calls.append(scope)
            scope = scope.parent
        return calls[::-1]


TOP = Scope(None, None, recording=True, trace=None)
WEIGHTS = Scope(None, None, recording=True, trace=None)  # marks a module's plain Values
_scope = ContextVar("scope", default=TOP)  # so each thread and each task has its own
current_scope = _scope.get


class InnerLabel(str):
    """A label that a layer gives to a step of its own. Unlike a user's, it may be folded away."""


class Tally:
    count = 0


numbers_taken = Tally()  # goes up whenever `.data`, `.item()` or the like leaves a graph behind


def call_inside(
    module: object, function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Any:
    """Call `function`, and mark what it records as one call of `module`."""
    outer, inner = current_scope(), object.__new__(Scope)  # copying is quicker than `__init__`
    inner.parent, inner.module = outer, module
    inner.recording, inner.trace, inner.eager = outer.recording, outer.trace, outer.eager
    inner.compute, inner.quickly = outer.compute, outer.quickly
    token = _scope.set(inner)
    try:
        return function(*args, **kwargs)
    finally:
        _scope.reset(token)


@contextmanager
def switched(**changes: Any) -> Iterator[None]:
    """A block in which `recording` or `trace` has another value."""
    outer = current_scope()
    settings = {"recording": outer.recording, "trace": outer.trace, **changes}
    token = _scope.set(Scope(outer, None, **settings))
    try:
        yield
    finally:
        _scope.reset(token)


def no_grad() -> Any:
    """Record nothing, within a `with` block or a decorated function."""
    return switched(recording=False)


def enable_grad() -> Any:
    """Record again, inside `no_grad`."""
    return switched(recording=True)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the garbage collector, which would keep rescanning a large graph."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
