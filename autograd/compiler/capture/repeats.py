"""Calls that are not traced, but made again on every call: output, and lookups in a cache."""

import functools
import logging
import warnings
from collections.abc import Callable
from typing import Any

from autograd.compiler.capture.guarding.effects import Effects
from autograd.compiler.capture.guarding.trust import is_ours
from autograd.compiler.capture.symbolic.recorder import Traced
from autograd.compiler.native.harness import Harness
from autograd.engine.support.scope import Tracer, current_scope, switched
from autograd.engine.value import Value
from autograd.errors import CompileError
from autograd.nests import leaves, map_nest

_LEVELS = "debug", "info", "warning", "error", "critical", "log"
_OUTPUT = [print, warnings.warn]
_OUTPUT += [getattr(owner, name) for owner in (logging, logging.Logger) for name in _LEVELS]


class Repeats:
    def __init__(self, trace: Tracer, harness: Harness, effects: Effects) -> None:
        self.trace, self.harness, self.effects = trace, harness, effects
        self.output: list[tuple[Callable[..., object], Any]] = []  # each with its arguments

    def stand_in_for(self, function: Any, path: str) -> Callable[..., Any] | None:
        """What the traced code should call in place of `function`, if anything."""
        if any(function is x for x in _OUTPUT):
            traced = self._output
        elif type(function) is functools._lru_cache_wrapper or function is logging.getLogger:
            traced = self._lookup
        else:
            return None

        def stand_in(*args: Any, **kwargs: Any) -> Any:
            if current_scope().trace is not self.trace:  # as in another thread
                return function(*args, **kwargs)
            with self.effects.reader.hook.muting():
                return traced(function, path, args, kwargs)

        for name in "cache_clear", "cache_info", "__wrapped__":
            if hasattr(function, name):
                setattr(stand_in, name, getattr(function, name))
        return stand_in

    def _output(self, function: Any, path: str, args: Any, kwargs: Any) -> None:
        def as_it_is_now(x: Any) -> Any:
            if isinstance(x, Value):
                return x.peek()  # which is refused, unless it is a constant
            return x.frozen() if isinstance(x, Traced) else x

        self.output.append((function, map_nest(as_it_is_now, (args, kwargs))))

    def _lookup(self, function: Any, path: str, args: Any, kwargs: Any) -> Any:
        """The program is valid while the cache gives the same object, however it is cleared."""
        if any(
            isinstance(x, Value) and x.scope.trace is self.trace for x in leaves((args, kwargs))
        ):
            raise CompileError(f"the function passes a Value that it computed to {path}, a cache")
        args, kwargs = map_nest(lambda x: x.peek() if isinstance(x, Traced) else x, (args, kwargs))
        call = functools.partial(function, *args, **kwargs)
        with self.effects.lifted(), switched(trace=None):
            result = call()
        if not is_ours(function.__module__):
            self.harness.require_same(f"{self.harness.name(call)}()", result, f"{path}(...)")
        self.effects.watch.follow(result, f"{path}(...)")
        return result
