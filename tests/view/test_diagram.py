"""The textbook diagram of a model."""

import numpy as np
import pytest

import nn
from autograd import DataError, draw


def weights(figure):
    return {(edge.source, edge.target): edge.weight for edge in figure.graph.edges}


def captions(figure):
    return [(card.name, card.detail) for card in figure.graph.cards if card.kind == "caption"]


def test_each_line_is_its_weight_or_its_gradient():
    layer = nn.Linear(2, 3)
    layer.weight.data = [[1, 2], [3, 4], [5, -6]]
    assert weights(draw(layer))["n0_1", "n1_2"] == -6
    assert "No gradients yet" in draw(layer, color="gradient").graph.note
    layer(np.array([7.0, 8.0])).sum().backward()
    assert weights(draw(layer, color="gradient"))["n0_1", "n1_2"] == 8


def test_a_scalar_network():
    model = nn.scalar.MLP(2, [3, 1], "tanh")
    figure = draw(model)
    assert weights(figure)["n0_1", "n1_2"] == model.layers[0].neurons[2].w[1].item()
    assert captions(figure) == [("2 inputs", ""), ("3 hidden", "Tanh"), ("1 output", "")]
    assert figure.svg().count("<ellipse") == 6


def test_wide_layers_are_elided():
    figure = draw(nn.Sequential(nn.Flatten(), nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 3)))
    assert len(figure.graph.edges) == 8 * 8 + 8 * 3
    assert ("n0_783", "n1_255") in weights(figure)
    assert captions(figure).count(("⋮", "")) == 2


def test_a_layer_used_twice_is_drawn_twice():
    layer = nn.Linear(2, 2)
    assert len(draw(nn.Sequential(layer, np.tanh, layer)).graph.edges) == 8


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (nn.ReLU(), {}, "has none"),
        (nn.Sequential(nn.Linear(2, 3), nn.Linear(4, 1)), {}, "2→3, 4→1"),
        (nn.Linear(2, 2), {"level": "op"}, r"draw\(model\(x\)\)"),
        (nn.Linear(2, 2), {"neurons": 0}, "2 or more"),
        (nn.Linear(2, 2), {"color": "red"}, "color is one of"),
    ],
)
def test_what_cannot_be_drawn(model, options, message):
    with pytest.raises(DataError, match=message):
        draw(model, **options)
