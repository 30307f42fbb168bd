"""Claims and rules are tried past every kink that the function has."""

import numpy as np
import pytest
from scipy.special import expit

import autograd as ag
import nn
from autograd.testing import GradientMismatch, check_backward, check_derivative, check_property

STEPS = np.array([3.0, -40.0, 500.0, 6e3, 0.5])


def between(x, low, high):
    return 1.0 * ((low < x) & (x < high))


def branches(x):
    if x <= 70:
        return x
    return 3 * x if x < 70.01 else x


def counts_down(x):
    while x > 100:
        x = (x - 100) * 0.999
    return x


# The function, its derivative, and a claim that is right only around x = 1.
ONE_NUMBER = {
    "max": (lambda x: max(0, x - 10), lambda x: 1.0 * (x > 10), lambda x: 0),
    "far": (lambda x: ag.relu(x - 1e4), lambda x: 1.0 * (x > 1e4), lambda x: 0),
    "very far": (lambda x: ag.relu(-x - 1e15), lambda x: -1.0 * (x < -1e15), lambda x: 0),
    "tiny": (lambda x: x.clip(0, 1e-4), lambda x: between(x, 0, 1e-4), lambda x: 0),
    "scaled": (lambda x: ag.relu(0.001 * x - 5), lambda x: 0.001 * (x > 5000), lambda x: 0),
    "where": (
        lambda x: np.where(x * x > 900, 2 * x, x),
        lambda x: 1.0 + (abs(x) > 30),
        lambda x: 1.0 + (x > 30),
    ),
    "exponential": (
        lambda x: np.minimum(np.exp(x), 1e9),
        lambda x: np.exp(x) if x < np.log(1e9) else 0,
        np.exp,
    ),
    "nested": (
        lambda x: ag.relu(ag.relu(ag.relu(x - 50) - 200) - 1000),
        lambda x: 1.0 * (x > 1250),
        lambda x: 0,
    ),
    "narrow": (
        lambda x: ag.relu(1e-5 - abs(x - 321)),
        lambda x: -np.sign(x - 321) * (abs(x - 321) < 1e-5),
        lambda x: 0,
    ),
    "bump": (
        lambda x: ag.relu(np.exp(-((x - 50) ** 2)) - 0.5),
        lambda x: -2 * (x - 50) * np.exp(-((x - 50) ** 2)) * ((x - 50) ** 2 < np.log(2)),
        lambda x: 0,
    ),
    "three roots": (
        lambda x: np.where((x - 20) * (x - 40) * (x - 60) > 0, x, 0),
        lambda x: between(x, 20, 40) + (x > 60),
        lambda x: 1.0 * (x > 20),
    ),
    "misplaced": (
        lambda x: x.clip(0, 6),
        lambda x: between(x, 0, 6),
        lambda x: between(x, 0, 6.001),
    ),
    "if on data in a narrow piece": (
        lambda x: x * (77 < x.data < 78),
        lambda x: between(x, 77, 78),
        lambda x: 0,
    ),
    "detached": (
        lambda x: x * between(x.detach(), 77, 78),
        lambda x: between(x, 77, 78),
        lambda x: 0,
    ),
    "equal": (lambda x: x * (np.floor(x) == 77), lambda x: between(x, 77, 78), lambda x: 0),
    "logarithm": (
        lambda x: np.maximum(np.log(x), -100),
        lambda x: (np.log(x) > -100) / x,
        lambda x: 1 / x,
    ),
    "loss": (
        lambda x: nn.functional.huber_loss(x, 0.0, delta=50.0),
        lambda x: np.clip(x, -50, 50),
        lambda x: x,
    ),
    "not a number": (
        lambda x: abs(x - 100) ** 1.5,
        lambda x: 1.5 * np.sign(x - 100) * np.sqrt(abs(x - 100)),
        lambda x: -1.5 * np.sqrt(100 - x),
    ),
    "if": (branches, lambda x: 1 + 2 * between(x, 70, 70.01), lambda x: 1),
    "if on an item": (
        lambda x: x * (3 if x.item() > 500 else 1),
        lambda x: 1 + 2 * (x > 500),
        lambda x: 1,
    ),
    "root of a square": (lambda x: np.sqrt((x - 99) ** 2), lambda x: np.sign(x - 99), lambda x: -1),
    "floor": (
        lambda x: x * np.floor(x / 1e3 + 0.5),
        lambda x: np.floor(x / 1e3 + 0.5),
        lambda x: 0,
    ),
    "activation": (
        lambda x: nn.functional.leaky_relu(x + 300, 0.1),
        lambda x: 1 if x > -300 else 0.1,
        lambda x: 1,
    ),
    "saturated": (
        lambda x: ag.sigmoid(x) + ag.relu(-x - 2000),
        lambda x: expit(x) * (1 - expit(x)) - (x < -2000),
        lambda x: (s := 1 / (1 + np.exp(-x))) * (1 - s),
    ),
    "beside a huge constant": (
        lambda x: 1e20 + ag.relu(x - 40),
        lambda x: 1.0 * (x > 40),
        lambda x: 0,
    ),
    "beside a steep slope": (
        lambda x: x**3 + ag.relu(x - 1e4),
        lambda x: 3 * x**2 + (x > 1e4),
        lambda x: 3 * x**2,
    ),
}


