"""Formulas in words, as a lecturer would say them, for a screen reader."""

import re
import unicodedata

from autograd.notation.dialects import Dialect
from autograd.notation.tree import FORMS, Line, Math

# A template for each form, as in `Form`. A form that is not here is said as it is typed.
PHRASES = {
    "=": "equals #",
    "+=": "increases by #",
    "←": "becomes #",
    "≈": "is about #",
    "roughly": "# is about #",
    "equals": "# equals #",
    "arrows": "# to #",
    "less": "# is less than #",
    "less_equal": "# is at most #",
    "greater": "# is greater than #",
    "greater_equal": "# is at least #",
    "not_equal": "# is not #",
    "add": "# plus #",
    "subtract": "# minus #",
    "dot": "# times #",
    "chain": "# times #",
    "times": "# times #",
    "entrywise": "# times, entry by entry, #",
    "floor_divide": "# floor-divided by #",
    "remainder": "# modulo #",
    "negative": "negative #",
    "divide": "# over #",
    "partial": "the derivative of # with respect to #,",
    "power": "# to the power #,",
    "square": "# squared",
    "cube": "# cubed",
    "dotted": "# dot",
    "transpose": "# transposed",
    "scientific": "# times ten to the #,",
    "sqrt": "the square root of #, end root,",
    "brackets": "open bracket, #, close bracket,",
    "square brackets": "the list #, end list,",
    "test": "the test, #, end test,",
    "abs": "the absolute value of #, end absolute value,",
    "norm": "the norm of #, end norm,",
    "matrix": "the matrix with row #; row #, end matrix,",
    "row": "#, #",
    "dots": "and so on#",
}
FUNCTIONS = {"σ": "sigmoid", "ln": "natural log", "sin": "sine", "cos": "cosine", "Σ": "the sum"}
IN_NAMES = str.maketrans({"_": " ", "\u0302": " hat ", "\u0304": " bar ", "\u0307": " dot "})
# Signs in sentences, which screen readers skip or misread.
SIGNS = {
    r"(?<=\d)×(?=\d)": " by ",
    "[×·]": " times ",
    "−": " minus ",
    "²": " squared",
    "³": " cubed",
    "ᵀ": " transposed",
    "→": " gives ",
    "∞": "infinity",
}


class Speech(Dialect):
    """Words in place of signs, with brackets wherever the ear could group the terms otherwise.

    >>> from autograd.notation.tree import make, numbers
    >>> Speech().line((make("subtract", numbers(1), make("square", numbers(0.706))),))
    '1 minus 0.706 squared'
    """

    stacks = False

    def line(self, line: Line) -> str:
        """A sentence, without the pauses that would fall beside other punctuation."""
        return re.sub(r",+(?=\s*([,.;:?]\B|$))", "", super().line(line))

    def _template(self, form: str) -> str:
        return PHRASES.get(form, FORMS[form].text)

    def _filled(self, formula: Math) -> str:
        if formula.form == "apply":
            return self._applied(*formula.parts)
        return super()._filled(formula)

    def _applied(self, function: Math, argument: Math) -> str:
        """A call, or an entry of an array."""
        name = self.formula(function)
        if argument.form == "square brackets":
            return f"{name} at {self.formula(argument.parts[0])},"
        if argument.form != "brackets":
            return f"{name} {self.formula(argument)}"
        inside = argument.parts[0]
        return f"{name} of {self.formula(argument if inside.form in FORMS else inside)},"

    def atom(self, form: str, text: str) -> str:
        if form == "function":
            return FUNCTIONS.get(text, text)
        if form == "name":
            return self._name(text)
        return self.prose(text)

    def _name(self, name: str) -> str:
        """W⁽²⁾₁ is "W layer 2 1", and ŷ is "y hat"."""
        name = re.sub("⁽(.+?)⁾", lambda x: f" layer {unicodedata.normalize('NFKC', x[1])} ", name)
        name = unicodedata.normalize("NFD", self.prose(name)).translate(IN_NAMES)
        name = unicodedata.normalize("NFKC", name)  # w₅ becomes w5
        return " ".join(re.sub(r"(?<=[^\W\d])(?=\d)", " ", name).split())

    def blank(self) -> str:
        return "blank"

    def prose(self, text: str) -> str:
        text = self.shown(text)
        for sign, words in SIGNS.items():
            text = re.sub(sign, words, text)
        return text
