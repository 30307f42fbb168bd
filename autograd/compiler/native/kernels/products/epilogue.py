"""Fusing a loop into the product that it reads, so that it finds each part still in the cache.

The loop may be anything elementwise: a bias and an activation, a derivative, an optimizer's update.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from autograd.compiler.native.kernel import Kernel
from autograd.compiler.native.kernels.loop import Loop
from autograd.compiler.native.kernels.products.product import Product
from autograd.compiler.native.memory import Buffer, View, row_major, whole

# Bytes of result. A smaller one is in the cache anyway, but threads are spared a hand-over.
FUSE_FROM, WITH_THREADS_FROM = 2**17, 2**15
LEAST_ROW = 192  # bytes; an epilogue runs row by row, which would leave short ones idle lanes


def with_epilogues(kernels: Sequence[Kernel]) -> list[Kernel]:
    """The same kernels, but each large product is put off until its loop, and joined with it.

    Results must already have their ports, since that decides what is overwritten in place.
    """
    last_reader = {view.buffer: kernel for kernel in kernels for view in kernel.reads}
    last_write: dict[object, int] = {}
    waiting: dict[Buffer, tuple[int, Product]] = {}  # by their results, which nothing has read yet
    ordered: dict[Kernel, None] = {}
    for position, kernel in enumerate(kernels):
        last_write.update({_memory(view): position for view in kernel.writes})
        for since, product in [waiting.pop(x.buffer) for x in kernel.reads if x.buffer in waiting]:
            out = product.writes[0]
            is_intact = all(last_write.get(_memory(x), -1) < since for x in product.reads)
            if is_intact and isinstance(kernel, Loop) and _can_follow(kernel, out):
                del ordered[product]
                is_temporary = out.buffer.start is None and last_reader[out.buffer] is kernel
                home = _home(kernel, out) if is_temporary else out.buffer
                kernel = _joined(product, kernel, home)
        if isinstance(kernel, Product) and not kernel.epilogue and _is_large(kernel):
            waiting[kernel.writes[0].buffer] = position, kernel
        ordered[kernel] = None
    return list(ordered)


def _joined(product: Product, loop: Loop, home: Buffer) -> Product:
    """One kernel for both, which keeps the product's result in `home`."""
    result = product.writes[0].buffer
    reads, writes = (
        [view._replace(buffer=home) if view.buffer is result else view for view in views]
        for views in (product.reads + loop.reads, product.writes + loop.writes)
    )
    return replace(product, reads=reads, writes=writes, epilogue=loop)


def _home(loop: Loop, out: View) -> Buffer:
    """A result of the loop that can hold `out` until then, which saves cache, or else its own."""
    read = {_memory(view) for view in loop.reads}
    for view in loop.writes:
        if view == whole(view.buffer, out.dtype, loop.shape) and _memory(view) not in read:
            return view.buffer
    return out.buffer


def _is_large(product: Product) -> bool:
    out, least = product.writes[0], WITH_THREADS_FROM if product.method.is_shared else FUSE_FROM
    row_bytes = out.shape[-1] * out.dtype.itemsize
    return row_bytes >= LEAST_ROW and math.prod(out.shape[:-1]) * row_bytes >= least


def _memory(view: View) -> object:
    """What two views have in common if they may overlap."""
    buffer = view.buffer
    return buffer if buffer.start is None else (buffer.base, buffer.start)


def _can_follow(loop: Loop, out: View) -> bool:
    """Whether the loop runs over the rows of `out`, and reads each element just where it lies."""
    if loop.reductions or loop.shape[-1:] != out.shape[-1:]:
        return False
    aligned = whole(out.buffer, out.dtype, loop.shape)
    return math.prod(loop.shape) == math.prod(out.shape) and all(
        view == aligned if view.buffer is out.buffer else _has_even_rows(view)
        for view in loop.reads + loop.writes
    )


def _has_even_rows(view: View) -> bool:
    """Whether one stride leads from each row to the next, even from one matrix into another."""
    return view.strides[:-1] == tuple(view.strides[-2] * n for n in row_major(view.shape[:-1]))
