"""Each gradient as one formula in the inputs: backprop run on symbols, and then simplified."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from autograd.engine.backprop import Tape, backpropagate
from autograd.engine.support.expr import Expr
from autograd.engine.value import Value
from autograd.notation import Data
from autograd.notation.algebra import Algebra, OpaqueOp, SymPyTerm
from autograd.notation.formula import replayed
from autograd.notation.live import now
from autograd.notation.symbolic import (
    ONE,
    NamedInput,
    Unwritable,
    example_of,
    holds,
    widened,
    written,
)
from autograd.notation.tree import Line, Math, make, replaced, subformulas
from autograd.teach.passes import Pass
from autograd.teach.steps.step import Step
from autograd.teach.steps.vocabulary import Vocabulary, answer, equals
from autograd.transforms import leading_to
from autograd.view.recording import Recording
from autograd.view.uses import uses_in

MOST_VALUES, MOST_FORMULAS = 400, 32
TITLE = ("Each gradient as one formula",)


class NoFormula(Exception):
    """The message says why."""


def formula_steps(words: Vocabulary, backward: Pass) -> Iterator[Step]:
    starts = [card for card in words.graph.cards if not words.edges_into[card.id]]
    inputs = [x for card in starts for x in card.outputs if x in backward.gradients]
    recording = Recording.of(backward.result)
    if len(recording.values) > MOST_VALUES:
        why = f"No formulas: {len(recording.values):,} values are past the limit of {MOST_VALUES}."
        yield _step(words, backward, inputs[0], [], (why,))
        return
    formulas = _Formulas(words, backward, recording, set(inputs))
    for n, x in enumerate(inputs[:MOST_FORMULAS], 1):
        notes: list[Line] = []
        try:
            sides = formulas.of(x)
        except NoFormula as reason:
            sides, notes = [], [(f"No closed formula: {reason}.",)]
        if n == MOST_FORMULAS < len(inputs):
            notes.append((f"{len(inputs) - n:,} more are left out: choose among them with wrt.",))
        yield replace(_step(words, backward, x, sides, *notes), holds=formulas.holds.get(x, True))


def _step(words: Vocabulary, backward: Pass, x: Value, sides: list[Math], *notes: Line) -> Step:
    gradient, left = backward.gradients[x], words.gradient(words.name(x)).inked("target")
    formula = equals(left, *(side.ask() for side in sides), answer(gradient))
    card = words.graph.card_of[x].id
    return Step("formulas", "formula", TITLE, formula, notes, gradient, x, cards=(card,))


def _with_sigma(formula: Math) -> Math:
    """σ for sigmoid, which a formula may repeat many times, unless a variable is called σ."""
    if make("name", "σ") in subformulas(formula):
        return formula
    return replaced(formula, make("function", "sigmoid"), make("function", "σ"))


class _Formulas:
    def __init__(self, words: Vocabulary, backward: Pass, ran: Recording, inputs: set[Value]):
        self.backward, self.algebra = backward, Algebra()
        self.expressions: dict[Value, Expr] = {}
        self.names: dict[SymPyTerm, Expr] = {}  # the intermediates that the user named
        self.tape: Tape[Value] = {}
        self.holds: dict[Value, Any] = {}  # see `Step.holds`
        uses = (use for value in ran.values if value.op for use in uses_in(value))
        read = {use.operand: use.data for use in uses if isinstance(use.operand, Value)}
        for value in ran.values:
            if value.op is None or value in inputs:
                data = read.get(value, ran.data(value))
                self.expressions[value] = NamedInput(data, words.name(value))
                self.tape[value] = None
                self.algebra.term(self.expressions[value])  # so they are ordered as they came
                continue
            self.tape[value] = record = replayed(value, self.expressions, words.operand_at)
            self.expressions[value] = record.out
            term = self.algebra.term(record.out)
            is_named = words.graph.names.given(value) and value in words.graph.card_of
            is_call = isinstance(self.algebra.meanings.get(term), OpaqueOp)
            if is_named and (is_call or (term.args and value is not backward.result)):
                self.names.setdefault(term, NamedInput(ran.data(value), words.name(value)))

    def of(self, x: Value) -> list[Math]:
        """The gradient in the user's own names, and in the inputs, where each is short enough."""
        seed = NamedInput(self.backward.gradients[self.backward.result], ONE)
        try:
            gradient = backpropagate(leading_to({x}, self.tape), seed)[x]
        except Exception as error:  # a user's rule may do anything that works on numbers
            raise NoFormula("the rule of an op on the way works only on numbers") from error
        term, sides = self.algebra.term(gradient), []
        with suppress(Unwritable):  # tidying knows identities of arrays that SymPy cannot see
            term = self.algebra.term(self.algebra.expression(term, {}))
        for names in (self.names, {}):
            with suppress(Unwritable):
                sides.append(self._checked(self.algebra.shortened(term, names), names, x))
        if not sides:
            raise NoFormula("it is too long to read. Name some intermediates, to shorten it")
        return sides

    def _checked(self, term: SymPyTerm, names: Mapping[SymPyTerm, Expr], x: Value) -> Math:
        formula = self.algebra.expression(term, names)
        if not self._agrees(example_of(formula), now(self.backward.gradients[x])):
            raise NoFormula("at these numbers, it would not give the gradient that backprop found")
        self.holds[x] = self.holds.get(x, True) & holds(formula, self.backward.gradients[x])
        return _with_sigma(written(widened(formula, x.shape)))

    def _agrees(self, found: Data, gradient: Data) -> bool:
        """Where terms cancel, the error is as large as the rounding of the largest of them."""
        gradients = self.backward.gradients
        rounding = max(float(np.finfo(x.dtype).eps) for x in gradients)
        largest = max(
            np.max(np.abs(g), initial=0, where=np.isfinite(g)) for g in map(now, gradients.values())
        )
        return np.allclose(found, gradient, rtol=rounding**0.5, atol=16 * rounding * largest)
