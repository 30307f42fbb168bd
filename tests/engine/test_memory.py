"""Large graphs let go of their arrays in time, and small ones never do."""

import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

import autograd as ag
import nn
from autograd import Value

X, Y = np.ones((64, 784), np.float32), np.arange(64) % 10


def steps(count, **how):
    """The scores, the first part of the loss and the whole loss of each step of 784-256-10."""
    net = nn.MLP(784, [256, 10])
    opt = nn.optim.SGD(net.parameters(), lr=0.01)
    for _ in range(count):
        scores = net(X)
        part = nn.functional.cross_entropy(scores, Y)
        loss = part + 0.01 * (scores**2).mean()
        opt.zero_grad()
        loss.backward(**how)
        opt.step()
        yield scores, part, loss


@pytest.mark.parametrize("kept", range(3), ids=["scores", "part", "loss"])
def test_what_is_kept_of_each_step_takes_a_few_kilobytes(kept):
    total, held = 0.0, []
    tracemalloc.start()
    try:
        for results in steps(40):
            total += results[kept]
            held.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert (held[-1] - held[9]) / 30 < 12_000


def test_a_released_graph_says_so_and_keeps_its_numbers():
    numbers, losses = zip(*[(loss.item(), loss) for *_, loss in steps(5)], strict=True)
    for use in Value.backward, ag.draw, ag.explain, ag.diagnose:
        with pytest.raises(ag.GradientError, match="let go of its arrays"):
            use(sum(losses))
    assert tuple(loss.item() for loss in pickle.loads(pickle.dumps(losses))) == numbers
    for loss in losses[-3:]:
        ag.draw(loss)


def test_retain_graph_keeps_it_whole():
    first, *_ = [loss for *_, loss in steps(5, retain_graph=True)]
    first.backward()


def test_a_retained_graph_stays_whole_though_another_shares_it():
    w = Value(np.ones(100_000))
    trunk = w * w
    retained = trunk.sum()
    retained.backward(retain_graph=True)
    trunk.mean().backward()
    list(steps(4))
    w.grad = None
    retained.backward()
    assert_allclose(w.grad, 2)


def test_a_part_that_every_pass_shares_stays_whole():
    w = Value(np.ones(100_000))
    shared = w * w
    for _ in range(6):
        shared.sum().backward()
    assert_allclose(w.grad, 12)


def test_graphs_of_teaching_size_stay_whole():
    w = Value(np.ones((16, 16)))
    losses = [(np.ones((100, 16)) @ w).sum() for _ in range(10)]
    for loss in losses:
        loss.backward()
    sum(losses).backward()
    assert_allclose(w.grad, 2000)
