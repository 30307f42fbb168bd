"""The last pass over every step, which makes each equation true to the digits that it shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from autograd.notation.equations import balanced
from autograd.notation.numerals import digits_for, is_exact
from autograd.notation.tree import Line, Math, make, numbers, numbers_in, with_digits
from autograd.teach.steps.rounding import with_rounding_noted
from autograd.teach.steps.step import Step, Story
from autograd.teach.steps.vocabulary import Vocabulary

_ROUNDING = (
    "On paper these numbers give ",
    ". The difference is a rounding error in the computer's arithmetic.",
)
_MAGNIFIED = "This formula magnifies the computer's rounding error, so a calculator may disagree."
_UNREPEATABLE = (
    "Worked again, these numbers give ",
    ". An operation here depends on more than its operands, such as on a random draw.",
)


def true_to_digits(story: Story, places: int | None = None) -> Story:
    """`story`, with givens as typed wherever they recur, and `places` digits after the point."""
    facts = (piece for step in story.steps if step.kind == "given" for piece in step.formula)
    typed = {abs(x): n for fact in facts for x, n in numbers_in(fact) if is_exact(x, n)}
    words = Vocabulary(story.graph)
    noted = (with_rounding_noted(words, step) for step in story.steps)
    steps = tuple(_Digits(typed, places).step(step) for step in noted)
    return replace(story, graph=story.graph.with_digits(places), steps=steps)


@dataclass
class _Digits:
    """Sets the digits of one step, and collects what must be said about its rounding errors."""

    typed: Mapping[float, int]
    places: int | None
    remarks: list[Line] = field(default_factory=list)

    def step(self, step: Step) -> Step:
        formula = list(map(self._piece, step.formula))
        if not step.is_list and len(formula) > 1:
            formula, is_true = self._balanced(formula)
            if not is_true:
                formula[-1] = formula[-1]._replace(form="≈")
        notes = tuple(map(self._line, step.notes))
        return replace(step, formula=tuple(formula), notes=(*notes, *self.remarks))

    def _line(self, line: Line) -> Line:
        return tuple(x if isinstance(x, str) else self._piece(x) for x in line)

    def _piece(self, piece: Math) -> Math:
        piece = with_digits(piece, self._digits)
        if piece.form != "equals":
            return piece
        sides, is_true = self._balanced(piece.parts)
        if is_true:
            return piece._replace(parts=tuple(sides))
        return piece._replace(form="roughly", parts=(make("equals", *sides[:-1]), sides[-1]))

    def _digits(self, x: float, digits: int) -> int:
        if abs(x) in self.typed:
            return self.typed[abs(x)]
        return max(digits, digits_for(x, self.places)) if self.places else digits

    def _balanced(self, sides: Sequence[Math]) -> tuple[list[Math], bool]:
        sides, mismatch = balanced(sides)
        if mismatch and mismatch.worked is None:
            self.remarks.append((_MAGNIFIED,))
        elif mismatch and mismatch.worked is not None:
            lead, why = _ROUNDING if mismatch.is_rounding else _UNREPEATABLE
            self.remarks.append((lead, numbers(mismatch.worked), why))
        return sides, mismatch is None
