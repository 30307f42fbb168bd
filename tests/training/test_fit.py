import copy
import gc
import io
import pickle
import signal
import sys
import weakref

import cloudpickle
import numpy as np
import pandas as pd
import pytest

import autograd
import nn
from autograd import CompileError, DataError, GradwalkError
from autograd.compiler.capture.trace import Trace
from nn.data import DataLoader, Dataset

X, Y = nn.datasets.spirals(50, seed=0)
both_ways = pytest.mark.parametrize("compile", [False, True], ids=["eager", "compiled"])


def classifier(*middle, lr=0.05):
    autograd.manual_seed(0)
    net = nn.Sequential(nn.Linear(2, 8), *middle, nn.Tanh(), nn.Linear(8, 3))
    return net, nn.CrossEntropyLoss(), nn.optim.Adam(net.parameters(), lr=lr)


@pytest.fixture(autouse=True)
def every_job_is_long(monkeypatch):
    monkeypatch.setattr("nn.training.loop.WORTH_COMPILING", 0)


def line(lr, criterion=None):
    """y = w x, from w = 1."""
    net = nn.Linear(1, 1, bias=False)
    net.weight.data = 1.0
    return net, criterion or nn.MSELoss(), nn.optim.SGD(net.parameters(), lr=lr)


def state(net, _, optimizer):
    return net.state_dict(), optimizer.state_dict()


@both_ways
@pytest.mark.parametrize("batch_size", [10, 16, 64])
def test_fit_is_the_loop_that_one_would_write(compile, batch_size):
    net, criterion, optimizer = classifier(nn.Dropout(0.2))
    losses, accuracies = np.zeros((2, 4))
    for epoch in range(4):
        for x, y in DataLoader((X, Y), batch_size, shuffle=True):
            loss = criterion(scores := net(x), y)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses[epoch] += loss.item() * len(x) / 50
            accuracies[epoch] += (scores.argmax(1) == y).sum() / 50

    parts = classifier(nn.Dropout(0.2))
    history = nn.fit(*parts, (X, Y), epochs=4, batch_size=batch_size, compile=compile)
    assert history.compiled == compile
    np.testing.assert_allclose(history.loss, losses, rtol=1e-4)
    np.testing.assert_allclose(history["accuracy"], accuracies, rtol=1e-6)
    np.testing.assert_allclose(parts[0][0].weight.data, net[0].weight.data, atol=1e-4)


@both_ways
def test_frames_lists_and_data_sets_of_ones_own(compile):
    class Points(Dataset):
        def __len__(self):
            return 50

        def __getitem__(self, index):
            return X[index], Y[index]

    forms = (X, Y), [X.tolist(), Y.tolist()], (pd.DataFrame(X), pd.DataFrame(Y * 1.0)), Points()
    options = {"epochs": 2, "batch_size": 25, "validation": 0.5, "compile": compile}
    runs = [nn.fit(*classifier(), data, **options) for data in forms]
    for history in runs[1:]:
        np.testing.assert_allclose(pd.DataFrame(history), pd.DataFrame(runs[0]), rtol=1e-5)


@both_ways
def test_a_scalar_network_takes_the_step_that_its_rows_add_up_to(compile):
    net, rows, targets = nn.scalar.MLP(2, [2, 1], "tanh"), X[:4], [1.0, 0, 0, 1]
    outputs = [net(row) for row in rows]
    np.testing.assert_allclose(nn.predict(net, rows), [[z.data] for z in outputs], atol=1e-6)
    sum((z - t) ** 2 / 4 for z, t in zip(outputs, targets, strict=True)).backward()
    expected = [p.data - 0.1 * p.grad for p in net.parameters()]
    optimizer = nn.optim.SGD(net.parameters(), lr=0.1)
    nn.fit(net, nn.MSELoss(), optimizer, (rows, targets), epochs=1, compile=compile)
    np.testing.assert_allclose([p.data for p in net.parameters()], expected, atol=1e-6)


def test_a_loader_that_changes_its_batches_is_asked_for_them():
    class Doubling(DataLoader):
        def __iter__(self):
            return ((2 * x, y) for x, y in super().__iter__())

    assert nn.fit(*line(0), Doubling(([[1.0]], [0.0])), epochs=1).loss == [4]


def test_what_cannot_be_compiled_runs_eagerly_with_the_same_result():
    def run(**options):
        net, criterion, optimizer = classifier()
        seen = []

        def noting(scores, labels):
            seen.append(scores.mean().item())
            return criterion(scores, labels)

        return nn.fit(net, noting, optimizer, (X, Y), epochs=3, **options)

    assert not (history := run()).compiled
    assert history == run(compile=False)
    with pytest.raises(CompileError):
        run(compile=True)


