"""What the operators of a formula work on: numbers, names, calls, sums and brackets."""

import itertools
import re

from autograd.teach.typed import refusals
from autograd.teach.typed.functions import TRIGONOMETRIC, built_in, unknown_function
from autograd.teach.typed.grammar import INDEXED, Grammar
from autograd.teach.typed.names import BREAK, key
from autograd.teach.typed.operators import IMPLIED
from autograd.teach.typed.refusals import ambiguous
from autograd.teach.typed.syntax import FormulaError, Instruction
from autograd.teach.typed.tokens import BRACKETS

_FUNCTION_POWER = re.compile(r"\^ (?:[({] (- [0-9]+|\w+) [)}]|(- [0-9]+|\w+)) ")  # as in sin²x
_LIMITS = re.compile(r"(?:_\{?(\w)(?:=([01]))?\}?(?:\^\{?(\d+|[A-Za-z])(-1)?\}?)?)?")


class Parser(Grammar):
    def atom(self) -> None:
        kind, text, _ = self.peek()
        if kind == "number":
            self.emit("number", float(self.advance().text))
        elif kind == "name":
            self.named()
        elif kind == "sum":
            self.summation()
        elif self.take("√"):
            self.bare_argument("√")
            self.emit("call", "sqrt", 1)
        elif text == "[":
            self.square_brackets()
        elif self.take("(", "{"):
            self.enclosed(text, BRACKETS[text])
        elif self.take("|", "‖"):
            self.fenced(text)
        else:
            raise refusals.missing_operand(self)

    def enclosed(self, opener: str, closer: str) -> None:
        outer, self.fence = self.fence, closer
        self.expression()
        if opener == "{" and self.take("="):  # the indicator 1{y = k}
            self.sum()
            self.emit("operator", "==", 2)
        self.fence = outer
        if not self.take(closer):
            raise refusals.unclosed(self, opener, closer)

    def fenced(self, fence: str) -> None:
        """|x|, ‖x‖ or ||x||, but also ||x| - 1|."""
        bars = (i for i in range(1, len(self.tokens) - self.at) if self.peek(i).text == "|")
        is_double = self.peek().text == "|" == fence and self.peek(next(bars, 0) + 1).text == "|"
        self.at += is_double
        self.enclosed(fence, fence)
        if is_double and not self.take("|"):
            raise refusals.unclosed(self, "||", "||")
        if self.take("_1"):
            self.steps += [Instruction("call", "abs", 1), Instruction("call", "sum", 1)]
        elif self.take("_inf"):
            self.emit("call", "norm_inf", 1)
        elif self.take("_2", "_F") or is_double or fence == "‖":
            self.emit("call", "norm", 1)
        else:
            self.emit("call", "abs", 1)

    def square_brackets(self) -> None:
        """A vector or a matrix; or, around one formula, brackets like any others."""
        start = self.at
        self.advance()
        count = self.items("[")
        if self.peek(-1).text == ";":
            return self.rows(count)
        typed = self.since(start)
        if re.fullmatch(r"\[ *[\w.]+( +[\w.]+)+ *\]", typed) and self.steps[-1].what == IMPLIED:
            raise FormulaError(f"{typed} is ambiguous: put commas between entries, or write *")
        is_row = start and self.tokens[start - 1].text in "[," and self.peek().text in ("]", ",")
        holds_a_row = self.steps[-1].action == "list"
        if count > 1 or is_row or holds_a_row or self.peek(-2).text == ",":
            self.emit("list", None, count)

    def rows(self, length: int) -> None:
        """The rest of [1, 2; 3, 4], or of the vector [1; 2], after a first row of this length."""
        for count in itertools.count(1):
            if length > 1:
                self.emit("list", None, length)
            if self.peek(-1).text == "]":
                return self.emit("list", None, count)
            if self.items("[") != length:
                raise FormulaError("the rows of a matrix must be equally long")

    def named(self) -> None:
        """A variable, or a function with its argument."""
        name = self.advance().text
        own, is_variable = self.functions.get(key(name)), key(name) in self.variables
        base = re.fullmatch(r"log(?:_(\w+)|(\d+))", name)
        function = own or built_in(name) or (base and "log")
        if not function:
            return self.variable(name)
        start = self.at
        is_derivative = self.take("'")
        if power := _FUNCTION_POWER.match(self.ahead(5)):
            self.at += power[0].count(" ")
        opener = self.peek().text if self.peek().text in BRACKETS else None
        is_letter = own or key(name) == "σ"  # which may name a number as well as a function
        has_argument = self.starts_factor() or self.peek().kind == "number"
        if (not opener and (is_letter or is_variable or not has_argument)) or (
            is_letter and self.ahead(5) == f"( 1 - {name} ) "  # as in σ(1 - σ)
        ):
            self.at = start
            return self.emit("load", name)
        if is_letter and is_variable and not own and self.peek(2).text != ")":
            raise ambiguous(
                f"{name}(...), with a variable {name},", f"{name}*(...)", "sigmoid(...)"
            )
        if opener == "[" and not own:
            self.square_brackets()
            count = 1
        elif opener:
            count = self.items(self.advance().text)
        else:
            count = self.bare_argument(name)
        exponent = "".join(filter(None, power.groups())).replace(" ", "") if power else ""
        if exponent == "-1":
            if function not in TRIGONOMETRIC:
                raise ambiguous(f"{name}^-1", f"1/{name}(...)", "the inverse's own formula")
            function, exponent = f"arc{function}", ""
        self.apply(function, count, "derivative" if is_derivative else "call")
        if base and not own and not built_in(name):
            self.number_or_name(base[1] or base[2])
            self.emit("call", "log", 1)
            self.emit("operator", "/", 2)
        if exponent:
            self.number_or_name(exponent)
            self.emit("operator", "^", 2)

    def number_or_name(self, text: str) -> None:
        """What stands above or below a function or a Σ, as the 2 of sin²x and of log₂x."""
        if re.fullmatch(r"-?[0-9]+", text):
            return self.emit("number", float(text))
        self.emit("load", text)

    def bare_argument(self, function: str) -> int:
        """An argument with no brackets, as in sin 2x. It ends before the next function."""
        start = self.at
        self.factor()
        if self.tokens[start].text in BRACKETS:
            return 1
        while self.starts_factor() and not self.starts_function():
            following, middle = self.peek(), self.at
            if following.spaced and (following.kind != "name" or function == "√"):
                break
            is_close = not following.spaced or self.peek(-1).kind == "number"
            self.factor()
            if function == "√" or following.kind != "name" or not is_close:
                first, rest = self.since(start, middle), self.since(middle)
                readings = f"{function}({first} {rest})", f"{function}({first}) {rest}"
                raise ambiguous(f"{function} {self.since(start)}", *readings)
            self.emit("operator", IMPLIED, 2)
        is_halved = self.peek().text == "/" and self.peek(1).kind == "number"
        if is_halved and not self.peek().spaced and function != "√":
            first, rest = self.since(start), self.peek(1).text
            readings = f"{function}({first}/{rest})", f"{function}({first})/{rest}"
            raise ambiguous(f"{function} {first}/{rest}", *readings)
        return 1

    def variable(self, name: str) -> None:
        is_glued = not self.peek().spaced and not self.peek(1).spaced
        if name == "e" and name not in self.variables and self.peek().text == "-" and is_glued:
            raise FormulaError(
                "e- is ambiguous, since pasting drops powers: write e^(-...) for a power, or put "
                "spaces around the minus"
            )
        if self.peek().text == "(" and not self.peek().spaced:
            is_one_letter = len(key(name).rstrip("0123456789")) == 1 and name not in "fghφ"
            if key(name) not in self.variables and not is_one_letter:
                others = (x.text == name for x in self.tokens if x is not self.peek(-1))
                if not any(others) or self.peek(2).text == ")":
                    raise unknown_function(name)
            if self.peek(1).kind == "name" and self.peek(2).text == ")":
                inside = self.peek(1).text
                raise FormulaError(
                    f"{name}({inside}) is ambiguous: write {name}*{inside} for a product, or "
                    f"define the function first, as in {name}({inside}) = ..."
                )
        if self.index and key(name) not in self.variables:
            for form in INDEXED:
                whole = name.removesuffix(form.format("", self.index))
                if whole != name:
                    self.uses_index = True
                    self.steps += [Instruction("load", whole), Instruction("entries", None, 1)]
                    return
        self.emit("load", name)

    def summation(self) -> None:
        """Σ takes the whole term after it. Under Σ_i, x_i stands for all the entries of x."""
        sign = self.advance().text
        limits = _LIMITS.fullmatch(re.sub(f"[ {BREAK}]", "", sign[1:]))
        if not limits:
            raise FormulaError(f"{sign:.40} must run over whole vectors, as in Σ_i x_i")
        outer = self.index, self.uses_index
        self.index, self.uses_index = limits[1] or "", False
        self.product()
        if self.index and not self.uses_index:
            raise FormulaError(
                f"nothing under {sign:.40} is an entry of a vector: write x_{self.index}, and give "
                "x as in x=[1,2]"
            )
        if limits[3] and (limits[3].isdigit() or key(limits[3]) in self.variables):
            self.number_or_name(limits[3])
            self.emit("entries", 1 - int(limits[2] or 1) + int(limits[4] or 0), 2)
        self.index, self.uses_index = outer
        self.emit("call", "sum" if sign[0] == "Σ" else "prod", 1)
