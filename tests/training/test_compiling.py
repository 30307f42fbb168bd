"""When `fit` compiles, and when it gives a new model the program of an earlier one."""

import gc
import random
import weakref

import numpy as np
import pytest

import autograd
import nn
from autograd.compiler import reuse
from autograd.compiler.capture.trace import Trace

X, Y = nn.datasets.spirals(60, seed=0)
LONG = 15  # epochs of two batches, with the threshold below
OUTSIDE = {"scale": 1.0}


def usual():
    return nn.Sequential(nn.Linear(2, 8), nn.Tanh(), nn.Dropout(0.1), nn.Linear(8, 3))


def run(make=usual, seed=0, lr=0.01, criterion=None, data=(X, Y), **options):
    autograd.manual_seed(seed)
    net = make()
    optimizer = nn.optim.Adam(net.parameters(), lr=lr)
    options = {"epochs": LONG, "batch_size": 30, **options}
    return nn.fit(net, criterion or nn.CrossEntropyLoss(), optimizer, data, **options), net


def outcome(*args, **options):
    history, net = run(*args, **options)
    return dict(history), net.state_dict()


def assert_as_eager(*args, **options):
    history = run(*args, **options)[0]
    assert history.compiled
    expected = run(*args, **options, compile=False)[0]
    np.testing.assert_allclose(history.loss, expected.loss, rtol=2e-3)


@pytest.fixture(autouse=True)
def low_threshold(monkeypatch):
    monkeypatch.setattr("nn.training.loop.WORTH_COMPILING", 3 * LONG)


@pytest.fixture
def traces(monkeypatch):
    """A list that gets an item for each trace, in a process that knows no model yet."""
    reuse._templates.clear()
    calls, original = [], Trace.run
    monkeypatch.setattr(Trace, "run", lambda *args: calls.append(1) or original(*args))
    return calls


def test_a_short_job_is_not_compiled_whatever_came_before(monkeypatch):
    monkeypatch.undo()
    assert run(epochs=200)[0].compiled
    assert not run(epochs=5)[0].compiled
    np.testing.assert_equal(outcome(epochs=5), outcome(epochs=5, compile=False))


def test_an_epoch_at_a_time_ends_up_compiled(traces):
    net = usual()
    optimizer = nn.optim.SGD(net.parameters(), lr=0.1)
    compiled = [
        nn.fit(net, nn.CrossEntropyLoss(), optimizer, (X, Y), epochs=1, batch_size=30).compiled
        for _ in range(LONG)
    ]
    assert not compiled[0] and compiled[-1] and compiled == sorted(compiled)
    assert len(traces) == 1


@pytest.mark.parametrize("parts", [(3, 6), (3, LONG), (2, 5, LONG), (LONG - 1, LONG)])
def test_a_run_in_parts_is_the_whole_run(parts, tmp_path):
    options = {"validation": 0.25, "batch_size": 23, "patience": LONG}
    seen = []
    for seed, epochs in enumerate(parts):
        resumed = outcome(
            seed=seed,
            epochs=epochs,
            checkpoint=tmp_path / "run",
            resume=True,
            callback=lambda history: seen.append(history.epochs),
            **options,
        )
    np.testing.assert_equal(resumed, outcome(epochs=parts[-1], **options))
    assert seen == list(range(1, parts[-1] + 1))


@pytest.mark.parametrize("change", [{"lr": 0.001}, {"data": (-X, Y)}])
def test_epochs_are_not_done_again_under_other_conditions(change, tmp_path):
    options = {"checkpoint": tmp_path / "run", "resume": True}
    first = run(epochs=3, **options)[0]
    whole = run(**options, **change, callback=lambda history: history.epochs == 5)[0]
    assert whole.compiled and whole.loss[:3] == first.loss
    assert whole.lr == [0.01] * 3 + [change.get("lr", 0.01)] * 2


