"""Say why a formula cannot be read. Where there are two readings, give both."""

import re
from collections.abc import Set

from autograd.teach.typed.functions import built_in
from autograd.teach.typed.names import SYMBOL, key
from autograd.teach.typed.syntax import FormulaError
from autograd.teach.typed.tokens import Cursor

_REASONS = {
    **dict.fromkeys(")]}", "closes a bracket that was never opened"),
    ",": "is out of place: put ';' between formulas, and a vector in [ ]",
    "=": "must follow one name, once, as in z = w*x + b; the only options are axis and keepdims",
    "'": "must follow a function, as in σ'(x); a transpose is written W.T",
    "∂": "can only be on the left of a claim: write the derivative out",
    "∇": "can only be on the left of a claim: write the derivative out",
}


def ambiguous(typed: str, *readings: str) -> FormulaError:
    return FormulaError(f"{typed} is ambiguous: write {' or '.join(readings)}")


def unexpected(cursor: Cursor) -> FormulaError:
    before, token, after = (cursor.peek(i) for i in (-1, 0, 1))
    left, text = before.text[:40], token.text[:40]
    if text == "," and before.kind == after.kind == "number":
        right = after.text[:40]
        thousands = f"{left}{right} for thousands, " if len(right) == 3 else ""
        return FormulaError(
            f"{left},{right} has a comma in it: write {thousands}{left}.{right} for a decimal, "
            f"or [{left}, {right}] for a vector"
        )
    if token.kind == "number":  # pasting flattens powers, subscripts and fractions alike
        return FormulaError(
            f"a sign is missing between {left!r} and {text!r}: write * for a product, ^ for a "
            "power, / for a fraction, _ for a subscript, or a comma between entries"
        )
    return FormulaError(f"{text!r} {_REASONS.get(text, 'has no meaning in a formula')}")


def missing_operand(cursor: Cursor) -> FormulaError:
    text = cursor.peek().text
    if text and text not in ";,)]}**/@·×⊙^":
        return unexpected(cursor)
    place = f"before {text!r}" if text else "at the end"
    return FormulaError(f"a number or a name is missing {place}")


def unclosed(cursor: Cursor, opener: str, closer: str) -> FormulaError:
    if cursor.peek().text in ("", ";", ")", "]", "}"):
        return FormulaError(f"a {opener!r} is never closed: add {closer!r}")
    return unexpected(cursor)


def no_value(missing: list[str], given: Set[str], defined: Set[str]) -> FormulaError:
    """A name with no value is often no variable at all, so say what else it may have been."""
    name = missing[0][:40]
    letters = re.findall(SYMBOL, name)
    function = next((name[:n] for n in range(len(name), 0, -1) if built_in(name[:n])), "")
    stem, index = (re.findall(r"^(\D+?)(_\w|\d)$", name) or [("", "")])[0]
    if key(name) in defined:
        other = "define it before it is used"
    elif function and not name[len(function) :][:1].isalpha():
        other = f"for the function, put its argument in brackets, as in {function}(...)"
    elif key(stem) in given:
        other = f"the first entry of a vector is {stem}[0]"
        other += f", and a power is {stem}^{index}" if index.isdigit() else ""
    elif not given & set(map(key, letters)) or not 1 < len(letters) < 4 or "^" in name:
        other = ""
    elif "T" in letters[1:]:
        other = f"with a transpose, write {name.replace('T', '^T ').strip()}"
    elif "e" in letters:
        other = "write a power of e as e^(...), and a product with *"
    else:
        other = f"for a product, give values to {', '.join(letters)}"
    advice = f"if it is a variable, add {name}=...; or, {other}" if other else f"add {name}=..."
    return FormulaError(f"no value for {', '.join(missing):.200}: {advice}")
