"""From groups of nodes to steps on buffers, with state updated in place wherever that is safe."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.graph.nodes import Kind, Traced
from autograd.compiler.graph.simplify import Graph, computed_in
from autograd.compiler.native import schedule
from autograd.compiler.native.maps import copy_op
from autograd.compiler.native.ports import Port, Ports, Role
from autograd.compiler.native.steps import (
    FALLIBLE,
    AddRows,
    Apart,
    Buffer,
    Call,
    Check,
    Loop,
    Product,
    Step,
    TakeRows,
    Term,
    Transpose,
    View,
    squeezed,
    whole,
)

ALIGNMENT = 64


class Plan:
    def __init__(self, graph: Graph, ports: Ports) -> None:
        self.steps: list[Step] = []
        self.homes: dict[Traced, View] = {}
        self.loops: dict[Traced, tuple[Loop, dict[Traced, Term]]] = {}  # of each elementwise node
        buffers = ports.buffers()
        results: dict[Port, Traced] = {}
        for port, buffer in buffers.items():
            if port.input is not None:
                self.homes[port.input] = whole(buffer, port.dtype, port.input.shape)
            if (x := port.result) is not None and x.size:
                is_own = x.kind not in (Kind.INPUT, Kind.CONSTANT, Kind.VIEW, Kind.JOIN)
                results[port] = x if is_own else graph.fresh_copy(x)

        outputs = [x for port, x in results.items() if port.role is Role.FRESH]
        late = [*results.values(), *graph.fallible]
        groups = schedule.groups(graph.nodes, graph.checks + outputs, late)
        for group in groups:
            if group[0].kind is Kind.JOIN:
                self._place_parts(group[0])
        for group in groups:
            self._add_step(group)
        sources = {port: self._view(x) for port, x in results.items()}
        for step in self.steps:
            if isinstance(step, Loop):
                _list_views(step)
        self._commit(sources, buffers)
        arrays = {
            p: whole(buffers[p], p.dtype, p.shape) for p in ports.arrays if p.shape is not None
        }
        given = [view for p, view in arrays.items() if p.role is Role.READ and not p.is_values]
        updated = [view for p, view in arrays.items() if p.role is Role.UPDATE]
        if given and updated and not any(port.moves for port in arrays):
            self.steps.insert(0, Apart(given, updated))
        self.constants = [x.buffer for x in self.homes.values() if x.buffer.initial is not None]
        self.arena_bytes = _allocate(self.steps, 8 * len(ports.floats_in + ports.floats_out))

    def _home(self, node: Traced) -> View:
        """Where a node's elements are. An elementwise one is only stored once something asks."""
        if node not in self.homes:
            initial = node.example if node.kind is Kind.CONSTANT else None
            buffer = Buffer(node.size * node.dtype.itemsize, initial=initial)
            self.homes[node] = whole(buffer, node.dtype, node.shape)
            if node in self.loops:
                self._store(node)
        return self.homes[node]

    def _store(self, node: Traced) -> None:
        loop, terms = self.loops[node]
        loop.stores.append((terms[node], self.homes[node].spread(node.shape)))

    def _view(self, x: Traced) -> View:
        if x.layout is None:
            return self._home(x)
        root, offset, strides = x.layout
        return View(self._home(root).buffer, x.dtype, x.shape, strides, offset)

    def _place_parts(self, join: Traced) -> None:
        buffer = self._home(join).buffer
        for part, (offset, strides) in zip(join.operands, join.settings["places"], strict=True):
            self.homes[part] = View(buffer, join.dtype, part.shape, strides, offset)

    def _add_step(self, group: list[Traced]) -> None:
        node, kind = group[0], group[0].kind
        if kind in (Kind.MAP, Kind.REDUCE):
            self.steps.append(self._loop(group))
        elif kind is Kind.SCATTER:
            self._scatter(node)
        elif kind is Kind.CHECK:
            self.steps.append(Check([self._view(node.operands[0])], [], node.example))
        elif kind is not Kind.JOIN:
            call = self._call(node)
            if kind is Kind.PRODUCT:
                mend = None if node.settings["upstream"] is None else call
                self.steps.append(Product(call.reads, call.writes, mend))
            elif kind is Kind.CALL:
                self.steps.append(call)
            else:
                step = TakeRows if kind is Kind.TAKE else Transpose
                self.steps.append(step(call.reads, call.writes))

    def _call(self, node: Traced) -> Call:
        assert node.op is not None
        operands = [
            (self._view(x), type(x.example)) if type(x) is Traced else x for x in node.operands
        ]
        reads = [x[0] for x in operands if type(x) is tuple]
        return Call(reads, [self._home(node)], node.op, operands, node.settings)

    def _loop(self, group: list[Traced]) -> Loop:
        loop = Loop([], [], squeezed(schedule.space(group[0])), [], [])
        terms: dict[Traced, Term] = {}
        for node in group:
            op: Any = node.op
            operands = list(node.operands)
            for position, x in enumerate(operands):
                if type(x) is Traced:
                    operands[position] = (
                        terms.get(x) or terms.get(x.root) or self._load(x, node, loop)
                    )
            if node.kind is schedule.MAP:
                terms[node] = Term(op, operands, node.dtype, computed_in(node))
            else:
                shape = schedule.space(node)
                kept = tuple(1 if a in node.settings["axis"] else n for a, n in enumerate(shape))
                total = whole(self._home(node).buffer, node.dtype, kept)
                loop.reductions.append((op, operands[0], total.spread(shape)))
                loop.axes = schedule.reduced_axes(node)
        loop.terms = list(terms.values())
        self.loops.update(dict.fromkeys(terms, (loop, terms)))
        for node in filter(self.homes.__contains__, terms):  # the parts of a join
            self._store(node)
        return loop

    def _load(self, x: Traced, user: Traced, loop: Loop) -> Any:
        view = self.homes.get(x)
        if view is None and x.kind is Kind.CONSTANT and x.size == 1:
            return np.asarray(x.example).item()
        view = view or self._view(x)
        return view.spread(schedule.space(user)) if loop.shape or view.shape else view

    def _scatter(self, node: Traced) -> None:
        total = self._home(node)
        self.steps.append(_copy([(0, total.spread(node.shape))]))
        pieces = zip(node.operands[::2], node.operands[1::2], node.settings["places"], strict=True)
        for values, rows, place in pieces:
            if rows is None:
                part = total._replace(shape=values.shape, offset=place[0], strides=place[1])
                operands = [part.spread(part.shape), self._view(values).spread(part.shape)]
                term = Term(ops.add, operands, node.dtype, node.dtype)
                self.steps.append(Loop([], [], operands[0].shape, [term], [(term, operands[0])]))
            else:
                table = whole(total.buffer, node.dtype, place)
                self.steps.append(AddRows([self._view(values), self._view(rows)], [table]))

    def _commit(self, sources: dict[Port, View], buffers: dict[Port, Buffer]) -> None:
        """Have each result computed right into its port, or else copied there at the very end."""
        first_write: dict[Buffer, int] = {}
        last_read: dict[Buffer, int] = {}
        for position, step in enumerate(self.steps):
            last_read.update({view.buffer: position for view in step.reads})
            for view in step.writes:
                first_write.setdefault(view.buffer, position)

        def last(kinds: Any) -> int:
            return max(
                (i for i, step in enumerate(self.steps) if isinstance(step, kinds)), default=-1
            )

        # A step that fails must leave all state as it was, and another branch may read a gradient.
        point_of_no_return = {Role.FRESH: -1, Role.GRADIENT: last(Check)}
        last_fallible = last(FALLIBLE)
        copies: dict[Any, list[tuple[Any, View]]] = defaultdict(list)
        for port, source in sources.items():
            target, position = buffers[port], first_write[source.buffer]
            safe = position > point_of_no_return.get(port.role, last_fallible)
            if last_read.get(target, -1) >= position:
                safe &= last_read[target] == position and _reads_in_step(
                    self.steps[position], target, source
                )
            if safe and source.buffer.start is None and not port.moves:
                source.buffer.base, source.buffer.start = target.base, target.start
            else:
                flat = source.spread(source.shape)
                copies[flat.shape].append((flat, flat._replace(buffer=target)))
        self.steps += map(_copy, copies.values())