@pytest.mark.parametrize("name", ONE_NUMBER)
def test_a_claim_must_hold_past_each_kink(name):
    function, right, wrong = ONE_NUMBER[name]
    check_derivative(function, right, 1.0)
    with pytest.raises(GradientMismatch):
        check_derivative(function, wrong, 1.0)


def test_the_mistake_is_named():
    with pytest.raises(GradientMismatch, match="wrong at x = 1000") as caught:
        check_derivative(lambda x: max(0, x - 1000), lambda x: 0, 1.0)
    assert caught.value.mistake == "missed kink"


def test_a_piece_that_needs_several_variables_at_once():
    def corner(x, y, z):
        return ag.relu(x - 100) * ag.relu(-y - 200) * ag.relu(1 - abs(z - 300))

    with pytest.raises(GradientMismatch):
        check_derivative(corner, lambda x, y, z: (0, 0, 0), 1.0, 1.0, 1.0)


def test_a_piece_that_needs_every_element_at_once():
    def box(v):
        return v.sum() * (abs(v - STEPS) < 0.1).all()

    with pytest.raises(GradientMismatch):
        check_derivative(box, lambda v: 0, np.ones(5))


def test_a_search_that_runs_out_of_work_says_so(monkeypatch):
    monkeypatch.setattr("autograd.testing.kinks.search.WORK_FOR_NEW_KINKS", 100)
    report = check_derivative(lambda x: ag.relu(x - STEPS), lambda x: np.sum(x > STEPS), 1.0)
    assert "kinks were not crossed" in str(report)


@pytest.mark.parametrize("forgotten", range(len(STEPS)))
def test_each_element_of_an_array_has_its_own_kink(forgotten):
    def layer(x):
        return x.clip(STEPS, STEPS + 0.01)

    def backward(g, x, mask=1):
        return g * between(x, STEPS, STEPS + 0.01) * mask

    check_backward(layer, backward, np.ones(5))
    with pytest.raises(GradientMismatch) as caught:
        check_backward(layer, lambda g, x: backward(g, x, np.arange(5) != forgotten), np.ones(5))
    assert caught.value.index == (forgotten,)


def test_a_kink_outside_the_domain_does_not_count():
    def function(x, y):
        return ag.relu(x + y - 150) + np.maximum(x, y) + abs(x)

    def claim(x, y):
        return 1.0 + (x > y), 1.0 * (y > x)

    check_derivative(function, claim, 1.0, 2.0, domain=(0, 75))
    with pytest.raises(GradientMismatch):
        check_derivative(function, claim, 1.0, 2.0, domain=(0, 75.1))


def test_a_loop_is_not_sent_where_it_would_never_end():
    with pytest.raises(GradientMismatch):
        check_derivative(counts_down, lambda x: 1, 1.0)


def test_a_claim_that_overflows_past_a_kink_is_not_called_wrong():
    def function(x):
        return ag.softplus(x) + ag.relu(x - 2000)

    for exp in (np.exp, ag.exp, lambda x: expit(x) / expit(-x)):
        report = check_derivative(function, lambda x, f=exp: f(x) / (1 + f(x)) + (x > 2000), 1.0)
        assert "overflows" in str(report)


