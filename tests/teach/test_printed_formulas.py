"""Read the printed text back with Python's own parser, and do backprop from it alone."""

import ast
import re

import numpy as np
import pytest
import scipy.special
from hypothesis import assume, given, note, settings
from hypothesis import strategies as st

import autograd as ag
from autograd import Value, explain

FUNCTIONS = {
    **{name: getattr(np, name) for name in ["sin", "cos", "exp", "log", "sqrt", "tanh", "sign"]},
    **{name: getattr(np, name) for name in ["sum", "mean", "abs", "maximum", "arctan"]},
    "sigmoid": scipy.special.expit,
    "softmax": lambda x: scipy.special.softmax(x, -1),
    "softplus": lambda x: np.logaddexp(x, 0),
    "relu": lambda x: np.maximum(x, 0),
    "step": lambda x, y: (np.sign(x - y) + 1) / 2,
    "Σ": np.sum,
    "rowsum": lambda x: x.sum(1, keepdims=True),
    "colsum": lambda x: x.sum(0, keepdims=True),
    "broadcast": lambda x: x,
    "dot": lambda a, b: a @ b if np.ndim(a) and np.ndim(b) else a * b,
}
SIGNS = {"−": "-", "²": "**2", "³": "**3", "^": "**", "ᵀ": ".T", "⊙": "*", "·": "@"}
SIGNS |= {"[": "(1.0*(", "]": "))"}

UNARY = [
    *(ag.tanh, ag.sigmoid, ag.relu, ag.sin, ag.cos, ag.softplus, ag.arctan, ag.abs),
    lambda x: -x,
    lambda x: x**2,
    lambda x: x**3 / 8,
    lambda x: 2 - x,
    lambda x: x * -1.5,
    lambda x: 2 ** x.tanh(),
    lambda x: (x * x + 1) ** -0.5,
    lambda x: (x * x + 0.5).log(),
    lambda x: (x.sin() + 2).sqrt(),
    lambda x: (-(x**2)).exp(),
]
BINARY = [ag.add, ag.subtract, ag.multiply, ag.maximum, lambda x, y: x / (y * y + 1)]
BINARY += [lambda x, y: (x * x + 1) ** y.sin(), lambda x, y: x + y + x]
ON_MATRICES = [
    lambda x, y: x @ y.T if x.shape == y.shape == (2, 2) else x * y,
    lambda x, y: (x * y) @ x if x.shape == (2, 2) else x - y,
    lambda x, y: x.softmax() * y if x.shape else x + y,
    lambda x, y: x.mean() * y if x.shape else y,
]


class Dots(ast.NodeTransformer):
    def visit_BinOp(self, node):
        self.generic_visit(node)
        if not isinstance(node.op, ast.MatMult):
            return node
        return ast.Call(ast.Name("dot", ast.Load()), [node.left, node.right], [])


def evaluate(text, names, gradients):
    known = {}
    for written in sorted(gradients, key=len, reverse=True):
        known[symbol := f"gradient_{len(known)}_"] = gradients[written]
        text = re.sub(re.escape(written) + r"(?![A-Za-z0-9])", symbol, text)
    text = re.sub(r"\|([^|]+)\|", r"abs(\1)", text).translate(str.maketrans(SIGNS))
    tree = ast.fix_missing_locations(Dots().visit(ast.parse(text, mode="eval")))
    return eval(compile(tree, text, "eval"), {**FUNCTIONS, **names, **known})


def backprop_from_text(steps, names):
    gradients = {"∂L/∂L": 1.0}
    for step in steps:
        left, right, *_ = re.split(r" \+?= ", step.text)
        if step.kind == "operation" and left.isascii() and left.isalnum():
            names[left] = evaluate(right, names, {})
        elif step.kind in ("rule", "broadcast"):
            if upstream := re.search(r"δ = (.+?)\. ", str(step)):
                names["δ"] = gradients[upstream[1]]
            part = evaluate(right, names, gradients) + np.zeros(np.shape(step.result))
            gradients[left] = part + (gradients.get(left, 0) if " += " in step.text else 0)
    return gradients


@st.composite
def graphs(draw, shapes):
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    leaves = [Value(rng.uniform(-2, 2, s)[()], label=n) for n, s in zip("abc", shapes, strict=True)]
    nodes = list(leaves)
    for n in range(draw(st.integers(1, 7))):
        x, y = nodes[-1], draw(st.sampled_from(nodes))
        function = draw(st.sampled_from([None] * 4 + BINARY + ON_MATRICES * any(shapes)))
        node = (
            function(*draw(st.permutations([x, y])))
            if function
            else draw(st.sampled_from(UNARY))(x)
        )
        if draw(st.booleans()) and node.op:
            node.label = f"n{n}"
        nodes.append(node)
    loss = (nodes[-1] * nodes[-2]).sum() if nodes[-1].shape + nodes[-2].shape else nodes[-1] * 2
    loss.label = "L"
    return leaves, loss


@pytest.mark.parametrize("level", ["op", "named"])
@settings(max_examples=80)
@given(
    st.sampled_from([[(), (), ()], [(2, 2), (), (2, 2)], [(2, 2), (1, 2), (2, 2)]]).flatmap(graphs)
)
def test_the_printed_formulas_give_the_gradients_of_the_engine(level, graph):
    leaves, loss = graph
    assume(abs(loss.item()) < 1e6)
    steps = explain(loss, level=level).steps
    assume(not any("no short formula" in str(step) for step in steps))
    note("\n".join(step.text for step in steps))
    # The text does not say to what shape, which a matrix product would need.
    assume(
        level == "op"
        or not any(re.search(r"broadcast\(.*\)[·ᵀ]|·broadcast", step.text) for step in steps)
    )
    found = backprop_from_text(steps, {leaf.label: leaf.data for leaf in leaves})
    loss.backward()
    for leaf in leaves:
        # Only constants are rounded in a formula, to six digits.
        np.testing.assert_allclose(found.get(f"∂L/∂{leaf.label}", 0), leaf.grad, 1e-4, 1e-7)
