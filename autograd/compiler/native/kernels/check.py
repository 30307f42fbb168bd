"""Checks, which stop a program that is not the right one for its inputs."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from autograd.compiler.graph.nodes import check_op
from autograd.compiler.native.codegen.ir import BOOL, Target, Vector
from autograd.compiler.native.codegen.module import Module
from autograd.compiler.native.kernel import Homes, Kernel, Lowered
from autograd.compiler.native.memory import View


@dataclass(eq=False)
class Check(Kernel):
    """Fails unless a condition is as it was when traced."""

    expected: bool
    can_fail = True

    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        return node.run_by(cls) if node.op is check_op else None

    @classmethod
    def place(cls, group: list[Lowered], homes: Homes) -> list[Kernel]:
        return [cls([homes.of(group[0].operands[0])], [], group[0].settings["expected"])]

    def emit(self, module: Module) -> None:
        found = module.main.load(module.addresses(self.reads)[0], BOOL)
        module.main.return_if((found != self.expected).ref)

    def __str__(self) -> str:
        return f"check that a condition is {self.expected}"


class Apart(Kernel):
    """Fails if an argument overlaps an array that the program updates. The plan puts it first."""

    def emit(self, module: Module) -> None:
        main = module.main

        def span(view: View) -> tuple[Vector, int]:
            address = main.let(f"ptrtoint ptr {module.base(view.buffer.base)} to i64")
            nbytes = math.prod(view.shape) * view.dtype.itemsize
            return Vector(main, address, np.dtype(np.uint64)), nbytes

        overlap = main.constant(False, BOOL)
        pairs = itertools.product(map(span, self.reads), map(span, self.writes))
        for (a, a_bytes), (b, b_bytes) in pairs:
            if a_bytes and b_bytes:  # without a sign, one comparison tests both ends
                overlap = overlap | (a - b + (a_bytes - 1) < a_bytes + b_bytes - 1)
        main.return_if(overlap.ref)

    def nanoseconds(self) -> int:
        return 0

    def __str__(self) -> str:
        return "check that no argument is part of a weight"