def test_calling_fit_again_compiles_nothing_and_keeps_nothing_alive(monkeypatch):
    parts = classifier()
    first = nn.fit(*parts, (X, Y), batch_size=25)
    monkeypatch.setattr(Trace, "run", None)
    second = nn.fit(*parts, (X, Y), batch_size=25)
    assert first.compiled and second.compiled and second.loss[-1] < first.loss[-1]
    net = weakref.ref(parts[0])
    del parts
    gc.collect()
    assert net() is None


@pytest.mark.parametrize("copier", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_of_a_fitted_model_trains_on_its_own(copier):
    parts = classifier()
    options = {"epochs": 2, "batch_size": 25, "shuffle": False}
    nn.fit(*parts, (X, Y), **options)
    history = nn.fit(*copier(parts), (X, Y), **options)
    assert history == nn.fit(*parts, (X, Y), **options) == copier(history)


def test_a_compiled_step_survives_cloudpickle_with_its_model():
    net, criterion, optimizer = classifier()

    @autograd.compile
    def step(x, y):
        loss = criterion(net(x), y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss

    step(X, Y)
    far_net, far_step = pickle.loads(cloudpickle.dumps((net, step)))
    assert [far_step(X, Y).item() for _ in range(3)] == [step(X, Y).item() for _ in range(3)]
    np.testing.assert_equal(far_net.state_dict(), net.state_dict())


def test_validation_runs_in_eval_mode_and_modes_are_put_back():
    parts = classifier(nn.BatchNorm1d(8), nn.Dropout(0.5))
    net = parts[0].eval()
    history = nn.fit(*parts, (X[:40], Y[:40]), validation=(X[40:], Y[40:]), compile=False)
    assert not any(module.training for module in net.modules())
    assert net[1].running_mean.data.any()
    scores = net(X[40:])
    assert history.val_loss[-1] == pytest.approx(parts[1](scores, Y[40:]).item())
    assert history.val_accuracy[-1] == np.mean(scores.argmax(1) == Y[40:])
    np.testing.assert_array_equal(nn.predict(net.train(), X[40:]), scores.data)
    assert net[2].training


def test_a_callback_may_leave_the_model_in_eval_mode():
    def run(evaluates):
        parts = classifier(nn.Dropout(0.5))
        return nn.fit(
            *parts, (X, Y), callback=lambda _: evaluates and parts[0].eval(), compile=False
        )

    assert run(evaluates=True) == run(evaluates=False)


SCORES = np.array([[2.0, 0], [0, 1], [3, 0], [0, 1]])


@pytest.mark.parametrize(
    ("criterion", "outputs", "targets", "expected"),
    [
        (nn.CrossEntropyLoss(), SCORES, [0, 1, 1, 1], 0.75),
        (nn.CrossEntropyLoss(ignore_index=0), SCORES, [0, 1, 1, 1], 2 / 3),
        (nn.functional.cross_entropy, SCORES, [[0.9, 0.1]] * 4, 0.5),
        (nn.BCEWithLogitsLoss(), [[-1], [0.2], [0.3], [2]], [0, 1, 1, 0], 0.75),
        (nn.BCELoss(), [[0.1], [0.2], [0.3], [0.9]], [0, 1, 1, 0], 0.25),
        (nn.HingeLoss(), [[-1], [0.2], [0.3], [2]], [-1, 1, 1, -1], 0.75),
        (nn.MSELoss(), [[1.0]], [1], None),
    ],
)
def test_accuracy_follows_the_loss(criterion, outputs, targets, expected):
    measures = nn.evaluate(nn.Identity(), criterion, (outputs, targets))
    assert measures.get("accuracy") == pytest.approx(expected)


@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
def test_the_loss_is_reported_per_example(reduction):
    data = np.arange(1.0, 6)[:, None], np.zeros(5)
    parts = line(0, nn.MSELoss(reduction=reduction))
    history = nn.fit(*parts, data, epochs=1, batch_size=2, validation=data, compile=False)
    assert history.loss == history.val_loss == pytest.approx([(1 + 4 + 9 + 16 + 25) / 5])


@both_ways
def test_early_stopping_keeps_the_best_weights(compile):
    # Each epoch halves w, and the validation data wants w = 0.25.
    parts, options = line(0.25), {"validation": ([[1.0]], [0.25]), "compile": compile}
    history = nn.fit(*parts, ([[1.0]], [0.0]), epochs=50, patience=3, **options)
    assert (history.epochs, history.best_epoch, parts[0].weight.item()) == (5, 2, 0.25)


@both_ways
def test_schedules_clipping_and_callbacks(compile):
    parts = line(0.125)
    history = nn.fit(
        *parts,
        ([[10.0]], [0.0]),
        scheduler=nn.optim.lr_scheduler.StepLR(parts[2], 1, 0.5),
        max_grad_norm=1.0,
        callback=lambda history: history.epochs == 3,
        compile=compile,
    )
    assert history.lr == [1 / 8, 1 / 16, 1 / 32]
    assert parts[0].weight.item() == pytest.approx(1 - sum(history.lr))


def test_a_plateau_schedule_watches_the_validation_loss():
    parts = line(0.25)
    plateau = nn.optim.lr_scheduler.ReduceLROnPlateau(parts[2], factor=0.5, patience=0)
    options = {"validation": ([[1.0]], [1.0]), "scheduler": plateau, "compile": False}
    assert nn.fit(*parts, ([[1.0]], [0.0]), epochs=3, **options).lr == [0.25, 0.25, 0.125]


@both_ways
def test_divergence_keeps_the_epochs_before_it(compile):
    # Each epoch multiplies w by −1024, and 1024¹⁴ is beyond float32.
    parts = line(512.5)
    with pytest.raises(nn.DivergenceError, match=r"(?s)epoch 8.*loss.*learning rate") as caught:
        nn.fit(*parts, ([[1.0]], [0.0]), epochs=100, compile=compile)
    assert caught.value.history.loss == [1024.0 ** (2 * k) for k in range(7)]
    assert parts[0].weight.item() == (-1024.0) ** 7


@both_ways
@pytest.mark.parametrize(
    ("lr", "criterion", "cause"),
    [
        (0.1, lambda z, t: (t - z).log().sum(), "log"),
        (0.1, lambda z, t: (z - 1).sqrt().sum(), "gradient of weight"),
        (3e38, nn.MSELoss(), "an update made weight"),
    ],
)
@pytest.mark.parametrize("rows", [1, 2])
def test_each_cause_is_named_and_the_weights_stay_finite(compile, lr, criterion, cause, rows):
    parts = line(lr, criterion)
    with pytest.raises(nn.DivergenceError, match=cause):
        nn.fit(*parts, ([[1.0]] * rows, [0.0] * rows), epochs=1, batch_size=1, compile=compile)
    assert parts[0].weight.item() == 1


@both_ways
@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ((X[:, :1], Y), {}, "feature"),
        ((X, Y[1:]), {}, "lengths differ"),
        ((X, np.r_[Y[:-1], 3]), {}, "3 is out of range"),
        ((X, np.r_[Y[:-1], -1]), {}, "-1 is out of range"),
        ((X, Y), {"validation": (X, Y + 1)}, "3 is out of range"),
        ((X, Y), {"validation": (X[:, :1], Y)}, "feature"),
        ((X, Y), {"validation": (X * np.nan, Y)}, "validation.*NaN"),
        ((X, Y), {"validation": 20}, "fraction"),
        ((X[:0], Y[:0]), {}, "empty"),
        (X, {}, "no targets"),
        ((X, Y), {"epochs": -1}, "epochs"),
        ((X, Y), {"max_grad_norm": -1}, "negative"),
        ((X, Y), {"resume": True}, "checkpoint"),
        (DataLoader((X, Y)), {}, "its own"),
    ],
)
def test_bad_input_changes_nothing(compile, data, options, message):
    parts = classifier()
    before = state(*parts)
    with pytest.raises(GradwalkError, match=message):
        nn.fit(*parts, data, batch_size=25, shuffle=False, compile=compile, **options)
    np.testing.assert_equal(state(*parts), before)


