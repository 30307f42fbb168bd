"""Every op against NumPy and finite differences, out of the table of samples."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import ELEMENTWISE, PLAIN, SAMPLES

import autograd as ag
from autograd import Op, Value
from autograd.engine.value import tape_of

each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=repr)
seeds = st.integers(0, 2**32 - 1)


def slope(function, arrays, directions, step=1e-6):
    """The central difference along `directions`."""
    ahead = function(*(x + step * d for x, d in zip(arrays, directions, strict=True)))
    behind = function(*(x - step * d for x, d in zip(arrays, directions, strict=True)))
    return (np.asarray(ahead) - np.asarray(behind)) / (2 * step)


def random_like(rng, arrays):
    return [rng.normal(size=np.shape(x)) for x in arrays]


def gradients(sample, arrays, weights=1.0):
    values = [Value(x) for x in arrays]
    out = sample.function(*values)
    (out * weights).sum().backward()
    return out, [value.grad for value in values]


@each_sample
@settings(max_examples=2)
@given(seed=seeds)
def test_value_and_first_derivative(sample, seed):
    arrays, rng = sample.inputs(seed), np.random.default_rng(seed)
    expected = sample.expected(*arrays)
    weights, directions = rng.normal(size=np.shape(expected)), random_like(rng, arrays)
    out, grads = gradients(sample, arrays, weights)
    assert out.shape == np.shape(expected)
    np.testing.assert_allclose(out.data, expected, rtol=1e-12, atol=1e-13)
    assert [np.shape(g) for g in grads] == sample.shapes
    along = sum(np.sum(g * d) for g, d in zip(grads, directions, strict=True))
    numeric = np.sum(weights * slope(sample.expected, arrays, directions))
    assert along == pytest.approx(numeric, rel=1e-5, abs=1e-7)


@each_sample
def test_second_derivative(sample):
    arrays, rng = sample.inputs(1), np.random.default_rng(1)
    weights = rng.normal(size=np.shape(sample.expected(*arrays)))
    first, second = random_like(rng, arrays), random_like(rng, arrays)
    everything = tuple(range(len(arrays)))

    def along_first(*xs):
        # The sine makes the upstream gradient depend on the inputs too.
        grads = ag.grad(lambda *xs: ag.sin(sample.function(*xs) * weights).sum(), everything)(*xs)
        return sum(ag.sum(g * d) for g, d in zip(grads, first, strict=True))

    grads = ag.grad(along_first, everything)(*arrays)
    along = sum(np.sum(g * d) for g, d in zip(grads, second, strict=True))
    assert along == pytest.approx(slope(along_first, arrays, second), rel=1e-4, abs=1e-6)


@each_sample
def test_float32_stays_float32(sample):
    arrays = sample.inputs(0, np.float32)
    out, grads = gradients(sample, arrays)
    _, exact = gradients(sample, [x.astype(np.float64) for x in arrays])
    assert out.dtype == np.float32
    np.testing.assert_allclose(out.data, sample.expected(*arrays), rtol=1e-4, atol=1e-5)
    for g, expected in zip(grads, exact, strict=True):
        assert g.dtype == np.float32
        np.testing.assert_allclose(g, expected, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("sample", PLAIN, ids=repr)
def test_an_op_with_no_derivative_gives_numpy_s_plain_result(sample):
    arrays = sample.inputs(0)
    found = sample.function(*map(Value, arrays))
    assert not isinstance(found, Value)
    np.testing.assert_array_equal(found, sample.expected(*arrays))


def ops_without_samples(monkeypatch):
    """An op with rules counts only as a node in a sample's graph, where its rules are checked."""
    sampled, compute = set(), Op.compute
    for sample in SAMPLES:
        out = sample.function(*map(Value, sample.inputs(0)))
        sampled |= {node.op for node in tape_of(out)}

    def noting(op, *rest):
        sampled.update([] if op.rules else [op])
        return compute(op, *rest)

    monkeypatch.setattr(Op, "compute", noting)
    with ag.no_grad():  # a new scope, which looks `compute` up again
        for sample in PLAIN:
            sample.function(*map(Value, sample.inputs(0)))
    # The compiler's ops stand for steps of a program, and the random draw has no expected value.
    exempt = ("autograd.compiler", "autograd.random")
    ours = [op for op in Op.registry if op.__module__.startswith(("autograd.", "nn."))]
    return {op for op in ours if op not in sampled and not op.__module__.startswith(exempt)}


def test_every_registered_op_has_samples(monkeypatch):
    assert not ops_without_samples(monkeypatch), "add a row to tests/samples.py"


def test_an_op_without_samples_is_noticed(monkeypatch):
    newcomer = ag.Elementwise("newcomer", np.sin, lambda out, x: np.cos(x))
    monkeypatch.setattr(newcomer, "__module__", "nn.functional.activations")
    assert newcomer in ops_without_samples(monkeypatch)


SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, -8.0, 1e-320, 1e308, -1000.0, 1000.0, np.inf, -np.inf, np.nan]


@pytest.mark.parametrize("sample", ELEMENTWISE, ids=repr)
def test_a_number_and_an_array_of_one_agree(sample):
    cases = list(itertools.product(SPECIAL, repeat=len(sample.shapes)))
    for numbers in cases[:: 1 + len(cases) // 40]:
        compare_number_and_array(sample, numbers)


def compare_number_and_array(sample, numbers):
    values = [Value(x) for x in numbers]
    out = sample.function(*values)
    out.backward()
    array_out, array_grads = gradients(sample, [np.array([x]) for x in numbers])
    assert {type(x) for x in [out.data, *(value.grad for value in values)]} == {float}
    np.testing.assert_allclose(out.data, array_out.data[0], rtol=1e-14)
    np.testing.assert_allclose([v.grad for v in values], np.ravel(array_grads), rtol=1e-14)


@pytest.mark.parametrize(
    "subscripts",
    [
        "ij,jk->ki",
        "bij,bkj->bik",
        "ibj,jkb->kbi",
        "ijk,kjl->li",
        "ijk,ikj->",
        "bij,bj->ib",
        "ijk,jl->l",
    ],
)
@pytest.mark.parametrize("j", [29, 1], ids=["equal", "broadcast"])
def test_a_large_einsum_is_numpys(subscripts, j):
    rng, lengths = np.random.default_rng(0), {"b": 23, "i": 31, "j": 29, "k": 400, "l": 19}
    left, right = subscripts.partition("->")[0].split(",")
    a = rng.normal(size=[lengths[letter] for letter in left])
    b = rng.normal(size=[j if letter == "j" else lengths[letter] for letter in right])
    np.testing.assert_allclose(ag.einsum(subscripts, a, b), np.einsum(subscripts, a, b), atol=1e-9)
