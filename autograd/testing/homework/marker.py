"""Tell a right answer from a wrong one, and from one that only carries on a mistake."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from autograd.engine.value import Value
from autograd.notation import Data, dimensions, first_few
from autograd.notation.dialects import text
from autograd.notation.numerals import Array
from autograd.notation.tree import make
from autograd.testing.gradients import mistakes
from autograd.testing.homework.answers import Answer
from autograd.testing.homework.modes import Derivatives, Forward, Reverse
from autograd.testing.report import Mistake

RIGHT, FOLLOWS, WRONG, MISSING = "right", "follows", "wrong", "missing"
NEAR = 0.01  # how far, relatively, working with rounded numbers may plausibly lead
FACTORS = -1, 2, 1 / 2, -2, -1 / 2, 3, 1 / 3, 4, 1 / 4, 10, 1 / 10  # any other is a coincidence
CANCELLED = 1e-14  # what rounding may leave of terms that cancel exactly
MOST_ENTRIES = 256  # of one array, whose rounding is followed: nobody works more by hand


class Marker:
    """Compares each answer with the truth, and then with what the earlier answers imply."""

    @np.errstate(all="ignore")
    def __init__(self, mode: Forward | Reverse, given: Mapping[Value, Answer]) -> None:
        self.mode, self.given = mode, given
        self.right = {x for x in given if self._agrees(x, mode.exact[x])}
        self.usable = {x: a.numbers[()] for x, a in given.items() if a.numbers.shape == x.shape}
        self.implied = mode.sweep(self.usable)
        self.errors: dict[Value, Array] = {x: np.zeros(x.shape) for x in mode.order}
        self.sources: dict[Value, set[Value]] = defaultdict(set)
        self._trace_answers()

    def derivative(self, x: Value) -> str:
        """Such as ∂L/∂x."""
        return text(make("partial", *(make("name", name) for name in self.mode.fraction(x))))

    @np.errstate(all="ignore")
    def verdict(self, x: Value) -> tuple[str, str]:
        if x not in self.given:
            return MISSING, ""
        if x in self.right:
            return RIGHT, ""
        got, expected = self.given[x].numbers, self.mode.exact[x]
        implied, error, sources = self.implied[x], self.errors[x], self.sources[x]
        is_near = got.shape == x.shape and mistakes.close(got, np.asarray(expected), NEAR)
        if sources and self._agrees(x, implied, error):
            if is_near and sources <= self.right:
                return RIGHT, "worked from rounded answers"
            blamed = sources - self.right or sources
            earlier = [self.derivative(y) for y in self.mode.order if y in blamed]
            return FOLLOWS, f"right, given the answer for {first_few(earlier, 3)}"
        if is_near:
            return WRONG, "within 1%: perhaps rounded too early"
        return WRONG, next(self._likely_mistakes(x), "")

    def _agrees(self, x: Value, expected: Data, error: Array | float = 0.0) -> bool:
        _, got, rounding = self.given[x]
        if got.shape != np.shape(expected) or not np.isfinite(got).all():
            return np.array_equal(got, expected, equal_nan=True)
        slack = (rounding + error) * (1 + 1e-6) + (got == 0) * CANCELLED
        return bool(np.all(np.abs(got - expected) <= slack))

    def _trace_answers(self) -> None:
        """Note which answers each derivative is worked from, and how far rounding moves it."""
        for x, y, carry in self.mode.links:
            error, sources = self.errors[x], self.sources[x]
            if x in self.usable:
                _, g, error = self.given[x]
                sources = {x}
                if x in self.right:  # the student may have kept more digits than are written
                    error = np.abs(g - self.mode.exact[x])
            self.sources[y] |= sources
            # One entry at a time, or else the errors could cancel.
            for i in np.flatnonzero(error)[:MOST_ENTRIES]:
                alone = np.zeros(x.shape)
                alone.flat[i] = error.flat[i]
                self.errors[y] = np.asarray(self.errors[y] + np.abs(carry(alone[()])))

    def _likely_mistakes(self, x: Value) -> Iterator[str]:
        got, implied, error = self.given[x].numbers, np.asarray(self.implied[x]), self.errors[x]
        noun = self.mode.noun
        # The checkers want exact numbers, so they get those that the answer is a rounding of.
        guesses = [(0 * implied, 0 * error), *((k * implied, abs(k) * error) for k in FACTORS)]
        guesses += [(implied.mT, error.mT)] if implied.ndim > 1 else []
        for guess, doubt in guesses:
            mistake = self._agrees(x, guess, doubt) and mistakes.from_numbers([(guess, implied)])
            if mistake:
                if mistake.kind == mistakes.FACTOR:  # a slip in one step would say more
                    yield from self._slips(x)
                yield str(mistake).replace("gradient", noun)
        if got.shape != x.shape:
            wanted = f"has the shape {dimensions(x.shape)}" if x.shape else "is one number"
            yield f"wrong shape: the {noun} {wanted}"
        yield from self._slips(x)
        if self._agrees(x, np.asarray(x.raw)):
            yield f"this is the value, not its {noun}"
        if got.size > 1:
            wrong = np.argwhere(np.abs(got - implied) > self.given[x].error + error).tolist()
            yield f"{len(wrong)} of {got.size} entries: {first_few(list(map(str, wrong)), 4)}"

    def _slips(self, x: Value) -> Iterator[str]:
        """The single wrong steps that would lead to the answer for `x`."""
        error = self.errors[x]
        return (str(slip) for slip, found in self._slipped if self._agrees(x, found[x], error))

    @cached_property
    def _slipped(self) -> list[tuple[Mistake, Derivatives]]:
        return list(self.mode.slips(self.usable))
