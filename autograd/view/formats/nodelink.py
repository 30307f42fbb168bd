"""A graph as node-link JSON, which `networkx.node_link_graph` reads. See docs/drawing.md."""

import json
import math
from typing import Any

import numpy as np

from autograd.notation import norm
from autograd.view.picture import Card, Edge, Picture, Unit

VERSION = 1
MOST_ENTRIES = 1000


def dumps(graph: Picture) -> str:
    about: dict[str, object] = {"format": "gradwalk", "version": VERSION}
    about |= {"level": graph.level, "note": graph.note}
    if graph.wiring:
        about["layers"] = [list(map(_unit, column)) for column in graph.wiring.columns]
    document = {
        "directed": True,
        "multigraph": True,
        "graph": about,
        "nodes": [_node(card) for card in graph.cards if card.kind != "caption"],
        "edges": [_edge(edge) for edge in graph.edges],
    }
    text = json.dumps(document, ensure_ascii=False, allow_nan=False, indent=1)
    return _script_safe(text) + "\n"


def _script_safe(text: str) -> str:
    """JSON that can sit in a <script>, which only these two can end or keep from ending."""
    text = text.encode(errors="backslashreplace").decode()  # a lone surrogate becomes its escape
    return text.replace("</", r"<\/").replace("<!", r"\u003c!")


def _node(card: Card) -> dict[str, object]:
    return {
        "id": card.id,
        "kind": card.kind,
        "name": card.name,
        "operation": card.operation,
        "op": str(card.values[-1].op) if card.kind == "result" else None,
        "detail": card.detail,
        "size": len(card.values),
        "shape": list(np.shape(card.data)),
        "requires_grad": card.tracked,
        "value": _numbers(card.data),
        "grad": _numbers(card.grad),
    }


def _unit(unit: Unit) -> dict[str, object]:
    if not unit.wires:
        return {"id": unit.id}
    return {
        "id": unit.id,
        "weights": dict(unit.wires),
        "bias": next(iter(unit.before), None),
        "sum": _numbers(unit.total),
        "activation": unit.activation or None,
    }


def _edge(edge: Edge) -> dict[str, object]:
    return {
        "source": edge.source,
        "target": edge.target,
        "key": edge.id,
        "operand": edge.uses[0].position if len(edge.uses) == 1 else None,
        "uses": len(edge.uses),
        "local": _numbers(edge.local),
        **({} if edge.weight is None else {"weight": _numbers(edge.weight)}),
    }


def _numbers(x: Any) -> object:
    if x is None:
        return None
    if not np.ndim(x):
        return float(x) if math.isfinite(x) else json.dumps(float(x))  # "NaN", "-Infinity"
    if x.size <= MOST_ENTRIES:
        return [_numbers(part) for part in x]
    with np.errstate(all="ignore"):
        summary = {"mean": x.mean(dtype=float), "std": x.std(dtype=float), "norm": norm(x)}
    return {name: _numbers(number) for name, number in summary.items()}
