"""Each function takes NumPy's own arguments, as `autograd.f` and as `np.f` of a Value."""

import inspect

import numpy as np
import pytest

import autograd as ag
from autograd import Value
from autograd.testing import check_gradients

X = np.random.default_rng(0).normal(size=(2, 3, 3))
CALLS = [
    lambda m, x: m.sum(x, 1, np.float64, None, True),
    lambda m, x: m.sum(x, axis=(), dtype=np.float32),
    lambda m, x: m.mean(a=x, axis=np.int64(-1), dtype=None, out=None, keepdims=True),
    lambda m, x: m.prod(x, (0, -1), None, None, True),
    lambda m, x: m.max(x, 0, None, True) + m.min(a=x, axis=(1, 2), keepdims=True),
    lambda m, x: m.var(x, 1, None, None, 1, True),
    lambda m, x: m.std(a=x, axis=1, correction=1),
    lambda m, x: m.cumsum(x, -2, np.float64),
    lambda m, x: m.cumprod(a=x, axis=-2, dtype=np.float64),
    lambda m, x: m.cumprod(x * (X > 0), 1) + m.cumprod(x - X * (X > 0), 2),
    lambda m, x: m.diff(a=x, n=2, axis=1, append=X, prepend=0.5) + m.diff(x, 0).sum(),
    lambda m, x: m.tile(A=x, reps=2) + m.tile(x[0, 0, 0], (2, 1, 6)),
    lambda m, x: m.tril(m=x[:, :2], k=-1) + m.triu(x[0, 0], 1)[:2],
    lambda m, x: m.convolve(a=x.ravel(), v=x[0, 0, :2], mode="same") + m.convolve(2, x[0, 0, 0]),
    lambda m, x: linalg(m).cholesky(x + 8 * np.eye(3), upper=True),
    lambda m, x: linalg(m).slogdet(x).logabsdet * linalg(m).slogdet(x).sign,
    lambda m, x: m.sort(a=x, axis=None, kind="stable"),
    lambda m, x: m.clip(a=x, a_min=-0.5, a_max=None) + m.clip(x, max=0.2),
    lambda m, x: m.round(a=x, decimals=1),
    lambda m, x: m.reshape(x, shape=(3, -1), order="F"),
    lambda m, x: m.reshape(x, np.array([9, 2])),
    lambda m, x: m.ravel(x, "F"),
    lambda m, x: m.transpose(a=x, axes=np.array([2, 0, -2])),
    lambda m, x: m.swapaxes(a=x, axis1=0, axis2=-1),
    lambda m, x: m.moveaxis(a=x, source=[0, 1], destination=range(-1, -3, -1)),
    lambda m, x: m.squeeze(m.expand_dims(a=x, axis=[0, 2]), axis=2),
    lambda m, x: m.broadcast_to(array=x[0, 0, 0], shape=2),
    lambda m, x: m.astype(x, np.float32, copy=False),
    lambda m, x: m.concatenate(x, -1),
    lambda m, x: m.concatenate((x, [1.0]), axis=None, dtype=np.float32),
    lambda m, x: m.stack(arrays=[x, X], axis=-2),
    lambda m, x: m.hstack(tup=[x, x]) + m.vstack(tup=[x, x]).sum(),
    lambda m, x: m.split(ary=x, indices_or_sections=np.array([1, 5]), axis=-1)[1],
    lambda m, x: m.pad(array=x, pad_width=(1, 2), mode="wrap"),
    lambda m, x: m.pad(x, [[0, 0], [1, 0], [0, 2]], constant_values=(4, 5)),
    lambda m, x: m.pad(x[0, 0], 1, constant_values=x[1, 1, 1]),
    lambda m, x: m.flip(m=x, axis=-1),
    lambda m, x: m.roll(a=x, shift=(1, -4), axis=(0, 2)) + m.roll(x, 3, 1),
    lambda m, x: m.repeat(a=x, repeats=[2, 0], axis=0),
    lambda m, x: m.take(a=x, indices=[[0, -1]]) + m.take(x, 4) + m.take(x, [True, False]),
    lambda m, x: m.take_along_axis(arr=x, indices=m.argsort(x, axis=1), axis=1),
    lambda m, x: m.take_along_axis(x, np.array([[[0, 0]]]), 2),
    lambda m, x: m.diag(v=x[0], k=-1),
    lambda m, x: m.diagonal(a=x, offset=1, axis1=2, axis2=0),
    lambda m, x: m.trace(a=x, offset=-1, axis1=1, axis2=2),
    lambda m, x: m.dot(a=x, b=x),
    lambda m, x: m.outer(a=x, b=[1, 2]),
    lambda m, x: m.tensordot(x, x, axes=([0, 1], [0, 2])),
    lambda m, x: m.einsum("b i j, b k j -> i k", x, x, optimize=True),
    lambda m, x: m.einsum(x, [..., 0, 1], x[0], [1, 30], [30, ..., 0]),
    lambda m, x: m.einsum(x[0], [0, 0]),
    lambda m, x: linalg(m).norm(x, 0, -1),
    lambda m, x: linalg(m).norm(x=x, ord=-1, axis=(2, 0), keepdims=True),
    lambda m, x: linalg(m).solve(a=x, b=x[0, 0]),
    lambda m, x: linalg(m).inv(x) * linalg(m).det(x)[0],
    lambda m, x: x[True, np.int8(1), None, ..., np.array(2)],
    lambda m, x: x[range(2), :, (0, 2)],
    lambda m, x: x[:, X[0] > 0],
    lambda m, x: x[np.uint8([1, 1]), np.int64(1) :],
]


