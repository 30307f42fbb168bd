"""The threads behave themselves. Each test has a process of its own, whose threads it counts."""

import os
import signal
import subprocess
import sys
import textwrap
import time

import pytest

from autograd.compiler.native import llvm, pacing, pool

linux = pytest.mark.skipif(sys.platform != "linux", reason="threads are counted in /proc")
PRELUDE = """
import os, sys, time
import numpy as np
import autograd as ag
from autograd.compiler.native import pacing

pacing.CUTOFFS = ()  # so that work is shared even if that is slower

def threads():
    return set(os.listdir("/proc/self/task")) if sys.platform == "linux" else set()

def workers():
    return threads() - at_first

def soon(condition):
    for _ in range(2000):
        if condition():
            return True
        time.sleep(0.01)

def check(function):
    np.testing.assert_allclose(function(x), expected, rtol=1e-5)

x = np.random.default_rng(0).random(400_000, np.float32)
expected, at_first = np.tanh(x), threads()
large = ag.compile(np.tanh)
"""


def start(script, threads):
    environment = os.environ | {"OMP_NUM_THREADS": threads, "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-W", "always", "-c", PRELUDE + textwrap.dedent(script)]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, env=environment, stdout=pipe, stderr=pipe, text=True)


def run(script, threads="3"):
    """It must end by itself, with no warning, whatever its workers are doing by then."""
    with start(script, threads) as process:
        try:
            assert (process.communicate(timeout=60)[1], process.returncode) == ("", 0)
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("setting", "count"),
    [("2", 2), (" 5 ", 5), ("4,2", 4), ("1000", 64), ("", 3), ("0", 3), ("-1", 3), ("many", 3)],
)
def test_how_many_threads(monkeypatch, setting, count):
    monkeypatch.setenv("OMP_NUM_THREADS", setting)
    monkeypatch.setattr(pool, "allowed_cores", lambda: {0, 4, 5})
    assert pool.thread_count() == count


@pytest.mark.parametrize(
    ("triple", "instruction"),
    [
        ("aarch64-unknown-linux-gnu", "isb"),
        ("arm64-apple-darwin", "isb"),
        ("x86_64-pc-windows-msvc", "pause"),
    ],
)
def test_the_pool_assembles_for_other_platforms(triple, instruction):
    target = llvm.target_for(triple, "generic", "")
    assert f"\t{instruction}" in llvm.assembly(pool.source(target), target)


def test_only_cutoffs_that_change_something_are_tried():
    assert pacing.cutoffs([9_000, 10_000, 300_000, 5_000_000]) == [0, 16_000, 1_024_000]
    assert pacing.cutoffs([5_000_000]) == [0]


def test_a_program_keeps_to_its_quickest_cutoff_even_when_that_changes():
    trials = pacing.pace([0, 1, 2])
    cutoff = next(trials)
    for seconds in [3e-4, 1e-4, 2e-4], [1e-4, 4e-4, 9e-4], [9e-4, 9e-4, 8e-4]:
        spent = []
        for _ in range(20_000):
            spent.append(seconds[cutoff])
            cutoff = trials.send((spent[-1], 1))
        assert sum(spent[10_000:]) < 1.04 * 10_000 * min(seconds)


def test_pacing_starts_again_after_an_interrupt():
    pacer = pacing.Pacer([20_000])
    with pytest.raises(KeyboardInterrupt):
        pacer.trials.throw(KeyboardInterrupt)
    run = pacer.timing(lambda bound: time.sleep(1e-6), memoryview(b"\1"))
    assert [run(()) for _ in range(3)] == [None] * 3


@linux
def test_workers_start_for_large_work_only_and_sleep_when_idle():
    run("""
        ag.compile(np.tanh)(x[:500])
        assert not workers()
        check(large)
        assert len(workers()) == 2

        def status():
            lines = [open_file(f"/proc/self/task/{id}/status") for id in sorted(workers())]
            return [line for text in lines for line in text if "State" in line or "ctxt" in line]

        def open_file(path):
            with open(path) as file:
                return list(file)

        for _ in range(2):
            assert soon(lambda: sum("sleeping" in line for line in status()) == 2)
            asleep = status()
            time.sleep(0.1)
            assert status() == asleep
            check(large)
            assert soon(lambda: status() != asleep)
    """)


@linux
def test_affinity_is_respected():
    script = """
        cores = os.sched_getaffinity(0)
        check(large)
        assert (len(workers()) > 0) == (len(cores) > 1)
        os.sched_setaffinity(0, {min(cores)})
        fresh = ag.compile(np.tanh)
        check(fresh)
        assert "@share" not in fresh.llvm
        check(large)
        assert soon(lambda: all(os.sched_getaffinity(int(id)) == {min(cores)} for id in workers()))
    """
    run(script, threads="")


@linux
def test_both_sides_of_a_fork_go_on_with_workers_of_their_own():
    run("""
        for _ in range(3):
            check(large)
            if not (child := os.fork()):
                at_first = threads()
                check(large)
                os._exit(len(workers()))
            assert soon(lambda: not workers())
            assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 2
        check(large)
        assert len(workers()) == 2
    """)


def test_two_python_threads_call_at_once():
    run("""
        from concurrent.futures import ThreadPoolExecutor

        def sums(function):
            compiled = ag.compile(function)
            found = {float(compiled(x)) for _ in range(200)}
            assert len(found) == 1
            np.testing.assert_allclose(found.pop(), function(x), rtol=1e-5)

        sys.setswitchinterval(1e-5)
        with ThreadPoolExecutor() as executor:
            list(executor.map(sums, [lambda x: np.exp(x).sum(), lambda x: np.sin(x).max()]))
    """)


@pytest.mark.skipif(os.name != "posix" or os.uname().machine != "x86_64", reason="x86's constants")
def test_workers_round_as_their_caller_does():
    run("""
        import ctypes

        third = ag.compile(lambda x: np.tanh(x) / 3)
        nearest = third(x)
        ctypes.CDLL(None).fesetround(0x800)  # upwards
        upwards = [third(x) for _ in range(100)]
        ctypes.CDLL(None).fesetround(0)
        assert all((part != 0).any() for part in np.split(upwards[0] - nearest, 100))
        assert all((other == upwards[0]).all() for other in upwards)
        assert all((third(x) == nearest).all() for _ in range(100))
    """)


@pytest.mark.skipif(sys.platform == "win32", reason="it cannot send Ctrl-C to one process")
def test_ctrl_c_stops_a_loop_of_steps():
    script = """
        import signal

        signal.signal(signal.SIGINT, signal.default_int_handler)
        total = ag.compile(lambda x: np.tanh(x).sum())
        rows = np.tile(np.arange(100_000), (20, 1))
        total.over_batches(rows, x)
        try:
            print("running", flush=True)
            while True:
                total.over_batches(rows, x)
        except KeyboardInterrupt:
            check(large)
            print("stopped")
    """
    with start(script, "3") as process:
        try:
            assert process.stdout.readline() == "running\n"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60) == ("stopped\n", "")
        finally:
            process.kill()
