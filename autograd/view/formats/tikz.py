"""A graph as TikZ nodes and paths, at the places that Graphviz chose."""

from collections.abc import Iterator, Mapping

from autograd.notation import latex
from autograd.view import faces, style
from autograd.view.faces import Block, Span
from autograd.view.formats.layout import Layout, LayoutError, Point
from autograd.view.network.arrangement import Spot, arranged
from autograd.view.picture import Edge, Picture
from autograd.view.style import Theme

LARGEST_DIMENSION = 16000  # points: TeX's own limit


def picture(
    graph: Picture, theme: Theme, direction: str, layout: Layout, styles: Mapping[str, str]
) -> str:
    """A tikzpicture that needs no TikZ library. `styles` adds options to cards and edges by id."""
    if max(max(centre) for centre in layout.centres.values()) > LARGEST_DIMENSION:
        raise LayoutError("the picture is larger than TeX can measure: choose a coarser level")
    if graph.wiring:
        spots, arrows = arranged(graph, direction)
        labels = {x.edge: x.label for x in arrows if not x.is_implied or x.edge.id in styles}
    else:
        flat = faces.best_fit(graph, direction).flat
        spots = {x.id: Spot(x.id, x.kind, faces.face(x, flat)) for x in graph.cards}
        labels = {edge: faces.edge_label(edge) for edge in graph.edges}
    lines = list(_edges(graph, labels, theme, layout, styles))
    for name, spot in spots.items():
        width, height = layout.sizes[name]
        options = _options(
            f"gw {spot.kind}",
            "circle" if spot.is_round else None,
            f"minimum width={width:.1f}bp, minimum height={height:.1f}bp",
            styles.get(spot.id) if spot.kind != "caption" else None,
        )
        place = _point(layout.centres[name])
        if spot.is_round:  # TikZ would widen a circle to hold the corners of its text
            lines.append(rf"  \node{options} ({name}) at {place} {{}};")
            lines.append(rf"  \node at {place} {{{_text(spot.text)}}};")
        else:
            lines.append(rf"  \node{options} ({name}) at {place} {{{_text(spot.text)}}};")
    if graph.note:
        note = _text([[[Span("note", text)]] for text in faces.note_lines(graph, layout.width)])
        lines.append(rf"  \node[below=6bp] at (current bounding box.south) {{{note}}};")
    body = "\n".join(lines)
    return "\n".join(
        [*latex.defaults(body), *_opening(graph, theme), body, r"\end{tikzpicture}", ""]
    )


def document(picture: str, theme: Theme) -> str:
    lines = [
        f"% !TeX program = {latex.engine(picture)}",
        r"\documentclass[border=5pt]{standalone}",
        r"\usepackage{tikz}",
        latex.preamble(picture),
        r"\begin{document}",
        rf"\pagecolor[HTML]{{{theme.background[1:].upper()}}}%",
        picture + r"\end{document}",
    ]
    return "\n".join(lines) + "\n"


def _opening(graph: Picture, theme: Theme) -> Iterator[str]:
    kinds = dict.fromkeys(card.kind for card in graph.cards if card.kind != "caption")
    size = style.FONT_SIZE
    yield r"\begin{tikzpicture}[x=1bp, y=1bp, >=stealth, inner sep=0pt,"
    yield rf"    font=\sffamily\fontsize{{{size}}}{{{size * 1.15:g}}}\selectfont,"
    for kind in kinds:
        corners = "sharp corners" if kind in style.SQUARE_CORNERS else "rounded corners=7bp"
        yield (
            f"    gw {kind}/.style={{{'circle' if kind == 'neuron' else corners}, "
            f"draw=gw{kind}border, fill=gw{kind}, line width={style.BORDER_WIDTHS[kind]:g}bp}},"
        )
    yield "    gw caption/.style={}, gw edge/.style={draw=gwedge, line width=1.2bp}]"
    colours = {"edge": theme.edge, **theme.inks}
    for kind in kinds:
        colours |= {kind: theme.fills[kind], f"{kind}border": theme.borders[kind]}
    for name, colour in colours.items():
        yield rf"  \definecolor{{gw{name}}}{{HTML}}{{{colour[1:].upper()}}}"


def _edges(
    graph: Picture,
    labels: Mapping[Edge, str],
    theme: Theme,
    layout: Layout,
    styles: Mapping[str, str],
) -> Iterator[str]:
    for edge, label in labels.items():
        dashed = "dashed" if faces.is_dashed(edge) else None
        if graph.is_diagram:
            colour, width = theme.connection(graph.strength(edge))
            red, green, blue = bytes.fromhex(colour[1:])
            ink = f"draw={{rgb,255:red,{red};green,{green};blue,{blue}}}, line width={width:g}bp"
            ends = (_point(layout.centres[end]) for end in (edge.source, edge.target))
            yield rf"  \draw{_options(ink, dashed, styles.get(edge.id))} {' -- '.join(ends)};"
            continue
        start, *rest = map(_point, layout.curves[edge.id])
        segments = zip(rest[::3], rest[1::3], rest[2::3], strict=True)
        path = start + "".join(f" .. controls {a} and {b} .. {end}" for a, b, end in segments)
        if edge.id in layout.tips:
            path += f" -- {_point(layout.tips[edge.id])}"
        if label:
            path += f" node at {_point(layout.centres[edge.id])} {{{_span(Span('local', label))}}}"
        yield rf"  \draw{_options('gw edge', '->', dashed, styles.get(edge.id))} {path};"


def _options(*options: str | None) -> str:
    return f"[{', '.join(filter(None, options))}]"


def _point(point: Point) -> str:
    return f"({point[0]:.1f},{point[1]:.1f})"


def _span(span: Span) -> str:
    text = latex.escape(span.text)
    bold = rf"\bfseries\boldmath {text}" if span.role == "name" else text
    return rf"\textcolor{{gw{span.role}}}{{{bold}}}" if text else ""


def _text(blocks: list[Block]) -> str:
    def tabular(columns: str, rows: list[str]) -> str:
        body = r" \\ ".join(rows)
        return (
            rows[0]
            if columns == "c" and len(rows) == 1
            else rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}{body}\end{{tabular}}"
        )

    def block(rows: Block) -> str:
        if len(rows) == 1:
            return faces.line(rows[0], _span, "~")
        columns = r"@{\enspace}".join("l" if faces.is_marked(span) else "r" for span in rows[0])
        return tabular(columns, [" & ".join(map(_span, row)) for row in rows])

    return tabular("c", list(map(block, blocks))) if blocks else ""
