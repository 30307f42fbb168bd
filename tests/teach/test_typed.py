"""Typed formulas against the same maths in Python."""

import math
import random
import re
from math import cos, e, exp, log, sin, sqrt, tanh

import numpy as np
import pytest

from autograd.errors import GradwalkError
from autograd.teach.typed import FormulaError, read, read_values

NUMBERS = "x=3 w=2 y=0.5"
ARRAYS = "A=[[1,2],[3,4]] w=[1,2] x=[0.3,0.4] b=1"


def evaluate(text, values=NUMBERS):
    given = read_values(values)
    formula = read(text, given)
    result = formula.run(given)[0]
    return np.asarray(getattr(result, "data", result)), str(formula)


def sigmoid(x):
    return 1 / (1 + exp(-x))


def table(text):
    return [pytest.param(line, id=line[:30]) for line in text.strip().splitlines()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2*x^2 + 1", 19),
        ("-x^2", -9),
        ("2^x^2", 512),
        ("2^-x*4", 0.5),
        ("x**2/3*2", 6),
        ("x − 1 – 1", 1),
        ("2×x·x ÷ 6", 3),
        ("x² + x⁻¹ + x¹⁰", 9 + 1 / 3 + 3**10),
        ("½*(x − 1)² + 1½", 3.5),
        ("ln(x) + σ(0*x) + ReLU(-x)", math.log(3) + 0.5),
        ("√x * |1 − x|", 2 * math.sqrt(3)),
        ("cos2x + xsin2xcos3x", cos(6) + 3 * sin(6) * cos(9)),
        ("torch.max(x, w) + np.maximum(x, 4) + Math.max(x, 5)", 12),
        ("e^x * π", math.exp(3) * math.pi),
        ("1e-3*x + .5", 0.503),
        ("𝑥\u00a0＋\u200b1", 4),
        ("θ₁ = x + 1; lambda = theta1 * 2\nλ + x;", 11),
        ("x = x + 1; x = x*x", 16),
        ("max(x, 5) + max([x, 1, 2])", 8),
        ("[1, 2]·[x, x] + sum([[1, 2], [3, 4]]ᵀ @ [x, 0])", 18),
        ("+".join(["x"] * 3000), 9000),
        ("“x^2 + 1”", 10),
        ("$x_{1} = 2*x; x_1$", 6),
        ("f(x) = x^2; g(x, f) = f + x", 12),
        ("np.exp(x) - math.exp(x)", 0),
        ("‖[x, 4]‖ + ||[x, -4]||", 10),
        ("||x| - 5|", 2),
        ("2x + 3x² + 2(x+1) + (x+1)(x-1) + x(1-x)", 6 + 27 + 8 + 8 - 6),
        ("wx + 2πx + xe^x + x^2y + xlnx", 6 + 6 * math.pi + 3 * e**3 + 4.5 + 3 * log(3)),
        ("sin x cos x + sin 2x + ln x + 1", sin(3) * cos(3) + sin(6) + log(3) + 1),
        ("sin²x + cos^2(x) + sin x^2 + sin⁻¹ y", 1 + sin(9) + math.asin(0.5)),
        ("log_2(x) + log₃ 9 + log_{10} x + log_w(8)", math.log2(3) + 2 + math.log10(3) + 3),
        ("e⁻ˣ + e⁻ˣ² + eʷˣ", exp(-3) + exp(-9) + exp(6)),
        ("ln|x| + 2|y - x| + |x||y| + ½||[x, 4]||^2", log(3) + 5 + 1.5 + 12.5),
        ("atanh(y) + sec x", math.atanh(0.5) + 1 / cos(3)),
        ("elu(-x) + leaky_relu(-x, 0.1) + max{0, x}", exp(-3) - 1 - 0.3 + 3),
        ("（ｘ＋１）×【ｘ－１】＋０。５。", 8.5),
        ("1/2 x + 1/2(x - 1)^2 + 2√x", 3.5 + 2 * sqrt(3)),
        ("2. y = f(x) = xe^{(x)} + 2[x] + x¹ᐟ² + ln2", 3 * e**3 + 6 + sqrt(3) + log(2)),
        ("**w**x + **y**", 6.5),
        (r"z = wx \quad L = z \mathbb{1}_{x>k}, \quad \text{where } k = 2", 6),
        ("L = (w-x)^2\n+ y*w^2", 3),
        ("L = (w-x)^2 -\n y*w^2\n - 1", -2),
        ("p = σ(x)\n-log(p)", -log(sigmoid(3))),
        ("z = wx, L = (z\n- 1)^2    (3.1)", 25),
        ("L = a², where a = z + 1 and z = wx.", 49),
        ("σ(z) = tanh(z); σ(wx) + σ(y)", tanh(6) + tanh(0.5)),
        ("```python\nimport numpy as np\nz = np.dot(w, x)  # score\nz.tanh()\n```", tanh(6)),
        ("def f(x):\n    return np.linalg.norm(np.array([x, 4.]))", 5),
        ("(x > 0)x + 1{w = 2} + np.where(x <= 0, 1, y)", 4.5),
        (r"$$\sqrt[3]{x} + \frac12 \sqrt x + 2\pi x$$", 3 ** (1 / 3) + sqrt(3) / 2 + 6 * math.pi),
        (r"-\left[y\log y + (1-y)\log(1-y)\right]", log(2)),
        (r"\begin{align} z &= wx \\ L &= z^2 \nonumber \\ &+ y \tag{2} \end{align}", 36.5),
        (r"\hat{y} = wx; \mathcal{L} = \tfrac{1}{2}(\hat y - y)^2", 5.5**2 / 2),
        (r"z_{\text{out}} = x; \operatorname{ReLU}(z_\mathrm{out})", 3),
    ],
    ids=lambda x: str(x)[:20],
)
def test_formulas_are_read_as_people_mean_them(text, expected):
    assert evaluate(text)[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    "text",
    table(r"""
\frac{1}{1+e^{-x}}
\[ \sigma(x) = \dfrac{1}{1 + \mathrm{e}^{-x}}. \]
\\(\\frac{1}{1+\\exp(-x)}\\)
σ ( x ) = 1 1 + e − x {\displaystyle \sigma (x)={\frac {1}{1+e^{-x}}}}
{\displaystyle S(x)={\frac {e^{x}}{e^{x}+1}}.}
(1 + e⁻ˣ)⁻¹
{1 \over 1 + e^{-x}}
**1/(1+eˆ-x)**
1./(1+exp[-x])
torch.nn.functional.sigmoid(x)
"""),
)
def test_the_sigmoid_as_it_is_pasted(text):
    assert evaluate(text)[0] == pytest.approx(sigmoid(3))


