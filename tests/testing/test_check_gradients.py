"""What the checker must let pass, and what it must leave as it was."""

import contextlib
import subprocess
import sys

import numpy as np
import pytest
from samples import SAMPLES

import autograd as ag
from autograd import Value
from autograd.testing import check_gradients

AWKWARD = [0, 0, 1, -1, 0.5, 2, -2, 3, 1e-7, -1e-7, 1e-20, 20, -30, 40, -40, 1e3, 1e8]


@pytest.mark.parametrize("sample", SAMPLES, ids=repr)
def test_no_false_alarm_on_a_built_in_op(sample):
    report = check_gradients(sample.function, *sample.inputs(0, np.float32))
    assert not report.kinks


@pytest.mark.slow
@pytest.mark.parametrize("sample", SAMPLES, ids=repr)
def test_no_false_alarm_on_ties_edges_and_extremes(sample):
    rng = np.random.default_rng(0)
    usual = sample.inputs(1)
    check_gradients(sample.function, *usual, order=2)
    if sample.name == "bce of a saturated sigmoid":
        return  # Once the sigmoid rounds to 0 or 1, the loss is flat but the gradient is σ(z) − y.
    for inputs in [
        [rng.choice(AWKWARD, x.shape) for x in usual],
        [rng.integers(-1, 3, x.shape) for x in usual],
        [x * 10.0 ** rng.integers(-3, 3, x.shape) for x in usual],
        [x * 1e-9 for x in usual],
        [x * 1e9 for x in usual],
    ]:
        inputs = [np.asarray(x, float) for x in inputs]
        with contextlib.suppress(ag.DataError):  # outside the domain
            check_gradients(sample.function, *inputs)


@pytest.mark.parametrize(
    ("function", "x"),
    [
        (lambda x: x * x, np.float32([0.1, 3, 1000])),
        (lambda x: x * x, np.array([1, 2, 3])),
        (np.log, 1e-7),
        (np.log, 1e-200),
        (np.log, np.geomspace(1e-9, 1e9, 500)),
        (lambda x: np.log(1 - x), 1 - 1e-9),
        (np.exp, [1e-30, -600.0, 600.0]),
        (np.sin, 1e6),
        (lambda x: np.sin(1e7 * x), 0.3),
        (lambda x: 1e-30 * x**3, 2.0),
        (lambda x: x**3, 0.0),
        (ag.relu, [1e-9, -1e-9]),
        (ag.tanh, [-1000.0, 19.0, 0.0]),
        (lambda x: (x + 1e20) - 1e20, 1.0),
        (lambda x: (x + 1e9) - 1e9, 1.0),
        (lambda x: np.sin(x) ** 2 + np.cos(x) ** 2 - 1, [0.3, 2.0]),
        (lambda x: -ag.log_softmax(x)[0], [0.0, -30.0]),
        (lambda x: ag.softmax(x - x.max().detach()), [1.0, 2.0]),
        (lambda x: np.exp(x.astype(np.float32)), [0.3, 2.0]),
        (lambda x: np.float32([1, 2]) * np.sin(x), 0.3),
        (lambda x: 3.0, 1.0),
        (lambda x: x, 1.0),
        (lambda x: {"a": x.sum(), "b": [x * x, 2.0]}, [1.0, 2.0]),
        (ag.grad(lambda x: np.sin(x).sum()), [1.0, 2.0]),
    ],
)
def test_a_right_gradient_passes_at_any_scale(function, x):
    assert not check_gradients(function, x).kinks


