"""Large graphs fold, fit a slide, and lose nothing."""

import operator
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import autograd
import nn
from autograd import DataError, Value, draw
from autograd.engine.value import tape_of
from autograd.view import LEVELS, picture_of


def points_on_a_slide(figure):
    svg = figure.svg()
    width, height = map(float, re.search(r'width="(\d+)pt" height="(\d+)pt"', svg).groups())
    smallest = min(map(float, re.findall(r'font-size="([\d.]+)"', svg)))
    return smallest * min(398 / width, 215 / height)


def check_complete(graph, root):
    """Each Value is on one card, and each use between cards is on one edge, which runs forward."""
    values = [value for card in graph.cards for value in card.values if value.requires_grad]
    assert sorted(map(id, values)) == sorted(map(id, tape_of(root)))
    crossing = [
        (id(result), position)
        for result, record in tape_of(root).items()
        for position, source in (record.tracked.items() if record else ())
        if graph.card_of[source] is not graph.card_of[result]
    ]
    tracked = {card.id for card in graph.cards if card.tracked}
    drawn = [(id(x), at) for edge in graph.edges if edge.source in tracked for x, at in edge.uses]
    assert sorted(drawn) == sorted(crossing)
    place = {card.id: n for n, card in enumerate(graph.cards)}
    assert all(place[edge.source] < place[edge.target] for edge in graph.edges)
    assert root in graph.cards[-1].outputs


@pytest.mark.parametrize(
    ("example", "level", "points"),
    [
        ("neuron", "op", 10),
        ("xor", "neuron", 7),
        ("wide", "layer", 7),
        ("moons", "layer", 7),
        ("fashion", "op", 7),
    ],
)
def test_the_default_fits_a_slide(example, level, points, request):
    root = request.getfixturevalue(example)
    figure = draw(root)
    assert figure.graph.level == level
    assert points_on_a_slide(figure) >= points
    assert (f"folded by {level}" in figure.graph.note) == (level != "op")
    check_complete(figure.graph, root)


@pytest.mark.parametrize("example", ["xor", "wide"])
def test_each_level_is_coarser_than_the_last(example, request):
    root = request.getfixturevalue(example)
    graphs = [picture_of(root, level=level) for level in LEVELS]
    for graph in graphs:
        check_complete(graph, root)
    sizes = [len(graph.cards) for graph in graphs]
    assert sizes == sorted(set(sizes), reverse=True)


def test_folded_cards_keep_gradients_and_local_derivatives():
    neuron, x = nn.scalar.Neuron(2, activation="tanh"), Value(0.5)
    y = neuron([x, 2.0])
    (3 * y).backward()
    graph = picture_of(y, level="neuron")
    slope = 1 - y.item() ** 2
    (edge,) = (edge for edge in graph.edges if edge.source == graph.card_of[x].id)
    assert edge.local == pytest.approx(slope * neuron.w[0].item())
    assert graph.card_of[y].grad == 3
    assert graph.card_of[neuron.b].grad == pytest.approx(3 * slope * np.array([1, 0.5, 2]))


def test_opening_a_layer_shows_its_neurons(wide):
    graph = picture_of(wide, open="layers.0")
    operations = [card.operation or card.name for card in graph.cards if card.kind == "folded"]
    assert operations == [*(f"Neuron 0.{n}" for n in range(16)), "Layer 1", "Layer 2"]
    check_complete(graph, wide)


def test_opening_a_neuron_shows_its_operations_and_folds_its_neighbours():
    model = nn.scalar.MLP(2, [16, 1])
    y = model([1.0, 2.0])
    graph = picture_of(y, open=model.layers[0].neurons[3])
    results = [str(card.values[-1].op) for card in graph.cards if card.kind == "result"]
    assert results == ["multiply", "multiply", "add", "relu"]
    assert "15 Neurons" in [card.name for card in graph.cards]
    check_complete(graph, y)


def test_focus_keeps_only_the_paths_to_the_result(neuron):
    graph = picture_of(neuron, focus="w1")
    assert [card.name for card in graph.cards] == ["w1", "w1·x1", "n", "o"]
    assert np.prod([edge.local for edge in graph.edges]) == pytest.approx(graph.cards[0].grad)
    assert "paths from w1" in graph.note


