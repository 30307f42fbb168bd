"""What a Value holds, how it meets NumPy and Python, and what bad input is told."""

import math
from fractions import Fraction

import numpy as np
import pytest

import autograd as ag
from autograd import Value

F32, F64 = np.float32, np.float64


@pytest.mark.parametrize("number", [2, 2.0, F64(2), np.int8(2), Fraction(2)])
def test_a_number_is_held_as_a_python_float(number):
    x = Value(number)
    assert (type(x.grad), x.grad) == (float, 0)
    (x * x).backward()
    assert [(type(held), held) for held in (x.data, x.grad)] == [(float, 2), (float, 4)]


@pytest.mark.parametrize(
    ("data", "dtype"),
    [
        ([1, 2], F64),
        ((True, False), F64),
        (range(2), F64),
        (np.uint8([1, 2]), F64),
        (np.float16([1, 2]), F32),
        (F32([1, 2]), F32),
        (np.array([1, 2], ">f8"), F64),
        ([10**30, 1], F64),
    ],
)
def test_an_array_and_its_gradient_are_floats(data, dtype):
    x = Value(data)
    (x * 0.5).sum().backward()
    assert (x.data.dtype, x.grad.dtype, x.grad.tolist()) == (dtype, dtype, [0.5, 0.5])


@pytest.mark.parametrize(
    ("other", "dtype"),
    [
        (2, F32),
        (2.0, F32),
        (F64(2), F32),
        (Value(2.0), F32),
        (np.array([2, 2]), F32),
        (np.array([2.0, 2.0]), F64),
        (Value([2.0, 2.0]), F64),
    ],
)
def test_only_a_float64_array_widens_float32(other, dtype):
    x = Value(F32([1, 2]))
    y = other * x
    y.sum().backward()
    assert (y.dtype, x.grad.dtype, x.grad.tolist()) == (dtype, F32, [2, 2])


@pytest.mark.parametrize(
    ("function", "gradient"),
    [
        (lambda x: np.array([2, 3]) * x, 5),
        (lambda x: F64(2) * x, 2),
        (lambda x: np.int64(2) - x, -1),
        (lambda x: np.array([2.0]) ** x, 2 * math.log(2)),
        (lambda x: np.ones((2, 1)) @ x.reshape(1), 2),
        (lambda x: [2, 3] / x, -5),
        (np.exp, math.e),
        (lambda x: sum([x, x]) + math.prod([x, x]) + max(x, 0), 5),
    ],
)
def test_numpy_and_python_on_the_left_give_a_value(function, gradient):
    x = Value(1.0)
    function(x).sum().backward()
    assert x.grad == pytest.approx(gradient)


@pytest.mark.parametrize(
    "drop",
    [
        float,
        int,
        complex,
        math.exp,
        np.asarray,
        np.median,
        np.sinc,
        np.nansum,
        np.add.reduce,
        lambda x: np.array([x, x]),
        lambda x: np.mean([x, x]),
        lambda x: np.interp(x, [0, 1], [0, 1]),
        lambda x: np.linalg.eigvals(x.reshape(1, 1)),
        lambda x: np.zeros(2).__iadd__(x),
        lambda x: np.zeros(2).__setitem__(0, x),
        lambda x: np.ones(1).dot(x.reshape(1)),
        Value,
    ],
)
def test_nothing_drops_a_gradient_silently(drop):
    with pytest.raises((ag.GradientError, ValueError), match=r"\.data|\.item|sequence"):
        drop(Value(1.0))


