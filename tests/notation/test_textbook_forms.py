"""A rule's numerical guards declare the textbook maths that they stand for."""

import numpy as np

import autograd as ag
from autograd import Value, explain


def rule(result):
    return [step for step in explain(result).steps if step.kind == "rule"][-1].text


def test_a_users_own_guard_is_shown_as_what_it_stands_for():
    versine = ag.Elementwise(
        "versine", lambda x: 2 * np.sin(x / 2) ** 2, stands_for=lambda x: 1 - ag.cos(x)
    )
    lag = ag.Elementwise("lag", lambda x: x - np.sin(x), lambda out, x: versine(x))
    x = Value(0.5)
    assert "· (1 − cos(x)) =" in rule(lag(x))


def test_a_guard_is_shown_only_where_it_changes_its_operand():
    a, b = Value(3.0), Value(4.0)
    r = ag.hypot(a, b)
    assert "· (b/r) =" in rule(r)
    a, b = Value(0.0), Value(0.0)
    r = ag.hypot(a, b)
    assert "· (b/(r + [r = 0])) =" in rule(r)


def test_a_guard_against_nan_is_shown_only_beside_a_nan():
    x = Value([1.0, 2.0])
    assert "≠" not in rule(x.max())
    x = Value([1.0, np.nan])
    assert "[x ≠ x]" in rule(x.max())