def test_a_layer_used_twice_in_a_row_makes_no_cycle():
    layer = nn.scalar.Layer(2, 2)
    y = sum(sum(layer(layer([float(n), 1.0]))) for n in range(3))
    for level in LEVELS:
        check_complete(picture_of(y, level=level), y)


def test_a_deep_network_joins_each_layer_and_its_activation():
    loss = nn.MLP(784, [256, 128, 100, 10])(np.ones((8, 784))).sum()
    graph = picture_of(loss)
    assert [card.detail for card in graph.cards if card.kind == "folded"] == [*["→ relu"] * 3, ""]


@pytest.mark.parametrize(("step", "steps"), [(lambda y: y + y, 200), (lambda y: y * 1.001, 5000)])
def test_long_chains_fold_into_stages(step, steps):
    y = Value(1.0)
    for _ in range(steps):
        y = step(y)
    figure = draw(y)
    assert "folded by stage" in figure.graph.note
    assert points_on_a_slide(figure) >= 7
    check_complete(figure.graph, y)


def test_a_network_written_by_hand_folds_by_repetition():
    def unit(weights, x):
        return sum(w * xi for w, xi in zip(weights, x, strict=True)).tanh()

    hidden = [[Value(0.1 * i), Value(0.2)] for i in range(8)]
    output = [Value(0.1 * i) for i in range(8)]
    loss = sum(unit(output, [unit(w, (n, 1)) for w in hidden]) ** 2 for n in range(10))
    graph = picture_of(loss)
    assert ("tanh(Σ)", "80 times") in [(card.name, card.detail) for card in graph.cards]
    check_complete(graph, loss)


def test_a_long_label_hides_nothing():
    y = (Value(1.0, label="long " * 30) * Value(2.0) + 1).tanh()
    assert len(picture_of(y).cards) == 5


STEPS = [operator.add, operator.sub, operator.mul, lambda a, b: autograd.tanh(a)]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from(STEPS), st.integers(1, 6), st.integers(1, 6)), max_size=40)
)
def test_random_graphs_obey_the_chain_rule(program):
    values = [Value(x) for x in (0.3, -0.7, 0.5, 0.1, -0.2, 0.9)]
    for step, left, right in program:
        values.append(step(values[-left], values[-right]))
    root = values[-1]
    root.backward()
    for level in (None, "op"):
        graph = picture_of(root, level=level, variables={})
        check_complete(graph, root)
        grad = {card.id: card.grad for card in graph.cards}
        for card in graph.cards[:-1]:
            edges = [edge for edge in graph.edges if edge.source == card.id]
            if len(card.outputs) == 1 and all(edge.local is not None for edge in edges):
                total = sum(edge.local * grad[edge.target] for edge in edges)
                assert total == pytest.approx(card.grad, abs=1e-9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": "layers"}, "level is one of 'op', 'named'"),
        ({"theme": "sepia"}, "theme is one of 'light', 'dark'"),
        ({"direction": "up"}, "direction is one of 'LR', 'TB'"),
        ({"open": "layers.7"}, "'layers.7' is not among the modules.*'layers.0'"),
        ({"focus": "q"}, "not computed from 'q'"),
        ({"focus": Value(1.0)}, "not computed from"),
        ({"focus": 3}, "takes Values or their names"),
        ({"color": "weight"}, "diagram of a model"),
    ],
)
def test_bad_options(xor, options, message):
    with pytest.raises(DataError, match=message):
        draw(xor, **options)


def test_thousands_of_stacked_leaves_share_a_card():
    leaves = [Value(1.0) for _ in range(3000)]
    root = autograd.stack(leaves).sum() + sum(leaves)
    graph = picture_of(root)
    assert len(graph.cards) <= 5
    check_complete(graph, root)


def test_class_labels_are_summed_up_by_their_range():
    loss = nn.CrossEntropyLoss()(Value(np.zeros((80, 10))), np.arange(80) % 10)
    assert "0 … 9" in draw(loss).dot()
    assert "80 values from 0 to 9" in str(autograd.explain(loss))


def test_hidden_operands_do_not_use_up_the_short_symbols():
    total = autograd.stack([Value(1.0) for _ in range(3000)]).sum().tanh()
    assert [card.name for card in picture_of(total).cards[1:]] == ["v1", "v2", "total"]
