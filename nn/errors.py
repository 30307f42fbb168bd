"""The exception types that `nn` adds to those of the engine."""

from typing import Any

from autograd.errors import GradwalkError, IndexingError


class LabelError(IndexingError, ValueError):
    """A class label, or an index into an embedding, that is out of range."""


class FileError(GradwalkError, ValueError):
    """A file is cut off, corrupt, or of another kind than was asked for."""


class DivergenceError(GradwalkError, FloatingPointError, ValueError):
    """Training met an infinity or a NaN. `history` has the epochs that were finished."""

    history: Any
