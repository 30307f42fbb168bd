"""Lowering: a pass that gives each node of a simplified graph its kernel, for one target."""

from collections.abc import Mapping, Sequence
from typing import Any

from autograd.compiler.graph.builder import Graph
from autograd.compiler.graph.simplify import ARITHMETIC, Simplifier
from autograd.compiler.native.codegen.ir import Target
from autograd.compiler.native.kernel import Kernel, Lowered
from autograd.compiler.native.kernels.join import Join
from autograd.compiler.native.kernels.loop import Loop, own_copy


class Lowering(Simplifier[Lowered]):
    """A kernel may restate a node in other ops, and those are simplified and lowered in turn."""

    def __init__(self, target: Target, kernels: Sequence[type[Kernel]]) -> None:
        super().__init__(Lowered)
        self.target, self.kernels = target, kernels

    def rewrite(self, node: Lowered) -> Any:
        if (simpler := super().rewrite(node)) is not None:
            return simpler
        kernels = self.kernels if node.is_ordinary else self.kernels[-1:]  # the last takes any
        choices = (kernel.select(node, self.target) for kernel in kernels)
        return next(choice for choice in choices if choice is not None)

    def finish(self, outputs: Mapping[str, Lowered]) -> Graph[Lowered]:
        for node in self.nodes:
            if node.op in ARITHMETIC and node.kernel is None:  # on floats, and so copied as it was
                node.kernel = Loop
        return super().finish({name: _with_own_buffer(x) for name, x in outputs.items()})


def _with_own_buffer(x: Lowered) -> Lowered:
    """An output's elements, in a buffer that the plan is free to move into its port."""
    if x.size == x.root.size and x.is_contiguous() and x.root.kernel not in (None, Join):
        return x.root
    return own_copy(x)
