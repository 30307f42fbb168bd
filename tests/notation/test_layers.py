"""A layer's number is stacked over the index, as in books."""

from autograd.notation.dialects import Latex, Markdown, MathML, text
from autograd.notation.tree import make

WEIGHT = make("name", "W⁽¹⁾₂₁")


def test_each_markup_stacks_the_scripts():
    assert text(WEIGHT) == "W⁽¹⁾₂₁"
    assert Latex().formula(WEIGHT) == "{{W}_{21}^{(1)}}"
    assert Markdown().formula(WEIGHT) == "{W_{21}^{(1)}}"
    assert "<msubsup><mi>W</mi><mn>21</mn><mn>(1)</mn></msubsup>" in MathML().formula(WEIGHT)


def test_a_power_is_not_a_second_superscript():
    assert Latex().formula(make("square", make("name", "a⁽²⁾"))) == "{a^{(2)}}^2"
