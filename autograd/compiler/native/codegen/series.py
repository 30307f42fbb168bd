"""exp, log, tanh and their kin as inline vector code, each within 4 ulp over its whole range."""

import math

import numpy as np

from autograd.compiler.native.codegen.ir import INDEX, INT32, Vector
from autograd.engine.support.arrays import DType

# ln 2 in two parts. The first has few enough bits that a whole number times it is exact.
LN2_HIGH = 22713 / 2**15
LN2_LOW = 1.4286068203094172321e-06


def _integers(x: Vector) -> DType:
    return INT32 if x.dtype.itemsize == 4 else INDEX


def _polynomial(x: Vector, coefficients: list[float]) -> Vector:
    """Horner's rule, with the constant term first."""
    total = x.of(coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        total = total.times_plus(x, coefficient)
    return total


def _reduced(x: Vector) -> tuple[Vector, Vector]:
    """A whole n and e^r - 1, where x = n ln 2 + r and |r| <= ln 2 / 2."""
    # Adding a number this large rounds to a whole one, and leaves that in the lowest bits.
    shifter = 1.5 * 2.0 ** np.finfo(x.dtype).nmant
    shifted = x.times_plus(1 / math.log(2), shifter)
    n = shifted - shifter
    r = n.times_plus(-LN2_LOW, n.times_plus(-LN2_HIGH, x))
    degree = 7 if x.dtype.itemsize == 4 else 13
    tail = _polynomial(r, [1 / math.factorial(k) for k in range(2, degree + 1)])
    whole = shifted.reinterpret(_integers(x)) - np.array(shifter, x.dtype).view(_integers(x))
    return whole, (r * r).times_plus(tail, r)


def _two_to_the(n: Vector, dtype: DType) -> Vector:
    info = np.finfo(dtype)
    return ((n + (info.maxexp - 1)) << info.nmant).reinterpret(dtype)


def _at_most(x: Vector, bound: float) -> Vector:
    return (x > bound).choose(bound, x)  # this way round, a NaN stays


def _at_least(x: Vector, bound: float) -> Vector:
    return (x < bound).choose(bound, x)


def exp(x: Vector) -> Vector:
    reach = 105 if x.dtype.itemsize == 4 else 750  # past both overflow and underflow
    n, small = _reduced(_at_least(_at_most(x, reach), -reach))
    # In two halves, because 2^n itself may be out of range when the result is not.
    half = n.cast(INT32) >> 1
    first, second = (_two_to_the(k.cast(n.dtype), x.dtype) for k in (half, n.cast(INT32) - half))
    return small.times_plus(first, first) * second


def expm1(x: Vector) -> Vector:
    reach = 89 if x.dtype.itemsize == 4 else 710  # just past overflow
    n, small = _reduced(_at_least(_at_most(x, reach), -40))
    half = _two_to_the(n - 1, x.dtype)  # 2^n itself may be out of range
    return (small.times_plus(half, half - 0.5) * 2).intrinsic("copysign", x)


def tanh(x: Vector) -> Vector:
    size = _at_most(x.intrinsic("fabs"), 20)
    n, small = _reduced(size + size)
    scale = _two_to_the(n, x.dtype)
    grown = small.times_plus(scale, scale - 1)  # e^2x - 1, with its digits near zero
    return (grown / (grown + 2)).intrinsic("copysign", x)


def log(x: Vector) -> Vector:
    info, integers = np.finfo(x.dtype), _integers(x)
    subnormal = x < info.tiny
    bits = subnormal.choose(x * 2.0**info.nmant, x).reinterpret(integers)
    # Split x into 2^n m, with m between the square roots of 1/2 and 2.
    n = (bits - np.array(math.sqrt(0.5), x.dtype).view(integers)) >> info.nmant
    f = (bits - (n << info.nmant)).reinterpret(x.dtype) - 1
    power = n.cast(INT32).cast(x.dtype) - subnormal.choose(x.of(info.nmant), 0)
    # log m = 2 (s + s^3/3 + s^5/5 + ...), and 2s = f - sf keeps the leading term exact.
    s = f / (f + 2)
    square, terms = s * s, 4 if x.dtype.itemsize == 4 else 10
    tail = _polynomial(square, [2 / (2 * k + 3) for k in range(terms)])
    of_m = s.times_plus(square.times_plus(tail, -f), f)
    result = power.times_plus(LN2_HIGH, power.times_plus(LN2_LOW, of_m))
    special = (x == 0).choose(-math.inf, (x < 0).choose(math.nan, x))
    return ((x > 0) & (x < math.inf)).choose(result, special)


def log1p(x: Vector) -> Vector:
    rounded = x + 1
    lost = (x - (rounded - 1)) / rounded  # what rounding the sum took from its logarithm
    return (log(rounded) + (lost == lost).choose(lost, 0)).intrinsic("copysign", x)
