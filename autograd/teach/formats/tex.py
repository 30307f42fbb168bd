"""A walkthrough in LaTeX: notes, a worksheet or its key, and Beamer slides of one step each."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from autograd.errors import GradwalkError
from autograd.notation import latex
from autograd.notation.dialects import Latex, text
from autograd.teach.formats import pictures
from autograd.teach.formats.documents import ASKED, COLUMNS, SUBTITLES, cautions, outline
from autograd.teach.steps.step import INKS, PHASES, Step, Story
from autograd.view.formats import tikz
from autograd.view.formats.figure import Figure
from autograd.view.picture import Picture
from autograd.view.style import THEMES, Look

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
  #2\par{\small\color{note}#3\par}\end{minipage}\par}
\newcommand{\cell}[2]{\begin{minipage}[t]{#1\linewidth}\raggedright\lineskip=6pt\lineskiplimit=6pt
  #2\end{minipage}}
\newcommand{\cells}[2]{\cell{0.4}{#1}\hfill\vrule\hfill\cell{0.56}{#2}}"""
# Under XeTeX, Beamer's links load a font that small installations lack and that is never seen.
_BEAMER = r"""\ifdefined\XeTeXrevision\suppressfontnotfounderror=1 \fi
\documentclass[aspectratio=169]{beamer}"""
_SLIDES = r"""\usefonttheme[onlymath]{serif}
\setbeamertemplate{navigation symbols}{}
\setbeamersize{text margin left=8mm, text margin right=8mm}
\setbeamercolor{frametitle}{fg=black}
\setbeamerfont{frametitle}{size=\normalsize}
\newcommand{\heading}[2]{\makebox[\dimexpr\paperwidth-6mm]{%
  \adjustbox{max width=0.68\paperwidth}{#1}\hfill
  \adjustbox{max width=0.27\paperwidth, valign=m}{\scriptsize\color{note}#2}}}
\newsavebox{\graph}
\newcommand{\window}[1]{\tikzset{every picture/.style={execute at begin picture={\clip #1;}}}}
\newcommand{\row}[2]{\par\nointerlineskip\vskip4pt\parbox[c][#1\paperheight][c]{\linewidth}{\centering
  \adjustbox{max totalsize={\linewidth}{#1\paperheight}}{#2}}}"""


class TexError(GradwalkError, RuntimeError):
    """TeX is missing or has failed."""


def handout(story: Story, kind: str) -> str:
    dialect = Latex(ASKED[kind])
    body = [rf"{{\sffamily\LARGE {dialect.line(story.title)}{SUBTITLES[kind]}\par}}\bigskip"]
    body += [r"\bigskip{\sffamily Name: }\rule{80mm}{0.4pt}\par\bigskip"] * (kind == "worksheet")
    body += [rf"{dialect.prose(caution)}\par\medskip" for caution in cautions(story, kind)]
    body += [
        r"\begin{center}\begin{adjustbox}{max totalsize={0.9\linewidth}{0.3\textheight}}",
        _picture(Figure(story.graph), pictures.for_document(story, kind), {})
        + r"\end{adjustbox}\end{center}",
    ]
    for entry in outline(story, kind):
        number, steps, section, heading, notes = entry
        body += [rf"\section*{{\sffamily {section}}}"] * bool(section)
        if section and entry.is_row:
            body.append(rf"\heading{{\hspace*{{3.2em}}\cell{{0.405}}{{{COLUMNS[0]}}}{COLUMNS[1]}}}")
        body += [rf"\heading{{{dialect.line(heading)}}}"] * bool(heading)
        cells = [_pieces(step, dialect) for step in steps]
        pieces = rf"\cells{{{cells[0]}}}{{{cells[1]}}}" if entry.is_row else cells[0]
        remarks = r"\par ".join(map(dialect.line, notes))
        body.append(rf"\step{{{number}}}{{{pieces}}}{{{remarks}}}")
    return _document(r"\documentclass[11pt]{article}", _HANDOUT, body)


def _pieces(step: Step, dialect: Latex) -> str:
    boxes = (rf"\piece{{{dialect.formula(piece)}}}" for piece in step.formula)
    return (r",\quad " if step.is_list else "").join(boxes)


def slides(story: Story) -> str:
    return _document(_BEAMER, _SLIDES, list(_frames(story)))


def _frames(story: Story) -> Iterator[str]:
    dialect, figure = Latex(), Figure(story.graph)
    for number, (step, known, looks) in enumerate(pictures.moments(story)):
        place = rf"{PHASES[step.phase]}, step {number + 1} of {len(story.steps)}"
        place = rf"\shortstack[r]{{{dialect.line(story.title)}\\\relax {place}}}"
        notes = r" \\[2pt] ".join(map(dialect.line, step.notes))
        picture = _picture(figure, known, {id: _style(look) for id, look in looks.items()})
        yield rf"\sbox{{\graph}}{{{_window(figure, step)}%"
        yield picture.rstrip() + "}"
        yield rf"\begin{{frame}}[t]{{\heading{{{dialect.line(step.title)}}}{{{place}}}}}"
        yield r"\row{0.53}{\usebox{\graph}}"
        yield rf"\row{{0.2}}{{\Large$\displaystyle {_stacked(step, dialect)}$}}"
        yield rf"\row{{0.11}}{{\small\color{{note}}\begin{{tabular}}{{c}}{notes}\end{{tabular}}}}"
        yield r"\end{frame}"


def _style(look: Look) -> str:
    if not look.outline:
        return "opacity=0.3" if look.is_dim else ""
    ink = next(ink for ink, role in INKS.items() if role == look.outline)
    return f"draw={ink}, line width=2.4bp" + ", <-" * look.is_reversed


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


def _window(figure: Figure, step: Step) -> str:
    """A picture too large to read on a slide is cut to the part around the step."""
    corners = [f"({x:.0f}bp,{y:.0f}bp)" for x, y in pictures.window(figure, step)]
    return rf"\window{{{' rectangle '.join(corners)}}}" if corners else ""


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
