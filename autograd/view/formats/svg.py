"""Graphviz's SVG, with classes by which a page can light, dim and recolour each part."""

import re
from collections import Counter
from xml.etree import ElementTree

from autograd.view.style import Theme

NAMESPACE = "http://www.w3.org/2000/svg"
SHAPES = ("path", "polygon", "ellipse")


def annotated(drawn: bytes, theme: Theme, description: str) -> str:
    root = ElementTree.fromstring(drawn)
    roles = {colour: role for role, colour in theme.inks.items()}
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        if element.tag == "text" and (role := roles.get(element.get("fill", ""))):
            element.set("class", role)
    for group in root.iter("g"):
        # An id must be unique in a page, and a notebook shows many pictures in one.
        group.set("data-id", group.attrib.pop("id", ""))
        kind = group.get("class", "").partition(" ")[0]
        for child in list(group):
            if child.tag == "title":  # it would pop up as "c3"
                group.remove(child)
            elif child.tag in SHAPES:
                edge_part = "line" if child.tag == "path" else "head"
                child.set("class", {"graph": "background", "edge": edge_part}.get(kind, "box"))
        if kind == "node":
            _centre_lines(group)
        elif "implied" in group.get("class", ""):
            group.set("opacity", "0")
    _join_parts(root[0])
    root.attrib.update({"xmlns": NAMESPACE, "role": "img", "aria-label": description})
    return ElementTree.tostring(root, encoding="unicode") + "\n"


def _join_parts(picture: ElementTree.Element) -> None:
    """One group for each card, though it may be drawn in parts, as a neuron and its caption are."""
    cards: dict[str, ElementTree.Element] = {}
    for group in picture.findall("g"):
        id = group.get("data-id", "")
        if (first := cards.setdefault(id, group)) is not group and id:
            first.extend(group)
            picture.remove(group)


def _centre_lines(card: ElementTree.Element) -> None:
    """Graphviz pins text by its left end, which is off centre in any font but the one it had."""
    outline = " ".join(shape.get("d") or shape.get("points", "") for shape in card)
    centres = [float(shape.attrib["cx"]) for shape in card.iter("ellipse")]
    if xs := centres or [float(x) for x in re.findall(r"(-?[\d.]+),", outline)]:
        pieces = Counter(text.get("y") for text in card.iter("text"))
        for text in card.iter("text"):
            if pieces[text.get("y")] == 1:
                text.attrib.update({"x": f"{(min(xs) + max(xs)) / 2:.2f}", "text-anchor": "middle"})
