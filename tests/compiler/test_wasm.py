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
from autograd.compiler.wasm import export
from autograd.errors import CompileError, DataError
from autograd.nests import leaves

# These would need NumPy's sorting, or LAPACK.
REFUSED = {
    "sort": "sort",
    "det": "det",
    "det of a stack": "det",
    "inv": "inv",
    "solve": "solve",
    "solve a stack": "solve",
    "cofactor": "cofactor",
}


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
        except (DataError, IndexError):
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
    if sample.name in REFUSED:
        with pytest.raises(CompileError, match=f"f uses {REFUSED[sample.name]}, which needs NumPy"):
            export({"f": (function, *calls[0])})
    else:
        agree(node, function, *calls, with_special_values(calls[1]))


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
