"""Peers' environments, contenders' processes, and races between them."""

from __future__ import annotations

import itertools
import json
import os
import statistics
import subprocess
import sys
import venv
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

HERE = Path(__file__).resolve().parent
OURS = "gradwalk"
PEERS = {
    "torch": ["torch==2.13.0", "numpy", "safetensors"],
    "jax": ["jax"],
    "micrograd": ["micrograd", "numpy"],
    "hips": ["autograd"],
    "sklearn": ["scikit-learn"],
}
PYTHONS = {OURS: Path(sys.executable)}  # the interpreter of each contender that is set up
FINALISTS = 2  # how many of a contender's settings go on from the heats to the timed rounds


class Failure(Exception):
    """A contender raised an error, or contenders disagree on a result."""


class Refused(Failure):
    """gradwalk would not compile the job, which is a miss rather than a fault of the run."""


def _environment_of(peer: str) -> Path:
    """Install `peer` in an environment of its own, once, and give its interpreter."""
    home, packages = HERE.parent / ".peers" / peer, PEERS[peer]
    python = home / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    stamp = home / "installed.txt"
    if not stamp.exists() or stamp.read_text().split() != packages:
        print(f"Installing {' '.join(packages)} in {home}", file=sys.stderr)
        venv.create(home, with_pip=True, symlinks=os.name != "nt")
        subprocess.run([python, "-I", "-m", "pip", "install", "--quiet", *packages], check=True)
        stamp.write_text(" ".join(packages))
    return python


def set_up(peer: str, installed: bool) -> str:
    """Find `peer`, and give its name and version. HIPS autograd cannot live beside gradwalk."""
    python = PYTHONS[peer] = (
        PYTHONS[OURS] if installed and peer != "hips" else _environment_of(peer)
    )
    name = PEERS[peer][0].partition("==")[0]
    code = f"from importlib.metadata import version; print('{name}', version('{name}'))"
    return subprocess.check_output([python, "-I", "-c", code], text=True).strip()


@dataclass
class Entry:
    """One way for a contender to do a job: a task in `contenders/`, and its process's settings."""

    contender: str
    task: str
    arguments: dict[str, Any] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)
    setting: str = ""  # in words, for the table


@dataclass
class Finish:
    amount: float
    setting: str


class Worker:
    def __init__(self, entry: Entry) -> None:
        self.contender = entry.contender
        # Peers must not see this project, whose import name HIPS autograd shares.
        path = str(HERE.parent) if entry.contender == OURS else ""
        self.process = subprocess.Popen(
            [PYTHONS[entry.contender], HERE / "worker.py"],
            env=os.environ | {"PYTHONPATH": path} | entry.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def ask(self, *request: Any) -> Any:
        assert self.process.stdin and self.process.stdout
        print(json.dumps(request, default=asdict), file=self.process.stdin, flush=True)
        reply = json.loads(self.process.stdout.readline() or "null")
        if reply is None:
            raise Failure(f"{self.contender}'s process ended with status {self.process.wait()}")
        if "error" in reply:
            raise (Refused if reply["refused"] else Failure)(f"{self.contender}: {reply['error']}")
        return reply["result"]

    def prepare(self, entry: Entry, key: int = 0) -> list[float]:
        task = entry.task if "." in entry.task else f"with_{entry.contender}.{entry.task}"
        return list(self.ask("prepare", key, task, entry.arguments))

    def close(self) -> None:
        self.process.communicate()


def difference(outcomes: Sequence[Sequence[float]]) -> float:
    """The widest gap between the contenders' numbers: relative above 1, and absolute below."""
    table = np.array(outcomes)
    return float(np.max(np.ptp(table, axis=0) / np.maximum(1, np.abs(table[0])), initial=0))


def _check(outcomes: Sequence[Sequence[float]], tolerance: float) -> None:
    if not (gap := difference(outcomes)) <= tolerance:
        raise Failure(f"the contenders' results differ by {gap:.2g}, more than {tolerance:g}")


@dataclass
class Arena:
    """Only one process works at a time, and they take turns, so that drift falls on all alike."""

    rounds: int
    seconds: float  # of each sample
    workers: dict[str, Worker] = field(default_factory=dict)

    def worker(self, entry: Entry) -> Worker:
        key = f"{entry.contender} {entry.environment}"
        if key not in self.workers or self.workers[key].process.poll() is not None:
            self.workers[key] = Worker(entry)
        return self.workers[key]

    def race(self, teams: dict[str, list[Entry]], tolerance: float = 1e-4) -> dict[str, Finish]:
        """Each team's median under its best setting, once every setting has given one result."""
        entries = list(itertools.chain(*teams.values()))

        def sample(entry: Entry, seconds: float) -> float:
            return float(self.worker(entry).ask("sample", entries.index(entry), seconds))

        def finalists(team: list[Entry]) -> list[Entry]:
            if len(team) <= FINALISTS:
                return team
            heats = [[sample(entry, self.seconds / 2) for entry in team] for _ in range(2)]
            return [team[i] for i in np.argsort(np.min(heats, axis=0))[:FINALISTS]]

        try:
            _check([self.worker(e).prepare(e, key) for key, e in enumerate(entries)], tolerance)
            teams = {name: finalists(team) for name, team in teams.items()}
            return _take_turns(teams, lambda entry: sample(entry, self.seconds), self.rounds)
        finally:
            for entry in entries:
                self.worker(entry).ask("clear")

    def race_cold(
        self, teams: dict[str, list[Entry]], rounds: int, tolerance: float = 1e-4
    ) -> dict[str, Finish]:
        """A race in which each sample has a new process."""
        outcomes = []

        def sample(entry: Entry) -> float:
            with closing(Worker(entry)) as worker:
                outcomes.append(worker.prepare(entry))
                return float(worker.ask("sample", 0, self.seconds))

        finishes = _take_turns(teams, sample, rounds)
        _check(outcomes, tolerance)
        return finishes

    def alone_and_together(self, entry: Entry) -> tuple[float, float]:
        """The median time of one process by itself, and of the slower of two at once."""
        with closing(Worker(entry)) as first, closing(Worker(entry)) as second:
            _check([first.prepare(entry), second.prepare(entry)], 0)

            def slowest(*workers: Worker) -> float:
                with ThreadPoolExecutor() as pool:
                    return max(pool.map(lambda w: w.ask("sample", 0, 6 * self.seconds), workers))

            rounds = [(slowest(first), slowest(first, second)) for _ in range(self.rounds)]
        alone, together = np.median(rounds, axis=0)
        return alone, together

    def close(self) -> None:
        while self.workers:
            self.workers.popitem()[1].close()


def _take_turns(
    teams: dict[str, list[Entry]], sample: Callable[[Entry], float], rounds: int
) -> dict[str, Finish]:
    runners: list[tuple[str, Entry, list[float]]]
    runners = [(name, entry, []) for name, team in teams.items() for entry in team]
    for _ in range(rounds):
        for _, entry, samples in runners:
            samples.append(sample(entry))
        runners.reverse()
    best: dict[str, Finish] = {}
    for name, entry, samples in sorted(runners, key=lambda runner: statistics.median(runner[2])):
        best.setdefault(name, Finish(statistics.median(samples), entry.setting))
    return {name: best[name] for name in teams}
