"""The graph stands alone: a reader that knows only NumPy can run it, and any target can plan it."""

import numpy as np
import pytest
from samples import SAMPLES

import autograd as ag
from autograd.compiler.graph.builder import Builder
from autograd.compiler.graph.nodes import Node, check_op
from autograd.compiler.graph.simplify import simplify
from autograd.compiler.native import llvm
from autograd.compiler.native.plan import Plan
from autograd.compiler.native.ports import Port, Ports, Role


def interpret(graph, **inputs):
    """A whole back end. It gives None for inputs that the graph is not valid for."""
    found = {}
    for node in graph.nodes:
        if node.op is None:
            found[node] = inputs[node.name] if node.name else node.example
        else:
            operands = [found[x] if isinstance(x, Node) else x for x in node.operands]
            found[node] = node.op.forward(*operands, **node.settings)
            if node.op is check_op and not found[node]:
                return None
    return {name: found[node] for name, node in graph.outputs.items()}


def graph_of(function, **examples):
    builder = Builder(Node)
    out = function(*(builder.input(name, x) for name, x in examples.items()))
    return builder.finish({"out": builder.node(out)})


def names(graph):
    return [node.op.name for node in graph.nodes if node.op]


@pytest.mark.parametrize("sample", SAMPLES, ids=repr)
def test_a_captured_graph_gives_eager_results_before_and_after_simplifying(sample, monkeypatch):
    def function(*arrays):
        values = [ag.Value(x) for x in arrays]
        out = sample.function(*values)
        (out * np.cos(np.arange(out.size)).reshape(out.shape)).sum().backward()
        return [np.ravel(x) for x in (out.data, *(value.grad for value in values))]

    class Captured(BaseException):
        pass

    def stop(graph):
        raise Captured(graph)

    monkeypatch.setattr("autograd.compiler.program.simplify", stop)
    first, second = ([np.asarray(x) for x in sample.inputs(seed, np.float64)] for seed in (0, 1))
    with pytest.raises(Captured) as caught:
        ag.compile(function)(*first)
    (captured,) = caught.value.args
    simplified = simplify(captured)
    assert not any(node.op.composite for node in simplified.nodes if node.op)
    for graph in captured, simplified:
        found = interpret(graph, **dict(zip(graph.inputs, second, strict=True)))
        for x, y in zip(found.values(), [y for y in function(*second) if y.size], strict=True):
            np.testing.assert_allclose(x, y, rtol=1e-10, atol=1e-12)


def test_simplifying_shares_folds_rewrites_and_drops():
    def function(x, w):
        ag.exp(x)
        one = ag.cos(x.builder.node(np.zeros(3)))
        return ((x @ w.T) * one + (x @ w.T) ** 2).sum()

    graph = graph_of(function, x=np.ones((2, 4)), w=np.ones((3, 4)))
    before = names(graph)
    assert names(simplify(graph)) == ["transpose", "matmul", "multiply", "add", "sum"]
    assert names(graph) == before
    assert {"exp", "cos", "power"} <= set(before)


def test_a_branch_is_a_check():
    graph = simplify(graph_of(lambda x: x * 2 if x.sum() > 0 else -x, x=np.ones(2)))
    assert interpret(graph, x=np.array([3.0, 4]))["out"].tolist() == [6, 8]
    assert interpret(graph, x=np.array([3.0, -4])) is None


def test_one_graph_is_planned_for_two_targets():
    shapes = {"x": (64, 64), "w": (64, 8), "out": (64, 8)}
    x, w, out = (
        Port(name, name, Role.FRESH if name == "out" else Role.READ, shape, np.dtype("f"))
        for name, shape in shapes.items()
    )
    builder = Builder(Node)
    a, b = (builder.input(port.name, np.ones(port.shape, "f")) for port in (x, w))
    graph = simplify(builder.finish({out.name: ag.tanh(a.T @ b)}))
    narrow = llvm.target_for("aarch64-unknown-linux-gnu", "generic", "+neon")
    wide = llvm.target_for("x86_64-unknown-linux-gnu", "skylake-avx512", "+avx512f")
    plans = [Plan(graph, Ports.sorted([x, w, out]), target) for target in (narrow, wide)]

    # Eight columns fill only half of a wide vector, so there the product is turned on its side.
    assert "matmul of 64×64, 64×8" in str(plans[0])
    assert "matmul of 8×64, 64×64" in str(plans[1])
    assert "fmla" in llvm.assembly(plans[0].module.text(), narrow)
    assert "zmm" in llvm.assembly(plans[1].module.text(), wide)
    assert names(graph) == ["transpose", "matmul", "tanh"]
