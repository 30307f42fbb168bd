"""What a traced function has changed, besides the data and gradients of Values.

Its Python runs once and its program many times. So everything is put back after the trace. What it
assigned to a variable, an attribute or an item is assigned again after each call. Any other change,
such as an append, is an error.
"""

import operator
import re
import threading
import types
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from autograd.compiler.capture.guarding.reader import Reader
from autograd.compiler.capture.guarding.refusals import Refusal
from autograd.compiler.capture.guarding.watch import PLAIN
from autograd.compiler.places import ABSENT, Contents, Place, Use, is_same
from autograd.engine.support.expr import Expr
from autograd.engine.value import Value
from autograd.nests import leaves

# How the names of the methods and functions that change a container begin.
_EDITING = re.compile(
    r"_*(add|append|clear|delitem|difference_|discard|extend|heap|iadd|iconcat|imul|ins|inters"
    r"|ior|move|pop|remove|reverse|rotate|set|sort|symmetric_|update)"
)
_NATIVE = (types.BuiltinMethodType, types.MethodWrapperType, types.MethodDescriptorType)
Snapshot = tuple[dict[Place, Any], list[Contents]]


class Edit(NamedTuple):
    """A change that has been undone. Equal changes have equal outcomes."""

    path: str
    outcome: object
    redo: Callable[[], None]


