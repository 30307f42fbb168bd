"""The places outside a function that it may read, each with what it held when it was found."""

from __future__ import annotations

import enum
from collections import OrderedDict, deque
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd.engine.value import Value
from autograd.errors import CompileError

ABSENT = object()
Address = tuple[int, Any]
MAX_COMPARED_BYTES = 2**22
_BASES = (OrderedDict, dict, list, set, deque, bytearray, type, object)


class Use(enum.IntEnum):
    """How much the function may depend on what a place held."""

    NONE = 0
    GLANCED = 1  # a module looked for its layers and parameters, and this is neither
    ASSIGNED = 2
    READ = 3


@dataclass(eq=False, slots=True)
class Place:
    """An item `holder[key]`, or else an attribute."""

    holder: Any
    key: Any
    is_item: bool
    path: str
    held: Any = ABSENT
    use: Use = Use.NONE
    is_replaced: bool = False  # by a stand-in, while the function is traced

    @property
    def address(self) -> Address:
        return id(self.holder), self.key

    def get(self) -> Any:
        """What is stored there, without running any code of the holder's own."""
        holder = self.holder
        try:
            if not self.is_item:
                if isinstance(holder, type):
                    return vars(holder)[self.key]
                return object.__getattribute__(holder, self.key)
            if isinstance(holder, dict):
                return dict.get(holder, self.key, ABSENT)
            return (
                holder.get() if type(holder) is ContextVar else list.__getitem__(holder, self.key)
            )
        except (LookupError, AttributeError, ValueError):
            return ABSENT

    def set(self, new: Any) -> None:
        """Goes past any checks of the holder's own, which ran when the function was traced."""
        if type(self.holder) is ContextVar:
            self.holder.set(new)
            return
        base: Any = base_of(self.holder)
        if new is not ABSENT:
            (base.__setitem__ if self.is_item else base.__setattr__)(self.holder, self.key, new)
        elif self.get() is not ABSENT:
            (base.__delitem__ if self.is_item else base.__delattr__)(self.holder, self.key)

    def holds_no_part(self) -> bool:
        return not is_part(self.get())


@dataclass(eq=False)
class Contents:
    """A container or an array as a whole: `summary(holder)` must stay equal to `held`."""

    holder: Any
    path: str
    summary: Callable[[Any], Any]
    held: Any
    copy: Any  # which also keeps the items alive, so that no other object gets one of their ids
    is_ordered: bool = True  # if not, it is enough that a dict has as many keys as it had

    @classmethod
    def of(cls, holder: Any, path: str) -> Contents:
        if isinstance(holder, np.ndarray):
            if holder.nbytes > MAX_COMPARED_BYTES:
                raise CompileError(
                    f"the function can read {path}, an array too large to check for changes on "
                    "every call: pass it as an argument"
                )
            return cls(holder, path, array_bytes, array_bytes(holder), np.array(holder))
        if isinstance(holder, (dict, type)):
            items = (
                vars(holder).items() if isinstance(holder, type) else base_of(holder).items(holder)
            )
            return cls(holder, path, keys_of, keys_of(holder), dict(items))
        summary: Callable[[Any], Any] = list.__len__ if isinstance(holder, list) else identities
        return cls(holder, path, summary, summary(holder), list(base_of(holder).__iter__(holder)))

    def is_intact(self) -> bool:
        return bool(self.summary(self.holder) == self.held)

    def new_keys(self) -> list[Any]:
        is_grown = self.summary is keys_of and not self.is_rearranged()
        return list(keys_of(self.holder)[len(self.held) :]) if is_grown else []

    def is_rearranged(self) -> bool:
        """Whether it has changed in a way that assigning to items would not do."""
        if self.summary is keys_of:
            return bool(keys_of(self.holder)[: len(self.held)] != self.held)
        return not self.is_intact()

    def refill(self) -> None:
        holder, base = self.holder, base_of(self.holder)
        if isinstance(holder, np.ndarray):
            holder[...] = self.copy
            return
        base.clear(holder)
        if isinstance(holder, dict):
            for key, item in self.copy.items():
                base.__setitem__(holder, key, item)
        else:
            (base.update if base is set else base.extend)(holder, self.copy)


def base_of(holder: Any) -> Any:
    """The built-in class whose methods really store what `holder` holds."""
    for base in _BASES:
        if isinstance(holder, base):
            return base


def is_same(x: Any, y: Any) -> bool:
    return x is y or (type(x) is type(y) and type(x) in (int, float, str) and repr(x) == repr(y))


def is_data(x: Any) -> bool:
    """Whether it is a number or an array that a program could take as an input."""
    kind = type(x)
    if kind is np.ndarray or issubclass(kind, np.generic):
        return x.dtype.kind in "biuf"
    return kind is float or (kind is int and abs(x) < 2**53)


def is_part(x: Any, depth: int = 0) -> bool:
    """Whether a module could take it for a layer or a parameter, or find one in it."""
    if isinstance(x, (dict, list, tuple)):
        items = dict.values(x) if isinstance(x, dict) else x
        return depth > 8 or callable(x) or any(is_part(item, depth + 1) for item in items)
    if isinstance(x, Value):
        return x.op is None
    return callable(x)


def keys_of(holder: Any) -> tuple[Any, ...]:
    return tuple(vars(holder) if isinstance(holder, type) else base_of(holder).keys(holder))


def array_bytes(array: Any) -> Any:
    return array.shape, array.dtype, np.ndarray.tobytes(array)


def identities(container: Any) -> list[int]:
    return list(map(id, base_of(container).__iter__(container)))
