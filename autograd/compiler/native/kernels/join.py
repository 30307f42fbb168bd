"""Concatenating and stacking: each part is computed straight into its place in the whole."""

from autograd.compiler.native.codegen.ir import Target
from autograd.compiler.native.kernel import Homes, Kernel, Lowered
from autograd.compiler.native.kernels.loop import own_copy
from autograd.ops.shapes import cast, concatenate_op, stack_op


class Join(Kernel):
    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        if node.op not in (concatenate_op, stack_op):
            return None
        parts = [cast(node.builder.node(part), node.dtype) for part in node.operands]
        return node.run_by(cls, *map(own_copy, parts))

    @classmethod
    def place(cls, group: list[Lowered], homes: Homes) -> list[Kernel]:
        """The schedule puts a join before its parts, so that it can say where they go."""
        node, total = group[0], homes.of(group[0])
        axis, strides, starts = node.settings["axis"], total.strides, node.settings.get("edges")
        if node.op is stack_op:
            strides, starts = strides[:axis] + strides[axis + 1 :], range(len(node.operands))
        for part, start in zip(node.operands, starts or (), strict=False):
            offset = start * total.strides[axis]
            homes.views[part] = total._replace(shape=part.shape, strides=strides, offset=offset)
        return []
