"""The operators, by recursive descent: each method reads one level of precedence, loosest first."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Set

from autograd.teach.typed import refusals
from autograd.teach.typed.functions import ALONG_AXIS, built_in, check_arguments
from autograd.teach.typed.names import key
from autograd.teach.typed.operators import COMPARISONS, IMPLIED, IMPLIED_ENTRYWISE
from autograd.teach.typed.refusals import ambiguous
from autograd.teach.typed.syntax import (
    FormulaError,
    Instruction,
    Statement,
    check_cost,
    check_nesting,
)
from autograd.teach.typed.tokens import BRACKETS, Cursor, Token, tokens

INDEXED = ("{}_{}", "{}^[{}]")  # x_i, and the x^{(i)} of a training example
_PART = r"(?:(?:- )?\d+ |(?:(?:- )?\d+ )?(?:: (?:(?:- )?\d+ )?){1,2})"  # 1, or 1:-1
_INDEX = re.compile(rf"\[ ({_PART}(?:, {_PART})?)\] (?!ᵀ)")
_SQUARED = [Instruction("number", 2.0), Instruction("operator", "^", 2)]


class Grammar(Cursor, ABC):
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
        indexed = {form.format(x, i) for x in self.known for i in summed for form in INDEXED}
        super().__init__(tokens(text, self.known | indexed))
        self.steps: list[Instruction] = []
        self.depth = 0
        self.fence = ""  # the | or ‖ that is open, and so cannot start a factor
        self.index: str | None = None  # of the Σ that is open: "" if it has none
        self.uses_index = False
        self.options: dict[str, int] = {}  # of the call that is about to close

    def parse(self) -> list[Instruction]:
        self.expression()
        if self.peek().kind != "end":
            raise refusals.unexpected(self)
        return self.steps

    def emit(self, action: str, what: object = None, operands: int = 0) -> None:
        self.steps.append(Instruction(action, what, operands))

    def expression(self) -> None:
        """A sum, a comparison of two, or Python's `a if condition else b`."""
        start = len(self.steps)
        self.sum()
        if sign := self.take(*COMPARISONS):
            middle = len(self.steps)
            self.sum()
            between = self.steps[middle:]
            self.emit("operator", sign, 2)
            if sign := self.take(*COMPARISONS):  # 0 < x < 1 is (0 < x)(x < 1)
                self.steps += between
                check_cost(len(self.steps))
                self.sum()
                self.steps += [Instruction("operator", sign, 2), Instruction("operator", "*", 2)]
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
        elif self.steps[-1].action != "number" and (index := self.index_ahead()):
            self.at += index[0].count(" ")
            self.emit("index", tuple(map(_index_part, index[1].replace(" ", "").split(","))), 1)
        elif re.fullmatch(r"\. \w+ \( ", self.ahead(3)):
            name = self.peek(1).text
            self.at += 3
            if not (function := built_in(name)):
                raise FormulaError(f"the method .{name:.40}() has no meaning in a formula")
            if function in ALONG_AXIS and re.match(r"(- )?\d [,)]", self.ahead(3)):
                self.tokens.insert(self.at, Token("option", "axis:"))  # W.max(0), as in NumPy
            is_alone = self.peek().kind == "option" or self.peek().text == ")"
            self.apply(function, self.items("(", count=1) if is_alone else 1 + self.items("("))
        else:
            return False
        return True

    def index_ahead(self) -> re.Match[str] | None:
        """x[0], x[1:] or A[:, 1], as in NumPy. But A[0, 1]ᵀ is a product."""
        return None if self.peek().spaced else _INDEX.match(self.ahead(20))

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

    @abstractmethod
    def atom(self) -> None:
        """Read a number, a name, a call, or something in brackets."""

    def apply(self, function: str | Statement, count: int, action: str = "call") -> None:
        options, self.options = self.options, {}
        if isinstance(function, str):
            check_arguments(function, count, options)
        elif options:
            raise FormulaError(f"{function.name} takes no {min(options)}")
        elif count != len(function.parameters):
            raise FormulaError(
                f"{function.name} takes {len(function.parameters)} argument(s), but got {count}"
            )
        if action == "derivative" and count > 1:
            raise FormulaError("a prime is ambiguous on a function of several arguments")
        self.steps.append(Instruction(action, function, count, options))

    def items(self, opener: str, count: int = 0) -> int:
        """Read up to the closing bracket, or the end of a row. Add the items to `count`."""
        closer = BRACKETS[opener]
        outer, self.fence = self.fence, ""
        while not count or self.peek().text != closer:
            if count and self.peek().kind == "option":
                self.option(self.advance().text.rstrip(":"))
            else:
                self.expression()
                count += 1
            if not self.take(",", ";" if opener == "(" else ","):
                break
        self.fence = outer
        if not self.take(closer, ";"):
            raise refusals.unclosed(self, opener, closer)
        return count

    def option(self, name: str) -> None:
        text = (self.take("-") or "") + self.advance().text
        if name.startswith("keep"):
            self.options["keepdims"] = text == "True"
        else:
            self.options["axis"] = int(text)


def _index_part(text: str) -> int | slice:
    if ":" not in text:
        return int(text)
    return slice(*(int(bound) if bound else None for bound in text.split(":")))
