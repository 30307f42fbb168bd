"""Finding the first op at fault, by checking each on its own at the inputs that it had."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from autograd.backprop import Record
from autograd.errors import GradwalkError
from autograd.op import FLOAT64, dtype_of
from autograd.testing import mistakes
from autograd.testing.comparison import ONE_BY_ONE, Comparison, Finding
from autograd.testing.differences import Verdict
from autograd.testing.report import Mistake
from autograd.testing.subject import Floats, Point, Run, Subject, points_around
from autograd.value import Value


def records(run: Run) -> Iterator[Record]:
    """In the order of the forward pass."""
    return filter(None, reversed(run.order.values()))


def alone(record: Record, function: Any = None) -> Subject:
    """The record's op, or `function` in its place, on fresh float64 copies of its inputs."""
    operands = list(record.saved)
    variables = {}
    for position, _ in record.tracked:
        operands[position] = Value(operands[position], dtype=FLOAT64)
        variables[f"input {position}"] = operands[position]
    return Subject(lambda: (function or record.op)(*operands, **record.settings), variables)


def mistake_in(record: Record, comparison: Comparison, finding: Finding) -> Mistake | None:
    """What is wrong with a rule, given a comparison of its op alone and what that found."""
    name, weights = finding.name, comparison.weights
    got = comparison.gradients[name]
    if got.any() and np.array_equal(got, comparison.run.gradients(2 * weights)[name]):
        return mistakes.IGNORES_UPSTREAM
    # One number is some multiple of any other, so a pattern must also hold at other points.
    others = itertools.islice(_elsewhere(comparison, name), 3)
    evidence = [(comparison.point, *_both(comparison, finding)), *others]
    return (
        mistakes.from_numbers([(a, b) for _, a, b in evidence])
        or _runs_forward(comparison, name)
        or _slip_inside(record, comparison, name, [point for point, _, _ in evidence])
    )


def _both(comparison: Comparison, finding: Finding) -> tuple[Floats, Floats]:
    """The gradient and the measured slopes: all of a small variable, or part of a large one."""
    got = comparison.gradients[finding.name]
    places = np.arange(got.size)
    if got.size > ONE_BY_ONE**2:
        places = np.append(comparison.rng.choice(places, ONE_BY_ONE), finding.places)
    found = [comparison.examine(finding.name, place) for place in places[:, None]]
    usable = [f.verdict in (Verdict.AGREES, Verdict.WRONG) for f in found]
    pairs = np.where(usable, [[f.got for f in found], [f.measured.slope for f in found]], 0)
    shape = got.shape if len(places) == got.size else -1
    return pairs[0].reshape(shape), pairs[1].reshape(shape)


def _elsewhere(comparison: Comparison, name: str) -> Iterator[tuple[Point, Floats, Floats]]:
    subject, rng = comparison.subject, comparison.rng
    for point in itertools.islice(points_around(comparison.point, rng), 0, 18, 3):
        with subject.at(point):
            other = Comparison(subject, rng, comparison.weights)
            both = _both(other, other.examine(name, np.array([0])))
        if np.isfinite(other.run.out).all():
            yield point, *both


def _runs_forward(comparison: Comparison, name: str) -> Mistake | None:
    """Whether the rule multiplies by the Jacobian, where it should by the Jacobian's transpose."""
    x, weights, step = comparison.point[name], comparison.weights, 1e-6
    if x.shape != weights.shape:
        return None
    results = []
    for t in (step, -step):
        with comparison.subject.at({name: x + t * weights}):
            results.append(Run(comparison.subject).out)
    if not mistakes.close(comparison.gradients[name], (results[0] - results[1]) / (2 * step)):
        return None
    return Mistake(
        mistakes.TRANSPOSE,
        "the rule does to g what the op does to its input: transpose the matrix, or undo the order",
    )


def _slip_inside(
    record: Record, comparison: Comparison, name: str, points: list[Point]
) -> Mistake | None:
    """Where the op's forward function also runs on Values, its graph shows what the rule lacks."""
    opened, trials = alone(record, record.op.forward), []
    for point in points:
        with comparison.subject.at(point), opened.at(point):
            got = Run(comparison.subject).gradients(comparison.weights)[name]
            try:
                trials.append((Run(opened), comparison.weights, got))
            except (GradwalkError, TypeError, ValueError, AttributeError):
                return None
    return mistakes.from_graph(name, trials)


def leak(comparison: Comparison, finding: Finding) -> Mistake | None:
    """A constant in the graph that changes with the variable: a path that backward cannot see."""
    x = comparison.point[finding.name].copy()
    x.reshape(-1)[finding.places] += 1e-6 * np.maximum(np.abs(x.ravel()[finding.places]), 1)
    with comparison.subject.at({finding.name: x}):
        moved = Run(comparison.subject)
    here = comparison.run
    how = "without a gradient, as after .data, .item(), .detach() or no_grad"
    if comparison.subject.variables[finding.name] not in here.order:
        return Mistake(mistakes.PATH, f"the result depends on {finding.name} only {how}")
    for before, after in zip(records(here), records(moved), strict=False):
        if before.op is not after.op:
            break
        followed = {position for position, source in before.tracked if source in here.order}
        for position, (old, new) in enumerate(zip(before.saved, after.saved, strict=False)):
            is_cut = position not in followed and dtype_of(old).kind == "f"
            if is_cut and not np.array_equal(old, new, equal_nan=True):
                explanation = f"input {position} of {before.op} depends on {finding.name} {how}"
                return Mistake(mistakes.PATH, explanation, before.op.name)
    return None