@pytest.mark.parametrize(
    ("text", "values", "expected"),
    [
        ("trace(A⁻¹)", ARRAYS, -2.5),
        ("A**-1", ARRAYS, [[1, 1 / 2], [1 / 3, 1 / 4]]),
        ("σ(wᵀx + b)", ARRAYS, sigmoid(2.1)),
        ("σ(w^Tx + b)", ARRAYS, sigmoid(2.1)),
        (r"\sigma(\mathbf{w}^{\mathsf{T}}\mathbf{x} + b)", ARRAYS, sigmoid(2.1)),
        (r"\sigma(w^\top x + b)", ARRAYS, sigmoid(2.1)),
        ("A[0,1] + A[1][0] + A[0,1]ᵀ + A^{-T}w", ARRAYS, [8, 9]),
        ("Ax", "A=[1 2; 3 4] x=[1; 1]", [3, 7]),
        ("wxᵀ", ARRAYS, [[0.3, 0.4], [0.6, 0.8]]),
        ("wᵀAw + w.T@w + w[1]", ARRAYS, 27 + 5 + 2),
        ("(AᵀA)⁻¹Aᵀw", ARRAYS, [0, 0.5]),
        ("Σ(w - b - 2)^2 + ‖w‖₂² + ‖w‖_1", ARRAYS, 5 + 5 + 3),
        (r"-\frac{1}{2}\sum_{i=1}^{n} w_i \log x_i", ARRAYS, -(log(0.3) + 2 * log(0.4)) / 2),
        ("Σᵢ (wᵢxᵢ + b)", ARRAYS, 3.1),
        (r"\frac1n \sum_{i=0}^{n-1} w_i + sum(w)/len(w)", "w=[1,2] n=2", 3),
        ("s = sum(A, axis=0); s + A.max(0) + A.mean(dim = -1)", ARRAYS, [8.5, 13.5]),
        ("A/np.sum(A, axis=1, keepdims=True)", ARRAYS, [[1 / 3, 2 / 3], [3 / 7, 4 / 7]]),
        ("softmax(A, axis=0)[1] + norm(A, axis=1)[1]", ARRAYS, [sigmoid(2) + 5] * 2),
        ("A[:, 0] + w[::-1] + sum(w[1:]) + A[-1, :1]", ARRAYS, [8, 9]),
        ("(0 < x ≤ 0.3) + (0 < b < 1)", ARRAYS, [1, 0]),
        ("A", "A=[[1 2]\n [3 4]]", [[1, 2], [3, 4]]),
        ("Ax", r"A=\begin{bmatrix}1&2\\3&4\end{bmatrix} x=(1, 1)", [3, 7]),
        ("Ax", "A=[[-1],[2]] x=[-3]", [3, -6]),
        ("x₁*w_{11}", "x_1=2 w11=3", 6),
        ("w_{1,2}x_1 + w1x1", "x₁=2 w12=3 w_{1}=1", 8),
        ("(yˆ − y)^2 + (ˆy − y_hat)", "ŷ=3 y=1", 4),
        ("w^[2]*a^[1]", "w^[2]=3 a^[1]=5", 15),
        ("W^{(2)}a⁽¹⁾ + b^(2)", "W^(2)=3 a^{[1]}=5 b^(2)=1", 16),
        ("x^T + wx", "x=2 T=3 w=5 wx=1", 9),
        ("(x - μ)/(σ√(2π)) + σ^2", "x=3 mu=1 sigma=2", 1 / sqrt(2 * math.pi) + 4),
        ("ln x₁ + x₁x₂ − sin x₂", "x1=2 x2=5", log(2) + 10 - sin(5)),
        (r"‖x‖_∞ + \|x\|_\infty + \|2x\|_{\infty}^2", "x=[1,-3]", 42),
        ("np.max(A, axis=0) + np.min(A[0, :])", ARRAYS, [4, 5]),
        ("e = (a + b)(b + 1)", "a=2 b=1", 6),
        ("h ← tanh(u·h + x); h ← tanh(uh + x)", "u=2 h=0 x=1", tanh(2 * tanh(1) + 1)),
        ("μ = mean(x); σ = std(x); γ(x − μ)/σ + β", "x=[1,3] γ=2 β=1", [-1, 3]),
        ("softmax(QKᵀ/√d)V", "Q=[0,0;0,0] K=[1,2;3,4] V=[1,2;3,4] d=2", [[2, 3], [2, 3]]),
    ],
    ids=lambda x: str(x)[:20],
)
def test_arrays_and_names(text, values, expected):
    found, shown = evaluate(text, values)
    np.testing.assert_allclose(found, expected, atol=1e-12)
    np.testing.assert_allclose(evaluate(shown, values)[0], expected, atol=1e-12)


