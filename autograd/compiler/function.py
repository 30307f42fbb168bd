"""A compiled function: its programs, and when to make another."""

from __future__ import annotations

import contextvars
import functools
import logging
import sys
import threading
import types
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

from autograd.compiler import reuse
from autograd.compiler.batches import on_rows, stack_of_one, with_lengths
from autograd.compiler.capacity import capacity_for
from autograd.compiler.capture.guarding.refusals import NeedsNumbers, Refusal
from autograd.compiler.capture.inputs import Arguments, shapes_in
from autograd.compiler.capture.padded import PaddedTrace
from autograd.compiler.capture.trace import Trace
from autograd.compiler.native import llvm
from autograd.compiler.native.harness import Harness
from autograd.compiler.native.run import DONE, MISS, TURNS
from autograd.compiler.places import Address
from autograd.compiler.program import Program, Recipe, translate
from autograd.engine.support.scope import collector_paused, current_scope
from autograd.errors import CompileError, DataError, GradientError
from autograd.nests import leaves, map_nest, refill

MAX_PROGRAMS = 16
# After that many traces, a call that no program fits runs eagerly, but for the 256th, the 512th,
# the 1024th and so on. A function that never settles must not be far slower than an eager one.
PATIENCE = 256
# An array that is no argument is compared, whole, on every call. From this size it is an input.
LARGE_BYTES = 4096

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")
tracing = threading.RLock()


