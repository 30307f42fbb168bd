"""The instructions for each elementwise op and each reduction that has a native form."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.native.codegen import powers, series, subroutines, trigonometry
from autograd.compiler.native.codegen.ir import BOOL, Vector
from autograd.compiler.native.codegen.subroutines import Emitter
from autograd.compiler.native.memory import View
from autograd.engine.op import Op, chain
from autograd.engine.support.arrays import DType
from autograd.ops.reductions import all_op, any_op, max_op, min_op, prod_op, sum_op
from autograd.ops.shapes import astype_op, broadcast_op, number_op

INLINE_UP_TO = 1000  # lines in a function; past that, a series is called, which compiles sooner
copy_op = Op("copy", lambda x: np.array(x, order="C")[()])


class Intrinsic(Op):
    """An elementwise op that only the compiler uses, and that brings its own instructions."""

    def __init__(self, name: str, forward: Callable[..., Any], emit: Emitter) -> None:
        super().__init__(name, forward)
        self.emit = emit


@dataclass(eq=False, slots=True)
class Term:
    """One elementwise op inside a loop."""

    op: Op
    operands: Sequence[Source]
    dtype: DType
    computed_in: DType  # differs from `dtype` for a comparison


Source = Term | View | float


def _same(x: Vector) -> Vector:
    return x


def _intrinsic(name: str) -> Emitter:
    return lambda x, *others: x.intrinsic(name, *others)


def _pick(beats: Emitter, x: Vector, y: Vector) -> Vector:
    """y if it beats or equals x, and else x. Either NaN wins."""
    winner = beats(y, x).choose(y, x)
    return (y != y).choose(y, winner) if x.dtype.kind == "f" else winner


def _pick_by_sign_too(beats: Emitter, x: Vector, y: Vector) -> Vector:
    """As `_pick`, but 0 counts as greater than -0."""
    if x.dtype.kind != "f":
        return _pick(beats, x, y)
    # Picked both ways round, the two differ only at a tie or a NaN. Merging their bits keeps a NaN.
    bits = np.dtype(f"i{x.dtype.itemsize}")
    strictly = operator.gt if beats is operator.ge else operator.lt
    a, b = (strictly(u, v).choose(u, v).reinterpret(bits) for u, v in ((x, y), (y, x)))
    merged: Vector = a | b
    if beats is operator.ge:  # the larger is negative only if both are
        merged = merged & ((a & b) | np.iinfo(bits).max)
    return merged.reinterpret(x.dtype)


# Between 0 and -0, NumPy does what the processor does: x86 takes the second, ARM goes by sign.
_pick_as_numpy = _pick if np.signbit(np.maximum(0.0, -0.0)) else _pick_by_sign_too


def _chain(upstream: Vector, local: Vector) -> Vector:
    product = upstream * local
    return ((upstream == 0) & (product != product)).choose(0, product)


COMPARISONS: dict[Op, Emitter] = {
    ops.less: operator.lt,
    ops.less_equal: operator.le,
    ops.greater: operator.gt,
    ops.greater_equal: operator.ge,
    ops.equal: operator.eq,
    ops.not_equal: operator.ne,
}
_ANY: dict[Op, Emitter] = {
    **COMPARISONS,
    **dict.fromkeys([copy_op, astype_op, broadcast_op, number_op, ops.positive], _same),
    ops.where: Vector.choose,
    ops.maximum: partial(_pick_as_numpy, operator.ge),
    ops.minimum: partial(_pick_as_numpy, operator.le),
    ops.multiply: operator.mul,
}
_BITS: dict[Op, Emitter] = {
    ops.bitwise_and: operator.and_,
    ops.bitwise_or: operator.or_,
    ops.bitwise_xor: operator.xor,
    ops.invert: operator.invert,
}
_NUMBERS: dict[Op, Emitter] = {
    ops.add: operator.add,
    ops.subtract: operator.sub,
    ops.negative: operator.neg,
    ops.square: lambda x: x * x,
    ops.sign: lambda x: (x > 0).choose(1, (x < 0).choose(-1, (x == 0).choose(0, x))),
}
_INTEGERS: dict[Op, Emitter] = {
    ops.absolute: lambda x: (x < 0).choose(-x, x),
    ops.right_shift: lambda x, y: x >> y,
    ops.floor_divide: lambda x, y: powers.divide_integers(x, y)[0],
    ops.remainder: lambda x, y: powers.divide_integers(x, y)[1],
}
TESTS: dict[Op, Emitter] = {
    ops.isnan: lambda x: x != x,
    ops.isinf: lambda x: x.intrinsic("fabs") == math.inf,
    ops.isfinite: lambda x: x.intrinsic("fabs") < math.inf,
}
# Each takes some tens of instructions, and is written in a function that has the op's name.
SERIES: dict[Op, Emitter] = {
    getattr(ops, name): getattr(module, name)
    for module, names in [
        (series, "exp exp2 expm1 log log2 log10 log1p logaddexp"),
        (series, "sinh cosh tanh arcsinh arccosh arctanh"),
        (trigonometry, "sin cos tan arcsin arccos arctan arctan2"),
        (powers, "power cbrt hypot"),
    ]
    for name in names.split()
}
SERIES[ops.logaddexp2] = partial(series.logaddexp, base_two=True)
_FLOATS: dict[Op, Emitter] = {
    chain: _chain,
    ops.divide: operator.truediv,
    ops.floor_divide: lambda x, y: powers.divide_floats(x, y)[0],
    ops.remainder: lambda x, y: powers.divide_floats(x, y)[1],
    ops.reciprocal: lambda x: 1 / x,
    ops.absolute: _intrinsic("fabs"),
    **{op: _intrinsic(op.name) for op in (ops.sqrt, ops.floor, ops.ceil, ops.trunc, ops.rint)},
}
LOGIC: dict[Op, Emitter] = {
    ops.logical_and: operator.and_,
    ops.logical_or: operator.or_,
    ops.logical_not: operator.invert,
}
# By the kind of dtype that the op is computed in.
MAPS: dict[str, dict[Op, Emitter]] = {
    "f": _ANY | _NUMBERS | _FLOATS | TESTS | SERIES,
    "i": _ANY | _NUMBERS | _BITS | _INTEGERS,
    "u": _ANY | _NUMBERS | _BITS | _INTEGERS,
    "b": _ANY | _BITS | LOGIC | {ops.add: operator.or_},
}
REDUCTIONS: dict[Op, Emitter] = {
    sum_op: operator.add,
    prod_op: operator.mul,
    max_op: partial(_pick_by_sign_too, operator.ge),
    min_op: partial(_pick_by_sign_too, operator.le),
    any_op: operator.or_,
    all_op: operator.and_,
}


def neutral(op: Op, dtype: DType) -> Any:
    """The element that changes nothing in a reduction."""
    if op not in (max_op, min_op):
        return op in (prod_op, all_op)
    if dtype.kind in "iu":
        return np.iinfo(dtype).min if op is max_op else np.iinfo(dtype).max
    lowest = -math.inf if dtype.kind == "f" else False
    return lowest if op is max_op else math.inf


def operand_dtypes(term: Term) -> list[DType]:
    dtypes = [term.computed_in] * len(term.operands)
    return [BOOL, *dtypes[1:]] if term.op is ops.where else dtypes


def emit(term: Term, operands: Sequence[Vector]) -> Vector:
    if isinstance(term.op, Intrinsic):
        return term.op.emit(*operands)
    if term.op in SERIES and len(operands[0].function.lines) > INLINE_UP_TO:
        return subroutines.call(term.op.name, SERIES[term.op], *operands)
    return MAPS[term.computed_in.kind][term.op](*operands)
