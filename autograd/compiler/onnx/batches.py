"""One graph for any batch size, from the graphs for several.

They must have the same ops. Where a length, an index or a constant differs among them, it must
follow the batch size by a rule that two of the graphs determine, and that the others confirm.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.capture.lengths.rows import arange_op
from autograd.compiler.graph.builder import Builder, Graph
from autograd.compiler.graph.nodes import Node, example_of
from autograd.engine.backprop import topological_order
from autograd.engine.op import Op
from autograd.errors import CompileError
from autograd.ops.shapes import astype_op, broadcast_op, reshape_op

Twins = tuple[Any, ...]  # the same thing in each of the graphs
Shapes = dict[Node, tuple[int | None, ...]]  # None for a length that follows the batch by no rule
_MAY_VARY = {"shape", "edges", "key", "keys"}  # the settings that ONNX takes as data

size_op = Op("size", lambda size: np.int64(size))


class Size(int):
    """`slope * batch + offset`. As an integer, it is what that comes to in the first graph."""

    slope: int
    offset: int


class DependsOnSize(CompileError):
    """The graphs differ in a way that has no rule."""


def at_size(setting: Any, batch: int) -> Any:
    if isinstance(setting, Size):
        return setting.slope * batch + setting.offset
    if type(setting) is slice:
        return slice(*at_size((setting.start, setting.stop, setting.step), batch))
    return tuple(at_size(x, batch) for x in setting) if type(setting) is tuple else setting


def evaluated(graph: Graph[Node], inputs: Mapping[str, Any], batch: int) -> dict[str, Any]:
    """The outputs of a merged graph, as NumPy computes them."""
    data: dict[Node, Any] = {}
    for node in graph.nodes:
        if node.op is None:
            data[node] = inputs.get(node.name or "", node.example)
        else:
            operands = [data[x] if isinstance(x, Node) else x for x in node.operands]
            settings = {name: at_size(x, batch) for name, x in node.settings.items()}
            data[node] = node.op.compute(operands, settings, operands)
    return {name: data[x] for name, x in graph.outputs.items()}


class Merger(Builder[Node]):
    def __init__(self, sizes: Sequence[int]) -> None:
        super().__init__(Node)
        self.sizes = sizes
        self.shapes: Shapes = {}

    def run(self, graphs: Sequence[Graph[Node]], roots: Sequence[list[Node]]) -> Graph[Node]:
        """Each graph has a list of `roots`: nodes to keep even if no output needs them."""
        names = list(graphs[0].outputs)
        if any(list(x.outputs) != names for x in graphs) or len(set(map(len, roots))) > 1:
            raise DependsOnSize("it has other outputs or steps at another batch size")
        outputs = [tuple(x.outputs[name] for x in graphs) for name in names]
        ends = [*zip(*roots, strict=True), *outputs]

        # The walk pairs nodes by their place, so it does not matter which ones a graph shares.
        known: dict[tuple[int, ...], Twins] = {}

        def keyed(twins: Twins) -> tuple[int, ...]:
            known.setdefault(key := tuple(map(id, twins)), twins)
            return key

        def inputs_of(key: tuple[int, ...]) -> list[tuple[int, ...]]:
            return [*map(keyed, _operands(known[key]) if key else ends)]

        new: dict[tuple[int, ...], Any] = {}
        top: tuple[int, ...] = ()  # stands for all the ends
        for key in topological_order(top, inputs_of)[:-1]:
            twins = known[key]
            new[key] = merged = self._merged(twins, [new[x] for x in inputs_of(key)])
            if isinstance(merged, Node):
                self.shapes[merged] = self._shape(twins)
        return self.finish({name: new[keyed(x)] for name, x in zip(names, outputs, strict=True)})

    def _merged(self, twins: Twins, operands: Sequence[Any]) -> Any:
        first = twins[0]
        if not isinstance(first, Node) or first.is_constant:
            return self._constant(twins)
        if first.name:
            return self.input(first.name, first.example)
        settings = {}
        for name in first.settings:
            given = tuple(x.settings[name] for x in twins)
            if name not in _MAY_VARY and len(set(map(repr, given))) > 1:
                raise DependsOnSize(f"the {name} of {first.op} depends on the batch size")
            settings[name] = self._setting(given)
        return self.make(first.example, first.op, operands, settings)

    def _shape(self, twins: Twins) -> tuple[int | None, ...]:
        shapes = [np.shape(example_of(x)) for x in twins]
        return tuple(map(self._size, zip(*shapes, strict=True)))

    def _size(self, numbers: Twins) -> int | None:
        """The integer or the `Size` that is each of these in turn, if there is one."""
        if len(set(numbers)) == 1:
            return int(numbers[0])
        size = Size(numbers[0])
        size.slope = int(numbers[1] - numbers[0]) // (self.sizes[1] - self.sizes[0])
        size.offset = size - size.slope * self.sizes[0]
        return size if numbers == tuple(at_size(size, n) for n in self.sizes) else None

    def _setting(self, twins: Twins) -> Any:
        first = twins[0]
        if len(set(map(repr, twins))) == 1:
            return first
        if all(isinstance(x, (int, np.integer)) for x in twins):
            if (size := self._size(twins)) is not None:
                return size
        elif all(type(x) is slice and x.step == first.step for x in twins):
            return slice(*self._setting(tuple((x.start, x.stop, x.step) for x in twins)))
        elif all(type(x) is tuple and len(x) == len(first) for x in twins):
            return tuple(map(self._setting, zip(*twins, strict=True)))
        raise DependsOnSize(
            f"a shape or an index is not in step with the batch size: {self._listed(twins)}"
        )

    def _constant(self, twins: Twins) -> Any:
        """A constant, a number such as `len(x)`, or an array such as `zeros` or `arange` makes."""
        data = [example_of(x) for x in twins]
        first, shape = data[0], self._shape(twins)
        if _are_equal(data):
            return self.make(first) if isinstance(twins[0], Node) else first
        if not shape:
            return self._number(data)
        axes = [axis for axis, n in enumerate(shape) if type(n) is Size]
        if axes and None not in shape:
            start = first[tuple(slice(1 if a in axes else None) for a in range(len(shape)))]
            if all(_are_equal([x, np.broadcast_to(start, x.shape)]) for x in data):
                return self.make(first, broadcast_op, [self.make(start)], {"shape": shape})
            if len(axes) == 1 and (counted := self._counted(data, start, axes[0])) is not None:
                return counted
        shapes = self._listed([x.shape for x in data])
        raise DependsOnSize(f"it makes a plain array from the batch size, of shape {shapes}")

    def _number(self, numbers: Sequence[Any]) -> Node:
        dtype = np.result_type(numbers[0])
        is_whole = dtype.kind != "b" and all(x % 1 == 0 for x in numbers)
        if not is_whole or (size := self._size(tuple(map(int, numbers)))) is None:
            raise DependsOnSize(f"a number is not in step with the batch: {self._listed(numbers)}")
        whole = self.make(np.int64(size), size_op, (), {"size": size})
        return self.make(numbers[0], astype_op, [whole], {"dtype": dtype})

    def _counted(self, arrays: Sequence[Any], start: Any, axis: int) -> Node | None:
        """The node for arrays that go from `start` in equal steps along an axis, if they do."""
        first = arrays[0]
        if first.dtype == bool or first.shape[axis] < 2:
            return None
        step, column = first.take([1], axis) - start, (-1, *[1] * (first.ndim - axis - 1))
        counts = [np.arange(x.shape[axis]).astype(x.dtype).reshape(column) for x in arrays]
        if not all(_are_equal([x, start + step * n]) for x, n in zip(arrays, counts, strict=True)):
            return None
        length = self._number([x.shape[axis] for x in arrays])
        count = self.make(counts[0].ravel(), arange_op, [length], {"dtype": first.dtype})
        count = self.make(counts[0], reshape_op, [count], {"shape": column})
        steps = self.make(first, ops.multiply, [count, self.make(step)])
        return self.make(first, ops.add, [steps, self.make(start)])

    def _listed(self, twins: Sequence[Any]) -> str:
        return ", ".join(f"{x} for {n} rows" for x, n in zip(twins, self.sizes, strict=True))


def _operands(twins: Twins) -> list[Twins]:
    def outline(x: Any) -> object:
        if not isinstance(x, Node) or x.is_constant:
            return np.ndim(example_of(x)), np.result_type(example_of(x))
        return x.op, x.name, x.ndim, x.dtype, len(x.operands), *x.settings

    if len(set(map(outline, twins))) > 1:
        raise DependsOnSize("it takes other steps at another batch size, as a loop over rows does")
    return [*zip(*[x.operands if isinstance(x, Node) else () for x in twins], strict=True)]


def _are_equal(arrays: Sequence[Any]) -> bool:
    return all(np.array_equal(x, arrays[0], equal_nan=True) for x in arrays[1:])
