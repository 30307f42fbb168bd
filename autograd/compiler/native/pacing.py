"""Learning, while a program runs, which of its kernels are worth sharing among threads.

Sharing a kernel sends its data to other cores. That costs next to nothing on some processors, and
more than the kernel itself on others. The results are the same bits either way, so a program simply
tries each cutoff, below which a kernel stays on one thread, and keeps to the quickest.
"""

import statistics
from collections.abc import Callable, Generator, Iterable
from time import perf_counter
from typing import Any

from autograd.compiler.native.pool import pool

CUTOFFS = 16_000, 64_000, 256_000, 1_024_000  # nanoseconds; a longer kernel is always shared
TRIAL_TURNS, TRIAL_SECONDS = 6, 0.001  # at least: the first turns move data and wake workers
# The winner is kept for this many times as long as the losers cost. A new one may have been lucky.
NEW_PATIENCE, PATIENCE = 4, 64
Run = Callable[[tuple[Any, ...]], bool | None]
Call = tuple[float, int]  # its seconds, and the turns that it ran


class Pacer:
    def __init__(self, kernels: Iterable[int]) -> None:
        self.cutoffs, self.setting = cutoffs(kernels), pool().cutoff
        self._restart()

    def _restart(self) -> None:
        self.trials = pace(self.cutoffs)
        self.cutoff = next(self.trials)

    def timing(self, run: Run, done: memoryview) -> Run:
        """`run`, timed. `done` is where it leaves the number of turns that it ran."""

        def timed(bound: tuple[Any, ...]) -> bool | None:
            self.setting.value = self.cutoff
            start = perf_counter()
            outcome = run(bound)
            if outcome is None and (seconds := perf_counter() - start):
                try:
                    self.cutoff = self.trials.send((seconds, done[0]))
                except (StopIteration, TypeError):  # Ctrl-C ended the generator, or its making
                    self._restart()
            return outcome

        return timed


def cutoffs(kernels: Iterable[int]) -> list[int]:
    """Those that make a difference to kernels of these nanoseconds, starting with 0."""
    above = {min((c for c in CUTOFFS if c > nanoseconds), default=0) for nanoseconds in kernels}
    return sorted(above | {0})


def pace(cutoffs: list[int]) -> Generator[int, Call, None]:
    """Yields the cutoff for each call, and is sent how that call went.

    The trials are held again and again, since other jobs come and go.
    """
    best, patience = None, NEW_PATIENCE
    while True:
        speeds, spent = {}, {}
        for cutoff in cutoffs:
            speeds[cutoff], spent[cutoff] = yield from _trial(cutoff)
        former, best = best, max(cutoffs, key=speeds.__getitem__)
        patience = min(4 * patience, PATIENCE) if best == former else NEW_PATIENCE
        lost = sum(spent[cutoff] * (1 - speeds[cutoff] / speeds[best]) for cutoff in cutoffs)
        left = patience * max(lost, TRIAL_SECONDS)
        while left > 0:
            left -= (yield best)[0]


def _trial(cutoff: int) -> Generator[int, Call, tuple[float, float]]:
    """Returns the turns a second once it has settled, and the seconds that it took."""
    speeds, spent, done = [], 0.0, 0
    while done < TRIAL_TURNS or spent < TRIAL_SECONDS:
        seconds, turns = yield cutoff
        speeds.append(turns / seconds)
        spent, done = spent + seconds, done + turns
    return statistics.median_high(speeds[len(speeds) // 2 :]), spent
