"""A run of kernels that is done for each block of rows in turn. `native/blocks` finds the runs."""

import math
from dataclasses import dataclass
from functools import partial

from autograd.compiler.native.codegen.ir import BYTE, INT32, Target, Vector
from autograd.compiler.native.codegen.module import Module
from autograd.compiler.native.kernel import Homes, Kernel, Lowered
from autograd.compiler.native.memory import ALIGNMENT, Buffer, whole
from autograd.engine.op import Op

blocks_op = Op("blocks", NotImplemented)  # these two are only ever compiled
result_op = Op("result", NotImplemented)


@dataclass(eq=False, repr=False)
class Body:
    """The plan of one block. Its first port says how many of its rows are repeats.

    Then comes a port for each operand, and one for each result. The last block is moved back to
    end where the batch does, and so repeats rows of the one before. Results do not overlap.
    """

    kernels: list[Kernel]
    arena_bytes: int
    constants: list[Buffer]
    rows: int  # of the whole batch
    count: int
    row_bytes: list[int]  # of each operand, or 0 if every block reads all of it
    result_bytes: list[int]


@dataclass(eq=False)
class Blocks(Kernel):
    """It reads the operands and then the constants, and writes the results and then its arenas."""

    body: Body
    can_fail = True

    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        if node.op is not blocks_op:
            return None
        blocks = node.run_by(cls, *[x.contiguous() for x in node.operands])
        blocks.settings = {**node.settings, "threads": target.threads}
        return blocks

    @classmethod
    def place(cls, group: list[Lowered], homes: Homes) -> list[Kernel]:
        (node,) = group
        body: Body = node.settings["body"]
        constants = [Buffer(x.nbytes, initial=x.initial) for x in body.constants]
        results = homes.results[node] = [Buffer(body.count * n) for n in body.result_bytes]
        arenas = Buffer(min(node.settings["threads"], body.count) * _arena_bytes(body))
        reads = [homes.of(node.builder.node(x)) for x in node.operands]
        reads += [whole(x, BYTE, (x.nbytes,)) for x in constants]
        return [cls(reads, [whole(x, BYTE, (x.nbytes,)) for x in (*results, arenas)], body)]

    def emit(self, module: Module) -> None:
        module.main.return_if(module.share(self.body.count, partial(self._one_block, module)))

    def _one_block(self, module: Module, piece: Vector, thread: Vector) -> None:
        function, body, rows = module.main, self.body, math.ceil(self.body.rows / self.body.count)
        *addresses, arenas = module.addresses(self.reads + self.writes)
        arena = function.advance(arenas, BYTE, _arena_bytes(body), thread)
        first = (piece * rows).intrinsic("smin", body.rows - rows)
        function.store((piece * rows - first).cast(INT32), arena)
        operands = zip(addresses, body.row_bytes, strict=False)
        ports = [arena, *[function.advance(p, BYTE, n, first) for p, n in operands]]
        results = zip(addresses[len(self.reads) :], body.result_bytes, strict=True)
        ports += [function.advance(p, BYTE, n, piece) for p, n in results]
        constants = addresses[len(body.row_bytes) : len(self.reads)]
        for buffer, address in zip(body.constants, constants, strict=True):
            ports.append(address)
            buffer.base, buffer.start = len(ports), 0
        with module.within([function.advance(arena, BYTE, ALIGNMENT), *ports]):
            for kernel in body.kernels:
                kernel.emit(module)

    def nanoseconds(self) -> int:
        return self.body.count * sum(kernel.nanoseconds() for kernel in self.body.kernels)

    def __str__(self) -> str:
        count, steps = self.body.count, [f"\n{'':8}{kernel}" for kernel in self.body.kernels]
        return f"in {count} blocks of {math.ceil(self.body.rows / count)} rows:{''.join(steps)}"


class Result(Kernel):
    """One result of all the blocks, end to end. It needs no code."""

    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        return node.run_by(cls) if node.op is result_op else None

    @classmethod
    def place(cls, group: list[Lowered], homes: Homes) -> list[Kernel]:
        (node,) = group
        buffer = homes.results[node.operands[0]][node.settings["number"]]
        homes.views[node] = whole(buffer, node.dtype, node.shape)
        return []


def _arena_bytes(body: Body) -> int:
    """For each thread: the count of repeats, then the body's own, in whole lines of the cache."""
    return ALIGNMENT * (2 + body.arena_bytes // ALIGNMENT)
