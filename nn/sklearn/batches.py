"""Batches in scikit-learn's order, from a dense or a sparse table."""

from typing import Any

import numpy as np
from scipy import sparse

from nn.data import DataLoader, Dataset
from nn.tables import Array

# A sparse table with more cells than this is made dense a batch at a time, to save memory.
MOST_DENSE_CELLS = 2**23


class SparseRows(Dataset):
    def __init__(self, x: Any, *others: Array) -> None:
        self.x, self.others = x.tocsr(), others

    def __len__(self) -> int:
        return len(self.others[0])

    def __getitem__(self, rows: Any) -> tuple[Array, ...]:
        return self.x[rows].toarray(), *(array[rows] for array in self.others)


class Batches(DataLoader):
    """Each has the arguments of an `Objective`, then the targets again, which `fit` counts."""

    def __init__(
        self,
        x: Any,
        y: Array,
        sample_weight: Array | None,
        batch_size: int,
        random: np.random.RandomState | None,
    ) -> None:
        if sparse.issparse(x) and x.shape[0] * x.shape[1] <= MOST_DENSE_CELLS:
            x = x.toarray()
        arrays = (x, y, y) if sample_weight is None else (x, y, sample_weight, y)
        super().__init__(SparseRows(*arrays) if sparse.issparse(x) else arrays, batch_size)
        self.random, self.rows = random, np.arange(len(y))

    def order(self, epochs: int) -> Array:
        order = np.empty((epochs, len(self.rows)), np.int64)
        for epoch in range(epochs):
            if self.random is not None:
                self.random.shuffle(self.rows)
            order[epoch] = self.rows
        return order

    def _collect(self, rows: Array) -> Any:
        return self.dataset[rows]
