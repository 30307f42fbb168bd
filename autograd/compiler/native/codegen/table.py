"""Thousands of ops on single numbers, as a table that a small native interpreter runs through.

As straight-line code they would take LLVM minutes to compile.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograd.compiler.native.codegen import maps
from autograd.compiler.native.codegen.ir import INDEX, INT32, Vector
from autograd.compiler.native.codegen.maps import Term
from autograd.compiler.native.codegen.module import Module
from autograd.compiler.native.memory import View
from autograd.engine.support.arrays import DType

TABLE_FROM = 120  # terms and stores
COLUMNS = 5  # the case, then where the result goes and where up to three operands are
SCRATCH = -1  # the base of the table's own numbers: 8 bytes for each term and each constant
Place = tuple[int, DType]  # a base, and the dtype that is stored there
Table = tuple[NDArray[np.int32], NDArray[np.int64], list[tuple[Term, list[Place]]]]
Stores = Sequence[tuple[Term, View]]


def interpret(module: Module, terms: Sequence[Term], stores: Stores, reads: list[View]) -> None:
    function, base = module.main, module.base
    rows, scratch, cases = _encode(terms, stores, reads)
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


def _encode(terms: Sequence[Term], stores: Stores, reads: list[View]) -> Table:
    """The rows, the scratch array with its constants, and an example of each case."""
    places: dict[Place, int] = {}  # numbered, because small integers are quick to compare

    def located(base: int, dtype: DType, start: int) -> tuple[int, int]:
        return places.setdefault((base, dtype), len(places)), start // dtype.itemsize

    views = reads + [view for _, view in stores]
    where: dict[Any, tuple[int, int]] = {v: located(v.buffer.base, v.dtype, v.start) for v in views}
    constants: list[bytes] = []

    def constant(term: Term, position: int) -> tuple[int, int]:
        number, dtype = term.operands[position], maps.operand_dtypes(term)[position]
        if (key := (repr(number), dtype)) not in where:
            where[key] = located(SCRATCH, dtype, 8 * (len(terms) + len(constants)))
            constants.append(np.asarray(number).astype(dtype).tobytes().ljust(8, b"\0"))
        return where[key]

    for slot, term in enumerate(terms):
        where[term] = located(SCRATCH, term.dtype, 8 * slot)
    copies = {Term(maps.copy_op, [x], view.dtype, view.dtype): where[view] for x, view in stores}
    where.update(copies)

    rows: list[int] = []
    cases: dict[tuple[Any, ...], tuple[int, Term]] = {}
    for term in (*terms, *copies):
        kind, offset = where[term]
        case, row = [term.op, term.computed_in, kind], [0, offset, 0, 0, 0]
        for position, x in enumerate(term.operands):
            stored = type(x) is Term or type(x) is View
            kind, row[position + 2] = where[x] if stored else constant(term, position)
            case.append(kind)
        row[0] = cases.setdefault(tuple(case), (len(cases), term))[0]
        rows += row

    numbers = np.zeros(len(terms) + len(constants), np.int64)
    numbers[len(terms) :] = np.frombuffer(b"".join(constants), np.int64)
    listed = list(places)
    examples = [(term, [listed[kind] for kind in case[2:]]) for case, (_, term) in cases.items()]
    return np.array(rows, np.int32).reshape(-1, COLUMNS), numbers, examples
