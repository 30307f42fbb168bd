"""grad, vjp, jvp, jacobian and hessian."""

import math
from collections import namedtuple

import numpy as np
import pytest
import scipy.optimize
from numpy.testing import assert_allclose, assert_array_equal

import autograd as ag
from autograd import Value, grad, hessian, jacobian, jvp, value_and_grad, vjp

rng = np.random.default_rng(0)


def test_grad_nests_to_any_order():
    function = np.sin
    for order in range(1, 9):
        function = grad(function)
        found = function(0.5)
        assert type(found) is float
        assert found == pytest.approx(math.sin(0.5 + order * math.pi / 2))


def tangent(function):
    return lambda x: jvp(function, (x,), (1.0,))[1]


@pytest.mark.parametrize("outer", [grad, jacobian, tangent])
@pytest.mark.parametrize("inner", [grad, jacobian, tangent])
def test_nested_derivatives_do_not_confuse_their_variables(outer, inner):
    assert outer(lambda x: x * inner(lambda y: x + y)(1.0))(1.0) == 1
    assert outer(lambda x: x * inner(lambda y: x + y)(x))(1.0) == 1
    assert outer(lambda x: x * inner(lambda y: x * y)(2.0))(3.0) == 6
    assert outer(lambda x: inner(lambda y: x * y * y)(x))(3.0) == 12
    assert outer(lambda x: inner(lambda y: x)(x))(3.0) == 0
    assert outer(lambda x: inner(lambda y: inner(lambda z: x * y * z)(y))(x))(3.0) == 1


def test_the_value_of_an_inner_call_keeps_its_gradient():
    assert grad(lambda x: value_and_grad(lambda y: x * x + y)(1.0)[0])(3.0) == 6
    assert grad(lambda x: vjp(np.exp, 0.0)[1](x * x)[0])(3.0) == 6
    assert grad(lambda v: jvp(np.exp, (0.0,), (v * v,))[1])(3.0) == 6


def test_grad_leaves_dot_grad_alone_and_can_be_part_of_a_loss():
    w, x = Value(2.0), Value(3.0)
    slope = grad(lambda x: w * x * x)(x)
    assert (slope.data, w.grad, x.grad) == (12, 0, 0)
    slope.backward()
    assert (w.grad, x.grad) == (6, 4)
    with ag.no_grad():
        assert type(grad(lambda x: w * x * x)(x)) is float


def test_argnums_and_keywords():
    def f(a, b, *, power):
        return a * b**power

    x = Value(3.0)
    assert grad(f, -1)(2, 3, power=2) == 12
    assert value_and_grad(f, (1, 0))(2, 3, power=2) == (18, (12, 9))
    assert [g.data for g in grad(f, (0, 1))(x, x, power=2)] == [9, 18]


def test_a_gradient_has_the_nesting_shapes_and_dtypes_of_its_argument():
    Pair = namedtuple("Pair", "w b")
    nest = {"layer": Pair(np.float32([1, 2]), 3), "unused": [np.ones((2, 0)), np.arange(2)]}
    found = grad(lambda p: (p["layer"].w * p["layer"].b).sum())(nest)
    assert_array_equal(found["layer"].w, np.float32([3, 3]), strict=True)
    assert found["layer"].b == 3
    assert [g.tolist() for g in found["unused"]] == [[[], []], [0, 0]]


def test_gradients_share_no_memory():
    x = np.ones(2)
    a, b = grad(lambda a, b: (a + b).sum(), (0, 1))(x, x)
    a *= 0
    assert b.tolist() == x.tolist() == [1, 1]


def test_constant_and_empty_results():
    x = np.ones(2)
    assert grad(lambda x: 3)(1.0) == grad(grad(grad(lambda x: 2 * x)))(1.0) == 0
    assert grad(lambda p: 1.0)({}) == {}
    assert_array_equal(jacobian(lambda x: np.ones(3))(x), np.zeros((3, 2)), strict=True)
    assert_array_equal(jacobian(lambda x: np.ones(99))(x), np.zeros((99, 2)), strict=True)
    assert_array_equal(hessian(np.sum)(x), np.zeros((2, 2)), strict=True)
    assert_array_equal(jvp(lambda x: np.ones(3), [x], [x])[1], np.zeros(3), strict=True)
    assert jacobian(lambda x: x[:0])(x).shape == (0, 2)
    assert jacobian(lambda x: x.sum() + np.ones(99))(x[:0]).shape == (99, 0)
    assert jvp(lambda x: [], [x], [x]) == ([], [])


