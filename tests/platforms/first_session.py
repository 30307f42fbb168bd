"""Everything central, as a user would try it right after installing. `test_install.py` runs this."""

import autograd
import nn
from autograd import Value, draw, explain

w, x = Value(-3.0), Value(2.0)
y = (w * x + 6.88).tanh()
y.backward()
for name in "y.svg", "y.png", "y.pdf", "y.dot":
    draw(y).save(name)
explain(y).save("y.html")
print(explain(y))
assert autograd.compile(autograd.grad(lambda x: x**3))(2.0) == 12
autograd.testing.check_gradients(autograd.tanh, 0.5)

autograd.manual_seed(0)
net = nn.MLP(2, [16, 1], "tanh")
task = net, nn.BCEWithLogitsLoss(), nn.optim.Adam(net.parameters(), lr=0.05), nn.datasets.moons(200)
nn.playground(*task).save("playground.html")
history = nn.fit(*task, epochs=50, compile=True)
assert history.compiled and history["loss"][-1] < 0.1
nn.save(net.state_dict(), "net.safetensors")
try:
    history.plot()
except ModuleNotFoundError as error:
    print(error)
