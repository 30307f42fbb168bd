"""A progress bar for terminals and notebooks. Nothing is written to a pipe or a file."""

import shutil
import sys
import time
from typing import Self, TextIO

PAUSE = 0.2  # seconds before the first drawing, and between drawings
WIDTH = 20


def _watched_stream() -> TextIO | None:
    if type(sys.stdout).__module__.startswith("ipykernel"):
        return sys.stdout  # a notebook paints stderr as a warning
    return sys.stderr if sys.stderr and sys.stderr.isatty() else None


class Progress:
    """One line, redrawn after a carriage return, which a notebook shows with no widgets."""

    def __init__(self, enabled: bool = True) -> None:
        self.stream = _watched_stream() if enabled else None
        self.due = time.monotonic() + PAUSE
        self.line = ""
        self.drawn = 0  # how many columns have been written on

    def show(self, done: float, total: float, text: str) -> None:
        filled = round(WIDTH * min(done / total, 1)) if total else 0
        self.line = f"{'━' * filled:┄<{WIDTH}}  {text}"
        if time.monotonic() >= self.due:
            self._draw(end="")

    def _draw(self, end: str) -> None:
        if self.stream:
            line = self.line.ljust(self.drawn)
            if self.stream is sys.stderr:  # a line that wraps cannot be redrawn
                line = line[: shutil.get_terminal_size().columns - 1]
            print("\r" + line, end=end, file=self.stream, flush=True)
            self.drawn, self.due = len(line), time.monotonic() + PAUSE

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.drawn:
            self._draw(end="\n")
