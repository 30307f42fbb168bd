"""Nests: numbers, arrays and Values inside lists, tuples and dicts."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from autograd.errors import DataError

MAX_DEPTH = 100


def map_nest(function: Callable[[Any], Any], nest: Any, depth: int = 0) -> Any:
    """The same nest, with `function(leaf)` for each leaf."""
    if depth > MAX_DEPTH:
        raise DataError(f"lists, tuples and dicts are nested more than {MAX_DEPTH} deep")
    if isinstance(nest, dict):
        return {key: map_nest(function, item, depth + 1) for key, item in nest.items()}
    if not isinstance(nest, (list, tuple)):
        return function(nest)
    return rebuilt(nest, [map_nest(function, item, depth + 1) for item in nest])


def rebuilt(like: Any, items: list[Any]) -> Any:
    """A list, tuple or named tuple of the same type, with other items."""
    return type(like)(*items) if hasattr(like, "_fields") else type(like)(items)


def leaves(nest: Any) -> list[Any]:
    found: list[Any] = []
    map_nest(found.append, nest)
    return found


def refill(nest: Any, new_leaves: Iterable[Any]) -> Any:
    supply = iter(new_leaves)
    return map_nest(lambda _: next(supply), nest)


def leaves_like(nest: Any, other: Any) -> Iterator[Any]:
    """What stands in `other` where `nest` has its leaves."""
    if isinstance(nest, dict):
        if not isinstance(other, dict) or other.keys() != nest.keys():
            raise DataError(f"expected a dict with the keys {list(nest)}, but got {other!r:.60}")
        pairs = [(item, other[key]) for key, item in nest.items()]
    elif isinstance(nest, (list, tuple)):
        if not hasattr(other, "__len__") or len(other) != len(nest):
            raise DataError(f"expected {len(nest)} items, but got {other!r:.60}")
        pairs = list(zip(nest, other, strict=True))
    else:
        yield other
        return
    for pair in pairs:
        yield from leaves_like(*pair)
