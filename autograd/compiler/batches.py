"""The function and the row numbers that `over_batches` compiles a loop of."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from autograd.engine.support.scope import current_scope
from autograd.engine.value import Value
from autograd.errors import DataError


def on_rows(function: Callable[..., Any], is_ragged: bool) -> Callable[..., Any]:
    """`function`, on some rows of its arguments. Ragged batches come from `with_lengths`."""

    @functools.wraps(function, updated=())
    def gathering(batch: Any, *arrays: Any) -> Any:
        if is_ragged:
            trace: Any = current_scope().trace
            batch = trace.first_rows(batch[:-1], batch[-1]) if trace else batch[: batch[-1]]
        return function(*[array[batch] for array in arrays])

    return gathering


def with_lengths(rows: Any, lengths: Any) -> Any:
    """Each batch's row numbers, followed by how many of them count."""
    fit = lengths.shape == rows.shape[:1] and lengths.dtype.kind in "iu"
    if not (fit and 1 <= lengths.min() <= lengths.max() <= rows.shape[1]):
        raise DataError(
            f"over_batches takes a length from 1 to {rows.shape[1]} for each of its "
            f"{len(rows)} batches"
        )
    return np.concatenate([rows, lengths[:, None]], axis=1, dtype=np.intp, casting="unsafe")


def stack_of_one(x: Any) -> Any:
    return x if x is None else np.array([x.raw if isinstance(x, Value) else x])
