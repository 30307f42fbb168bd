"""A graph as a Mermaid flowchart, for Markdown pages."""

import re
from collections.abc import Iterator

from autograd.notation import printable
from autograd.view import style
from autograd.view.faces import Block, Span, edge_label, face, is_dashed, line
from autograd.view.formats.layout import LayoutError
from autograd.view.network.arrangement import arranged
from autograd.view.picture import Card, Edge, Picture
from autograd.view.style import Theme

# Mermaid reads a label as Markdown, HTML, maths and icon names, but an entity code is only text.
SPECIAL = frozenset('"#$%&*:;<>\\_`{|}~[]')
# Except in these, which it looks for after decoding: \n, $$ and fa:fa-. A tag splits them.
STILL_MARKUP = re.compile(r"#92;(?=n)|#36;(?=#36;)|#58;(?=fa-)")
BRACKETS = {"neuron": ("((", "))"), "input": ("[", "]")}
MOST_EDGES, MOST_CHARACTERS = 500, 50_000  # Mermaid's defaults, which a diagram cannot raise


def flowchart(graph: Picture, theme: Theme, direction: str) -> str:
    lines = list(_network(graph, theme) if graph.wiring else _graph(graph, theme))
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
    chart = f"flowchart {direction}\n" + "".join(f"    {text}\n" for text in lines)
    length = len(chart.encode("utf-16-le")) // 2  # as JavaScript counts
    if len(graph.edges) > MOST_EDGES or length > MOST_CHARACTERS:
        raise LayoutError(
            f"Mermaid shows at most {MOST_EDGES} edges and {MOST_CHARACTERS:,} characters, and "
            f"this has {len(graph.edges):,} and {length:,}: choose a coarser `level`, narrow the "
            "picture with `focus` or `neurons`, or save it as .svg, .dot or .json"
        )
    return chart


def _graph(graph: Picture, theme: Theme) -> Iterator[str]:
    yield from (_node(card, face(card), theme) for card in graph.cards if card.kind != "caption")
    for edge in graph.edges:
        yield _link(edge, edge.target, edge_label(edge), has_head=not graph.is_diagram)


def _network(graph: Picture, theme: Theme) -> Iterator[str]:
    """Mermaid makes its own layout, so each wire goes into its weight, and from there on."""
    assert graph.wiring is not None
    spots, arrows = arranged(graph, "TB")
    for card in graph.cards:
        spot = spots[card.id]
        captions = [x for x in spots.values() if x.id == card.id and x.kind == "caption"]
        text = [block for part in (spot, *captions) for block in part.text]
        yield _node(card, text, theme, spot.is_round)
    for edge, _, _, label, _ in arrows:
        weight = graph.wiring.weights.get((edge.source, graph.wiring.unit_of[edge.target]))
        yield _link(edge, weight or edge.target, label, has_head=not weight)


def _link(edge: Edge, end: str, label: str, has_head: bool) -> str:
    plain, headed = ("-.-", "-.->") if is_dashed(edge) else ("---", "-->")
    label = label and f'|"{label}"|'
    return f"{edge.source} {headed if has_head else plain}{label} {end}"


def _node(card: Card, blocks: list[Block], theme: Theme, is_round: bool = False) -> str:
    def span(span: Span) -> str:
        text = _escaped(span.text)
        if span.role == "grad":
            return f"<font color='{theme.grad}'>{text}</font>"
        return f"<b>{text}</b>" if span.role == "name" else text

    rows = [
        line(row, span, " " if len(block) == 1 else "\N{EN SPACE}")
        for block in blocks
        for row in block
    ]
    if is_round:  # Mermaid sizes a circle by the width of its text alone
        margin = _coded("\N{EM SPACE}") * len(rows)
        rows[0] = margin + rows[0] + margin
    text = "<br>".join(rows) or _escaped(printable(card.name))
    opening, closing = BRACKETS.get("neuron" if is_round else card.kind, ("(", ")"))
    return f'{card.id}{opening}"{text}"{closing}:::{card.kind}'


def _coded(character: str) -> str:
    return f"#{ord(character)};"


def _escaped(text: str) -> str:
    coded = "".join(_coded(c) if c in SPECIAL else c for c in text)
    return STILL_MARKUP.sub(r"\g<0><wbr>", coded)
