"""What `from_torch` promises besides numbers: errors, state, and our tools on its models."""

import copy
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from numpy.testing import assert_allclose, assert_array_equal
from pytorch import scripts, tutorials
from pytorch.comparing import assert_like_pytorch

import autograd
import nn
from autograd import CompileError, DataError, GradientError, Value

pytestmark = pytest.mark.peer

X = np.random.default_rng(0).normal(size=(16, 3))
Y = (X[:, 0] > 0).astype(int)
SCALE, ACTIVATION = 1.0, torch.nn.LeakyReLU(0.0)


class Then(torch.nn.Module):
    """A linear layer, and then `function(self, result)`."""

    def __init__(self, function):
        super().__init__()
        self.fc, self.function = torch.nn.Linear(3, 2), function

    def forward(self, x):
        return self.function(self, self.fc(x))


def classifier():
    layers = torch.nn
    return layers.Sequential(
        layers.Linear(3, 4),
        layers.BatchNorm1d(4),
        layers.ReLU(True),
        layers.Dropout(0.25),
        layers.Linear(4, 2),
    )


def fit(net, **options):
    optimizer = nn.optim.Adam(net.parameters(), lr=0.05)
    return nn.fit(
        net, nn.CrossEntropyLoss(), optimizer, (X, Y), epochs=20, verbose=False, **options
    )


class Reversal(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x.view_as(x)

    @staticmethod
    def backward(ctx, g):
        return -g


class BareReversal(Reversal):
    @staticmethod
    def forward(ctx, x):
        return x


OUTSIDER = torch.nn.Linear(2, 2)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda m, y: torch.lgamma(y), "no torch.lgamma"),
        (lambda m, y: y.lgamma_(), "no torch.Tensor.lgamma_"),
        (lambda m, y: torch.fft.rfft(y).abs(), "no torch.fft.rfft"),
        (lambda m, y: F.multi_margin_loss(y, y.argmax(1)), "functional.multi_margin_loss"),
        (lambda m, y: F.embedding(y.argmax(1), y, max_norm=1.0), "embedding.*max_norm"),
        (lambda m, y: F.mse_loss(y, y, weight=y), "mse_loss.*weight"),
        (lambda m, y: torch.diff(y, prepend=y), "diff.*prepend"),
        (lambda m, y: y.half(), "half|float16"),
        (lambda m, y: Reversal.apply(y), "Reversal is a torch.autograd.Function"),
        (lambda m, y: BareReversal.apply(y) + 1, "torch.autograd.Function"),
        (lambda m, y: BareReversal.apply(y), "torch.autograd.Function"),
        (lambda m, y: torch.autograd.Variable(y) + 1, "Variable"),
        (lambda m, y: OUTSIDER(y), "not a parameter of the module"),
        (lambda m, y: y.data.__iadd__(1), "through .data"),
        (lambda m, y: y @ OUTSIDER.weight, "not a parameter of the module"),
        (lambda m, y: y.register_hook(print), "register_hook"),
        (lambda m, y: y.data.mul_(2), "through .data"),
        (lambda m, y: m.fc.bias.add_(y[0]), "into a parameter or a buffer"),
        (lambda m, y: torch.autograd.grad(y.sum(), y), "autograd.grad"),
    ],
)
def test_what_is_lacking_is_named_and_nothing_is_left_changed(function, message):
    module = Then(function)
    before = copy.deepcopy(module.state_dict())
    with pytest.raises((GradientError, DataError), match=message):
        nn.from_torch(module)(X)
    assert type(module) is Then and all(p.grad is None for p in module.parameters())
    assert all(torch.equal(x, before[name]) for name, x in module.state_dict().items())
    assert type(torch.zeros(1)) is torch.Tensor and torch.is_grad_enabled()


def test_a_function_that_needs_no_gradient_is_left_to_pytorch():
    module = Then(lambda m, y: y * torch.lgamma(y.detach().abs()) * len(torch.nonzero(y)))
    net = nn.from_torch(module)
    assert_allclose(net(X).data, module(torch.tensor(X).float()).detach(), rtol=1e-4, atol=1e-4)
    with pytest.raises(CompileError, match="lgamma"):
        autograd.compile(net)(X)
    fit(net)


