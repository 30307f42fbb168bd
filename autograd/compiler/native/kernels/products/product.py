"""The kernel for a stack of matrix products.

A result is cut into panels of columns, and those into strips of rows, each one tile high. A panel's
part of the right factor stays in the cache while the strips pass. Every element is one sum in one
order, so its bits do not depend on how the panels and strips are shared among threads.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from autograd.compiler.native.codegen.ir import Function, Target, Vector
from autograd.compiler.native.codegen.maps import copy_op
from autograd.compiler.native.codegen.matrix import Matrix, divided, matrix_in, share_out
from autograd.compiler.native.kernel import PIECE_NANOSECONDS, Homes, Kernel, Lowered
from autograd.compiler.native.kernels.loop import Loop
from autograd.compiler.native.kernels.loop_writer import LoopWriter
from autograd.compiler.native.kernels.products.tiles import Tile, panel_columns
from autograd.compiler.native.kernels.products.zeros import spare_zeros
from autograd.compiler.native.kernels.transpose import transpose
from autograd.compiler.native.memory import Buffer, View, whole

CYCLES_PER_NANOSECOND = 3
LONGEST_PIECE = 1_000_000  # nanoseconds
EVEN = 1.12  # the most that one thread's share of the columns may be, over the average
PART_BYTES = 2**18  # of the result, at most, so that the epilogue finds them in the cache


class Method(NamedTuple):
    """How to compute one product."""

    cycles: float
    tile: Tile
    packs: bool  # whether each panel of the right factor is first copied, into contiguous rows
    threads: int

    @property
    def is_shared(self) -> bool:
        """Whether there are threads, and work enough for them."""
        return self.threads > 1 and self.cycles >= 2 * PIECE_NANOSECONDS * CYCLES_PER_NANOSECOND


@dataclass(eq=False)
class Product(Kernel):
    """It reads the two factors and any bias, which is a row to add to each row of the result.

    It writes the result, then any space to pack in, for each thread. Each part then goes through
    `epilogue`, whose views come last in `reads` and `writes`.
    """

    method: Method
    upstream: int | None  # which factor is a gradient, if either is
    has_bias: bool
    epilogue: Loop | None = None
    title = "matmul"

    @classmethod
    def place(cls, group: list[Lowered], homes: Homes) -> list[Kernel]:
        (node,) = group
        factors = [_stacked(homes.of(x), node) for x in node.operands[:2]]
        bias = [homes.of(x) for x in node.operands[2:]]
        method, upstream = node.settings["method"], node.settings["upstream"]
        product = cls(factors + bias, [homes.of(node)], method, upstream, bool(bias))
        if product.method.packs:
            lanes = product.method.tile.lanes
            shape = product.method.threads, product.inner, math.ceil(product.panel / lanes) * lanes
            space = Buffer(math.prod(shape) * node.dtype.itemsize)
            product.writes.append(whole(space, node.dtype, shape))
        return [product]

    @property
    def inner(self) -> int:
        return self.reads[0].shape[-1]

    @property
    def shares_columns(self) -> bool:
        """Whether threads divide the right factor, because it is the largest matrix.

        Dividing the largest keeps each part of a weight in one core's cache, from the product that
        reads it to the one that updates it.
        """
        *stack, rows, columns = self.writes[0].shape
        return math.prod(stack) == 1 and rows <= min(columns, self.inner // 2)

    @property
    def panel(self) -> int:
        """The columns in each panel but the last."""
        (_, tile, _, threads), out = self.method, self.writes[0]
        columns = out.shape[-1]
        width = panel_columns(tile, self.inner, columns, out.dtype)
        if self.method.is_shared and self.shares_columns:
            count = math.ceil(columns / width / threads) * threads
            width = min(columns, math.ceil(columns / count / tile.columns) * tile.columns)
        return width

    def cuts(self, target: Target) -> tuple[int, int, int]:
        """How many matrices, blocks of rows in each, and panels in each block: the parts."""
        *stack, rows, columns = self.writes[0].shape
        matrices, panels = math.prod(stack), math.ceil(columns / self.panel)
        blocks = math.ceil(rows * self.panel * self.writes[0].dtype.itemsize / PART_BYTES)
        threads = min(target.threads, self.pieces_worth(target))
        largest_share = math.ceil(panels / threads) * self.panel
        is_even = self.shares_columns and largest_share * threads <= EVEN * columns
        if not is_even and matrices % threads and matrices < 4 * threads:
            blocks = math.ceil(blocks / threads) * threads
        return matrices, min(blocks, rows // self.method.tile.down), panels

    def pieces(self, target: Target) -> int:
        """Only a long product has pieces to spare, since stealing one moves a weight away."""
        most = target.threads * math.ceil(self.nanoseconds() / target.threads / LONGEST_PIECE)
        return min(math.prod(self.cuts(target)), self.pieces_worth(target), most)

    def write(self, function: Function, pointers: Sequence[str], target: Target) -> None:
        writer = _Writer(self, function, pointers, target)
        share_out(function, math.prod(writer.cuts), self.pieces(target), writer.part)

    def nanoseconds(self) -> int:
        own = int(self.method.cycles / CYCLES_PER_NANOSECOND)
        return own + (self.epilogue.nanoseconds() if self.epilogue else 0)

    def __str__(self) -> str:
        text = f"{self.title} of {self.reads[0]}, {self.reads[1]}{', plus a row' * self.has_bias}"
        return f"{text}, then {self.epilogue}" if self.epilogue else text


def _stacked(factor: View, result: Lowered) -> View:
    """The factor, broadcast so that it has a matrix for each of the result's."""
    lengths, strides = factor.shape[:-2], factor.strides[:-2]
    own = [0 if n == 1 else stride for n, stride in zip(lengths, strides, strict=True)]
    return factor._replace(
        shape=(*result.shape[:-2], *factor.shape[-2:]),
        strides=(*[0] * (result.ndim - len(factor.shape)), *own, *factor.strides[-2:]),
    )


