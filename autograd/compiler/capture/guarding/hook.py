"""Being told of each line that this thread is about to run, through `sys.settrace`.

Profilers use another hook, and are left alone. A debugger or a coverage tool that has this one
goes on getting every event.
"""

import ctypes
import functools
import inspect
import sys
import traceback
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from autograd.errors import CompileError

OnLine = Callable[[FrameType], None]
TraceFunction = Callable[..., Any]
_IMPORTING = vars(sys.modules["_frozen_importlib"])
_TAKEN_OVER = (
    "a debugger took over while the function was being compiled, so what it read is not known: "
    "debug the plain function, `step.__wrapped__`"
)


class Hook:
    """`on_call(frame)` gives the function to call before each of the frame's lines, or None.

    It is not asked about frames whose globals have their id in `skipped`.
    """

    def __init__(
        self, on_call: Callable[[FrameType], OnLine | None], skipped: Container[int]
    ) -> None:
        self.on_call, self.skipped = on_call, skipped
        self.muted = 0
        self._thread: Any = None  # CPython's state of this thread, if no other tool is listening
        self._raised: BaseException | None = None
        self._unfinished = 0  # frames whose lines are reported

    def during(self, call: Callable[[], Any]) -> Any:
        other = sys.gettrace()
        if other is not None and not callable(other):
            raise CompileError(_TAKEN_OVER)
        ours = self._tracer(other if other and _is_tracing() else None)

        if other is None and sys.getprofile() is None:
            self._thread = ctypes.c_void_p(_api("PyThreadState_Get", ctypes.c_void_p)())
            self._suspend = _api("PyThreadState_EnterTracing")
            self._resume = _api("PyThreadState_LeaveTracing")

        def traced() -> Any:
            sys.settrace(ours)
            return call()

        try:
            result = sys.call_tracing(traced, ())  # so that it works at a debugger's prompt too
        except BaseException:
            if sys.gettrace() in (ours, None):  # Python drops a hook that raises
                sys.settrace(other)
            raise
        if sys.gettrace() is None and (self._raised or other is None):
            # The hook raised, and that was swallowed, as it is when a generator is being closed.
            sys.settrace(other)
            raise self._raised or KeyboardInterrupt  # nothing else can get in before its `try`
        if sys.gettrace() is not ours:
            raise CompileError(_TAKEN_OVER)
        sys.settrace(other)
        if self._unfinished:
            raise CompileError(_TAKEN_OVER)
        return result

    @contextmanager
    def muting(self) -> Iterator[None]:
        self.muted += 1
        try:
            yield
        finally:
            self.muted -= 1

    def suspended(self, function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        """Make a call with no hook, as Python runs at a third of its speed while there is one."""
        if (thread := self._thread) is None:
            return function(*args)
        try:
            self._suspend(thread)
            self._thread = None  # calls within this one have nothing left to suspend
            return function(*args)
        finally:
            self._thread = thread
            self._resume(thread)

    def _tracer(self, other: TraceFunction | None) -> TraceFunction:
        skipped, entered = self.skipped, self._entered

        def alone(frame: FrameType, event: str, argument: Any) -> Any:
            return None if id(frame.f_globals) in skipped else entered(frame, None)

        def shared(frame: FrameType, event: str, argument: Any) -> Any:
            theirs = other and other(frame, event, argument)
            if sys.gettrace() is other:  # coverage.py puts itself back whenever it is called
                sys.settrace(shared)
            return theirs if id(frame.f_globals) in skipped else entered(frame, theirs)

        return shared if other else alone

    def _entered(self, frame: FrameType, theirs: TraceFunction | None) -> TraceFunction | None:
        if self.muted:
            return theirs
        mutes = frame.f_globals is _IMPORTING or _handles_signal(frame)
        on_line = None if mutes else self._carefully(self.on_call, frame)
        if not (mutes or on_line):
            return theirs
        self.muted += mutes
        self._unfinished += 1

        def local(frame: FrameType, event: str, argument: Any) -> Any:
            nonlocal theirs
            if event == "line" and on_line:
                self._carefully(on_line, frame)
            elif event == "return":
                self.muted -= mutes
                self._unfinished -= 1
            if theirs:
                theirs = theirs(frame, event, argument) or theirs
            return frame.f_trace  # this function, unless a debugger has just replaced it

        return local

    def _carefully(self, listener: Callable[[FrameType], Any], frame: FrameType) -> Any:
        try:
            return listener(frame)
        except BaseException as error:
            self._raised = error
            if isinstance(error, Exception) and not isinstance(error, CompileError):
                self._raised = CompileError(f"what the function reads cannot be told: {error!r}")
            # Python now drops the hook, so another tool would never see these frames end.
            for caller, _ in traceback.walk_stack(frame):
                if caller.f_code is Hook.during.__code__:
                    break
                if caller.f_trace:
                    caller.f_trace(caller, "return", None)
            raise self._raised from None


@functools.cache
def _api(name: str, result: Any = None) -> Any:
    return ctypes.PYFUNCTYPE(result)((name, ctypes.pythonapi))


def _handles_signal(frame: FrameType) -> bool:
    """A handler is no part of the function. It is given the frame that it interrupted."""
    code = frame.f_code
    if code.co_argcount < 2 and not code.co_flags & inspect.CO_VARARGS:
        return False
    given = [frame.f_locals.get(name) for name in code.co_varnames[1 : min(code.co_argcount, 3)]]
    if code.co_flags & inspect.CO_VARARGS:
        rest = frame.f_locals.get(code.co_varnames[code.co_argcount + code.co_kwonlyargcount])
        given += rest if type(rest) is tuple else ()
    return any(x is frame.f_back for x in given)


def _is_tracing() -> bool:
    """False inside a trace function, as at a debugger's prompt, which must not be entered twice."""
    other, events = sys.gettrace(), []
    try:
        sys.settrace(lambda *event: events.append(event[1]))
        (lambda: None)()
    finally:
        sys.settrace(other)
    return bool(events)
