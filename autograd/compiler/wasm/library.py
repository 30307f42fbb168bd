"""The functions that native code leaves to the C library or to NumPy, for a page that has neither.

Most are imported from JavaScript's `Math`. The others are put together from those.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.native.codegen.ir import Vector
from autograd.compiler.native.codegen.maps import Intrinsic
from autograd.engine.op import Op
from autograd.engine.support.arrays import FLOAT64
from autograd.ops.elementwise import LN2, gap


def _call(symbol: str, *operands: Vector) -> Vector:
    """Call an imported function, such as `Math.sin`, on each lane in turn."""
    first, (module, name) = operands[0], symbol.split(".")
    function, result = first.function, first.of(0)
    function.declarations.add(
        f"declare double @{symbol}({', '.join(['double'] * len(operands))}) "
        f'"wasm-import-module"="{module}" "wasm-import-name"="{name}"'
    )
    for lane in range(first.width):
        arguments = ", ".join(str(x.lane(lane).cast(FLOAT64)) for x in operands)
        answer = function.let(f"call double @{symbol}({arguments})")
        element = Vector(function, answer, FLOAT64).cast(first.dtype)
        if first.width == 1:
            return element
        result = result.like(function.let(f"insertelement {result}, {element}, i32 {lane}"))
    return result


def _imported(symbol: str, forward: Callable[..., Any]) -> Op:
    return Intrinsic(symbol, forward, partial(_call, symbol))


_pow = _imported("Math.pow", np.power)
_fmod = _imported("env.fmod", np.fmod)
_copysign = Intrinsic("copysign", np.copysign, lambda x, y: x.intrinsic("copysign", y))


def _power(x: Any, y: Any) -> Any:
    # JavaScript makes a NaN of these two cases, where C and NumPy give 1.
    return ops.where((x == 1) | ((x == -1) & ops.isinf(y)), 1, _pow(x, y))


def _is_rounded_up(x: Any, y: Any) -> Any:
    """Whether x / y goes up when it is rounded towards zero, as `fmod` takes it to be."""
    return ops.sign(_fmod(x, y)) * ops.sign(y) < 0


def _remainder(x: Any, y: Any) -> Any:
    return _copysign(ops.where(_is_rounded_up(x, y), _fmod(x, y) + y, _fmod(x, y)), y)


def _floor_divide(x: Any, y: Any) -> Any:
    # Not floor(x / y), because that quotient may round up to a whole number, as 1 / 0.1 does.
    whole = ops.rint((x - _fmod(x, y)) / y)
    floored = _copysign(ops.where(_is_rounded_up(x, y), whole - 1, whole), x / y)
    return ops.where(y == 0, x / y, floored)


def _logaddexp(x: Any, y: Any, log_of_base: float = 1.0) -> Any:
    return ops.maximum(x, y) + ops.log1p(ops.exp(-abs(gap(x, y)) * log_of_base)) / log_of_base


# These agree with NumPy at every zero, infinity and NaN. JavaScript writes asin for arcsin.
_IN_MATH = [ops.sin, ops.cos, ops.tan, ops.arcsin, ops.arccos, ops.arctan, ops.arctan2]
_IN_MATH += [ops.sinh, ops.cosh, ops.arcsinh, ops.arccosh, ops.arctanh]
_IN_MATH += [ops.log2, ops.log10, ops.cbrt, ops.hypot]

# Each takes operands that have the float dtype of its result.
FUNCTIONS: dict[Op, Callable[..., Any]] = {
    **{op: _imported(f"Math.{op.name.replace('arc', 'a')}", op.forward) for op in _IN_MATH},
    ops.power: _power,
    ops.exp2: lambda x: _pow(2.0, x),
    ops.remainder: _remainder,
    ops.floor_divide: _floor_divide,
    ops.logaddexp: _logaddexp,
    ops.logaddexp2: partial(_logaddexp, log_of_base=LN2),
}
