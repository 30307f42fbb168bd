"""Which leaves of a graph are weights, and which are data, where the user has not said."""

import re
from collections.abc import Sequence

from autograd import ops
from autograd.engine.value import Value
from autograd.notation.names import Names
from autograd.view.uses import users_of

_INDEX = r"([\d_\[₀-₉].*)?"
_TARGET = re.compile(r"(?i)(t|target|label|truth|actual|observed|expected|desired)s?" + _INDEX)
_INPUT = re.compile(r"(?i)((x|y|i|in|inp|input|feature|data|sample)s?|[xy]b|h_?[0₀])" + _INDEX)
_WEIGHT = re.compile(
    r"(W[A-Za-z]{0,3}|w[a-z]{0,2}|b[a-z]?|[θβγ])" + _INDEX + "|(?i:.*(weight|bias|theta|beta|gamma"
    "|param|coef|slope|intercept|offset|scale|shift|gain|kernel|filter|embed).*)"
)
_LETTER = re.compile(r"[^\W\d]s?" + _INDEX)


def guess_parameters(values: Sequence[Value], names: Names) -> set[Value]:
    """A model's parameters, or else the leaves of `values` whose names and uses suggest weights."""
    leaves = [value for value in values if value.op is None]
    if declared := {x for x in leaves if x in names.paths or type(x).__name__ == "Parameter"}:
        return declared
    called = {leaf: names.given(leaf) or "" for leaf in leaves if leaf.requires_grad}
    unknown = {x for x, name in called.items() if not (_INPUT.fullmatch(name) or is_target(name))}
    weights = {x for x in unknown if _WEIGHT.fullmatch(called[x])}
    unknown -= _compared_with_a_result(values)
    if {"x", "y"} <= set(called.values()):  # then z is a third coordinate
        unknown = {x for x in unknown if called[x] != "z"}
    # Beside `weight` and `bias`, a word such as `area` is data. A letter is one more coefficient.
    letters = {x for x in unknown if _LETTER.fullmatch(called[x])}
    if weights:
        return weights | letters
    products = (set(value.inputs) for value in values if value.op is ops.multiply)
    return unknown - {x for pair in products if pair & letters for x in pair - letters}  # m·size


def is_target(name: str) -> bool:
    return bool(_TARGET.fullmatch(name))


def _compared_with_a_result(values: Sequence[Value]) -> set[Value]:
    """Each t that is used only as in (result − t)², whatever it is called."""
    users = users_of(values)

    def is_error(gap: Value) -> bool:
        is_gap = gap.op is ops.subtract and any(x.op for x in gap.inputs)
        sizes = (ops.power, ops.square, ops.absolute, ops.multiply)
        return is_gap and any(x.op in sizes and _is_of_one(x) for x in users[gap])

    return {x for x in values if x.op is None and all(map(is_error, users[x]))}


def _is_of_one(value: Value) -> bool:
    """Whether this is a function of one Value, and not merely a multiple of it."""
    return len(set(value.inputs)) == 1 and (value.op is not ops.multiply or len(value.inputs) == 2)
