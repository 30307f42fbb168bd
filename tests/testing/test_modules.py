"""Checking the gradients of a network's parameters."""

import numpy as np
import pytest

import autograd as ag
import nn
from autograd.testing import GradientMismatch, check_derivative, check_gradients

X = np.random.default_rng(0).normal(size=(5, 3)).astype(np.float32)
LABELS = np.array([0, 1, 1, 0, 1])
WAYS = {
    "as the function": lambda net: check_gradients(net, X),
    "as an input": lambda net: check_gradients(
        lambda model, x, y: nn.functional.cross_entropy(model(x), y), net, X, LABELS
    ),
    "closed over": lambda net: check_gradients(lambda: net(X), parameters=net),
    "one by one": lambda net: check_gradients(lambda: net(X), *net.parameters()),
    "listed": lambda net: check_gradients(lambda x: net(x), X, parameters=net.parameters()),
}
each_way = pytest.mark.parametrize("check", WAYS.values(), ids=WAYS)


class Scale(nn.Module):
    broken = ag.Elementwise("scale", np.multiply, (lambda out, x, w: w, lambda out, x, w: -x))

    def __init__(self):
        super().__init__()
        self.gain = nn.Parameter(np.ones(2, np.float32))

    def forward(self, x):
        return self.broken(x, self.gain)


@each_way
def test_a_float32_network_with_dropout_passes(check):
    net = nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Dropout(0.3), nn.Linear(4, 2))
    assert not check(net).kinks


@each_way
def test_a_rule_that_is_wrong_for_a_parameter_alone_fails(check):
    with pytest.raises(GradientMismatch) as caught:
        check(nn.Sequential(nn.Linear(3, 2), Scale()))
    assert (caught.value.op, caught.value.mistake) == ("scale", "wrong sign")


def test_the_network_and_the_random_numbers_are_left_as_they_were():
    net = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Dropout(), nn.Linear(4, 1))
    before, state = net.state_dict(), ag.random.get_state()
    check_gradients(net, X)
    assert ag.random.get_state() == state
    assert all(p.raw_grad is None for p in net.parameters())
    for key, array in net.state_dict().items():
        np.testing.assert_array_equal(array, before[key], strict=True)


def test_a_module_s_gradients_by_hand():
    def by_hand(layer):
        error = X @ layer.weight.data.T + layer.bias.data
        return {"weight": error.T @ X, "bias": error.sum(0)}

    assert check_derivative(lambda layer: layer(X) ** 2 / 2, by_hand, nn.Linear(3, 2))
