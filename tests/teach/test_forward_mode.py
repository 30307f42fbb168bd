"""Tangents against the published tables, finite differences and the maths."""

import numpy as np
import pytest
from samples import SAMPLES
from textbook import NAMES, Example

import autograd as ag
import nn
from autograd import Value, draw, explain
from autograd.engine.op import Op
from autograd.errors import GradwalkError


def tangents(walkthrough):
    return [step for step in walkthrough.steps if step.kind == "tangent" and not step.is_list]


def test_baydins_table():
    example = Example("baydin")
    walkthrough = example.explain(mode="forward", wrt=example.x1)
    assert sorted(step.result for step in tangents(walkthrough)) == [0, 0.5, 5, 5.5, 5.5]
    rows = [line for line in walkthrough.text().splitlines() if "│" in line]
    assert any(
        "= 10" in row and "x2·x\u03071 + x1·x\u03072 = 5 × 1 + 2 × 0 = 5" in row for row in rows
    )
    assert "2 passes" in repr(walkthrough.steps[-1]) and "1 pass " in repr(walkthrough.steps[-1])
    other = example.explain(mode="forward", wrt="x2")
    assert tangents(other)[-1].result == pytest.approx(1.716, abs=5e-4)
    assert example.x1.raw_grad is None


def test_olahs_picture():
    example = Example("olah")
    figure = example.draw(mode="forward", wrt=example.b)
    found = {card.name: card.grad for card in figure.graph.cards}
    assert found == {"a": 0, "b": 1, "c": 1, "d": 1, "e": 5}
    assert "∂/∂b = 5" in figure.svg()


@pytest.mark.parametrize("sample", SAMPLES, ids=repr)
def test_every_op_pushes_a_direction_as_finite_differences_do(sample):
    arrays = sample.inputs(0)
    directions = [np.random.default_rng(i).normal(size=x.shape) for i, x in enumerate(arrays)]
    inputs = [Value(x) for x in arrays]
    result = sample.function(*inputs)
    used = ag.engine.value.tape_of(result)
    wrt = {x: v for x, v in zip(inputs, directions, strict=True) if x in used}

    def moved(h):
        return sample.expected(*(x + h * v for x, v in zip(arrays, directions, strict=True)))

    walkthrough = explain(result, mode="forward", wrt=wrt, level="op")
    assert "≈" not in walkthrough.text()
    expected = (moved(1e-6) - moved(-1e-6)) / 2e-6
    np.testing.assert_allclose(walkthrough.graph.cards[-1].grad, expected, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("name", NAMES)
def test_every_level_and_format_ends_in_the_first_inputs_gradient(name):
    example = Example(name)
    example.result.backward()
    for level in (None, *example.explain().graph.levels):
        walkthrough = example.explain(mode="forward", level=level)
        (start,) = [
            x for x in walkthrough.graph.cards if x.is_leaf and x.tracked and np.any(x.grad)
        ]
        assert tangents(walkthrough)[-1].result == pytest.approx(np.ravel(start.values[0].grad)[0])
    for text in (walkthrough.text(), walkthrough.markdown(), walkthrough.latex()):
        assert "Reverse mode takes one" in text


@pytest.mark.parametrize("level", ["op", "named", "network", "layer", "model"])
def test_modules_fold(level):
    model = nn.Sequential(nn.Linear(2, 3), nn.Tanh(), nn.Linear(3, 1))
    loss = model(np.array([[1.0, -2.0]])).sum()
    loss.backward()
    walkthrough = explain(loss, mode="forward", wrt=model[0].weight[2, 1], level=level)
    assert tangents(walkthrough)[-1].result == pytest.approx(model[0].weight.grad[2, 1], rel=1e-4)
    assert "13 passes" in walkthrough.text()
    assert "≈" not in walkthrough.text()


def test_arrays_have_their_rules_and_every_output_comes_from_one_pass():
    W, x = Value([[1.0, 2.0], [3.0, 4.0]]), Value([1.0, -1.0])
    z = W @ x
    p = ag.softmax(z)
    walkthrough = explain(p, mode="forward", wrt="x[1]", level="op")
    product, softmax = tangents(walkthrough)
    assert product.text == "z\u0307 = W\u0307·x + W·x\u0307 = [2, 4]"
    np.testing.assert_allclose(softmax.result, [-0.5, 0.5])
    assert "6 passes" in walkthrough.text() and "2 passes" in walkthrough.text()


@pytest.mark.parametrize("function", [ag.max, ag.norm, ag.sort, ag.prod])
def test_an_op_that_is_not_linear_is_not_applied_to_the_tangent(function):
    x = Value([1.0, 3.0])
    (step,) = tangents(explain(function(x), mode="forward", wrt=x[1]))
    assert f"{function.__name__}(x\u0307" not in step.text


def test_named_cards_have_their_derivatives_multiplied_out():
    mazur = tangents(Example("mazur").explain(mode="forward", wrt="w1", level="named"))
    assert mazur[0].text.replace("\u0307", "'").startswith("h'1 = h1·(1 − h1)·(i1·w'1 + i2·w'2) =")
    nielsen = tangents(Example("nielsen").explain(mode="forward", level="named"))
    assert nielsen[2].text.replace("\u0307", "'").startswith("z'2 = W'2·a1 + W2·a'1 + b'2 =")


def test_a_pass_may_start_at_an_intermediate():
    example = Example("olah")
    assert tangents(example.explain(mode="forward", wrt="d"))[-1].result == 3


def test_a_rule_that_works_only_on_arrays():
    rolled = Op(
        "rolled",
        lambda x: np.roll(x, 1),
        lambda g, out, x: np.array(g.tolist()[1:] + g.tolist()[:1]),
    )
    x = Value([1.0, 2.0, 3.0])
    assert tangents(explain(rolled(x), mode="forward", wrt=x))[-1].result.tolist() == [0, 1, 0]


def test_a_tangent_of_zero_wins_over_an_infinite_slope():
    x, y = Value(2.0), Value(0.0)
    assert tangents(explain(x + ag.sqrt(y), mode="forward", wrt=x))[-1].result == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"wrt": ["x", "w"]}, "follows one input"),
        ({"wrt": "q"}, "got 'q'"),
        ({"wrt": "x[2]"}, "one entry"),
        ({"wrt": {"x": [1, 2, 3]}}, "shape"),
        ({"wrt": {}}, "empty"),
        ({"wrt": {"y": 1}}, "is computed"),
        ({"mode": "sideways"}, "mode is one of"),
        ({"mode": "reverse", "wrt": {"x": [1, 0]}}, 'mode="forward"'),
    ],
)
@pytest.mark.parametrize("show", [explain, draw])
def test_bad_options_are_named(show, options, cause):
    x, w = Value([1.0, 2.0]), Value(3.0)
    y = (w * x).sum()
    with pytest.raises(GradwalkError, match=cause):
        show(y, **{"mode": "forward", **options})
