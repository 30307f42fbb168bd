"""Read a claimed derivative. Its left side says of what, and with respect to what."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import NamedTuple

from autograd.teach.typed import shown
from autograd.teach.typed.functions import built_in
from autograd.teach.typed.meaning import Known, TypedFormula
from autograd.teach.typed.names import BREAK, CONSTANTS, NAME, SYMBOL, key
from autograd.teach.typed.operators import Quantity
from autograd.teach.typed.spelling import plain
from autograd.teach.typed.syntax import FormulaError
from autograd.teach.typed.tokens import head, outside_brackets, statements, symbols

_D = "[d∂δ] ?"
_WRT = rf"(?P<wrt>{NAME})"
_OF = r"(?P<of>.*)"
_LEFT_SIDES = [
    rf"{_D}(?P<of>.+)/ ?{_D}{_WRT}(?: ?\([\w, ]*\))?",  # dL/dw, df/dx(x)
    rf"[({{]+ ?{_D}(?P<of>.+)\)/\( ?{_D}{_WRT} ?[)}}]+(?: ?\([\w, ]*\))?",  # as \frac leaves it
    rf"[({{]*{_D}\)?/\(? ?{_D}{_WRT}[)}}]* ?{_OF}",  # d/dx f(x)
    rf"(?:[∇∂D]_|∇(?=\w+ ))(?P<wrt>{NAME}(?= )|{SYMBOL}) ?{_OF}",  # ∇_w L
    rf"(?P<of>{NAME})' ?\( ?{_WRT} ?\)",  # f'(x)
    rf"{_OF}'(?: ?\( ?{NAME}(?:, ?{NAME})* ?\))?",  # y', (x^2)'
    rf"∂ ?(?P<of>{NAME}) ?∂ ?{_WRT}",  # a fraction that lost its line
    rf"∇(?P<wrt>{SYMBOL})(?P<of>[A-Z])",  # ∇wL
    rf"∇ ?(?P<of>{NAME})(?: ?\( ?{_WRT} ?\)| ?\([\w,; ]*\))?",  # ∇J(θ)
]
# As programs name a gradient. These count only if the formula has the variable.
_CODE_NAMES = [
    rf"d(?P<of>\w+?)_?d{_WRT}",
    rf"(?:[dδ∂]|grad)_?{_WRT}",
    rf"{_WRT}(?:[._]grad|_bar|\u0304)",
    rf"(?P<of>{SYMBOL})_{_WRT}",
]
_EQUALS = re.compile(r"(?<!=)=(?!=)(?![^{}]*\})")  # not that of a condition, as in 1{y = k}
_DERIVATIVE = re.compile(r"[d∂][^\s/]+/\(?[d∂]")
_HIGHER = re.compile(r"''|^[({]*[d∂] ?\^")


class TypedClaim(NamedTuple):
    """That the derivative of `of`, with respect to the variable `wrt`, is `right`."""

    formula: TypedFormula
    of: TypedFormula | None  # None for the formula's result
    wrt: str
    right: TypedFormula

    def __str__(self) -> str:
        of = self.of or self.formula
        operations = {**of.operations, **self.right.operations}
        return shown.derivative(of.statements[-1], self.wrt, self.right.statements, operations)

    def sides(
        self, values: Mapping[str, Quantity], nudges: Mapping[str, Quantity]
    ) -> tuple[Quantity, Known]:
        """What is differentiated, and all the names that the right side may use."""
        result, known = self.formula.run(values, nudges)
        return self.of.run(known)[0] if self.of else result, known


def read_claims(
    text: str, claims: Iterable[str], wrt: str | None, given: set[str]
) -> list[TypedClaim]:
    """The `claims` about the formula in `text`. Those with no left side are about `wrt`."""
    lines = statements(plain(text))
    try:
        groups = [group for claim in claims for group in _grouped(statements(plain(claim)))]
    except FormulaError as error:
        raise FormulaError(f"the claim: {error}") from error
    asked = [_left_side(left, _LEFT_SIDES)[1] or wrt or "" for left, _ in groups]
    # With no values to go by, wx is w·x if both letters occur alone. It is also if the claim asks
    # about one of them, unless that occurs alone in a formula that writes its products with *.
    likely = symbols(";".join(line for _, right in groups for line in right)) | {*map(key, asked)}
    formula = TypedFormula(lines, given, likely)
    for name in {*map(key, asked), *(likely - formula.inputs.keys() - formula.defined)}:
        if name not in {*formula.inputs, *formula.defined} or "*" not in text.replace("**", ""):
            runs = [re.findall(SYMBOL, x) for k, x in formula.inputs.items() if _is_run(k, given)]
            likely |= {key(x) for run in runs if name in map(key, run) for x in run}
    formula = TypedFormula(lines, given, likely)
    try:
        if not wrt:
            groups = [part for group in groups for part in _entries(formula, *group, given)]
        return [_claim(formula, left, right, wrt, given) for left, right in groups]
    except FormulaError as error:
        raise FormulaError(f"the claim: {error}") from error


def _is_run(name: str, given: set[str]) -> bool:
    """Whether a name is so short that it may be a product of letters."""
    return name not in given and bool(re.fullmatch(f"(?:{SYMBOL}){{2,3}}", name))


def _grouped(lines: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Each claim's left side, and its right side after the definitions that lead up to it."""
    if not lines:
        raise FormulaError("it is empty")
    definitions: list[str] = []
    for number, line in enumerate(lines, 1):
        if head(line)[0] and number < len(lines):
            definitions.append(line)
            continue
        sides = _EQUALS.split(line)
        left = re.sub(rf"[\s{BREAK}]+", " ", sides.pop(0)).strip() if len(sides) > 1 else ""
        # In dL/dw = dL/dz·dz/dw = a = b, both a and b are claims.
        for right in [*(x for x in sides[:-1] if not _DERIVATIVE.search(x)), sides[-1]]:
            yield left, [*definitions, right]


