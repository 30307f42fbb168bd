"""A graph as a Mermaid flowchart, for Markdown pages."""

import re

from autograd.notation import printable
from autograd.view import style
from autograd.view.faces import Span, edge_label, face, is_dashed, line
from autograd.view.picture import Card, Picture
from autograd.view.style import Theme

# Mermaid reads a label as Markdown, HTML, maths and icon names, but an entity code is only text.
SPECIAL = frozenset('"#$%&*:;<>\\_`{|}~[]')
# Except in these, which it looks for after decoding: \n, $$ and fa:fa-. A tag splits them.
STILL_MARKUP = re.compile(r"#92;(?=n)|#36;(?=#36;)|#58;(?=fa-)")
BRACKETS = {"neuron": ("((", "))"), "input": ("[", "]")}


def flowchart(graph: Picture, theme: Theme, direction: str) -> str:
    lines = [_node(card, theme) for card in graph.cards if card.kind != "caption"]
    for edge in graph.edges:
        if graph.is_diagram:
            arrow = "-.-" if is_dashed(edge) else "---"
        else:
            arrow = "-.->" if is_dashed(edge) else "-->"
        label = f'|"{edge_label(edge)}"|' if edge_label(edge) else ""
        lines.append(f"{edge.source} {arrow}{label} {edge.target}")
    if graph.note:
        lines.append(f'note["{_escaped(printable(graph.note))}"]:::note')
        lines.append(f"classDef note fill:{theme.background},stroke:none,color:{theme.note}")
    for kind in dict.fromkeys(card.kind for card in graph.cards if card.kind != "caption"):
        lines.append(
            f"classDef {kind} fill:{theme.fills[kind]},stroke:{theme.borders[kind]},"
            f"stroke-width:{style.BORDER_WIDTHS[kind]:g}px,color:{theme.name}"
        )
    if graph.is_diagram:
        for n, edge in enumerate(graph.edges):
            colour, width = theme.connection(graph.strength(edge))
            lines.append(f"linkStyle {n} stroke:{colour},stroke-width:{width:g}px")
    return f"flowchart {direction}\n" + "".join(f"    {text}\n" for text in lines)


def _node(card: Card, theme: Theme) -> str:
    def span(span: Span) -> str:
        text = _escaped(span.text)
        if span.role == "grad":
            return f"<font color='{theme.grad}'>{text}</font>"
        return f"<b>{text}</b>" if span.role == "name" else text

    rows = [
        line(row, span, " " if len(block) == 1 else "\N{EN SPACE}")
        for block in face(card)
        for row in block
    ]
    text = "<br>".join(rows) or _escaped(printable(card.name))
    opening, closing = BRACKETS.get(card.kind, ("(", ")"))
    return f'{card.id}{opening}"{text}"{closing}:::{card.kind}'


def _escaped(text: str) -> str:
    coded = "".join(f"#{ord(c)};" if c in SPECIAL else c for c in text)
    return STILL_MARKUP.sub(r"\g<0><wbr>", coded)
