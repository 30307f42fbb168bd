"""Data sets, and loaders that cut them into batches of plain NumPy arrays."""

from nn.data.loader import DataLoader
from nn.data.sets import Dataset, Subset, TensorDataset, random_split

__all__ = ["DataLoader", "Dataset", "Subset", "TensorDataset", "random_split"]
