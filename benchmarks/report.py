"""The results as terminal text, as Markdown and as a chart."""

from __future__ import annotations

import os
import platform
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import threadpoolctl
from results import Result, times

COLUMNS = {
    "case": "<26",
    "gradwalk": ">10",
    "against": "<13",
    "theirs": ">9",
    "ratio": ">7",
    "target": ">10",
    "verdict": "<7",
    "note": "",
}
BLUE, ORANGE, INK = "#56a0d3", "#e69f00", "#222222"


@dataclass
class Section:
    title: str
    method: str
    results: list[Result] = field(default_factory=list)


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


def _table(rows: list[dict[str, str]]) -> str:
    columns = [column for column in rows[0] if any(row[column] for row in rows)]
    rules = ["---:" if ">" in COLUMNS.get(column, "") else "---" for column in columns]
    body = [[row[column].replace("|", r"\|") for column in columns] for row in rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [columns, rules, *body])


def markdown(sections: list[Section], preamble: str) -> str:
    """Each row's method and figures, under a table of its targets."""
    parts = [preamble]
    headlines = [
        {"row": section.title} | result.cells() | {"note": ""}
        for section in sections
        for result in section.results
        if result.verdict
    ]
    if headlines:
        parts += ["## Targets", _table(headlines)]
    for section in sections:
        parts += [f"## {section.title}", section.method]
        if details := [result.cells() for result in section.results if not result.verdict]:
            parts.append(_table(details))
        settings = [f"{r.against} ({r.note})" for r in section.results if r.target and r.note]
        if settings:
            parts.append(f"Best settings: {'; '.join(settings)}.")
    return "\n\n".join(parts) + "\n"


def chart(sections: list[Section], path: Path) -> None:
    """A bar for each headline ratio, with the cases behind it as dots and its target as a tick."""
    from matplotlib.figure import Figure  # slow to import, and needed only here

    bars = [
        (section.title + ("" if r.spread else f": {r.case}") + f"\nagainst {r.against}", r.ratio, r)
        for section in sections
        for r in section.results
        # A target below 1 is an allowance, which would read as a loss among these bars.
        if r.ratio and (r.spread or (r.ours and (r.target or 0) >= 1))
    ]
    figure = Figure(figsize=(8.5, 1.3 + 0.42 * len(bars)), layout="constrained")
    axes = figure.subplots()
    for y, (_, ratio, result) in enumerate(bars):
        missed, spread = result.verdict == "missed", result.spread
        color, label = (ORANGE, "target missed") if missed else (BLUE, "ratio, or geometric mean")
        axes.barh(y, ratio - 1, left=1, height=0.6, color=color, label=label)
        axes.plot(spread, [y] * len(spread), "o", color=INK, ms=3, alpha=0.6, label="one case")
        if result.target:
            axes.plot(result.target, y, "|", color=INK, ms=20, mew=2, label="target")
        place = axes.get_yaxis_transform()
        axes.text(1.01, y, times(ratio), transform=place, va="center", weight="bold")
    axes.axvline(1, color=INK, linewidth=0.8)
    axes.set_xscale("log")
    axes.set_xlabel("their time or memory ÷ gradwalk's: right of 1×, gradwalk wins")
    axes.xaxis.set_major_formatter(lambda ratio, _: times(ratio))
    axes.tick_params(axis="x", which="minor", labelbottom=False)
    axes.set_yticks(range(len(bars)), [label for label, *_ in bars], fontsize=9)
    axes.invert_yaxis()
    axes.use_sticky_edges = False
    axes.spines[["top", "right"]].set_visible(False)
    handles, labels = axes.get_legend_handles_labels()
    legend = dict(zip(labels, handles, strict=True))
    figure.legend(legend.values(), legend, loc="outside upper right", ncols=4, frameon=False)
    figure.savefig(path)
