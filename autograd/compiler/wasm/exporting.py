"""From Python functions to WebAssembly modules, and the layout of the memory that they share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from autograd.compiler.function import tracing
from autograd.compiler.native import llvm
from autograd.compiler.native.codegen.ir import Target
from autograd.compiler.native.kernels.call import Call
from autograd.compiler.native.memory import Buffer
from autograd.compiler.native.plan import Plan
from autograd.compiler.native.ports import Port, Ports
from autograd.compiler.wasm.kernels import KERNELS
from autograd.compiler.wasm.memory import VECTOR_BYTES, Cell, Memory, as_text
from autograd.compiler.wasm.tracing import Captured, Example, capture
from autograd.engine.support.scope import collector_paused
from autograd.engine.value import Value
from autograd.errors import CompileError
from autograd.state import without_branches

# Every browser that has vector instructions has the other two features as well.
WASM32 = Target(
    "wasm32-unknown-unknown", "mvp", "+simd128,+sign-ext,+nontrapping-fptoint", VECTOR_BYTES, 16
)
SHARED = 1  # the base of every port, which is the start of the memory
_ENTRY = """
define i32 @run(ptr %bases) "wasm-export-name"="run" {
  %failed = call i1 @program(ptr %bases, ptr null, ptr null)
  %status = zext i1 %failed to i32
  ret i32 %status
}"""


class Function(TypedDict):
    """The module in `code` exports `run(bases)`. A failed check gives 1, and changes no state."""

    code: str  # in base 64
    bases: int
    args: list[Cell | None]
    results: list[Cell | None]


class Exported(TypedDict):
    functions: dict[str, Function]
    values: dict[str, Cell]
    size: int  # of the memory, in bytes
    segments: list[tuple[int, str]]


def export(functions: Mapping[str, Example], values: Mapping[str, Value] | None = None) -> Exported:
    """Compile each `(function, *arguments)` for a page, and give it all as data for JSON.

    The functions share every Value that they use, and those in `values` can be reached by name.
    None of them is really run, so no Value changes. What a page cannot run is a `CompileError`.
    """
    llvm.host()  # says so at once if llvmlite is missing
    memory = Memory()
    with tracing, collector_paused(), without_branches(), np.errstate(all="ignore"):
        modules = {name: _module(name, x, memory) for name, x in capture(functions).items()}
    cells = {name: memory.cell(x, x.raw) for name, x in (values or {}).items()}
    return Exported(functions=modules, values=cells, size=memory.size, segments=memory.segments())


@dataclass(eq=False)
class _FixedPorts(Ports):
    """Ports whose addresses are known before the code is written."""

    cells: dict[Port, Cell]

    def buffers(self) -> dict[Port, Buffer]:
        return {port: Buffer(0, SHARED, cell["address"]) for port, cell in self.cells.items()}


def _module(name: str, function: Captured, memory: Memory) -> Function:
    cells = {port: memory.cell(owner, held) for port, (owner, held) in function.ports.items()}
    plan = Plan(function.graph, _FixedPorts([], list(cells), [], cells), WASM32, KERNELS)
    for kernel in plan.kernels:
        if isinstance(kernel, Call):
            raise CompileError(
                f"{name} uses {kernel.op}, which needs NumPy and so cannot run in a page: write "
                "it with other built-in ops"
            )
    arena = memory.reserve(plan.arena_bytes)
    for buffer in plan.constants:
        if buffer.start is not None and buffer.initial is not None:
            memory.write(arena + buffer.start, buffer.initial)
    bases = [arena, *[0] * len(cells), *map(memory.add, plan.module.arrays)]
    return Function(
        code=as_text(llvm.object_file(plan.module.text() + _ENTRY, WASM32)),
        bases=memory.add(np.array(bases, np.int64)),
        args=[cells[port] if port else None for port in function.args],
        results=[cells[port] if port else None for port in function.results],
    )
