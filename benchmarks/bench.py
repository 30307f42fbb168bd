"""What a row works with: it turns races into results."""

from __future__ import annotations

import statistics
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from arena import OURS, Arena, Entry, Failure, Refused
from peak import peak
from results import BASELINE, Result
from workloads import Workload

Results = Iterator[Result]
Teams = dict[str, list[Entry]]
LARGE_FLOPS = 10e6  # from here, a step shows its share of the machine's peak


@dataclass
class Bench:
    arena: Arena
    small: list[Workload]
    of_any_size: list[Workload]
    peers: list[str]
    baseline: Path | None
    quick: bool
    seed: int
    case: str  # only cases with this in their name run
    setting: str  # a peer that has settings that start with this tries only those

    def present(self, teams: Teams) -> Teams:
        return {
            name: [entry for entry in team if entry.setting.startswith(self.setting)] or team
            for name, team in teams.items()
            if team[0].contender in [OURS, *self.peers]
        }

    def compare(
        self,
        case: str,
        ours: Entry,
        teams: Teams,
        *,
        targets: dict[str, float] | None = None,
        with_baseline: bool = False,
        cold_rounds: int = 0,
        tolerance: float = 1e-4,
        **fields: Any,
    ) -> Results:
        """Race `ours` against `teams`, or alone. With `cold_rounds`, in new processes."""
        if self.case not in case:
            return
        teams = {OURS: [ours]} | self.present(teams)
        if with_baseline and self.baseline:
            teams[BASELINE] = [replace(ours, environment={"PYTHONPATH": str(self.baseline)})]
        try:
            if cold_rounds:
                finishes = self.arena.race_cold(teams, 1 if self.quick else cold_rounds, tolerance)
            else:
                finishes = self.arena.race(teams, tolerance)
        except Failure as failure:
            yield unmeasured(case, failure)
            return
        amount = finishes.pop(OURS).amount
        share = "" if cold_rounds else _share_of_peak(ours, amount)
        if not finishes:
            yield Result(case, amount, note=share, **fields)
        for name, peer in finishes.items():
            ratio, target = peer.amount / amount, (targets or {}).get(name)
            yield Result(
                case,
                amount,
                name,
                peer.amount,
                ratio=ratio,
                target=target,
                note="; ".join(filter(None, [share, peer.setting])),
                **fields,
            )


def unmeasured(case: str, failure: Failure) -> Result:
    refused = isinstance(failure, Refused)
    return Result(case, note=str(failure), failed=not refused, refused=refused)


def _share_of_peak(entry: Entry, seconds: float) -> str:
    workload = entry.arguments.get("workload")
    if workload is None or workload.flops < LARGE_FLOPS:
        return ""
    most = peak() / (2 if workload.dtype == "float64" else 1)
    return f"gradwalk at {workload.flops / seconds / most:.0%} of {most / 1e9:.0f} GFLOP/s"


def summed_up(
    races: Iterator[Results],
    means: dict[str, float] | None = None,
    floors: dict[str, float] | None = None,
) -> Results:
    """The results of `races`, then their geometric mean and their worst against each rival.

    `means` and `floors` hold the targets for those two, by rival.
    """
    means, floors = {BASELINE: 1} | (means or {}), floors or {}
    rivals: dict[str, dict[str, float]] = {}
    for race in races:
        for result in race:
            if result.ratio:
                rivals.setdefault(result.against, {})[result.case] = result.ratio
            yield result
    for rival, ratios in rivals.items():
        spread, worst = list(ratios.values()), min(ratios, key=ratios.__getitem__)
        mean, case = statistics.geometric_mean(spread), f"geometric mean of {len(spread)}"
        yield Result(
            case,
            against=rival,
            ratio=mean,
            target=means.get(rival),
            floor=floors.get(rival),
            spread=spread,
        )
        yield Result(f"worst: {worst}", against=rival, ratio=min(spread), target=floors.get(rival))
