"""Calls that are not traced, but made again on every call: output, and lookups in a cache."""

from __future__ import annotations

import functools
import logging
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from autograd.compiler.capture.guarding.trust import is_ours
from autograd.compiler.capture.recorder import Traced
from autograd.engine.support.scope import current_scope, switched
from autograd.engine.value import Value
from autograd.errors import CompileError
from autograd.nests import leaves, map_nest

if TYPE_CHECKING:
    from autograd.compiler.capture.trace import Trace

_LEVELS = "debug", "info", "warning", "error", "critical", "log"
_OUTPUT = [print, warnings.warn]
_OUTPUT += [getattr(owner, name) for owner in (logging, logging.Logger) for name in _LEVELS]


def stand_in_for(function: Any, path: str, trace: Trace) -> Callable[..., Any] | None:
    """What the traced code should call in place of `function`, if anything."""
    if any(function is x for x in _OUTPUT):
        traced = _output
    elif type(function) is functools._lru_cache_wrapper or function is logging.getLogger:
        traced = _lookup
    else:
        return None

    def stand_in(*args: Any, **kwargs: Any) -> Any:
        if current_scope().trace is not trace:  # as in another thread
            return function(*args, **kwargs)
        with trace.unwatched():
            return traced(trace, function, path, args, kwargs)

    for name in "cache_clear", "cache_info", "__wrapped__":
        if hasattr(function, name):
            setattr(stand_in, name, getattr(function, name))
    return stand_in


def _output(trace: Trace, function: Any, path: str, args: Any, kwargs: Any) -> None:
    def as_it_is_now(x: Any) -> Any:
        if isinstance(x, Value):
            return x.peek()  # which is refused, unless it is a constant
        return x.frozen() if isinstance(x, Traced) else x

    trace.output.append((function, map_nest(as_it_is_now, (args, kwargs))))


def _lookup(trace: Trace, function: Any, path: str, args: Any, kwargs: Any) -> Any:
    """The program is valid while the cache gives the same object, however it is cleared."""
    if any(isinstance(x, Value) and x.scope.trace is trace for x in leaves((args, kwargs))):
        raise CompileError(f"the function passes a Value that it computed to {path}, a cache")
    args, kwargs = map_nest(lambda x: x.peek() if isinstance(x, Traced) else x, (args, kwargs))
    call = functools.partial(function, *args, **kwargs)
    with trace.effects.lifted(), switched(trace=None):
        result = call()
    if not is_ours(function.__module__):
        trace.harness.require_same(f"{trace.harness.name(call)}()", result, f"{path}(...)")
    trace.watch.follow(result, f"{path}(...)")
    return result
