import math

import numpy as np
import pandas as pd
import pytest
import scipy.special

import autograd
import nn
from autograd import DataError, Value
from autograd.testing import check_gradients
from nn import functional as F

ACTIVATIONS = [
    *(nn.Sigmoid(), nn.Tanh(), nn.ReLU(), nn.LeakyReLU(0.1), nn.LeakyReLU(0), nn.ELU(0.5)),
    *(nn.GELU(), nn.GELU("tanh"), nn.SiLU(), nn.Softplus(2), nn.Sign(), nn.Threshold()),
]
each_dtype = pytest.mark.parametrize("dtype", [np.float32, np.float64])
rng = np.random.default_rng(0)


def with_gradient(function, x):
    x = Value(x)
    out = function(x)
    out.sum().backward()
    return out.data, x.grad


@pytest.mark.parametrize("activation", ACTIVATIONS, ids=repr)
@each_dtype
def test_an_activation_is_one_node_and_safe_at_the_extremes(activation, dtype):
    numbers = np.array([-np.inf, -1e30, -1000, -0.5, 0, 0.5, 1000, 1e30, np.inf], dtype)
    x = Value(numbers)
    assert activation(x).inputs == (x,)
    out, grad = with_gradient(activation, numbers)
    assert out.dtype == dtype and not np.isnan(out).any()
    np.testing.assert_array_equal(grad[[0, 1, -2, -1]], grad[[2, 2, -3, -3]])
    one_by_one = [with_gradient(activation, number) for number in numbers]
    np.testing.assert_allclose(one_by_one, np.transpose([out, grad]), rtol=1e-6)
    assert math.isnan(activation(math.nan).item())


@pytest.mark.parametrize("dtype, tolerance", [(np.float32, 5e-6), (np.float64, 1e-13)])
def test_gelu_keeps_its_digits_in_the_tail(dtype, tolerance):
    x = np.linspace(-12, 12, 2001).astype(dtype)
    np.testing.assert_allclose(F.gelu(x).data, x * scipy.special.ndtr(x.astype(float)), tolerance)


def test_the_perceptrons_units_fire_at_zero():
    assert nn.Sign()([-2, -0.0, 0, 1e-30]).tolist() == [-1, 1, 1, 1]
    assert nn.Threshold(1.5)([1, 1.5, 2]).tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    "layer, shape",
    [
        (nn.Linear(3, 2), (3,)),
        (nn.Linear(3, 2), (4, 3)),
        (nn.Linear(3, 2, bias=False), (2, 4, 3)),
        (nn.LayerNorm(3), (4, 3)),
        (nn.LayerNorm((4, 3)), (2, 4, 3)),
        (nn.BatchNorm1d(3), (4, 3)),
        (nn.BatchNorm1d(3).eval(), (4, 3, 2)),
        (nn.MLP(3, [4, 2], "silu"), (4, 3)),
    ],
)
def test_gradients_match_finite_differences(layer, shape):
    check_gradients(layer.double(), rng.normal(size=shape))


@pytest.mark.parametrize(
    "form", [list, np.uint8, np.float16, np.asfortranarray, pd.DataFrame, Value, autograd.stack]
)
def test_any_form_of_input_gives_the_same_value(form):
    rows = [[1, 2, 3], [4, 5, 6]]
    net = nn.Sequential(nn.Flatten(), nn.Linear(3, 2))
    expected = np.float32(rows) @ net[1].weight.data.T + net[1].bias.data
    for out in net(form(rows)), net[1](form(rows)):
        assert out.dtype == (np.float64 if form is Value else np.float32)
        np.testing.assert_allclose(out.data, expected, rtol=1e-6)


def test_text_is_refused():
    with pytest.raises(DataError, match="text"):
        nn.Linear(2, 1)([["1", "a"]])


def test_a_row_with_no_gradient_cannot_spoil_the_weights():
    layer = nn.Linear(2, 1)
    layer([[1, 2], [np.nan, np.inf]])[0].backward()
    assert layer.weight.grad.tolist() == [[1, 2]]


def test_dropout_keeps_the_mean_and_is_off_in_eval():
    layer = nn.Dropout(0.75)
    out, grad = with_gradient(layer, np.ones(20_000, np.float32))
    assert set(out) == {0, 4} and out.mean() == pytest.approx(1, abs=0.05)
    np.testing.assert_array_equal(grad, out, strict=True)
    assert (layer(np.ones(20_000)).data != out).any()
    assert layer.eval()([1, 2]).tolist() == [1, 2]
    assert nn.Dropout(1)([1, np.inf]).tolist() == [0, 0]
    assert layer.train()(Value(1.0)).item() in (0, 4)


