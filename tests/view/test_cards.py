"""What the cards and edges say."""

import math

import numpy as np
import pytest

import autograd
import nn
from autograd import Value, draw
from autograd.notation import number
from autograd.view import picture_of
from autograd.view.faces import face


def cards(root, **options):
    return {card.name: card for card in picture_of(root, **options).cards}


def texts(card):
    return [span.text for block in face(card) for row in block for span in row if span.text]


def test_the_neuron_has_the_textbook_numbers(neuron):
    graph = picture_of(neuron)
    name = {card.id: card.name for card in graph.cards}
    grads = {card.name: card.grad for card in graph.cards}
    assert grads == pytest.approx(
        {"w1": 1, "x1": -1.5, "w2": 0, "x2": 0.5, "b": 0.5, "n": 0.5, "o": 1}
        | {"w1·x1": 0.5, "w2·x2": 0.5}
    )
    assert {name[edge.source]: edge.local for edge in graph.edges} == pytest.approx(
        {"w1": 2, "x1": -3, "w2": 0, "x2": 1, "w1·x1": 1, "w2·x2": 1, "b": 1, "n": 0.5}
    )
    kinds = {card.name: card.kind for card in graph.cards}
    assert (kinds["w1"], kinds["x1"], kinds["n"]) == ("parameter", "input", "result")
    assert draw(neuron).dot().count("dashed") == 1


def test_the_parameters_can_be_chosen(neuron):
    found = cards(neuron, parameters="x1")
    assert (found["x1"].kind, found["w1"].kind) == ("parameter", "input")


def test_a_label_comes_before_a_variable_before_a_path():
    net = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 1))
    offset, last = net[0].bias, net[1].bias
    last.label = "c"
    scales = [Value(2.0), Value(3.0)]
    names = cards(net(np.ones(2)).sum() * scales[1], level="op")
    assert {"W₁", "offset", "W₂", "c", "scales[1]"} <= set(names)
    assert (names["W₁"].detail, names["W₂"].detail) == ("0.weight", "1.weight")
    assert names["offset"].values == (offset,)


def test_a_helpers_argument_does_not_rename_a_value():
    loss = Value(1.0) * 2
    assert "loss" in cards(loss)


def test_a_batch_keeps_its_name_when_a_layer_copies_it():
    net = nn.Sequential(nn.Flatten(), nn.Linear(4, 3))
    images, targets = np.arange(20.0).reshape(5, 2, 2) / 3, [0, 1, 2, 1, 0]
    loss = nn.CrossEntropyLoss()(net(images), targets)
    assert {"images", "targets"} <= set(cards(loss))


def test_two_models_do_not_share_paths():
    left, right = nn.Linear(2, 1), nn.Linear(2, 1)
    names = cards(left(np.ones(2)) * right(np.ones(2)), level="op")
    assert (names["W₁"].detail, names["W₂"].detail) == ("left.weight", "right.weight")


def test_made_up_names_are_unique():
    v1 = Value(1.0)
    names = [card.name for card in picture_of((v1 * 2) * (v1 * 2) * Value(3.0)).cards]
    assert len(set(names)) == len(names) == 6


@pytest.mark.parametrize(
    ("function", "operation"),
    [
        (lambda a, b: a - b, "a − b"),
        (lambda a, b: b / a, "b/a"),
        (lambda a, b: 2 - a, "2 − a"),
        (lambda a, b: a * -3, "a·(−3)"),
        (lambda a, b: a**2, "a²"),
        (lambda a, b: 2**a, "2^a"),
        (lambda a, b: -a, "−a"),
        (lambda a, b: a.sigmoid(), "sigmoid(a)"),
        (lambda a, b: nn.functional.mse_loss(a, b), "mse_loss(a, b)"),
        (lambda a, b: sum([a, b, a]), "Σ"),
        (lambda a, b: a + 4 + b + -1, "Σ + 4 − 1"),
    ],
)
def test_one_card_for_each_operation(function, operation):
    a, b = Value(1.0), Value(2.0)
    (card,) = (card for card in picture_of(function(a, b)).cards if card.kind == "result")
    assert card.operation == operation


