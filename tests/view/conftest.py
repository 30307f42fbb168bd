"""The graphs that the picture tests share."""

import numpy as np
import pytest

import autograd
import nn
from autograd import Value


@pytest.fixture
def neuron():
    x1, x2 = Value(2.0, label="x1"), Value(0.0, label="x2")
    w1, w2 = Value(-3.0, label="w1"), Value(1.0, label="w2")
    n = w1 * x1 + w2 * x2 + Value(6.8813735870195432, label="b")
    o = n.tanh()
    n.label, o.label = "n", "o"
    o.backward()
    return o


@pytest.fixture
def xor():
    autograd.manual_seed(1)
    model = nn.scalar.MLP(2, [2, 1], "tanh")
    loss = sum((model([a, b]) - (a ^ b)) ** 2 for a in (0, 1) for b in (0, 1)) / 4
    loss.backward()
    return loss


@pytest.fixture
def wide():
    autograd.manual_seed(1)
    y = nn.scalar.MLP(2, [16, 16, 1])([0.5, -1.0])
    y.backward()
    return y


@pytest.fixture
def moons():
    """The loss of micrograd's demo, over fewer points."""
    autograd.manual_seed(1)
    model = nn.scalar.MLP(2, [16, 16, 1])
    points = np.random.default_rng(0).normal(size=(10, 2)).tolist()
    losses = [(1 - np.sign(x[0]) * model([Value(c) for c in x])).relu() for x in points]
    loss = sum(losses) / len(losses) + 1e-4 * sum(p * p for p in model.parameters())
    loss.backward()
    return loss


@pytest.fixture
def fashion():
    autograd.manual_seed(1)
    rng = np.random.default_rng(0)
    net = nn.Sequential(nn.Flatten(), nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 10))
    loss = nn.CrossEntropyLoss()(net(rng.random((32, 28, 28))), rng.integers(0, 10, 32))
    loss.backward()
    return loss
