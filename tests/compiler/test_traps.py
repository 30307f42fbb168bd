"""A compiled function gives the eager result or a clear error, whatever changes around it."""

import copy
import dataclasses
import gc
import math
import random
import subprocess
import sys
import threading
import time
import types
import weakref
from pathlib import Path

import cloudpickle
import numpy as np
import pytest

import autograd as ag
import nn
from autograd import CompileError, Value

X = np.array([1.0, 2.0, 3.0])
SCALE = 2.0


def scaled(x):
    return x * SCALE


def training(optimizer=nn.optim.Adam, *middle):
    ag.manual_seed(0)
    net = nn.Sequential(nn.Linear(3, 5), nn.Tanh(), *middle, nn.Linear(5, 4))
    criterion, opt = nn.CrossEntropyLoss(), optimizer(net.parameters(), lr=0.1)

    def step(x, labels):
        loss = criterion(net(x), labels)
        opt.zero_grad()
        loss.backward()
        opt.step()
        return loss

    return net, opt, step


def batch(seed=0, rows=6):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, 3)).astype(np.float32), rng.integers(4, size=rows)


def both_ways(scenario, *settings):
    """Run `scenario(net, opt, step)` eagerly and compiled. Gives the compiled step."""
    outcomes = []
    for wrap in (lambda step: step), ag.compile:
        net, opt, step = training(*settings)
        step = wrap(step)
        losses = [loss.item() for loss in scenario(net, opt, step)]
        outcomes.append([losses, *net.state_dict().values(), *(p.grad for p in net.parameters())])
    for eager, compiled in zip(*outcomes, strict=True):
        np.testing.assert_allclose(compiled, eager, rtol=1e-4, atol=1e-5)
    return step


# What the function reads changes


def test_a_global_read_by_a_helper(monkeypatch):
    compiled = ag.compile(lambda x: scaled(x) + 1)
    for scale in 2.0, 3.0, 4.0, 5.0:
        monkeypatch.setitem(globals(), "SCALE", scale)
        np.testing.assert_array_equal(compiled(X), X * scale + 1)
    assert list(compiled.retraces) == ["SCALE changed"]  # from then on it is an input


@dataclasses.dataclass(slots=True)
class Slotted:
    scale: float = 2.0


def function_with_an_attribute():
    def function():
        pass

    function.scale = 2.0
    return function


class WithProperty:
    factor = 2.0

    @property
    def scale(self):
        return self.factor


@pytest.mark.parametrize(
    ("make", "read", "change"),
    [
        (lambda: types.SimpleNamespace(scale=2.0), lambda c: c.scale, "c.scale = 5.0"),
        (Slotted, lambda c: c.scale, "c.scale = 5"),
        (WithProperty, lambda c: c.scale, "c.factor = 5.0"),
        (
            lambda: type("Own", (WithProperty,), {"factor": 2.0})(),
            lambda c: c.scale,
            "type(c).factor = 5.0",
        ),
        (Slotted, lambda c: getattr(c, "sca" + "le".lower()), "c.scale = 5.0"),
        (lambda: {"a": [Slotted()]}, lambda c: c["a"][0].scale, "c['a'][0].scale = 5.0"),
        (dict, lambda c: c.get("scale", 2.0), "c['scale'] = 5.0"),
        (lambda: [1.0, 1.0], sum, "c.append(3.0)"),
        (lambda: [0.2] * 10, math.fsum, "c[7] = 3.2"),
        (lambda: np.array([2.0]), lambda c: c, "c[0] = 5"),
        (lambda: np.array([4.0]), lambda c: math.sqrt(np.asarray(c)[0]), "c[0] = 25"),
        (lambda: (np.array([1.0, 1.0]),), lambda c: c[0].sum(), "c[0][1] = 4"),
        (lambda: np.full(2000, 0.001), np.sum, "c[1999] += 3"),
        (lambda: Value(2.0), lambda c: c.data, "c.data = 5.0"),
        (lambda: [lambda: 2.0], lambda c: c[0](), "c[0] = lambda: 5.0"),
        (lambda: {"a": 2.0, "b": 5.0}, lambda c: next(iter(c.values())), "c['a'] = c.pop('a')"),
        (lambda: type("Sub", (WithProperty,), {})(), lambda c: c.scale, "type(c).factor = 5.0"),
        (function_with_an_attribute, lambda c: c.scale, "c.scale = 5.0"),
        (lambda: lambda s=2.0: s, lambda c: c(), "c.__defaults__ = (5.0,)"),
        (lambda: {"on"}, lambda c: 2.0 if "on" in c else 5.0, "c.clear()"),
    ],
)
def test_whatever_it_reads(make, read, change):
    c = make()
    compiled = ag.compile(lambda x: x * read(c))
    np.testing.assert_allclose(compiled(X), 2 * X)
    exec(change, {"c": c})
    np.testing.assert_allclose(compiled(X), 5 * X)