@pytest.mark.parametrize(
    ("text", "meanings"),
    [
        ("1/2x", [1.5, 1 / 6]),
        ("y/x(1-x)", [0.5 / 3 * -2, 0.5 / -6]),
        ("e^2x", [exp(6), 3 * e**2]),
        ("e^-wx", [exp(-6), 3 * exp(-2)]),
        ("sin x/2", [sin(1.5), sin(3) / 2]),
        ("cos x y", [cos(1.5), cos(3) / 2]),
        ("√2x", [sqrt(6), 3 * sqrt(2)]),
    ],
)
def test_advice_on_an_ambiguity_gives_each_meaning(text, meanings):
    with pytest.raises(FormulaError, match="ambiguous") as refusal:
        evaluate(text)
    readings = str(refusal.value).split("write ")[1].split(" or ")
    assert [evaluate(x)[0] for x in readings] == pytest.approx(meanings)


@pytest.mark.parametrize(
    ("text", "values", "cause"),
    [
        ("wx", ARRAYS, "dot or matrix product"),
        ("wᵀ*x", ARRAYS, "transposed"),
        ("trace(A^2)", ARRAYS, "A@A"),
        ("A²x", ARRAYS, "A@A"),
        ("wTx", ARRAYS, "w^T x"),
        ("1/(1+e−x)", NUMBERS, "e^(-...)"),
        ("L = 1/2\n(x - y)^2", NUMBERS, "join the two lines"),
        ("L = (x - y)^2;\n+ w^2", NUMBERS, "join the two lines"),
        ("x", "x=[1 pi]", "commas"),
        ("x", "x=[1;2,3]", "equally long"),
        ("f(x) = σ(x);" + "f(x) = f'(x);" * 40, NUMBERS, "too many steps"),
        ("w[2]", ARRAYS, "no entry"),
        ("w[::0]", ARRAYS, "no entry"),
        ("sum(A, 0)", ARRAYS, "sum(W, axis=0)"),
        ("np.max(A, 0)", ARRAYS, "max(a, axis=0)"),
        ("np.min(A@[1, 2], b)", ARRAYS, "minimum(a, b)"),
        ("torch.max(A, -1)", ARRAYS, "for an axis"),
        ("‖A‖_∞", ARRAYS, "largest row"),
        ("exp(A, axis=0)", ARRAYS, "takes no axis"),
        (r"\sum_{i=1}^{n} w_i", "w=[1,2] n=1", "1 entries"),
        (r"L = x \over 2", NUMBERS, "braces"),
        (r"\sum_{i=1}^{3} w_i", ARRAYS, "3 entries"),
        (r"\sum_{i=2}^{n} w_i", ARRAYS, "whole vectors"),
        ("(yˆ − y)^2", NUMBERS, "no value for ŷ"),
        ("(y^ − y)^2", NUMBERS, "hat"),
        ("w^[2]*x^[1]", NUMBERS, "no value for w^[2]"),
        ("(x − y)2", NUMBERS, "^ for a power"),
        ("[x y]", NUMBERS, "commas"),
        ("x^2 (3)", NUMBERS, "numbers the equation"),
        ("f(x)", NUMBERS, "unknown function f"),
        ("h = 2x; h(x)", NUMBERS, "ambiguous"),
        (r"\int x", NUMBERS, r"\int"),
        (r"\frac{" * 200 + "x" + "}{2}" * 200, NUMBERS, "nested"),
        ("x if x else " * 200 + "x", NUMBERS, "nested"),
        ("Σ" * 200 + "x", NUMBERS, "nested"),
        ("f(x) = x;" + "f(x) = f(f(x));" * 40, NUMBERS, "too many steps"),
    ],
    ids=lambda x: str(x)[:20],
)
def test_what_could_mislead_is_refused(text, values, cause):
    with pytest.raises(FormulaError, match=re.escape(cause)):
        evaluate(text, values)


