"""Find the first op at fault, by checking each on its own at the inputs that it had."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from autograd.engine.backprop import Record
from autograd.engine.support.arrays import FLOAT64, Shape, dtype_of
from autograd.engine.value import Value
from autograd.errors import DataError, GradwalkError
from autograd.notation.numerals import Array
from autograd.testing.gradients import mistakes
from autograd.testing.gradients.comparison import Comparison, Probe
from autograd.testing.gradients.differences import Verdict
from autograd.testing.report import Mistake
from autograd.testing.running import points
from autograd.testing.running.subject import ForwardPass, Function, Point, Subject


def records(run: ForwardPass) -> Iterator[Record[Value]]:
    """The ops of a run, in the order of the forward pass."""
    return filter(None, run.tape.values())


def alone(record: Record[Value], function: Function | None = None) -> Subject:
    """The record's op, or `function` in its place, on fresh float64 copies of its inputs."""
    operands = list(record.saved)
    variables = {}
    for position in record.tracked:
        operands[position] = Value(operands[position], dtype=FLOAT64)
        variables[f"input{position}"] = operands[position]
    return Subject(lambda: (function or record.op)(*operands, **record.settings), variables)


def is_right_as_used(record: Record[Value], run: ForwardPass, subject: Subject, order: int) -> bool:
    """Whether finite differences confirm the derivatives of the function up to this op.

    A rule need only hold in the directions that its input can move in. Cholesky's is for symmetric
    matrices, so changing one element alone asks it a question that the function never does.
    """
    steps = list(records(run))
    place = steps.index(record)

    def up_to_op() -> Value:
        nodes = [node for node, step in ForwardPass(subject).tape.items() if step]
        if len(nodes) != len(steps) or str(nodes[place].op) != str(record.op):
            raise DataError("the function took another branch")
        return nodes[place]

    part, rng = Subject(up_to_op, subject.variables), np.random.default_rng(place)
    verdicts = _doubts(part.derivative(order), rng)
    if not verdicts or Verdict.WRONG in verdicts:
        return not verdicts
    # The op's input hardly moves here. Elsewhere the rule should again be wrong only when alone.
    with subject.at(points.moved(subject.point, lambda x, noise: x + noise / 2, rng)):
        if not np.isfinite(part.numbers()).all() or _doubts(part.derivative(order), rng):
            return False
        there = list(records(ForwardPass(subject)))[place]
        return Verdict.WRONG in _doubts(alone(there).derivative(order), rng)


def _doubts(subject: Subject, rng: np.random.Generator) -> set[Verdict]:
    """The verdicts that put a gradient in doubt. All zeros are unclear: they test no rule."""
    comparison = Comparison(subject, rng)
    doubts = {probe.verdict for probe in comparison.disagreements()} - {Verdict.KINK}
    is_flat = not any(g.any() for g in comparison.gradients.values())
    return doubts | {Verdict.UNCLEAR} if is_flat else doubts


def mistake_in(record: Record[Value], comparison: Comparison, probe: Probe) -> Mistake | None:
    """What is wrong with a rule, given a comparison of its op alone and what that found."""
    name, index, weights = probe.name, comparison.index(probe), comparison.weights
    got = comparison.gradients[name]
    if mistakes.ignores_upstream(got, comparison.run.gradients(2 * weights)[name]):
        return mistakes.IGNORES_UPSTREAM
    # One number is some multiple of any other, so a pattern must also hold at other points.
    others = itertools.islice(_elsewhere(comparison, name, index), 2)
    evidence = [(comparison.point, *_gradient_and_slopes(comparison, name, index)), *others]
    return (
        mistakes.from_numbers([(a, b) for _, a, b in evidence])
        or _missing_transpose(comparison, name, index)
        or _slip_inside(record, comparison, name, [point for point, _, _ in evidence])
    )


