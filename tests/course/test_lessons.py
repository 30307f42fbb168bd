"""Each lesson asserts its own point. These tests run them, and try their exercises."""

import os
import re
import subprocess
import sys
from pathlib import Path

import jupytext
import matplotlib.pyplot as plt
import nbclient
import pytest
from browsers import launch
from selenium.webdriver import Keys
from teach.stepper_page import Page

import nn

ROOT = Path(__file__).parents[2]
DEMOS = ROOT / "demos"
LESSONS = sorted(DEMOS.glob("[0-9]*.py"))
FASHION = DEMOS / "22_fashion_mnist.py"
SOLUTIONS = dict(
    re.findall(
        r"## (\w+)\n.*?```python\n(.*?)```", (DEMOS / "solutions.md").read_text("utf-8"), re.S
    )
)
each_quick_lesson = pytest.mark.parametrize(
    "lesson", [lesson for lesson in LESSONS if lesson != FASHION], ids=lambda path: path.stem
)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    plt.switch_backend("agg")
    yield
    plt.close("all")


def take(lesson, capsys):
    """Run a lesson cell by cell, then leave its exercise blank, then solve it. Gives its output."""
    cells = [cell.source for cell in jupytext.read(lesson).cells if cell.cell_type == "code"]
    namespace = {"__name__": "__main__"}
    for cell in cells:
        exec(cell, namespace)
    printed = capsys.readouterr().out
    assert re.search(r"^Not yet: .* is wrong at", printed, re.M)
    hint = f"Hint: {namespace['hint']}"
    assert hint in " ".join(printed.split())
    number = lesson.name.partition("_")[0]
    assert list(Path("output").glob(f"{number}_*"))
    assert os.listdir() == ["output"]

    (check,) = (cell for cell in cells if "with exercise(" in cell)
    solution = SOLUTIONS[number.lstrip("0")]
    answer = re.match(r"(?:def )?(\w+)", solution)[1]
    namespace[answer] = lambda *inputs: None
    exec(check, namespace)
    assert hint in " ".join(capsys.readouterr().out.split())

    exec(solution, namespace)
    exec(check, namespace)
    assert capsys.readouterr().out == "Solved.\n"
    return printed


@each_quick_lesson
def test_a_lesson_runs_and_only_the_solution_passes_its_exercise(lesson, capsys):
    take(lesson, capsys)


@pytest.mark.slow
@pytest.mark.skipif(
    not nn.datasets.FashionMNIST.system_folder.is_dir(),
    reason="needs Debian's dataset-fashion-mnist",
)
def test_fashion_mnist_ends_where_pytorch_does(capsys):
    ends = re.findall(r"epoch 10.*test accuracy ([\d.]+)", take(FASHION, capsys))
    eager, compiled = map(float, ends)
    assert 0.82 <= eager <= 0.85
    assert 0.82 <= compiled <= 0.85


@pytest.mark.slow
@each_quick_lesson
def test_a_lesson_runs_as_a_script(lesson, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")  # as in a pipe on Windows
    done = subprocess.run([sys.executable, lesson], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")


def test_the_index_lists_each_lesson_under_its_title():
    index = (DEMOS / "README.md").read_text("utf-8")
    titles = [
        (jupytext.read(lesson).cells[0].source.splitlines()[0].removeprefix("# "), lesson.name)
        for lesson in LESSONS
    ]
    assert re.findall(r"\[(\w+\. .*)\]\((.*?)\)", index) == titles


def displayed_by_a_kernel(name):
    """What a lesson displays in Jupyter, by media type."""
    notebook = nbclient.execute(jupytext.read(DEMOS / name), kernel_name="python3", timeout=120)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return {kind: data for output in outputs for kind, data in output.get("data", {}).items()}


@pytest.mark.slow
def test_a_kernel_displays_a_graph_and_a_stepper():
    displayed = displayed_by_a_kernel("02_chain_rule.py")
    assert "tanh(s)" in displayed["image/svg+xml"]
    assert displayed["text/html"].startswith("<iframe")


@pytest.mark.slow
def test_a_kernel_displays_a_plot_and_its_stepper_steps(tmp_path):
    displayed = displayed_by_a_kernel("16_squared_error.py")
    assert displayed["image/png"]
    with launch("chromium") as driver:
        page = Page(driver, tmp_path, f"<meta charset=utf-8><h1>Notes</h1>{displayed['text/html']}")
        page.enter(0)
        page.press(Keys.RIGHT)
        assert page.number == 2
