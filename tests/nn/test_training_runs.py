"""Every layer, loss, optimizer and schedule, over a run: against PyTorch, and compiled.

PyTorch's results are kept in pytorch.json, so that they are checked where it is not installed.
After changing the runs, write it anew with `python tests/nn/test_training_runs.py`.
"""

import json
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import autograd
import nn

ROWS, CLASSES = 12, 4
WEIGHTS = np.array([0.5, 2.0, 1.0, 3.0])
TARGETS = {
    "real": lambda rng: rng.normal(size=(ROWS, CLASSES)),
    "unit": lambda rng: rng.dirichlet(np.ones(CLASSES), ROWS),
    "signs": lambda rng: rng.choice([-1.0, 1.0], (ROWS, CLASSES)),
    "labels": lambda rng: rng.integers(CLASSES, size=ROWS),
    "gaps": lambda rng: rng.choice([-100, *range(CLASSES)], ROWS),
}


@dataclass
class Run:
    """Each part is Python source, so that either library can build it, and it names its test."""

    middle: str = "nn.Tanh()"
    loss: str = "nn.MSELoss()"
    target: str = "real"
    optimizer: str = "SGD(params, lr=0.01)"
    schedule: str = "None"
    first: str = "nn.Linear(5, 6)"
    last: str = "nn.Identity()"
    clip: str = "None"
    theirs: str = ""  # the loss of each element in PyTorch, where it has no such class

    def __repr__(self):
        changed = [x for name, x in vars(self).items() if x != getattr(Run, name)]
        return " ".join(changed) or "plain"

    def batches(self, count):
        rng = np.random.default_rng(0)
        for _ in range(count):
            x = (
                rng.integers(7, size=(ROWS, 2))
                if "Emb" in self.first
                else rng.normal(size=(ROWS, 5))
            )
            yield x, TARGETS[self.target](rng)

    def build(self, nn, optim, weights, loss=None):
        names = {"nn": nn, "w": weights, **vars(optim), **vars(optim.lr_scheduler)}
        layers = f"{self.first}, {self.middle}, nn.Linear(6, 4), {self.last}"
        net = eval(f"nn.Sequential({layers})", names).double()
        names["params"] = list(net.parameters())
        names["opt"] = opt = eval(self.optimizer, names)
        criterion, clip = eval(loss or self.loss, names), eval(f"lambda: {self.clip}", names)

        def step(x, y):
            loss = criterion(net(x), y).sum()
            opt.zero_grad()
            loss.backward()
            clip()
            opt.step()
            return loss

        return SimpleNamespace(net=net, opt=opt, step=step, schedule=eval(self.schedule, names))


def train(built, batches):
    losses = []
    for x, y in batches:
        losses.append(built.step(x, y).item())
        if built.schedule is not None:
            built.schedule.step(*losses[-1:] * hasattr(built.schedule, "patience"))
    return losses


