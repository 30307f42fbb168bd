"""The places outside a function that it may read, each with what it held when it was found."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

ABSENT = object()
Address = tuple[int, Any]


@dataclass(eq=False)
class Place:
    """An item `holder[key]`, or else an attribute."""

    holder: Any
    key: Any
    is_item: bool
    path: str
    held: Any = ABSENT

    @property
    def address(self) -> Address:
        return id(self.holder), self.key

    @property
    def can_be_input(self) -> bool:
        kind = type(self.held)
        if kind is np.ndarray or issubclass(kind, np.generic):
            return self.held.dtype.kind in "biuf"
        return kind is float or (kind is int and abs(self.held) < 2**53)

    def get(self) -> Any:
        try:
            if isinstance(self.holder, type):  # as it is stored, not as a descriptor gives it
                return vars(self.holder)[self.key]
            if self.is_item and isinstance(self.holder, dict):  # likewise, with no __missing__
                return dict.get(self.holder, self.key, ABSENT)
            return self.holder[self.key] if self.is_item else getattr(self.holder, self.key)
        except (LookupError, AttributeError, ValueError):
            return ABSENT

    def set(self, new: Any) -> None:
        """Goes past any checks of the holder's own, which a traced number would not survive."""
        bases = [base for base in (dict, list, type) if isinstance(self.holder, base)]
        base = bases[0] if bases else object
        kind = "item" if self.is_item else "attr"
        if new is ABSENT:
            getattr(base, f"__del{kind}__")(self.holder, self.key)
        else:
            getattr(base, f"__set{kind}__")(self.holder, self.key, new)


@dataclass(eq=False)
class Contents:
    """A container or an array as a whole: `summary(holder)` must stay equal to `held`."""

    holder: Any
    summary: Callable[[Any], Any]
    path: str
    held: Any
    alive: Any = None  # the items, if `held` is their ids, so that no other object gets one

    def added_since(self, copy: Any) -> list[Place]:
        """The new keys of a dict that has lost none, as places that were empty."""
        if not isinstance(self.holder, dict) or not copy.keys() <= self.holder.keys():
            return []
        keys = (key for key in self.holder if key not in copy)
        return [Place(self.holder, key, True, f"{key!r} in {self.path}") for key in keys]

    def refill(self, copy: Any) -> None:
        if isinstance(self.holder, np.ndarray):
            self.holder[...] = copy
        elif hasattr(self.holder, "clear"):
            self.holder.clear()
            (self.holder.update if hasattr(self.holder, "update") else self.holder.extend)(copy)


def is_same(x: Any, y: Any) -> bool:
    return x is y or (type(x) is type(y) and type(x) in (int, float, str) and repr(x) == repr(y))


def array_bytes(array: Any) -> Any:
    return array.shape, array.dtype, array.tobytes()


def typed_items(container: Any) -> Any:
    return list(container), list(map(type, container))


def identities(container: Any) -> list[int]:
    return list(map(id, container))
