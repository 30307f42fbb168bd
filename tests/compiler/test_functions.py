"""The compiler's own exp, sin, powers and the rest, against NumPy's in a wider float."""

import mpmath
import numpy as np
import pytest
import scipy.special
from random_graphs import SPECIAL

import autograd as ag
from autograd.compiler.native import llvm
from autograd.compiler.native.codegen.maps import SERIES

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
floats = pytest.mark.parametrize("dtype", [np.float32, np.float64])
UNARY = [op.forward for op in SERIES if op.forward.nin == 1]


def edges(dtype):
    info = np.finfo(dtype)
    sizes = [
        0.5,
        1,
        2,
        3,
        7.5,
        1e-30,
        1e30,
        2**23 + 1,
        info.max,
        info.tiny,
        info.smallest_subnormal,
    ]
    return np.array([*SPECIAL, *sizes, *np.negative(sizes)], dtype)


def numbers(dtype, count=4000):
    """Of every size, and close to where a function is 0, overflows or changes its method."""
    rng = np.random.default_rng(0)
    any_bits = np.frombuffer(rng.bytes(2 * count * np.dtype(dtype).itemsize), dtype)
    ranges = [rng.uniform(-reach, reach, count) for reach in (1e-3, 1, 4, 25, 150, 1100, 1e4, 1e8)]
    turns = np.append(np.arange(4200), rng.integers(2**25, size=count)) * (np.pi / 2)
    return np.concatenate([any_bits, *ranges, 1 + ranges[0], turns, edges(dtype)]).astype(dtype)


def natively(function, *arrays):
    compiled = ag.compile(function)
    found = compiled(*arrays)
    assert "NumPy:" not in compiled.program
    return found


def assert_within_4_ulp(found, exact):
    rounded = exact.astype(found.dtype)
    finite = np.isfinite(rounded)
    np.testing.assert_array_equal(found[~finite], rounded[~finite])
    np.testing.assert_array_equal(np.signbit(found[exact == 0]), np.signbit(exact[exact == 0]))
    size = np.abs(rounded[finite])
    unit = np.maximum(size - np.nextafter(size, 0), np.finfo(found.dtype).smallest_subnormal)
    assert (np.abs(found[finite] - exact[finite]) / unit).max() <= 4


def check(function, *arrays):
    if np.finfo(np.longdouble).nmant <= np.finfo(arrays[0].dtype).nmant:
        pytest.skip("no wider float to compare with")
    exact = function(*(x.astype(np.longdouble) for x in arrays))
    assert_within_4_ulp(natively(function, *arrays), exact)


@floats
@pytest.mark.parametrize("function", UNARY, ids=lambda f: f.__name__)
def test_functions_of_one_number(function, dtype):
    check(function, numbers(dtype))


@floats
@pytest.mark.parametrize("function", [np.sin, np.tan, np.exp, np.log, np.tanh])
def test_without_fused_multiply_adds(monkeypatch, function, dtype):
    triple = llvm.host().triple
    if not triple.startswith("x86_64"):
        pytest.skip("this machine cannot run that code")
    monkeypatch.setattr(llvm, "host", lambda: llvm.target_for(triple, "x86-64", ""))
    check(function, numbers(dtype))


def pairs(dtype):
    x, rng = numbers(dtype), np.random.default_rng(1)
    first, second = (grid.ravel() for grid in np.meshgrid(edges(dtype), edges(dtype)))
    others = [rng.permutation(x), rng.normal(0, 3, len(x)), rng.integers(-9, 9, len(x))]
    return np.concatenate([x, abs(x), x, first]), np.concatenate([*others, second]).astype(dtype)


@floats
@pytest.mark.parametrize("function", [np.power, np.arctan2, np.hypot])
def test_functions_of_two_numbers(function, dtype):
    check(function, *pairs(dtype))


@floats
@pytest.mark.parametrize("exponent", [-3, -2.5, -2, -1.5, -0.5, 1.5, 2.5, 3, 5, 8, 0.75])
def test_constant_exponents(exponent, dtype):
    check(lambda x: x**exponent, numbers(dtype))


@floats
@pytest.mark.parametrize("function", [np.logaddexp, np.logaddexp2])
def test_logaddexp(function, dtype):
    x, y = pairs(dtype)
    close = 4 * np.finfo(dtype).eps  # absolute too, since its two terms may cancel
    np.testing.assert_allclose(natively(function, x, y), function(x, y), rtol=close, atol=close)


@floats
def test_an_op_declared_with_scipys_erf(dtype):
    erf = ag.Elementwise("erf", scipy.special.erf, lambda out, x: 2 / np.pi**0.5 * np.exp(-x * x))
    x = numbers(dtype, 400)
    x = np.append(x[abs(x) < 7], edges(dtype))
    with mpmath.workdps(25):
        exact = [str(mpmath.erf(float(a))) if abs(a) < 7 else np.sign(a) for a in x]
    assert_within_4_ulp(natively(erf, x), np.copysign(np.array(exact, np.longdouble), x))


@floats
def test_round_numbers_come_out_exactly(dtype):
    n = np.arange(11, dtype=dtype)
    tens, twos = (np.array([base**k for k in range(11)], dtype) for base in (10, 2))
    found = natively(
        lambda n, tens, twos: [np.log10(tens), np.log2(twos), np.cbrt(n**3), np.hypot(n, 0)],
        *(n, tens, twos),
    )
    np.testing.assert_array_equal(found, [n] * 4)
    found = natively(lambda n: [10**n, np.exp2(n), np.cos(0 * n), np.exp(0 * n)], n)
    np.testing.assert_array_equal(found, [tens, twos, n**0, n**0])


def test_a_large_argument_leaves_its_neighbours_alone():
    x = np.random.default_rng(0).normal(size=64).astype(np.float32)
    sine = ag.compile(np.sin)
    np.testing.assert_array_equal(sine(np.append(x[:-1], np.float32(1e20)))[:-1], sine(x)[:-1])


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int64, np.uint64, np.float32, np.float64])
def test_division_with_a_remainder(dtype):
    if np.dtype(dtype).kind == "f":
        values = np.append(edges(dtype), dtype(0.1))
    else:
        info = np.iinfo(dtype)
        values = np.array(
            [n for n in (0, 1, 2, 7, -1, -2, -7, info.min, info.max) if n >= info.min], dtype
        )
    x, y = np.meshgrid(values, values)
    found = natively(lambda x, y: (x // y, x % y), x, y)
    np.testing.assert_array_equal(found, np.divmod(x, y))


@floats
def test_a_long_kernel_calls_a_function_instead_of_inlining_it(dtype):
    def function(x):
        for _ in range(30):
            x = np.sin(x) + np.hypot(x, 0.1) / 4
        return x

    compiled, x = ag.compile(function), np.linspace(-3, 1e5, 37, dtype=dtype)
    np.testing.assert_allclose(compiled(x), function(x), rtol=1e-5)
    assert "@sin." in compiled.llvm
    assert "@hypot." in compiled.llvm
