"""Calls back into NumPy, for whatever has no native code."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from autograd.compiler.native.codegen.ir import Target
from autograd.compiler.native.codegen.module import Module
from autograd.compiler.native.kernel import Homes, Kernel, Lowered
from autograd.engine.op import Op
from autograd.engine.support.arrays import Settings


@dataclass(eq=False)
class Call(Kernel):
    op: Op
    operands: Sequence[Any]  # each a number, or the type to hand the next of `reads` over as
    settings: Settings
    title, can_fail = "NumPy", True

    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        return node.run_by(cls)

    @classmethod
    def place(cls, group: list[Lowered], homes: Homes) -> list[Self]:
        (node,) = group
        assert node.op is not None
        reads = [homes.of(x) for x in node.operands if type(x) is Lowered]
        operands = [type(x.example) if type(x) is Lowered else x for x in node.operands]
        return [cls(reads, [homes.of(node)], node.op, operands, node.settings)]

    def emit(self, module: Module) -> None:
        module.call_back(self.fails, self.reads, self.writes[0])

    def fails(self, arrays: list[NDArray[Any]], out: NDArray[Any]) -> bool:
        """Compute `out`, unless the op raises or gives another shape or dtype."""
        given = iter(arrays)
        operands = [_as(x, next(given)) if isinstance(x, type) else x for x in self.operands]
        try:
            result = self.op.forward(*operands, **self.settings)
        except Exception:  # the next trace meets it too, and reports it from the user's line
            return True
        if np.shape(result) != out.shape or np.result_type(result) != out.dtype:
            return True
        out[...] = result
        return False

    def __str__(self) -> str:
        return f"{self.title}: {self.op} of {', '.join(map(str, self.reads))}"


def _as(kind: type, array: NDArray[Any]) -> object:
    return array if kind is np.ndarray else kind(array[()])
