"""One backward pass, run on the side: no Value's gradient is read or changed."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from autograd.engine.backprop import backpropagate
from autograd.engine.support.scope import collector_paused
from autograd.engine.value import Value, tape_of
from autograd.errors import DataError, GradientError, describe, refuse_foreign
from autograd.view.builder import check_uncompiled
from autograd.view.recording import reread
from autograd.view.uses import Use, tracked_uses


class Pass:
    """The gradient of `result` by each Value behind it. Errors name the function `caller`."""

    @collector_paused()
    def __init__(self, caller: str, result: Value) -> None:
        if not isinstance(result, Value):
            refuse_foreign(caller, result)
            raise DataError(f"{caller} takes a Value, such as a loss, not {type(result).__name__}")
        check_uncompiled(caller, result)
        if result.size != 1:
            raise GradientError(
                f"{caller} of {describe(result)} needs a single number: "
                "call .sum() or .mean() first"
            )
        self.result = result
        self.tape = reread(tape_of(result))
        seed = 1.0 if type(result.raw) is float else np.ones(result.shape, result.dtype)[()]
        with np.errstate(all="ignore"):
            self.gradients = backpropagate(self.tape, seed) if result.requires_grad else {}


def uses_by_operand(values: Iterable[Value]) -> dict[Value, list[Use]]:
    """For each Value, its uses by `values` that pass a gradient back."""
    users = defaultdict(list)
    for use, operand in tracked_uses(values).items():
        users[operand].append(use)
    return users
