"""The Jacobian that a rule on arrays multiplies by, and that backprop itself never builds."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from autograd.engine.backprop import backpropagate
from autograd.engine.value import Value
from autograd.notation.numerals import Array, Data
from autograd.notation.tree import LONGEST_AXIS, Line, entries, make
from autograd.teach.steps.step import Step
from autograd.teach.steps.vocabulary import Vocabulary
from autograd.transforms import tape_back_to
from autograd.view.recording import reread
from autograd.view.uses import Use


def with_jacobian(words: Vocabulary, step: Step) -> Step:
    """`step`, with its Jacobian as a note if it goes back along one edge between small arrays."""
    out, x = step.through, step.target
    if step.kind not in ("rule", "fold") or out is None or x is None or not out.shape + x.shape:
        return step
    if not 0 < min(out.size, x.size) <= max(out.size, x.size) <= LONGEST_AXIS:
        return step
    edges = words.edges_into[words.graph.card_of[out].id]
    of, by = words.name(out), words.name(x)
    jacobian = entries(_jacobian(words, step, out, x))
    is_repeated = any(use.operand is x for e in edges if e.id not in step.edges for use in e.uses)
    what: Line = (make("equals", make("partial", of, by), jacobian).inked("local"),)
    note = (
        ("Jacobian of this use: ", jacobian.inked("local"))
        if is_repeated
        else ("Jacobian: ", *what)
    )
    layout = ("It has a row for each entry of ", of, " and a column for each of ", by, ".")
    return replace(step, notes=(*step.notes, note, layout))


def carried_back(
    words: Vocabulary,
    step: Step,
    out: Value,
    upstream: Data,
    weigh: Callable[[Data], Data] = lambda g: g,
) -> list[tuple[Use, Data]]:
    """What each use on the edges of `step` would get, if `out` had this gradient.

    `weigh` alters the gradient that reaches each use.
    """
    edges = words.edges_into[words.graph.card_of[out].id]
    tape = tape_back_to({x for edge in edges for x in words.cards[edge.source].outputs}, out)
    gradients = backpropagate(reread(tape), upstream)
    uses = (use for edge in edges if edge.id in step.edges for use in edge.uses)
    return [
        (use, use.contribution(weigh(gradients[use.result])))
        for use in uses
        if use.result in gradients and use.position in use.record.tracked
    ]


def _jacobian(words: Vocabulary, step: Step, out: Value, x: Value) -> Array:
    """Row i is what the edge carries back when the upstream gradient is 1 at entry i alone."""
    rows = []
    for unit in np.eye(out.size, dtype=out.dtype):
        parts = carried_back(words, step, out, unit.reshape(out.shape)[()])
        rows.append(np.ravel(sum(part for use, part in parts if use.operand is x)))
    return np.stack(rows)
