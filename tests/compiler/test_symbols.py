"""Inside a compiled function, plain arrays and numbers do what NumPy's and Python's do."""

import itertools
import operator
from collections.abc import Hashable, Iterable, Sized

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import ELEMENTWISE, LINALG, REDUCTIONS, SHAPES

import autograd as ag
import nn
from autograd import Value
from autograd.errors import CompileError
from autograd.nests import leaves

X = np.arange(6.0).reshape(2, 3) + 1


def outcome(function, arguments):
    try:
        with np.errstate(all="ignore"):
            return function(*arguments)
    except (ArithmeticError, IndexError, TypeError, ValueError) as error:
        return error


def agree(function, *calls, rtol=1e-12):
    """The same types, numbers and signs of zero, or else the same kind of error."""
    compiled = ag.compile(function)
    for arguments in calls:
        expected, found = outcome(function, arguments), outcome(compiled, arguments)
        for x, y in zip(leaves(found), leaves(expected), strict=True):
            assert type(x) is type(y), (arguments, x, y)
            if type(y) in (int, bool):
                assert x == y, arguments
            elif not isinstance(y, Exception):
                x, y = (z.data if isinstance(z, Value) else z for z in (x, y))
                assert_allclose(x, y, rtol, strict=True)
                assert_array_equal(np.signbit(x) & (x == 0), np.signbit(y) & (y == 0))
    return compiled


NUMPYS = [s for s in ELEMENTWISE + REDUCTIONS + SHAPES + LINALG if s.reference is None]
SLOW = [pytest.param(t, marks=pytest.mark.slow) for t in (bool, np.int8, np.int64, np.uint64)]


@pytest.mark.parametrize("dtype", [np.uint8, *SLOW])
@pytest.mark.parametrize("sample", NUMPYS, ids=repr)
def test_numpy_s_functions_of_integers(sample, dtype):
    agree(sample.function, *(sample.whole_inputs(seed, dtype) for seed in range(3)), rtol=1e-6)


@pytest.mark.parametrize("sample", NUMPYS, ids=repr)
def test_numpy_s_functions_of_signed_zeros(sample):
    agree(sample.function, *(sample.zero_inputs(seed, np.float64) for seed in range(3)))


