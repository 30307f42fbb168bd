"""Convolution, pooling, recurrence and attention: cases worked by hand, mistakes, and each tool."""

import copy
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import autograd
import nn
from autograd import DataError, ShapeError, Value
from autograd.testing import check_gradients
from nn import functional as F

attention = F.scaled_dot_product_attention
ones = np.ones


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [21, 32, 43]),
        ({"stride": 2}, [21, 43]),
        ({"dilation": 2}, [31, 42]),
        ({"padding": 1}, [10, 21, 32, 43, 4]),
        ({"padding": "same"}, [21, 32, 43, 4]),
        ({"padding": 1, "padding_mode": "reflect"}, [12, 21, 32, 43, 34]),
        ({"padding": 1, "padding_mode": "replicate"}, [11, 21, 32, 43, 44]),
        ({"padding": 1, "padding_mode": "circular"}, [14, 21, 32, 43, 14]),
    ],
)
def test_each_digit_shows_which_element_a_kernel_read(options, expected):
    assert_array_equal(F.conv1d([[1, 2, 3, 4]], [[[1.0, 10.0]]], **options).data, [expected])


def test_each_group_sees_only_its_own_channels():
    x, w = np.reshape([1, 10, 100, 1000], (4, 1, 1)), np.reshape([1.0, 2, 3, 4], (2, 2, 1, 1))
    assert_array_equal(F.conv2d(x, w, [0.5, 0], groups=2).data.ravel(), [21.5, 4300])


def test_the_gradient_of_an_element_counts_the_windows_that_it_is_in():
    x = Value(ones((1, 3, 5)))
    F.conv2d(x, ones((1, 1, 2, 2)), stride=(1, 2), dilation=(1, 2)).sum().backward()
    assert_array_equal(x.grad[0], np.outer([1, 2, 1], [1, 0, 2, 0, 1]))


def test_the_first_of_equal_maxima_gets_the_gradient():
    x = Value([[[0, 7, 5, 5], [7, 7, 5, 5]]])
    F.max_pool2d(x, 2).sum().backward()
    assert_array_equal(x.grad, [[[0, 1, 1, 0], [0, 0, 0, 0]]])


def test_padding_never_wins_a_maximum():
    assert_array_equal(F.max_pool2d([[[-1, -2, -3]]], (1, 2), padding=(0, 1)).data, [[[-1, -2]]])
    x = Value([[[-math.inf]]])
    F.max_pool2d(x, 2, padding=1).sum().backward()
    assert x.grad.item() == 1


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [3]),
        ({"ceil_mode": True}, [3, 6]),
        ({"padding": (0, 1)}, [1, 5]),
        ({"padding": (0, 1), "count_include_pad": False}, [2, 5]),
        ({"divisor_override": 1}, [6]),
    ],
)
def test_what_an_average_is_divided_by(options, expected):
    assert_array_equal(F.avg_pool2d([[[2, 4, 6]]], (1, 2), **options).data, [[expected]])


def test_a_bidirectional_rnn_can_add_up_from_both_ends():
    adder = ([[1.0]], [[1.0]])
    output, last = F.rnn(
        [[1], [2], [4]], None, [adder] * 2, nonlinearity="relu", bidirectional=True
    )
    assert_array_equal(output.data, [[1, 7], [3, 6], [7, 4]])
    assert_array_equal(last.data, [[7], [7]])


def test_the_gates_of_an_lstm_are_in_the_order_i_f_g_o():
    weights = np.log([[1], [3], [2], [1 / 4]]), np.zeros((4, 1))  # 1/2, 3/4, 3/5 and 1/5
    _, (h, c) = F.lstm([[1]], ([[0]], [[2]]), [weights])
    assert_allclose([c.item(), h.item()], [3 / 4 * 2 + 1 / 2 * 3 / 5, math.tanh(1.8) / 5])


