"""Whether a job is long enough to compile.

Compiled and eager steps round differently, so the answer comes from the job alone: never from the
clock, nor from what the process has compiled before. Then a seeded run repeats.
"""

from typing import Any

from nn.optim import Optimizer

# Effort is counted in eager steps of a small network. What `fit` does between epochs is about one.
# The first model of its kind takes longer than this to compile, and those after it far less.
WORTH_COMPILING = 400
# From about this many examples times weights, the arithmetic of a step counts as another one.
WORK_IN_A_STEP = 2**22


def effort_of_epoch(batches: int, examples: int, weights: int) -> int:
    return 1 + batches + examples * weights // WORK_IN_A_STEP


class Kept:
    """What `fit` leaves on an optimizer, so that it can be called for an epoch at a time."""

    def __init__(self, effort: int = 0) -> None:
        self.effort = effort  # of all the epochs so far
        self.key: object = None  # what the compiled step was made for
        self.step: Any = None

    @staticmethod
    def on(optimizer: Optimizer) -> "Kept":
        kept: Kept = vars(optimizer).setdefault("_kept_by_fit", Kept())
        return kept

    def __reduce__(self) -> Any:
        return Kept, (self.effort,)  # a copy of the optimizer needs a step of its own
