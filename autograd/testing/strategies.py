"""Hypothesis strategies for shapes, numbers, arrays, Values and whole graphs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from autograd.engine.support.arrays import Shape
from autograd.engine.value import Value
from autograd.errors import DataError
from autograd.extras import require
from autograd.notation import Data
from autograd.testing.graphs import BINARY, STEPS, RandomGraph
from autograd.testing.running.points import Domain, intervals

if TYPE_CHECKING:
    from hypothesis import strategies as st
    from hypothesis.extra import numpy as hnp
else:
    st = require("hypothesis.strategies", "testing")
    hnp = require("hypothesis.extra.numpy", "testing")

__all__ = ["arrays", "broadcastable_shapes", "graphs", "numbers", "shapes", "values"]


def numbers(domain: Domain = "real", dtype: DTypeLike = np.float64) -> st.SearchStrategy[float]:
    """Floats from a domain: a name such as "positive", or the two ends of an interval."""
    kind: Any = np.dtype(dtype).type
    width: Any = np.dtype(dtype).itemsize * 8
    return st.one_of(
        [
            st.floats(float(kind(low)), float(kind(high)), allow_subnormal=False, width=width)
            for low, high in intervals(domain)
        ]
    )


def shapes(min_dims: int = 0, max_dims: int = 3, max_side: int = 3) -> st.SearchStrategy[Shape]:
    return hnp.array_shapes(min_dims=min_dims, max_dims=max_dims, max_side=max_side)


def broadcastable_shapes(
    count: int = 2, min_dims: int = 0, max_dims: int = 3, max_side: int = 3
) -> st.SearchStrategy[tuple[Shape, ...]]:
    """`count` shapes that broadcast together."""
    together = hnp.mutually_broadcastable_shapes(
        num_shapes=count, min_dims=min_dims, max_dims=max_dims, max_side=max_side
    )
    return together.map(lambda drawn: drawn.input_shapes)


def arrays(
    shape: Shape | st.SearchStrategy[Shape] | None = None,
    domain: Domain = "real",
    dtype: DTypeLike = np.float64,
) -> st.SearchStrategy[Data]:
    """Arrays of this shape or of any small one. With no axes, a float64 is a Python float."""
    drawn = hnp.arrays(
        np.dtype(dtype),
        shapes() if shape is None else shape,
        elements=numbers(domain, dtype),
        fill=st.nothing(),
    )
    return drawn.map(lambda x: x if x.ndim else x.item() if x.dtype == np.float64 else x[()])


def values(
    shape: Shape | st.SearchStrategy[Shape] | None = None,
    domain: Domain = "real",
    dtype: DTypeLike = np.float64,
) -> st.SearchStrategy[Value]:
    """Tracked leaves, drawn as `arrays` are."""
    return arrays(shape, domain, dtype).map(Value)


def arguments(inputs: tuple[object, ...], domain: Domain) -> st.SearchStrategy[tuple[object, ...]]:
    """One argument for each of `inputs`, which are shapes or strategies."""

    def one(x: object) -> st.SearchStrategy[object]:
        if isinstance(x, st.SearchStrategy):
            return x
        if not isinstance(x, tuple):
            raise DataError(f"check_property takes a shape or a strategy for each input, not {x!r}")
        return arrays(x, domain)

    return st.tuples(*map(one, inputs))


@st.composite
def graphs(
    draw: st.DrawFn, max_inputs: int = 3, max_steps: int = 8, domain: Domain = (-2.0, 2.0)
) -> RandomGraph:
    """Random computations, in which nodes are shared and scalars mix with arrays."""
    input_shapes = draw(broadcastable_shapes(draw(st.integers(1, max_inputs)), max_dims=2))
    inputs = [draw(arrays(shape, domain)) for shape in input_shapes]
    # A list of picks, each taken modulo the nodes so far, shrinks by dropping any one step.
    step = st.tuples(st.sampled_from(list(STEPS)), st.integers(0, 255), st.integers(0, 255))
    steps: list[tuple[str, tuple[int, ...]]] = []
    for formula, *picks in draw(st.lists(step, min_size=1, max_size=max_steps)):
        reads = tuple(pick % (len(inputs) + len(steps)) for pick in picks)
        steps.append((formula, reads if formula in BINARY else reads[:1]))
    return RandomGraph(inputs, steps)
