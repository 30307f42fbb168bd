"""The named level: one card for each name, one step for each edge, and what the defaults keep."""

import math
import re

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from textbook import NAMES, Example

import autograd as ag
import nn
from autograd import Value, draw, explain
from autograd.notation.dialects import text
from autograd.view import picture_of


def rules(walkthrough):
    """Each backward step up to the end of its formula, with plain digits in the names."""
    steps = [step for step in walkthrough.steps if step.kind == "rule"]
    return [plain(" ".join(map(text, step.formula[:2]))).replace(" · ", "·") for step in steps]


def plain(printed):
    return str(printed).translate(str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789"))


def test_the_two_layer_network_reads_as_in_the_book():
    walkthrough = Example("mazur").explain(level="named", lr=0.5)
    steps = [plain(step.text) for step in walkthrough.steps]
    assert steps[1].endswith("(0.3775) = 0.593")
    first = next(step for step in steps if step.startswith("∂E/∂w"))
    assert first == "∂E/∂w5 = ∂E/∂o1 · o1·(1 − o1) · h1 = 0.741 × 0.187 × 0.593 = 0.0822"
    assert "∂E/∂o1 = o1 − t1" in rules(walkthrough)
    assert len(rules(walkthrough)) == 2 + 8 + 4  # into the outputs, the weights and the hidden two
    assert len(steps) <= 32
    assert not any(re.search(r"[×·] 1( |$)", step) for step in steps)


def test_two_layers_of_matrices_give_the_four_equations():
    assert set(rules(Example("nielsen").explain())) >= {
        "∂C/∂a2 = a2 − y",
        "∂C/∂z2 = ∂C/∂a2 ⊙ a2 ⊙ (1 − a2)",
        "∂C/∂a1 = W2ᵀ·∂C/∂z2",
        "∂C/∂b1 = ∂C/∂z1",
        "∂C/∂W2 = ∂C/∂z2·a1ᵀ",
    }


def test_attention_and_batch_normalization():
    attention = rules(Example("attention").explain())
    assert "∂L/∂S = A ⊙ (∂L/∂A − rowsum(∂L/∂A ⊙ A))" in attention
    assert "∂L/∂V = Aᵀ·∂L/∂Y" in attention
    assert any(rule.startswith("∂L/∂Q = ∂L/∂S·K/") for rule in attention)
    assert any(x.endswith("= Σ(∂L/∂y ⊙ xhat)") for x in rules(Example("batchnorm").explain()))


@pytest.mark.parametrize("softmax", [ag.softmax, lambda z: z.exp() / z.exp().sum()])
def test_softmax_and_its_logarithm_cancel(softmax):
    z = Value([2.0, 1.0, 0.1])
    p = softmax(z)
    walkthrough = explain(-p[1].log())
    assert "∂L/∂z = p − y, where y = onehot(1)" in str(walkthrough)
    y = np.array([0.0, 1.0, 0.0])
    assert "∂L/∂z = p − y." in str(explain(-(y * p.log()).sum()))
    assert "keepdims" not in str(explain(-p[1].log(), level="op"))


def test_a_sigmoid_written_out_and_its_cross_entropy():
    z, y = Value(0.4), Value(1.0)
    p = 1 / (1 + math.e**-z)
    walkthrough = explain(-(y * p.log() + (1 - y) * (1 - p).log()), level="named")
    assert "∂L/∂z = ∂L/∂p·p·(1 − p)" in rules(walkthrough)
    assert "cancels to ∂L/∂z = p − y" in str(walkthrough)
    every_op = str(explain(p, level="op"))
    assert "e^" in every_op
    assert "log" not in every_op


@pytest.mark.parametrize("function", [ag.sort, lambda x: ag.clip(x, Value(1.5), Value(2.5) * 2)])
def test_rules_with_masks_and_indices(function):
    x = Value([3.0, 1.0, 2.0])
    y = function(x * 2) * x
    loss = y.sum()
    steps = [step for step in explain(loss, level="named").steps if step.target is x]
    loss.backward()
    np.testing.assert_allclose(steps[-1].total, x.grad)


def test_a_factor_of_zero_is_not_cancelled():
    x = Value(0.0)
    h = (x * x) / x
    assert math.isnan(explain(h * 2, level="named").steps[-2].result)


@pytest.mark.parametrize("name", NAMES)
def test_the_default_keeps_every_name(name):
    example = Example(name)
    for graph in example.draw().graph, example.explain().graph:
        named = [x for x in vars(example).values() if isinstance(x, Value)]
        assert all(graph.card_of[x].value is x for x in named)


def test_names_survive_in_a_large_graph():
    a, b, c = Value(0.1), Value(0.2), Value(0.3)
    stages = [a]
    for n in range(6):
        x = stages[-1]
        for _ in range(100):
            x = (x * b + c).sin()
        x.label = f"stage{n}"
        stages.append(x)
    names = {card.name for card in draw(x).graph.cards}
    assert names >= {"a", "b", "c", *(f"stage{n}" for n in range(6))}
    assert len(names) <= 16
    assert explain(x).steps[-1].kind == "gradients"


def test_a_small_formula_shows_every_op():
    w, x, b = Value(2.0), Value(3.0), Value(1.0)
    z = w * x + b
    assert draw((z - 5) ** 2).graph.level == explain((z - 5) ** 2).graph.level == "op"


def test_a_symbol_means_one_thing_at_every_level():
    model = nn.scalar.MLP(2, [2, 1], "tanh")
    loss = ((model([1.0, -2.0]) - 1) ** 2 + model([0.5, 3.0]) ** 2).tanh()
    levels = ("op", "named", "neuron", "layer")
    graphs = [f(loss, level=level).graph for f in (draw, explain) for level in levels]
    meanings = {}
    for card in (card for graph in graphs for card in graph.cards if card.value is not None):
        meaning = id(card.value) if card.tracked else card.data
        assert meanings.setdefault(card.name, meaning) == meaning


def test_the_symbols_of_folded_cards_are_not_reused_on_a_page():
    model = nn.scalar.MLP(2, [3, 3, 1], "tanh")
    walkthrough = explain(model([1.0, -2.0]) ** 2, level="neuron")
    stories, meanings = [walkthrough._story, *walkthrough._other_levels()], {}
    assert len({story.graph.level for story in stories}) == len(stories) >= 4
    for card in (card for story in stories for card in story.graph.cards if card.name[0] == "θ"):
        assert meanings.setdefault(card.name, set(card.outputs)) == set(card.outputs)
    assert len(meanings) > 7


def test_layers_get_symbols_that_are_explained_once():
    net = nn.Sequential(nn.Linear(2, 3), nn.Tanh(), nn.Linear(3, 1))
    X = np.array([[1.0, 2.0]])
    story = str(explain(net(X).sum(), level="named"))
    assert "z₁ = X·W₁ᵀ + b₁" in story
    assert "W₂ is 2.weight" in story
    assert story.count("2.weight") == 1
    assert draw(net(X), focus="W₂").graph.cards[0].value is net[2].weight


def test_a_layers_symbol_gives_way_to_the_users():
    layer, b1 = nn.Linear(2, 2), Value([1.0, 2.0])
    assert {card.name for card in draw(layer(b1), level="named").graph.cards} >= {"W₂", "b₂", "b1"}


@pytest.mark.parametrize("level", ["op", "named"])
def test_plain_inputs_have_cards(level):
    model, x = nn.scalar.MLP(2, [3, 1]), np.array([1.0, 2.0])
    graph = picture_of((model([1.0, 1.0]) - 1.0) ** 2, level=level)
    assert [(c.name, c.data) for c in graph.cards if c.kind == "input"] == [("x₁", 1), ("x₂", 1)]
    graph = picture_of((Value(np.eye(2)) @ x).sum(), level=level)
    assert "x" in [card.name for card in graph.cards if card.kind == "input"]


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 9), st.booleans()), min_size=1, max_size=40))
def test_each_edge_is_one_step_and_the_steps_add_up(program):
    nodes = [Value(0.3, label="a"), Value(-0.7, label="b")]
    for n, (choice, is_named) in enumerate(program):
        x, y = nodes[-1], nodes[choice % len(nodes)]
        nodes.append([x * y, x - y, (x + y).tanh()][choice % 3])
        nodes[-1].label = f"n{n}" if is_named else None
    walkthrough = explain(nodes[-1], level="named")
    steps = [step for step in walkthrough.steps if step.kind == "rule"]
    assert sorted(step.edges[0] for step in steps) == sorted(x.id for x in walkthrough.graph.edges)
    nodes[-1].backward()
    assume(abs(nodes[-1].item()) < 1e6)
    for leaf in nodes[:2]:
        total = sum(step.result for step in steps if step.target is leaf)
        assert total == pytest.approx(leaf.grad or 0)
