"""`explain`: one forward and backward pass, told step by step."""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Iterator
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from autograd import atomic
from autograd.backprop import backward_order, sweep
from autograd.errors import DataError, GradientError
from autograd.op import describe as described
from autograd.teach import documents, page, tex
from autograd.teach.backward import Backward
from autograd.teach.forward import forward_steps, update_steps
from autograd.teach.paths import path_steps
from autograd.teach.steps import Story
from autograd.teach.vocabulary import Vocabulary
from autograd.value import Value
from autograd.view import Card, Graph, describe
from autograd.view.description import check_uncompiled
from autograd.view.names import caller_variables
from autograd.view.options import Chosen, check_choice, writer_for

# A picture folds to fit a slide. Steps are read one at a time, so they fold later.
MOST_UNFOLDED_VALUES = 60
MOST_EDGES_TO_SWITCH_TO = 200
KINDS = ("notes", "slides", "worksheet", "answers")


def explain(
    result: Value,
    *,
    lr: float | None = None,
    wrt: Chosen = None,
    paths: Value | str | None = None,
    level: str | None = None,
    open: Chosen = None,
    parameters: Chosen = None,
) -> Walkthrough:
    """The forward and backward pass behind `result`, as steps. No gradient is read or changed.

    lr: a learning rate, to add the update of each parameter.
    wrt: Values, or their names. Only the steps between them and the result are kept.
    paths: a Value, or its name. Each path from it to the result is listed, with their sum.
    level, open, parameters: as for `draw`.

    >>> x = Value(3.0, label="x")
    >>> explain(x * x + 1).steps[-1]
    ∂L/∂x = 6
    """
    check_result("explain", result)
    if not result.requires_grad:
        raise GradientError(
            f"explain of {described(result)}, which has no graph: it was computed under no_grad, "
            "or only from constants, detached Values and frozen parameters"
        )
    if lr is not None and not (isinstance(lr, Real) and 0 <= lr < math.inf):
        raise DataError(f"lr is a learning rate, a finite number that is not negative; got {lr!r}")
    return Walkthrough(result, lr, wrt, paths, level, open, parameters)


def check_result(function: str, result: Any) -> None:
    if not isinstance(result, Value):
        raise DataError(f"{function} takes a Value, such as a loss, not {type(result).__name__}")
    check_uncompiled(function, result)
    if result.size != 1:
        raise GradientError(
            f"{function} of {described(result)} needs a single number: call .sum() or .mean() first"
        )


def name_for_result(taken: Container[Any]) -> str:
    """Every gradient is written over the result's name, so it needs a short one."""
    return next((name for name in ("L", "f", "out") if name not in taken), "the result")


def seed_for(result: Value) -> Any:
    return 1.0 if type(result.raw) is float else np.ones(result.shape, result.dtype)[()]


class Walkthrough:
    """What `explain` returns: `.steps`, and every way to show them."""

    def __init__(
        self,
        result: Value,
        lr: float | None,
        wrt: Chosen,
        paths: Value | str | None,
        level: str | None,
        open: Chosen,
        parameters: Chosen,
    ) -> None:
        self._result, self._lr, self._paths = result, lr, paths
        self._order = backward_order(result)
        with np.errstate(all="ignore"):
            self._gradients = sweep(self._order, seed_for(result))
        variables, labels = caller_variables(), (value.label for value in self._order)
        self._options = {
            "focus": wrt,
            "parameters": parameters,
            "gradients": self._gradients,
            "distinct": True,
            "variables": {**variables, name_for_result({*variables, *labels}): result},
        }
        if level is None and open is None and len(self._order) <= MOST_UNFOLDED_VALUES:
            level = "op"
        self._story = self._tell(describe(result, level=level, open=open, **self._options))
        self.steps = list(self._story.steps)

    @np.errstate(all="ignore")
    def _tell(self, graph: Graph) -> Story:
        words = Vocabulary(graph)
        steps = [*forward_steps(words), *Backward(words, self._gradients).steps()]
        if self._paths is not None:
            steps += path_steps(words, self._order, self._gradients, self._start_of_paths(graph))
        if self._lr is not None:
            steps += update_steps(words, self._updated(words), self._lr)
        title = "Backpropagation from ", words.name(self._result)
        return Story(title, words.picture(), tuple(steps))

    def _start_of_paths(self, graph: Graph) -> Value:
        chosen = self._paths
        for value in graph.card_of:
            is_named = isinstance(chosen, str) and graph.names.given(value) == chosen
            if (value is chosen or is_named) and value in self._order:
                return value
        raise DataError(
            "paths takes one Value that gets a gradient in this walkthrough, or its name; "
            f"got {chosen!r:.80}"
        )

    def _updated(self, words: Vocabulary) -> list[Card]:
        """The parameters or, where the walkthrough has none, whichever leaves it has."""
        leaves = [x for x in words.graph.cards if x.is_leaf and x.grad is not None]
        parameters = [card for card in leaves if card.kind == "parameter"]
        return parameters if parameters and self._options["focus"] is None else leaves

    def _levels(self) -> Iterator[Story]:
        """This story, then the others that the page can switch to."""
        graph = self._story.graph
        seen = {len(graph.cards)}
        yield self._story
        for level in (None, *reversed(graph.levels)):
            if level == "op" and len(self._order) > 2 * MOST_EDGES_TO_SWITCH_TO:
                return
            other = describe(self._result, level=level, **self._options)
            if len(other.edges) > MOST_EDGES_TO_SWITCH_TO:
                return
            if len(other.cards) not in seen:
                seen.add(len(other.cards))
                yield self._tell(other)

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
        """The stepper page: one file that fetches nothing."""
        check_choice("kind, for the page,", kind, ("notes", "slides"))
        return page.html(list(self._levels()))

    def save(self, path: atomic.PathLike, kind: str | None = None) -> Path:
        """Write the format that the extension names. If that fails, an existing file is kept."""
        write = writer_for(path, FORMATS)
        atomic.write(path, write(self) if kind is None else write(self, kind))
        return Path(path)

    def _repr_html_(self) -> str:
        return page.framed(self.html())

    def __repr__(self) -> str:
        return self.text().rstrip("\n")


FORMATS: dict[str, Callable[..., str | bytes]] = {
    ".txt": Walkthrough.text,
    ".md": Walkthrough.markdown,
    ".tex": Walkthrough.latex,
    ".pdf": Walkthrough.pdf,
    ".html": Walkthrough.html,
    ".htm": Walkthrough.html,
}
