"""The layers of a model: what their units compute, how large their gradients are, new weights."""

from typing import Any, NamedTuple

import numpy as np

from autograd import Value, enable_grad, ops
from autograd.engine.backprop import topological_order
from autograd.engine.value import constant
from autograd.nests import leaves
from nn import scalar
from nn.functional.layers import linear_op
from nn.modules.module import Module
from nn.tables import Array
from nn.training.evaluation import outputs_of

MOST_UNITS = 8  # drawn for one layer
ACTIVATIONS = {"tanh", "relu", "leaky_relu", "sigmoid", "gelu", "silu", "elu", "softplus", "sin"}


class Column(NamedTuple):
    kind: str  # "input", "output", "units", or the name of an activation
    outputs: Value  # a row for each example
    weights: Value | None = None  # from the column before, if that alone feeds this one

    def description(self) -> dict[str, object]:
        """A `Column` of scripts/types.d.ts."""
        width = _width(self.outputs)
        is_end = self.kind in ("input", "output")
        kind = self.kind + "s" * (is_end and width > 1)
        if width > MOST_UNITS:
            return {"name": f"{MOST_UNITS} of {width} {kind}", "shown": MOST_UNITS}
        return {"name": kind if is_end else f"{width} {kind}", "shown": width}


def columns(model: Module, inputs: tuple[Array, ...]) -> list[Column]:
    """The inputs, the units that feed each linear layer, and the outputs.

    They are read from the graph, so it does not matter how the model's `forward` is written.
    """
    if isinstance(model, scalar.MLP):
        return _scalar_columns(model, inputs[0])
    with enable_grad():
        output = next(x for x in leaves(outputs_of(model, *inputs)) if isinstance(x, Value))
    order = topological_order(output, lambda x: x.inputs)
    operands = {x: x.record.operands for x in order if x.record and x.op is linear_op}
    hidden = [x for x, *_ in operands.values() if isinstance(x, Value) and x.op]
    found = [Column("input", constant(inputs[0]))]
    for units in dict.fromkeys([*hidden, output]):
        if units.shape[:1] != (len(inputs[0]),):
            continue
        made = topological_order(units, lambda x: () if x in operands else x.inputs)
        kind = units.op.name if units.op and units.op.name in ACTIVATIONS else "units"
        kind = "output" if units is output else kind
        sources = [operands[x] for x in made if x in operands]
        found.append(Column(kind, units, _weights(sources, found, units)))
    return found


def _weights(sources: list[Any], earlier: list[Column], units: Value) -> Value | None:
    """Those of the linear op behind `units`, if it is the only one and reads the last column."""
    if len(sources) != 1:
        return None
    (read, weights, *_), last = sources[0], earlier[-1].outputs
    reads_last = read is last or (len(earlier) == 1 and not getattr(read, "op", None))
    return weights if reads_last and weights.shape == (_width(units), _width(last)) else None


def _scalar_columns(model: scalar.MLP, rows: Array) -> list[Column]:
    found = [Column("input", constant(rows))]
    for layer in model.layers:
        units = outputs_of(layer, found[-1].outputs)
        kind = "output" if layer is model.layers[-1] else layer.neurons[0].kind.lower()
        found.append(Column(kind, units, ops.stack([ops.stack(x.w) for x in layer.neurons])))
    return found


def _width(units: Value) -> int:
    return units.size // units.shape[0]


def units(model: Module, inputs: tuple[Array, ...]) -> dict[str, Any]:
    """What the page draws of each column: its units' outputs, scaled to ±1, and their weights."""
    results = {}
    for i, column in enumerate(columns(model, inputs)):
        outputs = column.outputs.raw.reshape(len(inputs[0]), -1)[:, :MOST_UNITS].T
        results[f"units {i}"] = outputs / (abs(outputs).max(1, keepdims=True) + 1e-30)
        if column.weights is not None:
            results[f"weights {i}"] = column.weights.raw[:MOST_UNITS, :MOST_UNITS]
    return results


def trained_layers(model: Module, trained: list[Value]) -> dict[str, list[Value]]:
    """The weights that are trained, under a name for the layer that holds them."""
    left = dict.fromkeys(p for p in trained if p.requires_grad)
    layers: dict[str, list[Value]] = {}
    for module in model.modules():
        held = module.parameters(recurse=isinstance(module, scalar.Layer))
        if own := [p for p in held if p in left]:
            kind = "" if type(module).__name__ in ("Linear", "Layer") else type(module).__name__
            layers[f"layer {len(layers) + 1}" + (kind and f" ({kind})")] = own
            for p in own:
                del left[p]
    return layers | ({"other weights": [*left]} if left else {})


def gradient_size(weights: list[Value]) -> Any:
    """The Euclidean norm, in float64, where the square of a vanishing gradient is not yet 0."""
    reached = [p.raw_grad for p in weights if p.raw_grad is not None]
    if not reached:
        return 0.0
    return np.sqrt((np.concatenate(reached, axis=None).astype(np.float64) ** 2).sum())


def spreads(layers: dict[str, list[Value]]) -> list[tuple[Value, Array, Array]]:
    """For each weight, the lowest number and the width of a uniform distribution to draw it from.

    It has the mean and the variance that the model's own numbers have, so that whatever scale they
    were given is kept. Zeros stay, as those of a bias, a padding row or a pruned weight should.
    """
    found = []
    for weights in layers.values():
        whole_layer = np.concatenate([p.raw for p in weights], axis=None)
        for p in weights:
            own = np.asarray(p.raw)
            sample = own if own.size > 1 else whole_layer
            if (sample := sample[sample != 0]).size:
                width = 12**0.5 * sample.std()
                found.append((p, (sample.mean() - width / 2) * (own != 0), width * (own != 0)))
    return found
