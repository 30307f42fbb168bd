"""The table behind `Module.summary`."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from autograd.engine.support.arrays import Shape
from autograd.engine.support.scope import no_grad


class Row(NamedTuple):
    name: str
    kind: str
    shapes: dict[str, Shape]  # of the module's own parameters
    output: Shape | None

    @property
    def weights(self) -> int:
        return sum(map(math.prod, self.shapes.values()))


@dataclass(frozen=True, repr=False)
class Summary:
    rows: list[Row]
    total: int
    trainable: int

    def __repr__(self) -> str:
        table = [["Layer", "Type", "Output", "Parameters", "Count"]]
        for row in self.rows:
            shapes = ", ".join(f"{name} {shape}" for name, shape in row.shapes.items())
            if len(row.shapes) > 4:
                shapes = f"{len(row.shapes)} Values"
            output = "" if row.output is None else str(row.output)
            table.append([row.name, row.kind, output, shapes, f"{row.weights:,}"])
        columns = [column for column in zip(*table, strict=True) if any(column[1:])]
        widths = [max(map(len, column)) for column in columns]
        lines = [
            "  ".join([*map(str.ljust, cells[:-1], widths), cells[-1].rjust(widths[-1])])
            for cells in zip(*columns, strict=True)
        ]
        rule = "─" * len(lines[0])
        totals = f"{self.total:,} parameters, {self.trainable:,} trainable"
        return "\n".join([lines[0], rule, *lines[1:], rule, totals])


def output_shapes(modules: Sequence[Any], inputs: Sequence[object]) -> dict[int, Shape | None]:
    """The shape that each module gives, by its id, when the first is called. It changes them."""
    shapes = {}

    def noting(key: int, forward: Callable[..., object], /, *args: Any, **kwargs: Any) -> object:
        out = forward(*args, **kwargs)
        shapes[key] = tuple(out.shape) if hasattr(out, "shape") else None
        return out

    for module in modules:
        if not isinstance(module, Iterable):  # a container would take the function for a layer
            module.forward = partial(noting, id(module), module.forward)
    with no_grad():
        modules[0].eval()(*inputs)
    return shapes
