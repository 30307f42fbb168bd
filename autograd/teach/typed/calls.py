"""The part of the grammar that begins with a name: a variable, a function, or a Σ."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from autograd.teach.typed.functions import (
    TRIGONOMETRIC,
    built_in,
    check_arguments,
    unknown_function,
)
from autograd.teach.typed.names import BREAK, key
from autograd.teach.typed.operators import IMPLIED
from autograd.teach.typed.refusals import ambiguous
from autograd.teach.typed.syntax import FormulaError, Instruction, Statement
from autograd.teach.typed.tokens import BRACKETS

if TYPE_CHECKING:
    from autograd.teach.typed.parser import Parser

INDEXED = ("{}_{}", "{}^[{}]")  # x_i, and the x^{(i)} of a training example
_FUNCTION_POWER = re.compile(r"\^ (?:[({] (- [0-9]+|\w+) [)}]|(- [0-9]+|\w+)) ")  # as in sin²x
_LIMITS = re.compile(r"(?:_\{?(\w)(?:=([01]))?\}?(?:\^\{?(?:(\d+)|[A-Za-z](?:-1)?)\}?)?)?")


def named(parser: Parser) -> None:
    """A variable, or a function with its argument."""
    name = parser.advance().text
    own, is_variable = parser.functions.get(key(name)), key(name) in parser.variables
    base = re.fullmatch(r"log(?:_(\w+)|(\d+))", name)
    function = own or built_in(name) or (base and "log")
    if not function:
        return _variable(parser, name)
    start = parser.at
    is_derivative = parser.take("'")
    if power := _FUNCTION_POWER.match(parser.ahead(5)):
        parser.at += power[0].count(" ")
    opener = parser.peek().text if parser.peek().text in BRACKETS else None
    is_letter = own or key(name) == "σ"  # which may name a number as well as a function
    has_argument = parser.starts_factor() or parser.peek().kind == "number"
    if (not opener and (is_letter or is_variable or not has_argument)) or (
        is_letter and parser.ahead(5) == f"( 1 - {name} ) "  # as in σ(1 - σ)
    ):
        parser.at = start
        return parser.emit("load", name)
    if is_letter and is_variable and not own and parser.peek(2).text != ")":
        raise ambiguous(f"{name}(...), with a variable {name},", f"{name}*(...)", "sigmoid(...)")
    if opener == "[" and not own:
        parser.square_brackets()
        count = 1
    elif opener:
        count = parser.items(parser.advance().text)
    else:
        count = bare_argument(parser, name)
    exponent = "".join(filter(None, power.groups())).replace(" ", "") if power else ""
    if exponent == "-1":
        if function not in TRIGONOMETRIC:
            raise ambiguous(f"{name}^-1", f"1/{name}(...)", "the inverse's own formula")
        function, exponent = f"arc{function}", ""
    apply(parser, function, count, "derivative" if is_derivative else "call")
    if base and not own and not built_in(name):
        parser.steps += [
            _literal(base[1] or base[2]),
            Instruction("call", "log", 1),
            Instruction("operator", "/", 2),
        ]
    if exponent:
        parser.steps += [_literal(exponent), Instruction("operator", "^", 2)]


def _literal(text: str) -> Instruction:
    return (
        Instruction("number", float(text))
        if re.fullmatch(r"-?[0-9]+", text)
        else Instruction("load", text)
    )


def apply(parser: Parser, function: str | Statement, count: int, action: str = "call") -> None:
    if isinstance(function, str):
        check_arguments(function, count)
    elif count != len(function.parameters):
        raise FormulaError(
            f"{function.name} takes {len(function.parameters)} argument(s), but got {count}"
        )
    if action == "derivative" and count > 1:
        raise FormulaError("a prime is ambiguous on a function of several arguments")
    parser.emit(action, function, count)


def bare_argument(parser: Parser, function: str) -> int:
    """An argument with no brackets, as in sin 2x. It ends before the next function."""
    start = parser.at
    parser.factor()
    if parser.tokens[start].text in BRACKETS:
        return 1
    while parser.starts_factor() and not parser.starts_function():
        following, middle = parser.peek(), parser.at
        if following.spaced and (following.kind != "name" or function == "√"):
            break
        is_close = not following.spaced or parser.peek(-1).kind == "number"
        parser.factor()
        if function == "√" or following.kind != "name" or not is_close:
            first, rest = parser.since(start, middle), parser.since(middle)
            readings = f"{function}({first} {rest})", f"{function}({first}) {rest}"
            raise ambiguous(f"{function} {parser.since(start)}", *readings)
        parser.emit("operator", IMPLIED, 2)
    is_halved = parser.peek().text == "/" and parser.peek(1).kind == "number"
    if is_halved and not parser.peek().spaced and function != "√":
        first, rest = parser.since(start), parser.peek(1).text
        readings = f"{function}({first}/{rest})", f"{function}({first})/{rest}"
        raise ambiguous(f"{function} {first}/{rest}", *readings)
    return 1


def _variable(parser: Parser, name: str) -> None:
    is_glued = not parser.peek().spaced and not parser.peek(1).spaced
    if name == "e" and name not in parser.variables and parser.peek().text == "-" and is_glued:
        raise FormulaError(
            "e- is ambiguous, since pasting drops powers: write e^(-...) for a power, or put "
            "spaces around the minus"
        )
    if parser.peek().text == "(" and not parser.peek().spaced:
        is_one_letter = len(key(name).rstrip("0123456789")) == 1 and name not in "fghφ"
        if key(name) not in parser.variables and not is_one_letter:
            others = (x.text == name for x in parser.tokens if x is not parser.peek(-1))
            if not any(others) or parser.peek(2).text == ")":
                raise unknown_function(name)
        if parser.peek(1).kind == "name" and parser.peek(2).text == ")":
            inside = parser.peek(1).text
            raise FormulaError(
                f"{name}({inside}) is ambiguous: write {name}*{inside} for a product, or "
                f"define the function first, as in {name}({inside}) = ..."
            )
    if parser.index and key(name) not in parser.variables:
        for form in INDEXED:
            whole = name.removesuffix(form.format("", parser.index))
            if whole != name:
                parser.uses_index = True
                parser.steps += [Instruction("load", whole), Instruction("entries", None, 1)]
                return
    parser.emit("load", name)


def summation(parser: Parser) -> None:
    """Σ takes the whole term after it. Under Σ_i, x_i stands for all the entries of x."""
    sign = parser.advance().text
    limits = _LIMITS.fullmatch(re.sub(f"[ {BREAK}]", "", sign[1:]))
    if not limits:
        raise FormulaError(f"{sign:.40} must run over whole vectors, as in Σ_i x_i")
    outer = parser.index, parser.uses_index
    parser.index, parser.uses_index = limits[1] or "", False
    parser.product()
    if parser.index and not parser.uses_index:
        raise FormulaError(
            f"nothing under {sign:.40} is an entry of a vector: write x_{parser.index}, and give "
            "x as in x=[1,2]"
        )
    if limits[3]:
        parser.emit("entries", int(limits[3][:9]) + 1 - int(limits[2] or 1), 1)
    parser.index, parser.uses_index = outer
    parser.emit("call", "sum" if sign[0] == "Σ" else "prod", 1)
