"""Solving for a kink: a point at which one margin is zero."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from autograd.notation.numerals import Array
from autograd.testing.gradients.differences import tolerance
from autograd.testing.kinks.pieces import Region, Switch, piece_at
from autograd.testing.running.points import Domain, kept_inside
from autograd.testing.running.subject import ForwardPass, Point, Subject

NEWTON_STEPS = 20
STALLS = 3  # Newton's method gives up after this many steps that hardly help
BISECTIONS = 60
# Distances from a kink, as parts of its own size. Neither is round, so neither hits another kink.
TOUCHING, FAR = math.exp(-26), math.exp(-1)


class Kink(NamedTuple):
    point: Point
    normal: Array  # the unit vector that crosses it
    size: float  # of the inputs that place it
    blur: float  # nearer than this, rounding could put a point on either side
    eps: float


class Solver:
    """Moves the variables in `names` as one vector, within `domain`, and counts its `work`."""

    def __init__(
        self,
        subject: Subject,
        names: Sequence[str],
        domain: Domain | None,
        rng: np.random.Generator,
    ) -> None:
        self.subject, self.names = subject, names
        self.inside = kept_inside(domain, self.vector(subject.point).size, rng)
        self.work = 0.0
        self.max_ops = math.inf

    def vector(self, point: Point) -> Array:
        return np.concatenate([point[name].ravel() for name in self.names])

    def piece(self, position: Array, like: Point) -> Region | None:
        """The piece at `position`. The variables that do not move are as in `like`."""
        ends = np.cumsum([like[name].size for name in self.names])
        parts = zip(self.names, np.split(self.inside(position), ends[:-1]), strict=True)
        point = like | {name: part.reshape(like[name].shape) for name, part in parts}
        piece = piece_at(self.subject, point, self.max_ops)
        self.work += piece.cost if piece else 1
        return piece

    def newton(self, here: Region, switch: Switch, element: int) -> Kink | None:
        """Follow the margin's gradient to zero. None if it is flat, or stops short."""

        def moved(step: Array) -> tuple[float, Region | None]:
            piece = self.piece(position + step, here.point)
            return abs(piece.margin(switch, element)) if piece else math.nan, piece

        stalls = 0
        for _ in range(NEWTON_STEPS):
            position, margin = self.vector(here.point), here.margin(switch, element)
            gradient, rounding, eps = self._slope(here, switch, element)
            slope, distance = math.hypot(*gradient[gradient != 0]), abs(margin)
            if not 0 < slope < math.inf:
                return None
            normal = gradient / slope
            if distance <= 4 * rounding:
                size = max(_size(position, normal), min(rounding / eps / slope, 1))
                return Kink(here.point, normal, size or 1.0, 100 * rounding / slope, eps)
            step = -margin / slope * normal
            left, piece = moved(step)
            # Near a double root, or down an exponential, Newton's step is too short.
            while distance / 8 < left < distance and (longer := moved(2 * step))[0] < left:
                (left, piece), step = longer, 2 * step
            for _ in range(12):
                if left < distance:
                    break
                left, piece = moved(step := step / 6)
            stalls += left > 0.9 * distance
            if piece is None or not left < distance or stalls > STALLS:
                return None
            here = piece
        return None

    def bisect(self, here: Region, there: Region, switch: Switch, element: int) -> Kink | None:
        """Find where the margin changes its sign between two pieces. This needs no gradient."""
        sign = np.sign(here.margin(switch, element))
        low, high = self.vector(here.point), self.vector(there.point)
        for _ in range(BISECTIONS):
            if np.allclose(low, high, rtol=TOUCHING / 10, atol=0):
                break
            # The geometric mean crosses many orders of magnitude in a few steps.
            geometric = np.sign(low) * np.sqrt(np.abs(low * high))
            middle = np.where(low * high > 0, geometric, (low + high) / 2)
            if (piece := self.piece(middle, here.point)) is None:
                return None
            if np.sign(piece.margin(switch, element)) == sign:
                low, here = middle, piece
            else:
                high = middle
        step = np.where(np.isfinite(low), high - low, 0)
        if not step.any():
            return None
        normal, eps = step / math.hypot(*step), self._slope(here, switch, element)[2]
        size = _size(low, normal)
        size = size if math.hypot(*step) < TOUCHING * size else 1.0  # or else the kink is at 0
        return Kink(here.point, normal, size, 1000 * eps * size, eps)

    def beside(self, kink: Kink, side: int) -> Iterator[Region | None]:
        """Near the kink, farther off, and inside the next piece if that is narrow."""

        def at(distance: float) -> Region | None:
            offset = side * max(distance * kink.size, kink.blur) * kink.normal
            return self.piece(self.vector(kink.point) + offset, kink.point)

        def is_adjacent(piece: Region | None) -> bool:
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
        yield at(max(low / 2, TOUCHING))

    def _slope(self, piece: Region, switch: Switch, element: int) -> tuple[Array, float, float]:
        """The gradient of one margin, its rounding error, and the precision that it works in."""
        self.work += piece.cost
        with self.subject.at(piece.point):
            run = ForwardPass(Subject(lambda: piece.nodes[switch], self.subject.variables))
            weights = run.only(element)
            return self.vector(run.gradients(weights)), run.rounding(weights), run.eps


def _size(position: Array, normal: Array) -> float:
    return float(np.nansum(np.abs(position * normal)))
