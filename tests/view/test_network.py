"""The network level: neurons in columns, and weights on their wires."""

import json
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from textbook import NAMES, Example

import autograd
import nn
import nn.functional as F
from autograd import DataError, Value, draw, explain
from autograd.view import FORMATS
from autograd.view.network.arrangement import arranged

X, T, B = [0.05, 0.1], [0.01, 0.99], [0.35, 0.6]
W = [[[0.15, 0.2], [0.25, 0.3]], [[0.4, 0.45], [0.5, 0.55]]]


def by_formula():
    """Mazur's network and its gradients, by Nielsen's four equations."""
    h = 1 / (1 + np.exp(-np.dot(W[0], X) - B[0]))
    o = 1 / (1 + np.exp(-np.dot(W[1], h) - B[1]))
    last = (o - T) * o * (1 - o)
    first = last @ W[1] * h * (1 - h)
    return [h, o], [np.outer(first, X), np.outer(last, h)]


def looped(number=float, weigh=lambda w, x, b: w[0] * x[0] + w[1] * x[1] + b, squash=Value.sigmoid):
    signals = list(map(number, X))
    for layer, bias in zip(W, map(number, B), strict=True):
        signals = [squash(weigh(list(map(Value, row)), signals, bias)) for row in layer]
    return sum(0.5 * (number(t) - o) ** 2 for t, o in zip(T, signals, strict=True))


def as_matrices(product, shape=(2,)):
    signal = np.reshape(X, shape)
    for weights, bias in zip(W, B, strict=True):
        signal = (product(Value(weights), signal) + bias).sigmoid()
    return 0.5 * ((signal - np.reshape(T, shape)) ** 2).sum()


def with_linear(x, t):
    model = nn.Sequential(nn.Linear(2, 2), nn.Sigmoid(), nn.Linear(2, 2), nn.Sigmoid())
    for layer, weights, bias in zip(model[::2], W, B, strict=True):
        layer.weight.data, layer.bias.data = weights, [bias, bias]
    return F.squared_error(model(x), t)


def with_scalar(x):
    layers = [nn.scalar.Layer(2, 2, activation="sigmoid") for _ in W]
    for layer, weights, bias in zip(layers, W, B, strict=True):
        for neuron, row in zip(layer.neurons, weights, strict=True):
            neuron.w[0].data, neuron.w[1].data, neuron.b.data = *row, bias
    outputs = nn.Sequential(*layers)(x)
    return sum((o - t) ** 2 for t, o in zip(T, outputs, strict=True)) / 2


WAYS = {
    "plain numbers": looped,
    "Values": lambda: looped(Value),
    "sum": lambda: looped(weigh=lambda w, x, b: sum(w[i] * x[i] for i in (0, 1)) + b),
    "bias and inputs first": lambda: looped(weigh=lambda w, x, b: b + x[0] * w[0] + x[1] * w[1]),
    "thresholds": lambda: looped(
        Value, lambda w, x, b: x[0] * w[0] + x[1] * w[1] - Value(-b.item())
    ),
    "plain thresholds": lambda: looped(weigh=lambda w, x, b: x[0] * w[0] + x[1] * w[1] - (-b)),
    "dot": lambda: looped(
        weigh=lambda w, x, b: autograd.dot(autograd.stack(w), autograd.stack(x)) + b
    ),
    "written-out sigmoid": lambda: looped(squash=lambda z: 1 / (1 + (-z).exp())),
    "W @ x": lambda: as_matrices(lambda w, x: w @ x),
    "columns": lambda: as_matrices(lambda w, x: w @ x, (2, 1)),
    "x @ W.T": lambda: as_matrices(lambda w, x: x @ w.T, (1, 2)),
    "sum of products": lambda: as_matrices(lambda w, x: (w * x).sum(axis=1)),
    "Linear": lambda: with_linear(X, T),
    "a batch of one": lambda: with_linear([X], [T]),
    "scalar on a list": lambda: with_scalar(X),
    "scalar on Values": lambda: with_scalar(list(map(Value, X))),
}


def read(figure):
    """The nodes of the JSON by their ids, and its layers."""
    document = json.loads(figure.json())
    return {node["id"]: node for node in document["nodes"]}, document["graph"]["layers"]


