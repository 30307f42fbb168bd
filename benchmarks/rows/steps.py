"""The steady time of a training step."""

from __future__ import annotations

import workloads
from arena import Entry, Failure, difference
from bench import Bench, Results, summed_up, unmeasured
from entries import (
    JIT,
    SCAN,
    TORCH,
    jit_loops,
    jit_steps,
    our_task,
    scans,
    torch_steps,
    torch_task,
)
from results import ALONE, BASELINE, Result
from workloads import LARGE, Workload, of_width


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


def kinds(bench: Bench) -> Results:
    """Other kinds of program, compiled step

    A narrow network on a full batch, layers of 100 to 400, 784 inputs in a small batch, a loss with
    a second derivative, an attention block, sine activations, and an RNN of 60 steps. JAX scans
    the RNN, and also tries unrolling the scan.
    """
    races = (
        bench.compare(
            w.name,
            our_task("steps", workload=w, compiled=True),
            {JIT: jit_loops(w) if "Recurrent" in w.recipe else jit_steps(w)},
            with_baseline=True,
        )
        for w in workloads.other_kinds(bench.seed)
    )
    return summed_up(races, means={JIT: 3}, floors={JIT: 1.7})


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
    yield from bench.compare(
        "compiled step", ours, teams, targets={JIT: 1.35, TORCH: 2.5}, with_baseline=True
    )
    ours = our_task("steps", workload=LARGE, compiled=False)
    teams = {TORCH: torch_steps(LARGE)}
    yield from bench.compare("eager step", ours, teams, targets={TORCH: 1}, with_baseline=True)


def convolution(bench: Bench) -> Results:
    """LeNet, compiled step

    On images of 28×28. The peers use their own convolutions, and gradwalk an `einsum` of sliding
    windows. It should be twice as fast as the better of them.
    """
    w = workloads.lenet(bench.seed)
    ours, teams = (
        our_task("steps", workload=w, compiled=True),
        {JIT: jit_steps(w), TORCH: torch_steps(w)},
    )
    return bench.compare(w.name, ours, teams, targets={JIT: 2, TORCH: 2}, tolerance=1e-3)


def torch_compile(bench: Bench) -> Results:
    """Small and large networks, compiled step

    `torch.compile` gets the whole step as one graph. It needs a C++ compiler, and many seconds for
    each case, so it runs a sample: a small network, the attention block and 784-256-10.
    """
    (attention,) = (w for w in workloads.other_kinds(bench.seed) if "Attention" in w.recipe)
    races = (
        bench.compare(
            w.name,
            our_task("steps", workload=w, compiled=True),
            {"torch.compile": torch_task("compiled_steps", workload=w)},
        )
        for w in [bench.small[0].without_dropout(), attention, LARGE]
    )
    return summed_up(races)


def runge_kutta(bench: Bench) -> Results:
    """Training through 100 steps of RK4

    The velocity is a network with one hidden layer. gradwalk unrolls the loop, and JAX scans it.
    """
    w = workloads.flow(bench.seed)
    first = our_task("first_call", workload=w)
    yield from bench.compare("first call", first, {}, cold_rounds=1, limit=5)
    ours = our_task("steps", workload=w, compiled=True)
    yield from bench.compare(w.name, ours, {SCAN: jit_loops(w)}, targets={SCAN: 3})


def two_jobs(bench: Bench) -> Results:
    """Two jobs at once

    Compiled steps that are large enough for threads, in two processes. The slower of the two
    should take at most 2.3 times as long as one alone.
    """
    for w in [workloads.other_kinds(bench.seed)[0], LARGE]:
        if bench.case not in w.name:
            continue
        try:
            alone, both = bench.arena.alone_and_together(
                our_task("steps", workload=w, compiled=True)
            )
        except Failure as failure:
            yield unmeasured(w.name, failure)
        else:
            yield Result(w.name, both, ALONE, alone, ratio=alone / both, target=1 / 2.3)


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
