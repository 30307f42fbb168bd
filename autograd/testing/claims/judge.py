"""Deciding whether a claim that differs from the engine is wrong, or only rounded or on a kink."""

import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from autograd import ops
from autograd.engine.support.arrays import Shape
from autograd.nests import map_nest
from autograd.notation import literal
from autograd.notation.numerals import Array
from autograd.testing.claims.trials import Claim, Trial
from autograd.testing.gradients import blame, mistakes
from autograd.testing.gradients.comparison import Comparison
from autograd.testing.gradients.differences import Verdict, tolerance
from autograd.testing.report import GradientMismatch, Mistake, Report, element
from autograd.testing.running.plain import copied
from autograd.testing.running.subject import ForwardPass, NotRecordable, Point, Subject

ROUNDINGS = 100  # a difference of this many times the estimated rounding error is still no fault
UNDERFLOW = 1e-150  # the square of a smaller number underflows, so a formula may lose it


class Judge:
    """Raises if a trial shows the claim to be wrong, and otherwise adds remarks to `report`.

    `ordinary` are the trials at random points. They set the scale, and help to name a mistake.
    """

    def __init__(
        self,
        claim: Claim,
        ordinary: Sequence[Trial],
        report: Report,
        rng: np.random.Generator,
    ) -> None:
        self.claim, self.subject, self.ordinary = claim, claim.subject, ordinary
        self.report, self.rng = report, rng
        self.largest = {
            name: max(np.abs(trial.expected[name]).max(initial=0) for trial in ordinary)
            for name in ordinary[0].got
        }

    def compare(self, trial: Trial, neighbour: Trial | None = None) -> None:
        """Raise if the claim is wrong here. A trial beside a kink comes with the one before it."""
        for name in trial.got:
            with self.subject.at(trial.point):
                self._compare(name, trial, neighbour)
            if neighbour and _breaks_between(name, neighbour, trial):
                with self.subject.at(neighbour.point):
                    self._compare(name, neighbour, trial)

    def _compare(self, name: str, trial: Trial, neighbour: Trial | None) -> None:
        past_kink = neighbour is not None
        x, got, expected = trial.point[name], trial.got[name], trial.expected[name]
        if got.shape not in ((), x.shape):
            raise GradientMismatch(
                f"the claimed gradient of {name} has shape {got.shape}, but {name} has {x.shape}",
                name,
                mistake=mistakes.from_numbers([(got, expected)]),
            )
        got = np.broadcast_to(got, x.shape)
        excess = self._excess(name, trial, neighbour)
        if neighbour and not np.isfinite(got).all() and not _breaks_between(name, trial, neighbour):
            # Far out, a right formula such as p(1 - p) / p(1 - p) is left with 0 / 0.
            index = tuple(np.argwhere(~np.isfinite(got))[0].tolist())
            self.report.notes.append(f"the claim overflows at {_place(name, index, trial.point)}")
            excess = np.where(np.isfinite(got), excess, 0)
        for index in self._beyond_rounding(name, trial, excess):
            if self._is_kink(name, index, trial, past_kink):
                self.report.kinks.append(
                    f"met a kink at {element(name, index)} = {literal(x[index], 6)}"
                )
                continue
            raise GradientMismatch(
                f"the claimed derivative with respect to {element(name, index)} is wrong at "
                f"{_place(name, index, trial.point)}: the claim gives {literal(got[index], 8)}, "
                f"the engine gives {literal(expected[index], 8)}",
                name,
                index,
                float(got[index]),
                float(expected[index]),
                mistake=mistakes.MISSED_KINK if past_kink else self._mistake(name, trial),
            )

    def _excess(self, name: str, trial: Trial, neighbour: Trial | None) -> Array:
        """How much more the two differ than a rounded constant in the claim could explain."""
        expected, share = trial.expected[name], tolerance(trial.run.eps)
        allowed = share * np.abs(expected)
        if neighbour:  # a steep slope must not hide a small jump in it
            before = neighbour.expected[name]
            change = share * (np.abs(expected - before) + self.largest[name])
            allowed = np.fmin(allowed, np.abs(neighbour.got[name] - before) + change)
        allowed += min(UNDERFLOW, share * self.largest[name])
        return np.asarray(np.abs(trial.got[name] - expected) - allowed)

    def _beyond_rounding(self, name: str, trial: Trial, excess: Array) -> Iterator[Shape]:
        """The elements at which the two differ by more than their rounding errors."""
        if np.all(excess <= 0):
            return
        # The function's own rounding is a quick guess at its derivative's. It is far too large if
        # the function adds a huge constant, so alone it excuses only what is negligible.
        guess = trial.run.rounding(trial.weights) / np.maximum(np.abs(trial.point[name]), 1)
        negligible = np.minimum(ROUNDINGS * guess, 1e-10 * (self.largest[name] + guess))
        if not (suspects := np.argwhere(~(excess <= negligible)).tolist()):
            return
        self.subject.result()  # the claim may read what the forward pass saves
        arguments = map_nest(copied, self.claim.inputs.arguments)
        by_hand = self._recorded(lambda: self.claim.answer(trial.weights, arguments)[name])
        by_engine = self._recorded(lambda: ForwardPass(self.subject).graphs(trial.weights)[name])
        # A formula that cannot be seen into may well hold numbers near 1, as 1 + erf(x) does.
        guess = guess + trial.run.eps * min(self.largest[name], 1)
        for index in map(tuple, suspects):
            if by_hand and not np.isfinite(excess[index]) and _overflows(by_hand):
                continue
            errors = [
                _rounding(run, index) if run else guess[index] for run in (by_hand, by_engine)
            ]
            if not excess[index] <= ROUNDINGS * sum(errors):
                yield index

    def _recorded(self, gradient: Callable[[], object]) -> ForwardPass | None:
        """The graph of a gradient's own formula, which shows where that loses digits."""
        try:
            run = ForwardPass(Subject(gradient, self.subject.variables))
            run.gradients(np.ones(run.out.shape))
        except Exception:  # neither a claim nor a rule has to be differentiable itself
            return None
        return run

    def _is_kink(self, name: str, index: Shape, trial: Trial, past_kink: bool) -> bool:
        """Whether this entry is on a kink, where the claim and the engine may take other sides."""
        shape = trial.point[name].shape
        comparison = Comparison(self.subject, self.rng, trial.weights)
        got = trial.got[name]  # it may also be undefined there, as x / |x| is
        comparison.gradients[name] = np.where(np.isnan(got), trial.expected[name], got)
        probe = comparison.examine(name, np.array([_flat(index, shape)]))
        is_confirmed = probe.verdict is Verdict.AGREES and probe.got and not past_kink
        if is_confirmed and np.isfinite(got).all() and (leak := blame.leak(comparison, probe)):
            raise NotRecordable(
                "the claim agrees with finite differences, but the engine cannot confirm it: "
                f"{leak.explanation}"
            )
        if probe.verdict not in (Verdict.KINK, Verdict.STEEP):
            return False
        # Finite differences also feel a kink that is merely near, as it is for these points.
        return not past_kink or self._engine_jumps(name, index, trial)

    def _engine_jumps(self, name: str, index: Shape, trial: Trial) -> bool:
        """Whether the engine's gradient changes within rounding distance of this point."""
        slopes = []
        for side in (1, -1):
            x = trial.point[name].copy()
            x[index] += side * 100 * trial.run.eps * (abs(x[index]) or 1)
            with self.subject.at({name: x}):
                slopes.append(ForwardPass(self.subject).gradients(trial.weights)[name][index])
        return not np.allclose(slopes, trial.expected[name][index], rtol=1e-2, atol=0)

    def _mistake(self, name: str, failed: Trial) -> Mistake | None:
        def is_precise(trial: Trial) -> bool:
            return bool(
                trial.run.rounding(trial.weights) < 1e-9 * np.abs(trial.expected[name]).max()
            )

        others = (trial for trial in self.ordinary if trial is not failed and is_precise(trial))
        evidence = [failed, *itertools.islice(others, 5)]
        got = [np.broadcast_to(t.got[name], t.expected[name].shape) for t in evidence]
        if self.claim.has_upstream:
            self.subject.result()  # the claim may read what the forward pass saves
            if mistakes.ignores_upstream(got[0], self.claim.gradients(2 * failed.weights)[name]):
                return mistakes.IGNORES_UPSTREAM
        return mistakes.from_numbers(
            [(g, t.expected[name]) for g, t in zip(got, evidence, strict=True)]
        ) or mistakes.from_graph(
            name, [(t.run, t.weights, g) for g, t in zip(got, evidence, strict=True)]
        )


