"""Thousands of ops on single numbers, as a table that a small native interpreter runs through.

As straight-line code they would take LLVM minutes to compile.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from autograd.compiler.lower import maps
from autograd.compiler.lower.ir import INDEX, INT32, Function, Vector
from autograd.compiler.steps import DType, Loop, Term, View

TABLE_FROM = 120  # terms and stores
COLUMNS = 5  # the case, then where the result goes and where up to three operands are
SCRATCH = -1  # the base of the table's own numbers: 8 bytes for each term and each constant
Place = tuple[int, DType]  # a base, and the dtype that is stored there


def is_long(loop: Loop) -> bool:
    return not loop.shape and len(loop.terms) + len(loop.stores) >= TABLE_FROM


def interpret(function: Function, loop: Loop, base: Callable[[Any], str]) -> None:
    """`base(x)` is the address of the base numbered x, or of an array that the code must keep."""
    rows, scratch, cases = _encode(loop)
    table, pointers = base(rows), {SCRATCH: base(scratch)}
    for number in sorted({place[0] for _, places in cases for place in places} - {SCRATCH}):
        pointers[number] = base(number)

    def one_row(index: Vector) -> None:
        row = function.advance(table, INT32, COLUMNS, index)
        done = function.label("done")
        labels = " ".join(f"i32 {case}, label %{done}.{case}" for case in range(len(cases)))
        function.do(f"switch {function.load(row, INT32)}, label %{done} [{labels}]")
        for case, (term, places) in enumerate(cases):
            function.begin(f"{done}.{case}")
            addresses = []
            for column, (number, dtype) in enumerate(places, 1):
                offset = function.load(function.advance(row, INT32, column), INT32).cast(INDEX)
                addresses.append(function.advance(pointers[number], dtype, 1, offset))
            operands = zip(addresses[1:], places[1:], maps.operand_dtypes(term), strict=True)
            loaded = [function.load(at, place[1]).cast(dtype) for at, place, dtype in operands]
            function.store(maps.emit(term, loaded), addresses[0])
            function.do(f"br label %{done}")
        function.begin(done)

    function.loop(len(rows), one_row)


def _encode(loop: Loop) -> tuple[Any, Any, list[tuple[Term, tuple[Place, ...]]]]:
    """The rows, the scratch array with its constants, and an example of each case."""
    where: dict[Any, tuple[Place, int]] = {
        view: ((view.buffer.base, view.dtype), view.start // view.dtype.itemsize)
        for view in loop.reads + loop.writes
    }
    constants: list[bytes] = []
    rows: list[int] = []
    cases: dict[Any, int] = {}
    examples: list[tuple[Term, tuple[Place, ...]]] = []

    def scratch(slot: int, dtype: DType) -> tuple[Place, int]:
        return (SCRATCH, dtype), slot * 8 // dtype.itemsize

    def constant(number: Any, dtype: DType) -> tuple[Place, int]:
        key = (repr(number), dtype)
        if key not in where:
            where[key] = scratch(len(loop.terms) + len(constants), dtype)
            constants.append(np.asarray(number).astype(dtype).tobytes().ljust(8, b"\0"))
        return where[key]

    def add(term: Term, destination: tuple[Place, int]) -> None:
        found = [destination]
        for position, x in enumerate(term.operands):
            is_stored = type(x) is Term or type(x) is View
            found.append(
                where[x] if is_stored else constant(x, maps.operand_dtypes(term)[position])
            )
        places, offsets = zip(*found, strict=True)
        case = cases.setdefault((term.op, term.computed_in, places), len(cases))
        if case == len(examples):
            examples.append((term, places))
        rows.extend((case, *offsets, 0, 0)[:COLUMNS])

    for slot, term in enumerate(loop.terms):
        where[term] = scratch(slot, term.dtype)
        add(term, where[term])
    for x, view in loop.stores:
        add(Term(maps.copy_op, [x], view.dtype, view.dtype), where[view])
    numbers = np.zeros(len(loop.terms) + len(constants), np.int64)
    numbers[len(loop.terms) :] = np.frombuffer(b"".join(constants), np.int64)
    return np.array(rows, np.int32).reshape(-1, COLUMNS), numbers, examples
