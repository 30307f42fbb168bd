import math

import numpy as np
import pytest
from samples import SAMPLES

import autograd as ag
import nn
from autograd import Value, explain


def texts(walkthrough, kind):
    return [step.text for step in walkthrough.steps if step.kind == kind]


def test_the_neuron_reads_as_in_a_textbook(neuron):
    assert texts(neuron, "operation")[-2:] == [
        "n = x1·w1 + x2·w2 + b = −6 + 0 + 6.881 = 0.881",
        "o = tanh(n) = tanh(0.881) = 0.707",
    ]
    rules = texts(neuron, "rule")
    assert rules[0] == "∂o/∂n += ∂o/∂o · (1 − o²) = 1 × 0.5 = 0.5"
    assert "∂o/∂x1 += ∂o/∂(x1·w1) · w1 = 0.5 × (−3) = −1.5" in rules
    assert len(rules) == 8
    assert all(rule in str(neuron) for rule in rules)


def test_a_step_holds_its_numbers_in_full():
    x = Value(0.3)
    y = x.sin()
    (step,) = (step for step in explain(5 * y).steps if step.target is x and step.kind == "rule")
    assert step.through is y
    assert (step.upstream, step.local, step.result) == pytest.approx(
        (5, math.cos(0.3), 5 * math.cos(0.3))
    )


def test_the_update_moves_parameters_only_on_paper(neuron):
    assert texts(neuron, "update")[0] == "w1 ← w1 − η·∂o/∂w1 = −3 − 0.1 × 1 = −3.1"
    updates = [step for step in neuron.steps if step.kind == "update"]
    assert [step.target.data for step in updates] == [-3, 1, 6.8813735870195432]


def test_a_small_update_shows_enough_digits_to_be_seen():
    w = Value(6.88)
    assert explain(w * 0.5, lr=0.01).steps[-2].text.endswith("= 6.875")


def test_gradients_are_neither_read_nor_changed():
    w = Value(3.0)
    y = w * w
    fresh = str(explain(y))
    assert (w.raw_grad, y.raw_grad) == (None, None)
    w.grad = 100.0
    assert str(explain(y)) == fresh
    assert w.grad == 100


def test_the_pass_is_told_as_it_ran():
    w = Value(3.0)
    y = w * w
    w.data -= 1
    assert texts(explain(y), "gradients") == ["∂y/∂w = 6"]


def test_a_value_used_twice_gets_each_contribution(twice):
    first, second = (step for step in twice.steps if step.kind == "rule")
    assert [(s.received, s.expected, s.total) for s in (first, second)] == [(1, 2, 1), (2, 2, 2)]
    assert "1 of 2 received" in str(first)
    assert "2 of 2 received: ∂b/∂a = 1 + 1 = 2" in str(second)
    assert first.edges != second.edges


def test_a_result_waits_for_all_its_contributions():
    x = Value(1.5)
    h = x * x
    steps = [step for step in explain(h * h + h).steps if step.kind == "rule"]
    last_into_h = max(i for i, step in enumerate(steps) if step.target is h)
    assert all(i > last_into_h for i, step in enumerate(steps) if step.through is h)
    assert steps[-1].total == 16.5


def test_paths_add_up_to_the_gradient():
    a = Value(3.0)
    b = a + a
    steps = [step for step in explain(b * a, paths=a).steps if step.phase == "paths"]
    assert [step.result for step in steps] == [6, 3, 3, 12]
    assert steps[-1].text == "∂L/∂a = 6 + 3 + 3 = 12"


def test_paths_through_arrays():
    x = Value([1.0, 2.0])
    steps = [s for s in explain((x * x.exp()).sum(), paths="x").steps if s.kind == "path"]
    np.testing.assert_allclose(sum(s.result for s in steps), np.exp([1, 2]) * [2, 3])


def test_doubling_200_times_lists_few_of_its_paths():
    y = x = Value(1.0)
    for _ in range(200):
        y = y + y
    walkthrough = explain(y, paths=x, level="op")
    assert len(texts(walkthrough, "rule")) == 400
    assert len(texts(walkthrough, "path")) == 16
    assert walkthrough.steps[-1].result == 2.0**200
    assert len(str(walkthrough)) < 100_000


def test_matrix_rules_come_with_shapes(mlp):
    text = str(mlp)
    assert "∂L/∂W₁ = δᵀ·X" in text
    assert "(3×4)·(4×2) → 3×2" in text
    assert "softmax(z) − onehot(y)" in text


def test_summing_over_a_broadcast_is_a_step_of_its_own(mlp):
    a, b = Value([[1.0], [2.0], [3.0]]), Value([10.0, 20.0])
    steps = [step for step in explain((a * b).sum()).steps if step.kind == "broadcast"]
    assert [step.result.tolist() for step in steps] == [[[30], [30], [30]], [6, 6]]
    assert steps[1].text == "∂L/∂b = sum(∂L/∂copies(b), axis=0) = [6, 6]"
    assert len(texts(mlp, "broadcast")) == 2  # the biases


def test_one_sample_gives_an_outer_product():
    W, x = Value(np.ones((2, 3))), Value([1.0, 2.0, 3.0])
    for z in (W @ x, nn.functional.linear(x, W)):
        assert "∂L/∂W = δ·xᵀ = [[1, 2, 3], [1, 2, 3]]" in texts(
            explain(z.sum(), level="op"), "rule"
        )