def test_dropout_acts_between_layers_and_only_in_training():
    rnn, x = nn.RNN(2, 3, 2, bias=False, dropout=1), ones((4, 2))
    output, last = rnn(x)
    assert last.data[0].all() and not output.data.any()
    assert rnn.eval()(x)[0].data.all()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [7, 7]),  # the weights are 1/4 and 3/4
        ({"scale": 1}, [7.6, 7.6]),
        ({"is_causal": True}, [4, 7]),
        ({"attn_mask": [[False, True], [False, False]]}, [8, 0]),
        ({"attn_mask": [[math.log(3), 0], [-math.inf, -math.inf]]}, [6, 0]),
        ({"dropout_p": 1}, [0, 0]),
    ],
)
def test_attention_by_hand(options, expected):
    q, k = Value(ones((2, 4))), Value(np.outer([0, math.log(3) / 2], ones(4)))
    out = attention(q, k, [[4], [8]], **options)
    out.sum().backward()
    assert_allclose(out.data.ravel(), expected)
    assert np.isfinite(q.grad).all() and np.isfinite(k.grad).all()


class CausalAttention(nn.Module):
    def __init__(self, view):
        self.register_buffer("mask", np.tri(5, dtype=bool))
        self.view = view

    def forward(self, x):
        return attention(x, x, x, self.view(self.mask))


@pytest.mark.parametrize(
    ("tokens", "view"),
    [
        (5, lambda mask: mask),
        (3, lambda mask: mask[:3, :3]),
        (3, lambda mask: mask.view(1, 5, 5)[:, :3, :3].expand(2, 3, 3)),
        (4, lambda mask: ~mask.T[1:, :-1]),
    ],
)
def test_a_boolean_mask_may_be_kept_in_a_buffer(tokens, view):
    x = np.random.default_rng(0).normal(size=(2, tokens, 4))
    layer, expected = CausalAttention(view), attention(x, x, x, is_causal=True).data
    reloaded = copy.deepcopy(layer).float()
    reloaded.load_state_dict(layer.state_dict())
    for run in layer, reloaded, autograd.compile(layer):
        assert_allclose(run(x).data, expected)


def test_arithmetic_on_a_boolean_buffer_gives_floats_to_add():
    x, mask = np.random.default_rng(0).normal(size=(3, 4)), nn.Buffer(np.tri(3, dtype=bool))
    assert_allclose(attention(x, x, x, 2 * mask).data, attention(x, x, x, 2 * np.tri(3)).data)


