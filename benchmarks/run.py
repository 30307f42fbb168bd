"""Time gradwalk beside its peers, which are installed under .peers/ on first use.

Needs `pip install -e ".[bench]"`. Exits with 1 if a contender fails or the results disagree; a
missed target is only reported.
"""

import argparse
import compileall
import inspect
import sys
import time
from contextlib import closing
from pathlib import Path

import report
from arena import HERE, PEERS, Arena, Failure, set_up
from bench import Bench
from results import Result
from rows import ROWS
from workloads import LARGE, SMALL, generated

WORKLOADS = {workload.name: workload for workload in [*SMALL, LARGE]}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    choices = {"--rows": [*ROWS], "--workloads": [*WORKLOADS], "--contenders": [*PEERS]}
    for option, names in choices.items():
        text = f"any of: {', '.join(names)} (default: all)"
        add(option, nargs="*", choices=names, default=names, metavar="NAME", help=text)
    add("--random", type=int, default=0, metavar="N", help="add N generated small workloads")
    add("--seed", type=int, default=0, help="the seed of those workloads")
    add("--quick", action="store_true", help="fewer and shorter repeats, for rough figures")
    add("--markdown", type=Path, metavar="FILE", help="write the tables and the method")
    add("--chart", type=Path, metavar="FILE", help="write the chart, as SVG or PNG")
    options = parser.parse_args()
    for path in filter(None, [options.markdown, options.chart]):
        if not path.parent.is_dir():
            parser.error(f"there is no folder {path.parent}")
    return options


def run_row(name: str, bench: Bench) -> report.Section:
    row, _ = ROWS[name]
    title, _, method = (inspect.getdoc(row) or "").partition("\n\n")
    section, start = report.Section(title, method), time.perf_counter()
    print(f"\n{title}\n{report.line({column: column for column in report.COLUMNS})}")

    def add(result: Result) -> None:
        section.results.append(result)
        print(report.line(result.cells()), flush=True)

    try:
        for result in row(bench):
            add(result)
    except Failure as failure:
        add(Result("set-up", note=str(failure), failed=True))
    print(f"({time.perf_counter() - start:.0f} s)")
    return section


def main() -> int:
    options = parse()
    for package in ("autograd", "nn"):  # as pip does for the peers, or imports would time parsing
        compileall.compile_dir(HERE.parent / package, quiet=1)
    peers = [p for p in options.contenders if any(p in ROWS[row][1] for row in options.rows)]
    arena = Arena(rounds=3, seconds=0.02) if options.quick else Arena(rounds=7, seconds=0.05)
    preamble = (
        f"{report.machine([set_up(peer) for peer in peers])}.\n\n"
        "Ratios are theirs over gradwalk's, so above 1× gradwalk wins. Times are medians of "
        f"{arena.rounds} interleaved rounds, or of up to 3 where each needs a new process."
    )
    extra = generated(options.random, options.seed)
    print(preamble, *extra, sep="\n")
    bench = Bench(arena, [WORKLOADS[w] for w in options.workloads] + extra, peers, options.quick)
    with closing(arena):
        sections = [run_row(name, bench) for name in options.rows]
    if options.markdown:
        options.markdown.write_text(report.markdown(sections, preamble), encoding="utf-8")
    if options.chart:
        report.chart(sections, options.chart)
    return any(result.failed for section in sections for result in section.results)


if __name__ == "__main__":
    sys.exit(main())
