"""What every kernel is, and the nodes that it is chosen for."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Number
from typing import Any, ClassVar

import numpy as np
from numpy.lib.stride_tricks import as_strided

from autograd.compiler.graph.builder import Builder
from autograd.compiler.graph.nodes import Node
from autograd.compiler.native.codegen.ir import Function, Target
from autograd.compiler.native.codegen.maps import Term, copy_op
from autograd.compiler.native.codegen.module import Module
from autograd.compiler.native.memory import Buffer, View, row_major, whole
from autograd.engine.support.arrays import Shape

PIECE_NANOSECONDS = 4_000  # the least work that pays for handing it to another thread
PIECES_PER_THREAD = 4  # so that a thread that is held up leaves the rest something to steal


@dataclass(eq=False)
class Kernel:
    """A way to compute some nodes. An instance is one use of it, on particular memory."""

    reads: list[View]
    writes: list[View]
    title: ClassVar[str]
    can_fail: ClassVar[bool] = False  # if so, no state is overwritten until it has run

    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        """`node.run_by(cls)`, or other nodes that compute the same, or None to decline."""
        raise NotImplementedError

    @classmethod
    def place(cls, group: list[Lowered], homes: Homes) -> Sequence[Kernel]:
        """The uses that compute `group`, which is a single node unless the kernel fuses."""
        return [cls([homes.of(x) for x in group[0].operands], [homes.of(group[0])])]

    def emit(self, module: Module) -> None:
        """Add this use to the program. By default, that is a call of the function `write` gives."""
        views, pieces = self.reads + self.writes, self.pieces(module.target)
        failed = module.call(self.write, _outline(self, {}), views, pieces, self.nanoseconds())
        if self.can_fail:
            module.main.return_if(failed)

    def write(self, function: Function, pointers: Sequence[str], target: Target) -> str | None:
        """Write the IR, given a pointer for each read and write. It may return a boolean."""
        raise NotImplementedError

    def pieces(self, target: Target) -> int:
        """How many independent pieces `write` makes of it. Each runs with its `function.piece`.

        No two may write the same memory, and the results must not depend on `target.threads`.
        """
        return 1

    def pieces_worth(self, target: Target) -> int:
        """How many pieces its work pays for, as a multiple of the threads if there are enough."""
        most = self.nanoseconds() // PIECE_NANOSECONDS
        if target.threads == 1 or most < target.threads:
            return max(1, min(most, target.threads))
        return target.threads * min(most // target.threads, PIECES_PER_THREAD)

    def nanoseconds(self) -> int:
        """About how long it takes on one core."""
        return sum(math.prod(view.shape) for view in self.writes)

    def __str__(self) -> str:
        return f"{self.title} of {', '.join(map(str, self.reads))}"


def _outline(x: Any, numbers: dict[object, int]) -> Any:
    """A kernel or a part of one, without where its views are: code is given them as pointers."""
    if type(x) in (View, Term) and x in numbers:
        return numbers[x]
    if type(x) is View:
        numbers[x] = len(numbers)
        return x.dtype, x.shape, x.strides
    if type(x) is Term:
        numbers[x] = len(numbers)
        return x.op, x.dtype, x.computed_in, _outline(x.operands, numbers)
    if isinstance(x, Kernel):
        return type(x), _outline(list(vars(x).values()), numbers)
    if isinstance(x, (list, tuple)):
        return type(x), *[_outline(item, numbers) for item in x]
    return repr(x) if isinstance(x, (Number, np.generic)) else x  # 1 is not 1.0, nor 0.0 -0.0


class Lowered(Node):
    """A node with the kernel that computes it, or else the layout that makes it a view."""

    builder: Builder[Lowered]
    kernel: type[Kernel] | None = None
    layout: tuple[Lowered, int, Shape] | None = None  # whose elements, the offset, and the strides

    def run_by(self, kernel: type[Kernel], *operands: Any) -> Lowered:
        """This node with its kernel, and with any `operands` in place of its own."""
        node = self.builder.make(self.example, self.op, operands or self.operands, self.settings)
        node.kernel = kernel
        return self.builder.keep(node) if kernel.can_fail else node

    @property
    def root(self) -> Lowered:
        return self.layout[0] if self.layout else self

    @property
    def strides(self) -> Shape:
        """In elements."""
        return self.layout[2] if self.layout else row_major(self.shape)

    def is_contiguous(self) -> bool:
        axes = zip(self.shape, self.strides, row_major(self.shape), strict=True)
        return self.layout is None or all(n == 1 or found == usual for n, found, usual in axes)

    def is_column_major(self) -> bool:
        is_matrix = self.ndim >= 2 and min(self.shape[-2:]) > 1 and self.dtype.kind == "f"
        return is_matrix and self.strides[-2] == 1 != self.strides[-1]

    def memory_order(self) -> list[int]:
        """The axes, from the longest stride to the shortest. Those of length 1 come first."""
        strides = [
            abs(s) if n > 1 else math.inf for n, s in zip(self.shape, self.strides, strict=True)
        ]
        return sorted(range(self.ndim), key=lambda axis: -strides[axis])

    def contiguous(self) -> Lowered:
        return self if self.is_contiguous() else copy_op(self)

    def layout_after(self, rearrange: Callable[[Any], Any]) -> tuple[int, Shape] | None:
        """The offset and strides of a rearrangement, or None if it takes a copy. NumPy knows."""
        memory = np.empty(self.root.size, np.uint8)
        start = self.layout[1] if self.layout else 0
        view = rearrange(as_strided(memory[start:], self.shape, self.strides))
        if not np.may_share_memory(view, memory):
            return None
        return view.ctypes.data - memory.ctypes.data, view.strides


class Homes:
    """Where the elements of each node are. A node gets a buffer when something first asks."""

    def __init__(self) -> None:
        self.views: dict[Lowered, View] = {}
        self.results: dict[Lowered, list[Buffer]] = {}  # of a node that has several
        # Nodes that so far live only in a loop's registers, each with how to have it stored.
        self.unstored: dict[Lowered, Callable[[Lowered, View], None]] = {}

    def of(self, node: Lowered) -> View:
        if node.layout:
            root, offset, strides = node.layout
            return View(self.of(root).buffer, node.dtype, node.shape, strides, offset)
        if node not in self.views:
            initial = node.example if node.is_constant else None
            buffer = Buffer(node.size * node.dtype.itemsize, initial=initial)
            self.views[node] = whole(buffer, node.dtype, node.shape)
            if node in self.unstored:
                self.unstored.pop(node)(node, self.views[node])
        return self.views[node]
