"""Each format, read back by the program that people will give it to."""

import json
import math
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import networkx
import numpy as np
import pytest
from browsers import launch
from textbook import Example

import nn
from autograd import DataError, Value, draw
from autograd.view import FORMATS, LayoutError
from autograd.view.formats import layout
from autograd.view.style import THEMES

LATIN = ["w_{1}", "x<0", "a|b", 'a\\"b', "a&amp;b", "</script>", "[red]", "50%", "θ", "a]", "#1;"]
ODD = [*LATIN, "权重", "вес", "\\N\\\\G", "\\nabla", "$$x$$", "fa:fa-user", "*a*`b`", "a--b~^"]
SVG = "{http://www.w3.org/2000/svg}"


def labelled(labels):
    y = sum(Value(1.0, label=label) for label in labels)
    y.backward()
    return draw(y, level="op")


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def pdf_text(path):
    return subprocess.check_output([program("pdftotext"), path, "-"], encoding="utf-8")


@pytest.mark.parametrize(
    ("extension", "start"),
    [
        (".svg", b"<svg"),
        (".PNG", b"\x89PNG"),
        (".pdf", b"%PDF"),
        (".dot", b"digraph"),
        (".mmd", b"flowchart LR"),
        (".tex", b"% !TeX program = pdflatex"),
        (".tikz", b"\\begin{tikzpicture}"),
        (".json", b"{"),
    ],
)
def test_the_extension_chooses_the_format(neuron, tmp_path, extension, start):
    assert draw(neuron).save(tmp_path / f"graph{extension}").read_bytes().startswith(start)
    assert len(list(tmp_path.iterdir())) == 1


def test_labels_stay_text_in_svg():
    root = ElementTree.fromstring(labelled([*ODD, " ", "a\0\n"]).svg())
    assert {*ODD, "a\\x00\\n"} <= {text.text for text in root.iter(f"{SVG}text")}


def test_labels_stay_text_in_pdf(tmp_path):
    text = pdf_text(labelled(LATIN).save(tmp_path / "odd.pdf"))
    assert [label for label in LATIN if label not in text] == []


def test_svg_parts_can_be_addressed(neuron):
    figure = draw(neuron)
    root = ElementTree.fromstring(figure._repr_svg_())
    groups = {group.get("data-id"): group for group in root.iter(f"{SVG}g")}
    parts = [(part.get("class"), part.text) for part in groups[figure.graph.cards[-1].id]]
    assert parts == [("box", None), ("name", "o = tanh(n)"), ("value", "0.707"), ("grad", "∂ 1")]
    parts = [(part.get("class"), part.text) for part in groups[figure.graph.edges[-1].id]]
    assert parts == [("line", None), ("head", None), ("local", "× 0.5")]


def test_restyling_the_digraph_shows_in_the_picture(neuron):
    figure = draw(neuron, theme="dark", direction="TB")
    figure.digraph.node("c0", fillcolor="#abcdef")
    assert 'fill="#abcdef"' in figure.svg()


def luminance(colour):
    channels = np.array(list(bytes.fromhex(colour[1:]))) / 255
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize("theme", THEMES.values(), ids=THEMES)
def test_all_text_has_the_contrast_that_wcag_asks_for(theme):
    for ink in theme.inks.values():
        for ground in (theme.background, *theme.fills.values()):
            dark, light = sorted((luminance(ink), luminance(ground)))
            assert (light + 0.05) / (dark + 0.05) >= 4.5, (ink, ground)


def test_networkx_reads_the_json():
    a = Value(3.0, label="</script>")
    y = (a + a) * math.inf
    y.backward()
    text = draw(y).json()
    graph = networkx.node_link_graph(json.loads(text, parse_constant=pytest.fail), edges="edges")
    assert "</script>" not in text
    assert (graph.graph["version"], graph.number_of_edges("c0", "c1")) == (1, 2)
    assert [graph.nodes["c0"][key] for key in ("name", "value", "grad")] == [a.label, 3, "Infinity"]


