"""Tracing a function once for batches of many lengths. `lengths` explains how."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from autograd.compiler.capacity import Capacity
from autograd.compiler.capture.inputs import Inputs
from autograd.compiler.capture.lengths import makers
from autograd.compiler.capture.lengths.recorder import RowRecorder
from autograd.compiler.capture.lengths.rows import FEWEST_ROWS
from autograd.compiler.capture.symbolic.recorder import Traced
from autograd.compiler.capture.symbolic.symbols import Symbol
from autograd.compiler.capture.trace import Trace
from autograd.compiler.native.harness import Harness
from autograd.compiler.places import Address, Place


class PaddedInputs(Inputs):
    """The arguments that `capacity` names are copied, with their last row repeated to fill it."""

    graph: RowRecorder
    capacity: Capacity | None = None

    def node(self, x: Any, source: str, description: str, setting: bool = False) -> Traced:
        graph, harness, capacity = self.graph, self.harness, self.capacity
        if capacity is None or description not in capacity.names:
            return super().node(x, source, description, setting)
        harness.require_type(source, x, description)
        has_rows = f"{source}.shape[1:] == {harness.name(x.shape[1:])}"
        harness.require(has_rows, f"{description} no longer has rows of shape {x.shape[1:]}")
        if graph.count_source is None:
            graph.count_source = count = harness.fetched(f"{source}.shape[0]")
            lengths = f"{capacity.fewest} to {capacity.most}"
            reason = f"the length of {description} is not {lengths}, or is worth its own program"
            harness.require(f"{harness.name(capacity.takes)}({count})", reason)
            graph.count = super().node(len(x), count, f"the length of {description}")
        same = f"{source}.shape[0] == {graph.count_source}"
        harness.require(same, f"{description} is no longer as long as the other arguments")
        rows = np.arange(capacity.most)
        copy = f"{source}.take({harness.name(rows)}, 0, None, 'clip')"
        self.copied.append(source)
        padded = super().node(x.take(rows, 0, None, "clip"), copy, description)
        return graph.first_rows(padded, graph.count)


class PaddedTrace(Trace):
    """Without a `capacity`, the function is to get its rows from `first_rows`."""

    graph: RowRecorder
    inputs: PaddedInputs
    recorder_type, inputs_type = RowRecorder, PaddedInputs

    def __init__(
        self, harness: Harness, as_input: Callable[[Address, Any], bool], capacity: Capacity | None
    ) -> None:
        super().__init__(harness, as_input)
        self.inputs.capacity = capacity

    def another(self) -> Trace:
        return PaddedTrace(Harness(), self.as_input, self.inputs.capacity)

    def first_rows(self, x: Any, count: Any) -> Any:
        count = self.graph.retyped(count, int(count.example))
        self.graph.decide(count >= FEWEST_ROWS)
        return Symbol(self.graph.first_rows(x.frozen(), count))

    def number(self, x: float) -> Any:
        return self.graph.node(x)  # a plain gradient could not be spread over a varying shape

    def _replace(self, place: Place) -> bool:
        if (stand_in := makers.stand_in_for(place.held)) is None:
            return super()._replace(place)
        self.harness.require_same(self.harness.source_of(place), place.held, place.path)
        self.effects.put(place, stand_in)
        return True

    def _check(self) -> None:
        if self.graph.has_given_up or self.reader.identity:  # equal lengths are not one object
            self.graph.give_up()
        super()._check()