class WarmingLoss(nn.Module):
    def __init__(self):
        self.steps = 0.0
        self.register_buffer("center", np.zeros(3, np.float32))

    def forward(self, scores, labels):
        self.steps += 1
        self.center.data = 0.9 * self.center.data + 0.1 * scores.data.mean(0)
        penalty = ((scores - self.center) ** 2).mean()
        return nn.functional.cross_entropy(scores, labels) + self.steps / 100 * penalty


@pytest.mark.parametrize("parts", [(2, 4), (3, LONG)])
def test_a_loss_with_state_resumes(parts, tmp_path):
    for epochs in parts:
        options = {"epochs": epochs, "checkpoint": tmp_path / "run", "resume": True}
        resumed = outcome(criterion=WarmingLoss(), **options)
    np.testing.assert_equal(resumed, outcome(criterion=WarmingLoss(), epochs=parts[-1]))


def test_a_failed_epoch_leaves_the_loss_as_it_was():
    criterion, labels = WarmingLoss(), np.append(Y[:-1], 9)
    with pytest.raises(ValueError, match="label 9"):
        run(criterion=criterion, data=(X, labels), epochs=1, shuffle=False)
    assert criterion.steps == 0 and not criterion.center.data.any()


def test_saved_epochs_stand_if_a_step_changes_what_cannot_be_put_back(tmp_path):
    def counting_loss():
        steps = 0.0

        def loss(scores, labels):
            nonlocal steps
            steps += 1
            return nn.functional.cross_entropy(scores, labels) * steps

        return loss

    options = {"checkpoint": tmp_path / "run", "resume": True}
    first = run(criterion=counting_loss(), epochs=3, **options)[0]
    assert run(criterion=counting_loss(), **options)[0].loss[:3] == first.loss


def test_columns_are_matched_by_name_after_epochs_are_done_again(tmp_path):
    frame = pytest.importorskip("pandas").DataFrame(X, columns=["a", "b"])
    for epochs in 3, LONG:
        net = run(data=(frame, Y), epochs=epochs, checkpoint=tmp_path / "run", resume=True)[1]
    np.testing.assert_equal(nn.predict(net, frame[["b", "a"]]), nn.predict(net, frame))


@pytest.mark.parametrize("kind", [np.random.default_rng, np.random.RandomState, random.Random])
@pytest.mark.parametrize("epochs", [4, LONG])
def test_a_generator_made_in_training_resumes(kind, epochs, tmp_path):
    class Lazy(nn.Linear):
        def forward(self, x):
            if not hasattr(self, "rng"):
                self.rng = kind(0)
            return super().forward(x + self.rng.random())

    def part(name, epochs):
        stop = lambda history: history.epochs == 6  # noqa: E731
        options = {"checkpoint": tmp_path / name, "resume": True, "callback": stop}
        return outcome(lambda: Lazy(2, 3), epochs=epochs, **options)

    part("broken", 2), part("broken", 3)
    np.testing.assert_equal(part("broken", epochs), part("whole", epochs))


def test_a_kept_result_that_another_branch_reads():
    class Late(nn.Linear):
        remembers = False

        def earlier(self):
            return self.h

        def forward(self, x):
            out = super().forward(x)
            if self.remembers:
                out = out + 0.1 * self.earlier()
            self.h = out
            return out

    def losses(compile):
        Late.remembers = False

        def callback(history):
            Late.remembers = history.epochs >= 2
            return history.epochs == 4

        return run(lambda: Late(2, 3), callback=callback, compile=compile)[0].loss

    assert losses(None) == losses(False)


def test_a_kept_result_that_no_branch_reads_is_compiled():
    class Keeps(nn.Linear):
        def forward(self, x):
            self.h = super().forward(x)
            if x.ndim != 2:
                raise ValueError("pass a batch")
            return self.h

        def show(self):
            return self.h.data

    assert_as_eager(lambda: Keeps(2, 3))


