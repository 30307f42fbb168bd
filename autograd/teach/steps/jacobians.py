"""The Jacobian that a rule on arrays multiplies by, and that backprop itself never builds."""

from dataclasses import replace

import numpy as np

from autograd.engine.backprop import backpropagate
from autograd.notation.numerals import Array
from autograd.notation.tree import LONGEST_AXIS, Line, entries, make
from autograd.teach.steps.step import Step
from autograd.teach.steps.vocabulary import Vocabulary
from autograd.transforms import tape_back_to
from autograd.view.picture import Edge


def with_jacobian(words: Vocabulary, step: Step) -> Step:
    """`step`, with its Jacobian as a note if it goes back along one edge between small arrays."""
    out, x = step.through, step.target
    if step.kind not in ("rule", "fold") or out is None or x is None or not out.shape + x.shape:
        return step
    if not 0 < min(out.size, x.size) <= max(out.size, x.size) <= LONGEST_AXIS:
        return step
    edges = words.edges_into[words.graph.card_of[out].id]
    edge = next(edge for edge in edges if edge.id in step.edges)
    of, by = words.name(out), words.name(x)
    jacobian = entries(_jacobian(words, step, edge))
    is_repeated = sum(
        use.operand is x for other in edges if other is not edge for use in other.uses
    )
    what: Line = (make("equals", make("partial", of, by), jacobian).inked("local"),)
    note = (
        ("Jacobian of this use: ", jacobian.inked("local"))
        if is_repeated
        else ("Jacobian: ", *what)
    )
    layout = ("It has a row for each entry of ", of, " and a column for each of ", by, ".")
    return replace(step, notes=(*step.notes, note, layout))


def _jacobian(words: Vocabulary, step: Step, edge: Edge) -> Array:
    """Row i is what the edge carries back when the upstream gradient is 1 at entry i alone."""
    out, sources = step.through, (words.cards[x.source] for x in words.edges_into[edge.target])
    assert out is not None
    tape = tape_back_to({x for card in sources for x in card.outputs}, out)
    rows = []
    for unit in np.eye(out.size, dtype=out.dtype):
        gradients = backpropagate(tape, unit.reshape(out.shape)[()])
        uses = (use for use in edge.uses if use.operand is step.target and use.result in gradients)
        rows.append(np.ravel(sum(use.contribution(gradients[use.result]) for use in uses)))
    return np.array(rows)