@pytest.mark.parametrize(
    ("function", "x"),
    [
        (ag.relu, [0, 1]),
        (np.abs, 0.0),
        (np.max, [4.0, 4.0, 1.0]),
        (np.sort, [1.0, 1.0, 1.0]),
        (np.linalg.norm, np.zeros(3)),
        (np.std, [3.0, 3.0, 3.0]),
        (np.floor, 2.0),
        (np.sqrt, [0.0, 4.0]),
        (lambda x: x.relu() - (-x).relu(), 0.0),
        (lambda x: x if x > 1 else 3 * x, 1.0),
        (ag.relu, np.arange(-3000.0, 3000.0) // 7),
    ],
)
def test_a_kink_passes_and_is_reported(function, x):
    report = check_gradients(function, x)
    assert report.kinks
    assert "kink" in str(report)


def test_edges_and_infinite_results_are_reported():
    assert "edge of the domain" in str(check_gradients(lambda x: x**1.5, 0.0))
    assert "1 of 3 results" in str(check_gradients(ag.log_softmax, [0.0, -np.inf, 1.0]))


@pytest.mark.parametrize("x", [1e-7, [1e-7, 4.0], [-1.0, 4.0], [0.0, 4.0]])
def test_a_user_s_rule_is_not_judged_outside_its_domain(x):
    root = ag.Op("root", np.sqrt, lambda g, out, x: g / (2 * out))
    assert check_gradients(root, x, order=2)
    assert check_gradients(lambda x: 2 * root(x * 1), x)


def test_a_neighbouring_point_outside_the_domain_is_passed_over():
    root = ag.Op("root", np.sqrt, lambda g, out, x: g / (2 * out))
    assert check_gradients(lambda x, w: root(w * x), [1e-7, 4.0], 2.0)


def test_a_gradient_that_right_rules_turn_into_nan_fails():
    with pytest.raises(AssertionError, match=r"(?s)nan.*sqrt"):
        check_gradients(lambda x: np.sqrt(x * x), 0.0)


def test_higher_orders():
    assert check_gradients(lambda x: ag.norm(x) ** 2, np.zeros(2), order=2).kinks
    assert "order 4" in str(check_gradients(lambda x, y: np.tanh(x * y), 0.5, [1.0, 2.0], order=4))


def test_a_large_input_takes_few_calls():
    calls = []
    check_gradients(lambda x: calls.append(1) or np.tanh(x), np.linspace(-2, 2, 100_000))
    assert len(calls) < 100


def test_labels_and_settings_pass_through():
    def loss(weights, labels, how):
        return getattr(ag, how)(ag.log_softmax(weights["w"] * weights["scales"][0])[labels])

    weights = {"w": np.arange(3.0), "scales": [Value(2.0), Value(1.0, requires_grad=False)]}
    assert "labels holds integers" in str(check_gradients(loss, weights, np.array([2, 0]), "sum"))


def test_the_caller_s_values_are_left_as_they_were():
    w = Value(np.float32([1, 2]))
    (w * w).sum().backward()
    data, earlier = w.data, (w * w).sum()
    for function in [lambda v: v * w, lambda: np.sin(w)]:
        check_gradients(function, w)
    with pytest.raises(ZeroDivisionError):
        check_gradients(lambda v: 1 / 0, w)
    assert w.data is data
    assert (w.dtype, w.data.tolist(), w.grad.tolist()) == (np.float32, [1, 2], [2, 4])
    earlier.backward()
    assert w.grad.tolist() == [4, 8]


def test_it_records_even_under_no_grad():
    with ag.no_grad(), pytest.raises(AssertionError):
        check_gradients(ag.Elementwise("broken", np.sin, lambda out, x: out), 1.0)
    with ag.no_grad():
        check_gradients(np.sin, 1.0)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((np.log, -1.0), {}, "inside its domain"),
        ((np.sin,), {}, "nothing to differentiate"),
        ((np.sin, Value(1.0, requires_grad=False)), {}, "nothing to differentiate"),
        ((Value(1.0), 1.0), {}, "takes a function"),
        ((lambda x: None, 1.0), {}, "return missing"),
        ((lambda x: x * np.random.rand(), 1.0), {}, "two results"),
        ((np.sin, 1.0), {"order": 0}, "order"),
    ],
)
def test_what_cannot_be_checked_is_refused(arguments, options, message):
    with pytest.raises(ag.DataError, match=message):
        check_gradients(*arguments, **options)


def test_only_the_strategies_need_hypothesis():
    program = (
        "import sys; sys.modules['hypothesis'] = None\n"
        "from autograd.testing import *\n"
        "print(check_gradients(abs, 1.0)); check_property(abs)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "agree" in done.stdout
    assert "'testing' extra" in done.stderr


@pytest.mark.parametrize("size", [1.65436123e-24, 1e-300, 1e-150, 1e-17, 1e-9, 1e30, 1e140])
@pytest.mark.parametrize("function", [lambda x: (x - x.mean()) ** 2, np.var, lambda x: x * x[::-1]])
def test_zeros_beside_an_extreme_number(function, size):
    check_gradients(function, [0, 0, 0, size])


def cholesky(scale=1.0, forward=np.linalg.cholesky):
    def rule(g, lower, a):
        inner = np.tril(lower.T @ g) - np.diag(np.diag(lower.T @ g)) / 2
        inverse = np.linalg.inv(lower)
        gradient = inverse.T @ inner @ inverse
        return scale * (gradient + gradient.T) / 2

    return ag.Op("cholesky", forward, rule)


def strict_cholesky(a):
    assert np.allclose(a, a.T)
    return np.linalg.cholesky(a)


@pytest.mark.parametrize("forward", [np.linalg.cholesky, strict_cholesky])
@pytest.mark.parametrize("size", [3, 8])
def test_a_rule_need_only_hold_where_its_input_can_be(forward, size):
    a = np.random.default_rng(0).normal(size=(size, size))
    check_gradients(lambda a: cholesky(1, forward)(a @ a.T + np.eye(size)), a)
    with pytest.raises(AssertionError, match="at fault: cholesky"):
        check_gradients(lambda a: cholesky(2, forward)(a @ a.T + np.eye(size)), a)


def test_a_later_fault_is_not_blamed_on_such_a_rule():
    square = ag.Elementwise("square", np.square, lambda out, x: x)
    with pytest.raises(AssertionError, match="at fault: square"):
        check_gradients(lambda a: square(cholesky()(a @ a.T + np.eye(2))), [[1.0, 2], [3, 4]])


@pytest.mark.parametrize("x", [9.357e11, 1081129415038.8386, 2e13, 3e29])
def test_a_wave_that_is_finer_than_any_step_is_no_fault(x):
    check_gradients(lambda x: x + np.exp(np.cos(x)), x)


def test_nor_is_a_sawtooth_in_one_of_several_results():
    check_gradients(np.remainder, 1.5, [1.0, 1.09074663e-128])


@pytest.mark.parametrize("size", [0, 1e-30, 1e-9, 1e4])
def test_such_a_rule_passes_where_its_input_hardly_moves(size):
    a = size * np.array([[1.0, 2], [-3, 1]])
    check_gradients(lambda a: cholesky()(a @ a.T + np.eye(2)), a)
    with pytest.raises(AssertionError, match="at fault: cholesky"):
        check_gradients(lambda a: cholesky(2)(a @ a.T + np.eye(2)), a)
