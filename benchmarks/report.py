"""The results as terminal text, and as the chart and the tables of docs/performance.md."""

from __future__ import annotations

import os
import platform
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import threadpoolctl
from results import BASELINE, OUR_OWN, Result, times

COLUMNS = {
    "case": "<44",
    "gradwalk": ">10",
    "against": "<13",
    "theirs": ">9",
    "ratio": ">7",
    "target": ">10",
    "verdict": "<7",
    "note": "",
}
WORST = 3  # how many of a row's lost cases the page names
BLUE, ORANGE, INK = "#56a0d3", "#e69f00", "#222222"
PAGE = Path(__file__).resolve().parents[1] / "docs" / "performance.md"
CHART = "images/performance.svg"
START, END = "<!-- written by benchmarks/run.py --page -->", "<!-- end of what it writes -->"


@dataclass
class Section:
    title: str
    results: list[Result] = field(default_factory=list)

    @property
    def against_peers(self) -> list[Result]:
        return [result for result in self.results if result.ratio and result.against != BASELINE]

    def headlines(self) -> list[tuple[str, Result]]:
        """The means, or every case if there are none, each with its label."""
        means = [(self.title, result) for result in self.against_peers if result.spread]
        return means or [(f"{self.title}, {result.case}", result) for result in self.against_peers]

    def losses(self) -> dict[str, list[Result]]:
        """The cases that each peer wins, the widest gap first."""
        losses: dict[str, list[Result]] = {}
        for result in sorted(self.against_peers, key=lambda result: result.ratio):
            if result.ours and result.ratio < 1 and result.against not in OUR_OWN:
                losses.setdefault(result.against, []).append(result)
        return losses


def machine(peers: list[str]) -> str:
    cpuinfo = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", cpuinfo.read_text() if cpuinfo.exists() else "")
    parts = [f"{name[1] if name else platform.processor()}, {os.cpu_count()} CPUs"]
    parts += [
        f"{blas['internal_api']} {blas['version']} ({blas.get('architecture', 'unnamed')} kernel, "
        f"threads: {blas['num_threads']})"
        for blas in threadpoolctl.threadpool_info()
        if blas["user_api"] == "blas"
    ]
    versions = [f"Python {platform.python_version()}", f"numpy {np.__version__}", *peers]
    return "; ".join([*parts, ", ".join(versions)])


def line(cells: dict[str, str]) -> str:
    return "  ".join(format(cells[column], spec) for column, spec in COLUMNS.items()).rstrip()


def rewrite_page(sections: list[Section], conditions: str) -> None:
    """Replace the chart, and the part of the page between its two markers."""
    before, rest = PAGE.read_text(encoding="utf-8").split(START)
    _, after = rest.split(END)
    headlines = [headline for section in sections for headline in section.headlines()]
    chart(headlines, PAGE.parent / CHART)
    parts = [
        f"![The ratios of the table below, with a dot for each case]({CHART})",
        _table(headlines),
        conditions,
        "## Where a peer wins",
        _losses(sections) or "In no case of this run.",
    ]
    PAGE.write_text("\n\n".join([before + START, *parts, END + after]), encoding="utf-8")


def _table(headlines: list[tuple[str, Result]]) -> str:
    lines = ["| job | against | ratio | cases |", "| --- | --- | ---: | --- |"]
    for label, result in headlines:
        spread = result.spread
        cases = f"{len(spread)}, from {times(min(spread))} to {times(max(spread))}" if spread else 1
        lines.append(f"| {label} | {result.against} | {times(result.ratio)} | {cases} |")
    return "\n".join(lines)


def _losses(sections: list[Section]) -> str:
    return "\n".join(
        f"- **{section.title}**, against {peer}: "
        + "; ".join(f"{result.case} ({times(result.ratio)})" for result in results[:WORST])
        + (f"; and {len(results) - WORST} closer ones." if results[WORST:] else ".")
        for section in sections
        for peer, results in section.losses().items()
    )


def chart(headlines: list[tuple[str, Result]], path: Path) -> None:
    """A bar for each ratio, with the cases behind a mean as dots."""
    from matplotlib.figure import Figure  # slow to import, and needed only here

    figure = Figure(figsize=(9, 0.8 + 0.28 * len(headlines)), layout="constrained")
    axes = figure.subplots()
    for y, (_, result) in enumerate(headlines):
        ratio, spread = result.ratio, result.spread
        axes.barh(y, ratio - 1, left=1, height=0.6, color=BLUE if ratio >= 1 else ORANGE)
        axes.plot(spread, [y] * len(spread), "o", color=INK, ms=3, alpha=0.6)
        place = axes.get_yaxis_transform()
        axes.text(1.01, y, times(ratio), transform=place, va="center", weight="bold")
    axes.axvline(1, color=INK, linewidth=0.8)
    axes.set_xscale("log")
    axes.set_xlabel("right of 1×, gradwalk wins; a dot is one case")
    axes.xaxis.set_major_formatter(lambda ratio, _: times(ratio))
    axes.tick_params(axis="x", which="minor", labelbottom=False)
    labels = [f"{label} vs {result.against}" for label, result in headlines]
    axes.set_yticks(range(len(labels)), labels, fontsize=9)
    axes.invert_yaxis()
    axes.use_sticky_edges = False
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)
