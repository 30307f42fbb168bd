"""exp, log, tanh and their kin as inline vector code, each within 4 ulp over its whole range."""

import math

import numpy as np

from autograd.compiler.native.codegen import library
from autograd.compiler.native.codegen.ir import INDEX, INT32, Vector
from autograd.compiler.native.codegen.polynomials import evaluate, horner
from autograd.engine.support.arrays import DType

LN2 = math.log(2)
# ln 2 in two parts. The first has few enough bits that a whole number times it is exact.
LN2_HIGH = 22713 / 2**15
LN2_LOW = 1.4286068203094172321e-06


def integers(x: Vector) -> DType:
    return INT32 if x.dtype.itemsize == 4 else INDEX


def nearest(x: Vector, factor: float = 1, offset: int = 0) -> tuple[Vector, Vector]:
    """The whole n nearest to `x * factor`, and an integer whose low bits are `n + offset`."""
    shifter = 1.5 * 2.0 ** np.finfo(x.dtype).nmant + offset  # so large that it has no fraction
    shifted = x.times_plus(factor, shifter)
    return shifted - shifter, shifted.reinterpret(integers(x))


def _bias(x: Vector) -> int:
    """What a float adds to its exponent, to store it."""
    return int(np.finfo(x.dtype).maxexp) - 1


def _small_expm1(r: Vector) -> Vector:
    """e^r - 1, for |r| <= ln 2 / 2."""
    tail = evaluate(lambda k: 1 / math.factorial(k + 2), r, -0.35, 0.35, weight=0.4)
    return (r * r).times_plus(tail, r)


def _reduced(x: Vector, offset: int) -> tuple[Vector, Vector]:
    """n + `offset` and e^r - 1, where x = n ln 2 + r."""
    n, bits = nearest(x, 1 / LN2, offset)
    return bits, _small_expm1(n.times_plus(-LN2_LOW, n.times_plus(-LN2_HIGH, x)))


def _two_to_the(biased: Vector, dtype: DType) -> Vector:
    return (biased << np.finfo(dtype).nmant).reinterpret(dtype)


def _scaled(twice_biased: Vector, small: Vector) -> Vector:
    """2^n (1 + small). In two halves, because 2^n may be out of range when the result is not."""
    half = twice_biased >> 1
    first, second = _two_to_the(half, small.dtype), _two_to_the(twice_biased - half, small.dtype)
    return small.times_plus(first, first) * second


def _at_most(x: Vector, bound: float) -> Vector:
    return (x > bound).choose(bound, x)  # this way round, a NaN stays


def _at_least(x: Vector, bound: float) -> Vector:
    return (x < bound).choose(bound, x)


def _within_reach(x: Vector, unit: float = 1) -> Vector:
    """An exponent, clipped a little past where it overflows and underflows."""
    reach = (105 if x.dtype.itemsize == 4 else 750) / unit
    return _at_least(_at_most(x, reach), -reach)


def exp(x: Vector) -> Vector:
    return _scaled(*_reduced(_within_reach(x), 2 * _bias(x)))


def exp2(x: Vector, remainder: Vector | None = None) -> Vector:
    """2^x, or 2^(x + remainder) without rounding that sum."""
    total = _within_reach(x if remainder is None else x + remainder, LN2)
    n, bits = nearest(total, offset=2 * _bias(x))
    r = x - n if remainder is None else x - n + remainder
    return _scaled(bits, _small_expm1(_at_least(_at_most(r, 1), -1) * LN2))


def expm1(x: Vector) -> Vector:
    reach = 89 if x.dtype.itemsize == 4 else 710  # just past overflow
    n, small = _reduced(_at_least(_at_most(x, reach), -40), _bias(x))
    half = _two_to_the(n - 1, x.dtype)  # 2^n itself may be out of range
    return (small.times_plus(half, half - 0.5) * 2).intrinsic("copysign", x)


def _grown(biased: Vector, small: Vector) -> Vector:
    """2^n (1 + small) - 1, with its digits near zero."""
    scale = _two_to_the(biased, small.dtype)
    return small.times_plus(scale, scale - 1)


def tanh(x: Vector) -> Vector:
    size = _at_most(x.intrinsic("fabs"), 20)
    grown = _grown(*_reduced(size + size, _bias(x)))
    return (grown / (grown + 2)).intrinsic("copysign", x)


def cosh(x: Vector) -> Vector:
    n, small = _reduced(_within_reach(x.intrinsic("fabs")), 2 * _bias(x))
    half = _scaled(n - 1, small)
    return half + 0.25 / half


def sinh(x: Vector) -> Vector:
    size = x.intrinsic("fabs")
    n, small = _reduced(_within_reach(size), 2 * _bias(x))
    grown = _grown(n - _bias(x), small)
    result = (size < 20).choose((grown + grown / (grown + 1)) * 0.5, _scaled(n - 1, small))
    return result.intrinsic("copysign", x)


