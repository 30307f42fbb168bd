import math
import re

import numpy as np
import pytest

import autograd as ag
import nn
from autograd import Value, explain
from autograd.testing import grade, variants


def neuron(w, x, b, t):
    z = w * x + b
    a = z.relu()
    L = (a - t) ** 2
    return explain(L, title="Homework 2")


def givens(walkthrough):
    return {card.name: card.data for card in walkthrough.graph.cards if card.is_leaf}


def test_variants_differ_are_pleasant_and_have_no_zero_gradient():
    sheets = variants(neuron, 30)
    draws = [tuple(givens(sheet)[name] for name in "wxbt") for sheet in sheets]
    assert len(set(draws)) == 30
    for w, x, b, t in draws:
        assert w * x + b > 0
        assert w * x + b != t
        assert all(2 * n == round(2 * n) and 0 < abs(n) <= 3 for n in (w, x, b, t))
    assert sheets[6].text("answers").startswith("Homework 2, variant 7: answer key")


def test_a_seed_fixes_the_variants_whatever_their_count():
    def draws(count, seed):
        return [givens(sheet) for sheet in variants(neuron, count, seed=seed)]

    assert draws(3, 1) == draws(5, 1)[:3] != draws(3, 2)


@pytest.mark.parametrize(
    "kinked",
    [
        lambda x, y: abs(x - y),
        lambda x, y: ag.maximum(x, y),
        lambda x, y: ag.where(x > y, x * 2, y),
        lambda x, y: x * 2 if x > y else y,
        lambda x, y: ag.stack([x, y]).max(),
        lambda x, y: (x * 0.1 + 0.2 - y * 0.1 - 0.2).relu() + x,
    ],
)
def test_no_variant_is_at_a_kink(kinked):
    def exercise(x, y):
        return explain(kinked(x, y) + 5 * x * y)

    options = {"choices": {"x": [1, 2], "y": [1, 2]}, "allow_zeros": True}
    assert all(len(set(givens(x).values())) == 2 for x in variants(exercise, 2, **options))
    with pytest.raises(ag.DataError, match=r"variant 3: .*a kink is hit"):
        variants(exercise, 3, **options)


def test_variants_avoid_saturation_and_stay_in_the_domain():
    for sheet in variants(lambda w, x: explain((w * x).tanh() + x.log()), 8):
        w, x = givens(sheet)["w"], givens(sheet)["x"]
        assert x > 0
        assert 1 - math.tanh(w * x) ** 2 >= 0.01


def test_variants_of_arrays():
    def layer(W, x, y):
        return explain(((W @ x).relu() * y).sum())

    options = {"shapes": {"W": (2, 3), "x": (3,)}, "choices": {"y": [[1, 2], [2, 1]]}}
    for sheet in variants(layer, 3, **options):
        assert (givens(sheet)["W"] @ givens(sheet)["x"] > 0).all()
        assert sorted(givens(sheet)["y"]) == [1, 2]


@pytest.mark.parametrize(
    ("exercise", "options", "cause"),
    [
        (lambda x, y: explain(x + 0 * y), {}, "gradient of y is zero.*allow_zeros"),
        (lambda x: explain((-x * x).log()), {}, "not finite"),
        (lambda x: x * 2, {}, "return explain"),
        (lambda x: explain(x * 2), {"choices": {"k": [1]}}, "no parameter 'k'"),
        (lambda x: explain(x * 2), {"choices": {"x": []}}, "choices for x"),
        (lambda: None, {}, "nothing to draw"),
    ],
)
def test_variants_say_why_there_are_none(exercise, options, cause):
    with pytest.raises(ag.DataError, match=cause):
        variants(exercise, 1, **options)


@pytest.fixture
def sheet():
    """∂L/∂a = 8 = ∂L/∂z = ∂L/∂b, ∂L/∂t = −8, ∂L/∂w = 24 and ∂L/∂x = 16."""
    values = {"w": 2.0, "x": 3.0, "b": -1.0, "t": 1.0}
    return neuron(**{name: Value(x, label=name) for name, x in values.items()})


def verdicts(report):
    return {name: mark.verdict for name, mark in report.marks.items()}