def test_a_rebound_closure_cell():
    shift = np.zeros(3)
    compiled = ag.compile(lambda x: x + shift)
    for number in range(5):
        shift = np.full(3, float(number))
        np.testing.assert_array_equal(compiled(X), X + number)
    assert compiled.traces == 2


def test_a_closed_over_table_indexed_by_data():
    table = np.eye(3)
    compiled = ag.compile(lambda rows: table[rows])
    compiled(np.array([0, 1]))
    np.testing.assert_array_equal(compiled(np.array([2, -3])), table[[2, 0]])


def test_arguments_of_every_kind():
    def function(x, scale, power=1, *, how="sum"):
        return getattr(x**power * scale, how)() * (1 if isinstance(x, np.ndarray) else -1)

    compiled = ag.compile(function)
    for scale in 1.0, 2.5, -3.0:
        assert compiled(X, scale) == 6 * scale
    assert compiled.traces == 1
    assert compiled(X, 1.0, 2) == 14
    assert compiled(X, 1.0, 3) == 36
    assert compiled(X, 1.0, how="max") == 3
    assert compiled(x=X, scale=2.0) == 12
    assert compiled(Value(X), 1.0).item() == -6


def test_python_maths_on_a_float_argument():
    compiled = ag.compile(lambda x, t: x * math.cos(t))
    for t in 0.0, 1.0, 0.0, 2.0:
        np.testing.assert_allclose(compiled(X, t), X * math.cos(t))


def test_values_as_arguments_get_their_gradients():
    compiled = ag.compile(lambda a, b: (a * b * b).sum().backward())
    for _ in range(2):
        a, b = Value(X), Value(2 * X)
        compiled(a, b)
        compiled(a, b)
        np.testing.assert_array_equal([a.grad, b.grad], [8 * X**2, 8 * X**2])
    same = Value(X)
    compiled(same, same)
    np.testing.assert_array_equal(same.grad, 3 * X**2)


def test_an_integer_that_changes_becomes_an_input():
    epoch = 0
    compiled = ag.compile(lambda x, i: x * i / (1 + epoch) if i % 2 else x[: i % 4])
    for epoch in range(12):
        np.testing.assert_array_equal(compiled(X, epoch), compiled.__wrapped__(X, epoch))
    assert compiled.traces <= 4


@pytest.mark.parametrize(
    ("function", "last"),
    [
        (lambda n: 1 / 2**n, 64),
        (lambda n: n * n * n * 1.0, 3_000_000),
        (lambda n: (np.arange(3, dtype=np.uint8) < n).sum(), 257),
    ],
)
def test_an_integer_input_does_not_wrap_around(function, last):
    compiled = ag.compile(function)
    assert [compiled(n) for n in (1, 2, 3, last)] == [function(n) for n in (1, 2, 3, last)]


