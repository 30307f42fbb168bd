"""Markup with gaps, which scripts/live/templates.js fills in from the current numbers.

A gap is the index of a part between two NULs, which no user's text can hold. A part is a choice
among templates, or else the spellings of a number, and then the gap has a numeral too. So all that
is known of signs and brackets stays in the dialects.
"""

import math

from autograd.notation.dialects import Dialect, MathML, first_factor
from autograd.notation.speech import Speech
from autograd.notation.tree import LIST, Math, numbers, replaced

# One of each way in which a number is spelt: 7 stands for its digits, and 9 for its exponent.
SPECIMENS = (7.0, -7.0, 7e9, -7e9, 7e-9, -7e-9, math.inf, -math.inf)


class Parts(dict[tuple[object, ...], int]):
    """The parts of one page, each with its index. `Part` in scripts/types.d.ts lists the kinds."""

    def index(self, *part: object) -> int:
        return self.setdefault(part, len(self))

    def gap(self, *part: object) -> str:
        return f"\0{self.index(*part)}\0"


class _Template(Dialect):
    def __init__(self, parts: Parts, asked: str = "plain") -> None:
        super().__init__(asked)
        self.parts = parts
        self._spellings: dict[int, int] = {}

    def inline(self, formula: Math) -> str:
        if formula.form not in ("either", "remark"):
            return super().inline(formula)
        subject, *lines = formula.parts
        kind = "either" if formula.form == "either" else "verdict"
        return self.parts.gap(kind, subject, *map(self.line, lines))

    def formula(self, formula: Math, needs: int = LIST) -> str:
        if formula.asked and self.asked == "blank":
            return self.blank()
        if formula.form == "verdict":
            equation, *options = formula.parts
            written = {x: self.formula(x, needs) if x else "" for x in dict.fromkeys(options)}
            return self.parts.gap("verdict", equation, *map(written.get, options))
        if formula.form == "numeral":
            gap = f"\0{self._spelling(needs)} {formula.parts[0]}\0"
            return self.styled(gap, formula) if formula.ink or formula.asked else gap
        return super().formula(formula, needs)

    def _spelling(self, needs: int) -> int:
        if needs not in self._spellings:
            spelt = (self.formula(numbers(x), needs) for x in SPECIMENS)
            self._spellings[needs] = self.parts.index("spelling", 0, *spelt)
        return self._spellings[needs]

    def _part(self, formula: Math, position: int) -> str:
        """What starts with a number may need brackets only while that is negative."""
        part, usual = formula.parts[position], super()._part(formula, position)
        if (first := first_factor(part)).form != "numeral":
            return usual
        needs = self._needs(replaced(formula, first, numbers(-1.0)), position)
        if needs == self._needs(formula, position):
            return usual
        return self.parts.gap("sign", first.parts[0], self.formula(part, needs), usual)


class MathMLTemplate(_Template, MathML):
    pass


class SpeechTemplate(_Template, Speech):
    pass
