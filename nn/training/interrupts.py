"""Making Ctrl-C wait until a training step is complete."""

import signal
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any, Self, TypeVar

Result = TypeVar("Result")


class Interrupts:
    """Inside its `with` block, Ctrl-C takes effect only at `deliver()`, or on leaving."""

    def __init__(self) -> None:
        self.pending = False
        self._may_force = False
        self._handler: Callable[[int, FrameType | None], Any] | None = None

    def __enter__(self) -> Self:
        handler = signal.getsignal(signal.SIGINT)
        if callable(handler) and threading.current_thread() is threading.main_thread():
            self._handler = handler
            signal.signal(signal.SIGINT, self._note)
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if signal.getsignal(signal.SIGINT) == self._note:  # a callback may have set its own
            signal.signal(signal.SIGINT, self._handler)
        if kind is None or issubclass(kind, Exception):  # which a forced Ctrl-C may have caused
            self.deliver()

    def _note(self, number: int, frame: FrameType | None) -> None:
        if self.pending and self._may_force and self._handler:
            self._may_force = False  # a third one must not cut the clearing up short
            # The first stays pending, as Python drops an exception raised during a `__del__`.
            self._handler(number, frame)
        else:
            self.pending = True

    def deliver(self) -> None:
        """Call the program's own handler, which as a rule raises KeyboardInterrupt."""
        if self.pending and self._handler:
            self.pending = False
            self._handler(signal.SIGINT, None)

    def interruptibly(self, function: Callable[..., Result], *args: Any) -> Result:
        """Call code that may never end, such as the user's: a second Ctrl-C does not wait."""
        self._may_force = True
        try:
            return function(*args)
        finally:
            self._may_force = False
