"""The rewrites that speed up small networks give the same numbers, around each of their limits."""

import numpy as np
import pytest
from agreement import agree, on_any_threads
from hypothesis import given, settings
from hypothesis import strategies as st
from random_graphs import dtypes, seeds, with_gradients

import autograd as ag
import nn
from autograd import Value
from autograd.engine.op import chain

rows = st.sampled_from([5, 6, 11, 12, 23, 24, 25, 47, 63, 64, 65, 97, 150])
narrow = st.integers(2, 13)


@settings(max_examples=15)
@given(rows, st.sampled_from([3, 17, 50]), narrow, dtypes, seeds)
def test_a_classifier_of_few_classes(rows, width, classes, dtype, seed):
    def scored(x, w, b, labels):
        w, b = Value(w), Value(b)
        logits = x @ w.T + b
        loss = nn.functional.cross_entropy(logits, labels)
        loss.backward()
        return loss, logits.data.argmax(1), logits.data.min(-1), w.grad, b.grad

    rng = np.random.default_rng(seed)
    shapes = (rows, width), (classes, width), classes
    calls = (
        [*(rng.normal(size=s).astype(dtype) for s in shapes), rng.integers(classes, size=rows)]
        for _ in range(2)
    )
    on_any_threads(scored, *calls, threads=(1, 2))


@settings(max_examples=10)
@given(rows, narrow, dtypes, seeds)
def test_narrow_rows_with_ties_infinities_and_nans(rows, columns, dtype, seed):
    def by_rows(x, places):
        scaled = x * x[:, :1]
        picked = scaled[np.arange(rows), places]
        return x.argmax(1), x.argmin(-1, keepdims=True), x.max(1), scaled, scaled.ravel(), picked

    rng = np.random.default_rng(seed)
    numbers = np.array([*[-1, 0, 1, 2] * 5, np.inf, -np.inf, np.nan], dtype)
    calls = (
        [rng.choice(numbers, (rows, columns)), rng.integers(-columns, columns, rows)]
        for _ in range(2)
    )
    agree(by_rows, *calls)


@pytest.mark.parametrize(
    ("function", "is_added_early"),
    [
        (lambda x, w, b: ag.tanh(x @ w + b), True),
        (lambda x, w, b: b + x @ w + b, True),
        (lambda x, w, b: (y := x @ w) * (y + b), False),
        (lambda x, w, b: (x @ w).T + b, False),
        (lambda x, w, b: x @ w + b[:, None], False),
        (lambda x, w, b: x @ w + b[::-1], False),
    ],
)
def test_only_a_row_is_added_within_a_product(function, is_added_early):
    rng = np.random.default_rng(0)
    calls = ([rng.normal(size=s) for s in ((32, 5), (5, 32), 32)] for _ in range(2))
    compiled = agree(with_gradients(function), *calls)
    assert ("plus a row" in compiled.program) == is_added_early


@pytest.mark.parametrize("size", [30, 31, 33, 63, 127, 513, 1000])
def test_an_update_in_place_reaches_each_element_once(size):
    w = Value(np.zeros(size, np.float32))

    @ag.compile
    def step(x):
        w.data += np.exp(x)

    for _ in range(3):
        step(np.zeros(size, np.float32))
    assert (w.data == 3).all()


@pytest.mark.parametrize(("dtype", "reach"), [(np.float32, 80), (np.float64, 700)])
@pytest.mark.parametrize("size", [101, 10_001])
def test_the_slope_of_a_sigmoid_keeps_its_digits_in_both_tails(dtype, reach, size):
    @ag.compile
    def slope(x):
        x = Value(x)
        x.sigmoid().sum().backward()
        return x.grad

    x = np.linspace(-reach, reach, size).astype(dtype)
    e = np.exp(-np.abs(x.astype(np.longdouble)))
    np.testing.assert_allclose(slope(x), e / (1 + e) ** 2, rtol=8 * np.finfo(dtype).eps)
    assert slope.program.count("exp") == 1 and "× exp" not in slope.program
    x[:5] = -np.inf, -1000, 1000, np.inf, np.nan
    np.testing.assert_array_equal(slope(x)[:5], [0, 0, 0, 0, np.nan])


@pytest.mark.parametrize("scale", [-2.0, 0.0, 0.01, 2.0, np.inf])
def test_a_zero_in_a_mask_or_a_slope_beats_an_infinity(scale):
    def gated(x, g):
        mask = (x > 0) * np.float32(scale)
        slope = np.where(x > 0, np.float32(1), np.float32(scale))
        return [chain(a, g, either=either) for a in (mask, slope) for either in (False, True)]

    x = np.float32([1, -1]).repeat(5)
    agree(gated, [x, np.ones_like(x)], [x, np.float32([0, -3, np.inf, -np.inf, np.nan] * 2)])