def test_parts_that_do_not_belong_together():
    net, criterion, optimizer = classifier()
    other = classifier()[2]
    with pytest.raises(DataError, match="none of this model's parameters"):
        nn.fit(net, criterion, other, (X, Y))
    with pytest.raises(DataError, match="scheduler"):
        nn.fit(net, criterion, optimizer, (X, Y), scheduler=nn.optim.StepLR(other, 1))
    with pytest.raises(DataError, match="Sequential, Adam, CrossEntropyLoss"):
        nn.fit(net, optimizer, criterion, (X, Y))
    with pytest.raises(DataError, match=r"CrossEntropyLoss\(\)"):
        nn.fit(net, nn.CrossEntropyLoss, optimizer, (X, Y))


def test_ctrl_c_in_the_middle_of_an_update_lets_it_finish():
    class Interrupted(nn.optim.SGD):
        def update(self, *args):
            signal.raise_signal(signal.SIGINT)
            return super().update(*args)

    net = nn.Linear(1, 1).eval()
    net.weight.data = 1.0
    net.bias.data = 0.0
    optimizer = Interrupted([net.weight], lr=0.25)
    with pytest.raises(KeyboardInterrupt):
        nn.fit(net, nn.MSELoss(), optimizer, ([[1.0]] * 9, [0] * 9), batch_size=1, compile=False)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert (net.weight.item(), net.training) == (0.5, False)


