"""What a compiled function does besides computing: it is repeated on each call, or refused."""

import abc
import collections
import cProfile
import json
import logging
import pstats
import random
import signal
import sys
import threading
import time
import types
import warnings

import numpy as np
import pytest

import autograd as ag
import nn
from autograd import CompileError, Value
from autograd.compiler import Compiled

X = np.array([1.0, 2.0, 3.0])
DATA = np.random.default_rng(0).normal(size=(22, 3)).astype(np.float32)


# Assignments


class Keeps(nn.Linear):
    def forward(self, x):
        self.out = x @ self.weight.T
        self.out += self.bias
        self.seen = {"x": x, "sizes": [len(x)]}
        return self.out


class Normalizes(nn.Module):
    def __init__(self, start):
        self.calls = 0
        if start == "buffer":
            self.register_buffer("running_mean", np.zeros(4, np.float32))
        else:
            self.running_mean = start

    def forward(self, x):
        mean = x.mean(0)
        with ag.no_grad():
            if isinstance(self.running_mean, np.ndarray):
                self.running_mean *= 0.9
                self.running_mean = self.running_mean + 0.1 * mean.data
            elif self.running_mean is None:
                self.running_mean = mean.detach()
            else:
                self.running_mean = 0.9 * self.running_mean + 0.1 * mean
        self.calls += 1
        return x - self.running_mean


STARTS = [lambda: 0.0, lambda: None, lambda: "buffer", lambda: np.zeros(4, np.float32)]
STARTS += [lambda: ag.Value(np.zeros(4, np.float32), requires_grad=False)]


def trained(start, how, compiled):
    ag.manual_seed(0)
    start = start()
    norm = Normalizes(0.0 if isinstance(start, np.ndarray) else start)
    if isinstance(start, np.ndarray):
        norm.running_mean = start
    net = nn.Sequential(Keeps(3, 4), norm, nn.Tanh(), Keeps(4, 1))
    criterion, opt = nn.MSELoss(), nn.optim.Adam(net.parameters(), lr=0.1)

    def step(x, y):
        loss = criterion(net(x), y)
        net.zero_grad()
        loss.backward()
        opt.step()
        return loss

    rows, y = np.arange(40).reshape(10, 4) % 22, DATA[:, :1]
    run = ag.compile(step) if compiled else step
    if how == "fit":
        nn.fit(
            net, criterion, opt, (DATA, y), epochs=3, batch_size=4, verbose=False, compile=compiled
        )
    elif how == "over_batches" and compiled:
        run.over_batches(rows, DATA, y)
    else:
        for r in rows:
            run(DATA[r], y[r])
    assert len(getattr(run, "retraces", ())) <= 3
    kept = [norm.running_mean, net[0].out, net[3].out, net[3].seen["x"], net[0].seen["x"]]
    numbers = [getattr(x, "raw", x) for x in kept] + [net[0].out.grad, norm.calls]
    return [*numbers, *net.state_dict().values()], [*map(type, kept), net[3].seen["sizes"]]


@pytest.mark.parametrize("how", ["calls", "over_batches", "fit"])
@pytest.mark.parametrize("start", STARTS)
def test_layers_that_keep_things_are_left_as_eagerly(start, how):
    (found, kinds), (expected, expected_kinds) = (trained(start, how, x) for x in (True, False))
    assert kinds == expected_kinds
    for x, y in zip(found, expected, strict=True):
        np.testing.assert_allclose(x, y, rtol=1e-3, atol=1e-4)


def test_what_is_kept_and_returned_is_one_object():
    box = types.SimpleNamespace()

    @ag.compile
    def keep(x):
        box.a = box.b = Value(x) * 2
        return box.a

    for _ in range(3):
        assert keep(X) is box.a is box.b


def test_activations_that_are_kept_in_a_dict():
    w, kept = Value(2.0), {}

    @ag.compile
    def forward(x):
        kept["hidden"] = w * x
        return kept["hidden"].sum()

    for n in range(5):
        assert forward(X * n).item() == kept["hidden"].data.sum() == 12 * n
    assert forward.traces <= 3


