"""Checking a derivative that was worked out by hand against the engine, at many points."""

import itertools
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from autograd.errors import DataError
from autograd.nests import leaves, leaves_like, map_nest
from autograd.ops.arguments import real_numbers
from autograd.testing import mistakes
from autograd.testing.comparison import Comparison
from autograd.testing.differences import Verdict, tolerance
from autograd.testing.inputs import Inputs, is_module, prepared
from autograd.testing.points import Domain, points_around, points_in
from autograd.testing.report import GradientMismatch, Mistake, Report, element
from autograd.testing.subject import Floats, Point, Run, Subject, signed
from autograd.value import Value

Function = Callable[..., Any]
Positions = int | Sequence[int] | None
DRAWS_PER_POINT = 20  # most draws may fall outside the function's domain


class Trial(NamedTuple):
    point: Point
    run: Run
    weights: Floats
    got: Point
    expected: Point


def check_derivative(
    function: Function,
    claim: Function,
    *inputs: Any,
    wrt: Positions = None,
    vary: Positions = None,
    domain: Domain | None = None,
    points: int = 30,
    seed: int = 0,
) -> Report:
    """Check that `claim(*inputs)` is the gradient of `function(*inputs)`, summed if an array.

    The claim gets plain arrays, and returns one gradient for each input at the positions `wrt`.
    It is tried at `inputs`, then with the inputs at `vary` (by default, `wrt`) drawn at random.

    >>> check_derivative(lambda x: x**3, lambda x: 3 * x**2, 2.0)
    the claim agrees with the engine at 30 points
    """
    with prepared(function, inputs) as (subject, given):
        check = _Check(subject, given, lambda _, *xs: claim(*xs), wrt, seed, has_upstream=False)
        return check.everywhere(wrt if vary is None else vary, domain, points)


def check_backward(
    function: Function,
    backward: Function,
    *inputs: Any,
    wrt: Positions = None,
    vary: Positions = None,
    domain: Domain | None = None,
    points: int = 30,
    seed: int = 0,
) -> Report:
    """`check_derivative` for one layer: `backward(g, *inputs)` gets a random upstream gradient."""
    with prepared(function, inputs) as (subject, given):
        check = _Check(subject, given, backward, wrt, seed, has_upstream=True)
        return check.everywhere(wrt if vary is None else vary, domain, points)


