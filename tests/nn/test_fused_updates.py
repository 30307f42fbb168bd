"""An update that is compiled once it has run for long enough is NumPy's, bit for bit."""

import copy
import gc
import math
import pickle
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import autograd
import nn
from autograd.compiler.native import llvm
from nn import optim
from nn.optim import fusion

RULES = [
    (optim.SGD, {"lr": 0.1}),
    (optim.SGD, {"momentum": 0.9, "dampening": 0.3, "weight_decay": 0.1}),
    (optim.SGD, {"momentum": 0.5, "nesterov": True, "maximize": True}),
    (optim.Adagrad, {"lr_decay": 0.01}),
    (optim.RMSprop, {"centered": True, "momentum": 0.5}),
    (optim.Adam, {"amsgrad": True, "weight_decay": 0.1}),
    (optim.AdamW, {}),
]


@pytest.fixture
def fuse(monkeypatch):
    """Sets after how many steps compiling is thought to be repaid."""
    return lambda steps=0: monkeypatch.setattr(fusion, "steps_to_repay", lambda bundles: steps)


def made(rule=optim.Adam, dtype=np.float32, **settings):
    rng = np.random.default_rng(0)
    shapes = (97, 101), (5, 3), (7,)
    return rule([nn.Parameter(rng.normal(size=s).astype(dtype)) for s in shapes], **settings)


def params(optimizer):
    return optimizer.param_groups[0]["params"]


def train(optimizer, steps=8, between=lambda optimizer, step: None):
    """Gradients of every size, down to subnormal ones. Gives the weights and the state."""
    rng = np.random.default_rng(1)
    for step in range(steps):
        for p in params(optimizer):
            exponents = np.linspace(np.finfo(p.dtype).minexp - 20, 5, p.size).reshape(p.shape)
            p.grad = rng.normal(size=p.shape) * 2**exponents
        between(optimizer, step)
        optimizer.step()
    state = [x for kept in optimizer.state.values() for x in kept.values()]
    return [np.array(x).tobytes() for x in [p.raw for p in params(optimizer)] + state]


def traces(optimizer):
    return [fused.loop.traces for fused in optimizer._fused.values() if fused.loop]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("rule", "settings"), RULES)
def test_the_loop_gives_the_bits_that_numpy_gives(fuse, rule, settings, dtype):
    def decay(optimizer, step):
        optimizer.lr *= 0.99

    fuse(math.inf)
    expected = train(made(rule, dtype, **settings), 40, decay)
    fuse()
    assert train(optimizer := made(rule, dtype, **settings), 40, decay) == expected
    assert set(traces(optimizer)) == {1}


def cycle_betas(optimizer, step):
    optimizer.param_groups[0]["betas"] = (0.9 - step / 100, 0.99)


def toggle_flags(optimizer, step):
    flags = {"amsgrad": step & 1, "decoupled_weight_decay": step & 2, "weight_decay": step & 4}
    optimizer.param_groups[0].update(flags)


def drop_a_gradient(optimizer, step):
    if step == 4:
        params(optimizer)[2].grad = None


def edit_weights(optimizer, step):
    if step > 2:
        for p in params(optimizer):
            p.data[0] = step


def reload(optimizer, step):
    if step == 4:
        optimizer.load_state_dict(optimizer.state_dict())


def widen(optimizer, step):
    if step == 4:
        for p in params(optimizer):
            p.reset(p.raw.astype(np.float64))


def transpose_gradients(optimizer, step):
    for p in params(optimizer)[: step % 3]:
        p.grad = None
        (p.T * np.cos(p.raw.T + step).copy()).sum().backward()


@pytest.mark.parametrize(
    "between",
    [cycle_betas, toggle_flags, drop_a_gradient, edit_weights, reload, widen, transpose_gradients],
)
def test_changes_between_steps_are_followed(fuse, between):
    fuse(math.inf)
    expected = train(made(), 10, between)
    fuse()
    assert train(optimizer := made(), 10, between) == expected
    assert 0 < max(traces(optimizer)) <= fusion.MOST_LOOPS