def test_a_claim_that_overflows_in_our_own_ops_is_not_called_wrong():
    def claim(x):
        return 100 * ag.exp(100 * x) / (1 + ag.exp(100 * x))

    check_derivative(lambda x: ag.softplus(100 * x), claim, 1.0)


@pytest.mark.parametrize(("low", "high"), [(7.3, 7.31), (1e-4, 2e-4), (-3.3, -3.29999)])
def test_a_property_is_tried_in_a_narrow_piece(low, high):
    def clip(slope):
        return ag.Elementwise("clip", lambda x: np.clip(x, low, high), slope)

    check_property(clip(lambda out, x: between(x, low, high)), examples=3)
    check_property(clip(lambda out, x: 0), domain=(8, 9), examples=3)
    with pytest.raises(GradientMismatch) as caught:
        check_property(clip(lambda out, x: 0), examples=3)
    assert low < caught.value.inputs[0] < high


def random_pieces(rng):
    """A sum of terms that each bend somewhere, and the terms of its derivative."""
    terms, slopes = [], []
    for _ in range(rng.integers(1, 4)):
        at = rng.choice([-1, 1]) * 10 ** rng.uniform(-5, 5)
        a, width = 10 ** rng.uniform(-2, 2), abs(at) * 10 ** rng.uniform(-6, 0)
        term, slope = [
            (lambda u, w: ag.relu(u), lambda u, w: 1.0 * (u > 0)),
            (lambda u, w: np.minimum(u, 0) ** 2, lambda u, w: 2 * u * (u < 0)),
            (lambda u, w: u.clip(0, w), lambda u, w: between(u, 0, w)),
            (lambda u, w: ag.relu(w - abs(u)), lambda u, w: -np.sign(u) * (abs(u) < w)),
            (lambda u, w: np.where(u * u < w * w, u, 0), lambda u, w: between(u, -w, w)),
            (lambda u, w: np.tanh(ag.relu(u)), lambda u, w: (u > 0) * (1 - np.tanh(u) ** 2)),
        ][rng.integers(6)]
        terms.append(lambda x, f=term, a=a, at=at, w=width: f(a * (x - at), a * w))
        slopes.append(lambda x, f=slope, a=a, at=at, w=width: a * f(a * (x - at), a * w))
    return terms, slopes


@pytest.mark.parametrize("seed", range(10))
def test_random_functions_both_ways(seed):
    rng = np.random.default_rng(seed)
    terms, slopes = random_pieces(rng)
    start = rng.normal(size=[(), (3,)][seed % 2])

    def total(parts):
        return lambda x: sum(part(x) for part in parts)

    check_derivative(total(terms), total(slopes), start, seed=seed)
    with pytest.raises(GradientMismatch):
        check_derivative(total(terms), total(slopes[1:]), start, seed=seed)


def test_a_report_says_where_kinks_cannot_be_seen():
    opaque = ag.Elementwise("cube", lambda x: np.asarray(x) ** 3, lambda out, x: 3 * x**2)
    assert "inside the op cube" in str(check_derivative(opaque, lambda x: 3 * x**2, 1.0))
    assert "inside the op cube" in str(check_property(opaque, examples=2))
    report = check_derivative(lambda x: x * (2 if 77 < x.item() < 77.001 else 1), lambda x: 1, 1.0)
    assert "behind .item()" in str(report)
    assert not check_derivative(lambda x: x * (x.data > 0), lambda x: 1.0 * (x > 0), 1.0).notes


@pytest.mark.parametrize("seed", range(3))
def test_whole_powers_of_a_negative_number_are_not_its_domain(seed):
    def claim(a, x):
        return a**x * np.log(a)

    check_derivative(lambda a, x: a**x, claim, 0.7, 1.3, wrt=1, vary=[0, 1], seed=seed)
    with pytest.raises(GradientMismatch):
        check_derivative(lambda x, n: x**n, lambda x, n: n * abs(x) ** (n - 1), 1.0, 2.0, wrt=0)
