"""What a card is called, and how its operation is written."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from autograd import ops
from autograd.backprop import Record
from autograd.value import Value
from autograd.view import notation
from autograd.view.folding import Fold
from autograd.view.names import Names, last_step
from autograd.view.notation import Term, count

LONGEST = 14  # characters; past it, the edges say what a function's operands are
HOLE, VARYING, TOTAL = Term("…"), Term("c"), Term("Σ")


class Words(NamedTuple):
    name: str
    operation: str = ""
    detail: str = ""


def for_leaves(leaves: Sequence[Value], kind: str, names: Names) -> Words:
    if len(leaves) == 1:
        return Words(names[leaves[0]])
    given = [names.paths.get(leaf) or names.given(leaf) or "" for leaf in leaves]
    shapes = [notation.shape(leaf.shape) for leaf in leaves if leaf.shape]
    tails = ", ".join(map(last_step, given))
    if all(given) and len(tails) <= LONGEST and not shapes:
        return Words(tails)  # in the order of the entries
    if all(given) and len(leaves) == 2:
        return Words(", ".join(given), detail=", ".join(shapes))
    # `layers.0.w.3` is one of the w, and so is `w[2][3]`.
    sorts = dict.fromkeys(re.split(r"[.[]", last_step(name))[0] for name in given)
    name = ", ".join(sorts) if all(sorts) and len(sorts) <= 3 else f"{kind}s"
    return Words(name, detail=count(sum(leaf.size for leaf in leaves), "value"))


def for_result(values: Sequence[Value], names: Names) -> Words:
    """One operation, or a chain of additions."""
    name = names[values[-1]]
    return Words(name, _sum(values) if len(values) > 1 else _operation(values[0], names))


def for_fold(fold: Fold, values: Sequence[Value], outputs: Sequence[Value], names: Names) -> Words:
    size = count(len(values), "op")
    name = names[outputs[0]] if len(outputs) == 1 else _stem(outputs, names)
    if fold.is_stage and len(outputs) <= notation.INLINE_ENTRIES:
        return Words(name or ", ".join(names[value] for value in outputs), detail=size)
    if fold.is_stage:
        what, detail = size, ""
    elif fold.modules:
        calls = fold.copies // len(fold.modules)
        then = f"→ {outputs[-1].op}" if fold.expression > 1 else ""
        what = _modules(fold.modules, names)
        detail = ", ".join(filter(None, (then, count(calls, "call") if calls > 1 else "")))
    else:
        what = _expression(outputs[-1], values, fold.copies > 1, names)
        detail = count(fold.copies, "time") if fold.copies > 1 else size
    return Words(name, what, detail) if name else Words(what, detail=detail)


def _operation(value: Value, names: Names) -> str:
    record: Any = value.record
    if len(value.inputs) > LONGEST:  # naming each operand would use up the short symbols
        return str(record.op.name)
    term = names.operation(record, brief=True)
    says_more = len(value.inputs) > 1 or any(map(names.given, value.inputs))
    if not _is_call(record, term) or (says_more and len(term.text) <= LONGEST):
        return term.text
    if not any(map(np.isscalar, record.operands)):
        return str(record.op.name)
    terms = [notation.constant(x) if np.isscalar(x) else HOLE for x in record.operands]
    return notation.recorded(record, terms).text


def _is_call(record: Record, term: Term) -> bool:
    return term.text.startswith(f"{record.op.name}(")


def _constants(value: Value) -> dict[int, Any]:
    record: Any = value.record
    return {i: record.saved[i] for i, x in enumerate(record.operands) if not isinstance(x, Value)}


def _sum(chain: Sequence[Value]) -> str:
    """Σ, and the constants that were added along the way, but for the 0 that `sum` starts from."""
    constants = [x for value in chain for x in _constants(value).values()]
    terms = [
        notation.array(x) for x in constants if np.size(x) <= notation.INLINE_ENTRIES and np.any(x)
    ]
    return " + ".join([TOTAL.text, *(terms if len(terms) <= 3 else ["constants"])]).replace(
        "+ −", "− "
    )


def _modules(modules: Sequence[Any], names: Names) -> str:
    sort, path = type(modules[0]).__name__, names.module(modules[0])
    if len(modules) > 1:
        return count(len(modules), sort)
    steps = [step for step in path.split(".") if step not in ("layers", "neurons")]
    # `layers.0.neurons.1` is Neuron 0.1.
    return f"{sort} {'.'.join(steps)}" if steps and steps[-1].isdigit() else path


def _expression(output: Value, values: Sequence[Value], is_repeated: bool, names: Names) -> str:
    """The formula of a folded card, with … and c for what differs between its repeats."""
    inside = set(values)
    seen: dict[Any, set[Term]] = defaultdict(set)
    for value in values:
        for position, constant in _constants(value).items():
            seen[value.op, position].add(notation.constant(constant))

    def operand(record: Record, position: int) -> Term:
        x = record.operands[position]
        if not isinstance(x, Value):
            varies = is_repeated and len(seen[record.op, position]) > 1
            return VARYING if varies else notation.constant(record.saved[position])
        return term(x) if x in inside else HOLE if is_repeated else names.term(x)

    def term(value: Value) -> Term:
        record: Any = value.record
        if record.op is ops.add and any(x in inside and x.op is ops.add for x in value.inputs):
            return TOTAL
        terms = [operand(record, position) for position in range(len(record.operands))]
        written = notation.recorded(record, terms)
        is_needed = value is output and (len(terms) == 1 or not _is_call(record, written))
        is_empty = value is output and set(terms) == {HOLE}
        if (len(written.text) <= LONGEST or is_needed) and not is_empty:
            return written
        return TOTAL if record.op is ops.add else Term(record.op.name)

    return term(output).text


def _stem(values: Sequence[Value], names: Names) -> str:
    """`ys`, for `ys[0]` and `ys[1]`."""
    given = [names.given(value) or "" for value in values]
    # A loop leaves its variable on the last of the repeats, which must not spoil their name.
    paths = [re.split(r"(?=[.[])", name)[:-1] for name in given if not name.isidentifier()]
    shared = takewhile(lambda steps: len(set(steps)) == 1, zip(*paths, strict=False))
    return "".join(steps[0] for steps in shared)
