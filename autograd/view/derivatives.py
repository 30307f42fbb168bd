"""The local derivatives that edges show, from the rules that backprop itself runs."""

from typing import Any

import numpy as np

from autograd.backprop import pull, sweep
from autograd.op import Elementwise
from autograd.value import Value
from autograd.view.graph import Card

MOST_OPERATIONS = 5000  # a label on an edge is not worth a longer sweep


@np.errstate(all="ignore")
def local_derivative(result: Value, position: int) -> float | None:
    """The derivative of `result` by one operand, if one number holds for every entry."""
    record: Any = result.record
    if position not in dict(record.tracked):
        return None
    if type(record.out) is float is type(record.saved[position]):  # the usual case, and quicker
        return float(pull(record.op, position, 1.0, record.out, record.saved, record.settings))
    sizes = np.size(record.out), np.size(record.saved[position])
    if not isinstance(record.op, Elementwise) and sizes != (1, 1):
        return None
    one = np.ones_like(record.out) if np.ndim(record.out) else 1.0
    local = np.ravel(pull(record.op, position, one, record.out, record.saved, record.settings))
    return float(local[0]) if local.size and (local[1:] == local[0]).all() else None


@np.errstate(all="ignore")
def through(card: Card) -> dict[Value, float]:
    """The derivative of a folded card's one number by each number that goes into it."""
    output, *others = card.outputs
    if others or output.shape or len(card.values) > MOST_OPERATIONS:
        return {}
    order: dict[Value, Any] = {output: None}
    for value in reversed(card.values):
        if value in order:  # so a gradient reaches it
            del order[value]  # and it must come after its users
            record: Any = value.record
            order[value] = record
            order.update((source, None) for _, source in record.tracked if source not in order)
    slopes = sweep(order, output.dtype.type(1))
    return {value: float(slope) for value, slope in slopes.items() if not value.shape}
