"""Draw a neuron's graph and step through its backward pass, write a playground, and read digits."""

from pathlib import Path

from sklearn.datasets import load_digits

import autograd
import nn
from autograd import CompileError, Value, draw, explain

output = Path("output")
output.mkdir(exist_ok=True)

# A neuron, one number at a time.
x1, x2 = Value(2.0, label="x1"), Value(0.0, label="x2")
w1, w2, b = Value(-3.0, label="w1"), Value(1.0, label="w2"), Value(6.88, label="b")
y = (w1 * x1 + w2 * x2 + b).tanh()
y.label = "y"
y.backward()
print(f"y = tanh(w1·x1 + w2·x2 + b) = {y:.4f}, and ∂y/∂w1 = {w1.grad:.4f}")

draw(y).save(output / "neuron.svg")
explain(y).save(output / "neuron.html")
print(f"Its graph is in {output / 'neuron.svg'}")
print(f"Open {output / 'neuron.html'} to step through the chain rule")

# A small network, which trains in the browser.
autograd.manual_seed(0)
small = nn.MLP(2, [5, 3, 1], activation="tanh")
adam, moons = nn.optim.Adam(small.parameters(), lr=0.03), nn.datasets.moons(200, noise=0.2)
try:
    page = nn.playground(small, nn.BCEWithLogitsLoss(), adam, moons, validation=0.2)
    print(f"Open {page.save(output / 'playground.html')} to watch a network learn")
except CompileError as error:  # on a platform without llvmlite
    print(f"No playground: {error}")

# A network, on 1,797 images of 8 by 8 pixels.
autograd.manual_seed(0)
pixels, labels = load_digits(return_X_y=True)
train, test = nn.data.random_split((pixels / 16, labels), [0.8, 0.2])

net = nn.Sequential(nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 10))
criterion, optimizer = nn.CrossEntropyLoss(), nn.optim.Adam(net.parameters(), lr=0.01)
history = nn.fit(net, criterion, optimizer, train, epochs=30, batch_size=32)

accuracy = nn.evaluate(net, criterion, test)["accuracy"]
print(f"\nTraining took the loss from {history.loss[0]:.3f} to {history.loss[-1]:.3f}")
print(f"Accuracy on {len(test)} held-out digits: {accuracy:.1%}")
