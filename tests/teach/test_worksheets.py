"""A student who has only the printed worksheet, and no gradwalk, gets the numbers in its key."""

import ast
import operator
import re

import numpy as np
import pytest
from scipy import special

import nn
from autograd import Value, explain
from autograd.testing.graphs import BINARY, ON_ARRAYS, UNARY, RandomGraph

SIGNS = {"−": "-", "·": "@", "⊙": "*", "×": "*", "^": "**", "²": "**2", "³": "**3", "ᵀ": ".T"}
OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.MatMult: lambda a, b: a @ b if np.ndim(a) and np.ndim(b) else a * b,
}
FUNCTIONS = {
    "relu": lambda x: np.maximum(x, 0),
    "sigmoid": special.expit,
    "σ": special.expit,
    "Σ": np.sum,
    "softmax": lambda x, axis=-1: special.softmax(x, axis),
    "log_softmax": lambda x, axis=-1: special.log_softmax(x, axis),
    "logsumexp": special.logsumexp,
    "linear": lambda x, weight, bias: x @ weight.T + bias,
    "cross_entropy": lambda z, y: -special.log_softmax(z, 1)[range(len(y)), y.astype(int)].mean(),
    "mse_loss": lambda a, b: np.mean((a - b) ** 2),
}


def parsed(formula, names=()):
    """Printed maths as a Python tree, with each of `names` as n0, n1 and so on."""
    if names:
        spelt = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        edge = r"[A-Za-z0-9_₀-₉]"
        formula = re.sub(
            f"(?<!{edge})({spelt})(?!{edge})", lambda x: f"n{names.index(x[1])}", formula
        )
    formula = re.sub(r"\|([^|]+)\|", r"abs(\1)", formula.translate(str.maketrans(SIGNS)))
    return ast.parse(formula.strip(), mode="eval").body


def worked(node, known=()):
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            return known[int(name[1:])]
        case ast.List(entries):
            return np.array([worked(x, known) for x in entries])
        case ast.Tuple(entries):
            return tuple(worked(x, known) for x in entries)
        case ast.UnaryOp(ast.USub(), x):
            return -worked(x, known)
        case ast.BinOp(a, sign, b):
            return OPERATORS[type(sign)](worked(a, known), worked(b, known))
        case ast.Attribute(x, "T"):
            return worked(x, known).T
        case ast.Subscript(x, index):
            return worked(x, known)[worked(index, known)]
        case ast.Call(ast.Name(name), arguments, options):
            function = FUNCTIONS.get(name) or getattr(np, name)
            options = {option.arg: worked(option.value, known) for option in options}
            return function(*(worked(x, known) for x in arguments), **options)
    raise AssertionError(f"a student could not read {ast.unparse(node)}")


def unstacked(sheet):
    """With each matrix on its first line, as a list of rows."""
    lines = sheet.split("\n")
    for i, line in enumerate(lines):
        for top in reversed(list(re.finditer("⎡.*?⎤", line))):
            rows = [top[0]]
            while not rows[-1].startswith("⎣"):
                rows.append(lines[i + len(rows)][top.start() : top.end()])
            matrix = ", ".join(f"[{', '.join(row[1:-1].split())}]" for row in rows)
            lines[i] = f"{lines[i][: top.start()]}[{matrix}]{lines[i][top.end() :]}"
    return "\n".join(line for line in lines if not re.search("[⎢⎣]", line))


def numbered(sheet):
    """The text of each step of the forward pass, and that of the last step."""
    sheet = unstacked(sheet)
    forward = sheet[sheet.index("Forward pass") : sheet.index("Backward pass")]
    return [*re.split(r"\n +\d+\.  ", forward)[1:], re.split(r"\n +\d+\.  ", sheet)[-1]]


def equations(step):
    """Those of a step that lists `name = numbers`."""
    numbers = r"\[[-−\d.e\s,\[\]]*\]|[−\d.e]+"
    found = re.findall(rf"([^\s,]+) = ({numbers})(?=,|$)", step, re.MULTILINE)
    return {name: np.array(worked(parsed(x)), float) for name, x in found}


