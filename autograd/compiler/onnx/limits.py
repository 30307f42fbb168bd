"""Finding the batch sizes at which a test such as `len(x) > limit` comes out the other way."""

import contextvars
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

import numpy as np

from autograd.compiler.capture.lengths.rows import FEWEST_ROWS
from autograd.compiler.capture.padded import PaddedTrace
from autograd.compiler.graph.builder import Graph
from autograd.compiler.graph.nodes import Node, check_op
from autograd.compiler.native.harness import Harness
from autograd.compiler.onnx.batches import evaluated
from autograd.engine.backprop import topological_order
from autograd.engine.support.scope import current_scope

HUGE = 2**24  # rows
EVERY_SIZE_BELOW = 2**17


def limits(function: Callable[..., Any], batch: list[Any], have_rows: list[bool]) -> set[int]:
    """Trace with a symbol for the length, and give the first size that fails each test of it.

    `have_rows` says which of the arguments in `batch` have the rows, on their first axis.
    """
    pairs = list(zip(batch, have_rows, strict=True))
    size = next(len(x) for x, has_rows in pairs if has_rows)
    padded = [np.broadcast_to(x[0], (HUGE, *x.shape[1:])) if rows else x for x, rows in pairs]

    def call(count: Any, *arrays: Any) -> None:
        tracer: Any = current_scope().trace  # from a variable, the trace would watch itself
        given = zip(arrays, have_rows, strict=True)
        function(*[tracer.first_rows(x, count) if rows else x for x, rows in given])

    with closing(PaddedTrace(Harness(), lambda address, held: address[0] == 0, None)) as trace:
        # Some code cannot be traced so to its end, but the tests that it made until then count.
        with suppress(Exception):
            contextvars.copy_context().run(trace.run, call, ((size, *padded), {}))
        count, found = trace.inputs.ports[0].name, set[int]()
        sizes = np.r_[FEWEST_ROWS:EVERY_SIZE_BELOW, HUGE]
        for check in trace.graph.checks:
            nodes: list[Node] = topological_order(check, Node.sources)
            if check.op is check_op and {x.name for x in nodes} == {count, None}:
                test = Graph(nodes[:-1], {}, {"test": check.operands[0]}, [], [])
                outcomes = evaluated(test, {count: sizes}, HUGE)["test"]
                failing = sizes[outcomes != check.settings["expected"]]
                # Small batches are only compared by their results, so a larger one is wanted too.
                found.update(failing[:1].tolist(), failing[failing > size][:1].tolist())
        return found
