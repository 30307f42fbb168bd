"""Derivatives worked out by hand, against the engine."""

import numpy as np
import pytest
from scipy.special import erf, expit

import autograd as ag
import nn
from autograd import Value
from autograd.errors import DataError
from autograd.testing import GradientMismatch, check_backward, check_derivative

rng = np.random.default_rng(0)
X, Y = rng.normal(size=(6, 3)), np.array([0.0, 1, 1, 0, 1, 0])


def failure(check, *args, **options):
    with pytest.raises(GradientMismatch) as caught:
        check(*args, **options)
    return caught.value


@pytest.mark.parametrize(
    ("function", "claim", "x"),
    [
        (ag.sigmoid, lambda s: expit(s) * (1 - expit(s)), 0.0),
        (ag.sigmoid, lambda s: expit(s) * (1 - expit(s)), 30.0),
        (ag.softplus, lambda x: np.exp(x) / (1 + np.exp(x)), 500.0),
        (ag.tanh, lambda x: 1 - np.tanh(x) ** 2, [0.5, -19.0]),
        (ag.log, lambda x: 1 / x, 1e-7),
        (ag.arcsin, lambda x: (1 - x * x) ** -0.5, 0.999),
        (lambda x: np.sin(x) ** 2 + np.cos(x) ** 2 - 1, lambda x: 0, 1.0),
        (lambda x: 3 * x, lambda x: 3, np.ones(4, np.float32)),
        (lambda x: x * x, lambda x: (2 * x,), 2),
        (lambda x: x * x, lambda x: 2 * Value(x), 2),
    ],
)
def test_a_right_claim_passes(function, claim, x):
    assert "30 points" in str(check_derivative(function, claim, x))


def test_a_claim_that_is_right_only_at_the_given_point_fails():
    error = failure(check_derivative, lambda s: s.sigmoid(), lambda s: expit(s) ** 2, 0.0)
    assert error.input == "s"
    assert error.mistake is None
    assert f"{error.got:.8g}" in str(error)
    assert f"{error.expected:.8g}" in str(error)


def test_a_claim_that_is_right_on_one_side_only_fails_unless_the_domain_says_so():
    failure(check_derivative, ag.abs, lambda x: 1.0, 50.0)
    assert check_derivative(ag.abs, lambda x: 1.0, 50.0, domain=(1, 100))


def test_a_claim_may_take_either_side_of_a_kink():
    assert check_derivative(ag.relu, lambda x: 1.0 * (x >= 0), 0.0).kinks
    failure(check_derivative, ag.relu, lambda x: (x > 0) + 5.0 * (x == 0), 0.0)


def test_the_logistic_loss_of_course_notes_is_off_by_minus_two():
    def printed(theta):
        h = ag.sigmoid(X @ theta)
        return 0.5 * (Y * np.log(h) + (1 - Y) * np.log(1 - h)).sum()

    def gradient(theta):
        return X.T @ (expit(X @ theta) - Y)

    error = failure(check_derivative, printed, gradient, np.zeros(3))
    assert (error.mistake, error.factor) == ("constant factor", -2)
    assert "differ by a factor of -2" in str(error)
    assert check_derivative(lambda theta: -2 * printed(theta), gradient, np.zeros(3))


def two_layers(w1, b1, w2):
    return 0.5 * ((np.tanh(X @ w1 + b1) @ w2 - X) ** 2).sum()


def by_hand(w1, b1, w2, slip=None):
    h = np.tanh(X @ w1 + b1)
    d_out = h @ w2 - X
    d_h = d_out @ (w2 if slip == "transpose" else w2.T)
    d_z = d_h if slip == "local derivative left out" else d_h * (1 - h**2)
    if slip == "upstream gradient left out":
        d_z = 1 - h**2
    return X.T @ d_z, d_z.mean(0) if slip == "constant factor" else d_z.sum(0), h.T @ d_out


WEIGHTS = rng.normal(size=(3, 3)), np.zeros(3), rng.normal(size=(3, 3))


def test_a_two_layer_backward_pass_by_hand():
    assert check_derivative(two_layers, by_hand, *WEIGHTS)


@pytest.mark.parametrize(
    ("slip", "name", "op"),
    [
        ("transpose", "w1", "matmul"),
        ("local derivative left out", "w1", "tanh"),
        ("upstream gradient left out", "w1", "tanh"),
        ("constant factor", "b1", None),
    ],
)
def test_a_slip_in_a_backward_pass_is_named(slip, name, op):
    error = failure(check_derivative, two_layers, lambda *w: by_hand(*w, slip), *WEIGHTS)
    assert (error.mistake, error.input, error.op) == (slip, name, op)


@pytest.mark.parametrize(
    ("function", "claim", "mistake"),
    [
        (np.cos, np.sin, "wrong sign"),
        (lambda x: 1e-30 * x**2, lambda x: 1e-30 * x, "constant factor"),
        (lambda x: x * np.exp(x), np.exp, "missed path"),
        (lambda x: np.sin(x**2), lambda x: np.cos(x**2), "local derivative left out"),
        (lambda x: np.sin(x**2), lambda x: 2 * x, "local derivative left out"),
        (lambda x: x**3 + np.cos(x), lambda x: 3 * x**2 + np.sin(x), "wrong sign"),
        (lambda x: x * x, lambda x: np.nan, "not finite"),
    ],
)
def test_a_slip_in_a_formula_is_named(function, claim, mistake):
    assert failure(check_derivative, function, claim, 0.7).mistake == mistake


def test_a_gradient_of_the_transposed_shape():
    error = failure(
        check_derivative, lambda w: (X @ w) ** 2, lambda w: 2 * (X @ w).T @ X, rng.random((3, 2))
    )
    assert error.mistake == "transpose"
    assert "(2, 3)" in str(error)


