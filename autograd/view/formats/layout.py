"""Run Graphviz, in a child process: it is not safe in threads, and a fault in it is fatal."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from typing import NamedTuple

from autograd.errors import GradwalkError
from autograd.view.style import FONTS

MOST_CARDS, MOST_EDGES = 1000, 2000
TIMEOUT = 60  # seconds
WAY_OUT = (
    "leave `level` unset or choose a coarser one, narrow the picture with `focus`, "
    "or save it as .dot or .json, which need no layout"
)

# The graph's own `layout` attribute, if it has one, overrides "dot".
_CHILD = """
import json, sys
sys.path[:] = json.loads(sys.argv[1])
import pygraphviz
graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())
graph.graph_attr.update(json.loads(sys.argv[3]))
sys.stdout.buffer.write(graph.draw(format=sys.argv[2], prog="dot"))
"""

Point = tuple[float, float]


class LayoutError(GradwalkError, ValueError, RuntimeError):
    """A graph is too large to lay out, or Graphviz is missing or has failed."""


def check_size(cards: int, edges: int) -> None:
    if cards > MOST_CARDS or edges > MOST_EDGES:
        raise LayoutError(
            f"{cards:,} cards and {edges:,} edges are past the layout limit of {MOST_CARDS:,} "
            f"and {MOST_EDGES:,}: {WAY_OUT}"
        )


def render(source: str, format: str, **attributes: str) -> bytes:
    """Lay out DOT with the first Graphviz that loads."""
    if sys.platform == "emscripten":
        return _in_pyodide(source, format)
    reason = "it is not installed"
    for command in _commands(format, attributes):
        try:
            run = subprocess.run(
                command, input=source.encode(), capture_output=True, timeout=TIMEOUT
            )
        except subprocess.TimeoutExpired:
            raise LayoutError(f"the layout took more than {TIMEOUT} s: {WAY_OUT}") from None
        if run.returncode == 0 and run.stdout:
            return run.stdout
        lines = run.stderr.decode(errors="replace").strip().splitlines() or [
            f"exit {run.returncode}"
        ]
        reason = next((line for line in lines if line.startswith("Error")), lines[-1])
        if not reason.startswith(("ImportError", "ModuleNotFoundError")):
            raise LayoutError(f"Graphviz could not draw the graph: {reason}")
    raise LayoutError(
        f"Graphviz could not be loaded: {reason}. Install Graphviz, for example with "
        "`apt install graphviz`, `apk add graphviz` or `winget install graphviz`"
    )


def _in_pyodide(source: str, format: str) -> bytes:
    """Pyodide can start no process, so the page around it lends it Viz.js, a build of Graphviz."""
    if format in ("png", "pdf"):
        raise LayoutError(f"Graphviz cannot write a .{format} in a browser: save as .svg")
    try:
        import viz_js
    except ModuleNotFoundError:
        raise LayoutError(
            "drawing in Pyodide needs npm's @viz-js/viz: in JavaScript, first call "
            '`pyodide.registerJsModule("viz_js", { viz: await Viz.instance() })`'
        ) from None
    from pyodide.ffi import JsException

    # Viz.js knows the widths of a few fonts, and would take our list of them for a narrow one.
    widest = "DejaVu Sans"
    try:
        drawn: str = viz_js.viz.renderString(source.replace(FONTS, widest), format=format)
    except JsException as error:
        raise LayoutError(f"Graphviz could not draw the graph: {error}") from None
    return drawn.replace(f'font-family="{widest}"', f'font-family="{FONTS}"').encode()


def _commands(format: str, attributes: dict[str, str]) -> Iterator[list[str]]:
    """The Graphviz inside pygraphviz, and then the system's."""
    if find_spec("pygraphviz"):
        arguments = json.dumps(list(map(str, sys.path))), format, json.dumps(attributes)
        yield [sys.executable, "-I", "-c", _CHILD, *arguments]
    if dot := shutil.which("dot"):
        yield [dot, f"-T{format}", *(f"-G{k}={v}" for k, v in attributes.items())]


class Layout(NamedTuple):
    """Where Graphviz put things, in points from the bottom left, by the ids of cards and edges."""

    width: float
    centres: dict[str, Point]  # of cards, and of the labels of edges
    sizes: dict[str, Point]
    curves: dict[str, list[Point]]  # a start, then three points for each Bézier segment
    tips: dict[str, Point]  # of the arrowheads


def positions(source: str) -> Layout:
    def point(text: str) -> Point:
        x, y = text.split(",")[-2:]
        return float(x), float(y)

    drawn = json.loads(render(source, "json0"), strict=False)
    layout = Layout(point(drawn["bb"])[0], {}, {}, {}, {})
    for node in drawn["objects"]:
        if "pos" in node:
            layout.centres[node["name"]] = point(node["pos"])
            layout.sizes[node["name"]] = float(node["width"]) * 72, float(node["height"]) * 72
    for edge in drawn.get("edges", ()):
        id, points = edge.get("id", ""), edge["pos"].split()
        if points[0].startswith("e,"):
            layout.tips[id] = point(points.pop(0))
        layout.curves[id] = list(map(point, points))
        if edge.get("lp"):
            layout.centres[id] = point(edge["lp"])
    return layout
