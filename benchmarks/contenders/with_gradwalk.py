"""gradwalk, through its public names and under its default settings."""

import gc
import itertools
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from programs import functions
from worker import Trial, measured, repeated, timed
from workloads import EPOCH_STEPS, Workload

import autograd
import nn
from autograd import Value
from contenders import rest, scalar_demo
from contenders.layered import Library, Step, training_step
from contenders.whole_jobs import load_compiler

FUNCTIONS = functions(autograd, nn.functional)
LIBRARY = Library(nn, nn.optim, nn.data, autograd.no_grad, lambda array: array, FUNCTIONS)
NEURON = ["tanh(w1*x1 + w2*x2 + b)", "w1=-3", "x1=2", "w2=1", "x2=0", "b=6.88"]


def _step(workload: Workload, compiled: bool) -> Step:
    step = training_step(*LIBRARY.build(workload))
    autograd.manual_seed(0)
    return autograd.compile(step) if compiled else step


def steps(workload: Workload, compiled: bool) -> Trial:
    return LIBRARY.steps(workload, _step(workload, compiled))


def epochs(workload: Workload) -> Trial:
    """The time that further epochs add to a call of `nn.fit`, which leaves out its compilation."""
    parts = LIBRARY.build(workload)
    data = tuple(np.concatenate(array) for array in workload.data(EPOCH_STEPS))
    # Like the peer, it takes the batches in order and measures only the loss.
    options: dict[str, Any] = {
        "shuffle": False,
        "accuracy": False,
        "compile": True,
        "verbose": False,
    }

    def fit(epochs: int) -> tuple[float, Any]:
        return timed(
            lambda: nn.fit(*parts, data, epochs=epochs, batch_size=workload.batch, **options)
        )

    _, history = fit(1)
    count = 50

    def sample(seconds: float) -> float:
        nonlocal count
        short, _ = fit(1)
        enough = max(seconds, 2 * short)  # so that jitter in the time to compile matters little
        while (added := fit(1 + count)[0] - short) < enough:
            count = round(count * 1.5 * enough / max(added, enough / 10))
        return added / (count * EPOCH_STEPS)

    return Trial(sample, [history.loss[0]])


def first_call(workload: Workload) -> Trial:
    load_compiler()
    step, (x, y) = _step(workload, compiled=True), workload.data()
    return measured(*timed(lambda: [step(x[0], y[0]).item()]))


def export_fashion_mnist(path: str) -> Trial:
    """Write the images where PyTorch's process can read them too."""
    arrays: dict[str, Any] = {}
    for part in ("train", "test"):
        dataset = nn.datasets.FashionMNIST(train=part == "train")
        arrays |= {f"{part}_x": dataset.images, f"{part}_y": dataset.labels}
    np.savez(path, **arrays)
    return measured(0)


def program_b(path: str, epochs: int) -> Trial:
    autograd.manual_seed(0)
    return LIBRARY.program_b(path, epochs, lambda step: autograd.compile(step))


def _scalar_step() -> Callable[[], Any]:
    return scalar_demo.training_step(nn.scalar.MLP(*scalar_demo.LAYERS), Value)


def scalar_steps() -> Trial:
    return scalar_demo.steps(_scalar_step())


def scalar_compiled() -> Trial:
    step = autograd.compile(_scalar_step())
    return repeated(step, scalar_demo.losses(step))


def scalar_memory() -> Trial:
    return scalar_demo.peak_memory(_scalar_step())


def scalar_first_call() -> Trial:
    load_compiler()
    step = autograd.compile(_scalar_step())
    seconds, loss = timed(step)
    return measured(seconds, [loss.item(), *scalar_demo.losses(step)[:-1]])


def _python(*arguments: str) -> bytes:
    return subprocess.check_output([sys.executable, *arguments])


def importing(names: str) -> Trial:
    code = f"from time import perf_counter as now; t = now(); import {names}; print(now() - t)"
    return Trial(lambda _: float(_python("-c", code)))


def draw_neuron() -> Trial:
    w1, x1, w2, x2, b = (Value(x) for x in (-3.0, 2.0, 1.0, 0.0, 6.88))
    out = (w1 * x1 + w2 * x2 + b).tanh()
    out.backward()
    return measured(timed(lambda: autograd.draw(out).svg())[0])


def draw_demo(points: int) -> Trial:
    model = nn.scalar.MLP(*scalar_demo.LAYERS)
    loss = scalar_demo.loss_function(model, Value, points)()
    loss.backward()
    return measured(timed(lambda: autograd.draw(loss).svg())[0])


def _explain(*options: str) -> None:
    _python("-m", "autograd.cli", "explain", *NEURON, *options)


def explain_command() -> Trial:
    return repeated(_explain)


def explain_page() -> Trial:
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "neuron.html")
        _explain("-o", str(page))
        return measured(page.stat().st_size)


def _growth(action: Callable[[], Any], count: int) -> Trial:
    """How much resident memory grows over `count` actions, after a tenth as many to warm up."""

    def resident_after(repeats: int) -> int:
        for _ in range(repeats):
            action()
        gc.collect()
        return int(psutil.Process().memory_info().rss)

    before = resident_after(count // 10)
    return measured(resident_after(count) - before)


def growth_in_steps(workload: Workload, count: int, compiled: bool) -> Trial:
    step, (x, y) = _step(workload, compiled), workload.data()
    return _growth(lambda: step(x[0], y[0]), count)


def growth_in_compilations(workload: Workload, count: int) -> Trial:
    function = _step(workload, compiled=False)
    x, y = map(np.concatenate, workload.data(count))
    sizes, each = itertools.count(1), 5

    # A new wrapper each time, since one that has been retraced too often starts to run eagerly.
    def recompile() -> None:
        step = autograd.compile(function)
        for rows in itertools.islice(sizes, each):
            step(x[:rows], y[:rows])
        assert step.traces == each, "a new batch size did not cause a compilation"

    return _growth(recompile, count // each)


def other(case: str, size: int) -> Trial:
    engine = rest.Engine(
        LIBRARY,
        functions=autograd,
        tracked=Value,
        jacobian=autograd.jacobian,
        hessian=autograd.hessian,
        check_gradients=lambda f, x: autograd.testing.check_gradients(f, x),
        save=nn.save,
        load=nn.load,
        loader=lambda dataset, size: nn.data.DataLoader(dataset, size, shuffle=True),
    )
    return rest.trial(engine, case, size)
