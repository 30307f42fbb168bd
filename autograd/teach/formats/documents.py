"""A walkthrough to read from top to bottom: the outline, and its text and Markdown."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from autograd.notation import Data, first_few
from autograd.notation.dialects import Markdown, Terminal, Text
from autograd.notation.matrices import columns_taken, set_matrices
from autograd.notation.tree import Line, Math, entries, subformulas
from autograd.teach.steps.step import PHASES, Step, Story

# For each kind of document, what becomes of the parts that a student should work out.
ASKED = {"notes": "plain", "worksheet": "blank", "answers": "marked"}
SUBTITLES = {"notes": "", "worksheet": ": worksheet", "answers": ": answer key"}
COLUMNS = "Value", "Tangent"  # of forward mode's table
MOST_ANSWERED = 64  # entries of one array
WIDEST_COLUMN = 60  # characters


class Entry(NamedTuple):
    number: int
    steps: tuple[Step, ...]  # one step or, in a row of the table, a value's and its tangent's
    section: str  # this and the heading are empty where they would repeat the last
    heading: Line
    notes: tuple[Line, ...]

    @property
    def is_row(self) -> bool:
        return len(self.steps) > 1


def outline(story: Story, kind: str) -> Iterator[Entry]:
    groups: list[tuple[Step, ...]] = []
    for step in story.steps if kind == "notes" else _with_whole_answers(story):
        groups.append((*groups.pop(), step) if step.kind == "tangent" and groups else (step,))
    before = None
    for number, steps in enumerate(groups, 1):
        step = steps[0]
        is_new_phase = before is None or before.phase != step.phase
        is_new = before is None or before.title != step.title
        notes = (n for x in steps for n in x.notes if kind != "worksheet" or _defines(x, n))
        yield Entry(
            number,
            steps,
            PHASES[step.phase] if is_new_phase else "",
            step.title if is_new and step.phase not in ("forward", "tangent") else (),
            tuple(notes),
        )
        before = step


def _with_whole_answers(story: Story) -> Iterator[Step]:
    """A key has to give the entries of an array that a walkthrough would only describe."""

    def whole(piece: Math, data: Data | None) -> Math:
        if data is None or not piece.parts or not isinstance(last := piece.parts[-1], Math):
            return piece
        if last.form != "summary" or np.size(data) > MOST_ANSWERED:
            return piece
        answer = entries(np.asarray(data))._replace(ink=last.ink, asked=last.asked)
        return piece._replace(parts=(*piece.parts[:-1], answer))

    gradients = {card.id: card.grad for card in story.graph.cards}
    for step in story.steps:
        *working, last = step.formula
        if step.kind == "gradients":
            formula = tuple(map(whole, step.formula, map(gradients.get, step.cards)))
        else:
            formula = *working, whole(last, step.result)
        yield replace(step, formula=formula)


def _defines(step: Step, note: Line) -> bool:
    """Whether a note says what a given or a function is. Any other would give an answer away."""
    if step.kind == "operation" and len(note) == 1 and isinstance(note[0], Math):
        return all(part.form != "number" for part in subformulas(note[0]))
    return step.kind == "given"


def cautions(story: Story, kind: str) -> Iterator[str]:
    """What a worksheet does not give, so that no student tries to work without it."""
    if kind != "worksheet":
        return
    givens = (piece for step in story.steps if step.kind == "given" for piece in step.formula)
    if names := [_subject(piece) for piece in givens if _is_abridged(piece)]:
        yield (
            f"Too large to give on this sheet: {first_few(names, 6)}. "
            "Where a step needs them, write its rule and its shape, and leave out the numbers."
        )
    if any(step.kind == "fold" for step in story.steps):
        yield (
            "Some steps fold many operations into one, and cannot be worked from this sheet alone. "
            'A sheet made with level="op" has every operation.'
        )


def _is_abridged(given: Math) -> bool:
    return (given.parts[-1] if given.form == "equals" else given).form in ("words", "summary")


def _subject(given: Math) -> str:
    return Text().formula(given.parts[0]) if given.form == "equals" else "the inputs not listed"


def text(story: Story, kind: str, color: bool) -> str:
    dialect = (Terminal if color else Text)(ASKED[kind])
    listed = list(outline(story, kind))
    width = len(str(len(listed)))
    margin = " " * (width + 5)
    lefts = (columns_taken(x.steps[0].written(dialect)) for x in listed if x.is_row)
    column = max([len(COLUMNS[0]), *lefts])
    is_table = column <= WIDEST_COLUMN  # and otherwise each tangent goes under its value

    lines = [dialect.line(story.title) + SUBTITLES[kind]]
    lines += ["", "Name: " + "_" * 40] * (kind == "worksheet")
    lines += map(dialect.prose, filter(None, [story.graph.note, *cautions(story, kind)]))
    for number, (step, *beside), section, heading, notes in listed:
        if section:
            lines += ["", section, "─" * len(section)]
            lines += [f"{margin}{COLUMNS[0]:{column}}  │  {COLUMNS[1]}"] * (is_table * len(beside))
        if heading:
            lines += [""] * (not section) + [dialect.line(heading)]
        formula = step.written(dialect, ", " if len(step.text) < 80 else "\n" + margin)
        for tangent in beside:
            formula += (
                " " * (column - columns_taken(formula)) + "  │  " if is_table else "\n" + margin
            )
            formula += tangent.written(dialect)
        lines.append(f"  {number:>{width}}.  {formula}")
        lines += [f"{margin}  {dialect.line(note)}" for note in notes]
    lines = "\n".join(lines).split("\n")
    return "".join(f"{line if '│' in line else set_matrices(line)}\n" for line in lines)


def markdown(story: Story, kind: str) -> str:
    dialect = Markdown(ASKED[kind])
    blocks = [f"# {dialect.line(story.title)}{SUBTITLES[kind]}"]
    blocks += ["Name: " + r"\_" * 40] * (kind == "worksheet")
    blocks += map(dialect.prose, [story.graph.note, *cautions(story, kind)])
    for entry in outline(story, kind):
        number, steps, section, heading, notes = entry
        blocks += [f"## {section}"] * bool(section)
        blocks += [f"### {dialect.line(heading)}"] * bool(heading)
        formulas = [step.written(dialect, r", \quad ") for step in steps]
        if entry.is_row:
            blocks += [f"| | {' | '.join(COLUMNS)} |\n| --: | --- | --- |"] * bool(section)
            value, tangent = (f"${formula.strip()}$" for formula in formulas)
            remarked = "<br>".join([tangent, *map(dialect.line, notes)])
            blocks[-1] += f"\n| {number} | {value} | {remarked} |"
        else:
            blocks += [f"$$\n{formulas[0]} \\tag{{{number}}}\n$$", *map(dialect.line, notes)]
    return "\n\n".join(filter(None, blocks)) + "\n"