def test_an_embedding_counts_repeats_and_checks_its_indices():
    table = nn.Embedding(3, 1, padding_idx=0)
    table([2, 0, 2.0]).sum().backward()
    assert table.weight.grad.tolist() == [[0], [0], [2]]
    for index in -1, 3:
        with pytest.raises(IndexError, match=f"index {index} is out of range"):
            table([1, index])
    with pytest.raises(DataError, match="whole numbers"):
        table([0.5])


@pytest.mark.parametrize(
    "fill, std",
    [
        (lambda w: nn.init.normal_(w, std=0.3), 0.3),
        (lambda w: nn.init.uniform_(w, -3, 3), math.sqrt(3)),
        (nn.init.xavier_normal_, math.sqrt(2 / 500)),
        (lambda w: nn.init.xavier_uniform_(w, nn.init.calculate_gain("tanh")), 5 / 3 / 250**0.5),
        (nn.init.kaiming_normal_, math.sqrt(2 / 400)),
        (lambda w: nn.init.kaiming_uniform_(w, 1, "fan_out"), math.sqrt(1 / 100)),
        (nn.init.zeros_, 0),
        (lambda w: w, math.sqrt(1 / 400 / 3)),
    ],
)
def test_weights_start_with_the_stated_spread(fill, std):
    weight = nn.Linear(400, 100).weight
    assert fill(weight) is weight and weight.dtype == np.float32
    assert weight.data.std() == pytest.approx(std, rel=0.02)
    assert abs(weight.data.mean()) <= 0.02 * std


@pytest.mark.parametrize(
    "fill, low, high",
    [
        (lambda w: nn.init.uniform_(w), 0, 1),
        (lambda w: nn.init.uniform_(w, 2, 5), 2, 5),
        (lambda w: nn.init.constant_(w, -3), -3, -3),
        (nn.init.ones_, 1, 1),
        (nn.init.xavier_uniform_, -math.sqrt(6 / 500), math.sqrt(6 / 500)),
        (nn.init.kaiming_uniform_, -math.sqrt(6 / 400), math.sqrt(6 / 400)),
        (lambda w: nn.Linear(4, 5000).bias.data, -0.5, 0.5),
    ],
)
def test_weights_fill_the_stated_range(fill, low, high):
    weights = fill(np.empty((20, 80, 5)))  # 400 inputs and 100 outputs
    assert [weights.min(), weights.max()] == pytest.approx([low, high], abs=0.005 * (high - low))


@pytest.mark.parametrize(
    "fill, mean, std",
    [
        (nn.init.normal_, 0, 1),
        (lambda w: nn.init.normal_(w, 3, 2), 3, 2),
        (lambda w: nn.init.xavier_normal_(w, 3), 0, 3 * math.sqrt(2 / 500)),
        (lambda w: nn.init.kaiming_normal_(w, 0, "fan_out", "tanh"), 0, 5 / 3 / 10),
        (lambda w: nn.Embedding(100, 400).weight.data, 0, 1),
    ],
)
def test_weights_are_drawn_from_the_stated_normal(fill, mean, std):
    z = (fill(np.empty((100, 400))) - mean) / std
    assert [z.mean(), z.std(), (abs(z) < 1).mean()] == pytest.approx([0, 1, 0.683], abs=0.02)


def test_the_gains_are_pytorchs():
    names = ["linear", "sigmoid", "tanh", "relu", "selu", "leaky_relu"]
    gains = [*map(nn.init.calculate_gain, names), nn.init.calculate_gain("leaky_relu", 0.5)]
    assert gains == pytest.approx([1, 1, 5 / 3, 2**0.5, 3 / 4, (2 / 1.0001) ** 0.5, 1.6**0.5])


def test_layers_start_as_pytorchs_do():
    assert not nn.Embedding(3, 2, padding_idx=-2).weight.data[1].any()
    for layer in nn.LayerNorm(2), nn.BatchNorm1d(2):
        assert [layer.weight.tolist(), layer.bias.tolist()] == [[1, 1], [0, 0]]
    assert set(nn.Dropout()(np.ones(100)).data) == {0, 2}


def test_flatten_merges_the_axes_that_it_is_told_to():
    x = np.arange(120.0).reshape(2, 3, 4, 5)
    for out, shape in [
        (nn.Flatten()(x), (2, 60)),
        (nn.Flatten(0, 1)(x), (6, 4, 5)),
        (nn.Flatten(1, -2)(x), (2, 12, 5)),
        (F.flatten(x), (120,)),
    ]:
        np.testing.assert_array_equal(out.data, x.reshape(shape), strict=True)


FORMULAS = {
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
    "sigmoid": scipy.special.expit,
    "leaky_relu": lambda x: np.where(x > 0, x, 0.01 * x),
    "elu": lambda x: np.where(x > 0, x, np.expm1(x)),
    "gelu": lambda x: x * scipy.special.ndtr(x),
    "silu": lambda x: x * scipy.special.expit(x),
    "softplus": lambda x: np.log1p(np.exp(x)),
    "sign": lambda x: np.where(x >= 0, 1, -1),
    "threshold": lambda x: x >= 0,
}