class _Writer:
    def __init__(
        self, product: Product, function: Function, pointers: Sequence[str], target: Target
    ) -> None:
        self.product, self.function, self.target = product, function, target
        self.pointers = dict(zip(product.reads + product.writes, pointers, strict=True))
        self.tile, self.inner = product.method.tile, product.inner
        self.rows, self.columns = product.writes[0].shape[-2:]
        self.cuts = product.cuts(target)

    def matrix(self, view: View, number: Vector) -> Matrix:
        return matrix_in(self.function, self.pointers[view], view, number)

    def part(self, index: Vector) -> None:
        """One panel of one block of rows. Only within a part may a tile overlap another."""
        (_, blocks, panels), width = self.cuts, self.product.panel
        index, panel = divided(index, panels)
        number, block = divided(index, blocks)
        if self.columns % width == 0:
            self.panel(number, block, panel * width, width)
            return
        with self.function.only_if((panel != panels - 1).ref):
            self.panel(number, block, panel * width, width)
        with self.function.only_if((panel == panels - 1).ref):
            self.panel(number, block, panel * width, self.columns % width)

    def panel(self, number: Vector, block: Vector, column: Vector, width: int) -> None:
        product, down, blocks = self.product, self.tile.down, self.cuts[1]
        a, b, out = (self.matrix(view, number) for view in (*product.reads[:2], product.writes[0]))
        b, out = b.at(0, column), out.at(0, column)
        if product.method.packs:
            b = self.packed(b, width)
        bias = None
        if product.has_bias:
            pointer = self.pointers[product.reads[2]]
            bias = Matrix(self.function, pointer, out.dtype, (0, 1)).at(0, column)

        # The last strip overlaps the one before it, so the last block has both.
        whole_strips, strips = self.rows // down, math.ceil(self.rows / down)
        first, after = (divided(x * whole_strips, blocks)[0] for x in (block, block + 1))
        after = (block == blocks - 1).choose(block.of(strips), after)

        def one_strip(index: Vector) -> None:
            row = (first + index if blocks > 1 else index) * down
            row = row.intrinsic("smin", self.rows - down) if self.rows % down else row
            self.strip(a.at(row), b, bias, out.at(row), width)

        self.function.loop(after - first if blocks > 1 else strips, one_strip)
        if product.epilogue:
            rows = (after * down).intrinsic("smin", self.rows) - first * down
            self.finish(product.epilogue, number * self.rows + first * down, rows, column, width)

    def packed(self, b: Matrix, width: int) -> Matrix:
        """A copy of the panel, in this thread's own space."""
        view = self.product.writes[1]
        copy = self.matrix(view, self.function.thread)
        if b.strides[0] == 1 and width > 1:
            transpose(b, copy, self.inner, width, self.target)
        else:
            source = self.product.reads[1]._replace(shape=(self.inner, width), strides=b.strides)
            space = view._replace(shape=source.shape, strides=copy.strides)
            loop = Loop.applying(copy_op, [([source], space)])
            LoopWriter(self.function, loop, self.target).write([b.pointer, copy.pointer])
        return copy

    def strip(self, a: Matrix, b: Matrix, bias: Matrix | None, out: Matrix, width: int) -> None:
        function, tile, upstream = self.function, self.tile.fitted(width), self.product.upstream
        columns = min(width, tile.columns)

        def one_tile(column: Vector) -> None:
            right, part = b.at(0, column), out.at(0, column)
            edges = tile.write(a, right, bias and bias.at(0, column), part, self.inner, columns)
            if upstream is not None:
                # An ∞ or a NaN in a factor shows all along a row or a column of the result.
                total = sum(edges[1:], edges[0])
                with function.only_if((total - total != 0).any()):
                    spare_zeros(a, right, part, (tile.down, self.inner, columns), upstream)

        function.blocks(width, columns, one_tile)

    def finish(self, loop: Loop, row: Vector, rows: Vector, column: Vector, width: int) -> None:
        """Run the epilogue on this part, a row at a time."""
        product = self.product
        views = product.reads[2 + product.has_bias :] + product.writes[-len(loop.writes) :]
        parts = [
            Matrix(self.function, self.pointers[x], x.dtype, x.strides[-2:]).at(row, column)
            for x in views
        ]
        one_row = replace(loop, shape=(*[1] * (len(loop.shape) - 1), width))
        writer = LoopWriter(self.function, one_row, self.target)
        self.function.loop(rows, lambda i: writer.write([x.at(i).pointer for x in parts]))
