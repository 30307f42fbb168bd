"""Indexing with arrays and `cumsum`, with their gradients, run natively and agree with NumPy."""

import numpy as np
import pytest
from random_graphs import with_gradients

import autograd as ag

PICKS = {
    "columns": lambda x, i: x[:, i],
    "the last axis": lambda x, i: x[..., i],
    "part of each row": lambda x, i: x[i, 1:4],
    "backwards": lambda x, i: x[::-1, i, ::-2],
    "apart": lambda x, i: x[i, :, i[0]],
    "together": lambda x, i: x[:, i, i],
    "beside an integer": lambda x, i: x[1, :, i],
    "after a new axis": lambda x, i: x[None, i, None],
    "a single index": lambda x, i: x[:, i[0, 0]],
    "a fixed mask": lambda x, i: x[:, np.eye(5, 6, dtype=bool)],
    "repeat": lambda x, i: np.repeat(x, 2, 1),
    "diagonal": lambda x, i: np.diagonal(x),
    "along an axis": lambda x, i: np.take_along_axis(x[:2, :3], i[..., None], 2),
    "padding on one axis": lambda x, i: np.pad(x, ((0, 0), (0, 2), (0, 0))),
    "cumsum down": lambda x, i: np.cumsum(x, 0),
    "cumsum across": lambda x, i: np.cumsum(x.T, 2),
    "cumprod": lambda x, i: np.cumprod(x, 1),
}


@pytest.mark.parametrize("name", PICKS)
def test_it_needs_no_numpy(name):
    def function(x, i):
        out, (gradient,) = with_gradients(lambda x: PICKS[name](x, i))(x)
        return out.data, gradient

    rng = np.random.default_rng(0)
    compiled = ag.compile(function)
    for _ in range(2):
        call = rng.normal(size=(4, 5, 6)), rng.integers(-4, 4, (2, 3))
        for found, expected in zip(compiled(*call), function(*call), strict=True):
            np.testing.assert_allclose(found, expected, atol=1e-12)
    assert compiled.traces == 1
    assert "NumPy:" not in compiled.program


@pytest.mark.parametrize(
    "x",
    [
        np.array([1e-200, 1e200, 1e200, 1e-200]),  # the product of the middle two overflows
        np.float32([0, 1e20, 1e20, 1e20]),
        np.random.default_rng(0).uniform(0.99, 1.01, (5000, 3)).astype(np.float32),
        np.arange(1, 7).reshape(3, 2),
    ],
)
def test_cumprod_multiplies_in_numpy_s_order(x):
    np.testing.assert_array_equal(ag.compile(lambda x: np.cumprod(x, 0))(x), np.cumprod(x, 0))


def test_what_follows_a_zero_in_cumprod_has_no_gradient_however_large():
    gradient = ag.grad(lambda x: np.cumprod(x).sum())
    for run in gradient, ag.compile(gradient):
        assert run(np.float32([0, 1e20, 1e20, 1e20])).tolist() == [np.inf, 0, 0, 0]


@pytest.mark.parametrize("index", [5, -6, 2**62])
def test_an_index_past_its_own_axis_fails_though_it_is_within_the_array(index):
    x, pick = np.ones((4, 5, 6)), ag.compile(lambda x, i: x[:2, i, 1:])
    pick(x, np.array([0, 1]))
    with pytest.raises(IndexError):
        pick(x, np.array([0, index]))