def test_training_leaves_the_original_alone_until_the_weights_are_sent_back():
    module = classifier()
    before = copy.deepcopy(module.state_dict())
    net = nn.from_torch(module)
    fit(net, compile=True)
    net.eval()
    assert module.training
    assert all(torch.equal(x, before[name]) for name, x in module.state_dict().items())
    assert (net(X).data.argmax(1) == Y).mean() > 0.9
    theirs = net.to_torch(module).eval()(torch.tensor(X).float())
    assert_allclose(net(X).data, theirs.detach(), atol=1e-5)
    assert module[1].num_batches_tracked == 20


def test_weights_go_back_whole_or_not_at_all():
    other = classifier()
    other[4] = torch.nn.Linear(4, 5)
    before = other[0].weight.clone()
    with pytest.raises(DataError, match=r"4\.weight"):
        nn.from_torch(classifier()).to_torch(other)
    assert torch.equal(other[0].weight, before)


def test_a_compiled_fit_is_the_eager_one():
    module, states = classifier(), []
    for compiled in False, True:
        autograd.manual_seed(1)
        net = nn.from_torch(module)
        optimizer = nn.optim.SGD(net.parameters(), lr=0.1)
        options = {"epochs": 3, "batch_size": 6, "verbose": False, "compile": compiled}
        nn.fit(net, nn.CrossEntropyLoss(), optimizer, (X, Y), **options)
        states.append(net.state_dict())
    for name, x in states[0].items():
        assert_allclose(states[1][name], x, atol=1e-5)


def test_a_compiled_model_follows_its_settings_globals_modes_and_frozen_weights(monkeypatch):
    module = Then(lambda m, y: m.drop(m.act(y)) * SCALE * m.gain)
    module.act, module.drop, module.gain = torch.nn.LeakyReLU(0.1), torch.nn.Dropout(1.0), 2
    net = nn.from_torch(module).eval()

    def step(x):
        net.zero_grad()
        (loss := net(x).sum()).backward()
        return loss.data, net.fc.bias.grad

    compiled, seen = autograd.compile(step), []
    for change in (
        lambda: None,
        lambda: setattr(net, "gain", 3),
        lambda: setattr(net.act, "negative_slope", 0.5),
        lambda: monkeypatch.setitem(globals(), "SCALE", 5.0),
        lambda: setattr(net.fc, "bias", nn.Parameter(np.ones(2, np.float32))),
        lambda: net.fc.bias.requires_grad_(False),
        net.train,
    ):
        change()
        seen.append(results := np.hstack(compiled(X)))
        assert_allclose(results, np.hstack(step(X)), rtol=1e-5)
    assert len(np.unique(seen, axis=0)) == len(seen)


@pytest.mark.parametrize(
    "noise", [lambda y: torch.randperm(2), lambda y: np.random.rand(), lambda y: y.sum().item()]
)
def test_what_would_go_stale_is_not_compiled(noise):
    with pytest.raises(CompileError):
        autograd.compile(nn.from_torch(Then(lambda m, y: y + noise(y))))(X)


def test_pytorch_is_still_refused_in_the_rest_of_a_compiled_step():
    net = nn.from_torch(Then(lambda m, y: y + torch.randn(2)))
    with pytest.raises(CompileError, match="randn"):
        autograd.compile(lambda x: net(x) + torch.randn(2).numpy())(X)


@pytest.mark.parametrize(
    ("draw", "mean", "std"),
    [
        (lambda: torch.randn(20_000), 0, 1),
        (lambda: torch.rand_like(torch.ones(20_000)), 0.5, 12**-0.5),
        (lambda: torch.empty(20_000).normal_(1, 2), 1, 2),
        (lambda: torch.bernoulli(torch.full((20_000,), 0.2)), 0.2, 0.4),
        (lambda: torch.distributions.Normal(3.0, 0.5).rsample([20_000]), 3, 0.5),
        (lambda: torch.empty(20_000).exponential_(2), 0.5, 0.5),
        (lambda: F.dropout(torch.ones(20_000), 0.5), 1, 1),
    ],
)
def test_random_numbers_are_new_on_each_compiled_call(draw, mean, std):
    net = autograd.compile(nn.from_torch(Then(lambda m, y: draw())))
    first, second = net(X).data, net(X).data
    assert first.dtype == np.float32 and (first != second).mean() > 0.2
    assert_allclose([second.mean(), second.std()], [mean, std], atol=0.05)


