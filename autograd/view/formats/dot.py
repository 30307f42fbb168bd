"""A graph in Graphviz's language, from which SVG, PNG and PDF are drawn."""

from __future__ import annotations

import html
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING

from autograd.view import faces, style
from autograd.view.faces import Block, Span
from autograd.view.network.arrangement import arranged, beside
from autograd.view.picture import Card, Edge, Picture
from autograd.view.style import Look, Theme

if TYPE_CHECKING:
    from graphviz import Digraph

INCH = 72
PLAIN = Look()


def digraph(graph: Picture, theme: Theme, direction: str, looks: Mapping[str, Look]) -> Digraph:
    import graphviz

    font = {"fontname": style.FONTS, "fontsize": str(style.FONT_SIZE)}
    dot = graphviz.Digraph(
        "gradwalk",
        graph_attr={
            "rankdir": direction,
            "ranksep": f"{style.RANK_GAP / INCH:.3f}",
            "nodesep": f"{style.CARD_GAP / INCH:.3f}",
            "bgcolor": theme.background,
            "pad": "0.07",
            **font,
        },
        node_attr={"shape": "box", "margin": "0.09,0.05", "width": "0", "height": "0", **font},
        edge_attr={"color": theme.edge, "arrowsize": "0.65", "penwidth": "1.2", **font},
    )
    fit = faces.best_fit(graph, direction)
    if graph.is_diagram:
        dot.graph_attr.update(layout="neato", inputscale=str(INCH), outputorder="edgesfirst")
    if graph.note:
        lines = [[[Span("note", text)]] for text in faces.note_lines(graph, fit.width)]
        dot.graph_attr["label"] = _label(lines, theme, PLAIN, margin=2)
    if graph.wiring:
        _add_network(dot, graph, theme, direction, looks)
        return dot
    # Operands arrive in their order, except shared ones, whose edges would have to make detours.
    fans = Counter(edge.source for edge in graph.edges)
    unordered = {edge.target for edge in graph.edges if fans[edge.source] > 1}
    for card in graph.cards:
        ordering = "in" if card.kind in ("result", "folded") and card.id not in unordered else None
        text, attributes = faces.face(card, fit.flat), _card_style(card, theme, direction)
        if not graph.is_diagram:  # room for a viewer's font, which may be wider than Graphviz's
            attributes["width"] = f"{(faces.size(text)[0] - faces.PADDING[0] / 2) / INCH:.2f}"
        look = looks.get(card.id, PLAIN)
        attributes |= _highlight(attributes, theme, look)
        dot.node(card.id, _label(text, theme, look), id=card.id, ordering=ordering, **attributes)
    spine = _spine(graph)
    for edge in graph.edges:
        span, margin = Span("local", faces.edge_label(edge)), 3 if direction == "TB" else 0
        look = looks.get(edge.id, PLAIN)
        mark = _label([[[span]]], theme, look, margin) if span.text else None
        attributes = _line(edge, theme, look) | _edge_style(edge, graph, theme)
        weight, way = "8" if edge in spine else None, "back" if look.is_reversed else None
        dot.edge(edge.source, edge.target, mark, id=edge.id, weight=weight, dir=way, **attributes)
    return dot


def _add_network(
    dot: Digraph, graph: Picture, theme: Theme, direction: str, looks: Mapping[str, Look]
) -> None:
    """Every place is given, so Graphviz only draws: that is its layout "nop2"."""

    def point(z: complex) -> str:
        return f"{z.real:.1f},{0 - z.imag:.1f}"

    dot.graph_attr.update(layout="nop2", outputorder="edgesfirst", pad="0.15")
    spots, arrows = arranged(graph, direction)
    for name, spot in spots.items():
        attributes, look = _shape(spot.kind, theme), looks.get(spot.id, PLAIN)
        if spot.is_round:
            attributes.update(shape="circle", style="filled", penwidth="1.6")
        elif spot.kind == "caption":
            attributes["shape"] = "none"  # unlike "plain", it keeps its size
        width, height = (f"{x / INCH:.3f}" for x in (spot.size.real, spot.size.imag))
        attributes.update(width=width, height=height, fixedsize="true", margin="0")
        attributes |= _highlight(attributes, theme, look) | {"pos": point(spot.centre)}
        dot.node(name, _label(spot.text, theme, look), id=spot.id, **attributes)
    for edge, start, end, label, is_implied in arrows:
        look = looks.get(edge.id, PLAIN)
        tail, head = (end, start) if look.is_reversed else (start, end)
        way = (head - tail) / abs(head - tail)
        neck, tip = head - style.ARROWHEAD * way, head - way
        attributes = {"pos": " ".join(["e," + point(tip), *map(point, (tail, tail, neck, neck))])}
        attributes |= _line(edge, theme, look)
        if is_implied and not look.outline:
            attributes |= {"class": "implied", "color": f"{theme.edge}00"}
        if label:
            attributes["label"] = _label([[[Span("local", label)]]], theme, look)
            attributes["lp"] = point(beside(start, end, label))
        dot.edge(edge.source, edge.target, id=edge.id, arrowsize="0.8", **attributes)