@pytest.mark.parametrize("rows", [2, 200], ids=["by rows", "by columns"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_jacobian_vjp_and_jvp_of_a_layer(rows, dtype):
    a, x, v, g = (rng.normal(size=n).astype(dtype) for n in [(rows, 3), 3, 3, rows])
    expected = a / np.cosh(a @ x)[:, None] ** 2

    def layer(x):
        return np.tanh(a @ x)

    assert_allclose(jacobian(layer)(x), expected, atol=1e-5, strict=True)
    assert_allclose(vjp(layer, x)[1](g)[0], g @ expected, atol=1e-4, strict=True)
    assert_allclose(jvp(layer, [x], [v])[1], expected @ v, atol=1e-5, strict=True)


def test_a_tall_jacobian_of_nests_and_its_own_derivative():
    t = np.linspace(0, 1, 60).reshape(20, 3)
    found = jacobian(lambda p: [p["a"] * np.exp(p["k"][0] * t)])({"a": 2.0, "k": np.ones(1)})
    assert_allclose(found[0]["a"], np.exp(t))
    assert_allclose(found[0]["k"], (2 * t * np.exp(t))[..., None])
    assert_allclose(hessian(lambda k: np.exp(k * t))(1.0), t * t * np.exp(t))


def test_a_tall_jacobian_keeps_the_conventions_and_takes_any_rule():
    t = np.arange(-50.0, 50)
    found = jacobian(lambda x: np.where(t > 0, np.sqrt(x * t), x))(1.0)
    assert_allclose(found, np.where(t > 0, np.sqrt(abs(t)) / 2, 1))
    plain = ag.Op("double", lambda x: 2 * x, lambda g, out, x: 2 * np.asarray(g))
    assert_allclose(jacobian(lambda x: plain(x * t))(1.0), 2 * t)


def test_hessian_blocks():
    (aa, ab), (ba, bb) = hessian(lambda a, b: (a * a).sum() * b, (0, 1))(np.array([1.0, 2.0]), 3.0)
    assert (aa.tolist(), ab.tolist(), ba.tolist()) == ([[6, 0], [0, 6]], [2, 4], [2, 4])
    assert (type(bb), bb) == (float, 0)


def rosenbrock(x):
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


@pytest.mark.parametrize(
    "options",
    [
        {"fun": value_and_grad(rosenbrock), "jac": True, "method": "L-BFGS-B"},
        {"jac": grad(rosenbrock), "hess": hessian(rosenbrock), "method": "trust-exact"},
        {
            "jac": grad(rosenbrock),
            "hessp": lambda x, v: jvp(grad(rosenbrock), (x,), (v,))[1],
            "method": "trust-ncg",
        },
    ],
)
def test_scipy_minimizes_with_the_results(options):
    result = scipy.optimize.minimize(**{"fun": rosenbrock, **options}, x0=[0.5, 0.8, 1.2])
    assert_allclose(result.x, 1, atol=1e-3)


def test_a_gradient_s_own_graph_can_be_drawn():
    assert "cos" in ag.draw(grad(np.sin)(Value(0.5, label="x"))).dot()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: grad(np.sin)(np.ones(2)), "jacobian"),
        (lambda: grad(lambda x: (x, x))(1.0), "one number"),
        (lambda: grad(lambda x: None)(1.0), "return missing"),
        (lambda: grad(np.sin)("a"), "text"),
        (lambda: grad(np.sin, 1)(1.0), "argnums"),
        (lambda: grad(np.add, (0, -2))(1.0, 1.0), "twice"),
        (lambda: grad(Value(1.0)), "function"),
        (lambda: jvp(np.sin, 1.0, 1.0), "tuple"),
        (lambda: jvp(np.sin, [1.0], [np.ones(2)]), "shape"),
        (lambda: jvp(np.add, [1.0, 1.0], [1.0]), "2 items"),
        (lambda: vjp(lambda x: {"a": x}, 1.0)[1]({"b": 1.0}), "keys"),
    ],
)
def test_misuse_is_explained(call, message):
    with pytest.raises(ag.GradwalkError, match=message):
        call()


@pytest.mark.parametrize("y, by_x_twice", [(2.0, 2), (3.0, 0)])
def test_the_second_derivatives_of_a_power_at_zero_are_their_limits(y, by_x_twice):
    second = ag.hessian(lambda p: p[0] ** p[1])(np.array([0.0, y]))
    assert second.tolist() == [[by_x_twice, 0], [0, 0]]
    assert ag.grad(ag.grad(ag.power, 1), 0)(0.0, y) == 0
    assert ag.grad(ag.grad(ag.power, 1), 0)(0.0, 1.0) == -np.inf


def doubling(rule):
    return ag.Op("doubling", lambda x: 2 * x, lambda g, out, x: rule(g))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    "rule",
    [
        lambda g: 2 * np.array(g.tolist()),
        lambda g: 2 * np.array(g.data),
        lambda g: g + np.array((1 * g).tolist()),
        lambda g: 2 * np.array([entry.item() for entry in g]),
    ],
)
def test_a_rule_that_takes_the_numbers_out_of_its_gradient_has_no_forward_mode(rule, dtype):
    op, x = doubling(rule), np.arange(40, dtype=dtype)
    with pytest.raises(ag.GradientError, match="the rule of doubling takes the numbers"):
        jvp(op, (x,), (x,))
    with pytest.raises(ag.GradientError, match="the rule of doubling"):
        hessian(lambda x: (op(x) ** 2).sum())(x[:3])
    assert_allclose(jacobian(lambda s: op(s * x))(dtype(1)), 2 * x)  # tall, and found by rows


def test_a_rule_that_takes_the_numbers_out_of_an_input_has_no_second_derivative():
    cube = ag.Elementwise("cube", lambda x: x**3, lambda out, x: 3 * x.item() ** 2)
    with pytest.raises(ag.GradientError, match="the rule of cube"):
        grad(grad(cube))(2.0)
    assert jvp(cube, (2.0,), (1.0,)) == (8, 12)
    assert grad(cube)(Value(2.0)).item() == 12
    assert grad(lambda w: grad(lambda x: w * cube(x))(2.0))(5.0) == 12


@pytest.mark.parametrize(("x", "second"), [(-1.0, 0), (0.0, 0), (1e-9, 2), (3.0, 2), (1e9, 2)])
def test_a_rule_may_branch_on_its_numbers(x, second):
    ramp = ag.Elementwise(
        "ramp", lambda x: max(x, 0) ** 2, lambda out, x: 2 * x if x.item() > 0 else 0.0
    )
    assert grad(grad(ramp))(x) == second


@pytest.mark.parametrize("x", [0.0, 1e-8, math.pi / 2, math.pi, 1e3, 1e5, 2e5 * math.pi, 1e9])
def test_a_sound_rule_is_never_refused(x):
    wave = ag.Elementwise("wave", np.sin, lambda out, x: np.cos(x))
    assert grad(grad(wave))(x) == pytest.approx(-math.sin(x))
