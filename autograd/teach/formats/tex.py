"""A walkthrough in LaTeX: notes, a worksheet or its key, and Beamer slides of one step each."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from autograd.errors import GradwalkError
from autograd.notation import Data, latex
from autograd.notation.dialects import Latex, text
from autograd.teach.formats.documents import ASKED, SUBTITLES, outline
from autograd.teach.steps.step import INKS, PHASES, Step, Story
from autograd.view.formats import tikz
from autograd.view.formats.figure import Figure
from autograd.view.picture import Picture
from autograd.view.style import THEMES

MOST_SLIDES = 500
WINDOW = 820, 275  # points of a picture that fit on a slide with its text at 7 pt
TIMEOUT = 600  # seconds
LONGEST_SLIDE_LINE = 75  # characters of the formula as text

# Each piece of a formula is a box that shrinks to the page; lines break between the boxes.
_COMMON = r"""\usepackage{amsmath,tikz,adjustbox}
\newcommand{\piece}[1]{\adjustbox{max width=\linewidth}{$\displaystyle{}#1$}\allowbreak}"""
_HANDOUT = r"""\usepackage[margin=24mm]{geometry}
\setlength{\parindent}{0pt}
\pagestyle{plain}
\newcommand{\heading}[1]{\par\addvspace{12pt}{\sffamily #1}\par\nopagebreak}
\newcommand{\step}[3]{\par\addvspace{9pt}\makebox[2.2em][r]{\sffamily\small\color{note}#1.}\quad
  \begin{minipage}[t]{\dimexpr\linewidth-3.3em}\raggedright\lineskip=6pt\lineskiplimit=6pt
  #2\par{\small\color{note}#3\par}\end{minipage}\par}"""
# Under XeTeX, Beamer's links load a font that small installations lack and that is never seen.
_BEAMER = r"""\ifdefined\XeTeXrevision\suppressfontnotfounderror=1 \fi
\documentclass[aspectratio=169]{beamer}"""
_SLIDES = r"""\usefonttheme[onlymath]{serif}
\setbeamertemplate{navigation symbols}{}
\setbeamersize{text margin left=8mm, text margin right=8mm}
\setbeamercolor{frametitle}{fg=black}
\setbeamerfont{frametitle}{size=\normalsize}
\newcommand{\heading}[2]{\makebox[\dimexpr\paperwidth-6mm]{%
  \adjustbox{max width=0.68\paperwidth}{#1}\hfill\footnotesize\color{note}#2}}
\newsavebox{\graph}
\newcommand{\window}[1]{\tikzset{every picture/.style={execute at begin picture={\clip #1;}}}}
\newcommand{\row}[2]{\par\nointerlineskip\vskip4pt\parbox[c][#1\paperheight][c]{\linewidth}{\centering
  \adjustbox{max totalsize={\linewidth}{#1\paperheight}}{#2}}}"""


class TexError(GradwalkError, RuntimeError):
    """A document is too long, or TeX is missing or has failed."""


def handout(story: Story, kind: str) -> str:
    dialect, figure = Latex(ASKED[kind]), Figure(story.graph)
    graph = _known_so_far(story.graph, set(), {}, set()) if kind == "worksheet" else story.graph
    body = [
        rf"{{\sffamily\LARGE {dialect.line(story.title)}{SUBTITLES[kind]}\par}}\bigskip",
        r"\begin{center}\begin{adjustbox}{max totalsize={0.9\linewidth}{0.3\textheight}}",
        _picture(figure, graph, {}) + r"\end{adjustbox}\end{center}",
    ]
    for number, step, section, heading, notes in outline(story, kind):
        body += [rf"\section*{{\sffamily {section}}}"] * bool(section)
        body += [rf"\heading{{{dialect.line(heading)}}}"] * bool(heading)
        pieces = (r",\quad " if step.is_list else "").join(
            rf"\piece{{{dialect.formula(piece)}}}" for piece in step.formula
        )
        remarks = r"\par ".join(map(dialect.line, notes))
        body.append(rf"\step{{{number}}}{{{pieces}}}{{{remarks}}}")
    return _document(r"\documentclass[11pt]{article}", _HANDOUT, body)


def slides(story: Story) -> str:
    if len(story.steps) > MOST_SLIDES:
        raise TexError(
            f"{len(story.steps):,} steps are past the limit of {MOST_SLIDES} slides: "
            "fold the graph with level=..., or narrow it with wrt=..."
        )
    return _document(_BEAMER, _SLIDES, list(_frames(story)))


def _frames(story: Story) -> Iterator[str]:
    dialect, figure = Latex(), Figure(story.graph)
    computed: set[str] = set()
    gradients: dict[str, Data] = {}
    crossed: set[str] = set()
    for number, (step, shown) in enumerate(zip(story.steps, story.gradients_shown(), strict=True)):
        computed.update(step.cards)
        gradients.update(shown)
        crossed.update(step.edges if step.phase == "backward" else ())
        graph = _known_so_far(story.graph, computed, gradients, crossed)
        place = rf"{PHASES[step.phase]}, step {number + 1} of {len(story.steps)}"
        notes = r" \\[2pt] ".join(map(dialect.line, step.notes))
        picture = _picture(figure, graph, _lighting(graph, step))
        yield rf"\sbox{{\graph}}{{{_window(figure, step)}%"
        yield picture.rstrip() + "}"
        yield rf"\begin{{frame}}[t]{{\heading{{{dialect.line(step.title)}}}{{{place}}}}}"
        yield r"\row{0.53}{\usebox{\graph}}"
        yield rf"\row{{0.2}}{{\Large$\displaystyle {_stacked(step, dialect)}$}}"
        yield rf"\row{{0.11}}{{\small\color{{note}}\begin{{tabular}}{{c}}{notes}\end{{tabular}}}}"
        yield r"\end{frame}"


def _stacked(step: Step, dialect: Latex) -> str:
    """The formula on one line or, if that is long, on a few."""
    rows, length = [""], 0
    for piece in step.formula:
        plain = text(piece)
        size = len(plain) // (1 + plain.count("], ["))  # a matrix is as long as one row
        if length and length + size > LONGEST_SLIDE_LINE and (step.is_list or length > 20):
            rows.append("")
            length = 0
        rows[-1] += (r",\quad " if step.is_list and length else " ") + dialect.formula(piece)
        length += size
    return r"\begin{gathered}{}" + r" \\ {}".join(rows) + r"\end{gathered}"


def _known_so_far(
    graph: Picture, computed: set[str], gradients: dict[str, Data], edges: set[str]
) -> Picture:
    """`graph` with only the numbers that are known so far."""
    cards = tuple(
        replace(
            card,
            data=card.data if card.id in computed or card.is_leaf else None,
            grad=gradients.get(card.id),
        )
        for card in graph.cards
    )
    crossed = tuple(x if x.id in edges else replace(x, local=None) for x in graph.edges)
    return replace(graph, cards=cards, edges=crossed)


def _window(figure: Figure, step: Step) -> str:
    """A picture too large to read on a slide is cut to the part around the step."""
    layout = figure.positions
    whole = (
        layout.width,
        max(layout.centres[card][1] + h / 2 for card, (_, h) in layout.sizes.items()),
    )
    if step.is_list or all(
        length <= 1.3 * most for length, most in zip(whole, WINDOW, strict=True)
    ):
        return ""
    corners = [
        np.add(layout.centres[card], np.multiply(layout.sizes[card], side))
        for card in filter(None, (*step.cards, step.via))
        for side in (-0.55, 0.55)
    ]
    low, high = np.min(corners, axis=0), np.max(corners, axis=0)
    size = np.minimum(np.multiply(WINDOW, max(1, *(high - low) / WINDOW)), np.add(whole, 8))
    low = np.clip((low + high - size) / 2, -4, np.add(whole, 4) - size)
    (left, bottom), (right, top) = low, low + size
    return rf"\window{{({left:.0f}bp,{bottom:.0f}bp) rectangle ({right:.0f}bp,{top:.0f}bp)}}"


def _lighting(graph: Picture, step: Step) -> dict[str, str]:
    if step.is_list:
        return {}
    lit = [edge for edge in graph.edges if edge.id in step.edges]
    styles = {part.id: "opacity=0.3" for parts in (graph.cards, graph.edges) for part in parts}
    for edge in lit:
        styles |= {edge.source: "", edge.target: "", edge.id: "draw=local, line width=2.4bp"}
    styles |= {edge.source: "" for edge in graph.edges if edge.target == step.via}
    styles |= dict.fromkeys(step.cards, "draw=target, line width=2.4bp")
    return styles | ({step.via: "draw=upstream, line width=2.4bp"} if step.via else {})


def _picture(figure: Figure, graph: Picture, styles: dict[str, str]) -> str:
    """`graph` in the layout of `figure`, so that nothing moves from slide to slide."""
    return tikz.picture(graph, figure.theme, figure.direction, figure.positions, styles)


def _document(opening: str, macros: str, body: list[str]) -> str:
    text = "\n".join(body)
    colours = (
        rf"\definecolor{{{ink}}}{{HTML}}{{{getattr(THEMES['light'], role)[1:].upper()}}}"
        for ink, role in INKS.items()
    )
    lines = [f"% !TeX program = {latex.engine(text)}", opening, _COMMON, latex.preamble(text)]
    return "\n".join([*lines, macros, *colours, r"\begin{document}", text, r"\end{document}", ""])


def compiled(document: str) -> bytes:
    import subprocess
    import tempfile

    engine = latex.engine(document)
    if not shutil.which(engine):
        raise TexError(
            f"a PDF needs {engine}, which is not on PATH: install TeX Live or MiKTeX, or save as "
            ".tex and compile it elsewhere"
        )
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "walkthrough.tex")
        source.write_text(document, encoding="utf-8")
        command = [engine, "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape"]
        try:
            run = subprocess.run(
                [*command, source.name], cwd=folder, capture_output=True, timeout=TIMEOUT
            )
        except subprocess.TimeoutExpired:
            raise TexError(f"{engine} took more than {TIMEOUT} s: save as .tex instead") from None
        if run.returncode:
            log = run.stdout.decode(errors="replace").splitlines()
            reason = next((line[2:] for line in log if line.startswith("! ")), "no reason given")
            raise TexError(f"{engine} failed: {reason}")
        return source.with_suffix(".pdf").read_bytes()