def test_an_integer_input_cannot_divide_by_zero():
    compiled = ag.compile(lambda n: 7 // n + 7 % n)
    assert [compiled(n) for n in (1, 2, 3)] == [7, 4, 3]
    assert compiled.traces == 2
    with pytest.raises(ZeroDivisionError):
        compiled(0)


def test_a_running_count_of_correct_answers_becomes_an_input():
    meter = types.SimpleNamespace(correct=0)

    @ag.compile
    def count(x):
        meter.correct += (x > 1).sum()

    for _ in range(10):
        count(X)
    assert meter.correct == 20
    assert count.traces <= 3


def test_python_numbers_behave_as_pythons():
    def function(s):
        try:
            return (s > 0) + (s > 1), round(s, 2), 1 / s, {0.5: "half"}.get(s)
        except ZeroDivisionError:
            return "none"

    compiled = ag.compile(function)
    for s in 2.675, 0.0, 0.5, 0.0, -4.0:
        assert repr(compiled(s)) == repr(function(s))


def test_numbers_and_flags_that_it_sets_are_set_on_every_call():
    calls, net = 0, nn.Dropout(0.5)

    @ag.compile
    def predict(x):
        nonlocal calls
        calls += 1
        net.eval()
        return net(x) * calls

    for count in range(1, 7):
        net.train()
        np.testing.assert_array_equal(predict(X).data, X * count)
        assert (calls, net.training) == (count, False)
    assert predict.traces <= 3


def test_writing_into_arrays_of_its_own():
    def function(x, labels):
        p = np.exp(x)
        same = p
        p /= p.sum(1, keepdims=True)
        p[np.arange(len(p)), labels % 3] -= 1
        p[p < 0] *= 2
        np.clip(p, -1, 1, out=p)
        return same, np.where(labels > -1)[0], np.round(labels), x.reshape(3, -1, order="F")

    compiled = ag.compile(function)
    for seed in 0, 1:
        for found, expected in zip(compiled(*batch(seed)), function(*batch(seed)), strict=True):
            np.testing.assert_allclose(found, expected, rtol=1e-5, strict=True)
    assert compiled.traces == 1


def test_writing_into_a_container_argument_is_an_error():
    with pytest.raises(CompileError, match="among args"):
        ag.compile(lambda p: p.update(w=p["w"] - 1))({"w": X})


def test_an_argument_that_is_part_of_an_updated_weight_is_an_error():
    w = Value(np.arange(40.0).reshape(10, 4))

    @ag.compile
    def step(row):
        w.data -= row

    step(np.zeros(4))
    with pytest.raises(CompileError, match="under another name"):
        step(w.data[1])
    assert w.data[9, 3] == 39


def test_a_users_op_sees_real_numbers():
    scale = 1.0
    op = ag.Elementwise("scale", lambda x: x * scale, lambda out, x: scale)
    compiled = ag.compile(ag.value_and_grad(lambda x: op(x).sum()))
    for scale in 1.0, 2.0, 3.0:
        value, gradient = compiled(X)
        assert (value, list(gradient)) == (6 * scale, [scale] * 3)


class Logging:
    def log(self):
        print(time.time())

    @ag.no_grad()
    def loss(self, x):
        return ag.exp(Value(x)).log().sum()


def test_code_that_does_not_run_is_no_obstacle():
    assert ag.compile(Logging().loss)(X).item() == pytest.approx(6)


# Training


def test_the_learning_rate_changes_without_a_new_trace():
    def scenario(net, opt, step):
        for i in range(6):
            opt.param_groups[0]["lr"] = 0.1 / (i + 1)
            yield step(*batch(i))

    assert both_ways(scenario).traces == 1


def test_a_learning_rate_that_the_function_also_reads():
    _, opt, step = training()
    compiled = ag.compile(lambda x, y: (step(x, y), opt.param_groups[0]["lr"] * 2)[1])
    for opt.lr in 0.1, 0.2, 0.3:
        assert compiled(*batch()) == 2 * opt.lr
    assert compiled.traces == 1


def test_a_learning_rate_that_the_function_sets():
    def scenario(net, opt, step):
        def with_rate(x, labels, rate):
            opt.lr = rate
            return getattr(step, "__wrapped__", step)(x, labels) + ag.tanh(0.0)

        scheduled = ag.compile(with_rate) if hasattr(step, "traces") else with_rate
        yield from (scheduled(*batch(i), 0.1 / (i + 1)) for i in range(6))
        assert opt.lr == 0.1 / 6
        assert getattr(scheduled, "traces", 0) <= 2

    both_ways(scenario)


@pytest.mark.parametrize("rate", [lambda opt: opt.lr * 0.9, lambda opt: SCALE])
def test_a_learning_rate_that_is_set_both_inside_and_outside(rate):
    def scenario(net, opt, step):
        def scheduled(x, labels):
            opt.lr = rate(opt)
            return plain(x, labels)

        plain = getattr(step, "__wrapped__", step)
        run = scheduled if plain is step else ag.compile(scheduled)
        for opt.lr in SCALE, 0.5, 0.25:
            yield run(*batch())

    both_ways(scenario, nn.optim.SGD)


def test_weights_edited_or_loaded_between_calls():
    def scenario(net, opt, step):
        start = net.state_dict()
        yield step(*batch())
        net[0].weight.data[0, 0] = 9
        yield step(*batch())
        net.load_state_dict(start)
        yield step(*batch())
        net[0].bias.data = np.ones(5)
        yield step(*batch())

    assert both_ways(scenario).traces == 1


def test_modes_freezing_swapped_layers_and_eager_steps_in_between():
    def scenario(net, opt, step):
        yield step(*batch())
        net.eval()
        yield step(*batch())
        net.train()
        yield getattr(step, "__wrapped__", step)(*batch())
        yield step(*batch())
        net[0].requires_grad_(False)
        yield step(*batch())
        net[1] = nn.ReLU()
        yield step(*batch())
        net.double()
        yield step(*batch())

    both_ways(scenario, nn.optim.Adam, nn.Dropout(0.5))


def test_batches_of_any_length_and_layout():
    def scenario(net, opt, step):
        x, labels = batch(rows=12)
        yield step(x[:6], labels[:6])
        yield step(x[::2], labels[::-2])
        yield step(np.asfortranarray(x[:6]), labels[:6])
        yield step(x[:6].astype(">f4"), labels[:6])
        yield step(np.broadcast_to(x[0], (6, 3)), labels[:6])
        yield step(x[:5], labels[:5])
        yield step(x[:6].astype(np.float64), labels[:6].astype(np.uint8))
        yield step(x[:6].tolist(), labels[:6])

    step = both_ways(scenario)
    assert step.retraces[0] == "args[0] was float32(6, 3), and is now float32(5, 3)"


@pytest.mark.parametrize("label", [-1, 4, 2**40])
def test_a_failed_step_changes_nothing(label):
    net, opt, step = training()
    step, (x, labels) = ag.compile(step), batch()
    step(x, labels)
    before = net.state_dict(), opt.state_dict()
    labels[3] = label
    with pytest.raises(ag.GradwalkError, match="out of range"):
        step(x, labels)
    np.testing.assert_equal((net.state_dict(), opt.state_dict()), before)


@pytest.mark.parametrize("index", [3, -4, 2**33])
def test_indices_are_checked_even_after_an_update(index):
    w = Value(np.ones((3, 2)))

    @ag.compile
    def step(rows, columns):
        w.data -= 1
        return w[rows].sum() + w[columns * 0, columns].sum()

    zero = np.array([0])
    step(zero, zero)
    for arguments in (np.array([index]), zero), (zero, np.array([index])):
        with pytest.raises(IndexError):
            step(*arguments)
    assert not w.data.any()


def test_results_and_gradients_that_are_kept_stay_as_they_were():
    w = Value(X)

    @ag.compile
    def step(x):
        w.grad = None
        y = w * x
        y.sum().backward()
        w.data = w.data + 1
        return y

    kept = [(step(X * i), w.raw_grad, w.data) for i in range(4)]
    for i, (y, grad, data) in enumerate(kept):
        np.testing.assert_array_equal([y.data, grad, data], [(X + i) * X * i, X * i, X + i + 1])


def test_an_update_in_place_reaches_aliases_but_not_earlier_graphs():
    w = Value(X)
    earlier = (w * w).sum()

    @ag.compile
    def step():
        data = w.data
        data -= 1

    step()
    alias = w.data
    step()
    earlier.backward()
    np.testing.assert_array_equal([alias, w.grad], [X - 2, 2 * X])


def test_state_that_is_swapped_or_shifted():
    a, b, c = Value(X), Value(-X), Value(np.arange(40.0))
    p, q = Value(1.0), Value(np.float32(2))

    @ag.compile
    def step():
        a.data, b.data = b.data, a.data
        p.data, q.data = q.data, p.data
        c.data += c.data[::-1]

    for _ in range(3):
        step()
    np.testing.assert_array_equal([a.data, b.data], [-X, X])
    assert (p.data, q.data, type(p.data), type(q.data)) == (2, 1, float, np.float32)
    assert (c.data == 39 * 4).all()


def test_gradients_accumulate_until_they_are_cleared():
    w = Value(X)
    step = ag.compile(lambda x: (w * x).sum().backward())
    for _ in range(2):
        for calls in 1, 2, 3:
            step(X)
            np.testing.assert_array_equal(w.grad, calls * X)
        w.grad = None


def test_branches_on_data():
    w = Value(0.0)

    @ag.compile
    def step(x):
        w.data += 1
        return x * 2 if x.sum() > 0 else x - w.data

    for call, sign in enumerate([1, -1, 1, -1, -1], 1):
        np.testing.assert_array_equal(step(sign * X), 2 * X if sign > 0 else -X - call)
    assert step.traces == 2


def test_a_mask_that_selects_another_number_of_elements():
    compiled = ag.compile(lambda x: x[x > 0].mean())
    assert [compiled(X - shift) for shift in (0, 1.5, 2.5, 0)] == [2, 1, 0.5, 2]


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x[x > 2],
        lambda x: x.sum() / (1 + len(x[x > 2])),
        lambda x: x.sum() if len(x[x > 2]) else x.min(),
        lambda x: np.where(x > 2)[0],
        lambda x: len(np.unique(x)),
    ],
)
def test_a_selection_that_is_empty_or_only_counted(function):
    compiled = ag.compile(function)
    for x in 0 * X, X, X + 1, 0 * X:
        np.testing.assert_array_equal(compiled(x), function(x), strict=True)


