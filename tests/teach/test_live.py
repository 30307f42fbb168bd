"""A live page's scripts, run by node, say what Python says for the same inputs."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from samples import SAMPLES
from teach.live_page import as_text, check_step, lesson_in, stories_of
from teach.test_true_equations import BINARY, IN_OPS
from textbook import NAMES, Example

import autograd as ag
import nn
from autograd import Value, explain
from autograd.errors import CompileError, DataError
from autograd.notation import number
from autograd.teach import explanation


def node(**job):
    if not shutil.which("node"):
        pytest.skip("node is not installed")
    script = Path(__file__).with_name("read_live.js")
    run = subprocess.run(["node", script], input=json.dumps(job), capture_output=True, text=True)
    assert not run.returncode, run.stderr
    return json.loads(run.stdout)


def spelt(x):
    return repr(float(x)).replace("inf", "Infinity").replace("nan", "NaN")


def edited(walkthrough, leaves, new):
    """The steps of each level, once the page's `leaves` hold the `new` numbers."""
    givens = [spelt(x) for array in new for x in np.ravel(array)]
    return node(lesson=lesson_in(walkthrough.embedded(leaves)), givens=givens)


def check(program, old, new, noise=1e-9):
    """`program(*inputs)` gives a walkthrough and its leaves."""
    levels = edited(*program(*old), new)
    for shown, story in zip(levels, stories_of(program(*new)[0]), strict=True):
        for markup, step in zip(shown, story.steps, strict=True):
            check_step(markup, step, noise)
    return levels


def text_after(function, old, new, **options):
    """What the finest or the chosen level says after an edit, which is checked too."""

    def program(*inputs):
        leaves = [Value(x, label=name) for x, name in zip(inputs, "xyz", strict=False)]
        return explain(function(*leaves), **options), leaves

    keys = [story.graph.level for story in stories_of(program(*old)[0])]
    steps = check(program, old, new)[keys.index(options["level"]) if "level" in options else 0]
    return "\n".join(as_text(x["formula"]) + "\n" + as_text(x["notes"]) for x in steps)


def test_both_languages_print_a_number_alike():
    rng = np.random.default_rng(0)
    sizes = rng.uniform(-10, 10, 4000) * 10.0 ** rng.integers(-12, 12, 4000)
    numbers = [float(f"{x:.{rng.choice([1, 2, 3, 4, 6, 7, 17])}g}") for x in sizes]
    numbers += [float(np.float32(x)) for x in numbers[:1000]]
    numbers += [0.0, -0.0, np.inf, -np.inf, np.nan, 5e-324, 1.7e308, 0.125, 12.25, 0.1 + 0.2]
    numbers += [999.5, 999.96, 999999.5, 1e6, 1e-4, 9.9996e-5, 1e-5, 100.0, 1e21, 1 / 3, 2.5e-7]
    cases = [(x, None) for x in numbers] + [(x, int(rng.integers(3, 13))) for x in sizes]
    found = node(toPrint=[(spelt(x), digits) for x, digits in cases])
    assert found == [number(x, digits) for x, digits in cases]


@pytest.mark.parametrize("options", [{"lr": 0.5}, {"mode": "forward"}], ids=["reverse", "forward"])
@pytest.mark.parametrize(
    "name",
    [x if x in ("baydin", "softmax") else pytest.param(x, marks=pytest.mark.slow) for x in NAMES],
)
def test_a_textbook_example_follows_its_inputs(name, options):
    first, rng = Example(name), np.random.default_rng(0)
    new = [np.round(x.data + rng.uniform(-1.5, 1.5, x.shape), 2) for x in first.leaves]

    def program(*inputs):
        example = Example(name, inputs)
        return example.explain(**options), example.leaves

    check(program, [x.data for x in first.leaves], new)


