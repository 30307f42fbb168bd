"""The stepper page. Python writes every step, and the script only fills in numbers and draws."""

from collections.abc import Callable, Sequence
from html import escape
from itertools import zip_longest
from pathlib import Path

from autograd.engine.value import Value
from autograd.errors import GradwalkError
from autograd.notation.dialects import MathML, Text
from autograd.notation.speech import Speech
from autograd.teach.pages import bundle
from autograd.teach.pages.live.lesson import LiveLesson, LiveLevel
from autograd.teach.pages.places import Places
from autograd.teach.pages.questions import Question, questions
from autograd.teach.pages.writing import gradients_written, spoken, step_text
from autograd.teach.steps.step import PHASES, Step, Story
from autograd.view.formats.figure import Figure
from autograd.view.levels import LEVEL_NAMES

FRAME_HEIGHT = 700  # pixels


def html(
    stories: Sequence[Story],
    make_live: Callable[[Sequence[Story]], LiveLesson],
    outside: Sequence[Value] | None = None,
) -> str:
    """One page for a pass told at several levels. It opens on the first.

    If it cannot be live it is a recording, unless some givens are to be set from `outside`.
    """
    ordered = sorted(stories, key=lambda story: list(LEVEL_NAMES).index(story.graph.level))
    try:
        live = make_live(ordered)
        workings, live_levels, caveat = live.workings(outside or ()), live.levels, live.caveat
        recorded = live.sheet.recorded
    except GradwalkError as error:
        if outside is not None:
            raise
        workings, live_levels, recorded = None, [], {}
        caveat = f"This page is a recording, so its numbers cannot be changed: {error}."
    places = [Places(story) for story in ordered]
    data = {
        "levels": [_level(here, places, live) for here, live in zip_longest(places, live_levels)],
        "first": ordered.index(stories[0]),
        "phases": PHASES,
        "workings": workings,
        "recorded": recorded,
    }
    title = stories[0].title
    return bundle.page(
        Path(__file__).with_suffix(".html"),
        data,
        runs_wasm=workings is not None,
        title=escape(Text().line(title)),
        spoken_title=escape(Speech().line(title)),
        heading=MathML().line(title),
        caveat=MathML().prose(caveat),
    )


def framed(page: str, text: str) -> str:
    title, purpose = "Backpropagation, step by step", "step through this with its picture"
    return bundle.framed(page, title, FRAME_HEIGHT, purpose, text)


def _level(here: Places, everywhere: Sequence[Places], live: LiveLevel | None) -> dict[str, object]:
    """A `Level` of scripts/types.d.ts."""
    story, graph = here.story, here.story.graph
    steps = []
    shown = live.gradients if live else gradients_written(story)
    told = zip(story.steps, shown, questions(story), strict=True)
    for index, (step, gradients, question) in enumerate(told):
        in_context = {
            "gradients": gradients,
            "counterparts": [there.counterpart(here, index) for there in everywhere],
            "question": question and _question(step, question),
            "table": _table(story, index),
        }
        steps.append(_step(step) | in_context)
    return {
        "key": graph.level,
        "name": LEVEL_NAMES[graph.level],
        "svg": live.svg if live else Figure(graph).svg(),
        "live": live and live.description,
        "ends": {edge.id: (edge.source, edge.target) for edge in graph.edges},
        "steps": steps,
    }


def _table(story: Story, index: int) -> list[int]:
    """The earlier steps that forward mode shows again: a tangent's value, and at last all rows."""
    step = story.steps[index]
    if step.kind == "tangent" and not step.is_list:
        return [index - 1]
    if step.phase != "cost":
        return []
    tangents = (i for i, earlier in enumerate(story.steps) if earlier.kind == "tangent")
    return [cell for i in tangents for cell in (i - 1, i)]


def _step(step: Step) -> dict[str, object]:
    return step_text(step, MathML(), Speech()) | {
        "phase": step.phase,
        "kind": step.kind,
        "list": step.is_list,
        "cards": step.cards,
        "via": step.via,
        "edges": step.edges,
    }


def _question(step: Step, asked: Question) -> dict[str, object]:
    said = spoken(Speech(asked="blank"), step, [asked.prompt])
    return asked._asdict() | {"prompt": MathML().line(asked.prompt), "spoken": said}
