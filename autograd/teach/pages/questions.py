"""What "Predict first" asks at each step, and which answers are right.

A reader works from rounded numbers, and that can matter: 1 − 0.987² is 0.0258 where the exact
slope is 0.0266. So each side of a step's equation is also worked out from what the screen shows.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from autograd.notation import Data, literal
from autograd.notation.evaluation import evaluate
from autograd.notation.numerals import digits_for, typed_digits
from autograd.notation.tree import Line, Math, as_printed, bare, with_numbers
from autograd.teach.steps.step import Step, Story

# These only repeat a number, or would take a whole pass to work out.
UNASKED_PHASES, UNASKED_KINDS = ("cost", "formulas"), ("loss",)


class Question(NamedTuple):
    prompt: Line
    shape: tuple[int, ...] | None = None  # the answer, if the result is an array
    answers: tuple[float, ...] = ()  # otherwise the exact result, and what the screen leads to
    change: float = 0.0  # the size of what the step changes, by which an error is measured
    total: float | None = None  # the running sum, which a reader may give in place of what is added


def questions(story: Story) -> Iterator[Question | None]:
    """One for each step, or None where it has no single result that could be typed."""
    cards = _Cards(story.graph.cards[-1].digits)
    for step in story.steps:
        yield _question(step, cards)
        cards.record(step)


class _Cards:
    """The values and gradients found so far, by name: exactly, and as the picture rounds them."""

    def __init__(self, places: int | None) -> None:
        self.places = places
        self.exact: dict[Math, Data] = {}
        self.shown: dict[Math, Data] = {}

    def record(self, step: Step) -> None:
        if step.is_list:
            equations = (x.parts for x in step.formula if x.form == "equals")
            found = [(sides[0], evaluate(sides[-1])) for sides in equations]
        else:
            found = [(x, step.total if step.received else step.result) for x in step.formula[:1]]
        for name, x in found:
            if x is not None and not np.ndim(x) and step.phase != "update":
                typed = typed_digits(x) if step.kind == "given" else 0
                self.exact[bare(name)] = float(x)
                self.shown[bare(name)] = self._rounded(float(x), typed)

    def _rounded(self, x: float, typed: int) -> float:
        return float(literal(x, max(typed, digits_for(x, self.places))))

    def worked(self, side: Math, exact: float) -> Iterator[float]:
        """What `side` gives from the digits that it prints, and from those on the cards."""
        check = evaluate(side, self.exact)
        if not (
            isinstance(check, float) and math.isclose(check, exact, rel_tol=1e-3, abs_tol=1e-12)
        ):
            return  # it cannot be worked out from numbers alone
        from_cards = with_numbers(
            side, lambda x, digits: (self._rounded(x, typed_digits(x)), digits)
        )
        for reading in (as_printed(side), from_cards):
            if isinstance(x := evaluate(reading, self.shown), float) and math.isfinite(x):
                yield x


def _question(step: Step, cards: _Cards) -> Question | None:
    is_unasked = step.is_list or step.phase in UNASKED_PHASES or step.kind in UNASKED_KINDS
    if is_unasked or step.result is None:
        return None
    if np.size(step.result) != 1:
        return Question(("What shape is ", *_subject(step), "?"), np.shape(step.result))
    exact = float(np.ravel(step.result)[0])
    if not math.isfinite(exact):
        return None
    answers = {exact, *(x for side in step.formula[1:-1] for x in cards.worked(side, exact))}
    if isinstance(printed := evaluate(as_printed(step.formula[-1])), float):
        answers.add(printed)
    total = float(np.ravel(step.total)[0]) if step.received > 1 else math.nan
    return Question(
        ("What is ", *_subject(step), "?"),
        answers=tuple(sorted(answers)),
        change=min([abs(exact), *(abs(exact - x) for x in _starts(step))]),
        total=total if math.isfinite(total) else None,
    )


def _subject(step: Step) -> Line:
    left = step.formula[0]
    if step.phase == "update":
        return "the new ", left
    if step.kind == "path":
        return ("the product along this path",)
    if step.expected > 1:
        return "the amount that this step adds to ", left
    return (left,)


def _starts(step: Step) -> Iterator[float]:
    """What the step may be seen as changing: the largest term of a sum, as in 6.88 − 0.05."""
    for side in step.formula[1:]:
        working = side.parts[0]
        if isinstance(working, Math) and working.form in ("add", "subtract"):
            terms = [x for x in map(evaluate, working.parts) if isinstance(x, float)]
            if len(terms) == len(working.parts):
                sign = -1 if working.form == "subtract" else 1
                yield max(terms[0], *(sign * x for x in terms[1:]), key=abs)
