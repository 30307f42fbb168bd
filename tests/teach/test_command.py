import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import autograd
from autograd.cli import main

NEURON = ["tanh(w*x + b)", "w=-3", "x=2", "b=6.88"]


@pytest.fixture
def run(capsys):
    return lambda *arguments: (main(arguments), *capsys.readouterr())


def test_explain_prints_the_walkthrough(run):
    status, out, err = run("explain", *NEURON, "--lr", "0.1")
    assert (status, err) == (0, "")
    assert "∂L/∂w = 1, ∂L/∂x = −1.5, ∂L/∂b = 0.501" in out
    assert "w ← w − η·∂L/∂w" in out


BAYDIN = ["ln(x1) + x1*x2 - sin(x2)", "x1=2", "x2=5"]


@pytest.mark.parametrize(
    ("arguments", "printed"),
    [
        ([*BAYDIN, "--mode", "forward"], "∂L/∂x1 = 5.5"),
        ([*BAYDIN, "--mode", "forward", "--wrt", "x₂", "--digits", "3"], "∂L/∂x2 = 1.716"),
        ([*BAYDIN, "--mode", "forward", "--wrt", "x1=2, x2=0"], "∂L/∂s = 11"),
        (["x^2", "x=[1,3]", "--mode", "forward", "--wrt", "x[1]"], "∂L/∂x[1] = [0, 6]"),
        ([*BAYDIN, "--formulas"], "∂L/∂x2 = x1 − cos(x2)"),
        ([*BAYDIN, "--lr", "1", "--parameters", "x2"], "x2 ← x2"),
        (["sum(softmax(z)^2)", "z=[0,0]", "--jacobians"], "−0.25"),
        ([*BAYDIN, "--title", "Homework 2"], "\nHomework 2\n"),
    ],
)
def test_options_reach_the_walkthrough(run, arguments, printed):
    status, out, err = run("explain", *arguments)
    assert (status, err) == (0, "")
    assert printed in out


def test_e_stays_e(run):
    out = run("explain", "1/(1+e^(-w*x))", "w=2", "x=0.5")[1]
    assert "e^(−1) = 0.368" in out
    assert "2.7" not in out and "log" not in out


def test_the_level_says_what_gets_a_step(run):
    formula = ["h = σ(wx + b); L = (h - t)^2", "w=1", "x=2", "b=0", "t=1", "--level"]
    assert "∂L/∂(w·x)" in run("explain", *formula, "op")[1]
    assert "∂L/∂(w·x)" not in run("explain", *formula, "named")[1]


def test_a_picture_for_each_step(run, tmp_path):
    assert run("explain", "x^2", "x=3", "-o", str(tmp_path / "step.png"))[0] == 0
    assert (tmp_path / "step-1.png").read_bytes().startswith(b"\x89PNG")


def test_values_may_be_typed_loosely(run):
    assert run("explain", NEURON[0], "w", "=", "−3,", "x=4/2;", "b = 6.88") == run(
        "explain", *NEURON
    )


def test_named_intermediates_matrices_and_a_leading_minus(run):
    _, out, _ = run(
        "explain", "z = W·x; J = sum(z²)", "W=[[1,", "2],[3,4]]", "x=[1,-1]", "--wrt", "W"
    )
    assert re.search(r"∂J/∂W = ∂J/∂z · xᵀ = ⎡−2  2⎤\n +⎣−2  2⎦", out)
    assert "∂J/∂x" not in out
    assert "∂L/∂h = −4" in run("explain", "-h*h", "h=2", "--paths", "h")[1]
    assert "∂L/∂v = [2, 4]" in run("explain", "v^2", "v=[1,2]")[1]  # an array is summed


