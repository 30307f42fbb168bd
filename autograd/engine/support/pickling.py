"""Pickling and deep-copying a graph of any depth.

Both recurse into whatever an object refers to. So a result first lists its ancestors in
topological order, and each of those then refers only to what is already copied.
"""

import threading
import weakref
from collections.abc import Sequence
from typing import Any

from autograd.engine.backprop import Record, topological_order
from autograd.engine.support.scope import TOP
from autograd.engine.support.storage import Storage, blank

_copying = threading.local()


class Pickling(Storage):
    __slots__ = ()

    def __reduce__(self) -> tuple[Any, ...]:
        listed = _copying.listed() if hasattr(_copying, "listed") else None
        first: tuple[Any, ...] = ()
        if self.has_graph and not (listed and id(self) in listed.ids):
            ancestors = topological_order(self, _inputs)[:-1]
            first = (ancestors, _Listed(ancestors))
            _copying.listed = weakref.ref(first[1])
        record = self.record if self.has_graph else None
        names = ["_data", "_grad", "_exposed", "label", "requires_grad"]
        if record is None:  # a leaf, or a result that says why it has no graph
            names += ["op", "_record"]
        fields = {name: getattr(self, name, None) for name in names}
        return _rebuilt, (type(self), first, record), (getattr(self, "__dict__", None), fields)


class _Listed:
    """The ancestors that are being copied right now. It is copied after them, and then empties."""

    def __init__(self, nodes: Sequence[Storage]) -> None:
        self.ids = set(map(id, nodes))

    def __reduce__(self) -> tuple[Any, ...]:
        self.ids.clear()
        return tuple, ()


def _inputs(node: Storage) -> list[Any]:
    record = node.record if node.has_graph else None
    return [x for x in record.operands if isinstance(x, Storage)] if record else []


def _rebuilt(kind: type[Storage], ancestors: object, record: Record[Any] | None) -> Storage:
    value = blank(kind)._start(None, record)
    value.scope = TOP  # a copy belongs to no module call
    return value
