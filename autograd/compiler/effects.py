"""Noticing what a traced function changes besides Values, and undoing it.

Its Python runs once and its program many times. A number or a flag that it sets is set again after
each call. Any other change would silently happen only once, and so is an error.
"""

import pickle
import random
import sys
from collections.abc import Callable
from typing import Any

from autograd.compiler.nodes import Traced
from autograd.compiler.places import Address, Contents, Place, is_same
from autograd.compiler.watch import PLAIN, Watch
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
        self.places, self.contents = list(watch.places), contents
        self.generators = [random, generator(), sys.modules["numpy.random"], *watch.generators]
        self.assigned: dict[Address, tuple[Place, Any]] = {}  # with what each held at first
        self.accept()

    def accept(self) -> None:
        """Take the present as the starting point."""
        self.held = [place.get() for place in self.places]
        self.summaries = [part.summary(part.holder) for part in self.contents]
        self.copies = [part.holder.copy() for part in self.contents]
        self.states = [_accessors(source)[0]() for source in self.generators]

    def check(self) -> None:
        """Note the numbers that have been set since then. Undo any other change, and raise."""
        complaint = None
        for source, state in zip(self.generators, self.states, strict=True):
            get_state, set_state = _accessors(source)
            if pickle.dumps(get_state()) != pickle.dumps(state):  # states hold arrays
                set_state(state)
                complaint = _NO_DRAWS
        changes = list(zip(self.places, self.held, strict=True))
        for part, summary, copy in zip(self.contents, self.summaries, self.copies, strict=True):
            if part.summary(part.holder) == summary:
                continue
            if added := part.added_since(copy):
                changes += [(place, place.held) for place in added]
            else:
                part.refill(copy)
                complaint = f"the function changes {part.path}, but {_NO_STATE}"
        for place, held in changes:
            if is_same(now := place.get(), held):
                continue
            if type(now) in PLAIN or (isinstance(now, Traced) and not now.shape):
                self.assigned.setdefault(place.address, (place, held))
            else:
                place.set(held)
                complaint = f"the function changes {place.path}, but {_NO_STATE}"
        if complaint:
            raise CompileError(complaint)

    def undo(self) -> list[tuple[Place, Any]]:
        """Put the numbers back. Gives each place with what the function had left in it."""
        assignments = [(place, place.get()) for place, _ in self.assigned.values()]
        for place, held in self.assigned.values():
            place.set(held)
        return assignments


def _accessors(source: Any) -> tuple[Callable[[], Any], Callable[[Any], None]]:
    if hasattr(source, "spawn"):  # NumPy's Generator
        bits = source.bit_generator
        return lambda: bits.state, lambda state: setattr(bits, "state", state)
    if hasattr(source, "get_state"):
        return source.get_state, source.set_state
    return source.getstate, source.setstate
