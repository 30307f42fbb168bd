"""Exported functions, run by node, give what eager ones give."""

import base64
import copy
import json
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_graphs import (
    SPECIAL,
    dtypes,
    graph_inputs,
    lengths,
    moves,
    random_graph,
    seeds,
    with_gradients,
)
from samples import SAMPLES

import autograd as ag
import nn
from autograd import Value
from autograd.compiler.native.codegen.maps import SERIES
from autograd.compiler.wasm import export
from autograd.errors import CompileError, DataError, ShapeError
from autograd.nests import leaves
from nn import functional as F


@pytest.fixture(scope="module")
def node():
    """`node(exported, calls)` makes each call `(name, *arguments)`, and gives what each left."""
    if not shutil.which("node"):
        pytest.skip("node is not installed")

    def array(cell, text):
        return cell and np.frombuffer(base64.b64decode(text), cell["dtype"]).reshape(cell["shape"])

    def run(exported, calls):
        encoded = [
            (name, [base64.b64encode(np.asarray(x).tobytes()).decode() for x in arguments])
            for name, *arguments in calls
        ]
        print(json.dumps({"exported": exported, "calls": encoded}), file=process.stdin, flush=True)
        return [
            SimpleNamespace(
                error=left["error"],
                results=list(map(array, exported["functions"][name]["results"], left["results"])),
                values=list(map(array, exported["values"].values(), left["values"])),
            )
            for (name, *_), left in zip(calls, json.loads(process.stdout.readline()), strict=True)
        ]

    command = ["node", Path(__file__).with_name("run_exported.js")]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        yield run


def assert_close(found, expected):
    for x, y in zip(found, leaves(expected), strict=True):
        y = np.asarray(y.data if isinstance(y, Value) else y)
        assert (x.shape, x.dtype) == (y.shape, y.dtype)
        close = 2e-4 if y.dtype == np.float32 else 1e-10
        scale = np.abs(y[np.isfinite(y)].astype(float)).max(initial=1)
        np.testing.assert_allclose(x, y, rtol=close, atol=close * scale)


def agree(node, function, *calls):
    """The first call is the example, so only the later ones show that it was not built in."""
    outcomes = node(export({"f": (function, *calls[0])}), [("f", *call) for call in calls])
    for arguments, outcome in zip(calls, outcomes, strict=True):
        try:
            with np.errstate(all="ignore"):
                expected = function(*arguments)
        except (DataError, IndexError, ShapeError):
            assert "cannot go on" in outcome.error
        else:
            assert outcome.error is None
            assert_close(outcome.results, expected)


def with_special_values(arrays):
    rng = np.random.default_rng(0)
    odd = [
        np.where(rng.random(np.shape(x)) < 0.3, rng.choice(SPECIAL, np.shape(x)), x) for x in arrays
    ]
    return [new.astype(np.result_type(x)) for new, x in zip(odd, arrays, strict=True)]


@pytest.mark.parametrize("sample", SAMPLES, ids=repr)
def test_every_op(node, sample):
    dtype = [np.float32, np.float64][len(sample.name) % 2]
    function, calls = with_gradients(sample.function), [sample.inputs(i, dtype) for i in range(2)]
    # How far a NaN spreads is up to each build of LAPACK.
    if sample.name.startswith(("solve", "cholesky")):
        agree(node, function, *calls)
    else:
        agree(node, function, *calls, with_special_values(calls[1]))


@pytest.mark.parametrize("axis", [0, 1, None])
def test_sorting_keeps_ties_in_order_and_puts_nans_last(node, axis):
    rng = np.random.default_rng(0)
    calls = [(rng.choice([-np.inf, -1, 0, 2, np.inf, np.nan], (7, 19)),) for _ in range(3)]
    agree(node, lambda x: (np.sort(x, axis), ag.argsort(x, axis), ag.argsort(x > 0, axis)), *calls)


def test_too_long_a_sort_is_refused():
    with pytest.raises(CompileError, match="at most 5,000"):
        export({"f": (np.sort, np.ones(5001))})


@settings(max_examples=30)
@given(st.lists(moves, min_size=1, max_size=6), lengths, lengths, dtypes, seeds)
def test_random_graphs(node, moves, rows, columns, dtype, seed):
    rng = np.random.default_rng(seed)
    calls = [graph_inputs(rng, rows, columns, dtype) for _ in range(2)]
    agree(node, random_graph(moves), *calls)


