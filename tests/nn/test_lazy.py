"""A lazy layer must train as a `Linear` of the right size does, however it gets its size."""

import copy
import pickle

import numpy as np
import pytest

import autograd
import nn
from autograd import ShapeError

rng = np.random.default_rng(0)
X, Y = rng.normal(size=(24, 5)).astype(np.float32), rng.integers(0, 3, 24)
LOSS = nn.CrossEntropyLoss()


def network(lazy=True):
    autograd.manual_seed(0)
    first, second = (
        (nn.LazyLinear(4), nn.LazyLinear(3)) if lazy else (nn.Linear(5, 4), nn.Linear(4, 3))
    )
    net = nn.Sequential(first, nn.Tanh(), second)
    return net, nn.optim.Adam(net.parameters(), lr=0.05)


def assert_same_weights(net, other):
    assert net.state_dict().keys() == other.state_dict().keys()
    for name, weights in other.state_dict().items():
        np.testing.assert_allclose(net.state_dict()[name], weights, atol=1e-5, strict=True)


@pytest.mark.parametrize("wrap", [lambda step: step, autograd.compile], ids=["eager", "compiled"])
def test_an_optimizer_made_before_the_first_call_trains_it(wrap):
    def trained(lazy):
        net, optimizer = network(lazy)

        @wrap
        def step(x, y):
            optimizer.zero_grad()
            LOSS(net(x), y).backward()
            optimizer.step()

        for _ in range(4):
            step(X, Y)
        assert optimizer.state[net[0].weight]["exp_avg"].shape == (4, 5)
        return net

    assert_same_weights(trained(lazy=True), trained(lazy=False))


@pytest.mark.parametrize("compile", [False, True])
def test_fit_and_a_resumed_fit(compile, tmp_path):
    def fitted(lazy, epochs, **options):
        net, optimizer = network(lazy)
        nn.fit(
            net, LOSS, optimizer, (X, Y), epochs=epochs, batch_size=8, compile=compile, **options
        )
        return net

    fitted(True, 2, checkpoint=tmp_path / "run.safetensors")
    resumed = fitted(True, 4, checkpoint=tmp_path / "run.safetensors", resume=True)
    assert_same_weights(resumed, fitted(False, 4))


def test_a_file_gives_it_its_size(tmp_path):
    (net, _), (saved, _) = network(), network(lazy=False)
    nn.save(saved.state_dict(), tmp_path / "net.safetensors")
    net.load_state_dict(nn.load(tmp_path / "net.safetensors"))
    assert net[0].in_features == 5
    np.testing.assert_array_equal(net(X).data, saved(X).data)


@pytest.mark.parametrize("shapes", [[(4, 5), (2,)], [(2, 5), (4,)], [(4,), (4,)]])
def test_a_state_that_does_not_fit_leaves_it_lazy(shapes):
    layer = nn.LazyLinear(4)
    with pytest.raises(ShapeError, match="in the state_dict"):
        layer.load_state_dict(dict(zip(["weight", "bias"], map(np.ones, shapes), strict=True)))
    assert layer(np.ones(7)).shape == (4,)


@pytest.mark.parametrize("twin", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_is_lazy_too(twin):
    layer = nn.LazyLinear(4).double()
    assert twin(layer)(np.ones(7)).dtype == np.float64
    assert layer.in_features == 0


def test_it_cannot_be_initialized_before_it_has_a_size():
    for parameter in nn.LazyLinear(4).parameters():
        with pytest.raises(ShapeError, match="first call the model"):
            nn.init.zeros_(parameter)


def test_a_summary_counts_the_weights_that_it_will_have():
    assert network()[0].summary(X).total == 5 * 4 + 4 + 4 * 3 + 3