class _Check:
    def __init__(
        self,
        subject: Subject,
        inputs: Inputs,
        backward: Function,
        wrt: Positions,
        seed: int,
        has_upstream: bool,
    ) -> None:
        self.subject, self.inputs, self.backward = subject, inputs, backward
        self.has_upstream = has_upstream
        self.rng = np.random.default_rng(seed)
        self.names = {x: name for name, x in subject.variables.items()}
        self.targets = self._arguments(wrt)
        self.report = Report()

    def _arguments(self, positions: Positions) -> list[Any]:
        """The arguments at `positions`. A module stands for the dict of its parameters."""
        nests = [dict(x.named_parameters()) if is_module(x) else x for x in self.inputs.arguments]
        varying = [i for i, nest in enumerate(nests) if self._names_in(nest)]
        chosen = varying if positions is None else np.atleast_1d(positions).tolist()
        if not chosen or not set(chosen) <= set(varying):
            raise DataError(
                f"wrt and vary take positions among {varying}, the inputs that hold floats, "
                f"not {positions!r}"
            )
        return [nests[i] for i in chosen]

    def _names_in(self, nest: Any) -> list[str]:
        return [self.names[x] for x in leaves(nest) if isinstance(x, Value) and x in self.names]

    def everywhere(self, vary: Positions, domain: Domain | None, count: int) -> Report:
        if not isinstance(count, Integral) or count < 1:
            raise DataError(f"points must be a whole number, at least 1, not {count!r}")
        here = self.subject.point
        start = {name: here[name] for name in self._names_in(self._arguments(vary))}
        rng = self.rng
        endless = points_around(start, rng) if domain is None else points_in(domain, start, rng)
        draws = itertools.islice(endless, DRAWS_PER_POINT * count)
        usable = filter(None, map(self._trial, itertools.chain([start], draws)))
        trials = list(itertools.islice(usable, count))
        if not trials:
            raise DataError(
                "the function or its gradient is not finite at the inputs, nor at any point tried "
                "around them: pass inputs inside its domain, or domain=(low, high)"
            )
        for trial in trials:
            for name in trial.got:
                self._compare(name, trial, trials)
        plural = "s" * (len(trials) > 1)
        self.report.summary = f"the claim agrees with the engine at {len(trials)} point{plural}"
        return self.report

    def _trial(self, point: Point) -> Trial | None:
        with self.subject.at(point):
            run = Run(self.subject)
            shape = run.out.shape
            weights = signed(self.rng, shape) if self.has_upstream else np.ones(shape)
            expected = run.gradients(weights)
            wanted = [expected[name] for name in self._names_in(self.targets)]
            if not all(np.isfinite(x).all() for x in [run.out, *wanted]):
                return None
            overflows: list[object] = []
            with np.errstate(over="call", call=lambda *error: overflows.append(error)):
                try:
                    got = self._claimed(weights)
                except OverflowError:
                    return None
            # Plain formulas such as exp(x) / (1 + exp(x)) overflow far out, and are right anyway.
            return None if overflows else Trial(self.subject.point, run, weights, got, expected)

    def _claimed(self, weights: Floats) -> Point:
        plain = map_nest(_plain, self.inputs.arguments)
        answer = self.backward(weights.copy()[()], *plain)
        if answer is None:
            raise DataError("the claim returned None instead of a gradient: is a return missing?")
        if len(self.targets) == 1 and not _is_wrapped(answer, self.targets[0]):
            answer = [answer]
        if not isinstance(answer, (tuple, list)) or len(answer) != len(self.targets):
            raise DataError(
                f"the claim must return {len(self.targets)} gradients, one for each input; "
                "to check fewer, pass their positions as wrt"
            )
        return {
            self.names[x]: real_numbers(_plain(gradient)).astype(np.float64)
            for x, gradient in zip(
                leaves(self.targets), leaves_like(self.targets, answer), strict=True
            )
            if self._names_in(x)
        }

    def _compare(self, name: str, trial: Trial, trials: list[Trial]) -> None:
        x, got, expected = trial.point[name], trial.got[name], trial.expected[name]
        if got.shape not in ((), x.shape):
            raise GradientMismatch(
                f"the claimed gradient of {name} has shape {got.shape}, but {name} has {x.shape}",
                name,
                mistake=mistakes.from_numbers([(got, expected)]),
            )
        got = np.broadcast_to(got, x.shape)
        excess = np.abs(got - expected) - tolerance(trial.run.eps) * np.abs(expected)
        if np.all(excess <= 0):
            return
        rounding = 100 * trial.run.rounding(trial.weights) / np.maximum(np.abs(x), 1)
        for index in map(tuple, np.argwhere(~(excess <= rounding)).tolist()):
            if self._is_kink(name, index, trial):
                self.report.kinks.append(f"met a kink at {element(name, index)} = {x[index]:g}")
                continue
            raise GradientMismatch(
                f"the claimed derivative with respect to {element(name, index)} is wrong at "
                f"{self._place(name, index, trial.point)}: the claim gives {got[index]:.8g}, "
                f"the engine gives {expected[index]:.8g}",
                name,
                index,
                float(got[index]),
                float(expected[index]),
                mistake=self._mistake(name, trial, trials),
            )

    def _is_kink(self, name: str, index: tuple[int, ...], trial: Trial) -> bool:
        """At a kink the claim may take any side, whichever the engine takes."""
        shape = trial.point[name].shape
        with self.subject.at(trial.point):
            comparison = Comparison(self.subject, self.rng, trial.weights)
            comparison.gradients[name] = np.broadcast_to(trial.got[name], shape)
            place = np.array([np.ravel_multi_index(index, shape) if index else 0])
            return comparison.examine(name, place).verdict in (Verdict.KINK, Verdict.STEEP)

    def _place(self, name: str, index: tuple[int, ...], point: Point) -> str:
        others = [f"{key} = {x:.6g}" for key, x in point.items() if key != name and not x.shape]
        return ", ".join([f"{element(name, index)} = {point[name][index]:.6g}", *others[:5]])

    def _mistake(self, name: str, failed: Trial, trials: list[Trial]) -> Mistake | None:
        def is_precise(trial: Trial) -> bool:
            return bool(
                trial.run.rounding(trial.weights) < 1e-9 * np.abs(trial.expected[name]).max()
            )

        others = (trial for trial in trials if trial is not failed and is_precise(trial))
        evidence = [failed, *itertools.islice(others, 5)]
        got = [np.broadcast_to(t.got[name], t.expected[name].shape) for t in evidence]
        if self.has_upstream:
            with self.subject.at(failed.point):
                if mistakes.ignores_upstream(got[0], self._claimed(2 * failed.weights)[name]):
                    return mistakes.IGNORES_UPSTREAM
        return mistakes.from_numbers(
            [(g, t.expected[name]) for g, t in zip(got, evidence, strict=True)]
        ) or mistakes.from_graph(
            name, [(t.run, t.weights, g) for g, t in zip(got, evidence, strict=True)]
        )


def _plain(x: Any) -> Any:
    return np.array(x.raw)[()] if isinstance(x, Value) else x


def _is_wrapped(answer: Any, target: Any) -> bool:
    """Whether one gradient came in a tuple of one."""
    return isinstance(target, Value) and isinstance(answer, tuple) and len(answer) == 1