def test_a_numpy_function_that_calls_back_a_counter():
    calls = [0]

    def count(row):
        calls[0] += 1
        return row

    with pytest.raises(CompileError, match="called by a NumPy function"):
        ag.compile(lambda x: np.apply_along_axis(count, 0, x))(X)
    assert calls == [0]


def test_what_is_read_without_naming_it():
    a, b, layer = types.SimpleNamespace(k=1), types.SimpleNamespace(k=1), nn.Linear(1, 1)
    compiled = ag.compile(lambda: (a == b, layer.weight.dtype.itemsize))
    assert compiled() == (True, 4)
    a.k = 2
    assert compiled() == (False, 4)
    layer.double()
    assert compiled() == (False, 8)
    with pytest.raises(CompileError, match="plain numbers"):
        ag.compile(lambda: repr(layer.weight))()


@pytest.mark.parametrize(
    "function",
    [
        lambda box: vars(box.inner)["k"],
        lambda box: getattr(box.inner, "k", 0),
        lambda box: box.inner == box.other,
    ],
)
def test_looking_into_an_object_on_the_line_that_reaches_it(function):
    box = types.SimpleNamespace(inner=types.SimpleNamespace(k=1), other=types.SimpleNamespace(k=1))
    compiled = ag.compile(function)
    for box.inner.k in 1, 2, 3:
        assert compiled(box) == function(box)


def test_an_attribute_that_specialized_bytecode_assigns():
    class Box:
        def set(self, k):
            self.k = k

    box = Box()
    for _ in range(100):
        box.set("a")
    compiled = ag.compile(lambda: box.k)
    for k in "aabbab":
        for _ in range(100):
            box.set(k)
        assert compiled() == k


def test_a_class_that_gets_other_bases_or_is_registered():
    class Abstract(abc.ABC):  # noqa: B024
        pass

    one, two = type("One", (), {"k": 1}), type("Two", (), {"k": 2})
    box = type("Box", (one,), {})()
    compiled = ag.compile(lambda: (box.k, isinstance(box, Abstract)))
    assert compiled() == (1, False)
    type(box).__bases__ = (two,)
    assert compiled() == (2, False)
    Abstract.register(two)
    assert compiled() == (2, True)
    name = ag.compile(lambda: type(box).__name__)
    assert name() == "Box"
    type(box).__name__ = "Crate"
    assert name() == "Crate"


def test_a_new_item_at_the_address_of_an_old_one():
    window = collections.deque([np.float32(0)])
    compiled = ag.compile(lambda: float(window[0]))
    for n in range(10):
        window.clear()
        window.append(np.float32(n))
        assert compiled() == n


@pytest.mark.parametrize(
    "make",
    [
        ag.grad(lambda x: (x * x).sum()),
        ag.jacobian(lambda x: x * x),
        lambda x: ag.vjp(lambda x: x * x, x)[0],
        lambda x: 0 * ag.random.uniform(x.shape),
    ],
)
def test_an_array_from_the_engine_is_changed_in_place(make):
    def function(x):
        arrays = [make(x)]
        for array in arrays:
            array += 1
        return arrays[0], isinstance(arrays[0], np.ndarray)

    np.testing.assert_equal(ag.compile(function)(X), function(X))


def test_plain_arrays_that_descend_in_place():
    params = {"w": np.ones(3)}

    @ag.compile
    def step(x):
        params["w"] -= ag.grad(lambda w: (w * x).sum())(params["w"])

    for _ in range(3):
        step(X)
    np.testing.assert_array_equal(params["w"], 1 - 3 * X)


def test_an_item_of_a_long_list():
    items = [0.0] * 40

    @ag.compile
    def count():
        items[1] += 1
        return np.copysign(items[1], items[0])

    assert [count(), count()] == [1, 2]
    items[0] = -0.0
    assert count() == -3


def test_a_count_on_the_function_itself():
    def f(x):
        f.calls = getattr(f, "calls", 0) + 1
        return x * f.calls

    compiled = ag.compile(f)
    assert [compiled(X)[0] for _ in range(6)] == [1, 2, 3, 4, 5, 6]
    assert f.calls == 6 and compiled.traces <= 3


def test_a_flag_that_was_already_set_when_traced():
    box = types.SimpleNamespace(done=True)

    @ag.compile
    def finish():
        box.done = True

    for box.done in True, False, True, False:
        finish()
        assert box.done is True


