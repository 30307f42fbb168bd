"""The LLVM module of a plan: a function for each distinct kernel, and one that calls them."""

from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import NDArray

from autograd.compiler.native.codegen.ir import BYTE, INDEX, Function, Target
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
        self.main = Function(self.declarations)

    def text(self) -> str:
        parts = [f"define internal fastcc i1 {name}{text}" for text, name in self.functions.items()]
        program = _definition(["%bases", "%calls", "%bound"], self.main, "false")
        return "\n".join([*parts, f"define i1 @program{program}", *sorted(self.declarations)])

    def base(self, base: int | NDArray[Any]) -> str:
        """The address of the base with this number, or of an array that the code must keep."""
        if not isinstance(base, int):
            self.arrays.append(base)
            base = self.first_free_base + len(self.arrays) - 1
        return self.main.let(f"load ptr, ptr {self.main.advance('%bases', INDEX, base)}")

    def addresses(self, views: Sequence[View]) -> list[str]:
        bases = {base: self.base(base) for base in sorted({view.buffer.base for view in views})}
        return [self.main.advance(bases[view.buffer.base], BYTE, view.start) for view in views]

    def call(self, write: Writer, views: Sequence[View]) -> str:
        """Call the function that `write` gives. Equal ones, as of equal layers, are shared."""
        function, pointers = Function(self.declarations), [f"%p{i}" for i in range(len(views))]
        result = write(function, pointers, self.target)
        text = _definition(pointers, function, result or "false")
        name = self.functions.setdefault(text, f"@kernel{len(self.functions)}")
        arguments = ", ".join(f"ptr {x}" for x in self.addresses(views))
        return self.main.let(f"call fastcc i1 {name}({arguments})")

    def call_back(self, callback: Callback, reads: list[View], out: View) -> None:
        self.declarations.add(_CALL_BACK)
        failed = self.main.let(f"call i1 @call_back(ptr %calls, i64 {len(self.calls)}, ptr %bound)")
        self.main.return_if(failed)
        self.calls.append((callback, reads, out))


def _definition(pointers: list[str], function: Function, result: str) -> str:
    head = f"({', '.join(f'ptr {p}' for p in pointers)}) nounwind {{"
    return "\n".join([head, *function.lines, f"ret i1 {result}", "}"])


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
