"""Nests: numbers, arrays and Values inside lists, tuples and dicts. `fold` is the one walk."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from autograd.errors import DataError

MAX_DEPTH = 100
Path = tuple[Any, ...]  # the keys and indices that lead from the top of a nest to one of its parts
Result = TypeVar("Result")


def is_container(x: object) -> bool:
    return isinstance(x, (list, tuple, dict))


def fold(
    nest: Any,
    leaf: Callable[[Path, Any], Result],
    branch: Callable[[Path, Any, dict[Any, Result]], Result],
    opens: Callable[[Any], bool] = is_container,
    path: Path = (),
) -> Result:
    """Combine a nest from its leaves up.

    Each leaf becomes `leaf(path, x)`. Each container becomes `branch(path, container, results)`,
    where `results` has what its items became, by key or index. `opens` says what is a container.
    """
    if not opens(nest):
        return leaf(path, nest)
    if len(path) >= MAX_DEPTH:
        raise DataError(
            f"lists, tuples and dicts are nested more than {MAX_DEPTH} deep, or one contains itself"
        )
    items = enumerate(nest) if isinstance(nest, (list, tuple)) else nest.items()
    results = {key: fold(item, leaf, branch, opens, (*path, key)) for key, item in items}
    return branch(path, nest, results)


def rebuilt(path: Path, like: Any, items: dict[Any, Any]) -> Any:
    """The `branch` that makes the same kind of container with other items."""
    if not isinstance(like, (list, tuple)):
        return items
    return type(like)(*items.values()) if hasattr(like, "_fields") else type(like)(items.values())


def map_nest(function: Callable[[Any], Any], nest: Any) -> Any:
    """The same nest, with `function(leaf)` for each leaf."""
    return fold(nest, lambda _, x: function(x), rebuilt)


def leaves_by_path(nest: Any, opens: Callable[[Any], bool] = is_container) -> dict[Path, Any]:
    found: dict[Path, Any] = {}
    fold(nest, found.__setitem__, lambda *_: None, opens)
    return found


def leaves(nest: Any) -> list[Any]:
    return list(leaves_by_path(nest).values())


def refill(nest: Any, new_leaves: Iterable[Any]) -> Any:
    """The same nest, with `new_leaves` in place of its own."""
    supply = iter(new_leaves)
    return map_nest(lambda _: next(supply), nest)


def leaves_like(nest: Any, other: Any) -> list[Any]:
    """What stands in `other` where `nest` has its leaves."""

    def match_items(path: Path, container: Any, items: dict[Any, Any]) -> Callable[[Any], Any]:
        def matched(found: Any) -> list[Any]:
            if isinstance(container, dict):
                if not isinstance(found, dict) or found.keys() != items.keys():
                    wanted = f"a dict with the keys {list(items)}"
                    raise DataError(f"expected {wanted}, but got {found!r:.60}")
            elif not hasattr(found, "__len__") or len(found) != len(items):
                raise DataError(f"expected {len(items)} items, but got {found!r:.60}")
            return [x for key, match in items.items() for x in match(found[key])]

        return matched

    # Each part of `nest` becomes a function from its counterpart to the leaves in that.
    return fold(nest, lambda *_: lambda found: [found], match_items)(other)  # type: ignore[no-any-return]
