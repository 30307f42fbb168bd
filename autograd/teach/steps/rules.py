"""The chain rule along one edge, as it is shown: for numbers, for arrays, and through a fold."""

from typing import Any, NamedTuple

from autograd.engine.support.arrays import shape_of
from autograd.engine.support.expr import Expr
from autograd.notation import Data
from autograd.notation.symbolic import NamedInput, Unwritable, data_of, holds, simplified, written
from autograd.notation.tree import Line, Math, either, make, numbers, subformulas
from autograd.teach.steps.forward import folded_note
from autograd.teach.steps.vocabulary import Vocabulary, appearance
from autograd.view.picture import Card
from autograd.view.uses import Use

DELTA = make("name", "δ")
GLOSSARY = {
    "test": "A test in [ ] is 1 where it holds, and 0 where it does not.",
    "step": "step(a, b) is 1 where a > b, 0 where a < b, and 0.5 at a tie.",
    "broadcast": "broadcast hands each entry to every element that went into it.",
    "onehot": "onehot(k) is 1 at place k, and 0 elsewhere.",
    "rowsum": "rowsum adds up each row, and gives a column.",
    "colsum": "colsum adds up each column, and gives a row.",
    "scatter": "scatter adds the gradient into zeros, at the places that were read.",
    "horner": "horner(g, x) is g[i] + x[i+1]·(g[i+1] + x[i+2]·(g[i+2] + …)) at each place i.",
    "conv_transpose": "conv_transpose adds the kernel, times an output's gradient, to its window.",
    "correlate": "correlate adds up the windows, each times the gradient of its output.",
    "max_unpool": "max_unpool hands each gradient to the largest element of its window.",
    "avg_unpool": "avg_unpool shares each gradient equally among the elements of its window.",
}


class Rule(NamedTuple):
    sides: list[Math]  # equal to each other, and to the contribution
    notes: list[Line]
    local: float | None = None
    unreduced: Any = None  # the contribution before unbroadcasting
    holds: Any = True  # see `Step.holds`


def scalar_rule(words: Vocabulary, card: Card, use: Use, is_repeated: bool) -> Rule:
    """Upstream times local. If the operand `is_repeated`, as in x·x, no one use is ∂result/∂x."""
    slope = use.local_derivative()
    assert slope is not None  # between two numbers there is always one
    partial = make("partial", words.card_name(card), words.name(use.operand))
    try:
        expression = words.symbolic(use.result).local(use.position)
        local, worked = written(expression), [written(expression, numeric=True)]
        is_valid = holds(expression, slope)
    except Unwritable:
        local, worked, is_valid = partial, [], True
    sides = [local, *worked, numbers(slope)]
    label = "Local derivative of this use: " if is_repeated else "Local derivative: "
    notes = [local_note(label, sides if is_repeated else [partial, *sides]), *glossary(local)]
    is_stopped = ((slope == 0) | (card.grad == 0)) & (slope * card.grad != 0)  # 0 × ∞ is NaN
    if why := either(is_stopped, ("A zero upstream, or a closed gate, wins over ∞ and NaN.",)):
        notes.append(why)
    return Rule(_chain(words, card, local, slope), notes, slope, holds=is_valid)


def local_note(label: str, sides: list[Math]) -> Line:
    distinct = {appearance(x): x for x in sides}
    return label, make("equals", *distinct.values()).inked("local")


def _chain(words: Vocabulary, card: Card, local: Math, slope: float) -> list[Math]:
    factors = numbers(card.grad).inked("upstream"), numbers(slope).inked("local")
    return [
        make("chain", upstream_of(words, card), local.inked("local").ask()),
        make("times", *(factor.ask() for factor in factors)),
    ]


def upstream_of(words: Vocabulary, card: Card) -> Math:
    return words.gradient(words.card_name(card)).inked("upstream")


def array_rule(words: Vocabulary, card: Card, use: Use) -> Rule:
    symbolic, g = words.symbolic(use.result), card.grad
    upstream = upstream_of(words, card)
    meaning: Line = ()
    if shape_of(g) and "δ" not in words.captions:
        meaning = ("Upstream: ", make("equals", DELTA.inked("upstream"), upstream), ". ")
        upstream = DELTA.inked("upstream")
    try:
        expression = symbolic.vjp(use.position, NamedInput(g, upstream))
        is_valid = holds(expression, unreduced := data_of(expression))
        if symbolic.has_local:  # upstream first, whichever way round the engine multiplies
            local = symbolic.local(use.position)
            form = "entrywise" if shape_of(g) and shape_of(local) else "dot"
            rule = simplified(make(form, upstream, written(local)))
        else:
            rule = written(expression)
        remark = shapes_of(expression)
    except Unwritable:
        rule = jacobian_product(words.card_name(card), words.name(use.operand), upstream)
        unreduced, remark = None, f"The rule of {use.result.op} has no short formula."
        is_valid = True
    notes = [(*meaning, remark)] if meaning or remark else []
    sides = [rule.inked(rule.ink or "local").ask()]
    return Rule(sides, [*notes, *glossary(rule)], unreduced=unreduced, holds=is_valid)


def shapes_of(expression: Expr | Data) -> str:
    def lengths(x: object) -> str:
        return "×".join(map(str, shape_of(x)))

    if not shape_of(expression):
        return ""
    if not isinstance(expression, Expr) or str(expression.op) != "matmul":
        return f"Shape: {lengths(expression)}"
    left, right = map(lengths, expression.operands)
    return f"Shapes: ({left})·({right}) → {lengths(expression)}"


def folded_rule(words: Vocabulary, card: Card, operand: Math, slope: float | None) -> Rule:
    out = words.card_name(card)
    if slope is None:
        sides = [jacobian_product(out, operand, upstream_of(words, card)).ask()]
    else:
        sides = _chain(words, card, make("partial", out, operand), slope)
    return Rule(sides, [folded_note(card)], slope)


def jacobian_product(out: Math, operand: Math, upstream: Math) -> Math:
    jacobian = make("transpose", make("partial", out, operand)).inked("local")
    return make("chain", jacobian, upstream)


def glossary(formula: Math) -> list[Line]:
    """What the less usual signs in a rule mean."""
    signs = (x.parts[0] if x.form == "function" else x.form for x in subformulas(formula))
    return [(GLOSSARY[sign],) for sign in dict.fromkeys(signs) if sign in GLOSSARY]