def linalg(module):
    return np.linalg if module is np else module


@pytest.mark.parametrize("call", CALLS, ids=lambda call: inspect.getsource(call).strip()[13:60])
def test_the_same_call_gives_the_same_answer(call):
    expected = call(np, X)
    for found in [call(ag, X), call(ag, Value(X)).data, call(np, Value(X)).data]:
        np.testing.assert_allclose(found, expected, rtol=1e-6, strict=True)
    check_gradients(lambda x: call(np, x), X)


@pytest.mark.parametrize("name", [n for n in ag.ops.__all__ if inspect.isfunction(getattr(ag, n))])
def test_parameters_have_numpy_s_names_in_numpy_s_order(name):
    try:
        theirs = inspect.signature(getattr(np, name)).parameters.values()
    except (AttributeError, ValueError):
        pytest.skip("NumPy has no such function, or does not describe it")
    positional = [p for p in theirs if p.kind <= p.POSITIONAL_OR_KEYWORD]
    ours = inspect.signature(getattr(ag, name)).parameters.values()
    for mine, other in zip(ours, positional, strict=False):
        if other.kind is other.POSITIONAL_OR_KEYWORD is mine.kind:
            assert mine.name == other.name


@pytest.mark.parametrize("shape", [(), (1,), (0,), (0, 2), (2, 0)])
@pytest.mark.parametrize(
    "name", ["sum", "prod", "cumsum", "transpose", "squeeze", "flip", "ravel", "exp", "abs"]
)
def test_numbers_and_empty_arrays(name, shape):
    x = Value(np.full(shape, 2.0) if shape else 2.0)
    out = getattr(np, name)(x)
    np.testing.assert_allclose(out.data, getattr(np, name)(x.data), strict=True)
    out.sum().backward()
    assert np.shape(x.grad) == shape


@pytest.mark.parametrize(
    "name", ["mean", "max", "min", "norm", "logsumexp", "var", "std", "softmax"]
)
def test_reducing_one_number(name):
    check_gradients(lambda x: getattr(ag, name)(x, axis=None), 2.0, order=2)


@pytest.mark.parametrize("function", [np.shape, np.size, np.ndim])
def test_a_question_about_the_shape_takes_a_value_by_keyword(function):
    assert function(a=Value(np.ones((2, 3)))) == function(np.ones((2, 3)))
