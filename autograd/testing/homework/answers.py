"""Read what a student hands in: what each line is for, its numbers, and their digits."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from autograd.engine.value import Value
from autograd.errors import DataError, GradwalkError
from autograd.notation.dialects import Text
from autograd.notation.numerals import Array, Data
from autograd.notation.tree import numbers as printed
from autograd.teach.typed import FormulaError, key, read_left_side, read_values
from autograd.teach.typed.names import BREAK
from autograd.teach.typed.spelling import plain

Answers = str | Mapping[str, object] | Mapping[Value, object]

FINEST = 1e-6  # relative: float32 holds no more, nor does a sum in another order always
DIGITS = 6  # that are shown of a number that is not the student's own text
_DOT = re.compile(r"\u0307|\\dot\b|(?:[._]?dot|[._]tangent)$")  # marks a tangent: ẋ, x_dot
_NUMERAL = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_TIMES_TEN = re.compile(r"(?<=\d) *[×x*·] *10 *(?:\^|\*\*) *[({]?([-+]?\d+)[)}]?")
_NEXT_ANSWER = re.compile(r"[\n;](?![^=:≈\[]*\]|\s*[\[=≈])|,(?= *[^\s\d,=\[\]-][^,=\[\]]*[=:≈])")
_PRINTED_PAIR = re.compile(r"\[ ?([-−]?\d[\d.e+-]*) ([-−]\d[\d.e+-]*) ?\]")  # as NumPy prints it
_BULLET = re.compile(r"^\s*(?:[-*•]|\(?\w{1,2}[.)])\s+")
_CELLS = re.compile(r"[\t,]")  # as a spreadsheet parts them
_EQUALS = re.compile(r"\+?=|≈|\\approx|:")


class Answer(NamedTuple):
    written: str
    numbers: Array
    error: Array  # how far rounding to the digits that are written can have moved each number


def read_answers(
    answers: Answers, named: Mapping[str, Value], result: Value, variable: str | None
) -> tuple[dict[Value, Answer], list[str]]:
    """The answer for each Value, and what is amiss with those that cannot be used.

    `named` has each Value under its `spelling`. The last answer counts, and `+=` adds to it.
    The answers are gradients of `result` or, in forward mode, tangents by a `variable`.
    """
    bare: dict[Value, Answer] = {}  # `w = 3` may be a value, so `dL/dw = 4` overrides it
    explicit: dict[Value, Answer] = {}
    unread = []
    for left, adds, right in _lines(answers):
        try:
            x = _subject(left, named, result, variable)
            if answer := _read(right):
                given = bare if spelling(str(left)) in named else explicit
                answer = _shaped(answer, x)
                given[x] = _sum(given[x], answer) if adds and x in given else answer
        except GradwalkError as error:
            unread.append(f"{left!s:.60}: {str(error).removeprefix('the value of x: ')}")
    return bare | explicit, unread


def _lines(answers: Answers) -> Iterator[tuple[str | Value, bool, object]]:
    """Each left side, whether `+=` follows it, and its right side."""
    if isinstance(answers, Mapping):
        yield from ((left, False, right) for left, right in answers.items())
    elif isinstance(answers, str):
        for line in filter(str.strip, _NEXT_ANSWER.split(answers.replace("$", ""))):
            left, *rest = (_EQUALS if _EQUALS.search(line) else _CELLS).split(line.strip(), 1)
            yield _BULLET.sub("", left).strip(), "+=" in line, "".join(rest)
    else:
        raise DataError(
            'the answers are text, such as "dL/dw = 4", or a dict such as {"w": 4}; '
            f"got {type(answers).__name__}"
        )


def shown(x: Data) -> str:
    return Text().formula(printed(x, DIGITS))


def spelling(name: str) -> str:
    """What all the spellings of one name have in common."""
    try:
        name = key(re.sub(rf"[\s{BREAK}]", "", plain(name)))
    except FormulaError:
        return name
    return re.sub(r"\^[{(\[](\w+)[\]})]", r"^\1", name)  # a layer's number, as in W¹ or W^[1]


def _subject(
    left: str | Value, named: Mapping[str, Value], result: Value, variable: str | None
) -> Value:
    """The Value whose gradient, or tangent, `left` is."""
    noun = "gradient" if variable is None else "tangent"
    if isinstance(left, Value):
        if left not in named.values():
            raise DataError(f"this Value has no {noun} here")
        return left
    if spelling(left := str(left)) in named:
        return named[spelling(left)]
    if variable is None:
        of, name = _derivative(left, [*named])
        if name in named and named.get(of, result) is not result:
            raise DataError("it is a local derivative, not a gradient of the result")
    elif _DOT.search(dotted := unicodedata.normalize("NFKD", left)):
        name = spelling(re.sub(r"^\s*(?:\((.*)\)|\{(.*)\})", r"\1\2", _DOT.sub("", dotted)))
    else:
        of, wrt = _derivative(left, [*named, spelling(variable)])
        if of and wrt not in ("", spelling(variable)):
            raise DataError(f"the tangents of this exercise are derivatives by {variable}")
        name = of or wrt  # dv, like v′, is the tangent of v
    if name not in named:
        raise DataError(f"it names no {noun} of this exercise")
    return named[name]


def _derivative(left: str, names: list[str]) -> tuple[str, str]:
    """The `spelling` of what is differentiated, and of what by. Each is empty if it is not said."""
    # A name such as w[0], 0.weight or a − t is no name in a formula, so another stands in for it.
    spelt = spelling(left)
    odd = sorted((x for x in names if not x.isidentifier() and x in spelt), key=len, reverse=True)
    if odd:
        any_odd = "|".join(map(re.escape, odd))
        left = re.sub(rf"\(({any_odd})\)|{any_odd}", lambda m: f"Ω{odd.index(m[1] or m[0])}", spelt)
    meant = {f"Ω{i}": name for i, name in enumerate(odd)}
    sides = read_left_side(plain(left).replace(BREAK, "").strip(), {*names, *meant})
    of, wrt = (meant.get(side, side) for side in map(spelling, sides))
    return of, wrt


def _read(given: object) -> Answer | None:
    """The last side, so the 6 of `2 × 3 = 6`. None if it is left blank."""
    if isinstance(given, Value):
        given = given.raw
    if isinstance(given, (np.ndarray, np.generic)):
        given = given.tolist()
    written = " ".join(_EQUALS.split(str(given))[-1].split())
    if given is None or not written.strip("_?-— "):
        return None
    text = _TIMES_TEN.sub(r"e\1", plain(_PRINTED_PAIR.sub(r"[\1, \2]", written))).rstrip(",")
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
        raise DataError(f"the comma in {text} could mark thousands or decimals")
    text = re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", text)
    (value,) = read_values(f"x={text}").values()
    numbers, numerals = np.array(value.raw, float), _NUMERAL.findall(text)
    error = FINEST * np.abs(numbers)
    if len(numerals) == numbers.size and "ᵀ" not in text:  # and otherwise it is exact, like 1/3
        error = np.maximum(error, np.reshape([_rounding(x) for x in numerals], numbers.shape))
    return Answer(written if isinstance(given, str) else shown(numbers), numbers, error)


def _rounding(numeral: str) -> float:
    """Half a unit of the last digit. 0 is exact and 2 means 2.0, or else 2 would pass for 2.4."""
    number = Decimal(numeral)
    last = int(number.as_tuple().exponent) - (len(numeral) == 1)
    return float(f"0.5e{last}") if number and last < 300 else 0.0


def _shaped(answer: Answer, x: Value) -> Answer:
    """On paper, a vector may be a row or a column."""
    if np.squeeze(answer.numbers).shape != np.squeeze(x.raw).shape:
        return answer
    return Answer(answer.written, answer.numbers.reshape(x.shape), answer.error.reshape(x.shape))


def _sum(first: Answer, second: Answer) -> Answer:
    if first.numbers.shape != second.numbers.shape:
        raise DataError("its contributions differ in shape")
    written = f"{first.written} + {second.written}"
    return Answer(written, first.numbers + second.numbers, first.error + second.error)
