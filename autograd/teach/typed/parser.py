"""The grammar, by recursive descent: each method reads one level of precedence, loosest first."""

import itertools
import re
from collections.abc import Mapping, Set
from typing import Any

from autograd.teach.typed import calls, refusals
from autograd.teach.typed.functions import (
    built_in,
)
from autograd.teach.typed.names import key
from autograd.teach.typed.operators import COMPARISONS, IMPLIED, IMPLIED_ENTRYWISE
from autograd.teach.typed.refusals import ambiguous
from autograd.teach.typed.syntax import FormulaError, Instruction, Statement, check_nesting
from autograd.teach.typed.tokens import BRACKETS, Cursor, tokens

_SQUARED = [Instruction("number", 2.0), Instruction("operator", "^", 2)]


class Parser(Cursor):
    """Reads the right side of one statement.

    `variables` are the names that have been given a value or defined, and `likely` those that only
    look like variables. `functions` are the user's own. All are by key.
    """

    def __init__(
        self, text: str, variables: Set[str], likely: Set[str], functions: Mapping[str, Statement]
    ) -> None:
        self.variables, self.functions = variables, functions
        self.known = {*variables, *likely, *functions}
        summed = re.findall(r"[Σ∏]_\{?(\w)", text)
        indexed = {form.format(x, i) for x in self.known for i in summed for form in calls.INDEXED}
        super().__init__(tokens(text, self.known | indexed))
        self.steps: list[Instruction] = []
        self.depth = 0
        self.fence = ""  # the | or ‖ that is open, and so cannot start a factor
        self.index: str | None = None  # of the Σ that is open: "" if it has none
        self.uses_index = False

    def parse(self) -> list[Instruction]:
        self.expression()
        if self.peek().kind != "end":
            raise refusals.unexpected(self)
        return self.steps

    def emit(self, action: str, what: Any = None, operands: int = 0) -> None:
        self.steps.append(Instruction(action, what, operands))

    def expression(self) -> None:
        """A sum, a comparison of two, or Python's `a if condition else b`."""
        start = len(self.steps)
        self.sum()
        if sign := self.take(*COMPARISONS):
            self.sum()
            self.emit("operator", sign, 2)
        if self.take("if"):
            self.depth += 1
            chosen, self.steps = self.steps[start:], self.steps[:start]
            self.expression()
            if not self.take("else"):
                raise FormulaError("an 'if' needs its 'else', as in x if x > 0 else 0")
            self.steps += chosen
            self.expression()
            self.emit("call", "where", 3)
            self.depth -= 1

    def sum(self) -> None:
        self.product()
        while sign := self.take("+", "-"):
            self.product()
            self.emit("operator", sign, 2)

    def product(self) -> None:
        start, slash = self.at, None
        self.factor()
        while True:
            middle = self.at
            if sign := self.take("*", "/", "@", "·", "×", "⊙"):
                slash = middle if sign == "/" else None
                self.factor()
                self.emit("operator", "⊙" if self.index and sign in "·×" else sign, 2)
            elif self.starts_factor():
                is_complement = re.match(r"[(\[{] 1 - ", self.ahead(3))
                is_entrywise = is_complement or self.starts_function() or self.index is not None
                self.factor()
                self.check_implied(start, slash, middle)
                slash = None
                self.emit("operator", IMPLIED_ENTRYWISE if is_entrywise else IMPLIED, 2)
            else:
                return

    def starts_factor(self) -> bool:
        """Whether a product is implied here. Not before a number: `x 2` may have been x²."""
        kind, text, _ = self.peek()
        is_indicator = text == "1" and self.peek(1).text in ("{", "[")
        opens = text in (*BRACKETS, "√", "|", "‖") and text != self.fence
        return kind in ("name", "sum") or opens or is_indicator

    def starts_function(self) -> bool:
        kind, text, _ = self.peek()
        is_built_in = built_in(text) or text.startswith("log_")
        is_function = key(text) in self.functions or (is_built_in and key(text) not in self.known)
        return kind == "sum" or bool(is_function)

    def check_implied(self, start: int, slash: int | None, middle: int) -> None:
        """Refuse the factor just read, from `middle` on, if people differ on what it means."""
        first = self.tokens[middle]
        if (
            first.spaced
            and re.fullmatch(r"\([\d.]+\)", self.since(middle))
            and not self.peek().text
        ):
            raise FormulaError(
                f"{self.since(middle)} at the end is ambiguous: remove it if it numbers the "
                "equation, or write * before it"
            )
        if slash is None or first.kind == "sum" or first.text == "sum":
            return
        above, below, after = self.since(start, slash), self.since(slash + 1, middle), first.text
        is_fraction = self.tokens[slash - 1].kind == "number" and below.isdigit()
        if is_fraction and (first.spaced or (after in "(|‖" and self.steps[-2:] == _SQUARED)):
            return  # 1/2 x, and 1/2(y - t)^2
        after = self.since(middle)
        raise ambiguous(
            self.since(start), f"({above}/{below}) {after}", f"{above}/({below} {after})"
        )

    def factor(self, is_exponent: bool = False) -> None:
        """Signs, an atom, and all that follows it closely. A power binds to the right."""
        check_nesting(self.depth)
        self.depth += 1
        start = self.at
        if sign := self.take("-", "+"):
            self.factor(is_exponent)
            if sign == "-":
                self.emit("operator", "negative", 1)
        else:
            self.atom()
            while self.suffix(start, is_exponent):
                pass
        self.depth -= 1

    def suffix(self, start: int, is_exponent: bool) -> bool:
        if sign := self.take("^", "**"):
            self.exponent(start)
            self.emit("operator", sign, 2)
        elif sign := self.take(".T") or (None if is_exponent else self.take("ᵀ")):
            is_column = self.steps[-1].action == "list"  # as [1, 2]ᵀ is, on one line of a book
            self.emit("operator", ".T" if is_column else sign, 1)
        elif self.steps[-1].action != "number" and self.starts_index():
            while self.take("[", ","):
                self.expression()
                self.emit("operator", "entry", 2)
            self.advance()
        elif re.fullmatch(r"\. \w+ \( ", self.ahead(3)):
            name = self.peek(1).text
            self.at += 3
            if not (function := built_in(name)):
                raise FormulaError(f"the method .{name:.40}() has no meaning in a formula")
            calls.apply(self, function, 1 if self.take(")") else 1 + self.items("("))
        else:
            return False
        return True

    def starts_index(self) -> bool:
        """x[0] or A[0, 1], as in NumPy. But A[0, 1]ᵀ is a product."""
        pattern = r"\[ (- )?\d+ (, (- )?\d+ )?\] (?!ᵀ)"
        return not self.peek().spaced and bool(re.match(pattern, self.ahead(8)))

    def exponent(self, start: int) -> None:
        base, middle = self.since(start, self.at - 1), self.at
        is_signed = self.peek().text in ("-", "+")
        if is_signed and self.peek(1).spaced and not self.peek(-1).spaced and base != "e":
            raise FormulaError(
                f"{base}^ before a sign is ambiguous: write {base}_hat for a hat, or put the "
                "exponent in brackets"
            )
        self.factor(is_exponent=True)
        last, following = self.peek(-1), self.peek()
        if last.kind == "sign" or following.spaced or not self.starts_factor():
            return
        is_exponential = base == "e" or base[0].isdigit()
        if last.kind == "number" and not is_exponential:
            return  # x^2y
        if last.kind == "name" and following.kind != "name" and not is_signed:
            return  # e^x(x + 1)
        power = self.since(middle)
        self.factor()
        rest = self.since(middle).removeprefix(power)
        raise ambiguous(self.since(start), f"{base}^({power} {rest})", f"({base}^{power}) {rest}")

    def atom(self) -> None:
        kind, text, _ = self.peek()
        if kind == "number":
            self.emit("number", float(self.advance().text))
        elif kind == "name":
            calls.named(self)
        elif kind == "sum":
            calls.summation(self)
        elif self.take("√"):
            calls.bare_argument(self, "√")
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

    def items(self, opener: str) -> int:
        """Read up to the closing bracket, or the end of a row, and count what the commas part."""
        closer = BRACKETS[opener]
        outer, self.fence = self.fence, ""
        count = 1
        self.expression()
        while self.take(",", ";" if opener == "(" else ",") and self.peek().text != closer:
            self.expression()
            count += 1
        self.fence = outer
        if not self.take(closer, ";"):
            raise refusals.unclosed(self, opener, closer)
        return count
