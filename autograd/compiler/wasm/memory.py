"""The linear memory that exported functions share, and what it holds at the start."""

import base64
from collections.abc import Hashable
from typing import TypedDict

import numpy as np
from numpy.typing import ArrayLike

from autograd.errors import CompileError

VECTOR_BYTES = 16
MAX_BYTES = 2**30  # phones give a page little more


class Cell(TypedDict):
    """A row-major array in the memory. A single number has the shape []."""

    address: int
    dtype: str
    shape: list[int]


class Memory:
    def __init__(self) -> None:
        self.size = VECTOR_BYTES  # nothing lies at the null pointer
        self._written: dict[int, bytes] = {}
        self._cells: dict[Hashable, Cell] = {}

    def reserve(self, nbytes: int) -> int:
        """The address of so many zeros. Single numbers lie close together, as there may be many."""
        alignment = VECTOR_BYTES if nbytes > 8 else 8
        address = -(-self.size // alignment) * alignment
        self.size = address + nbytes
        if self.size > MAX_BYTES:
            raise CompileError("that needs more than 1 GB in a page: use a smaller model or batch")
        return address

    def write(self, address: int, contents: ArrayLike) -> None:
        self._written[address] = np.asarray(contents).tobytes().rstrip(b"\0")

    def add(self, contents: ArrayLike) -> int:
        address = self.reserve(np.asarray(contents).nbytes)
        self.write(address, contents)
        return address

    def cell(self, owner: Hashable, contents: ArrayLike) -> Cell:
        """The cell of `owner`, which is made when it is first asked for."""
        if owner not in self._cells:
            array = np.asarray(contents)
            if array.dtype.kind == "f" and array.dtype.char not in "fd":
                raise CompileError(f"WebAssembly has no {array.dtype}: use float32 or float64")
            address, shape = self.add(array), list(array.shape)
            self._cells[owner] = Cell(address=address, dtype=array.dtype.name, shape=shape)
        return self._cells[owner]

    def segments(self) -> list[tuple[int, str]]:
        """The address and the bytes of each stretch that does not start as zeros."""
        return [(address, as_text(data)) for address, data in self._written.items() if data]


def as_text(data: bytes) -> str:
    return base64.b64encode(data).decode()
