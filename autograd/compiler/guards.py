"""The watched places as a table that native code runs through, at a few nanoseconds each."""

import ctypes
import functools
import gc
import sys
import types
from collections import OrderedDict, defaultdict
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np

from autograd.compiler.lower.native import own_function, python_function
from autograd.compiler.places import ABSENT, Contents, Place, is_same, keys_of

Row = tuple[int, int, int, int, bool]  # as %Guard in entry.ll
_ANSWER = 3  # the column of what a getter should give
_SKIP = 1  # in place of a getter: skip some rows if a dict has not been touched since they passed
_VERSION_AT = 24  # bytes into a dict


class Guards:
    def __init__(self, parts: Sequence[Contents], places: Sequence[Place]) -> None:
        self.parts = parts
        self.rows: dict[Place, int] = {}
        self._kept: list[Any] = []  # what the table points to
        # The globals of a module and the attributes of a class seldom change, and are many.
        groups: dict[int, list[Contents | Place]] = defaultdict(list)
        for x in (*parts, *places):
            groups[id(_storage(x.holder)) if _has_version(x.holder) else 0].append(x)
        rows: list[Row] = []
        for address, group in groups.items():
            if address:
                rows.append((_SKIP, address + _VERSION_AT, len(group), 0, False))
            for x in group:
                if isinstance(x, Place):
                    self.rows[x] = len(rows)
                rows.append(self._place_row(x) if isinstance(x, Place) else _contents_row(x))
        self.table = np.array([*rows, (0,) * 5], np.uint64)

    @staticmethod
    def can_check(x: Contents | Place) -> bool:
        if isinstance(x, Place):  # the getter of an attribute that is absent would raise
            return x.held is not ABSENT or x.is_item or isinstance(x.holder, type)
        return x.summary in (keys_of, list.__len__) and not isinstance(x.holder, OrderedDict)

    def change(self) -> str | None:
        """What has changed, if anything. An equal number in the place of another is no change."""
        for place, row in self.rows.items():
            if not is_same(now := place.get(), place.held):
                return f"{place.path} changed"
            if now is not place.held:
                place.held, self.table[row, _ANSWER] = now, id(now)
        return next((f"{x.path} changed" for x in self.parts if not x.is_intact()), None)

    def _place_row(self, place: Place) -> Row:
        holder, key, is_new = _storage(place.holder), id(place.key), False
        answer = 0 if place.held is ABSENT else id(place.held)
        if type(holder) is ContextVar:
            self._kept.append(holder := functools.partial(holder.get, *[ABSENT] * (not answer)))
            getter, answer, is_new = "PyObject_CallNoArgs", id(place.held), True
        elif place.is_item or holder is not place.holder:
            is_list = isinstance(holder, list)
            getter = "PyList_GetItem" if is_list else "PyDict_GetItemWithError"
            key = place.key if is_list else key
        elif place.key == "__code__":
            getter = "PyFunction_GetCode"
        elif place.key == "__dict__" and type(holder).__dictoffset__:
            getter, key, is_new = "PyObject_GenericGetDict", 0, True
        elif place.key == "__class__":
            getter, is_new = "PyObject_Type", True
        elif type(holder) is types.CellType:
            getter, is_new = "PyCell_Get", True
        elif offset := _slot_offset(type(holder), place.key):
            return own_function("word_at"), id(holder), offset, answer, False
        else:
            getter, is_new = "PyObject_GetAttr", True
        return python_function(getter), id(holder), key, answer, is_new


def _contents_row(part: Contents) -> Row:
    if part.summary is keys_of:
        return own_function("has_keys"), id(_storage(part.holder)), id(part.held), 1, False
    return python_function("PyList_Size"), id(part.holder), 0, part.held, False


def _storage(holder: Any) -> Any:
    """The dict behind a class's read-only view of its attributes."""
    return gc.get_referents(vars(holder))[0] if isinstance(holder, type) else holder


def _has_version(holder: Any) -> bool:
    """Up to Python 3.13, each change to the dict of a module or a class changes a number in it."""
    is_module = type(holder) is dict and "__spec__" in holder
    return sys.version_info < (3, 14) and (is_module or isinstance(holder, type))


@functools.lru_cache(maxsize=256)
def _slot_offset(kind: type, name: str) -> int | None:
    """Where an instance keeps one of its `__slots__`: the third word of the slot's PyMemberDef."""
    slot = getattr(kind, name, None)
    if type(slot) is not types.MemberDescriptorType or "__slots__" not in vars(slot.__objclass__):
        return None
    definition = ctypes.c_size_t.from_address(id(slot) + type(slot).__basicsize__ - 8).value
    return ctypes.c_size_t.from_address(definition + 16).value