@pytest.mark.parametrize("name", FORMULAS)
def test_an_activation_is_its_formula_as_a_function_and_by_name(name):
    x = np.linspace(-15, 15, 21)
    for activation in getattr(F, name), nn.MLP(1, [1, 1], name)[1]:
        np.testing.assert_allclose(activation(x).data, FORMULAS[name](x), rtol=1e-12)


def test_init_refuses_a_copy_of_a_weight():
    with pytest.raises(DataError, match="copy"):
        nn.init.zeros_(nn.Linear(2, 2).weight[0])


@pytest.mark.parametrize("activation", ["relu", "Tanh", nn.ELU, nn.LeakyReLU(0.1), autograd.sin])
def test_the_scalar_and_the_tensor_mlp_agree(activation):
    scalar, tensor = nn.scalar.MLP(2, [3, 1, 2], activation), nn.MLP(2, [3, 1, 2], activation)
    pairs = list(zip(scalar.layers, tensor.double()[::2], strict=True))
    for layer, linear in pairs:
        linear.weight.data = [[w.data for w in neuron.w] for neuron in layer.neurons]
        linear.bias.data = 0
    out, expected = sum(scalar(np.array([1, -2]))), tensor([1, -2]).sum()
    out.backward()
    expected.backward()
    assert out.data == pytest.approx(expected.data)
    for layer, linear in pairs:
        grads = [[w.grad for w in neuron.w] for neuron in layer.neurons]
        np.testing.assert_allclose(grads, linear.weight.grad, atol=1e-12)


def test_micrograds_idioms_run():
    from nn.scalar import MLP, Layer, Module, Neuron

    model = MLP(2, [8, 1])
    assert isinstance(model, Module) and len(model.parameters()) == 33
    assert repr(Layer(2, 1, nonlin=False)) == "Layer of [LinearNeuron(2)]"
    assert repr(Neuron(3)) == "ReLUNeuron(3)"
    points = [([0, 0], -1), ([0, 1], 1), ([1, 0], 1), ([1, 1], -1)]
    for _ in range(150):
        loss = sum((1 + -y * model(list(map(Value, x)))).relu() for x, y in points)
        model.zero_grad()
        loss.backward()
        for p in model.parameters():
            p.data -= 0.05 * p.grad
    assert all(model(x).data * y > 0 for x, y in points)
    model.parameters()[0].requires_grad = False
    assert len(model.state_dict()) == 33
    with pytest.raises(ValueError, match="takes 2 features, but got 3"):
        model([1, 2, 3])
    with pytest.raises(ValueError, match="one sample at a time"):
        model(np.ones((2, 2)))
    with pytest.raises(ValueError, match="one sample at a time"):
        model([[1, 2], [3, 4]])


@pytest.mark.parametrize("kind, axis", [(nn.LayerNorm, 1), (nn.BatchNorm1d, 0)])
@pytest.mark.parametrize("dtype, size", [(np.float32, 1e20), (np.float64, 1e200)])
@pytest.mark.parametrize("wrap", [lambda f: f, autograd.compile], ids=["eager", "compiled"])
def test_normalization_survives_a_variance_that_overflows(kind, axis, dtype, size, wrap):
    x, g = rng.normal(size=(2, 4, 4))
    layer, large = kind(4, dtype=dtype), nn.Parameter((x * size).astype(dtype))

    @wrap
    def step():
        large.grad = None
        out = layer(large)
        out.backward(g)
        return out

    spread = x.std(axis, keepdims=True)
    z = (x - x.mean(axis, keepdims=True)) / spread
    slope = (g - g.mean(axis, keepdims=True) - z * (g * z).mean(axis, keepdims=True)) / spread
    for _ in range(2):
        np.testing.assert_allclose(step().data, z, atol=1e-5)
        np.testing.assert_allclose(large.grad * size, slope, atol=1e-4)
    if kind is nn.BatchNorm1d:
        with pytest.raises(DataError, match="running variance"):
            layer.eval()(large)


@pytest.mark.parametrize("number", [123456.7, 1e30])
def test_equal_features_are_normalized_to_zero_however_large(number):
    x = np.full((7, 7), number, np.float32)
    for layer in nn.LayerNorm(7), nn.BatchNorm1d(7):
        assert not layer(x).data.any()
        assert not autograd.compile(layer.forward)(x).data.any()


def test_an_input_with_a_gradient_keeps_its_precision_under_no_grad_too():
    net = nn.Sequential(nn.Linear(2, 3), nn.Tanh(), nn.LayerNorm(3), nn.Linear(3, 1))
    x = Value(np.array([[0.1, 0.2]]))
    recorded = net(x)
    with autograd.no_grad():
        assert (net(x).dtype, net(x).item()) == (np.float64, recorded.item())
        assert net(x.detach()).dtype == np.float32
