"""Numbers that know where they came from, so that a page can work them out again.

A live page tells its story a second time, with a `Live` symbol in place of each number that depends
on a given, which is a number that the reader can change. A symbol refuses to become a plain number,
so nothing on the page can go stale unseen.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from autograd.engine.backprop import Record, topological_order
from autograd.engine.op import Op
from autograd.engine.support.arrays import Settings
from autograd.engine.support.expr import Expr
from autograd.engine.value import Value
from autograd.ops import indexing, shapes

ROOM = 5  # characters that a picture keeps, at least, for a number that may change
_MOVES = (indexing.getitem_op, shapes.reshape_op, shapes.transpose_op, shapes.concatenate_op)
_records: ContextVar[Mapping[Value, Record[Value]]] = ContextVar("records", default={})  # noqa: B039


class Live(Expr):
    """A number or an array that is an input of a `Sheet`, or is computed from its inputs."""

    __slots__ = ("sheet",)

    def __init__(self, sheet: Sheet, example: Any, *origin: Any) -> None:
        super().__init__(example, None, *origin)
        self.sheet = sheet

    def _recorded(self, op: Op, operands: tuple[Any, ...], settings: Settings) -> Live:
        example = op.compute(list(map(now, operands)), settings, operands)
        return Live(self.sheet, example, op, operands, settings)


def now(x: Any) -> Any:
    """What `x` holds at the numbers that were recorded."""
    return x.example if isinstance(x, Live) else x


def as_number(x: Any) -> float:
    """The one entry of `x`: a float, unless it is live."""
    if isinstance(x, Live):
        return cast(float, x.reshape(()) if x.shape else x)
    return float(np.ravel(x)[0] if np.ndim(x) else x)


class Numeral(NamedTuple):
    """One place where a number is printed."""

    slot: int
    least: int  # the slot that holds the fewest digits that it may have
    places: int | None = None  # after the point, if the user chose them


class Sheet:
    """Like a spreadsheet: a row of numbered slots, each an input or a result of the inputs."""

    def __init__(self) -> None:
        self.inputs: dict[Live, int] = {}  # each with the slot of its first entry
        self.results: list[tuple[Any, int]] = []
        self.numerals: list[Numeral] = []
        self.recorded: dict[int, str] = {}  # the text of each numeral in a picture, at first
        self._cells: list[tuple[Any, tuple[int, ...]]] = []  # for each slot, an array and an index
        self._slots: dict[object, NDArray[np.intp]] = {}

    def input(self, example: Any) -> Any:
        """A symbol that can go wherever `example` could."""
        x = Live(self, example)
        self.inputs[x] = len(self._cells)
        self._slots[x] = self._reserved(x)
        return x

    def alias(self, x: Live, original: Live) -> None:
        """Print `original` for `x`, which is only a copy of it in another float type."""
        self._slots[x] = self.slots(original)

    def slots(self, x: Any) -> NDArray[np.intp]:
        """Where each entry of `x` is kept. Entries that were only moved keep their slots."""
        key = x if isinstance(x, Live) else (np.shape(x), np.asarray(x, float).tobytes())
        if key not in self._slots:
            is_moved = isinstance(x, Live) and x.op in _MOVES
            if is_moved and (x.op is not indexing.getitem_op or len(x.operands) == 1):
                moved = x.op.forward(*map(self.slots, x.operands), **x.settings)
                self._slots[key] = np.asarray(moved)
            else:
                self.results.append((x, len(self._cells)))
                self._slots[key] = self._reserved(x)
        return self._slots[key]

    def slot(self, x: Any) -> int:
        return int(self.slots(x).item())

    def _reserved(self, x: Any) -> NDArray[np.intp]:
        start = len(self._cells)
        self._cells += ((x, index) for index in np.ndindex(np.shape(x)))
        return np.arange(start, len(self._cells)).reshape(np.shape(x))

    def __len__(self) -> int:
        return len(self._cells)

    def __getitem__(self, slot: int) -> Any:
        array, index = self._cells[slot]
        return array[index] if index else array

    def numeral(self, slot: int, least: int, places: int | None = None) -> int:
        """The index of a new numeral."""
        self.numerals.append(Numeral(slot, least, places))
        return len(self.numerals) - 1

    def placeholder(self, x: Live, least: int, places: int | None, recorded: str) -> str:
        """What stands for `x` in a picture: ¤ and its numeral's index, as wide as `recorded`."""
        index = self.numeral(self.slot(x), self.slot(least), places)
        self.recorded[index] = recorded
        return f"¤{index:0{max(len(recorded), ROOM) - 1}}"

    def program(self) -> tuple[Any, ...]:
        """A function from the inputs to the results, and then examples of its arguments."""
        results = [_as_floats(x) for x, _ in self.results]
        whole = Live(self, 0.0, None, tuple(results))
        order = topological_order(whole, lambda x: _live(x.operands))[:-1]

        def run(*arguments: Any) -> list[Any]:
            found = dict(zip(self.inputs, arguments, strict=True))

            def read(x: Any) -> Any:
                return found[x] if isinstance(x, Live) else x

            for x in order:
                if x.op:
                    found[x] = x.op(*map(read, x.operands), **x.settings)
            return list(map(read, results))

        return run, *map(now, self.inputs)


def _as_floats(x: Any) -> Any:
    if isinstance(x, Live):
        return x if x.dtype.kind == "f" else x.astype(float)
    return np.asarray(x, float)[()]


def _live(operands: Sequence[Any]) -> list[Any]:
    return [x for x in operands if isinstance(x, Live)]


@contextmanager
def reading(records: Mapping[Value, Record[Value]]) -> Iterator[None]:
    """Within this block, `record_of` gives these records in place of the Values' own."""
    token = _records.set(records)
    try:
        yield
    finally:
        _records.reset(token)


def record_of(result: Value) -> Record[Value]:
    """The record of a Value that is known not to be a leaf."""
    record = _records.get().get(result) or result.record
    assert record is not None
    return record