def solve(worksheet):
    """The value of each forward step, and each gradient that is asked for, by differences."""
    given, *steps, asked = numbered(worksheet)
    givens, program = equations(given), []
    names = list(givens)
    for step in steps:
        *name, formula = step.split(" = ______")[0].split(" = ")
        program.append((bool(name), parsed(formula, names)))
        names += name

    def forward(inputs):
        known, values = list(inputs.values()), []
        for is_named, formula in program:
            values.append(worked(formula, known))
            known += [values[-1]] * is_named
        return values

    gradients = {}
    for left, name in re.findall(r"(∂\S+/∂\(?([^\s)]+)\)?) = ______", asked):
        x, gradients[left] = givens[name], np.zeros(givens[name].shape)
        for index in np.ndindex(x.shape):
            nudge = np.zeros(x.shape)
            nudge[index] = 1e-6
            above, below = (forward(givens | {name: x + h})[-1] for h in (nudge, -nudge))
            gradients[left][index] = (above - below) / 2e-6
    return forward(givens), gradients


def assert_solvable(walkthrough):
    values, gradients = solve(walkthrough.text("worksheet"))
    _, *steps, last = numbered(walkthrough.text("answers"))
    for value, step in zip(values, steps, strict=True):
        answer = re.split(" [=≈] ", step.split("\n")[0])[-1]
        np.testing.assert_allclose(value, worked(parsed(answer)), rtol=5.1e-3, atol=1e-5)
    key = equations(last)
    assert gradients
    assert gradients.keys() == key.keys()
    for name, gradient in gradients.items():
        np.testing.assert_allclose(gradient, key[name], rtol=5.1e-3, atol=1e-5)


@pytest.mark.parametrize("level", [None, "op"])
@pytest.mark.parametrize("seed", range(30))
def test_solves_worksheets_from_their_givens_alone(seed, level):
    rng = np.random.default_rng(seed)
    shapes = [(), (3,), (2, 3), (2, 1)] if seed % 2 else [()]
    data = [rng.uniform(-2, 2, shapes[rng.integers(len(shapes))]).round(4) for _ in range(3)]
    formulas = [x for x in (*UNARY, *BINARY, *BINARY, *ON_ARRAYS) if not re.search(r"\[|where", x)]
    steps = []
    for n, formula in enumerate(rng.choice(formulas, rng.integers(2, 7)), len(data)):
        steps.append((formula, tuple(rng.integers(n, size=1 + (formula in BINARY)))))
    a, b = Value(data[0]), Value(data[1], requires_grad=seed % 3 > 0)
    plain = data[2] if data[2].ndim else float(data[2])  # named or not, it has to be given
    result = RandomGraph(data, steps)(a, b, b * (plain if seed % 4 == 1 else plain * 2)).sum()
    assert_solvable(explain(result, level=level))


@pytest.mark.parametrize("length", [2, 3, 8, 20])
def test_a_plain_array_is_given(length):
    W, x = Value(np.linspace(-1, 2, 2 * length).reshape(2, length)), np.arange(length) / 7
    assert_solvable(explain((W @ x).sum()))
    assert_solvable(explain((W @ (x + 1)).sum()))


@pytest.mark.parametrize("rows", [1, 2, 8])
def test_a_batch_and_its_targets_are_given(rows):
    net = nn.Sequential(nn.Linear(2, 3), nn.Tanh(), nn.Linear(3, 2))
    X, y = np.linspace(-1, 1, 2 * rows).reshape(rows, 2), np.arange(rows) % 2
    assert_solvable(explain(nn.CrossEntropyLoss()(net(X), y)))
    assert_solvable(explain(nn.MSELoss()(net(X), X[::-1] * 2)))


@pytest.mark.parametrize("write", ["text", "markdown", "latex", "html"])
def test_a_worksheet_says_what_it_cannot_give(write):
    W, x = Value(np.ones((30, 40))), np.ones(40)
    large, small = (getattr(explain(y.sum()), write) for y in (W @ x, Value([1.0, 2.0]) * 2))
    assert "Too large to give on this sheet: W." in large("worksheet")
    assert "Too large" not in small("worksheet") + large("answers")
    folded = explain(nn.scalar.MLP(2, [3, 1])([1.0, 2.0]), level="layer")
    assert "cannot be worked from this sheet" in getattr(folded, write)("worksheet")
