"""The LLVM module of a plan: a function for each distinct kernel, and one that calls them."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from autograd.compiler.native.codegen.calls import TABLE_FROM, CallTable
from autograd.compiler.native.codegen.ir import BOOL, BYTE, INDEX, Function, Target, Vector
from autograd.compiler.native.memory import View

Writer = Callable[[Function, Sequence[str], Target], str | None]
Callback = Callable[[list[NDArray[Any]], NDArray[Any]], bool]  # fills an array, or fails with True


class Module:
    """`text()` defines `i1 @program(ptr bases, ptr calls, ptr bound)`, which is true if it fails.

    `bases` holds the address of the arena, of each bound array, and then of each of `arrays`.
    `calls` is a Python tuple with a function for each of `calls`, which is passed `bound`.
    """

    def __init__(self, bound_arrays: int, target: Target) -> None:
        self.target = target
        self.first_free_base = bound_arrays + 1
        self.arrays: list[NDArray[Any]] = []
        self.calls: list[tuple[Callback, list[View], View]] = []
        self.declarations: set[str] = set()
        self.functions: dict[str, str] = {}  # the name of each definition
        self._bases = "%bases"  # or, `within` another plan, that plan's
        self.main = self._function()  # or, within `share`, the function for a piece
        self._table = CallTable()
        self._written: dict[Hashable, tuple[str, bool]] = {}  # a name, and whether it can fail
        self.shared: list[int] = []  # the nanoseconds of each job that goes to `pool.ll`
        self._calls_made = 0
        self._table_base = 0  # once there is a table
        self._stretch_end = self.main, 0  # where `main` was once it began the table's last stretch

    def finish(self) -> None:
        if self._table_base:
            self.arrays[self._table_base - self.first_free_base] = self._table.array()
            self._table.write_loop(loop := self._function())
            self.functions[_definition(["ptr %bases", "ptr %first"], loop, "false")] = "@run_table"

    def text(self) -> str:
        parts = [f"define internal i1 {name}{text}" for text, name in self.functions.items()]
        program = _definition(["ptr %bases", "ptr %calls", "ptr %bound"], self.main, "false")
        return "\n".join([*parts, f"define i1 @program{program}", *sorted(self.declarations)])

    def base(self, base: int | NDArray[Any]) -> str:
        """The address of the base with this number, or of an array that the code must keep."""
        if isinstance(base, int):
            return self._entry(self._bases, base)
        self.arrays.append(base)
        return self._entry("%bases", self.first_free_base + len(self.arrays) - 1)

    def _entry(self, bases: str, number: int) -> str:
        return self.main.let(f"load ptr, ptr {self.main.advance(bases, INDEX, number)}")

    def addresses(self, views: Sequence[View]) -> list[str]:
        bases = {base: self.base(base) for base in sorted({view.buffer.base for view in views})}
        return [self.main.advance(bases[view.buffer.base], BYTE, view.start) for view in views]

    def call(
        self, write: Writer, key: Hashable, views: Sequence[View], pieces: int, nanoseconds: int
    ) -> str:
        """Call the function that `write` gives, once for each piece. Gives whether any failed.

        Writers with equal keys give equal functions, so only the first is asked.
        """
        if (written := self._written.get(key := (key, pieces, self.target))) is None:
            pointers = [f"%p{i}" for i in range(len(views))]
            function = self._piece_function() if pieces > 1 else self._function()
            result = write(function, pointers, self.target)
            parameters = [f"ptr {pointer}" for pointer in pointers] + _PIECE * (pieces > 1)
            written = self._written[key] = self._define(parameters, function, result), bool(result)
        name, can_fail = written
        self._calls_made += 1
        if pieces == 1 and not can_fail and self._calls_made > TABLE_FROM:
            self._call_from_table(name, views)
            return "false"

        def run(*piece_and_thread: Vector) -> str:
            arguments = [*(f"ptr {x}" for x in self.addresses(views)), *map(str, piece_and_thread)]
            return self.main.let(f"call i1 {name}({', '.join(arguments)})")

        return self.share(pieces, nanoseconds, run) if pieces > 1 else run()

    def _call_from_table(self, name: str, views: Sequence[View]) -> None:
        if not self._table_base:
            self._table_base = self.first_free_base + len(self.arrays)
            self.arrays.append(self._table.array())
        if (self.main, len(self.main.lines)) != self._stretch_end:  # other code has come in between
            start = self._table.start_stretch()
            first = self.main.advance(self._entry("%bases", self._table_base), INDEX, start)
            self.main.let(f"call i1 @run_table(ptr {self._bases}, ptr {first})")
            self._stretch_end = self.main, len(self.main.lines)
        self._table.add(name, views)

    def share(
        self, pieces: int, nanoseconds: int, emit: Callable[[Vector, Vector], str | None]
    ) -> str:
        """Run what `emit(piece, thread)` adds to `main` for each piece, on any thread."""
        main, threads = self.main, min(pieces, self.target.threads)
        if threads > 1:
            self.main = self._piece_function()
            result = emit(self.main.piece, self.main.thread)
            name, self.main = self._define(["ptr %bases", *_PIECE], self.main, result), main
            self.shared.append(nanoseconds)
            counts = [f"i64 {count}" for count in (pieces, threads, nanoseconds)]
            return main.let(main.call("i1", "share", [f"ptr {name}", "ptr %bases", *counts]))

        def in_turn(piece: Vector, failed: Vector) -> list[Vector]:
            return [failed | failed.like(emit(piece, piece.of(0)) or "false")]

        return main.loop(pieces, in_turn, [main.constant(False, BOOL)])[0].ref

    @contextmanager
    def within(self, bases: str) -> Iterator[None]:
        """Emit the kernels of another plan, whose bases are here, for the present thread alone."""
        target, self.target, self._bases = self.target, replace(self.target, threads=1), bases
        yield
        self.target, self._bases = target, "%bases"

    def _function(self) -> Function:
        return Function(self.declarations, self.target.has_masks)

    def _piece_function(self) -> Function:
        function = self._function()
        function.piece, function.thread = (Vector(function, x.split()[1], INDEX) for x in _PIECE)
        return function

    def _define(self, parameters: list[str], function: Function, result: str | None) -> str:
        """The function's name. Equal ones, as of equal layers, are one."""
        text = _definition(parameters, function, result or "false")
        return self.functions.setdefault(text, f"@kernel{len(self.functions)}")

    def call_back(self, callback: Callback, reads: list[View], out: View) -> None:
        self.declarations.add(_CALL_BACK)
        failed = self.main.let(f"call i1 @call_back(ptr %calls, i64 {len(self.calls)}, ptr %bound)")
        self.main.return_if(failed)
        self.calls.append((callback, reads, out))


def _definition(parameters: list[str], function: Function, result: str) -> str:
    head = f"({', '.join(parameters)}) nounwind {{"
    return "\n".join([head, *function.lines, f"ret i1 {result}", "}"])


_PIECE = ["i64 %piece", "i64 %thread"]
# A function fails by returning True. One that raises leaves its exception for the caller to find.
_CALL_BACK = """
declare ptr @PyTuple_GetItem(ptr, i64)
declare ptr @PyObject_CallOneArg(ptr, ptr)
declare i32 @PyObject_IsTrue(ptr)
declare void @Py_DecRef(ptr)
define internal i1 @call_back(ptr %calls, i64 %number, ptr %bound) nounwind {
  %function = call ptr @PyTuple_GetItem(ptr %calls, i64 %number)
  %result = call ptr @PyObject_CallOneArg(ptr %function, ptr %bound)
  %raised = icmp eq ptr %result, null
  br i1 %raised, label %stop, label %answered
stop:
  ret i1 true
answered:
  %truth = call i32 @PyObject_IsTrue(ptr %result)
  call void @Py_DecRef(ptr %result)
  %failed = icmp ne i32 %truth, 0
  ret i1 %failed
}"""