@pytest.mark.skipif(sys.platform == "win32", reason="needs an interval timer")
def test_ctrl_c_stops_native_code():
    parts = classifier()
    first = nn.fit(*parts, (X, Y), epochs=1, batch_size=25, compile=True)
    handler = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
            nn.fit(*parts, (X, Y), epochs=10**8, batch_size=25)
    finally:
        signal.signal(signal.SIGVTALRM, handler)
    assert nn.evaluate(*parts[:2], (X, Y))["loss"] < first.loss[0]
    assert nn.fit(*parts, (X, Y), epochs=1, batch_size=25).loss[0] < first.loss[0]


@pytest.mark.parametrize(("terminal", "verbose"), [(True, True), (True, False), (False, True)])
def test_only_a_terminal_gets_a_progress_bar(terminal, verbose, monkeypatch, capsys):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr("nn.progress.PAUSE", 0)
    nn.fit(*line(0.25), ([[1.0]], [0.0]), epochs=2, compile=False, verbose=verbose)
    assert not capsys.readouterr().out
    if terminal and verbose:
        assert "2/2  loss 0.25" in stream.getvalue() and stream.getvalue().endswith("\n")
    else:
        assert not stream.getvalue()


def test_falling_back_loads_no_random_batch_twice():
    class Noisy(Dataset):
        def __len__(self):
            return 50

        def __getitem__(self, index):
            return X[index] + np.random.randn(2), Y[index]

    def run(**options):
        np.random.seed(0)
        net, criterion, optimizer = classifier(nn.Dropout(0.2), lambda x: x / x.max().item())
        return nn.fit(net, criterion, optimizer, Noisy(), epochs=2, **options)

    assert run() == run(compile=False)


def test_frames_are_matched_by_column_name():
    frame = pd.DataFrame(X, columns=["a", "b"])
    swapped, options = frame[["b", "a"]], {"epochs": 2, "compile": False}
    expected = nn.fit(*classifier(), (X, Y), validation=(X, Y), **options)
    subset = nn.data.Subset((swapped, Y), range(50))
    for validation in (swapped, Y), DataLoader((swapped, Y)), subset:
        parts = classifier()
        assert nn.fit(*parts, (frame, Y), validation=validation, **options) == expected
    net, criterion, _ = parts
    np.testing.assert_array_equal(nn.predict(net, swapped), nn.predict(net, X))
    part = nn.data.random_split((swapped, Y), [1.0])[0]
    assert nn.evaluate(net, criterion, part)["loss"] == pytest.approx(expected.val_loss[-1])
    options["shuffle"] = False
    assert nn.fit(*copy.deepcopy(parts), (X, Y), **options) == nn.fit(
        *parts, (swapped, Y), **options
    )
    with pytest.raises(DataError, match=r"validation.*missing \['b'\], extra \['c'\]"):
        nn.fit(*parts, (frame, Y), validation=(frame.rename(columns={"b": "c"}), Y))


@pytest.mark.parametrize("is_late", [lambda x, n: len(x) < 16, lambda x, n: n > 6])
def test_a_late_refusal_repeats_no_step(is_late):
    def run(**options):
        counts = {"steps": 0}

        def layer(x):
            counts["steps"] += 1
            return x / x.max().item() if is_late(x, counts["steps"]) else x

        history = nn.fit(*classifier(layer), (X, Y), epochs=3, batch_size=16, **options)
        assert (counts["steps"], history.compiled) == (12, False)
        return history.loss

    assert run() == pytest.approx(run(compile=False), rel=1e-4)


def test_a_result_that_is_carried_from_step_to_step_keeps_its_graph():
    class Remembering(nn.Module):
        def __init__(self):
            self.h = 0.0

        def forward(self, x):
            self.h = (x + self.h).tanh()
            return self.h

    def run(**options):
        return nn.fit(*classifier(Remembering()), (X, Y), epochs=2, batch_size=25, **options)

    assert run() == run(compile=False)
