import numpy as np
import pytest
from teach.stepper_page import DESKTOP, PHONE, Page

import nn
from autograd import Value, explain

ODD_LABELS = ["w_{1}", "x<0", "a|b", 'a\\"b', "a&amp;b", "</script>", "[red]", "50%", "θ", "权重"]


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page. The test fails if that page complains, or asks for anything but itself."""
    yield lambda html, *args, **options: Page(browser, tmp_path, html, *args, **options)
    assert browser.execute_script("return window.problems ?? []") == []


@pytest.fixture(params=[PHONE, DESKTOP])
def width(request):
    return request.param


@pytest.fixture
def neuron():
    x1, x2, w1, w2, b = Value(2.0), Value(0.0), Value(-3.0), Value(1.0), Value(6.8813735870195432)
    n = x1 * w1 + x2 * w2 + b
    o = n.tanh()
    return explain(o, lr=0.1)


@pytest.fixture
def twice():
    a = Value(3.0)
    b = a + a
    return explain(b)


@pytest.fixture
def xor():
    net = nn.scalar.MLP(2, [2, 1], activation="tanh")
    loss = (net([1.0, 0.0]) - 1) ** 2
    return explain(loss)


@pytest.fixture
def mlp():
    net = nn.Sequential(nn.Linear(2, 3), nn.ReLU(), nn.Linear(3, 2))
    X, y = np.arange(8, dtype=np.float32).reshape(4, 2) / 4, np.array([0, 1, 1, 0])
    z = net(X)
    L = nn.CrossEntropyLoss()(z, y)
    return explain(L, lr=0.1, level="op")


@pytest.fixture
def odd_labels():
    return [*ODD_LABELS, "<!--", "$x$", "#1", "\\input{x}"]


@pytest.fixture
def odd(odd_labels):
    first, *rest = (Value(1.5, label=label) for label in odd_labels)
    total = first
    for n, leaf in enumerate(rest):
        total = total * leaf if n % 2 else total - leaf
    total.label = "</title>&"
    return explain(total, lr=0.1, paths=first)
