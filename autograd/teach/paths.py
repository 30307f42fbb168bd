"""A gradient as a sum over paths, which is what backprop adds up without listing them."""

from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import Any

from autograd.teach import maths
from autograd.teach.backward import Gradients
from autograd.teach.maths import Line, Math, make, numbers
from autograd.teach.rules import contribution
from autograd.teach.steps import Step
from autograd.teach.vocabulary import Use, Vocabulary, equals, source_of, users_in
from autograd.value import Value
from autograd.view import notation
from autograd.view.derivatives import local_derivative

MOST_PATHS = 16


def path_steps(
    words: Vocabulary, order: Collection[Value], gradients: Gradients, leaf: Value
) -> Iterator[Step]:
    users = users_in(order)
    counts: dict[Value, float] = {}
    for value in order:
        counts[value] = sum(counts[user] for user, _ in users[value]) or 1.0

    count = counts[leaf]
    total = f"{count:,.0f}" if count < 1e9 else notation.number(count)
    steps = [
        _path_step(words, path, gradients[words.root], n, total)
        for n, path in enumerate(islice(_paths(leaf, users), MOST_PATHS), 1)
    ]
    yield from steps
    terms = [numbers(step.result) for step in steps]
    notes: tuple[Line, ...] = ()
    if count > len(steps):
        rest = numbers(gradients[leaf] - sum(step.result for step in steps))
        terms.append(rest)
        notes = (("The paths that are not listed add ", rest, "."),)
    sides = [maths.several("add", terms).ask()] if terms and not leaf.shape else []
    gradient = words.gradient(words.name(leaf)).inked("target")
    yield Step(
        "paths",
        "sum",
        ("The gradient is the sum over the paths",),
        tuple(equals(gradient, *sides, numbers(gradients[leaf]).inked("target").ask())),
        notes,
        gradients[leaf],
        leaf,
        cards=(words.graph.card_of[leaf].id,),
        edges=tuple(dict.fromkeys(edge for step in steps for edge in step.edges)),
    )


def _paths(leaf: Value, users: Mapping[Value, list[Use]]) -> Iterator[list[Use]]:
    """Each way from `leaf` to the result, found one at a time: there may be 2²⁰⁰."""
    path: list[Use] = []
    stack = [(0, use) for use in reversed(users[leaf])]
    while stack:
        depth, use = stack.pop()
        path[depth:] = [use]
        stack += [(depth + 1, onward) for onward in reversed(users[use[0]])]
        if not users[use[0]]:
            yield list(path)


def _path_step(words: Vocabulary, path: list[Use], seed: Any, n: int, total: str) -> Step:
    result = seed
    for use in reversed(path):
        result = contribution(use, result)

    # One factor for each card, so the operations inside a Σ or a fold are multiplied out.
    card_of, leaf = words.graph.card_of, source_of(path[0])
    stops, slopes, slope = [leaf], [], 1.0
    is_scalar = not leaf.shape and not any(value.shape for value, _ in path)
    for use, onward in zip(path, [*path[1:], None], strict=True):
        slope *= local_derivative(*use) or 0.0 if is_scalar else 1.0
        if onward is None or card_of[onward[0]] is not card_of[use[0]]:
            stops.append(use[0])
            slopes.append(slope)
            slope = 1.0
    names = [words.name(value) for value in stops]
    partials = [make("partial", *pair) for pair in zip(names[:0:-1], names[-2::-1], strict=True)]
    sides: list[Math] = [maths.several("chain", partials).inked("local")]
    if is_scalar:
        sides.append(maths.several("times", [*map(numbers, slopes[::-1])]).inked("local").ask())
    return Step(
        "paths",
        "path",
        (f"Path {n} of {total}: ", maths.several("arrows", names)),
        tuple(equals(make("words", f"path {n}"), *sides, numbers(result).inked("target").ask())),
        result=result,
        target=leaf,
        cards=(card_of[leaf].id,),
        edges=tuple(words.edge_of[use].id for use in path if use in words.edge_of),
    )
