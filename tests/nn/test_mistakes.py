"""The usual mistakes, and habits from PyTorch: each works, or is told what to write instead."""

import copy

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import autograd
import nn
from autograd import DataError, GradientError, Value
from nn import functional as F

X, LABELS = np.arange(12.0).reshape(4, 3) / 10, np.array([0, 1, 1, 0])
TABLE = pd.DataFrame(X, columns=["a", "b", "c"])


@pytest.mark.parametrize(
    "mistake, advice",
    [
        (lambda x: nn.ReLU(x), "make one, then call it"),
        (lambda x: nn.MSELoss(x, X), "make one, then call it"),
        (lambda x: F.cross_entropy(x, list("abab")), "np.unique"),
        (lambda x: F.cross_entropy(x[:, 0], LABELS), "BCEWithLogitsLoss"),
        (lambda x: F.cross_entropy(x[:, :1], LABELS), "BCEWithLogitsLoss"),
        (lambda x: F.linear(TABLE.assign(b="red"), x), "column 'b' is not numeric"),
        (lambda x: F.linear(TABLE.assign(b=pd.Timestamp(0)), x), "column 'b'.*dates"),
        (lambda x: F.linear(TABLE.assign(b=pd.NA), x), "row 0, column 'b'"),
        (lambda x: F.linear(scipy.sparse.csr_array(X), x), "toarray"),
        (lambda x: nn.ReLU().load_state_dict({"model": {}, "epoch": 1}), "whole checkpoint"),
    ],
)
def test_a_mistake_gets_advice(mistake, advice):
    with pytest.raises(autograd.GradwalkError, match=advice):
        mistake(Value(X))


@pytest.mark.parametrize(
    "module, name, advice",
    [
        (nn, "DataLoader", "nn.data"),
        (nn, "ModuleDict", "plain dict"),
        (nn.utils, "data", "nn.data"),
    ],
)
def test_a_name_from_pytorch_points_to_ours(module, name, advice):
    with pytest.raises(AttributeError, match=advice):
        getattr(module, name)


@pytest.mark.parametrize("wrap", [lambda f: f, autograd.compile], ids=["eager", "compiled"])
@pytest.mark.parametrize(
    "squash, loss", [(F.softmax, F.cross_entropy), (F.sigmoid, nn.BCEWithLogitsLoss())]
)
def test_squashing_twice_is_warned_of(squash, loss, wrap):
    layer = nn.Linear(3, 2)
    with pytest.warns(UserWarning, match="raw scores"):
        wrap(lambda x, y: loss(squash(layer(x)), y))(X, np.eye(2)[LABELS])


def test_one_hot_integers_are_labels_eagerly_and_compiled():
    for loss in F.cross_entropy, autograd.compile(lambda z, y: F.cross_entropy(z, y)):
        one_hot = np.eye(3, dtype=int)[LABELS]
        assert loss(X, one_hot).item() == pytest.approx(F.cross_entropy(X, LABELS).item())
        with pytest.raises(DataError, match="several ones"):
            loss(X, 1 - one_hot)


def test_a_parameter_is_not_silently_replaced():
    layer = nn.Linear(3, 2)
    weight = layer.weight
    for new in np.zeros((2, 3)), weight - 0.1 * weight.grad, weight.detach():
        with pytest.raises(GradientError, match=r"\.weight\.data"):
            layer.weight = new
    assert layer.weight is weight
    layer.weight, layer.bias = nn.Parameter(X), None
    assert layer.parameters()[0].shape == X.shape


def test_a_buffer_that_is_assigned_stays_a_buffer():
    layer = nn.BatchNorm1d(3)
    layer.running_mean = layer.running_mean + 1
    assert layer.state_dict()["running_mean"].tolist() == [1, 1, 1]


def test_generator_is_another_name_for_seed():
    def drawn(**how):
        part = nn.data.random_split((X, LABELS), [3, 1], **how)[0]
        return [x.tolist() for x, _ in nn.data.DataLoader(part, shuffle=True, **how)]

    assert all(drawn(generator=seed) == drawn(seed=seed) for seed in range(3))


@pytest.mark.parametrize("compile", [False, True])
def test_fit_leaves_out_a_last_batch_of_one_for_batch_normalization(compile):
    net = nn.Sequential(nn.BatchNorm1d(3), nn.Linear(3, 2))
    optimizer = nn.optim.SGD(net.parameters())
    nn.fit(net, F.cross_entropy, optimizer, (X, LABELS), epochs=2, batch_size=3, compile=compile)
    assert net[0].num_batches_tracked.item() == 2


def test_a_scalar_weight_refuses_an_update_that_would_be_lost():
    net = nn.scalar.MLP(2, [2, 1])
    for p in *net.parameters(), *copy.deepcopy(net).parameters():
        with pytest.raises(GradientError, match=r"p\.data -= x"):
            p -= 0.1 * p.grad
