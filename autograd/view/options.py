"""Reading the options that pictures and walkthroughs share."""

from collections.abc import Iterable, Iterator, Mapping, ValuesView
from pathlib import Path
from typing import Any, TypeVar

from autograd import atomic
from autograd.engine.value import Value
from autograd.errors import DataError
from autograd.notation.variables import ModuleLike

# One or several Values or modules, or their names.
Chosen = Value | ModuleLike | str | Iterable[Value | ModuleLike | str] | None
Writer = TypeVar("Writer")


def listed(chosen: Chosen) -> list[Any]:
    if chosen is None:
        return []
    return (
        list(chosen) if isinstance(chosen, (list, tuple, set, Iterator, ValuesView)) else [chosen]
    )


def check_choice(option: str, given: object, choices: Iterable[object]) -> None:
    if given not in (choices := list(choices)):
        raise DataError(f"{option} is one of {', '.join(map(repr, choices))}; got {given!r}")


def writer_for(path: atomic.PathLike, formats: Mapping[str, Writer]) -> Writer:
    """The format that the extension names. A bad path fails here, before any slow work."""
    extension = Path(path).suffix.lower()
    if extension not in formats:
        cause = f"{extension} is not a known format" if extension else "it has no extension"
        raise DataError(f"cannot save to {path}: {cause}; use one of {', '.join(formats)}")
    atomic.destination(path)
    return formats[extension]
