"""`check_gradients`: the engine's gradients against finite differences.

The whole function is compared first. Where it is wrong, each op is checked alone, which tells a
wrong rule from a kink and names the op. Users' own ops are checked alone in any case.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from autograd.engine.backprop import Record
from autograd.engine.value import Value
from autograd.errors import DataError
from autograd.notation import literal
from autograd.testing.gradients import blame, mistakes
from autograd.testing.gradients.comparison import Comparison, Probe
from autograd.testing.gradients.differences import Verdict
from autograd.testing.report import GradientMismatch, Mistake, Report, element
from autograd.testing.running.inputs import prepared
from autograd.testing.running.subject import ForwardPass, Function, Subject, is_users, signed

NOT_KINKS = (Verdict.EDGE, Verdict.TOO_FAST, Verdict.UNCLEAR)
RULE_ERRORS = (ArithmeticError, AttributeError, IndexError, TypeError, ValueError)
NUDGE = 1e-3  # how far away a neighbouring point is


class NothingFinite(DataError):
    """The inputs are outside the function's domain."""


def check_gradients(
    function: Function, *inputs: object, order: int = 1, parameters: object = (), seed: int = 0
) -> Report:
    """Check the derivatives of `function(*inputs)` up to `order`, or raise `GradientMismatch`.

    Inputs are numbers, arrays, Values, modules, or lists and dicts of them. `parameters` is a
    module or Values that the function closes over. All are left as they were.

    >>> check_gradients(lambda x: x.relu(), [0.0, 1.0])
    the gradients of x agree with finite differences
      met a kink at x[0] = 0: the slope is 0 on the left and 1 on the right; backward gives 0
    """
    return check_at(function, inputs, order, parameters, seed, nearby=True)


def check_at(
    function: Function,
    inputs: Sequence[object],
    order: int,
    parameters: object,
    seed: int,
    nearby: bool,
) -> Report:
    """`check_gradients`, which also tries a neighbouring point only if `nearby` is set."""
    if not isinstance(order, int) or order < 1:
        raise DataError(f"order must be a whole number from 1 up, not {order!r}")
    with prepared(function, inputs, parameters) as (subject, given):
        names = list(subject.variables)
        listed = ", ".join(names) if len(names) <= 6 else f"{len(names)} inputs"
        report = Report(f"the gradients of {listed} agree with finite differences")
        report.summary += f", up to order {order}" if order > 1 else ""
        report.notes += given.notes
        _require_checkable(subject, report)
        rng = np.random.default_rng(seed)
        for level in range(1, order + 1):
            _Check(subject, level, rng, report).here()
        if nearby:
            _check_nearby(subject, order, rng, sides=(1, -1) if report.kinks else (1,))
        return report


def _require_checkable(subject: Subject, report: Report) -> None:
    out = ForwardPass(subject).out
    if not np.array_equal(out, ForwardPass(subject).out, equal_nan=True):
        raise DataError(
            "the function gave two results for the same inputs, so it has no slope to measure: "
            "draw its random numbers outside it, or seed them inside it"
        )
    if skipped := np.count_nonzero(~np.isfinite(out)):
        if skipped == out.size:
            raise NothingFinite(
                f"the function gives {out.flat[0]} at these inputs, so it has no slope there: "
                "pass inputs inside its domain"
            )
        report.notes.append(f"{skipped} of {out.size} results are not finite, and were left out")


def _check_nearby(
    subject: Subject, order: int, rng: np.random.Generator, sides: Iterable[int]
) -> None:
    """Check a point nearby too: a wrong rule can pass at one point by luck, or on a kink."""
    point, finite = subject.point, _finite_results(subject)
    nudges = {
        name: NUDGE * signed(rng, x.shape) * np.nan_to_num(np.maximum(np.abs(x), 1), posinf=1)
        for name, x in point.items()
    }
    for side in sides:
        with subject.at({name: x + side * nudges[name] for name, x in point.items()}):
            if _finite_results(subject) < finite:  # the point is outside the domain
                continue
            for level in range(1, order + 1):
                _Check(subject, level, rng, Report()).here()


def _finite_results(subject: Subject) -> int:
    return int(np.isfinite(subject.numbers()).sum())