@settings(max_examples=30)
@given(st.lists(moves, min_size=1, max_size=3), lengths, lengths, dtypes, seeds)
def test_infinities_and_nans_travel_as_in_numpy(node, moves, rows, columns, dtype, seed):
    rng = np.random.default_rng(seed)
    calls = [graph_inputs(rng, rows, columns, dtype, special) for special in (0, 0.01, 0.3)]
    agree(node, random_graph(moves), *calls)


EDGES = [*SPECIAL, 0.5, -0.5, 0.1, 2.0, -2.0, 3.0, -3.0, 7.5, 1e-30, 1e30, -1e30]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("op", [*SERIES, ag.remainder, ag.floor_divide], ids=str)
def test_library_functions_at_every_pair_of_edge_cases(node, op, dtype):
    pairs = [x.astype(dtype) for x in np.meshgrid(EDGES, EDGES)][: op.forward.nin]
    (outcome,) = node(export({"f": (op, *map(np.ones_like, pairs))}), [("f", *pairs)])
    with np.errstate(all="ignore"):
        (found,), expected = outcome.results, op.forward(*pairs)
    np.testing.assert_allclose(found, expected, rtol=32 * np.finfo(dtype).eps, atol=1e-37)
    np.testing.assert_array_equal(
        np.signbit(found[expected == 0]), np.signbit(expected[expected == 0])
    )


@pytest.mark.parametrize(
    "shapes",
    [
        [(200, 150), (150, 170)],
        [(400, 400), (400,)],
        [(3, 9000), (9000, 2)],
        [(2, 1, 5, 7), (3, 7, 6)],
        [(7,), (3, 7, 6)],
    ],
    ids=str,
)
def test_large_long_and_stacked_products(node, shapes):
    rng = np.random.default_rng(0)
    calls = [[rng.normal(size=s).astype(np.float32) for s in shapes] for _ in range(2)]
    agree(node, with_gradients(ag.matmul), *calls)


@pytest.mark.parametrize("batch", [(), (2,)])
def test_a_zero_gradient_beats_an_infinity_in_a_product(node, batch):
    function = with_gradients(lambda a, b: (a @ b)[..., 1:, 1:])
    a, b = np.random.default_rng(0).normal(size=(2, *batch, 9, 9))
    a[..., 0, :] = b[..., 0] = np.inf
    agree(node, function, [np.ones_like(a)] * 2, [a, b])


@pytest.mark.parametrize(
    "index",
    [
        lambda x, i: x[i],
        lambda x, i: x[:, i],
        lambda x, i: x[None, ..., i],
        lambda x, i: x[i, ::-1, i[0]],
        lambda x, i: x[1, :, i],
        lambda x, i: x[1:, i, [0, 2, 1]],
    ],
)
def test_indices_that_change(node, index):
    def function(x, i):
        return with_gradients(lambda x: index(x, i))(x)

    rng = np.random.default_rng(0)
    x, indices = rng.normal(size=(4, 5, 6)), rng.integers(-4, 4, size=(2, 2, 3))
    agree(node, function, (x, indices[0]), (x, indices[1]), (x, indices[1] + 10))


def test_arrays_without_elements(node):
    function = with_gradients(lambda x: ag.concatenate([x[:, 3:] * 2, x], 1) + x[:0].sum())
    agree(node, function, *np.random.default_rng(0).normal(size=(2, 1, 2, 3)))


def test_the_largest_matrix(node):
    agree(node, with_gradients(ag.det), *np.random.default_rng(0).normal(size=(2, 1, 16, 16)))


def test_singular_matrices_and_ones_that_need_a_swap(node):
    matrices = [np.eye(3), np.eye(3)[[1, 2, 0]], np.array([[1.0, 2, 3], [2, 4, 6], [1, 0, 1]])]
    agree(node, with_gradients(ag.det), *([x] for x in matrices))
    agree(node, with_gradients(ag.inv), *([x] for x in matrices))


def test_a_graph_of_thousands_of_numbers(node):
    def function(x, shift):
        weights = [Value(0.01 * i) for i in range(60)]
        total = sum(ag.sin((w * x[i % 3] + shift).tanh() * w) ** 2 for i, w in enumerate(weights))
        total.backward()
        return total, [w.grad for w in weights]

    agree(node, function, (np.array([1.0, -2, 3]), 0.5), (np.array([0.3, 2, -1]), -0.25))


