"""Noticing, while a function is traced, that it reads the clock, a file or the system's entropy."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from autograd.compiler.bytecode import package_of

_MODULES = {"time", "posix", "nt", "io", "_io", "_socket"}
_NAMES = {"datetime.now", "datetime.utcnow", "date.today", "Random.seed", "input"}
_NAMES |= {"start_new_thread", "start_joinable_thread"}
_HARMLESS = {"fspath", "sleep"}
_NO_RESULT = {"importlib", "logging", "warnings"}  # what these do cannot reach a result
# Watching every call slows a trace severalfold, which only a huge one feels.
EVENTS = 100_000


class CallsOutside:
    """`first` names the first such call. Unless `suspected`, only `EVENTS` are looked at."""

    def __init__(self, suspected: bool) -> None:
        self.first: str | None = None
        self.excused = False
        self._left = -1 if suspected else EVENTS

    def during(self, call: Callable[[], Any]) -> Any:
        other: Any = sys.getprofile()
        sys.setprofile(self._event)
        try:
            return call()
        finally:
            sys.setprofile(other if callable(other) else None)
            if hasattr(other, "enable"):  # cProfile's
                other.enable()

    @contextmanager
    def excusing(self) -> Iterator[None]:
        self.excused = True
        try:
            yield
        finally:
            self.excused = False

    def _event(self, frame: Any, event: str, called: Any) -> None:
        self._left -= 1
        if not self._left:
            sys.setprofile(None)
        elif called is print and event != "return":  # it does whatever the terminal needs
            self.excused = event == "c_call"
        elif event == "c_call" and not (self.excused or self.first) and _is_outside(called):
            while frame and package_of(frame.f_globals.get("__name__")) not in _NO_RESULT:
                if frame.f_code is CallsOutside.during.__code__:
                    self.first = called.__qualname__
                    return
                frame = frame.f_back


def _is_outside(function: Any) -> bool:
    if function.__module__ in _MODULES:
        return function.__name__ not in _HARMLESS
    return function.__qualname__ in _NAMES or issubclass(type(function.__self__), io.IOBase)
