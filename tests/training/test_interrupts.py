import signal
import sys
from contextlib import suppress

import numpy as np
import pytest

import autograd
import nn
from nn.data import DataLoader
from nn.training import epochs as epochs_module

X, Y = nn.datasets.spirals(40, seed=0)
BATCHES = 4


class Net(nn.Module):
    def __init__(self):
        self.layers = nn.Sequential(nn.Linear(2, 3), nn.BatchNorm1d(3), nn.Dropout(0.25))
        self.scale = nn.Parameter(1.0)

    def forward(self, x):
        return self.layers(x) * self.scale


def trainee():
    net = Net()
    return net, nn.CrossEntropyLoss(), nn.optim.Adam(net.parameters(), lr=1e-3)


def steps_of(net, optimizer):
    counts = {state["step"] for state in optimizer.state.values()} or {0}
    assert counts == {net.layers[1].num_batches_tracked.item()}
    return int(counts.pop())


def train_by_hand(net, criterion, optimizer, steps):
    loader = DataLoader((X, Y), len(X) // BATCHES, shuffle=True)
    batches = (batch for _ in range(steps) for batch in loader)
    for _, (x, y) in zip(range(steps), batches, strict=False):
        optimizer.zero_grad()
        criterion(net(x), y).backward()
        optimizer.step()


@pytest.mark.skipif(sys.platform == "win32", reason="needs an interval timer")
@pytest.mark.parametrize(
    ("presses", "times"), [(1, 10), (2, 5), pytest.param(1, 200, marks=pytest.mark.slow)]
)
@pytest.mark.parametrize(
    ("compile", "work", "scheduled"),
    [(False, 1, True), (True, 1, True), (True, 10**5, False)],
    ids=["eager", "parts of epochs", "several epochs"],
)
def test_ctrl_c_at_any_moment_leaves_what_a_plain_loop_would(
    compile, work, scheduled, presses, times, monkeypatch
):
    monkeypatch.setattr(epochs_module, "MOST_WORK", work)
    (net, _, optimizer), twin = (parts := trainee()), trainee()
    options = {"batch_size": len(X) // BATCHES, "compile": compile}
    nn.fit(*parts, (X, Y), epochs=2, **options)

    def press(*_):
        for _ in range(presses):
            signal.raise_signal(signal.SIGINT)

    handler = signal.signal(signal.SIGALRM, press)
    try:
        for delay in np.random.default_rng(0).uniform(1e-5, 3e-3, times):
            twin[0].load_state_dict(net.state_dict())
            twin[2].load_state_dict(optimizer.state_dict())
            first, start, seen = steps_of(net, optimizer), autograd.random.get_state(), [{}]
            schedule = nn.optim.StepLR(optimizer, 1, gamma=1.0)
            extras = {"scheduler": schedule, "callback": seen.append} if scheduled else {}
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, delay)
                nn.fit(*parts, (X, Y), epochs=10**9, **options, **extras)
            steps, end = steps_of(net, optimizer) - first, autograd.random.get_state()
            if scheduled:
                assert schedule.last_epoch == steps // BATCHES
                assert {len(series) for series in seen[-1].values()} <= {steps // BATCHES}
            autograd.random.set_state(start)
            train_by_hand(*twin, steps)
            assert autograd.random.get_state() == end
            for name, array in twin[0].state_dict().items():
                if name not in ("layers.0.bias", "layers.1.running_mean"):  # moved by rounding
                    np.testing.assert_allclose(net.state_dict()[name], array, atol=1e-4)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)


@pytest.mark.parametrize("exception", [KeyboardInterrupt, SystemExit])
def test_what_cannot_be_held_back_undoes_the_epoch(exception):
    class Cut(nn.optim.Adam):
        def step(self):
            net.calls += 1
            if net.calls == BATCHES + 2:
                raise exception
            super().step()

    net = Net()
    net.calls, optimizer = 0, Cut(net.parameters())
    with pytest.raises(exception):
        nn.fit(net, nn.CrossEntropyLoss(), optimizer, (X, Y), batch_size=10, compile=False)
    assert steps_of(net, optimizer) == net.calls == BATCHES


def test_a_handler_of_ones_own_is_called_between_steps_and_need_not_stop_the_run():
    def pressing(scores, labels):
        signal.raise_signal(signal.SIGINT)
        return criterion(scores, labels)

    (net, criterion, optimizer), seen = trainee(), []
    signal.signal(signal.SIGINT, lambda *_: seen.append(steps_of(net, optimizer)))
    nn.fit(net, pressing, optimizer, (X, Y), epochs=2, batch_size=10, compile=False)
    assert seen == [1, 2, 3, 4, 5, 6, 7, 8]


def test_a_second_ctrl_c_that_is_swallowed_still_stops_the_run():
    def deaf(scores, labels):
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
            signal.raise_signal(signal.SIGINT)
        return criterion(scores, labels)

    net, criterion, optimizer = trainee()
    with pytest.raises(KeyboardInterrupt):
        nn.fit(net, deaf, optimizer, (X, Y), batch_size=10, compile=False)
    assert steps_of(net, optimizer) == 1
