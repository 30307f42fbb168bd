"""Finding points on both sides of a function's kinks.

Newton's method drives one margin to zero, which lands on a kink. Each new piece beside it is a
start for further searches, which finds the kinks that only show once another has been passed.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from autograd.testing.differences import tolerance
from autograd.testing.pieces import Piece, Switch, piece_at
from autograd.testing.points import Domain, far_from, kept_inside
from autograd.testing.subject import Floats, Point, Run, Subject

# Work is counted in ops, so that a check gives the same answer on every machine.
WORK_FOR_FIRST_CROSSINGS = 60_000
WORK_FOR_COMBINATIONS = 3_000  # there can be exponentially many pieces
ELEMENTS_PER_OP = 1_000  # this many elements cost as much as one more op
ATTEMPTS = 3  # a margin that fails to reach zero this often may well have no zero
STARTS = 5  # how many random points a search should be given
NEWTON_STEPS = 25
# Distances from a kink, as parts of its own size. Neither is round, so neither hits another kink.
TOUCHING, FAR = math.exp(-26), math.exp(-1)


class Kink(NamedTuple):
    position: Floats
    normal: Floats  # the unit vector that crosses it
    size: float  # of the inputs that place it
    blur: float  # nearer than this, rounding could put a point on either side
    eps: float


class KinkSearch:
    """Moves the variables in `names`, within `domain`, starting from some ordinary points."""

    def __init__(
        self,
        subject: Subject,
        names: Sequence[str],
        starts: Sequence[Point],
        domain: Domain | None,
        rng: np.random.Generator,
    ) -> None:
        self.subject, self.names, self.starts, self.rng = subject, names, starts, rng
        self.inside = kept_inside(domain, self._flat(starts[0]).size, rng)
        self.work = 0.0
        self.max_ops = math.inf
        self.pieces: set[int] = set()
        self.paths: set[int] = set()
        self.sides: dict[Switch, Floats] = {}  # which of the three signs each element has shown
        self.kinks: dict[Switch, list[Floats]] = {}
        self.leads: dict[Switch, list[tuple[Piece, list[int]]]] = {}  # elements yet to try
        self.attempts: Counter[Switch] = Counter()
        self.failures: Counter[Switch] = Counter()

    def points(self) -> Iterator[Point]:
        """Points beside each kink that can be found, and in each piece that lies far out."""
        ordinary = list(filter(None, (self._piece(self._flat(x), x) for x in self.starts)))
        if not ordinary:
            return
        self.max_ops = 1000 + 10 * max(piece.ops for piece in ordinary)
        outward = far_from(self._flat(self.starts[0]), self.rng)
        far = list(filter(None, (self._piece(self.inside(x), self.starts[0]) for x in outward)))
        for piece in reversed([*ordinary, *far]):
            self._add_leads(piece)
        for piece in ordinary:
            self._visit(piece)
        self.work = 0
        while any(switch.is_kink for switch in self.leads) and (switch := self._next_switch()):
            for piece in self._cross(switch):
                if piece.signature not in self.pieces:
                    self._add_leads(piece)
                self._visit(piece)
                yield piece.point
        yield from (piece.point for piece in far if self._visit(piece))

    def untried(self) -> int:
        """How many kinks the search had no time for."""
        return sum(self._uncrossed(switch).sum() for switch in self.leads if self._is_due(switch))

    # What to try next

    def _add_leads(self, piece: Piece) -> None:
        for switch, signs in piece.signs.items():
            self._sides(switch, signs)
            if elements := self.rng.permutation(np.flatnonzero(np.abs(signs) == 1)).tolist():
                self.leads.setdefault(switch, []).append((piece, elements))

    def _sides(self, switch: Switch, signs: Floats) -> Floats:
        if switch not in self.sides or self.sides[switch].shape[1] != len(signs):
            self.sides[switch] = np.zeros((3, len(signs)), bool)
        return self.sides[switch]

    def _visit(self, piece: Piece) -> bool:
        """Note that this piece gets checked. True if it shows a branch that no other has."""
        is_new = piece.path not in self.paths
        self.paths.add(piece.path)
        self.pieces.add(piece.signature)
        for switch, signs in piece.signs.items():
            seen, now = self._sides(switch, signs), signs == [[-1], [0], [1]]
            is_new |= switch.is_kink and bool(np.any(now & ~seen))
            seen |= now
        return is_new

    def _uncrossed(self, switch: Switch) -> Floats:
        return np.asarray(self.sides[switch].sum(0) < 2)

    def _is_due(self, switch: Switch) -> bool:
        """Whether this is a kink that has not had its first crossing, in some element."""
        if not switch.is_kink or not self.leads[switch] or self.failures[switch] >= ATTEMPTS:
            return False
        return switch not in self.kinks or bool(self._uncrossed(switch).any())

    def _next_switch(self) -> Switch | None:
        if self.work > WORK_FOR_FIRST_CROSSINGS:
            return None
        switches = list(filter(self._is_due, self.leads))
        if not switches and self.work < WORK_FOR_COMBINATIONS:
            switches = [switch for switch, leads in self.leads.items() if leads]
        return min(switches, key=self.attempts.__getitem__, default=None)

    def _cross(self, switch: Switch) -> Iterator[Piece]:
        """Start by turns from the newest piece, to go deep, and from any piece, to go wide."""
        leads, uncrossed = self.leads[switch], self._uncrossed(switch)
        lead = int(self.rng.integers(len(leads))) if self.attempts[switch] % 2 else -1
        start, elements = leads[lead]
        element = next((i for i in elements if i < len(uncrossed) and uncrossed[i]), elements[0])
        elements.remove(element)
        if not elements:
            del leads[lead]
        self.attempts[switch] += 1
        kink = self._find(start, switch, element)
        if kink is None:
            self.failures[switch] += 1
            return
        known = self.kinks.setdefault(switch, [])
        if not any(np.allclose(kink.position, x, rtol=TOUCHING, atol=0) for x in known):
            known.append(kink.position)
            left, right = (list(self._beside(kink, side, start.point)) for side in (-1, 1))
            yield from filter(None, [*reversed(left), *right])  # the two nearest come together
        if element < len(uncrossed) and uncrossed[element] and self._uncrossed(switch)[element]:
            self.failures[switch] += 1  # the margin only touches zero

    # Finding one kink

    def _find(self, here: Piece, switch: Switch, element: int) -> Kink | None:
        def margin(piece: Piece | None) -> float:
            if piece is None or element >= len(piece.signs.get(switch, ())):
                return math.nan
            with self.subject.at(piece.point):  # the margin may be a variable itself
                return float(np.ravel(piece.margins[switch].raw)[element])

        def moved(step: Floats) -> tuple[float, Piece | None]:
            piece = self._piece(self.inside(position + step), here.point)
            return abs(margin(piece)), piece

        first, stalls, normal = abs(margin(here)), 0, None
        for _ in range(NEWTON_STEPS):
            position, distance = self._flat(here.point), abs(margin(here))
            gradient, rounding, eps = self._slope(here, switch, element)
            slope = math.hypot(*gradient[gradient != 0])
            if not 0 < slope < math.inf:
                break
            normal = gradient / slope
            if distance <= 4 * rounding:
                size = max(float(np.abs(position) @ np.abs(normal)), min(rounding / eps / slope, 1))
                return Kink(position, normal, size or 1.0, 100 * rounding / slope, eps)
            step = -margin(here) / slope * normal
            left, piece = moved(step)
            # Near a double root, or down an exponential, Newton's step is too short.
            while distance / 8 < left < distance and (longer := moved(2 * step))[0] < left:
                (left, piece), step = longer, 2 * step
            for _ in range(12):
                if left < distance:
                    break
                left, piece = moved(step := step / 6)
            stalls += left > 0.9 * distance
            if piece is None or not left < distance or stalls > ATTEMPTS:
                return None
            here = piece
        if normal is None or not abs(margin(here)) <= 1e-12 * first:
            return None
        position = self._flat(here.point)  # the margin is flat at its zero, as x³ is
        size = float(np.abs(position) @ np.abs(normal))
        return Kink(position, normal, size if size > 1e-6 else 1.0, 0.0, eps)

    def _slope(self, piece: Piece, switch: Switch, element: int) -> tuple[Floats, float, float]:
        """The gradient of one margin, its rounding error, and the precision that it works in."""
        self._charge(piece)
        with self.subject.at(piece.point):
            run = Run(Subject(lambda: piece.margins[switch], self.subject.variables))
            weights = np.zeros(run.out.shape)
            weights.flat[element] = 1
            return self._flat(run.gradients(weights)), run.rounding(weights), run.eps

    def _beside(self, kink: Kink, side: int, like: Point) -> Iterator[Piece | None]:
        """Near the kink, farther off, and in the middle of the next piece if that is narrow."""

        def at(distance: float) -> Piece | None:
            offset = side * max(distance * kink.size, kink.blur) * kink.normal
            return self._piece(self.inside(kink.position + offset), like)

        def is_adjacent(piece: Piece | None) -> bool:
            return bool(piece and adjacent and piece.signature == adjacent.signature)

        # A claim may round the place of a kink as it may round any other constant.
        near = 4 * tolerance(kink.eps)
        adjacent, close, far = at(TOUCHING), at(near), at(FAR)
        yield from (close, far)
        if adjacent is None or (is_adjacent(close) and is_adjacent(far)):
            return
        low, high = (near, FAR) if is_adjacent(close) else (TOUCHING, near)
        for _ in range(4):
            middle = math.sqrt(low * high)
            low, high = (middle, high) if is_adjacent(at(middle)) else (low, middle)
        if low > TOUCHING:
            yield at(low / 2)

    # Points as vectors

    def _flat(self, point: Point) -> Floats:
        return np.concatenate([point[name].ravel() for name in self.names])

    def _piece(self, position: Floats, like: Point) -> Piece | None:
        ends = np.cumsum([like[name].size for name in self.names])
        parts = zip(self.names, np.split(position, ends[:-1]), strict=True)
        point = like | {name: part.reshape(like[name].shape) for name, part in parts}
        piece = piece_at(self.subject, point, self.max_ops)
        self._charge(piece)
        return piece

    def _charge(self, piece: Piece | None) -> None:
        self.work += 5 + (piece.ops + piece.elements / ELEMENTS_PER_OP if piece else 0)
