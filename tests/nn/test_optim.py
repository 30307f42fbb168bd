import copy
import math
import pickle

import numpy as np
import pytest

import autograd
import nn
from autograd import DataError, GradientError, Value
from nn.optim import SGD, Adagrad, Adam, AdamW, RMSprop

STATEFUL = [lambda params: SGD(params, 0.1, 0.9, 0.5, 0.1), Adagrad, RMSprop, Adam, AdamW]


def mixed_parameters():
    rng = np.random.default_rng(0)
    arrays = [rng.normal(size=shape) for shape in [(2, 3), (), (4,), (100, 100)]]
    return [Value(x) for x in (*arrays, 0.5, -2.0, np.float32(3), np.float32([1, 2]))]


@pytest.mark.parametrize("optimizer", STATEFUL)
def test_each_parameter_moves_as_it_would_alone(optimizer):
    together, alone = mixed_parameters(), mixed_parameters()
    optimizers = [optimizer(together), *(optimizer([p]) for p in alone)]
    for reached in np.random.default_rng(0).random((12, len(alone))) < 0.8:
        for params in together, alone:
            sum((p**2).sum() for p, used in zip(params, reached, strict=True) if used).backward()
        for opt in optimizers:
            opt.step()
            opt.zero_grad()
    for p, expected, fresh in zip(together, alone, mixed_parameters(), strict=True):
        assert type(p.data) is type(fresh.data) and p.dtype == fresh.dtype
        np.testing.assert_allclose(p.data, expected.data, rtol=1e-6)


@pytest.mark.parametrize("optimizer", STATEFUL)
def test_a_parameter_that_no_gradient_reached_is_skipped(optimizer):
    used, unused = Value([1.0]), Value([1.0])
    opt = optimizer([used, unused])
    used.backward()
    assert unused.grad == 0
    opt.step()
    assert used.item() < 1 == unused.item() and list(opt.state) == [used]


def test_adams_first_step_is_the_learning_rate():
    a, b = Value(1.0), Value(1.0)
    opt = Adam([a, b], lr=0.25)
    opt.step(lambda: (100 * a - 0.01 * b).backward())
    assert [a.data, b.data] == pytest.approx([0.75, 1.25])


def test_a_step_between_forward_and_backward_leaves_the_gradient_as_it_ran():
    w = Value([3.0])
    y = w * w
    w.grad = 1
    opt = SGD([w], lr=1)
    opt.step()
    opt.zero_grad()
    y.backward()
    assert (w.item(), w.grad.item()) == (2, 6)


def test_the_rate_changes_without_recompiling():
    pytest.importorskip("llvmlite")
    w = Value([0.0])
    opt = SGD([w], lr=1)

    @autograd.compile
    def step():
        opt.zero_grad()
        w.backward()
        opt.step()

    step()
    opt.lr = 10
    step()
    opt.param_groups[0]["lr"] = np.float32(100)
    step()
    assert (w.item(), opt.lr, step.traces) == (-111, 100, 1)


def test_two_compiled_steps_on_different_parameters_in_one_function():
    pytest.importorskip("llvmlite")

    def run(wrap):
        a, b = Value([1.0, 2.0]), Value([3.0])
        opt = Adam([a, b], lr=0.1)

        @wrap
        def step():
            for loss in (lambda: (a * b).sum()), (lambda: (a * a).sum()):
                opt.zero_grad()
                loss().backward()
                opt.step()

        for _ in range(4):
            step()
        return [*a.data, *b.data]

    assert run(autograd.compile) == pytest.approx(run(lambda step: step), rel=1e-12)


