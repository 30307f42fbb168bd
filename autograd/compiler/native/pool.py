"""The threads that programs share their work with. `pool.ll` has what they do."""

import ctypes
import dataclasses
import functools
import os
import sys
import time
from pathlib import Path

import numpy as np

from autograd.compiler.native import llvm
from autograd.compiler.native.codegen.ir import Target

MAX_THREADS = 64
_STATE, _LOCK, _SEAT_WORDS = 1, 2, 16  # as %Seat in pool.ll
_ASLEEP, _AWAKE = 1, 2
# The instruction that tells a processor that a loop is only waiting: its name and its arguments.
_PAUSES = {"x86": ("x86.sse2.pause", "", ""), "aar": ("aarch64.isb", "i32", "i32 15")}
_PAUSES["arm"] = _PAUSES["aar"]


def allowed_cores() -> set[int]:
    if sys.platform == "linux":
        return os.sched_getaffinity(0)
    return set(range(getattr(os, "process_cpu_count", os.cpu_count)() or 1))


def thread_count() -> int:
    """`OMP_NUM_THREADS` if that is a count, and otherwise one for each core that may be used."""
    asked = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    count = int(asked) if asked.isdecimal() else 0
    return min(count or len(allowed_cores()), MAX_THREADS)


def threaded_host() -> Target:
    """This processor, with the threads that a program may use as things are now."""
    if pool.cache_info().currsize:
        pool().follow_affinity()
    return dataclasses.replace(llvm.host(), threads=thread_count())


class Pool:
    """Each worker starts when a program first has a piece for it."""

    def __init__(self) -> None:
        host = llvm.host()
        self.code = llvm.Code(source(host), host, "share", effort=0)  # it compiles thrice as fast
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))  # workers run until the process is gone
        self._wake = ctypes.PYFUNCTYPE(None, ctypes.c_int64)(self.code.address_of("wake"))
        self._closing = ctypes.c_int64.from_address(self.code.variable("closing"))
        self.cutoff = ctypes.c_int64.from_address(self.code.variable("cutoff"))
        self._reset()
        llvm.define("share", self.code.address)
        if hasattr(os, "register_at_fork"):
            # A fork is only safe without threads. The next job starts them again, on either side.
            os.register_at_fork(before=self.dismiss, after_in_child=self._reset)

    def _reset(self) -> None:
        memory = np.zeros((MAX_THREADS + 1) * _SEAT_WORDS, np.int64)
        start = -memory.ctypes.data // 8 % _SEAT_WORDS  # so that no two share a line of the cache
        self._seats = memory[start : start - _SEAT_WORDS].reshape(MAX_THREADS, _SEAT_WORDS)
        self._seats[:, _LOCK] = [_held_lock() for _ in range(MAX_THREADS)]
        ctypes.c_void_p.from_address(self.code.variable("seats")).value = self._seats.ctypes.data
        self._cores = allowed_cores()

    def follow_affinity(self) -> None:
        """A thread inherits its cores when it starts, so new cores need new workers."""
        if self._cores != allowed_cores():
            self.dismiss()
            self._cores = allowed_cores()

    def dismiss(self) -> None:
        """End every worker."""
        states, deadline = self._seats[:, _STATE], time.monotonic() + 1
        self._closing.value = 1
        try:
            # Another Python thread may keep them busy for ever.
            while np.isin(states, (_ASLEEP, _AWAKE)).any() and time.monotonic() < deadline:
                for thread in np.flatnonzero(states == _ASLEEP):
                    self._wake(thread)
                time.sleep(0.001)
        finally:
            self._closing.value = 0


@functools.cache
def pool() -> Pool:
    for name in "start_new_thread", "acquire_lock_timed", "release_lock":
        llvm.define(f"PyThread_{name}", llvm.python_function(f"PyThread_{name}"))
    if sys.platform == "win32":
        library, give_way = ctypes.cdll.ucrtbase, ctypes.windll.kernel32.SwitchToThread
    else:
        library = ctypes.CDLL(None)
        give_way = library.sched_yield
    functions = {"yield": give_way, "fegetenv": library.fegetenv, "fesetenv": library.fesetenv}
    for name, function in functions.items():
        llvm.define(name, ctypes.cast(function, ctypes.c_void_p).value or 0)
    return Pool()


def source(target: Target) -> str:
    """`pool.ll`, with the `@pause` of this processor."""
    name, types, arguments = _PAUSES.get(target.triple[:3], ("donothing", "", ""))
    pause = (
        f"define internal void @pause() nounwind {{call void @llvm.{name}({arguments}) ret void}}"
    )
    text = Path(__file__).with_name("pool.ll").read_text()
    return f"{text}\ndeclare void @llvm.{name}({types})\n{pause}"


def _held_lock() -> int:
    """The address of a new lock of CPython's. Whoever next acquires it sleeps until it is freed."""
    lock: int = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_allocate_lock", ctypes.pythonapi))()
    ctypes.pythonapi.PyThread_acquire_lock(ctypes.c_void_p(lock), 0)
    return lock
