"""Rules broken on purpose. Each must be caught, blamed on its op, and rightly diagnosed."""

import numpy as np
import pytest
from scipy.special import erf, expit

import autograd as ag
from autograd import Elementwise, Op
from autograd.testing import GradientMismatch, check_gradients

SIGN, FACTOR, TRANSPOSE = "wrong sign", "constant factor", "transpose"
PATH, UPSTREAM, LOCAL = "missed path", "upstream gradient left out", "local derivative left out"

rng = np.random.default_rng(0)
V, P = np.array([0.7, -1.3, 1.9, -0.4]), np.array([0.3, 1.4, 2.5])
A, B, WIDE = rng.normal(size=(3, 3)), rng.normal(size=(3, 3)), rng.normal(size=(2, 3))


def local(forward, *derivatives):
    return Elementwise("broken", forward, derivatives)


def full(forward, *rules):
    return Op("broken", forward, rules)


def overwriting(g, out, x):
    gradient = np.zeros_like(x)
    gradient[[0, 0, 2]] += g
    return gradient


def opaque(function):
    return lambda x: function(np.asarray(x))


def right(g, out, a, b):
    return a.T @ g


BROKEN = {
    "cos": (local(np.cos, lambda out, x: np.sin(x)), [V], SIGN),
    "cos of a number": (local(np.cos, lambda out, x: np.sin(x)), [0.5], SIGN),
    "subtract": (local(np.subtract, lambda *_: 1, lambda *_: 1), [V, 2.0], SIGN),
    "divide": (local(np.divide, lambda o, x, y: 1 / y, lambda o, x, y: o / y), [P, P + 1], SIGN),
    "inv": (full(np.linalg.inv, lambda g, out, a: out.T @ g @ out.T), [A], SIGN),
    "square": (local(np.square, lambda out, x: x), [V], FACTOR),
    "square in float32": (local(np.square, lambda out, x: x), [V.astype(np.float32)], FACTOR),
    "tiny": (local(lambda x: 1e-8 * x * x, lambda out, x: 1e-8 * x), [V], FACTOR),
    "tinier": (local(lambda x: 1e-100 * x * x, lambda out, x: 1e-100 * x), [1.5], FACTOR),
    "huge": (local(lambda x: 1e100 * x * x, lambda out, x: 1e100 * x), [V], FACTOR),
    "sqrt": (local(np.sqrt, lambda out, x: 1 / out), [P], FACTOR),
    "log near its edge": (local(np.log, lambda out, x: 2 / x), [1e-7], FACTOR),
    "log2": (local(np.log2, lambda out, x: 1 / x), [P], FACTOR),
    "erf": (local(erf, lambda out, x: np.exp(-x * x)), [V], FACTOR),
    "a part in 10,000": (local(np.exp, lambda out, x: 1.0001 * out), [V], FACTOR),
    "mean": (full(np.mean, lambda g, out, x: g * np.ones_like(x)), [V], FACTOR),
    "large": (local(np.sin, lambda out, x: 3 * np.cos(x)), [rng.normal(size=(20, 20))], FACTOR),
    "matmul": (full(np.matmul, lambda g, out, a, b: g @ b, right), [A, B], TRANSPOSE),
    "matmul turned": (full(np.matmul, lambda g, o, a, b: b @ g.T, right), [A, B], TRANSPOSE),
    "matmul of a row": (
        full(np.matmul, lambda g, o, a, b: b @ g.T, right),
        [WIDE, B],
        "wrong shape",
    ),
    "transpose": (full(np.transpose, lambda g, out, x: g), [A], TRANSPOSE),
    "det": (full(np.linalg.det, lambda g, out, a: g * out * np.linalg.inv(a)), [A], TRANSPOSE),
    "cumsum": (full(np.cumsum, lambda g, out, x: np.cumsum(g)), [V], TRANSPOSE),
    "roll": (full(lambda x: np.roll(x, 1), lambda g, out, x: np.roll(g, 1)), [V], TRANSPOSE),
    "no gradient": (local(np.sin, lambda out, x: 0 * x), [V], PATH),
    "swish": (local(lambda x: x * ag.sigmoid(x), lambda out, x: expit(x)), [V], PATH),
    "residual": (local(lambda x: x + np.tanh(x), lambda out, x: np.cosh(x) ** -2), [V], PATH),
    "centre": (full(lambda x: x - x.mean(), lambda g, out, x: g), [V], PATH),
    "softmax": (full(lambda x: np.exp(x) / np.exp(x).sum(), lambda g, o, x: g * o), [V], PATH),
    "exp": (full(np.exp, lambda g, out, x: out), [V], UPSTREAM),
    "exp of a number": (full(np.exp, lambda g, out, x: out), [0.3], UPSTREAM),
    "sum": (full(np.sum, lambda g, out, x: np.ones_like(x)), [A], UPSTREAM),
    "multiply": (
        full(np.multiply, lambda g, o, x, y: g * y, lambda g, o, x, y: x),
        [V, V],
        UPSTREAM,
    ),
    "inner": (local(lambda x: np.sin(x**2), lambda out, x: np.cos(x**2)), [V], LOCAL),
    "relu lets all through": (full(ag.relu, lambda g, out, x: g), [V], LOCAL),
    "norm at zero": (full(np.linalg.norm, lambda g, o, x: g * x / o), [np.zeros(2)], "not finite"),
    "shapes": (full(np.matmul, lambda g, o, a, b: g @ b, right), [A, WIDE.T], "wrong shape"),
    "sigmoid squared": (local(expit, lambda out, x: out * out), [0.8], None),
    "sigmoid squared at 0": (local(expit, lambda out, x: out * out), [0.0], ...),
    "tanh of x": (local(opaque(np.tanh), lambda out, x: 1 - x**2), [V], None),
    "abs of g": (full(opaque(np.exp), lambda g, out, x: abs(g) * out), [V], None),
    "repeated index": (full(lambda x: np.asarray(x)[[0, 0, 2]], overwriting), [V], None),
    "beside a kink": (local(opaque(np.abs), lambda out, x: 1.0 * (x > 0)), [0.0], ...),
    "on a kink": (local(np.abs, lambda out, x: np.sign(x) + 7 * (x == 0)), [0.0], None),
    "only where small": (local(np.exp, lambda out, x: out * (1 + (x < -9))), [[-50.0, 50.0]], None),
    "one of many": (local(np.sin, lambda o, x: np.cos(x) + (x == 7)), [np.arange(9000.0)], None),
}


