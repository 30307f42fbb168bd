"""Rewriting a graph so that each region that gains by it is one node, with a plan for a block."""

import dataclasses
from collections import Counter

from autograd.compiler.graph.builder import Builder, Graph
from autograd.compiler.graph.nodes import Node
from autograd.compiler.native.blocks.block import Block, NeedsNumPy
from autograd.compiler.native.blocks.regions import Region, stages
from autograd.compiler.native.blocks.sizes import block_count, gains
from autograd.compiler.native.codegen.ir import Target
from autograd.engine.op import Op
from autograd.ops.indexing import getitem_op

BATCHES_TRIED = 2
LEAST_ELEMENTS = 10_000  # a graph that has fewer is not worth a search


def in_blocks(graph: Graph[Node], target: Target) -> Graph[Node]:
    """The same graph, with its large regions in blocks. The threads have no say in how."""
    for batch in _batches(graph):
        excluded: set[Op] = set()
        while True:
            ordered = stages(graph, batch, excluded)
            chosen = [x for x in ordered if isinstance(x, Region) and gains(x)]
            if not chosen or (count := block_count(chosen, target)) == 1:
                break
            try:
                counts = dict.fromkeys(chosen, count)
                return _rebuilt(graph, ordered, counts, dataclasses.replace(target, threads=1))
            except NeedsNumPy as error:
                if excluded.issuperset(error.args):
                    break
                excluded.update(error.args)
    return graph


def _batches(graph: Graph[Node]) -> list[Node]:
    """The arrays most likely to be the batch: those as long as most of what is computed."""
    elements: Counter[int] = Counter()
    given = []
    for node in graph.nodes:
        if node.shape and len(node) > 1:
            elements[len(node)] += node.size
            if node.op is None and node.name not in graph.outputs:  # so it is no weight
                given.append(node)
    if elements.total() < LEAST_ELEMENTS:
        return []
    return sorted(given, key=lambda x: (-elements[len(x)], x.is_constant))[:BATCHES_TRIED]


def _rebuilt(
    graph: Graph[Node], ordered: list[Node | Region], counts: dict[Region, int], target: Target
) -> Graph[Node]:
    builder, new = Builder(Node), dict[Node, Node]()
    stacked: dict[tuple[Node, int], Node] = {}
    for stage in ordered:
        if isinstance(stage, Region) and stage in counts:
            new |= Block(stage, counts[stage], builder, new, stacked).results(target)
            continue
        for node in stage.cuts if isinstance(stage, Region) else [stage]:
            operands = [new[x] if isinstance(x, Node) else x for x in node.operands]
            if _is_first_row(node):  # which is there without joining the blocks
                operands[0] = stacked.get((node.operands[0], 0), operands[0])
            if node.name:
                new[node] = builder.input(node.name, node.example)
            else:
                copy = builder.make(node.example, node.op, operands, node.settings)
                new[node] = builder.keep(copy)
    return builder.finish({name: new[x] for name, x in graph.outputs.items()})


def _is_first_row(node: Node) -> bool:
    """Such as the one that a mean is measured from, to keep its digits."""
    return node.op is getitem_op and node.settings["key"][:1] in [(0,), (slice(1),), (slice(0, 1),)]
