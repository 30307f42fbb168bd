"""Matching the columns of pandas frames by name."""

from collections.abc import Hashable
from typing import Any

from autograd import DataError
from nn.tables import Array

Columns = tuple[Hashable, ...] | None


def column_names(data: Any) -> Columns:
    """None for anything but a frame of several columns, or if they are just numbered in order."""
    names = tuple(getattr(data, "columns", ()))
    return names if len(names) > 1 and names != tuple(range(len(names))) else None


def in_order(array: Array, names: Columns, wanted: Columns) -> Array:
    """`array`, whose columns are called `names`, with its columns in the order of `wanted`."""
    if names is None or wanted is None or names == wanted:
        return array
    positions, needed = {name: i for i, name in enumerate(names)}, set(wanted)
    if positions.keys() != needed:
        missing = [name for name in wanted if name not in positions]
        extra = [name for name in names if name not in needed]
        raise DataError(
            f"the columns are not those that the model was trained on: missing {missing!s:.300}, "
            f"extra {extra!s:.300}. Select or rename them, or pass .to_numpy() to go by position"
        )
    if not len(positions) == len(names) == len(wanted):
        raise DataError(
            "the columns are in another order than in training, and some share a name, so they "
            "cannot be matched: give each column a name of its own"
        )
    return array.take([positions[name] for name in wanted], 1)
