"""When a function gets one program for batches of many lengths, and how many rows that holds."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Protocol

from autograd.compiler.capture.lengths.rows import FEWEST_ROWS
from autograd.engine.support.arrays import Shape

# Spare rows take as long as real ones. Within both these limits, compiling matters more.
FREE_ROWS, FREE_NANOSECONDS = 256, 100_000
PADDING_NANOSECONDS = 10_000  # for each call
COMPILING_NANOSECONDS = 100_000_000
MOST_OWN_LENGTHS = 4


@dataclass(eq=False)
class Capacity:
    """The lengths that one program takes, in the arguments with these `names`."""

    names: frozenset[str]
    fewest: int
    most: int
    nanoseconds_per_row: float
    own_lengths: set[int]  # which have programs of their own
    calls: Counter[int] = field(default_factory=Counter)

    def takes(self, length: int) -> bool:
        """A common length is turned away once its spare rows have cost as much as compiling."""
        if not self.fewest <= length <= self.most or length in self.own_lengths:
            return False
        self.calls[length] = calls = self.calls[length] + 1
        lost = calls * (PADDING_NANOSECONDS + (self.most - length) * self.nanoseconds_per_row)
        is_worth_it = lost > COMPILING_NANOSECONDS and len(self.own_lengths) < MOST_OWN_LENGTHS
        if is_worth_it and 4 * calls > self.calls.total():
            self.own_lengths.add(length)
        return length not in self.own_lengths


class Earlier(Protocol):
    """A program that the function has already."""

    shapes: dict[str, Shape]  # of the array arguments when it was traced, by name
    capacity: Capacity | None
    nanoseconds: int


def capacity_for(shapes: dict[str, Shape], programs: Iterable[Earlier]) -> Capacity | None:
    """For a call whose arrays differ from those of an earlier one in their length alone."""
    programs = [x for x in programs if _row_shapes(x.shapes) == _row_shapes(shapes)]
    if not programs or any(x.shapes == shapes and not x.capacity for x in programs):
        return None
    earlier = next((x for x in programs if x.capacity), programs[0])
    names = frozenset(name for name in shapes if shapes[name] != earlier.shapes[name])
    names |= earlier.capacity.names if earlier.capacity else frozenset()
    length, *others = {shapes[name][0] for name in names}
    before = max(earlier.shapes[name][0] for name in names)
    own = earlier.capacity.own_lengths if earlier.capacity else {before}
    if others or length < FEWEST_ROWS or length in own:
        return None
    per_row = earlier.nanoseconds / (earlier.capacity.most if earlier.capacity else max(before, 1))
    free = _power_of_two(min(FREE_ROWS, int(FREE_NANOSECONDS / per_row / 2)))
    most = max(free, _power_of_two(length))
    fewest = FEWEST_ROWS if most == free else max(FEWEST_ROWS, most // 4)
    return Capacity(names, fewest, most, per_row, own)


def _row_shapes(shapes: dict[str, Shape]) -> dict[str, tuple[int, Shape]]:
    return {name: (len(shape), shape[1:]) for name, shape in shapes.items()}


def _power_of_two(at_least: int) -> int:
    return 1 << max(0, at_least - 1).bit_length()