def test_what_has_no_gradient_is_plain():
    x = Value([1.0, 3.0])
    assert (x > 2).tolist() == [False, True]
    assert x.argmax() == 1
    assert np.median(x.detach()) == 2
    assert f"{x.sum():.3f}" == "4.000"
    assert len({x, x, Value([1.0, 3.0])}) == 2


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("a", "text"),
        ("1.5", "text"),
        (None, "None"),
        (1j, "complex"),
        (np.array([1j]), "complex"),
        ([1, None], "None"),
        ([[1, 2], [3]], "differ in length"),
        ({"a": 1}, "dict"),
        (np.ma.array([1.0], mask=[True]), "mask"),
    ],
)
def test_what_is_not_real_numbers_is_refused(data, cause):
    with pytest.raises(ag.DataError, match=cause):
        Value(data)
    with pytest.raises(ag.DataError, match=cause):
        Value([1.0]) * data


@pytest.mark.parametrize(
    ("op", "function", "error"),
    [
        ("add", lambda w: w + np.ones(4), ValueError),
        ("matmul", lambda w: w @ w, ValueError),
        ("matmul", lambda w: w @ 2, ValueError),
        ("where", lambda w: np.where([True, False], w, 0), ValueError),
        ("sum", lambda w: w.sum(2), ag.AxisError),
        ("mean", lambda w: w.mean((0, 0)), ag.AxisError),
        ("max", lambda w: w.max(0.5), TypeError),
        ("std", lambda w: w.std(-3), ag.AxisError),
        ("sum", lambda w: np.sum(w, out=np.zeros(())), TypeError),
        ("softmax", lambda w: w.softmax(2), ag.AxisError),
        ("cumsum", lambda w: w.cumsum(2), ag.AxisError),
        ("sort", lambda w: np.sort(w, 2), ag.AxisError),
        ("argmax", lambda w: w.argmax(2), IndexError),
        ("norm", lambda w: ag.norm(w, "nuc"), ValueError),
        ("reshape", lambda w: w.reshape(4), ValueError),
        ("transpose", lambda w: w.transpose(0), ValueError),
        ("squeeze", lambda w: w.squeeze(0), ValueError),
        ("expand_dims", lambda w: np.expand_dims(w, 3), ag.AxisError),
        ("broadcast_to", lambda w: np.broadcast_to(w, (3, 3)), ValueError),
        ("concatenate", lambda w: np.concatenate([w, np.ones(3)]), ValueError),
        ("stack", lambda w: np.stack([w, np.ones(3)]), ValueError),
        ("split", lambda w: np.split(w, 2, 1), ValueError),
        ("pad", lambda w: np.pad(w, -1), ValueError),
        ("pad", lambda w: np.pad(w, 1, "median"), ValueError),
        ("repeat", lambda w: np.repeat(w, [1, 2]), ValueError),
        ("astype", lambda w: w.astype(int), TypeError),
        ("getitem", lambda w: w[[2]], IndexError),
        ("getitem", lambda w: w[0, 0, 0], IndexError),
        ("getitem", lambda w: w[0.5], IndexError),
        ("take_along_axis", lambda w: np.take_along_axis(w, np.array([0]), 1), ValueError),
        ("einsum", lambda w: np.einsum("ij,jk", w, w), ValueError),
        ("einsum", lambda w: np.einsum("i", w), ValueError),
        ("multiply", lambda w: w * "a", TypeError),
        ("det", np.linalg.det, ValueError),
        ("inv", np.linalg.inv, ValueError),
        ("solve", lambda w: np.linalg.solve(w, np.ones(2)), ValueError),
    ],
)
def test_an_error_names_the_op_and_the_operand_s_label_and_shape(op, function, error):
    with pytest.raises(error, match=rf"^{op} of .*'w' of shape \(2, 3\)") as caught:
        function(Value(np.ones((2, 3)), label="w"))
    assert isinstance(caught.value, ag.GradwalkError)


@pytest.mark.parametrize("number", [2.0, np.float32(2)])
@pytest.mark.parametrize("function", [np.ravel, np.transpose, np.cumsum, lambda x: x[None]])
def test_the_gradient_of_a_number_stays_a_number_through_an_array(number, function):
    x = Value(number)
    function(x).sum().backward()
    assert type(x.grad) is type(number) and x.grad == 1