@pytest.mark.parametrize(
    "seed", [*range(6), *(pytest.param(x, marks=pytest.mark.slow) for x in range(6, 60))]
)
def test_a_random_graph_follows_its_inputs(seed):
    def program(*inputs):
        rng = np.random.default_rng(seed)
        nodes = [Value(x, label=name) for x, name in zip(inputs, "abc", strict=True)]
        for n in range(rng.integers(2, 7)):
            if rng.random() < 0.6:
                nodes.append(rng.choice(BINARY)(nodes[-1], nodes[rng.integers(len(nodes))]))
            else:
                nodes.append(rng.choice(IN_OPS)(nodes[-1]))
            nodes[-1].label = f"n{n}" if rng.random() < 0.5 else None
        options = {"lr": 0.01, "paths": "a"} if seed % 3 else {"mode": "forward", "wrt": "a"}
        digits = 6 if seed % 5 == 4 else None
        return explain(nodes[-1] * nodes[0], digits=digits, **options), nodes[:3]

    rng = np.random.default_rng([seed, 1])
    new = [float(f"{x:.{rng.choice([1, 2, 4, 17])}g}") for x in rng.uniform(-3, 3, 3)]
    check(program, [1.0, 1.0, 0.0] if seed % 2 else [0.5, -2.0, 3.0], new)


@pytest.mark.slow
@pytest.mark.parametrize("sample", [x for x in SAMPLES if "where" not in x.name][::7], ids=repr)
def test_an_op_of_each_kind_follows_its_inputs(sample):
    def program(*inputs):
        leaves = [Value(x, label=f"x{n}") for n, x in enumerate(inputs)]
        result = sample.function(*leaves).sin().sum()
        return explain(result, level="op", **options), leaves

    options = {"mode": "forward"} if len(sample.name) % 2 else {"jacobians": True}
    check(program, sample.inputs(0), sample.inputs(1))


def test_a_model_in_float32_follows_its_weights_and_its_target():
    def program(*inputs):
        net = nn.Sequential(nn.Linear(2, 2), nn.ReLU(), nn.Linear(2, 2))
        for parameter, data in zip(net.parameters(), inputs, strict=False):
            parameter.data = data
        x, t = (Value(data, dtype=np.float32) for data in inputs[4:])
        return explain(nn.CrossEntropyLoss()(net(x), t), lr=0.1), [*net.parameters(), x, t]

    def inputs(seed, target):
        rng, shapes = np.random.default_rng(seed), [(2, 2), (2,), (2, 2), (2,), (1, 2)]
        return [*(rng.normal(size=x).astype(np.float32) for x in shapes), np.array([target])]

    check(program, inputs(0, [1.0, 0.0]), inputs(1, [0.0, 1.0]), noise=2e-6)


def test_a_number_that_turns_negative_gets_brackets():
    text = text_after(lambda x, y: y - x * y + x**2, (2.0, 3.0), (-2.0, -3e-7))
    assert "(−2)^(2) = 4" in text and "−2 × (−3e−7) = 6e−7" in text


def test_two_numbers_stay_together_above_a_bar_or_in_an_exponent():
    def program(x, y):
        return (x - y) / (x * y) + 2 ** (x + y)

    text = text_after(program, (2.0, 1.0), (3.0, 0.5), level="named")
    assert "((3 − 0.5)/(3 × 0.5)) + 2^(3 + 0.5) = 13" in text


def test_a_gate_takes_the_other_side():
    assert "[−1 > 0] = 0" in text_after(lambda x: x.relu() * 2, (1.0,), (-1.0,))


def test_operands_get_the_digits_that_a_cancellation_needs():
    text = text_after(lambda x, y: x / 3 - y, (6.0, 1.0), (1.0, 0.3333))
    assert "0.3333333 − 0.3333 = 3.33e−5" in text


def test_so_do_those_that_need_nearly_all_that_a_float_holds():
    text = text_after(lambda x, y: x / 3 - y, (6.0, 1.0), (1.0, 0.3333333333))
    assert "0.3333333333333 − 0.3333333333 = 3.33e−11" in text


def test_factors_that_are_gathered_from_apart_give_their_product():
    def wave(x):
        angle = x / 3
        height = (20 * angle.sin()).exp()
        angle.label, height.label = "a", "h"
        return 2 * height

    for x in np.random.default_rng(0).uniform(3000, 3100, 3):
        assert "× cos(" in text_after(wave, (1.0,), (x,), level="named")


def test_a_rounding_error_is_not_said_to_be_equal():
    text = text_after(lambda x, y: x * 3 - y, (1.0, 1.0), (0.1, 0.3))
    assert "0.3 − 0.3 ≈ 5.55e−17" in text and "rounding error" in text


