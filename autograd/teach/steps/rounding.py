"""Say so where a sum over an array cancels, and leaves nothing but rounding error.

Such a step prints no arithmetic, so working its equation cannot find this out.
"""

from dataclasses import replace

import numpy as np

from autograd.engine.support.arrays import shape_of
from autograd.engine.value import Value
from autograd.notation import Data
from autograd.notation.tree import numbers
from autograd.teach.steps.jacobians import carried_back
from autograd.teach.steps.step import Step
from autograd.teach.steps.vocabulary import Vocabulary

NOISE = 8  # times the precision of a float, relative to the terms of a sum


@np.errstate(all="ignore")
def with_rounding_noted(words: Vocabulary, step: Step) -> Step:
    if step.target is None or step.result is None or shape_of(step.result) != step.target.shape:
        return step
    if step.through is not None and step.through.shape:
        terms = _terms_of_gradient(words, step, step.through, step.target)
    elif step.kind == "operation" and not step.target.shape:
        terms = _terms_of_value(words, step, step.target)
    else:
        return step
    size = np.abs(step.result)
    is_noise = (size > 0) & (size < NOISE * np.finfo(step.target.dtype).eps * terms)
    if not np.any(is_noise & np.isfinite(terms)):
        return step
    noise = numbers(np.asarray(step.result)[is_noise][0])
    return replace(
        step, notes=(*step.notes, (noise, " is a rounding error: the terms cancel to 0."))
    )


def _terms_of_gradient(words: Vocabulary, step: Step, out: Value, x: Value) -> Data:
    """How large the sum is if its terms get random weights, and so do not cancel."""
    size = np.abs(step.result)
    if not np.any((size > 0) & (size < 1e-5 * np.max(np.abs(step.upstream), initial=0))):
        return 0.0  # the usual case, and quicker
    weights = np.random.default_rng(0).normal(size=out.shape).astype(out.dtype)
    parts = carried_back(words, step, out, step.upstream * weights)
    return np.abs(sum(part for use, part in parts if use.operand is x))


def _terms_of_value(words: Vocabulary, step: Step, out: Value) -> Data:
    """How much the entries of the arrays that a number is made from bring to it."""
    if not any(shape_of(use.data) for use in words.uses(words.graph.card_of[out])):
        return 0.0
    parts = carried_back(words, step, out, out.dtype.type(1))
    return sum(float(np.abs(part * use.data).sum()) for use, part in parts)
