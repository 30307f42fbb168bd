"""The gallery's worked examples give the numbers and the formulas that their sources publish."""

import re
import unicodedata

import numpy as np
import pytest
from pytest import approx
from textbook import GALLERY, NAMES, Example

import autograd


def after_backward(name):
    example = Example(name)
    example.result.backward()
    return example


def sigmoid(s):
    return 1 / (1 + np.exp(-s))


def test_mazur():
    net = after_backward("mazur")
    assert net.E.data == approx(0.298371109, abs=1e-9)
    assert net.w5.grad == approx(0.082167041, abs=1e-9)
    assert net.w5.data - 0.5 * net.w5.grad == approx(0.35891648, abs=1e-8)
    assert net.w1.data - 0.5 * net.w1.grad == approx(0.149780716, abs=1e-9)


@pytest.mark.parametrize(
    "name, value, gradients",
    [
        ("baydin", 11.652, {"x1": 5.5, "x2": 1.716}),
        ("circuit", -12, {"x": -4, "y": -4, "z": 3}),
        ("olah", 6, {"a": 2, "b": 5}),
    ],
)
def test_published_numbers(name, value, gradients):
    example = after_backward(name)
    assert example.result.data == approx(value, abs=5e-4)
    assert {x: getattr(example, x).grad for x in gradients} == approx(gradients, abs=5e-4)


def test_the_stages_make_up_the_formula():
    assert Example("staged").f.data == approx((3 + sigmoid(-4)) / (sigmoid(3) + (3 - 4) ** 2))


def test_nielsens_four_equations():
    net = after_backward("nielsen")
    a1, a2 = net.a1.data, net.a2.data
    delta2 = (a2 - net.y.data) * a2 * (1 - a2)
    delta1 = net.W2.data.T @ delta2 * a1 * (1 - a1)
    assert net.z2.grad == approx(delta2) and net.z1.grad == approx(delta1)
    assert net.b2.grad == approx(delta2) and net.b1.grad == approx(delta1)
    assert net.W2.grad == approx(np.outer(delta2, a1))
    assert net.W1.grad == approx(np.outer(delta1, net.x.data))


def test_softmax_gives_p_minus_y():
    example = after_backward("softmax")
    assert example.z.grad == approx(example.p.data - [1, 0, 0])


@pytest.mark.parametrize("name", NAMES)
def test_the_default_picture_keeps_every_name(name):
    example = after_backward(name)
    named = {x for x in vars(example).values() if isinstance(x, autograd.Value)}
    cards = example.draw().graph.card_of
    assert len({cards[x].id for x in named}) == len(named)


def test_mazur_takes_about_thirty_steps():
    assert 20 <= len(Example("mazur").explain(lr=0.5).steps) <= 35


@pytest.mark.parametrize(
    "section",
    [section for section in GALLERY.split("\n## ") if "```text" in section],
    ids=lambda section: section.splitlines()[0],
)
def test_an_excerpt_is_what_its_example_prints(section, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    code = re.findall(r"```python\n(.*?)```", section, re.S)
    exec("from autograd import Value, draw, explain\n" + "".join(code), {})
    printed = unicodedata.normalize("NFC", capsys.readouterr().out)  # a dot joins its letter
    excerpt = re.search(r"```text\n(.*?)```", section, re.S)[1]
    assert [line for line in excerpt.splitlines() if line not in printed] == []
