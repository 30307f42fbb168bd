"""sin, cos, tan and their inverses as inline vector code, within 4 ulp over the whole range."""

import math

import numpy as np

from autograd.compiler.native.codegen import library
from autograd.compiler.native.codegen.ir import Vector
from autograd.compiler.native.codegen.polynomials import evaluate
from autograd.compiler.native.codegen.series import integers, nearest

HALF_PI = 0x1921FB54442D18469898CC51701B839A252049C1114CF98E8  # times 2^192


def _half_pi_in_parts(bits: int) -> list[float]:
    """Three numbers of so many bits each, and the rest."""
    parts, rest = [], HALF_PI
    for _ in range(3):
        dropped = rest.bit_length() - bits
        parts.append(rest >> dropped << dropped)
        rest -= parts[-1]
    return [part / 2**192 for part in (*parts, rest)]


def _quadrant(x: Vector) -> tuple[Vector, Vector, Vector, Vector]:
    """n, sin r and cos r, where |x| = n π/2 + r; then whether x is too large to be split so."""
    digits = np.finfo(x.dtype).nmant + 1
    spare = 12 if x.dtype.itemsize == 4 else 24  # the bits of n, so that n times a part is exact
    r = size = x.intrinsic("fabs")
    n, whole = nearest(size, 2 / math.pi)
    for part in _half_pi_in_parts(digits - spare):
        r = n.times_plus(-part, r)
    square = r * r
    odd = evaluate(lambda k: -((-1) ** k) / math.factorial(2 * k + 3), square, 0, 0.62, weight=0.7)
    even = evaluate(lambda k: -((-1) ** k) / math.factorial(2 * k + 2), square, 0, 0.62, weight=0.9)
    sine, cosine = (r * square).times_plus(odd, r), square.times_plus(even, 1)
    return whole, sine, cosine, size > 1.5 * 2**spare


def _flipped(x: Vector, bits: Vector) -> Vector:
    """-x where the highest of `bits` is set, and else x."""
    return (x.reinterpret(bits.dtype) ^ (bits & np.iinfo(bits.dtype).min)).reinterpret(x.dtype)


def _turned(n: Vector, sine: Vector, cosine: Vector) -> Vector:
    """sin(n π/2 + r), from the sine and cosine of r."""
    return _flipped(((n & 1) == 0).choose(sine, cosine), n << (8 * n.dtype.itemsize - 2))


def sin(x: Vector) -> Vector:
    n, sine, cosine, is_large = _quadrant(x)
    result = _flipped(_turned(n, sine, cosine), x.reinterpret(integers(x)))
    return library.where_hard(is_large, result, "sin", x)


def cos(x: Vector) -> Vector:
    n, sine, cosine, is_large = _quadrant(x)
    return library.where_hard(is_large, _turned(n + 1, sine, cosine), "cos", x)


def tan(x: Vector) -> Vector:
    n, sine, cosine, is_large = _quadrant(x)
    ratio = _turned(n, sine, cosine) / _turned(n + 1, sine, cosine)
    return library.where_hard(is_large, _flipped(ratio, x.reinterpret(integers(x))), "tan", x)


def arctan2(y: Vector, x: Vector) -> Vector:
    rise, run = y.intrinsic("fabs"), x.intrinsic("fabs")
    is_steep = rise > run
    slope = is_steep.choose(run, rise) / is_steep.choose(rise, run)
    slope = (rise == run).choose((rise != 0).cast(x.dtype), slope)  # for 0/0 and ∞/∞
    is_far = slope > 0.5  # and so measured from the diagonal
    t = is_far.choose((slope - 1) / (slope + 1), slope)
    tail = evaluate(lambda k: -((-1) ** k) / (2 * k + 3), t * t, 0, 0.25, weight=0.3)
    angle = (t * (t * t)).times_plus(tail, t) + is_far.choose(x.of(math.pi / 4), 0)
    angle = is_steep.choose(math.pi / 2 - angle, angle)
    return (x.reinterpret(integers(x)) < 0).choose(math.pi - angle, angle).intrinsic("copysign", y)


def arctan(x: Vector) -> Vector:
    return arctan2(x, x.of(1))


def _other_side(x: Vector) -> Vector:
    """Of a right triangle with one side x and a hypotenuse of 1."""
    return ((1 - x) * (1 + x)).intrinsic("sqrt")


def arcsin(x: Vector) -> Vector:
    return arctan2(x, _other_side(x))


def arccos(x: Vector) -> Vector:
    return arctan2(_other_side(x), x)