@pytest.mark.parametrize("way", WAYS)
def test_one_network_however_it_is_written(way):
    loss = WAYS[way]()
    loss.backward()
    nodes, (inputs, *layers, last) = read(draw(loss, level="network"))
    assert [nodes[x["id"]]["value"] for x in inputs] == pytest.approx(X)
    assert nodes[last[0]["id"]]["value"] == pytest.approx(0.298371109)
    for layer, matrix, outputs, grads in zip(layers, W, *by_formula(), strict=True):
        weights = [[nodes[unit["weights"][x["id"]]] for x in inputs] for unit in layer]
        assert np.allclose([[w["value"] for w in row] for row in weights], matrix)
        assert np.allclose([[w["grad"] for w in row] for row in weights], grads, 1e-4, 0)
        assert [nodes[unit["id"]]["value"] for unit in layer] == pytest.approx(outputs)
        assert [unit["activation"] for unit in layer] == ["σ", "σ"]
        inputs = layer


@pytest.mark.parametrize("way", WAYS)
def test_the_steps_reach_each_gradient(way):
    walkthrough = explain(WAYS[way](), level="network", lr=0.5)
    found = [step.total for step in walkthrough.steps if step.received]
    for gradient in np.ravel(by_formula()[1]):
        assert pytest.approx(gradient, 1e-4) in found
    assert "≈" not in walkthrough.text()


def test_mazur_by_default():
    mazur = Example("mazur")
    steps = mazur.explain(lr=0.5).steps
    assert 25 <= len(steps) <= 35
    assert [x.result for x in steps if x.target is mazur.w5 and x.received] == [
        pytest.approx(0.082167041)
    ]
    assert mazur.draw().graph.level == "network"


@pytest.mark.parametrize("name", sorted({*NAMES} - {"mazur"}))
def test_other_examples_stay_as_written(name):
    assert Example(name).draw().graph.level != "network"


def test_small_models_are_networks_by_default():
    assert draw(nn.scalar.MLP(3, [4, 4, 1])([2.0, 3.0, -1.0])).graph.level == "network"
    assert draw(nn.MLP(2, [3, 2])([1.0, -2.0])).graph.level == "network"
    assert draw(nn.MLP(2, [16, 1])([1.0, -2.0])).graph.level != "network"
    assert draw(nn.MLP(2, [3, 1])(np.ones((4, 2))).sum()).graph.level != "network"


def test_equal_inputs_stay_apart():
    nodes, layers = read(draw(nn.scalar.MLP(3, [2, 1])([1.0, 1.0, 0.0])))
    assert [nodes[x["id"]]["value"] for x in layers[0]] == [1, 1, 0]


def test_named_sums_and_errors_keep_their_cards():
    x1, x2, w1, w2, b = map(Value, (2.0, 0.0, -3.0, 1.0, 6.5))
    product = x1 * w1
    net = product + x2 * w2 + b
    out = net.tanh()
    error = out - 1
    loss = error**2
    loss.backward()
    cards = {card.name: card for card in draw(loss, level="network").graph.cards}
    assert set(cards) == {"x1", "x2", "w1", "w2", "b", "net", "out", "error", "loss"}
    assert cards["net"].grad == pytest.approx(2 * (np.tanh(0.5) - 1) / np.cosh(0.5) ** 2)


@pytest.mark.parametrize(
    "loss",
    [
        lambda z: F.cross_entropy(z, 1),
        lambda z: F.cross_entropy(z, [0.2, 0.8]),
        lambda z: -z.softmax()[0].log(),
        lambda z: F.huber_loss(z, [0.0, 1.0]),
        lambda z: F.binary_cross_entropy(z.sigmoid(), [0.0, 1.0]),
        lambda z: autograd.norm(z - 1),
    ],
)
def test_any_loss(loss):
    model = nn.MLP(2, [2, 2], "tanh")
    result = loss(model([1.0, -2.0]))
    result.backward()
    steps = explain(result, level="network").steps
    for gradient in model[0].weight.grad.flat:
        assert pytest.approx(gradient, 1e-3, 1e-6) in [x.total for x in steps if x.received]


def test_the_new_weights_are_those_of_the_layers():
    layer = nn.Linear(2, 1, bias=False)
    layer.weight.data = [[1.0, 2.0]]
    last = explain(layer([3.0, 4.0]).sum(), lr=0.5).steps[-1]
    assert last.weights[layer.weight].tolist() == [[1 - 0.5 * 3, 2 - 0.5 * 4]]


def test_a_learnt_scale_beyond_the_neurons_moves_too():
    w1, w2, s = Value(1.0), Value(2.0), Value(3.0)
    loss = (s + (w1 * 0.5 + w2 * 0.25).tanh()) ** 2
    assert set(explain(loss, level="network", lr=0.1).steps[-1].weights) == {w1, w2, s}


def test_it_shows_the_weights_that_the_forward_pass_read():
    neuron = nn.scalar.Neuron(1, nonlin=False)
    neuron.w[0].data = 3.0
    y = neuron([2.0])
    neuron.w[0].data = 5.0
    with autograd.no_grad():
        assert sorted(card.data for card in draw(y).graph.cards) == [0, 2, 3, 6]