def test_a_formula_comes_from_the_rule_even_if_that_is_wrong():
    cube = ag.Elementwise("cube", lambda x: x**3, lambda out, x: 7 * out / x)
    mix = ag.Op("mix", np.add, (lambda g, out, a, b: g * b * 4, None))
    x = Value(2.0)
    y = cube(x)
    assert texts(explain(y), "rule") == ["∂y/∂x += ∂y/∂y · (7·y/x) = 1 × 28 = 28"]
    assert "∂L/∂L · y·4 = 1 × 32" in texts(explain(mix(x, y)), "rule")[0]


def test_a_rule_that_needs_real_numbers_still_gives_its_number():
    wave = ag.Elementwise("wave", np.sin, lambda out, x: np.cos(np.asarray(x)))
    x, v = Value(0.0), Value([0.0, 0.0])
    assert texts(explain(wave(x) * 3), "rule")[-1].endswith("= 3 × 1 = 3")
    assert "has no short formula" in str(explain(wave(v).sum()))


def test_the_branch_not_taken_contributes_zero():
    x = Value(0.0)
    text = str(explain(ag.where(x > 0, x.sqrt(), 2 * x)))
    assert "0 × ∞ = 0" in text
    assert "∂L/∂x = 2" in text


@pytest.mark.parametrize("sample", SAMPLES, ids=repr)
def test_the_steps_of_every_op_add_up_to_its_gradients(sample):
    leaves = [Value(x) for x in sample.inputs(0)]
    loss = sample.function(*leaves).sin().sum()
    walkthrough = explain(loss, level="op")
    assert walkthrough.markdown().count("$$") == 2 * len(walkthrough.steps)
    loss.backward()
    for leaf in leaves:
        parts = [step.result for step in walkthrough.steps if step.target is leaf and step.received]
        np.testing.assert_allclose(sum(parts), leaf.grad, atol=1e-12)


def test_narrowing_to_one_leaf_keeps_its_steps_and_gives_the_rest():
    w, x, b = Value(-3.0), Value(2.0), Value(6.88)
    walkthrough = explain((w * x + b).tanh(), wrt=w, lr=1)
    assert texts(walkthrough, "given") == ["w = −3, x = 2, b = 6.88"]
    assert not {x, b} & {step.target for step in walkthrough.steps}
    assert texts(walkthrough, "gradients") == ["∂L/∂w = 1"]


@pytest.mark.parametrize("level", [None, "neuron", "layer", "model"])
def test_folded_steps_carry_the_same_gradients(level):
    net = nn.scalar.MLP(2, [8, 8, 1], activation="tanh")
    loss = sum((net([x, 1 - x]) - x) ** 2 for x in (0.0, 0.5, 1.0))
    walkthrough = explain(loss, level=level, lr=1.0)
    assert "folded" in str(walkthrough)
    assert len(walkthrough.steps) < (300 if level == "neuron" else 60)
    loss.backward()
    moved = np.concatenate([np.ravel(x) for x in walkthrough.steps[-1].weights.values()])
    expected = [p.data - p.grad for p in net.parameters()]
    np.testing.assert_allclose(np.sort(moved), np.sort(expected), atol=1e-12)


def test_a_deep_chain_folds_without_recursion():
    y = x = Value(1.0)
    for _ in range(5000):
        y = y * 1.0001
    steps = explain(y).steps
    assert len(steps) < 30
    assert [s.total for s in steps if s.target is x] == [pytest.approx(1.0001**5000)]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda x: explain(3.0), "takes a Value"),
        (lambda x: explain(x * [1, 2]), r"\.sum\(\)"),
        (lambda x: explain(x.detach() * 2), "no graph"),
        (lambda x: explain(x * 2, lr=-1), "learning rate"),
        (lambda x: explain(x * 2, lr="0.1"), "learning rate"),
        (lambda x: explain(x * 2, paths="y"), "paths"),
        (lambda x: explain(x * 2, wrt=Value(1.0)), "not computed from"),
        (lambda x: explain(x * 2, level="atom"), "level"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ag.GradwalkError, match=cause):
        call(Value(1.0))


def test_values_that_share_a_label_are_told_apart():
    start = Value(0.5, label="h")
    middle = start * Value(2.0, label="h2")
    end = middle.tanh()
    middle.label = end.label = "h"
    text = explain(end, wrt=start).text()
    assert "h₄ = tanh(h₃)" in text
    assert "∂h₄/∂h += ∂h₄/∂h₃ · h2" in text


def test_a_label_cannot_turn_the_rest_of_a_line_around():
    text = explain(Value(1.5, label="שלום\u202e") * 2).text()
    assert r"שלום\u202e = 1.5" in text


def test_a_very_long_label_is_cut_only_where_tex_must_measure_it():
    walkthrough = explain(Value(1.5, label="a" * 5000) * 2)
    assert "a" * 201 not in walkthrough.latex("slides") + walkthrough.latex()
    assert "a" * 5000 in walkthrough.text()
    assert "a" * 5000 in walkthrough.markdown()


def test_a_large_model_starts_with_short_lines():
    model = nn.Sequential(nn.Linear(100, 64), nn.ReLU(), nn.Linear(64, 10))
    givens = explain(model(np.ones((2, 100))).sum()).steps[0]
    assert "64 values of norm" in givens.text
