"""Gradients that engines get wrong: shared nodes, repeats, ties, zeros and infinities."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import SAMPLES

import autograd as ag
from autograd import Value

inf, nan = math.inf, math.nan
each_dtype = pytest.mark.parametrize("dtype", [np.float32, np.float64])
each_form = pytest.mark.parametrize(
    "form", [float, np.float32, np.array, lambda x: np.full(2, x), lambda x: np.float32([x])]
)


def gradient(function, x):
    x = Value(x)
    function(x).sum().backward()
    return x.grad


@each_form
def test_leaves_accumulate_and_intermediates_do_not(form):
    x = Value(form(3.0))
    y = ((x * x) * 2).sum()
    y.backward()
    y.backward()
    assert_array_equal(x.grad, 24)

    x = Value(form(3.0))
    h = x * x
    (2 * h).sum().backward()
    (3 * h).sum().backward()
    assert_array_equal(x.grad, 30)
    assert_array_equal(h.grad, 3)


@each_form
@pytest.mark.parametrize(
    ("function", "x", "expected"),
    [
        (lambda x: (h := x * x) * h + h, 1.5, 16.5),
        (lambda x: x - x + x / x, 2.0, 0),
        (lambda x: x**x, 1.0, 1),
        (lambda x: np.maximum(x, x), 2.0, 1),
        (lambda x: np.minimum(x, 2), 2.0, 0.5),
        (lambda x: np.maximum(x, -inf), -inf, 0.5),
        (lambda x: np.clip(x, 2, 3), 2.0, 1),
        (lambda x: np.clip(x, 2, 2), 2.0, 0),
        (lambda x: np.clip(x, x, x), 2.0, 1),
        (lambda x: x**0 + x + x**2, 0.0, 1),
        (lambda x: x**1, 0.0, 1),
        (lambda x: x**3.0, -2.0, 12),
        (lambda x: x**-2, -2.0, 0.25),
        (lambda x: x**0.5, -4.0, nan),
        (lambda x: 0**x, 2.0, 0),
        (lambda x: 1 / x, 0.0, -inf),
        (np.log, 0.0, inf),
        (np.exp, 1000.0, inf),
        (ag.relu, 0.0, 0),
        (np.abs, 0.0, 0),
        (lambda x: np.sqrt(x.relu()), -1.0, 0),
        (lambda x: np.sqrt(abs(x)), 0.0, 0),
        (lambda x: np.hypot(x, x) + np.arctan2(x, x), 0.0, 0),
        (lambda x: np.where(x != 0, np.sin(x) / x, 1), 0.0, 0),
        (lambda x: np.where(x > 0, x * np.log(x), 0), 0.0, 0),
        (lambda x: np.where(x < 20, np.log1p(np.exp(x)), x), 1000.0, 1),
        (lambda x: np.where(np.isnan(x), 0, abs(x)), nan, 0),
        (lambda x: 0 * np.sqrt(x), 0.0, 0),
    ],
)
def test_at_one_number(form, function, x, expected):
    assert_allclose(gradient(function, form(x)), expected, rtol=1e-6)


@each_dtype
@pytest.mark.parametrize(
    ("function", "x", "expected"),
    [
        (lambda a: a * [10, 20], [[1], [2], [3]], [[30], [30], [30]]),
        (lambda b: b * [[1], [2], [3]], [10, 20], [6, 6]),
        (lambda b: b + np.ones((2, 3, 1, 4)), [[[1]], [[2]], [[3]]], [[[8]], [[8]], [[8]]]),
        (lambda b: b + np.ones((0, 1)), [1, 2], [0, 0]),
        (lambda s: np.where([True, False, True], s, np.zeros(3)), [5], [2]),
        (lambda x: x[[2, 0, 2, -1]], [1, 2, 3], [1, 0, 3]),
        (lambda x: x[np.full(300, -1)], [[1, 2], [3, 4]], [[0, 0], [300, 300]]),
        (lambda x: x[np.full((300, 1), -1), [0, 0]], [[1, 2], [3, 4]], [[0, 0], [600, 0]]),
        (lambda x: x[np.full(300, 100, np.int8)], np.ones((101, 2)), [[0, 0]] * 100 + [[300] * 2]),
        (lambda x: x[[True, False], [1, 1]], [[1, 2], [3, 4]], [[0, 2], [0, 0]]),
        (lambda x: x[x > 1] + x[0] + x[-3], [1, 2, 3], [4, 1, 1]),
        (lambda x: x[[]], [1, 2], [0, 0]),
        (np.max, [4, 4, 1], [0.5, 0.5, 0]),
        (np.max, [-inf, -inf], [0.5, 0.5]),
        (np.max, [1, nan], [0, 1]),
        (lambda x: x.min(0), [[1, 2], [1, 3]], [[0.5, 1], [0.5, 0]]),
        (lambda x: np.sort(x) * [1, 2, 3], [5, 5, 0], [2, 3, 1]),
        (lambda x: np.where(x > 0, np.sqrt(x), 2 * x), [-1, 4], [2, 0.25]),
        (lambda x: np.sqrt(x)[1], [0, 4], [0, 0.25]),
        (lambda x: np.log(x).max(), [0, 4], [0, 0.25]),
        (lambda x: (x @ [[inf, 1], [nan, 2]])[1], [1, 1], [1, 2]),
        (lambda x: ag.norm(x) ** 2, [0, 0], [0, 0]),
        (lambda x: ag.norm(x, 3), [0, 0], [0, 0]),
        (lambda x: ag.norm(x, axis=1), [[0, 0], [3, 4]], [[0, 0], [0.6, 0.8]]),
        (np.std, [3, 3, 3], [0, 0, 0]),
        (np.std, [0.1, 0.1, 0.1], [0, 0, 0]),
        (np.prod, [2, 0, 5], [0, 10, 0]),
        (np.prod, [0, 0, 5], [0, 0, 0]),
        (ag.det, [[1, 2], [2, 4]], [[4, -2], [-2, 1]]),
        (lambda a: ag.det(a)[1], [[[nan]], [[2]]], [[[0]], [[1]]]),
        (lambda a: ag.inv(a)[1], [[[nan]], [[2]]], [[[0]], [[-0.25]]]),
        (lambda a: ag.solve(a, [1])[1], [[[nan]], [[2]]], [[[0]], [[-0.25]]]),
    ],
)
def test_on_an_array(dtype, function, x, expected):
    assert_allclose(gradient(function, np.array(x, dtype)), expected, rtol=1e-5)


@pytest.mark.parametrize("sample", SAMPLES, ids=repr)
def test_a_zero_upstream_gradient_stays_zero_through_every_op(sample):
    rng = np.random.default_rng(0)
    for _ in range(4):
        arrays = [rng.choice([0, 1, -1, inf, -inf, nan, 1e308], shape) for shape in sample.shapes]
        values = [Value(x) for x in arrays]
        try:
            out = sample.function(*values)
            out.backward(np.zeros(out.shape))
        except ag.GradwalkError:  # a singular matrix, or a target that is no probability
            continue
        assert not any(np.any(value.grad) for value in values)


def test_the_branch_not_taken_spoils_no_higher_derivative():
    def f(x):
        return np.where(x > 0, np.sqrt(x), 2 * x)

    x = np.array([-1.0, 4.0])
    assert_allclose(ag.jvp(f, [x], [np.ones(2)])[1], [2, 0.25])
    assert_allclose(ag.hessian(lambda x: f(x).sum() ** 2)(x), [[8, 1], [1, 0.125]])


def test_higher_derivatives_of_powers_at_zero():
    function, found = lambda x: x**3 + x**2 + x**1 + x**0, []
    for _ in range(5):
        function = ag.grad(function)
        found.append(function(0.0))
    assert found == [1, 2, 6, 0, 0]


def test_backward_on_an_array_needs_a_gradient_of_its_shape():
    x = Value([1.0, 2.0])
    with pytest.raises(ag.GradientError, match=r"sum\(\)"):
        (x * 2).backward()
    with pytest.raises(ag.ShapeError):
        (x * 2).backward([1.0, 2.0, 3.0])
    (x * 2).backward([1.0, 10.0])
    assert x.grad.tolist() == [2, 20]


def test_scalars_and_tensors_mix_in_one_graph():
    a, b, w = Value(2.0), Value(3.0), Value([1.0, 10.0])
    total = ag.stack([a * b, a]) @ w + w[1] * a.exp().log()
    total.backward()
    assert (a.grad, b.grad, w.grad.tolist()) == (pytest.approx(23), 2, [6, 4])