def _reads_in_step(step: Step, old: Buffer, new: View) -> bool:
    """Whether the step reads each element of `old` only in the turn that writes that of `new`."""
    if not isinstance(step, Loop) or step.shape != squeezed(new.shape):
        return False
    aligned = new.spread(new.shape)._replace(buffer=old)
    return not step.shape or all(view == aligned for view in step.reads if view.buffer is old)


def _copy(stores: list[tuple[Any, View]]) -> Loop:
    terms = [Term(copy_op, [x], view.dtype, view.dtype) for x, view in stores]
    pairs = [(term, view) for term, (_, view) in zip(terms, stores, strict=True)]
    return _list_views(Loop([], [], stores[0][1].shape, terms, list(pairs)))


def _list_views(loop: Loop) -> Loop:
    operands = [x for term in loop.terms for x in term.operands if type(x) is View]
    operands += [x for _, x, _ in loop.reductions if type(x) is View]
    loop.reads = list(dict.fromkeys(operands))
    loop.writes = [view for _, view in loop.stores] + [view for _, _, view in loop.reductions]
    return loop


def _allocate(steps: Sequence[Step], end: int) -> int:
    """Give each buffer its place in the arena, reusing those that no later step needs."""
    last_use = {view.buffer: step for step in steps for view in step.reads + step.writes}
    spare: dict[int, list[int]] = defaultdict(list)
    temporary: set[Buffer] = set()
    for step in steps:
        buffers = dict.fromkeys(view.buffer for view in step.reads + step.writes)
        for buffer in buffers:
            if buffer.start is not None:
                continue
            if buffer.initial is None:
                temporary.add(buffer)
            if buffer.initial is None and spare[buffer.nbytes]:
                buffer.start = spare[buffer.nbytes].pop()
            else:
                alignment = ALIGNMENT if buffer.nbytes > 8 else 8
                buffer.start = -(-end // alignment) * alignment
                end = buffer.start + buffer.nbytes
        for buffer in buffers:
            if buffer in temporary and last_use[buffer] is step and buffer.start is not None:
                spare[buffer.nbytes].append(buffer.start)
    return end