def test_a_gradient_cannot_silently_stop_at_a_compiled_result():
    w = Value(X)
    result = ag.compile(lambda x: w * x)(X)
    with pytest.raises(ag.GradientError, match="keeps no graph"):
        (result + w).sum().backward()
    assert not w.grad.any()
    square = ag.compile(lambda x: x * x)
    for transform in ag.grad, ag.jacobian:
        with pytest.raises(ag.GradientError, match="keeps no graph"):
            transform(lambda x: square(x) + x)(2.0)


def test_over_batches_is_the_loop_over_batches():
    x, labels = batch(rows=40)
    rows = np.random.default_rng(0).permutation(40).reshape(8, 5)
    net, _, step = training(nn.optim.Adam, nn.Dropout(0.3))
    expected = [step(x[r], labels[r]).item() for r in rows], net.state_dict()["0.weight"]
    net, _, step = training(nn.optim.Adam, nn.Dropout(0.3))
    found = ag.compile(step).over_batches(rows, x, labels), net.state_dict()["0.weight"]
    for a, b in zip(found, expected, strict=True):
        np.testing.assert_allclose(a, b, rtol=1e-4)


def test_over_batches_through_branches_and_up_to_an_error():
    total = Value(0.0)

    @ag.compile
    def step(x):
        total.data += x.sum() if x.sum() > 0 else 100
        return total.data, x

    data = np.array([1.0, 2, -1, 3])
    totals, seen = step.over_batches(np.arange(4)[:, None], data)
    np.testing.assert_array_equal([totals, seen[:, 0]], [[1, 3, 103, 106], data])
    with pytest.raises(IndexError):
        step.over_batches([[0], [1], [4], [0]], data)
    assert total.data == 109


