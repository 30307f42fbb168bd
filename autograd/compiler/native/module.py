"""One LLVM module for a whole plan: a function for each distinct step, and one that calls them."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd.compiler.native import matrices, table
from autograd.compiler.native.ir import BOOL, BYTE, INDEX, Function, Target, Vector
from autograd.compiler.native.loops import LoopWriter
from autograd.compiler.native.steps import (
    AddRows,
    Apart,
    Call,
    Check,
    Loop,
    Product,
    Step,
    TakeRows,
    Transpose,
    View,
)


class Module:
    """`text` defines `i1 @program(ptr bases, ptr calls, ptr bound)`, which is true if it fails.

    `bases` holds the address of the arena, of each bound array, and then of each of `arrays`.
    `calls` is a Python tuple with a function for each of `calls`, which is passed `bound`.
    """

    def __init__(self, steps: Sequence[Step], bound_arrays: int, target: Target) -> None:
        self.target = target
        self.first_free_base = bound_arrays + 1
        self.arrays: list[Any] = []
        self.calls: list[Call] = []
        self.declarations: set[str] = set()
        self.kernels: dict[str, str] = {}
        self.main = Function(self.declarations)
        for step in steps:
            self._write(step)
        self.main.do("ret i1 false")
        program = _definition("(ptr %bases, ptr %calls, ptr %bound)", self.main)
        parts = [f"define internal fastcc i1 {name}{text}" for text, name in self.kernels.items()]
        parts += [f"define i1 @program{program}", *sorted(self.declarations)]
        self.text = "\n".join(parts)

    def _base(self, base: Any) -> str:
        if not isinstance(base, int):
            self.arrays.append(base)
            base = self.first_free_base + len(self.arrays) - 1
        return self.main.let(f"load ptr, ptr {self.main.advance('%bases', INDEX, base)}")

    def _addresses(self, views: Sequence[View]) -> list[str]:
        bases = {base: self._base(base) for base in sorted({view.buffer.base for view in views})}
        return [self.main.advance(bases[view.buffer.base], BYTE, view.start) for view in views]

    def _write(self, step: Step) -> None:
        main = self.main
        if isinstance(step, Call):
            self._call_back(step)
        elif isinstance(step, Apart):
            self._check_apart(step)
        elif isinstance(step, Check):
            found = main.load(self._addresses(step.reads)[0], BOOL)
            main.return_if((found != step.expected).ref)
        elif isinstance(step, Loop) and table.is_long(step):
            table.interpret(main, step, self._base)
        else:
            arguments = ", ".join(f"ptr {x}" for x in self._addresses(step.reads + step.writes))
            alarm = main.let(f"call fastcc i1 {self._kernel(step)}({arguments})")
            if isinstance(step, (TakeRows, AddRows)):
                main.return_if(alarm)
            elif isinstance(step, Product) and step.mend:
                mend, go = main.label("mend"), main.label("mended")
                main.do(f"br i1 {alarm}, label %{mend}, label %{go}")
                main.begin(mend)
                self._call_back(step.mend)
                main.do(f"br label %{go}")
                main.begin(go)

    def _check_apart(self, step: Apart) -> None:
        main = self.main

        def span(view: View) -> tuple[Vector, int]:
            address = main.let(f"ptrtoint ptr {self._base(view.buffer.base)} to i64")
            return Vector(main, address, np.dtype(np.uint64)), math.prod(
                view.shape
            ) * view.dtype.itemsize

        overlap = main.constant(False, BOOL)
        for (a, a_bytes), (b, b_bytes) in itertools.product(
            map(span, step.reads), map(span, step.writes)
        ):
            if a_bytes and b_bytes:  # without a sign, one comparison tests both ends
                overlap = overlap | (a - b + (a_bytes - 1) < a_bytes + b_bytes - 1)
        main.return_if(overlap.ref)

    def _kernel(self, step: Step) -> str:
        """The name of a function that does `step`. Equal steps, as of equal layers, share one."""
        function, alarm = Function(self.declarations), "false"
        pointers = [f"%p{i}" for i in range(len(step.reads) + len(step.writes))]
        if isinstance(step, Loop):
            LoopWriter(function, step, self.target).write(pointers)
        elif isinstance(step, Product):
            alarm = matrices.product(function, step, pointers, self.target)
        elif isinstance(step, Transpose):
            matrices.transpose(function, step, pointers, self.target)
        elif isinstance(step, (TakeRows, AddRows)):
            matrices.indexed_rows(function, step, pointers, self.target)
        function.do(f"ret i1 {alarm}")
        text = _definition(f"({', '.join(f'ptr {p}' for p in pointers)})", function)
        return self.kernels.setdefault(text, f"@step{len(self.kernels)}")

    def _call_back(self, call: Call) -> None:
        if not self.calls:
            self.declarations.add(_CALL_BACK)
        failed = self.main.let(f"call i1 @call_back(ptr %calls, i64 {len(self.calls)}, ptr %bound)")
        self.main.return_if(failed)
        self.calls.append(call)


def _definition(parameters: str, function: Function) -> str:
    return f"{parameters} nounwind {{\n" + "\n".join(function.lines) + "\n}"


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