def test_a_new_model_is_not_traced_and_gets_the_same_bits(traces):
    first, net = outcome(batch_size=25), run(seed=1, lr=0.02, batch_size=25)[1]
    weights = net.state_dict()
    np.testing.assert_equal(outcome(batch_size=25), first)
    assert_as_eager(seed=2, lr=0.003, batch_size=25)
    assert len(traces) == 1  # for full batches and the short one alike
    np.testing.assert_equal(net.state_dict(), weights)


def test_no_model_is_kept_alive(traces):
    nets = [run(seed=seed)[1] for seed in (0, 1)]
    references = [weakref.ref(x) for net in nets for x in (net, net[0].weight.data)]
    del nets
    gc.collect()
    assert not any(x() is not None for x in references)


class Varied(nn.Module):
    def __init__(self, scale=1.0, shift=(0.0, 0.0), act=autograd.tanh, tied=False, frozen=False):
        self.first, self.second, self.last = nn.Linear(2, 2), nn.Linear(2, 2), nn.Linear(2, 3)
        self.options, self.shift = {"scale": [scale]}, np.array(shift, np.float32)
        self.act = lambda x: act(x)
        self.first.requires_grad_(not frozen)
        if tied:
            self.second.weight = self.first.weight

    def forward(self, x):
        x = self.act(self.first(x + self.shift)) * self.options["scale"][0]
        return self.last(self.second(x)) * OUTSIDE["scale"]


@pytest.mark.parametrize(
    "change",
    [
        {"scale": 3.0},
        {"shift": (1.0, 0.0)},
        {"act": autograd.sin},
        {"tied": True},
        {"frozen": True},
    ],
)
def test_a_model_that_differs_is_traced(change, traces):
    run(Varied), run(Varied)
    assert len(traces) == 1
    assert_as_eager(lambda: Varied(**change))


def test_a_shared_program_keeps_its_guards(traces, monkeypatch):
    run(Varied)
    nets = []

    def make():
        nets.append(Varied())
        return nets[-1]

    def callback(history):
        nets[-1].options["scale"][0] = 1.0 if history.epochs < 5 else 2.0

    assert_as_eager(make, callback=callback)
    monkeypatch.setitem(OUTSIDE, "scale", 0.5)
    assert_as_eager(Varied)


@pytest.mark.parametrize("holder", [list, tuple])
def test_a_model_that_is_also_read_through_a_global(holder, traces, monkeypatch):
    def criterion(scores, labels):
        return nn.functional.cross_entropy(scores, labels) + (OUTSIDE["weights"][0] ** 2).sum()

    def penalised():
        net = usual()
        monkeypatch.setitem(OUTSIDE, "weights", holder(net.parameters()))
        return net

    run(penalised, criterion=criterion)
    assert_as_eager(usual, criterion=criterion)  # the penalty is still on the first model
    assert_as_eager(penalised, criterion=criterion)


def test_a_callback_can_let_several_epochs_run_at_once():
    seen = []

    def callback(history):
        seen.append(history.epochs)

    callback.epochs_at_once = 6
    run(compile=True, callback=callback)
    assert seen == [1, 7, 13, 15]


class FocalLoss(nn.Module):
    def __init__(self, power):
        self.power = power

    def forward(self, scores, labels):
        losses = nn.functional.cross_entropy(scores, labels, reduction="none")
        return (1 - autograd.exp(-losses)) ** self.power * losses


def test_a_setting_that_changed_in_an_earlier_run_leaves_no_mark(traces):
    """A power that is built in rounds differently from one that is read on each call."""

    def annealed():
        criterion = FocalLoss(2.0)
        return outcome(criterion=criterion, callback=lambda _: setattr(criterion, "power", 3.0))

    alone = outcome(criterion=FocalLoss(3.0))
    reuse._templates.clear()
    first = annealed()
    np.testing.assert_equal(outcome(criterion=FocalLoss(3.0)), alone)
    traces.clear()
    np.testing.assert_equal(annealed(), first)
    assert not traces
