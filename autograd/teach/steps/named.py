"""The chain rule from one named Value back to another, with all between them multiplied out."""

import operator
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np

from autograd import ops
from autograd.engine.support.expr import Expr
from autograd.engine.value import Value
from autograd.notation.live import now
from autograd.notation.symbolic import (
    ONE,
    NamedInput,
    Symbolic,
    Unwritable,
    data_of,
    holds,
    simplified,
    written,
)
from autograd.notation.tidying import length, tidied
from autograd.notation.tree import Line, Math, either, make, numbers, replaced, subformulas
from autograd.teach.steps.rules import (
    Rule,
    glossary,
    jacobian_product,
    local_note,
    shapes_of,
    upstream_of,
)
from autograd.teach.steps.vocabulary import Vocabulary
from autograd.view.picture import Card

TOO_LONG = 'This derivative has no short formula. level="op" takes it step by step.'
LONGEST_CLOSED_FORM = 30  # signs and symbols


def named_rule(words: Vocabulary, card: Card, source: Value, slope: float | None) -> Rule:
    """`slope` is the local derivative, where one number gives it."""
    if slope is None or source.shape or np.ndim(card.data):
        return _between_arrays(words, card, source)
    partial = make("partial", words.card_name(card), words.name(source))
    try:
        expression = words.formula(card).local(source)
        factors = _slope_and_rest(expression, words.card_name(card))
        local, is_valid = written(expression), holds(expression, slope)
        has_arrays = any(x.shape for value in card.values for x in value.inputs)
        worked = [] if has_arrays else [written(expression, numeric=True)]
    except Unwritable:
        if card.value is words.root:
            return Rule([], [(TOO_LONG,)], slope)
        local, worked, factors, is_valid = partial, [], [], True
    if card.value is words.root:  # whose own gradient is 1
        sides = [x.inked("local").ask() for x in (local, *worked)]
        return Rule(sides, glossary(local), slope, holds=is_valid)
    upstream, g = upstream_of(words, card), numbers(card.grad).inked("upstream")
    if local in (ONE, make("negative", ONE)):
        return Rule([simplified(make("dot", upstream, local)).ask()], [], slope, holds=is_valid)
    formulas, amounts = zip(*(factors or [(local, numbers(slope))]), strict=True)
    sides = [
        make("chain", upstream, *(x.inked("local").ask() for x in formulas)),
        make("times", g.ask(), *(x.inked("local").ask() for x in amounts)),
    ]
    worked += [make("times", *amounts)] if factors else []
    note = local_note("Local derivative: ", [partial, local, *worked, numbers(slope)])
    return Rule(sides, [note, *glossary(local)], slope, holds=is_valid)


def _slope_and_rest(local: Symbolic, result: Math) -> list[tuple[Math, Math]]:
    """A neuron's two factors, as in o·(1 − o) and h: each as a formula, and as a number."""
    sorts: dict[bool, list[Symbolic]] = {True: [], False: []}
    for factor in _factors(local):
        sorts[result in subformulas(written(factor))].append(factor)
    products = [reduce(operator.mul, x) for x in sorts.values()] if all(sorts.values()) else []
    return [(written(x), numbers(data_of(x))) for x in products]


def _factors(x: Symbolic) -> list[Symbolic]:
    if isinstance(x, Expr) and x.op is ops.negative:
        first, *rest = _factors(x.operands[0])
        return [-first, *rest]
    if isinstance(x, Expr) and x.op is ops.multiply:
        return [factor for operand in x.operands for factor in _factors(operand)]
    return [x]


def _between_arrays(words: Vocabulary, card: Card, source: Value) -> Rule:
    formula, upstream = words.formula(card), upstream_of(words, card)
    seed = NamedInput(card.grad, ONE if card.value is words.root else upstream)
    try:
        expression = formula.simplest(vjp := formula.vjp(source, seed))
        rule, is_valid = written(expression), holds(expression, data_of(vjp))
        remark = shapes_of(expression) if str(getattr(expression, "op", "")) == "matmul" else ""
    except Unwritable:
        rule = jacobian_product(words.card_name(card), words.name(source), upstream)
        remark, is_valid = TOO_LONG, True
    notes = [(remark,)] * bool(remark) + glossary(rule)
    return Rule([rule.inked(rule.ink or "local").ask()], notes, holds=is_valid)


class Cancellations:
    """Follows each gradient as a formula while that is short, to notice where it gets shorter.

    This is how the steps through a softmax and its logarithm come to p − y.
    """

    def __init__(self, words: Vocabulary) -> None:
        self.words = words
        self.closed: dict[Value | None, Symbolic] = {
            words.root: NamedInput(words.graph.cards[-1].grad, ONE)
        }
        self.parts: dict[Value, list[Symbolic]] = defaultdict(list)
        self.are_one_hot: Any = True  # as the targets were when they were recorded
        self.definitions = dict(self._sums_of_one())
        self.target: Math | None = None  # the one-hot vector that is called y

    def _sums_of_one(self) -> Iterator[tuple[Expr, NamedInput]]:
        """Σy = 1, for each one-hot target y."""
        for card in self.words.graph.cards:
            y = card.data
            is_data = card.is_leaf and not card.tracked and np.ndim(y)
            if is_data and now(is_one_hot := np.all((y == 0) | (y == 1)) & np.all(y.sum(-1) == 1)):
                self.are_one_hot &= is_one_hot
                for keepdims in (False, True):
                    name = NamedInput(y, self.words.card_name(card))
                    yield ops.sum(name, -1, keepdims=keepdims), NamedInput(1.0, ONE)

    def notes(self, card: Card, source: Value, expected: int) -> list[Line]:
        """What to say after the step from `card` to `source`, which has `expected` such steps."""
        if (upstream := self.closed.get(card.value)) is None:
            return []
        formula, parts = self.words.formula(card), self.parts[source]
        self.definitions[formula.definition] = formula.out
        with suppress(Unwritable):
            is_array = source.shape or np.ndim(card.data)
            parts.append(
                formula.vjp(source, upstream) if is_array else upstream * formula.local(source)
            )
            if len(parts) == expected:
                closed = tidied(reduce(ops.add, parts), self.definitions)
                if length(closed) <= LONGEST_CLOSED_FORM:
                    self.closed[source] = closed
                if length(closed) < length(upstream):
                    return [either(self.are_one_hot, self._note(source, written(closed)))]
        return []

    def _note(self, source: Value, closed: Math) -> Line:
        words = self.words
        where: Line = ()
        y, hot = make("name", "y"), [x for x in subformulas(closed) if _is_one_hot(x)]
        if hot and "y" not in words.captions and self.target in (None, hot[0]):
            self.target = hot[0]
            closed, where = replaced(closed, hot[0], y), (", where ", make("equals", y, hot[0]))
        equation = make("equals", words.gradient(words.name(source)), closed.ask()).inked("target")
        return "With the earlier gradients put in, this cancels to ", equation, *where, "."


def _is_one_hot(x: Math) -> bool:
    return x.form == "apply" and x.parts[0] == make("function", "onehot")
