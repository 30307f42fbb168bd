"""Deep graphs, wide graphs, copies and garbage."""

import copy
import gc
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import SAMPLES

import autograd as ag
from autograd import Value
from autograd.ops.indexing import scatter_op

each_kind = pytest.mark.parametrize("start", [1.0, [1.0, 1.0]], ids=["number", "array"])
each_copier = pytest.mark.parametrize(
    "copier", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))], ids=["deepcopy", "pickle"]
)


@each_kind
@pytest.mark.parametrize("length", [20_000, pytest.param(1_000_000, marks=pytest.mark.slow)])
def test_a_long_chain_runs_backward_and_is_freed(start, length):
    x = y = Value(start)
    for _ in range(length):
        y = y + x
    y.backward(1.0)
    del y
    assert_array_equal(x.grad, length + 1)


@each_kind
def test_doubling_200_times_takes_200_steps(start):
    def doubled(y):
        for _ in range(200):
            y = y + y
        return y.sum()

    x = Value(start)
    doubled(x).backward()
    assert_array_equal(x.grad, 2.0**200)
    assert_array_equal(ag.jvp(doubled, [x.data], [x.data])[1], 2.0**200 * x.size)


@pytest.mark.parametrize("order", [1, 2])
def test_reading_n_elements_builds_a_fixed_number_of_arrays(order, monkeypatch):
    arrays, forward = [], scatter_op.forward
    monkeypatch.setattr(
        scatter_op, "forward", lambda *xs, **how: arrays.append(how["shape"]) or forward(*xs, **how)
    )

    def cubes(x):
        return sum(element**3 for element in x)

    x = np.arange(500.0)
    found = ag.grad(cubes if order == 1 else lambda x: ag.grad(cubes)(x).sum())(x)
    assert_array_equal(found, 3 * x**2 if order == 1 else 6 * x)
    assert arrays == [(500,)] * order


def test_reading_an_element_keeps_no_copy_of_the_array():
    x = Value(np.zeros(10_000))
    x.data[0] = 1
    assert all(np.shares_memory(x[i].record.saved[0], x.data) for i in range(50))


@each_kind
@each_copier
def test_a_deep_result_is_copied_with_its_graph(start, copier):
    x = y = Value(start, label="x")
    for _ in range(3000):
        y = y + x
    y2, x2 = copier((y, x))
    y2.backward(1.0)
    assert x2.label == "x"
    assert_array_equal(y2.data, 3001)
    assert_array_equal(x2.grad, 3001)
    assert_array_equal(x.grad, 0)


@each_copier
def test_a_leaf_is_copied_with_its_gradient(copier):
    x = Value(np.float32([1, 2]))
    (x * x).sum().backward()
    twin = copier(x)
    x.data[:] = x.grad[:] = 0
    assert (twin.dtype, twin.data.tolist(), twin.grad.tolist()) == (np.float32, [1, 2], [2, 4])


@pytest.mark.parametrize("sample", SAMPLES, ids=repr)
def test_every_op_can_be_pickled(sample):
    values = [Value(x) for x in sample.inputs(0)]
    out = np.sin(sample.function(*values)).sum()
    out2, values2 = pickle.loads(pickle.dumps((out, values)))
    out.backward()
    out2.backward()
    for value, twin in zip(values, values2, strict=True):
        assert_array_equal(twin.grad, value.grad)


def test_training_leaves_no_garbage_for_the_cycle_collector():
    w, b = Value(np.ones((3, 2))), Value(0.5)

    def loss(w, b):
        return ag.log_softmax(np.ones((4, 3)) @ w + (b * b).tanh())[:, 0].mean()

    while gc.collect():  # the finalizers of other tests' compiled code leave garbage of their own
        pass
    gc.disable()
    try:
        for _ in range(50):
            loss(w, b).backward()
            (b * b).backward()
            ag.hessian(loss, 1)(w, b)
            w.data -= 0.1 * w.grad
        assert gc.collect() == 0
    finally:
        gc.enable()
