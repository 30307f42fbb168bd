"""Native matrix products against NumPy's, around each boundary of a tile, a panel and a block."""

import dataclasses

import numpy as np
import pytest
from agreement import THREADS, agree, on_any_threads
from hypothesis import given, settings
from hypothesis import strategies as st
from random_graphs import dtypes, seeds, with_gradients

import autograd as ag
import nn
from autograd import Value
from autograd.compiler.native import kernel, llvm, pacing
from autograd.compiler.native.blocks import cutting
from autograd.compiler.native.kernels.products import epilogue, product


def around(*boundaries):
    return st.sampled_from([n + step for n in boundaries for step in (-1, 0, 1) if n + step > 0])


rows = around(1, 4, 6, 8, 12, 24, 60, 96, 200)
inners = around(1, 4, 8, 16, 32, 128, 256, 784)
columns = around(1, 4, 8, 16, 32, 48, 64, 112, 128, 192, 400)
LAYOUTS = {
    "rows": (lambda shape: shape, lambda x: x),
    "columns": (lambda shape: (*shape[:-2], shape[-1], shape[-2]), lambda x: x.mT),
    "part": (lambda shape: (*shape[:-1], shape[-1] + 3), lambda x: x[..., ::-1, 1:-2]),
    "every other": (lambda shape: (*shape[:-1], 2 * shape[-1]), lambda x: x[..., ::2]),
}
layouts = st.sampled_from(["rows", "columns", *LAYOUTS])


