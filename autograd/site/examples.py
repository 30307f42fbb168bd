"""The site's menu of examples. Each is what it fills into the form, by the fields' names."""

_NEURON = """\
from autograd import Value

x, w, b = Value(2.0), Value(-3.0), Value(6.88)
z = w * x + b
y = z.tanh()
y.backward()

print("dy/dw =", w.grad)
y
"""

_CHECK = """\
from autograd import sigmoid
from autograd.testing import check_derivative

def loss(w):
    return (sigmoid(w) - 1) ** 2

def my_derivative(w):
    return 2 * (sigmoid(w) - 1)  # what is missing?

check_derivative(loss, my_derivative, 0.5)
"""

_TRAINING = """\
import nn
from autograd import draw

data = nn.datasets.moons(200)
net = nn.MLP(2, [6, 1], "tanh")
loss = nn.BCEWithLogitsLoss()
opt = nn.optim.Adam(net.parameters(), lr=0.1)
history = nn.fit(net, loss, opt, data, epochs=80)

print("loss:", history["loss"][-1])
draw(net)
"""

EXAMPLES = {
    "formula": {
        "A neuron": {"formula": "tanh(w*x + b)", "values": "w=-3 x=2 b=6.88"},
        "One step of descent": {
            "formula": "z = w*x + b\nL = (z - t)^2",
            "values": "w=2 x=3 b=1 t=5",
            "claim": "dL/dw = 2(z - t)x",
            "lr": "0.01",
        },
        "Find the mistake": {
            "formula": "h = σ(wx)\nL = (h - y)^2",
            "values": "w=0.5 x=2 y=1",
            "claim": "dL/dw = 2(h - y)x",
        },
        "A layer": {"formula": "sum(relu(Wx))", "values": "W=[[1,2],[-3,1]] x=[1,2]"},
        "Forward mode": {
            "formula": "ln(x1) + x1*x2 - sin(x2)",
            "values": "x1=2 x2=5",
            "mode": "forward",
            "wrt": "x1",
        },
    },
    "python": {
        "A neuron": {"code": _NEURON},
        "Find the mistake": {"code": _CHECK},
        "Train a network": {"code": _TRAINING},
    },
}
