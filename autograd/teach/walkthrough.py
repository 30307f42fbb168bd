"""What `explain` returns: the steps, and every format to show or save them in."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from autograd import atomic
from autograd.engine.value import Value
from autograd.errors import DataError
from autograd.notation.dialects import Text
from autograd.teach.formats import deck, documents, pictures, sheet, tex
from autograd.teach.pages import stepper
from autograd.teach.pages.live.lesson import LiveLesson
from autograd.teach.steps.step import Story
from autograd.view.options import check_choice, writer_for

KINDS = ("notes", "slides", "worksheet", "answers")
MakeLive = Callable[[Sequence[Story]], LiveLesson]


class Walkthrough:
    """What `explain` returns: `.steps`, and every way to show them."""

    def __init__(
        self, story: Story, other_levels: Callable[[], Iterator[Story]], make_live: MakeLive
    ) -> None:
        self._story, self._other_levels, self._make_live = story, other_levels, make_live
        self.steps, self.graph, self.tangents = list(story.steps), story.graph, story.tangents

    @property
    def result(self) -> Value:
        return self.graph.root

    @property
    def title(self) -> str:
        return Text().line(self._story.title)

    def titled(self, title: str) -> Walkthrough:
        """The same steps under another heading."""
        if not isinstance(title, str):
            raise DataError(f'title is text, such as "Homework 2"; got {title!r:.80}')
        return Walkthrough(
            replace(self._story, title=(title,)), self._other_levels, self._make_live
        )

    def text(self, kind: str = "notes", *, color: bool = False) -> str:
        """For a terminal. `kind` is "notes", "worksheet" or "answers"."""
        check_choice("kind, for text,", kind, documents.ASKED)
        return documents.text(self._story, kind, color)

    def markdown(self, kind: str = "notes") -> str:
        """With maths between dollar signs. `kind` is as for `text`."""
        check_choice("kind, for Markdown,", kind, documents.ASKED)
        return documents.markdown(self._story, kind)

    def latex(self, kind: str = "notes") -> str:
        """A whole document. `kind` is as for `text`, or "slides" for Beamer."""
        check_choice("kind", kind, KINDS)
        return tex.slides(self._story) if kind == "slides" else tex.handout(self._story, kind)

    def pdf(self, kind: str = "slides") -> bytes:
        """`latex`, compiled by the TeX on PATH."""
        return tex.compiled(self.latex(kind))

    def html(self, kind: str = "notes") -> str:
        """One file that fetches nothing: the stepper page, or a sheet to print."""
        check_choice("kind", kind, KINDS)
        if kind in ("worksheet", "answers"):
            return sheet.html(self._story, kind)
        return stepper.html([self._story, *self._other_levels()], self._make_live)

    def embedded(self, givens: Sequence[Value]) -> str:
        """The live stepper, for a frame whose parent sets `givens`. An error if it cannot be live.

        The parent posts the message `{numbers}`: all their entries, in order. It may add
        a `theme`, "light" or "dark".
        """
        return stepper.html([self._story, *self._other_levels()], self._make_live, givens)

    def pptx(self, kind: str = "slides") -> bytes:
        """PowerPoint slides, one for each step. They need the `slides` extra, and no TeX."""
        check_choice("kind, for PowerPoint,", kind, ("slides",))
        return deck.pptx(self._story)

    def save_steps(self, path: atomic.PathLike) -> list[Path]:
        """A picture for each step: "step.png" gives step-01.png and so on. Or use ".pdf"."""
        images = pictures.rendered(self._story, writer_for(path, pictures.FORMATS))
        path, width = Path(path), len(str(len(images)))
        paths = [path.with_stem(f"{path.stem}-{n + 1:0{width}}") for n in range(len(images))]
        for numbered, image in zip(paths, images, strict=True):
            atomic.write(numbered, image)
        return paths

    def save(self, path: atomic.PathLike, kind: str | None = None) -> Path:
        """Write the format that the extension names. If that fails, an existing file is kept."""
        write = writer_for(path, FORMATS)
        atomic.write(path, write(self) if kind is None else write(self, kind))
        return Path(path)

    def _repr_html_(self) -> str:
        return stepper.framed(self.html(), self.text())

    def __repr__(self) -> str:
        return self.text().rstrip("\n")


FORMATS: dict[str, Callable[..., str | bytes]] = {
    ".txt": Walkthrough.text,
    ".md": Walkthrough.markdown,
    ".tex": Walkthrough.latex,
    ".pdf": Walkthrough.pdf,
    ".html": Walkthrough.html,
    ".htm": Walkthrough.html,
    ".pptx": Walkthrough.pptx,
}