def test_numpy_functions_on_gradients_that_vanish(node):
    def function(g):
        return np.clip(g, 0, 1), abs(g).max(), np.linalg.norm(g), g.std()

    agree(node, function, *([np.float32([1, -2, 3]) * scale] for scale in (1, 1e-15, 0)))


def test_a_large_matrix_has_no_inverse_in_a_page():
    with pytest.raises(CompileError, match="inv takes a matrix of at most 16 rows"):
        export({"f": (ag.inv, np.eye(17))})


def test_a_users_op_is_refused_by_name():
    cube = ag.Elementwise("cube", lambda x: x**3, lambda out, x: 3 * x**2)
    with pytest.raises(CompileError, match="f uses cube, which needs NumPy"):
        export({"f": (lambda x: cube(x * 2), np.ones(3))})


def test_a_failed_check_changes_nothing(node):
    w = Value(np.ones(3))

    def step(x):
        w.data += x
        if w.data.sum() > 100:
            w.data = w.data / 2

    calls = [("step", np.full(3, x)) for x in (1.0, 50.0, 2.0)]
    outcomes = node(export({"step": (step, np.ones(3))}, {"w": w}), calls)
    assert [x.values[0][0] for x in outcomes] == [2, 2, 4]
    assert [bool(x.error) for x in outcomes] == [False, True, False]


def test_what_one_function_assigns_another_reads(node):
    state = SimpleNamespace(level=1.0, totals=np.zeros(2))

    def write(x):
        state.level = x
        state.totals += x

    def read():
        return state.totals * state.level

    def restore():
        state.level = 1.0

    exported = export({"read": (read,), "write": (write, 0.0), "restore": (restore,)})
    calls = [("write", 2.0), ("write", 3.0), ("read",), ("restore",), ("read",)]
    outcomes = node(exported, calls)
    assert [outcomes[i].results[0].tolist() for i in (2, 4)] == [[15, 15], [5, 5]]
    assert (state.level, state.totals.tolist()) == (1, [0, 0])


def from_none(state, x):
    state.total = x * 1 if state.total is None else state.total + x
    return state.total


def from_a_missing_attribute(state, x):
    state.other = getattr(state, "other", 0) + x
    return state.other


def from_a_missing_key(state, x):
    if "total" not in state.table:
        state.table["total"] = np.zeros(3)
    state.table["total"] = state.table["total"] + x
    return state.table["total"]


def from_a_default(state, x):
    state.table[0] = state.table.get(0, 0) + x
    return state.table[0]


def from_a_number(state, x):
    state.number = state.number + x
    return state.number


@pytest.mark.parametrize(
    "add", [from_none, from_a_missing_attribute, from_a_missing_key, from_a_default, from_a_number]
)
def test_state_made_by_the_first_call_is_refused_until_after_it(node, add):
    state = SimpleNamespace(total=None, table={}, number=0.0)

    def function(x):
        return add(state, x)

    with pytest.raises(CompileError, match="for a later call to read"):
        export({"f": (function, np.ones(3))})
    function(np.ones(3))
    agree(node, function, *[[np.ones(3)]] * 3)


def test_gradients_that_add_up_over_calls_are_refused():
    w = Value(np.ones(3))
    for _ in range(2):
        with pytest.raises(CompileError, match="begin with zero_grad"):
            export({"f": (lambda x: ((w * x).sum().backward(), w.grad), np.ones(3))})
        w.grad = np.ones(3)


@pytest.mark.parametrize(
    ("criterion", "target", "unusual"),
    [
        (lambda z, y: F.binary_cross_entropy(ag.sigmoid(z), y), np.eye(3), (60, np.eye(3))),
        (lambda z, y: F.binary_cross_entropy(z.softmax(1), y), np.eye(3), (8, np.eye(3))),
        (F.cross_entropy, np.array([0, 1, 2]), (1, np.array([0, -100, 2]))),
        (F.cross_entropy, np.array([0, 1, 2]), (1, np.array([0, 3, 2]))),
        (lambda z, y: F.layer_norm(z, 3) * y, np.eye(3), (1e200, np.eye(3))),
    ],
    ids=["saturated", "rounded", "ignored label", "bad label", "overflow"],
)
def test_one_program_covers_what_takes_native_code_two(node, criterion, target, unusual):
    def function(z, y):
        return with_gradients(lambda z: criterion(z, y))(z)

    z = np.random.default_rng(0).normal(size=(3, 3))
    agree(node, function, (z, target), (z * unusual[0], unusual[1]))


