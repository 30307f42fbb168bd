"""The update: which Values it moves, and the loss that it ends with."""

import numpy as np
import pytest
from textbook import Example

import autograd as ag
import nn
from autograd import Value, explain


def moved(result, **options):
    return {x.label for x in explain(result, lr=0.01, **options).steps[-1].weights}


def leaves(names):
    return [Value(1.5 + n, label=name) for n, name in enumerate(names.split())]


@pytest.mark.parametrize(
    "names",
    [
        "weight area bias price",
        "w x b y",
        "w₁ i₁ b₁ t₁",
        "w1 i1 b1 target_o1",
        "m x c y_true",
        "slope width intercept wage",
        "theta_1 bmi theta_0 d",
        "a inputs k label",
        "w1 in1 b cost",
        "m size c cost",
    ],
)
def test_inputs_and_targets_stay(names):
    w, x, b, t = leaves(names)
    assert moved((w * x + b - t) ** 2) == {w.label, b.label}


def test_the_update_says_what_moves_and_parameters_overrides_it():
    weight, area, bias, price = leaves("weight area bias price")
    loss = (weight * area + bias - price) ** 2
    assert "Treated as weights: weight, bias. Held fixed: area, price." in str(explain(loss, lr=1))
    assert moved(loss, parameters=["area"]) == {"area"}
    assert moved(loss, wrt=bias) == {"bias"}


def test_a_function_with_no_weights_is_descended_in_its_variables():
    x, y, t = leaves("x y t")
    assert moved((1 - x) ** 2 + 100 * (y - x**2) ** 2) == {"x", "y"}
    assert moved((x - t) ** 2) == {"x"}
    assert moved((x + y) * Value(2.0, label="z")) == {"x", "y", "z"}


def test_mazurs_loss_falls_in_three_steps():
    mazur = Example("mazur")
    first, weights, loss = (x for x in mazur.explain(lr=0.5).steps if x.phase == "update")
    assert first.kind == "update"
    assert weights.text.startswith("new w1 = 0.15 − 0.5 × 0.000439 = 0.14978, new w2 = ")
    assert weights.text.count("new") == 8
    assert "falls from 0.2984 to 0.2910" in str(loss)
    assert loss.result == pytest.approx(0.291027774, abs=1e-9)
    assert (mazur.w5.item(), mazur.w5.grad) == (0.4, 0)


@pytest.mark.parametrize("level", [None, "op", "layer", "model"])
def test_the_new_loss_is_that_of_a_real_step(level):
    ag.manual_seed(0)
    net = nn.Sequential(nn.Linear(2, 3), nn.BatchNorm1d(3), nn.ReLU(), nn.Linear(3, 2))
    X, y = np.random.default_rng(0).normal(size=(8, 2)), np.array([0, 1] * 4)
    loss = nn.CrossEntropyLoss()(net(X), y)
    before = {name: np.array(x) for name, x in net.state_dict().items()}
    last = explain(loss, lr=0.7, level=level).steps[-1]
    np.testing.assert_equal({name: np.array(x) for name, x in net.state_dict().items()}, before)

    loss.backward()
    nn.optim.SGD(net.parameters(), lr=0.7).step()
    assert last.result == pytest.approx(nn.CrossEntropyLoss()(net(X), y).item(), rel=1e-5)
    for parameter in net.parameters():
        np.testing.assert_allclose(last.weights[parameter], parameter.data, atol=1e-6)


def test_a_step_that_is_too_long_says_so():
    w = Value(1.0)
    assert "rises from 1 to 9. The step overshot" in str(explain(w**2, lr=2))
    assert "has no value at the new weights" in str(explain(w.log(), lr=2))
