"""Show a formula back as it was understood, through the walkthroughs' own tree and printer."""

from collections.abc import Mapping

from autograd.notation.dialects import Text
from autograd.notation.operations import subscript
from autograd.notation.tree import DOTS, Math, call, make, numbers
from autograd.teach.typed.operators import COMPARISONS
from autograd.teach.typed.syntax import MAX_NESTING, Instruction, Statement, evaluate

DIGITS = 15  # all that were typed
_FORMS = {
    **COMPARISONS,
    "==": "equals",
    "+": "add",
    "-": "subtract",
    "/": "divide",
    "negative": "negative",
    **dict.fromkeys(["^", "**"], "power"),
    **dict.fromkeys(["ᵀ", ".T"], "transpose"),
    "⊙": "entrywise",
}


def text(statements: list[Statement], operations: Mapping[int, str]) -> str:
    return "; ".join(Text().formula(_statement(x, operations)) for x in statements)


def derivative(
    of: Statement, wrt: str, claim: list[Statement], operations: Mapping[int, str]
) -> str:
    subject = make("name", of.name) if of.name else _right_side(of, operations)
    left = make("partial", subject, make("name", wrt))
    equation = Text().formula(make("equals", left, _right_side(claim[-1], operations)))
    return "; ".join(filter(None, [text(claim[:-1], operations), equation]))


def _statement(statement: Statement, operations: Mapping[int, str]) -> Math:
    name, right = statement.name, _right_side(statement, operations)
    if statement.parameters:
        return make("equals", call(name, *(make("name", x) for x in statement.parameters)), right)
    return make("equals", make("name", name), right) if name else right


def _right_side(statement: Statement, operations: Mapping[int, str]) -> Math:
    def write(step: Instruction, operands: list[tuple[Math, int]]) -> tuple[Math, int]:
        """A tree and its depth. What lies too deep to print becomes dots."""
        tree = _tree(step, [part for part, _ in operands], operations.get(id(step), step.what))
        depths = [depth + 1 for _, depth in operands]
        if tree.form in ("add", "subtract", "dot") and tree.parts[0].form == tree.form:
            tree = make(tree.form, *tree.parts[0].parts, tree.parts[1])  # a long sum is not deep
            depths[0] -= 1
        depth = max(depths, default=0)
        return (tree, depth) if depth <= MAX_NESTING // 2 else (DOTS, 0)

    return evaluate(statement.steps, write)[0]


def _tree(step: Instruction, parts: list[Math], operation: str) -> Math:
    action, what, _, options = step
    if action == "number":
        return numbers(what, DIGITS)
    if action == "load":
        return make("name", what)
    if action == "entries":
        return parts[0]
    if action == "index":
        return make("apply", parts[0], subscript(what, iter([])))
    if action == "list":
        return make("square brackets", make("commas", *parts))
    if action == "operator":
        return _operation(operation, parts)
    name = what if isinstance(what, str) else what.name
    parts += [make("words", f"{option}={x}") for option, x in options.items()]
    if action == "call" and what in ("abs", "norm") and not options:
        return make(what, *parts)
    return call(name + "′" * (action == "derivative"), *parts)


def _operation(operation: str, parts: list[Math]) -> Math:
    if operation == "inverse":
        return call("inv", parts[0])
    if operation == "power of entries":
        return call("power", *parts)
    form = _FORMS.get(operation, "dot")
    if form == "power" and parts[1] in (numbers(2, DIGITS), numbers(3, DIGITS)):
        return make("square" if parts[1] == numbers(2, DIGITS) else "cube", parts[0])
    return make(form, *parts)
