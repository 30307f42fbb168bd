"""A picture of a graph, in any format."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from autograd import atomic
from autograd.notation import count, printable
from autograd.view.formats import dot, layout, mermaid, nodelink, svg, tikz
from autograd.view.options import check_choice, writer_for
from autograd.view.picture import Picture
from autograd.view.style import DIRECTIONS, THEMES, Look

if TYPE_CHECKING:
    from graphviz import Digraph

PNG_DPI = 192
LARGEST_PNG = 40  # inches on a side; a larger picture is scaled down


class Figure:
    """What `draw` returns. It keeps the numbers as they were when it was drawn."""

    def __init__(self, graph: Picture, theme: str = "light", direction: str = "LR") -> None:
        check_choice("theme", theme, THEMES)
        check_choice("direction", direction, DIRECTIONS)
        self.graph = graph
        self.theme = THEMES[theme]
        self.direction = direction
        self.looks: Mapping[str, Look] = {}  # of cards and edges, by their ids

    @cached_property
    def digraph(self) -> Digraph:
        """The `graphviz.Digraph`. Changes to it show in DOT, SVG, PNG and PDF."""
        return dot.digraph(self.graph, self.theme, self.direction, self.looks)

    def dot(self) -> str:
        return str(self.digraph.source)

    def svg(self) -> str:
        return svg.annotated(layout.render(self._source(), "svg"), self.theme, self._summary())

    def png(self) -> bytes:
        return layout.render(self._source(), "png", dpi=str(PNG_DPI), size=str(LARGEST_PNG))

    def pdf(self) -> bytes:
        return layout.render(self._source(), "pdf")

    def mermaid(self) -> str:
        return mermaid.flowchart(self.graph, self.theme, self.direction)

    @cached_property
    def positions(self) -> layout.Layout:
        return layout.positions(self._source())

    def tikz(self, styles: Mapping[str, str] | None = None) -> str:
        """A bare tikzpicture. `styles` adds TikZ options to cards and edges, by their ids."""
        return tikz.picture(self.graph, self.theme, self.direction, self.positions, styles or {})

    def tex(self) -> str:
        """The tikzpicture, as a document that compiles by itself."""
        return tikz.document(self.tikz(), self.theme)

    def json(self) -> str:
        return nodelink.dumps(self.graph)

    def save(self, path: atomic.PathLike) -> Path:
        """Write the format that the extension names. If that fails, an existing file is kept."""
        atomic.write(path, writer_for(path, FORMATS)(self))
        return Path(path)

    def _source(self) -> str:
        layout.check_size(len(self.graph.cards), len(self.graph.edges))
        return self.dot()

    def _summary(self) -> str:
        size = f"{count(len(self.graph.cards), 'card')}, {count(len(self.graph.edges), 'edge')}"
        if self.graph.is_diagram:
            return f"Network diagram: {size}"
        return f"Graph of {printable(self.graph.cards[-1].name)}: {size}"

    def _repr_svg_(self) -> str:
        return self.svg()

    def __repr__(self) -> str:
        return f"<{self._summary()}>"


FORMATS: dict[str, Callable[[Figure], str | bytes]] = {
    ".svg": Figure.svg,
    ".png": Figure.png,
    ".pdf": Figure.pdf,
    ".dot": Figure.dot,
    ".gv": Figure.dot,
    ".mmd": Figure.mermaid,
    ".mermaid": Figure.mermaid,
    ".tex": Figure.tex,
    ".tikz": Figure.tikz,
    ".json": Figure.json,
}
