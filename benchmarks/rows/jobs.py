"""The whole time to a result, with compiling counted."""

from __future__ import annotations

import os
import random
import tempfile
from typing import Any

import workloads
from arena import Entry
from bench import Bench, Results, summed_up
from entries import (
    JIT,
    TORCH,
    on_threads,
    our_task,
    torch_task,
)
from results import EAGER, LINEAR, UNCOMPILED, Result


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


def short_fits(bench: Bench) -> Results:
    """Short fits

    `nn.fit` as it is by default, in a process that has not loaded the compiler. A sample is three
    fits with about 100 hidden units, each of another width, so that none can reuse a program. It
    should take at most 1.2 times as long as with `compile=False`.
    """

    def race(table: workloads.Table, epochs: int) -> Results:
        job: dict[str, Any] = {"table": table, "widths": [96, 100, 104], "epochs": epochs}
        return bench.compare(
            f"{table}, {epochs} epochs",
            our_task("whole_jobs.fits", **job),
            {UNCOMPILED: [our_task("whole_jobs.fits", **job, compile=False)]},
            cold_rounds=3,
            tolerance=0.02,
        )

    tiny, middling, largest = workloads.tables(bench.seed)
    cases = [(tiny, 5), (tiny, 100), (middling, 10), (largest, 3), (largest, 20)]
    return summed_up((race(*case) for case in cases), floors={UNCOMPILED: 1 / 1.2})


def ten_fits(bench: Bench) -> Results:
    """Ten fresh fits of a small table

    Each is a new network of 100 hidden units, trained for 200 epochs by Adam in shuffled batches of
    200. Compiling is counted, and imports are not. The libraries start from different weights, so
    their mean accuracies must agree only to 0.05.
    """

    def race(table: workloads.Table) -> Results:
        job: dict[str, Any] = {"table": table, "widths": [100] * 10, "epochs": 200}
        ours = our_task("whole_jobs.fits", **job, loaded=True)
        teams = {"scikit-learn": on_threads("sklearn", "fits", **job)}
        return bench.compare(str(table), ours, teams, cold_rounds=1, tolerance=0.05)

    return summed_up(map(race, workloads.tables(bench.seed)), means={"scikit-learn": 8})


def estimators(bench: Bench) -> Results:
    """A grid search with nn.sklearn

    Ten fits of `MLPClassifier`, over five values of `alpha` and two rates, with all else at its
    default. Only the import differs. Compiling is counted, and imports are not.
    """

    def race(table: workloads.Table) -> Results:
        ours = our_task("whole_jobs.search", table=table)
        teams = {"scikit-learn": on_threads("sklearn", "search", table=table)}
        return bench.compare(str(table), ours, teams, cold_rounds=1, tolerance=0.01)

    return summed_up(map(race, workloads.tables(bench.seed)), means={"scikit-learn": 8})


def episodes(bench: Bench) -> Results:
    """Policy gradient

    80 episodes of 10 to 200 moves. The policy is called for each move, and learns after each
    episode, from a batch of that length. Compiling both functions is counted, and imports are not.
    """
    n = random.Random(bench.seed).randint
    job: dict[str, Any] = {"lengths": [n(10, 200) for _ in range(80)], "width": n(16, 64)}
    return bench.compare(
        "80 episodes",
        our_task("whole_jobs.episodes", **job, compiled=True),
        {EAGER: [our_task("whole_jobs.episodes", **job, compiled=False)]},
        targets={EAGER: 3},
        cold_rounds=3,
        tolerance=0.01,
    )


def compile_time(bench: Bench) -> Results:
    """Compiling a long program

    The first call of an unrolled loop, whose result is checked against NumPy's. Growth counts as
    linear if ten times the ops take at most twelve times as long. Memory is the process's peak.
    """
    times = []
    for ops in (1_000, 10_000):
        ours = our_task("whole_jobs.unrolled", ops=ops)
        for result in bench.compare(f"{ops:,} ops", ours, {}, cold_rounds=2):
            times.append(result.ours)
            yield result
    if len(times) == 2 and all(times):
        linear, long = 10 * times[0], times[1]
        yield Result("10,000 ops", long, LINEAR, linear, ratio=linear / long, target=10 / 12)
    ours = our_task("whole_jobs.grid_memory", size=500, steps=300)
    yield from bench.compare(
        "memory, 300 steps on a 500×500 grid", ours, {}, cold_rounds=1, unit="B"
    )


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
