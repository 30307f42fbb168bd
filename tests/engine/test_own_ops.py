"""One declaration gives a user's op its gradient, higher orders, picture and formula."""

import math
import pickle

import numpy as np
import pytest
import scipy.special

import autograd as ag
from autograd import Value
from autograd.testing import check_gradients

erf = ag.Elementwise(
    "erf", scipy.special.erf, lambda out, x: 2 / math.sqrt(math.pi) * np.exp(-(x**2))
)
distance = ag.Op(
    "distance",
    lambda x, y, scale: scale * np.sum((x - y) ** 2),
    (
        lambda g, out, x, y, scale: 2 * scale * g * (x - y),
        lambda g, out, x, y, scale: 2 * scale * g * (y - x),
    ),
)


@pytest.mark.parametrize("x", [0.5, np.float32([0.5, 0.5])])
def test_gradient_and_higher_orders(x):
    value = Value(x)
    erf(value).sum().backward()
    assert value.grad == pytest.approx(0.8787826)
    assert np.result_type(value.grad) == np.result_type(x)
    check_gradients(erf, x, order=3)


def test_several_inputs_settings_and_broadcasting():
    x, y = Value([1.0, 2.0]), Value(4.0)
    distance(x, y, scale=0.5).backward()
    assert (x.grad.tolist(), y.grad) == ([-3, -2], 5)
    check_gradients(lambda x, y: distance(x, y, scale=3), x, y, order=2)


def test_picture_and_formula():
    y = erf(Value(0.5, label="x"))
    assert "erf" in ag.draw(y).dot()
    assert "exp" in str(ag.explain(y))


def test_a_graph_with_a_user_s_op_can_be_pickled():
    assert pickle.loads(pickle.dumps(erf(Value(0.5)))).op is erf


@pytest.mark.parametrize(
    ("rule", "operands", "message"),
    [
        (lambda g, out, x: None, 1, "returned None"),
        (lambda g, out, x: np.ones(5), 1, r"shape \(5,\)"),
        (lambda g, out, x: g, 2, "one rule per input"),
    ],
)
def test_a_faulty_declaration_is_explained(rule, operands, message):
    op = ag.Op("mine", lambda *xs: sum(xs), rule)
    with pytest.raises(ag.GradientError, match=message):
        op(*[Value([1.0, 2.0])] * operands).sum().backward()
