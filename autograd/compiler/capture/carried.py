"""Results that a function keeps for later. They lose their graphs, so none may be needed again."""

import types
from collections.abc import Container, Iterator
from typing import Any

from autograd.compiler.capture.guarding.bytecode import Line, Root, lines_of
from autograd.compiler.capture.guarding.reader import Reader
from autograd.compiler.capture.guarding.refusals import Refusal
from autograd.compiler.capture.guarding.trust import is_ours
from autograd.compiler.capture.trace import Trace
from autograd.compiler.places import Use
from autograd.engine.value import Value
from autograd.nests import leaves


def refuse_carried_graphs(trace: Trace) -> None:
    """Refuse if a later call could read a kept result, and so send a gradient into it."""
    assigned = trace.effects.assignments
    kept = [
        place
        for place, new in assigned.items()
        if any(isinstance(x, Value) and x.op for x in leaves(new))
    ]
    # What is overwritten unread on this call may be read on the next, if a count or a flag says so.
    is_counting = any(place.use is Use.READ and isinstance(place.held, int) for place in assigned)
    elsewhere = _names_on_other_branches(trace.reader) if kept else set()
    for place in kept:
        name = place.path if place.key == "cell_contents" else place.key
        if is_counting or place.use is Use.READ or name in elsewhere:
            raise Refusal(
                f"{trace.reader.assigned.get(place.key, 'the function')} keeps a result in "
                f"{place.path} that a later call may read, and it would have no graph"
            )


def _names_on_other_branches(reader: Reader) -> set[str]:
    """What is named by the user's lines that did not run, and by the functions that those name."""
    classes = [x for x in reader.watch.seen.values() if isinstance(x, type)]
    waiting: list[tuple[Line, dict[str, Any]]] = []
    followed = set(reader.runs)

    def follow(code: types.CodeType, variables: dict[str, Any], ran: Container[int] = ()) -> None:
        followed.add(code)
        waiting.extend((x, variables) for number, x in lines_of(code).items() if number not in ran)
        for inner in code.co_consts:
            if type(inner) is types.CodeType and inner not in followed:
                follow(inner, variables)

    for code, (variables, ran) in reader.runs.items():
        follow(code, variables, ran)
    names: set[str] = set()
    while waiting:
        line, variables = waiting.pop()
        named = set(_names_in(line))
        names |= named
        found: list[Any] = [variables.get(name) for name in named]
        # A layer is called without naming its method.
        found += [vars(kind).get(x) for kind in classes for x in (*named, "forward", "__call__")]
        for x in found:
            function: Any = x.fget if type(x) is property else x
            function = x.__func__ if type(x) in (staticmethod, classmethod) else function
            is_users = type(function) is types.FunctionType and not is_ours(function.__module__)
            if is_users and function.__code__ not in followed:
                follow(function.__code__, function.__globals__)
    return names


def _names_in(line: Line) -> Iterator[str]:
    yield from line.strings
    for chain in line.chains:
        yield from chain.attributes
        if chain.root in (Root.GLOBAL, Root.CELL):
            yield chain.name
