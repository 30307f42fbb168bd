"""The table behind `Module.summary`."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from autograd.engine.support.arrays import Shape
from autograd.engine.support.scope import no_grad

if TYPE_CHECKING:
    from nn.modules.module import Module


class Row(NamedTuple):
    name: str
    kind: str
    shapes: dict[str, Shape]  # of the module's own parameters
    weights: int
    output: Shape | None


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


def summarize(model: Module, inputs: Sequence[Any]) -> Summary:
    outputs = _output_shapes(model, inputs) if inputs else {}
    rows = []
    for name, module in model.named_modules():
        own = dict(module.named_parameters(recurse=False))
        if own or not module.children():
            shapes = {key: p.shape for key, p in own.items()}
            weights = sum(p.size for p in own.values())
            rows.append(Row(name, type(module).__name__, shapes, weights, outputs.get(id(module))))
    sizes = [(p.size, p.requires_grad) for p in model.parameters()]
    return Summary(rows, sum(n for n, _ in sizes), sum(n for n, tracked in sizes if tracked))


def _output_shapes(model: Module, inputs: Sequence[Any]) -> dict[int, Shape]:
    """The shape that each module gives, found on a copy so that the model is left as it is."""
    twins: dict[int, Any] = {}
    twin = copy.deepcopy(model, twins).eval()
    shapes: dict[int, Shape] = {}

    def watched(key: int, forward: Any) -> Any:
        def call(*args: Any, **kwargs: Any) -> Any:
            out = forward(*args, **kwargs)
            if hasattr(out, "shape"):
                shapes[key] = out.shape
            return out

        return call

    for module in model.modules():
        if not isinstance(module, Iterable):  # a container would take the watcher for a layer
            double = twins[id(module)]
            double.forward = watched(id(module), double.forward)
    with no_grad():
        twin(*inputs)
    return shapes
