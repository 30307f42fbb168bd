"""Noticing what a traced function does besides computing, and undoing it.

Its Python runs once and its program many times, so such a thing would silently happen only once.
"""

import pickle
import random
import sys
from collections.abc import Callable
from typing import Any

from autograd.compiler.places import Contents, is_same
from autograd.compiler.watch import Watch
from autograd.errors import CompileError
from autograd.random import generator

_NO_STATE = (
    "a compiled function runs its Python only once, so the change would not repeat. Return what "
    "you want to keep, or keep it in a Value and change its .data"
)
_NO_DRAWS = (
    "the function draws from a NumPy or Python random generator, and compiled, it would reuse "
    "the same numbers for ever: pass them in as an argument, or use autograd.random.uniform"
)


class Effects:
    """What the watched places and the random generators hold, to compare with later."""

    def __init__(self, watch: Watch, contents: list[Contents]) -> None:
        self.places, self.contents = watch.places, contents
        self.generators = [random, generator(), sys.modules["numpy.random"], *watch.generators]
        self.accept()

    def accept(self) -> None:
        """Take the present as the starting point."""
        self.held = [place.get() for place in self.places]
        self.summaries = [part.summary(part.holder) for part in self.contents]
        self.copies = [part.holder.copy() for part in self.contents]
        self.states = [_accessors(source)[0]() for source in self.generators]

    def check(self) -> None:
        """Undo whatever has changed since then, and raise if anything had."""
        complaint = None
        for source, state in zip(self.generators, self.states, strict=True):
            get_state, set_state = _accessors(source)
            if pickle.dumps(get_state()) != pickle.dumps(state):  # states hold arrays
                set_state(state)
                complaint = _NO_DRAWS
        for part, summary, copy in zip(self.contents, self.summaries, self.copies, strict=True):
            if part.summary(part.holder) != summary:
                _refill(part.holder, copy)
                complaint = f"the function changes {part.path}, but {_NO_STATE}"
        for place, held in zip(self.places, self.held, strict=True):
            if not is_same(place.get(), held):
                place.set(held)
                complaint = f"the function changes {place.path}, but {_NO_STATE}"
        if complaint:
            raise CompileError(complaint)


def _accessors(source: Any) -> tuple[Callable[[], Any], Callable[[Any], None]]:
    if hasattr(source, "bit_generator") and not isinstance(source, type(sys)):
        bits = source.bit_generator
        return lambda: bits.state, lambda state: setattr(bits, "state", state)
    if hasattr(source, "get_state"):
        return source.get_state, source.set_state
    return source.getstate, source.setstate


def _refill(holder: Any, copy: Any) -> None:
    if hasattr(holder, "shape"):
        holder[...] = copy
    else:
        holder.clear()
        (holder.update if hasattr(holder, "update") else holder.extend)(copy)
