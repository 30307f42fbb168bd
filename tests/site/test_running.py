"""What the site's Run button does, tried here without a browser."""

import base64
import json
from pathlib import Path

import pytest

from autograd.site.examples import EXAMPLES
from autograd.site.running import run
from autograd.site.running.screen import MOST_PRINTED

VALUE = "from autograd import Value, draw, explain\n"


def outputs(language, **fields):
    sent = []
    run(json.dumps({"language": language, **fields}), sent.append)
    return [json.loads(x) for x in sent]


def kinds(shown):
    return [x["kind"] for x in shown if x["kind"] != "printed"]


def printed(shown):
    return "".join(x["text"] for x in shown if x["kind"] == "printed")


@pytest.mark.parametrize(("language", "title"), [(k, x) for k in EXAMPLES for x in EXAMPLES[k]])
def test_examples_run_and_only_the_mistakes_are_wrong(language, title):
    shown = outputs(language, **EXAMPLES[language][title])
    assert kinds(shown) and set(kinds(shown)) <= {"picture", "stepper", "verdict"}
    wrong = [x for x in shown if x.get("correct") is False]
    assert bool(wrong) == (title == "Find the mistake")


def test_a_formula_gets_its_check_its_picture_and_its_steps():
    verdict, picture, stepper = outputs("formula", formula="-x^3", values="x=2", claim="-3x²")
    assert verdict["correct"]
    assert picture["text"] == "Read as: −x³"
    assert "∂ −12" in picture["svgs"]["light"] != picture["svgs"]["dark"]
    assert stepper["html"].startswith("<!doctype html>")


def test_a_claim_needs_no_values():
    assert kinds(outputs("formula", formula="x^2", claim="2x")) == ["verdict", "note"]


def test_the_other_fields_leave_the_check_alone():
    fields = {"formula": "w*x + b", "values": "w=1 x=2 b=3", "claim": "dL/dw = x", "wrt": "w, b"}
    assert kinds(outputs("formula", **fields)) == ["verdict", "picture", "stepper"]


@pytest.mark.parametrize("formula", ["", "x +", "--help=", "-o a.svg", "__import__('os').getcwd()"])
def test_a_bad_formula_gets_one_message(formula, capsys):
    assert kinds(outputs("formula", formula=formula, values="x=1", claim="1")) == ["mistake"]
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("code", "line", "message"),
    [
        ("x = 1\ny = (x +\n", 2, "SyntaxError: '(' was never closed"),
        ("x = 1\nreturn x", 2, "SyntaxError: 'return' outside function"),
        ("def f():\n    return 1 / 0\n\nf()", 2, "ZeroDivisionError: division by zero"),
        (VALUE + "Value([1, 2]) + Value([1, 2, 3])", 2, "ShapeError: add of"),
        ("Value(1.0)", 1, "NameError: name 'Value' is not defined. Start with: from autograd"),
        ("import tensorfloww", 1, "tensorfloww is not available here"),
        ("\ninput()", 2, "input() cannot be used here"),
        ("def f(): f()\nf()", 1, "RecursionError"),
        ("raise KeyboardInterrupt", 1, "KeyboardInterrupt"),
    ],
)
def test_a_mistake_names_the_students_line(code, line, message):
    (mistake,) = outputs("python", code=code)
    assert (mistake["kind"], mistake["line"]) == ("mistake", line)
    assert mistake["text"].startswith(message)


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("area", ["picture", "stepper"]),
        ("area.backward()", ["picture", "stepper"]),
        ("half = side / 2", ["picture", "stepper"]),
        ("draw(area)", ["picture"]),
        ("explain(area)\ndraw(area)\nprint()", ["stepper", "picture"]),
    ],
)
def test_the_graph_is_shown_in_the_students_names(ending, expected):
    shown = outputs("python", code=f"{VALUE}side = Value(3.0)\narea = side * side + 1\n{ending}")
    assert kinds(shown) == expected
    picture = next(x for x in shown if x["kind"] == "picture")
    assert picture["text"].startswith("Graph of area") and "side" in picture["svgs"]["dark"]


def test_only_the_last_plain_value_is_printed():
    assert printed(outputs("python", code="  1 + 1\n  print('a')\n  'b'")) == "a\n'b'\n"


def test_a_run_starts_afresh_and_offers_the_files_that_it_saved():
    here = Path.cwd()
    (file,) = outputs("python", code="from pathlib import Path\nn = Path('a.txt').write_text('hi')")
    assert (file["name"], base64.b64decode(file["base64"])) == ("a.txt", b"hi")
    again = outputs("python", code="import os\nos.listdir(), 'n' in globals()")
    assert printed(again) == "([], False)\n"
    assert Path.cwd() == here


def test_printing_is_cut_short():
    shown = outputs("python", code="for i in range(1000): print('x' * 99)")
    assert len(printed(shown)) == MOST_PRINTED
    assert kinds(shown) == ["note"]
