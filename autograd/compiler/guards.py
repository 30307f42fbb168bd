"""The watched places as a table that native code runs through, at a few nanoseconds each."""

import types
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd.compiler.lower.native import python_function
from autograd.compiler.places import ABSENT, Contents, Place, is_same

_ANSWER = 3  # the column of what a getter should give


class Guards:
    def __init__(self, sizes: Sequence[Contents], places: Sequence[Place]) -> None:
        self.sizes, self.places = sizes, places
        self._holders = [_holder(place) for place in places]
        rows = [*map(_size_row, sizes), *map(_place_row, places, self._holders), (0,) * 5]
        self.table = np.array(rows, np.uint64)

    def change(self) -> str | None:
        """What has changed, if anything. An equal number in the place of another is no change."""
        for row, place in enumerate(self.places, len(self.sizes)):
            if not is_same(now := place.get(), place.held):
                return f"{place.path} changed"
            if now is not place.held:
                place.held, self.table[row, _ANSWER] = now, id(now)
        return next((f"{x.path} changed" for x in self.sizes if len(x.holder) != x.held), None)


def _holder(place: Place) -> Any:
    return vars(place.holder) if isinstance(place.holder, type) else place.holder


def _size_row(part: Contents) -> tuple[int, ...]:
    getter = "PyDict_Size" if type(part.holder) is dict else "PyObject_Size"
    return python_function(getter), id(part.holder), 0, part.held, False


def _place_row(place: Place, holder: Any) -> tuple[int, ...]:
    key, is_new = id(place.key), False
    if isinstance(holder, dict) and place.is_item:
        getter = "PyDict_GetItemWithError"
    elif isinstance(holder, list) and place.is_item:
        getter, key = "PyList_GetItem", place.key
    elif place.key == "__code__":
        getter = "PyFunction_GetCode"
    else:
        quicker = {types.CellType: "PyCell_Get", types.MappingProxyType: "PyObject_GetItem"}
        getter, is_new = quicker.get(type(holder), "PyObject_GetAttr"), True
    answer = 0 if place.held is ABSENT else id(place.held)
    return python_function(getter), id(holder), key, answer, is_new
