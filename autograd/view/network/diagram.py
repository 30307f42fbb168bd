"""The textbook diagram of a model: columns of neurons, and a line for each weight."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise, product
from typing import Any, TypeGuard

import numpy as np

from autograd.errors import DataError
from autograd.notation import count, number
from autograd.notation.names import Names
from autograd.notation.numerals import Array
from autograd.notation.variables import ModuleLike, is_module
from autograd.view.faces import LINE_HEIGHT
from autograd.view.levels import is_neuron
from autograd.view.options import check_choice
from autograd.view.picture import Card, Edge, Picture

COLOURINGS = ("weight", "gradient")
LAYER_GAP, NEURON_GAP = 170, 31  # points
CAPTION_GAP = {"LR": 44, "TB": 66}


@dataclass
class _Layer:
    weights: Array  # one row for each neuron
    grads: Array | None  # None until they are computed
    then: list[str] = field(default_factory=list)  # the activation, and whatever else follows


def diagram(model: ModuleLike, color: str, neurons: int, direction: str) -> Picture:
    check_choice("color", color, COLOURINGS)
    if type(neurons) is not int or neurons < 2:
        raise DataError(f"neurons is how many to show in a layer, 2 or more; got {neurons!r}")
    layers = _layers(model)
    widths = [layers[0].weights.shape[1], *(len(layer.weights) for layer in layers)]
    shown = [_shown(width, neurons) for width in widths]
    top = -NEURON_GAP * (max(map(len, shown)) - 1) / 2 - CAPTION_GAP[direction]
    step = LAYER_GAP if direction == "LR" else LAYER_GAP * 0.55

    cards = []
    for n, column in enumerate(shown):
        role = "input" if n == 0 else "output" if n == len(layers) else "hidden"
        title = f"{widths[n]:,} hidden" if role == "hidden" else count(widths[n], role)
        then = ", ".join(layers[n - 1].then) if n else ""
        lift = LINE_HEIGHT / 2 if direction == "LR" and not then else 0  # so that titles line up
        cards.append(Card(f"t{n}", "caption", title, detail=then, position=(n * step, top - lift)))
        for row, i in enumerate(column):
            position = n * step, (row - (len(column) - 1) / 2) * NEURON_GAP
            if i is None:
                dots = "⋮" if direction == "LR" else "⋯"
                cards.append(Card(f"d{n}", "caption", dots, position=position))
            else:
                cards.append(Card(f"n{n}_{i}", "neuron", f"{n}:{i}", position=position))

    edges: list[Edge] = []
    for n, (layer, (sources, targets)) in enumerate(zip(layers, pairwise(shown), strict=True)):
        numbers = layer.weights if color == "weight" else layer.grads
        for i, j in product(sources, targets):
            if i is not None and j is not None:
                weight = None if numbers is None else float(numbers[j, i])
                edges.append(Edge(f"e{len(edges)}", f"n{n}_{i}", f"n{n + 1}_{j}", weight=weight))
    edges.sort(key=lambda edge: abs(edge.weight or 0))  # so that the strongest lie on top
    graph = Picture(tuple(cards), tuple(edges), "neuron", "", Names({}))
    return replace(graph, note=_legend(graph, color, neurons, max(widths)))


def _legend(graph: Picture, color: str, neurons: int, widest: int) -> str:
    if all(edge.weight is None for edge in graph.edges):
        legend = "No gradients yet: call backward()."
    else:
        legend = f"{color.title()}s: blue +, orange −, thickest {number(graph.largest_weight)}."
    return legend + (f" Wide layers show {neurons} neurons." if widest > neurons else "")


def _shown(width: int, most: int) -> list[int | None]:
    """The first and the last neurons of a layer, with None in place of the others."""
    if width <= most:
        return list(range(width))
    return [*range(most - most // 2), None, *range(width - most // 2, width)]


def _layers(model: ModuleLike) -> list[_Layer]:
    layers: list[_Layer] = []
    for part, is_in_sequence in _parts(model):
        if is_module(part) and (layer := _dense(part)):
            layers.append(layer)
        elif layers and is_in_sequence:  # an attribute's place says nothing of when it runs
            name = getattr(part, "name", None) or getattr(part, "__name__", type(part).__name__)
            layers[-1].then.append(str(name))
    sizes = [layer.weights.shape for layer in layers]
    if not layers or any(before[0] != after[1] for before, after in pairwise(sizes)):
        found = ", ".join(f"{inputs}→{outputs}" for outputs, inputs in sizes[:10]) or "none"
        raise DataError(
            f"a diagram needs a chain of fully connected layers, and {type(model).__name__} has "
            f"{found}: draw a result instead, as in draw(model(x))"
        )
    return layers


def _parts(model: ModuleLike) -> Iterator[tuple[object, bool]]:
    """The smallest parts in order, each with whether a Sequential holds it."""
    done: set[int] = set()
    for _, module in model.named_modules():
        if id(module) in done or not (_is_sequence(module) or _is_smallest(module)):
            continue
        done.update(id(part) for _, part in module.named_modules())
        if not _is_sequence(module):
            yield module, False
            continue
        for step in module:  # unlike `named_modules`, this has functions, and a layer used twice
            yield from [(step, True)] if _is_smallest(step) else _parts(step)


def _is_sequence(module: object) -> TypeGuard[Iterable[ModuleLike]]:
    return any(sort.__name__ == "Sequential" for sort in type(module).__mro__)


def _is_smallest(part: object) -> bool:
    return not is_module(part) or (not _is_sequence(part) and all(map(is_neuron, part.children())))


def _dense(module: Any) -> _Layer | None:
    if hasattr(module, "in_features") and hasattr(module, "weight"):
        return _Layer(module.weight.raw, module.weight.raw_grad)
    neurons = list(module.children()) or [module]
    if not all(is_neuron(neuron) and hasattr(neuron, "w") for neuron in neurons):
        return None
    weights = np.array([[w.raw for w in neuron.w] for neuron in neurons])
    grads = np.array([[w.raw_grad or 0.0 for w in neuron.w] for neuron in neurons])
    has_grads = any(w.raw_grad is not None for neuron in neurons for w in neuron.w)
    activation = [neurons[0].kind] if getattr(neurons[0], "nonlin", False) else []
    return _Layer(weights, grads if has_grads else None, activation)
