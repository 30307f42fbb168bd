"""`x.at[index]` against NumPy's assignment, and against finite differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import KEYS, written

import autograd as ag
from autograd import Value
from autograd.testing import check_gradients

RNG = np.random.default_rng(0)
X = RNG.normal(size=(2, 3, 4))
each_way = pytest.mark.parametrize("how", ["set", "add"])


@each_way
@pytest.mark.parametrize("kept_axes", [0, 1, 9])
@pytest.mark.parametrize("key", [*KEYS, X > 0, ..., ([0, -2, 0], [1, 1, -2])], ids=str)
def test_every_kind_of_index(key, kept_axes, how):
    def changed(x, v):
        return getattr(x.at[key], how)(v)

    v = np.random.default_rng(1).normal(size=X[key].shape[::-1][:kept_axes][::-1])
    assert_allclose(changed(Value(X), Value(v)).data, written(X, key, v, how), strict=True)
    check_gradients(changed, X, v)


def test_only_the_value_that_stays_gets_a_gradient():
    x, v = Value([1.0, 2, 3]), Value([np.inf, 5, 6])
    y = x.at[[0, 2, 0]].set(v)
    y.backward([10, 20, 30])
    assert y.tolist() == [6, 2, 5]
    assert (x.tolist(), x.grad.tolist(), v.grad.tolist()) == ([1, 2, 3], [0, 20, 0], [0, 30, 10])


@each_way
def test_indices_and_masks_may_change_between_compiled_calls(how):
    def loss(x, v, index):
        x = getattr(x.at[x < 0], how)(v[0])
        return getattr(x.at[index], how)(v).sin().sum()

    gradients = ag.grad(loss, (0, 1))
    compiled = ag.compile(gradients)
    for index in [0, 1, 2], [3, 3, 3], [-1, 0, 3]:
        arguments = RNG.normal(size=4), RNG.normal(size=3), np.array(index)
        for found, expected in zip(compiled(*arguments), gradients(*arguments), strict=True):
            assert_allclose(found, expected)


@each_way
def test_the_dtype_stays_that_of_x(how):
    x = Value(np.float32([1, 2]))
    for key, values in (0, 1.5), (..., np.ones(2)), (x > 1, 2), (..., [Value(1.0), 2]):
        assert getattr(x.at[key], how)(values).dtype == np.float32


def test_mistakes():
    x = Value(X)
    with pytest.raises(ag.ShapeError, match=r"part has shape \(3, 4\)"):
        x.at[0].set(np.ones(3))
    with pytest.raises(ag.ShapeError, match=r"x\.at\[i, j\]"):
        x.at[0][1]
    with pytest.raises(ag.IndexingError, match="out of bounds"):
        x.at[2].set(0)
