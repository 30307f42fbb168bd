import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import autograd
import nn
from autograd import DataError
from nn.data import DataLoader

X, Y = nn.datasets.spirals(48, seed=0)
both_ways = pytest.mark.parametrize("compile", [False, True], ids=["eager", "compiled"])


class Shifted(nn.Module):
    def forward(self, x):
        return x + (100 if self.training else 0)


def network():
    return nn.Sequential(nn.Linear(2, 3), nn.BatchNorm1d(3), nn.Dropout(0.5), Shifted())


def test_predicting_from_many_threads_is_right_and_changes_nothing():
    net = network()
    expected = net.eval()(X).data
    before = net.train().state_dict(), autograd.random.get_state()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(lambda _: nn.predict(net, X), range(100)))
    finally:
        sys.setswitchinterval(interval)
    nn.evaluate(net, nn.CrossEntropyLoss(), DataLoader((X, Y), 5, shuffle=True))
    np.testing.assert_array_equal(results, [expected] * 100)
    np.testing.assert_equal((net.state_dict(), autograd.random.get_state()), before)
    assert all(module.training for module in net.modules())


def test_another_thread_still_trains_while_this_one_predicts():
    seen = []

    class Asking(nn.Module):
        def forward(self, x):
            (other := threading.Thread(target=lambda: seen.append(self.training))).start()
            other.join()
            seen.append(self.training)
            return x

    nn.predict(Asking(), X)
    assert seen == [True, False]


def test_switches_of_a_models_own_are_obeyed_and_leave_no_mark():
    class Own(nn.Module):
        scale = 5

        def train(self, mode=True):
            self.scale = 5 if mode else 2
            return super().train(mode)

        def forward(self, x):
            return x * self.scale

    class Switching(nn.Sequential):
        def forward(self, x):
            return self[0].train()(x)

    own, switching = nn.Sequential(Own()), Switching(Shifted()).eval()
    assert nn.predict(own, [1.0]) == [2] and own[0].scale == 5
    assert nn.predict(switching, [1.0]) == [101] and not switching[0].training


@both_ways
@pytest.mark.parametrize(
    ("callback", "batches"),
    [
        (lambda net: net.eval(), 0),
        (lambda net: net.eval().train(), 0),
        (lambda net: [module.eval() for module in net.modules()], 0),
        (lambda net: net.eval().train()[1].train(), 2),
        (lambda net: (net[1].train(), net.eval()), 2),
        (lambda net: net.train(), 2),
    ],
)
def test_a_frozen_part_thaws_only_when_a_callback_means_it(compile, callback, batches):
    net = network()
    net[1].eval()
    parts = net, nn.MSELoss(), nn.optim.SGD(net.parameters(), lr=0)
    options = {"epochs": 3, "batch_size": 48, "callback": lambda _: callback(net)}
    history = nn.fit(*parts, (X, np.zeros((48, 3))), compile=compile, **options)
    assert net[1].num_batches_tracked.item() == batches
    assert min(history.loss) > 9000  # the other parts went on in train mode
    assert [module.training for module in net] == [True, False, True, True]


def test_batch_norm_obeys_settings_that_change():
    layer, x = nn.BatchNorm1d(1, eps=0), np.array([[1.0], [3.0]])
    layer.track_running_stats = False
    before = layer.state_dict()
    np.testing.assert_allclose(layer(x).data, [[-1], [1]])
    np.testing.assert_equal(layer.state_dict(), before)
    np.testing.assert_allclose(layer.eval()(x).data, x)
    layer.track_running_stats, layer.momentum = True, 0.5
    layer.train()(x)
    assert layer.running_mean.item() == 1
    layer.running_mean = layer.running_var = None
    np.testing.assert_allclose(layer.eval()(x).data, [[-1], [1]])


@pytest.mark.parametrize(
    ("layer", "name", "setting"),
    [
        (nn.BatchNorm1d(2), "affine", False),
        (nn.BatchNorm1d(2), "momentum", 2),
        (nn.BatchNorm1d(2, track_running_stats=False), "track_running_stats", True),
        (nn.LayerNorm(2), "elementwise_affine", False),
        (nn.LayerNorm(2), "eps", -1),
    ],
)
def test_a_setting_that_cannot_be_obeyed_is_refused(layer, name, setting):
    with pytest.raises(DataError, match=name):
        setattr(layer, name, setting)


def test_a_function_around_a_model_and_a_compiled_model_predict_in_eval_mode():
    net = Shifted()
    compiled = autograd.compile(lambda x: net(x))
    with autograd.no_grad():
        np.testing.assert_allclose(compiled(X), X + 100)
        np.testing.assert_array_equal(nn.predict(lambda x: net(x), X), X)
        np.testing.assert_array_equal(nn.predict(compiled, X), X)
        np.testing.assert_allclose(compiled(X), X + 100)