class _Check:
    """The derivatives of one order, at the subject's present point."""

    def __init__(self, subject: Subject, order: int, rng: np.random.Generator, report: Report):
        self.subject, self.order, self.rng, self.report = subject, order, rng, report
        self.checked: set[Record[Value]] = set()
        self.kinked_op: str | None = None

    def here(self) -> None:
        self.run = ForwardPass(self.subject)
        records = list(blame.records(self.run))
        try:
            self.whole = Comparison(self.subject.derivative(self.order), self.rng)
        except RULE_ERRORS:
            self._check_alone(records, None)
            raise
        for probe in self.whole.disagreements():
            if probe.verdict is Verdict.WRONG:
                self._find_cause(probe, records)
            remarks = self.report.notes if probe.verdict in NOT_KINKS else self.report.kinks
            remarks.append(self._remark(probe))
        self._check_alone(_of_users(records), None)

    def _find_cause(self, probe: Probe, records: list[Record[Value]]) -> None:
        """Raise, unless the gradient is off only because of what right rules do at a kink."""
        self._check_alone(_of_users(records), probe)
        may_leak = self.order == 1 and math.isfinite(probe.got)
        if leak := may_leak and blame.leak(self.whole, probe):
            raise self._mismatch(self.whole, probe, None, leak)
        self._check_alone(records, probe)
        if not math.isfinite(probe.got):
            mistake = Mistake(mistakes.NOT_FINITE, "an infinite slope on the way meets a zero")
            raise self._mismatch(self.whole, probe, self.kinked_op, mistake)
        left, right = probe.measured.left, probe.measured.right
        if not (self.kinked_op or abs(left - right) > 1e-3 * abs(left + right)):
            raise self._mismatch(self.whole, probe, None, None)

    def _check_alone(self, records: Iterable[Record[Value]], symptom: Probe | None) -> None:
        """Check each op by itself. `symptom` is what was wrong with the whole function, if any."""
        for record in records:
            if record in self.checked:
                continue
            self.checked.add(record)
            try:
                alone = Comparison(blame.alone(record).derivative(self.order), self.rng)
            except RULE_ERRORS as error:
                raise _failed_rule(record.op.name, self.order, error) from error
            for probe in alone.disagreements():
                if probe.verdict is Verdict.WRONG:
                    if blame.is_right_as_used(record, self.run, self.subject, self.order):
                        break
                    raise self._wrong_rule(record, alone, probe, symptom)
                if probe.verdict not in (Verdict.EDGE, Verdict.UNCLEAR):
                    self.kinked_op = self.kinked_op or record.op.name

    def _wrong_rule(
        self, record: Record[Value], alone: Comparison, probe: Probe, symptom: Probe | None
    ) -> GradientMismatch:
        if self.order == 1:
            mistake = blame.mistake_in(record, alone, probe)
        else:
            mistake = blame.leak(alone, probe)
        if symptom:
            return self._mismatch(self.whole, symptom, record.op.name, mistake)
        return self._mismatch(alone, probe, record.op.name, mistake, f" of {record.op}")

    def _mismatch(
        self,
        comparison: Comparison,
        probe: Probe,
        op: str | None,
        mistake: Mistake | None,
        owner: str = "",
    ) -> GradientMismatch:
        probe, weighting = _unweighted(comparison, probe)
        what = "the gradient" if self.order == 1 else f"the derivative of order {self.order}"
        index, expected = comparison.index(probe), probe.measured.slope
        return GradientMismatch(
            f"{what} is wrong at {element(probe.name, index)}{owner} = "
            f"{literal(comparison.point[probe.name][index], 8)}: "
            f"backward gives {literal(probe.got, 8)}, "
            f"finite differences give {literal(expected, 8)}{weighting}",
            probe.name,
            index,
            probe.got,
            expected,
            op,
            mistake,
        )

    def _remark(self, probe: Probe) -> str:
        verdict = Verdict.KINK if probe.verdict is Verdict.WRONG else probe.verdict
        met = f"met {verdict.value}" + (f" at order {self.order}" if self.order > 1 else "")
        if len(probe.places) > 1 or verdict is Verdict.UNCLEAR:
            return f"{met} within {probe.name}"
        index = self.whole.index(probe)
        at = literal(self.whole.point[probe.name][index], 6)
        met += f" at {element(probe.name, index)} = {at}"
        weights = self.whole.weights[probe.measured.moved > 0]
        if verdict is not Verdict.KINK or len(weights) != 1 or self.order > 1:
            return met
        slopes = np.array([probe.measured.left, probe.measured.right, probe.got]) / weights
        left, right, got = slopes + 0.0  # no minus before a zero
        return (
            f"{met}: the slope is {literal(left, 4)} on the left and {literal(right, 4)} "
            f"on the right; backward gives {literal(got, 4)}"
        )


def _of_users(records: list[Record[Value]]) -> list[Record[Value]]:
    return [record for record in records if is_users(record.op)]


def _unweighted(comparison: Comparison, probe: Probe) -> tuple[Probe, str]:
    """Prefer to report the fault for the plain sum of the results, which a reader can recompute."""
    summed = Comparison(comparison.subject, comparison.rng, np.ones(comparison.weights.shape))
    plain = summed.examine(probe.name, probe.places)
    if plain.verdict is Verdict.WRONG:
        return plain, ""
    return probe, " (for a random upstream gradient)"


def _failed_rule(op: str, order: int, error: Exception) -> GradientMismatch:
    mistake = None
    if order > 1:
        mistake = Mistake("not written in ops", "a rule must run on Values to be differentiated")
    elif "shape" in str(error) or "dimension" in str(error):
        mistake = Mistake("wrong shape", "look for a missing transpose, or a sum over a wrong axis")
    return GradientMismatch(f"the rule of {op} fails: {error}", op=op, mistake=mistake)
