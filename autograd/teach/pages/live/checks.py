"""What a page needs to keep each equation true to its digits, by `notation.equations`' rule.

Each side that is arithmetic becomes a routine on a sheet of its own. The page writes the numbers in
as it would print them, and so learns what a reader's calculator would give.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TypedDict

import numpy as np

from autograd.notation.equations import is_arithmetic, is_literal, pieces_of
from autograd.notation.evaluation import evaluate
from autograd.notation.live import Live, Sheet, as_number, now
from autograd.notation.numerals import Data, is_exact
from autograd.notation.tree import (
    FORMS,
    Line,
    Math,
    bare,
    closed_form,
    make,
    numbers,
    replaced,
    subformulas,
)
from autograd.teach.steps.step import Step

ROUGH = "The difference is a rounding error in the computer's arithmetic."
UNWORKABLE = (
    "The formula is left out, since at these numbers a calculator would not give this result: "
    "an operation overflows, loses its digits or treats this point as a special case."
)


class Side(TypedDict):
    numerals: list[int]
    inputs: list[int]  # the slots of the routine that they go into
    pieces: list[int]  # those of its results: the whole, and then its parts. Empty if unworkable


class Equation(TypedDict):
    sides: list[Side]
    result: int | None  # a numeral, unless it is an array
    holds: int | None  # the slot that says whether its formula suits the numbers, if it may not


class Checks:
    """Gives each number of a step a numeral, and each equation its three forms.

    Those are for the page's three verdicts: it is true, true but for rounding error, or neither.
    """

    def __init__(self, sheet: Sheet, places: int | None) -> None:
        self.sheet, self.places = sheet, places
        self.calculator = Sheet()
        self.equations: list[Equation] = []
        self._routines: dict[tuple[Math, bool], tuple[list[int], list[int]]] = {}

    def step(self, step: Step) -> Step:
        """`step`, with numerals for its numbers and verdicts for its equations."""
        first = len(self.equations)
        if step.is_list or len(step.formula) < 2:
            formula = tuple(map(self._piece, step.formula))
        else:
            formula = self._chain(step.formula, step.holds)
        title, *notes = map(self.line, (step.title, *step.notes))
        remark: Line = ()
        # Nested, so that only the first equation which is not true gets its remark.
        for n in reversed(range(first, len(self.equations))):
            remark = (Math("remark", (n, remark, (ROUGH,), (UNWORKABLE,))),)
        return replace(step, title=title, formula=formula, notes=(*notes, remark))

    def result_of(self, checked: Step, result: Data) -> int:
        """The numeral that a step ends in."""
        last = checked.formula[-1]
        shown = subformulas(last.parts[1] if last.form == "verdict" else last)
        found = next((x for x in shown if x.form == "numeral"), None)
        numeral: int = (found or self.numbered(numbers(as_number(result)))).parts[0]
        return numeral

    def line(self, line: Line) -> Line:
        return tuple(x if isinstance(x, str) else self._piece(x) for x in line)

    def numbered(self, x: Math) -> Math:
        """`x`, with a numeral for each number whose digits the page may have to choose."""
        if x.form in FORMS:
            return x._replace(parts=tuple(map(self.numbered, x.parts)))
        if x.form == "live":
            slot, least = x.parts
        elif x.form == "number" or (x.form == "constant" and _is_rounded(*x.parts)):
            slot, least = map(self.sheet.slot, x.parts)
        else:
            return x
        return x._replace(form="numeral", parts=(self.sheet.numeral(slot, least, self.places),))

    def _piece(self, piece: Math) -> Math:
        """One formula of a list or a note. An equation becomes a choice among its three forms."""
        if piece.form == "either":
            condition, *lines = piece.parts
            return piece._replace(parts=(condition, *map(self.line, lines)))
        if piece.form != "equals":
            return self.numbered(piece)
        sides = list(map(self.numbered, _without_repeats(piece.parts)))
        true = piece._replace(parts=tuple(sides))
        if (equation := self._equation(sides)) is None:
            return true
        worked = make("equals", *_up_to_arithmetic(sides[:-1]))
        rough = piece._replace(form="roughly", parts=(worked, sides[-1]))
        short = piece._replace(parts=(*sides[:1] * (not is_arithmetic(sides[0])), sides[-1]))
        return Math("verdict", (equation, true, rough, short))

    def _chain(self, pieces: Sequence[Math], holds: object) -> tuple[Math, ...]:
        """The same for a step's own formula, in which each later side follows its sign."""
        left, sign = pieces[0], pieces[1].form
        *workings, result = map(self.numbered, _without_repeats([x.parts[0] for x in pieces[1:]]))
        first, *rest = *workings, result
        true = [make(sign, first), *(make("=", side) for side in rest)]
        if (equation := self._equation([*workings, result], holds)) is None:
            return self.numbered(left), *true
        kept = len(_up_to_arithmetic(workings))
        options = [(x, x if i < kept else None, None) for i, x in enumerate(true[:-1])]
        last = true[-1], make("≈", result), make(sign, result)
        return self.numbered(left), *(Math("verdict", (equation, *x)) for x in (*options, last))

    def _equation(self, sides: Sequence[Math], holds: object = True) -> int | None:
        result = sides[-1].parts[0] if sides[-1].form == "numeral" else None
        sums = [] if result is None else list(filter(is_arithmetic, sides[:-1]))
        condition = self.sheet.slot(holds) if isinstance(holds, Live) else None
        if not sums and condition is None:
            return None
        worked = [self.side(x, in_pieces=x is not sums[-1]) for x in sums]
        self.equations.append(Equation(sides=worked, result=result, holds=condition))
        return len(self.equations) - 1

    def side(self, side: Math, in_pieces: bool = False) -> Side:
        """How the page works `side` out. Sides that differ only in numbers share a routine."""
        leaves = [x for x in subformulas(side) if x.form == "numeral"]
        numerals = [x.parts[0] for x in leaves]
        blanks = [Math("blank", (i,)) for i in range(len(leaves))]
        for leaf, blank in zip(leaves, blanks, strict=True):
            side = replaced(side, leaf, blank)
        if (key := (bare(side), in_pieces)) not in self._routines:
            examples = (now(self.sheet[self.sheet.numerals[n].slot]) for n in numerals)
            inputs = [self.calculator.input(as_number(x)) for x in examples]
            known = dict(zip(blanks, inputs, strict=True))
            whole, *parts = (evaluate(x, known) for x in (pieces_of(side) if in_pieces else [side]))
            found = [] if whole is None else [whole, *parts]
            results = [x for x in found if x is not None and not np.ndim(x)]
            self._routines[key] = (
                [*map(self.calculator.slot, inputs)],
                [*dict.fromkeys(map(self.calculator.slot, results))],
            )
        slots, pieces = self._routines[key]
        return Side(numerals=numerals, inputs=slots, pieces=pieces)


def _is_rounded(x: float, digits: int) -> bool:
    return not (closed_form(x) or is_exact(x, digits))


def _without_repeats(sides: Sequence[Math]) -> list[Math]:
    """Without a side that is only numbers, where the next says the same."""
    pairs = pairwise(sides)
    return [*(x for x, then in pairs if not (is_literal(x) and is_literal(then))), sides[-1]]


def _up_to_arithmetic(sides: Sequence[Math]) -> Sequence[Math]:
    return sides[: 1 + next((i for i, x in enumerate(sides) if is_arithmetic(x)), len(sides))]