def split_log(x: Vector) -> tuple[Vector, Vector]:
    """n and log m, where a positive x is 2^n m, with m between the square roots of 1/2 and 2."""
    info = np.finfo(x.dtype)
    subnormal = x < info.tiny
    bits = subnormal.choose(x * 2.0**info.nmant, x).reinterpret(integers(x))
    n = (bits - np.array(math.sqrt(0.5), x.dtype).view(integers(x))) >> info.nmant
    f = (bits - (n << info.nmant)).reinterpret(x.dtype) - 1
    # log m = 2 (s + s^3/3 + s^5/5 + ...), and 2s = f - sf keeps the leading term exact.
    s = f / (f + 2)
    square = s * s
    tail = evaluate(lambda k: 2 / (2 * k + 3), square, 0, 0.0295, weight=0.015)
    power = n.cast(INT32).cast(x.dtype) - subnormal.choose(x.of(info.nmant), 0)
    return power, s.times_plus(square.times_plus(tail, -f), f)


def _logarithm(x: Vector, if_ordinary: Vector) -> Vector:
    special = (x == 0).choose(-math.inf, (x < 0).choose(math.nan, x))
    return ((x > 0) & (x < math.inf)).choose(if_ordinary, special)


def log(x: Vector) -> Vector:
    n, of_m = split_log(x)
    return _logarithm(x, n.times_plus(LN2_HIGH, n.times_plus(LN2_LOW, of_m)))


def log2(x: Vector) -> Vector:
    n, of_m = split_log(x)
    return _logarithm(x, of_m.times_plus(1 / LN2, n))


def log10(x: Vector) -> Vector:
    n, of_m = split_log(x)
    result = _logarithm(x, n.times_plus(math.log10(2), of_m * math.log10(math.e)))
    is_round = (result - nearest(result)[0]).intrinsic("fabs") < 1e-5  # log10(1000) must be 3
    return library.where_hard(is_round & (x != 1), result, "log10", x)


def log1p(x: Vector) -> Vector:
    rounded = x + 1
    lost = (x - (rounded - 1)) / rounded  # what rounding the sum took from its logarithm
    return (log(rounded) + (lost == lost).choose(lost, 0)).intrinsic("copysign", x)


def logaddexp(x: Vector, y: Vector, base_two: bool = False) -> Vector:
    gap = (x == y).choose(0, -(x - y).intrinsic("fabs"))  # equal infinities are no distance apart
    return (x > y).choose(x, y) + (log1p(exp2(gap)) * (1 / LN2) if base_two else log1p(exp(gap)))


def _log_of_sum(size: Vector, excess: Vector) -> Vector:
    """log(1 + excess), which is log(2 size) where a square in `excess` may have overflowed."""
    is_huge = size > 2**28
    return log1p(is_huge.choose(size, excess)) + is_huge.choose(LN2 - 1 / size, 0)


def arcsinh(x: Vector) -> Vector:
    size, square = x.intrinsic("fabs"), x * x
    excess = size + square / ((square + 1).intrinsic("sqrt") + 1)
    return _log_of_sum(size, excess).intrinsic("copysign", x)


def arccosh(x: Vector) -> Vector:
    excess = (x - 1) + ((x - 1) * (x + 1)).intrinsic("sqrt")
    return (x < 1).choose(math.nan, _log_of_sum(x, excess))


def arctanh(x: Vector) -> Vector:
    size = x.intrinsic("fabs")
    result = (log1p((size + size) / (1 - size)) * 0.5).intrinsic("copysign", x)
    return (size > 1).choose(math.nan, result)


# -log(erfc x) / x is smooth. These are polynomials in x / (x + 5), by the size of the float, fitted
# to it by least squares with the weight erfc(x)^0.7, since errors count for less as erf nears 1.
_ERF = {
    4: [
        1.12837915, 3.18310745, 5.75172161, 5.95109977, 3.30447221, 5.88923381, 1.0521296,
        16.0674481,
    ],
    8: [
        1.1283791670955126, 3.1830988618379106, 5.752413944384989, 5.930673151010637,
        3.5871298153457882, 3.8916815821846864, 8.09417253959639, 6.325299999042573,
        -2.388717994258128, 4.276242691757377, 22.384975375682753, 5.299041267144585,
        -57.633298908956405, 95.49178230373258, -77.70794301741033, 328.03464560020495,
        -1021.9778643633663, 1677.9470922051512, -1429.2348465045593, 542.5554965950158,
    ],
}  # fmt: skip


def erf(x: Vector) -> Vector:
    size = _at_most(x.intrinsic("fabs"), 4 if x.dtype.itemsize == 4 else 6)  # then it rounds to 1
    rate = horner(_ERF[x.dtype.itemsize], size / (size + 5))
    return expm1(-size * rate).intrinsic("copysign", x)
