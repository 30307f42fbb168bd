"""`explain`: one forward and backward pass, told step by step."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from numbers import Real

import numpy as np

from autograd.engine.backprop import Tape
from autograd.engine.support.scope import collector_paused
from autograd.engine.value import Value, tape_of
from autograd.errors import DataError, GradientError, describe, refuse_foreign
from autograd.notation import Data
from autograd.notation.names import name_for_result
from autograd.notation.numerals import check_places
from autograd.notation.variables import Variables, caller_variables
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
from autograd.teach.walkthrough import MakeLive, Walkthrough
from autograd.view.builder import picture_of
from autograd.view.live import live_picture
from autograd.view.options import Chosen, check_choice
from autograd.view.picture import Picture
from autograd.view.recording import Recording
from autograd.view.tangents import MODES, Direction, Tangents

MOST_EDGES_TO_SWITCH_TO = 200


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
        walkthrough = _explain_forward(result, wrt, level, open, parameters, digits)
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
        again = Pass("explain", graph.root)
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


def _explain_forward(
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

    make_live = partial(LiveLesson, retell=retell, whole=tangents.recording, rate=None)
    first = picture(level=level, open=open)
    return _walkthrough(first, tangents.tape, picture, tell, make_live, digits)


def _walkthrough(
    first: Picture,
    tape: Tape[Value],
    picture: Callable[..., Picture],
    tell: Callable[[Picture], Story],
    make_live: MakeLive,
    digits: int | None,
) -> Walkthrough:
    def story(graph: Picture) -> Story:
        return true_to_digits(tell(graph), digits)

    return Walkthrough(story(first), partial(_other_levels, first, tape, picture, story), make_live)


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
