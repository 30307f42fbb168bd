"""The chain rule along one edge, as it is shown: for numbers, for arrays, and through a fold."""

from typing import Any, NamedTuple

import numpy as np

from autograd.backprop import fitted, pull
from autograd.op import shape_of
from autograd.teach.formulas import Symbol, Unwritable, product, written
from autograd.teach.forward import folded_note
from autograd.teach.maths import Line, Math, make, numbers
from autograd.teach.vocabulary import Use, Vocabulary, source_of
from autograd.view import Card
from autograd.view.derivatives import local_derivative

DELTA = make("name", "δ")
TEST = "A test in [ ] is 1 where it holds, and 0 where it does not."
GLOSSARY = {
    "step": "step(a, b) is 1 where a > b, 0 where a < b, and 0.5 at a tie.",
    "broadcast": "broadcast hands each entry to every element that went into it.",
    "scatter": "scatter adds the gradient into zeros, at the places that were read.",
}


class Rule(NamedTuple):
    sides: list[Math]  # equal to each other, and to the contribution
    notes: list[Line]
    local: float | None = None
    wide: Any = None  # the contribution before the sum over a broadcast


def _pulled(use: Use, upstream: Any) -> Any:
    record: Any = use[0].record
    return pull(record.op, use[1], upstream, record.out, record.saved, record.settings)


def contribution(use: Use, upstream: Any) -> Any:
    """What a result's gradient adds to that of one operand."""
    record: Any = use[0].record
    return fitted(_pulled(use, upstream), record, use[1])


def scalar_rule(words: Vocabulary, card: Card, use: Use, is_repeated: bool) -> Rule:
    """`is_repeated` says that the operand goes in twice, so no one use is ∂result/∂operand."""
    slope: Any = local_derivative(*use)
    partial = make("partial", words.card_name(card), words.name(source_of(use)))
    try:
        expression = words.formulas(use[0]).local(use[1])
        local, worked = written(expression), [written(expression, numeric=True)]
    except Unwritable:
        local, worked = partial, []
    sides = dict.fromkeys([*[partial] * (not is_repeated), local, *worked, numbers(slope)])
    label = "Local derivative of this use: " if is_repeated else "Local derivative: "
    notes = [(label, make("equals", *sides).inked("local")), *_glossary(local)]
    if 0 in (slope, card.grad) and not np.isfinite([slope, card.grad]).all():
        notes.append(("A zero upstream, or a closed gate, wins over ∞ and NaN.",))
    return Rule(_chain(words, card, local, slope), notes, slope)


def _chain(words: Vocabulary, card: Card, local: Math, slope: float) -> list[Math]:
    factors = numbers(card.grad).inked("upstream"), numbers(slope).inked("local")
    return [
        make("chain", _upstream(words, card), local.inked("local").ask()),
        make("times", *(factor.ask() for factor in factors)),
    ]


def _upstream(words: Vocabulary, card: Card) -> Math:
    return words.gradient(words.card_name(card)).inked("upstream")


def array_rule(words: Vocabulary, card: Card, use: Use) -> Rule:
    formulas, g = words.formulas(use[0]), card.grad
    upstream = _upstream(words, card)
    meaning: Line = ()
    if shape_of(g) and "δ" not in words.captions:
        meaning = ("Upstream: ", make("equals", DELTA.inked("upstream"), upstream), ". ")
        upstream = DELTA.inked("upstream")
    try:
        expression = formulas.pulled(use[1], Symbol(g, upstream))
        wide = getattr(expression, "example", expression)
        if formulas.has_local:  # upstream first, whichever way round the engine multiplies
            local = formulas.local(use[1])
            form = "entrywise" if shape_of(g) and shape_of(local) else "dot"
            rule = product(upstream, written(local), form)
        else:
            rule = written(expression)
        remark = _shapes(expression)
    except Unwritable:
        rule = _jacobian_product(words.card_name(card), words.name(source_of(use)), upstream)
        wide, remark = None, f"The rule of {use[0].op} has no short formula."
    notes = [(*meaning, remark)] if meaning or remark else []
    return Rule([rule.inked(rule.ink or "local").ask()], [*notes, *_glossary(rule)], wide=wide)


def _shapes(expression: Any) -> str:
    def lengths(x: Any) -> str:
        return "×".join(map(str, shape_of(x)))

    if not shape_of(expression):
        return ""
    if str(getattr(expression, "op", None)) != "matmul":
        return f"Shape: {lengths(expression)}"
    left, right = map(lengths, expression.operands)
    return f"Shapes: ({left})·({right}) → {lengths(expression)}"


def folded_rule(words: Vocabulary, card: Card, operand: Math, slope: float | None) -> Rule:
    out = words.card_name(card)
    if slope is None:
        sides = [_jacobian_product(out, operand, _upstream(words, card)).ask()]
    else:
        sides = _chain(words, card, make("partial", out, operand), slope)
    return Rule(sides, [folded_note(card)], slope)


def _jacobian_product(out: Math, operand: Math, upstream: Math) -> Math:
    jacobian = make("transpose", make("partial", out, operand)).inked("local")
    return make("chain", jacobian, upstream)


def _glossary(formula: Math) -> list[Line]:
    """What the less usual signs in a rule mean."""
    found, stack = [], [formula]
    while stack:
        x = stack.pop()
        if x.form == "square brackets" and x.parts[0].form != "commas":
            found.append(TEST)
        elif x.form == "function" and x.parts[0] in GLOSSARY:
            found.append(GLOSSARY[x.parts[0]])
        stack += [part for part in x.parts if isinstance(part, Math)]
    return [(meaning,) for meaning in dict.fromkeys(found)]
