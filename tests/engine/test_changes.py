"""Whatever changes between forward and backward, the gradient is that of the pass as it ran."""

import operator

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import SAMPLES

import autograd as ag
from autograd import Value

each_size = pytest.mark.parametrize("size", [1, 1000])  # large arrays are copied less often


def test_a_number_updated_before_backward():
    w = Value(3.0)
    y = w * w
    w.data -= 1
    y.backward()
    assert (w.data, w.grad) == (2, 6)


def subtract(w, _):
    w.data -= 1


def write(w, _):
    w.data[0] = 9


def assign(w, _):
    w.data = np.zeros(w.shape)


def write_through_an_old_view(_, view):
    view[0] = 9


@each_size
@pytest.mark.parametrize("change", [subtract, write, assign, write_through_an_old_view])
@pytest.mark.parametrize("through", [lambda w: w, lambda w: w[::-1], lambda w: w.reshape(-1, 1).T])
def test_an_array_updated_before_backward(size, change, through):
    w = Value(np.full(size, 3.0))
    view = w.data[:]
    y = (through(w) ** 2).sum()
    change(w, view)
    y.backward()
    assert_array_equal(w.grad, 6)


@pytest.mark.parametrize("sample", SAMPLES, ids=repr)
@pytest.mark.parametrize("data_was_read", [False, True])
def test_every_op_survives_its_inputs_and_result_being_overwritten(sample, data_was_read):
    def gradients(overwrite):
        values = [Value(np.array(x)) for x in sample.inputs(0)]
        held = [x.data for x in values] if data_was_read else []
        out = sample.function(*values)
        loss = np.sin(out).sum()
        if overwrite:
            for array in [*held, *(x.data for x in [*values, out] if x.shape)]:
                array[...] = 7
        loss.backward()
        return [x.grad for x in values]

    for found, expected in zip(gradients(True), gradients(False), strict=True):
        assert_array_equal(found, expected)


@each_size
@pytest.mark.parametrize(
    ("function", "make"),
    [
        (lambda w, batch: w * batch, np.ones),
        (lambda w, batch: batch @ w, np.ones),
        (lambda w, batch: w * batch, lambda n: [1.0] * n),
        (lambda w, batch: w * Value(batch, requires_grad=False), np.ones),
        (lambda w, batch: np.einsum("i,i", w, batch), np.ones),
        (lambda w, index: w[index], np.arange),
        (lambda w, index: w[index], lambda n: list(range(n))),
        (lambda w, mask: w[mask], lambda n: np.ones(n, bool)),
        (lambda w, mask: np.where(mask, w, 0), lambda n: np.ones(n, bool)),
        (lambda w, high: np.clip(w, None, high), lambda n: np.full(n, 5.0)),
    ],
)
def test_a_plain_operand_refilled_before_backward(size, function, make):
    w, plain = Value(np.ones(size)), make(size)
    y = function(w, plain).sum()
    plain[:] = [0] * size
    y.backward()
    assert_array_equal(w.grad, 1)


@each_size
def test_gradients_and_data_are_nobody_else_s(size):
    source, seed = np.ones(size), np.ones(size)
    a, b = Value(source), Value(source)
    total = a + b
    total.backward(seed)
    a.grad *= 0
    total.grad[:] = seed[:] = source[:] = 5
    a.detach().data[:] = a.reshape(-1).data[:] = 5
    for array in [b.grad, a.data, b.data]:
        assert_array_equal(array, 1)


def test_a_pullback_outlives_changes_to_its_inputs():
    x, scale = np.array([1.0, 2.0]), Value([3.0, 4.0])
    out, pullback = ag.vjp(lambda x: x * x * scale, x)
    x[:] = scale.data[:] = out.data[:] = 0
    assert pullback(np.ones(2))[0].tolist() == [6, 16]


def test_augmented_assignment_builds_a_new_node():
    x = total = Value([1.0, 2.0])
    total += x * x
    total.sum().backward()
    assert (x.data.tolist(), x.grad.tolist()) == ([1, 2], [3, 5])
    with ag.no_grad(), pytest.raises(ag.GradientError, match=r"p\.data -= x"):
        x -= 1
    with pytest.raises(ag.GradientError, match=r"x\.at\[i\]\.set"):
        total[0] = 1


@pytest.mark.parametrize("start", [1.0, [1.0, 2.0]])
@pytest.mark.parametrize(
    "step",
    [
        lambda p: 0.1 * p.grad,
        lambda p: Value(0.1) * p.grad,
        lambda p: 0.1 * (p.grad + 0.01 * p),
        lambda p: 0.1 * p.detach(),
    ],
)
@pytest.mark.parametrize("in_place", [operator.isub, operator.iadd, operator.imul])
def test_an_update_that_would_only_rebind_a_name_is_an_error(start, step, in_place):
    p = Value(start)
    (p * p).sum().backward()
    with pytest.raises(ag.GradientError, match=r"p\.data .= x"):
        in_place(p, step(p))


def test_a_sum_may_start_from_a_leaf_that_has_a_gradient():
    w, b = Value(2.0), Value(1.0)
    for _ in range(2):
        total = b
        total += w * 3.0
        total.backward()
    assert (total.data, w.grad, b.grad) == (7, 6, 2)


@pytest.mark.parametrize("start", [1.0, [1.0, 1.0]])
def test_data_takes_a_value_whose_gradient_is_not_at_stake(start):
    p, q = Value(start), Value(start)
    p.data += -0.5 * q.detach()
    assert_array_equal(p.data, 0.5)
    with ag.no_grad():
        p.data = 4 * p + q
        p.data -= q
    assert_array_equal(p.data, 2)
    with pytest.raises(ag.GradientError, match="would drop the gradient"):
        p.data += q
    with pytest.raises(ag.GradientError, match="cannot write into"):
        np.add(1.0, 2.0, out=p.detach())
    assert_array_equal(p.data, 2)


def test_a_compiled_update_leaves_a_pass_as_it_ran_though_the_data_was_replaced():
    w = Value(np.ones(3))

    @ag.compile
    def step():
        w.data -= 1

    step()
    w.data = np.full(3, 5.0)
    column, y = w.reshape(3, 1), (w * w).sum()
    step()
    y.backward()
    assert (w.data[0], column.data[0, 0], w.grad[0]) == (4, 5, 10)
