"""Data sets, and a seeded way to split them."""

import copy
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd import DataError, ShapeError
from nn.data.columns import Columns, column_names, in_order
from nn.data.seeds import Seed, generator_for
from nn.tables import Array, as_rows


class Dataset:
    """Examples by number. A data set of your own needs only these two methods."""

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} must define __len__")

    def __getitem__(self, index: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __getitem__")


class TensorDataset(Dataset):
    """Arrays, lists or pandas frames of one length. Example i is row i of each.

    >>> TensorDataset([[0.0, 1.0], [2.0, 3.0]], [0, 1])[1]
    (array([2., 3.]), np.int64(1))
    """

    columns: tuple[Columns, ...] = ()  # of each array, if it came from a frame

    def __init__(self, *tensors: Any) -> None:
        if not tensors:
            raise DataError("the data set is empty: give it the inputs and the targets")
        names = [f"array {i}" for i in range(len(tensors))]
        names = ["inputs", "targets"] if len(tensors) == 2 else names
        self.tensors = tuple(map(as_rows, tensors, names))
        self.columns = tuple(map(column_names, tensors))
        if len(set(map(len, self.tensors))) > 1:
            counts = (
                f"{len(a)} rows in {name}" for a, name in zip(self.tensors, names, strict=True)
            )
            raise ShapeError(f"the lengths differ: {' and '.join(counts)}")

    def __len__(self) -> int:
        return len(self.tensors[0])

    def __getitem__(self, index: Any) -> tuple[Any, ...]:
        return tuple(array[index] for array in self.tensors)

    def __repr__(self) -> str:
        arrays = ", ".join(f"{array.dtype}{list(array.shape)}" for array in self.tensors)
        return f"{type(self).__name__}({arrays})"


class Subset(Dataset):
    """The examples of `dataset` at `indices`."""

    def __init__(self, dataset: Any, indices: Sequence[int] | Array) -> None:
        self.dataset = as_dataset(dataset)
        self.indices = np.asarray(indices)
        if self.indices.dtype == bool:  # a mask, as in `labels == 3`
            self.indices = np.arange(len(self.dataset))[self.indices]

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, index: Any) -> Any:
        return self.dataset[int(self.indices[index])]


def has_parts(example: Any) -> bool:
    """Whether it is like `(input, target)`. A list of numbers, or of such lists, is one array."""
    if not isinstance(example, list):
        return isinstance(example, tuple)
    return _differ_in_shape(example) or any(getattr(part, "ndim", 0) for part in example)


def _differ_in_shape(items: list[Any]) -> bool:
    return len(set(map(_shape_of, items))) > 1


def _shape_of(item: Any) -> tuple[int, ...]:
    if isinstance(item, (list, tuple)):
        return (len(item), *_shape_of(item[0])) if item else (0,)
    return tuple(getattr(item, "shape", ()))


def as_dataset(data: Any) -> Any:
    """`(inputs, targets)`, or a list of examples, as a data set. A data set stays as it is."""
    if isinstance(data, list) and data:
        if all(map(has_parts, data)):
            if len(set(map(len, data))) > 1:
                raise ShapeError("the examples in this list have different numbers of parts")
            return TensorDataset(*zip(*data, strict=True))
        if len(data) > 2 or not _differ_in_shape(data):  # else it can only be [inputs, targets]
            return as_rows(data, "the list of examples")
    if isinstance(data, (tuple, list)):
        return TensorDataset(*data)
    if hasattr(data, "shape"):
        return as_rows(data, "the data")
    if isinstance(data, (str, dict)) or not hasattr(data, "__getitem__"):
        raise DataError(f"expected (inputs, targets) or a data set, but got {type(data).__name__}")
    if not len(data):
        raise ShapeError(f"the data set is empty: this {type(data).__name__} has no examples")
    return data


def with_targets(data: Any) -> Any:
    """Like `as_dataset`, but a list of two arrays is `[inputs, targets]`, not two examples."""
    is_pair = isinstance(data, list) and len(data) == 2 and not all(map(has_parts, data))
    return as_dataset(tuple(data) if is_pair else data)


def columns_of(dataset: Any) -> tuple[Columns, ...]:
    if isinstance(dataset, Subset):
        return columns_of(dataset.dataset)
    return dataset.columns if isinstance(dataset, TensorDataset) else ()


def with_columns(dataset: Any, wanted: tuple[Columns, ...]) -> Any:
    """The data set, or a copy in which the columns from frames are in the order `wanted`."""
    own = columns_of(dataset)
    if own == wanted or len(own) != len(wanted):
        return dataset
    dataset = copy.copy(dataset)
    if isinstance(dataset, Subset):
        dataset.dataset = with_columns(dataset.dataset, wanted)
    else:
        dataset.tensors = tuple(map(in_order, dataset.tensors, own, wanted))
        dataset.columns = tuple(old and (new or old) for old, new in zip(own, wanted, strict=True))
    return dataset


def arrays_of(dataset: Any) -> tuple[Array, ...] | None:
    """The arrays to slice, or None if the data set has a `__getitem__` of its own."""
    is_plain = type(dataset).__getitem__ is TensorDataset.__getitem__
    return dataset.tensors if is_plain else None


def random_split(
    dataset: Any, lengths: Sequence[float], seed: Seed = None, *, generator: Seed = None
) -> list[Any]:
    """Deal the examples at random into parts of these `lengths`: counts, or fractions of 1.

    >>> train, test = random_split((np.zeros((10, 3)), np.zeros(10)), [0.8, 0.2], seed=0)
    >>> len(train), len(test)
    (8, 2)
    """
    dataset = as_dataset(dataset)
    ends = np.cumsum(_counts(lengths, len(dataset)))
    order = generator_for(generator if seed is None else seed).permutation(len(dataset))
    parts = np.split(order, ends[:-1])
    if not arrays_of(dataset):
        return [Subset(dataset, rows) for rows in parts]
    sets = [TensorDataset(*dataset[rows]) for rows in parts]
    for part in sets:
        part.columns = dataset.columns
    return sets


def _counts(lengths: Sequence[float], total: int) -> list[int]:
    if np.ndim(lengths) != 1:
        raise DataError(f"lengths lists the size of each part, as in [0.8, 0.2]; got {lengths!r}")
    if math.isclose(sum(lengths), 1):
        counts = [math.floor(fraction * total) for fraction in lengths]
        for i in range(total - sum(counts)):
            counts[i % len(counts)] += 1
    else:
        counts = [int(length) for length in lengths]
        if sum(counts) != total or counts != list(lengths):
            raise DataError(
                f"lengths must be fractions that add up to 1, or counts that add up to the "
                f"{total} examples, but got {list(lengths)}"
            )
    if min(counts) < 1:
        raise DataError(f"splitting {total} examples by {list(lengths)} leaves a part empty")
    return counts
