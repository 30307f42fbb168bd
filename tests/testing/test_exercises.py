import numpy as np
import pytest

from autograd.testing import check_derivative, exercise


def unanswered(x):
    raise NotImplementedError


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        (np.cos, "Solved."),
        (lambda x: -np.cos(x), "Not yet: the claimed derivative"),
        (unanswered, "Not yet: the answer is missing"),
    ],
)
def test_an_exercise_gives_its_verdict(answer, verdict, capsys):
    with exercise():
        check_derivative(np.sin, answer, 1.0)
    assert capsys.readouterr().out.startswith(verdict)


def test_a_bug_in_the_answer_keeps_its_traceback():
    with pytest.raises(AttributeError), exercise():
        check_derivative(np.sin, lambda x: x.cosine(), 1.0)