@pytest.mark.parametrize("shape", [(400, 5), (20, 20, 5)])
def test_dropout1d_drops_whole_channels(shape):
    out = nn.from_torch(Then(lambda m, y: F.dropout1d(torch.ones(shape), 0.5)))(X).data
    assert out.shape == shape and (out == out[..., :1]).all()
    assert 0.4 < (out == 0).mean() < 0.6


def test_frozen_and_tied_parameters():
    net = nn.from_torch(tutorials.GPT())
    assert net.wte.weight is net.head.weight
    assert not nn.from_torch(scripts.TextCNN()).embed.weight.requires_grad


def test_parts_methods_and_stored_tensors_are_in_reach():
    module = tutorials.VAE()
    net, x = nn.from_torch(module), torch.randn(2, 6)
    mu, _ = net.encode(x)
    assert_allclose(mu.data, module.encode(x)[0].detach(), atol=1e-6)
    assert_allclose(
        net.decoder[0](mu).data, module.decoder[0](module.encode(x)[0]).detach(), atol=1e-6
    )
    net(x)
    net.kl.backward()
    assert net.mu.weight.grad.any() and not hasattr(module, "kl")
    assert repr(net) == repr(module)


def test_state_in_attributes_lasts_from_call_to_call_and_can_be_reset():
    module = Then(lambda m, y: y * 0 + m.counts[0].add_(1) + m.count.add_(10))
    module.counts, module.count = [torch.zeros(1)], torch.zeros(1)
    net = nn.from_torch(module)
    assert [net(X).data[0, 0] for _ in range(2)] == [11, 22]
    net.count = torch.zeros(1)
    assert net(X).data[0, 0] == 13
    assert module.counts[0] == module.count == 0


def test_a_copy_has_weights_of_its_own():
    net, ids = nn.from_torch(tutorials.GPT()), np.array([[1, 2]])
    before, twin = net(ids).data, copy.deepcopy(net)
    twin.mlp.up.weight.data = 0
    assert_array_equal(net(ids).data, before)
    assert not np.allclose(twin(ids).data, before)


def test_a_model_can_be_pickled_as_for_another_process():
    net, x = nn.from_torch(scripts.Forecaster()), [[[1.0, 2.0]]]
    assert_array_equal(pickle.loads(pickle.dumps(net))(x)[0].data, net(x)[0].data)


def test_a_compiled_model_follows_a_layer_outside_it(monkeypatch):
    compiled = autograd.compile(nn.from_torch(Then(lambda m, y: ACTIVATION(y))))
    assert compiled(X).data.min() == 0
    monkeypatch.setattr(ACTIVATION, "negative_slope", 1.0)
    assert compiled(X).data.min() < 0


@pytest.mark.parametrize("name", ["LeNet", "GPT", "VisionTransformer", "Forecaster", "UNet"])
def test_a_compiled_model_takes_batches_of_any_length(name):
    model, inputs = tutorials.MODELS[name]
    lengths = iter([5, 4, 7, 3, 9, 2, 6])
    rows = torch.cat([inputs()[0] for _ in range(5)])
    assert_like_pytorch(model(), lambda: [rows[: next(lengths)]], compiled=True, calls=7)


