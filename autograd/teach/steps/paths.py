"""A gradient as a sum over paths, which is what backprop adds up without listing them."""

from collections.abc import Iterator, Mapping

from autograd.engine.value import Value
from autograd.notation import Data, number
from autograd.notation.tree import Line, Math, make, numbers, several
from autograd.teach.passes import Pass, uses_by_operand
from autograd.teach.steps.step import Step
from autograd.teach.steps.vocabulary import Vocabulary, answer, equals
from autograd.view.uses import Use

MOST_PATHS = 16


def path_steps(words: Vocabulary, backward: Pass, leaf: Value) -> Iterator[Step]:
    users, gradients = uses_by_operand(reversed(backward.tape)), backward.gradients
    counts: dict[Value, float] = {}
    for value in reversed(backward.tape):
        counts[value] = sum(counts[user] for user, _ in users[value]) or 1.0

    count = counts[leaf]
    total = f"{count:,.0f}" if count < 1e9 else number(count)
    steps = [
        _path_step(words, path, gradients[words.root], n + 1, total)
        for n in range(int(min(count, MOST_PATHS)))
        if (path := _nth_path(n, leaf, users, counts))
    ]
    yield from steps
    terms = [numbers(step.result) for step in steps]
    notes: tuple[Line, ...] = ()
    if count > len(steps):
        rest = numbers(gradients[leaf] - sum(step.result for step in steps))
        terms.append(rest)
        notes = (("The paths that are not listed add ", rest, "."),)
    sides = [several("add", terms).ask()] if terms and not leaf.shape else []
    gradient = words.gradient(words.name(leaf)).inked("target")
    yield Step(
        "paths",
        "sum",
        ("The gradient is the sum over the paths",),
        equals(gradient, *sides, answer(gradients[leaf])),
        notes,
        gradients[leaf],
        leaf,
        cards=(words.graph.card_of[leaf].id,),
        edges=tuple(dict.fromkeys(edge for step in steps for edge in step.edges)),
    )


def _nth_path(
    n: float, value: Value, users: Mapping[Value, list[Use]], counts: Mapping[Value, float]
) -> list[Use]:
    """One way from `value` to the result. There may be 2²⁰⁰, so skip the others by their counts."""
    path = []
    while users[value]:
        for use in users[value]:
            if n < counts[use.result]:
                break
            n -= counts[use.result]
        path.append(use)
        value = use.result
    return path


def _path_step(words: Vocabulary, path: list[Use], seed: Data, n: int, total: str) -> Step:
    result = seed
    for use in reversed(path):
        result = use.contribution(result)

    # One factor for each card, so the operations inside a Σ or a fold are multiplied out.
    card_of, leaf = words.graph.card_of, path[0].operand
    stops, slopes, slope = [leaf], [], 1.0
    is_scalar = not leaf.shape and not any(value.shape for value, _ in path)
    for use, onward in zip(path, [*path[1:], None], strict=True):
        if is_scalar and (local := use.local_derivative()) is not None:
            slope *= local
        if onward is None or card_of[onward.result] is not card_of[use.result]:
            stops.append(use.result)
            slopes.append(slope)
            slope = 1.0
    names = [words.name(value) for value in stops]
    partials = [make("partial", *pair) for pair in zip(names[:0:-1], names[-2::-1], strict=True)]
    sides: list[Math] = [several("chain", partials).inked("local")]
    if is_scalar:
        sides.append(several("times", [*map(numbers, slopes[::-1])]).inked("local").ask())
    return Step(
        "paths",
        "path",
        (f"Path {n} of {total}: ", several("arrows", names)),
        equals(make("words", f"path {n}"), *sides, answer(result)),
        result=result,
        target=leaf,
        cards=(card_of[leaf].id,),
        edges=tuple(words.edge_of[use].id for use in path if use in words.edge_of),
    )
