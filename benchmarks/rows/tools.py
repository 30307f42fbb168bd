"""The rest of what users call."""

from __future__ import annotations

from typing import Any

from arena import Entry
from bench import Bench, Results, summed_up
from contenders import rest
from entries import (
    TORCH,
    our_task,
    torch_task,
)
from workloads import LINREG, XOR


def op_families(bench: Bench) -> Results:
    """Op families at 512×512, eager

    Forward and backward, from the same source for both libraries.
    """
    races = (
        bench.compare(
            case,
            our_task("other", case=case, size=512),
            {TORCH: torch_task("other", case=case, size=512)},
            with_baseline=True,
        )
        for case in rest.OP_FAMILIES
    )
    return summed_up(races, floors={TORCH: 0.5})


def others(bench: Bench) -> Results:
    """Small ops and tools, eager

    Op families run forward and backward on 8 × 8 matrices, and tools at a small and a large size n.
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


def imports(bench: Bench) -> Results:
    """Import

    The statement alone, in a new interpreter. It should take at most 1.5 times as long as NumPy's.
    """
    ours, teams = (
        our_task("importing", names="autograd, nn"),
        {"NumPy": [our_task("importing", names="numpy")]},
    )
    return bench.compare("autograd, nn", ours, teams, targets={"NumPy": 1 / 1.5})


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