def recurrent(previous):
    """A step that keeps its result, and starts from `previous(box)`."""
    w, box = Value(0.5), types.SimpleNamespace(h=Value(1.0), kept={}, calls=0)

    def step(x):
        box.h = box.kept["h"] = h = (previous(box) * w + x).tanh()
        h.backward()
        return h.data, w.grad

    return step


def reset_now_and_then(box):
    if box.calls % 3 == 0:
        box.h = 0.0
    box.calls += 1
    return box.h


def test_a_kept_result_that_the_next_call_detaches():
    eager, compiled = (recurrent(lambda box: box.h.detach()) for _ in range(2))
    compiled = ag.compile(compiled)
    for x in np.linspace(0, 1, 8):
        np.testing.assert_allclose(compiled(x), eager(x))
    assert compiled.traces <= 3


@pytest.mark.parametrize(
    "previous",
    [
        lambda box: box.h,
        lambda box: box.kept["h"] if "h" in box.kept else 0.0,  # noqa: SIM401
        reset_now_and_then,
    ],
)
def test_a_graph_cannot_be_carried_to_the_next_call(previous):
    step = ag.compile(recurrent(previous))
    step(1.0)
    with pytest.raises(ag.GradientError, match=r"compiled function.*detach"):
        step(1.0)
    with pytest.raises(CompileError, match="keeps a result in"):
        Compiled(recurrent(previous), cautious=True)(1.0)


def test_a_carried_result_that_starts_as_a_class_attribute():
    class Cell:
        h, w = 0.0, Value(0.5)

        def step(self):
            self.h = self.h + self.w

    with pytest.raises(CompileError, match="keeps a result in"):
        Compiled(Cell().step, cautious=True)()


def test_a_gradient_that_is_held_outside():
    w = Value(X)
    w.sum().backward()
    held = w.grad

    @ag.compile
    def clear():
        w.grad[...] = 0

    for _ in range(2):
        held[...] = 5
        clear()
        assert w.grad is held and not held.any()


def test_returned_arrays_alias_what_they_would_eagerly():
    w, x = Value(X), X.copy()
    data, part, head = ag.compile(lambda x: (w.data, w.data[1:], x[:2]))(x)
    w.data += 1
    x += 5
    assert data is w.data and list(part) == [3, 4] and list(head) == [6, 7]


def test_output_is_repeated(capsys, caplog):
    @ag.compile
    def noisy(x):
        print("sum", x.sum(), file=sys.stderr)
        logging.getLogger("noisy").warning("%s rows", len(x))
        warnings.warn("careful", stacklevel=1)

    with pytest.warns(UserWarning) as warned:
        for n in 1, 2, 3:
            noisy(X * n)
    assert capsys.readouterr().err == "sum 6.0\nsum 12.0\nsum 18.0\n"
    assert caplog.messages == ["3 rows"] * 3 and len(warned) == 3 and noisy.traces == 1


# Libraries


@pytest.mark.parametrize(
    ("owner", "name", "function"),
    [
        (np, "tanh", lambda x: np.tanh(x)),
        (nn.functional, "tanh", lambda x, layer=nn.Tanh(): layer(x).data),  # noqa: B008
        (nn.Tanh, "forward", lambda x, layer=nn.Tanh(): layer(x).data),  # noqa: B008
        (Value, "tanh", lambda x: Value(x).tanh().data),
    ],
)
def test_a_library_function_that_is_patched(owner, name, function, monkeypatch):
    compiled = ag.compile(function)
    np.testing.assert_allclose(compiled(X), np.tanh(X))
    monkeypatch.setattr(owner, name, lambda *args: Value(X) if owner is not np else X)
    np.testing.assert_array_equal(compiled(X), X)


def test_the_environment(monkeypatch):
    import os

    compiled = ag.compile(lambda x: x * float(os.getenv("GRADWALK_SCALE", "1")))
    assert compiled(X)[0] == 1
    monkeypatch.setenv("GRADWALK_SCALE", "4")
    assert compiled(X)[0] == 4


