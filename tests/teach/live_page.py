"""What a live page says, as plain text, and whether that is what Python says."""

import base64
import json
import re
import zlib
from xml.etree import ElementTree

import numpy as np
from teach.test_true_equations import NUMBER, false_equations

from autograd.notation.tree import Math, numbers_in
from autograd.view.levels import LEVEL_NAMES

ANY_NUMBER = rf"{NUMBER}|NaN|−?∞"
SIGNS = {"⋅": "·", ",": ", ", **{x: f" {x} " for x in ["=", "+=", "←", "≈", "+", "−", "×", ">"]}}
CHILDREN = {"mfrac": 2, "msup": 2, "msub": 2, "msubsup": 3}  # or a browser sets them all in a row


def lesson_in(html):
    packed = re.search(r'<script id="data".*?>(.*?)</script>', html)[1]
    return json.loads(zlib.decompress(base64.b64decode(packed)))


def stories_of(walkthrough):
    stories = [walkthrough._story, *walkthrough._other_levels()]
    return sorted(stories, key=lambda story: list(LEVEL_NAMES).index(story.graph.level))


def as_text(markup):
    """MathML, in the notation of `Walkthrough.text`, but with @ for the digits of names."""

    def read(x):
        parts = [read(part) + (part.tail or "") for part in x]
        assert len(x) == CHILDREN.get(x.tag, len(x)), markup
        if x.tag == "mo":
            is_tight = x.get("form") == "prefix" or x.get("lspace") == "0"
            return x.text if is_tight else SIGNS.get(x.text, x.text)
        if x.tag == "mi":
            return re.sub(r"\d", "@", x.text)
        if x.tag in ("msub", "msubsup"):
            return parts[0] + "@"
        forms = {"mfrac": "(({})/({}))", "msup": "{}^({})", "msqrt": "sqrt({})", "mtd": "{}; "}
        if x.tag in forms:
            return forms[x.tag].format(*parts)
        return (x.text or "") + "".join(parts) + "\n" * (x.tag == "p")

    text = read(ElementTree.fromstring(f"<div>{markup}</div>"))
    return re.sub(r"×10\^\((−?\d+)\)", r"e\1", text)


def value_of(printed):
    return float(printed.replace("−", "-").replace("∞", "inf"))


def is_rounding_of(printed, x, noise):
    """Whether `printed` is `x`, to its digits. A short number such as 0.5 stands for 0.500."""
    y = value_of(printed)
    if not (np.isfinite(x) and np.isfinite(y)):
        return str(y) == str(float(x))
    digits = max(3, len(re.sub(r"e.*|\D", "", printed).lstrip("0")))
    half = 0.5 * 10.0 ** (np.floor(np.log10(abs(y))) + 1 - digits) if y else 0
    return abs(x - y) <= half + noise * max(abs(x), 1e-3)


def check_step(shown, step, noise=1e-9):
    """`shown` is the markup of a step after an edit, and `step` is Python's for those inputs."""
    formula, notes = as_text(shown["formula"]), as_text(shown["notes"])
    if step.is_list:
        formula = "\n".join(map(as_text, re.findall("<math.*?</math>", shown["formula"])))
    text = f"{formula}\n{notes}"
    assert not list(false_equations(text, max(noise, 1e-7))), text

    # Every number in its maths is one of Python's, whatever its sign and digits.
    maths = [*step.formula, *(x for note in step.notes for x in note if isinstance(x, Math))]
    expected = [abs(x) for piece in maths for x, _ in numbers_in(piece)] + [2, 3]  # as in x²
    expected += [x * x for x in expected]  # and √24
    for markup in re.findall("<math.*?</math>", shown["formula"] + shown["notes"]):
        for printed in re.findall(ANY_NUMBER, as_text(markup)):
            size = printed.lstrip("−")
            assert any(is_rounding_of(size, x, noise) for x in expected), (printed, text, step)

    ending = numbers_in(step.formula[-1]) if step.result is not None else []
    found = re.findall(ANY_NUMBER, re.split(r" (?:\+?=|≈|←) ", formula)[-1])
    if ending and step.formula[-1].parts[0].form in ("number", "square brackets", "matrix"):
        for printed, (x, _) in zip(found, ending, strict=True):
            assert is_rounding_of(printed, x, noise), (text, step)
    for words in ("falls", "rises", "stays as it was", "wins over", "cancels to "):
        assert (words in notes) == (words in str(step).replace("cancel to", "")), (text, step)
    assert "\0" not in shown["spoken"]