# What cannot be compiled says why

rng, history, stream = np.random.default_rng(0), [], iter(range(100))


def overwrite(x):
    x -= 1


def import_the_clock(x):
    from time import monotonic

    return x * monotonic()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x * np.random.rand(), "random generator"),
        (lambda x: x * random.random(), "random generator"),
        (lambda x: x * rng.normal(), "random generator"),
        (lambda x: x * np.random.default_rng().normal(), "random generator"),
        (lambda x: x * random.Random().random(), "random generator"),
        (lambda x: x * len(Path(__file__).read_text()), "files"),
        (lambda x: x * len(set(x)), "plain numbers"),
        (lambda x: np.add.at(x, 0, 1), "not into an argument"),
        (lambda x: nn.Linear(3, 1)(x), "random generator"),
        (lambda x: x * time.time(), "calls time"),
        (import_the_clock, "calls time.monotonic"),
        (lambda x: x * next(stream), "stream"),
        (lambda x: history.append(x), "changes history"),
        (overwrite, r"a = a \+ b"),
        (lambda x: Value(x).sum().item(), "test_traps.py, line .*`where`"),
        (lambda x: float(x[0]), "`where`"),
        (lambda x: print(f"{x.sum():.3f}"), "`where`"),
        (lambda x: np.asarray(x), "np.asarray"),
        (lambda x: Slotted(x), "returns a Slotted"),
    ],
)
def test_what_cannot_repeat_is_an_error(function, message):
    with pytest.raises(CompileError, match=message):
        ag.compile(function)(X.copy())
    assert history == []


