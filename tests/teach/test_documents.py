import html
import re
import shutil
import subprocess

import numpy as np
import pptx
import pytest
from PIL import Image

import autograd as ag
import nn
from autograd import Value, explain
from autograd.teach.formats import pictures
from autograd.view.style import THEMES

needs_tex = pytest.mark.skipif(
    not all(map(shutil.which, ["pdflatex", "xelatex", "pdftotext"])),
    reason="needs pdflatex, xelatex and pdftotext",
)


def test_markdown_sets_each_step_as_maths(neuron):
    text = neuron.markdown()
    assert text.count("$$") == 2 * len(neuron.steps)
    assert r"\frac{\partial o}{\partial n}" in text
    assert "1 - o^2" in text


@pytest.mark.parametrize("write", ["text", "markdown", "latex", "html"])
def test_a_worksheet_holds_no_answer_and_its_key_holds_them_all(write):
    w, x = Value(1.37), Value(2.9)
    walkthrough = explain((w * x) ** 2, lr=0.01)
    worksheet, key = (getattr(walkthrough, write)(kind) for kind in ("worksheet", "answers"))
    assert "1.37" in worksheet
    worksheet = re.sub(r"<[^>]*>", " ", worksheet)  # a picture's coordinates are no answers
    for answer in ["3.973", "15.8", "7.946", "10.9", "1.14"]:
        assert not re.search(rf"(?<![\d.,(=]){re.escape(answer)}(?![\d,)])", worksheet)
        assert answer in key


@pytest.mark.parametrize("write", ["text", "markdown", "latex", "html"])
def test_a_worksheet_has_its_title_and_a_line_for_a_name(write):
    sheet = getattr(explain(Value(2.0) * 3, title="Homework 2"), write)
    assert "Homework 2: worksheet" in sheet("worksheet")
    assert "Name:" in sheet("worksheet")
    assert "Name:" not in sheet("answers")


def test_forward_mode_is_a_table():
    x = Value(2.0)
    y = (x * x).sin()
    walkthrough = explain(y, mode="forward")
    rows = [line for line in walkthrough.text().splitlines() if "│" in line]
    assert len(rows) == 4
    assert len({row.index("│") for row in rows}) == 1
    assert re.search(r"Value \| Tangent \|\n.*(\n\| \d \| \$.*){3}\n\n", walkthrough.markdown())
    assert walkthrough.html("worksheet").count('class="step row"') == 3


def test_odd_labels_stay_text_on_a_sheet(odd, odd_labels):
    sheet = odd.titled("<script>").html("answers")
    assert not re.search("</?script|<!--", sheet)
    assert set(odd_labels) <= set(map(html.unescape, re.findall(r"<mi[^>]*>([^<]*)</mi>", sheet)))


def test_powerpoint_has_a_slide_for_each_step(tmp_path):
    walkthrough = explain(Value(2.0, label="<a&b>\0") * 3, title="</a:t>")
    slides = pptx.Presentation(walkthrough.save(tmp_path / "a.pptx")).slides
    for slide, step in zip(slides, walkthrough.steps, strict=True):
        texts = [" ".join(x.text.split()) for x in slide.shapes if x.has_text_frame]
        assert step.text in texts
        assert any(text.startswith("</a:t>") for text in texts)
        assert sum(hasattr(shape, "image") for shape in slide.shapes) == 1


def test_each_step_has_a_picture_that_shows_no_gradient_early(twice, tmp_path):
    paths = twice.save_steps(tmp_path / "step.png")
    assert [path.name for path in paths] == [f"step-{n + 1}.png" for n in range(len(twice.steps))]
    images = [np.array(Image.open(path).convert("RGB")) for path in paths]
    assert len({image.shape for image in images}) == 1
    assert len({image.tobytes() for image in images}) == len(images)
    orange = list(bytes.fromhex(THEMES["light"].grad[1:]))
    shown = [bool((image == orange).all(-1).any()) for image in images]
    assert shown == [step.phase == "backward" for step in twice.steps]


def test_odd_labels_stay_text_in_a_terminal(odd, odd_labels):
    assert all(f"{label} = 1.5" in odd.text(color=True) for label in odd_labels)
    assert "\x1b" not in str(explain(Value(1.0, label="\x1b[2J") * 2))


def test_odd_labels_stay_text_in_markdown(odd):
    text = odd.markdown()
    assert not re.search(r"<[/!a-z]|\[red\]|&amp|(?<!\\)%|\\input", text)
    assert all(re.sub(r"\\.", "", line).count("$") % 2 == 0 for line in text.splitlines())


def test_save_goes_by_the_extension(neuron, tmp_path):
    starts = {"txt": "Backprop", "md": "# Backprop", "tex": "% !TeX", "HTML": "<!doctype html>"}
    for extension, start in starts.items():
        assert neuron.save(tmp_path / f"a.{extension}").read_text("utf-8").startswith(start)
    slides = neuron.save(tmp_path / "a.tex", "slides").read_text("utf-8")
    assert slides.count(r"\begin{frame}") == len(neuron.steps)


@pytest.mark.parametrize(
    ("name", "kind", "cause"),
    [
        ("a.docx", None, r"\.docx"),
        ("a.md", "slides", "kind"),
        ("a.html", "handout", "kind"),
        ("a.pdf", None, "pdflatex.*not on PATH"),
    ],
)
def test_a_failed_save_says_why_and_keeps_the_file(twice, tmp_path, monkeypatch, name, kind, cause):
    monkeypatch.setenv("PATH", "")
    (path := tmp_path / name).write_text("old")
    with pytest.raises(ag.GradwalkError, match=cause):
        twice.save(path, kind)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_too_many_slides_are_refused(neuron, monkeypatch):
    monkeypatch.setattr(pictures, "MOST_SLIDES", 5)
    with pytest.raises(ag.GradwalkError, match="limit of 5 slides"):
        neuron.latex("slides")


def pages_of(pdf):
    run = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True)
    return run.stdout.decode().split("\f")[:-1]


@pytest.mark.slow
@needs_tex
@pytest.mark.parametrize("kind", ["notes", "slides", "worksheet", "answers"])
@pytest.mark.parametrize("example", ["neuron", "mlp"])
def test_latex_compiles(example, kind, request):
    walkthrough = request.getfixturevalue(example)
    pages = pages_of(walkthrough.pdf(kind))
    assert "Backward pass" in "".join(pages)
    assert kind != "slides" or len(pages) == len(walkthrough.steps)


@pytest.mark.slow
@needs_tex
def test_folds_infinities_and_tests_compile():
    net = nn.scalar.MLP(2, [3, 1])
    x = Value([0.0, 1e-9, 4.0])
    loss = net([1.0, 2.0]) + x.sqrt().max() + abs(x.clip(0, None)[1:]).norm() + 2 ** (1 / x[0])
    assert "∞" in "".join(pages_of(explain(loss, level="layer", lr=0.1).pdf("notes")))


@pytest.mark.slow
@needs_tex
def test_odd_labels_stay_text_in_latex(odd, odd_labels):
    text = "".join(pages_of(odd.pdf("answers")))
    formulas = text[text.index("Forward pass") :]
    assert [label for label in odd_labels if label not in formulas] == []


@pytest.mark.slow
@needs_tex
def test_odd_labels_stay_text_on_slides(odd_labels):
    leaves = [Value(1.0, label=label) for label in odd_labels]
    first, *_ = pages_of(explain(ag.stack(leaves).sum(), wrt=leaves[0]).pdf("slides"))
    assert [label for label in odd_labels if label not in first] == []
