"""Unrolled loops: the code and the memory that compiling needs must not grow with their length."""

import tracemalloc

import numpy as np
import pytest

import autograd as ag
import nn
from autograd.compiler.native.blocks import cutting


def swinging(turns):
    def swing(angle):
        speed = 0 * angle
        for _ in range(turns):
            speed = speed - 0.01 * np.tanh(angle)
            angle = angle + 0.01 * speed
        return angle, speed.sum()

    return swing


def integrating(steps, compiled):
    ag.manual_seed(0)
    net = nn.MLP(2, [8, 2], "tanh").double()
    optimizer = nn.optim.SGD(net.parameters(), lr=0.1)

    def step(x, rows):
        for turn in range(steps):
            x = x + 0.05 * net(x + 0.025 * net(x))
            if turn % 16 == 15:  # which can fail, and so interrupts the table of calls
                x = x[rows]
        loss = (x**2).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss

    return ag.compile(step) if compiled else step


def test_a_long_loop_needs_no_more_code(monkeypatch):
    # On some processors, only the longer one would be worth cutting into blocks.
    monkeypatch.setattr(cutting, "block_count", lambda regions, target: 1)
    start, sizes = np.linspace(0, 1, 37), []
    for turns in 61, 305:
        compiled = ag.compile(swinging(turns))
        for ours, expected in zip(compiled(start), swinging(turns)(start), strict=True):
            np.testing.assert_allclose(ours, expected, rtol=1e-12)
        sizes.append(len(compiled.llvm))
    assert sizes[1] < 1.5 * sizes[0]


def test_many_calls_run_from_a_table():
    x, rows = np.random.default_rng(0).normal(size=(5, 2)), np.array([4, 0, 1, 3, 3])
    compiled, eager = integrating(40, True), integrating(40, False)
    for _ in range(3):
        assert compiled(x, rows).item() == pytest.approx(eager(x, rows).item(), rel=1e-10)
    assert compiled.llvm.count("call i1 @kernel") < len(compiled.program.splitlines()) / 2
    with pytest.raises(IndexError):
        compiled(x, rows + 1)


def test_tracing_keeps_no_intermediate_arrays():
    def spread(u):
        for _ in range(30):
            u = u + 0.1 * ag.sigmoid(np.roll(u, 1, 0) - u) ** 2
        return u

    grid = np.random.default_rng(0).random((300, 300))
    ag.compile(spread)(grid[:4, :4])  # which loads the compiler
    tracemalloc.start()
    try:
        result = ag.compile(spread)(grid)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    np.testing.assert_allclose(result, spread(grid))
    assert peak < 25 * grid.nbytes


def test_large_arrays_that_turn_out_to_be_constant_or_are_branched_on():
    def function(x):
        ones = (2 * x) ** 0
        return (3 * ones + 1) * x, ag.softmax(x * x, 1), x if (x * x).max() > 0.5 else -x

    x, compiled = np.random.default_rng(0).random((100, 100)), ag.compile(function)
    for _ in range(2):
        for ours, expected in zip(compiled(x), function(x), strict=True):
            np.testing.assert_allclose(ours, expected)
    assert compiled.traces == 1
