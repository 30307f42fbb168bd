"""From a graph to kernels on buffers, with state updated in place wherever that is safe."""

import functools
from collections import defaultdict
from collections.abc import Sequence

from autograd.compiler.graph.builder import Graph
from autograd.compiler.graph.nodes import Node
from autograd.compiler.native import schedule
from autograd.compiler.native.codegen.ir import BYTE, Target
from autograd.compiler.native.codegen.maps import copy_op
from autograd.compiler.native.codegen.module import Module
from autograd.compiler.native.kernel import Homes, Kernel
from autograd.compiler.native.kernels import KERNELS
from autograd.compiler.native.kernels.call import Call
from autograd.compiler.native.kernels.check import Apart, Check
from autograd.compiler.native.kernels.loop import Loop
from autograd.compiler.native.kernels.products.bias import with_biases
from autograd.compiler.native.kernels.products.epilogue import with_epilogues
from autograd.compiler.native.lowering import Lowering
from autograd.compiler.native.memory import ALIGNMENT, Buffer, View, aligned, squeezed, whole
from autograd.compiler.native.ports import Port, Ports, Role
from autograd.engine.support.arrays import Shape


class Plan:
    """The kernels that run a simplified graph, whose inputs and outputs are named after `ports`."""

    def __init__(
        self,
        graph: Graph[Node],
        ports: Ports,
        target: Target,
        kernels: Sequence[type[Kernel]] = KERNELS,
    ) -> None:
        lowered = with_biases(Lowering(target, kernels).run(graph))
        homes, buffers = Homes(), ports.buffers()
        for port, buffer in buffers.items():
            if (x := lowered.inputs.get(port.name)) is not None:
                homes.views[x] = whole(buffer, port.dtype, x.shape)
        results = {p: lowered.outputs[p.name] for p in buffers if p.name in lowered.outputs}
        fresh = [x for port, x in results.items() if port.role is Role.FRESH]
        gradients = [x for port, x in results.items() if port.role is Role.GRADIENT]
        self.kernels: list[Kernel] = []
        for group in schedule.groups(lowered.nodes, early=lowered.checks + fresh, late=gradients):
            assert group[0].kernel is not None
            self.kernels += group[0].kernel.place(group, homes)
        self._commit({port: _copyable(x, homes.of(x)) for port, x in results.items()}, buffers)
        self.kernels = with_epilogues(self.kernels)

        arrays = {p: whole(buffers[p], p.dtype, p.shape or ()) for p in ports.arrays}
        given = [view for p, view in arrays.items() if p.role is Role.READ and not p.is_values]
        updated = [view for p, view in arrays.items() if p.role is Role.UPDATE]
        if given and updated and not any(port.moves for port in arrays):
            self.kernels.insert(0, Apart(given, updated))
        read = dict.fromkeys(view.buffer for kernel in self.kernels for view in kernel.reads)
        self.constants = [buffer for buffer in read if buffer.initial is not None]
        self.arena_bytes = _allocate(self.kernels, 8 * len(ports.floats_in + ports.floats_out))
        self.numpy_calls = sum(isinstance(kernel, Call) for kernel in self.kernels)
        self.nanoseconds = 20 + sum(kernel.nanoseconds() for kernel in self.kernels)
        self._bound_arrays, self._target = len(ports.arrays), target

    @functools.cached_property
    def module(self) -> Module:
        module = Module(self._bound_arrays, self._target)
        for kernel in self.kernels:
            kernel.emit(module)
        module.finish()
        return module

    def __str__(self) -> str:
        lines = [f"{number:4}  {kernel}" for number, kernel in enumerate(self.kernels, 1)]
        counts = f"{len(lines) - self.numpy_calls} native steps, {self.numpy_calls} in NumPy"
        return "\n".join([f"{counts}, {self.arena_bytes:,} bytes of memory", *lines])

    def _commit(self, sources: dict[Port, View], buffers: dict[Port, Buffer]) -> None:
        """Have each result computed right into its port, or else copied there at the very end."""
        first_write: dict[Buffer, int] = {}
        last_read: dict[Buffer, int] = {}
        last_check = last_fallible = -1
        for position, kernel in enumerate(self.kernels):
            last_read.update({view.buffer: position for view in kernel.reads})
            for view in kernel.writes:
                first_write.setdefault(view.buffer, position)
            last_check = position if isinstance(kernel, Check) else last_check
            last_fallible = position if kernel.can_fail else last_fallible

        # A failure must leave all state as it was, and another branch may read a gradient.
        point_of_no_return = {Role.FRESH: -1, Role.GRADIENT: last_check}
        copies: dict[Shape, list[tuple[list[View], View]]] = defaultdict(list)
        for port, source in sources.items():
            target, position = buffers[port], first_write[source.buffer]
            safe = position > point_of_no_return.get(port.role, last_fallible)
            if last_read.get(target, -1) >= position:
                is_last = last_read[target] == position
                safe &= is_last and _can_overwrite(self.kernels[position], target, source)
            if safe and source.buffer.start is None and not port.moves:
                source.buffer.base, source.buffer.start = target.base, target.start
            else:
                copies[squeezed(source.shape)].append(([source], source._replace(buffer=target)))
        self.kernels += [Loop.applying(copy_op, jobs) for jobs in copies.values()]


def _copyable(node: Node, view: View) -> View:
    """A loop has no instructions for a dtype such as float16, so it copies that as bytes."""
    return view if node.is_ordinary else whole(view.buffer, BYTE, (view.buffer.nbytes,))


def _can_overwrite(kernel: Kernel, old: Buffer, new: View) -> bool:
    """Whether the kernel reads each element of `old` only in the turn that writes that of `new`."""
    if not isinstance(kernel, Loop) or kernel.shape != squeezed(new.shape):
        return False
    in_step = new.spread(new.shape)._replace(buffer=old)
    return not kernel.shape or all(view == in_step for view in kernel.reads if view.buffer is old)


def _allocate(kernels: Sequence[Kernel], end: int) -> int:
    """Give each buffer its place in the arena, reusing those that no later kernel needs."""
    last_use = {view.buffer: kernel for kernel in kernels for view in kernel.reads + kernel.writes}
    spare: dict[int, list[int]] = defaultdict(list)
    temporary: set[Buffer] = set()
    for kernel in kernels:
        buffers = dict.fromkeys(view.buffer for view in kernel.reads + kernel.writes)
        for buffer in buffers:
            if buffer.start is not None:
                continue
            if buffer.initial is None:
                temporary.add(buffer)
            if buffer.initial is None and spare[buffer.nbytes]:
                buffer.start = spare[buffer.nbytes].pop()
            else:
                buffer.start = aligned(end, ALIGNMENT if buffer.nbytes > 8 else 8)
                end = buffer.start + buffer.nbytes
        for buffer in buffers:
            if buffer in temporary and last_use[buffer] is kernel and buffer.start is not None:
                spare[buffer.nbytes].append(buffer.start)
    return end
