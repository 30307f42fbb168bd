"""A contender's process. It builds trials and times them on request, in lines of JSON."""

from __future__ import annotations

import faulthandler
import importlib
import json
import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from workloads import Table, Workload

PATIENCE = 300  # seconds for one request, after which the process shows its stack and ends


@dataclass
class Trial:
    """Something ready to be measured, and numbers from it on which contenders must agree."""

    sample: Callable[[float], float]  # measures for about so many seconds
    outcome: list[float] = field(default_factory=list)


def timed(run: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = run()
    return time.perf_counter() - start, result


def repeated(run: Callable[[], Any], outcome: Any = (), steps: int = 1) -> Trial:
    """A trial of the seconds per step, where each `run()` takes `steps` steps."""

    def sample(seconds: float) -> float:
        runs, start = 0, time.perf_counter()
        while True:
            run()
            runs += 1
            if (elapsed := time.perf_counter() - start) >= seconds:
                return elapsed / (runs * steps)

    return Trial(sample, [float(x) for x in outcome])


def measured(amount: float, outcome: Any = ()) -> Trial:
    """A trial of what can be measured only once in a process."""
    return Trial(lambda _: amount, [float(x) for x in outcome])


def settle() -> None:
    """Wait until idle thread pools stop spinning, or they would slow the next contender."""
    for _ in range(50):
        before = time.process_time()
        time.sleep(0.01)
        if time.process_time() - before < 0.001:
            return


def serve() -> None:
    replies, sys.stdout = sys.stdout, sys.stderr
    trials: dict[int, Trial] = {}

    def prepare(key: int, task: str, arguments: dict[str, Any]) -> list[float]:
        module, function = task.split(".")
        build = getattr(importlib.import_module(f"contenders.{module}"), function)
        if "workload" in arguments:
            arguments["workload"] = Workload(**arguments["workload"])
        if "table" in arguments:
            arguments["table"] = Table(**arguments["table"])
        trials[key] = build(**arguments)
        if (workload := arguments.get("workload")) and workload.has_dropout:
            # Each library draws masks of its own, so they are compared with dropout off.
            return build(**arguments | {"workload": workload.without_dropout()}).outcome
        return trials[key].outcome

    actions: dict[str, Callable[..., Any]] = {
        "prepare": prepare,
        "sample": lambda key, seconds: trials[key].sample(seconds),
        "clear": trials.clear,
    }
    for line in sys.stdin:
        action, *arguments = json.loads(line)
        faulthandler.dump_traceback_later(PATIENCE, exit=True)
        try:
            reply = {"result": actions[action](*arguments)}
        except Exception as error:
            refused = any(kind.__name__ == "CompileError" for kind in type(error).__mro__)
            if not refused:
                traceback.print_exc()
            reply = {"error": f"{type(error).__name__}: {error}", "refused": refused}
        faulthandler.cancel_dump_traceback_later()
        settle()
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    serve()
