"""Names, matrices and Jacobians in each markup, and Markdown as GitHub reads it."""

import re

import numpy as np
import pytest
from markdown_it import MarkdownIt
from textbook import NAMES, Example

from autograd import Value, explain
from autograd.notation.dialects import Latex, Markdown, MathML, Terminal, text
from autograd.notation.evaluation import evaluate
from autograd.notation.matrices import set_matrices
from autograd.notation.tree import as_printed, call, constant, make, numbers

REFUSED = r"\\(operatorname|[hv]?phantom|mbox|unicode|def|let|(re)?newcommand)\b"


@pytest.mark.parametrize(
    ("name", "latex", "mathml"),
    [
        ("E_total", r"{E}_{\textrm{total}}", "<msub><mi>E</mi><mi>total</mi></msub>"),
        ("w_12", "{w}_{12}", "<msub><mi>w</mi><mn>12</mn></msub>"),
        ("net₂", r"{\mathit{net}}_{2}", "net</mi><mn>2</mn></msub>"),
        ("ŷ", r"\hat{y}", "<mi>y</mi><mo>^</mo></mover>"),
        ("v\u03071", r"{\dot{v}}_{1}", "</mover><mn>1</mn></msub>"),
        ("theta_0", r"\theta", "<msub><mi>θ</mi><mn>0</mn></msub>"),
    ],
)
def test_a_name_is_set_as_in_a_book(name, latex, mathml):
    assert latex in Latex().formula(make("name", name))
    assert mathml in MathML().formula(make("name", name))


def test_only_a_constant_is_called_e():
    assert (text(constant(np.e)), text(numbers(np.e))) == ("e", "2.72")
    assert (text(constant(2**0.5)), text(constant(1.5))) == ("sqrt(2)", "1.5")


def test_a_matrix_is_set_as_one_in_every_markup():
    W = numbers(np.array([[1, -2.5], [30, 4]]))
    for dialect in (Latex(), Markdown()):
        assert dialect.formula(W) == r"\begin{bmatrix}1 & -2.5 \cr 30 & 4\end{bmatrix}"
    assert MathML().formula(W).count("<mtd>") == 4
    line = Terminal().formula(make("dot", W.inked("local"), W))
    assert (
        re.sub(r"\x1b\[\d+m", "", set_matrices(line))
        == "⎡ 1  −2.5⎤·⎡ 1  −2.5⎤\n⎣30     4⎦ ⎣30     4⎦"
    )
    x = Value([[1.0, 2.0], [3.0, 4.0]])
    assert "⎣3  4⎦" in explain(x.sum()).text()


@pytest.mark.parametrize("level", [None, "op"])
def test_jacobians_are_shown_on_request(level):
    W, x = Value([[1.0, 2.0, 3.0], [-4.0, 0.5, 1.0]]), Value([1.0, 0.0, 0.0])
    z = W @ x
    h = z.relu()
    loss = h.sum()
    assert "Jacobian" not in str(explain(loss, level=level))
    notes = str(explain(loss, level=level, jacobians=True).steps)
    assert "∂z/∂x = [[1, 2, 3], [−4, 0.5, 1]]" in notes
    assert "∂h/∂z = [[1, 0], [0, 0]]" in notes


def test_a_formula_is_worked_from_its_printed_digits_or_in_full():
    formula = make("subtract", constant(1), make("square", numbers(0.98661429)))
    assert evaluate(as_printed(formula)) == pytest.approx(1 - 0.987**2)
    assert evaluate(formula) == pytest.approx(1 - 0.98661429**2)
    x = make("name", "x")
    assert evaluate(call("tanh", x)) is None
    assert evaluate(call("tanh", x.inked("local")), {x: 0.5}) == pytest.approx(np.tanh(0.5))


def check_for_github(markdown):
    assert not re.search(REFUSED, markdown)
    for block in markdown.split("\n\n"):
        tokens = MarkdownIt().parseInline(block)[0].children
        read = "".join(x.content if x.type == "text" else "\n" for x in tokens)
        for maths in re.findall(r"(?<!\\)\$+([^$]+)\$", block):
            assert maths in read and not re.search("[<>|]", maths)


@pytest.mark.parametrize("name", NAMES)
def test_markdown_leaves_the_maths_of_the_examples_alone(name):
    for walkthrough in (Example(name).explain(lr=0.5), Example(name).explain(mode="forward")):
        for kind in ("notes", "worksheet", "answers"):
            check_for_github(walkthrough.markdown(kind))


@pytest.mark.parametrize("label", ["net_h1", "a_b_c", "_x_", "*a*", "5%&#1", "{x}", "a<b>", "`x`"])
def test_markdown_leaves_any_label_alone(label):
    x = Value(0.5, label=label)
    check_for_github(explain((x * x).relu().tanh(), lr=0.1).markdown())
