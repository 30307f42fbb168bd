"""A graph in Graphviz's language, from which SVG, PNG and PDF are drawn."""

import html
from typing import Any

from autograd.view import style
from autograd.view.faces import Block, Span, best_fit, edge_label, face, is_dashed, note_lines
from autograd.view.graph import Card, Edge, Graph
from autograd.view.style import Theme

INCH = 72


def digraph(graph: Graph, theme: Theme, direction: str) -> Any:
    import graphviz

    fit = best_fit(graph, direction)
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
    if graph.cards[0].position:
        dot.graph_attr.update(layout="neato", inputscale=str(INCH), outputorder="edgesfirst")
    if graph.note:
        lines = [[[Span("note", line)]] for line in note_lines(graph, fit.width)]
        dot.graph_attr["label"] = _label(lines, theme)
    for card in graph.cards:
        label = _label(face(card, fit.flat), theme)
        dot.node(card.id, label, id=card.id, **_card_style(card, theme, direction))
    for edge in graph.edges:
        label = _label([[[Span("local", edge_label(edge))]]], theme) if edge_label(edge) else None
        dot.edge(edge.source, edge.target, label, id=edge.id, **_edge_style(edge, graph, theme))
    return dot


def _card_style(card: Card, theme: Theme, direction: str) -> dict[str, str]:
    attributes = {"class": card.kind}
    if card.position:
        along, across = card.position
        x, y = (along, -across) if direction == "LR" else (across, -along)
        attributes["pos"] = f"{x + 0.0:g},{y + 0.0:g}!"
    if card.kind == "caption":
        return {**attributes, "shape": "plain"}
    if card.kind == "neuron":
        attributes.update(shape="circle", width=f"{style.NEURON_SIZE / INCH:.3f}", fixedsize="true")
    if card.kind == "result":
        attributes["ordering"] = "in"  # operands arrive in their order
    return {
        **attributes,
        "style": "filled" if card.kind in style.SQUARE_CORNERS else "filled,rounded",
        "fillcolor": theme.fills[card.kind],
        "color": theme.borders[card.kind],
        "penwidth": f"{style.BORDER_WIDTHS[card.kind]:g}",
    }


def _edge_style(edge: Edge, graph: Graph, theme: Theme) -> dict[str, str]:
    attributes = {"style": "dashed", "class": "zero"} if is_dashed(edge) else {}
    if graph.cards[0].position:
        colour, width = theme.connection(graph.strength(edge))
        attributes.update(color=colour, penwidth=f"{width:g}", arrowhead="none")
    return attributes


def _label(blocks: list[Block], theme: Theme) -> str:
    """An HTML-like label: unlike a record's, its text can be made to hold any character."""

    def text(span: Span) -> str:
        if not span.text:
            return ""
        escaped = html.escape(span.text, quote=False).replace("\\", "\\\\").replace('"', "&quot;")
        escaped = escaped.replace("]", "&#93;")
        bold = f"<B>{escaped}</B>" if span.role == "name" else escaped
        return f'<FONT COLOR="{theme.inks[span.role]}">{bold}</FONT>'

    def table(rows: list[str]) -> str:
        body = "".join(f"<TR>{row}</TR>" for row in rows)
        return f'<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="0">{body}</TABLE>'

    def block(rows: Block) -> str:
        if len(rows) == 1:
            return " ".join(map(text, rows[0]))
        gap = '<TD WIDTH="8"></TD>'
        return table([gap.join(f'<TD ALIGN="RIGHT">{text(s)}</TD>' for s in row) for row in rows])

    return f"<{table([f'<TD>{block(rows)}</TD>' for rows in blocks])}>" if blocks else ""