# Each shape of tree: its value, then as Python, as by hand, and as LaTeX.
SHAPES = [
    (lambda a, b: a + b, "({} + {})", "({}＋{})", r"\left({}+{}\right)"),
    (lambda a, b: a - b, "({} - {})", "[{} − {}]", r"\big({} - {}\big)"),
    (lambda a, b: a * b, "({} * {})", "({}·{})", r"({} \cdot {})"),
    (lambda a, b: 2 * (a + b), "(2*({} + {}))", "(2({} + {}))", r"(2\left[{}+{}\right])"),
    (lambda a, b: a * b, "({}*{})", "(({})({}))", r"(({})\,\left({} + 0\right))"),
    (lambda a, b: a / (1 + b * b), "({}/(1 + {}**2))", "({}÷(1+{}²))", r"\frac{{{}}}{{1+{}^2}}"),
    (lambda a, b: a * sin(b), "({}*np.sin({}))", "({} sin {})", r"({}\sin{{{}}})"),
    (lambda a, b: exp(-abs(a)) * b, "(exp(-abs({}))*{})", "(e^-|{}| × {})", r"(e^{{-|{}|}}*{})"),
    (lambda a, b: -tanh(a) - b, "(-tanh({}) - {})", "(−tanh {} – {})", r"(-\tanh({})-{})"),
]
LEAVES = [(0.5, "theta_1", "θ₁", r"\theta_{1}"), (3, "x", "𝑥", r"\mathbf{x}"), (2, "2", "２", "2")]


def random_tree(rng, depth):
    if not depth or rng.random() < 0.2:
        return rng.choice(LEAVES)
    function, *templates = rng.choice(SHAPES)
    (a, *left), (b, *right) = random_tree(rng, depth - 1), random_tree(rng, depth - 1)
    return function(a, b), *map(str.format, templates, left, right)


@pytest.mark.parametrize("seed", range(60))
def test_a_random_tree_means_the_same_in_every_notation_and_as_shown_back(seed):
    expected, *spellings = random_tree(random.Random(seed), 4)
    for text in spellings:
        found, shown = evaluate(text, "θ1=0.5 x=3")
        assert found == pytest.approx(expected), text
        assert evaluate(shown, "θ1=0.5 x=3")[0] == pytest.approx(expected), shown


def test_random_text_is_read_or_refused_and_nothing_else():
    pieces = [*"xwAe2(){}[]|^_+-/,;=' ²ᵀ√Σσ\n", "sin", r"\frac", "f(x)", ".T", " if ", "log_"]
    rng = random.Random(0)
    outcomes = set()
    for _ in range(1500):
        try:
            evaluate("".join(rng.choices(pieces, k=rng.randint(1, 6))), ARRAYS)
            outcomes.add("read")
        except GradwalkError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}