def test_decimal_places_of_a_huge_number_stop_at_those_that_a_float_holds():
    assert "= 1.9424263952412" in text_after(ag.exp, (1.0,), (300.0,), digits=9)


def test_the_loss_is_said_to_rise_when_it_does():
    assert "overshot" in text_after(lambda x: x**4, (0.5,), (3.0,), lr=0.1)


def test_a_formula_that_does_not_hold_at_a_point_is_left_out():
    text = text_after(lambda x, y: ag.hypot(x, y), (3.0, 4.0), (0.0, 0.0))
    assert "left out" in text and "(0)/(0)" not in text


@pytest.mark.parametrize("options", [{"level": "op"}, {"level": "named"}, {"mode": "forward"}])
def test_so_is_one_between_arrays(options):
    def length(x):
        return x.norm()

    assert "left out" in text_after(length, ([3.0, 4.0],), ([0.0, 0.0],), **options)
    assert "left out" not in text_after(length, ([3.0, 4.0],), ([0.0, 1.0],), **options)


def test_a_closed_formula_follows():
    text = text_after(lambda x, y: (x * y).sin(), (1.0, 2.0), (0.5, 4.0), formulas=True)
    assert "cos(x·y)·y = −1.66" in text


def test_a_closed_formula_is_left_out_where_what_it_cancelled_is_0():
    text = text_after(lambda x, y: x * y / x, (1.0, 2.0), (0.0, 2.0), formulas=True, level="op")
    assert "((∂L)/(∂y)) = NaN\nThe formula is left out" in text


def test_an_answer_may_be_worked_from_the_cards():
    x = Value(0.1)
    *_, last, _ = edited(explain(x.tanh()), [x], [2.5])[0]
    answers = last["question"]["answers"]
    assert min(answers) == pytest.approx(1 - 0.987**2)
    assert max(answers) == pytest.approx(1 - np.tanh(2.5) ** 2, rel=0.01)


# Where it is a recording


def caveat(walkthrough):
    return walkthrough.html().partition('<p id="caveat">')[2].partition("</p>")[0]


def test_the_page_says_so_if_python_branched():
    x = Value(2.0)
    assert caveat(explain(x * x)) == ""
    assert "compared or detached x." in caveat(explain(x * x if x > 0 else -x))


def test_an_op_that_needs_numpy_leaves_a_recording():
    sinc = ag.Elementwise("<sinc>", np.sinc, lambda out, x: (np.cos(np.pi * x) - out) / x)
    walkthrough = explain(sinc(Value(0.3)))
    assert "is a recording" in caveat(walkthrough) and "&lt;sinc&gt;" in caveat(walkthrough)
    lesson = lesson_in(walkthrough.html())
    assert lesson["workings"] is None and "0.858" in lesson["levels"][0]["svg"]
    with pytest.raises(CompileError, match="sinc"):
        walkthrough.embedded([])


def test_so_does_a_rule_that_branches():
    ramp = ag.Elementwise("ramp", lambda x: np.maximum(x, 0), lambda out, x: 1.0 if x > 0 else 0.0)
    assert "only on plain numbers" in caveat(explain(ramp(Value(0.3))))


def test_so_does_an_op_that_draws_at_random():
    rng = np.random.default_rng(0)
    noisy = ag.Elementwise("noisy", lambda x: x + rng.normal(), lambda out, x: 1)
    assert "is a recording" in caveat(explain(noisy(Value(0.3))))


def test_so_does_a_large_graph():
    assert "the limit is 50,000" in caveat(explain(Value(np.ones(60_000)).sum()))


def test_so_does_a_missing_compiler(neuron, monkeypatch):
    monkeypatch.setitem(sys.modules, "llvmlite", None)
    assert "llvmlite" in caveat(neuron)


def test_only_the_page_pays_for_being_live(monkeypatch):
    monkeypatch.setattr(explanation.LiveLesson, "__init__", lambda *_, **__: 1 / 0)
    walkthrough = explain(Value(2.0).tanh(), lr=0.1)
    assert walkthrough.text() and walkthrough.markdown()
    with pytest.raises(ZeroDivisionError):
        walkthrough.html()


def test_only_a_leaf_can_be_set_from_outside():
    y = Value(2.0) * 3
    with pytest.raises(DataError, match="computed"):
        explain(y.tanh()).embedded([y])
