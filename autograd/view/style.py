"""Colours and sizes, the same in every format.

Blue and orange stay apart under each common colour blindness. No meaning rests on hue alone:
the kinds of card differ in lightness and outline, a gradient follows ∂, and a zero is dashed.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

FONTS = "Helvetica,Arial,Liberation Sans,DejaVu Sans Condensed,DejaVu Sans,sans-serif"
FONT_SIZE = 14  # points, for all text: on a slide, the smallest text is what counts
RANK_GAP, CARD_GAP = 22, 10  # points, along the flow and across it
DIRECTIONS = ("LR", "TB")


@dataclass(frozen=True)
class Theme:
    background: str
    name: str
    value: str
    grad: str
    local: str
    note: str
    edge: str
    positive: str
    negative: str
    fills: Mapping[str, str]
    borders: Mapping[str, str]

    @property
    def inks(self) -> dict[str, str]:
        """The colour of each role that text can have."""
        return {role: getattr(self, role) for role in ("name", "value", "grad", "local", "note")}

    def connection(self, strength: float) -> tuple[str, float]:
        """The colour and the width of a line whose weight is scaled to lie between −1 and 1."""
        ink = self.negative if strength < 0 else self.positive if strength > 0 else self.edge
        size = abs(strength)
        return self.faded(ink, 0.3 + 0.7 * size**0.5), round(0.6 + 2.6 * size, 2)

    def faded(self, ink: str, share: float) -> str:
        """`ink` mixed into the background. A transparent card would show the wires behind it."""
        channels = zip(bytes.fromhex(ink[1:]), bytes.fromhex(self.background[1:]), strict=True)
        return "#" + bytes(round(share * a + (1 - share) * b) for a, b in channels).hex()


class Look(NamedTuple):
    """How a card or an edge stands out, or back, at one step of a walkthrough."""

    outline: str = ""  # if it is lit, the name of a colour of the theme
    is_dim: bool = False
    is_reversed: bool = False  # an edge that a gradient is coming back along
    hidden: tuple[str, ...] = ()  # the roles of text that keeps its room, but is not known yet


THEMES = {
    "light": Theme(
        background="#ffffff",
        name="#111827",
        value="#1f2937",
        grad="#a63d00",
        local="#6236b0",
        note="#535c6b",
        edge="#5f6978",
        positive="#0067b0",
        negative="#d55e00",
        fills={
            "parameter": "#c4def7",
            "input": "#ffffff",
            "result": "#eef0f3",
            "folded": "#fdf3d9",
            "neuron": "#eef0f3",
        },
        borders={
            "parameter": "#1f6db3",
            "input": "#374151",
            "result": "#98a1ae",
            "folded": "#a5832c",
            "neuron": "#374151",
        },
    ),
    "dark": Theme(
        background="#12161d",
        name="#f9fafb",
        value="#e5e7eb",
        grad="#ffbe7a",
        local="#c9b3ff",
        note="#b6bfcc",
        edge="#9aa5b5",
        positive="#56b4e9",
        negative="#f59a3c",
        fills={
            "parameter": "#1a4a78",
            "input": "#12161d",
            "result": "#282f3a",
            "folded": "#38301c",
            "neuron": "#282f3a",
        },
        borders={
            "parameter": "#6db3f2",
            "input": "#d1d5db",
            "result": "#667285",
            "folded": "#c2a252",
            "neuron": "#d1d5db",
        },
    ),
}

# What tells the kinds apart without colour.
SQUARE_CORNERS = frozenset({"input"})
BORDER_WIDTHS = {"parameter": 1.6, "input": 1.0, "result": 1.0, "folded": 2.2, "neuron": 1.3}
DIM_TEXT, DIM_SHAPE = 0.85, 0.4  # how much of its colour each keeps: dim text is still read
NEURON_SIZE, ARROWHEAD = 24, 10  # points
