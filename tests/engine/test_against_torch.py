"""Thousands of random graphs against PyTorch, in float64."""

import numpy as np
import pytest

import autograd as ag
from autograd import Value
from autograd.testing.graphs import BINARY, STEPS, RandomGraph

pytestmark = pytest.mark.peer
BATCHES, GRAPHS_PER_BATCH = 10, 500


def random_graph(rng):
    full = rng.integers(1, 4, 3)
    shapes = [np.where(rng.random(3) < 0.3, 1, full)[rng.integers(4) :] for _ in range(3)]
    inputs = [rng.normal(size=shape) for shape in shapes[: rng.integers(1, 4)]]
    steps = []
    for formula in rng.choice(list(STEPS), rng.integers(1, 16)).tolist():
        reads = rng.integers(len(inputs) + len(steps), size=2 if formula in BINARY else 1)
        steps.append((formula, tuple(reads.tolist())))
    return RandomGraph(inputs, steps)


def by_gradwalk(graph):
    values = [Value(x if x.ndim else float(x)) for x in graph.inputs]
    out = graph(*values)
    out.sum().backward()
    first = [x.grad for x in values]
    gradient = ag.grad(lambda xs: graph(*xs).sum())
    second = ag.grad(lambda xs: sum(np.sin(g).sum() for g in gradient(xs)))(graph.inputs)
    return [out.data, *first, *second]


def by_torch(graph, torch):
    tensors = [torch.tensor(x, requires_grad=True) for x in graph.inputs]
    out = graph(*tensors, module=torch)
    first = torch.autograd.grad(out.sum(), tensors, create_graph=True)
    penalty = sum(torch.sin(g).sum() + 0 * x.sum() for g, x in zip(first, tensors, strict=True))
    return [x.detach().numpy() for x in [out, *first, *torch.autograd.grad(penalty, tensors)]]


@pytest.mark.parametrize("batch", range(BATCHES))
def test_values_gradients_and_second_derivatives_match(batch):
    torch = pytest.importorskip("torch")
    rng = np.random.default_rng(batch)
    for _ in range(GRAPHS_PER_BATCH):
        graph = random_graph(rng)
        for ours, theirs in zip(by_gradwalk(graph), by_torch(graph, torch), strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-8, atol=1e-9, err_msg=repr(graph))
