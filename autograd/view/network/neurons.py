"""Find the neurons in a graph of single numbers: weighted sums, each with its activation."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from autograd import ops
from autograd.engine.backprop import topological_order
from autograd.engine.op import Elementwise
from autograd.engine.value import Value
from autograd.errors import DataError
from autograd.notation.live import record_of
from autograd.view.uses import Use, users_of, uses_in

# After the last weighted sum, these begin the loss. Any other function of it is an activation.
LOSS_OPS = (ops.negative, ops.square, ops.absolute, ops.log, ops.exp, ops.sqrt)


class NoNetwork(DataError):
    """A graph cannot be drawn as neurons."""

    def __init__(self, reason: str) -> None:
        super().__init__(f'level="network" cannot show this graph: {reason}. Try level="named"')


class Wire(NamedTuple):
    weight: Value
    input: Use


class WeightedSum(NamedTuple):
    wires: tuple[Wire, ...] = ()
    biases: tuple[Value | float, ...] = ()


class FoundNeuron(NamedTuple):
    wires: tuple[Wire, ...]
    bias: Value | float | None
    total: Value  # the weighted sum
    output: Value  # the same Value, if there is no activation
    activation: str


def layers_in(values: Sequence[Value], likeness: Callable[[Value], int]) -> list[list[FoundNeuron]]:
    """The neurons among `values`, which are in forward order, layer by layer.

    `likeness` says how much a leaf looks like a weight. At 0 it is never taken for one.
    """
    finder = _Finder(values, likeness)
    depths: dict[Value, int] = {}
    layers: dict[int, list[FoundNeuron]] = defaultdict(list)
    for neuron in finder.neurons():
        sources = (wire.input.operand for wire in neuron.wires)
        depth, *others = {depths.get(x) if _is_result(x) else 0 for x in sources}
        if others or depth is None:
            raise NoNetwork("a neuron reads something other than the layer before it")
        depths[neuron.output] = depth + 1
        layers[depth].append(neuron)
    weights = Counter(w.weight for layer in layers.values() for n in layer for w in n.wires)
    if not weights:
        raise NoNetwork("it has no weighted sum of inputs, such as w1*x1 + w2*x2 + b")
    if max(weights.values()) > 1:
        raise NoNetwork(
            "a weight is used more than once, as in a batch or a recurrence, and a neuron has "
            "room for one value. Pass one sample"
        )
    return list(layers.values())


def _is_result(x: object) -> bool:
    return isinstance(x, Value) and x.op is not None


class _Finder:
    def __init__(self, values: Sequence[Value], likeness: Callable[[Value], int]) -> None:
        self.likeness = likeness
        self.users = users_of(values)
        self.sums: dict[Value, WeightedSum] = {}
        self.behind: dict[Value, Value] = {}  # the one sum that a Value is a function of
        for value in values:
            if value.op is None or value.shape:
                continue
            if found := self._product(value) or self._sum(value):
                self.sums[value], self.behind[value] = found, value
            elif all(x in self.behind for x in value.inputs):
                total, *others = {self.behind[x] for x in value.inputs}
                if not others:
                    self.behind[value] = total

    def _product(self, value: Value) -> WeightedSum | None:
        if value.op is not ops.multiply:
            return None
        left, right = uses_in(value)
        wires = [
            Wire(weight, other)
            for weight, other in ((left.operand, right), (right.operand, left))
            if isinstance(weight, Value) and weight.op is None and self.likeness(weight)
            if other.operand is not weight
            if not _is_result(other.operand) or other.operand in self.behind
        ]
        # Of two leaves, the input is the one that other neurons read too.
        wires.sort(key=lambda wire: (-self.likeness(wire.weight), len(self.users[wire.weight])))
        return WeightedSum((wires[0],)) if wires else None

    def _sum(self, value: Value) -> WeightedSum | None:
        if value.op not in (ops.add, ops.subtract):
            return None
        left, right = (self._terms(use.operand) for use in uses_in(value))
        if left is None or right is None:
            return None
        if value.op is ops.subtract:  # only a threshold: a target belongs to the loss
            if right.wires or not any(map(_is_activation, self.users[value])):
                return None
            right = WeightedSum(
                biases=tuple(x if isinstance(x, Value) else -x for x in right.biases)
            )
        wires, biases = left.wires + right.wires, left.biases + right.biases
        if len(biases) > 1 or not (wires or biases):
            return None
        inputs = [x for wire in wires if isinstance(x := wire.input.operand, Value)]
        if len(set(inputs)) < len(inputs):  # two neurons, added up
            return None
        for x in value.inputs:
            self.sums.pop(x, None)
        return WeightedSum(wires, biases)

    def _terms(self, x: Value | float) -> WeightedSum | None:
        if not isinstance(x, Value):
            return WeightedSum(biases=(float(x),) if x else ())  # `sum` starts from 0
        if x.op is None:
            return WeightedSum(biases=(x,))
        return self.sums.get(x) if len(self.users[x]) == 1 else None

    def neurons(self) -> list[FoundNeuron]:
        read = {
            self.behind[x]: x
            for terms in self.sums.values()
            for wire in terms.wires
            if _is_result(x := wire.input.operand)
        }
        functions: dict[Value, list[Value]] = defaultdict(list)
        for value, total in self.behind.items():
            functions[total].append(value)
        neurons = []
        for total, (wires, biases) in self.sums.items():
            known = {x: name for x in functions[total] if (name := _activation(x, total))}
            output = read[total] if total in read else next(reversed(known), total)
            activation = known.get(output, "" if output is total else "f")
            if wires:
                neurons.append(
                    FoundNeuron(wires, next(iter(biases), None), total, output, activation)
                )
        return neurons


def _activation(value: Value, total: Value) -> str:
    """The name of the activation that gives `value` from a weighted sum, if it is a known one."""
    record, z = record_of(value), float(record_of(total).out)
    if value is total:
        return ""
    if set(value.inputs) == {total} and isinstance(record.op, Elementwise):
        if record.op is ops.maximum and any(x == 0 for x in record.operands if x is not total):
            return "relu"
        if len(record.operands) == 1 and record.op not in LOSS_OPS:
            return "σ" if record.op is ops.sigmoid else record.op.name
    elif record.op is ops.multiply and total in set(value.inputs):
        return "silu" if any(x.op is ops.sigmoid for x in value.inputs) else ""
    elif record.op in (ops.divide, ops.reciprocal, ops.power) and _has_exp(value, total):
        for name, function in ("σ", ops.sigmoid), ("tanh", ops.tanh):  # written out
            if math.isclose(record.out, function(z), rel_tol=1e-9):
                return name
    return ""


def _has_exp(value: Value, total: Value) -> bool:
    between = topological_order(value, lambda x: () if x is total else x.inputs)
    return any(
        x.op is ops.exp or (x.op is ops.power and 1 in record_of(x).tracked) for x in between
    )


def _is_activation(value: Value) -> bool:
    """Whether an op begins an activation, as the negation in 1/(1 + exp(−z)) does."""
    is_unary = isinstance(value.op, Elementwise) and len(record_of(value).operands) == 1
    return value.op in (ops.negative, ops.maximum) or (is_unary and value.op not in LOSS_OPS)
