"""Exported models, run by ONNX Runtime on batches of other sizes than the example's."""

import subprocess
import sys

import numpy as np
import onnx
import pytest
from exported import exported

import autograd as ag
import nn
from autograd.engine.value import constant
from autograd.errors import CompileError
from autograd.nests import leaves
from nn import functional as F
from nn.functional.inputs import data_of


def rows(*shape, dtype=np.float32):
    return np.random.default_rng(shape).normal(size=shape).astype(dtype)


def assert_matches(run, model, *inputs):
    tolerance = 1e-11 if inputs[0].dtype == np.float64 else 3e-5
    for found, expected in zip(run(*inputs), map(data_of, leaves(model(*inputs))), strict=True):
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)


def kinds_in(folder):
    return [node.op_type for node in onnx.load(folder / "model.onnx").graph.node]


def lenet():
    return nn.Sequential(
        *(nn.Conv2d(1, 2, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(2, 3, 3), nn.Tanh(), nn.AvgPool2d(2)),
        *(nn.Flatten(), nn.Linear(3, 4), nn.LogSoftmax(1)),
    )


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.qkv = nn.Linear(4, 12)

    def forward(self, x):
        batch, tokens, _ = x.shape
        q, k, v = self.qkv(x).reshape(batch, tokens, 3, 2, 2).transpose(2, 0, 3, 1, 4)
        heard = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        masked = F.scaled_dot_product_attention(q, k, v, x[:, None, None, :, 0] > 0)
        return (heard + masked).swapaxes(1, 2).reshape(batch, tokens, -1)


ACTIVATIONS = "ELU GELU Identity LeakyReLU LogSoftmax ReLU SiLU Sigmoid Sign Softmax Softplus Tanh"
IMAGE = (2, 7, 6)
LAYERS = {
    **{name: (getattr(nn, name), (3,)) for name in [*ACTIVATIONS.split(), "Threshold", "Dropout"]},
    "GELU by tanh": (lambda: nn.GELU("tanh"), (3,)),
    "MLP": (lambda: nn.MLP(3, [4, 2]), (3,)),
    "Linear on tokens": (lambda: nn.Linear(3, 2, bias=False), (4, 3)),
    "LazyLinear": (lambda: nn.LazyLinear(2), (3,)),
    "LayerNorm": (lambda: nn.LayerNorm((2, 3)), (4, 2, 3)),
    "BatchNorm1d": (lambda: nn.BatchNorm1d(3), (3, 4)),
    "Conv1d": (lambda: nn.Conv1d(2, 4, 4, padding="same", groups=2), (2, 7)),
    "Conv2d": (lambda: nn.Conv2d(2, 3, (2, 3), (2, 1), (1, 2), 2, bias=False), IMAGE),
    "reflected": (lambda: nn.Conv2d(2, 3, 3, padding=1, padding_mode="reflect"), IMAGE),
    "MaxPool2d": (lambda: nn.MaxPool2d(3, 2, 1, ceil_mode=True), IMAGE),
    "dilated MaxPool2d": (lambda: nn.MaxPool2d(2, 3, 1, 3, ceil_mode=True), IMAGE),
    "AvgPool2d": (lambda: nn.AvgPool2d(3, 2, 1, count_include_pad=False), IMAGE),
    "overhanging AvgPool2d": (lambda: nn.AvgPool2d(3, 2, 1, ceil_mode=True), IMAGE),
    "RNN": (lambda: nn.RNN(2, 3, 2, batch_first=True, dropout=0.5), (3, 2)),
    "LSTM": (lambda: nn.LSTM(2, 3, batch_first=True, bidirectional=True), (3, 2)),
    "attention": (Attention, (3, 4)),
    "LeNet": (lenet, (1, 8, 8)),
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", LAYERS)
def test_layer(name, dtype, tmp_path):
    make, shape = LAYERS[name]
    model = make().to(dtype)
    model(rows(4, *shape, dtype=dtype))  # which gives BatchNorm1d statistics of its own
    run = exported(model, rows(3, *shape, dtype=dtype), tmp_path)
    assert model.training
    for size in 1, 5:
        assert_matches(run, model.eval(), rows(size, *shape, dtype=dtype))


WITH_THE_BATCH_SIZE = {
    "len": lambda x: x.sum(0) / len(x),
    "mean": lambda x: x - x.mean(0),
    "variance": lambda x: x.var(0) + x.var(),
    "reshape": lambda x: x.reshape(len(x), 1, -1).reshape(3 * len(x)),
    "zeros": lambda x: np.concatenate([x, np.ones((len(x), 2), x.dtype)], 1),
    "arange": lambda x: x[np.arange(len(x)), x.argmax(1)],
    "broadcast": lambda x: np.broadcast_to(x[0], x.shape),
    "slices": lambda x: (x[: len(x) - 1], x[::-1], x[-1], x[len(x) - 1]),
    "first rows": lambda x: (x[:5], (x[:5, :1] * x[:, 0]).reshape(-1, len(x))),
    "pairs": lambda x: ag.softmax(x @ x.T) @ x,
    "pad": lambda x: np.pad(x, ((0, 0), (1, 2)), constant_values=4),
    "repeats": lambda x: {"same": x, "again": x, "constant": np.ones(2)},
}


@pytest.mark.parametrize("example", [1, 3, 9])
@pytest.mark.parametrize("name", WITH_THE_BATCH_SIZE)
def test_the_batch_size_is_not_built_in(name, example, tmp_path):
    def model(x):
        return WITH_THE_BATCH_SIZE[name](constant(x))

    run = exported(model, rows(example, 3), tmp_path)
    for size in 1, 4, 50:
        assert_matches(run, model, rows(size, 3))


class Counting(nn.Module):
    calls = 0

    def forward(self, x):
        self.calls += 1
        return x * self.calls


class Chunked(nn.Module):
    def __init__(self):
        super().__init__()
        self.most = 3000

    def forward(self, x):
        return x if x.shape[0] <= self.most else 2 * x


own_op = ag.Op("cube", lambda x: x**3, lambda g, out, x: 3 * g * x**2)
REFUSED = {
    "branches on the data": lambda x: x if x.sum() > 0 else -x,
    "takes plain numbers out": lambda x: x / x.max().item(),
    "mask that is not constant|not in step": lambda x: x[x > 0],
    "fails on a batch of 7": lambda x: x.reshape(3, 3),
    "fails on a batch": lambda x: x + x[:, 0],  # which only fits as the batch is as long as a row
    "number is not in step": lambda x: x / len(x) ** 0.5,
    "index is not in step": lambda x: x[: len(x) // 2],
    "makes a plain array": lambda x: np.eye(len(x)) @ x,
    "loop over rows": lambda x: np.stack([row * 2 for row in x]),
    "batch of 1 differently": lambda x: x if len(x) == 1 else x - 1,
    "other steps": lambda x: 2 * x if len(x) == 64 else x,
    "takes other steps": Chunked(),
    "steps at another": lambda x, most=2e4: x if len(x) < most else -x,
    "tests the batch size": lambda x: nn.Tanh()(x) / min(len(x), 1e6),
    "acts otherwise": lambda x: x.relu() if x.size > 2**20 else x,
    "as a loop": lambda x: 2 * x if x.size == 60 else x,
    "calls": Counting(),
    "random": lambda x: F.dropout(x),
    "inv has no ONNX form": lambda x: np.linalg.inv(x.T @ x),
    "cube has no ONNX form": own_op,
    "median has no ONNX form": lambda x: np.median(x.data),
    "returns": lambda x: "text",
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_refusal_gives_its_reason_and_leaves_the_file(reason, tmp_path):
    path = tmp_path / "model.onnx"
    path.write_bytes(b"old")
    with pytest.raises(CompileError, match=reason):
        nn.export_onnx(REFUSED[reason], constant(rows(3, 3)), path)
    assert [x.read_bytes() for x in tmp_path.iterdir()] == [b"old"]


def test_a_layer_may_keep_its_result_and_branch_on_its_weights(tmp_path):
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.scale, self.out = nn.Parameter(2.0), None

        def forward(self, x):
            self.out = x * self.scale
            return self.out if self.scale > 0 else -self.out

    assert_matches(exported(Net(), rows(2, 3), tmp_path), Net(), rows(5, 3))


def test_a_lazy_layer_needs_its_weights(tmp_path):
    with pytest.raises(ValueError, match="weight has no size"):
        exported(nn.LazyLinear(2), rows(2, 3), tmp_path)


@pytest.mark.peer
@pytest.mark.parametrize(
    "is_special",
    [lambda x: 20 < len(x) < 30, lambda x: x.numel() == 60, lambda x: x.size(0) > 100_000],
)
def test_a_pytorch_model_that_treats_some_batches_differently_is_refused(is_special, tmp_path):
    import torch

    class Net(torch.nn.Linear):
        def forward(self, x):
            return 2 * super().forward(x) if is_special(x) else super().forward(x)

    with pytest.raises(CompileError, match="for any batch size"):
        nn.export_onnx(nn.from_torch(Net(3, 2)), rows(4, 3), tmp_path / "model.onnx")


@pytest.mark.peer
def test_models_from_pytorch(tmp_path):
    import torch

    class Net(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.conv, self.norm = torch.nn.Conv2d(1, 3, 3), torch.nn.BatchNorm2d(3)
            self.lstm = torch.nn.LSTM(9, 4, batch_first=True)
            self.block = torch.nn.TransformerEncoderLayer(4, 2, 8, batch_first=True)

        def forward(self, x):
            x = torch.nn.functional.max_pool2d(torch.relu(self.norm(self.conv(x))), 2)
            start = torch.zeros(1, x.size(0), 4)
            return self.block(self.lstm(x.view(x.size(0), 3, -1), (start, start))[0])[:, -1]

    net, x = Net(), rows(5, 1, 8, 8)
    (found,) = exported(nn.from_torch(net), x[:1], tmp_path)(x)
    np.testing.assert_allclose(found, net.eval()(torch.from_numpy(x)).detach(), atol=1e-5)


def test_layers_are_whole_nodes(tmp_path):
    exported(lenet(), rows(1, 1, 8, 8), tmp_path)
    expected = "Conv Relu MaxPool Conv Tanh AveragePool Reshape Gemm LogSoftmax"
    assert kinds_in(tmp_path) == expected.split()


def test_weights_keep_their_names_even_if_equal_or_tied(tmp_path):
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.a, self.b, self.output = (nn.Parameter(np.ones(3, "f")) for _ in range(3))
            self.tied, self.last = self.a, nn.Sequential(nn.BatchNorm1d(3), nn.Linear(3, 2))

        def forward(self, x):
            return self.last(x * self.tied + self.b * self.output + np.ones(3, "f"))

    net = Net()
    net.last[1].eval()
    run = exported(net, rows(2, 3), tmp_path)
    assert [x.training for x in net.modules()] == [True, True, True, False]
    assert_matches(run, net.eval(), rows(4, 3))
    stored = onnx.load(tmp_path / "model.onnx").graph.initializer
    stored = {x.name: onnx.numpy_helper.to_array(x) for x in stored}
    for name, array in net.state_dict().items():
        if name not in ("tied", "last.0.num_batches_tracked"):
            np.testing.assert_array_equal(stored.pop(name), array)
    assert all(name.startswith("constant") for name in stored)


def test_several_inputs_with_their_own_batch_axes(tmp_path):
    lstm = nn.LSTM(2, 3)
    with pytest.raises(CompileError, match="batch_axis"):
        exported(lstm, rows(4, 4, 2), tmp_path)
    run = exported(lstm, (rows(4, 4, 2), (rows(1, 4, 3), rows(1, 4, 3))), tmp_path, batch_axis=1)
    assert_matches(run, lambda x, *hc: lstm(x, hc), rows(4, 6, 2), rows(1, 6, 3), -rows(1, 6, 3))

    def model(x, w, negate):
        return -x @ w if negate else x @ w

    run = exported(model, (rows(3, 3), rows(3, 2), True), tmp_path, batch_axis=(0, None))
    assert_matches(run, lambda x, w: -x @ w, rows(5, 3), rows(3, 2))


@pytest.mark.parametrize("dtype", [np.int64, np.int32, np.uint8])
def test_integer_inputs_and_their_range(dtype, tmp_path):
    model = nn.Sequential(nn.Embedding(5, 3, padding_idx=0), nn.Flatten(), nn.Linear(6, 2))
    run = exported(model, np.zeros((1, 2), dtype), tmp_path)
    assert_matches(run, model, np.array([[4, 0], [1, 1], [2, 3]], dtype))
    for index in -1, 5:
        with pytest.raises(Exception, match="out of data bounds"):
            run(np.array([[0, index]]).astype(dtype))


def test_a_plain_table_can_be_indexed_by_the_input(tmp_path):
    table = rows(5, 2)
    run = exported(lambda i: table[i], np.zeros(1, int), tmp_path)
    np.testing.assert_array_equal(run(np.array([4, -1, 2]))[0], table[[4, 4, 2]])


def test_arithmetic_on_integers_and_masks(tmp_path):
    def model(a, b):
        mask = a > b
        return (
            *(a + b, a * b, -a, a // b, a % b, a**2, abs(a), a & b, ~a, a / b, np.maximum(a, b)),
            *(a.sum(1), a.max(0), a.argmin(1), ag.sort(a)),
            *(~mask, mask ^ (a == 3), mask.sum(), mask.any(1), ag.where(mask, a, 0)),
        )

    for dtype in np.int64, np.int8:
        a, b = (rows(5, 3) * 40).astype(dtype), np.array([[3, -7, 100]] * 5, dtype)
        assert_matches(exported(model, (a[:2], b[:2]), tmp_path), model, a, b)


def test_a_scalar_network_takes_rows(tmp_path):
    model = nn.scalar.MLP(2, [3, 1])
    (found,) = exported(model, rows(2, 2), tmp_path)(rows(5, 2))
    np.testing.assert_allclose(found, nn.predict(model, rows(5, 2)), atol=1e-12)


def test_a_squeezed_batch_of_one_keeps_its_axis(tmp_path):
    layer = nn.Linear(3, 1)
    run = exported(lambda x: layer(x).squeeze(), rows(1, 3), tmp_path)
    assert [run(rows(n, 3))[0].shape for n in (1, 4)] == [(1,), (4,)]


@pytest.mark.parametrize(
    ("example", "options", "message"),
    [
        (None, {}, "needs an example"),
        (rows(0, 3), {}, "no rows"),
        (rows(2, 3), {"batch_axis": 2}, "no rows"),
        (rows(2, 3), {"batch_axis": "first"}, "batch_axis is an integer"),
        ((rows(2, 3), rows(3, 3)), {}, "differ in their number of rows"),
        (rows(2, 4), {}, "takes 3 features"),
    ],
)
def test_bad_arguments(example, options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        nn.export_onnx(nn.Linear(3, 1), example, tmp_path / "model.onnx", **options)


@pytest.mark.slow
@pytest.mark.parametrize(("missing", "said"), [("llvmlite", ""), ("onnx", "'onnx' extra")])
def test_it_needs_onnx_but_not_llvmlite(missing, said, tmp_path):
    code = f"import sys; sys.modules[{missing!r}] = None; import nn; "
    code += f"nn.export_onnx(nn.Linear(1, 1), [[1.0]], {str(tmp_path / 'a.onnx')!r})"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert said in done.stderr and (tmp_path / "a.onnx").exists() == (not said)
