"""An update that has run for long enough is compiled into one loop.

NumPy makes a dozen passes over the weights for one step of Adam, where a loop makes one. The loop
does the same arithmetic in the same order, so no result depends on whether or when it takes over.
"""

import math
from collections.abc import Callable, Iterable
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

# Estimates, in nanoseconds, of what compiling costs and of what the loop saves in each step.
COMPILING, COMPILING_A_PARAMETER, COMPILING_A_MOMENT = 12e6, 1e6, 5e6
SAVED_ON_A_BUNDLE, SAVED_ON_A_BYTE = 1500, 0.04
SAVED_ON_A_MOMENT, SAVED_ON_ITS_BYTE = 5000, 0.14
MOST_LOOPS = 4  # a group that keeps calling for a new loop is left to NumPy

FUSIBLE: dict[Update, None] = {}  # a compiled step can check a dict at no cost, but not a set


def fusible(rule: Marked) -> Marked:
    """Mark an `update` that never uses `self`, and whose compiled form gives the very same bits.

    That holds for arithmetic and square roots, but not for a sum or an exponential of an array.
    """
    FUSIBLE[rule] = None
    return rule


class FusedUpdate:
    """A group's compiled update. It holds no optimizer, so that both are freed promptly."""

    def __init__(self, rule: Update, bundles: Iterable[Bundle], group: Group) -> None:
        self.rule, self.group = rule, group
        self.bundles = [b for b in bundles if all(p.shape for p in b.params)]  # no lone numbers
        self.is_possible = bool(self.bundles)
        self.steps, self.wait = 0, math.inf
        self.loop: Compiled[..., list[Array]] | None = None

    def take(self, gradients: dict[Bundle, Any], lr: float) -> None:
        """Update bundles, and remove them from `gradients`. Those that stay are left to NumPy."""
        if not (self.is_possible and self._is_due()):
            return
        if self.loop is None:
            self.loop = autograd.compile(partial(_descended, self.rule, self.bundles, self.group))
        try:
            weights = self.loop(lr, *map(gradients.get, self.bundles))
        except CompileError:  # llvmlite is missing or unusable
            self.is_possible = False
            return
        for bundle, new in zip(self.bundles, weights, strict=True):
            bundle.assign(new)
            del gradients[bundle]
        self.is_possible = self.loop.traces < MOST_LOOPS

    def _is_due(self) -> bool:
        self.steps += 1
        if self.steps == 2:  # the first step has made the moments
            self.wait = steps_to_repay(self.bundles)
        return self.steps > self.wait


def steps_to_repay(bundles: list[Bundle]) -> float:
    """After how many steps the loop would have saved as much time as compiling it takes."""
    cost, saved = COMPILING, 0.0
    for bundle in bundles:
        size = bundle.dtype.itemsize * sum(p.size for p in bundle.params)
        moments = len(bundle.state)
        cost += COMPILING_A_PARAMETER * len(bundle.params) + COMPILING_A_MOMENT * moments
        saved += SAVED_ON_A_BUNDLE + SAVED_ON_A_BYTE * size
        saved += moments * (SAVED_ON_A_MOMENT + SAVED_ON_ITS_BYTE * size)
    return cost / saved


def _descended(
    rule: Update, bundles: list[Bundle], group: Group, lr: float, *gradients: Array
) -> list[Any]:
    """The new weights. They are new arrays, as the graph of this step shares the old ones."""
    with keeping_subnormals():
        pairs = zip(bundles, gradients, strict=True)
        return [bundle.weights() - rule(None, g, bundle, lr, group) for bundle, g in pairs]
