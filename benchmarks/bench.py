"""What a row works with: it turns races into results."""

from __future__ import annotations

import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from arena import OURS, Arena, Entry, Failure
from results import Result
from workloads import LARGE, Workload

Results = Iterator[Result]
Teams = dict[str, list[Entry]]


@dataclass
class Bench:
    arena: Arena
    workloads: list[Workload]
    peers: list[str]
    quick: bool

    @property
    def small(self) -> list[Workload]:
        return [workload for workload in self.workloads if workload != LARGE]

    def present(self, teams: Teams) -> Teams:
        return {name: t for name, t in teams.items() if t[0].contender in [OURS, *self.peers]}

    def compare(
        self,
        case: str,
        ours: Entry,
        teams: Teams,
        *,
        targets: dict[str, float] | None = None,
        cold_rounds: int = 0,
        tolerance: float = 1e-4,
        **fields: Any,
    ) -> Results:
        """Race `ours` against `teams`, or alone. With `cold_rounds`, in new processes."""
        teams = {OURS: [ours]} | self.present(teams)
        try:
            if cold_rounds:
                finishes = self.arena.race_cold(teams, 1 if self.quick else cold_rounds, tolerance)
            else:
                finishes = self.arena.race(teams, tolerance)
        except Failure as failure:
            yield Result(case, note=str(failure), failed=True)
            return
        amount = finishes.pop(OURS).amount
        if not finishes:
            yield Result(case, amount, **fields)
        for name, peer in finishes.items():
            ratio, target = peer.amount / amount, (targets or {}).get(name)
            yield Result(
                case,
                amount,
                name,
                peer.amount,
                ratio=ratio,
                target=target,
                note=peer.setting,
                **fields,
            )


def summed_up(
    races: Iterator[Results], against: str, mean: float | None = None, floor: float | None = None
) -> Results:
    """The results of `races`, then the geometric mean and the worst of those `against` a peer."""
    results = []
    for race in races:
        for result in race:
            results.append(result)
            yield result
    ratios = {r.case: r.ratio for r in results if r.against == against and r.ratio}
    if ratios:
        spread, worst = list(ratios.values()), min(ratios, key=ratios.__getitem__)
        ratio, case = statistics.geometric_mean(spread), f"geometric mean of {len(spread)}"
        yield Result(case, against=against, ratio=ratio, target=mean, spread=spread)
        yield Result(f"worst: {worst}", against=against, ratio=ratios[worst], target=floor)
