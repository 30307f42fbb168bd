"""A call that NumPy and PyTorch read differently is an error that gives both spellings."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

import autograd as ag
from autograd import Value
from autograd.errors import DataError

X = np.array([[1.0, -2, 3], [4, 5, -6]])
V = np.arange(6.0)


@pytest.mark.parametrize(
    ("call", "data", "numpy", "pytorch"),
    [
        (lambda x: x.norm(1), X, 9, 21),
        (lambda x: ag.norm(x, ord=-1, keepdims=True), X, 5, 1 / (1 / abs(X)).sum()),
        (lambda x: x.transpose(0, 1), X, X, X.T),
        (lambda x: x.transpose(-2, -1), X, X, X.T),
        (lambda x: x.transpose(1, 2), X[None], X[None], X.T[None]),
        (lambda x: ag.transpose(x, 0, 1), X, X, X.T),
        (lambda x: x.std(0, keepdim=True), X, X.std(0)[None], X.std(0, ddof=1)[None]),
        (lambda x: ag.var(x, dim=1), X, X.var(1), X.var(1, ddof=1)),
        (lambda x: ag.split(x, 2), V, [V[:3], V[3:]], [V[:2], V[2:4], V[4:]]),
        (lambda x: ag.split(x, [2, 4], 0), V, [V[:2], V[2:4], V[4:]], [V[:2], V[2:]]),
    ],
)
def test_each_spelling_in_the_error_gives_that_library_s_answer(call, data, numpy, pytorch):
    with pytest.raises(DataError, match="one thing in NumPy and another in PyTorch") as error:
        call(Value(data))
    spellings = re.findall(r"(?:write|as in) (.*?\))(?:\. For|$)", str(error.value))
    for spelling, expected in zip(spellings, [numpy, pytorch], strict=True):
        found = eval(spelling, {"np": np, "x": Value(data)})
        pairs = zip(found, expected, strict=True) if type(found) is list else [(found, expected)]
        for x, y in pairs:
            assert_allclose(x.data, y)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x.norm(2),
        lambda x: x.norm(np.inf),
        lambda x: ag.sort(x, 1, True),
        lambda x: ag.argsort(x, -1, True),
        lambda x: x.argsort(dim=1, descending=True),
        lambda x: x.sum(dim=()),
        lambda x: x.norm(p=1, dim=(0, 1)),
        lambda x: ag.solve(np.stack([np.eye(2)] * 2), x[:, :2]),
    ],
)
def test_other_calls_with_two_readings(call):
    with pytest.raises(DataError, match=r"For NumPy's .* For PyTorch's"):
        call(Value(X))


def test_calls_with_one_reading_stand():
    x = Value(X)
    assert_allclose(x.transpose(1, 0).data, X.T)
    assert_allclose(x.norm(1, axis=1).data, [6, 15])
    assert_allclose(x.norm("fro").data, 91**0.5)
    assert x[0].norm(1).data == 6
    assert [part.shape for part in ag.split(Value(V[:4]), 2)] == [(2,), (2,)]
    assert ag.compile(lambda a: a.transpose(0, 1))(X).shape == (2, 3)  # a is NumPy's own
