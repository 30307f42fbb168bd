"""A run of kernels that is done for each block of rows in turn. `native/blocks` finds the runs."""

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from autograd.compiler.native.codegen.ir import BYTE, INDEX, INT32, Target, Vector
from autograd.compiler.native.codegen.module import Module
from autograd.compiler.native.kernel import Homes, Kernel, Lowered
from autograd.compiler.native.memory import Buffer, aligned, whole
from autograd.engine.op import Op

blocks_op = Op("blocks", NotImplemented)  # these two are only ever compiled
result_op = Op("result", NotImplemented)


class Move(NamedTuple):
    """The bytes from the start of an array to a block's part: none, if it needs all of it."""

    per_row: int = 0
    per_block: int = 0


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
    moves: list[Move]  # of each operand, and then of each result

    def __post_init__(self) -> None:
        # Threads share the constants, so these leave the arena, for bases after the ports'.
        ports = 1 + len(self.moves)
        for base, buffer in enumerate(self.constants, 1 + ports):
            buffer.base, buffer.start = base, 0
        # A thread's own memory has the count of repeats, then the bases, and then the arena.
        self.header_bytes = aligned(8 * (2 + ports + len(self.constants)))
        self.bytes_per_thread = self.header_bytes + aligned(self.arena_bytes)


@dataclass(eq=False)
class Blocks(Kernel):
    """It reads the constants and then the operands, and writes the results and then its arenas."""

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
        results = [Buffer(body.count * x.per_block) for x in body.moves[len(node.operands) :]]
        homes.results[node] = results
        arenas = Buffer(min(node.settings["threads"], body.count) * body.bytes_per_thread)
        reads = [whole(x, BYTE, (x.nbytes,)) for x in constants]
        reads += [homes.of(node.builder.node(x)) for x in node.operands]
        return [cls(reads, [whole(x, BYTE, (x.nbytes,)) for x in (*results, arenas)], body)]

    def emit(self, module: Module) -> None:
        failed = module.share(self.body.count, self.nanoseconds(), partial(self._one_block, module))
        module.main.return_if(failed)

    def _one_block(self, module: Module, piece: Vector, thread: Vector) -> None:
        function, body, rows = module.main, self.body, math.ceil(self.body.rows / self.body.count)
        *addresses, arenas = module.addresses(self.reads + self.writes)
        own = function.advance(arenas, BYTE, body.bytes_per_thread, thread)
        first = (piece * rows).intrinsic("smin", body.rows - rows)
        function.store((piece * rows - first).cast(INT32), own)

        constants, ports = addresses[: len(body.constants)], addresses[len(body.constants) :]
        bases = [function.advance(own, BYTE, body.header_bytes), own]
        for address, move in zip(ports, body.moves, strict=True):
            moved = function.advance(address, BYTE, move.per_row, first)
            bases.append(function.advance(moved, BYTE, move.per_block, piece))
        table = function.advance(own, INDEX, 1)
        for number, address in enumerate(bases + constants):
            function.do(f"store ptr {address}, ptr {function.advance(table, INDEX, number)}")
        with module.within(table):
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