class Compiled(Generic[Parameters, Result]):
    """A function that runs as native code, and gives what it would have given eagerly.

    A result that it keeps has no graph, so a later call that backpropagates into one fails. A
    `cautious` function refuses that at the start, while its caller can still run it eagerly.

    A `shared` function is one that is made anew for each model, as the step of `nn.fit` is. It
    takes over the programs of those before it, if its model has the same structure.
    """

    __wrapped__: Callable[Parameters, Result]

    def __init__(
        self,
        function: Callable[Parameters, Result],
        stacked: bool = False,
        cautious: bool = False,
        shared: bool = False,
    ) -> None:
        if not callable(function):
            raise DataError(f"compile takes a function, and got a {type(function).__name__}")
        functools.update_wrapper(self, function, updated=())
        self.traces = 0
        self.retraces: deque[str] = deque(maxlen=100)  # why each trace after the first was needed
        self._stacked, self._cautious, self._shared = stacked, cautious, shared
        self._tried: set[Recipe] = set()  # among those that are shared
        self._programs: list[Program] = []  # the last one used comes first
        self._inputs: set[Address] = set()  # floats and arrays that have been seen to change
        self._misses = 0
        self._lock = threading.RLock()  # a program has one arena
        self._loops: dict[bool, Compiled[..., Any]] = {}  # for `over_batches`, by `_is_ragged`
        self._is_ragged = False  # whether its first argument ends with the length of a batch

    def __call__(self, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Any:
        if current_scope().trace:  # inside another compiled function, it is part of that one
            return self.__wrapped__(*args, **kwargs)
        try:
            self._lock.acquire()  # `with` would add a tenth to the shortest calls
            programs = self._programs
            if programs and (result := programs[0].call(args, kwargs, 1)) is not MISS:
                return result
            for program in self._candidates(args, kwargs, programs[1:]):
                if (result := program.call(args, kwargs, 1)) is not MISS:
                    self._put_first(program)
                    return result
            return self.__wrapped__(*args, **kwargs)
        finally:
            try:  # noqa: SIM105 (`suppress` would double the shortest calls)
                self._lock.release()
            except RuntimeError:  # Ctrl-C came before it was acquired
                pass

    def _candidates(self, args: Any, kwargs: Any, kept: list[Program]) -> Iterator[Program]:
        """The programs to try. Even a new one can miss, if rounding tips a condition over."""
        yield from kept
        if self._shared and self.traces < MAX_PROGRAMS:
            self._note_changes((args, kwargs))
            options = self._stacked, self._cautious
            yield from reuse.programs_for(
                self.__wrapped__, (args, kwargs), options, self._inputs, self._tried
            )
        if not self._programs or self._worth_tracing(self._programs[0].executable.reason):
            self._note_changes((args, kwargs))
            self._put_first(self._traced(args, kwargs))
            self.traces += 1
            yield self._programs[0]

    def _note_changes(self, arguments: Arguments) -> None:
        if self._programs:
            self._inputs |= self._programs[0].changed(arguments)

    def _put_first(self, program: Program) -> None:
        others = [other for other in self._programs if other is not program]
        self._programs = [program, *others[: MAX_PROGRAMS - 1]]

    def _worth_tracing(self, reason: str) -> bool:
        name = getattr(self, "__name__", "a function")
        if self.traces >= MAX_PROGRAMS:
            self._misses += 1
            if self._misses == 1:
                warnings.warn(
                    f"{name} has been compiled {self.traces} times, so most calls that would need "
                    f"yet another program now run eagerly. This time: {reason}",
                    stacklevel=4,
                )
            if self._misses < PATIENCE or self._misses.bit_count() > 1:
                return False
        self.retraces.append(reason)
        logging.getLogger("autograd.compile").info("tracing %s again: %s", name, reason)
        return True

    def _traced(self, args: Any, kwargs: Any) -> Program:
        llvm.host()  # says so at once if llvmlite is missing

        def usual(address: Address, held: Any) -> bool:
            if address[0] == 0 and type(held) is not int:  # an argument
                return True
            return address in self._inputs or (
                type(held) is np.ndarray and held.nbytes >= LARGE_BYTES
            )

        def every_array(address: Address, held: Any) -> bool:
            return usual(address, held) or type(held) is np.ndarray

        def arguments(address: Address, held: Any) -> bool:
            return address[0] == 0 and type(held) is not int

        def no_numbers(address: Address, held: Any) -> bool:
            return type(held) is np.ndarray and usual(address, held)

        def nothing(address: Address, held: Any) -> bool:
            return False

        def attempt(as_input: Callable[[Address, Any], bool], make: Any = Trace) -> Program:
            # In a context of its own, so that Ctrl-C cannot leave the caller's in mid-trace.
            context = contextvars.copy_context()
            context.run(np.seterr, all="ignore")
            return context.run(self._program, (args, kwargs), make(Harness(), as_input))

        # Which program runs a length would depend on earlier calls, so `fit` could not be resumed.
        is_free = not (self._shared or self._stacked)
        capacity = capacity_for(shapes_in((args, kwargs)), self._programs) if is_free else None
        with tracing, collector_paused():
            if capacity or self._is_ragged:
                with suppress(Exception):  # a program for this length alone can do more
                    program = attempt(usual, functools.partial(PaddedTrace, capacity=capacity))
                    program.capacity = capacity
                    return program
            # An array must be an input to be indexed by data, and must not be one for np.asarray.
            try:
                return attempt(usual)
            except Refusal:
                raise
            except CompileError as error:
                is_numbers = isinstance(error, NeedsNumbers)
                for as_input in (no_numbers, nothing) if is_numbers else (every_array, arguments):
                    with suppress(Exception):
                        return attempt(as_input)
                raise
            except GradientError:  # as when a gradient is written into an array that is built in
                with suppress(Exception):
                    return attempt(every_array)
            except Exception:
                pass  # it may come from an input, so the plainest trace has the last word
            return attempt(nothing)

    def _program(self, arguments: Arguments, trace: Trace) -> Program:
        function, options = self.__wrapped__, (self._stacked, self._cautious)
        with closing(trace):
            recipe, bindings = translate(trace, function, arguments, *options)
            program = Program(recipe, bindings)
            if self._shared:
                reuse.remember(trace, function, arguments, options, self._inputs, recipe, bindings)
                self._tried.add(recipe)
        return program

    def over_batches(self, rows: Any, *arrays: Any, lengths: Any = None) -> Any:
        """`[self(*(a[r] for a in arrays)) for r in rows]`, with the whole loop in native code.

        Each result comes stacked along a new first axis, as a plain array. With `lengths`, each
        batch is only the first so many of its row numbers.
        """
        rows = np.ascontiguousarray(rows)
        if rows.ndim != 2 or rows.dtype.kind not in "iu" or not rows.size:
            raise DataError(
                "over_batches takes a matrix of row numbers, with one batch in each row"
            )
        data = tuple(map(np.ascontiguousarray, arrays))
        if lengths is not None:
            rows = with_lengths(rows, np.asarray(lengths))
        with self._lock:
            loop = self._loop(lengths is not None)
            chunks: list[list[Any]] = []
            while len(rows):
                try:
                    result, done = loop._turns(rows, data)
                except CompileError as error:
                    # The results of the batches that did run, so that `fit` can go on from there.
                    error.finished = chunks  # type: ignore[attr-defined]
                    raise
                if done == len(rows) and not chunks:
                    return result
                chunks.append([x if x is None else x[:done] for x in leaves(result)])
                rows = rows[done:]
        columns = zip(*chunks, strict=True)
        return refill(
            result, (x[0] if len(x) == 1 or x[0] is None else np.concatenate(x) for x in columns)
        )

    def _loop(self, is_ragged: bool) -> Compiled[..., Any]:
        if (loop := self._loops.pop(is_ragged, None)) is None:
            function = on_rows(self.__wrapped__, is_ragged)
            loop = Compiled(function, True, self._cautious, self._shared)
            loop.retraces, loop._is_ragged = self.retraces, is_ragged
        self._loops[is_ragged] = loop  # the last one used comes last
        return loop

    def _turns(self, rows: Any, data: tuple[Any, ...]) -> tuple[Any, int]:
        """The stacked results of the first few batches, and how many those are."""
        args, shape = (rows[0], *data), rows.shape[1:]
        function: Any = self.__wrapped__
        # Full batches and a short one take turns, and a miss costs as much as several small steps.
        kept = sorted(self._programs, key=lambda x: x.executable.ports.arrays[0].shape != shape)
        for program in self._candidates(args, {}, kept):
            table = program.executable.table
            table[TURNS] = turns = min(len(rows), program.most_turns)
            if (result := program.call(args, {}, turns)) is not MISS:
                self._put_first(program)
                return result, int(table[DONE])
        return map_nest(stack_of_one, function(*args)), 1

    @property
    def program(self) -> str:
        """The steps of the program that ran last: what was fused, and what NumPy runs."""
        return self._latest().text

    @property
    def llvm(self) -> str:
        """The LLVM IR of the program that ran last."""
        return self._latest().executable.llvm

    def _latest(self) -> Program:
        if self._programs:
            return self._programs[0]
        if not self._loops:
            raise CompileError("there is no program yet: it is made by the first call")
        return [*self._loops.values()][-1]._latest()

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> Any:
        # Machine code stays behind: the copy compiles for the processor that it finds itself on.
        name = getattr(self, "__qualname__", "")
        if (
            self.__module__ != "__main__"
            and getattr(sys.modules.get(self.__module__), name, None) is self
        ):
            return name
        return Compiled, (self.__wrapped__,)


def compile(function: Callable[Parameters, Result]) -> Compiled[Parameters, Result]:
    """Run `function` as native code: forward pass, backward pass, optimizer and all.

    The first call traces it. Later calls check that nothing it read has changed, and trace it
    again if so. What cannot give the eager result is a `CompileError`.
    """
    return Compiled(function)
