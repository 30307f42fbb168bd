# %% [markdown]
# # 13. Saturation and the vanishing gradient
#
# Far from 0 a sigmoid is flat, or **saturated**, and lets almost no gradient through. Even at its
# steepest its slope is only ¼. The chain rule multiplies these slopes, so n sigmoids in a row pass
# on at most 4⁻ⁿ of the gradient: it **vanishes**.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import autograd
import nn
from autograd import Value, diagnose, draw, explain, grad, sigmoid
from autograd.testing import check_derivative, exercise

Path("output").mkdir(exist_ok=True)
autograd.manual_seed(0)

assert grad(sigmoid)(0.0) == 1 / 4
assert grad(sigmoid)(10.0) < 1e-4

x = Value(0.0)
z1 = sigmoid(x)
z2 = sigmoid(z1)
z3 = sigmoid(z2)
z3.backward()
assert x.grad <= 4**-3

graph = draw(z3)
graph.save("output/13_graph.svg")
graph

# %% [markdown]
# The walkthrough ends with the one path from x, as a product of three slopes.

# %%
walkthrough = explain(z3, paths=x)
walkthrough.save("output/13_steps.html")
walkthrough

# %% [markdown]
# In a real network the weights multiply in too, but weights large enough to make up for the ¼
# push the units into saturation. Here are three networks of ten layers that differ only in their
# activation. Tanh and ReLU have slopes that reach 1.

# %%
inputs = np.random.default_rng(0).normal(size=(64, 16))
_, ax = plt.subplots(figsize=(6, 4), layout="constrained")
losses, share = {}, {}
for activation, style in ("sigmoid", "o-"), ("tanh", "s--"), ("relu", "^:"):
    autograd.manual_seed(0)
    net = nn.MLP(16, [16] * 10, activation)
    weights = [layer.weight for layer in net if isinstance(layer, nn.Linear)]
    for weight in weights:
        nn.init.xavier_normal_(weight)
    losses[activation] = nn.MSELoss()(net(inputs), inputs)
    losses[activation].backward()
    norms = [np.linalg.norm(weight.grad) for weight in weights]
    share[activation] = norms[0] / norms[-1]
    ax.semilogy(range(1, 11), norms, style, label=activation)
ax.set(xlabel="layer, counted from the input", ylabel="norm of the weights' gradient")
ax.set(title="Behind sigmoids, early layers hardly learn", xticks=range(1, 11))
ax.legend()
plt.savefig("output/13_vanishing.png", dpi=150)

assert share["sigmoid"] < 1e-4 and min(share["tanh"], share["relu"]) > 0.01

# %% [markdown]
# When a network of your own will not learn, `diagnose` looks for causes like this one.

# %%
report = diagnose(losses["sigmoid"])
print(report)
assert report.findings[0].kind == "vanishing"

# %% [markdown]
# ## Exercise
#
# A *skip connection* adds a layer's input to its output: z ← z + σ(z). Change the local derivative
# below to match. Can the product still vanish?


# %%
def slope_through_five(z):
    product = 1
    for _ in range(5):
        product *= sigmoid(z) * (1 - sigmoid(z))
        z = z + sigmoid(z)
    return product


# %%
def five_layers(z):
    for _ in range(5):
        z = z + sigmoid(z)
    return z


hint = (
    "z now reaches the next layer along two paths, through σ and around it. What is the slope of "
    "the path around it, and how do two paths combine?"
)
with exercise(hint):
    check_derivative(five_layers, slope_through_five, 0.0)

# %% [markdown]
# ## In the playground
#
# Five hidden layers try to learn two moons. The sigmoid's page is below, and both are in `output/`,
# as `13_sigmoid.html` and `13_tanh.html`.
#
# 1. Before you train, read the bars of the gradients. By about what factor does each sigmoid layer
#    shrink the gradient? Why is that more than 4?
# 2. Train both for 200 epochs. Which has learnt? In the other, what do the squares of the last
#    hidden layer say about the input?
# 3. Can a larger rate make up for it? Press Reset, and double η with the ↑ key a few times as it
#    trains. Which layer's steps are too large by the time the first layer's are large enough?

# %%
moons = nn.datasets.moons(200, noise=0.1, seed=0)
for activation in "tanh", "sigmoid":
    autograd.manual_seed(0)
    net = nn.MLP(2, [4, 4, 4, 4, 4, 1], activation)
    optimizer = nn.optim.SGD(net.parameters(), lr=0.2)
    page = nn.playground(net, nn.BCEWithLogitsLoss(), optimizer, moons)
    page.save(f"output/13_{activation}.html")
page
