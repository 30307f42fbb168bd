"""Watching the forward function of a user's op, which the program calls again on every call.

So what it reads needs no guard, and it may call any library. But it runs once more than it would
eagerly, and before the function's assignments are made, and both must be of no consequence.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from autograd.compiler.capture.guarding.effects import Effects
from autograd.compiler.capture.guarding.hook import Hook
from autograd.compiler.capture.guarding.reader import Reader
from autograd.compiler.capture.guarding.refusals import Refusal
from autograd.compiler.capture.guarding.watch import Watch
from autograd.compiler.places import ABSENT, Address, Place, Use
from autograd.engine.op import Op


class Forwards:
    def __init__(self) -> None:
        self._read: dict[Address, Op] = {}
        self._cached: dict[Address, Op] = {}  # places that were empty until a forward filled them
        self._readers: list[Reader] = []

    @contextmanager
    def watching(self, op: Op, hook: Hook, written: set[int]) -> Iterator[None]:
        """`written` has the ids of the Values whose data the function has changed so far."""
        reader = Reader(lambda place: False, is_rerun=True)
        self._readers.append(reader)
        effects, watch = Effects(reader), reader.watch
        watch.follow(op.forward, f"the forward function of {op}")
        outer = hook.on_call, hook.muted
        try:
            hook.on_call, hook.muted = reader.entered, 0
            yield
        finally:
            hook.on_call, hook.muted = outer
            effects.undo()
        if not written.isdisjoint(watch.seen):
            raise Refusal(f"{op} reads a Value that the function has changed: pass it in")
        changed = [place for place in effects.assignments if not _is_new_entry(place, watch)]
        if effects.complaint or changed:
            what = changed[0].path if changed else "a container or an array"
            raise Refusal(f"the forward function of {op} changes {what}: make it a pure function")
        for place, new in effects.assignments.items():
            place.set(new)
            self._cached[place.address] = op
        self._read |= {address: op for address, x in watch.at.items() if x.use is Use.READ}

    def check(self, assignments: dict[Place, Any]) -> None:
        for place in assignments:
            if op := self._read.get(place.address) or self._cached.get(place.address):
                raise Refusal(f"{op} uses {place.path}, which the function changes: pass it in")

    def close(self) -> None:
        for reader in self._readers:
            reader.close()


def _is_new_entry(place: Place, watch: Watch) -> bool:
    """Whether it is a new item of a dict, as when a library remembers a result."""
    return place.held is ABSENT and id(place.holder) in watch.seen
