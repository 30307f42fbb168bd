"""Time gradwalk beside its peers, which are installed under .peers/ on first use.

Needs `pip install -e ".[bench]"`. Exits with 1 if a contender fails or the results disagree; a
missed target is only reported. Each row's method is its docstring in rows/.
"""

import argparse
import compileall
import inspect
import random
import sys
import time
from contextlib import closing
from pathlib import Path

import report
import workloads
from arena import HERE, PEERS, Arena, Failure, set_up
from bench import Bench
from results import Result
from rows import HEADLINES, ROWS


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    for option, names, default in [("--rows", ROWS, HEADLINES), ("--contenders", PEERS, [*PEERS])]:
        text = f"any of: {', '.join(names)} (default: {', '.join(default)})"
        add(option, nargs="*", choices=names, default=default, metavar="NAME", help=text)
    add("--case", default="", metavar="TEXT", help="only the cases with this in their name")
    add("--setting", default="", metavar="TEXT", help="only the peers' settings that start so")
    add("--installed", action="store_true", help="use the peers that this Python already has")
    add("--seed", type=int, default=random.randrange(10**6), help="of the shapes (default: new)")
    add("--shapes", type=int, default=8, metavar="N", help="N small networks, and 3N of any size")
    add("--baseline", type=Path, metavar="PATH", help="also time this other checkout of gradwalk")
    add("--quick", action="store_true", help="fewer and shorter repeats, for rough figures")
    add("--page", action="store_true", help="rewrite the figures of docs/performance.md")
    options = parser.parse_args()
    if options.baseline and not (options.baseline / "autograd" / "__init__.py").is_file():
        parser.error(f"{options.baseline} is not a checkout of gradwalk: it has no autograd/")
    if options.page and (options.case or options.setting):
        parser.error("--page needs every case, and the peers at their best")
    return options


def run_row(name: str, bench: Bench) -> report.Section:
    row, _ = ROWS[name]
    title = (inspect.getdoc(row) or name).splitlines()[0]
    section, start = report.Section(title), time.perf_counter()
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
    arena = Arena(rounds=3, seconds=0.02) if options.quick else Arena(rounds=5, seconds=0.05)
    versions = [set_up(peer, options.installed) for peer in peers]
    conditions = (
        f"{report.machine(versions)}. Shapes from seed {options.seed}. "
        f"Times are medians of {arena.rounds} rounds, or of up to 3 where each needs a new process."
    )
    small = workloads.small(options.shapes, options.seed)
    of_any_size = workloads.of_any_size(3 * options.shapes, options.seed)
    drawn = [*small, *(of_any_size if "eager" in options.rows else [])]
    print(conditions, "", *(w for w in drawn if options.case in w.name), sep="\n")
    print("\nRatios are theirs over gradwalk's, so above 1× gradwalk wins.")
    choices = options.baseline, options.quick, options.seed, options.case, options.setting
    bench = Bench(arena, small, of_any_size, peers, *choices)
    with closing(arena):
        sections = [run_row(name, bench) for name in options.rows]
    if any(result.failed for section in sections for result in section.results):
        print("\nA case FAILED, so nothing is written.", file=sys.stderr)
        return 1
    if options.page:
        report.rewrite_page(sections, conditions)
    return 0


if __name__ == "__main__":
    sys.exit(main())
