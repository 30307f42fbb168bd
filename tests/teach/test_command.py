import math
import os
import subprocess
import sys
from pathlib import Path

import pytest

import autograd
from autograd.cli import main
from autograd.teach.calculator import Formula, read_values

NEURON = ["tanh(w*x + b)", "w=-3", "x=2", "b=6.88"]


@pytest.fixture
def run(capsys):
    return lambda *arguments: (main(arguments), *capsys.readouterr())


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
    ],
    ids=lambda x: str(x)[:20],
)
def test_formulas_are_read_as_people_mean_them(text, expected):
    formula = Formula(text)
    assert formula.run(read_values("x=3", formula))[0].item() == pytest.approx(expected)


def test_explain_prints_the_walkthrough(run):
    status, out, err = run("explain", *NEURON, "--lr", "0.1")
    assert (status, err) == (0, "")
    assert "∂L/∂w = 1, ∂L/∂x = −1.5, ∂L/∂b = 0.501" in out
    assert "w ← w − η·∂L/∂w" in out


def test_values_may_be_typed_loosely(run):
    assert run("explain", NEURON[0], "w", "=", "−3,", "x=4/2;", "b = 6.88") == run(
        "explain", *NEURON
    )


def test_named_intermediates_matrices_and_a_leading_minus(run):
    _, out, _ = run(
        "explain", "z = W·x; J = sum(z²)", "W=[[1,", "2],[3,4]]", "x=[1,-1]", "--wrt", "W"
    )
    assert "∂J/∂W = δ·xᵀ = [[−2, 2], [−2, 2]]" in out
    assert "∂J/∂x" not in out
    assert "∂L/∂h = −4" in run("explain", "-h*h", "h=2", "--paths", "h")[1]
    assert "∂L/∂v = [2, 4]" in run("explain", "v^2", "v=[1,2]")[1]  # an array is summed


@pytest.mark.parametrize(
    ("command", "name", "options", "content"),
    [
        ("explain", "a.html", [], "<math"),
        ("explain", "a.md", ["--as", "worksheet"], r"\underline"),
        ("explain", "a.tex", ["--as", "slides"], "beamer"),
        ("draw", "a.svg", ["--theme", "dark"], "∂ −1.5"),
    ],
)
def test_output_goes_to_a_file(run, tmp_path, command, name, options, content):
    assert run(command, "-o", str(tmp_path / name), *NEURON, *options)[0] == 0
    assert content in (tmp_path / name).read_text("utf-8")


@pytest.mark.parametrize(
    ("formula", "wrt", "claim", "values", "status"),
    [
        ("sigmoid(s)", "s", "sigmoid(s)*(1-sigmoid(s))", [], 0),
        ("z = σ(s)", "s", "z·(1 − z)", [], 0),
        ("z = σ(s)", "s", "z*z", ["s=0"], 1),
        ("cos(θ)", "theta", "-sin(θ)", [], 0),
        ("cos(x)", "x", "sin(x)", [], 1),
        ("y = x^2", "x", "dy/dx = 2*x", [], 0),
        ("f(x) = x^2", "x", "f'(x) = x", [], 1),
        ("relu(x - 5)", "x", "0", [], 1),
        ("w*x", "w", "2", ["x=2"], 1),
        ("ln(x - 5)", "x", "1/(x - 5)", [], 0),
        ("1e-8*x^2", "x", "1e-8*x", [], 1),
        ("sum((W@x)^2)", "W", "2*outer(W@x, x)", ["W=[[1,2],[3,4]]", "x=[1,2]"], 0),
    ],
)
def test_check_tells_right_from_wrong(run, formula, wrt, claim, values, status):
    found, out, _ = run("check", formula, *values, "--wrt", wrt, "--claim", claim)
    assert (found, out.split(":")[0]) == (status, "Wrong" if status else "Correct")


