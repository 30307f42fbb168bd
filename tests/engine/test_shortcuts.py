"""Some shapes take a quicker way to the result. It must be the same result."""

import numpy as np
import pytest

import autograd as ag
import nn

rng = np.random.default_rng(0)


@pytest.mark.parametrize(
    "rows, inner, columns", [(1, 200, 90), (3, 200, 90), (200, 1, 90), (200, 3, 90), (3, 4, 5)]
)
@pytest.mark.parametrize("order", "CF")
def test_products(rows, inner, columns, order):
    a, b = rng.normal(size=(rows, inner)), np.array(rng.normal(size=(inner, columns)), order=order)
    np.testing.assert_allclose(ag.matmul(a, b), np.einsum("ij,jk", a, b), atol=1e-12)


@pytest.mark.parametrize("shape", [(50, 3), (3, 50), (1, 5), (5000, 2)])
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("name", ["sum", "mean", "max", "min"])
def test_reductions_of_a_matrix(name, shape, axis, keepdims):
    x = rng.normal(size=shape)
    ours, numpys = (getattr(library, name)(x, axis, keepdims=keepdims) for library in (ag, np))
    np.testing.assert_allclose(ours, numpys, atol=1e-11, strict=True)


@pytest.mark.parametrize("numbers", [(1.0, np.float32(0.1)), (2, 3), (-0.0, np.inf)])
def test_a_choice_of_two_numbers(numbers):
    test = rng.normal(size=(3, 4)) > 0
    np.testing.assert_array_equal(ag.where(test, *numbers), np.where(test, *numbers), strict=True)


def test_relu_of_a_large_array():
    x = rng.choice(np.float32([-1, 0, 2, np.nan, -np.inf]), (200, 100))
    np.testing.assert_array_equal(ag.relu(x), np.maximum(x, 0), strict=True)


@pytest.mark.parametrize("is_held", [False, True])
def test_a_step_changes_the_array_that_a_user_holds_but_no_earlier_graph(is_held):
    w, x = nn.Parameter([1.0, 2.0]), ag.Value([3.0, 4.0])
    held = w.data if is_held else None
    earlier = (w * x).sum()
    w.grad = 1
    nn.optim.SGD([w], lr=0.5).step()
    earlier.backward()
    assert (w.tolist(), x.grad.tolist()) == ([0.5, 1.5], [1, 2])
    assert not is_held or held.tolist() == [0.5, 1.5]
