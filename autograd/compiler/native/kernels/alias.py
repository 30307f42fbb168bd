"""Reshapes, transposes, slices and windows need no code: they read another node's memory."""

from autograd.compiler.native.codegen.ir import Target
from autograd.compiler.native.kernel import Kernel, Lowered
from autograd.ops.indexing import getitem_op
from autograd.ops.shapes import reshape_op, transpose_op
from autograd.ops.windows import windows_op

VIEWS = (reshape_op, transpose_op, getitem_op, windows_op)


class Alias(Kernel):
    @classmethod
    def select(cls, node: Lowered, target: Target) -> Lowered | None:
        op, settings = node.op, node.settings
        if op is None or op not in VIEWS or node.operands[1:]:
            return None
        if op is getitem_op and ... not in settings["key"]:
            settings = {"key": (*settings["key"], ...)}  # so that a single element is a view too
        x = node.operands[0]
        while (layout := x.layout_after(lambda array: op.forward(array, **settings))) is None:
            x = x.contiguous()
        # However they were reached, equal views are one node, so that their users can be shared.
        known, key = node.builder.known, (id(x.root), type(node.example), node.shape, layout)
        if key not in known:
            known[key] = node.builder.make(node.example, op, [x.root])
            known[key].layout = (x.root, *layout)
        return known[key]
