"""One exercise with other numbers for each student."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from autograd.engine.support.arrays import Shape
from autograd.engine.support.dtypes import as_result
from autograd.engine.value import Value
from autograd.errors import DataError
from autograd.notation.numerals import Array
from autograd.teach import Walkthrough
from autograd.teach.passes import Pass
from autograd.testing.kinks.pieces import piece_at
from autograd.testing.running.subject import OUTSIDE_DOMAIN, Point, Subject, signed

PLEASANT = -3, -2, -1.5, -1, -0.5, 0.5, 1, 1.5, 2, 3
COMFORTABLE = 2  # by hand, numbers should lie within this many powers of ten of 1
ROUNDING = 1e-12  # a gradient this small beside the largest is a zero that was rounded
NUDGE = 1e-4  # a kink nearer than this is hit
MOST_DRAWS, MOST_CANDIDATES = 500, 20  # for each variant

Exercise = Callable[..., Walkthrough]


class _Unfit(Exception):
    """Why a draw makes a poor exercise."""


class _Candidate(NamedTuple):
    spread: float  # how many powers of ten its most awkward number is from 1
    draw: bytes
    walkthrough: Walkthrough


def variants(
    exercise: Exercise,
    count: int,
    *,
    seed: int = 0,
    choices: Mapping[str, ArrayLike] = {},
    shapes: Mapping[str, Shape] = {},
    allow_zeros: bool = False,
) -> list[Walkthrough]:
    """`count` different walkthroughs, none at a kink and none with a gradient of zero.

    exercise: takes a Value for each parameter that has no default, and returns `explain(...)`.
    choices: by name, the numbers to draw from, in place of small whole numbers and halves.
    shapes: by name, for the parameters that are arrays.

    >>> from autograd import explain
    >>> first, second = variants(lambda w, x: explain(w * x, title="Quiz"), 2)
    >>> second.title
    'Quiz, variant 2'
    """
    if not isinstance(count, Integral) or count < 1:
        raise DataError(f"count is the number of variants, 1 or more; got {count!r:.40}")
    if not isinstance(seed, Integral) or seed < 0:
        raise DataError(f"seed is a whole number, 0 or more; got {seed!r:.40}")
    if not callable(exercise):
        raise DataError("variants takes a function of the inputs, which returns explain(result)")
    pools, rng = _pools(exercise, choices, shapes), np.random.default_rng(seed)
    found: list[Walkthrough] = []
    unfit: dict[bytes, str] = {}  # the draws that will not do, and why
    while len(found) < count:
        candidates: list[_Candidate] = []
        rejected: Counter[str] = Counter()
        for _ in range(MOST_DRAWS):
            point = {x: np.asarray(rng.choice(pools[x], shapes.get(x, ()))) for x in pools}
            if (draw := b"".join(x.tobytes() for x in point.values())) not in unfit:
                try:
                    walkthrough, spread = _tried(exercise, point, allow_zeros)
                except _Unfit as reason:
                    unfit[draw] = str(reason)
            if draw in unfit:
                rejected[unfit[draw]] += 1
                continue
            candidates.append(_Candidate(spread, draw, walkthrough))
            if spread <= COMFORTABLE or len(candidates) == MOST_CANDIDATES:
                break
        if not candidates:
            reasons = "; ".join(f"in {n}, {reason}" for reason, n in rejected.most_common(3))
            zeros = ", or allow_zeros=True" * ("is zero" in reasons)
            raise DataError(
                f"none of {MOST_DRAWS} draws will do for variant {len(found) + 1}: {reasons}. "
                f"Give other numbers with choices={{name: [...]}}{zeros}"
            )
        _, draw, best = min(candidates, key=lambda candidate: candidate.spread)
        found.append(best.titled(f"{best.title}, variant {len(found) + 1}"))
        unfit[draw] = "an earlier variant has the same numbers"
    return found


def _pools(
    exercise: Exercise, choices: Mapping[str, ArrayLike], shapes: Iterable[str]
) -> dict[str, Array]:
    """The numbers to draw each input from."""
    parameters = inspect.signature(exercise).parameters.values()
    names = [p.name for p in parameters if p.default is p.empty and p.kind != p.VAR_KEYWORD]
    pools = {}
    for name in dict.fromkeys([*names, *choices, *shapes]):
        if not any(p.name == name or p.kind == p.VAR_KEYWORD for p in parameters):
            raise DataError(f"the exercise has no parameter {name!r}: it takes {', '.join(names)}")
        try:
            pools[name] = np.atleast_1d(np.array(choices.get(name, PLEASANT), float))
        except (TypeError, ValueError):
            pools[name] = np.empty(0)
        if not pools[name].size:
            raise DataError(f"the choices for {name} are a list of numbers, or of arrays alike")
    if not pools:
        raise DataError("the exercise has nothing to draw: make its inputs its parameters")
    return pools


def _tried(exercise: Exercise, point: Point, allow_zeros: bool) -> tuple[Walkthrough, float]:
    """The exercise at `point`, and how far its numbers spread."""
    try:
        with np.errstate(all="ignore"):
            walkthrough = exercise(**_leaves(point))
    except OUTSIDE_DOMAIN as error:
        raise _Unfit(f"it raised {type(error).__name__}: {error}") from error
    if not isinstance(walkthrough, Walkthrough):
        raise DataError(
            f"the exercise returned {type(walkthrough).__name__}: end it with "
            "`return explain(result)`, where the names of its variables are in sight"
        )
    graph, gradients = walkthrough.graph, Pass("variants", walkthrough.result).gradients
    numbers = np.abs(
        np.concatenate([np.ravel(n) for x, g in gradients.items() for n in (x.raw, g)])
    )
    if not np.isfinite(numbers).all():
        raise _Unfit("a value or a gradient is not finite")
    least = ROUNDING * max(np.max(np.abs(g), initial=0) for g in gradients.values())
    for x, gradient in gradients.items():
        # Zeros on the way are usual: for entries that an index leaves out, or in y·log(p) at y = 0.
        zeros = np.abs(gradient) <= least
        is_zero = zeros.all() and graph.names.given(x) if x.op else zeros.any()
        if x in graph.card_of and not allow_zeros and is_zero:
            raise _Unfit(f"the gradient of {graph.names[x]} is zero")
    if _is_at_a_kink(exercise, point):
        raise _Unfit("a kink is hit")
    return walkthrough, float(np.max(np.abs(np.log10(numbers[numbers > least]))))


def _leaves(point: Point) -> dict[str, Value]:
    return {name: Value(as_result(data), label=name) for name, data in point.items()}


def _is_at_a_kink(exercise: Exercise, point: Point) -> bool:
    """Whether a nudge, one way or the other, leads into another piece of the function."""
    leaves, rng = _leaves(point), np.random.default_rng(0)
    subject = Subject(lambda: exercise(**leaves).result, leaves)
    nudges = {name: NUDGE * x * signed(rng, x.shape) for name, x in point.items()}
    nudges = {name: np.where(x == 0, NUDGE**2, x) for name, x in nudges.items()}
    sides = set()
    for way in (-1, 0, 1):
        with np.errstate(all="ignore"):
            piece = piece_at(subject, {name: x + way * nudges[name] for name, x in point.items()})
        margins = piece.margins.items() if piece else ()
        sides.add(tuple(np.sign(x).tobytes() for switch, x in margins if switch.is_kink))
    return len(sides) > 1
