# %% [markdown]
# # 10. Logic gates, and the trouble with XOR
#
# A threshold neuron gives 1 if its weighted sum is at least 0, and otherwise 0. It cuts the plane
# with one straight line, which is enough for AND, OR and NOR.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import autograd
import nn
from autograd.testing import check_derivative, exercise

Path("output").mkdir(exist_ok=True)
autograd.manual_seed(0)


def neuron(weights, bias):
    return lambda inputs: nn.Threshold()(inputs @ np.array(weights) + bias).data


AND, OR, NOR = neuron([1, 1], -1.5), neuron([1, 1], -0.5), neuron([-1, -1], 0.5)


def confirm(model, gate, title, ax):
    inputs, truth = nn.datasets.logic_gate(gate)
    assert ((nn.predict(model, inputs).ravel() > 0.5) == truth).all()
    nn.plot_decision_boundary(model, inputs, truth, ax=ax)
    ax.set(title=title, xlabel="a", ylabel="b", xticks=[0, 1], yticks=[0, 1])


_, panels = plt.subplots(1, 3, figsize=(10, 3), layout="constrained")
for model, gate, ax in zip((AND, OR, NOR), ("AND", "OR", "NOR"), panels, strict=True):
    confirm(model, gate, f"{gate}: one neuron", ax)
plt.savefig("output/10_gates.png", dpi=150)

# %% [markdown]
# No line does XOR. For any weights, s(0,1) + s(1,0) = s(0,0) + s(1,1), yet XOR needs both sums on
# the left to be at least 0 and both on the right to be below it. A sigmoid neuron that is trained
# on XOR settles for answering ½ every time.

# %%
inputs, xor = nn.datasets.logic_gate("XOR")


def trained(inputs, *layers):
    model = nn.Sequential(*layers, nn.Sigmoid())
    optimizer = nn.optim.Adam(model.parameters(), lr=0.05)
    nn.fit(model, nn.BCELoss(), optimizer, (inputs, xor), epochs=500, verbose=False)
    return model


answers = nn.predict(trained(inputs, nn.Linear(2, 1)), inputs).ravel()
print("One neuron on XOR:", answers.round(3))
assert np.allclose(answers, 0.5, atol=0.01)

# %% [markdown]
# There are three ways out, and each gives the last neuron better inputs than a and b.
#
# 1. **Wire it by hand:** XOR = (a AND b) NOR (a NOR b).
# 2. **Add a non-linear feature,** here the product ab.
# 3. **Train a hidden layer,** which finds its own features. Only this way needs no insight from us.


# %%
def wired(inputs):
    return NOR(np.column_stack([AND(inputs), NOR(inputs)]))


def with_product(inputs):
    return np.column_stack([inputs, inputs[:, 0] * inputs[:, 1]])


on_features = trained(with_product(inputs), nn.Linear(3, 1))
hidden = trained(inputs, nn.Linear(2, 4), nn.Tanh(), nn.Linear(4, 1))

_, panels = plt.subplots(1, 3, figsize=(10, 3), layout="constrained")
confirm(wired, "XOR", "XOR: wired by hand", panels[0])
confirm(lambda x: on_features(with_product(x)), "XOR", "XOR: the feature ab", panels[1])
confirm(hidden, "XOR", "XOR: a hidden layer", panels[2])
plt.savefig("output/10_xor.png", dpi=150)

# %% [markdown]
# ## Exercise
#
# With the product as a feature, s = a + b − 2ab is exactly XOR. Give ∂s/∂a and ∂s/∂b. Unlike the
# constant slopes of a plain neuron, each must change sign with the other input.


# %%
def slopes(a, b):
    return 1, 1


# %%
hint = (
    "Hold b fixed, as if it were a number like 3. Two of the three terms contain a, and the "
    "answer so far counts only one."
)
with exercise(hint):
    check_derivative(lambda a, b: a + b - 2 * a * b, slopes, 0.0, 1.0)

# %% [markdown]
# ## In the playground
#
# Watch two hidden units look for their own features. Each small square shows what one unit
# computes over the plane. From a script, open `output/10_playground.html`.
#
# 1. Press Train, and wait for the loss to settle. Each hidden unit draws one line. Which corners
#    does each cut off? Name the two gates that the network has found.
# 2. Press New weights and Train, ten times over. Does it always find XOR? When it does not, what
#    does it answer at the corners that it cannot tell apart?
# 3. Press Reset, click the point (0, 0), and walk through backprop. Which weights get no gradient
#    from this example, and why?

# %%
autograd.manual_seed(4)
net = nn.MLP(2, [2, 1], "tanh")
optimizer = nn.optim.Adam(net.parameters(), lr=0.05)
page = nn.playground(net, nn.BCEWithLogitsLoss(), optimizer, (inputs, xor))
page.save("output/10_playground.html")
page
