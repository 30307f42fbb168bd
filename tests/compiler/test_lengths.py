"""One program for batches of many lengths: the eager result, or else a program for each length."""

import collections
import copy
import math
import random

import numpy as np
import pytest

import autograd as ag
import nn
from autograd import Value
from autograd.compiler import capacity, reuse
from autograd.nests import leaves
from nn.training.effort import Kept

WIDTH = 6  # which is also one of the lengths


def assert_same(got, expected, tolerance=1e-9):
    assert type(got) is type(expected)
    for a, b in zip(leaves(got), leaves(expected), strict=True):
        assert type(a) is type(b)
        a, b = (x.data if isinstance(x, Value) else x for x in (a, b))
        np.testing.assert_allclose(a, b, tolerance, tolerance, strict=True)


def outcome(function, *args):
    ag.manual_seed(0)
    try:
        with np.errstate(all="ignore"):
            return function(*args)
    except (IndexError, ValueError) as error:
        return isinstance(error, IndexError)


def traces_over(function, lengths):
    """Compare it with the eager function on a batch `x` and labels `y` of each length."""
    compiled, rng = ag.compile(function), np.random.default_rng(0)
    for n in lengths:
        x, y = rng.normal(size=(n, WIDTH)), rng.integers(WIDTH, size=n)
        assert_same(outcome(compiled, x, y), outcome(function, x, y))
    return compiled.traces


def with_gradient(function):
    def step(x, y):
        v = Value(x)
        out = function(v, y)
        ag.sin(out).sum().backward()
        return out, v.grad

    return step


