"""From a function and an example to the bytes of an ONNX file."""

import contextlib
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd.compiler.function import tracing
from autograd.compiler.graph.builder import Graph
from autograd.compiler.graph.nodes import Node, Opaque, check_op, hollow, is_large
from autograd.compiler.onnx.batches import DependsOnSize, Merger, Shapes, Size, at_size, evaluated
from autograd.compiler.onnx.forms import FORMS, is_float32
from autograd.compiler.onnx.limits import limits
from autograd.compiler.onnx.restated import Restating
from autograd.compiler.onnx.tracing import UNNAMED, Arrays, Captured, capture, depends_on
from autograd.compiler.onnx.writer import Form, Writer
from autograd.engine.op import Op
from autograd.engine.support.scope import collector_paused
from autograd.engine.value import Value
from autograd.errors import CompileError
from autograd.state import without_branches

# Smaller batches get graphs of their own, as when an axis of length 1 needs no sum.
USUAL_SIZES = 7, 8
LARGE_SIZES = [2**k + 1 for k in range(4, 17)]
MEMORY = 2**27  # bytes that the results of all the ops may take, in the trace of a large batch


def export(
    function: Callable[..., Any],
    inputs: Arrays,
    batch_axes: Mapping[str, int],
    weights: Mapping[Value, str],
    forms: Mapping[Op, Form],
    title: str,
) -> bytes:
    """`function` takes the `inputs` in turn. Those in `batch_axes` may have any length there.

    `forms` adds to the table of ops. What a file could not repeat is a `CompileError`.
    """
    model = _Model(function, inputs, batch_axes, weights, {**FORMS, **forms})
    with tracing, collector_paused(), without_branches(), np.errstate(all="ignore"):
        graph, shapes = model.for_any_batch()
        writer = Writer(
            shapes, [*graph.inputs, *graph.outputs], next(iter(batch_axes.items()), None)
        )
        for node in graph.nodes:
            if not node.is_constant:
                writer.names[node] = model.written(writer, node)
        return writer.model(title, {name: graph.inputs[name] for name in inputs}, graph.outputs)


