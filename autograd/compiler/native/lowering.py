"""Lowering: a pass that gives each node of a simplified graph its kernel, for one target."""

from collections.abc import Mapping, Sequence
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

    def add(self, example: Any, op: Op, operands: Sequence[Any], settings: Settings) -> Lowered:
        if type(example) is float and op.is_elementwise and op in MAPS["f"] and not settings:
            node = self.make(example, op, operands)  # the short way, for many single numbers
            node.kernel = Loop
            return node
        return super().add(example, op, operands, settings)

    def rewrite(self, node: Lowered) -> Any:
        if (simpler := super().rewrite(node)) is not None:
            return simpler
        kernels = KERNELS if node.is_ordinary else [Call]
        choices = (kernel.select(node, self.target) for kernel in kernels)
        return next(choice for choice in choices if choice is not None)

    def finish(self, outputs: Mapping[str, Lowered]) -> Graph[Lowered]:
        """Each output gets a buffer of its own, which the plan is free to move into its port."""
        own = {name: own_copy(x) if x.kernel in (None, Join) else x for name, x in outputs.items()}
        return super().finish(own)
