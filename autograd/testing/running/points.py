"""Where a check draws its points from: a domain, or the surroundings of the inputs."""

import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np

from autograd.errors import DataError
from autograd.notation.numerals import Array
from autograd.testing.running.subject import Point

Interval = tuple[float, float]
Domain = str | Interval
Draw = Callable[[Array, Array], Array]  # new numbers, from the old ones and normal noise

DOMAINS = {
    "real": [(0.0, 10.0), (-10.0, 0.0)],
    "positive": [(1e-3, 10.0)],
    "nonnegative": [(0.0, 10.0)],
    "nonzero": [(1e-3, 10.0), (-10.0, -1e-3)],
    "probability": [(1e-3, 0.999)],
    "unit": [(-0.999, 0.999)],
}


def intervals(domain: Domain) -> list[Interval]:
    found = DOMAINS.get(domain, []) if isinstance(domain, str) else [domain]
    if not found or not all(-math.inf < low <= high < math.inf for low, high in found):
        raise DataError(
            f"a domain is a finite (low, high) or one of {', '.join(DOMAINS)}, not {domain!r}"
        )
    return found


def points_in(domain: Domain, like: Point, rng: np.random.Generator) -> Iterator[Point]:
    """Endless points with the shapes of `like`."""
    ends = np.array(intervals(domain))

    def draw(x: Array) -> Array:
        chosen = ends[rng.integers(len(ends), size=x.shape)]
        return np.asarray(rng.uniform(chosen[..., 0], chosen[..., 1]))

    return ({name: draw(x) for name, x in like.items()} for _ in itertools.count())


def near(x: Array, noise: Array) -> Array:
    """Numbers with the same signs and about the same sizes, so likely in the same domain."""
    return np.where(x == 0, noise / 2, x * np.exp(noise / 2))


def moved(point: Point, draw: Draw, rng: np.random.Generator) -> Point:
    return {
        name: np.where(np.isfinite(x), draw(x, np.asarray(rng.normal(size=x.shape))), x)
        for name, x in point.items()
    }


def points_around(point: Point, rng: np.random.Generator) -> Iterator[Point]:
    """Endless random points. By turns they are near this one, of its size, near 0, and near ±8."""

    def size(x: Array) -> float:
        return float(np.abs(x[np.isfinite(x)]).sum() / max(x.size, 1)) or 1.0

    draws: list[Draw] = [
        near,
        lambda x, noise: size(x) * noise,
        lambda x, noise: 2 * noise,
        # Only single numbers go this far: products of such arrays would saturate a network.
        lambda x, noise: 2 * noise if x.shape else 6 + 4 * np.abs(noise),
        lambda x, noise: 2 * noise if x.shape else -6 - 4 * np.abs(noise),
    ]
    return (moved(point, draw, rng) for draw in itertools.cycle(draws))


def far_from(x: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Numbers of both signs and of every size, the least extreme first."""
    for exponent, sign in itertools.product((1, 2, -2, 3, 4, -4, 6, -7, 9, -15, 18, -60), (1, -1)):
        yield np.where(np.isfinite(x), sign * 10.0**exponent * rng.uniform(1, 2, x.shape), x)


def kept_inside(
    domain: Domain | None, size: int, rng: np.random.Generator
) -> Callable[[Array], Array]:
    """A function that moves a vector to the nearest point just inside the domain."""
    if domain is None:
        return lambda x: x
    low, high = np.array(intervals(domain)).T[..., None]

    def inset(end: Array) -> Array:
        """An end is often a kink. Each element stops at its own distance, so that none tie."""
        scale = np.minimum(high - low, np.where(end == 0, 1e-6, np.abs(end)))
        return np.asarray(1e-6 * scale * rng.uniform(1, 2, size))

    low, high = low + inset(low), high - inset(high)

    def nearest(x: Array) -> Array:
        options = np.clip(x, low, high)
        return np.asarray(options[np.abs(options - x).argmin(0), np.arange(size)])

    return nearest
