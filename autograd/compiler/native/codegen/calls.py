"""Thousands of calls of a few kernels, as in an unrolled loop, as a table that a loop runs through.

Each call in straight-line code takes LLVM longer than a whole kernel takes to run.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from autograd.compiler.native.codegen.ir import BYTE, INDEX, Function, Vector
from autograd.compiler.native.memory import View

TABLE_FROM = 200  # calls


class CallTable:
    """A row has the number of a kernel, and then a base and an offset for each of its pointers.

    A stretch of rows that run one after another ends with the number -1.
    """

    def __init__(self) -> None:
        self.words: list[int] = []
        self.kernels: dict[tuple[str, int], int] = {}  # by name, and how many pointers they take

    def start_stretch(self) -> int:
        self.words.append(-1)
        return len(self.words) - 1

    def add(self, name: str, views: Sequence[View]) -> None:
        """Add a call to the last stretch."""
        self.words[-1] = self.kernels.setdefault((name, len(views)), len(self.kernels))
        for view in views:
            self.words += view.buffer.base, view.start
        self.words.append(-1)

    def array(self) -> NDArray[np.int64]:
        return np.array(self.words, np.int64)

    def write_loop(self, function: Function) -> None:
        """The body of a function of `%bases` and `%first`, which runs the stretch that is there."""
        cases = " ".join(f"i64 {number}, label %case{number}" for number in self.kernels.values())
        nexts = "".join(f", [%next{number}, %case{number}]" for number in self.kernels.values())
        function.do("br label %row")
        function.begin("row")
        row = function.let(f"phi ptr [%first, %start]{nexts}")

        def word(column: int) -> Vector:
            return function.load(function.advance(row, INDEX, column), INDEX)

        function.do(f"switch {word(0)}, label %done [{cases}]")
        for (name, count), number in self.kernels.items():
            function.begin(f"case{number}")
            pointers = []
            for column in range(1, 2 * count, 2):
                slot = function.advance("%bases", INDEX, 1, word(column))
                base = function.let(f"load ptr, ptr {slot}")
                pointers.append(f"ptr {function.advance(base, BYTE, 1, word(column + 1))}")
            function.let(f"call i1 {name}({', '.join(pointers)})")
            function.do(f"%next{number} = getelementptr i64, ptr {row}, i64 {1 + 2 * count}")
            function.do("br label %row")
        function.begin("done")