@pytest.mark.parametrize("name", BROKEN)
@pytest.mark.parametrize("buried", [pytest.param(False, marks=pytest.mark.slow), True])
def test_a_broken_rule_is_caught(name, buried):
    op, inputs, mistake = BROKEN[name]

    def among_other_ops(*xs):
        return np.arcsinh(op(*(+x for x in xs)) * 0.5) * 3

    with pytest.raises(GradientMismatch) as caught:
        check_gradients(among_other_ops if buried else op, *inputs)
    assert caught.value.op == "broken"
    assert "broken" in str(caught.value)
    if mistake is not ...:
        assert caught.value.mistake == mistake


def test_a_failure_says_where_and_what():
    op = local(np.square, lambda out, x: np.where(x == 5, x, 2 * x))
    with pytest.raises(AssertionError) as caught:
        check_gradients(lambda a, b: a * op(b), 3.0, [[1.0, 2.0], [5.0, 4.0]])
    error = caught.value
    assert (error.input, error.index, error.got) == ("b", (1, 0), 15)
    assert error.expected == pytest.approx(30)
    assert "b[1, 0] = 5: backward gives 15, finite differences give 30" in str(error)


def test_the_first_of_two_broken_ops_is_blamed():
    first = Elementwise("first", np.sin, lambda out, x: 2 * np.cos(x))
    second = Elementwise("second", np.exp, lambda out, x: 3 * out)
    with pytest.raises(GradientMismatch) as caught:
        check_gradients(lambda x: second(first(x)), V)
    assert (caught.value.op, caught.value.factor) == ("first", 2)


@pytest.mark.parametrize(
    "function",
    [
        lambda op, x: op(x) + 1e17,
        lambda op, x: op(x) * 1e-9 + x,
        lambda op, x: (op(x) * 0 + x).sum(),
    ],
    ids=["drowned", "outweighed", "silenced"],
)
def test_a_broken_rule_is_caught_where_the_whole_function_hides_it(function):
    op = local(np.square, lambda out, x: x)
    with pytest.raises(GradientMismatch, match="broken"):
        check_gradients(lambda x: function(op, x), V)


@pytest.mark.parametrize(
    ("function", "op"),
    [
        (lambda x: x * x.detach(), "multiply"),
        (lambda x: np.sin(x) + x.data.sum(), "add"),
        (lambda x: x.relu().relu() / x[0].item() ** 2 + x, "divide"),
        (lambda x: ag.Value(x.data) ** 2, None),
        (lambda x: np.sum(x.data**2), None),
    ],
)
def test_a_path_that_leaves_the_graph(function, op):
    with pytest.raises(GradientMismatch) as caught:
        check_gradients(function, V)
    assert (caught.value.mistake, caught.value.op) == (PATH, op)


def test_a_gradient_that_is_right_only_at_the_given_point():
    with pytest.raises(GradientMismatch):
        check_gradients(lambda x: x * x.detach(), 0.0)


def frozen(x):
    return x.detach() if isinstance(x, ag.Value) else x


@pytest.mark.parametrize(
    ("op", "order"),
    [
        (local(np.exp, lambda out, x: frozen(out)), 2),
        (full(np.exp, lambda g, out, x: frozen(g) * out), 2),
        (local(np.sin, lambda out, x: np.cos(np.asarray(x))), 2),
        (local(lambda x: x**3, lambda out, x: 6 * x * frozen(x) - 3 * frozen(x) ** 2), 3),
    ],
)
def test_a_rule_that_is_only_wrong_at_a_higher_order(op, order):
    check_gradients(op, V, order=order - 1)
    with pytest.raises(GradientMismatch) as caught:
        check_gradients(lambda x: 2 * op(x), V, order=order)
    assert caught.value.op == "broken"
