"""Pickling and deep-copying a graph of any depth.

Both recurse into whatever an object refers to. So a result first lists its ancestors, inputs
before the results that use them, and each of those then refers only to what is already copied.
"""

import threading
import weakref
from typing import Any

from autograd.scope import TOP

_copying = threading.local()


class _Listed:
    """The ancestors that are being copied right now. It is copied last, which ends the listing."""

    def __init__(self, nodes: list[Any]) -> None:
        self.ids = set(map(id, nodes))

    def __reduce__(self) -> Any:
        self.ids.clear()
        return tuple, ()


def reduce_value(value: Any) -> Any:
    listed = _copying.listed() if hasattr(_copying, "listed") else None
    first: tuple[Any, ...] = ()
    if value.has_graph and not (listed and id(value) in listed.ids):
        ancestors = _ancestors(value)
        first = (ancestors, _Listed(ancestors))
        _copying.listed = weakref.ref(first[1])
    fields = {
        "_data": value._data,
        "_grad": value._grad,
        "_sealed": getattr(value, "_sealed", True),
        "label": value.label,
        "requires_grad": value.requires_grad,
    }
    record = value.record if value.has_graph else None
    if value.op and not record:
        fields |= {"op": value.op, "_record": value._record}
    return _blank, (type(value), first, record), (getattr(value, "__dict__", None), fields)


def _blank(kind: Any, ancestors: object, record: Any) -> Any:
    value = object.__new__(kind)._start(None, record)
    value.scope = TOP  # a copy belongs to no module call
    return value


def _ancestors(root: Any) -> list[Any]:
    order, seen = [], {root}
    path = [(root, iter(root.inputs))]
    while path:
        source = next((x for x in path[-1][1] if x not in seen), None)
        if source is None:
            order.append(path.pop()[0])
        else:
            seen.add(source)
            path.append((source, iter(source.inputs if source.has_graph else ())))
    return order[:-1]
