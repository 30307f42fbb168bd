"""What each sign does. Between arrays that depends on their shapes, and vectors are columns."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from autograd import ops
from autograd.engine.support.arrays import shape_of
from autograd.engine.value import Value
from autograd.notation import Data
from autograd.teach.typed.syntax import FormulaError

# Two factors side by side. In the second kind, as in y log p, vectors meet entry by entry.
IMPLIED, IMPLIED_ENTRYWISE = "implied", "implied entrywise"
PRODUCTS = ("*", "⊙", "×", "·", "@", IMPLIED, IMPLIED_ENTRYWISE)
COMPARISONS = {
    "<": "less",
    ">": "greater",
    "≤": "less_equal",
    "≥": "greater_equal",
    "≠": "not_equal",
    "==": "equal",
}
_WHICH = "write ⊙ or * to multiply entry by entry, or @ for the dot or matrix product"


Quantity: TypeAlias = Value | Data


class RowVector(NamedTuple):
    """A transposed vector. NumPy has none, but xᵀy and xyᵀ must differ."""

    vector: Quantity


QuantityOrRow: TypeAlias = Quantity | RowVector


def bare(x: QuantityOrRow) -> Quantity:
    return x.vector if isinstance(x, RowVector) else x


def _axes(x: QuantityOrRow) -> int:
    return len(shape_of(bare(x)))


def _indicator(name: str) -> Callable[..., Quantity]:
    return lambda a, b: ops.where(getattr(ops, name)(a, b), 1.0, 0.0)


_OPERATORS: dict[str, Callable[..., Quantity]] = {
    "+": ops.add,
    "-": ops.subtract,
    "*": ops.multiply,
    "⊙": ops.multiply,
    "/": ops.divide,
    "^": ops.power,
    "power of entries": ops.power,
    "@": ops.matmul,
    "outer": ops.outer,
    "inverse": lambda a, _: ops.inv(a),
    "negative": ops.negative,
    "ᵀ": ops.transpose,
    ".T": ops.transpose,
    **{sign: _indicator(name) for sign, name in COMPARISONS.items()},
}


def resolved(sign: str, operands: list[QuantityOrRow]) -> str:
    """The one operation that `sign` stands for between these operands."""
    if sign in PRODUCTS:
        return _product(sign, *operands)
    if sign in ("^", "**") and _axes(operands[0]) == 2:
        return "power of entries" if sign == "**" else _matrix_power(*operands)
    return "^" if sign == "**" else sign


def _product(sign: str, a: QuantityOrRow, b: QuantityOrRow) -> str:
    if not _axes(a) or not _axes(b):
        return "@" if sign == "@" else "*"
    are_vectors = _axes(a) == _axes(b) == 1
    are_alike = isinstance(a, RowVector) == isinstance(b, RowVector)
    if sign == "×":
        raise FormulaError(f"× between two arrays is ambiguous: {_WHICH}")
    if sign == "*" and are_vectors and not are_alike:
        raise FormulaError(
            "* beside a transposed vector is ambiguous: write @ for the matrix product, or drop "
            "the transpose to multiply entry by entry"
        )
    if sign in ("*", "⊙") or (sign == IMPLIED_ENTRYWISE and are_vectors and are_alike):
        return "⊙"
    if sign == IMPLIED and are_vectors and are_alike:
        raise FormulaError(f"two vectors side by side are ambiguous: {_WHICH}")
    return "outer" if are_vectors and isinstance(b, RowVector) and not are_alike else "@"


def _matrix_power(a: QuantityOrRow, exponent: QuantityOrRow) -> str:
    if not isinstance(exponent, float) or exponent >= 0:
        return "^"
    if exponent == -1 and len(set(shape_of(a))) == 1:
        return "inverse"
    raise FormulaError(
        "this negative power of a matrix is ambiguous: write inv(A) for the inverse of a square "
        "matrix, or ** for the power of each entry"
    )


def operate(operation: str, operands: list[QuantityOrRow]) -> QuantityOrRow:
    """Run a `resolved` operation, and keep track of which vectors are rows."""
    first = operands[0]
    if operation == "ᵀ" and _axes(first) == 1:
        return first.vector if isinstance(first, RowVector) else RowVector(first)
    result = _OPERATORS[operation](*map(bare, operands))
    rows = [isinstance(x, RowVector) for x in operands if _axes(x) == 1]
    is_row = isinstance(first, RowVector) if operation == "@" else bool(rows) and all(rows)
    return RowVector(result) if is_row and _axes(result) == 1 else result
