"""The helpers that ops use on plain arrays give what NumPy does."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from autograd import Value, ops
from autograd.ops.reductions import average, total, within
from autograd.ops.summation import add_into

rng = np.random.default_rng(0)


@pytest.mark.parametrize("shape", [(5,), (1, 4), (4, 1), (3, 7), (2, 3, 4)])
@pytest.mark.parametrize("order", "CF")
def test_sums_and_means_along_any_axes(shape, order):
    x = np.asarray(rng.normal(size=shape), order=order)
    for axis in [*((a,) for a in range(x.ndim)), tuple(range(x.ndim))]:
        assert_allclose(average(x, axis), x.mean(axis, keepdims=True), strict=True)
        for keepdims in False, True:
            assert_allclose(total(x, axis, keepdims), x.sum(axis, keepdims=keepdims), strict=True)


@pytest.mark.parametrize("odd", [-0.1, 1.1, np.nan, np.inf])
def test_one_element_out_of_bounds_is_found_wherever_it_is(odd):
    for place in np.ndindex(3, 2):
        x = np.linspace(0, 1, 6, dtype=np.float32).reshape(2, 3).T
        assert within(x, 0, 1) and within(x[:0], 0, 1)
        x[place] = odd
        assert not within(x, 0, 1)


def test_adding_into_an_array_does_not_narrow_the_sum():
    assert_array_equal(add_into(np.ones(2, np.float32), np.full(2, 1e-10)), 1 + 1e-10)


def test_assigned_data_is_shared_with_a_graph_until_it_is_asked_for():
    x, given = Value(np.zeros(2)), np.array([1.0, 2.0])
    x.data = given
    y = (x * x).sum()
    assert y.inputs[0].record.saved[0] is x.raw
    given[0] = x.data[1] = 9
    y.backward()
    assert_array_equal(x.grad, [2, 4])
    assert_array_equal(x.data, [1, 9])


@pytest.mark.parametrize("axis", [None, -1, (0, 2), (1, 2)])
@pytest.mark.parametrize("keepdims", [False, True])
def test_sums_of_long_rows(axis, keepdims):
    x = rng.uniform(size=(5, 20, 301)).astype(np.float32)
    expected = x.sum(axis, np.float64, keepdims=keepdims).astype(np.float32)
    assert_allclose(ops.sum(x, axis, keepdims=keepdims), expected, rtol=1e-6, strict=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_running_totals_of_long_rows(dtype, axis):
    x = rng.normal(size=(4, 300, 6)).astype(dtype).transpose(2, 0, 1)
    x[1, 2, 3], before = np.inf, x[2].copy()
    assert_array_equal(ops.cumsum(x, axis), np.cumsum(x, axis), strict=True)
    assert_array_equal(x[2], before)


def test_where_keeps_every_bit_under_a_large_mask():
    mask = rng.uniform(size=(50, 60)) < 0.5
    odd = rng.choice([np.nan, np.inf, -0.0, 0.0, 1e-40, -2.5], mask.shape)
    sides = [odd, odd.astype(np.float32)[::-1], odd[0], odd[:, :1], -0.0, np.float32(0.1), 0.1]
    for x, y in itertools.product([*sides, np.stack([odd, -odd])], repeat=2):
        ours, numpys = ops.where(mask, x, y), np.where(mask, x, y)
        assert_array_equal(ours, numpys, strict=True)
        assert ours.tobytes() == numpys.tobytes()


@pytest.mark.parametrize("data", [2.0, [2.0]])
@pytest.mark.parametrize("use", [lambda x: x > 1, lambda x: x == 1, bool, Value.detach, ops.argmax])
def test_a_value_knows_whether_python_could_have_branched_on_it(data, use):
    x = Value(data)
    y = x * 3
    use(y)
    assert y.steered and not x.steered