@pytest.mark.parametrize(
    ("command", "name", "options", "content"),
    [
        ("explain", "a.html", [], "<math"),
        ("explain", "a.md", ["--as", "worksheet"], r"\underline"),
        ("explain", "a.tex", ["--as", "slides"], "beamer"),
        ("explain", "b.html", ["--as", "worksheet", "--title", "Quiz"], "Quiz"),
        ("draw", "b.svg", ["--mode", "forward", "--wrt", "x"], "∂/∂x = −1.5"),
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
        ("w*x", "w", "2", [], 1),
        ("ln(x - 5)", "x", "1/(x - 5)", [], 0),
        ("1e-8*x^2", "x", "1e-8*x", [], 1),
        ("sum((W@x)^2)", "W", "2*outer(W@x, x)", ["W=[[1,2],[3,4]]", "x=[1,2]"], 0),
    ],
)
def test_check_tells_right_from_wrong(run, formula, wrt, claim, values, status):
    found, out, _ = run("check", formula, *values, "--wrt", wrt, "--claim", claim)
    assert (found, out.split(":")[0]) == (status, "Wrong" if status else "Correct")


CHAIN = "z = w*x; L = (z - t)^2"


@pytest.mark.parametrize(
    "left",
    [
        *("d{f}/d{v}", "∂{f} / ∂{v}", "𝜕{f}/𝜕{v}", "d/d{v} {f}", "∂/∂{v}({f})", "(d{f})/(d{v})"),
        *("∇_{v} {f}", "∂_{v} {f}", "D_{v} {f}", "{f}'({v})", "{f}′({v})", "∇{f}({v})"),
        *("d{f}_d{v}", "d{f}d{v}", "d{f}({v})/d{v}", r"\nabla_{{{v}}} {f}"),
        r"\frac{{\partial {f}}}{{\partial {v}}}",
        r"{{\frac {{\partial {f}}}{{\partial {v}}}}}",
        r"\dfrac{{\mathrm{{d}}{f}}}{{\mathrm{{d}}{v}}}",
        r"\frac{{d}}{{d{v}}} {f}",
    ],
)
def test_the_left_side_says_which_derivative_is_claimed(run, left):
    def status(f, v, right):
        return run("check", CHAIN, "--wrt", "w", "--claim", f"{left.format(f=f, v=v)} = {right}")[0]

    assert status("L", "x", "2*(z-t)*x") == 1
    assert status("L", "x", "2(z-t)w") == 0
    assert status("z", "w", "x") == 0


@pytest.mark.parametrize(
    ("formula", "claim", "values", "status"),
    [
        ("σ(x)", "σ(x)*[1-σ(x)]", "", 0),
        ("σ(x)", "σ'(x) = σ(x)[1 − σ(x)]。", "", 0),
        ("σ(x)=tanh(x)", "1 - σ(x)²", "", 0),
        ("σ(x)=tanh(x)", "σ(x)(1-σ(x))", "", 1),
        ("σ(x) = 1/(1+e^-x)", "σ(1-σ)", "", 0),
        ("f(x)=1/(1+e^-x)", "f(x)*(1-f(x))", "", 0),
        ("xᵀAx", "∇_x f = (A+Aᵀ)@x", "A=[[1,2],[3,4]] x=[1,2]ᵀ", 0),
        ("xᵀAx", "∇_x f = 2Ax", "A=[[1,2],[3,4]] x=[1,2]ᵀ", 1),
        (CHAIN, "dL/dz = 2(wx - t)", "", 0),
        (CHAIN, "dL/dz = 2(z - t)x", "", 1),
        (CHAIN, "dx = 2(z - t)w", "", 0),
        (CHAIN, "x.grad = 2(z - t)x", "", 1),
        (CHAIN, "δ = 2(z - t); dL/dw = δx", "", 0),
        (CHAIN, "dz/dw = w; dz/dx = w", "", 1),
        ("x^2", "d/dx (x^2) = 2x", "", 0),
        ("e^{wx}", "d/dw = xe^{wx}", "", 0),
        ("ax^2 + bx + c", "dy/dx = 2ax + b", "", 0),
        ("wd*w^2", "d/dw = 2*wd*w", "", 0),
        ("xᵀAx", "∇_x f = (A+Aᵀ)@x", "A=[[1,2],[3,4]]", 0),
        (CHAIN, "dL/dw = dL/dz · dz/dw = 2(z - t)x", "", 0),
        (CHAIN, "dL/dw = 2zx = 2(z - t)x", "", 1),
        (CHAIN, "L_x = 2(z - t)w", "", 0),
        ("z = Wx; p = softmax(z); L = -Σ y log p", "dz = p - y", "W=[1,2;3,1] x=[1,0] y=[0,1]", 0),
        ("xe^x", "e^x(x+1)", "", 0),
        ("relu(x)", "1{x > 0}", "", 0),
        ("relu(x)", "1 if x > 0 else 0", "", 0),
        (
            "relu(x)",
            r"\begin{cases} 1 & \text{if } x > 0 \\ 0 & \text{otherwise}\end{cases}",
            "",
            0,
        ),
        ("h = σ(θᵀx)", "∂h/∂θ = h(1 − h)x", "θ=[1,-1] x=[.3,.4]", 0),
        ("h(x) = σ(θx); J = (h(x) - y)²", "∂J/∂h = 2(h - y)", "θ=1", 0),
        ("z = σ(s); E = ½(z − t)²", "∂E/∂s = (z − t)·σ'(s)", "", 0),
        ("z = σ(s); E = −t log z − (1−t) log(1−z)", "∂E/∂z = (z − t)/(z(1 − z))", "", 0),
        ("J = ½ Σ (y − Xθ)²", "∇J(θ) = Xᵀ(Xθ − y)", "X=[[1,2],[3,5]] θ=[1,2] y=[0,1]", 0),
        (
            "a = σ(Wx); C = ½‖a − y‖²",
            "∂C/∂W = ((a−y)⊙σ'(Wx))xᵀ",
            "W=[1,2;3,1] x=[.1,.2] y=[0,1]",
            0,
        ),
    ],
)
def test_claims_are_read_as_they_are_written(run, formula, claim, values, status):
    assert run("check", formula, values, "--claim", claim)[::2] == (status, "")


