"""NumPy's indexing, and the ops that are made of it, as ONNX's slices and gathers."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from autograd.compiler.graph.nodes import Node
from autograd.compiler.onnx.batches import DependsOnSize
from autograd.compiler.onnx.writer import INT64, Writer
from autograd.engine.support.arrays import Shape
from autograd.errors import CompileError
from autograd.ops.indexing import ARRAY, Key, fill

_END = np.iinfo(np.int64).max
_ALL = slice(None)


def getitem(w: Writer, node: Node, x: Any, *arrays: Any, key: Key) -> str:
    return _indexed(w, w.read(x), w.shapes.get(x, x.shape), key, arrays)


def scatter(
    w: Writer, node: Node, *given: Any, keys: Sequence[Key], starts: Shape, shape: Shape
) -> str:
    """Index an array of flat places with each key, to learn where that piece's values go."""
    lengths, flat = w.integers(shape), w.constant([-1])
    total = w("Reshape", w("Expand", w.constant(0, node.dtype), lengths), flat)
    numbers = w("Range", w.constant(0), w("Size", total), w.constant(1))
    numbers = w("Reshape", numbers, lengths, allowzero=1)
    for values, key, start in zip(given, keys, starts, strict=False):
        places = _indexed(w, numbers, w.shapes[node], key, given[start : start + key.count(ARRAY)])
        spread = w("Expand", w.read(values, node.dtype), w("Shape", places))
        pair = w("Reshape", places, flat), w("Reshape", spread, flat)
        total = w("ScatterElements", total, *pair, reduction="add")
    return w("Reshape", total, lengths, allowzero=1)


def windows(w: Writer, node: Node, x: Node, lengths: Shape, axes: Shape, steps: Shape) -> str:
    name = w.read(x)
    for done, (length, axis, step) in enumerate(zip(lengths, axes, steps, strict=True)):
        if type(w.shapes[x][axis]) is not int:
            raise DependsOnSize("a window slides along the batch")
        places = np.lib.stride_tricks.sliding_window_view(np.arange(x.shape[axis]), length)[::step]
        name = w("Gather", name, w.constant(places), axis=axis)
        others = [a for a in range(x.ndim + done + 1) if a != axis + 1]
        name = w.transposed(name, [*others, axis + 1])
    return name


def _indexed(w: Writer, name: str, shape: Sequence[Any], key: Key, arrays: Sequence[Any]) -> str:
    parts = [x for part in fill(key, iter(arrays)) for x in _without_mask(part)]
    picks = [i for i, x in enumerate(parts) if _picks(x)]
    are_adjacent = bool(picks) and picks[-1] - picks[0] < len(picks)
    rest = len(shape) - sum(x is not None and x is not ... for x in parts)
    at = next((i for i, x in enumerate(parts) if x is ...), len(parts))
    parts[at : at + 1] = [_ALL] * rest

    name = _sliced(w, name, shape, [x for x in parts if x is not None])
    if new_axes := [axis for axis, x in enumerate(parts) if x is None]:
        name = w("Unsqueeze", name, w.constant(new_axes))
    indices = {axis: x for axis, x in enumerate(parts) if _picks(x)}
    tensors = [w.integer(x) if isinstance(x, int) else w.read(x, INT64) for x in indices.values()]
    ndim = max((getattr(x, "ndim", 0) for x in indices.values()), default=0)
    if len(indices) == 1 or ndim == 0:
        for axis, index in reversed([*zip(indices, tensors, strict=True)]):
            name = w("Gather", name, index, axis=axis)
        return name

    # The indices are broadcast together. Their axes come first, unless they stood side by side.
    common = w("Shape", reduce(lambda a, b: w("Add", a, b), tensors))
    columns = [w("Unsqueeze", w("Expand", x, common), w.constant([-1])) for x in tensors]
    others = [axis for axis in range(len(parts)) if axis not in indices]
    name = w("GatherND", w.transposed(name, [*indices, *others]), w("Concat", *columns, axis=-1))
    before = ndim + (min(indices) if are_adjacent else 0)
    order = [*range(ndim, before), *range(ndim), *range(before, ndim + len(others))]
    return w.transposed(name, order)


def _picks(part: Any) -> bool:
    return not (part is None or part is ... or type(part) is slice)


def _without_mask(part: Any) -> Sequence[Any]:
    """A part of a key, or if it is a mask, the indices that it stands for."""
    if not hasattr(part, "dtype") or part.dtype != bool:
        return [part]
    if not (isinstance(part, Node) and part.is_constant and part.ndim):
        raise CompileError(
            "it indexes with a mask that is not constant, so a shape depends on the data: "
            "keep the shape, and choose with `where`"
        )
    return np.nonzero(part.example)


def _sliced(w: Writer, name: str, shape: Sequence[Any], parts: Sequence[Any]) -> str:
    bounds = []
    for axis, (part, length) in enumerate(zip(parts, shape, strict=True)):
        if type(part) is slice and part != _ALL:
            step = part.step or 1
            if (
                step < 0
                and type(length) is int
                and type(part.start) is int
                and part.start < -length
            ):
                part = slice(0, 0)  # ONNX would start from the first element
            first, last = (0, _END) if step > 0 else (-1, -_END)
            start, stop = part.start, part.stop
            bounds.append(
                (first if start is None else start, last if stop is None else stop, axis, step)
            )
    return w("Slice", name, *map(w.integers, zip(*bounds, strict=True))) if bounds else name
