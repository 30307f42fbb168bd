"""Tell a right answer from a wrong one, and from one that only carries on a mistake."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import cast

import numpy as np

from autograd.engine.backprop import Record, Tape, contribution
from autograd.engine.value import Value
from autograd.errors import GradwalkError
from autograd.notation import dimensions, first_few
from autograd.notation.dialects import text
from autograd.notation.numerals import Array
from autograd.notation.tree import make
from autograd.teach.passes import Pass
from autograd.testing.gradients import mistakes
from autograd.testing.homework.answers import Answer
from autograd.view.uses import tracked_uses

RIGHT, FOLLOWS, WRONG, MISSING = "right", "follows", "wrong", "missing"
NEAR = 0.01  # how far, relatively, working with rounded numbers may plausibly lead
FACTORS = -1, 2, 1 / 2, -2, -1 / 2, 3, 1 / 3, 4, 1 / 4, 10, 1 / 10  # any other is a coincidence
CANCELLED = 1e-14  # what rounding may leave of terms that cancel exactly
MOST_ENTRIES = 256  # of one array, whose rounding is followed: nobody works more by hand


class Judge:
    """Compares each answer with the truth, and then with what the earlier answers imply."""

    def __init__(self, backward: Pass, given: Mapping[Value, Answer], names: Mapping[Value, str]):
        self.backward, self.given, self.names = backward, given, names
        self.right = {x for x in given if self._agrees(x, backward.gradients[x])}
        self.implied = self._sweep(backward.tape)
        self.errors: dict[Value, Array] = {x: np.zeros(x.shape) for x in backward.tape}
        self.sources: dict[Value, set[Value]] = defaultdict(set)
        self._trace_answers()

    def gradient(self, x: Value) -> str:
        return text(
            make("partial", *(make("name", self.names[y]) for y in (self.backward.result, x)))
        )

    def verdict(self, x: Value) -> tuple[str, str]:
        if x not in self.given:
            return MISSING, ""
        if x in self.right:
            return RIGHT, ""
        got, expected = self.given[x].numbers, self.backward.gradients[x]
        implied, error, sources = self.implied[x], self.errors[x], self.sources[x]
        is_near = got.shape == x.shape and mistakes.close(got, np.asarray(expected), NEAR)
        if sources and self._agrees(x, implied, error):
            if is_near and sources <= self.right:
                return RIGHT, "worked from rounded answers"
            earlier = [
                self.gradient(y) for y in self.names if y in (sources - self.right or sources)
            ]
            return FOLLOWS, f"right, given the answer for {first_few(earlier, 3)}"
        if is_near:
            return WRONG, "within 1%: perhaps rounded too early"
        return WRONG, next(self._likely_mistakes(x), "")

    def _agrees(self, x: Value, expected: Array, error: Array | float = 0.0) -> bool:
        _, got, rounding = self.given[x]
        if got.shape != np.shape(expected) or not np.isfinite(got).all():
            return np.array_equal(got, expected, equal_nan=True)
        slack = (rounding + error) * (1 + 1e-6) + (got == 0) * CANCELLED
        return bool(np.all(np.abs(got - expected) <= slack))

    def _granted(self, x: Value) -> bool:
        return x in self.given and self.given[x].numbers.shape == x.shape

    @np.errstate(all="ignore")
    def _sweep(self, tape: Tape[Value]) -> dict[Value, Array]:
        """Backprop, going on from the student's answer wherever there is one."""
        found = {self.backward.result: np.ones(self.backward.result.shape)}
        for x, record in reversed(tape.items()):
            g = self.given[x].numbers if self._granted(x) else found[x]
            for position, y in record.tracked.items() if record else ():
                part = contribution(cast(Record[Value], record), position, g[()])
                found[y] = np.asarray(found.get(y, 0.0) + part)
        return found

    @np.errstate(all="ignore")
    def _trace_answers(self) -> None:
        """Note which answers each gradient is worked from, and how far their rounding moves it."""
        for use, y in tracked_uses(reversed(self.backward.tape)).items():
            x = use.result
            error, sources = self.errors[x], self.sources[x]
            if self._granted(x):
                _, g, error = self.given[x]
                sources = {x}
                if x in self.right:  # the student may have kept more digits than are written
                    error = np.abs(g - self.backward.gradients[x])
            self.sources[y] |= sources
            # One entry at a time, or else the errors could cancel.
            for i in np.flatnonzero(error)[:MOST_ENTRIES]:
                alone = np.zeros(x.shape)
                alone.flat[i] = error.flat[i]
                self.errors[y] = np.asarray(self.errors[y] + np.abs(use.contribution(alone[()])))

    def _likely_mistakes(self, x: Value) -> Iterator[str]:
        got, implied, error = self.given[x].numbers, self.implied[x], self.errors[x]
        # The checkers want exact numbers, so they get those that the answer is a rounding of.
        guesses = [(0 * implied, 0 * error), *((k * implied, abs(k) * error) for k in FACTORS)]
        guesses += [(implied.mT, error.mT)] if implied.ndim > 1 else []
        with np.errstate(all="ignore"):
            for guess, doubt in guesses:
                if self._agrees(x, guess, doubt) and (
                    mistake := mistakes.from_numbers([(guess, implied)])
                ):
                    if mistake.kind == mistakes.FACTOR:  # a slip in one step would say more
                        yield from self._slips(x)
                    yield f"{mistake.kind}: {mistake.explanation}"
        if got.shape != x.shape:
            wanted = f"has the shape {dimensions(x.shape)}" if x.shape else "is one number"
            yield f"wrong shape: the gradient {wanted}"
        yield from self._slips(x)
        if self._agrees(x, np.asarray(x.raw)):
            yield "this is the value, not its gradient"
        if got.size > 1:
            wrong = np.argwhere(np.abs(got - implied) > self.given[x].error + error).tolist()
            yield f"{len(wrong)} of {got.size} entries: {first_few(list(map(str, wrong)), 4)}"

    def _slips(self, x: Value) -> Iterator[str]:
        """The single wrong steps that would lead to the answer for `x`."""
        return (say for say, found in self._slipped if self._agrees(x, found[x], self.errors[x]))

    @cached_property
    def _slipped(self) -> list[tuple[str, dict[Value, Array]]]:
        sweeps = []
        for mistake, tape in mistakes.slips(self.backward.tape, self.names.get):
            with suppress(GradwalkError):  # with this slip, the shapes would not even fit
                sweeps.append((f"{mistake.kind}: {mistake.explanation}", self._sweep(tape)))
        return sweeps
