"""PyTorch's spellings give PyTorch's results, or an error that says what to write."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

import autograd as ag
import nn
from autograd import Value
from autograd.ops.spellings import Spellings

X = np.random.default_rng(0).uniform(0.1, 0.9, size=(2, 3, 4))

# Each runs as it stands with `t` as either library.
CALLS = """
x.add(2).sub(x[0]).mul(x).div(3).neg().pow(2)
x.reciprocal() + x.rsqrt() + x.log2() + x.log10() + x.sinh() + x.cosh()
x.asin() + 2 * x.acos() + x.atan() + x.atanh() + t.atan2(x, x[0])
(9 * x).floor() + (7 * x).ceil() + x.round(decimals=1) * x
x.matmul(x.mT).bmm(x)[0].mm(x[1].t()).mv(x[0, :, 0])
x * x.eq(x[0]) * ~x.isnan()
x.clamp(min=0.3) + t.clamp(x, 0.2, 0.6) + x.clamp_min(0.5) * x.clamp_max(0.4)
x.masked_fill(t.tril(t.ones(3, 4)) == 0, -t.inf).softmax(dim=-1)
x.tril(-1) + t.triu(x, diagonal=1) + x.triu() + x[0].diag(1).sum()
x.index_select(2, t.tensor([3, 0, 3]))
x.gather(2, t.tensor([[[3, 3], [0, 1]]]))
x.amax(dim=(0, 2), keepdim=True) + t.amin(x, 1, True)
x.cumprod(dim=2) + (x * (x > 0.5)).cumprod(2) + x.cumsum(dim=0)
x.view(-1, x.numel() // 4).view((4, 6)).view_as(x).reshape_as(x[:, :, None]) * x.dim()
x.unsqueeze(-1).squeeze(dim=3) + t.unsqueeze(x[0], dim=0) * x.nelement()
x.permute(2, 0, 1) + t.permute(x, dims=(2, 0, 1)) + x.movedim(-1, 0)
x[:, :1].expand(2, -1, 5, -1) + x[0, 0, :1].expand_as(x[0, 0])
x.flatten(1) + t.flatten(x, start_dim=-2) + x.flatten().sum() + x.flatten(0, 1)[0, 0]
x.unflatten(2, (2, -1))
x.flip(0, 2) + t.flip(x, dims=[1]) + x.flip(dims=(0,)) + t.roll(x, shifts=1, dims=2)
x.tile(2, 1) + x.repeat_interleave(2, dim=1)
t.cat(x.chunk(3, dim=2)[::-1], dim=1) + t.concat([x[..., :2]] * 2, 1)
t.stack(x.unbind(1), dim=-1) + t.cat([x, x], axis=0).sum()
x.clone().contiguous().cpu().float().double().to("cpu").to(t.float64).type_as(x).to(x.device)
x.sum(dim=1, keepdim=True) + x.mean(0, keepdim=True) + t.prod(x, dim=0)
x.logsumexp(dim=0) + x.log_softmax(dim=1)[0] * x.argmax(dim=0) + x.argsort(dim=1)[0]
x.var(dim=1, unbiased=False) + x.std(1, unbiased=True) + t.var(x, dim=1, correction=2)
x.norm(p=1, dim=1) + t.norm(x, dim=1) + x.norm(dim=(0, 2)).sum() + t.diff(x, dim=1)[:, 0]
x + t.zeros(3, 4) + t.ones((4,)) + t.full((3, 1), 0.5) + t.eye(3, 4) + t.linspace(0, 3, 4)
x[t.arange(2), t.arange(1, 3)] + t.arange(0, 2, 0.5) + t.ones_like(x[0, 0]) + t.zeros_like(x).sum()
""".strip().splitlines()


def call(source, library=ag):
    return eval(f"lambda x: {source}", {"t": library})


@pytest.mark.peer
@pytest.mark.parametrize("source", CALLS)
def test_the_value_and_gradient_are_pytorch_s(source):
    torch = pytest.importorskip("torch")
    results = []
    for library in ag, torch:
        x = library.tensor(X, requires_grad=True)
        y = call(source, library)(x)
        (y.reshape(-1) * library.arange(y.numel())).sum().backward()
        results.append((y.detach().numpy(), np.asarray(x.grad)))
    for ours, theirs in zip(*results, strict=True):
        assert_allclose(ours, theirs, rtol=1e-6, atol=1e-12, strict=True)


@pytest.mark.parametrize("source", CALLS)
def test_compiled_and_forward_mode_agree_with_backprop(source):
    function = call(source)

    def loss(x):
        return function(x).sin().sum()

    value, gradient = ag.value_and_grad(loss)(X)
    for found, expected in zip(
        ag.compile(ag.value_and_grad(loss))(X), [value, gradient], strict=True
    ):
        assert_allclose(found, expected, rtol=1e-6, atol=1e-9)
    assert_allclose(ag.jvp(loss, [X], [X])[1], (gradient * X).sum(), rtol=1e-5)


def test_every_spelling_is_tried():
    untried = vars(Spellings).keys() - re.findall(r"\.(\w+)", " ".join(CALLS))
    tested_apart = {"at", "numpy", "requires_grad_", "retain_grad", "size"}
    assert {name for name in untried if not name.startswith("_")} == tested_apart


def test_a_leaf_can_start_to_need_a_gradient():
    x = ag.linspace(0, 1, 3).view(-1, 1).requires_grad_()
    (y := x * x).retain_grad()
    y.sum().backward()
    assert x.grad.tolist() == [[0], [1], [2]]
    assert y.detach().numpy().tolist() == [[0], [0.25], [1]]


def test_as_functions_they_keep_plain_integers():
    labels = np.arange(6).reshape(2, 3)
    for found in ag.unsqueeze(labels, 0), ag.clone(labels), ag.flatten(labels), ag.tril(labels):
        assert (type(found), found.dtype) == (np.ndarray, labels.dtype)


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("x.max(dim=1)", r"pair.*x.max\(axis=1\).*x.argmax\(axis=1\)"),
        ("x.min(1, keepdim=True)", r"x.min\(axis=1, keepdims=True\)"),
        ("t.sort(x, dim=0)", r"np.sort\(x, axis=0\)"),
        ("x.size(0)", r"x.shape\[0\]"),
        ("x.size()", "x.shape for"),
        ("x.repeat(2, 1, 1)", "x.tile"),
        ("x.split(2, dim=1)", "x.chunk"),
        ("x.add_(1)", r"x.data \+= y"),
        ("x.sum(0, dim=1)", "both axis and dim="),
        ("x.softmax(dim=1, keepdim=True)", "no keepdim="),
        ("x.to('cuda')", "only device"),
        ("x.t()", "x.mT"),
        ("(x * 2).requires_grad_(False)", "detach"),
        ("t.tensor([1, 2], requires_grad=True)", "1.0 for 1"),
        ("t.multinomial(-x[0], 1)", "softmax"),
        ("t.multinomial(x[0], 5)", "replacement=True"),
        ("t.multinomial(x[0] * t.inf, 1)", "finite"),
        ("t.randn_like(t.arange(3))", "use randint"),
        ("t.randint(0, 5)", "shape last"),
        ("t.autograd.grad", r"grad\(f\)\(x\)"),
    ],
)
def test_the_rest_get_advice(source, advice):
    with pytest.raises((ag.GradwalkError, AttributeError), match=advice):
        call(source)(Value(X))


def test_the_advice_on_size_outlasts_python_s_warming_up():
    first_length = call("x.size(0)")
    for _ in range(100):
        with pytest.raises(ag.DataError, match=r"x\.shape"):
            first_length(Value(X))


def test_a_dim_may_be_a_numpy_integer():
    assert_allclose(Value(X).amax(np.int64(1)).data, X.max(1))
    assert_allclose(Value(X).amin(np.arange(2)).data, X.min((0, 1)))


def test_size_is_still_a_plain_number():
    x = Value(X)
    assert (type(x.size), x.size, x.size.bit_length()) == (int, 24, 5)


def test_new_tensors_are_float32_values_or_plain_integers():
    for x in ag.tensor([1.0]), ag.tensor(2.0), ag.zeros(2), ag.randn(()), ag.arange(3.0):
        assert (type(x), x.dtype, x.requires_grad) == (Value, np.float32, False)
    for x in ag.tensor([1]), ag.zeros(2, dtype=ag.long), ag.randint(5, (2,)), ag.randperm(3):
        assert (type(x), x.dtype) == (np.ndarray, np.int64)
    assert ag.from_numpy(X).dtype == ag.randn_like(X).dtype == np.float64


def test_random_tensors_have_their_distributions():
    ag.manual_seed(0)
    normal, uniform = ag.randn(200, 200).data, ag.rand(40_000).data
    moments = [normal.mean(), normal.var(), (normal**4).mean() / 3, uniform.mean()]
    assert_allclose(moments, [0, 1, 1, 0.5], atol=0.04)
    assert set(ag.randint(2, 5, size=(99,))) == {2, 3, 4}
    draws = ag.multinomial(Value([[1.0, 0, 3], [0, 2, 0]]), 4000, replacement=True)
    assert_allclose(draws.mean(1), [1.5, 1], atol=0.05)


def test_a_compiled_function_draws_the_noise_of_an_eager_one():
    def noisy(x):
        return x + ag.randn_like(x) * ag.rand(4)

    runs = []
    for function in noisy, ag.compile(noisy):
        ag.manual_seed(0)
        runs.append([function(Value(X)).data for _ in range(3)])
    assert_allclose(*runs, atol=1e-5)
    assert not np.allclose(runs[1][1], runs[1][2])


@pytest.mark.parametrize("source", ["t.randint(5, (2,))", "t.randperm(2)", "t.multinomial(x, 1)"])
def test_random_integers_are_not_frozen_by_compiling(source):
    ag.manual_seed(0)
    with pytest.raises(ag.CompileError, match="same numbers for ever"):
        ag.compile(call(source))(np.ones(2))


def test_habits_with_modules():
    layer = nn.Linear(2, 2)
    assert layer.cpu().to(device="cpu") is layer
    with pytest.raises(AttributeError, match=r"np\.pad"):
        nn.functional.pad  # noqa: B018