def _rounding(run: ForwardPass, index: Shape) -> float:
    """The rounding error of one element of a gradient, which may be one number for all."""
    return run.rounding(run.only(_flat(index, run.out.shape)))


def _flat(index: Shape, shape: Shape) -> int:
    return int(np.ravel_multi_index(index, shape)) if shape else 0


def _breaks_between(name: str, trial: Trial, other: Trial) -> bool:
    """Whether the claim is not finite in `trial`, but is in `other`, just across a kink."""
    if np.isfinite(trial.got[name]).all() or not np.isfinite(other.got[name]).all():
        return False
    near = 100 * tolerance(trial.run.eps)
    return all(np.allclose(x, other.point[key], near, near) for key, x in trial.point.items())


def _overflows(run: ForwardPass) -> bool:
    """Our own ops raise none of NumPy's flags, but their graph shows an overflow."""
    growing = (node for node in run.tape if node.op in (ops.exp, ops.power, ops.sinh, ops.cosh))
    return any(np.isinf(node.raw).any() for node in growing)


def _place(name: str, index: Shape, point: Point) -> str:
    others = [f"{key} = {literal(x, 8)}" for key, x in point.items() if key != name and not x.shape]
    return ", ".join([f"{element(name, index)} = {literal(point[name][index], 8)}", *others[:5]])