class Effects:
    def __init__(self, reader: Reader) -> None:
        self.reader, self.watch = reader, reader.watch
        self.stand_ins: dict[Place, Any] = {}
        self.assignments: dict[Place, Any] = {}
        self.complaint: str | None = None
        self.doubtful: dict[object, Edit] = {}  # changes that another thread could have made
        self.is_alone = threading.active_count() == 1

    def put(self, place: Place, stand_in: Any) -> None:
        """Have a place hold something else while the function runs."""
        self.stand_ins[place] = stand_in
        place.set(stand_in)

    def changes(self) -> dict[Place, Any]:
        """The places that hold something new, with what that is."""
        for holder, path, before in list(self.watch.namespaces.values()):
            now = vars(holder) if isinstance(holder, type) else holder
            for key in {**before, **now}:
                if now.get(key, ABSENT) is not before.get(key, ABSENT):
                    self._new_place(holder, key, f"{path}.{key}")
        for part in self.watch.contents.values():
            if id(part.holder) not in self.watch.namespaces:
                for key in part.new_keys():
                    place = self._new_place(part.holder, key, f"{part.path}[{key!r:.30}]")
                    place.held, place.use = ABSENT, Use.READ  # as by `key in holder`
        return {
            place: now
            for place in self.watch.at.values()
            if not is_same(now := place.get(), self.stand_ins.get(place, place.held))
        }

    def _new_place(self, holder: Any, key: Any, path: str) -> Place:
        is_new = (id(holder), key) not in self.watch.at
        place = self.watch.place(holder, key, path, is_item=not isinstance(holder, type))
        if is_new:
            place.use = self.watch.names.get(key, Use.NONE)
        return place

    def undo(self) -> None:
        """Put everything back. If this is interrupted, it can be called again."""
        changes, may_edit = self.changes(), self._may_have_edited()
        for part in self.watch.contents.values():
            is_own = may_edit or isinstance(part.holder, np.ndarray)
            if is_own and id(part.holder) not in self.watch.namespaces and part.is_rearranged():
                self.complaint = (
                    f"{self.reader.line_that_changed(part)} changes {part.path}, but a compiled "
                    "function runs its Python only once, so the change would not repeat. Return "
                    "what you want to keep, or assign it to an attribute"
                )
                after = Contents.of(part.holder, part.path)
                self._doubt(id(part.holder), part.path, after.copy, after.refill)
                part.refill()
                changes = {p: x for p, x in changes.items() if p.holder is not part.holder}
        for place, now in changes.items():
            if self._is_own(place, may_edit):
                self.assignments.setdefault(place, now)
                self._doubt(place.address, place.path, now, partial(place.set, now))
                if place.held is not ABSENT or place.key is not None:  # a context is a copy anyway
                    place.set(place.held)
            elif place.use:
                place.use = Use.READ  # so that its guard fails
        for place, stand_in in self.stand_ins.items():
            if place.get() is stand_in:
                place.set(place.held)

    def _doubt(self, key: object, path: str, new: Any, redo: Callable[[], None]) -> None:
        if not (self.is_alone or any(map(_is_traced, leaves(new)))):
            self.doubtful.setdefault(key, Edit(path, list(map(_outline, leaves(new))), redo))

    def confirm(self, second: "Effects") -> None:
        """Two traces make the same changes. Any other is another thread's, and is given back."""
        foreign = [
            edit
            for ours, theirs in ((self.doubtful, second.doubtful), (second.doubtful, self.doubtful))
            for key, edit in ours.items()
            if key not in theirs or theirs[key].outcome != edit.outcome
        ]
        for edit in foreign:
            edit.redo()
        if foreign:
            raise Refusal(
                f"another thread changed {foreign[0].path} while the function was being compiled: "
                "call it again, or keep what the threads share out of its reach"
            )

    def _may_have_edited(self) -> bool:
        """False if a change to a list, a dict or a set must be the work of another thread."""
        reader = self.reader
        if self.is_alone or reader.edits_items or reader.assigns_any:
            return True
        reached = [x for x in self.watch.seen.values() if x is not operator.add]  # unlike set.add
        names = {x.__name__ for x in reached if isinstance(x, _NATIVE)} | reader.users_names
        return any(map(_EDITING.match, names)) or any(isinstance(x, defaultdict) for x in reached)

    def _is_own(self, place: Place, may_edit: bool) -> bool:
        """Whether this thread can have made the change. Another's must be left as it is."""
        if self.is_alone or self.reader.assigns_any:
            return True
        if place.key == "cell_contents":
            return place.use is not Use.NONE and place.path in self.reader.assigned
        is_item = may_edit and id(place.holder) in self.watch.seen and place.is_item
        return (
            is_item
            or place.key is None
            or place.key in self.reader.assigned
            or place.key in self.watch.cached
        )

    @contextmanager
    def lifted(self) -> Iterator[None]:
        """Put the real numbers back for a while, for code that is not traced."""
        lifted = {p: x for p, x in self.stand_ins.items() if p.get() is x}
        for place in lifted:
            place.set(place.held)
        try:
            yield
        finally:
            for place, stand_in in lifted.items():
                if place.get() is place.held:
                    place.set(stand_in)

    def snapshot(self) -> Snapshot:
        return self.changes(), [part for part in self.watch.contents.values() if part.is_intact()]

    def accept_since(self, snapshot: Snapshot) -> None:
        """Count what has changed since then as having been so from the start."""
        watch, (earlier, intact) = self.watch, snapshot
        changed = [part for part in intact if not part.is_intact()]
        for place, now in self.changes().items():
            if not is_same(earlier.get(place, place), now):
                place.held = now
                if namespace := watch.namespaces.get(id(place.holder)):
                    namespace.before[place.key] = now
                if place.use is Use.READ:
                    watch.follow(now, place.path)
        for part in changed:
            if id(part.holder) in watch.seen and not isinstance(part.holder, type):
                watch.container(part.holder, part.path)
            else:
                watch.contents[id(part.holder)] = Contents.of(part.holder, part.path)


def _is_traced(x: object) -> bool:
    return isinstance(x, Expr) or (isinstance(x, Value) and x.scope.trace is not None)


def _outline(x: object) -> object:
    """What stays the same when `x` is made again."""
    if isinstance(x, (np.ndarray, np.generic)):
        return x.tobytes()
    return repr(x) if type(x) in PLAIN else type(x)