def test_a_lone_number_does_not_keep_the_arrays_beside_it_from_the_loop(fuse):
    def run():
        optimizer = optim.SGD([*params(made()), temperature := nn.Parameter(2.0)], lr=0.1)
        for _ in range(4):
            optimizer.zero_grad()
            sum((p * temperature).tanh().mean() for p in params(optimizer)).backward()
            optimizer.step()
        return [np.array(p.raw).tobytes() for p in params(optimizer)], traces(optimizer)

    expected, _ = run()
    fuse()
    assert run() == (expected, [1])


def test_steps_that_reach_other_parameters_each_time_leave_few_loops_behind():
    optimizer = optim.SGD([nn.Parameter(np.zeros(3)) for _ in range(20)], lr=1)
    for p in params(optimizer):
        optimizer.zero_grad()
        p.grad = 1.0
        optimizer.step()
    assert_array_equal([p.data for p in params(optimizer)], np.full((20, 3), -1))
    assert len(optimizer._fused) <= fusion.MOST_LOOPS


def test_a_steady_group_keeps_its_loop_beside_one_that_keeps_changing(fuse):
    fuse(15)
    steady, *changing = (nn.Parameter(np.zeros(3)) for _ in range(21))
    optimizer = optim.SGD([{"params": [steady]}, {"params": changing}], lr=1)
    for p in changing:
        optimizer.zero_grad()
        steady.grad = p.grad = 1.0
        optimizer.step()
    assert_array_equal(steady.data, [-20] * 3)
    assert traces(optimizer) == [1]


def test_a_bundle_that_is_split_is_freed(fuse):
    fuse()
    train(optimizer := made())
    small = weakref.ref(optimizer._bundles[0][1])
    train(optimizer, 5, drop_a_gradient)
    gc.collect()
    assert small() is None


def test_a_graph_keeps_the_weights_that_it_ran_with(fuse):
    fuse()
    train(optimizer := made())
    w = params(optimizer)[0]
    before, loss = w.raw.copy(), (w * w).sum()
    optimizer.step()
    optimizer.zero_grad()
    loss.backward()
    assert_array_equal(w.grad, 2 * before)


def test_a_users_own_rule_is_called_at_every_step(fuse):
    calls = []

    class Counting(optim.Adam):
        def update(self, g, bundle, lr, group):
            calls.append(type(g))
            return super().update(g, bundle, lr, group)

    fuse()
    train(made(Counting))
    assert calls == [np.ndarray] * 3 * 8

    train(patched := made())
    patched.update = lambda g, bundle, lr, group: 0 * g
    assert train(patched, 1) == train(patched, 1)


def test_without_a_compiler_numpy_carries_on(fuse, monkeypatch):
    def missing():
        raise autograd.CompileError("compile needs llvmlite")

    expected = train(made())
    fuse()
    monkeypatch.setattr(llvm, "host", missing)
    assert train(optimizer := made()) == expected
    assert set(traces(optimizer)) == {0}


def test_a_short_run_compiles_nothing():
    train(optimizer := made(), 50)
    assert not traces(optimizer)


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_trains_its_own_weights(fuse, copied):
    fuse()
    train(optimizer := made())
    twin = copied(optimizer)
    assert train(twin) == train(optimizer)


def test_an_optimizer_is_freed_without_the_collector(fuse):
    fuse()
    train(optimizer := made())
    gc.collect()
    kept = weakref.ref(optimizer), weakref.ref(optimizer._bundles[0][0])
    del optimizer
    assert [ref() for ref in kept] == [None, None]


def test_a_compiled_step_and_a_fused_one_can_take_turns(fuse):
    def run():
        optimizer = made(optim.SGD, lr=0.01, momentum=0.9)

        def step():
            optimizer.zero_grad()
            sum((p * p).sum() for p in params(optimizer)).backward()
            optimizer.step()

        compiled = autograd.compile(step)
        for way in [step, step, step, compiled, step, compiled, step]:
            way()
        return [p.raw.tobytes() for p in params(optimizer)]

    expected = run()
    fuse()
    assert run() == expected
