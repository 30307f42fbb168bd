"""What "Predict first" asks at each step, and which answers are right.

A reader works from rounded numbers, and that can matter: 1 − 0.987² is 0.0258 where the exact
slope is 0.0266. So each side of a step's equation is also worked out from what the screen shows.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from autograd.notation import Data, literal
from autograd.notation.evaluation import evaluate
from autograd.notation.live import as_number
from autograd.notation.numerals import digits_for, typed_digits
from autograd.notation.tree import Line, Math, as_printed, bare, numbers, with_numbers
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


def findings(step: Step) -> Iterator[tuple[Math, Math]]:
    """Each single number that a step writes on a card, after its name."""
    if step.is_list:
        found = [(x.parts[0], x.parts[-1]) for x in step.formula if x.form == "equals"]
    else:
        data = step.total if step.received else step.result
        found = [] if data is None or np.ndim(data) else [(step.formula[0], numbers(data))]
    for name, x in found:
        if x.form in ("number", "live") and step.phase != "update":
            yield bare(name), x


class _Cards:
    """The values and gradients found so far, by name: exactly, and as the picture rounds them."""

    def __init__(self, places: int | None) -> None:
        self.places = places
        self.exact: dict[Math, Data] = {}
        self.shown: dict[Math, Data] = {}

    def record(self, step: Step) -> None:
        for name, number in findings(step):
            self.exact[name] = x = number.parts[0]
            self.shown[name] = self._rounded(x, typed_digits(x) if step.kind == "given" else 0)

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


def asked(step: Step) -> Question | None:
    """The question, as yet without the answers to it, if those are numbers."""
    is_unasked = step.is_list or step.phase in UNASKED_PHASES or step.kind in UNASKED_KINDS
    if is_unasked or step.result is None:
        return None
    if np.size(step.result) != 1:
        return Question(("What shape is ", *_subject(step), "?"), np.shape(step.result))
    return Question(("What is ", *_subject(step), "?"))


def _question(step: Step, cards: _Cards) -> Question | None:
    if (question := asked(step)) is None or question.shape is not None:
        return question
    exact = as_number(step.result)
    if not math.isfinite(exact):
        return None
    answers = {exact, *(x for side in step.formula[1:-1] for x in cards.worked(side, exact))}
    if isinstance(printed := evaluate(as_printed(step.formula[-1])), float):
        answers.add(printed)
    total = as_number(step.total) if step.received > 1 else math.nan
    return question._replace(
        answers=tuple(sorted(answers)),
        change=float(change_in(step, evaluate)),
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


def change_in(step: Step, value_of: Callable[[Math], Data | None]) -> Data:
    """How far the result is from 0 or, if nearer, from a sum's largest term, as in 6.88 − 0.05."""
    change: Data = abs(exact := as_number(step.result))
    for side in step.formula[1:]:
        working = side.parts[0]
        if isinstance(working, Math) and working.form in ("add", "subtract"):
            terms = [x for x in map(value_of, working.parts) if x is not None and not np.ndim(x)]
            if len(terms) == len(working.parts):
                sign = -1 if working.form == "subtract" else 1
                largest = terms[0]
                for term in terms[1:]:
                    largest = np.where(np.abs(term) > np.abs(largest), sign * term, largest)
                change = np.minimum(change, np.abs(exact - largest))
    return change
