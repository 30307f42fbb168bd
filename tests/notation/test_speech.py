"""Formulas in words."""

import pytest

from autograd.notation.speech import Speech
from autograd.notation.tree import call, make, numbers

a, b, c = (make("name", letter) for letter in "abc")


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        (make("add", a, make("square", b)), "a plus b squared"),
        (make("square", make("add", a, b)), "open bracket, a plus b, close bracket, squared"),
        (make("divide", a, make("dot", b, c)), "a over open bracket, b times c, close bracket"),
        (make("add", call("sin", a), b), "sine of a, plus b"),
        (call("sin", make("add", a, b)), "sine of open bracket, a plus b, close bracket"),
        (make("partial", a, make("name", "w₅")), "the derivative of a with respect to w 5"),
        (make("name", "W⁽²⁾₁"), "W layer 2 1"),
        (make("subtract", make("name", "ŷ"), make("name", "ẋ1")), "y hat minus x dot 1"),
        (numbers(-6.1e-6), "negative 6.1 times ten to the negative 6"),
        (numbers([[1, 2], [3, 4]]), "the matrix with row 1, 2; row 3, 4, end matrix"),
    ],
)
def test_a_formula_is_said_so_that_its_terms_group_one_way(formula, words):
    assert Speech().line((formula,)) == words


def test_an_answer_can_be_left_out():
    assert Speech(asked="blank").line((make("equals", a, numbers(2).ask()),)) == "a equals blank"
