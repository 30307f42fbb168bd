"""Pictures of graphs and of networks: one description, which every format reads."""

from typing import Any

from autograd.errors import DataError
from autograd.value import Value
from autograd.view.description import Chosen, describe
from autograd.view.figure import FORMATS, Figure
from autograd.view.graph import Card, Edge, Graph
from autograd.view.layout import LayoutError
from autograd.view.levels import LEVELS

__all__ = [
    "FORMATS",
    "LEVELS",
    "Card",
    "Edge",
    "Figure",
    "Graph",
    "LayoutError",
    "describe",
    "draw",
]


def draw(
    subject: Any,
    *,
    level: str | None = None,
    open: Chosen = (),
    focus: Chosen = (),
    parameters: Chosen = None,
    theme: str = "light",
    direction: str = "LR",
) -> Figure:
    if not isinstance(subject, Value):
        raise DataError("draw takes a Value or a model")
    graph = describe(
        subject, level=level, open=open, focus=focus, parameters=parameters, direction=direction
    )
    return Figure(graph, theme, direction)
