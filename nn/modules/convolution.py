"""Convolution and pooling as layers, with PyTorch's arguments, layouts and starting weights."""

from typing import ClassVar

from numpy.typing import ArrayLike, DTypeLike

from autograd.engine.value import Value
from autograd.errors import DataError
from nn import functional as F
from nn.checks import one_of, whole
from nn.functional.convolution import PADDING_MODES, convolution
from nn.functional.pooling import pooling_window
from nn.functional.windows import Size, Window
from nn.modules.layers import filled, reset_uniformly
from nn.modules.module import Module


class Convolution(Module):
    dims: ClassVar[int]  # how many axes the kernels slide along

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Size,
        stride: Size = 1,
        padding: Size | str = 0,
        dilation: Size = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        dtype: DTypeLike | None = None,
    ) -> None:
        self.in_channels = whole("in_channels", in_channels)
        self.out_channels = whole("out_channels", out_channels)
        window = Window(self.dims, kernel_size, stride, padding, dilation)
        self.kernel_size, self.stride, self.dilation = window.kernel, window.stride, window.dilation
        self.padding = padding if isinstance(padding, str) else tuple(p for p, _ in window.padding)
        self.padding_mode = one_of("padding_mode", padding_mode, PADDING_MODES)
        self.groups = whole("groups", groups)
        if in_channels % groups or out_channels % groups:
            raise DataError(
                f"groups={groups} must divide both in_channels={in_channels} and "
                f"out_channels={out_channels}"
            )
        self.weight = filled((out_channels, in_channels // groups, *self.kernel_size), 0, dtype)
        self.bias = filled(out_channels, 0, dtype) if bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        reset_uniformly([self.weight, self.bias], fan_in=self.weight.size // self.out_channels)

    def forward(self, input: ArrayLike) -> Value:
        how = self.stride, self.padding, self.dilation, self.groups, self.padding_mode
        return convolution(self.dims, input, self.weight, self.bias, *how)

    def extra_repr(self) -> str:
        unusual = self._shown_unless(
            padding=(0,) * self.dims, dilation=(1,) * self.dims, groups=1, padding_mode="zeros"
        )
        sizes = f"{self.in_channels}, {self.out_channels}, {self._shown('kernel_size', 'stride')}"
        return sizes + unusual + (", bias=False" if self.bias is None else "")


class Conv1d(Convolution):
    """Slide `out_channels` kernels along an input of shape (batch, in_channels, length)."""

    dims = 1


class Conv2d(Convolution):
    """Slide `out_channels` kernels over an input of shape (batch, in_channels, height, width)."""

    dims = 2


class Pooling(Module):
    def __init__(
        self, kernel_size: Size, stride: Size | None, padding: Size, ceil_mode: bool
    ) -> None:
        pooling_window(kernel_size, stride, padding=padding)  # to refuse bad sizes now
        self.kernel_size = kernel_size
        self.stride = kernel_size if stride is None else stride
        self.padding = padding
        self.ceil_mode = ceil_mode

    def extra_repr(self) -> str:
        return self._shown("kernel_size", "stride") + self._shown_unless(padding=0, ceil_mode=False)


class MaxPool2d(Pooling):
    """The largest element of each window. Of equal ones, the first gets the gradient."""

    def __init__(
        self,
        kernel_size: Size,
        stride: Size | None = None,
        padding: Size = 0,
        dilation: Size = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode)
        self.dilation = dilation
        self.return_indices = return_indices

    def forward(self, input: ArrayLike) -> Value:
        sizes = self.kernel_size, self.stride, self.padding, self.dilation
        return F.max_pool2d(input, *sizes, self.ceil_mode, self.return_indices)

    def extra_repr(self) -> str:
        return super().extra_repr() + self._shown_unless(dilation=1)


class AvgPool2d(Pooling):
    """The mean of each window."""

    def __init__(
        self,
        kernel_size: Size,
        stride: Size | None = None,
        padding: Size = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode)
        self.count_include_pad = count_include_pad
        self.divisor_override = divisor_override

    def forward(self, input: ArrayLike) -> Value:
        how = self.ceil_mode, self.count_include_pad, self.divisor_override
        return F.avg_pool2d(input, self.kernel_size, self.stride, self.padding, *how)

    def extra_repr(self) -> str:
        unusual = self._shown_unless(count_include_pad=True, divisor_override=None)
        return super().extra_repr() + unusual
