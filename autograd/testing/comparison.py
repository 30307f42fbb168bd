"""Comparing a subject's gradient with finite differences, element by element or many at once."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from autograd.op import Shape
from autograd.testing.differences import Measurement, Verdict, first_step, measure
from autograd.testing.subject import Floats, Run, Subject, signed

ONE_BY_ONE = 48  # a larger variable is checked along random directions...
SPOT_CHECKS = 4  # ...and at this many of its elements

Places = np.ndarray[Any, np.dtype[np.intp]]  # flat indices


class Finding(NamedTuple):
    """A gradient and its measurement, at one element or along a direction through several."""

    name: str
    places: Places
    got: float
    measured: Measurement

    @property
    def verdict(self) -> Verdict:
        return self.measured.verdict


class Comparison:
    """The gradient of `sum(weights * result)` at the subject's present point."""

    def __init__(
        self, subject: Subject, rng: np.random.Generator, weights: Floats | None = None
    ) -> None:
        self.subject, self.rng = subject, rng
        self.point = subject.point
        self.run = Run(subject)
        if weights is None:
            weights = signed(rng, self.run.out.shape)
        self.weights: Floats = np.where(np.isfinite(self.run.out), weights, 0)
        self.gradients = self.run.gradients(self.weights)

    def findings(self) -> Iterator[Finding]:
        """Every place where the two do not plainly agree."""
        for name, x in self.point.items():
            for places in self._groups(name, np.flatnonzero(np.isfinite(x))):
                finding = self.examine(name, places)
                if finding.verdict is not Verdict.AGREES:
                    yield self._narrowed(finding)

    def _groups(self, name: str, places: Places) -> list[Places]:
        if len(places) <= ONE_BY_ONE:
            return list(places[:, None])
        is_finite = np.isfinite(self.gradients[name].flat[places])
        spots = [*self.rng.choice(places, SPOT_CHECKS), *places[~is_finite][:ONE_BY_ONE]]
        together = [places[is_finite]] * 2 if is_finite.any() else []
        return [*together, *np.array(spots)[:, None]]

    def _narrowed(self, finding: Finding) -> Finding:
        """Halve a wrong direction until one element is left."""
        while finding.verdict is Verdict.WRONG and len(finding.places) > 1:
            halves = (
                self.examine(finding.name, half) for half in np.array_split(finding.places, 2)
            )
            wrong = next((half for half in halves if half.verdict is Verdict.WRONG), None)
            if wrong is None:
                return _with(finding, Verdict.UNCLEAR)
            finding = wrong
        return finding

    def examine(self, name: str, places: Places) -> Finding:
        """With steps of ordinary size and then, for small elements, in proportion to them."""
        sizes = np.abs(self.point[name].ravel()[places])
        finding = self._along(name, places, np.maximum(sizes, 1))
        if finding.verdict is not Verdict.AGREES and np.any((sizes > 0) & (sizes < 1e-2)):
            closer = self._along(name, places, np.where(sizes > 0, sizes, 1))
            if closer.measured.moved.any() and closer.verdict is not Verdict.UNCLEAR:
                finding = closer
        return self._allowing_for_rounding(finding) if finding.verdict is Verdict.WRONG else finding

    def _along(self, name: str, places: Places, lengths: Floats) -> Finding:
        x = self.point[name]
        direction = np.zeros(x.shape)
        strides = lengths * signed(self.rng, places.shape) if len(places) > 1 else lengths
        direction.reshape(-1)[places] = strides
        got = float(self.gradients[name].ravel()[places] @ strides)

        def results(t: float) -> Floats:
            with self.subject.at({name: x + t * direction}):
                out = np.asarray(self.subject.result().raw, np.float64)
            return out if out.shape == self.run.out.shape else np.full(self.run.out.shape, np.nan)

        found = measure(results, self.run.out, self.weights, got, self.run.eps)
        unit = float(lengths.max())
        found = found._replace(left=found.left / unit, right=found.right / unit)
        return Finding(name, places, got / unit, found)

    def _allowing_for_rounding(self, finding: Finding) -> Finding:
        """A result that never changed may have a slope too small to show, so judge without it."""
        moved = finding.measured.moved
        unseen = np.abs(self.weights * (1 - moved)) * np.maximum(np.abs(self.run.out), 1)
        if not self.within(finding, self.run.eps * float(np.nansum(unseen))):
            return finding
        if not moved.any():
            return _with(finding, Verdict.UNCLEAR)
        rest = Comparison(self.subject, self.rng, self.weights * moved)
        return (
            finding
            if rest.examine(*finding[:2]).verdict is Verdict.WRONG
            else _with(finding, Verdict.UNCLEAR)
        )

    def within(self, finding: Finding, rounding: float) -> bool:
        """Whether results that are off by `rounding` would explain the finding."""
        size = np.abs(self.point[finding.name].ravel()[finding.places]).max(initial=1)
        smallest_useful_step = size * first_step(self.run.eps) / 1000
        return bool(abs(finding.got - finding.measured.slope) < rounding / smallest_useful_step)

    def index(self, finding: Finding) -> Shape:
        shape = self.point[finding.name].shape
        return tuple(map(int, np.unravel_index(finding.places[0], shape)))


def _with(finding: Finding, verdict: Verdict) -> Finding:
    return finding._replace(measured=finding.measured._replace(verdict=verdict))
