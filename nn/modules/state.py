"""Loading a `state_dict` into a model: all of it, or on an error, none."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from autograd.engine.support.arrays import shape_of
from autograd.engine.support.dtypes import owned
from autograd.engine.value import Value
from autograd.errors import DataError, ShapeError
from nn.modules.parameter import UninitializedParameter

# Only `momentum=None` reads this count, and files from older or other programs lack it.
OPTIONAL = "num_batches_tracked"


class KeyMismatch(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]


def load_values(
    model: str, own: Mapping[str, Value], state_dict: Mapping[str, Any], strict: bool
) -> KeyMismatch:
    mismatch = _match_keys(model, own, state_dict, strict)
    found: dict[Value, tuple[str, Any]] = {}
    for name in filter(state_dict.__contains__, own):
        array = checked_entry(name, state_dict[name], own[name])
        first, earlier = found.setdefault(own[name], (name, array))
        if first != name and not np.array_equal(array, earlier, equal_nan=True):
            raise DataError(
                f"{first!r} and {name!r} are one tied weight in the model, but differ in the "
                "state_dict: untie them, or delete one of the two entries"
            )
    for value, (_, array) in found.items():
        if isinstance(value, UninitializedParameter) and array.size:
            value.materialize(array)
        else:
            value.data = array
    return mismatch


def checked_entry(name: str, data: object, like: Value) -> Any:
    """An entry of a state_dict as `like` would hold it, or an error that names the entry."""
    try:
        array = owned(data.raw if isinstance(data, Value) else data, like.dtype)
    except DataError as error:
        raise DataError(f"{name!r} in the state_dict: {error}") from error
    shape = shape_of(array)
    is_unsized = isinstance(like, UninitializedParameter) and not like.size
    wanted = like.shape[:-1] + shape[-1:] if is_unsized else like.shape  # any last axis will do
    if shape != wanted:
        raise ShapeError(
            f"{name!r} has shape {shape} in the state_dict, but {like.shape} in the model"
        )
    return array


def _match_keys(
    model: str, own: Mapping[str, Value], state_dict: Mapping[str, Any], strict: bool
) -> KeyMismatch:
    """The names that only one side has. A tied weight needs just one of its names."""
    if not isinstance(state_dict, Mapping):
        raise DataError(
            f"load_state_dict takes a dict of arrays, but got a {type(state_dict).__name__}: "
            "pass other.state_dict() or nn.load(path)"
        )
    for key in "model", "state_dict", "model_state_dict":
        if isinstance(state_dict.get(key), Mapping):
            raise DataError(f'load_state_dict got a whole checkpoint: pass its entry ["{key}"]')
    given = {x for name, x in own.items() if name in state_dict}
    missing = [n for n, x in own.items() if x not in given and n.split(".")[-1] != OPTIONAL]
    unexpected = [name for name in state_dict if name not in own]
    # Even with strict=False: loading nothing at all is never what was meant.
    if (strict and (missing or unexpected)) or (missing and unexpected and not given):
        fault = _prefix_fault(missing, [str(name) for name in unexpected]) or (
            f"missing keys {missing!s:.300}, unexpected keys {unexpected!s:.300}"
        )
        raise DataError(f"this state_dict does not fit {model}: {fault}")
    return KeyMismatch(missing, unexpected)


def _prefix_fault(missing: list[str], unexpected: list[str]) -> str | None:
    if prefix := _extra_prefix(unexpected, missing):
        return (
            f"its keys have the extra prefix {prefix!r}, as a wrapper such as DataParallel or "
            f"torch.compile adds. Pass {{k.removeprefix({prefix!r}): v for k, v in state.items()}}"
        )
    if prefix := _extra_prefix(missing, unexpected):
        return (
            f"its keys lack the prefix {prefix!r}. Load it into that part of the model, or pass "
            f"{{{prefix!r} + k: v for k, v in state.items()}}"
        )
    return None


def _extra_prefix(longer: list[str], shorter: Collection[str]) -> str | None:
    """What all of `longer` start with, and without which some are among `shorter`."""
    parts = longer[0].split(".") if longer else []
    for count in range(1, len(parts)):
        prefix = ".".join(parts[:count]) + "."
        if not all(name.startswith(prefix) for name in longer):
            break
        if not {name.removeprefix(prefix) for name in longer}.isdisjoint(shorter):
            return prefix
    return None