@pytest.mark.parametrize("direction", ["LR", "TB"])
@pytest.mark.parametrize("widths", [[1, 1], [2, 2, 2], [3, 4, 4, 1], [5, 2, 6], [1, 7, 3]])
def test_no_label_hides_another(widths, direction):
    loss = F.mse_loss(nn.MLP(widths[0], widths[1:])(np.ones(widths[0])), np.zeros(widths[-1]))
    loss.backward()
    spots, _ = arranged(draw(loss, level="network").graph, direction)
    for a, b in combinations(spots.values(), 2):
        apart, reach = a.centre - b.centre, (a.size + b.size) / 2
        assert abs(apart.real) >= reach.real or abs(apart.imag) >= reach.imag


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_every_format(theme, tmp_path):
    mazur = Example("mazur")
    mazur.result.backward()
    figure = mazur.draw(theme=theme)
    for extension in FORMATS:
        saved = figure.save(tmp_path / f"network{extension}").read_bytes()
        assert extension in (".png", ".pdf") or (b"0.082" in saved and b"0.377" in saved)
    groups = ElementTree.fromstring(figure.svg())[0].findall("{*}g")
    parts = (*figure.graph.cards, *figure.graph.edges)
    assert sorted(group.get("data-id") for group in groups) == sorted(x.id for x in parts)


def test_a_worksheet_gives_no_sum_away():
    walkthrough = Example("mazur").explain()
    assert "0.377" in walkthrough.latex("answers")
    assert "0.377" not in walkthrough.latex("worksheet")


@pytest.mark.parametrize(
    ("result", "reason"),
    [
        (lambda: Value(2.0).sin() + 1, "no weighted sum"),
        (lambda: nn.Linear(2, 2)(np.ones((3, 2))).sum(), "one sample"),
        (lambda: nn.LayerNorm(3)(nn.Linear(2, 3)([1.0, 2.0])).sum(), "belong to no neuron"),
        (lambda: nn.Linear(20, 20)(np.ones(20)).sum(), "400 weights"),
        (lambda: nn.Linear(784, 10)(np.ones(784)).sum(), "more than 3,000 numbers"),
        (lambda: Value(2.0) * (Value(3.0) * 1.0).tanh() + Value(4.0) * 1.0, "the layer before"),
    ],
)
def test_what_is_no_network(result, reason):
    for function in draw, explain:
        with pytest.raises(DataError, match=reason):
            function(result(), level="network")


@pytest.mark.parametrize("inputs", [[0.5, -1.0], [3, -1]])
def test_plain_inputs_are_numbered_from_one(inputs):
    model = nn.scalar.MLP(2, [2, 1], "tanh")
    loss = (model(inputs) - 1) ** 2
    cards = draw(loss).graph.cards
    assert [card.name for card in cards if card.kind == "input"] == ["x₁", "x₂"]


def test_plain_inputs_are_called_by_their_variables():
    def inputs(picture):
        return [picture.graph.wiring.cards[x.id].name for x in picture.graph.wiring.columns[0]]

    i1, i2, lr, target = 0.05, 0.5, 0.5, 0.25
    w1, w2, layer = Value(0.15), Value(0.2), nn.scalar.Layer(2, 2)
    assert inputs(draw((w1 * i1 + w2 * i2).tanh(), level="network")) == ["i1", "i2"]
    assert inputs(draw(sum(layer([i2, i1])), level="network")) == ["i2", "i1"]
    assert "i2" in explain((w1 * i1 + w2 * i2).tanh(), level="network", lr=lr).text()
    # These two only happen to equal the rate and the target.
    assert inputs(draw((w1 * 0.5 + w2 * 0.25).tanh() - target, level="network")) == ["x₁", "x₂"]


def test_a_lone_bias_is_numbered_by_its_layer():
    model = nn.Sequential(nn.Linear(2, 2), nn.Tanh(), nn.Linear(2, 1))
    names = {card.name for card in draw(model([0.5, -1.0]).sum()).graph.cards}
    assert {name for name in names if name.startswith("b")} == {"b⁽¹⁾₁", "b⁽¹⁾₂", "b⁽²⁾"}


def test_a_target_of_one_entry_is_shown_as_a_number():
    t = Value([[0.0]], requires_grad=False)
    loss = nn.BCEWithLogitsLoss()(nn.MLP(2, [2, 1])(np.array([[1.0, -2.0]])), t)
    spots, _ = arranged(draw(loss, level="network").graph, "LR")
    texts = [[x.text for block in s.text for row in block for x in row] for s in spots.values()]
    assert [rest for name, *rest in texts if name[0] == "t"] == [["= 0"]]
