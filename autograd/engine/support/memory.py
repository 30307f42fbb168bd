"""The memory of large graphs that have run backward.

A result keeps its whole graph alive, so `total += loss` in a training loop would keep the arrays
of every step. Only the latest few large graphs are still wanted, to draw or diagnose. Each older
one is released: its nodes keep their data and gradients, and forget what they were computed from.
"""

import functools
import threading
import weakref
from collections import deque
from typing import Any

import numpy as np

from autograd.engine.backprop import Record, Tape
from autograd.engine.support.scope import current_scope
from autograd.engine.support.storage import NoGraph, Storage

SMALL_BYTES = 2**18  # a graph whose arrays take no more than this stays whole for good
LATEST = 3  # how many larger ones stay whole
RELEASED = NoGraph(
    "its graph was large, and let go of its arrays once later ones had run backward. Use it before "
    "then, compute it again, or keep it whole with backward(retain_graph=True)"
)


class _Releasable:
    """Stands between a node and its record, so that the record can be taken away."""

    def __init__(self, record: Record[Any] | None) -> None:
        self.record = record
        self.is_retained = False

    @property
    def has_graph(self) -> bool:
        return self.record is not None

    def __call__(self, node: Storage) -> Record[Any]:
        return self.record or RELEASED(node)


class _Recent(threading.local):
    def __init__(self) -> None:
        self.graphs: deque[list[weakref.ref[_Releasable]]] = deque()


_recent = _Recent()


def release_older(tape: Tape[Any], retain_graph: bool) -> None:
    """Note that this graph has run backward, and release the one that it pushes out.

    With `retain_graph`, no part of this graph is ever released.
    """
    sizes = [x.nbytes for r in tape.values() if r for x in r.saved if type(x) is np.ndarray]
    if (size := sum(sizes)) > SMALL_BYTES:
        _reuse_freed_memory(size.bit_length())
        if not current_scope().trace:
            _push([_holder(x, retain_graph) for x, record in tape.items() if _holds_arrays(record)])


def _holds_arrays(record: Record[Any] | None) -> bool:
    return record is not None and np.ndarray in map(type, record.saved)


def _holder(node: Storage, retain: bool) -> weakref.ref[_Releasable]:
    if not isinstance(node._record, _Releasable):
        node._record = _Releasable(node.record)
    node._record.is_retained |= retain
    return weakref.ref(node._record)


def _push(graph: list[weakref.ref[_Releasable]]) -> None:
    graphs = _recent.graphs
    graphs.append(graph)
    if len(graphs) > LATEST and (oldest := _alive(graphs.popleft())):
        for holder in oldest.difference(*map(_alive, graphs)):
            holder.record = None


def _alive(graph: list[weakref.ref[_Releasable]]) -> set[_Releasable]:
    return {holder for ref in graph if (holder := ref()) and not holder.is_retained}


@functools.cache
def _reuse_freed_memory(log2_bytes: int) -> None:
    """Have the next step reuse this graph's memory, which is several times faster than new pages.

    glibc hands freed memory back to the system once there is twice as much as the largest block
    that it has seen freed, up to 32 MiB. So free one untouched block, sized to the job.
    """
    np.empty(min(2 ** (log2_bytes + 1), 30 * 2**20), np.uint8)
