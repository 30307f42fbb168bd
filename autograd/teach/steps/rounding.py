"""Say so where a sum over an array cancels, and leaves nothing but rounding error.

Such a step prints no arithmetic, so working its equation cannot find this out. Instead the step is
run again with a random weight on each term. Then nothing cancels, and the terms show their size.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from autograd.engine.support.arrays import shape_of
from autograd.engine.value import Value
from autograd.notation import Data
from autograd.notation.numerals import norm
from autograd.notation.tree import numbers
from autograd.teach.steps.jacobians import carried_back
from autograd.teach.steps.step import Step
from autograd.teach.steps.vocabulary import Vocabulary
from autograd.view.picture import Card
from autograd.view.tangents import pushed
from autograd.view.uses import tracked_uses

NOISE = 8  # times the precision of a float, relative to the terms of a sum
Weigh = Callable[[Data], Data]


@np.errstate(all="ignore")
def with_rounding_noted(words: Vocabulary, step: Step) -> Step:
    target, out = step.target, step.target if step.through is None else step.through
    if target is None or out is None or step.result is None:
        return step
    card = words.graph.card_of.get(out)
    if card is None or card.is_leaf or shape_of(step.result) != target.shape:
        return step
    if not any(shape_of(use.data) for use in words.uses(card)) and not out.shape:
        return step
    as_shown = norm if numbers(step.result).form == "summary" else np.asarray
    shown = np.asarray(as_shown(step.result))
    noise, size = NOISE * np.finfo(target.dtype).eps, np.where(shown, np.abs(shown), np.inf)
    operands = (step.upstream, *(use.data for use in words.uses(card)))
    scale = max(1, *(norm(x) for x in operands if x is not None))
    if not np.any(size < noise * scale * scale):
        return step  # the usual case, and quicker
    rng = np.random.default_rng(0)

    def weigh(x: Data) -> Any:
        weights = rng.uniform(1, 2, np.shape(x)) * rng.choice([-1, 1], np.shape(x))
        return x * weights.astype(target.dtype)

    rerun = _backward if step.through is not None else _forward
    terms = np.maximum(*(np.abs(as_shown(rerun(words, step, card, weigh))) for _ in range(2)))
    if not np.any(is_noise := (size < noise * terms) & np.isfinite(terms)):
        return step
    note = numbers(shown[is_noise][0]), " is a rounding error: the terms cancel to 0."
    return replace(step, notes=(*step.notes, note))


def _backward(words: Vocabulary, step: Step, card: Card, weigh: Weigh) -> Data:
    if step.through is None or step.upstream is None:
        return 0.0
    parts = carried_back(words, step, step.through, weigh(step.upstream), weigh)
    return sum((part for use, part in parts if use.operand is step.target), 0.0)


def _forward(words: Vocabulary, step: Step, card: Card, weigh: Weigh) -> Data:
    """The terms are the operands of each op in the card or, in forward mode, their tangents."""
    if step.kind not in ("operation", "tangent"):
        return 0.0
    found: dict[Value | None, Data] = {}
    for use, x in tracked_uses(card.values).items():
        if step.kind == "operation":
            term = found.get(x, 0.0) + use.data
        elif x in found:
            term = found[x]
        elif (
            (source := words.graph.card_of.get(x)) and source.value is x and source.grad is not None
        ):
            term = source.grad
        else:
            continue
        found[use.result] = found.get(use.result, 0.0) + pushed(use, weigh(term))
    return found.get(step.target, 0.0)
