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

from autograd.engine.backprop import Record, Tape
from autograd.engine.support.scope import current_scope
from autograd.engine.support.storage import NoGraph, Storage

SMALL_BYTES = 2**18  # a graph whose arrays take no more than this stays whole for good
LATEST = 3  # how many larger ones stay whole
RELEASED = NoGraph(
    "its graph was large, and let go of its arrays once later ones had run backward. Use it before "
    "then, compute it again, or keep it whole with backward(retain_graph=True)"
)


class _Recent(threading.local):
    def __init__(self) -> None:
        self.graphs: deque[list[weakref.ref[Storage]]] = deque()


_recent = _Recent()


def release_older(tape: Tape[Any], retain_graph: bool) -> None:
    """Note that this graph has run backward, and release the one that it pushes out.

    With `retain_graph` it is not noted, and so never released.
    """
    saved = [x for record in tape.values() if record for x in record.saved]
    if sum([x.nbytes for x in saved if type(x) is np.ndarray]) > SMALL_BYTES and not retain_graph:
        _push([node for node, record in tape.items() if record and _holds_arrays(record)])


def _holds_arrays(record: Record[Any]) -> bool:
    return np.ndarray in map(type, record.saved)


def _push(nodes: list[Storage]) -> None:
    if current_scope().trace:
        return
    graphs = _recent.graphs
    graphs.append(list(map(weakref.ref, nodes)))
    if len(graphs) > LATEST:
        oldest = _alive(graphs.popleft())
        for node in oldest and oldest.difference(*map(_alive, graphs)):
            node.forget_graph(RELEASED)


def _alive(graph: list[weakref.ref[Storage]]) -> set[Storage]:
    return {node for ref in graph if (node := ref()) is not None}
