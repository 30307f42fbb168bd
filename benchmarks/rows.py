"""The rows of the benchmark. A row's docstring is its title, then its method."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable
from typing import Any

from arena import Entry, Failure, difference
from bench import Bench, Results, summed_up
from contenders import rest
from entries import jit_steps, our_task, scans, torch_steps, torch_task
from results import BASELINE, Result
from workloads import LARGE, LINREG, PLAYGROUND, XOR, Workload, of_width

JIT, SCAN, TORCH = "jax.jit", "jax.lax.scan", "PyTorch"


def agreement(bench: Bench) -> Results:
    """Same losses

    The widest gap in 20 steps from the same weights and batches: absolute, or relative for a loss
    above 1. Every race makes the same check; this row shows how close the results are.
    """

    def check(workload: Workload) -> Result:
        teams = {
            "eager": [our_task("steps", workload=workload, compiled=False)],
            "compiled": [our_task("steps", workload=workload, compiled=True)],
        } | bench.present({TORCH: torch_steps(workload), "JAX": jit_steps(workload)})
        try:
            gap = difference([bench.arena.worker(e).prepare(e) for e, *_ in teams.values()])
        except Failure as failure:
            return Result(workload.name, note=str(failure), failed=True)
        return Result(workload.name, gap, unit="", note=", ".join(teams), failed=not gap <= 1e-4)

    results = [check(workload) for workload in [*bench.small, LARGE]]
    yield from results
    if gaps := [result.ours for result in results if result.ours is not None]:
        yield Result("widest gap", max(gaps), unit="", limit=1e-4)


def compiled(bench: Bench) -> Results:
    """Small networks, compiled step

    Forward, backward and update, called from Python. gradwalk takes NumPy batches. JAX has donated
    buffers and batches already on the device, and takes the best of three ways to dispatch, with
    its state as a pytree or as one flat vector.
    """
    races = (
        bench.compare(
            w.name,
            our_task("steps", workload=w, compiled=True),
            {JIT: jit_steps(w)},
            with_baseline=True,
        )
        for w in bench.small
    )
    return summed_up(races, means={JIT: 6}, floors={JIT: 3})


def fit(bench: Bench) -> Results:
    """Small networks, in nn.fit

    The steady time per step, in unshuffled epochs of 200 batches, with compilation left out on
    both sides. For `nn.fit`, that is the time that many further epochs add to a call of one epoch,
    so it includes the bookkeeping of each epoch. JAX scans five epochs a call, already compiled.
    Both record the loss of every step, and no accuracy.
    """
    races = (
        bench.compare(w.name, our_task("epochs", workload=w), {SCAN: scans(w)}) for w in bench.small
    )
    return summed_up(races, means={SCAN: 2})


def large(bench: Bench) -> Results:
    """784-256-10

    As for the other compiled and eager steps, with batches of 256.
    """
    ours = our_task("steps", workload=LARGE, compiled=True)
    teams = {JIT: jit_steps(LARGE), TORCH: torch_steps(LARGE)}
    yield from bench.compare("compiled step", ours, teams, targets={JIT: 1.35, TORCH: 2.5})
    ours = our_task("steps", workload=LARGE, compiled=False)
    teams = {TORCH: torch_steps(LARGE)}
    yield from bench.compare("eager step", ours, teams, targets={TORCH: 1}, with_baseline=True)


def program(bench: Bench) -> Results:
    """Fashion-MNIST program

    The same source for both libraries, each with its shuffling `DataLoader`: every epoch trains
    784-256-10 on 60,000 images and tests it on 10,000. Loading is left out; importing the compiler
    and compiling are counted. Shuffles differ, so losses and accuracies must agree only to 0.05.
    """
    with tempfile.TemporaryDirectory() as folder:
        path, epochs = os.path.join(folder, "images.npz"), 2 if bench.quick else 10
        export = our_task("export_fashion_mnist", path=path)
        bench.arena.worker(export).prepare(export)
        yield from bench.compare(
            f"{epochs} epochs",
            our_task("program_b", path=path, epochs=epochs),
            {TORCH: torch_task("program_b", path=path, epochs=epochs)},
            targets={TORCH: 4},
            cold_rounds=2,
            tolerance=0.05,
        )


def first_call(bench: Bench) -> Results:
    """Small networks, first call

    Tracing, compiling and running a small step once, in a new process with no cache. Each side has
    compiled `x + 1` before, so neither pays for loading its compiler.
    """
    races = (
        bench.compare(
            w.name,
            our_task("first_call", workload=w),
            {JIT: [Entry("jax", "first_call", {"workload": w})]},
            with_baseline=True,
            cold_rounds=2,
        )
        for w in bench.small
    )
    return summed_up(races, means={JIT: 2})


def eager(bench: Bench) -> Results:
    """Networks of any size, eager step

    The same source for both libraries. PyTorch takes the best of its thread counts and of its
    plain, foreach and fused optimizers. HIPS autograd has its optimizer in NumPy.
    """
    races = (
        bench.compare(
            w.name,
            our_task("steps", workload=w, compiled=False),
            {TORCH: torch_steps(w), "HIPS autograd": [Entry("hips", "steps", {"workload": w})]},
            with_baseline=True,
        )
        for w in bench.of_any_size
    )
    return summed_up(races, means={TORCH: 1.25}, floors={TORCH: 1})


def scalars(bench: Bench) -> Results:
    """micrograd's demo

    One Value per number: 2-16-16-1 over 100 points, from the same source, with the collector on.
    A step is the mean of the first ten in a new process.
    Memory is the peak that `tracemalloc` sees in one step. The first call is set against one step
    of micrograd's, and should take no longer than three.
    """
    for case, ours, theirs, unit, target, rounds in [
        ("eager step", "scalar_steps", "scalar_steps", "s", 10, 3),
        ("memory", "scalar_memory", "scalar_memory", "B", 3, 1),
        ("compiled step", "scalar_compiled", "scalar_steps", "s", 300, 1),
        ("first compiled step", "scalar_first_call", "scalar_steps", "s", 1 / 3, 1),
    ]:
        yield from bench.compare(
            case,
            our_task(ours),
            {"micrograd": [Entry("micrograd", theirs)]},
            targets={"micrograd": target, BASELINE: 1},
            with_baseline=True,
            cold_rounds=rounds,
            unit=unit,
        )


def imports(bench: Bench) -> Results:
    """Import

    The statement alone, in a new interpreter. It should take at most 1.5 times as long as NumPy's.
    """
    ours, teams = (
        our_task("importing", names="autograd, nn"),
        {"NumPy": [our_task("importing", names="numpy")]},
    )
    return bench.compare("autograd, nn", ours, teams, targets={"NumPy": 1 / 1.5})


def widths(bench: Bench) -> Results:
    """Compiled step, by width

    A step of two square layers with tanh between them, in batches of 32.
    """
    chosen = [1, 33, 512] if bench.quick else [1, 2, 7, 16, 33, 64, 128, 256, 512, 1024, 2048]
    races = (
        bench.compare(
            w.name,
            our_task("steps", workload=w, compiled=True),
            {"eager": [our_task("steps", workload=w, compiled=False)]},
        )
        for w in map(of_width, chosen)
    )
    return summed_up(races, floors={"eager": 1})


def browser(bench: Bench) -> Results:
    """A step in WebAssembly

    2-16-16-1 on 100 points with Adam, under node, whose engine is Chromium's. Each step copies its
    batch in. It should take at most 4 times as long as the native step.
    """
    ours = our_task("steps_in_node", workload=PLAYGROUND)
    teams = {"native": [our_task("steps", workload=PLAYGROUND, compiled=True)]}
    return bench.compare(PLAYGROUND.name, ours, teams, targets={"native": 1 / 4})


def drawing(bench: Bench) -> Results:
    """Drawing

    The first `draw(loss).svg()` of a new process, with its imports. Growth counts as linear if ten
    times the graph takes at most twelve times as long.
    """
    yield from bench.compare("a neuron", our_task("draw_neuron"), {}, cold_rounds=3, limit=0.5)
    demo = our_task("draw_demo", points=100)
    (base,) = bench.compare("micrograd's demo", demo, {}, cold_rounds=3, limit=3)
    yield base
    if base.ours and not bench.quick:
        larger = our_task("draw_demo", points=1000)
        yield from bench.compare("ten times that", larger, {}, cold_rounds=1, limit=12 * base.ours)


def explaining(bench: Bench) -> Results:
    """gradwalk explain

    The whole command on a neuron with two inputs, the interpreter's start included.
    """
    yield from bench.compare("printing", our_task("explain_command"), {}, limit=0.4)
    yield from bench.compare(
        "size of the page", our_task("explain_page"), {}, unit="B", limit=150e3
    )


def memory(bench: Bench) -> Results:
    """Memory growth

    The change in resident memory, after a warm-up a tenth as long. Steps are of xor. Recompilations
    are of linreg, each for a new batch size, five to a compiled function. The limits leave room for
    the allocator's slack.
    """
    cases: list[tuple[int, str, float, str, dict[str, Any]]] = [
        (1_000_000, "compiled steps", 1e6, "growth_in_steps", {"workload": XOR, "compiled": True}),
        (100_000, "eager steps", 1e6, "growth_in_steps", {"workload": XOR, "compiled": False}),
        (1_000, "recompilations", 10e6, "growth_in_compilations", {"workload": LINREG}),
    ]
    for count, what, limit, task, options in cases:
        count //= 10 if bench.quick else 1
        ours = our_task(task, count=count, **options)
        yield from bench.compare(
            f"{count:,} {what}", ours, {}, cold_rounds=1, unit="B", limit=limit
        )


def others(bench: Bench) -> Results:
    """Single ops and tools, eager

    Eager, at a small and a large size n. Op families run forward and backward on n × n matrices.
    The loader shuffles n rows into batches of 64, with a batch sampler in PyTorch. Derivatives are
    of two tanh layers of width n; each library checks gradients as it does by default. Files hold
    four n × n matrices, as safetensors on both sides, but only gradwalk waits for the disk.
    """

    def entries(case: str, size: int) -> list[Entry]:
        plain = torch_task("other", case=case, size=size)
        vectorized = torch_task("other", "vectorized, ", case=case, size=size, vectorize=True)
        return plain + vectorized if case in ("jacobian", "hessian") else plain

    races = (
        bench.compare(
            f"{case} at {size:,}",
            our_task("other", case=case, size=size),
            {TORCH: entries(case, size)},
        )
        for case, sizes in rest.SIZES.items()
        for size in sizes
    )
    return summed_up(races)


# Each row, under its name on the command line, with the peers that it needs.
ROWS: dict[str, tuple[Callable[[Bench], Results], list[str]]] = {
    "agreement": (agreement, ["torch", "jax"]),
    "compiled": (compiled, ["jax"]),
    "fit": (fit, ["jax"]),
    "large": (large, ["torch", "jax"]),
    "program": (program, ["torch"]),
    "first-call": (first_call, ["jax"]),
    "eager": (eager, ["torch", "hips"]),
    "scalars": (scalars, ["micrograd"]),
    "import": (imports, []),
    "widths": (widths, []),
    "browser": (browser, []),
    "draw": (drawing, []),
    "explain": (explaining, []),
    "memory": (memory, []),
    "rest": (others, ["torch"]),
}
HEADLINES = ["compiled", "fit", "first-call", "large", "eager", "scalars", "rest"]
