"""The settings that each peer tries. The quickest of them is the one that counts."""

from __future__ import annotations

import os
from typing import Any

from arena import OURS, Entry
from workloads import Workload

JIT, SCAN, TORCH = "jax.jit", "jax.lax.scan", "PyTorch"
# Lets XLA make a whole loop one kernel: several times quicker for some loops, slower for others.
LOOP_KERNEL = {
    "XLA_FLAGS": "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=100000000"
}


def our_task(task: str, **arguments: Any) -> Entry:
    return Entry(OURS, task, arguments)


def torch_task(task: str, setting: str = "", **arguments: Any) -> list[Entry]:
    return on_threads("torch", task, setting, **arguments)


def on_threads(peer: str, task: str, setting: str = "", **arguments: Any) -> list[Entry]:
    return [
        Entry(peer, task, arguments, {"OMP_NUM_THREADS": str(n)}, f"{setting}threads: {n}")
        for n in sorted({1, 2, os.cpu_count() or 1})
    ]


def torch_steps(workload: Workload) -> list[Entry]:
    entries = torch_task("steps", workload=workload)
    for option in ["foreach"] if workload.optimizer[0] == "RMSprop" else ["foreach", "fused"]:
        entries += torch_task("steps", f"{option}, ", workload=workload, **{option: True})
    return entries


def jit_steps(workload: Workload) -> list[Entry]:
    dispatch = {
        "async": {},
        "sync": {"ASYNC_DISPATCH": "0"},
        "async, one thread": {"PJRT_NPROC": "1"},
    }
    return [
        Entry(
            "jax",
            "steps",
            {"workload": workload, "flat_state": flat},
            LOOP_KERNEL | environment,
            name + state,
        )
        for name, environment in dispatch.items()
        for flat, state in [(False, ""), (True, ", flat state")]
    ]


def jit_loops(workload: Workload) -> list[Entry]:
    """For a program with a loop, which `jit_steps` scans one turn at a time, as one kernel."""
    return jit_steps(workload) + [
        Entry("jax", "steps", {"workload": workload, "unroll": n}, environment, f"unroll {n}{how}")
        for environment, how, n in [({}, "", 1), ({}, "", 10), (LOOP_KERNEL, ", loop kernel", 4)]
    ]


def scans(workload: Workload) -> list[Entry]:
    return [
        Entry("jax", "epochs", {"workload": workload, "unroll": n}, environment, f"unroll {n}{how}")
        for environment, how, unrolls in [({}, "", [1]), (LOOP_KERNEL, ", loop kernel", [1, 4])]
        for n in unrolls
    ]
