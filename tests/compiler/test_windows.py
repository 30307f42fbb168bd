"""Convolution and pooling on sliding windows, and the layouts that they leave behind."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_graphs import seeds, with_gradients

import autograd as ag


def convolve(x, kernels, step):
    windows = ag.sliding_window_view(x, kernels.shape[2:], (2, 3), step=step)
    return ag.einsum("nchwij,ocij->nohw", windows, kernels)


def pools(x, size, step):
    windows = ag.sliding_window_view(x, (size, size), (2, 3), step=step)
    return windows.max((4, 5)) + windows.mean((4, 5))


def compiled_agrees(function, shapes, seed):
    function, rng = with_gradients(function), np.random.default_rng(seed)
    compiled = ag.compile(function)
    for _ in range(2):
        arrays = [rng.normal(size=shape) for shape in shapes]
        (out, gradients), (expected, wanted) = compiled(*arrays), function(*arrays)
        for x, y in zip([out.data, *gradients], [expected.data, *wanted], strict=True):
            np.testing.assert_allclose(x, y, rtol=1e-9, atol=1e-9)
    assert "NumPy:" not in compiled.program
    return compiled


small = st.integers(1, 3)


@settings(max_examples=12)
@given(st.sampled_from([1, 3, 5, 18]), st.sampled_from([1, 2, 7]), *[small] * 4, seeds)
def test_a_convolution_then_pooling(batch, channels, size, step, pool, pool_step, seed):
    def network(x, kernels):
        x = np.pad(np.tanh(x), [(0, 0), (0, 0), (1, 1), (0, 2)])
        return pools(np.tanh(convolve(x, kernels, step)), pool, pool_step).reshape(batch, -1)

    compiled_agrees(network, [(batch, channels, 9, 8), (4, channels, size, 2)], seed)


@pytest.mark.parametrize("batch", [64, 67])
def test_a_large_batch_runs_in_blocks(batch):
    def loss(x, first, second):
        hidden = pools(np.tanh(convolve(x, first, 1)), 2, 2)
        return (convolve(hidden, second, 1) ** 2).mean()

    compiled = compiled_agrees(loss, [(batch, 2, 12, 12), (5, 2, 3, 3), (3, 5, 2, 2)], 0)
    assert "blocks" in compiled.program


STEPS = [
    lambda x: np.tanh(x) * x[:1],
    lambda x: x + np.arange(x.shape[-1]),
    lambda x: x - x.mean((0, 2), keepdims=True),
    lambda x: x * x.max(1)[:, None] + x.sum(),
    lambda x: np.concatenate([x, x[:, ::-1] * 2], 1),
    lambda x: x[:, 1:, ::2] if min(x.shape) > 1 else x,
    lambda x: np.where(x > 0, x, 0.5).transpose(2, 0, 3, 1),
    lambda x: x.reshape(len(x), -1, 1, x.shape[-1]),
    lambda x: ag.softmax(x, 2) + x.argmax(0),
    lambda x: ag.einsum("abcd,ebcf->aedf", x, np.sin(x)),
]


@settings(max_examples=20)
@given(st.permutations(range(4)), st.lists(st.sampled_from(STEPS), min_size=1, max_size=3), seeds)
def test_ops_on_an_array_in_any_order(order, steps, seed):
    def function(x):
        x = x.transpose(order)
        for step in steps:
            x = step(x)
        return x

    compiled_agrees(function, [(4, 5, 2, 6)], seed)


def test_vectors_run_along_the_batch():
    compiled = compiled_agrees(lambda x: pools(x, 2, 2), [(19, 3, 6, 6)], 0)
    (line,) = [line for line in compiled.program.splitlines() if "max" in line]
    assert "×19: " in line


@pytest.mark.peer
@pytest.mark.parametrize("step", [1, 2, 3])
def test_against_pytorch(step):
    import torch
    from torch.nn import functional as F

    rng = np.random.default_rng(0)
    arrays = rng.normal(size=(5, 2, 13, 11)), rng.normal(size=(4, 2, 3, 2))
    tensors = [torch.tensor(x, requires_grad=True) for x in arrays]
    hidden = F.conv2d(*tensors, stride=step)
    expected = F.max_pool2d(hidden, 2, step) + F.avg_pool2d(hidden, 2, step)
    expected.square().sum().backward()
    values = [ag.Value(x) for x in arrays]
    found = pools(convolve(*values, step), 2, step)
    (found**2).sum().backward()
    np.testing.assert_allclose(found.data, expected.detach(), atol=1e-12)
    for value, tensor in zip(values, tensors, strict=True):
        np.testing.assert_allclose(value.grad, tensor.grad, atol=1e-9)


def test_a_write_shows_in_the_windows_of_a_plain_array():
    def function(x):
        y = x + 1
        windows = ag.sliding_window_view(y, 2)
        y[1] = 9
        return windows.sum(1)

    np.testing.assert_array_equal(ag.compile(function)(np.zeros(4)), [10, 10, 2])


@pytest.mark.parametrize(
    ("arguments", "step", "message"),
    [
        ((2,), 1, "one length and one step for each axis"),
        (((2, 2), (1, 1)), 1, "each axis once"),
        ((2, 1), (1, 1), "one step for each axis"),
        ((6, 1), 1, "does not fit"),
        ((0, 1), 1, "positive integers"),
        ((2.0, 1), 1, "positive integers"),
        ((2, 1), -1, "positive integers"),
        ((2, 2), 1, "no axis 2"),
    ],
)
def test_bad_windows(arguments, step, message):
    with pytest.raises(ag.GradwalkError, match=message):
        ag.sliding_window_view(ag.Value(np.ones((3, 5))), *arguments, step=step)
