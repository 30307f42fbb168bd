"""A picture once more, with a symbol for each number that depends on a given."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from autograd.engine.backprop import Record
from autograd.engine.support.arrays import dtype_of
from autograd.engine.value import Value
from autograd.errors import CompileError
from autograd.notation import Data
from autograd.notation.live import Live, Sheet, now
from autograd.notation.numerals import typed_digits
from autograd.ops.shapes import cast, number_op
from autograd.view.picture import Picture
from autograd.view.recording import Recording


class Givens:
    """The leaves of one graph, as the inputs of a sheet. The pictures of all levels share them."""

    def __init__(self, sheet: Sheet, recording: Recording) -> None:
        self.sheet = sheet
        self.symbols: dict[Value, Any] = {}
        for leaf in recording.values:
            if leaf.op is None:
                self.symbols[leaf] = self._symbol(recording.data(leaf))

    def _symbol(self, data: Data) -> Any:
        """A page holds float64, in which a float32 that was typed as 0.15 is still 0.15."""
        if dtype_of(data).kind != "f":
            return data  # labels and indices are part of the graph's shape
        if type(data) is float:
            return self.sheet.input(data)
        typed = np.asarray(data).astype(str) if typed_digits(data) else data
        given = self.sheet.input(np.asarray(typed, float)[()])
        self.sheet.alias(symbol := cast(given, dtype_of(data)), given)
        return symbol

    def _of(self, leaf: Value, graph: Picture, recording: Recording) -> Any:
        """A network has leaves of its own: the entries of arrays, and inputs that were plain."""
        if leaf not in self.symbols:
            whole, index = graph.origin(leaf)
            if isinstance(array := self.symbols.get(whole), Live):
                given = self.sheet[self.sheet.slot(array[index] if index else array)]
                self.symbols[leaf] = Live(self.sheet, recording.data(leaf), number_op, (given,))
                self.sheet.alias(self.symbols[leaf], given)
            else:
                self.symbols[leaf] = self._symbol(recording.data(leaf))
        return self.symbols[leaf]

    def replayed(self, graph: Picture) -> tuple[dict[Value, Any], dict[Value, Record[Value]]]:
        """The data of every Value behind a picture, and the record of every result, on symbols."""
        recording = graph.recording
        assert recording is not None
        data: dict[Value, Any] = {}
        records = {}
        for value, reads in zip(recording.values, recording.operands, strict=True):
            if (record := value.record) is None:
                data[value] = self._of(value, graph, recording)
                continue
            saved = list(record.saved)
            for position, i in reads.items():
                is_float = dtype_of(saved[position]).kind == "f"  # and not a mask
                if is_float and isinstance(operand := data[recording.values[i]], Live):
                    saved[position] = cast(operand, dtype_of(saved[position]))
            data[value] = out = cast(record.op(*saved, **record.settings), dtype_of(record.out))
            if not np.allclose(now(out), record.out, 1e-3, 1e-5, equal_nan=True):
                raise CompileError(f"{record.op} gives another result when it is run again")
            records[value] = replace(record, saved=saved, out=out)
        return data, records


def live_picture(
    graph: Picture, data: Mapping[Value, Any], gradient: Callable[[Value], Any]
) -> Picture:
    """`graph` with these numbers. Its edges are labelled from the records that are being read."""
    assert graph.remade is not None
    new_cards, new_edges = graph.remade(data, gradient)
    cards = {
        card.id: replace(card, data=new_cards[card.id].data, grad=new_cards[card.id].grad)
        for card in graph.cards
    }
    edges = tuple(replace(edge, local=new_edges[edge.id].local) for edge in graph.edges)
    if wiring := graph.wiring:
        columns = tuple(
            tuple(x if x.summed is None else x._replace(total=data[x.summed]) for x in column)
            for column in wiring.columns
        )
        wiring = replace(wiring, cards=cards, columns=columns)
    return replace(graph, cards=tuple(cards.values()), edges=edges, wiring=wiring)