TABLE = np.linspace(-1, 1, 12 * WIDTH).reshape(12, WIDTH)
ANY_LENGTH = {
    "the length": lambda x, y: (len(x), x.shape, x.size, x.nbytes, len(y) - 1, 1 / len(y)),
    "numpy's shape": lambda x, y: (np.shape(x), np.ndim(x), np.size(x), np.zeros_like(x)),
    "made arrays": lambda x, y: (np.ones(len(x)), np.full((2, len(x)), 3), np.arange(x.size)),
    "moments": lambda x, y: (x.mean(), x.var(0, ddof=1), x.std(), Value(x).std(0, ddof=1)),
    "extremes": lambda x, y: (x.max(0), (x - 9).max(), (y + 1).min(), (x > -9).all(), x.prod(0)),
    "a gram matrix": lambda x, y: (x.T @ x, y @ x, ag.einsum("ni,nj->ij", x, x)),
    "reshapes": lambda x, y: (x.reshape(-1), x.reshape(len(x), 2, 3), x.reshape(-1, 2).sum(0)),
    "the first row": lambda x, y: (x[0], x[:1], x - x[0]),
    "along each row": lambda x, y: (x.cumsum(1), x.argmax(1), x[:, ::-1], np.hstack([x, x])),
    "noise": lambda x, y: ag.random.uniform(x.shape),
    "a NaN in spare rows": lambda x, y: np.log(len(x) - np.arange(len(x))) @ x,
    "an index out of range there": lambda x, y: x[
        np.arange(len(x)), np.arange(len(x)) // len(x) * 9
    ],
    "a lookup": with_gradient(lambda x, y: ag.take(x.mean(0), y)),
    "each row's label": with_gradient(lambda x, y: x[np.arange(len(y)), y]),
    "take_along_axis": with_gradient(lambda x, y: ag.take_along_axis(x, y[:, None], 1)),
    "a softmax over rows": with_gradient(lambda x, y: x.softmax(0) + x.logsumexp(0)),
    "writing in place": lambda x, y: np.subtract(h := x * 2, x.mean(0), out=h),
    "attention": with_gradient(
        lambda x, y: nn.functional.scaled_dot_product_attention(*[x.reshape(-1, 2, 3)] * 3)
    ),
    "a second derivative": with_gradient(lambda x, y: ag.grad(lambda t: ag.sin(t).sum())(x)),
    "a transform": lambda x, y: ag.grad(lambda w: ag.tanh(x @ w).mean())(TABLE[0]),
}
OWN_LENGTH = {
    "a loop": lambda x, y: sum(row * i for i, row in enumerate(x)),
    "a range": lambda x, y: x * sum(range(len(x))),
    "a repeated list": lambda x, y: x * len([0] * len(x)),
    "row numbers that wrap": lambda x, y: x.reshape(-1)[np.arange(x.size, dtype=np.int8)],
    "a root": lambda x, y: x / math.sqrt(x.shape[0]),
    "a key": lambda x, y: x * {WIDTH: 2.0}.get(len(x), 3.0) * {(9, WIDTH): 5}.get(x.shape, 1),
    "a text": lambda x, y: x * len(f"{x.shape}"),
    "a branch": lambda x, y: x + 1 if len(x) > 5 else x - 1,
    "an equality": lambda x, y: x + 1 if x.shape[0] == x.shape[1] else x - 1,
    "a remainder": lambda x, y: x * 2 if len(x) % 2 else x,
    "slices": lambda x, y: (x[1:] - x[:-1], x[-1], x[::2], x[:4].sum(), x[: len(x) // 2]),
    "a later row": lambda x, y: x[4],
    "rows by number": lambda x, y: x[y],
    "a mask": lambda x, y: x[y > 2].sum(0),
    "rows against columns": lambda x, y: x + y,
    "rows against a constant": lambda x, y: y + TABLE[0],
    "a short table": lambda x, y: ag.take(TABLE[:8], np.arange(len(x)), 0),
    "rows against rows": lambda x, y: (x @ x.T).sum(0),
    "a fixed reshape": lambda x, y: x.reshape(WIDTH, -1).sum(0),
    "halves": lambda x, y: x.reshape(-1, 2 * WIDTH).sum(0),
    "squeezing": lambda x, y: x[:, :1].squeeze(),
    "order": lambda x, y: (np.sort(x, 0), x.argmax(0), x.argmax(), np.median(x), x[::-1]),
    "joining": lambda x, y: np.concatenate([x, x]).mean(0),
    "running totals": with_gradient(lambda x, y: x.cumsum(0)),
    "a product": with_gradient(lambda x, y: x.prod(0)),
    "noise across": lambda x, y: ag.random.uniform((2, len(x))),
    "an integer power": lambda x, y: 2 ** (len(x) - np.arange(len(x))),
    "a made array's numbers": lambda x, y: x * sum(np.ones(len(x)).tolist()),
}


@pytest.mark.parametrize("name", ANY_LENGTH)
def test_one_more_program_takes_any_length(name):
    assert traces_over(ANY_LENGTH[name], [5, 9, 2, 40, 5, 256, 3]) == 2


@pytest.mark.parametrize("name", OWN_LENGTH)
def test_what_needs_the_length_gives_the_eager_result(name):
    traces_over(OWN_LENGTH[name], [8, WIDTH, 9, 4, 24, WIDTH])


@pytest.mark.parametrize("name", ["extremes", "each row's label", "a gram matrix", "noise"])
def test_one_row_or_none(name):
    traces_over(ANY_LENGTH[name], [5, 9, 1, 0, 7])


def test_an_error_that_the_function_catches():
    def function(x, y):
        try:
            return Value(x) + y
        except ValueError:
            return Value(x)

    traces_over(function, [4, 9, WIDTH, 5])


STEPS = [
    lambda x, z, w, y: ag.tanh(x @ w),
    lambda x, z, w, y: x * z + w[0],
    lambda x, z, w, y: x - z.mean(0),
    lambda x, z, w, y: x / (1 + z.std(0)),
    lambda x, z, w, y: x + z.max(0) - z.min(),
    lambda x, z, w, y: x @ (z.T @ x) / len(x),
    lambda x, z, w, y: x.softmax(0) + z.log_softmax(1),
    lambda x, z, w, y: x + z[np.arange(len(y)), y][:, None],
    lambda x, z, w, y: x * w[y],
    lambda x, z, w, y: (x.reshape(-1, 2) - z.reshape(-1, 2).mean(0)).reshape(x.shape),
    lambda x, z, w, y: (x.T * z.sum(1)).T,
    lambda x, z, w, y: ag.concatenate([x[:, :2], z[:, 2:]], 1),
    lambda x, z, w, y: ag.stack([x, z]).mean(0),
    lambda x, z, w, y: ag.where(z > 0, x, z[0]),
    lambda x, z, w, y: x.cumsum(1) / z.norm(),
    lambda x, z, w, y: nn.functional.dropout(x, 0.3),
    lambda x, z, w, y: x + ag.einsum("ni,nj->ij", x, z)[1] / x.size,
]


@pytest.mark.parametrize(
    "seed", [*range(6), *(pytest.param(i, marks=pytest.mark.slow) for i in range(6, 60))]
)
def test_random_graphs(seed):
    rng = random.Random(seed)
    recipe = [(rng.choice(STEPS), rng.randint(0, i)) for i in range(5)]

    def function(x, y):
        values, w = [Value(x)], Value(TABLE[:WIDTH])
        for step, earlier in recipe:
            values.append(step(values[-1], values[earlier], w, y))
        ag.sin(values[-1]).mean().backward()
        return values[-1], values[0].grad, w.grad

    assert traces_over(function, [2, *rng.sample(range(7, 33), 5), 3]) == 2


class Reader(nn.Module):
    def __init__(self):
        self.cell, self.head = nn.Linear(9, 5), nn.Linear(5, 3)

    def forward(self, x):
        state = np.zeros((len(x), 5), np.float32)
        for time in range(x.shape[1]):
            state = ag.tanh(self.cell(ag.concatenate([x[:, time], state], 1)))
        return self.head(state)


def pictures():
    convolution = nn.Conv2d(1, 2, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)
    return nn.Sequential(*convolution, nn.Flatten(), nn.Linear(8, 3))


def normalized():
    layers = nn.Linear(4, 8, bias=False), nn.BatchNorm1d(8), nn.Dropout(0.2), nn.LayerNorm(8)
    return nn.Sequential(*layers, nn.Linear(8, 3))


MODELS = {
    "labels": (lambda: nn.MLP(4, [8, 3], "relu"), (4,), nn.CrossEntropyLoss()),
    "smoothed": (normalized, (4,), nn.CrossEntropyLoss(ignore_index=1, label_smoothing=0.1)),
    "numbers": (lambda: nn.MLP(4, [8, 1], "tanh"), (4,), nn.MSELoss()),
    "two classes": (lambda: nn.MLP(4, [8, 1], "tanh"), (4,), nn.BCEWithLogitsLoss()),
    "pictures": (pictures, (1, 4, 4), nn.CrossEntropyLoss()),
    "sequences": (Reader, (2, 4), nn.CrossEntropyLoss()),
}


def batch_for(name, length):
    rng, (_, shape, criterion) = np.random.default_rng(length), MODELS[name]
    x, y = rng.standard_normal((length, *shape), np.float32), rng.integers(3, size=length)
    return x, y if isinstance(criterion, nn.CrossEntropyLoss) else np.float32(y > 0)


def trainer(net, criterion):
    optimizer = nn.optim.SGD(net.parameters(), lr=0.05)

    def step(x, y):
        loss = criterion(net(x), y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss

    return step


@pytest.mark.parametrize("name", MODELS)
def test_models_train_as_they_do_eagerly(name):
    make, _, criterion = MODELS[name]
    twin = copy.deepcopy(net := make())
    step, eager = ag.compile(trainer(net, criterion)), trainer(twin, criterion)
    for length in 20, 8, 31, 20, 5, 17:  # 8 is also a layer's width
        batch = batch_for(name, length)
        assert_same(outcome(step, *batch), outcome(eager, *batch), 1e-4)
    assert_same(net.state_dict(), twin.state_dict(), 1e-4)
    assert step.traces == 2 and " 0 in NumPy" in step.program


@pytest.fixture
def programs(monkeypatch):
    """Those that `fit` compiles from now on, in a process that knows no model yet."""
    monkeypatch.setattr(reuse, "_templates", collections.deque())
    return reuse._templates


def fitted(name, criterion, compile):
    """Three epochs of two full batches and a short one."""
    ag.manual_seed(0)
    optimizer = nn.optim.SGD((net := MODELS[name][0]()).parameters(), lr=0.05)
    options = {"epochs": 3, "batch_size": 8, "compile": compile, "verbose": False}
    history = nn.fit(net, criterion, optimizer, batch_for(name, 21), **options)
    assert not compile or " 0 in NumPy" in Kept.on(optimizer).step.program
    return dict(history), net.state_dict()


@pytest.mark.parametrize("name", MODELS)
def test_fit_compiles_once_with_a_short_last_batch(name, programs):
    criterion = MODELS[name][2]
    assert_same(fitted(name, criterion, True), fitted(name, criterion, False), 1e-4)
    assert len(programs) == 1


def last_row(outputs, targets):
    return (outputs[-1] - targets[-1]) ** 2


def test_a_fit_that_needs_the_length_has_two_programs_to_pass_on(programs):
    for _ in range(2):
        assert_same(fitted("numbers", last_row, True), fitted("numbers", last_row, False), 1e-4)
        assert len(programs) == 2


def test_over_batches_takes_lengths():
    rows, x = np.arange(12).reshape(3, 4), np.arange(12.0)
    for function, expected in (np.mean, [1.5, 4, 8.5]), (lambda x: x[-1], [3, 4, 9]):
        assert ag.compile(function).over_batches(rows, x, lengths=[4, 1, 2]).tolist() == expected
    with pytest.raises(ag.DataError, match="a length from 1 to 4 for each of its 3 batches"):
        ag.compile(np.mean).over_batches(rows, x, lengths=[4, 5, 2])


def test_bits_do_not_depend_on_the_length_that_was_traced():
    """A resumed `fit` may meet its batches in another order."""
    rows, x = np.arange(80).reshape(2, 40), np.random.default_rng(0).random((80, 3), np.float32)

    def sums(order):
        function = ag.compile(lambda x: np.tanh(x.T @ x / len(x)) + x.std(0))
        return function.over_batches(rows[order], x, lengths=np.array([40, 7])[order])[order]

    np.testing.assert_array_equal(sums([0, 1]), sums([1, 0]))


def test_a_list_that_an_integer_argument_repeats():
    function = ag.compile(lambda x, n: x * len([0] * n))
    assert [function(1.0, n) for n in (2, 3, 4, 0, 5)] == [2, 3, 4, 0, 5]


def test_a_padded_batch_runs_in_blocks():
    twin = copy.deepcopy(net := nn.MLP(4, [32, 32, 3], "tanh"))
    step, eager = (trainer(x, nn.CrossEntropyLoss()) for x in (net, twin))
    step = ag.compile(step)
    for length in 100, 2500, 4096, 1100:
        batch = batch_for("labels", length)
        assert_same(step(*batch), eager(*batch), 1e-4)
    assert_same(net.state_dict(), twin.state_dict(), 1e-4)
    assert step.traces == 2 and "blocks" in step.program


def test_nothing_stays_replaced_and_a_patch_is_noticed(monkeypatch):
    originals = len, np.arange
    function = ag.compile(lambda x: np.arange(len(x)) @ x)
    assert [function(np.ones(n)) for n in (3, 4, 5)] == [3, 6, 10]
    assert (len, np.arange) == originals
    monkeypatch.setattr(np, "arange", np.ones)
    assert function(np.ones(6)) == 6


def test_arguments_that_stop_being_equally_long():
    function = ag.compile(lambda a, b: a.mean() + b.mean())
    for n, m in (3, 3), (5, 5), (4, 7), (7, 4):
        assert function(np.arange(1.0 * n), np.arange(1.0 * m)) == (n + m - 2) / 2


def test_an_argument_that_is_part_of_a_weight():
    w = Value(np.zeros(9))

    @ag.compile
    def step(x):
        w.data += 1
        return x.sum()

    assert (step(np.ones(3)), step(np.ones(4))) == (3, 4)
    with pytest.raises(ag.CompileError, match="under another name"):
        step(np.ones(5)), step(w.data[:3])
    assert step(w.data[:5]) == 5 * w.data[0]


def test_a_common_length_gets_its_own_program(monkeypatch):
    monkeypatch.setattr(capacity, "COMPILING_NANOSECONDS", 5 * capacity.PADDING_NANOSECONDS)
    function = ag.compile(lambda x: np.tanh(x).sum())
    for n in 20, 30, 20:
        function(np.ones(n))
    assert "over 20:" in function.program
    for _ in range(9):
        function(np.ones(30))
    assert "over 30:" in function.program
    function(np.ones(31))
    assert function.traces == 3 and "over 256" in function.program
