"""Graphviz's SVG, with classes by which a page can light, dim and recolour each part."""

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
    root.attrib.update({"xmlns": NAMESPACE, "role": "img", "aria-label": description})
    return ElementTree.tostring(root, encoding="unicode") + "\n"
