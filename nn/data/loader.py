"""Batches."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from autograd import ShapeError
from nn.checks import whole
from nn.data.seeds import Seed, generator_for
from nn.data.sets import arrays_of, as_dataset, has_parts
from nn.tables import Array, as_rows


class DataLoader:
    """Each loop over a loader is one epoch. A batch is a tuple of fresh NumPy arrays.

    `generator` is PyTorch's name for `seed`. `num_workers` and `pin_memory` have no effect:
    slicing a whole batch is quicker than handing it from one process to another.

    >>> [y.tolist() for x, y in DataLoader((np.eye(3), [7, 8, 9]), batch_size=2)]
    [[7, 8], [9]]
    """

    def __init__(
        self,
        dataset: Any,
        batch_size: int = 1,
        shuffle: bool = False,
        *,
        drop_last: bool = False,
        seed: Seed = None,
        generator: Seed = None,
        num_workers: int = 0,
        pin_memory: bool = False,
    ) -> None:
        self.dataset = as_dataset(dataset)
        self.batch_size = whole("batch_size", batch_size)
        self.shuffle = shuffle
        self.drop_last = drop_last
        seed = generator if seed is None else seed
        self.generator = None if seed is None else generator_for(seed)
        if not len(self):
            raise ShapeError(
                f"drop_last leaves no batch: batch_size is {batch_size}, and the data set has "
                f"{len(self.dataset)} examples"
            )

    def __len__(self) -> int:
        full, rest = divmod(len(self.dataset), self.batch_size)
        return full + bool(rest and not self.drop_last)

    def order(self, epochs: int) -> Array:
        """For each of the next epochs, the numbers of the examples in the order of their use."""
        order = np.empty((epochs, len(self.dataset)), np.int64)
        order[:] = np.arange(len(self.dataset))
        if self.shuffle:
            generator_for(self.generator).permuted(order, axis=1, out=order)
        return order[:, : len(self) * self.batch_size]

    def _plain_arrays(self) -> tuple[Array, ...] | None:
        """The arrays to slice, or None if the loader or its data set makes its own batches."""
        return arrays_of(self.dataset) if type(self).__iter__ is DataLoader.__iter__ else None

    def __iter__(self) -> Iterator[Any]:
        order, arrays = self.order(1)[0], arrays_of(self.dataset)
        for start in range(0, len(order), self.batch_size):
            rows = order[start : start + self.batch_size]
            yield tuple([a.take(rows, 0) for a in arrays]) if arrays else self._collect(rows)

    def _collect(self, rows: Array) -> Any:
        if isinstance(self.dataset, np.ndarray):
            return self.dataset.take(rows, 0)
        examples = [self.dataset[row] for row in rows.tolist()]
        name = f"a batch of {type(self.dataset).__name__}"
        if not has_parts(examples[0]):
            return as_rows(examples, name)
        return tuple(as_rows(part, name) for part in zip(*examples, strict=True))
