"""The most arithmetic that this machine can do: multiply-adds in registers, on every core."""

import ctypes
import functools
import os
import time
from concurrent.futures import ThreadPoolExecutor

import llvmlite.binding as llvm

CHAINS = 12  # independent sums: enough to hide each one's latency, and few enough for registers
TURNS = 5_000_000


def _loop(lanes: int) -> str:
    vector, chains = f"<{lanes} x float>", range(CHAINS)
    fma = f"{vector} @llvm.fmuladd.v{lanes}f32"
    lines = [f"declare {fma}({vector}, {vector}, {vector})", "define void @run(ptr %p) {", "start:"]
    lines += [f"%x = load volatile {vector}, ptr %p, align 4"]
    lines += [f"%a{i} = load volatile {vector}, ptr %p, align 4" for i in chains]
    lines += ["br label %loop", "loop:", "%turn = phi i64 [0, %start], [%next, %loop]"]
    lines += [f"%b{i} = phi {vector} [%a{i}, %start], [%c{i}, %loop]" for i in chains]
    lines += [f"%c{i} = call {fma}({vector} %x, {vector} %x, {vector} %b{i})" for i in chains]
    lines += ["%next = add i64 %turn, 1", f"%more = icmp ne i64 %next, {TURNS}"]
    lines += ["br i1 %more, label %loop, label %end", "end:"]
    lines += [f"store volatile {vector} %c{i}, ptr %p, align 4" for i in chains]
    return "\n".join([*lines, "ret void", "}"])


def _flops(lanes: int, cores: int) -> float:
    machine = llvm.Target.from_default_triple().create_target_machine(
        llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten(), jit=True
    )
    with llvm.create_mcjit_compiler(llvm.parse_assembly(_loop(lanes)), machine) as engine:
        engine.finalize_object()
        run = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(engine.get_function_address("run"))
        seconds = []
        with ThreadPoolExecutor(cores) as pool:
            for _ in range(5):
                start = time.perf_counter()
                list(pool.map(run, [(ctypes.c_float * lanes)() for _ in range(cores)]))
                seconds.append(time.perf_counter() - start)
    return 2 * lanes * CHAINS * TURNS * cores / min(seconds)


@functools.cache
def peak() -> float:
    """Operations a second in float32, at the best width of vector."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return max(_flops(lanes, os.cpu_count() or 1) for lanes in (4, 8, 16))