MISTAKES = {
    "np.moveaxis": lambda: nn.Conv2d(3, 4, 3)(ones((2, 8, 8, 3))),
    r"x\[:, None\]": lambda: nn.Conv2d(1, 4, 3)(ones((2, 8, 8))),
    "channels, height, width": lambda: nn.Conv2d(1, 4, 3)(ones((2, 64))),
    "does not fit: use a smaller kernel": lambda: nn.MaxPool2d(3)(ones((1, 2, 2))),
    "must divide both": lambda: nn.Conv1d(3, 4, 3, groups=2),
    "needs a stride of 1": lambda: nn.Conv2d(1, 1, 3, 2, "same"),
    "one for each of 2 axes": lambda: nn.Conv2d(1, 1, (3, 3, 3)),
    "too small for 2 of reflect": lambda: nn.Conv1d(1, 1, 3, 1, 2, padding_mode="reflect")(
        [[1, 2]]
    ),
    "the bias": lambda: F.conv1d(ones((1, 4)), ones((2, 1, 3)), ones(3)),
    "at most half": lambda: nn.AvgPool2d(2, padding=2),
    "return_indices": lambda: nn.MaxPool2d(2, return_indices=True)(ones((1, 2, 2))),
    "proj_size": lambda: nn.LSTM(2, 4, proj_size=2),
    "input_size=2": lambda: nn.RNN(2, 4)(ones((5, 3, 7))),
    "at least one step": lambda: nn.RNN(2, 4)(ones((0, 3, 2))),
    "even with batch_first": lambda: nn.RNN(2, 4, batch_first=True)(
        ones((3, 5, 2)), ones((3, 1, 4))
    ),
    r"a pair \(h, c\)": lambda: nn.LSTM(2, 4)(ones((5, 2)), ones((1, 4))),
    "unpack it": lambda: nn.Sequential(nn.RNN(2, 3), nn.Linear(3, 1))(ones((1, 4, 2))),
    "3 keys, but 4 values": lambda: attention(ones((2, 5)), ones((3, 5)), ones((4, 5))),
    "does not fit the scores": lambda: attention(*ones((3, 2, 5)), ones((4, 2, 2), bool)),
    "got integers": lambda: attention(*ones((3, 2, 5)), np.tri(2, dtype=int)),
    "pass attn_mask == 1": lambda: attention(*ones((3, 2, 5)), nn.Buffer(np.tri(2))),
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_a_mistake_is_named(cause):
    with pytest.raises((DataError, ShapeError), match=cause):
        MISTAKES[cause]()


def last_output(pair):
    return pair[0][:, -1]


# Each reads a point of the plane as a short sequence, or as a small picture.
MODELS = {
    "convolution": lambda: [
        lambda x: x.reshape(-1, 1, 4, 4),
        nn.Conv2d(1, 2, 2, padding=1),
        nn.MaxPool2d(2, 1),
        nn.AvgPool2d(2, ceil_mode=True),
        lambda x: x.reshape(-1, 2, 4),
        nn.Conv1d(2, 2, 2, groups=2),
    ],
    "rnn": lambda: [lambda x: x.reshape(-1, 2, 8), nn.RNN(8, 2, batch_first=True), last_output],
    "lstm": lambda: [lambda x: x.reshape(-1, 2, 8), nn.LSTM(8, 2, batch_first=True), last_output],
    "attention": lambda: [
        lambda x: x.reshape(-1, 4, 4),
        lambda x: attention(x, x, x, np.tri(4, k=-1, dtype=bool)),
    ],
}


@pytest.fixture(params=MODELS)
def job(request):
    autograd.manual_seed(0)
    layers = MODELS[request.param]()
    net = nn.Sequential(nn.Linear(2, 16), *layers, nn.Flatten(), nn.LazyLinear(2)).double()
    data = np.random.default_rng(0).normal(size=(8, 2)), np.arange(8) % 2
    return net, nn.CrossEntropyLoss(), nn.optim.SGD(net.parameters(), lr=0.1), data


def test_a_model_is_checked_drawn_and_explained(job):
    net, criterion, _, (x, y) = job
    check_gradients(lambda x: criterion(net(x), y), x)
    loss = criterion(net(x), y)
    assert "cross_entropy" in autograd.draw(loss).svg()
    walkthrough = str(autograd.explain(loss))
    assert "∂loss/∂W₁" in walkthrough and "sliding_window_view" not in walkthrough


def test_a_recurrence_is_told_step_by_step_but_drawn_as_one_layer():
    lstm, head = nn.LSTM(2, 3), nn.Linear(3, 1)
    loss = head(lstm(ones((3, 2)))[0]).sum()
    assert "Back through h2 = " in str(autograd.explain(loss, level="named"))
    assert "h2" not in autograd.draw(loss).svg()


def test_a_model_compiles_to_native_code_that_agrees(job):
    net, criterion, _, (x, y) = job
    gradient = autograd.grad(lambda x: criterion(net(x), y))
    compiled = autograd.compile(gradient)
    assert_allclose(compiled(x).data, gradient(x).data, atol=1e-12)
    assert ", 0 in NumPy" in compiled.program


@pytest.mark.slow
@pytest.mark.skipif(
    not nn.datasets.FashionMNIST.system_folder.is_dir(),
    reason="needs Debian's dataset-fashion-mnist",
)
def test_lenet_reaches_88_percent_on_fashion_mnist():
    autograd.manual_seed(0)
    net = nn.Sequential(
        lambda images: images[:, None],
        *(nn.Conv2d(1, 6, 5, padding=2), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(6, 16, 5), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.MLP(400, [120, 84, 10])),
    )
    train, test = (nn.datasets.FashionMNIST(train=part) for part in (True, False))
    criterion, optimizer = nn.CrossEntropyLoss(), nn.optim.Adam(net.parameters(), lr=0.003)
    schedule = nn.optim.lr_scheduler.CosineAnnealingLR(optimizer, T_max=5)
    nn.fit(net, criterion, optimizer, train, epochs=5, batch_size=64, scheduler=schedule)
    assert nn.evaluate(net, criterion, test)["accuracy"] >= 0.88
