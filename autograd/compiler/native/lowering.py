"""Lowering: a pass that gives each node of a simplified graph its kernel, for one target."""

from collections.abc import Sequence
from typing import Any

from autograd.compiler.graph.builder import Graph
from autograd.compiler.graph.simplify import Simplifier
from autograd.compiler.native.codegen.ir import Target
from autograd.compiler.native.codegen.maps import MAPS
from autograd.compiler.native.kernel import Lowered
from autograd.compiler.native.kernels import KERNELS
from autograd.compiler.native.kernels.call import Call
from autograd.compiler.native.kernels.join import Join
from autograd.compiler.native.kernels.loop import Loop, own_copy
from autograd.engine.op import Op
from autograd.engine.support.arrays import Settings


class Lowering(Simplifier[Lowered]):
    """A kernel may restate a node in other ops, and those are simplified and lowered in turn."""

    def __init__(self, target: Target) -> None:
        super().__init__(Lowered)
        self.target = target

    def make(self, *parts: Any) -> Lowered:
        node = super().make(*parts)
        node.kernel = node.layout = None
        return node

    def add(self, example: Any, op: Op, operands: Sequence[Any], settings: Settings) -> Lowered:
        if type(example) is float and op.is_elementwise and op in MAPS["f"] and not settings:
            node = self.make(example, op, operands)  # the short way, for many single numbers
            node.kernel = Loop
            return node
        return super().add(example, op, operands, settings)

    def rewrite(self, node: Lowered) -> Any:
        better = super().rewrite(node)
        for kernel in KERNELS if node.is_ordinary else [Call]:
            if better is not None:
                break
            better = kernel.select(node, self.target)
        return better

    def keep(self, node: Lowered) -> Lowered:
        return super().keep(node) if node.kernel and node.kernel.can_fail else node

    def finish(self, outputs: dict[str, Lowered]) -> Graph[Lowered]:
        """Each output gets a buffer of its own, which the plan is free to move into its port."""
        own = {name: own_copy(x) if x.kernel in (None, Join) else x for name, x in outputs.items()}
        return super().finish(own)
