"""What `nn.playground` takes, refuses and writes."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from playground import models

import autograd
import nn
from autograd import CompileError, DataError


def around(net, data, criterion=None, **options):
    optimizer = nn.optim.SGD(net.parameters(), lr=0.1)
    return nn.playground(net, criterion or nn.MSELoss(), optimizer, data, **options)


@pytest.mark.parametrize("make", [models.dropout, models.normalization, models.batch_norm])
def test_it_changes_nothing(make):
    net, criterion, optimizer, data = models.seeded(make)
    net.eval()
    loader = nn.data.DataLoader(data, 20, shuffle=True, seed=1)

    def everything():
        random = autograd.random.get_state(), loader.generator.bit_generator.state
        modes = [(x.training, [*vars(x)]) for x in net.modules()]
        gradients = [(p.grad, p.requires_grad) for p in (*net.parameters(), *net.buffers())]
        return net.state_dict(), optimizer.state_dict(), random, modes, gradients, data

    before = pickle.loads(pickle.dumps(everything()))
    nn.playground(net, criterion, optimizer, loader)
    np.testing.assert_equal(everything(), before)


def test_it_saves_one_small_file_and_displays_in_a_frame(tmp_path):
    page = nn.playground(*models.tanh())
    assert page.save(tmp_path / "page.html").stat().st_size < 500_000
    assert [x.name for x in tmp_path.iterdir()] == ["page.html"]
    assert page._repr_html_().startswith("<iframe")
    with pytest.raises(DataError, match=r"use one of \.html"):
        page.save(tmp_path / "page.png")


def test_the_largest_network_that_can_be_walked_through_makes_a_small_file():
    page = around(nn.MLP(2, [6, 5, 1], "tanh"), models.moons(200))
    assert isinstance(page._setup["walk"], dict)
    assert len(page.html().encode()) < 500_000


def test_the_columns_of_a_model_with_its_own_forward():
    setup = nn.playground(*models.own_layer())._setup
    assert [x["name"] for x in setup["columns"]] == ["inputs", "6 units", "6 units", "output"]
    # Two layers feed the sum in the third column, so no one matrix joins it to the second.
    assert [x for x in setup["results"]["units"] if "weights" in x] == ["weights 1", "weights 3"]


def test_the_middle_of_a_very_deep_network_is_left_out():
    columns = around(nn.MLP(2, [2] * 14 + [1], "tanh"), models.moons())._setup["columns"]
    expected = ["inputs", *["2 tanh"] * 4, "7 more", *["2 tanh"] * 3, "output"]
    assert [x["name"] for x in columns] == expected


def test_bare_matrices_each_have_a_bar_for_their_gradient():
    assert nn.playground(*models.matrices())._setup["layers"] == ["W", "v"]


def test_a_single_neuron_shows_its_weights():
    assert "weights 1" in around(nn.scalar.Neuron(2), models.moons())._setup["results"]["units"]


def test_a_model_with_two_inputs_and_two_outputs_has_no_picture_of_predictions():
    class Pair(nn.Module):
        def __init__(self):
            self.layer = nn.Linear(5, 1)

        def forward(self, a, b):
            return self.layer(a), self.layer(b)

    X = models.table()
    page = around(Pair(), (X, -X, X[:, :1]), lambda out, y: ((out[0] - out[1] - y) ** 2).mean())
    assert page._setup["scene"]["kind"] == "none"


@pytest.mark.parametrize(
    ("features", "width", "examples", "message"),
    [
        (2, 6000, 10, "20,000 weights, but got 24,001"),
        (2, 2, 5001, "5,000 examples, but got 5,001"),
        (99, 2, 3000, "250,000 numbers of data, but got 300,000"),
    ],
)
def test_too_much_is_refused(features, width, examples, message):
    with pytest.raises(DataError, match=message):
        around(
            nn.MLP(features, [width, 1]), (np.ones((examples, features)), np.ones((examples, 1)))
        )


class Centred(nn.Module):
    def __init__(self):
        self.mean = np.zeros(2, np.float32)

    def forward(self, x):
        if self.training:
            self.mean = 0.9 * self.mean + 0.1 * x.mean(0)
        return x - self.mean


def picked(outputs, labels):
    return -outputs[np.arange(len(labels)), labels].mean()


def masked(outputs, targets):
    return (outputs * (targets > 0.5)).mean()


@pytest.mark.parametrize(
    ("net", "criterion", "data", "reason"),
    [
        (nn.MLP(2, [20, 1]), None, models.moons(), "60 weights, and the model has 81"),
        (nn.Linear(17, 1), None, (np.eye(17), np.ones(17)), "16 features, and the data has 17"),
        (nn.Embedding(3, 1), None, (np.arange(3), np.ones(3)), "indices"),
        (nn.Linear(2, 2), nn.CrossEntropyLoss([1, 2]), (np.eye(2), [0, 1]), "class weights"),
        (nn.Linear(2, 2), nn.CrossEntropyLoss(), (np.eye(2), [0, -100]), "ignored"),
        (nn.Sequential(Centred(), nn.Linear(2, 1)), None, models.moons(), "nor Buffers"),
        (nn.Linear(2, 2), picked, (np.eye(2), [0, 1]), "There is no walk"),
        (nn.Linear(2, 1), masked, models.moons(), "no graph records"),
        (nn.Sequential(nn.Linear(2, 1), lambda z: z * z.data), None, models.moons(), ".data"),
    ],
)
def test_one_line_says_why_there_is_no_walk_through_backprop(net, criterion, data, reason):
    assert reason in around(net, data, criterion)._setup["walk"]


def test_an_opaque_op_is_named():
    squash = autograd.Elementwise("squash", np.vectorize(np.tanh), lambda out, x: 1 - out**2)
    with pytest.raises(CompileError, match=r"cannot train in a page.*squash"):
        around(nn.Sequential(nn.Linear(2, 1), squash), models.moons())


def test_a_loader_that_makes_its_own_batches_is_refused():
    class Noisy(nn.data.DataLoader):
        def __iter__(self):
            return ((X + 1, y) for X, y in super().__iter__())

    with pytest.raises(DataError, match="Noisy's own way of making batches"):
        around(nn.Linear(2, 1), Noisy(models.moons()))


def test_a_loss_that_starts_infinite_is_refused():
    with pytest.raises(DataError, match="not finite before any training"):
        around(nn.Linear(2, 1), models.moons(), lambda out, y: (out * 0).log().sum())


def test_without_llvmlite_it_says_so():
    program = """
import sys; sys.modules["llvmlite"] = None
import nn
net = nn.Linear(1, 1)
nn.playground(net, nn.MSELoss(), nn.optim.SGD(net.parameters(), 0.1), ([[1.0]], [[2.0]]))
"""
    error = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert "CompileError" in error.splitlines()[-1]
    assert "llvmlite" in error.splitlines()[-1]
