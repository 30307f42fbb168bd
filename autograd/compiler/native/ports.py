"""The numbers and arrays that pass between Python and a compiled program."""

import enum
from dataclasses import dataclass

from autograd.compiler.graph.nodes import Node
from autograd.compiler.native.memory import Buffer
from autograd.engine.support.arrays import DType, Shape


class Role(enum.Enum):
    READ = enum.auto()
    UPDATE = enum.auto()  # written in place, as by `p.data -= step`
    REPLACE = enum.auto()  # as by `p.data = new`: in place only if nobody else holds the array
    GRADIENT = enum.auto()  # likewise, but never read, so it may be written before a step fails
    FRESH = enum.auto()  # a new array for each call


@dataclass(eq=False)
class Port:
    source: str  # the Python expression that fetches it
    description: str
    role: Role
    shape: Shape | None  # None for a float, which is copied in and out instead of pointed to
    dtype: DType
    input: Node | None = None
    result: Node | None = None
    is_values: bool = False  # whether it is read from a Value, and so from an array of its own
    moves: bool = False  # over batches, each turn has the next one

    @property
    def name(self) -> str:
        """Its name in the graph, and that of the variable for its result in the harness."""
        return f"port{id(self)}"


@dataclass(eq=False)
class Ports:
    """In the order of the tuple that a program is called with, but for the floats it only gives."""

    floats_in: list[Port]
    arrays: list[Port]
    floats_out: list[Port]

    @classmethod
    def sorted(cls, ports: list[Port]) -> "Ports":
        floats = [port for port in ports if port.shape is None]
        arrays = [port for port in ports if port.shape is not None]
        return cls(
            [port for port in floats if port.input is not None],
            sorted(arrays, key=lambda port: not port.moves),
            [port for port in floats if port.input is None],
        )

    def results(self) -> list[tuple[Port, str]]:
        """Each port that is written, with the source of what it holds after a call."""
        floats = [
            (p, f"doubles[{i}]" if p.dtype.itemsize == 8 else f"singles[{2 * i}]")
            for i, p in enumerate(self.floats_in + self.floats_out)
        ]
        arrays = [(p, f"bound[{i}]") for i, p in enumerate(self.arrays, len(self.floats_in))]
        return [(p, at) for p, at in floats + arrays if p.role not in (Role.READ, Role.UPDATE)]

    def outputs(self) -> dict[str, Node]:
        ports = self.floats_in + self.arrays + self.floats_out
        return {p.name: p.result for p in ports if p.result is not None and p.result.size}

    def buffers(self) -> dict[Port, Buffer]:
        floats = {p: Buffer(8, start=8 * i) for i, p in enumerate(self.floats_in + self.floats_out)}
        return floats | {p: Buffer(0, base, start=0) for base, p in enumerate(self.arrays, 1)}
