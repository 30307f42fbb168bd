"""Pictures of graphs and of networks: one model, `Picture`, which every format reads."""

from functools import partial

from autograd.engine.value import Value
from autograd.errors import DataError, refuse_foreign
from autograd.notation.numerals import check_places
from autograd.notation.variables import ModuleLike, caller_variables, is_module
from autograd.view.builder import picture_of
from autograd.view.formats.figure import FORMATS, Figure
from autograd.view.formats.layout import LayoutError
from autograd.view.levels import LEVELS
from autograd.view.network.diagram import diagram
from autograd.view.options import Chosen, check_choice
from autograd.view.picture import Card, Edge, Picture
from autograd.view.style import DIRECTIONS
from autograd.view.tangents import MODES, Direction, Tangents

__all__ = [
    "FORMATS",
    "LEVELS",
    "Card",
    "Edge",
    "Figure",
    "Graph",
    "LayoutError",
    "Picture",
    "describe",
    "draw",
    "picture_of",
]

Graph, describe = Picture, picture_of  # also public under these names


def draw(
    subject: Value | ModuleLike,
    *,
    level: str | None = None,
    open: Chosen = None,
    focus: Chosen = None,
    parameters: Chosen = None,
    mode: str = "reverse",
    wrt: Chosen | Direction = None,
    digits: int | None = None,
    color: str | None = None,
    neurons: int | None = None,
    theme: str = "light",
    direction: str = "LR",
) -> Figure:
    """A picture of the graph behind a Value, or the textbook diagram of a model.

    For a Value:
        level: "op", "named", "network", "neuron", "layer" or "model". See docs/drawing.md.
        open: modules, or their paths, whose insides to show.
        focus: Values, or their names. Only the paths from them to the result are shown.
        parameters: the leaves to colour as parameters, if the guess is wrong.
        mode, wrt: "forward" shows tangents in place of gradients, as for `explain`.
        digits: how many decimal places to show.
    For a model:
        color: what the connections show, "weight" (the default) or "gradient".
        neurons: the most to show in one layer, 8 by default.
    For both, `theme` is "light" or "dark", and `direction` is "LR" or "TB" (top to bottom).
    """
    refuse_foreign("draw", subject)
    check_choice("direction", direction, DIRECTIONS)
    check_places(digits)
    check_choice("mode", mode, MODES)
    if mode == "reverse" and wrt is not None:
        raise DataError('wrt is for mode="forward"; to show only some paths, use focus')
    if isinstance(subject, Value):
        if color is not None or neurons is not None:
            raise DataError("color and neurons are for the diagram of a model, as in draw(model)")
        if mode == "forward":
            picture = Tangents(subject, wrt, caller_variables()).picture
        else:
            picture = partial(picture_of, subject)
        graph = picture(level=level, open=open, focus=focus, parameters=parameters)
        graph = graph.with_digits(digits)
    elif is_module(subject):
        if (
            any(option is not None for option in (level, open, focus, parameters, digits))
            or mode != "reverse"
        ):
            raise DataError(
                "mode, level, open, focus, digits and parameters are for a result: draw(model(x))"
            )
        graph = diagram(subject, color or "weight", 8 if neurons is None else neurons, direction)
    else:
        raise DataError(f"draw takes a Value or a model, not {type(subject).__name__}")
    return Figure(graph, theme, direction)
