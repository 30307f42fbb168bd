"""The live pages, in a browser."""

from __future__ import annotations

from bench import Bench, Results
from entries import our_task
from results import NATIVE
from workloads import PLAYGROUND


def step(bench: Bench) -> Results:
    """A step in WebAssembly

    2-16-16-1 on 100 points with Adam, in headless Chromium. Each step copies its batch in. It
    should take at most 4 times as long as the native step.
    """
    ours = our_task("in_browser.steps", workload=PLAYGROUND)
    teams = {NATIVE: [our_task("steps", workload=PLAYGROUND, compiled=True)]}
    return bench.compare(PLAYGROUND.name, ours, teams, targets={NATIVE: 1 / 4})


def edit(bench: Bench) -> Results:
    """An edit on the stepper

    The time from typing a number until the page is laid out again, in headless Chromium, at the
    step where that takes longest. It should fit in one frame of 60 a second.
    """
    for case, widths, level in [
        ("a neuron", [2, 1], "op"),
        ("2-4-4-1, as a network", [2, 4, 4, 1], "network"),
        ("2-4-4-1, op by op", [2, 4, 4, 1], "op"),
    ]:
        ours = our_task("in_browser.edits", widths=widths, level=level)
        yield from bench.compare(case, ours, {}, cold_rounds=3, limit=1 / 60)


def frames(bench: Bench) -> Results:
    """A frame of the playground

    The mean time from one redraw to the next while it trains at top speed, in headless Chromium.
    Only redraws with new weights count, and there should be 30 a second. All cases but the first
    are near the playground's limits of size.
    """
    for case, widths, examples, batch_size in [
        ("2-16-16-1, 200 points", [2, 16, 16, 1], 200, 32),
        ("2-136-136-1, 5,000 points", [2, 136, 136, 1], 5000, 32),
        ("the same in one batch", [2, 136, 136, 1], 5000, 5000),
        ("30 layers of 24, 5,000 points", [2, *[24] * 30, 1], 5000, 32),
        ("48-116-116-1, 5,000 examples", [48, 116, 116, 1], 5000, 32),
    ]:
        ours = our_task(
            "in_browser.frames", widths=widths, examples=examples, batch_size=batch_size
        )
        yield from bench.compare(case, ours, {}, cold_rounds=3, limit=1 / 30)
