"""Convolution, pooling, recurrence and attention against PyTorch, on seeded shapes and options."""

import numpy as np
import pytest

import autograd
import nn
from autograd import Value
from autograd.nests import fold
from nn import functional as F

torch = pytest.importorskip("torch")
pytestmark = [
    pytest.mark.peer,
    pytest.mark.filterwarnings("ignore:Using padding='same'"),
]
# Compiling takes far longer than running, so only the first seeds are compiled as well.
seeded = pytest.mark.parametrize("seed", range(60))
COMPILED = 15


class Chooser:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def __call__(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def size(self, low, high, dims):
        """One number for all the axes, or one for each."""
        sizes = self.rng.integers(low, high + 1, dims).tolist()
        return self(sizes[0], tuple(sizes))

    def normal(self, *shape):
        return self.rng.normal(size=shape)


def leaves(nest):
    found = []
    fold(nest, lambda _, x: found.append(x), lambda *_: None)
    return found


def compare(seed, ours, theirs, inputs, parameters=(), their_parameters=()):
    """The same outputs, and the same gradients for a random weighting of them."""
    tensors = [torch.tensor(x, requires_grad=True) for x in inputs]
    outputs = leaves(theirs(*tensors))
    weights = [Chooser(seed).normal(*y.shape) for y in outputs]
    loss = sum((y * torch.tensor(w)).sum() for y, w in zip(outputs, weights, strict=True))
    expected = [*outputs, *torch.autograd.grad(loss, [*tensors, *their_parameters])]
    values = [Value(x) for x in inputs]

    def step():
        for x in *values, *parameters:
            x.grad = None
        outputs = leaves(ours(*values))
        sum((y * w).sum() for y, w in zip(outputs, weights, strict=True)).backward()
        return outputs

    for run in [step, autograd.compile(step)] if seed < COMPILED else [step]:
        found = [*(y.data for y in run()), *(x.grad for x in (*values, *parameters))]
        for got, wanted in zip(found, expected, strict=True):
            np.testing.assert_allclose(got, wanted.detach(), rtol=1e-9, atol=1e-11, strict=True)


def twins(name, *sizes, **options):
    ours = getattr(nn, name)(*sizes, **options).double()
    theirs = getattr(torch.nn, name)(*sizes, **options).double()
    assert list(ours.state_dict()) == list(theirs.state_dict())
    theirs.load_state_dict({key: torch.tensor(x) for key, x in ours.state_dict().items()})
    return ours, theirs


def compare_layers(seed, ours, theirs, x):
    try:
        theirs(torch.tensor(x))
    except RuntimeError:  # the input is too small
        with pytest.raises(autograd.ShapeError):
            ours(x)
    else:
        compare(seed, ours, theirs, [x], ours.parameters(), list(theirs.parameters()))


@seeded
@pytest.mark.parametrize("dims", [1, 2])
def test_convolution(dims, seed):
    choose = Chooser(seed)
    groups, padding = choose(1, 1, 2, 3), choose(0, "same", "valid", *[choose.size(0, 3, dims)] * 3)
    layers = twins(
        f"Conv{dims}d",
        channels := groups * choose(1, 2, 3),
        groups * choose(1, 2, 5),
        choose.size(1, 4, dims),
        stride=1 if padding == "same" else choose.size(1, 3, dims),
        padding=padding,
        dilation=choose(1, choose.size(1, 3, dims)),
        groups=groups,
        bias=choose(True, False),
        padding_mode=choose("zeros", "zeros", "reflect", "replicate", "circular"),
    )
    batch = choose((), (1,), (3,), (17,))
    compare_layers(
        seed, *layers, choose.normal(*batch, channels, *choose.rng.integers(3, 13, dims))
    )


@seeded
@pytest.mark.parametrize("name", ["MaxPool2d", "AvgPool2d"])
def test_pooling(name, seed):
    choose = Chooser(seed)
    kernel = choose.size(1, 5, 2)
    options = {
        "stride": choose(None, choose.size(1, 4, 2)),
        "padding": choose.size(0, np.min(kernel) // 2, 2),
        "ceil_mode": choose(True, False),
    }
    if name == "MaxPool2d":
        options["dilation"] = choose(1, choose.size(1, 2, 2))
    else:
        options["count_include_pad"] = choose(True, False)
        options["divisor_override"] = choose(None, None, 3)
    x = choose.normal(*choose((), (1,), (17,)), choose(1, 3), *choose.rng.integers(2, 12, 2))
    with_ties = np.round(x)
    compare_layers(seed, *twins(name, kernel, **options), choose(x, with_ties, with_ties))


@seeded
@pytest.mark.parametrize("name", ["RNN", "LSTM"])
def test_recurrence(name, seed):
    choose = Chooser(seed)
    options = {key: choose(True, False) for key in ("bias", "batch_first", "bidirectional")}
    if name == "RNN":
        options["nonlinearity"] = choose("tanh", "relu")
    features, hidden, depth = choose(1, 3), choose(1, 4, 9), choose(1, 2, 3)
    ours, theirs = twins(name, features, hidden, depth, **options)
    steps, batch = choose(1, 2, 5), choose((), (1,), (3,))
    x = choose.normal(*((*batch, steps) if ours.batch_first else (steps, *batch)), features)
    shape = (depth * (1 + ours.bidirectional), *batch, hidden)
    state = choose([], [choose.normal(*shape) for _ in range(1 if name == "RNN" else 2)])

    def called(layer):
        return lambda x, *state: layer(x, state) if len(state) == 2 else layer(x, *state)

    weights = ours.parameters(), list(theirs.parameters())
    compare(seed, called(ours), called(theirs), [x, *state], *weights)


@seeded
def test_attention(seed):
    choose = Chooser(seed)
    queries, keys, features = choose(1, 4, 7), choose(1, 4, 6), choose(1, 3, 8)
    outer, shared = choose(((), ()), ((2,), (2,)), ((3, 4), (3, 4)), ((2, 4), (2, 2)), ((3,), (1,)))
    inputs = [
        choose.normal(*outer, queries, features),
        choose.normal(*shared, keys, features),
        choose.normal(*shared, keys, choose(2, 5)),
    ]
    options = {"scale": choose(None, 0.3), "enable_gqa": shared == (2, 2)}
    allowed = choose.normal(*choose((), outer), queries, keys) > -0.5
    allowed[..., 0, :] = choose(True, False)  # perhaps a query that may look at nothing
    kind, masks = choose("none", "causal", "booleans", "booleans", "floats"), []
    if kind == "floats":
        inputs.append(np.where(allowed, choose.normal(*allowed.shape), -np.inf))
    elif kind == "booleans":
        masks.append(allowed)
    options["is_causal"] = kind == "causal"
    attention = torch.nn.functional.scaled_dot_product_attention
    compare(
        seed,
        lambda *xs: F.scaled_dot_product_attention(*xs, *masks, **options),
        lambda *xs: attention(*xs, *map(torch.tensor, masks), **options),
        inputs,
    )


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("Conv1d", (8, 200, 3)),
        ("Conv2d", (8, 200, 3, 1, 0, 1, 2)),
        ("RNN", (5, 200)),
        ("LSTM", (5, 50)),
    ],
)
def test_starting_weights_have_the_same_range(name, sizes):
    autograd.manual_seed(0)
    torch.manual_seed(0)
    ours = getattr(nn, name)(*sizes).state_dict()
    for key, theirs in getattr(torch.nn, name)(*sizes).state_dict().items():
        assert ours[key].dtype == theirs.numpy().dtype
        assert abs(ours[key]).max() == pytest.approx(theirs.abs().max().item(), rel=0.05)
        assert ours[key].std() == pytest.approx(theirs.std().item(), rel=0.15)
