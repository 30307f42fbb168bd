"""Arguments for `nn.playground`: models and data of several kinds."""

import numpy as np

import autograd
import nn
from nn.training.evaluation import outputs_of
from nn.utils import clip_grad_norm_

CLOSE = {"rtol": 1e-3, "atol": 1e-4}


class Gate(nn.Module):
    def __init__(self, width):
        self.sharpness = nn.Parameter(np.ones(width, np.float32))

    def forward(self, x):
        return x * (self.sharpness * x).sigmoid()


class Residual(nn.Module):
    def __init__(self):
        self.first, self.gate = nn.Linear(2, 6), Gate(6)
        self.middle, self.last = nn.Linear(6, 6), nn.Linear(6, 1)

    def forward(self, x):
        h = self.gate(self.first(x))
        return self.last(h + self.middle(h).tanh())


class Matrices(nn.Module):
    def __init__(self):
        self.W, self.v = nn.Parameter(table()[:2, :4]), nn.Parameter(table()[2, :4])

    def forward(self, x):
        return (x @ self.W).tanh() @ self.v


class Averaged(nn.optim.Optimizer):
    moments = ("average",)

    def update(self, g, bundle, lr, group):
        average = bundle.moment("average")
        average.data = 0.8 * average.data + 0.2 * g
        return lr * average.data / (1 + abs(average.data))


def moons(n=100):
    X, y = nn.datasets.moons(n, noise=0.2, seed=0)
    return X, y.reshape(-1, 1).astype(np.float32)


def table(features=5):
    return np.random.default_rng(0).normal(size=(100, features)).astype(np.float32)


def tanh():
    net = nn.MLP(2, [5, 3, 1], "tanh")
    return net, nn.BCEWithLogitsLoss(), nn.optim.Adam(net.parameters(), lr=0.03), moons(200)


def dropout():
    net = nn.Sequential(nn.Linear(2, 16), nn.Tanh(), nn.Dropout(0.3), nn.Linear(16, 3))
    optimizer = nn.optim.SGD(net.parameters(), lr=0.1, momentum=0.9)
    return net, nn.CrossEntropyLoss(), optimizer, nn.datasets.spirals(150, classes=3, seed=0)


def normalization():
    first = nn.Linear(5, 8, bias=False), nn.BatchNorm1d(8), nn.Tanh()
    net = nn.Sequential(*first, nn.Linear(8, 8), nn.LayerNorm(8), nn.GELU(), nn.Linear(8, 1))
    X = table()
    return net, nn.MSELoss(), nn.optim.SGD(net.parameters(), lr=0.02), (X, X[:, :1] * X[:, 1:2])


def embedding():
    net = nn.Sequential(nn.Embedding(6, 3), nn.Flatten(), nn.MLP(6, [8, 4], "tanh"))
    X = np.random.default_rng(0).integers(0, 6, (100, 2))
    optimizer = nn.optim.AdamW(net.parameters(), lr=0.01)
    return net, nn.CrossEntropyLoss(), optimizer, (X, X.sum(1) // 3)


def own_layer():
    net = Residual()
    return net, nn.BCEWithLogitsLoss(), nn.optim.RMSprop(net.parameters(), lr=0.003), moons()


def own_optimizer():
    net, X = nn.MLP(1, [6, 1], "tanh"), 2 * table(1)
    return net, nn.MSELoss(), Averaged(net.parameters(), {"lr": 0.1}), (X, np.sin(X))


def own_loss():
    net = nn.MLP(2, [4, 1], "sigmoid")

    def penalized(outputs, targets):
        return ((outputs - targets) ** 2).mean() + 0.01 * (net[0].weight ** 2).sum()

    groups = [{"params": net[0].parameters()}, {"params": net[2].parameters(), "lr": 0.05}]
    return net, penalized, nn.optim.SGD(groups, lr=0.2), moons()


def probabilities():
    net = nn.Sequential(nn.MLP(2, [4, 1], "tanh"), nn.Sigmoid())
    return net, nn.BCELoss(), nn.optim.SGD(net.parameters(), lr=0.5), moons()


def scalar():
    net, xor = (
        nn.scalar.MLP(2, [3, 1], "tanh"),
        ([[0, 0], [0, 1], [1, 0], [1, 1]], [[0], [1], [1], [0]]),
    )
    return net, nn.MSELoss(), nn.optim.SGD(net.parameters(), lr=0.1), xor


def matrices():
    net = Matrices()
    return net, nn.BCEWithLogitsLoss(), nn.optim.SGD(net.parameters(), lr=0.1), moons()


def batch_norm():
    net = nn.Sequential(nn.Linear(2, 3, bias=False), nn.BatchNorm1d(3), nn.Tanh(), nn.Linear(3, 1))
    return net, nn.BCEWithLogitsLoss(), nn.optim.SGD(net.parameters(), lr=0.1), moons()


def classes():
    net = nn.Sequential(nn.Linear(2, 4), nn.ReLU(), nn.Dropout(0.2), nn.Linear(4, 3))
    optimizer = nn.optim.SGD(net.parameters(), lr=0.1)
    return net, nn.CrossEntropyLoss(), optimizer, nn.datasets.spirals(90, classes=3, seed=0)


def chapters():
    """Convolution, pooling, attention and an LSTM, on a point spread out into a small picture."""
    net = nn.Sequential(
        *(nn.Linear(2, 16), lambda x: x.reshape(-1, 1, 4, 4)),
        *(nn.Conv2d(1, 2, 2, padding=1), nn.MaxPool2d(2, 1), nn.AvgPool2d(2), nn.Flatten(2)),
        lambda x: nn.functional.scaled_dot_product_attention(x, x, x, np.tri(2, dtype=bool)),
        *(nn.LSTM(4, 3, batch_first=True), lambda pair: pair[0][:, -1], nn.LazyLinear(1)),
    )
    return net, nn.BCEWithLogitsLoss(), nn.optim.SGD(net.parameters(), lr=0.1), moons()


MODELS = [tanh, dropout, normalization, embedding, own_layer, own_optimizer, own_loss]
MODELS += [probabilities, scalar, matrices, chapters]
SMALL = [own_loss, classes, batch_norm, probabilities, scalar, own_optimizer, matrices]


def train(net, criterion, optimizer, data, batches, max_norm=None):
    """In plain Python, on the examples that each batch lists."""
    X, y = nn.data.TensorDataset(*data).tensors
    for rows in batches:
        optimizer.zero_grad()
        criterion(outputs_of(net, X[rows]), y[rows]).backward()
        if max_norm:
            clip_grad_norm_(net.parameters(), max_norm)
        optimizer.step()


def assert_same_weights(found, net):
    assert found.keys() == net.state_dict().keys()
    for name, expected in net.state_dict().items():
        assert (found[name].shape, found[name].dtype) == (expected.shape, expected.dtype)
        np.testing.assert_allclose(found[name], expected, **CLOSE, err_msg=name)


def seeded(make):
    autograd.manual_seed(0)
    return make()
