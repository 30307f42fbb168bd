"""Choosing which kinks to cross, and from where.

Each new piece beside a kink is a start for further searches, which finds the kinks that only show
once another has been passed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from autograd.notation.numerals import Array
from autograd.testing.kinks.pieces import Region, Switch
from autograd.testing.kinks.roots import TOUCHING, Kink, Solver
from autograd.testing.running.points import far_from
from autograd.testing.running.subject import Point

STARTS = 5  # how many random points a search should be given
# Limits on the work, as `Region.cost` counts it. There can be exponentially many pieces.
WORK_FOR_NEW_KINKS = 100_000
WORK_FOR_NEW_PIECES = 8_000
FAILURES = 3  # a margin that fails to reach zero this often may well have no zero
REPEATS = 8  # when this many elements bend where another did, the rest are taken to be alike
SIGNS = np.array([[-1], [0], [1]])


@dataclass(eq=False)
class _Lead:
    """A piece to start from, and the elements of one margin that are yet to be tried from it."""

    piece: Region
    elements: list[int]
    rarity: int  # how many of its signs no random point has shown


@dataclass
class _Progress:
    """What is known of one array of margins."""

    usual: Array  # for each of the three signs, the elements that had it at a random point
    seen: Array  # the same, at any point that gets checked
    solved: Array  # the elements whose own zero has been found
    leads: list[_Lead] = field(default_factory=list)
    kinks: list[Array] = field(default_factory=list)
    sizes: set[str] = field(default_factory=set)
    attempts: int = 0
    failures: int = 0

    @property
    def wanted(self) -> Array:
        """The elements to solve for first: those that no random point has crossed, if any."""
        uncrossed = ~self.solved & (self.usual.sum(0) < 2)
        return np.asarray(uncrossed if uncrossed.any() else ~self.solved)

    @property
    def is_due(self) -> bool:
        """Whether it may have a kink that nothing has crossed yet."""
        if not self.leads or self.failures >= FAILURES:
            return False
        repeats = self.solved.sum() - len(self.sizes)
        return not self.kinks or (repeats < REPEATS and any(self.usual.sum(0)[self.wanted] < 2))


class KinkSearch:
    """Crosses kinks with the variables that `solver` moves, starting from some random points."""

    def __init__(self, solver: Solver, starts: Sequence[Point], rng: np.random.Generator) -> None:
        self.solver, self.starts, self.rng = solver, starts, rng
        self.progress: dict[Switch, _Progress] = {}
        self.known: list[Region] = []  # every piece that is a start, to bisect between
        self.signatures: set[int] = set()
        self.paths: set[int] = set()

    def points(self) -> Iterator[Point]:
        """Points beside each kink that can be found, and in each piece that lies far out."""
        solver, first = self.solver, self.starts[0]
        usual = list(filter(None, (solver.piece(solver.vector(x), x) for x in self.starts)))
        if not usual:
            return
        solver.max_ops = 1000 + 10 * max(piece.ops for piece in usual)
        outward = far_from(solver.vector(first), self.rng)
        far = list(filter(None, (solver.piece(x, first) for x in outward)))
        for piece in usual:
            self._visit(piece)
        for progress in self.progress.values():
            progress.usual = progress.seen.copy()
        for piece in reversed([*usual, *far]):
            self._start_from(piece, rarity=0)
        solver.work = 0
        while switch := self._next_switch():
            for piece in self._cross(switch):
                if piece.signature not in self.signatures:
                    self._start_from(piece, self._rarity(piece))
                self._visit(piece)
                yield piece.point
        yield from (piece.point for piece in far if self._visit(piece))

    def notes(self) -> list[str]:
        """Where the search may have missed a piece."""
        if not self.known:
            return ["the function's ops could not be watched, so no kinks were looked for"]
        hidden = sorted({place for piece in self.known for place in piece.hidden})
        notes = [
            f"kinks {place} cannot be seen, so a narrow piece may be missed" for place in hidden
        ]
        if untried := sum(np.sum(self.progress[switch].wanted) for switch in self._due()):
            notes.append(f"the function is large, and {untried} of its kinks were not crossed")
        return notes

    def _of(self, switch: Switch) -> _Progress:
        if switch not in self.progress:
            usual, seen = np.zeros((2, len(SIGNS), switch.size), bool)
            self.progress[switch] = _Progress(usual, seen, np.zeros(switch.size, bool))
        return self.progress[switch]

    def _start_from(self, piece: Region, rarity: int) -> None:
        self.known.append(piece)
        for switch, margins in piece.margins.items():
            if elements := self.rng.permutation(np.flatnonzero(np.abs(margins) > 0)).tolist():
                self._of(switch).leads.append(_Lead(piece, elements, rarity))

    def _rarity(self, piece: Region) -> int:
        return sum(int(np.sum(_signs(x) & ~self._of(s).usual)) for s, x in piece.margins.items())

    def _visit(self, piece: Region) -> bool:
        """Note that this piece gets checked. True if it takes a branch that no other has."""
        is_new = piece.path not in self.paths
        self.paths.add(piece.path)
        self.signatures.add(piece.signature)
        for switch, margins in piece.margins.items():
            progress, signs = self._of(switch), _signs(margins)
            # Far out, a margin of exactly 0 is more often rounding than a branch.
            is_new |= switch.is_kink and bool(np.any(signs & ~progress.seen & (SIGNS != 0)))
            progress.seen |= signs
        return is_new

    def _due(self) -> list[Switch]:
        return [s for s, progress in self.progress.items() if s.is_kink and progress.is_due]

    def _next_switch(self) -> Switch | None:
        if self.solver.work > WORK_FOR_NEW_KINKS or not any(s.is_kink for s in self.progress):
            return None
        switches = self._due()
        if not switches and self.solver.work < WORK_FOR_NEW_PIECES:
            switches = [switch for switch, progress in self.progress.items() if progress.leads]
        return min(switches, key=lambda switch: self.progress[switch].attempts, default=None)

    def _cross(self, switch: Switch) -> list[Region]:
        """The pieces beside one more kink, in order across it."""
        progress = self.progress[switch]
        start, element = self._take_lead(progress)
        kink = self._solve(start, switch, element)
        if kink is None:
            progress.failures += 1
            return []
        progress.solved[element] = True
        progress.sizes.add(f"{kink.size:.9g}")
        position = self.solver.vector(kink.point)
        if any(np.allclose(position, x, rtol=TOUCHING, atol=0) for x in progress.kinks[-20:]):
            return []
        progress.kinks.append(position)
        left, right = (list(self.solver.beside(kink, side)) for side in (-1, 1))
        return list(filter(None, [*reversed(left), *right]))

    def _take_lead(self, progress: _Progress) -> tuple[Region, int]:
        """Start from the rarest piece, so as to meet many conditions at once."""
        leads, wanted = progress.leads, progress.wanted
        lead = max(reversed(leads), key=lambda lead: lead.rarity)
        progress.attempts += 1
        element = next((i for i in lead.elements if wanted[i]), lead.elements[0])
        lead.elements.remove(element)
        if not lead.elements:
            leads.remove(lead)
        return lead.piece, element

    def _solve(self, start: Region, switch: Switch, element: int) -> Kink | None:
        if kink := self.solver.newton(start, switch, element):
            return kink
        margin = start.margin(switch, element)
        across = (x for x in reversed(self.known) if x.margin(switch, element) * margin < 0)
        there = next(across, None)
        return self.solver.bisect(start, there, switch, element) if there else None


def _signs(margins: Array) -> Array:
    return np.asarray(np.sign(margins) == SIGNS)
