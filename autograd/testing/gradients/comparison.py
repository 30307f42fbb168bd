"""Comparing a subject's gradient with finite differences, element by element or many at once."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from autograd.engine.support.arrays import Shape
from autograd.notation.numerals import Array
from autograd.testing.gradients.differences import SAFETY, Measurement, Verdict, first_step, measure
from autograd.testing.running.subject import ForwardPass, Subject, signed

ONE_BY_ONE = 48  # a larger variable is checked along random directions...
SPOT_CHECKS = 4  # ...and at this many of its elements

Places = NDArray[np.intp]  # flat indices


class Probe(NamedTuple):
    """A gradient and its measurement, at one element or along a direction through several."""

    name: str
    places: Places
    got: float
    measured: Measurement
    stride: float  # how far the variable moved for a step of 1

    @property
    def verdict(self) -> Verdict:
        return self.measured.verdict


class Comparison:
    """The gradient of `sum(weights * result)` against finite differences, at the present point."""

    def __init__(
        self, subject: Subject, rng: np.random.Generator, weights: Array | None = None
    ) -> None:
        self.subject, self.rng = subject, rng
        self.point = subject.point
        self.run = ForwardPass(subject)
        if weights is None:
            weights = signed(rng, self.run.out.shape)
        self.weights: Array = np.where(np.isfinite(self.run.out), weights, 0)
        self.gradients = self.run.gradients(self.weights)

    def disagreements(self) -> Iterator[Probe]:
        """Every place where the gradient and finite differences do not plainly agree."""
        for name, x in self.point.items():
            for places in self._groups(name, np.flatnonzero(np.isfinite(x))):
                probe = self.examine(name, places)
                if probe.verdict is not Verdict.AGREES:
                    yield self._narrowed(probe)

    def _groups(self, name: str, places: Places) -> list[Places]:
        """The sets of elements to move together: each alone, unless there are too many."""
        if len(places) <= ONE_BY_ONE:
            return list(places[:, None])
        is_finite = np.isfinite(self.gradients[name].flat[places])
        spots = [*self.rng.choice(places, SPOT_CHECKS), *places[~is_finite][:ONE_BY_ONE]]
        together = [places[is_finite]] * 2 if is_finite.any() else []
        return [*together, *np.array(spots)[:, None]]

    def _narrowed(self, probe: Probe) -> Probe:
        """Halve a wrong direction until one element is left."""
        while probe.verdict is Verdict.WRONG and len(probe.places) > 1:
            halves = (self.examine(probe.name, half) for half in np.array_split(probe.places, 2))
            wrong = next((half for half in halves if half.verdict is Verdict.WRONG), None)
            if wrong is None:
                return _with(probe, Verdict.UNCLEAR)
            probe = wrong
        return probe

    def examine(self, name: str, places: Places) -> Probe:
        """Judge one direction. A gradient is wrong only if rounding cannot explain the gap."""
        probe = self._at_both_scales(name, places, rounding=0)
        if probe.verdict is not Verdict.WRONG:
            return probe
        moved = self.weights * probe.measured.moved
        if np.isnan(probe.got) and not moved.any() and not np.isfinite(self.run.out).all():
            return _with(probe, Verdict.EDGE)  # it feeds only results that were left out
        probe = self._at_both_scales(name, places, self.run.rounding(moved))
        if probe.verdict is Verdict.WRONG and self._is_too_small_to_see(probe, moved):
            return _with(probe, Verdict.UNCLEAR)
        if probe.verdict is Verdict.WRONG and self._is_too_fast_to_follow(probe):
            return _with(probe, Verdict.TOO_FAST)
        return probe

    def _at_both_scales(self, name: str, places: Places, rounding: float) -> Probe:
        """Measure with ordinary steps and, if that fails for small elements, with small ones."""
        sizes = np.abs(self.point[name].ravel()[places])
        ordinary = np.full(sizes.shape, max(float(np.median(sizes)), 1))
        probe = self._along(name, places, ordinary, rounding)
        if probe.verdict is not Verdict.AGREES and np.any((sizes > 0) & (sizes < 1e-2)):
            closer = self._along(name, places, np.where(sizes > 0, sizes, 1), rounding)
            # Smaller steps have more rounding error, so they cannot prove an unclear slope wrong.
            is_clear = Verdict.UNCLEAR not in (probe.verdict, closer.verdict)
            if closer.measured.moved.any() and (is_clear or closer.verdict is Verdict.AGREES):
                return closer
        return probe

    def _along(self, name: str, places: Places, lengths: Array, rounding: float) -> Probe:
        x = self.point[name]
        direction = np.zeros(x.shape)
        strides = lengths * signed(self.rng, places.shape) if len(places) > 1 else lengths
        direction.reshape(-1)[places] = strides
        got = float(self.gradients[name].ravel()[places] @ strides)

        def results(t: float) -> Array:
            return self._results_at(name, x + t * direction)

        found = measure(results, self.run.out, self.weights, got, self.run.eps, rounding)
        unit = float(lengths.max())
        found = found._replace(left=found.left / unit, right=found.right / unit)
        return Probe(name, places, got / unit, found, unit)

    def _results_at(self, name: str, x: Array) -> Array:
        with self.subject.at({name: x}):
            out = self.subject.numbers()
        return out if out.shape == self.run.out.shape else np.full(self.run.out.shape, np.nan)

    def _is_too_fast_to_follow(self, probe: Probe) -> bool:
        """Whether a tiny step changes the result as much as a large one, as for sin at 10¹²."""
        changes = []
        for step in (first_step(self.run.eps), 1000 * self.run.eps, -1000 * self.run.eps):
            x = self.point[probe.name].copy()
            x.reshape(-1)[probe.places] *= 1 + step
            changes.append(np.abs(self._results_at(probe.name, x) - self.run.out))
        large, tiny = changes[0], np.fmax(*changes[1:])
        rounding = np.minimum(np.abs(self.run.out), 1) * self.run.eps**0.5
        return bool(np.any((self.weights != 0) & (tiny > 1e-3 * large) & (tiny > rounding)))

    def _is_too_small_to_see(self, probe: Probe, moved: Array) -> bool:
        """Whether the difference belongs to results whose change is lost in rounding."""
        still = self.weights - moved
        sizes = np.abs(still) * np.maximum(np.abs(self.run.out), 1)
        rounding = self.run.rounding(still) + self.run.eps * np.nansum(sizes)
        step = probe.stride * first_step(self.run.eps)
        if not abs(probe.got - probe.measured.slope) * step < SAFETY * rounding:
            return False
        if not moved.any():
            return True
        rest = Comparison(self.subject, self.rng, moved)
        return rest.examine(probe.name, probe.places).verdict is not Verdict.WRONG

    def index(self, probe: Probe) -> Shape:
        shape = self.point[probe.name].shape
        return tuple(map(int, np.unravel_index(probe.places[0], shape)))


def _with(probe: Probe, verdict: Verdict) -> Probe:
    return probe._replace(measured=probe.measured._replace(verdict=verdict))