@pytest.mark.parametrize(
    "function",
    [
        lambda x, n: x * (n + n),
        lambda x, n: x * (-n - n - n),
        lambda x, n: (abs(n), -n, ~n, n * n, n << 3, n >> 1, n // 2, n % 7, n / 3),
        lambda x, n: (n + 1 > 1.0 * n, n + 1 == 1.0 * n),
        lambda x, n: x.astype(np.uint8) + n,
        lambda x, n: ag.less(x.astype(np.uint8), n),
        lambda x, n: ag.multiply(n, n) + ag.maximum(x.astype(np.uint8), n),
        lambda x, n: np.clip(x.astype(np.uint8), 0, n),
    ],
)
def test_python_s_integers(function):
    sizes = [3, 4, 257, 5, 2**53, 2**62, 2**63 - 1, -(2**63), 6, 2**63, 2**70, 7]
    agree(function, *((X, n) for n in sizes))


@pytest.mark.parametrize("name", ["add", "sub", "truediv", "floordiv", "mod", "lt", "rshift"])
def test_arithmetic_on_every_pair_of_numbers(name):
    kinds = [[1.5, 0.0, -0.0, -2.0, np.inf], [3, 4, 0, -1, 300], np.uint8([3, 0, 255])]
    for left, right in itertools.product(kinds, repeat=2):
        agree(lambda x, y: getattr(operator, name)(x, y), *itertools.product(left, right))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.argsort(np.tile(x.ravel() // 3, 20)),
        lambda x: np.clip(x * -0.0, 0, 1),
        lambda x: (x * 0.0).clip(min=-1, max=-0.0),
        lambda x: np.dot(2, x * -0.0),
        lambda x: divmod(30, x[0, 0]),
        lambda x: 1 in x,
        lambda x: np.clip(x.astype(np.uint8), 0, 300),
    ],
)
def test_where_numpy_has_ways_of_its_own(function):
    agree(function, [X], [X + 1])


@pytest.mark.parametrize("function", [np.std, np.linalg.norm])
def test_numpy_s_squares_overflow_as_they_do_eagerly(function):
    agree(function, [X], [X * 1e200], [X * 1e-200])


def test_integers_of_both_signs_compare_exactly():
    agree(operator.lt, *((np.array([2**62]), np.uint64([2**62 + k])) for k in (0, 1)))


@pytest.mark.parametrize("k", [2.0, np.float32(2), np.int64(2), X], ids=type)
def test_a_symbol_has_the_attributes_of_what_it_stands_for(k):
    names = "shape dtype ndim size T item tolist sum relu numpy grad apply op name is_integer"
    names += " __len__ __iter__ __getitem__ __array__ __index__"

    def function(k):
        kinds = [isinstance(k, kind) for kind in (float, np.ndarray, Iterable, Sized, Hashable)]
        return [hasattr(k, name) for name in names.split()], kinds, np.iterable(k), np.isscalar(k)

    agree(function, [k])


def test_numpy_can_read_a_number():
    agree(lambda k: np.asarray(k) * np.array([k, 1]) + np.full(2, k), [2.0], [3.0])


@pytest.mark.parametrize("other", [None, "auto"])
def test_comparing_with_what_is_no_number(other):
    agree(lambda x, k: (x == other, x != other, k == other, k != other), (X, 1.0), (X + 1, 2.0))


@pytest.mark.parametrize(
    ("unused", "good", "bad"),
    [
        (lambda i: ag.take(X, i), np.array([1]), np.array([9])),
        (lambda i: (i * 2)[i], np.array([1, 0]), np.array([1, 2])),
        (lambda i: Value(X)[i, i], np.array([1]), np.array([2])),
        (np.linalg.inv, np.eye(2), np.ones((2, 2))),
        (lambda a: ag.solve(Value(a), X), np.eye(2), np.ones((2, 2))),
        (lambda i: i**i, np.array([1]), np.array([-1])),
        (lambda k: 1 / k, 1.0, 0.0),
        (lambda k: 1e308 / k, 1e-9, 0.0),
    ],
)
def test_an_op_whose_result_is_unused_still_raises(unused, good, bad):
    count = Value(np.zeros(2))

    @ag.compile
    def step(x):
        unused(x)
        count.data += 1

    step(good)
    with pytest.raises(type(outcome(unused, [bad]))):
        step(bad)
    assert count.data.tolist() == [1, 1]


EDITS = """
w.grad[:] *= 0.5
w.data[:] -= x
w.data[...] = Value(x, requires_grad=False)
w.data += -0.1 * Value(x, requires_grad=False)
w.data[0] -= x[1]
w.data[:, 1:] *= x[:, :2]
w.data[0][1] = x[1, 1]
w.data[1:, ::-1][0, :2] += x[0, :2]
w.data.T[0] = x[:, 0]
w.data.reshape(-1)[::2] = x[0]
w.data.T.reshape(-1)[0] = 9
w.grad.ravel()[4] = x[0, 0]
w.grad[x > 3] *= 2
w.data[i] += 1
row = w.data[0]; w.data += x; out = row * 1
row = w.data[0]; column = w.data[:, 0]; row *= 2; column += 1; out = row + column.sum()
for row in w.data: row -= row.mean()
left, right = np.split(w.grad, [1], 1); right *= left
np.clip(w.grad[0], -1, 1, out=w.grad[0])
w.grad.clip(-1, 1, out=w.grad)
np.add(w.data, x, out=w.data, where=x > 3)
np.fill_diagonal(w.data, x[0, 0])
np.copyto(w.data[1], x[0])
np.add.at(w.data, ([0, 0], [1, 1]), x[0, :2])
w.data[1].fill(0)
w.data[::-1] += w.data
out = x * 2; out[:1][0] = 0
out = x * 1; out.T[1] = 0; out = out + x
out = x.sum(0); out.reshape(3, 1)[1] = 0
"""


@pytest.mark.parametrize("edit", EDITS.strip().splitlines())
@pytest.mark.parametrize("has_gradient", [True, False])
def test_writing_through_slices_and_views(edit, has_gradient):
    def run(wrap):
        w = Value(X / 4)
        names = {"np": np, "Value": Value, "w": w}
        backward = "(w * w * x).sum().backward()" if has_gradient else "pass"
        exec(f"def step(x, i):\n out = 0.0\n {backward}\n {edit}\n return out", names)
        step = wrap(names["step"])
        return [(step(X + i, i % 2), w.data.copy(), w.grad.copy()) for i in range(4)]

    for found, expected in zip(leaves(run(ag.compile)), leaves(run(lambda f: f)), strict=True):
        assert_allclose(found, expected, rtol=1e-12)


def test_an_update_of_a_whole_slice_is_native():
    w = Value(X)

    @ag.compile
    def step(x):
        w.data[:] -= x

    step(X)
    assert "NumPy:" not in step.program


@pytest.mark.parametrize("write", [operator.iadd, lambda a, b: np.add(a, b, out=a)])
def test_floats_are_not_squeezed_into_integers(write):
    agree(lambda x: write(x.astype(int), x), [X])


def test_writing_through_what_may_be_a_copy_is_refused():
    def function(x):
        doubled = x * 2
        doubled.ravel()[0] = 0  # NumPy copies if x is in column-major order
        return doubled

    with pytest.raises(CompileError, match="a view or a copy"):
        ag.compile(function)(X)


def test_writing_through_a_view_of_an_argument_is_refused():
    with pytest.raises(CompileError, match="not into an argument"):
        ag.compile(lambda x: x[0].fill(0))(X)


def test_a_network_that_standardizes_byte_images():
    rng = np.random.default_rng(0)
    images, labels = rng.integers(256, size=(16, 12), dtype=np.uint8), rng.integers(3, size=16)

    def losses(wrap):
        ag.manual_seed(0)
        net = nn.Linear(12, 3)
        opt = nn.optim.SGD(net.parameters(), lr=0.1)

        @wrap
        def step(x, y):
            standard = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
            loss = nn.functional.cross_entropy(net(standard), y)
            opt.zero_grad()
            loss.backward()
            opt.step()
            return loss

        return [step(images, labels).item() for _ in range(5)]

    assert_allclose(losses(ag.compile), losses(lambda f: f), rtol=1e-5)


def test_state_keeps_its_subnormal_numbers():
    average = Value(np.float32([1e-37, 1]), requires_grad=False)

    @ag.compile
    def decay():
        average.data *= 0.001

    decay()
    assert average.data[0] == np.float32(1e-37) * np.float32(0.001) > 0