rng = np.random.default_rng(0)
noise = ag.Elementwise("noise", lambda x: x + rng.normal(), lambda out, x: 1)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x + rng.spawn(1)[0].normal(),
        lambda x: noise(x),
        lambda x: x + noise(0.0),
        lambda x: np.random.seed(0),
        lambda x: ag.manual_seed(0),
        lambda x: x + np.datetime64("now").astype(float),
        lambda x: x + next(map(lambda f: f(), [time.time])),  # noqa: C417
        lambda x: x + random.choice([1, 2]),
        lambda x: x + len(json.dumps([1.0])),
        lambda x: x if type(x) is np.ndarray else -x,
        lambda x: x * (type(x + 1) is np.ndarray),
        lambda x: x * (np.ndarray in map(type, [x])),
        lambda x, kind=type: x * (kind(x) is np.ndarray),
        lambda x: isinstance(x, np.ndarray) and np.datetime64("now").astype(float),
        lambda x: x + eval("1"),
    ],
)
def test_a_refusal_names_the_line_and_draws_nothing(function):
    def states():
        return rng.bit_generator.state, np.random.get_state(), random.getstate()

    before = states()
    with pytest.raises(CompileError, match=r"test_effects.py, line \d+,"):
        ag.compile(function)(X)
    np.testing.assert_equal(states(), before)


def test_a_refusal_that_the_function_catches():
    def function(x):
        try:
            return x * time.time()
        except Exception:
            return x

    with pytest.raises(CompileError, match=r"time\.time"):
        ag.compile(function)(X)


def test_what_is_not_used_is_no_obstacle():
    box = types.SimpleNamespace(rng=rng, debug=False, stream=iter([]))

    def function(x, generator):
        if box.debug or isinstance(generator, (type, np.random.RandomState)):
            print(time.time(), box.rng.normal(), next(box.stream))
        return x + np.finfo(float).eps + 0 * ag.random.uniform(x.shape)

    np.testing.assert_allclose(ag.compile(function)(X, rng), X)


def kind_of(k):
    match k:
        case float():
            return 1.0
        case _:
            return 2.0


HALF = 0.5


@pytest.mark.parametrize(
    "function",
    [
        lambda k: k * (1 if type(k) == float else -1),  # noqa: E721
        lambda k: k * ((k > 0) is True),
        lambda k: k * (k is HALF),
        lambda k: k * kind_of(k),
    ],
)
def test_a_number_is_not_told_from_its_symbol(function):
    compiled = ag.compile(function)
    for k in HALF, 1.5, 2, 3, HALF:
        assert compiled(k) == function(k)


def test_two_arguments_that_may_be_one_array():
    compiled = ag.compile(lambda a, b: a if a is b else a + b)
    np.testing.assert_array_equal(compiled(X, X.copy()), 2 * X)
    with pytest.raises(CompileError, match="two arrays are one"):
        compiled(X, X)


def test_a_forward_function_that_leaves_something_for_its_rule():
    box = types.SimpleNamespace(slope=None)

    def forward(x):
        box.slope = 2 * x
        return x * x

    square = ag.Elementwise("square", forward, lambda out, x: box.slope)
    with pytest.raises(CompileError, match=r"changes box\.slope"):
        ag.compile(ag.grad(lambda x: square(x).sum()))(X)
    assert box.slope is None


# The rest of the process


def test_another_threads_draws_and_writes_are_left_alone():
    box, draws = types.SimpleNamespace(scale=2.0, ticks=0), []
    log = {"shift": 0.0, "seen": False, "items": []}
    asked, answered = threading.Event(), threading.Event()

    def other():
        asked.wait(10)
        draws.append(np.random.rand())
        box.ticks, box.scale, log["seen"] = 1, 3.0, True
        log["items"].append(1)
        answered.set()

    def tracer(frame, event, argument):  # lets the other thread run in mid-trace
        if frame.f_code.co_name == "halfway":
            asked.set()
            answered.wait()

    def halfway():
        pass

    def function(x):
        y = x * box.scale + log["shift"]
        halfway()
        return y

    thread, compiled, before = threading.Thread(target=other), ag.compile(function), sys.gettrace()
    thread.start()
    sys.settrace(tracer)
    try:
        compiled(X)
    finally:
        sys.settrace(before)
    thread.join()
    assert np.random.rand() != draws[0] and (box.ticks, box.scale) == (1, 3.0)
    assert log == {"shift": 0.0, "seen": True, "items": [1]}
    box.ticks = 2
    np.testing.assert_array_equal(compiled(X), 3 * X)
    assert box.ticks == 2


