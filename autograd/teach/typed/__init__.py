"""Formulas as people type or paste them. They are parsed, and never executed as Python.

Text passes through `spelling` (with `latex`), `tokens`, `grammar` and `parser`, and becomes the
steps of `syntax`. `meaning` runs those on Values, with the tables in `functions` and `operators`,
and `shown` writes them back. `values` reads `x=2`, and `claims` reads `dL/dw = ...`.
"""

from autograd.teach.typed.claims import TypedClaim, read_claims, read_left_side
from autograd.teach.typed.guesses import starting_point
from autograd.teach.typed.meaning import TypedFormula, read
from autograd.teach.typed.names import key
from autograd.teach.typed.syntax import FormulaError
from autograd.teach.typed.values import read_names, read_values

__all__ = [
    "FormulaError",
    "TypedClaim",
    "TypedFormula",
    "key",
    "read",
    "read_claims",
    "read_left_side",
    "read_names",
    "read_values",
    "starting_point",
]
