"""Checking a derivative that was worked out by hand against the engine, at many points."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral

import numpy as np

from autograd.errors import DataError
from autograd.notation.dialects import text
from autograd.notation.tree import numbers
from autograd.testing.claims.judge import Judge
from autograd.testing.claims.trials import Claim, Positions, Trial
from autograd.testing.kinks.roots import Solver
from autograd.testing.kinks.search import STARTS, KinkSearch
from autograd.testing.report import Report
from autograd.testing.running.inputs import prepared
from autograd.testing.running.points import Domain, points_around, points_in
from autograd.testing.running.subject import OUTSIDE_DOMAIN, Function, Point

DRAWS_PER_POINT = 20  # most draws may fall outside the function's domain


def check_derivative(
    function: Function,
    claim: Function,
    *inputs: object,
    wrt: Positions = None,
    vary: Positions = None,
    domain: Domain | None = None,
    points: int = 30,
    seed: int = 0,
) -> Report:
    """Check that `claim(*inputs)` is the gradient of `function(*inputs)`, summed if an array.

    The claim gets plain arrays, and returns one gradient for each input at the positions `wrt`.
    It is tried at `inputs`, then with the inputs at `vary` (by default, `wrt`) drawn at random,
    and then on both sides of the function's kinks.

    >>> check_derivative(lambda x: x**3, lambda x: 3 * x**2, 2.0)
    the claim agrees with the engine at 30 points
    """
    with prepared(function, inputs) as (subject, given):
        stated = Claim(function, lambda _, *xs: claim(*xs), subject, given, wrt, has_upstream=False)
        return _check(stated, wrt if vary is None else vary, domain, points, seed)


def check_backward(
    function: Function,
    backward: Function,
    *inputs: object,
    wrt: Positions = None,
    vary: Positions = None,
    domain: Domain | None = None,
    points: int = 30,
    seed: int = 0,
) -> Report:
    """`check_derivative` for one layer: `backward(g, *inputs)` gets a random upstream gradient."""
    with prepared(function, inputs) as (subject, given):
        stated = Claim(function, backward, subject, given, wrt, has_upstream=True)
        return _check(stated, wrt if vary is None else vary, domain, points, seed)


def _check(claim: Claim, vary: Positions, domain: Domain | None, count: int, seed: int) -> Report:
    if not isinstance(count, Integral) or count < 1:
        raise DataError(f"points must be a whole number, at least 1, not {count!r}")
    rng, given = np.random.default_rng(seed), claim.subject.point
    start = {name: given[name] for name in claim.names_at(vary)}
    draws = points_around(start, rng) if domain is None else points_in(domain, start, rng)
    trials = _trials(claim, itertools.chain([start], draws), count, rng)
    if not trials:
        raise DataError(
            "the function or its gradient is not finite at the inputs, nor at any point tried "
            "around them: pass inputs inside its domain, or domain=(low, high)"
        )
    report = _judged(claim, trials, list(start), domain, rng)
    report.notes += claim.inputs.notes
    held = [name for name in claim.names_at(None) if name not in start | trials[0].got]
    if held and not _holds_for_any(claim, held, trials, rng):
        needed = [name for name in held if not _holds_for_any(claim, [name], trials, rng)]
        report.depends_on = needed or held
        values = " and ".join(_with_value(name, given) for name in report.depends_on)
        report.summary += (
            f", but only for {values}: it depends on {' and '.join(report.depends_on)}, "
            "and is wrong for some other values"
        )
    return report


def _trials(
    claim: Claim, points: Iterable[Point], count: int, rng: np.random.Generator
) -> list[Trial]:
    """The first `count` points at which there is something to compare."""
    tried = (claim.trial(x, rng) for x in itertools.islice(points, 1 + DRAWS_PER_POINT * count))
    return list(itertools.islice((t for t in tried if t and not t.overflowed), count))


def _judged(
    claim: Claim,
    trials: Sequence[Trial],
    names: Sequence[str],
    domain: Domain | None,
    rng: np.random.Generator,
) -> Report:
    """Judge the trials, and then the points that moving `names` finds beside the kinks."""
    plural = "s" * (len(trials) > 1)
    report = Report(f"the claim agrees with the engine at {len(trials)} point{plural}")
    judge = Judge(claim, trials, report, rng)
    for trial in trials:
        judge.compare(trial)
    # The given point is a poor start: it may be all zeros, or outside the domain.
    starts = [trial.point for trial in trials[1 : 1 + STARTS] or trials]
    search = KinkSearch(Solver(claim.subject, names, domain, rng), starts, rng)
    more, last = 0, trials[-1]
    for point in search.points():
        if found := claim.trial(point, rng, last.weights):
            judge.compare(found, neighbour=last)
            more, last = more + 1, found
    if more:
        report.summary += f", and at {more} more around its kinks"
    report.notes += search.notes()
    return report


def _holds_for_any(
    claim: Claim, names: Sequence[str], passed: Sequence[Trial], rng: np.random.Generator
) -> bool:
    """Whether the claim survives other values of inputs that were held fixed."""

    def points() -> Iterator[Point]:
        others = points_around({name: passed[0].point[name] for name in names}, rng)
        for trial in itertools.cycle(passed):
            yield trial.point | next(others)

    try:
        if trials := _trials(claim, points(), 2 * STARTS, rng):
            _judged(claim, trials, names, None, rng)
    except (*OUTSIDE_DOMAIN, LookupError):  # a mismatch, or the claim refuses them
        return False
    return True


def _with_value(name: str, point: Point) -> str:
    if point[name].size > 12:
        return f"the given {name}"
    return f"{name} = {text(numbers(point[name], 6))}"
