"""The picture of the network: its units in columns, what each computes, and their weights."""

from typing import NamedTuple

import numpy as np

from autograd import Value, enable_grad, ops
from autograd.engine.backprop import topological_order
from autograd.engine.value import constant
from autograd.nests import leaves
from autograd.ops.linalg import matmul_op
from nn import scalar
from nn.functional.layers import linear_op
from nn.modules.module import Module
from nn.tables import Array
from nn.training.evaluation import outputs_of

MOST_UNITS, MOST_COLUMNS = 8, 10  # that are drawn
ACTIVATIONS = {"tanh", "relu", "leaky_relu", "sigmoid", "gelu", "silu", "elu", "softplus", "sin"}


class Column(NamedTuple):
    kind: str  # "input", "output", "units", the name of an activation, or what is left out
    outputs: Value  # a row for each example
    weights: Value | None = None  # from the column before, if that alone feeds this one

    def description(self) -> dict[str, object]:
        """A `Column` of scripts/types.d.ts."""
        width = _width(self.outputs)
        if not width:
            return {"name": self.kind, "shown": 0}
        is_end = self.kind in ("input", "output")
        kind = self.kind + "s" * (is_end and width > 1)
        if width > MOST_UNITS:
            return {"name": f"{MOST_UNITS} of {width} {kind}", "shown": MOST_UNITS}
        return {"name": kind if is_end else f"{width} {kind}", "shown": width}


class Product(NamedTuple):
    """A product with a matrix of weights, which has a row for each unit that it feeds."""

    read: object  # a Value, or the plain inputs
    weights: Value


def columns(model: Module, inputs: tuple[Array, ...]) -> list[Column]:
    """The inputs, the units that feed each matrix of weights, and the outputs."""
    if isinstance(model, (scalar.Neuron, scalar.Layer, scalar.MLP)):
        found = _scalar_columns(model, inputs[0])
    else:
        found = _graph_columns(model, inputs)
    if len(found) <= MOST_COLUMNS:
        return found
    first, (resumed, *last) = found[: MOST_COLUMNS // 2], found[1 - MOST_COLUMNS // 2 :]
    gap = Column(f"{len(found) - MOST_COLUMNS + 1} more", constant(np.ones((1, 0))))
    return [*first, gap, resumed._replace(weights=None), *last]


def _graph_columns(model: Module, inputs: tuple[Array, ...]) -> list[Column]:
    """They are read from the graph, so it does not matter how the model's `forward` is written."""
    with enable_grad():
        output = next(x for x in leaves(outputs_of(model, *inputs)) if isinstance(x, Value))
    order = topological_order(output, lambda x: x.inputs)
    products = {x: product for x in order if (product := _product(x))}
    hidden = [x.read for x in products.values() if isinstance(x.read, Value) and x.read.op]
    found = [Column("input", constant(inputs[0]))]
    for units in dict.fromkeys([*hidden, output]):
        if units.shape[:1] != (len(inputs[0]),):
            continue
        made = topological_order(units, lambda x: () if x in products else x.inputs)
        kind = units.op.name if units.op and units.op.name in ACTIVATIONS else "units"
        kind = "output" if units is output else kind
        sources = [products[x] for x in made if x in products]
        found.append(Column(kind, units, _weights(sources, found, units)))
    return found


def _product(result: Value) -> Product | None:
    """That of a linear layer, or of `x @ W` or `x @ W.T` in a layer of the user's own."""
    if result.record is None or result.op not in (linear_op, matmul_op):
        return None
    read, weights = result.record.operands[:2]
    if result.op is linear_op:
        return Product(read, constant(weights))
    is_weight = isinstance(weights, Value) and all(x.op is None for x in weights.inputs)
    if not is_weight or weights.ndim > 2:
        return None
    return Product(read, weights.reshape(len(weights), -1).T)


def _weights(sources: list[Product], earlier: list[Column], units: Value) -> Value | None:
    """Those of the product behind `units`, if it is the only one and reads the last column."""
    if len(sources) != 1:
        return None
    (read, weights), last = sources[0], earlier[-1].outputs
    reads_last = read is last or (len(earlier) == 1 and not getattr(read, "op", None))
    return weights if reads_last and weights.shape == (_width(units), _width(last)) else None


def _scalar_columns(model: Module, rows: Array) -> list[Column]:
    found = [Column("input", constant(rows))]
    layers = model.layers if isinstance(model, scalar.MLP) else [model]
    for layer in layers:
        neurons = [x for x in layer.modules() if isinstance(x, scalar.Neuron)]
        units = outputs_of(layer, found[-1].outputs)
        kind = "output" if layer is layers[-1] else neurons[0].kind.lower()
        found.append(Column(kind, units, ops.stack([ops.stack(x.w) for x in neurons])))
    return found


def _width(units: Value) -> int:
    return units.size // units.shape[0]


def drawn(model: Module, inputs: tuple[Array, ...]) -> dict[str, Array]:
    """What the page draws of each column: its units' outputs, scaled to ±1, and their weights."""
    results = {}
    for i, column in enumerate(columns(model, inputs)):
        if not column.outputs.size:
            continue
        outputs = column.outputs.raw.reshape(len(inputs[0]), -1)[:, :MOST_UNITS].T
        largest = np.where(np.isfinite(outputs), abs(outputs), 0).max(1, keepdims=True)
        results[f"units {i}"] = outputs / (largest + 1e-30)
        if column.weights is not None:
            results[f"weights {i}"] = column.weights.raw[:MOST_UNITS, :MOST_UNITS]
    return results
