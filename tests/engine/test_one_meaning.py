"""Every op gives one answer on plain data, in a Value and compiled: that of NumPy in float64."""

import numpy as np
import pytest
import scipy.special
from numpy.testing import assert_allclose, assert_array_equal
from samples import OF_PROBABILITIES, PLAIN, SAMPLES, with_our_functions

import autograd as ag
from autograd import Value

ON_ANY_NUMBERS = [sample for sample in SAMPLES + PLAIN if sample not in OF_PROBABILITIES]
WHOLE = [np.uint8, *(pytest.param(t, marks=pytest.mark.slow) for t in (bool, np.int8, np.int64))]


@pytest.fixture(autouse=True)
def quiet():
    with np.errstate(all="ignore"):
        yield


def data(x):
    return np.asarray(x.data if isinstance(x, Value) else x)


def three_ways(function, *calls):
    """The results of the last call. An earlier one is traced, so that none of it is built in."""
    compiled = ag.compile(function)
    results = [compiled(*arguments) for arguments in calls]
    return {
        "plain": data(function(*calls[-1])),
        "in a Value": data(function(*map(Value, calls[-1]))),
        "compiled": data(results[-1]),
    }


def check(sample, *calls):
    expected = sample.expected(*(np.asarray(x, np.float64) for x in calls[-1]))
    results = three_ways(with_our_functions(sample.function), *calls)
    scale = np.abs(expected, where=np.isfinite(expected), out=np.zeros(np.shape(expected)))
    for way, found in results.items():
        assert_allclose(found, expected, 1e-9, 1e-14 * scale.max(initial=1), err_msg=way)
    return results, expected


def negative_zeros(x):
    return (x == 0) & np.signbit(x)


@pytest.mark.parametrize("dtype", WHOLE)
@pytest.mark.parametrize("sample", ON_ANY_NUMBERS, ids=repr)
def test_integers_and_booleans(sample, dtype):
    check(sample, sample.whole_inputs(0, dtype), sample.whole_inputs(1, dtype))


@pytest.mark.parametrize("dtype", [np.uint8, bool])
@pytest.mark.parametrize("sample", OF_PROBABILITIES, ids=repr)
def test_losses_with_whole_targets(sample, dtype):
    targets = np.array([[0, 1, 0], [1, 0, 0]], dtype)
    if "soft" in sample.name:  # there, integers of the scores' shape must be one-hot
        targets = np.eye(3, dtype=dtype)[:2]
    check(sample, [sample.inputs(0)[0], targets[::-1]], [sample.inputs(1)[0], targets])


@pytest.mark.parametrize("sample", ON_ANY_NUMBERS, ids=repr)
def test_signed_zeros(sample):
    results, expected = check(sample, *(sample.zero_inputs(seed, np.float64) for seed in (0, 1)))
    # Between 0 and -0, NumPy's max and min have no rule. A reference is only a formula.
    if sample.reference or sample.name.startswith(("max {", "min {")):
        expected = results["plain"]
    for way, found in results.items():
        zeros = (found == 0) & (expected == 0)
        assert_array_equal(negative_zeros(found)[zeros], negative_zeros(expected)[zeros], way)


@pytest.mark.parametrize("length", [2, 5, 40])
def test_zero_is_greater_than_minus_zero(length):
    rows = np.where(np.eye(length, dtype=bool), 0.0, -0.0)
    for found in three_ways(lambda x: 1 / ag.max(x, 1), [rows + 1], [rows]).values():
        assert (found == np.inf).all()
    for found in three_ways(lambda x: 1 / ag.min(x, 0), [rows + 1], [-rows]).values():
        assert (found == -np.inf).all()


def test_a_smooth_step_at_its_corner():
    def step(x):
        return ag.exp(-1 / ag.maximum(-x, 0.0))

    assert len({float(x[0]) for x in three_ways(step, [np.ones(1)], [np.zeros(1)]).values()}) == 1


