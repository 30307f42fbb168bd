"""An update that has run for long enough is compiled into one loop.

NumPy makes a dozen passes over the weights for one step of Adam, where a loop makes one. The loop
does the same arithmetic in the same order, so no result depends on whether or when it takes over.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import autograd
from autograd.errors import CompileError
from autograd.state import keeping_subnormals
from nn.optim.bundle import Bundle
from nn.optim.group import Group
from nn.tables import Array

if TYPE_CHECKING:
    from autograd.compiler import Compiled

Update = Callable[..., Any]  # the function behind a method `update`
Marked = TypeVar("Marked", bound=Update)

# Compiling waits until the loop would have saved as much time as that takes. These are estimates,
# in nanoseconds, of what compiling costs and of what the loop saves in each step.
COMPILING, COMPILING_A_PARAMETER = 35e6, 1e6
SAVED_ON_A_WEIGHT = 0.1
SAVED_ON_A_MOMENT, SAVED_ON_ITS_ELEMENT = 5000, 0.5
MOST_TRACES = 4  # settings that keep calling for a new loop are left to NumPy

FUSIBLE: dict[Update, None] = {}  # a compiled step can check a dict at no cost, but not a set


def fusible(rule: Marked) -> Marked:
    """Mark an `update` that never uses `self`, and whose compiled form gives the very same bits.

    That holds for arithmetic and square roots, but not for a sum or an exponential of an array.
    """
    FUSIBLE[rule] = None
    return rule


class FusedUpdate:
    """One bundle's compiled update. It holds no optimizer, so that both are freed promptly."""

    def __init__(self, rule: Update, bundle: Bundle, group: Group) -> None:
        self.rule, self.bundle, self.group = rule, bundle, group
        self.cost_left = COMPILING + COMPILING_A_PARAMETER * len(bundle.params)
        self.is_possible = all(p.shape for p in bundle.params)  # lone numbers are not arrays
        self.loop: Compiled[..., Array] | None = None

    def descend(self, g: Array, lr: float) -> bool:
        """Update the weights and give True, or give False to leave this step to NumPy."""
        if not self.is_possible:
            return False
        if self.cost_left > 0:
            on_each_moment = SAVED_ON_A_MOMENT + SAVED_ON_ITS_ELEMENT * g.size
            self.cost_left -= SAVED_ON_A_WEIGHT * g.size + len(self.bundle.state) * on_each_moment
            return False
        if self.loop is None:
            self.loop = autograd.compile(partial(_descended, self.rule, self.bundle, self.group))
        try:
            self.bundle.assign(self.loop(g, lr))
        except CompileError:  # llvmlite is missing or unusable
            self.is_possible = False
            return False
        self.is_possible = self.loop.traces < MOST_TRACES
        return True


def _descended(rule: Update, bundle: Bundle, group: Group, g: Array, lr: float) -> Any:
    """The new weights. They are a new array, as the graph of this step shares the old ones."""
    with keeping_subnormals():
        return bundle.weights() - rule(None, g, bundle, lr, group)