def test_a_claim_may_hold_for_the_given_value_only(run):
    formula = "p=softmax(z); L=-sum(y*log(p))"
    status, out, _ = run("check", formula, "y=[0,1,0]", "--wrt", "z", "--claim", "p-y")
    assert status == 0
    assert "only for y = [0, 1, 0]" in out


def test_a_claim_about_an_intermediate_depends_on_no_value(run):
    status, out, _ = run("check", CHAIN, "--claim", "dL/dz = 2(wx - t)")
    assert (status, "only for" in out) == (0, False)


def test_every_command_shows_what_it_understood(run):
    assert run("explain", "3x²", "x=1")[1].startswith("Read as: 3·x²\n")
    _, out, err = run("draw", "3x²", "x=1")
    assert (out.split()[0], err) == ("digraph", "Read as: 3·x²\n")
    out = run("check", "y = 3x²", "--claim", "6x")[1]
    assert "read as: ∂y/∂x = 6·x" in out
    assert "read as: y = 3·x²" in out


def test_check_finds_the_mistake_in_the_logistic_loss(run):
    loss = "h = σ(θ*x); J = ½*(y*ln(h) + (1-y)*ln(1-h))"
    assert "factor of -2" in run("check", loss, "--wrt", "θ", "--claim", "x*(h-y)")[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["explain", "1,5*x", "x=1"], "1.5"),
        (["explain", "x", "x=1,5"], "1.5"),
        (["explain", "sigmod(x)", "x=1"], "unknown function sigmod: did you mean sigmoid"),
        (["explain", "w*x", "x=1"], "no value for w"),
        (["explain", "x", "x=1", "x=2"], "two values"),
        (["explain", "z = x; z", "x=1", "z=2"], "computes it"),
        (["explain", "(x", "x=1"], "never closed"),
        (["explain", "x +", "x=1"], "missing"),
        (["explain", "x", "+", "1", "x=1"], "quotes"),
        (["explain", "x", "x=[[1,2],[3]]"], "equally long"),
        (["explain", "x×x", "x=[1,2]"], "ambiguous"),
        (["explain", "x@x", "x=[[1,2]]"], "columns"),
        (["explain", "1+1"], "no variable"),
        (["explain", "__import__('os').getcwd()"], "unknown function"),
        (["explain", "(" * 200 + "x" + ")" * 200, "x=1"], "nested"),
        (["explain", "x^" * 200 + "x", "x=1"], "nested"),
        (["explain", "x+" * 6000 + "x", "x=1"], "too long"),
        (["explain", "outer(x,x)", f"x={[1] * 200}"], "too large"),
        (["explain", "x", "x=1", "--lr", "fast"], "not a number"),
        (["explain", "x", "x=1", "-o", "missing/a.html"], "does not exist"),
        (["draw", "x", "x=1", "-o", "a.bmp"], ".bmp"),
        (["check", "x*y", "--claim", "y"], "--wrt"),
        (["check", "x", "--wrt", "x", "--claim", "y"], "uses y"),
        (["check", "x^3", "--claim", "f''(x) = 6x"], "first derivatives"),
        (["check", "x^3", "--claim", "df/dq = 6x"], "no variable q"),
        (["check", "xᵀAx", "--claim", "df/dx = 2Ax"], "needs shapes"),
        (["check", CHAIN, "--claim", "dZ/dw = x"], "defines no Z"),
        (["check", "x"], "--claim"),
        (["check", "w*x + b", "--claim", "∇L = [x, w, 1]"], "order of ∇L"),
        (["check", "x*y", "--claim", "∇f = [y, x, 1]"], "one entry for each"),
        (["explain", "x*y", "x=1", "y=2", "--mode", "forward", "--wrt", "x,y"], "one input"),
        (["explain", "x", "x=1", "--mode", "forward", "--lr", "1"], "reverse mode"),
        (["explain", "x", "x=1", "--digits", "-1"], "digits"),
        (["solve"], "solve"),
        (["explain", "x", "x=[ 1. -2.]"], "ambiguous"),
        (["explain", "x*y", "x=1", "y=2", "--paths", "x,y"], "one name"),
        (["explain", "x", "x=1", "-omissing/a.html"], "does not exist"),
    ],
    ids=lambda x: str(x)[:30],
)
def test_bad_input_gets_one_line_that_names_the_cause(run, arguments, cause):
    status, out, err = run(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


MANUAL = (Path(__file__).parents[2] / "docs" / "command.md").read_text("utf-8")
EXAMPLES = re.findall(r"^(?:\$ )?gradwalk (.*)\n((?:(?!gradwalk|```).+\n)*)", MANUAL, re.MULTILINE)


@pytest.mark.parametrize(("line", "printed"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_examples_in_the_manual(run, line, printed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, _ = run(*shlex.split(line))
    assert status == printed.startswith("Wrong")
    assert [part for part in re.split(r"\.\.\.|\n", printed) if part not in out] == []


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


@pytest.mark.parametrize(
    ("formula", "right", "wrong", "values"),
    [
        ("cos(2πx)", "-2π sin(2πx)", "-2 sin(2πx)", []),
        ("xlnx + sinx", "lnx + 1 + cosx", "lnx + cosx", []),
        ("cos2x", "-2sin2x", "-sin2x", []),
        ("f = y^3 + x^2", "∇f = [2x, 3y²]", "∇f = [3y², 2x]", []),
        ("f(y, x) = y^3 + x^2", "∇f = (3y², 2x)ᵀ", "∇f = (3y², x)ᵀ", []),
        ("(w*x + b)^2/2", "∇L(w, b) = [(wx + b)x, wx + b]", "∇L(w, b) = [wx + b, wx + b]", []),
        ("f = sum(x^2)", "∇f = [2x[0], 2x[1]]", "∇f = [2x[1], 2x[0]]", ["x=[1,2]"]),
        ("a^x", "dy/dx = a^x ln a", "dy/dx = x a^(x-1)", []),
        ("sum(W, axis=0)[0]^2", "2 sum(W, axis=0)*[[1,0],[1,0]]", "2W", ["W=[[1,2],[3,4]]"]),
    ],
)
def test_check_tells_a_right_claim_from_a_near_miss(run, formula, right, wrong, values):
    assert run("check", formula, *values, "--claim", right)[0] == 0
    assert run("check", formula, *values, "--claim", wrong)[0] == 1