def test_the_cache_is_bounded_and_results_stay_right():
    compiled = ag.compile(lambda x, text: x * len(text))
    with pytest.warns(UserWarning, match=r"args\[1\] changed"):
        assert [compiled(X, "a" * n)[0] for n in range(100)] == list(range(100))
    assert compiled.traces == 16


def test_without_llvmlite_the_message_says_so():
    code = "import sys; sys.modules['llvmlite'] = None; import autograd; autograd.compile(abs)(1.0)"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "CompileError: compile needs llvmlite" in run.stderr


# Threads, copies and memory


def test_two_threads_lose_no_update_and_mix_no_results():
    total = Value(np.zeros(3))
    slow = ag.Elementwise("slow", lambda x: time.sleep(1e-5) or x + 0, lambda out, x: 1)

    @ag.compile
    def step(x):
        total.data = slow(total.data) + 1
        return slow(x * 2) + 1

    def work(x, wrong):
        wrong.extend(i for i in range(200) if (step(x) != x * 2 + 1).any())

    wrong = []
    threads = [threading.Thread(target=work, args=(x, wrong)) for x in (X, -X, np.ones(5))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not wrong
    assert (total.data == 600).all()


class Trainer:
    def __init__(self):
        self.w, self.log = Value(X), []

    @ag.compile
    def halve(self):
        self.w.data *= 0.5


def test_a_compiled_method_works_on_its_own_instance():
    first, second = Trainer(), Trainer()
    for trainer in first, second, first:
        trainer.halve()
        trainer.log.append("an attribute that it does not read")
    np.testing.assert_array_equal([first.w.data, second.w.data], [X / 4, X / 2])
    assert Trainer.halve.traces == 2


def test_a_copy_carries_on_alone():
    net, _, step = training()
    step = ag.compile(step)
    step(*batch())
    twin = cloudpickle.loads(cloudpickle.dumps(step))
    assert [twin(*batch()).item() for _ in range(3)] == [step(*batch()).item() for _ in range(3)]
    assert copy.deepcopy(ag.compile(net))(batch()[0]).shape == (6, 4)


def test_a_dropped_function_is_freed_without_the_cycle_collector():
    gc.disable()
    try:
        net, opt, step = training()
        step = ag.compile(step)
        step(*batch())
        alive = [weakref.ref(net), weakref.ref(step._programs[0].executable.table)]
        del net, opt, step
        assert [ref() for ref in alive] == [None, None]
    finally:
        gc.enable()
