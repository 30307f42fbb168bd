"""Closed formulas against the books', and against the engine at other points."""

import random
import subprocess
import sys

import numpy as np
import pytest
from textbook import NAMES, Example

import autograd as ag
from autograd import Value, explain
from autograd.engine.op import Elementwise
from autograd.notation.dialects import text
from autograd.teach.typed import read, read_values


def formulas(walkthrough):
    return [step for step in walkthrough.steps if step.phase == "formulas"]


def typed(formula, values, **options):
    given = read_values(values)
    return formulas(explain(read(formula, given).run(given)[0], formulas=True, **options))


@pytest.mark.parametrize("h", ["σ(wx + b)", "1/(1 + exp(-(wx + b)))", "1/(1 + e^(-wx - b))"])
def test_logistic_regression(h):
    loss = f"h = {h}; L = -(y log(h) + (1 - y) log(1 - h))"
    (step,) = typed(loss, "w=0.5 x=2 b=0.1 y=1", wrt="w")
    assert step.text.startswith("∂L/∂w = (h − y)·x = (σ(w·x + b) − y)·x = −0.499")


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("1/(1 + e^-x)", "σ(x)·(1 − σ(x))"),
        ("e^x/(1 + e^x)", "σ(x)·(1 − σ(x))"),
        ("ln(1 + e^x)", "σ(x)"),
    ],
)
def test_a_sigmoid_that_was_written_out_becomes_one(formula, expected):
    assert f"= {expected} = " in typed(formula, "x=0.5")[0].text


def test_logistic_regression_on_a_batch():
    loss = "h = σ(Xw); L = -mean(y*log(h) + (1 - y)*log(1 - h))"
    (step,) = typed(loss, "w=[0.5,1] X=[1,2;3,1;0,1] y=[1,0,1]", wrt="w")
    assert step.text.startswith("∂L/∂w = Xᵀ·(h − y)/3 = ")


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("mazur", "∂E/∂w5 = (o1 − t1)·o1·(1 − o1)·h1"),
        ("baydin", "∂y/∂x2 = x1 − cos(x2)"),
        ("softmax", "∂L/∂z = p − onehot(0)"),
        ("olah", "∂e/∂b = a + 2·b + 1"),
        ("nielsen", "∂C/∂W2 = ((a2 − y) ⊙ a2 ⊙ (1 − a2))·a1ᵀ"),
    ],
)
def test_the_books_formulas(name, formula):
    assert any(x.text.startswith(formula) for x in formulas(Example(name).explain(formulas=True)))


@pytest.mark.parametrize("name", NAMES)
def test_no_formula_of_the_examples_fails_its_check(name):
    steps = formulas(Example(name).explain(formulas=True))
    assert steps
    assert not any("would not give" in repr(step) for step in steps)


@pytest.mark.parametrize("seed", range(25))
def test_a_printed_formula_holds_at_another_point(seed):
    rng = random.Random(seed)
    shapes = [
        "({} + {})",
        "({} - {})",
        "({}*{})",
        "({}/(2 + ({})^2))",
        "σ({})",
        "tanh({})",
        "({})^2",
        "exp({})",
    ]

    def tree(depth):
        if not depth:
            return rng.choice(["a", "b", "c", "a", "(2*b)", "(c + 0.3)"])
        return rng.choice(shapes).format(tree(depth - 1), tree(rng.randrange(depth)))

    formula, elsewhere = f"a*{tree(3)}", read_values("a=0.37 b=-0.81 c=0.59")
    read(formula, elsewhere).run(elsewhere)[0].backward()
    for step in typed(formula, "a=0.7 b=1.1 c=-0.4"):
        closed = text(step.formula[-2 if len(step.formula) > 2 else -1].parts[0])
        found = read(closed, elsewhere).run(elsewhere)[0]
        expected = elsewhere[step.target.label].grad
        assert float(getattr(found, "data", found)) == pytest.approx(
            expected, rel=1e-3, abs=1e-5
        ), closed


def test_an_opaque_op_spoils_only_the_gradients_that_pass_through_it():
    opaque = Elementwise("opaque", np.sin, lambda out, x: np.cos(float(x)))
    x, w = Value(1.0), Value(2.0)
    by_name = {
        repr(step)[:5]: repr(step) for step in formulas(explain(w * opaque(x), formulas=True))
    }
    assert "works only on numbers" in by_name["∂L/∂x"]
    assert "= opaque(x) =" in by_name["∂L/∂w"]


def test_a_formula_that_disagrees_with_backprop_is_not_shown():
    x = Value(-800.0)
    (step,) = formulas(explain(ag.log(ag.exp(x)), formulas=True))
    assert "would not give the gradient" in repr(step)


@pytest.mark.parametrize("repeats", [40, 300])
def test_formulas_that_would_explode_end_in_a_message(repeats):
    x = Value(0.5)
    y = 2 * x
    for _ in range(repeats):
        y = y * y + (y - 1) / 7
    (step,) = formulas(explain(y, formulas=True))
    assert ("too long" if repeats == 40 else "past the limit") in repr(step)


def test_sympy_is_imported_only_when_asked_for():
    script = "import sys, autograd.cli; sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_missing_sympy_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "sympy", None)
    with pytest.raises(ModuleNotFoundError, match="'formulas' extra"):
        explain(Value(1.0) ** 2, formulas=True)