def test_a_value_used_twice_has_two_edges():
    a = Value(3.0)
    assert [(edge.uses[0][1], edge.local) for edge in picture_of(a + a).edges] == [(0, 1), (1, 1)]


def test_a_partial_sum_keeps_its_card_if_it_is_named_or_shared():
    a, b = Value(1.0), Value(2.0)
    part = a + b
    assert "part" in cards(part + a)
    assert len(picture_of(part + part, variables={}).cards) == 4


@pytest.mark.parametrize(
    ("x", "text"),
    [
        (1234.5678, "1235"),
        (999.98765, "1e3"),
        (0.0012345678, "0.00123"),
        (-6.1e-6, "−6.1e−6"),
        (1.2345678e-300, "1.23e−300"),
        (-0.0, "0"),
        (-math.inf, "−∞"),
        (math.nan, "NaN"),
    ],
)
def test_numbers(x, text):
    assert number(x) == text


def test_tiny_zero_and_missing_gradients_differ():
    a, b = Value(1.0), Value(1.0)
    y = a * -6.1e-6 + b * 0
    assert texts(cards(y)["a"])[-1] == "∂ ?"
    y.backward()
    assert [texts(cards(y)[name])[-1] for name in "ab"] == ["∂ −6.1e−6", "∂ 0"]


def test_tensors_show_entries_or_a_summary():
    small, large = Value([[1.0, 2.0], [3.0, 4.0]]), Value(np.full((10, 10), 7.0))
    y = (small * 5).sum() + (large * 2).sum()
    y.backward()
    assert texts(cards(y)["small"]) == ["small", "2×2", *"1234", "∂", *"5555"]
    assert texts(cards(y)["large"]) == ["large", "10×10", "μ 7", "σ 0", "‖∂‖ 20"]


def test_a_large_plain_array_is_an_input_card():
    batch, w = np.ones((5, 3)), Value(np.ones(3))
    found = cards(batch @ w)
    assert (found["batch"].kind, found["batch"].tracked) == ("input", False)
    assert found["root"].operation == "batch·w"


@pytest.mark.parametrize("data", [[], [[]], [math.nan] * 20, [1e308] * 20, np.ones((2, 1, 2))])
def test_unusual_tensors(data):
    y = (Value(data) * 2).sqrt().sum()
    y.backward()
    assert draw(y).dot() and draw(y).json()


def test_the_picture_is_of_the_pass_as_it_ran():
    w = Value([3.0, 1.0])
    y = (w * w).sum()
    y.backward()
    figure = draw(y)
    w.data -= 1
    w.grad *= 0
    assert cards(y)["w"].data.tolist() == [3, 1]
    assert figure.graph.card_of[w].grad.tolist() == [6, 2]


def test_drawing_changes_no_gradient():
    w = Value([3.0, 1.0])
    y = (w * w).sum()
    draw(y).dot()
    assert w.raw_grad is None and y.raw_grad is None


def test_gradients_can_come_from_elsewhere():
    w = Value(3.0)
    assert cards(w * w, gradients={w: 6.0})["w"].grad == 6


def test_a_users_own_op_is_drawn_from_its_rule():
    cube = autograd.Elementwise("cube", lambda x: x**3, lambda out, x: 3 * x**2)
    x = Value(2.0)
    graph = picture_of(cube(x))
    assert (graph.cards[-1].operation, graph.edges[0].local) == ("cube(x)", 12)


def test_the_result_of_a_compiled_function_has_no_graph_to_draw():
    pytest.importorskip("llvmlite")
    result = autograd.compile(lambda x: x * x)(Value(2.0))
    with pytest.raises(autograd.GradientError, match="keeps no graph"):
        picture_of(result)
