"""What can be checked of the stepper page without a browser."""

import re

import numpy as np
import pytest
from teach.live_page import lesson_in
from textbook import NAMES, Example

import nn
from autograd import Value, explain


def test_the_page_of_a_neuron_is_small_and_names_no_other_file(neuron):
    page = neuron.html()
    assert len(page.encode()) < 150_000
    assert re.findall(r"(?:src|href)=\S+", page) == ['href="data:,">']
    assert not re.search(r"^(import|export) ", page, re.MULTILINE)


@pytest.mark.parametrize("name", NAMES)
def test_every_step_is_spoken_without_signs(name):
    for level in lesson_in(Example(name).explain(lr=0.5).html())["levels"]:
        for step in level["steps"]:
            assert not re.search("[∂·×⊙²³ᵀ←−^<]", step["spoken"]), step["spoken"]


def test_the_menu_has_plain_names_from_fine_to_coarse(xor):
    levels = lesson_in(xor.html())["levels"]
    assert levels[0]["name"] == "Every operation"
    order = ["op", "named", "network", "neuron", "layer", "model"]
    keys = [level["key"] for level in levels]
    assert len(keys) > 2
    assert keys == [key for key in order if key in keys]


def test_an_answer_may_be_worked_from_the_cards():
    a, b = Value(1.0), Value(3.01)
    third = a / 3
    other = a / b
    gap = third - other  # the cards show 0.333 and 0.332
    lesson = lesson_in(explain(gap).html())
    steps = lesson["levels"][lesson["first"]]["steps"]
    answers = [x for x in steps if x["phase"] == "forward"][-1]["question"]["answers"]
    assert min(answers) == pytest.approx(0.001)
    assert max(answers) == pytest.approx(1 / 3 - 1 / 3.01, rel=0.01)


@pytest.mark.parametrize("name", NAMES)
def test_a_step_has_a_counterpart_in_its_phase_at_every_level(name):
    levels = lesson_in(Example(name).explain(lr=0.5).html())["levels"]
    for step in (step for level in levels for step in level["steps"]):
        for level, index in zip(levels, step["counterparts"], strict=True):
            assert level["steps"][index]["phase"] == step["phase"]


def test_a_weight_in_a_network_has_its_layer_for_a_counterpart():
    net = nn.Sequential(nn.Linear(2, 3), nn.Tanh(), nn.Linear(3, 1))
    loss = ((net(np.array([1.0, -2.0])) - 1) ** 2).sum()
    levels = {level["key"]: level["steps"] for level in lesson_in(explain(loss).html())["levels"]}
    weight = re.compile(r"respect to W (?:layer )?(\d)")
    found = [(x, weight.search(x["spoken"])) for x in levels["network"] if x["kind"] == "rule"]
    found = [(step, match[1]) for step, match in found if match]
    assert len(found) == 9
    for step, layer in found:
        assert weight.search(levels["op"][step["counterparts"][0]]["spoken"])[1] == layer


def test_odd_labels_cannot_end_an_element(odd):
    page = odd.html()
    assert (page.count("</script>"), page.count("</title>"), page.count("<!--")) == (2, 1, 0)
