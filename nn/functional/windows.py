"""The window that convolution and pooling slide over their input, and the checks of its sizes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd import ops
from autograd.engine.support.arrays import Shape, Tensor
from autograd.errors import DataError, ShapeError, describe
from autograd.ops.arguments import as_shape
from autograd.ops.indexing import scatter
from autograd.ops.windows import overlap_add
from nn.checks import one_of, whole

Size = int | Sequence[int]  # one number for all the axes that a window slides along, or one each


class Window:
    """A window over the last `dims` axes of an input (batch, channels, ...) or (channels, ...).

    `unfold` copies out what it sees at each place, and `fold` adds such a copy back: these are also
    known as im2col and col2im. Both keep the batch last, where a loop runs along it quickly.
    """

    def __init__(
        self,
        dims: int,
        kernel_size: Size,
        stride: Size = 1,
        padding: Size | str = 0,
        dilation: Size = 1,
        ceil_mode: bool = False,
    ) -> None:
        self.dims, self.ceil_mode = dims, ceil_mode
        self.kernel = _per_axis("kernel_size", kernel_size, dims)
        self.stride = _per_axis("stride", stride, dims)
        self.dilation = _per_axis("dilation", dilation, dims)
        # How far the kernel reaches, once dilation has spread its elements apart.
        self.spans = tuple(d * (k - 1) + 1 for k, d in zip(self.kernel, self.dilation, strict=True))
        self.padding = self._before_and_after(padding)

    def _before_and_after(self, padding: Size | str) -> list[tuple[int, int]]:
        if not isinstance(padding, str):
            return [(p, p) for p in _per_axis("padding", padding, self.dims, least=0)]
        if one_of("padding", padding, ("same", "valid")) == "valid":
            return [(0, 0)] * self.dims
        if max(self.stride) > 1:
            raise DataError(f"padding='same' needs a stride of 1, not {self.stride}: give a number")
        return [((span - 1) // 2, span // 2) for span in self.spans]

    def margins(self, shape: Shape) -> list[tuple[int, int]]:
        """The padding. With `ceil_mode`, a last window may overhang it, if it starts before it."""
        margins = []
        axes = zip(shape[-self.dims :], self.spans, self.stride, self.padding, strict=True)
        for size, span, step, (before, after) in axes:
            overhang = (span - before - size - after) % step
            fits = self.ceil_mode and after + overhang < span
            margins.append((before, after + overhang if fits else after))
        return margins

    def padded(self, shape: Shape) -> Shape:
        """The lengths of the axes that it slides along, with their margins."""
        axes = zip(shape[-self.dims :], self.margins(shape), strict=True)
        return tuple(before + size + after for size, (before, after) in axes)

    def check(self, name: str, x: Tensor) -> None:
        if x.ndim - self.dims not in (1, 2):
            axes = "channels, length" if self.dims == 1 else "channels, height, width"
            raise ShapeError(f"{name} takes (batch, {axes}) or ({axes}), but got {describe(x)}")
        if any(span > size for span, size in zip(self.spans, self.padded(x.shape), strict=True)):
            raise ShapeError(
                f"{name} of {describe(x)}: a window that spans {self.spans} does not fit: use a "
                "smaller kernel, more padding, or fewer layers that shrink the input"
            )

    def batch_last(self, x: Tensor) -> Any:
        """x as (channels, ..., batch). A single sample becomes a batch of one."""
        moved: Any = ops.moveaxis(x, 0, -1) if x.ndim == self.dims + 2 else x[..., None]
        return np.ascontiguousarray(moved) if type(moved) is np.ndarray else moved

    def batch_first(self, x: Tensor, like: Shape) -> Any:
        """Undo `batch_last`. `like` is the input's shape, which shows whether it had a batch."""
        return ops.moveaxis(x, -1, 0) if len(like) == self.dims + 2 else x[..., 0]

    def unfold(self, x: Tensor, fill: float = 0.0) -> Any:
        """The elements of every window, with the axes (channels, *kernel, *places, batch)."""
        shape, axes = x.shape, range(1, self.dims + 1)
        x, padded = self.batch_last(x), self.padded(shape)
        if padded != shape[-self.dims :] and fill:
            x = ops.pad(x, [(0, 0), *self.margins(shape), (0, 0)], constant_values=fill)
        elif padded != shape[-self.dims :]:  # one copy, where `pad` makes one for each axis
            x = scatter([(x, self._inside(shape), [])], (len(x), *padded, x.shape[-1]))
        windows = ops.sliding_window_view(x, self.spans, axes, step=self.stride)
        windows = windows[(..., *(slice(None, None, d) for d in self.dilation))]
        return ops.moveaxis(windows, range(-self.dims, 0), axes)

    def fold(self, windows: Tensor, shape: Shape) -> Any:
        """The gradient of `unfold`: an element gets the sum over all the windows that it is in."""
        for i, size in reversed(list(enumerate(self.padded(shape)))):
            last = ops.moveaxis(windows, i + 1, -1)
            windows = overlap_add(last, 2 * i + 1, size, self.stride[i], self.dilation[i])
        return self.batch_first(windows[self._inside(shape)], shape)

    def _inside(self, shape: Shape) -> tuple[slice, ...]:
        """Where the input lies in its padded copy."""
        axes = zip(self.padding, shape[-self.dims :], strict=True)
        return slice(None), *(slice(before, before + size) for (before, _), size in axes)


def _per_axis(name: str, size: Size, dims: int, least: int = 1) -> Shape:
    sizes = tuple(whole(name, n, least) for n in as_shape(size))
    if len(sizes) not in (1, dims):
        raise DataError(f"{name} must be one integer, or one for each of {dims} axes, not {size}")
    return sizes * (dims // len(sizes))


def non_default(**settings: tuple[Any, object]) -> dict[str, Any]:
    """The settings that differ from their defaults, so that a formula shows no others.

    Each comes as a pair (given, default). A size that is the same on every axis becomes one number.
    """
    differing = {}
    for name, (given, default) in settings.items():
        each = as_shape(given) if not isinstance(given, str) else (given,)
        if set(each) != {default}:
            differing[name] = each[0] if len(set(each)) == 1 else each
    return differing