def test_a_network_of_single_numbers(node):
    weights = [Value(0.1 * i - 2) for i in range(40)]
    optimizer = nn.optim.Adam(weights, lr=0.01)
    step = step_of(
        lambda x: sum((w * x).tanh() for w in weights), lambda p, y: (p - y) ** 2, optimizer
    )
    exported = export({"step": (step, 0.0, 0.0)}, {str(i): w for i, w in enumerate(weights)})
    batches = np.random.default_rng(0).normal(size=(20, 2)).tolist()
    outcomes = node(exported, [("step", *batch) for batch in batches])
    assert_close([x.results[0] for x in outcomes], [step(*batch) for batch in batches])
    assert_close(outcomes[-1].values, weights)


class Gate(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.pitch = nn.Parameter(np.linspace(0.5, 2, width, dtype=np.float32))

    def forward(self, x):
        return x * ag.sin(x * self.pitch) + (abs(x) + 1) ** 0.3


class Signum(nn.optim.Optimizer):
    moments = ("average",)

    def update(self, g, bundle, lr, group):
        average = bundle.moment("average")
        average.data += 0.1 * (g - average.data)
        return lr * np.tanh(average.data)


class ByHand:
    """Adam, with state in plain attributes: a count, and arrays replaced or written into."""

    def __init__(self, parameters):
        self.parameters, self.t = list(parameters), 0
        self.m, self.v = ([np.zeros_like(p.data) for p in self.parameters] for _ in range(2))

    def zero_grad(self):
        for p in self.parameters:
            p.grad = None

    def step(self):
        self.t += 1
        for i, (p, v) in enumerate(zip(self.parameters, self.v, strict=True)):
            self.m[i] = 0.9 * self.m[i] + 0.1 * p.grad
            v += 0.01 * (p.grad**2 - v)
            p.data -= (
                0.01 * self.m[i] / (1 - 0.9**self.t) / (np.sqrt(v / (1 - 0.99**self.t)) + 1e-3)
            )


def between(*layers):
    return nn.Sequential(nn.Linear(4, 8), *layers, nn.Linear(8, 3))


def sgd(parameters):
    return nn.optim.SGD(parameters, lr=0.05, momentum=0.9)


TRAINING = {
    "dropout": (lambda: between(nn.GELU(), nn.Dropout(0.3)), nn.optim.AdamW),
    "batch norm": (lambda: between(nn.BatchNorm1d(8), nn.SiLU()), sgd),
    "layer norm": (lambda: between(nn.LayerNorm(8), nn.ELU()), nn.optim.RMSprop),
    "embedding": (
        lambda: nn.Sequential(nn.Embedding(5, 2), nn.Flatten(), nn.Linear(8, 3)),
        nn.optim.Adagrad,
    ),
    "own layer": (lambda: between(Gate(8)), nn.optim.Adam),
    "own optimizer": (lambda: between(nn.Tanh()), lambda ps: Signum(ps, {"lr": 0.1})),
    "plain state": (lambda: between(nn.Tanh()), ByHand),
}


def step_of(model, criterion, optimizer):
    def step(x, y):
        optimizer.zero_grad()
        loss = criterion(model(x), y)
        loss.backward()
        optimizer.step()
        return loss

    return step


@pytest.mark.parametrize("name", TRAINING)
def test_a_hundred_steps_and_then_a_prediction(node, name):
    ag.manual_seed(0)
    rng, model = np.random.default_rng(0), TRAINING[name][0]()
    step = step_of(model, nn.CrossEntropyLoss(), TRAINING[name][1](model.parameters()))
    xs = rng.integers(5, size=(100, 10, 4)).astype(np.int32 if name == "embedding" else np.float32)
    batches = list(zip(xs, xs.argmax(-1) % 3, strict=True))

    def predict(x):
        model.eval()
        scores = model(x)
        model.train()
        return scores

    before = copy.deepcopy((model.state_dict(), ag.random.get_state()))
    functions = {"step": (step, *batches[0]), "predict": (predict, xs[0])}
    exported = export(functions, dict(model.named_parameters()))
    np.testing.assert_equal((model.state_dict(), ag.random.get_state()), before)
    assert all(p.raw_grad is None for p in model.parameters())

    *steps, last = node(exported, [*(("step", *batch) for batch in batches), ("predict", xs[1])])
    assert_close([x.results[0] for x in steps], [step(*batch) for batch in batches])
    assert_close(last.values, list(model.parameters()))
    assert_close(last.results, predict(xs[1]))
