"""Run a typed formula on Values."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any

from autograd import ops
from autograd.errors import GradwalkError
from autograd.op import shape_of
from autograd.teach.parser import FormulaError, assignments, parse
from autograd.value import Value

MAX_ENTRIES = 10_000
CONSTANTS = {"e": math.e, "π": math.pi}


def _dot(a: Any, b: Any) -> Any:
    return ops.matmul(a, b) if shape_of(a) and shape_of(b) else ops.multiply(a, b)


def _cross(a: Any, b: Any) -> Any:
    if shape_of(a) and shape_of(b):
        raise FormulaError(
            "× between two arrays is ambiguous: write * to multiply entry by entry, or @ for the "
            "matrix product"
        )
    return ops.multiply(a, b)


_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": ops.add,
    "-": ops.subtract,
    "*": ops.multiply,
    "/": ops.divide,
    "^": ops.power,
    "@": ops.matmul,
    "·": _dot,
    "×": _cross,
    "negative": ops.negative,
    "√": ops.sqrt,
    "ᵀ": ops.transpose,
}
_UNARY = """abs arccos arccosh arcsin arcsinh arctan arctanh cbrt ceil cos cosh det exp expm1 floor
    inv log log10 log1p log2 log_softmax logsumexp max mean min norm prod relu sigmoid sign sin sinh
    softmax softplus sqrt square std sum tan tanh trace transpose var"""
_BINARY = "arctan2 dot hypot logaddexp matmul maximum minimum outer power solve"
_ALIASES = {
    "ln": "log",
    "σ": "sigmoid",
    "sigma": "sigmoid",
    "sgn": "sign",
    "pow": "power",
    "asin": "arcsin",
    "acos": "arccos",
    "atan": "arctan",
}
# By name and number of arguments.
FUNCTIONS: dict[tuple[str, int], Callable[..., Any]] = {
    **{(name, 1): getattr(ops, name) for name in _UNARY.split()},
    **{(name, 2): getattr(ops, name) for name in _BINARY.split()},
    ("max", 2): ops.maximum,
    ("min", 2): ops.minimum,
    ("clip", 3): ops.clip,
}


def key(name: str) -> str:
    """What a name is looked up by, so that `theta` and `θ` are one variable."""
    spelt = re.fullmatch("([A-Za-z][a-z]+)([0-9]*)", name)
    if spelt is None:
        return name
    case, letter = "SMALL" if name.islower() else "CAPITAL", spelt[1].upper().replace("MB", "M")
    try:
        return unicodedata.lookup(f"GREEK {case} LETTER {letter}") + spelt[2]
    except KeyError:
        return name


class Formula:
    """Typed statements, ready to run.

    >>> Formula("z = 2·x; z² − 1").run({"x": 3.0})[0].item()
    35.0
    """

    def __init__(self, text: str) -> None:
        self.instructions = parse(text)
        self.inputs: dict[str, str] = {}  # read before they are defined: key, and spelling
        self.defined: set[str] = set()
        for action, what, _ in self.instructions:
            if action == "load" and key(what) not in self.defined:
                self.inputs.setdefault(key(what), what)
            elif action == "store" and what:
                self.defined.add(key(what))
        for action, what, count in self.instructions:
            if action == "call":
                self._function(what, count)

    def run(self, values: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
        """The result, and everything that has a name by then."""
        self._check_given(values)
        known = {**CONSTANTS, **values}
        stack: list[Any] = []
        for action, what, count in self.instructions:
            operands = [stack.pop() for _ in range(count)][::-1]
            if action == "number":
                result = what
            elif action == "load":
                result = known[key(what)]
            elif action == "store":
                result = operands[0]
                if what:
                    result = known[key(what)] = _named(result, what)
            elif action == "list":
                if len(set(map(shape_of, operands))) > 1:
                    raise FormulaError("the rows of a matrix must be equally long")
                result = ops.stack(operands)
            else:
                function = self._function(what, count) if action == "call" else _OPERATORS[what]
                result = function(*operands)
            if len(shape_of(result)) > 2 or math.prod(shape_of(result)) > MAX_ENTRIES:
                raise FormulaError(
                    f"an array of shape {shape_of(result)} is too large: the limit is a matrix of "
                    f"{MAX_ENTRIES:,} entries"
                )
            stack.append(result)
        return stack[-1], known

    def _function(self, name: str, count: int) -> Callable[..., Any]:
        usual = _ALIASES.get(name.lower(), name.lower()) if name != "Σ" else "sum"
        if (usual, count) in FUNCTIONS:
            return FUNCTIONS[usual, count]
        if counts := [str(n) for known, n in FUNCTIONS if known == usual]:
            raise FormulaError(
                f"{name} takes {' or '.join(counts)} argument(s), but got {count}: "
                "a comma separates arguments, and a decimal is written 1.5"
            )
        import difflib

        near = difflib.get_close_matches(usual, [known for known, _ in FUNCTIONS], 1, 0.75)
        is_variable = key(name) in self.inputs.keys() | self.defined
        advice = f"did you mean {near[0]}?" if near and not is_variable else None
        raise FormulaError(
            f"unknown function {name:.40}: {advice or f'for a product, write {name:.40}*(...)'}"
        )

    def _check_given(self, values: Mapping[str, Any]) -> None:
        missing = [name for k, name in self.inputs.items() if k not in {*values, *CONSTANTS}]
        if not missing:
            return
        advice = f"add {missing[0]:.40}=1, say"
        if len(missing[0]) < 4 and set(missing[0]) <= set(values):
            advice = f"for a product, write {'*'.join(missing[0])}"
        elif missing[0] == "T":
            advice += ", or write W.T for a transpose"
        raise FormulaError(f"no value for {', '.join(missing):.200}: {advice}")


def _named(result: Any, name: str) -> Value:
    """`result` as a Value with this label. One that has a label already keeps it."""
    if not isinstance(result, Value):
        return Value(result, label=name)
    result.label = result.label or name
    return result


def read_values(text: str, formula: Formula) -> dict[str, Value]:
    """`w=-3 x=[1, 2]` as leaves for `formula`, under their keys."""
    values: dict[str, Value] = {}
    for name, typed in assignments(text):
        if key(name) in values:
            raise FormulaError(f"{name} is given two values")
        if key(name) in formula.defined - formula.inputs.keys():
            raise FormulaError(f"{name} is given a value, but the formula computes it")
        try:
            number = Formula(typed)
            if unknown := number.inputs.keys() - CONSTANTS.keys():
                raise FormulaError(f"{min(unknown):.40} is not a number")
            data = number.run({})[0]
        except GradwalkError as error:
            raise FormulaError(f"the value of {name}: {error}") from error
        values[key(name)] = Value(data, label=formula.inputs.get(key(name), name))
    return values
