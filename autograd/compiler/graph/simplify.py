"""Simplification: a pass that builds a graph again, with fewer ops, all of them primitives.

Equal ops are shared, ops on constants are folded, composites are expanded, and the identities are
applied. What no output or check then needs is left behind.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.graph.builder import Builder, Graph, N
from autograd.compiler.graph.identities import IDENTITIES
from autograd.compiler.graph.nodes import Node, Opaque, example_of, is_hollow
from autograd.engine.op import Op, chain
from autograd.engine.support.arrays import Settings

# On Python floats these are copied as they are: a graph may have a million, and each is cheaper
# to run than to look up.
ARITHMETIC = {ops.add, ops.subtract, ops.multiply, chain}


def simplify(graph: Graph[N]) -> Graph[Node]:
    return Simplifier(Node).run(graph)


def pruned(graph: Graph[N]) -> Graph[N]:
    """Without its dead nodes. The others keep the order in which the function computed them."""
    live = {*graph.inputs.values(), *graph.outputs.values(), *graph.checks, *graph.fallible}
    for node in reversed(graph.nodes):
        if node in live:
            for x in node.operands:
                if type(x) is type(node):
                    live.add(x)
    return dataclasses.replace(graph, nodes=[node for node in graph.nodes if node in live])


class Simplifier(Builder[N]):
    def run(self, graph: Graph[Any]) -> Graph[N]:
        new: dict[Node, Any] = {}  # what each old node has become, as an operand
        for node in graph.nodes:
            if node.op is None:
                made = self.input(node.name, node.example) if node.name else self.make(node.example)
                new[node] = self.operand(made)
            elif type(node.example) is float and node.op in ARITHMETIC and not node.settings:
                x, y = node.operands
                pair = new[x] if isinstance(x, Node) else x, new[y] if isinstance(y, Node) else y
                new[node] = self.make(node.example, node.op, pair)
            else:
                operands = [new[x] if isinstance(x, Node) else x for x in node.operands]
                new[node] = self.operand(self.add(node.example, node.op, operands, node.settings))
        return self.finish({name: self.node(new[x]) for name, x in graph.outputs.items()})

    def finish(self, outputs: Mapping[str, Any]) -> Graph[N]:
        return pruned(super().finish(outputs))

    def add(self, example: Any, op: Op, operands: Sequence[Any], settings: Settings) -> N:
        node = self.make(example, op, operands, settings)
        if isinstance(op, Opaque):  # it may give something else each time
            return self._rewritten(node)
        if all(x.is_constant for x in node.sources()):
            if is_hollow(example):
                example = op.compute([example_of(x) for x in operands], settings, operands)
            return self.node(example)
        if any(isinstance(setting, np.ndarray) for setting in settings.values()):
            return self._rewritten(node)  # the repr of an array leaves out elements
        names = [id(x) if isinstance(x, Node) else repr(x) for x in operands]
        key = op, type(example), repr(settings), *names
        if key not in self.known:
            self.known[key] = self._rewritten(node)
        return self.known[key]

    def _rewritten(self, node: N) -> N:
        better = self.rewrite(node)
        return self.keep(node) if better is None else self.retyped(better, node.example)

    def rewrite(self, node: N) -> Any:
        """A better way to compute `node`, or None."""
        op = node.op
        if op is None or not (op.composite or op in IDENTITIES) or not node.is_ordinary:
            return None
        better = IDENTITIES[op](node, *node.operands) if op in IDENTITIES else None
        if better is None and op.composite:
            return op.forward(*node.operands, **node.settings)
        return better
