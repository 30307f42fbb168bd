"""One line of the benchmark's table, and how it reads."""

from __future__ import annotations

from dataclasses import dataclass, field

BASELINE = "baseline"  # another checkout of gradwalk
# What gradwalk is set against, other than its peers.
OUR_OWN = "eager", "compile=False", "one alone", "linear growth", "native"
EAGER, UNCOMPILED, ALONE, LINEAR, NATIVE = OUR_OWN
UNITS: dict[str, list[tuple[float, str]]] = {
    "s": [(1, "s"), (1e-3, "ms"), (1e-6, "µs")],
    "B": [(1e9, "GB"), (1e6, "MB"), (1e3, "KB"), (1, "B")],
    "": [(1, "")],
}


@dataclass
class Result:
    case: str
    ours: float | None = None
    against: str = ""
    theirs: float | None = None
    unit: str = "s"
    ratio: float | None = None  # theirs over ours, so above 1 gradwalk wins
    target: float | None = None  # the least that `ratio` should be
    floor: float | None = None  # the least that each ratio behind a mean should be
    limit: float | None = None  # the most that `ours` should be
    note: str = ""
    failed: bool = False  # nothing was measured, or the contenders disagree
    refused: bool = False  # gradwalk would not compile it
    spread: list[float] = field(default_factory=list)  # the ratios behind a mean

    @property
    def verdict(self) -> str:
        if self.failed:
            return "FAILED"
        if self.refused:
            return "refused"
        if self.target is not None and self.ratio is not None:
            return "met" if self.ratio >= self.target else "missed"
        if self.limit is not None and self.ours is not None:
            return "met" if self.ours <= self.limit else "missed"
        return ""

    def cells(self) -> dict[str, str]:
        at_least = self.target and f"≥ {times(self.target)}"
        at_most = self.limit and f"≤ {self._amount(self.limit)}"
        return {
            "case": self.case,
            "gradwalk": self._amount(self.ours),
            "against": self.against,
            "theirs": self._amount(self.theirs),
            "ratio": times(self.ratio) if self.ratio else "",
            "target": at_least or at_most or "",
            "verdict": self.verdict,
            "note": self.note,
        }

    def _amount(self, amount: float | None) -> str:
        if amount is None:
            return ""
        scales = UNITS[self.unit]
        scale, name = next((s for s in scales if abs(amount) >= s[0]), scales[-1])
        return f"{_rounded(amount / scale)} {name}".strip()


def _rounded(number: float) -> str:
    return f"{float(f'{number:.3g}'):,g}"


def times(ratio: float) -> str:
    return f"{_rounded(ratio)}×"
