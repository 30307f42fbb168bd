"""Compiled functions give what eager ones give: every op, and random graphs of random shapes."""

import numpy as np
import pytest
from agreement import agree
from hypothesis import given, settings
from hypothesis import strategies as st
from random_graphs import (
    dtypes,
    graph_inputs,
    lengths,
    moves,
    random_graph,
    seeds,
    with_gradients,
)
from samples import SAMPLES

import autograd as ag
from autograd import Value
from autograd.compiler.native import llvm


@pytest.mark.parametrize("sample", SAMPLES, ids=repr)
def test_every_op(sample):
    dtype = [np.float32, np.float64][len(sample.name) % 2]
    agree(with_gradients(sample.function), sample.inputs(0, dtype), sample.inputs(1, dtype))


@settings(max_examples=30)
@given(st.lists(moves, min_size=1, max_size=6), lengths, lengths, dtypes, seeds)
def test_random_graphs(moves, rows, columns, dtype, seed):
    rng = np.random.default_rng(seed)
    agree(random_graph(moves), *(graph_inputs(rng, rows, columns, dtype) for _ in range(2)))


@settings(max_examples=30)
@given(st.lists(moves, min_size=1, max_size=3), lengths, lengths, dtypes, seeds)
def test_infinities_and_nans_travel_as_in_numpy(moves, rows, columns, dtype, seed):
    rng = np.random.default_rng(seed)
    calls = [graph_inputs(rng, rows, columns, dtype, special) for special in (0, 0.01, 0.3)]
    agree(random_graph(moves), *calls)


@settings(max_examples=30)
@given(lengths, lengths, lengths, st.booleans(), st.booleans(), dtypes, seeds)
def test_products_of_any_shape_and_layout(rows, inner, columns, flip_a, flip_b, dtype, seed):
    rng = np.random.default_rng(seed)
    shapes = [(rows, inner)[:: -1 if flip_a else 1], (inner, columns)[:: -1 if flip_b else 1]]
    function = with_gradients(lambda a, b: (a.T if flip_a else a) @ (b.T if flip_b else b))
    agree(function, *([rng.normal(size=s).astype(dtype) for s in shapes] for _ in range(2)))


@pytest.mark.parametrize("size", [5, 40, 200])
def test_a_zero_gradient_beats_an_infinity_in_a_product(size):
    def gradient(x):
        w = Value(np.ones((size, size)))
        (x @ w)[1:].sum().backward()
        return w.grad

    x = np.ones((size, size))
    compiled = agree(gradient, [x])
    x[0] = np.inf
    assert (compiled(x) == size - 1).all()


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int16, np.int64, np.float16, np.float32])
def test_plain_arrays_follow_numpy(dtype):
    def function(x, scale):
        return {
            "arithmetic": (x / 255, x * scale, x + x, x * x, (x > 2) & (x != 5)),
            "reductions": [x.sum(0), x.max(1), x.min(), x.any(0), x.all(), x.mean()],
            "positions": (x.argmax(1), np.argmin(x), x.argmax(0, keepdims=True)),
            "casts": (x.astype(np.float32), x.astype(np.int32), x.astype(bool)),
            "only in NumPy": (np.median(x.astype(float), axis=0), x.cumprod(1), x[x[:, 0] >= 0]),
        }

    rng = np.random.default_rng(0)
    calls = [(rng.integers(7, size=(9, 21)).astype(dtype), scale) for scale in (0.5, 2.0)]
    assert agree(function, *calls).traces == 1


def test_long_float32_sums_keep_their_digits():
    x = np.full(3_000_000, 0.1, np.float32)
    assert ag.compile(np.sum)(x) == pytest.approx(300_000, rel=1e-6)


def test_transforms_compile():
    def loss(params, x):
        return ag.tanh(x @ params["w"] + params["b"]).sum() ** 2

    rng = np.random.default_rng(0)
    calls = [({"w": rng.normal(size=(3, 2)), "b": b}, rng.normal(size=(4, 3))) for b in (0.1, 0.7)]
    for transform in ag.value_and_grad, ag.hessian:
        assert agree(transform(loss), *calls).traces == 1
    agree(lambda x, v: ag.jvp(ag.sin, (x,), (v,)), *[[call[1]] * 2 for call in calls])


def test_a_users_op_runs_through_numpy_inside_the_program():
    cube = ag.Elementwise("cube", lambda x: x**3, lambda out, x: 3 * x**2)
    compiled = ag.compile(with_gradients(lambda x: cube(x * 2)))
    compiled(np.ones(3))
    out, (gradient,) = compiled(np.array([1.0, 2.0, 3.0]))
    np.testing.assert_allclose(out.data, [8, 64, 216])
    np.testing.assert_allclose(gradient, np.array([24, 96, 216]) * np.cos([0, 1, 2]))
    assert "NumPy: cube" in compiled.program


def test_a_graph_of_thousands_of_numbers():
    def function(x, shift):
        weights = [Value(0.01 * i) for i in range(60)]
        total = sum(((w * x[i % 3] + shift).tanh() * w).relu() ** 2 for i, w in enumerate(weights))
        total.backward()
        return total, [w.grad for w in weights]

    compiled = agree(function, (np.array([1.0, -2, 3]), 0.5), (np.array([0.3, 2, -1]), -0.25))
    assert compiled.traces == 1
    assert "switch" in compiled.llvm


BASELINE = ("x86-64", "")
AVX2 = ("haswell", "+avx2,+fma")


@pytest.mark.parametrize(("cpu", "features"), [BASELINE, AVX2])
def test_older_processors(monkeypatch, cpu, features):
    host = llvm.host()
    if not host.triple.startswith("x86_64") or (features and "+avx2" not in host.features):
        pytest.skip("this machine cannot run that code")
    monkeypatch.setattr(llvm, "host", lambda: llvm.target_for(host.triple, cpu, features))
    rng = np.random.default_rng(0)
    everything = random_graph([(move, move, 2 * move) for move in (0, 3, 10, 19, 22, 24, 25, 26)])
    for dtype in np.float32, np.float64:
        agree(everything, *(graph_inputs(rng, 13, 21, dtype) for _ in range(2)))


@pytest.mark.parametrize(
    ("triple", "cpu", "features", "instruction"),
    [
        ("aarch64-unknown-linux-gnu", "generic", "+neon", "fmla"),
        ("x86_64-unknown-linux-gnu", "skylake-avx512", "+avx512f", "zmm"),
    ],
)
def test_other_processors_assemble(monkeypatch, triple, cpu, features, instruction):
    # The code is shaped for the other processor, but run on this one, so it is checked as well.
    host, other = llvm.host(), llvm.target_for(triple, cpu, features)
    shaped = type(host)(host.triple, host.cpu, host.features, other.vector_bytes, other.registers)
    monkeypatch.setattr(llvm, "host", lambda: shaped)
    function = random_graph([(0, 0, 0), (26, 0, 1), (25, 0, 2)])
    compiled = agree(function, graph_inputs(np.random.default_rng(0), 37, 70, np.float32))
    assert instruction in llvm.assembly(compiled.llvm, other)


@pytest.mark.parametrize("dtype", [np.float16, np.longdouble])
def test_results_in_dtypes_without_native_code_are_copied_whole(dtype):
    def function(x):
        return x[::2], x.T, x + x, x + x, np.ones(7, dtype)

    agree(function, *([np.arange(n, n + 36).reshape(4, 9).astype(dtype)] for n in range(3)))
