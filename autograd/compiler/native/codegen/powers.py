"""Powers, roots and remainders as vector code. What is rare and hard is left to the C library."""

import math

import numpy as np

from autograd.compiler.native.codegen import library
from autograd.compiler.native.codegen.ir import INDEX, Vector
from autograd.compiler.native.codegen.series import LN2, exp, exp2, log, split_log
from autograd.engine.support.arrays import FLOAT64


def power(x: Vector, y: Vector) -> Vector:
    """2^(y log2 x), in float64, because y magnifies the rounding of the logarithm."""
    size, exponent = x.intrinsic("fabs").cast(FLOAT64), y.cast(FLOAT64)
    n, of_m = split_log(size)
    rest = exponent * (of_m * (1 / LN2))
    short = (exponent.reinterpret(INDEX) & -(2**12)).reinterpret(FLOAT64)  # so `short * n` is exact
    result = exp2(short * n, (exponent - short).times_plus(n, rest)).cast(x.dtype)

    is_whole = y.intrinsic("floor") == y
    is_odd = is_whole & ((y * 0.5).intrinsic("floor") != y * 0.5)
    result = (x == 0).choose((y < 0).choose(math.inf, (y == 0).cast(x.dtype)), result)
    result = is_odd.choose(result.intrinsic("copysign", x), result)
    result = ((x < 0) & ~is_whole).choose(math.nan, result)

    is_hard = ~((size < math.inf) & (y.intrinsic("fabs") < 2**20))
    if x.dtype == FLOAT64:  # no digits to spare, and 10 ** 2 should be exact
        is_hard |= (rest.intrinsic("fabs") > 1) | (is_whole & (rest != 0))
    return _unless_one(x, y, library.where_hard(is_hard, result, "pow", x, y))


def library_power(x: Vector, y: Vector) -> Vector:
    return _unless_one(x, y, library.call("pow", x, y))


def _unless_one(x: Vector, y: Vector, result: Vector) -> Vector:
    """JavaScript makes a NaN of two cases where C and NumPy give 1."""
    return ((x == 1) | ((x == -1) & (y.intrinsic("fabs") == math.inf))).choose(1, result)


def cbrt(x: Vector) -> Vector:
    size = x.intrinsic("fabs")
    guess = exp(log(size) * (1 / 3))
    root = guess - (guess - size / (guess * guess)) * (1 / 3)  # one step of Newton's method
    return ((size > 0) & (size < math.inf)).choose(root.intrinsic("copysign", x), x)


def hypot(x: Vector, y: Vector) -> Vector:
    square = x.times_plus(x, y * y)
    is_easy = ((square > np.finfo(x.dtype).tiny) & (square < math.inf)) | ((x == 0) & (y == 0))
    return library.where_hard(~is_easy, square.intrinsic("sqrt"), "hypot", x, y)


def divide_floats(x: Vector, y: Vector) -> tuple[Vector, Vector]:
    """`divmod`. Not floor(x / y), because that quotient may round up, as 1 / 0.1 does."""
    rest = library.call("fmod", x, y)
    quotient, remainder = _floored(((x - rest) / y).intrinsic("rint"), rest, y)
    quotient = (y == 0).choose(x / y, quotient.intrinsic("copysign", x / y))
    return quotient, remainder.intrinsic("copysign", y)


def divide_integers(x: Vector, y: Vector) -> tuple[Vector, Vector]:
    """`divmod`. As in NumPy, dividing by 0 gives zeros, and dividing by -1 may wrap around."""
    is_signed = x.dtype.kind == "i"
    would_trap = (y == 0) | (y == -1) if is_signed else y == 0
    divisor = would_trap.choose(1, y)
    quotient = x.like(x.function.let(f"{'sdiv' if is_signed else 'udiv'} {x}, {divisor.ref}"))
    quotient, remainder = _floored(quotient, x - quotient * divisor, y)
    return would_trap.choose(x * y, quotient), remainder


def _floored(quotient: Vector, rest: Vector, y: Vector) -> tuple[Vector, Vector]:
    """Round down a quotient that was rounded towards zero, and mend its rest to match."""
    went_up = ((rest < 0) & (y > 0)) | ((rest > 0) & (y < 0))
    return went_up.choose(quotient - 1, quotient), went_up.choose(rest + y, rest)
