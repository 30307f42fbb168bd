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