def test_json_summarises_large_tensors():
    (node,) = json.loads(draw(Value(np.full((40, 40), 2.0))).json())["nodes"]
    assert (node["shape"], node["value"]) == ([40, 40], {"mean": 2, "std": 0, "norm": 80})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("engine", "labels"), [("pdflatex", LATIN), ("xelatex", ODD), ("lualatex", ODD)]
)
def test_tex_sets_the_labels_as_typed(engine, labels, tmp_path):
    labelled(labels).save(tmp_path / "odd.tex")
    subprocess.run([program(engine), "-halt-on-error", "odd.tex"], cwd=tmp_path, check=True)
    text = pdf_text(tmp_path / "odd.pdf")
    assert [label for label in labels if label not in text] == []


@pytest.mark.slow
def test_bare_pictures_need_nothing_but_tikz(xor, fashion, tmp_path):
    matrix = (Value(np.eye(2)).T * Value([1.0, 2.0]))[0, :]
    subjects = (xor, fashion, matrix, nn.MLP(20, [3, 1]))
    pictures = [draw(subject, theme="dark").tikz() for subject in subjects]
    assert "#" not in "".join(pictures)  # which a Beamer frame would read as a parameter
    body = "".join([*pictures, labelled(LATIN).tikz({"c0": "opacity=0.3"})])
    document = (
        rf"\documentclass{{article}}\usepackage{{tikz}}\begin{{document}}{body}\end{{document}}"
    )
    (tmp_path / "all.tex").write_text(document, encoding="utf-8")
    subprocess.run([program("pdflatex"), "-halt-on-error", "all.tex"], cwd=tmp_path, check=True)
    assert "1.weight" in pdf_text(tmp_path / "all.pdf")


@pytest.mark.slow
def test_mermaid_itself_draws_the_labels_as_typed(xor, fashion, tmp_path):
    script = Path(os.environ.get("MERMAID_JS", "node_modules/mermaid/dist/mermaid.min.js"))
    if not script.is_file():
        pytest.skip("Mermaid is not installed: `npm ci`, or set MERMAID_JS")
    figures = [draw(xor), draw(fashion, direction="TB"), draw(nn.MLP(20, [3, 1]))]
    figures += [Example("mazur").draw(), labelled(ODD)]
    render = """const [text, done] = arguments;
        mermaid.render("m", text).then(({ svg }) => done(document.body.innerHTML = svg));"""
    page = tmp_path / "page.html"
    page.write_text(
        f'<meta charset=utf-8><body><script src="{script.resolve().as_uri()}"></script>'
    )
    with launch("chromium") as driver:
        driver.get(page.as_uri())
        for figure in figures:
            driver.execute_async_script(render, figure.mermaid())
            links = driver.find_elements("css selector", "path.flowchart-link")
            assert len(links) == len(figure.graph.edges)
        bold = driver.find_elements("tag name", "b")
        assert set(ODD) <= {label.get_property("textContent") for label in bold}


