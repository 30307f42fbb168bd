"""`check_gradients` at many inputs, with Hypothesis shrinking a failure to a small one."""

import inspect
import itertools
import math
from functools import partial

import numpy as np

from autograd.engine.op import Op
from autograd.engine.support.arrays import shape_of
from autograd.engine.support.dtypes import as_result
from autograd.errors import DataError
from autograd.extras import require
from autograd.testing.gradients.check import NothingFinite, check_at
from autograd.testing.kinks.roots import Solver
from autograd.testing.kinks.search import STARTS, KinkSearch
from autograd.testing.report import GradientMismatch, Report
from autograd.testing.running.inputs import prepared
from autograd.testing.running.points import Domain, points_in
from autograd.testing.running.subject import Function

Drawn = tuple[object, ...]  # one value for each of the function's inputs


def check_property(
    function: Function,
    *inputs: object,
    domain: Domain = "real",
    order: int = 1,
    examples: int = 50,
    seed: int = 0,
) -> Report:
    """Property-test the gradients of `function`. A failure holds the smallest failing `inputs`.

    Give a shape or a strategy for each input, or nothing for shapes that broadcast together.
    """
    from autograd.testing import strategies  # only here, since it needs Hypothesis

    hypothesis = require("hypothesis", "testing")
    passed: list[Drawn] = []

    def gradients_are_right(inputs: Drawn) -> None:
        try:
            # A point nearby could lie outside the domain, and is not the input to report.
            check_at(function, inputs, order, (), seed, nearby=False)
        except NothingFinite:
            return
        except GradientMismatch as mismatch:
            mismatch.inputs = inputs
            raise
        passed.append(inputs)

    settings = hypothesis.settings(
        max_examples=examples,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
    )
    together = partial(strategies.arguments, domain=domain)
    if inputs:
        drawn = together(inputs)
    else:
        drawn = strategies.broadcastable_shapes(_arity(function)).flatmap(together)
    test = hypothesis.given(drawn)(gradients_are_right)
    hypothesis.seed(seed)(settings(test))()
    if not passed:
        raise DataError(f"the function is not finite anywhere in the domain {domain!r}")
    # A strategy has a domain of its own, which only Hypothesis knows.
    free = [i for i in range(len(passed[0])) if not inputs or isinstance(inputs[i], tuple)]
    smallest = min(passed, key=lambda drawn: sum(math.prod(shape_of(drawn[i])) for i in free))
    notes = (
        _cross_kinks(function, smallest, free, domain, seed, gradients_are_right) if free else []
    )
    return Report(
        f"the gradients agree with finite differences at {len(passed)} inputs", notes=notes
    )


def _cross_kinks(
    function: Function, like: Drawn, free: list[int], domain: Domain, seed: int, check: Function
) -> list[str]:
    """Check inputs beside the kinks, moving `like` at the positions `free`. Return any notes."""
    rng = np.random.default_rng(seed)
    with prepared(function, like) as (subject, given):
        names = {i: subject.names[given.arguments[i]] for i in free}
        draws = points_in(domain, {name: subject.point[name] for name in names.values()}, rng)
        starts = [subject.point | point for point in itertools.islice(draws, STARTS)]
        search = KinkSearch(Solver(subject, list(names.values()), domain, rng), starts, rng)
        found = list(search.points())
    for point in found:
        check(tuple(as_result(point[names[i]]) if i in names else x for i, x in enumerate(like)))
    return search.notes()


def _arity(function: Function) -> int:
    if isinstance(function, Op):
        return len(function.rules)
    if hasattr(function, "nin"):  # a NumPy ufunc
        return int(function.nin)
    parameters = inspect.signature(function).parameters.values()
    return sum(p.kind <= p.POSITIONAL_OR_KEYWORD and p.default is p.empty for p in parameters) or 1