def _gradient_and_slopes(comparison: Comparison, name: str, index: Shape) -> tuple[Array, Array]:
    """The gradient and its finite differences, on a small square block that holds `index`."""
    shape = comparison.point[name].shape
    near = sorted({0, 1, 2, *index[-2:]})
    block = np.ix_(*([i for i in near if i < n] for n in shape[-2:]))
    places = np.arange(math.prod(shape)).reshape(shape)[(*index[:-2], *block)]
    found = [comparison.examine(name, place) for place in places.reshape(-1, 1)]
    usable = [f.verdict in (Verdict.AGREES, Verdict.WRONG) for f in found]
    got, slopes = np.where(usable, [[f.got for f in found], [f.measured.slope for f in found]], 0)
    return got.reshape(places.shape), slopes.reshape(places.shape)


def _elsewhere(
    comparison: Comparison, name: str, index: Shape
) -> Iterator[tuple[Point, Array, Array]]:
    """Other points nearby, each with the gradient and the finite differences there."""
    subject, rng = comparison.subject, comparison.rng
    for _ in range(6):
        point = points.moved(comparison.point, points.near, rng)
        with subject.at(point):
            if not np.isfinite(subject.numbers()).all():
                continue
            both = _gradient_and_slopes(Comparison(subject, rng, comparison.weights), name, index)
        yield point, *both


def _missing_transpose(comparison: Comparison, name: str, index: Shape) -> Mistake | None:
    """Whether the rule multiplies by the Jacobian, where it should by the Jacobian's transpose."""
    x, weights, step = comparison.point[name], comparison.weights, 1e-6
    if x.shape != weights.shape:
        return None
    results = []
    for t in (step, -step):
        with comparison.subject.at({name: x + t * weights}):
            results.append(comparison.subject.numbers())
    got, forward = comparison.gradients[name], (results[0] - results[1]) / (2 * step)
    forward = np.broadcast_to(forward, got.shape)
    if not mistakes.close(got, forward) or not mistakes.close(got[index], forward[index], 1e-6):
        return None
    return Mistake(
        mistakes.TRANSPOSE,
        "the rule does to g what the op does to its input: transpose the matrix, or undo the order",
    )


def _slip_inside(
    record: Record[Value], comparison: Comparison, name: str, tried: list[Point]
) -> Mistake | None:
    """Run the op's forward function on Values, and find the step in it that the rule gets wrong."""
    opened, trials = alone(record, record.op.forward), []
    for point in tried:
        with comparison.subject.at(point), opened.at(point):
            got = ForwardPass(comparison.subject).gradients(comparison.weights)[name]
            try:
                trials.append((ForwardPass(opened), comparison.weights, got))
            except (GradwalkError, TypeError, ValueError, AttributeError):
                return None
    return mistakes.from_graph(name, trials)


def leak(comparison: Comparison, probe: Probe) -> Mistake | None:
    """Find a path that left the graph, as by `.data`: a constant that moves with the variable."""
    x = comparison.point[probe.name].copy()
    x.reshape(-1)[probe.places] += 1e-6 * np.maximum(np.abs(x.ravel()[probe.places]), 1)
    with comparison.subject.at({probe.name: x}):
        if np.isnan(comparison.subject.numbers()).all():
            return None
        moved = ForwardPass(comparison.subject)
    here = comparison.run
    how = "without a gradient, as after .data, .item(), .detach() or no_grad"
    if comparison.subject.variables[probe.name] not in here.tape:
        return Mistake(mistakes.PATH, f"the result depends on {probe.name} only {how}")
    for before, after in zip(records(here), records(moved), strict=False):
        if before.op is not after.op:
            break
        for position, (old, new) in enumerate(zip(before.saved, after.saved, strict=False)):
            is_cut = position not in before.tracked and dtype_of(old).kind == "f"
            if is_cut and not np.array_equal(old, new, equal_nan=True):
                explanation = f"input {position} of {before.op} depends on {probe.name} {how}"
                return Mistake(mistakes.PATH, explanation, before.op.name)
    return None