@pytest.mark.parametrize(
    ("function", "arguments", "expected"),
    [
        (ag.std, [np.uint8([10, 0])], 5),
        (lambda a: a.std(), [np.uint8([10, 0])], 5),
        (ag.sigmoid, [np.uint8([1, 2, 3])], scipy.special.expit([1.0, 2, 3])),
        (ag.mean, [np.array([2**62] * 4)], 2.0**62),
        (ag.sum, [np.full(100, 1000, np.float16)], 100_000),
        (ag.add, [True, True], 2),
        (ag.multiply, [2**40, 2**40], 2.0**80),
        (ag.power, [2, -1], 0.5),
        (ag.reciprocal, [[2, 4]], [0.5, 0.25]),
        (ag.log, [10**30], 30 * np.log(10)),
        (ag.maximum, [10**30, 1], 1e30),
        (ag.max, [10**30], 1e30),
        (ag.sqrt, [[10**30, 4]], [1e15, 2]),
        (ag.negative, [np.uint8(1)], -1),
    ],
)
def test_what_numpy_would_wrap_around(function, arguments, expected):
    for way, found in three_ways(function, arguments).items():
        assert_allclose(found, expected, rtol=1e-14, err_msg=way)


@pytest.mark.parametrize("op", [ag.multiply, ag.maximum])
def test_integers_do_not_widen_float32(op):
    x, counts = np.ones(3, np.float32), np.arange(3)
    for function in op, ag.compile(op):
        assert function(x, counts).dtype == function(Value(x), counts).dtype == np.float32


def test_labels_that_are_only_moved_or_picked_can_still_index():
    def function(table, labels):
        moved = ag.concatenate([ag.flip(labels), ag.pad(ag.sort(labels), 1)])
        return table[ag.where(moved > 1, ag.clip(moved, 0, 2), ag.max(labels) - 3)]

    table, labels = np.arange(10.0, 14), np.array([3, 1])
    for f in function, ag.compile(function):
        assert f(table, labels).tolist() == [10, 12, 10, 10, 12, 10]


ROWS = 300_000
INDEX = np.zeros(ROWS, int)


def gradient_of(function):
    """The gradient with respect to two weights, in the dtype of the data."""
    return lambda x: ag.grad(lambda w: function(w, x).sum())(np.ones(2, x.dtype))


LONG_SUMS = {
    "sum": (lambda x: ag.sum(x, 0), lambda x: x.sum(0)),
    "sum of a transpose": (lambda x: ag.sum(x.T, 1), lambda x: x.sum(0)),
    "sum of two axes": (lambda x: ag.sum(x.reshape(500, -1, 2), (0, 1)), lambda x: x.sum(0)),
    "mean": (lambda x: ag.mean(x, 0), lambda x: x.mean(0)),
    "var": (lambda x: ag.var(x, 0), lambda x: x.var(0)),
    "std": (lambda x: ag.std(x, 0), lambda x: x.std(0)),
    "norm": (lambda x: ag.norm(x, axis=0), lambda x: np.linalg.norm(x, axis=0)),
    "cumsum": (lambda x: ag.cumsum(x, 0), lambda x: x.cumsum(0)),
    "logsumexp": (lambda x: ag.logsumexp(x, 0), lambda x: scipy.special.logsumexp(x, 0)),
    "softmax": (lambda x: ag.softmax(x, 0), lambda x: scipy.special.softmax(x, 0)),
    "matmul": (lambda x: ag.matmul(x.T, x), lambda x: x.T @ x),
    "matmul with a vector": (lambda x: ag.matmul(x[:, 0], x), lambda x: x[:, 0] @ x),
    "einsum": (lambda x: ag.einsum("ij->j", x), lambda x: x.sum(0)),
    "unbroadcasting": (gradient_of(lambda w, x: w * x), lambda x: x.sum(0)),
    "scatter": (gradient_of(lambda w, x: w[INDEX] * x[:, 0]), lambda x: [x[:, 0].sum(), 0]),
}


@pytest.mark.parametrize("name", LONG_SUMS)
def test_long_float32_sums(name):
    function, reference = LONG_SUMS[name]
    x = np.full((ROWS, 2), 0.1, np.float32)
    x[::3] = 0.7
    expected = reference(x.astype(np.float64))
    for way, found in three_ways(function, [x]).items():
        assert found.dtype == np.float32
        assert_allclose(found, expected, rtol=2e-5 if "matmul" in name else 1e-6, err_msg=way)