def _spine(graph: Picture) -> set[Edge]:
    """The edges of the longest path between large cards, which Graphviz should keep straight."""
    depths: Counter[str] = Counter()
    longest: dict[str, Edge] = {}
    for edge in graph.edges:
        if depths[edge.source] >= depths[edge.target]:
            depths[edge.target], longest[edge.target] = depths[edge.source] + 1, edge
    large = {
        card.id
        for card in graph.cards
        if card.kind == "folded" or (len(card.outputs) == 1 and card.outputs[0].shape)
    }
    return {edge for edge in longest.values() if edge.source in large}


def _card_style(card: Card, theme: Theme, direction: str) -> dict[str, str]:
    attributes = _shape(card.kind, theme)
    if card.position:
        along, across = card.position
        x, y = (along, -across) if direction == "LR" else (across, -along)
        attributes["pos"] = f"{x + 0.0:g},{y + 0.0:g}!"
    if card.kind == "neuron":
        attributes.update(shape="circle", width=f"{style.NEURON_SIZE / INCH:.3f}", fixedsize="true")
    return attributes


def _shape(kind: str, theme: Theme) -> dict[str, str]:
    if kind == "caption":
        return {"class": kind, "shape": "plain"}
    return {
        "class": kind,
        "style": "filled" if kind in style.SQUARE_CORNERS else "filled,rounded",
        "fillcolor": theme.fills[kind],
        "color": theme.borders[kind],
        "penwidth": f"{style.BORDER_WIDTHS[kind]:g}",
    }


def _highlight(attributes: dict[str, str], theme: Theme, look: Look) -> dict[str, str]:
    """What lighting or dimming changes in the attributes of a card or an edge."""
    if look.outline:
        return {"color": getattr(theme, look.outline), "penwidth": "2.6"}
    colours = attributes.keys() & {"color", "fillcolor"} if look.is_dim else ()
    return {name: theme.faded(attributes[name], style.DIM_SHAPE) for name in colours}


def _line(edge: Edge, theme: Theme, look: Look) -> dict[str, str]:
    is_dashed = faces.is_dashed(edge) and not look.hidden  # dashes would give away a zero
    dashes = {"style": "dashed", "class": "zero"} if is_dashed else {}
    return dashes | _highlight({"color": theme.edge}, theme, look)


def _edge_style(edge: Edge, graph: Picture, theme: Theme) -> dict[str, str]:
    if graph.is_diagram:
        colour, width = theme.connection(graph.strength(edge))
        return {"color": colour, "penwidth": f"{width:g}", "arrowhead": "none"}
    span = graph.ranks[edge.source] - graph.ranks[edge.target]
    return {"minlen": str(span)} if span > 1 else {}  # the ranks by which its size was judged


def _label(blocks: list[Block], theme: Theme, look: Look, margin: int = 0) -> str:
    """An HTML-like label: unlike a record's, its text can be made to hold any character."""

    def text(span: Span) -> str:
        if not span.text:
            return ""
        escaped = html.escape(span.text, quote=False).replace("\\", "\\\\").replace('"', "&quot;")
        escaped = escaped.replace("]", "&#93;")  # Graphviz loses one at the end of a text
        bold = f"<B>{escaped}</B>" if span.role == "name" else escaped
        ink = theme.inks[span.role]
        ink = theme.faded(ink, style.DIM_TEXT) if look.is_dim else ink
        return f'<FONT COLOR="{ink}{"00" if span.role in look.hidden else ""}">{bold}</FONT>'

    def table(rows: list[str]) -> str:
        body = "".join(f"<TR>{row}</TR>" for row in rows)
        return f'<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="{margin}">{body}</TABLE>'

    def cell(span: Span) -> str:
        return f'<TD ALIGN="{"LEFT" if faces.is_marked(span) else "RIGHT"}">{text(span)}</TD>'

    def block(rows: Block) -> str:
        if len(rows) == 1:
            return faces.line(rows[0], text, " ")
        return table([f'<TD WIDTH="{faces.COLUMN_GAP}"></TD>'.join(map(cell, row)) for row in rows])

    return f"<{table([f'<TD>{block(rows)}</TD>' for rows in blocks])}>" if blocks else ""
