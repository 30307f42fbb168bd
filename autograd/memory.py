"""Letting go of large graphs that have run backward.

A result keeps its whole graph alive, so `total += loss` in a training loop would keep the arrays
of every step. Only the latest few large graphs are still wanted, to draw or diagnose. Each older
one is released: its nodes keep their data and gradients, and forget what they were computed from.
"""

import threading
import weakref
from collections import deque
from typing import Any

import numpy as np

from autograd.backprop import Record

SMALL_BYTES = 2**18  # a graph whose arrays take no more than this stays whole for good
LATEST = 3  # how many larger ones stay whole
RELEASED = (
    "its graph was large, and let go of its arrays once later ones had run backward. Use it before "
    "then, compute it again, or keep it whole with backward(retain_graph=True)"
)


class _Recent(threading.local):
    def __init__(self) -> None:
        self.graphs: deque[list[weakref.ref[Any]]] = deque()


_recent = _Recent()


def release_older(order: dict[Any, Record | None]) -> None:
    """Note that this graph has run backward, and release the one that it pushes out."""
    records = [record for record in order.values() if record]
    arrays = [x for record in records for x in record.saved if type(x) is np.ndarray]
    if sum([x.nbytes for x in arrays]) <= SMALL_BYTES:
        return
    graphs = _recent.graphs
    graphs.append([weakref.ref(node) for node, record in order.items() if _holds_arrays(record)])
    if len(graphs) > LATEST and (
        kept := [node for ref in graphs.popleft() if (node := ref()) is not None]
    ):
        still_used = {ref() for graph in graphs for ref in graph}
        for node in kept:
            if node not in still_used:
                node.forget_graph(RELEASED)


def _holds_arrays(record: Record | None) -> bool:
    return record is not None and np.ndarray in map(type, record.saved)
