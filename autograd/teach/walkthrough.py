"""`explain`: one forward and backward pass, told step by step."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from pathlib import Path

import numpy as np

from autograd import atomic
from autograd.engine.backprop import Tape
from autograd.engine.support.scope import collector_paused
from autograd.engine.value import Value, tape_of
from autograd.errors import DataError, GradientError, describe, refuse_foreign
from autograd.notation import Data
from autograd.notation.dialects import Text
from autograd.notation.names import name_for_result
from autograd.notation.numerals import check_places
from autograd.notation.variables import Variables, caller_variables
from autograd.teach.formats import deck, documents, pictures, sheet, tex
from autograd.teach.pages import stepper
from autograd.teach.pages.live.lesson import LiveLesson
from autograd.teach.passes import Pass
from autograd.teach.steps.backward import Backward
from autograd.teach.steps.digits import true_to_digits
from autograd.teach.steps.formulas import formula_steps
from autograd.teach.steps.forward import forward_steps
from autograd.teach.steps.jacobians import with_jacobian
from autograd.teach.steps.paths import path_steps
from autograd.teach.steps.step import Story
from autograd.teach.steps.tangents import forward_mode
from autograd.teach.steps.update import update_steps
from autograd.teach.steps.vocabulary import Vocabulary
from autograd.view.builder import picture_of
from autograd.view.live import live_picture
from autograd.view.options import Chosen, check_choice, writer_for
from autograd.view.picture import Picture
from autograd.view.recording import Recording
from autograd.view.tangents import MODES, Direction, Tangents

MOST_EDGES_TO_SWITCH_TO = 200
KINDS = ("notes", "slides", "worksheet", "answers")
Enliven = Callable[[Sequence[Story]], LiveLesson]


def explain(
    result: Value,
    *,
    lr: float | None = None,
    mode: str = "reverse",
    wrt: Chosen | Direction = None,
    formulas: bool = False,
    jacobians: bool = False,
    paths: Value | str | None = None,
    level: str | None = None,
    open: Chosen = None,
    parameters: Chosen = None,
    digits: int | None = None,
    title: str | None = None,
) -> Walkthrough:
    """The forward and backward pass behind `result`, as steps. No gradient is read or changed.

    lr: a learning rate, to add the update of each weight, and the loss after it.
    mode: "forward" carries tangents along with the values, in place of a backward pass.
    wrt: Values, or their names. Only the steps between them and the result are kept.
        In forward mode it is what moves: a Value, an entry, or a direction such as {x: [1, 0]}.
    formulas: whether to end with each gradient as one formula. This needs SymPy.
    jacobians: whether to show the Jacobian of each step between arrays of up to 6 entries.
    paths: a Value, or its name. Each path from it to the result is listed, with their sum.
    level, open, parameters: as for `draw`.
    digits: how many to show after the point, to check against a book.
    title: the heading of every page, sheet and deck.

    >>> x = Value(3.0, label="x")
    >>> explain(x * x + 1).steps[-1]
    ∂L/∂x = 6
    """
    check_choice("mode", mode, MODES)
    check_places(digits)
    if mode == "forward":
        if lr is not None or paths is not None or formulas or jacobians:
            raise DataError("lr, paths, formulas and jacobians belong to reverse mode")
        walkthrough = _forward_mode(result, wrt, level, open, parameters, digits)
        return walkthrough if title is None else walkthrough.titled(title)
    if isinstance(wrt, Mapping):
        raise DataError('a direction for wrt needs mode="forward"')
    backward = Pass("explain", result)
    if not result.requires_grad:
        raise GradientError(
            f"explain of {describe(result)}, which has no graph: it was computed under no_grad, "
            "or only from constants, detached Values and frozen parameters"
        )
    if lr is not None and not (isinstance(lr, Real) and 0 <= lr < math.inf):
        raise DataError(f"lr is a learning rate, a finite number that is not negative; got {lr!r}")
    recording = Recording.of(result)
    picture = partial(
        picture_of,
        result,
        focus=wrt,
        parameters=parameters,
        gradients=backward.gradients,
        variables=_variables(result),
        stepwise=True,
        recording=recording,
    )
    told = partial(_tell, paths=paths, formulas=formulas, jacobians=jacobians)

    def retell(graph: Picture, data: Mapping[Value, Data], rate: float) -> Story:
        again = Pass("explain", graph.cards[-1].values[-1])
        graph = live_picture(graph, data, again.gradients.get)
        return told(again, None if lr is None else rate, graph)

    walkthrough = _walkthrough(
        picture(level=level, open=open),
        backward.tape,
        picture,
        partial(told, backward, lr),
        partial(LiveLesson, retell=retell, whole=recording, rate=lr),
        digits,
    )
    return walkthrough if title is None else walkthrough.titled(title)


def _variables(result: Value) -> Variables:
    """The caller's, and a name for the result in case it has none."""
    variables, labels = caller_variables(), (value.label for value in tape_of(result))
    variables[name_for_result({*variables, *labels})] = result
    return variables


