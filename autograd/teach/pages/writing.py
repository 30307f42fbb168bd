"""The text of a step on the page, to see and to hear."""

from collections.abc import Iterator, Sequence

import numpy as np

from autograd.notation.dialects import MathML
from autograd.notation.numerals import on_card
from autograd.notation.speech import Speech
from autograd.notation.tree import Line
from autograd.teach.steps.step import Step, Story


def step_text(step: Step, markup: MathML, speech: Speech) -> dict[str, object]:
    """A `Wording` of scripts/types.d.ts."""
    return {
        "title": markup.line(step.title),
        "formula": "".join(
            f'<math displaystyle="true">{markup.formula(piece)}</math>' for piece in step.formula
        ),
        "notes": "".join(f"<p>{markup.line(note)}</p>" for note in step.notes),
        "spoken": spoken(speech, step, step.notes),
    }


def spoken(speech: Speech, step: Step, endings: Sequence[Line]) -> str:
    """The step's heading and formula in words, and then `endings`."""
    pause = "; " if step.is_list else " "
    formula = tuple(x for piece in step.formula for x in (pause, piece))[1:]
    sentences = [speech.line(line) for line in (step.title, formula, *endings) if line]
    return " ".join(x if x.endswith((".", "?")) else f"{x}." for x in sentences)


def gradients_written(story: Story) -> Iterator[dict[str, bool | str]]:
    """The gradients that each step writes on cards, by the cards' ids.

    True stands for the final gradient, which the SVG already holds, and a text for the sum so far.
    An array's card waits for its final gradient.
    """
    cards = {card.id: card for card in story.graph.cards}
    for shown in story.gradients_shown():
        yield {
            card: grad is cards[card].grad or f"{on_card(grad, cards[card].digits)}…"
            for card, grad in shown.items()
            if grad is cards[card].grad or not np.ndim(grad)
        }