def test_only_the_inputs_named_are_claimed_and_varied():
    assert check_derivative(lambda w, x: w * x, lambda w, x: 2.0, 1.0, 2.0, wrt=0)
    failure(check_derivative, lambda w, x: w * x, lambda w, x: 2.0, 1.0, 2.0, wrt=0, vary=(0, 1))
    with pytest.raises(ag.DataError, match="2 gradients"):
        check_derivative(lambda w, x: w * x, lambda w, x: x, 1.0, 2.0)
    with pytest.raises(ag.DataError, match="positions"):
        check_derivative(lambda w: w, lambda w: 1, 1.0, wrt=3)


def test_dicts_of_weights_and_integer_labels():
    def loss(p, labels):
        return -ag.log_softmax(X @ p["w"] + p["b"])[np.arange(6), labels].sum()

    def gradient(p, labels):
        d = ag.softmax(X @ p["w"] + p["b"]) - np.eye(2)[labels]
        return {"b": d.sum(0), "w": X.T @ d}

    weights = {"w": np.zeros((3, 2)), "b": np.zeros(2)}
    assert check_derivative(loss, gradient, weights, Y.astype(int))


def test_one_layer_s_backward_pass_gets_an_upstream_gradient():
    w = rng.normal(size=(3, 2))
    assert check_backward(np.matmul, lambda g, x, w: (g @ w.T, x.T @ g), X, w)
    error = failure(check_backward, np.exp, lambda g, x: np.exp(x), X)
    assert error.mistake == "upstream gradient left out"


def test_a_function_that_is_nowhere_finite_is_refused():
    with pytest.raises(ag.DataError, match="domain"):
        check_derivative(lambda x: np.log(-1 - x * x), lambda x: 0, 1.0)


def test_a_claim_that_returns_nothing_is_told_so():
    with pytest.raises(ValueError, match="is a return missing"):
        check_derivative(np.sin, lambda x: None, 1.0)


@pytest.mark.parametrize("seed", range(5))
def test_a_claim_is_tried_past_a_distant_kink(seed):
    with pytest.raises(GradientMismatch):
        check_derivative(lambda x: x.clip(0, 6), lambda x: 1.0 * (x > 0), 1.0, seed=seed)


def test_domains_have_the_names_that_property_tests_use():
    check_derivative(abs, lambda x: 1.0, Value(1.0, label=0.5), domain="positive")
    with pytest.raises(GradientMismatch):
        check_derivative(abs, lambda x: 1.0, 1.0, domain="nonzero")
    with pytest.raises(DataError, match="a domain is"):
        check_derivative(abs, np.sign, 1.0, domain=(2, 1))


def test_a_claim_that_needs_a_held_value_says_so():
    def loss(z, y, scale):
        return -scale * (y * np.log(ag.softmax(z))).sum()

    z, y = [1.0, 2.0, 0.5], [0, 1, 0]
    report = check_derivative(loss, lambda z, y, s: s * (ag.softmax(z) - y), z, y, 2.0, wrt=0)
    assert report.depends_on == ["y"]
    assert "only for y = [0, 1, 0]" in str(report)
    always = check_derivative(
        loss, lambda z, y, s: s * (ag.softmax(z) * y.sum() - y), z, y, 2.0, wrt=0
    )
    assert not always.depends_on
    failure(check_derivative, loss, lambda z, y, s: s * (y - ag.softmax(z)), z, y, 2.0, wrt=0)


def test_a_held_value_is_also_moved_past_its_kinks():
    report = check_derivative(lambda w, x: w * x.clip(max=500), lambda w, x: x, 1.0, 2.0, wrt=0)
    assert report.depends_on == ["x"]


def test_a_claim_s_own_cancellation_is_no_fault():
    check_derivative(lambda x: x**2, lambda x: (2 * x + 1e12) - 1e12, 1.0)
    check_derivative(lambda x: np.tanh(x) - np.tanh(x) ** 3 / 3, lambda x: np.cosh(x) ** -4, 25.0)


def test_nor_is_cancellation_in_a_claim_that_cannot_run_on_values():
    def slope(x):
        return (1 + erf(x / 2**0.5)) / 2 + x * np.exp(-x * x / 2) / (2 * np.pi) ** 0.5

    check_derivative(nn.functional.gelu, slope, -8.1)


def test_a_claim_may_be_undefined_on_a_kink():
    assert check_derivative(abs, lambda x: x / abs(x), 0.0).kinks


def test_a_softmax_without_its_shift_is_still_right():
    def loss(z):
        weights = np.exp(z - z.max())
        return -np.log(weights[1] / weights.sum())

    for seed in range(3):
        check_derivative(
            loss, lambda z: np.exp(z) / np.exp(z).sum() - [0, 1, 0], [1, 2, 3], seed=seed
        )


def test_a_huge_constant_hides_no_mistake():
    failure(check_derivative, lambda x: x**2 + 1e20, lambda x: x, 1.0)


def test_a_claim_may_be_compiled():
    check_derivative(np.sin, ag.compile(lambda x: np.cos(x)), [1.0, 2.0])
    failure(check_derivative, np.sin, ag.compile(lambda x: np.sin(x)), [1.0, 2.0])


def test_a_claim_that_writes_into_its_labels_leaves_the_caller_s_alone():
    def claim(x, labels):
        labels += 1
        return labels

    labels = np.array([1, 2])
    failure(check_derivative, lambda x, labels: x * labels, claim, [1.0, 2.0], labels)
    assert labels.tolist() == [1, 2]
