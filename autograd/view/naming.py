"""The grouping of the named level: each operation joins the named Value that it leads to."""

from collections import Counter
from collections.abc import Callable

from autograd import ops
from autograd.engine.value import Value
from autograd.view.folding import Fold, Grouping
from autograd.view.recording import Recording

LONGEST_FORMULA = 24  # operations, counting three for each that lengthens a derivative
_PLAIN = (ops.add, ops.subtract, ops.multiply, ops.negative)
LONGEST_AMONG_STAGES = 8
FORMULA, STAGE = Fold(is_formula=True), Fold(is_stage=True)


def by_formulas(
    recording: Recording, is_named: Callable[[Value], bool], stays_whole: Callable[[Value], bool]
) -> Grouping:
    """One formula for each named Value.

    A part that several formulas share, or that makes one too long, gets a card of its own.
    """
    values, heads = recording.values, _heads(recording, is_named)
    _destinations(recording, heads, splits=True)
    sizes = [0] * len(values)  # of each formula written out, where a head is only its name
    for i, operands in enumerate(recording.operands):
        parts = sorted((x for x in operands.values() if x not in heads), key=sizes.__getitem__)
        sizes[i] = (1 if values[i].op in _PLAIN else 3) + sum(sizes[x] for x in parts)
        while sizes[i] > LONGEST_FORMULA and not stays_whole(values[i]):
            heads.add(longest := parts.pop())
            sizes[i] -= sizes[longest]
    group_of = [head for (head,) in _destinations(recording, heads, splits=True)]
    return Grouping(recording, group_of, {i: FORMULA for i in heads if values[i].op})


def between_names(recording: Recording, is_named: Callable[[Value], bool]) -> Grouping:
    """For a large graph: one group for all that leads to the same named Values, however much."""
    heads = _heads(recording, is_named)
    destinations = _destinations(recording, heads, splits=False)
    last = {key: i for i, key in enumerate(destinations)}
    folds = {
        last[key]: FORMULA if last[key] in heads and size <= LONGEST_AMONG_STAGES else STAGE
        for key, size in Counter(destinations).items()
        if recording.values[last[key]].op
    }
    return Grouping(recording, [last[key] for key in destinations], folds)


def _heads(recording: Recording, is_named: Callable[[Value], bool]) -> set[int]:
    """The Values that must have cards: the leaves, the named, and the result."""
    values = recording.values
    return {i for i, x in enumerate(values) if x.op is None or is_named(x)} | {len(values) - 1}


def _destinations(recording: Recording, heads: set[int], splits: bool) -> list[frozenset[int]]:
    """The nearest heads that each Value leads to.

    With `splits`, a Value that leads to several is added to `heads` itself.
    """
    found = [frozenset[int]()] * len(recording.values)
    for i in reversed(range(len(found))):
        if splits and len(found[i]) > 1:
            heads.add(i)
        if i in heads:
            found[i] = frozenset([i])
        for operand in recording.operands[i].values():
            if operand not in heads:
                found[operand] |= found[i]
    return found
