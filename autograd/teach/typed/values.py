"""Read the values and the names that come with a formula."""

import re

from autograd.engine.value import Value
from autograd.errors import GradwalkError
from autograd.teach.typed.meaning import TypedFormula
from autograd.teach.typed.names import BREAK, CONSTANTS, NAME, key
from autograd.teach.typed.spelling import plain
from autograd.teach.typed.syntax import FormulaError

_LAYER = r"\^\(([\w+-]+)\)"  # as in w^(2), which in a name is no power


def read_names(text: str) -> list[str]:
    """`w, θ₁` as names."""
    return re.sub(f"[,{BREAK}]", " ", re.sub(_LAYER, r"^[\1]", plain(text))).split()


def read_values(text: str) -> dict[str, Value]:
    """`w=-3 x = [1, 2], b=1/3` as labelled leaves, under their keys."""
    spelt = re.sub(rf"{_LAYER}(?=\s*=)", r"^[\1]", plain(text))
    stray, *parts = re.split(rf"(?<!\w)({NAME})[\s{BREAK}]*=", spelt)
    if stray.strip(f" {BREAK}"):
        raise FormulaError(
            f"expected a value such as x=2, but got {stray.strip()[:40]!r}: "
            "in a shell, put quotes around a formula that has spaces in it"
        )
    values: dict[str, Value] = {}
    for name, typed in zip(parts[::2], parts[1::2], strict=True):
        if key(name) in values:
            raise FormulaError(f"{name} is given two values")
        try:
            values[key(name)] = _value(typed.strip(f" ,;\n{BREAK}"), name)
        except GradwalkError as error:
            raise FormulaError(f"the value of {name}: {error}") from error
    return values


def _value(typed: str, name: str) -> Value:
    if "[" in typed and (pair := re.search(r"[\d.] +([-+])[\d.]", typed)):
        raise FormulaError(
            f"{typed:.40} is ambiguous: put commas between entries, or spaces on both sides of "
            f"{pair[1]}"
        )
    if "[" in typed and re.search(r"[\w.)] +[\w(]", typed.replace(" ᵀ", "ᵀ")):
        raise FormulaError(f"{typed:.40} is ambiguous: put commas between entries, or write *")
    typed = re.sub(r"^\(([^][()]*,[^][()]*)\)", r"[\1]", typed)  # (1, 2) is a vector
    typed = re.sub(r"^\[([^][,;]+)\]ᵀ?$", r"[\1,]", typed)  # and so is [-1]
    number = TypedFormula([typed] if typed else [])
    if unknown := number.inputs.keys() - CONSTANTS.keys():
        raise FormulaError(f"{min(unknown):.40} is not a number")
    return Value(number.run({})[0], label=name)
