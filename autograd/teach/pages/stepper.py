"""The stepper page. Every number and formula is put in here; its script only shows them."""

import json
import math
import string
from collections.abc import Sequence
from html import escape
from pathlib import Path

import numpy as np

from autograd.notation import number
from autograd.notation.dialects import MathML, Text
from autograd.teach.steps.step import INKS, PHASES, Step, Story
from autograd.view.formats.figure import Figure
from autograd.view.formats.nodelink import script_safe
from autograd.view.style import THEMES, Theme

FRAME_HEIGHT = 620  # pixels


def html(stories: Sequence[Story]) -> str:
    """One page for a pass told at several levels. It opens on the first."""
    ordered = sorted(stories, key=lambda story: -len(story.graph.cards))
    names = [story.graph.level for story in ordered]
    levels = [
        _level(story, name if name not in names[:i] else f"folded {name}")
        for i, (story, name) in enumerate(zip(ordered, names, strict=True))
    ]
    data = {"levels": levels, "first": ordered.index(stories[0]), "phases": PHASES}
    template, style, script = (
        Path(__file__).with_suffix(extension).read_text(encoding="utf-8")
        for extension in (".html", ".css", ".js")
    )
    return string.Template(template).substitute(
        title=escape(Text().line(stories[0].title)),
        heading=MathML().line(stories[0].title),
        colours="\n".join(f"[data-theme={name}] {{{_colours(x)}}}" for name, x in THEMES.items()),
        style=style,
        script=script,
        data=script_safe(json.dumps(data, ensure_ascii=False, separators=(",", ":"))),
    )


def framed(page: str) -> str:
    """The page for a notebook. In a frame of its own, it shares no keys, ids or styles."""
    return (
        f'<iframe title="Backpropagation, step by step" sandbox="allow-scripts allow-forms" '
        f'style="width:100%;height:{FRAME_HEIGHT}px;border:1px solid #8885;border-radius:10px" '
        f'srcdoc="{escape(page)}"></iframe>'
    )


def _colours(theme: Theme) -> str:
    colours = {
        **{role: getattr(theme, role) for role in ("background", "name", "value", "edge")},
        **{ink: getattr(theme, role) for ink, role in INKS.items()},
        **{f"{kind}-fill": colour for kind, colour in theme.fills.items()},
        **{f"{kind}-border": colour for kind, colour in theme.borders.items()},
    }
    return "".join(f"--{name}:{colour};" for name, colour in colours.items())


def _level(story: Story, name: str) -> dict[str, object]:
    graph = story.graph
    final = {card.id: card.grad for card in graph.cards}
    steps = []
    for step, shown in zip(story.steps, story.gradients_shown(), strict=True):
        # True reveals the final gradient, which the SVG holds. Only numbers show a sum so far.
        gradients = {
            card: grad is final[card] or f"∂ {number(grad)}…"
            for card, grad in shown.items()
            if grad is final[card] or not np.ndim(grad)
        }
        steps.append({**_step(step), "gradients": gradients})
    return {
        "name": name,
        "svg": Figure(graph).svg(),
        "ends": {edge.id: (edge.source, edge.target) for edge in graph.edges},
        "steps": steps,
    }


def _step(step: Step) -> dict[str, object]:
    dialect = MathML()
    return {
        "phase": step.phase,
        "title": dialect.line(step.title),
        "formula": "".join(
            f'<math displaystyle="true">{dialect.formula(piece)}</math>' for piece in step.formula
        ),
        "text": step.text,
        "notes": "".join(f"<p>{dialect.line(note)}</p>" for note in step.notes),
        "list": step.is_list,
        "cards": step.cards,
        "via": step.via,
        "edges": step.edges,
        "answer": _answer(step),
    }


def _answer(step: Step) -> float | list[int] | None:
    """What "predict first" asks for: the number or, for an array, its shape."""
    if step.result is None:
        return None
    if np.size(step.result) != 1:
        return list(step.result.shape)
    answer = float(np.ravel(step.result)[0])
    return answer if math.isfinite(answer) else None
