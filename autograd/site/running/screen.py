"""The page's results, as Python sees them."""

import io
import json
from collections.abc import Callable

MOST_PRINTED = 50_000  # characters in a run, so that a loop cannot swamp the page


class Screen(io.TextIOBase):
    """Shows outputs as they come. What is written to it is shown as printed text."""

    def __init__(self, send: Callable[[str], None]) -> None:
        self._send = send
        self._room = MOST_PRINTED

    def show(self, kind: str, **content: object) -> None:
        self._send(json.dumps({"kind": kind, **content}))

    def write(self, text: str) -> int:
        if text and self._room > 0:
            self.show("printed", text=text[: self._room])
            self._room -= len(text)
            if self._room <= 0:
                self.show("note", text=f"Only the first {MOST_PRINTED:,} characters are shown.")
        return len(text)