def test_the_same_program_gives_the_same_dot():
    source = """
import autograd, nn
autograd.manual_seed(0)
model = nn.scalar.MLP(2, [4, 4, 1])
loss = sum(model([n, 1.0]) ** 2 for n in range(5))
loss.backward()
for level in (None, "op", "neuron"):
    print(ascii(autograd.draw(loss, level=level).dot()))
"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", source],
            cwd=Path(__file__).parents[2],
            env=os.environ | {"PYTHONHASHSEED": seed},
        )
        for seed in "12"
    )
    assert first == second


def test_drawing_from_several_threads(xor):
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda root: draw(root).svg(), [xor] * 6))) == 1


@pytest.mark.parametrize(
    ("name", "error", "message"),
    [
        ("graph.jpeg", DataError, r"\.jpeg is not a known format; use one of \.svg"),
        ("graph", DataError, "no extension"),
        ("missing/graph.svg", FileNotFoundError, "missing does not exist"),
    ],
)
def test_bad_paths(neuron, tmp_path, name, error, message):
    with pytest.raises(error, match=message):
        draw(neuron).save(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_past_the_limit_only_formats_without_a_layout_are_saved(tmp_path):
    figure = draw(sum(Value(1.0) for _ in range(1001)), level="op")
    for extension in FORMATS:
        path = tmp_path / f"graph{extension}"
        path.write_text("old")
        if extension in (".dot", ".gv", ".json"):
            assert figure.save(path).read_bytes() != b"old"
        else:
            with pytest.raises(LayoutError, match=r"(limit of 1,000|at most 500 edges).*level"):
                figure.save(path)
            assert path.read_text() == "old"


def test_an_error_in_graphviz_is_reported(neuron):
    figure = draw(neuron)
    figure.digraph.body.append("-> ->")
    with pytest.raises(LayoutError, match="syntax error"):
        figure.svg()


def test_a_slow_layout_is_stopped(neuron, monkeypatch):
    monkeypatch.setattr(layout, "TIMEOUT", 0.001)
    with pytest.raises(LayoutError, match="took more than"):
        draw(neuron).svg()


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for dot is a shell script")
def test_without_pygraphviz_dot_is_taken_from_path(neuron, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(LayoutError, match="Install Graphviz"):
        draw(neuron).pdf()
    (tmp_path / "dot").write_text('#!/bin/sh\necho "$1"')
    (tmp_path / "dot").chmod(0o755)
    assert draw(neuron).pdf() == b"-Tpdf\n"


def test_only_values_and_models_are_drawn():
    with pytest.raises(DataError, match="a Value or a model, not list"):
        draw([Value(1.0)])


def test_json_holds_any_label_and_can_sit_in_a_script():
    label = "\ud800<!--</script>"
    text = draw(Value(1.0, label=label)).json()
    assert json.loads(text.encode())["nodes"][0]["name"] == label
    assert "<!--" not in text
    assert "</" not in text


def test_a_negative_factor_does_not_read_as_a_subtraction():
    figure = draw(1 - Value(2.0), level="op")
    assert all("× (−1)" in text for text in (figure.svg(), figure.mermaid()))


def test_mermaid_refuses_what_it_would_not_render():
    assert draw(nn.Linear(20, 25), neurons=25).mermaid().count(" --- ") == 500
    with pytest.raises(LayoutError, match=r"at most 500 edges.* this has 520"):
        draw(nn.Linear(20, 26), neurons=26).mermaid()
    with pytest.raises(LayoutError, match=r"50,000 characters.* this has 60 and"):
        labelled(["#" * 200 + str(n) for n in range(60)]).mermaid()


def test_givens_appear_as_typed_and_results_to_the_digits_asked_for():
    third = Value(1234.5678) / 7
    assert ">176<" in draw(third).svg()
    assert "1234.5678<" in draw(third).svg()
    assert ">176.36683<" in draw(third, digits=5).svg()


@pytest.mark.parametrize("theme", THEMES.values())
def test_all_text_has_a_contrast_of_4_5(theme):
    def luminance(colour):
        c = np.array(list(bytes.fromhex(colour[1:]))) / 255
        linear = np.where(c <= 0.04045, c / 12.92, ((c + 0.055) / 1.055) ** 2.4)
        return linear @ [0.2126, 0.7152, 0.0722] + 0.05

    for ink in theme.inks.values():
        for fill in theme.background, *theme.fills.values():
            darker, lighter = sorted(map(luminance, (ink, fill)))
            assert lighter / darker >= 4.5


@pytest.mark.slow
def test_text_stays_inside_its_card_in_a_wider_font(xor):
    outside = """
        document.body.innerHTML = arguments[0];
        const all = (parent, what) => [...parent.querySelectorAll(what)];
        for (const text of all(document, "text")) text.style.fontFamily = "DejaVu Sans";
        const holds = (a, b) => a.x <= b.x && b.x + b.width <= a.x + a.width;
        return all(document, ".node").flatMap((card) => all(card, ".name, .grad, .value")
            .filter((text) => !all(card, ".box").some((x) => holds(x.getBBox(), text.getBBox())))
            .map((text) => text.textContent));
    """
    figures = [draw(xor), labelled(["a rather long name for one small number", "WWWWWWWWWW"])]
    for name in "mazur", "staged", "nielsen", "batchnorm":
        example = Example(name)
        example.result.backward()
        figures += [example.draw(), example.draw(level="named", direction="TB")]
    with launch("chromium") as driver:
        for figure in figures:
            assert driver.execute_script(outside, figure.svg()) == []