@dataclass
class _Model:
    function: Callable[..., Any]
    inputs: Arrays
    batch_axes: Mapping[str, int]
    weights: Mapping[Value, str]
    forms: Mapping[Op, Form]

    def for_any_batch(self) -> tuple[Graph[Node], Shapes]:
        if not self.batch_axes:
            return self._merged({0: self._restated(self._captured(self.inputs))})
        own = next(self.inputs[name].shape[axis] for name, axis in self.batch_axes.items())
        if own <= max(USUAL_SIZES):
            self._captured(self.inputs)  # so that a bad example gives the model's own error
        captured = {size: self._captured_at(size) for size in USUAL_SIZES}
        graphs = {size: self._restated(x) for size, x in captured.items()}
        largest = _largest_batch(self._merged(graphs)[1])

        # Code that treats some batches differently does so past some size, or at one that it names.
        tested = self._limits()
        named = {1, 2, own, largest, *tested, *captured[min(USUAL_SIZES)].integers}
        for size in sorted(named):
            if max(USUAL_SIZES) < size <= largest:
                graphs[size] = self._restated(self._captured_at(size))
        graph, shapes = self._merged(graphs)
        for size in sorted(named):
            if size < min(USUAL_SIZES):
                self._compare(graph, shapes, size)
        if max(tested, default=0) > largest:
            raise DependsOnSize("it tests the batch size, and acts otherwise on a large one")
        return graph, shapes

    def _limits(self) -> set[int]:
        if any(self.batch_axes.values()):  # the compiler follows the length of the first axis only
            return set()
        batch = list(self._batch(max(USUAL_SIZES)).values())
        return limits(self.function, batch, [name in self.batch_axes for name in self.inputs])

    def _merged(self, graphs: Mapping[int, Graph[Node]]) -> tuple[Graph[Node], Shapes]:
        merger = Merger(list(graphs))
        return merger.run(
            list(graphs.values()), [*map(self._roots, graphs.values())]
        ), merger.shapes

    def _restated(self, captured: Captured) -> Graph[Node]:
        for node in captured.graph.nodes:
            if isinstance(node.op, Opaque):
                raise CompileError(
                    f"{node.op} has no ONNX form, as it is run by NumPy or by your own code: "
                    "write it with the functions of `autograd`"
                )
        graph = Restating(self.forms).run(captured.graph)
        for node in graph.nodes:
            if node.op and is_large(node.example):
                node.example = hollow(node.example)
        return graph

    def _roots(self, graph: Graph[Node]) -> list[Node]:
        """What the file has even if no output needs it. A check of the weights has been passed."""
        checks = [x for x in graph.checks if x.op is check_op]
        of_data = [x for x in checks if depends_on(x, lambda node: node.name in self.inputs)]
        return [*(graph.inputs[name] for name in self.inputs), *of_data]

    def _batch(self, size: int) -> dict[str, Any]:
        """The example, with its rows cut off or repeated."""
        resized = {
            name: self.inputs[name].take(np.arange(size), axis, mode="wrap")
            for name, axis in self.batch_axes.items()
        }
        return {**self.inputs, **resized}

    def _captured(self, batch: Arrays) -> Captured:
        return capture(self.function, batch, self.weights)

    def _captured_at(self, size: int) -> Captured:
        try:
            return self._captured(self._batch(size))
        except CompileError:
            raise
        except Exception as error:
            raise DependsOnSize(f"it fails on a batch of {size} ({error})") from error

    def _compare(self, graph: Graph[Node], shapes: Shapes, size: int) -> None:
        """Compare results, on the example's rows and, as those may be all zeros, on random ones."""
        rows, generator = self._batch(size), np.random.default_rng(0)
        floats = {name: x for name, x in rows.items() if x.dtype.kind == "f"}
        noise = {name: generator.random(x.shape).astype(x.dtype) for name, x in floats.items()}
        for batch in rows, rows | noise:
            try:
                expected = self._captured(batch).results
            except CompileError:
                raise
            except Exception:  # the model itself has no answer
                continue
            found = {}
            with contextlib.suppress(IndexError, ValueError):
                found = evaluated(graph, batch, size)
            if found.keys() != expected.keys() or not all(
                _are_close(found[name], expected[name]) for name in found
            ):
                raise DependsOnSize(f"it treats a batch of {size} differently from a larger one")
            for name, x in graph.outputs.items():  # x[:5] has five rows only in a larger batch
                lengths = zip(shapes[x], np.shape(found[name]), strict=True)
                shapes[x] = tuple(n if at_size(n, size) == real else None for n, real in lengths)

    def written(self, writer: Writer, node: Node) -> str:
        if node.dtype.char not in "fd?bBhHiIlq" or not node.dtype.isnative:
            raise CompileError(f"it has an array of {node.dtype}: use float32, float64 or int64")
        if name := node.name:
            if name.startswith(UNNAMED):
                return writer.read(node.example)
            return name if name in self.inputs else writer.store(name, node.example)
        form = self.forms.get(node.op) if node.op else None
        if form and form.suits(node):
            return form.write(writer, node, *node.operands, **node.settings)
        if form and form.suits is is_float32:
            raise CompileError(
                f"{node.op} has no {node.dtype} kernel in ONNX Runtime: export model.float(), "
                "with an example in float32"
            )
        raise CompileError(
            f"{node.op}{f' of {node.dtype}' if form else ''} has no ONNX form: write it with "
            "other ops, or leave it out of the model"
        )


def _largest_batch(shapes: Shapes) -> int:
    def bytes_at(size: int) -> int:
        arrays = [x for x in shapes if x.op or Size in map(type, shapes[x])]
        return sum(math.prod(at_size(shapes[x], size)) * x.dtype.itemsize for x in arrays)

    return max((n for n in LARGE_SIZES if bytes_at(n) <= MEMORY), default=max(USUAL_SIZES) + 1)


def _are_close(found: Any, expected: Any) -> bool:
    """But for axes of length 1, since `squeeze()` takes away a batch of one."""
    found, expected = (np.squeeze(x).astype(float) for x in (found, expected))
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    return found.shape == expected.shape and np.allclose(
        found, expected, rtol=1e-4, atol=1e-5 * scale, equal_nan=True
    )
