"""Elementwise ops that get other instructions than those in the table of `maps`."""

import sys

import numpy as np

from autograd import ops
from autograd.compiler.native.codegen import powers, series
from autograd.compiler.native.codegen.ir import Target
from autograd.compiler.native.codegen.maps import Intrinsic
from autograd.compiler.native.kernel import Kernel, Lowered
from autograd.compiler.native.kernels.loop import Loop

# The power of single numbers has the very bits of Python's, since optimizers depend on them.
_lone_power = Intrinsic("power", np.power, powers.library_power)


class Functions(Kernel):
    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        if node.op is None or node.dtype.kind != "f":
            return None
        if node.op is ops.power and not node.shape:
            op = _lone_power
        elif _is_erf(node.op.forward) and node.operands[0].dtype == node.dtype:
            op = Intrinsic("erf", node.op.forward, series.erf)
        else:
            return None
        return Loop.select(node.builder.make(node.example, op, node.operands), target)


def _is_erf(function: object) -> bool:
    """NumPy has no erf, so users declare an op with SciPy's."""
    return function is getattr(sys.modules.get("scipy.special"), "erf", None)