@pytest.mark.parametrize(
    ("function", "most_traces"),
    [
        (lambda y: y.flatten(1) * (len(y) > 1) * isinstance(y.shape, torch.Size), 2),
        (lambda y: y * (y.shape == (4, 2)), 3),
        (lambda y: y / y.size(0) + len(y) * y, 6),
        (lambda y: y.view(y.size(0), -1) / y.shape.numel(), 6),
    ],
)
def test_a_compiled_model_reads_the_length_of_each_batch(function, most_traces):
    module = Then(lambda m, y: function(y))
    compiled = autograd.compile(nn.from_torch(module))
    for length in 5, 4, 7, 3, 9, 2:
        expected = module(torch.tensor(X[:length]).float()).detach()
        assert_allclose(compiled(X[:length]).data, expected, rtol=1e-5, atol=1e-6)
    assert compiled.traces <= most_traces


def test_a_transformer_with_a_padding_mask_compiles_in_eval_mode():
    model, inputs = tutorials.MODELS["TextClassifier"]
    assert_like_pytorch(model().eval(), inputs, compiled=True)


def test_inputs_take_the_dtype_of_the_weights_and_can_have_a_gradient():
    module = Then(lambda m, y: y.tanh())
    assert nn.from_torch(module)(X).dtype == np.float32
    assert nn.from_torch(module).double()(X.astype(np.float32)).dtype == np.float64
    x, theirs = Value(X), torch.tensor(X, requires_grad=True)
    with torch.no_grad():  # which is PyTorch's affair, outside the model
        nn.from_torch(module.double())(x).sum().backward()
    module(theirs).sum().backward()
    assert_allclose(x.grad, theirs.grad)


def test_predicting_from_threads_changes_nothing():
    module = classifier()
    net, expected = nn.from_torch(module), module.eval()(torch.tensor(X).float()).detach()
    with ThreadPoolExecutor(4) as pool:
        for scores in pool.map(lambda _: nn.predict(net, X), range(20)):
            assert_allclose(scores, expected, atol=1e-5)
    assert net.training and net[1].num_batches_tracked.item() == 0


def test_pictures_walkthroughs_and_pages_use_pytorchs_names():
    net = nn.from_torch(Then(lambda m, y: y.relu()))
    loss = net(X[:2]).sum()
    assert "fc.weight" in autograd.draw(loss, level="op").dot()
    assert "fc.weight" in str(autograd.explain(loss))
    net.fc.bias.data = -100
    assert "relu" in str(autograd.diagnose(net(X).sum())).lower()
    net = nn.from_torch(classifier())
    assert "ReLU" in autograd.draw(net).dot()
    assert "(16, 4)" in str(net.summary(X))
    optimizer = nn.optim.SGD(net.parameters(), lr=0.1)
    assert "Sequential" in nn.playground(net, nn.CrossEntropyLoss(), optimizer, (X, Y)).html()


def test_pytorchs_own_objects_get_advice():
    module = classifier()
    loss = module(torch.ones(2, 3)).sum()
    ours, criterion = nn.Linear(3, 2), nn.CrossEntropyLoss()
    optimizer = nn.optim.SGD(ours.parameters(), lr=0.1)
    for call in (
        lambda: autograd.draw(module),
        lambda: autograd.draw(loss),
        lambda: autograd.explain(loss),
        lambda: autograd.explain(loss, mode="forward"),
        lambda: autograd.diagnose(loss),
        lambda: autograd.diagnose(ours(X).sum(), module),
        lambda: nn.optim.SGD(module.parameters(), lr=0.1),
        lambda: nn.predict(module, X),
        lambda: nn.fit(module, criterion, optimizer, (X, Y)),
        lambda: nn.fit(ours, torch.nn.CrossEntropyLoss(), optimizer, (X, Y)),
        lambda: nn.playground(module, criterion, optimizer, (X, Y)),
    ):
        with pytest.raises(DataError, match="from_torch"):
            call()


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (tutorials.LeNet, "make one"),
        (nn.Linear(1, 1), "takes a torch.nn.Module"),
        (torch.nn.LazyLinear(2), "call it once"),
        (torch.nn.Linear(1, 1).bfloat16(), r"module.float\(\)"),
    ],
)
def test_modules_that_cannot_be_converted(module, message):
    with pytest.raises(DataError, match=message):
        nn.from_torch(module)


def test_importing_nn_does_not_import_pytorch():
    code = "import sys; from nn import *; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
