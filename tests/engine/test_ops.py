"""Every op against NumPy and finite differences, out of the table of samples."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import ELEMENTWISE, SAMPLES

import autograd as ag
from autograd import Value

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
@settings(max_examples=4)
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
@settings(max_examples=3)
@given(seed=seeds)
def test_second_derivative(sample, seed):
    arrays, rng = sample.inputs(seed), np.random.default_rng(seed)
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


SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, -8.0, 1e-320, 1e308, -1000.0, 1000.0, np.inf, -np.inf, np.nan]


@pytest.mark.parametrize("sample", ELEMENTWISE, ids=repr)
@settings(max_examples=40)
@given(numbers=st.lists(st.sampled_from(SPECIAL), min_size=3, max_size=3))
def test_a_number_and_an_array_of_one_agree(sample, numbers):
    numbers = numbers[: len(sample.shapes)]
    values = [Value(x) for x in numbers]
    out = sample.function(*values)
    out.backward()
    array_out, array_grads = gradients(sample, [np.array([x]) for x in numbers])
    assert {type(x) for x in [out.data, *(value.grad for value in values)]} == {float}
    np.testing.assert_allclose(out.data, array_out.data[0], rtol=1e-14)
    np.testing.assert_allclose([v.grad for v in values], np.ravel(array_grads), rtol=1e-14)