@pytest.mark.parametrize(
    "edit", [lambda log: log.update(shift=1.0), lambda log: log["items"].append(1)]
)
def test_another_threads_edit_is_not_taken_for_the_functions_own(edit):
    log, expected = ({"shift": 0.0, "calls": 0, "items": []} for _ in range(2))
    edit(expected)
    asked = threading.Event()
    thread = threading.Thread(target=lambda: (asked.wait(10), edit(log)))

    def tracer(frame, event, argument):
        if frame.f_code is doubled.__code__:
            asked.set()
            thread.join()

    @ag.compile
    def function(x):
        log["calls"] += 1
        return doubled(x + log["shift"])

    before = sys.gettrace()
    thread.start()
    sys.settrace(tracer)
    try:
        with pytest.raises(CompileError, match="another thread changed"):
            function(X)
    finally:
        sys.settrace(before)
    assert log == expected
    np.testing.assert_array_equal(function(X), 2 * (X + log["shift"]))
    assert log["calls"] == 1


def doubled(x):
    y = x * 2
    return y


def test_a_tracer_and_a_profiler_see_the_function_and_stay_on():
    lines, profile, before = [], cProfile.Profile(), sys.gettrace()

    def tracer(frame, event, argument):
        if frame.f_code is doubled.__code__:
            lines.append((event, frame.f_lineno - frame.f_code.co_firstlineno))
            return tracer

    sys.settrace(tracer)
    try:
        profile.runcall(lambda: (ag.compile(doubled)(X), doubled(X)))
        assert sys.gettrace() is tracer
    finally:
        sys.settrace(before)
    assert lines == [("call", 0), ("line", 1), ("line", 2), ("return", 2)] * 2
    calls = {name: row[0] for (_, _, name), row in pstats.Stats(profile).stats.items()}
    assert calls["doubled"] == 2


# Ctrl-C


class Counted:
    """After a whole number of steps, all of its counts agree."""

    def __init__(self, calls_numpy):
        self.array, self.number, self.steps = Value(np.zeros(50)), Value(0.0), 0
        self.optimizer = nn.optim.Adam([self.array, self.number], lr=1.0, eps=0.0)
        self.calls_numpy = calls_numpy

    def step(self, x):
        self.optimizer.zero_grad()
        (-self.array.sum() - self.number).backward()
        self.optimizer.step()
        if self.calls_numpy:
            self.steps += 1
            return np.sort(x * self.array.data[:3])
        return x

    def counts(self):
        steps = [state["step"] for state in self.optimizer.state.values()] or [0]
        counts = [*self.array.data, self.number.data, *steps] + [self.steps] * self.calls_numpy
        return {round(count) for count in counts}


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs an interval timer")
@pytest.mark.parametrize("calls_numpy", [False, True])
@pytest.mark.parametrize("how", ["calls", "over_batches", "tracing"])
def test_interrupts_tear_nothing(how, calls_numpy):
    model, moments, tracer = Counted(calls_numpy), random.Random(0), sys.gettrace()
    step, rows = ag.compile(model.step), np.zeros((50, 3), int)
    run = {
        "calls": lambda: step(X),
        "over_batches": lambda: step.over_batches(rows, X),
        "tracing": lambda: ag.compile(model.step)(X),
    }[how]
    for _ in range(4):
        run()
    handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    hook, sys.unraisablehook = sys.unraisablehook, lambda lost: None  # one may land in a finalizer
    try:
        for _ in range(200):
            with pytest.raises(KeyboardInterrupt):
                longest = 8e-3 if how == "tracing" else 1e-3
                signal.setitimer(signal.ITIMER_REAL, moments.uniform(1e-5, longest), 0.5)
                while True:
                    run()
            signal.setitimer(signal.ITIMER_REAL, 0)
            assert len(model.counts()) == 1
            assert type(model.steps) is int and sys.gettrace() is tracer
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
        sys.unraisablehook = hook
    run()
    assert len(model.counts()) == 1 and min(model.counts()) > 4
