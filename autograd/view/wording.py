"""What a card is called, and how its operation is written."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from autograd import ops
from autograd.engine.backprop import Record
from autograd.engine.op import Op
from autograd.engine.value import Value
from autograd.notation import Data, count, dimensions
from autograd.notation.dialects import brief
from autograd.notation.formula import Formula
from autograd.notation.live import record_of
from autograd.notation.names import Names, last_step
from autograd.notation.operations import recorded
from autograd.notation.tree import DOTS, Math, constant, make
from autograd.notation.variables import ModuleLike
from autograd.view.folding import Fold
from autograd.view.recording import INLINE_ENTRIES
from autograd.view.uses import Use, uses_in

LONGEST = 14  # characters; past it, the edges say what a function's operands are
LONGEST_FORMULA = 64
VARYING, TOTAL = make("name", "c"), make("name", "Σ")


class Words(NamedTuple):
    name: str
    operation: str = ""
    detail: str = ""


def for_leaves(leaves: Sequence[Value], kind: str, names: Names) -> Words:
    if len(leaves) == 1:
        return Words(names[x := leaves[0]], detail=names.paths[x] if x in names.weights else "")
    given = [names.paths.get(leaf) or names.given(leaf) or "" for leaf in leaves]
    shapes = [dimensions(leaf.shape) for leaf in leaves if leaf.shape]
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


def for_formula(values: Sequence[Value], names: Names) -> Words:
    """A named Value, and the formula that computes it from other cards."""
    result = values[-1]
    formula = Formula(values, names.term(result), lambda x, i: names.operand(record_of(x), i))
    text = brief(formula.forward())
    if len(text) > LONGEST_FORMULA:
        text = _expression(result, values, False, names)
    return Words(names[result], text)


def for_fold(fold: Fold, values: Sequence[Value], outputs: Sequence[Value], names: Names) -> Words:
    size = count(len(values), "op")
    name = names[outputs[0]] if len(outputs) == 1 else _stem(outputs, names)
    if fold.is_stage and len(outputs) <= INLINE_ENTRIES:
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
    """One op in full if that is short and says more than the edges do; else only its name."""
    record = record_of(value)
    inputs = value.inputs
    text = brief(names.operation(record, inline=True))
    says_more = len(inputs) > 1 or any(map(names.given, inputs))
    if not _is_call(record, text) or (says_more and len(text) <= LONGEST):
        return text
    if not any(map(np.isscalar, record.operands)):
        return record.op.name
    scalars = zip(record.operands, record.saved, strict=True)
    return brief(recorded(record, [constant(y) if np.isscalar(x) else DOTS for x, y in scalars]))


def _is_call(record: Record[Value], text: str) -> bool:
    return text.startswith(f"{record.op.name}(")


def _constants(values: Sequence[Value]) -> Iterator[tuple[Op, int, Data]]:
    """Each constant that is written inline, after its op and its position."""
    for record in map(record_of, values):
        for i, x in enumerate(record.operands):
            if not isinstance(x, Value) and not np.ndim(record.saved[i]):
                yield record.op, i, record.saved[i]


def _sum(chain: Sequence[Value]) -> str:
    """Σ, and the constants that were added along the way, but for the 0 that `sum` starts from."""
    terms = [constant(x) for _, _, x in _constants(chain) if np.any(x)]
    total = TOTAL
    for term in terms if len(terms) <= 3 else [make("words", "constants")]:
        is_negative = term.form == "negative"
        total = make("subtract", total, *term.parts) if is_negative else make("add", total, term)
    return brief(total)


def _modules(modules: Sequence[ModuleLike], names: Names) -> str:
    sort, path = type(modules[0]).__name__, names.module(modules[0])
    if len(modules) > 1:
        return count(len(modules), sort)
    steps = [step for step in path.split(".") if step not in ("layers", "neurons")]
    # `layers.0.neurons.1` is Neuron 0.1.
    return f"{sort} {'.'.join(steps)}" if steps and steps[-1].isdigit() else path


def _expression(output: Value, values: Sequence[Value], is_repeated: bool, names: Names) -> str:
    """The formula of a folded card, with … and c for what differs between its repeats."""
    inside = set(values)
    constants: dict[tuple[Op, int], set[float]] = defaultdict(set)
    for op, position, x in _constants(values) if is_repeated else ():
        constants[op, position].add(float(x))

    def operand(use: Use) -> Math:
        x = use.operand
        if isinstance(x, Value) and x in inside:
            return formula(x)
        if not is_repeated:
            return names.operand(use.record, use.position, inline=True)
        seen = constants[use.record.op, use.position]
        if isinstance(x, Value) or not seen:
            return DOTS
        return VARYING if len(seen) > 1 else constant(*seen)

    def formula(value: Value) -> Math:
        record = record_of(value)
        if record.op is ops.add and any(x in inside and x.op is ops.add for x in value.inputs):
            return TOTAL
        parts = list(map(operand, uses_in(value)))
        text = brief(written := recorded(record, parts))
        is_needed = value is output and (len(parts) == 1 or not _is_call(record, text))
        is_empty = value is output and set(parts) == {DOTS}
        if (len(text) <= LONGEST or is_needed) and not is_empty:
            return written
        return TOTAL if record.op is ops.add else make("function", record.op.name)

    return brief(formula(output))


def _stem(values: Sequence[Value], names: Names) -> str:
    """`ys`, for `ys[0]` and `ys[1]`."""
    given = [names.given(value) or "" for value in values]
    # A loop leaves its variable on the last of the repeats, which must not spoil their name.
    paths = [re.split(r"(?=[.[])", name)[:-1] for name in given if not name.isidentifier()]
    shared = takewhile(lambda steps: len(set(steps)) == 1, zip(*paths, strict=False))
    return "".join(steps[0] for steps in shared)
