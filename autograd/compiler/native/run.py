"""A plan made ready to run: its memory, its machine code, and its calls back into NumPy."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograd.compiler.native import llvm
from autograd.compiler.native.codegen.module import Callback
from autograd.compiler.native.guards import Guards
from autograd.compiler.native.memory import ALIGNMENT, ARENA, View
from autograd.compiler.native.pacing import Pacer
from autograd.compiler.native.plan import Plan
from autograd.compiler.native.ports import Port, Ports, Role
from autograd.engine.support.arrays import quiet_context

Bound = tuple[Any, ...]
# NumPy's flags, and the ones that the array of each role must have.
_CONTIGUOUS, _OWNS_DATA, _ALIGNED, _WRITABLE = 0x1, 0x4, 0x100, 0x400
_FLAGS = {Role.READ: 0, Role.UPDATE: _WRITABLE, Role.FRESH: _WRITABLE}
_FLAGS |= dict.fromkeys([Role.REPLACE, Role.GRADIENT], _WRITABLE | _OWNS_DATA)
_SOLE_OWNER = 2  # references: the Value's, and that of the tuple it is passed in
TURNS, DONE = 8, 9  # places in the table of entry.ll
NOT_STARTED, GUARD_FAILED, ARRAY_MISFIT = -3, -2, -1  # in DONE, besides a number of turns
MISS = object()  # what a call gives when its program is not the one for it


class Executable:
    """`run(bound)` gives None if all went well. If not, `retry` says what can be done."""

    def __init__(self, plan: Plan, ports: Ports, guards: Guards) -> None:
        self.ports, self.guards = ports, guards
        self.reason = ""  # for the last miss
        module = plan.module
        self.llvm = module.text()
        self.first_array = len(ports.floats_in)
        memory = np.zeros(plan.arena_bytes + ALIGNMENT, np.uint8)
        self.arena = memory[-_address(memory) % ALIGNMENT :]
        self.floats = self.arena[: 8 * len(ports.floats_in + ports.floats_out)].view(np.float64)
        for buffer in plan.constants:
            if buffer.start is not None:
                contents = np.ascontiguousarray(buffer.initial).reshape(-1).view(np.uint8)
                self.arena[buffer.start : buffer.start + buffer.nbytes] = contents

        # This also starts the pool, which the code cannot be loaded without.
        pacer = Pacer(module.shared) if module.shared else None
        code = llvm.load(self.llvm, module.target)
        calls = tuple(self._callback(*call) for call in module.calls)
        own = [array.copy() for array in module.arrays]  # other executables may share the plan
        unbound = [0] * len(ports.arrays)
        bases = np.array([_address(self.arena), *unbound, *map(_address, own)], np.uint64)
        shapes = [np.array(port.shape, np.int64) for port in ports.arrays]
        # As %Table in entry.ll.
        words = [code.address, _address(bases), *map(id, (calls, np.ndarray, None, False))]
        words += [self.first_array, len(ports.arrays), 1, 0, _address(guards.table)]
        for port, shape in zip(ports.arrays, shapes, strict=True):
            words += _row(port, shape)
        self.table = np.array(words + [-1] * 6, np.int64)  # a last row, which does not move
        self.done = self.table[DONE:].data  # quicker to index than the array
        run = llvm.builtin(self.table)
        self.run = pacer.timing(run, self.done) if pacer else run
        self._pointed_to = code, calls, bases, shapes, own

    def miss(self, reason: str | None = None) -> object:
        self.reason = reason or self.reason
        return MISS

    def retry(self, bound: Bound) -> Bound | None:
        """After a run that did not finish a turn: the tuple to try again with, or else None."""
        if self.table[DONE] == GUARD_FAILED:
            change = self.guards.change()
            self.reason = change or "the keys of a dict changed"
            return None if change else bound
        if self.table[DONE] != ARRAY_MISFIT:
            self.reason = "a branch, a shape or a number that Python read came out differently"
            return None
        arrays = []
        for port, given in zip(self.ports.arrays, bound[self.first_array :], strict=True):
            arrays.append(_refitted(port, given))
            if arrays[-1] is None:
                is_array = type(given) is np.ndarray
                now = f"{given.dtype}{given.shape}" if is_array else type(given).__name__
                self.reason = f"{port.description} was {port.dtype}{port.shape}, and is now {now}"
                return None
        return (*bound[: self.first_array], *arrays)

    def _fetcher(self, view: View, writable: bool = False) -> Callable[[Bound], NDArray[Any]]:
        strides = tuple(stride * view.dtype.itemsize for stride in view.strides)
        base, place = view.buffer.base, self.first_array + view.buffer.base - 1

        def array_in(memory: NDArray[Any]) -> NDArray[Any]:
            array = np.ndarray(view.shape, view.dtype, memory, view.start, strides)
            array.flags.writeable = writable
            return array

        fixed = array_in(self.arena) if base == ARENA else None
        return lambda bound: array_in(bound[place]) if fixed is None else fixed

    def _callback(self, fails: Callback, reads: list[View], out: View) -> Callable[[Bound], bool]:
        sources, result = [*map(self._fetcher, reads)], self._fetcher(out, writable=True)
        return lambda bound: quiet_context().run(fails, [x(bound) for x in sources], result(bound))


def _address(array: NDArray[Any]) -> int:
    return int(array.__array_interface__["data"][0])


def _row(port: Port, shape: NDArray[np.int64]) -> list[int]:
    """As %Row in entry.ll."""
    flags = _CONTIGUOUS | _ALIGNED | _FLAGS[port.role]
    references = _SOLE_OWNER if flags & _OWNS_DATA else np.iinfo(np.uint32).max
    stride = math.prod(shape.tolist()) * port.dtype.itemsize if port.moves else -1
    return [ord(port.dtype.char), len(shape), _address(shape), flags, references, stride]


def _refitted(port: Port, given: Any) -> NDArray[Any] | None:
    """An array that the program can take in place of `given`, or None if there can be none."""
    if port.role is Role.GRADIENT:
        return np.empty(port.shape or (), port.dtype)
    if type(given) not in (np.ndarray, np.memmap):
        return None
    if (given.shape, given.dtype.newbyteorder("=")) != (port.shape, port.dtype):
        return None
    usable = given.flags.c_contiguous and given.flags.aligned and given.dtype.isnative
    if port.role is Role.REPLACE or not usable or given.dtype.char != port.dtype.char:
        return None if port.role is Role.UPDATE else np.array(given, port.dtype, order="C")
    return np.asarray(given)