def _free(formula: TypedFormula, given: set[str]) -> list[str]:
    return [name for k, name in formula.inputs.items() if k in given or k not in CONSTANTS]


def _entries(
    formula: TypedFormula, left: str, right: list[str], given: set[str]
) -> list[tuple[str, list[str]]]:
    """∇f = [2x, 2y] as one claim for each variable. Any other claim stays as it is."""
    vector = re.fullmatch(r"[\[(](.*)[])](?:ᵀ|\^T)?", right[-1].strip(f" {BREAK}"))
    entries = [entry for _, entry in outside_brackets(vector[1])] if vector else []
    name, variables, _ = head(f"{left[1:]}=")
    is_gradient = left.startswith("∇") and name and not name.startswith("_")
    if not is_gradient or len(entries) < 2 or len(variables or _free(formula, given)) < 2:
        return [(left, right)]
    if not variables and key(name) in formula.functions:
        variables = formula.functions[key(name)].parameters
    if not variables:
        variables = sorted(free := _free(formula, given), key=lambda x: (len(key(x)), key(x)))
        stems = {key(x).rstrip("0123456789") for x in free}
        if variables != free and len(stems) > 1 and not stems <= set("xyz"):
            order = ", ".join(free)
            raise FormulaError(f"the order of ∇{name} is ambiguous: write ∇{name}({order:.80})")
    if len(variables) == 1:  # a vector
        return [(left, right)]
    if len(entries) != len(variables):
        raise FormulaError(
            f"∇{name} has one entry for each of {', '.join(variables):.80}, but got {len(entries)}"
        )
    pairs = zip(variables, entries, strict=True)
    return [(f"∂{name}/∂{x}", [*right[:-1], entry]) for x, entry in pairs]


def _left_side(left: str, patterns: list[str]) -> tuple[str | None, str]:
    """What is differentiated (None if `left` fits no pattern), and with respect to what."""
    for pattern in patterns:
        if found := re.fullmatch(pattern, left):
            return found.groupdict().get("of", "").strip(), found.groupdict().get("wrt") or ""
    return None, ""


def read_left_side(left: str, variables: Container[str]) -> tuple[str, str]:
    """What is differentiated, and with respect to what. Each is empty if `left` does not say."""
    of, by = _left_side(left, _LEFT_SIDES)
    if of is None:
        readings = (_left_side(left, [pattern]) for pattern in _CODE_NAMES)
        of, by = next((x for x in readings if key(x[1]) in variables), ("", ""))
        if left and not by and not head(f"{left}=")[0]:
            raise FormulaError(f"{left:.40} is not a derivative: write it as in dL/dw = ...")
    return of or "", by


def _claim(
    formula: TypedFormula, left: str, right: list[str], wrt: str | None, given: set[str]
) -> TypedClaim:
    if _HIGHER.search(left):
        raise FormulaError("only first derivatives are checked: make the first one the formula")
    variables = {*formula.inputs, *formula.defined, *formula.functions}
    of, by = read_left_side(left, variables)
    free = _free(formula, given)
    if not (by := by or wrt or ""):
        if len(free) != 1:
            raise FormulaError(
                f"the formula has {len(free)} variables: make one claim for each, as in "
                "dL/dw = ..., or choose one with --wrt"
            )
        by = free[0]
    if key(by) not in variables:
        raise FormulaError(f"the formula has no variable {by:.40}")
    if (
        key(by) not in formula.inputs
        and sum(key(x.name) == key(by) for x in formula.statements) > 1
    ):
        raise FormulaError(f"{by:.40} is defined more than once: give each its own name")
    claim = TypedClaim(
        formula, _subject(formula, of, by, given), by, TypedFormula(right, given, (), formula)
    )
    for part in filter(None, [claim.of, claim.right]):
        if stray := [
            x for k, x in part.inputs.items() if k not in {*variables, *given, *CONSTANTS}
        ]:
            raise FormulaError(f"it uses {stray[0]:.40}, which is not in the formula")
    return claim


def _subject(formula: TypedFormula, of: str, wrt: str, given: set[str]) -> TypedFormula | None:
    """What a left side differentiates. A name that the formula lacks stands for its result."""
    name, parameters, _ = head(f"{of}=")
    result = formula.statements[-1].name
    if not of or (name and key(name) == key(result)):
        return None
    if key(name) in formula.defined:
        of = name
    elif key(name) in formula.functions:
        of = f"{name}({', '.join(parameters or formula.functions[key(name)].parameters)})"
    elif built_in(name):
        of = f"{name}({', '.join(parameters or [wrt])})"
    elif key(name) in formula.inputs:
        raise FormulaError(f"{name:.40} is an input: name the result, as in L = ..., and use that")
    elif name and len(formula.defined) > 1 and result:
        raise FormulaError(f"the formula defines no {name:.40}: its result is called {result:.40}")
    elif name:
        return None
    return TypedFormula([of], given, (), formula)
