"""A walkthrough to read from top to bottom: the outline, and its text and Markdown."""

from collections.abc import Iterator
from typing import NamedTuple

from autograd.notation.dialects import Markdown, Terminal, Text
from autograd.notation.tree import Line
from autograd.teach.steps.step import PHASES, Step, Story

# For each kind of document, what becomes of the parts that a student should work out.
ASKED = {"notes": "plain", "worksheet": "blank", "answers": "marked"}
SUBTITLES = {"notes": "", "worksheet": ": worksheet", "answers": ": answer key"}


class Entry(NamedTuple):
    number: int
    step: Step
    section: str  # this and the heading are empty where they would repeat the last
    heading: Line
    notes: tuple[Line, ...]


def outline(story: Story, kind: str) -> Iterator[Entry]:
    before = None
    for number, step in enumerate(story.steps, 1):
        is_new_phase = before is None or before.phase != step.phase
        is_new = before is None or before.title != step.title
        yield Entry(
            number,
            step,
            PHASES[step.phase] if is_new_phase else "",
            step.title if is_new and step.phase != "forward" else (),
            () if kind == "worksheet" else step.notes,
        )
        before = step


def text(story: Story, kind: str, color: bool) -> str:
    dialect = (Terminal if color else Text)(ASKED[kind])
    width = len(str(len(story.steps)))
    lines = [dialect.line(story.title) + SUBTITLES[kind]]
    lines += [dialect.prose(story.graph.note)] * bool(story.graph.note)
    for number, step, section, heading, notes in outline(story, kind):
        if section:
            lines += ["", section, "─" * len(section)]
        if heading:
            lines += [""] * (not section) + [dialect.line(heading)]
        joint = (
            " " if not step.is_list else ", " if len(step.text) < 80 else "\n" + " " * (width + 5)
        )
        formula = joint.join(map(dialect.formula, step.formula))
        lines.append(f"  {number:>{width}}.  {formula}")
        lines += [" " * (width + 7) + dialect.line(note) for note in notes]
    return "\n".join(lines) + "\n"


def markdown(story: Story, kind: str) -> str:
    dialect = Markdown(ASKED[kind])
    blocks = [f"# {dialect.line(story.title)}{SUBTITLES[kind]}", dialect.prose(story.graph.note)]
    for number, step, section, heading, notes in outline(story, kind):
        blocks += [section and f"## {section}", f"### {dialect.line(heading)}" if heading else ""]
        formula = (r", \quad " if step.is_list else " ").join(map(dialect.formula, step.formula))
        blocks += [f"$$\n{formula} \\tag{{{number}}}\n$$", *map(dialect.line, notes)]
    return "\n\n".join(filter(None, blocks)) + "\n"
