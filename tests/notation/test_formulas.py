"""The tree, its one precedence, and the numbers in it."""

import math
import operator

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from autograd import Value, draw, explain
from autograd.notation import literal
from autograd.notation.dialects import Latex, MathML, Text, text
from autograd.notation.tree import make, numbers, subformulas

BINARY = {
    "add": operator.add,
    "subtract": operator.sub,
    "dot": operator.mul,
    "chain": operator.mul,
    "divide": operator.truediv,
    "floor_divide": operator.floordiv,
    "remainder": operator.mod,
    "power": math.pow,
}
UNARY = {"negative": operator.neg, "square": lambda x: x * x}
AS_PYTHON = str.maketrans({"−": "-", "·": "*", "^": "**", "²": "**2"})

trees = st.recursive(
    st.sampled_from([-4.0, -0.5, 0.25, 2.0]).map(numbers),
    lambda parts: (
        st.builds(make, st.sampled_from(list(BINARY)), parts, parts)
        | st.builds(make, st.sampled_from(list(UNARY)), parts)
    ),
    max_leaves=5,
)


def value(tree):
    if tree.form == "number":
        return tree.parts[0]
    return (BINARY | UNARY)[tree.form](*map(value, tree.parts))


@given(trees)
def test_python_reads_the_printed_text_as_the_tree_means_it(tree):
    try:
        expected = value(tree)
    except (ArithmeticError, ValueError):
        assume(False)
    assert eval(text(tree).translate(AS_PYTHON)) == pytest.approx(expected)


@given(st.floats(allow_nan=False, min_value=-1e300, max_value=1e300), st.integers(1, 12))
def test_a_literal_is_true_to_its_digits(x, digits):
    assert float(literal(x, digits)) == float(f"{x:.{digits - 1}e}")


def test_each_dialect_spells_the_same_number():
    x = numbers(-1.2345678e-5, digits=5)
    assert (text(x), Text(most_digits=2).formula(x)) == ("−1.2346e−5", "−1.2e−5")
    assert Latex().formula(x) == r"-1.2346{\times}10^{-5}"
    assert "<mn>1.2346</mn>" in MathML().formula(x)


def formulas(w, x):
    w, x = Value(w, label="w"), Value(x, label="x")
    steps = explain((w**x * w / x).sigmoid()).steps
    pieces = [y for step in steps for y in step.formula]
    pieces += [y for step in steps for note in step.notes for y in note if not isinstance(y, str)]
    return [part for piece in pieces for part in subformulas(piece)]


def test_a_step_holds_its_numbers_unrounded():
    held = {part.parts[0] for part in formulas(1 / 3, math.pi) if part.form == "number"}
    assert {1 / 3, math.pi} <= held


def test_data_is_never_simplified_away():
    x = Value(1.0)
    assert "2·x = 2 × 1 = 2" in str(explain(x**2))


@pytest.mark.parametrize(
    "function", [lambda a, b: a / b, lambda a, b: a % b, lambda a, b: a * -3, lambda a, b: abs(a)]
)
def test_a_picture_and_its_steps_write_an_op_alike(function):
    a, b = Value(3.0), Value(2.0)
    y = function(a, b)
    assert explain(y).steps[1].text.startswith(f"y = {draw(y).graph.cards[-1].operation} = ")
