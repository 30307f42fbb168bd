"""The stepper page. Every number and formula is put in here; its script only shows them."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

import numpy as np

from autograd.notation.dialects import MathML, Text
from autograd.notation.numerals import on_card
from autograd.notation.speech import Speech
from autograd.notation.tree import Line
from autograd.teach.pages import bundle
from autograd.teach.pages.places import Places
from autograd.teach.pages.questions import Question, questions
from autograd.teach.steps.step import PHASES, Step, Story
from autograd.view.formats.figure import Figure
from autograd.view.levels import LEVEL_NAMES

FRAME_HEIGHT = 620  # pixels


def html(stories: Sequence[Story]) -> str:
    """One page for a pass told at several levels. It opens on the first."""
    ordered = sorted(stories, key=lambda story: list(LEVEL_NAMES).index(story.graph.level))
    places = [Places(story) for story in ordered]
    levels = [_level(here, places) for here in places]
    data = {"levels": levels, "first": ordered.index(stories[0]), "phases": PHASES}
    title = stories[0].title
    return bundle.page(
        Path(__file__).with_suffix(".html"),
        data,
        title=escape(Text().line(title)),
        spoken_title=escape(Speech().line(title)),
        heading=MathML().line(title),
    )


def framed(page: str, text: str) -> str:
    title, purpose = "Backpropagation, step by step", "step through this with its picture"
    return bundle.framed(page, title, FRAME_HEIGHT, purpose, text)


def _level(here: Places, everywhere: Sequence[Places]) -> dict[str, object]:
    """A `Level` of scripts/types.d.ts."""
    story, graph = here.story, here.story.graph
    cards = {card.id: card for card in graph.cards}
    steps = []
    told = zip(story.steps, story.gradients_shown(), questions(story), strict=True)
    for index, (step, shown, question) in enumerate(told):
        # True reveals the final gradient, which the SVG holds. Only numbers show a sum so far.
        gradients = {
            card: grad is cards[card].grad or f"{on_card(grad, cards[card].digits)}…"
            for card, grad in shown.items()
            if grad is cards[card].grad or not np.ndim(grad)
        }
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
        "svg": Figure(graph).svg(),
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
    dialect = MathML()
    return {
        "phase": step.phase,
        "kind": step.kind,
        "title": dialect.line(step.title),
        "formula": "".join(
            f'<math displaystyle="true">{dialect.formula(piece)}</math>' for piece in step.formula
        ),
        "notes": "".join(f"<p>{dialect.line(note)}</p>" for note in step.notes),
        "spoken": _spoken(Speech(), step, step.notes),
        "list": step.is_list,
        "cards": step.cards,
        "via": step.via,
        "edges": step.edges,
    }


def _question(step: Step, asked: Question) -> dict[str, object]:
    spoken = _spoken(Speech(asked="blank"), step, [asked.prompt])
    return asked._asdict() | {"prompt": MathML().line(asked.prompt), "spoken": spoken}


def _spoken(speech: Speech, step: Step, endings: Sequence[Line]) -> str:
    """The step's heading and formula in words, and then `endings`."""
    pause = "; " if step.is_list else " "
    formula = tuple(x for piece in step.formula for x in (pause, piece))[1:]
    sentences = [speech.line(line) for line in (step.title, formula, *endings) if line]
    return " ".join(x if x.endswith((".", "?")) else f"{x}." for x in sentences)