LAYERS = [
    *(
        Run(f"nn.{layer}")
        for layer in [
            *("Tanh()", "Sigmoid()", "ReLU()", "LeakyReLU(0.1)", "LeakyReLU(2.0)", "SiLU()"),
            *("ELU()", "ELU(0.5)", "GELU()", "GELU('tanh')", "Softplus()", "Softplus(2, 1)"),
            *("Softmax(1)", "Softmax(0)", "LogSoftmax(1)", "Threshold(0.1, -1)", "Dropout(0.0)"),
            *("LayerNorm(6)", "LayerNorm(6, bias=False)", "LayerNorm([6], 0.1, False)"),
            *("BatchNorm1d(6)", "BatchNorm1d(6, momentum=None)", "BatchNorm1d(6, affine=False)"),
            *("BatchNorm1d(6, track_running_stats=False)", "Linear(6, 6, bias=False)"),
            *("LeakyReLU()", "LogSoftmax(0)", "LayerNorm(6, 0.1)", "BatchNorm1d(6, 0.1, 0.3)"),
        ]
    ),
    Run(first="nn.Embedding(7, 3), nn.Flatten()"),
    Run(first="nn.Embedding(7, 3, padding_idx=-1), nn.Flatten()"),
    Run(first="nn.Embedding(7, 5), nn.Linear(5, 3), nn.BatchNorm1d(2), nn.Flatten()"),
    Run(first="nn.Embedding(7, 3), nn.LayerNorm((2, 3)), nn.Flatten()"),
]
SIGMOID, LOG_SOFTMAX = {"last": "nn.Sigmoid()"}, {"last": "nn.LogSoftmax(1)"}
LOSSES = [
    Run(loss=f"nn.{name}({settings}reduction={reduction!r})", target=target, **more)
    for reduction in ("mean", "sum", "none")
    for name, settings, target, more in [
        ("MSELoss", "", "real", {}),
        ("L1Loss", "", "real", {}),
        ("HuberLoss", "", "real", {}),
        ("HuberLoss", "delta=0.7, ", "real", {}),
        ("SquaredErrorLoss", "", "real", {"theirs": "(z - y) ** 2 / 2"}),
        ("HingeLoss", "", "signs", {"theirs": "(1 - y * z).relu()"}),
        ("PerceptronLoss", "", "signs", {"theirs": "(-y * z).relu()"}),
        ("BCELoss", "", "unit", SIGMOID),
        ("BCELoss", "w, ", "unit", {"last": "nn.Softmax(1)"}),
        ("BCEWithLogitsLoss", "", "unit", {}),
        ("BCEWithLogitsLoss", "w / 3, pos_weight=w, ", "unit", {}),
        ("NLLLoss", "", "labels", LOG_SOFTMAX),
        ("NLLLoss", "w, ignore_index=2, ", "labels", LOG_SOFTMAX),
        ("CrossEntropyLoss", "", "labels", {}),
        ("CrossEntropyLoss", "", "gaps", {}),
        ("CrossEntropyLoss", "", "unit", {}),
        ("CrossEntropyLoss", "ignore_index=1, ", "labels", {}),
        ("CrossEntropyLoss", "w, label_smoothing=0.2, ", "gaps", {}),
        ("CrossEntropyLoss", "w, label_smoothing=0.2, ", "unit", {}),
    ]
]
GROUPS = "[{'params': params[:3], 'lr': 0.02, 'weight_decay': 0.1}, {'params': params[3:]}]"
OPTIMIZERS = [
    Run(optimizer=optimizer)
    for optimizer in [
        "SGD(params)",
        "SGD(params, 0.05, 0.9)",
        "SGD(params, 0.05, 0.9, dampening=0.3, weight_decay=0.1)",
        "SGD(params, 0.05, 0.9, nesterov=True)",
        "Adagrad(params)",
        "Adagrad(params, 0.1, lr_decay=0.1, weight_decay=0.1, initial_accumulator_value=0.5)",
        "RMSprop(params)",
        "RMSprop(params, 0.003, 0.9, weight_decay=0.1, momentum=0.5, centered=True)",
        "Adam(params)",
        "Adam(params, 0.01, (0.8, 0.9), 1e-3, weight_decay=0.1, amsgrad=True)",
        "AdamW(params)",
        f"AdamW({GROUPS})",
        "AdamW(params, 0.01, (0.8, 0.9), 1e-3, 0.3, True)",
        "Adam(params, weight_decay=0.3, decoupled_weight_decay=True)",
        "Adagrad(params, eps=0.1)",
        "RMSprop(params, eps=0.1)",
        *(
            f"{name}(params, 0.002, weight_decay=0.1, maximize=True)"
            for name in ("SGD", "Adagrad", "RMSprop", "Adam", "AdamW")
        ),
        "SGD([{'params': params[:2], 'maximize': True}, {'params': params[2:]}], momentum=0.9)",
    ]
]
SCHEDULES = [
    Run(optimizer=f"Adam({GROUPS})", schedule=schedule)
    for schedule in [
        "StepLR(opt, 3, 0.5)",
        "StepLR(opt, 9)",
        "CosineAnnealingLR(opt, 7)",
        "ReduceLROnPlateau(opt)",
        "ReduceLROnPlateau(opt, patience=0, threshold=0.2, min_lr=[1e-3, 0], eps=1e-5)",
        "ExponentialLR(opt, 0.9)",
        "CosineAnnealingLR(opt, 11, 1e-4)",
        "ReduceLROnPlateau(opt, patience=1, factor=0.5, cooldown=2, min_lr=1e-4)",
        "ReduceLROnPlateau(opt, 'max', 0.5, 2, 0.1, 'abs')",
    ]
]
CLIPS = [
    Run(clip="nn.utils.clip_grad_norm_(params, 0.7)"),
    Run(clip="nn.utils.clip_grad_norm_(params, 0.2, 'inf')"),
    Run(clip="nn.utils.clip_grad_norm_(params, 3, 1)"),
    Run(clip="nn.utils.clip_grad_value_(params, 0.05)"),
]
RUNS = LAYERS + LOSSES + OPTIMIZERS + SCHEDULES + CLIPS


def ours(run):
    autograd.manual_seed(0)
    return run.build(nn, nn.optim, WEIGHTS)


def assert_same_state(net, other, **tolerance):
    assert list(net.state_dict()) == list(other.state_dict())
    for name, array in net.state_dict().items():
        np.testing.assert_allclose(array, other.state_dict()[name], err_msg=name, **tolerance)


TABLE = Path(__file__).with_name("pytorch.json")


def fingerprint(run, built, tensor):
    """Three sums over a run of fifty steps: its losses, its last state, and outputs in eval mode.

    Each term has a random weight, so that errors do not cancel.
    """
    rng = np.random.default_rng(1)
    state = built.net.state_dict()
    for name, p in built.net.named_parameters():
        state[name] = tensor(rng.uniform(-0.6, 0.6, tuple(p.shape)))
    built.net.load_state_dict(state)
    batches = [tuple(map(tensor, batch)) for batch in run.batches(50)]
    losses = train(built, batches)
    state = np.concatenate([np.asarray(x) for x in built.net.state_dict().values()], axis=None)
    outputs = np.ravel(built.net.eval()(batches[0][0]).tolist())
    return [float(x @ rng.uniform(0.5, 1.5, len(x))) for x in (losses, state, outputs)]