def _forward_mode(
    result: Value,
    wrt: Chosen | Direction,
    level: str | None,
    open: Chosen,
    parameters: Chosen,
    digits: int | None,
) -> Walkthrough:
    if not isinstance(result, Value):
        refuse_foreign("explain", result)
        raise DataError(f"explain takes a Value, not {type(result).__name__}")
    tangents = Tangents(result, wrt, _variables(result))
    picture = partial(tangents.picture, parameters=parameters, stepwise=True)
    tell = partial(forward_mode, tangents)

    def retell(graph: Picture, data: Mapping[Value, Data], rate: float) -> Story:
        return tell(live_picture(graph, data, tangents.sweep({}).get))

    enliven = partial(LiveLesson, retell=retell, whole=tangents.recording, rate=None)
    first = picture(level=level, open=open)
    return _walkthrough(first, tangents.tape, picture, tell, enliven, digits)


def _walkthrough(
    first: Picture,
    tape: Tape[Value],
    picture: Callable[..., Picture],
    tell: Callable[[Picture], Story],
    enliven: Enliven,
    digits: int | None,
) -> Walkthrough:
    def story(graph: Picture) -> Story:
        return true_to_digits(tell(graph), digits)

    return Walkthrough(story(first), partial(_other_levels, first, tape, picture, story), enliven)


@collector_paused()
@np.errstate(all="ignore")
def _tell(
    backward: Pass,
    lr: float | None,
    graph: Picture,
    paths: Value | str | None,
    formulas: bool,
    jacobians: bool,
) -> Story:
    words = Vocabulary(graph)
    if words.root is not backward.result:  # a network's, where each entry has a Value of its own
        backward = Pass("explain", words.root)
    steps = [*forward_steps(words), *Backward(words, backward.gradients).steps()]
    if jacobians:
        steps = [with_jacobian(words, step) for step in steps]
    if paths is not None:
        steps += path_steps(words, backward, _start_of_paths(paths, graph, backward))
    if formulas:
        steps += formula_steps(words, backward)
    if lr is not None:
        steps += update_steps(words, backward, lr)
    title = "Backpropagation from ", words.name(backward.result)
    return Story(title, words.picture(), tuple(steps))


def _start_of_paths(chosen: Value | str, graph: Picture, backward: Pass) -> Value:
    for value in graph.names.find(chosen, graph.card_of):
        if value in backward.tape:
            return value
    raise DataError(
        "paths takes one Value that gets a gradient in this walkthrough, or its name; "
        f"got {chosen!r:.80}"
    )


def _other_levels(
    first: Picture, tape: Tape[Value], picture: Callable[..., Picture], tell: Callable[..., Story]
) -> Iterator[Story]:
    """The stories that the page can switch to, from coarse to fine."""
    sizes, levels = {len(first.cards)}, {first.level}
    for level in (None, *reversed(first.levels)):
        if level in ("op", "named") and len(tape) > 2 * MOST_EDGES_TO_SWITCH_TO:
            return
        other = picture(level=level)
        if len(other.edges) > MOST_EDGES_TO_SWITCH_TO:
            return
        if len(other.cards) not in sizes and other.level not in levels:
            sizes.add(len(other.cards))
            levels.add(other.level)
            other.names.share_symbols(first.names)
            yield tell(other)


class Walkthrough:
    """What `explain` returns: `.steps`, and every way to show them."""

    def __init__(
        self, story: Story, other_levels: Callable[[], Iterator[Story]], enliven: Enliven
    ) -> None:
        self._story, self._other_levels, self._enliven = story, other_levels, enliven
        self.steps, self.graph, self.tangents = list(story.steps), story.graph, story.tangents

    @property
    def result(self) -> Value:
        return self.graph.cards[-1].values[-1]

    @property
    def title(self) -> str:
        return Text().line(self._story.title)

    def titled(self, title: str) -> Walkthrough:
        """The same steps under another heading."""
        if not isinstance(title, str):
            raise DataError(f'title is text, such as "Homework 2"; got {title!r:.80}')
        return Walkthrough(replace(self._story, title=(title,)), self._other_levels, self._enliven)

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
        return stepper.html([self._story, *self._other_levels()], self._enliven)

    def embedded(self, givens: Sequence[Value]) -> str:
        """The live stepper, for a frame whose parent sets `givens`. An error if it cannot be live.

        The parent posts the message `{numbers}`: all their entries, in order. It may add
        a `theme`, "light" or "dark".
        """
        return stepper.html([self._story, *self._other_levels()], self._enliven, givens)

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
