"""Tracing a function for a file, which has no Python to branch with and keeps no state."""

import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd.compiler.capture.attempts import either_way
from autograd.compiler.capture.guarding.refusals import users_line
from autograd.compiler.capture.guarding.trust import is_ours
from autograd.compiler.capture.symbolic.recorder import Recorder, Traced
from autograd.compiler.capture.trace import Trace
from autograd.compiler.graph.builder import Builder, Graph
from autograd.compiler.graph.nodes import Node
from autograd.compiler.native.harness import Harness
from autograd.compiler.places import Address, Use
from autograd.engine.backprop import topological_order
from autograd.engine.op import Op
from autograd.engine.support.arrays import Settings
from autograd.engine.value import Value
from autograd.errors import CompileError, describe
from autograd.nests import Path, leaves_by_path
from autograd.ops.reductions import within

Arrays = Mapping[str, Any]
_MEASURES = {"len", "shape", "size", "numel"}  # how code can learn the batch size


@dataclass(eq=False)
class Captured:
    """The graph's inputs have the names of the arguments and weights. Any other is an `unnamed`."""

    graph: Graph[Any]
    results: dict[str, Any]  # the numbers of each output
    integers: set[int]  # those that the user's code might compare with the batch size


UNNAMED = "unnamed "


def capture(function: Callable[..., Any], inputs: Arrays, weights: Mapping[Value, str]) -> Captured:
    def attempt(every_array: bool) -> Captured:
        def as_input(address: Address, held: Any) -> bool:
            return every_array and type(held) is np.ndarray

        with closing(_Export(Harness(), as_input)) as trace:
            return trace.captured(function, inputs, weights)

    return either_way(attempt)


def name_of(stem: str, path: Path, weights: Mapping[Value, str]) -> str:
    """The name of an item in a nest, such as `output_1_0`, which is not that of a weight."""
    name = "_".join([stem, *map(str, path)])
    while name in weights.values():
        name += "_"
    return name


def depends_on(node: Node, is_data: Callable[[Node], bool]) -> bool:
    return any(map(is_data, topological_order(node, Node.sources)))


class _Recorder(Recorder):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.decisions: list[tuple[Node, str]] = []  # each condition, and the line that tested it

    def add(self, example: Any, op: Op, operands: Sequence[Any], settings: Settings) -> Traced:
        """Large arrays are kept like small ones, or a large batch would get other nodes."""
        return Builder.add(self, example, op, operands, settings)

    def decide(self, condition: Node) -> bool:
        # The layers call `within` only to refuse bad data, as the file will.
        frame = sys._getframe()
        if all(caller.f_code is not within.__code__ for caller, _ in traceback.walk_stack(frame)):
            self.decisions.append((condition, users_line(frame)))
        return super().decide(condition)


class _Export(Trace):
    recorder_type = _Recorder
    graph: _Recorder

    def captured(
        self, function: Callable[..., Any], inputs: Arrays, weights: Mapping[Value, str]
    ) -> Captured:
        returned = self.run(function, (tuple(inputs.values()), {}))
        outputs = {
            name_of("output", path, weights): self._node(x)
            for path, x in leaves_by_path(returned).items()
            if x is not None
        }
        if not outputs:
            raise CompileError("it returns nothing")
        nodes: list[Any] = [port.input for port in self.inputs.ports]  # the arguments come first
        names = dict(zip(nodes, inputs, strict=False))
        self._refuse_branches(set(names))
        self._refuse_changes(weights)
        for value, slot in self.overlay.slots["data"].items():
            if slot.port and value in weights:
                names[slot.port.input] = weights[value]
        for i, node in enumerate(nodes):
            node.name = names.get(node, f"{UNNAMED}{i}")
        results = {name: x.example for name, x in outputs.items()}
        return Captured(self.graph.finish(outputs), results, self._integers())

    def _node(self, x: Any) -> Node:
        x = self.read(x, "data") if isinstance(x, Value) else x
        if not isinstance(x, (Node, np.ndarray, np.generic, int, float)):
            raise CompileError(
                f"it returns {describe(x)}: return arrays, or tuples, lists or dicts of them"
            )
        return self.graph.node(x)

    def _refuse_branches(self, arguments: set[Node]) -> None:
        for condition, line in self.graph.decisions:
            if depends_on(condition, arguments.__contains__):
                raise CompileError(
                    f"{line} branches on the data, and the file would hold only the branch that "
                    "the example takes: choose with `where`"
                )

    def _refuse_changes(self, weights: Mapping[Value, str]) -> None:
        changed = [place.path for place in self.effects.assignments if place.use is Use.READ]
        changed += ["an array" for x, first, _ in self.writable if x.frozen() is not first]
        for value, slot in self.overlay.slots["data"].items():
            if slot.port and slot.current() is not slot.first:
                changed.append(weights.get(value, "a Value, or draws random numbers"))
        if changed:
            raise CompileError(
                f"each call changes {changed[0]}, and a file keeps nothing between calls: take "
                "that as an input. If the first call only sets it up, call the model beforehand"
            )

    def _integers(self) -> set[int]:
        codes = [
            code
            for code, (variables, _) in self.reader.runs.items()
            if not is_ours(variables.get("__name__", ""))
        ]
        names = {name for code in codes for name in (*code.co_names, *code.co_freevars)}
        if names.isdisjoint(_MEASURES):
            return set()
        held: Sequence[object] = [
            *(x for code in codes for x in code.co_consts),
            *(x.held for x in self.watch.at.values() if x.key in names or x.path in names),
        ]
        return {n for x in held if type(x) is int and x > 0 for n in (x, x + 1)}  # for == and >