def pytorchs_fingerprint(run):
    torch = pytest.importorskip("torch")
    reduce = "mean" if "mean" in run.loss else "sum"
    loss = run.theirs and f"lambda z, y: ({run.theirs}).{reduce}()"
    built = run.build(torch.nn, torch.optim, torch.tensor(WEIGHTS), loss)
    return fingerprint(run, built, torch.tensor)


@pytest.fixture(scope="module")
def table():
    return json.loads(TABLE.read_text())


@pytest.mark.parametrize("run", RUNS, ids=repr)
def test_fifty_steps_match_pytorch(run, table):
    assert fingerprint(run, ours(run), np.asarray) == pytest.approx(table[repr(run)], rel=1e-9)


@pytest.mark.peer
@pytest.mark.parametrize("run", RUNS, ids=repr)
def test_the_table_holds_pytorchs_results(run, table):
    assert pytorchs_fingerprint(run) == pytest.approx(table[repr(run)], rel=1e-9)


@pytest.mark.peer
@pytest.mark.parametrize("run", OPTIMIZERS + SCHEDULES[:1], ids=repr)
@pytest.mark.parametrize("pause", [0, 3])
def test_a_run_carries_on_from_pytorchs_state(run, pause):
    torch = pytest.importorskip("torch")
    mine, theirs = ours(run), run.build(torch.nn, torch.optim, None)
    batches = list(run.batches(pause + 2))
    tensors = [map(torch.tensor, batch) for batch in batches]
    train(theirs, tensors[:pause])
    mine.net.load_state_dict(theirs.net.state_dict())
    mine.opt.load_state_dict(theirs.opt.state_dict())
    train(mine, batches[pause:])
    train(theirs, tensors[pause:])
    assert_same_state(mine.net, theirs.net, rtol=1e-9)


@pytest.mark.peer
def test_names_and_repr_are_pytorchs():
    torch = pytest.importorskip("torch")

    def model(nn):
        inner = nn.Sequential(nn.Flatten(), nn.Linear(4, 3), nn.ReLU(), nn.Linear(3, 2, bias=False))
        return nn.Sequential(OrderedDict(body=inner, again=inner, head=nn.Embedding(5, 2)))

    mine, theirs = model(nn), model(torch.nn)
    assert repr(mine) == repr(theirs)
    assert list(mine.state_dict()) == list(theirs.state_dict())
    assert list(dict(mine.named_modules())) == list(dict(theirs.named_modules()))
    assert list(dict(mine.named_parameters())) == list(dict(theirs.named_parameters()))


OWN = [Run("nn.Dropout(0.3)"), Run("nn.Sign()"), Run("nn.Threshold(0.2)")]


@pytest.mark.parametrize(
    "run",
    [
        pytest.param(run, marks=[pytest.mark.slow] * bool(position % 8))
        for position, run in enumerate(OWN + RUNS)
    ],
    ids=repr,
)
@pytest.mark.parametrize("dtype, tolerance", [(np.float64, 1e-9), (np.float32, 2e-4)])
def test_compiled_steps_give_the_eager_result(run, dtype, tolerance):
    pytest.importorskip("llvmlite")
    results = []
    for wrap in (lambda step: step), autograd.compile:
        built = ours(run)
        built.net.to(dtype)
        built.step = wrap(built.step)
        results.append((train(built, run.batches(8)), built))
    (expected, eager), (losses, compiled) = results
    np.testing.assert_allclose(losses, expected, rtol=tolerance)
    assert_same_state(compiled.net, eager.net, rtol=tolerance, atol=tolerance)
    assert compiled.step.traces == 1, compiled.step.retraces


@pytest.mark.parametrize("run", OPTIMIZERS + SCHEDULES, ids=repr)
@pytest.mark.parametrize("pause", [0, 7])
def test_a_run_resumes_bit_for_bit(run, pause, tmp_path):
    batches = list(run.batches(14))
    unbroken, first, second = ours(run), ours(run), ours(run)
    expected = train(unbroken, batches)
    train(first, batches[:pause])
    train(second, batches[-3:])  # a state that loading must replace
    parts = ["net", "opt", "schedule"][: 2 + (first.schedule is not None)]
    nn.save({part: getattr(first, part).state_dict() for part in parts}, tmp_path / "run")
    for part, state in nn.load(tmp_path / "run").items():
        getattr(second, part).load_state_dict(state)
    assert train(second, batches[pause:]) == expected[pause:]
    assert_same_state(second.net, unbroken.net, rtol=0)


if __name__ == "__main__":
    rows = (f"{json.dumps(repr(run))}: {pytorchs_fingerprint(run)}" for run in RUNS)
    TABLE.write_text("{\n" + ",\n".join(rows) + "\n}\n")
