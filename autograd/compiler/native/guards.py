"""The watched places as tables that native code runs through before each call.

Most guards are one word of memory that must be as it was: a slot, a cell, a size or a class. The
others call one of CPython's getters and compare its answer. Those about the items of a dict are
many, so they run only when the version number in that dict changes.
"""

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

from autograd.compiler.native.llvm import own_function, python_function
from autograd.compiler.places import ABSENT, Contents, Place, is_same, keys_of

# Bytes into a Python object: its class, the size of a list or a dict, and so on.
_CLASS_AT, _SIZE_AT, _CELL_AT, _VERSION_AT, _VALUES_AT = 8, 16, 16, 24, 40
_NAME_AT, _MRO_AT = 24, 344  # into a class
_OLD = {3: 1, 5: 3}  # by the length of a row, the column of what should be found


class Guards:
    def __init__(self, parts: Sequence[Contents], places: Sequence[Place]) -> None:
        self.parts, self.places = parts, places
        self._kept: list[Any] = []  # what the tables point to
        self._tables: list[tuple[Any, list[Any]]] = []  # each with what its rows are about
        words: dict[Any, tuple[int, ...]] = {}
        groups: dict[int, dict[Any, tuple[int, ...]]] = defaultdict(dict)
        guarded: list[Contents | Place] = [*parts, *places]
        holders = {id(x.holder): x.holder for x in guarded}
        group_of = {key: id(_storage(x)) if _has_version(x) else 0 for key, x in holders.items()}
        for x in guarded:
            row = self._place_row(x) if isinstance(x, Place) else self._contents_row(x)
            if len(row) == 3:
                words[x] = row
            else:
                groups[group_of[id(x.holder)]][x] = row
        for kind in (part.holder for part in parts if isinstance(part.holder, type)):
            self._kept += kind.__mro__, kind.__name__
            for address in id(kind) + _MRO_AT, id(kind) + _NAME_AT:
                words[address] = address, ctypes.c_size_t.from_address(address).value, 0
        always = groups.pop(0, {})
        for address, rows in groups.items():
            words[address] = address + _VERSION_AT, 0, self._table(rows, 5).ctypes.data
        self.table = self._table(words, 3)
        self.table[-1, 2] = self._table(always, 5).ctypes.data  # these run on every call

    def _table(self, rows: dict[Any, tuple[int, ...]], width: int) -> Any:
        """As %Word or %Guard in entry.ll, with a last row of zeros."""
        table = np.array([*rows.values(), (0,) * width], np.uint64)
        self._tables.append((table, list(rows)))
        return table

    @functools.cached_property
    def _rows(self) -> dict[Any, Any]:
        return {x: row for table, xs in self._tables for x, row in zip(xs, table, strict=False)}

    @staticmethod
    def can_check(x: Contents | Place) -> bool:
        if isinstance(x, Place):  # the getter of an attribute that is absent would raise
            return x.held is not ABSENT or x.is_item or isinstance(x.holder, type)
        return x.summary in (keys_of, list.__len__) and not isinstance(x.holder, OrderedDict)

    def change(self) -> str | None:
        """What has changed, if anything. An equal number in the place of another is no change."""
        for place in self.places:
            if not is_same(now := place.get(), place.held):
                return f"{place.path} changed"
            if now is not place.held:
                row = self._rows[place]
                place.held, row[_OLD[len(row)]] = now, id(now)
        return next((f"{x.path} changed" for x in self.parts if not x.is_intact()), None)

    def _contents_row(self, part: Contents) -> tuple[int, ...]:
        holder = id(_storage(part.holder))
        if part.summary is not keys_of or not part.is_ordered or not part.held:
            return holder + _SIZE_AT, len(part.copy), 0
        self._kept.append(keys := np.array([len(part.held), *map(id, part.held)], np.uint64))
        return own_function("has_keys"), holder, keys.ctypes.data, 1, False

    def _place_row(self, place: Place) -> tuple[int, ...]:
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
            return id(holder) + _CLASS_AT, answer, 0
        elif type(holder) is types.CellType:
            return id(holder) + _CELL_AT, answer, 0
        elif offset := _slot_offset(type(holder), place.key):
            return id(holder) + offset, answer, 0
        else:
            getter, is_new = "PyObject_GetAttr", True
        return python_function(getter), id(holder), key, answer, is_new


def _storage(holder: Any) -> Any:
    """The dict behind a class's read-only view of its attributes."""
    return gc.get_referents(vars(holder))[0] if isinstance(holder, type) else holder


def _has_version(holder: Any) -> bool:
    """Up to Python 3.13, each change to a dict changes a number in it."""
    if not isinstance(holder, (dict, type)) or sys.version_info >= (3, 14):
        return False
    # But in 3.13, an instance writes its attributes straight into values that its dict points to.
    values = ctypes.c_void_p.from_address(id(_storage(holder)) + _VALUES_AT)
    return sys.version_info < (3, 13) or not values


def _slot_offset(kind: type, name: str) -> int | None:
    """Where an instance keeps one of its `__slots__`: the third word of the slot's PyMemberDef."""
    slot = getattr(kind, name, None)
    if type(slot) is not types.MemberDescriptorType or "__slots__" not in vars(slot.__objclass__):
        return None
    definition = ctypes.c_size_t.from_address(id(slot) + type(slot).__basicsize__ - 8).value
    return ctypes.c_size_t.from_address(definition + 16).value
