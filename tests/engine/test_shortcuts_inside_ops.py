"""The helpers that ops use on plain arrays give what NumPy does."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from autograd import Value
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