def test_check_finds_the_mistake_in_the_logistic_loss(run):
    loss = "h = σ(θ*x); J = ½*(y*ln(h) + (1-y)*ln(1-h))"
    assert "factor of -2" in run("check", loss, "--wrt", "θ", "--claim", "x*(h-y)")[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["explain", "2x", "x=1"], "2*x"),
        (["explain", "x(1-x)", "x=1"], "x*(...)"),
        (["explain", "1,5*x", "x=1"], "1.5"),
        (["explain", "x", "x=1,5"], "1.5"),
        (["explain", "sigmod(x)", "x=1"], "unknown function sigmod: did you mean sigmoid"),
        (["explain", "w*x", "x=1"], "no value for w"),
        (["explain", "wx", "w=1", "x=1"], "w*x"),
        (["explain", "x", "x=1", "x=2"], "two values"),
        (["explain", "z = x; z", "x=1", "z=2"], "computes it"),
        (["explain", "(x", "x=1"], "never closed"),
        (["explain", "x +", "x=1"], "missing"),
        (["explain", "x", "+", "1", "x=1"], "quotes"),
        (["explain", "x", "x=[[1,2],[3]]"], "equally long"),
        (["explain", "x×x", "x=[1,2]"], "ambiguous"),
        (["explain", "x@x", "x=[[1,2]]"], "columns"),
        (["explain", "1+1"], "no variable"),
        (["explain", "__import__('os').getcwd()"], "no meaning"),
        (["explain", "(" * 200 + "x" + ")" * 200, "x=1"], "nested"),
        (["explain", "x^" * 200 + "x", "x=1"], "nested"),
        (["explain", "x+" * 6000 + "x", "x=1"], "too long"),
        (["explain", "outer(x,x)", f"x={[1] * 200}"], "too large"),
        (["explain", "x", "x=1", "--lr", "fast"], "not a number"),
        (["explain", "x", "x=1", "-o", "missing/a.html"], "does not exist"),
        (["draw", "x", "x=1", "-o", "a.bmp"], ".bmp"),
        (["check", "x*y", "--claim", "y"], "--wrt"),
        (["check", "x", "--wrt", "x", "--claim", "y"], "uses y"),
        (["check", "x", "--wrt", "x", "--claim", "2x"], "the claim"),
        (["check", "x"], "--claim"),
        (["solve"], "solve"),
        (["explain", "x", "x=[ 1. -2.]"], "ambiguous"),
        (["explain", "x", "x=[1,2;3,4]"], "[[1,2],[3,4]]"),
        (["explain", r"\frac{1}{x}", "x=1"], "LaTeX"),
        (["explain", "sin²(x)", "x=1"], "sin(x)^2"),
        (["explain", "x[0]", "x=[1,2]"], "no indexing"),
        (["explain", "x.tanh()", "x=1"], "tanh(x)"),
        (["explain", "W^T", "W=[[1,2]]"], "W.T"),
        (["explain", "x*y", "x=1", "y=2", "--paths", "x,y"], "one name"),
        (["explain", "x", "x=1", "-omissing/a.html"], "does not exist"),
    ],
    ids=lambda x: str(x)[:30],
)
def test_bad_input_gets_one_line_that_names_the_cause(run, arguments, cause):
    status, out, err = run(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_the_deepest_formula_allowed_runs(run):
    assert run("explain", "sin(" * 100 + "x" + ")" * 100, "x=1")[0] == 0


def command(*arguments, path=(), **environment):
    """In a process of its own, as the installed script runs it."""
    folders = [*path, Path(autograd.__file__).parents[1]]
    script = "import sys, gradwalk_command; sys.exit(gradwalk_command.main())"
    return subprocess.run(
        [sys.executable, "-P", "-c", script, *arguments],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, folders)), **environment},
        capture_output=True,
        encoding="utf-8",
    )


def test_the_command_prints_whatever_the_locale():
    assert "∂L/∂x = −1.5" in command("explain", *NEURON, PYTHONIOENCODING="cp1252").stdout


def test_the_command_says_when_another_package_has_taken_the_name(tmp_path):
    (tmp_path / "autograd").mkdir()
    (tmp_path / "autograd" / "__init__.py").touch()
    done = command("explain", *NEURON, path=[tmp_path])
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "HIPS" in done.stderr
    assert "pip uninstall" in done.stderr
