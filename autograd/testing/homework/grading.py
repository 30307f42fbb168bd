"""Grade a pass that was worked by hand, one gradient or tangent at a time."""

from collections import Counter
from dataclasses import dataclass
from html import escape
from typing import NamedTuple

from autograd.engine.value import Value, tape_of
from autograd.notation import printable
from autograd.teach import Walkthrough, explain
from autograd.teach.passes import Pass
from autograd.testing.homework.answers import Answers, read_answers, shown, spelling
from autograd.testing.homework.marker import FOLLOWS, MISSING, RIGHT, WRONG, Marker
from autograd.testing.homework.modes import Forward, Reverse

COLUMNS = "answer", "expected", "verdict", "remark"
COLOURS = {RIGHT: "#0067b033", FOLLOWS: "#e0b00044", WRONG: "#d55e0044", MISSING: "#8883"}


class Mark(NamedTuple):
    gradient: str  # such as ∂L/∂w
    answer: str
    expected: str
    verdict: str  # right, follows, wrong or missing
    remark: str = ""


@dataclass(repr=False)
class Grade:
    """A `Mark` under the name of each Value, and the answers that could not be used."""

    marks: dict[str, Mark]
    unread: list[str]
    noun: str = "gradient"  # or "tangent", in forward mode

    def score(self, follows: float = 0.5) -> float:
        """From 0 to 1. `follows` is the credit for carrying an earlier mistake on correctly."""
        credit = {RIGHT: 1, FOLLOWS: follows}
        return sum(credit.get(mark.verdict, 0) for mark in self.marks.values()) / len(self.marks)

    def _footer(self) -> list[str]:
        counts = Counter(mark.verdict for mark in self.marks.values())
        tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in COLOURS if counts[verdict])
        return [f"{tally} (of {len(self.marks)})", *(f"Not read: {x}" for x in self.unread)]

    def __repr__(self) -> str:
        rows = [list(map(printable, row)) for row in ((self.noun, *COLUMNS), *self.marks.values())]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([*lines, *map(printable, self._footer())])

    def _repr_html_(self) -> str:
        def row(tag: str, cells: tuple[str, ...], colour: str = "none") -> str:
            inside = (f'<{tag} style="text-align:left">{escape(x)}</{tag}>' for x in cells)
            return f'<tr style="background:{colour}">{"".join(inside)}</tr>'

        body = "".join(row("td", mark, COLOURS[mark.verdict]) for mark in self.marks.values())
        footer = "<br>".join(map(escape, self._footer()))
        # The classes keep a notebook from typesetting a student's dollar signs.
        table = f"<table>{row('th', (self.noun, *COLUMNS))}{body}</table><p>{footer}</p>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}</div>'


def grade(exercise: Walkthrough | Value, answers: Answers) -> Grade:
    """Mark a student's gradient of each named Value. A wrong answer is reported, never raised.

    Of a walkthrough in forward mode, it is the tangents that are marked.

    >>> w, x = Value(3.0, label="w"), Value(2.0, label="x")
    >>> grade(w * x, "dL/dw = 2, x.grad = -3").marks["x"].remark
    'wrong sign: the two differ only by a factor of -1'
    """
    if not isinstance(exercise, Walkthrough):
        Pass("grade", exercise)  # for its errors
        result, exercise = exercise, explain(exercise)
        if exercise.result is not result:  # a network's picture has taken its arrays apart
            exercise = explain(result, level="named")
    graph, result = exercise.graph, exercise.result
    outputs = {x for card in graph.cards for x in card.outputs}
    drawn = [x for x in tape_of(result) if x in graph.card_of]
    names = {x: graph.names[x] for x in reversed(drawn) if x in outputs or graph.names.given(x)}
    named = {spelling(path): x for x, path in graph.names.paths.items() if x in names}
    named |= {spelling(name): x for x, name in names.items()}
    mode: Forward | Reverse
    if tangents := exercise.tangents:
        mode = Forward(tangents, tangents.variable(graph), names)
    else:
        mode = Reverse(result, names)
    given, unread = read_answers(answers, named, result, mode.variable)

    # Every student is marked on the same rows. An answer for another Value can still be followed.
    wanted = {x for x in names if graph.names.given(x) or not x.op or x is result} - mode.seeded
    asked = [x for x in mode.order if x in wanted]
    asked.sort(key=lambda x: (0, "") if x.op else (len(names[x]), names[x]))  # the inputs last
    marker, marks = Marker(mode, given), {}
    for x in asked or [result]:
        written, expected = given[x].written if x in given else "", shown(mode.exact[x])
        marks[names[x]] = Mark(marker.derivative(x), written, expected, *marker.verdict(x))
    return Grade(marks, unread, mode.noun)