def test_every_gradient_gets_a_verdict(sheet):
    report = grade(sheet, "dL/da = 4\ndL/dz = 4\ndL/dw = 12\ndL/dx = 5\ndL/dt = -8")
    assert verdicts(report) == {
        "a": "wrong",
        "z": "follows",
        "w": "follows",
        "x": "wrong",
        "b": "missing",
        "t": "right",
    }
    assert report.score() == pytest.approx(2 / 6)
    assert report.score(follows=1) == pytest.approx(3 / 6)
    assert re.search(r"∂L/∂w +12 +24 +follows .*∂L/∂z", str(report))


def test_a_mistake_is_followed_past_answers_that_are_left_out(sheet):
    assert verdicts(grade(sheet, {"a": -8, "w": -24}))["w"] == "follows"


@pytest.mark.parametrize(
    "answers",
    [
        *("∂L/∂w = 24", "dw=24", "w.grad: 24", "grad_w = 24.0", "dL_dw = 8*3", "3. dL/dw ≈ 24"),
        *(r"$\frac{\partial L}{\partial w} = 2.4 \times 10^{1}$", "dL/dw = 8 × 3\n = 24"),
        *("dL/dx = 16, dL/dw = 24,0", "dL/dw += 20; dL/dw += 4", "dL/dw = 24\r\nw = 1.76\r\n"),
        *("dL/dw\t24", "w,24"),
        *({"w": 24}, {"∂L / ∂w": "48/2"}, {"w": np.float32(24)}, {"w": Value(24.0)}),
    ],
)
def test_answers_are_read_as_students_write_them(sheet, answers):
    report = grade(sheet, answers)
    assert (report.marks["w"].verdict, report.unread) == ("right", [])


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        *[(x, "right") for x in ("1.7", "1.72", 1.716, "1.71634", "17.2e-1")],
        *[(x, "wrong") for x in ("2", "0", "1.70", "1.717", "1.8", "−1.716", "NaN", "1e999")],
        *[(x, "missing") for x in ("", "?", None, "______")],
    ],
)
def test_an_answer_is_right_to_the_digits_given(answer, verdict):
    x1, x2 = Value(2.0), Value(5.0)
    y = x1.log() + x1 * x2 - x2.sin()  # ∂y/∂x₂ = 2 − cos 5 = 1.716338
    assert grade(y, {"dy/dx₂": answer}).marks["x2"].verdict == verdict


def test_names_are_read_as_the_worksheet_prints_them():
    w, t = [Value(3.0), Value(2.0, label="0.bias")], Value(1.0)
    a = w[0] * w[1]
    L = (a - t) ** 2
    report = grade(explain(L, level="op"), "∂L/∂(a − t) = 5; dL/dw[0] = 10; 0.bias.grad = 30")
    assert report.unread == []
    assert [report.marks[x].verdict for x in ("w[0]", "0.bias")] == ["follows", "right"]


def test_a_network_is_graded_by_its_parameters_or_by_the_entries_on_its_sheet():
    net = nn.Sequential(nn.Linear(2, 2), nn.Tanh(), nn.Linear(2, 1))
    loss = ((net(np.array([1.0, 2.0])) - 3) ** 2).sum()
    loss.backward()
    assert grade(loss, {name: p.grad for name, p in net.named_parameters()}).score() == 1
    report = grade(explain(loss), f"dloss/dW^{{(1)}}_{{12}} = {net[0].weight.grad[0, 1]:.4g}")
    assert verdicts(report)["W⁽¹⁾₁₂"] == "right"


def test_variants_of_a_network():
    def network(w1, w2, w3, w4, v1, v2, x1, x2):
        h1, h2 = (w1 * x1 + w2 * x2).relu(), (w3 * x1 + w4 * x2).relu()
        y = v1 * h1 + v2 * h2
        return explain((y - 1) ** 2, level="network")

    for given in map(givens, variants(network, 3)):
        assert given["w3"] * given["x1"] + given["w4"] * given["x2"] > 0


def test_likely_mistakes_are_named():
    x = Value(0.7)
    h = x.tanh()
    L = 3 * h + x * x
    slope = 1 - math.tanh(0.7) ** 2
    for answer, mistake in [
        (-3 * slope - 1.4, "wrong sign"),
        (3 * slope + 0.7, "missed path"),
        (3 + 1.4, "local derivative left out"),
        (slope + 1.4, "left out"),
        (6 * slope + 2.8, "constant factor"),
        (0.7, "missed path|the value"),
        (17.3, "^$"),
    ]:
        assert re.search(mistake, grade(L, {x: f"{answer:.3g}"}).marks["x"].remark)


