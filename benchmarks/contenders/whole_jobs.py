"""gradwalk on jobs where the time to compile counts. Each is measured once, in a new process."""

import sys
from typing import Any

import numpy as np
from worker import Trial, measured, timed
from workloads import Table

import autograd
import nn


def load_compiler() -> None:
    autograd.compile(lambda x: x + 1)(np.ones(3))


def fits(
    table: Table, widths: list[int], epochs: int, compile: bool | None = None, loaded: bool = False
) -> Trial:
    x, y = table.data()

    def fit(width: int, epochs: int, compile: bool | None) -> Any:
        net = nn.MLP(table.columns, [width, table.classes], "relu")
        parts = net, nn.CrossEntropyLoss(), nn.optim.Adam(net.parameters(), lr=0.001)
        options = {"batch_size": table.batch, "compile": compile, "verbose": False}
        nn.fit(*parts, (x, y), epochs=epochs, **options)
        return net

    autograd.manual_seed(0)
    fit(3, 1, compile=False)
    if loaded:
        load_compiler()
    seconds, nets = timed(lambda: [fit(width, epochs, compile) for width in widths])
    return measured(seconds, [np.mean([net(x).data.argmax(1) == y for net in nets])])


def search(table: Table) -> Trial:
    from contenders import with_sklearn  # the other jobs do not need scikit-learn
    from nn.sklearn import MLPClassifier

    load_compiler()
    return with_sklearn.search(table, MLPClassifier)


def episodes(lengths: list[int], width: int, compiled: bool) -> Trial:
    """REINFORCE. The states are drawn beforehand, so that no simulator is timed."""
    autograd.manual_seed(0)
    rng, net = np.random.default_rng(0), nn.MLP(4, [width, 2], "tanh")
    optimizer = nn.optim.Adam(net.parameters(), lr=0.01)
    walks = [(rng.standard_normal((n, 4), np.float32), rng.random(n)) for n in lengths]

    def policy(state: Any) -> Any:
        with autograd.no_grad():
            return autograd.softmax(net(state), -1)

    def learn(states: Any, actions: Any, rewards: Any) -> Any:
        chosen = autograd.log_softmax(net(states), -1)[np.arange(len(actions)), actions]
        loss = -(chosen * (rewards - rewards.mean())).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss

    if compiled:
        load_compiler()
        policy, learn = autograd.compile(policy), autograd.compile(learn)

    def episode(states: Any, dice: Any) -> float:
        actions = np.array([policy(s).data[0] < d for s, d in zip(states, dice, strict=True)], int)
        rewards = (actions == (states[:, 0] > 0)).astype(np.float32)
        learn(states, actions, rewards)
        return float(rewards.mean())

    seconds, rewards = timed(lambda: [episode(*walk) for walk in walks])
    return measured(seconds, [np.mean(rewards)])


def _first_call(function: Any, x: Any) -> tuple[float, Any]:
    load_compiler()
    return timed(lambda: autograd.compile(function)(x))


def _check(got: Any, function: Any, x: Any) -> None:
    np.testing.assert_allclose(got, function(x), rtol=1e-3, atol=1e-4)


def unrolled(ops: int) -> Trial:
    """Pendulums, stepped by Euler's method. A turn is five ops."""

    def swing(angle: Any) -> Any:
        speed = 0 * angle
        for _ in range(ops // 5):
            speed = speed - 0.001 * np.sin(angle)
            angle = angle + 0.001 * speed
        return angle

    start = np.linspace(0, 1, 64)
    seconds, end = _first_call(swing, start)
    _check(end, swing, start)
    return measured(seconds)


def grid_memory(size: int, steps: int) -> Trial:
    """Heat, spreading over a grid. The amount is the most memory that the process has held."""

    def spread(u: Any) -> Any:
        for _ in range(steps):
            around = np.roll(u, 1, 0) + np.roll(u, -1, 0) + np.roll(u, 1, 1) + np.roll(u, -1, 1)
            u = u + 0.1 * (around - 4 * u)
        return u

    start = np.random.default_rng(0).random((size, size))
    _check(_first_call(spread, start)[1], spread, start)
    import resource  # here, since Windows has none

    unit = 1 if sys.platform == "darwin" else 1024
    return measured(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit)
