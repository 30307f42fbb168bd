"""The kernels, one in each file. A node goes to the first in this list that takes it."""

from autograd.compiler.native.kernel import Kernel
from autograd.compiler.native.kernels.alias import Alias
from autograd.compiler.native.kernels.blocks import Blocks, Result
from autograd.compiler.native.kernels.call import Call
from autograd.compiler.native.kernels.check import Check
from autograd.compiler.native.kernels.functions import Functions
from autograd.compiler.native.kernels.join import Join
from autograd.compiler.native.kernels.layout import Layout
from autograd.compiler.native.kernels.loop import Loop
from autograd.compiler.native.kernels.products.einsum import Einsum
from autograd.compiler.native.kernels.products.matmul import Matmul
from autograd.compiler.native.kernels.rows import Scatter, TakeRows
from autograd.compiler.native.kernels.scan import ProductScan, Scan
from autograd.compiler.native.kernels.transpose import Transpose

KERNELS: list[type[Kernel]] = [
    Transpose,
    Functions,
    Layout,
    Loop,
    Alias,
    Matmul,
    Einsum,
    TakeRows,
    Scatter,
    Scan,
    ProductScan,
    Join,
    Check,
    Blocks,
    Result,
    Call,
]