def test_arrays_are_graded():
    W, x = Value([[1.0, -1.0], [-1.0, 2.0]]), Value([1.0, 3.0])
    z = W @ x
    L = (z**2).sum() / 3  # ∂L/∂z = [−4/3, 10/3]
    report = grade(L, "dL/dz = [-1.33; 3.33]\ndL/dW = [[-1.33, 3.33],\n [-4, 10]]\ndx = [-4.67, 9]")
    assert verdicts(report) == {"z": "right", "W": "wrong", "x": "wrong"}
    assert "transpose" in report.marks["W"].remark
    assert report.marks["x"].remark == "1 of 2 entries: [1]"
    assert "shape" in grade(L, {"x": [1, 2, 3]}).marks["x"].remark
    assert grade(L, {"z": "[ 1.33 -3.33]"}).marks["z"].remark.startswith("wrong sign")
    carried = grade(L, {"z": "[-0.67, 1.67]", "x": "[-2.333, 4.000]"})
    assert carried.marks["x"].verdict == "follows"


def test_what_cannot_be_read_is_listed_and_stays_text(sheet):
    report = grade(sheet, "<script>\x1b = 1\ndz/dw = 3\ndL/db = 1,000\ndL/dx = 2 +")
    assert len(report.unread) == 4
    assert set(verdicts(report).values()) == {"missing"}
    assert "<script>" not in report._repr_html_()
    assert "\x1b" not in str(report)


def test_a_label_of_zero_or_one_may_switch_off_a_term_of_the_loss():
    def logistic(w, x, y):
        p = (w * x).sigmoid()
        return explain(-(y * p.log() + (1 - y) * (1 - p).log()))

    assert len(variants(logistic, 4, choices={"y": [0, 1]})) == 4


def forward_sheet():
    x1, x2 = Value(2.0), Value(5.0)
    v1 = x1.log()
    v2 = x1 * x2
    net = v1 + v2
    y = 3 * net
    return explain(y, mode="forward", wrt=x1)


def test_forward_mode_marks_tangents_and_follows_them_forward():
    report = grade(forward_sheet(), "v1 = 0.693, v̇1 = 0.5\nv̇2 = -5\n∂net/∂x1 = -4.5")
    assert [(m.gradient, m.expected, m.verdict) for m in report.marks.values()] == [
        ("∂v1/∂x1", "0.5", "right"),
        ("∂v2/∂x1", "5", "wrong"),
        ("∂net/∂x1", "5.5", "follows"),
        ("∂y/∂x1", "16.5", "missing"),
    ]
    assert report.marks["v2"].remark.startswith("wrong sign")
    assert report.marks["net"].remark == "right, given the answer for ∂v2/∂x1"
    assert repr(report).startswith("tangent ")


@pytest.mark.parametrize(
    "left",
    [
        "v̇₂",
        r"\dot{v}_2",
        r"\dot v_2",
        r"\dot{v_2}",
        "v2_dot",
        "v2dot",
        "v2˙",
        "v2'",
        "dv2",
        "dv2/dx1",
    ],
)
def test_a_tangent_as_people_write_it(left):
    assert grade(forward_sheet(), f"{left} = 5").marks["v2"].verdict == "right"


def test_a_gradient_is_not_taken_for_a_tangent():
    report = grade(forward_sheet(), "dy/dv2 = 3; dy/dx2 = 6")
    assert report.score() == 0
    assert [line.endswith("derivatives by x1") for line in report.unread] == [True, True]


def test_tangents_of_arrays_by_an_entry_or_along_a_direction():
    W, x = Value([[1.0, 2.0], [3.0, 4.0]]), Value([1.0, -1.0])
    z = W @ x
    y = z * z
    by_entry = explain(y, mode="forward", wrt="x[1]")
    assert grade(by_entry, "∂z/∂x[1] = [2, 4]; ẏ = [-4, -8]").score() == 1
    along = explain(y, mode="forward", wrt={x: [1, 1]})
    report = grade(along, "dz/ds = [3, 6]; dy/ds = [-6, -12]")
    assert [mark.verdict for mark in report.marks.values()] == ["wrong", "follows"]