@pytest.fixture(autouse=True, scope="module")
def every_product_is_shared_and_fused():
    """Left alone, blocks of rows would take over the large ones, and one thread the small."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cutting, "block_count", lambda regions, target: 1)
        patch.setattr(pacing, "CUTOFFS", ())
        for module in kernel, product:
            patch.setattr(module, "PIECE_NANOSECONDS", 10)
        for least in "FUSE_FROM", "WITH_THREADS_FROM", "LEAST_ROW":
            patch.setattr(epilogue, least, 0)
        yield


def natively(function, *arguments):
    """What the compiled function gives, which agrees with NumPy and on any number of threads."""
    compiled = on_any_threads(function, arguments)
    assert " 0 in NumPy" in compiled.program
    return compiled(*arguments)


def whole_numbers(rng, shape, dtype):
    """Their products are exact, so that one term too many or too few is sure to show."""
    return rng.integers(-4, 5, shape).astype(dtype)


def check_product(shapes, layouts, dtype, seed):
    rng = np.random.default_rng(seed)
    (stored_a, view_a), (stored_b, view_b) = (LAYOUTS[name] for name in layouts)
    a, b = (
        whole_numbers(rng, stored_a(shapes[0]), dtype),
        whole_numbers(rng, stored_b(shapes[1]), dtype),
    )
    bias = whole_numbers(rng, shapes[1][-1], dtype)

    def layer(a, b, bias):
        return np.maximum(view_a(a) @ view_b(b) + bias, -5)

    np.testing.assert_array_equal(natively(layer, a, b, bias), layer(a, b, bias))


@settings(max_examples=30)
@given(rows, inners, columns, layouts, layouts, dtypes, seeds, st.sampled_from([16, 32, 64, 64]))
def test_any_size_and_layout(m, k, n, left, right, dtype, seed, vector_bytes):
    registers = 32 if vector_bytes == 64 else 16
    target = dataclasses.replace(llvm.host(), vector_bytes=vector_bytes, registers=registers)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(llvm, "host", lambda: target)
        check_product([(m, k), (k, n)], [left, right], dtype, seed)


@pytest.mark.parametrize("layouts", [("columns", "rows"), ("columns", "columns")], ids=str)
def test_rows_that_are_a_large_power_of_two_apart(layouts):
    check_product([(512, 301), (301, 512)], layouts, np.float32, 0)


@settings(max_examples=15)
@given(
    st.sampled_from([((3,), (3,)), ((2, 1), (5,)), ((), (4,)), ((7,), ()), ((2, 3), (2, 1))]),
    around(1, 6, 40), around(1, 16, 64), around(1, 16, 70), layouts, layouts, dtypes, seeds,
)  # fmt: skip
def test_stacks_broadcast(stacks, m, k, n, left, right, dtype, seed):
    check_product([(*stacks[0], m, k), (*stacks[1], k, n)], [left, right], dtype, seed)


@settings(max_examples=8)
@given(around(2, 25), around(4096, 8192, 10_008), around(6, 17), layouts, layouts, dtypes, seeds)
def test_a_long_inner_axis(m, k, n, left, right, dtype, seed):
    check_product([(m, k), (k, n)], [left, right], dtype, seed)


@pytest.mark.parametrize("rows", [1, 30])
def test_a_stack_of_single_columns(rows):
    check_product([(2, 1, rows, 70), (3, 70, 1)], ["rows", "columns"], np.float32, 0)


@pytest.mark.parametrize("inner", [400, 401, 403])
def test_few_rows_times_a_large_matrix(inner):
    check_product([(9, inner), (inner, 170)], ["rows", "rows"], np.float32, inner)


@pytest.mark.parametrize("shape", [(200, 784, 130), (30, 300, 10), (25, 20_011, 6), (150, 33, 401)])
def test_rounding_does_not_depend_on_the_threads(shape):
    rng, (m, k, n) = np.random.default_rng(0), shape
    a, b = rng.normal(size=(m, k)).astype("f"), rng.normal(size=(n, k)).astype("f")
    found = natively(lambda a, b: np.tanh(a @ b.T / k**0.5), a, b)
    np.testing.assert_allclose(found, np.tanh(a.astype(float) @ b.T / k**0.5), atol=1e-5)


def test_a_long_float32_product_keeps_its_digits():
    a, b = np.full((3, 2_000_003), 0.1, "f"), np.ones((2_000_003, 2), "f")
    np.testing.assert_allclose(ag.compile(ag.matmul)(a, b), 200_000.3, rtol=1e-5)


@settings(max_examples=12)
@given(around(3, 12, 100), around(3, 32, 300), around(3, 16, 130), layouts, dtypes, seeds)
def test_a_zero_gradient_beats_an_infinity_and_no_other_does(m, k, n, layout, dtype, seed):
    rng, (stored, view) = np.random.default_rng(seed), LAYOUTS[layout]
    a, b, g = (whole_numbers(rng, shape, dtype) for shape in [(m, k), stored((k, n)), (m, n)])
    i, j = rng.integers(m), rng.integers(n)
    g[i] = g[:, j] = 0
    expected = [g @ view(b).T, a.T @ g]
    a[i, rng.integers(k)], view(b)[rng.integers(k), j] = np.inf, np.nan

    def gradients(a, b, g):
        a, b = Value(a), Value(b)
        right = view(b)
        (a @ right).backward(g)
        return np.concatenate([a.grad.reshape(-1), right.grad.reshape(-1)])

    found = natively(gradients, a, b, g)
    np.testing.assert_array_equal(found, np.concatenate(expected, axis=None))
    g[i - 1, j] = 1
    assert np.isnan(natively(gradients, a, b, g)).sum() == 1


def training_step(optimizer, widths):
    ag.manual_seed(0)
    net = nn.Sequential(nn.Linear(*widths[:2]), nn.Tanh(), nn.Linear(*widths[1:]))
    optimizer = optimizer(net.parameters())

    def step(x, y):
        optimizer.zero_grad()
        nn.functional.cross_entropy(net(x), y).backward()
        optimizer.step()

    return net, step


@pytest.mark.parametrize("threads", THREADS)
@pytest.mark.parametrize("widths", [(203, 131, 7), (90, 259, 70)], ids=str)
def test_a_fused_update_changes_each_weight_once_and_none_on_failure(monkeypatch, threads, widths):
    monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
    (net, step), (twin, eager) = (
        training_step(lambda params: nn.optim.SGD(params, 0.5, momentum=0.9), widths) for _ in "ab"
    )
    rng, compiled = np.random.default_rng(0), ag.compile(step)
    for _ in range(4):
        x, y = rng.normal(size=(101, widths[0])).astype("f"), rng.integers(widths[-1], size=101)
        compiled(x, y), eager(x, y)
    fused = [line for line in compiled.program.splitlines() if ", then loop" in line]
    assert any("tanh" in line for line in fused)
    assert any(f"over {widths[1]}×{widths[0]}" in line for line in fused)

    with pytest.raises(nn.errors.LabelError):
        compiled(x, y + widths[-1])
    for found, expected in zip(net.parameters(), twin.parameters(), strict=True):
        np.testing.assert_allclose(found.data, expected.data, atol=2e-5)
        np.testing.assert_allclose(found.grad, expected.grad, atol=2e-5)


@pytest.mark.parametrize("update", [lambda w, x: x @ w, lambda w, x: w @ x, lambda w, x: (x @ x).T])
def test_a_factor_is_not_overwritten_while_it_is_read(update):
    rng = np.random.default_rng(0)
    start, x = whole_numbers(rng, (2, 130, 130), float)
    w = Value(start.copy())

    @ag.compile
    def step(x):
        w.data -= update(w.data, x)

    for _ in range(3):
        step(x)
        start = start - update(start, x)
    np.testing.assert_array_equal(w.data, start)


@pytest.mark.parametrize(
    ("subscripts", "shapes"),
    [
        ("bhqd,bhkd->bhqk", [(2, 3, 9, 16), (2, 3, 11, 16)]),
        ("bqhd,bkhd->bqkh", [(2, 9, 3, 5), (2, 11, 3, 5)]),
        ("bi,oij,bj->bo", [(10, 6), (4, 6, 7), (10, 7)]),
        ("ij,jk,kl->il", [(30, 2), (2, 30), (30, 3)]),
        ("ij,ij->", [(5, 6), (5, 6)]),
        ("ij,ij->ji", [(5, 1), (5, 6)]),
        ("ij,jk->k", [(5, 1), (4, 6)]),
        ("i,j,->ij", [(5,), (6,), ()]),
        ("ijk->ki", [(2, 3, 4)]),
        ("...ii,...i->...", [(3, 4, 4), (2, 1, 4)]),
    ],
    ids=str,
)
def test_einsum_and_its_gradients_are_native(subscripts, shapes):
    rng = np.random.default_rng(0)
    function = with_gradients(lambda *factors: ag.einsum(subscripts, *factors))
    compiled = agree(function, *([rng.normal(size=shape) for shape in shapes] for _ in range(2)))
    assert "NumPy: einsum" not in compiled.program and "NumPy: matmul" not in compiled.program


@pytest.mark.parametrize("dtype", [bool, np.int8, np.int64])
def test_einsum_of_integers_and_booleans_is_numpys(dtype):
    rng = np.random.default_rng(0)
    calls = rng.integers(0, 100, (2, 2, 4, 4)).astype(dtype)
    agree(lambda a, b: [np.einsum(s, a, b) for s in ("ij,jk->ik", "ij,kl->ik", "ij,ij->")], *calls)


@pytest.mark.parametrize("columns", [2, 3, 40])
def test_a_constant_factor_is_read_as_it_lies(columns):
    rng = np.random.default_rng(0)
    constant, calls = rng.normal(size=(64, columns)), rng.normal(size=(2, 1, 8, 64))
    agree(lambda x: [x @ (2 * constant), (2 * constant).T @ x.T], *calls)
