"""The network level: whether a graph is a network, which cards it gets, and their names."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from autograd.engine.support.arrays import Shape
from autograd.engine.value import Value, constant
from autograd.notation import Data
from autograd.notation.names import Names
from autograd.notation.words import SUBSCRIPTS
from autograd.view.cards import CardMaker
from autograd.view.naming import by_formulas
from autograd.view.network.neurons import FoundNeuron, NoNetwork, layers_in
from autograd.view.network.unrolling import Origin, unrolled
from autograd.view.network.wiring import wiring_of
from autograd.view.parameters import guess_parameters
from autograd.view.picture import Picture
from autograd.view.recording import Recording
from autograd.view.uses import Use

MOST_NUMBERS = 3000  # in the whole graph, which bounds the work of looking for a network
MOST_WEIGHTS, MOST_WEIGHTS_BY_DEFAULT = 200, 40
WEIGHT_NAME = re.compile(r"[wWθ]|theta")
INPUT_NAME = re.compile(r"(?i)(x|i|in|inp|input|feature)(\d+|_\w+)?")
LETTERS_AND_LAYER = re.compile(r"([A-Za-zα-ω]+)_?([0-9₀-₉]*)")
RAISED = str.maketrans("0123456789₀₁₂₃₄₅₆₇₈₉", "⁰¹²³⁴⁵⁶⁷⁸⁹" * 2)


def best_network(recording: Recording, names: Names) -> Network | None:
    """The network to draw if no level is chosen. Matrices written by hand stay matrices."""
    learnt = sum(x.size for x in recording.values if x.op is None and x.requires_grad)
    if learnt > 4 * MOST_WEIGHTS_BY_DEFAULT:  # too many, even if most are biases and data
        return None
    if recording.modules or not any(value.ndim > 1 for value in recording.values):
        with suppress(NoNetwork):
            if (network := Network(recording, names)).is_best():
                return network
    return None


class Network:
    """The neurons behind a result, in a graph of single numbers. NoNetwork if it has none."""

    def __init__(self, recording: Recording, names: Names) -> None:
        values = recording.values
        if len(values) > MOST_NUMBERS or sum(value.size for value in values) > MOST_NUMBERS:
            raise NoNetwork(f"it holds more than {MOST_NUMBERS:,} numbers")
        self.original, self._names = recording, names
        self._parameters = guess_parameters(values, names)
        self.recording, self.origins = recording, dict[Value, Origin]()
        self._unroll({})
        if inputs := self._plain_inputs():
            self._unroll(inputs)
        self.root = self.recording.values[-1]
        self.neurons = [neuron for layer in self.layers for neuron in layer]
        self.weights = dict.fromkeys(w.weight for neuron in self.neurons for w in neuron.wires)
        widest = sorted(self.layers[0], key=lambda neuron: -len(neuron.wires))
        self.inputs = dict.fromkeys(w.input.operand for n in widest for w in n.wires)
        self.biases = {neuron.bias for neuron in self.neurons}
        if self.biases & {*self.weights, *self.inputs} or {*self.weights} & {*self.inputs}:
            raise NoNetwork("one Value has two of the roles of input, weight and bias")
        roles = {*self.weights, *self.biases, *self.inputs}
        self.others = {x for x in self.recording.values if x.op is None} - roles
        if any(self._likeness(x) > 1 for x in self.others):
            raise NoNetwork("some of its weights belong to no neuron")
        if len(self.weights) > MOST_WEIGHTS:
            raise NoNetwork(f"it has {len(self.weights)} weights, and {MOST_WEIGHTS} fit")
        before, after = recording.data(values[-1]), self.recording.data(self.root)
        if not np.allclose(np.ravel(before), np.ravel(after), 1e-3, 1e-5, equal_nan=True):
            raise NoNetwork("it overflows when it is worked out entry by entry")

    def _unroll(self, inputs: dict[Use, Value]) -> None:
        try:
            root, origins = unrolled(self.recording, inputs)
        except Exception as error:  # a user's own op may take nothing but whole arrays
            raise NoNetwork("it cannot be worked out entry by entry") from error
        self.origins |= {new: self.origins.get(old[0], old) for new, old in origins.items()}
        self.recording = Recording.of(root)
        self.layers = layers_in(self.recording.values, self._likeness)

    def _plain_inputs(self) -> dict[Use, Value]:
        """A Value for each plain number that goes in. Neurons share those that are equal."""
        shared: dict[object, Value] = {}
        arrays = {x for x in self.original.stand_ins.values() if x.shape}
        inputs = {}
        for neuron in self.layers[0]:
            seen: list[str] = []
            for _, use in neuron.wires:
                seen.append(number := repr(float(use.data)))
                if not isinstance(x := use.operand, Value):
                    inputs[use] = shared.setdefault((number, seen.count(number)), constant(x))
                elif self.origin(x)[0] in arrays:
                    inputs[use] = shared.setdefault((number, self.origin(x)[1]), x)
        return {use: x for use, x in inputs.items() if x is not use.operand}

    def origin(self, value: Value) -> Origin:
        return self.origins.get(value, (value, ()))

    def _likeness(self, leaf: Value) -> int:
        """How much a leaf looks like a weight: from 2 by its name, 1 if it may be one, else 0."""
        leaf = self.origin(leaf)[0]
        name = self._names.given(leaf) or ""
        if leaf in self._names.paths or WEIGHT_NAME.match(name):
            return 2 + (leaf in self._parameters)
        return int(leaf.requires_grad and (leaf in self._parameters or not name))

    def _is_named(self, value: Value) -> bool:
        return bool(self._names.chosen(self.origin(value)[0]))

    def _has_path(self, leaf: Value) -> bool:
        return self.origin(leaf)[0] in self._names.paths

    def _is_coefficient(self, leaf: Value) -> bool:
        """Whether this is a parameter, but no weight or bias: a learnt scale, or an embedding."""
        is_data = leaf in self.inputs and not self._has_path(leaf)
        return self.origin(leaf)[0] in self._parameters and not is_data

    @cached_property
    def shown(self) -> set[Value]:
        """The results that get a card: neurons, named sums, and what is named on to the loss."""
        outputs = {neuron.output for neuron in self.neurons}
        inside = {*outputs, *(neuron.total for neuron in self.neurons)}
        for value in reversed(self.recording.values):
            if value in inside:
                inside.update(value.inputs)
        inside -= {neuron.total for neuron in self.neurons}
        named = (x for x in self.recording.values if x.op and x not in inside and self._is_named(x))
        return {*outputs, *named}

    def is_best(self) -> bool:
        """Whether this is a small model, or has a layer of neurons and folds no name away."""
        if len(self.weights) > MOST_WEIGHTS_BY_DEFAULT:
            return False
        if all(map(self._has_path, self.weights)):
            return True
        named = {x for x in self.recording.values if x.op and self._is_named(x)}
        return (
            len(self.neurons) < len(self.weights) > len(self.inputs)
            and max(map(len, self.layers)) > 1
            and named <= self.shown
            and not any(map(self._is_coefficient, self.others))
        )

    def _named(self, values: Iterable[Value]) -> Iterator[tuple[str, Value]]:
        """The user's names, with an index for an entry, and x₁, h₁, o₁ where there are none."""
        stems = dict.fromkeys(self.inputs, "x") | dict.fromkeys(self.weights, "w")
        for layer in self.layers:
            for neuron in layer:
                stems[neuron.output] = "o" if layer is self.layers[-1] else "h"
                if isinstance(neuron.bias, Value):
                    stems[neuron.bias] = "b"
        plain = {x for x in self.original.stand_ins.values() if not x.shape}  # named x₁, x₂ already
        variables = self._input_variables()
        for value in dict.fromkeys([*stems, *values]):
            whole, index = self.origin(value)
            if value is self.root and self._names.given(result := self.original.values[-1]):
                yield self._names[result], value
            elif value in variables:
                yield variables[value], value
            elif self._names.given(whole) or whole in plain:
                is_of_layer = whole in self._names.weights
                shape = whole.shape if index else ()  # an array that was left whole is no entry
                yield _entry_name(self._names[whole], index, shape, is_of_layer), value
            else:
                stem = stems.get(value, "L" if value is self.root else "v" if value.op else "t")
                yield self._names.symbol(stem, value), value

    def _input_variables(self) -> dict[Value, str]:
        """Names such as i1 and i2, if each input is a plain number that one such variable holds.

        Other variables do not count: `lr = 0.5` holds the very float that any 0.5 near it does.
        """
        floats = {name: x for name, x in self._names.floats.items() if INPUT_NAME.fullmatch(name)}
        found = {}
        for value in self.inputs:
            holders = [name for name, x in floats.items() if x is value.raw]
            if value.requires_grad or self._names.given(value) or len(holders) != 1:
                return {}
            found[value] = holders[0]
        return found if len(set(found.values())) == len(found) else {}

    def picture(
        self, gradient: Callable[[Value], Data | None], parameters: Collection[Value] | None
    ) -> Picture:
        """`gradient` and `parameters`, if the user chose them, are of the original Values."""

        def kind(leaf: Value) -> str:
            if parameters is not None:
                return "parameter" if self.origin(leaf)[0] in parameters else "input"
            is_trained = leaf in self.weights or leaf in self.biases or self._is_coefficient(leaf)
            return "parameter" if is_trained and leaf.requires_grad else "input"

        def entry(value: Value) -> Data | None:
            whole, index = self.origin(value)
            if value is self.root:
                whole, index = self.original.values[-1], ()
            grad = gradient(whole)
            return None if grad is None else np.reshape(np.asarray(grad)[index], value.shape)

        grouping = by_formulas(self.recording, self.shown.__contains__, lambda value: True)
        heads = (self.recording.values[i] for i in sorted(set(grouping.group_of)))
        names = self.recording.names(dict(self._named(heads)))
        names.share_symbols(self._names)
        maker = CardMaker(grouping, names, kind, entry)
        graph = maker.picture("network", self.recording)
        layers = [sorted(layer, key=self._order) for layer in self.layers]
        wiring = wiring_of(graph, self.inputs, layers, self.original.values[-1], self.origins)
        # The steps follow the cards: layer by layer, and from the top down.
        order = [card.id for card in graph.cards if card.is_leaf]
        order += (id for unit in wiring.units.values() for id in (*unit.after, unit.id))
        places = {id: n for n, id in enumerate(dict.fromkeys(order))}
        cards = tuple(wiring.cards[id] for id in places)
        edges = tuple(sorted(graph.edges, key=lambda edge: places[edge.target]))
        return replace(graph, cards=cards, edges=edges, wiring=wiring)

    def _order(self, neuron: FoundNeuron) -> tuple[tuple[int, ...], list[str]]:
        """By the row of the weights in their matrix, else by name, with 2 before 10."""
        weight, index = self.origin(neuron.wires[0].weight)
        name = self._names.paths.get(weight) or self._names.given(self.origin(neuron.output)[0])
        return index, [part.zfill(9) for part in re.split(r"(\d+)", name or "")]


def _entry_name(name: str, index: Shape, shape: Shape, is_of_layer: bool) -> str:
    """As in books, counting from 1: x₂, and W⁽¹⁾₂₃ for row 2 and column 3 of W₁.

    A layer's only bias is b⁽²⁾, since b₂ would read as that of a second neuron.
    """
    places = [str(i + 1) for i, length in zip(index, shape, strict=True) if length > 1]
    if not (places or (shape and is_of_layer)):
        return name
    if (found := LETTERS_AND_LAYER.fullmatch(name)) and (len(places) <= 1 or max(shape) < 10):
        layer = found[2] and f"⁽{found[2].translate(RAISED)}⁾"
        return found[1] + layer + "".join(places).translate(SUBSCRIPTS)
    return f"{name}[{','.join(map(str, index))}]"