@pytest.mark.parametrize(
    "call, error, message",
    [
        (lambda w: SGD([]), DataError, "empty parameter list"),
        (lambda w: SGD([w], lr=-0.1), DataError, "learning rate must not be negative"),
        (lambda w: SGD([{"params": w, "lr": np.nan}]), DataError, "learning rate"),
        (lambda w: SGD([w]).param_groups[0].update(lr=-1), DataError, "learning rate"),
        (lambda w: SGD([{"params": w, "learning_rate": 1}]), DataError, "no setting 'learning_r"),
        (lambda w: Adam([{"params": w, "momentum": 0.9}]), DataError, "use one of lr, betas"),
        (lambda w: SGD([w]).param_groups[0].setdefault("wd", 1), DataError, "no setting 'wd'"),
        (lambda w: SGD([w]).param_groups[0].__ior__({"LR": 1}), DataError, "no setting 'LR'"),
        (lambda w: SGD([w], maximize="False"), DataError, "True or False"),
        (lambda w: SGD([w], nesterov=True), DataError, "momentum"),
        (lambda w: Adam([w], betas=(0.9, 1)), DataError, "betas"),
        (lambda w: SGD(nn.Linear(1, 1)), DataError, r"net.parameters\(\)"),
        (lambda w: SGD([w.data]), DataError, "nn.Parameter"),
        (lambda w: SGD([w * 2]), GradientError, "result of multiply"),
        (lambda w: SGD([{"params": [w]}, {"params": [w]}]), DataError, "two groups"),
        (lambda w: nn.optim.StepLR(SGD([w]), 0), DataError, "step_size"),
        (lambda w: nn.optim.ReduceLROnPlateau(SGD([w])).step(), DataError, "number to watch"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call(Value([1.0]))


def test_a_failed_load_changes_nothing():
    def stepped(optimizer, *sizes, lr=0.5):
        params = [Value(np.ones(size)) for size in sizes]
        opt = optimizer(params, lr=lr)
        opt.step(lambda: sum(p.sum() for p in params).backward())
        return opt

    opt = stepped(Adam, 2, 3, lr=0.1)
    before = opt.state_dict()
    others = [stepped(Adam, 2, 4), stepped(Adam, 2), stepped(RMSprop, 2, 3), nn.Linear(2, 3)]
    for other in others:
        with pytest.raises(ValueError, match="state_dict"):
            opt.load_state_dict(other.state_dict())
        np.testing.assert_equal(opt.state_dict(), before)


def test_clipping_scales_the_joint_norm_without_overflow():
    a, b, unused = Value(np.float32([1])), Value(np.float32([1])), Value(1.0)
    a.grad, b.grad = 3e20, 4e20
    assert nn.utils.clip_grad_norm_([a, b, unused], 1).item() == pytest.approx(5e20)
    assert [*a.grad, *b.grad] == pytest.approx([0.6, 0.8])
    assert unused.raw_grad is None


def test_clipping_can_refuse_a_gradient_that_is_not_finite():
    w = Value([1.0, 2.0])
    w.grad = [np.inf, 1]
    with pytest.raises(GradientError, match="cannot be clipped"):
        nn.utils.clip_grad_norm_(w, 1, error_if_nonfinite=True)


each_wrap = pytest.mark.parametrize(
    "wrap", [lambda f: f, autograd.compile], ids=["eager", "compiled"]
)


class UnitSteps:
    def update(self, g, bundle, lr, group):
        assert g.shape == bundle.weights().shape == bundle.moment("unused").shape == (1, 2)
        g /= np.sqrt((g * g).sum())
        return lr * g


class Own(nn.optim.Optimizer):
    update = UnitSteps.update

    def __init__(self, params, lr):
        super().__init__(params, {"lr": lr})


class Overriding(Adam):
    update = UnitSteps.update


class Mixed(UnitSteps, RMSprop):
    pass


@each_wrap
@pytest.mark.parametrize("optimizer", [Own, Overriding, Mixed])
@pytest.mark.parametrize("maximize", [False, True])
def test_a_users_rule_sees_one_parameter_at_a_time(optimizer, wrap, maximize):
    a, b, c = (Value([[0.0, 0.0]]) for _ in range(3))
    opt = optimizer([{"params": [a, b, c], "maximize": maximize}], lr=1)

    def step():
        opt.zero_grad()
        ((a + b) * [3, 4] + c * [0, 7]).sum().backward()
        opt.step()

    wrap(step)()
    expected = np.array([[[0.6, 0.8]], [[0.6, 0.8]], [[0, 1]]]) * (1 if maximize else -1)
    np.testing.assert_allclose([a.data, b.data, c.data], expected)
    assert b.grad.tolist() == [[3, 4]]


def test_a_rule_may_ask_for_its_parameters_joined():
    shapes = []

    class Joined(nn.optim.Optimizer):
        def worth_bundling(self, group):
            return True

        def update(self, g, bundle, lr, group):
            shapes.append(g.shape)
            return g

    a, b = Value(np.ones((2, 2))), Value([1.0])
    Joined([a, b], {"lr": 1}).step(lambda: (a.sum() + b).backward())
    assert shapes == [(5,)]


def test_a_rule_with_its_own_maximize_is_not_turned_twice():
    class Climber(nn.optim.Optimizer):
        def update(self, g, bundle, lr, group):
            return -g if group["maximize"] else g

    w = Value(0.0)
    Climber([w], {"lr": 1, "maximize": True}).step(lambda: (2 * w).backward())
    assert w.data == 2


def test_maximize_can_be_switched_between_compiled_steps():
    w = Value([0.0])
    opt = SGD([w], lr=1)
    w.grad = 1
    step = autograd.compile(lambda: opt.step())
    step()
    opt.param_groups[0]["maximize"] = True
    step()
    step()
    assert w.item() == 1


class Trusting(SGD):
    defaults = {"trust": 0.5}  # noqa: RUF012


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_group_takes_labels_schedules_keys_and_declared_settings(copied):
    own = {"trust": 2, "name": "head", "initial_lr": 0.1}
    opt = Adam([Value(1.0)])
    opt.defaults["trust"] = None
    group = copied(opt).param_groups[0]
    group.update(own)
    assert own.items() <= group.items()
    with pytest.raises(DataError, match="no setting 'thrust'"):
        group["thrust"] = 1
    groups = Trusting([{"params": Value(1.0), **own}, {"params": Value(1.0)}]).param_groups
    assert [group["trust"] for group in groups] == [2, 0.5]


def pytorchs_sgd_state(buffer, **settings):
    group = {"lr": 1, "momentum": 0.9, "dampening": 0.5, "weight_decay": 0, "nesterov": False}
    group |= {"maximize": False, "foreach": None, "differentiable": False, "fused": None}
    state = {0: {"momentum_buffer": buffer}}
    return {"state": state, "param_groups": [{**group, "params": [0], **settings}]}


@each_wrap
@pytest.mark.parametrize(
    "buffer, settings, expected",
    [([1.0], {}, 1 - (0.9 + 0.5 * 2)), (None, {}, 1 - 2), ([1.0], {"maximize": True}, 1.1)],
)
def test_pytorchs_sgd_state_has_pytorchs_meaning(buffer, settings, expected, wrap):
    w = Value([1.0])
    opt = SGD([w])
    opt.load_state_dict(pytorchs_sgd_state(buffer, **settings))
    w.grad = 2
    wrap(lambda: opt.step())()
    assert w.item() == pytest.approx(expected)


@pytest.mark.parametrize("name", ["differentiable", "lookahead"])
def test_a_saved_setting_that_would_be_ignored_is_refused(name):
    with pytest.raises(DataError, match=name):
        SGD([Value([1.0])]).load_state_dict(pytorchs_sgd_state([1.0], **{name: True}))


@pytest.mark.parametrize("optimizer, expected", [(Adam, 0.9), (AdamW, 0.95)])
def test_a_state_without_the_newer_settings_keeps_its_meaning(optimizer, expected):
    w = Value([1.0])
    opt = optimizer([w], lr=0.1, weight_decay=0.5, maximize=True)
    state = opt.state_dict()
    del state["param_groups"][0]["maximize"], state["param_groups"][0]["decoupled_weight_decay"]
    opt.load_state_dict(state)
    w.grad = 0
    opt.step()
    assert w.item() == pytest.approx(expected) and not opt.param_groups[0]["maximize"]


def test_a_plateau_is_relative_to_the_size_of_a_negative_metric():
    opt = SGD([Value(1.0)], lr=1)
    schedule = nn.optim.ReduceLROnPlateau(opt, patience=0, threshold=0.1)
    rates = [schedule.step(metric) or opt.lr for metric in (-10, -9.5, -10.5, -11.5)]
    assert rates == pytest.approx([1, 0.1, 0.01, 0.01])


@pytest.mark.parametrize(
    "optimizer", [lambda w: SGD(w, momentum=0.9), lambda w: RMSprop(w, momentum=0.9), Adam]
)
def test_compiled_averages_do_not_stick_at_subnormal_numbers(optimizer):
    w = Value(np.float32([1, 1]))
    opt = optimizer([w])
    step = autograd.compile(lambda: opt.step())
    w.grad = 1e-15
    step()
    w.grad = 0
    for _ in range(20_000):
        step()
    assert not any(x.any() for name, x in opt.state[w].items() if name != "step")


def test_a_compiled_rule_may_take_the_rate_as_a_plain_number():
    class Rooted(nn.optim.Optimizer):
        def update(self, g, bundle, lr, group):
            return math.sqrt(lr) * g

    w = Value([0.0])
    opt, w.grad = Rooted([w], {"lr": 4}), 1
    step = autograd.compile(lambda: opt.step())
    step()
    opt.lr = 9
    step()
    assert w.item() == -5


@each_wrap
def test_a_schedule_may_be_stepped_with_the_optimizer(wrap):
    w = Value([0.0])
    opt, w.grad = SGD([w], lr=8), 1
    schedule = nn.optim.StepLR(opt, 2, gamma=0.5)
    step = wrap(lambda: (opt.step(), schedule.step()))
    for _ in range(6):
        step()
    assert (w.item(), opt.lr, schedule.last_epoch) == (-28, 1, 6)


def test_an_optimizer_needs_a_rate():
    with pytest.raises(DataError, match="learning rate"):
        nn.optim.Optimizer([Value(1.0)], {})
